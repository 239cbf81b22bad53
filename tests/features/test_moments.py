import numpy as np
from numpy.testing import assert_allclose

from timbrel.features import mean_cov, mean_var, stack

FRAMES = np.array([[0, 1], [2, 1], [4, 7], [6, 7], [9, 9]])


def test_mean_var_is_means_then_biased_variances():
    assert_allclose(mean_var(FRAMES, window=2, hop=2), [[1, 1, 1, 0], [5, 7, 1, 0]])


def test_mean_cov_is_means_then_the_upper_triangle():
    assert_allclose(mean_cov(FRAMES, window=4), [[3, 4, 5, 6, 9]])


def test_stacking_keeps_frames_in_order():
    assert_allclose(stack(FRAMES, window=2, hop=3), [[0, 1, 2, 1], [6, 7, 9, 9]])
