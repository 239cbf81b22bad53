import numpy as np
import pytest
from making import noise, tune, write
from numpy.testing import assert_allclose
from scipy.signal import correlate

from timbrel import decode
from timbrel.audio.edges import Opening
from timbrel.audio.excerpts import read_excerpts


def excerpts(path):
    return read_excerpts(
        path, sample_rate=22_050, count=3, seconds=4, opening=Opening(1, 22_050), on_progress=lambda: None
    )


@pytest.mark.parametrize("suffix", [".mp3", ".flac", ".ogg", ".opus", ".m4a", ".wav", ".wv", ".ac3", ".mka"])
def test_excerpts_are_what_decoding_everything_gives_at_those_places(tmp_path, suffix):
    path = write(tmp_path / f"a{suffix}", tune("pad", seconds=30, rate=48_000), rate=48_000)
    found, whole = excerpts(path), decode(path)
    assert found.seconds == pytest.approx(len(whole) / 22_050, abs=0.06)
    assert found.starts == pytest.approx([3, 13, 23], abs=0.06)
    for start, samples in zip(found.starts, found.samples, strict=True):
        around = whole[round((start - 0.05) * 22_050) : round((start + 4.05) * 22_050)]
        assert len(samples) == 4 * 22_050
        assert correlate(around, samples, "valid").max() / (samples @ samples) == pytest.approx(1, abs=0.02)


def test_neither_padding_nor_gain_moves_the_excerpts(tmp_path):
    samples = noise(30) * np.minimum(1, np.linspace(15, 0, 30 * 22_050))
    plain = excerpts(write(tmp_path / "a.flac", samples))
    changed = excerpts(write(tmp_path / "b.wav", np.pad(samples / 10, (100_000, 900_000)), codec="pcm_f32le"))
    assert np.subtract(changed.starts, 100_000 / 22_050) == pytest.approx(plain.starts, abs=0.01)
    assert_allclose(np.std(changed.samples, axis=1) * 10, np.std(plain.samples, axis=1), rtol=1e-3)


def test_a_truncated_file_is_as_long_as_its_packets(tmp_path):
    path = write(tmp_path / "a.mp3", noise(60))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert excerpts(path).seconds == pytest.approx(30, abs=0.2)


def test_raw_aac_that_changes_rate_is_left_to_be_decoded_whole(tmp_path):
    parts = [
        write(tmp_path / "a.aac", noise(15, rate=rate), rate=rate, codec="aac").read_bytes()
        for rate in (22_050, 32_000)
    ]
    (tmp_path / "a.aac").write_bytes(b"".join(parts))
    assert excerpts(tmp_path / "a.aac") is None
    assert len(decode(tmp_path / "a.aac")) / 22_050 == pytest.approx(30, abs=0.2)


def test_short_mostly_silent_and_chained_files_are_left_to_be_decoded_whole(tmp_path):
    chained = write(tmp_path / "c.ogg", noise(15))
    chained.write_bytes(
        chained.read_bytes() + write(tmp_path / "d.ogg", noise(15, rate=44_100), rate=44_100).read_bytes()
    )
    paths = write(tmp_path / "a.wav", noise(15)), write(tmp_path / "b.wav", np.pad(noise(9), 400_000)), chained
    assert [excerpts(path) for path in paths] == [None] * 3
