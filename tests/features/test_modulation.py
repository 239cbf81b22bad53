import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

from timbrel.features import filter_bank_coefficients, periodogram

FRAMES = np.random.default_rng(0).standard_normal((256, 2)) + 3


@pytest.mark.parametrize(("taper", "name"), [("none", "boxcar"), ("hann", "hann")])
def test_the_periodogram_agrees_with_scipy(taper, name):
    expected = signal.periodogram(FRAMES.T, 256, name, return_onesided=False)[1][:, :129]
    expected[:, 0] = FRAMES.mean(axis=0) ** 2
    assert_allclose(periodogram(FRAMES, taper=taper)[0], expected.ravel())


def test_compression_is_of_the_power():
    power = periodogram(FRAMES)
    assert_allclose(periodogram(FRAMES, compression="sqrt"), np.sqrt(power))
    assert_allclose(periodogram(FRAMES, compression="log"), np.log(power), atol=1e-3)
    assert np.isfinite(periodogram(np.zeros((64, 1)), compression="log")).all()


@pytest.mark.parametrize(
    ("hz", "meng", "arenas_garcia"), [(1, 1, 1), (2, 1, 1), (2.5, None, None), (15, 2, 2), (43, 3, 3), (50, None, 3)]
)
def test_a_modulation_lands_in_its_band(hz, meng, arenas_garcia):
    frames = 5 + 2 * np.sin(2 * np.pi * hz * np.arange(256) / 128)[:, None]
    for bank, band in (("meng", meng), ("arenas-garcia", arenas_garcia)):
        expected = [25, band == 1, band == 2, band == 3]
        assert_allclose(filter_bank_coefficients(frames, frame_rate=128, bank=bank)[0], expected, atol=1e-9)
