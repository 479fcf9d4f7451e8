import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning

from heterogene import InputError, graphical_lasso

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def covariance(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 2)) @ rng.normal(size=(2, p))
    return np.cov(X * rng.uniform(0.5, 2, p), rowvar=False)


def violation(S, alpha, precision):
    """The optimality conditions, written out from the objective."""
    alpha = np.where(np.eye(len(S), dtype=bool), 0, alpha)
    gap = np.linalg.inv(precision) - S
    excess = np.where(precision != 0, np.abs(gap - alpha * np.sign(precision)), np.abs(gap) - alpha)
    return (excess / np.sqrt(np.outer(S.diagonal(), S.diagonal()))).max()


@pytest.mark.parametrize("by_entry", [False, True])
def test_agrees_with_a_convex_solver(by_entry):
    S = covariance(30, 7)
    weights = np.random.default_rng(1).uniform(0, 0.4, (7, 7)) if by_entry else 0.15
    alpha = weights + np.transpose(weights)
    theta = cp.Variable((7, 7), symmetric=True)
    penalty = cp.sum(cp.multiply(alpha * (1 - np.eye(7)), cp.abs(theta)))
    cp.Problem(cp.Minimize(cp.trace(S @ theta) - cp.log_det(theta) + penalty)).solve(cp.CLARABEL)
    fit = graphical_lasso(S, alpha, tol=1e-8)
    np.testing.assert_allclose(fit.precision, theta.value, atol=2e-4)
    assert 7 < np.count_nonzero(fit.precision) < 49


@given(st.integers(3, 60), st.integers(2, 40), st.floats(-4, 0.5), st.integers(0, 99))
def test_is_optimal_and_positive_definite_for_any_shape(n, p, log_alpha, seed):
    S, alpha = covariance(n, p, seed), 10**log_alpha
    fit = graphical_lasso(S, alpha)
    assert violation(S, alpha, fit.precision) == pytest.approx(fit.residual, abs=1e-8)
    assert fit.residual <= 1e-4
    assert np.array_equal(fit.precision, fit.precision.T)
    assert np.linalg.eigvalsh(fit.precision)[0] > 0
    np.testing.assert_allclose(fit.precision @ fit.covariance, np.eye(p), atol=1e-7)


@pytest.mark.parametrize("alpha", [0.1, 1e-3, 1e-5])
def test_collinear_genes_and_few_samples(alpha):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8, 40))
    X[:, 1], X[:, 2] = X[:, 0], X[:, 3] + 1e-7 * rng.normal(size=8)
    S = np.cov(X, rowvar=False)
    fit = graphical_lasso(S, alpha)
    assert np.linalg.eigvalsh(fit.precision)[0] > 0
    assert violation(S, alpha, fit.precision) < alpha / 50


@pytest.mark.parametrize("unit", [1e-16, 1e16])
def test_the_scale_does_not_matter(unit):
    S = covariance(20, 25)
    plain, scaled = graphical_lasso(S, 0.3), graphical_lasso(S * unit, 0.3 * unit)
    np.testing.assert_allclose(scaled.precision * unit, plain.precision, atol=1e-7)


def test_too_few_sweeps_warn_with_the_residual():
    S = covariance(8, 40)
    with pytest.warns(ConvergenceWarning, match="residual of") as caught:
        fit = graphical_lasso(S, 1e-6, max_iter=2)
    assert not fit.converged
    assert f"{fit.residual:.2g}" in str(caught[0].message)
    assert np.linalg.eigvalsh(fit.precision)[0] > 0


def test_the_two_ends_of_the_path():
    S = covariance(50, 6)
    np.testing.assert_allclose(graphical_lasso(S, 0).precision, np.linalg.inv(S))
    np.testing.assert_allclose(graphical_lasso(S, 1e3).precision, np.diag(1 / S.diagonal()))
    assert graphical_lasso([[4.0]], 0.1).precision == 0.25


def test_zero_and_infinite_penalties_fit_a_known_graph():
    S = covariance(6, 12)
    chain = np.abs(np.subtract.outer(range(12), range(12))) <= 1
    fit = graphical_lasso(S, np.where(chain, 0, np.inf), tol=1e-8)
    assert np.array_equal(fit.precision != 0, chain)
    np.testing.assert_allclose(fit.covariance[chain], S[chain], atol=1e-6)


@pytest.mark.parametrize(
    ("S", "alpha", "cause"),
    [
        (np.ones((3, 2)), 0.1, "square"),
        ([["a"]], 0.1, "numbers"),
        ([[1, np.nan], [np.nan, 1]], 0.1, "missing"),
        ([[1, 0], [0, 0]], 0.1, "constant"),
        ([[1, 0.5], [0.2, 1]], 0.1, "symmetric"),
        ([[1, 2], [2, 1]], 0.1, "negative eigenvalues"),
        (np.ones((2, 2)), 0, "singular"),
        (np.eye(2), -1, "negative"),
        (np.eye(2), [0.1, 0.2], "shape"),
        (np.eye(2), [[0, 0.1], [0.2, 0]], "symmetric"),
    ],
)
def test_refusals_name_the_cause(S, alpha, cause):
    with pytest.raises(InputError, match=cause):
        graphical_lasso(S, alpha)
