import numpy as np
import pytest
from numpy.testing import assert_allclose

from timbrel import features as f

TIME = np.arange(22_050) / 22_050


def test_a_sine_crosses_zero_twice_a_cycle_and_has_half_power():
    sine = np.sin(2 * np.pi * 1_000 * TIME)
    assert f.zero_crossing_rate(sine).mean() == pytest.approx(2_000 / 22_050, rel=0.01)
    assert_allclose(f.short_time_energy(sine), 0.5, rtol=0.01)


@pytest.mark.parametrize(("hz", "band"), [(350, 2), (700, 3), (3_000, 5), (6_000, 6)])
def test_the_envelope_peaks_in_the_octave_of_a_sine(hz, band):
    assert set(f.spectrum_envelope(np.sin(2 * np.pi * hz * TIME)).argmax(axis=1)) == {band}


def test_the_ratios_count_frames_far_from_the_mean():
    values = np.array([[0], [0.9], [1.1], [2], [3.1], [4.9]])
    assert f.lster(values).item() == pytest.approx(2 / 6)
    assert f.hzcrr(values).item() == pytest.approx(2 / 6)
    assert f.lster(values[1:]).item() == pytest.approx(2 / 5)
    assert f.hzcrr(values[1:]).item() == pytest.approx(1 / 5)
