"""Turn out-of-fold scores into confidence that can be believed."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from timbrel.arrays import Booleans, Floats, Integers

_MIN_SUPPORT = 5  # Fewer tracks than this show nothing about a label's precision.


def fit_sharpness(evidence: Floats, targets: Integers) -> float:
    """Find the inverse temperature of the softmax that fits best.

    Labels are smoothed by one track's worth, as in Platt scaling, so that a few tracks without error cannot give
    certainty.

    Parameters
    ----------
    evidence : ndarray of shape (n_tracks, n_labels)
    targets : ndarray of shape (n_tracks,)
    """
    n_tracks, n_labels = evidence.shape
    doubt = 1 / (n_tracks + 2)
    smoothed = np.full(evidence.shape, doubt / (n_labels - 1))
    smoothed[np.arange(n_tracks), targets] = 1 - doubt
    spread = float(np.median(np.ptp(evidence, axis=1))) or 1.0

    def loss(exponent: float) -> float:
        return -float((smoothed * log_softmax(np.exp(exponent) / spread * evidence, axis=1)).sum())

    sharpness = np.exp(minimize_scalar(loss, bounds=(-7, 7), method="bounded").x) / spread
    return float(f"{sharpness:.4g}")  # Further digits would only record the order of the tracks.


def precision_threshold(confidences: Floats, correct: Booleans, *, precision: float = 0.9) -> float | None:
    """Give the lowest confidence, but at least a half, from which predictions were right often enough, if any."""
    order = np.argsort(-confidences, kind="stable")
    order = order[confidences[order] >= 0.5]
    ranked, counts = confidences[order], np.arange(1, len(order) + 1)
    below = np.append(ranked[1:], -np.inf)
    good = np.flatnonzero(
        (np.cumsum(correct[order]) >= precision * counts) & (counts >= _MIN_SUPPORT) & (ranked > below)
    )
    good = good[correct[order][good]]  # Ending on a mistake would only spend the slack on known errors.
    return float(ranked[good[-1]]) if len(good) else None
