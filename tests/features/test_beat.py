import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from timbrel.features import beat_histogram, beat_spectrum
from timbrel.features.beat import TEMPO_EDGES_BPM


def test_the_beat_spectrum_averages_the_diagonals_of_the_similarity_matrix():
    frames = np.random.default_rng(0).standard_normal((80, 3))
    centred = frames - frames.mean(axis=0)
    similarity = 1 - cdist(centred, centred, "cosine")
    assert_allclose(
        beat_spectrum(frames, max_lag=20)[0], [similarity.diagonal(lag).mean() for lag in range(1, 21)], atol=1e-7
    )


@pytest.mark.parametrize("bpm", [62, 97, 143])
def test_the_beat_histogram_peaks_at_the_tempo(bpm):
    levels = -20 * (np.arange(2_000) / 133 * bpm / 60 % 1)[:, None]
    peak = beat_histogram(levels, frame_rate=133)[0].argmax()
    assert TEMPO_EDGES_BPM[peak] <= bpm < TEMPO_EDGES_BPM[peak + 1]


def test_a_steady_sound_has_no_beat():
    assert not beat_histogram(np.ones((500, 2)), frame_rate=133).any()
    assert not beat_spectrum(np.ones((500, 2)), max_lag=9).any()
