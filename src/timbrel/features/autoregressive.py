"""Autoregressive integration, DAR and MAR (Meng et al., section III).

``window`` and ``hop`` are in frames, as in `cut_windows`. ``lags`` is a model order P, meaning lags 1 to P, or any set
of lags, such as ``(2, 4, 8)``. ``max_weight`` is explained in `fit_mar`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from timbrel.arrays import Floats, Frames, Windows
from timbrel.errors import UsageError
from timbrel.features.moments import vech
from timbrel.features.windows import as_frames, window_and_hop

Lags = int | Sequence[int]

_RIDGE = 1e-10  # Of each regressor's energy: far above rounding error, far below any signal.
_TAMING_RIDGES = 10.0 ** np.arange(-4, 4)
_MAX_SHARED_HOPS = 12
_BATCH_VALUES = 1 << 17  # Lagged frames are laid out a cache-sized batch at a time.


class Autoregression(NamedTuple):
    """One model per window of ``x[n] = sum_p A[p] x[n - lags[p]] + u[n]`` (equation 16).

    Attributes
    ----------
    lags : tuple of int
    matrices : ndarray of shape (n_windows, n_lags, n_coefficients, n_coefficients)
        ``matrices[k, p, i, j]`` is the weight of coefficient j, ``lags[p]`` frames ago, in coefficient i.
    intercept : ndarray of shape (n_windows, n_coefficients)
        The mean v of the noise u.
    noise : ndarray of shape (n_windows, n_coefficients, n_coefficients)
        The maximum-likelihood covariance C of the noise.
    """

    lags: tuple[int, ...]
    matrices: Floats
    intercept: Floats
    noise: Floats


def lag_set(lags: Lags) -> tuple[int, ...]:
    """Spell out an order or a set of lags, in rising order."""
    spelt = tuple(range(1, lags + 1)) if isinstance(lags, int | np.integer) else tuple(sorted(set(lags)))
    if not spelt or spelt[0] < 1:
        raise UsageError(f"lags must be a positive order or a set of positive lags; got {lags}")
    return spelt


def fit_mar(
    frames: Frames, *, lags: Lags = 3, window: int | None = None, hop: int | None = None, max_weight: float = np.inf
) -> Autoregression:
    """Fit a multivariate autoregression to each window by ordinary least squares.

    Only frames inside a window serve as its past. A coefficient that is constant in a window gets zero weights.

    A window that is constant but for a frame or two, as at the edge of silence, gives weights in the thousands, and a
    few such windows can ruin a classifier. Where a weight between standardised coefficients passes ``max_weight``, the
    window is refitted with a ridge that is raised tenfold until none does. Other windows are untouched.
    """
    frames, lags = as_frames(frames), lag_set(lags)
    window, hop = window_and_hop(len(frames), window, hop)
    n_coefficients = frames.shape[1]
    n_past, n_rows = len(lags) * n_coefficients, window - lags[-1]
    if n_rows <= n_past + 1:
        raise UsageError(
            f"a window of {window} frames is too short to fit these lags; it needs {lags[-1] + n_past + 2}"
        )

    # Taking out the overall level first keeps the sums of products well conditioned.
    centred = frames.T.copy()
    level = centred.mean(axis=1)
    centred -= level[:, None]
    products = _lagged_products(centred, lags, n_rows=n_rows, hop=hop)
    regressors, cross = products[:, : n_past + 1, : n_past + 1], products[:, : n_past + 1, n_past + 1 :]
    past = np.arange(n_past)
    regressors[:, past, past] += _RIDGE * (regressors[:, past, past] + n_rows * 1e-12 * np.tile(level**2, len(lags)))
    regressors[:, past, past] += 1e-150

    solution = np.linalg.solve(regressors, cross)
    explained = cross.mT @ solution
    if np.isfinite(max_weight):
        spread = np.sqrt(np.vecdot(centred, centred) / len(frames)) + 1e-30
        past_spread = np.tile(spread, len(lags))
        for ridge in _TAMING_RIDGES:
            wild = (np.abs(solution[:, :n_past]) > max_weight * spread / past_spread[:, None]).any(axis=(1, 2))
            if not wild.any():
                break
            penalty = np.diag(np.append(ridge * n_rows * past_spread**2, 0))
            tamed = solution[wild] = np.linalg.solve(regressors[wild] + penalty, cross[wild])
            explained[wild] = cross[wild].mT @ tamed + tamed.mT @ penalty @ tamed
    weights = solution[:, :n_past]
    noise = (products[:, n_past + 1 :, n_past + 1 :] - explained) / n_rows
    intercept = solution[:, n_past] + level - np.tile(level, len(lags)) @ weights
    return Autoregression(lags, weights.reshape(-1, len(lags), n_coefficients, n_coefficients).mT, intercept, noise)


def fit_dar(
    frames: Frames, *, lags: Lags = 5, window: int | None = None, hop: int | None = None, max_weight: float = np.inf
) -> Autoregression:
    """Fit each coefficient on its own past alone (equation 6). The matrices and the noise are diagonal."""
    fits = [
        fit_mar(column[:, None], lags=lags, window=window, hop=hop, max_weight=max_weight)
        for column in as_frames(frames).T
    ]
    identity = np.eye(len(fits))
    return Autoregression(
        fits[0].lags,
        np.concatenate([fit.matrices for fit in fits], axis=-1) * identity,
        np.concatenate([fit.intercept for fit in fits], axis=-1),
        np.concatenate([fit.noise for fit in fits], axis=-1) * identity,
    )


def mar(
    frames: Frames, *, lags: Lags = 3, window: int | None = None, hop: int | None = None, max_weight: float = np.inf
) -> Windows:
    """Give each window's MAR features, ``[vec(B), v, vech(C)]`` with ``B = [A1, ..., AP]`` (equation 18).

    Returns
    -------
    ndarray of shape (n_windows, (n_lags + 1/2) * n_coefficients**2 + 3/2 * n_coefficients)
    """
    fit = fit_mar(frames, lags=lags, window=window, hop=hop, max_weight=max_weight)
    return np.hstack([fit.matrices.mT.reshape(len(fit.noise), -1), fit.intercept, vech(fit.noise)])


def dar(
    frames: Frames, *, lags: Lags = 5, window: int | None = None, hop: int | None = None, max_weight: float = np.inf
) -> Windows:
    """Give each window's DAR features: equation 18 with only the diagonals of each A and of C.

    Returns
    -------
    ndarray of shape (n_windows, (n_lags + 2) * n_coefficients)
    """
    fit = fit_dar(frames, lags=lags, window=window, hop=hop, max_weight=max_weight)
    weights = fit.matrices.diagonal(axis1=2, axis2=3).reshape(len(fit.noise), -1)
    return np.hstack([weights, fit.intercept, fit.noise.diagonal(axis1=1, axis2=2)])


def _lagged_products(columns: Floats, lags: tuple[int, ...], *, n_rows: int, hop: int) -> Floats:
    """Sum the outer products of ``[x[n - lag] for each lag, 1, x[n]]`` over each window of transposed frames."""
    n_coefficients, reach = len(columns), lags[-1]
    width = (len(lags) + 1) * n_coefficients + 1
    n_windows = (columns.shape[1] - reach - n_rows) // hop + 1
    products = np.empty((n_windows, width, width))
    step = max(1, _BATCH_VALUES // (hop * width))
    for first in range(0, n_windows, step):
        batch = products[first : first + step]
        start = reach + first * hop
        stop = start + (len(batch) - 1) * hop + n_rows
        past = [columns[:, start - lag : stop - lag] for lag in lags]
        design = np.concatenate([*past, np.ones((1, stop - start)), columns[:, start:stop]])
        n_hops, n_extra = divmod(n_rows, hop)
        if len(batch) == 1 or not 0 < n_hops <= _MAX_SHARED_HOPS:
            batch[:] = _products(design, n_rows, hop)
            continue
        # Windows overlap, so sum each hop once: its first `n_extra` rows, which also end a window, and the rest.
        heads = _products(design, n_extra, hop)
        hops = _products(design[:, n_extra:], hop - n_extra, hop)[: len(batch) + n_hops - 1]
        hops += heads[: len(hops)]
        np.add(heads[n_hops:], hops[: len(batch)], out=batch)
        for later in range(1, n_hops):
            batch += hops[later : later + len(batch)]
    return products


def _products(design: Floats, length: int, hop: int) -> Floats:
    stretches = sliding_window_view(design, length, axis=1)[:, ::hop].swapaxes(0, 1)
    return np.asarray(stretches @ stretches.mT)
