"""Choose an autoregression's order by AIC or BIC (Meng et al., section III-D)."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from timbrel.arrays import Floats, Frames
from timbrel.errors import UsageError
from timbrel.features.autoregressive import fit_dar, fit_mar
from timbrel.features.windows import as_frames, window_and_hop

Criterion = Literal["aic", "bic"]


def information_criterion(
    frames: Frames,
    *,
    max_order: int,
    criterion: Criterion = "bic",
    diagonal: bool = False,
    window: int | None = None,
    hop: int | None = None,
) -> Floats:
    """Score the orders 1 to ``max_order`` in each window; lower is better.

    The score is ``log det C + penalty * n_parameters / N``, with a penalty of 2 (AIC) or ``log N`` (BIC). All orders
    predict the same N frames. ``diagonal`` scores DAR instead of MAR.

    Returns
    -------
    ndarray of shape (n_windows, max_order)
    """
    frames = as_frames(frames)
    window, hop = window_and_hop(len(frames), window, hop)
    n_rows, n_coefficients = window - max_order, frames.shape[1]
    n_inputs = 1 if diagonal else n_coefficients
    if criterion not in ("aic", "bic"):
        raise UsageError(f"criterion is 'aic' or 'bic'; got {criterion!r}")
    if max_order < 1 or n_rows <= (max_order + 1) * n_inputs:
        raise UsageError(f"a window of {window} frames cannot compare orders 1 to {max_order}")
    penalty = 2 if criterion == "aic" else np.log(n_rows)
    scores = []
    for order in range(1, max_order + 1):
        spare = max_order - order
        noise = (fit_dar if diagonal else fit_mar)(frames[spare:], lags=order, window=window - spare, hop=hop).noise
        log_det = np.log(np.maximum(np.linalg.eigvalsh(noise), 1e-30)).sum(axis=1)
        scores.append(log_det + penalty * n_coefficients * (order * n_inputs + 1) / n_rows)
    return np.stack(scores, axis=1)


def select_order(
    tracks: Frames | Sequence[Frames],
    *,
    max_order: int,
    criterion: Criterion = "bic",
    diagonal: bool = False,
    window: int | None = None,
    hop: int | None = None,
) -> int:
    """Give the order whose `information_criterion` is lowest, on average over one track's windows or many tracks'."""
    scores = [
        information_criterion(
            frames, max_order=max_order, criterion=criterion, diagonal=diagonal, window=window, hop=hop
        ).mean(axis=0)
        for frames in ([np.asarray(tracks)] if np.ndim(tracks[0]) < 2 else tracks)
    ]
    return int(np.mean(scores, axis=0).argmin()) + 1
