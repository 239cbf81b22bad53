"""The support vector machine of Meng et al., section IV-F."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.svm import SVC

from timbrel.learn.base import RowClassifier, thin_examples
from timbrel.model.scorers import KernelScorer, rbf_kernel


class SVM(RowClassifier):
    """Support vector machines with an RBF kernel, each label against the rest.

    Its probabilities are the softmax of its outputs, and are not calibrated.

    Parameters
    ----------
    cost : float
        The penalty C on margin violations.
    gamma : float, optional
        By default, one over the sum of the features' variances.
    max_rows : int
        More rows than this are thinned evenly, because time and memory grow with their square.
    """

    def __init__(self, cost: float = 3.0, *, gamma: float | None = None, max_rows: int = 5_000) -> None:
        self.cost = cost
        self.gamma = gamma
        self.max_rows = max_rows

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to labelled rows."""
        rows, targets, weights = self._examples(X, y, sample_weight)
        chosen, weights = thin_examples(targets, weights, self.max_rows)
        rows, targets = rows[chosen], targets[chosen]
        precise = rows.astype(np.float64)
        variance = np.average((precise - np.average(precise, axis=0, weights=weights)) ** 2, axis=0, weights=weights)
        gamma = float(self.gamma or 1 / (variance.sum() or 1))
        kernel = rbf_kernel(precise, precise, gamma=gamma)
        duals, bias = np.zeros((len(rows), len(self.classes_))), np.zeros(len(self.classes_))
        for label in range(len(bias)):
            machine = SVC(C=self.cost, kernel="precomputed").fit(kernel, targets == label, sample_weight=weights)
            duals[machine.support_, label], bias[label] = machine.dual_coef_[0], machine.intercept_[0]
        support = duals.any(axis=1)
        self.scorer_ = KernelScorer(rows[support], duals[support], bias, gamma)
        return self
