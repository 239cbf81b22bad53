from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh
from scipy.optimize import minimize

from timbrel.features import periodogram
from timbrel.learn import OPLS, POPLS


def problem(seed, n_bins, n_labels, n_rows=400):
    """Positive, correlated rows whose bins have very different scales, as periodograms do."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n_rows) % n_labels
    mixed = rng.standard_normal((n_rows, n_bins)) @ (np.eye(n_bins) + 0.4 * rng.standard_normal((n_bins, n_bins)))
    return np.exp(0.4 * mixed + 0.2 * rng.standard_normal((n_labels, n_bins))[labels]) * 10 ** rng.uniform(
        -2, 2, n_bins
    ), labels


def stages(rows, labels, filters):
    """Follow table 1 on the data matrices, giving each filter with the two matrices of its objective."""
    z, y = (matrix - matrix.mean(axis=0) for matrix in (rows, np.eye(labels.max() + 1)[labels]))
    for u in filters.T:
        yield u, z.T @ y @ y.T @ z, z.T @ z
        y = y - np.outer(z @ u, z @ u @ y) / (u @ z.T @ z @ u)


def objective(u, top, bottom):
    return u @ top @ u / (u @ bottom @ u)


def brute_force(top, bottom):
    """The optimum is a generalised eigenvector on its own support, so try every support."""
    best = 0
    for size in range(1, len(top) + 1):
        for support in combinations(range(len(top)), size):
            values, vectors = eigh(top[np.ix_(support, support)], bottom[np.ix_(support, support)])
            if (vectors[:, -1] >= 0).all() or (vectors[:, -1] <= 0).all():
                best = max(best, values[-1])
    return best


@pytest.mark.parametrize("n_labels", [2, 3, 10])
def test_each_filter_equals_a_brute_force_search(n_labels):
    for seed in range(15):
        rows, labels = problem(seed, 7, n_labels)
        filters = POPLS(3, n_coefficients=1).fit(rows, labels).filters_
        assert (filters >= 0).all()
        assert_allclose(np.linalg.norm(filters, axis=0), 1)
        for u, top, bottom in stages(rows, labels, filters):
            assert objective(u, top, bottom) == pytest.approx(brute_force(top, bottom), rel=1e-6)


@pytest.mark.parametrize("n_labels", [2, 10])
def test_no_filter_is_worse_than_slsqp(n_labels):
    for seed in range(8):
        rows, labels = problem(seed, 24, n_labels)
        rows /= rows.std(axis=0)  # SLSQP would lose too easily on raw scales.
        for u, top, bottom in stages(rows, labels, POPLS(3, n_coefficients=1).fit(rows, labels).filters_):
            for start in np.random.default_rng(seed).uniform(size=(3, 24)):
                unit = {"type": "eq", "fun": lambda v: v @ v - 1}
                found = minimize(
                    lambda *a: -objective(*a), start, (top, bottom), "SLSQP", bounds=[(0, 1)] * 24, constraints=unit
                )
                assert objective(u, top, bottom) >= -found.fun * (1 - 1e-8)


def test_opls_gives_the_generalised_eigenvectors():
    rows, labels = problem(0, 9, 4)
    filters = OPLS(n_coefficients=1).fit(rows, labels).filters_
    _, top, bottom = next(stages(rows, labels, filters))
    expected = eigh(top, bottom)[1][:, :-4:-1]
    assert_allclose(np.abs(filters), np.abs(expected / np.linalg.norm(expected, axis=0)), atol=1e-7)


def test_streaming_one_label_at_a_time_gives_the_same_filters():
    rows, labels = problem(0, 12, 3)
    streamed = POPLS(4, n_coefficients=2)
    for batch in np.array_split(np.argsort(labels), 11):
        streamed.partial_fit(rows[batch], labels[batch], classes=[0, 1, 2])
    assert_allclose(streamed.filters_, POPLS(4, n_coefficients=2).fit(rows, labels).filters_, atol=1e-6)


def test_a_bank_per_coefficient_keeps_effects_that_a_shared_bank_cancels():
    rng = np.random.default_rng(0)
    labels, rows = np.arange(2_000) % 2, rng.uniform(size=(2_000, 2, 5))
    rows[:, 0, 3] += labels
    rows[:, 1, 3] += 1 - labels
    rows[:, :, 1] += 0.2 * labels[:, None]
    shared, separate = (
        POPLS(1, n_coefficients=2, per_coefficient=own).fit(rows.reshape(-1, 10), labels) for own in (False, True)
    )
    assert shared.filters_.argmax() == 1
    assert separate.filters_.argmax(axis=1).ravel().tolist() == [3, 3]
    assert_allclose(separate.transform(rows.reshape(-1, 10)), np.einsum("ncb,cb->nc", rows, separate.filters_[..., 0]))


def test_correlations_are_those_of_the_filtered_signals():
    rows, labels = problem(1, 17, 5)
    rows[:, [0, -1]] = 0  # DC and Nyquist count half in a one-sided spectrum.
    popls = POPLS(4, n_coefficients=1, n_correlated=3).fit(rows, labels)
    series = np.random.default_rng(0).standard_normal(32)
    outputs = np.fft.irfft(np.sqrt(popls.filters_.T[:3]) * np.fft.rfft(series))
    found = dict(zip(popls.get_feature_names_out(), popls.transform(periodogram(series[:, None]))[0], strict=True))
    expected = np.corrcoef(outputs)
    assert expected[np.triu_indices(3, 1)].max() > 0.05
    for a, b in combinations(range(3), 2):
        assert found[f"filter{a + 1}_with_filter{b + 1}.c0"] == pytest.approx(expected[a, b], abs=1e-9)


def test_more_bins_than_rows_and_constant_rows_still_give_filters():
    for rows in (problem(0, 40, 2, n_rows=6)[0], np.ones((6, 40))):
        assert_allclose(np.linalg.norm(POPLS(25, n_coefficients=1).fit(rows, np.arange(6) % 2).filters_, axis=0), 1)
