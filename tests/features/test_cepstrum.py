import librosa
import numpy as np
import pytest
from making import noise, tune
from numpy.testing import assert_allclose

from timbrel import UsageError
from timbrel.features import mfcc


@pytest.mark.parametrize(
    ("frame_length", "n_fft", "n_bands", "n_coefficients", "max_hz"),
    [(331, 360, 30, 6, 7_600), (662, 675, 40, 20, 11_025), (512, 512, 9, 9, 900)],
)
def test_mfccs_agree_with_librosa(frame_length, n_fft, n_bands, n_coefficients, max_hz):
    samples = tune("drums")
    ours = mfcc(samples, frame_length=frame_length, n_bands=n_bands, n_coefficients=n_coefficients, max_hz=max_hz)
    left = (n_fft - frame_length) // 2  # librosa centres the window in its transform.
    padded = np.pad(samples, (left, n_fft - frame_length - left))
    power = librosa.feature.melspectrogram(
        y=padded,
        n_fft=n_fft,
        win_length=frame_length,
        hop_length=165,
        window="hamming",
        center=False,
        n_mels=n_bands,
        fmax=max_hz,
    )
    levels = librosa.power_to_db(power / power.mean(), amin=1e-6, top_db=None)
    assert_allclose(ours, librosa.feature.mfcc(S=levels, n_mfcc=n_coefficients).T, atol=2e-3)


def test_gain_changes_nothing():
    assert_allclose(mfcc(tune() * 1e-3), mfcc(tune()), atol=2e-3)


def test_silence_lies_on_the_floor():
    assert_allclose(mfcc(np.zeros(1000)), [[-60 * np.sqrt(30), 0, 0, 0, 0, 0]] * 5, atol=1e-3)


def test_less_than_a_frame_gives_no_frames():
    assert mfcc(noise(0.01)).shape == (0, 6)


@pytest.mark.parametrize(
    ("samples", "options", "cause"),
    [
        (np.zeros((2, 999)), {}, "mono"),
        (noise(1), {"n_bands": 200}, "resolve"),
        (noise(1), {"n_coefficients": 31}, "31"),
    ],
)
def test_impossible_requests_are_refused(samples, options, cause):
    with pytest.raises(UsageError, match=cause):
        mfcc(samples, **options)
