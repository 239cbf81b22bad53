"""What a released version stored must open, whole, and mean the same. Never regenerate these fixtures."""

import json
import shutil
import wave
from pathlib import Path

import numpy as np
import pytest

import timbrel

FIXTURES = Path(__file__).parent / "fixtures"


def write_track(path):
    """Two seconds of pulsing noise, by integer arithmetic so that its bytes never change."""
    count = np.arange(44_100)
    samples = ((count * count * 7_919 + count * 104_729) % 20_011 - 10_005) * (3_000 - count % 2_900) // 3_000
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 22_050, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return path


@pytest.mark.parametrize("name", ["mar", "dynamics"])
def test_a_version_1_model_gives_the_probabilities_that_it_did(tmp_path, name):
    [prediction] = timbrel.classify(write_track(tmp_path / "a.wav"), FIXTURES / f"{name}-v1.timbrel")
    expected = json.loads((FIXTURES / "probabilities-v1.json").read_text())[name]
    assert np.log(list(prediction.probabilities.values())) == pytest.approx(np.log(expected), abs=0.02)


@pytest.mark.parametrize("name", ["mar", "dynamics"])
def test_a_version_1_catalogue_still_knows_its_audio(tmp_path, home, name):
    [fresh] = timbrel.extract_features(write_track(tmp_path / "a.wav"), recipe=name)
    shutil.copy(FIXTURES / "catalog-v1.sqlite", home / "catalog.sqlite")
    assert [(file.change, file.analysed) for file in timbrel.scan(tmp_path, recipe=name).files] == [("moved", False)]
    [stored] = timbrel.extract_features(tmp_path, recipe=name)
    assert stored.values == pytest.approx(fresh.values, abs=0.02)
