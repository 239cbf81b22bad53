"""Learned modulation filter banks (Arenas-García et al.), as transformers of periodogram rows."""

import re
from collections.abc import Sequence
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from timbrel.arrays import Floats, Integers, Windows
from timbrel.errors import UsageError
from timbrel.learn.base import RowEstimator
from timbrel.learn.filter_design import design_filters
from timbrel.learn.moments import Moments
from timbrel.model.steps import FilterBank


class _LearnedBank(TransformerMixin, RowEstimator):
    n_filters: int
    n_coefficients: int
    per_coefficient: bool
    _step: FilterBank | None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn filters from labelled rows, each the periodograms of ``n_coefficients`` end to end."""
        self.moments_ = self._measure(*self._examples(X, y, sample_weight))
        self._step = self._design()
        return self

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add rows, such as one track's, to the covariances. The filters are solved when they are next needed.

        The first call must name all ``classes``, unless its ``y`` holds them all.
        """
        is_first = not hasattr(self, "moments_")
        if is_first:
            self._rows(X, reset=True)
            self.classes_ = np.unique(np.asarray(y if classes is None else classes))
        moments = self._measure(*self._examples(X, y, sample_weight, reset=False))
        self.moments_ = moments if is_first else [a + b for a, b in zip(self.moments_, moments, strict=True)]
        self._step = None
        return self

    @property
    def step_(self) -> FilterBank:
        """The frozen bank."""
        check_is_fitted(self, "moments_")
        if self._step is None:
            self._step = self._design()
        return self._step

    @property
    def filters_(self) -> Floats:
        """The matrix U, of shape ``(n_bins, n_filters)``; with ``per_coefficient``, one for each coefficient."""
        return self.step_.filters if self.per_coefficient else self.step_.filters[0]

    @property
    def contributions_(self) -> Floats:
        """Each of ``filters_`` times its bin's standard deviation: what the filter responds to."""
        return np.asarray(self.step_.filters * self.step_.deviation[..., None]).reshape(self.filters_.shape)

    def transform(self, X: ArrayLike) -> Windows:
        """Give the filters' outputs, one coefficient after another."""
        rows = self._rows(X)
        if self.step_.n_correlated > 1 and (rows < 0).any():
            raise UsageError("correlations between filters need periodograms that are not negative")
        return self.step_(rows)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray[Any]:
        """Name the output columns."""
        filters = [f"filter{index + 1}" for index in range(self.step_.filters.shape[2])]
        outputs = filters + [f"{a}_with_{b}" for a, b in combinations(filters[: self.step_.n_correlated], 2)]
        coefficients = [f"c{i}" for i in range(self.n_coefficients)]
        if input_features is not None:
            firsts = [
                re.fullmatch(r"power\.(.*)\.0hz", name) for name in input_features[:: self.step_.filters.shape[1]]
            ]
            coefficients = [first[1] if first else plain for first, plain in zip(firsts, coefficients, strict=True)]
        return np.array([f"{name}.{coefficient}" for coefficient in coefficients for name in outputs], dtype=object)

    def _measure(self, rows: Windows, targets: Integers, weights: Floats) -> list[Moments]:
        if self.n_filters < 1:
            raise UsageError(f"n_filters must be at least 1; got {self.n_filters}")
        if self.n_coefficients < 1 or rows.shape[1] % self.n_coefficients:
            raise UsageError(f"{rows.shape[1]} columns are not the periodograms of {self.n_coefficients} coefficients")
        parts = np.split(rows, self.n_coefficients, axis=1)
        return [Moments.of(part, targets, weights, n_labels=len(self.classes_)) for part in parts]

    def _bank(self, n_filters: int, *, positive: bool, n_correlated: int = 0) -> FilterBank:
        covariances = np.stack([moments.covariance for moments in self.moments_])
        crosses = np.stack([moments.cross_covariance for moments in self.moments_])
        if not self.per_coefficient:  # As if each coefficient's centred periodograms were rows of one matrix.
            covariances, crosses = covariances.mean(axis=0, keepdims=True), crosses.mean(axis=0, keepdims=True)
        pairs = zip(covariances, crosses, strict=True)
        filters = np.stack([design_filters(*pair, n_filters=n_filters, positive=positive) for pair in pairs])
        return FilterBank(filters, np.sqrt(covariances.diagonal(axis1=1, axis2=2)), int(n_correlated))

    def _design(self) -> FilterBank:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class POPLS(_LearnedBank):
    """Positive constrained orthonormalised partial least squares: non-negative filters of unit norm.

    Parameters
    ----------
    n_filters : int
    n_coefficients : int
        How many periodograms each row holds: 6 for the paper's MFCCs. It has no default, because a wrong one would
        silently learn filters across coefficients.
    per_coefficient : bool
        Learn a bank for each coefficient, and not one for all.
    n_correlated : int
        Also give the correlation between the outputs of each pair among this many first filters; see `FilterBank`.
    """

    def __init__(
        self, n_filters: int = 25, *, n_coefficients: int, per_coefficient: bool = False, n_correlated: int = 0
    ) -> None:
        self.n_filters = n_filters
        self.n_coefficients = n_coefficients
        self.per_coefficient = per_coefficient
        self.n_correlated = n_correlated

    def _design(self) -> FilterBank:
        return self._bank(self.n_filters, positive=True, n_correlated=self.n_correlated)


class OPLS(_LearnedBank):
    """Orthonormalised partial least squares: `POPLS` without the constraint on signs.

    It is not the orthogonal projections method of chemometrics, which has the same initials. It gives at most one
    filter fewer than there are labels, since those explain all that can be.
    """

    def __init__(self, n_filters: int = 25, *, n_coefficients: int, per_coefficient: bool = False) -> None:
        self.n_filters = n_filters
        self.n_coefficients = n_coefficients
        self.per_coefficient = per_coefficient

    def _design(self) -> FilterBank:
        n_labels, n_bins = self.moments_[0].means.shape
        return self._bank(max(1, min(self.n_filters, n_labels - 1, n_bins)), positive=False)
