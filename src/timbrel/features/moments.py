"""Integrators that model no dynamics: stacking and the Gaussian models (Meng et al., section II-D).

``window`` and ``hop`` are in frames, as in `cut_windows`.
"""

import numpy as np

from timbrel.arrays import Floats, Frames, Windows
from timbrel.features.windows import cut_windows


def stack(frames: Frames, *, window: int | None = None, hop: int | None = None) -> Windows:
    """Join each window's frames end to end.

    Returns
    -------
    ndarray of shape (n_windows, window * n_coefficients)
    """
    windows = cut_windows(frames, window=window, hop=hop)
    return windows.swapaxes(1, 2).reshape(len(windows), -1)


def mean_var(frames: Frames, *, window: int | None = None, hop: int | None = None) -> Windows:
    """Give each window's means and maximum-likelihood variances, ``[m, c]`` (equations 2 and 3).

    Returns
    -------
    ndarray of shape (n_windows, 2 * n_coefficients)
    """
    windows = cut_windows(frames, window=window, hop=hop)
    return np.hstack([windows.mean(axis=2), windows.var(axis=2)])


def mean_cov(frames: Frames, *, window: int | None = None, hop: int | None = None) -> Windows:
    """Give each window's means and maximum-likelihood covariance, ``[m, vech(C)]`` (equation 4).

    Returns
    -------
    ndarray of shape (n_windows, n_coefficients * (n_coefficients + 3) / 2)
    """
    windows = cut_windows(frames, window=window, hop=hop)
    means = windows.mean(axis=2)
    centred = windows - means[..., None]
    return np.hstack([means, vech(centred @ centred.mT / windows.shape[2])])


def vech(matrices: Floats) -> Floats:
    """List the upper triangle of each square matrix, row by row, with the diagonal."""
    rows, columns = np.triu_indices(matrices.shape[-1])
    return matrices[..., rows, columns]


def unvech(triangle: Floats) -> Floats:
    """Rebuild one symmetric matrix from its `vech`."""
    size = int((2 * len(triangle)) ** 0.5)
    matrix = np.empty((size, size))
    matrix[np.triu_indices(size)] = matrix.T[np.triu_indices(size)] = triangle
    return matrix
