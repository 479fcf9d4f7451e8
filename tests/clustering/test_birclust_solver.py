from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_t
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from heterogene.clustering.birclust import by_likelihood, solver
from heterogene.clustering.birclust.centroids import (
    FLAT_BEYOND,
    FUSIONS,
    CentroidFit,
    Penalties,
    solve_centroids,
)
from heterogene.clustering.birclust.solver import Problem
from heterogene.core.labels import cluster_means
from heterogene.numerics.stopping import as_result
from heterogene.simulate.clusters import cluster_cohort

SIZES = np.array([1, 4, 9, 20])
PARTS = np.repeat(np.arange(4), SIZES)
PAIRS = list(combinations(range(4), 2))


@pytest.fixture
def sums():
    return SIZES[:, None] * np.random.default_rng(0).normal(size=(4, 6))


@pytest.fixture(scope="module")
def problem():
    return Problem.of(cluster_cohort("Ia").X, 13, seed=0)


@pytest.mark.parametrize(
    ("coupling", "threshold", "gene"), [(0.1, 0.5, 0), (2, 0.3, 8), (30, 0.05, 3), (1, 0, 15)]
)
def test_centroid_step_matches_a_convex_solver(sums, coupling, threshold, gene):
    weights = np.geomspace(0.3, 6, 6)
    u, theta = cp.Variable((4, 6)), cp.Variable((len(PAIRS), 6))
    differences = cp.vstack([u[k] - u[m] for k, m in PAIRS])
    objective = (
        cp.sum(SIZES @ cp.square(u)) / 2
        - cp.sum(cp.multiply(sums, u))
        + coupling / 2 * cp.sum_squares(differences - theta)
        + coupling * threshold * cp.sum(cp.abs(theta))
        + gene * weights @ cp.norm(u, axis=0)
    )
    best = cp.Problem(cp.Minimize(objective)).solve(solver="CLARABEL")

    step = solve_centroids(PARTS, sums, weights, Penalties(coupling, threshold, gene))

    assert step.objective == pytest.approx(best, rel=1e-5)
    np.testing.assert_allclose(step.centroids, u.value[:, step.genes], atol=2e-3)
    np.testing.assert_array_equal(step.genes, np.flatnonzero(abs(u.value).max(axis=0) > 1e-4))


@pytest.mark.parametrize("fusion", ["truncated", "mcp"])
def test_concave_fusion_reaches_a_local_minimum(sums, fusion):
    coupling, threshold, gene = 2.0, 0.3, 1.0
    theta = np.linspace(0, 8, 40001)
    capped = np.minimum(theta, FLAT_BEYOND * threshold)
    h = capped if fusion == "truncated" else capped - capped**2 / (2 * FLAT_BEYOND * threshold)

    def objective(u, b):
        fused = sum(((abs(u[k] - u[m]) - theta) ** 2 / 2 + threshold * h).min() for k, m in PAIRS)
        return SIZES @ u**2 / 2 - b @ u + coupling * fused + gene * np.linalg.norm(u)

    step = solve_centroids(PARTS, sums, np.ones(6), Penalties(coupling, threshold, gene, fusion))

    genes = list(zip(step.centroids.T, sums.T, strict=True))
    assert step.objective == pytest.approx(sum(objective(u, b) for u, b in genes), rel=1e-5)
    for u, b in genes:
        nudged = [objective(u + nudge, b) for nudge in 2e-3 * np.vstack([np.eye(4), -np.eye(4)])]
        assert min(nudged) > objective(u, b)


@pytest.mark.parametrize(("fusion", "gap"), [("l1", 9.8), ("truncated", 10), ("mcp", 10)])
def test_only_l1_fusion_shrinks_distant_centroids(fusion, gap):
    parts, sums = np.repeat([0, 1], 10), np.array([[-50.0], [50.0]])
    step = solve_centroids(parts, sums, np.ones(1), Penalties(1, 1, 0, fusion))
    assert np.ptp(step.centroids) == pytest.approx(gap, abs=1e-4)


def test_without_penalties_it_is_lloyds_kmeans(problem):
    start = np.random.default_rng(1).integers(5, size=len(problem.X))
    lloyd = KMeans(5, init=cluster_means(problem.X, start), tol=0).fit(problem.X)

    fit = problem.solve(start, Penalties(1, 0, 0))

    np.testing.assert_array_equal(fit.parts, lloyd.labels_)
    np.testing.assert_allclose(fit.centroids, lloyd.cluster_centers_, atol=1e-10)
    assert 2 * fit.objective + (problem.X**2).sum() == pytest.approx(lloyd.inertia_)


@pytest.mark.parametrize("fusion", FUSIONS)
def test_reassignment_lowers_the_objective(problem, monkeypatch, fusion):
    start = np.random.default_rng(2).integers(6, size=len(problem.X))
    fits = []
    for steps in (1, 2, 3, 300):
        monkeypatch.setattr(solver, "_MAX_REASSIGNMENTS", steps)
        fits.append(problem.solve(start, Penalties(0.05, 0.5, 1, fusion)))
    assert (np.diff([fit.objective for fit in fits]) < 0).all()


def test_clusters_are_the_components_of_zero_theta():
    centroids = np.random.default_rng(3).normal(size=(9, 3))
    fit = CentroidFit(np.arange(9), np.arange(3), centroids, 0.0)
    for wanted in range(1, 10):
        threshold = fit.threshold_for(wanted)
        count, components = connected_components(
            cdist(centroids, centroids, "chebyshev") <= threshold
        )
        labels = fit.labels(wanted)
        assert count == fit.count_at(threshold) == wanted
        np.testing.assert_array_equal(labels[:, None] == labels, components[:, None] == components)


def test_the_likelihood_of_one_cluster_is_a_t_density(monkeypatch):
    monkeypatch.setattr(by_likelihood, "_N_STEPS", 200)
    offsets = []
    for seed in range(3):
        X = multivariate_t([0, 0], [[2, 1], [1, 1]], df=4, seed=seed).rvs(80)
        mean, shape = X.mean(axis=0), np.cov(X.T)
        for _ in range(500):
            weights = 6 / (4 + np.sum((X - mean) @ np.linalg.inv(shape) * (X - mean), axis=1))
            mean = np.average(X, axis=0, weights=weights)
            shape = (weights * (X - mean).T) @ (X - mean) / len(X)
        ours = by_likelihood.log_likelihoods(X, np.zeros((1, 80), int), 2)[0]
        offsets.append(ours - multivariate_t(mean, shape, df=4).logpdf(X).sum())
    assert np.abs(offsets).max() < 1e-5


def test_an_unfinished_reassignment_is_reported_for_a_kept_fit_alone(problem, monkeypatch, recwarn):
    monkeypatch.setattr(solver, "_MAX_REASSIGNMENTS", 1)
    start = np.random.default_rng(2).integers(6, size=len(problem.X))
    problem.solve(start, Penalties(1, 0, 0))
    assert not recwarn
    with pytest.warns(ConvergenceWarning, match="reassignment"), as_result():
        problem.solve(start, Penalties(1, 0, 0))
