import numpy as np
import pytest
from making import noise, write
from numpy.testing import assert_allclose

import timbrel


def test_a_tremolo_peaks_at_its_rate_in_the_periodogram_and_the_ar_spectrum(tmp_path):
    samples = noise(30) * (1 + 0.8 * np.sin(2 * np.pi * 10 * np.arange(30 * 22_050) / 22_050))
    track = timbrel.explain(write(tmp_path / "a.wav", samples), recipe="mar")
    assert track.start_seconds == pytest.approx(10, abs=0.05)
    assert track.periodogram_hz[track.periodogram.argmax()] == pytest.approx(10, abs=0.5)
    assert track.hz[track.ar_spectra[31].argmax()] == pytest.approx(10, abs=0.5)
    assert timbrel.explain(tmp_path / "a.wav", start_seconds=3).start_seconds == pytest.approx(3, abs=0.01)
    with pytest.raises(timbrel.UsageError, match="from 0 to 30"):
        timbrel.explain(tmp_path / "a.wav", start_seconds=99)


def test_a_silent_track_cannot_be_explained(tmp_path):
    with pytest.raises(timbrel.AudioError, match=r"a\.wav: silent"):
        timbrel.explain(write(tmp_path / "a.wav", np.zeros(99_999)))


def test_a_linear_models_supports_add_up_to_its_lead(model_file):
    explanation = timbrel.explain(model_file)
    model = explanation.model
    lead = model.classifier.outputs(model.profile.label_means) - model.classifier.outputs(model.profile.mean[None])
    assert_allclose(explanation.support.sum(axis=1), lead.diagonal() - lead.mean(axis=1), atol=1e-6)
    assert_allclose(sum(explanation.by_kind.values()), explanation.support.sum(axis=1), atol=1e-6)


def test_a_tremolo_model_listens_to_the_tremolo(tmp_path):
    tremolo = np.sin(2 * np.pi * 11 * np.arange(3 * 22_050) / 22_050)
    for seed in range(16):
        write(tmp_path / f"{seed % 2}/{seed}.wav", noise(3, seed) * (1 + 0.2 * (seed % 2) * tremolo))
    support = timbrel.explain(timbrel.train(tmp_path, recipe="vibrato").model).by_kind
    assert max(support, key=lambda kind: support[kind][1]) == "8 to 16 Hz"
