import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from making import tune
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import freqz
from statsmodels.tsa.api import VAR, AutoReg

from timbrel import UsageError
from timbrel import features as f

A = np.array([[[0.5, 0.2], [-0.3, 0.4]], [[-0.2, 0.0], [0.1, 0.25]]])
V = np.array([1.0, -2.0])
C = np.array([[1.0, 0.3], [0.3, 0.5]])


def simulate(n_frames, lags=(1, 2)):
    frames = np.random.default_rng(0).multivariate_normal(V, C, n_frames)
    for n in range(lags[-1], n_frames):
        frames[n] += A[0] @ frames[n - lags[0]] + A[1] @ frames[n - lags[1]]
    return frames[100:]


@pytest.fixture(scope="module")
def frames():
    return f.mfcc(tune("drums")).astype(np.float64)


def test_mar_agrees_with_statsmodels_in_every_window(frames):
    rows = f.mar(frames, lags=3, window=160, hop=53)
    assert len(rows) == (len(frames) - 160) // 53 + 1
    for index, row in enumerate(rows):
        fit = VAR(frames[53 * index : 53 * index + 160]).fit(3)
        expected = [np.hstack(fit.coefs).ravel(order="F"), fit.intercept, fit.sigma_u_mle[np.triu_indices(6)]]
        assert_allclose(row, np.concatenate(expected), rtol=1e-5, atol=1e-5)


def test_dar_agrees_with_statsmodels(frames):
    fits = [AutoReg(column, [2, 4, 8]).fit() for column in frames.T]
    weights, others = (
        np.array([fit.params[1:] for fit in fits]),
        np.array([(fit.params[0], fit.sigma2) for fit in fits]),
    )
    assert_allclose(f.dar(frames, lags=(8, 2, 4))[0], np.r_[weights.T.ravel(), others.T.ravel()], rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("lags", [(1, 2), (2, 5)])
def test_a_simulated_process_gives_back_its_coefficients(lags):
    fit = f.fit_mar(simulate(60_000, lags), lags=lags)
    assert_allclose(fit.matrices[0], A, atol=0.02)
    assert_allclose(fit.intercept[0], V, atol=0.08)
    assert_allclose(fit.noise[0], C, atol=0.02)


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.integers(1, 4), st.integers(1, 3), st.integers(40, 90), st.integers(1, 120))
@example(2, 2, 42, 20)
@example(2, 2, 42, 40)
@example(3, 1, 90, 8)
def test_windows_equal_separate_fits(width, order, window, hop):
    frames = np.random.default_rng(hop).standard_normal((9_000 if hop > 60 else 200, width)) + 50
    separate = [
        f.mar(frames[start : start + window], lags=order)[0] for start in range(0, len(frames) - window + 1, hop)
    ]
    assert_allclose(f.mar(frames, lags=order, window=window, hop=hop), separate, atol=1e-6)


@pytest.mark.parametrize("level", [0.0, -328.6, 1e6])
def test_a_constant_window_gives_zero_weights_and_its_level(level):
    frames = np.r_[np.full((200, 2), level), np.random.default_rng(0).standard_normal((200, 2))]
    for run in (frames, frames[:200]):
        fit = f.fit_mar(run, window=160, hop=200)
        assert_allclose(fit.matrices[0], 0, atol=1e-3)
        assert_allclose(fit.intercept[0], level, rtol=1e-3, atol=1e-6)
        assert_allclose(fit.noise[0], 0, atol=1e-12 * level**2 + 1e-9)


def test_max_weight_tames_a_window_at_the_edge_of_silence_and_no_other():
    frames = np.random.default_rng(0).standard_normal((320, 2))
    frames[:158] = 0
    frames[158] *= 1e-3
    wild, tamed = (f.fit_mar(frames, window=160, max_weight=limit) for limit in (np.inf, 4))
    assert np.abs(wild.matrices[0]).max() > 100
    assert np.abs(tamed.matrices[0]).max() < 5
    assert_array_equal(tamed.matrices[1], wild.matrices[1])
    errors = (
        frames[3:160] - tamed.intercept[0] - sum(frames[2 - p : 159 - p] @ tamed.matrices[0, p].T for p in range(3))
    )
    assert_allclose(tamed.noise[0], errors.T @ errors / 157, atol=1e-9)


def test_the_ar_spectrum_is_equation_13(frames):
    fit, hz = f.fit_dar(frames[:, :1], lags=9), np.linspace(0, 60, 50)
    response = freqz(1, np.r_[1, -fit.matrices.ravel()], hz, fs=133.0)[1]
    assert_allclose(f.ar_spectrum(fit, hz, frame_rate=133.0).ravel(), fit.noise.item() * np.abs(response) ** 2)


def test_cross_spectra_transform_the_autocovariance():
    frames = simulate(2_000)
    covariances, hz = VAR(frames).fit(2), np.array([0.0, 0.1, 0.37])
    gamma = covariances.acf(200) * covariances.df_resid / covariances.nobs
    one_sided = np.einsum("fh,hij->fij", np.exp(-2j * np.pi * np.outer(hz, np.arange(201))), gamma)
    expected = one_sided + one_sided.conj().swapaxes(1, 2) - gamma[0]
    assert_allclose(f.cross_spectra(f.fit_mar(frames, lags=2), hz, frame_rate=1)[0], expected, atol=1e-6)


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_criteria_agree_with_statsmodels_and_find_the_order(criterion):
    frames = simulate(3_000)
    expected = VAR(frames).select_order(6).ics[criterion][1:]
    assert_allclose(f.information_criterion(frames, max_order=6, criterion=criterion)[0], expected, atol=1e-8)
    assert f.select_order(frames, max_order=6, criterion=criterion, window=300, hop=100) == 2


def test_table_two_follows_from_table_one():
    cases = {"meancov": (268, 3), "fc": (322, 3), "dar": (295, 5), "mar": (162, 3)}
    unit = f.operation_count("meanvar", window=188)
    ratios = [f.operation_count(method, window=w, order=p) / unit for method, (w, p) in cases.items()]
    assert [round(ratio, 1) for ratio in ratios] == [3.2, 15.6, 27.2, 32.2]


@pytest.mark.parametrize(
    ("frames", "options", "cause"),
    [
        (np.ones(99), {}, "shape"),
        (np.full((99, 2), np.nan), {}, "NaN"),
        (np.ones((99, 2)), {"window": 100}, "does not fit"),
        (np.ones((99, 2)), {"lags": (0, 1)}, "positive"),
        (np.ones((99, 2)), {"lags": 98}, "too short"),
    ],
)
def test_bad_input_is_refused(frames, options, cause):
    with pytest.raises(UsageError, match=cause):
        f.mar(frames, **options)
