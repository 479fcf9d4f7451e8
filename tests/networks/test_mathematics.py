"""The pieces of the nested model, each against something independent."""

from itertools import pairwise

import cvxpy as cp
import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.special import logsumexp

from heterogene import HierarchicalGGM
from heterogene.core.labels import one_hot
from heterogene.networks.joint import regressions
from heterogene.networks.joint.fit import fit_nested
from heterogene.networks.joint.means import tied_means
from heterogene.networks.joint.objective import NetworkObjective, NetworkPrior, Support
from heterogene.networks.joint.search import Subgroups
from heterogene.networks.mixture import (
    NetworkLikelihood,
    e_step,
    marginal_e_step,
    sufficient_statistics,
)
from heterogene.networks.model import NestedModel, membership
from heterogene.networks.nonparanormal import MonotoneMaps

P = 5
TREE = np.array([[0, 0, 1], [0, 1, 2]])


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    networks = stats.wishart(30, np.eye(P) / 15).rvs(5, random_state=rng)
    return NestedModel(np.array([0.5, 0.3, 0.2]), rng.normal(size=(3, P)), TREE, networks)


@pytest.fixture(scope="module")
def covariances(model):
    inverses = np.linalg.inv(model.networks)
    return inverses[[0, 0, 1]] + inverses[2:]


@pytest.fixture(scope="module")
def cohort(model, covariances):
    rng = np.random.default_rng(1)
    labels = rng.choice(3, 300, p=model.weights)
    X = np.array([rng.multivariate_normal(model.means[k], covariances[k]) for k in labels])
    return X, labels


@pytest.fixture(scope="module")
def statistics(cohort):
    return sufficient_statistics(cohort[0], one_hot(cohort[1]))


def prior_on_all_edges(stiffness):
    support = Support.of(np.ones((5, P, P), bool))
    anchors = support.variables(np.tile(2 * np.eye(P), (5, 1, 1)))
    return NetworkPrior(support, anchors, np.full(len(anchors), stiffness))


def scipy_log_joint(X, model, covariances, genes=slice(None)):
    densities = [
        stats.multivariate_normal(mean[genes], covariance[genes, genes]).logpdf(X[:, genes])
        for mean, covariance in zip(model.means, covariances, strict=True)
    ]
    return np.transpose(densities) + np.log(model.weights)


def test_the_e_step_has_scipys_density(cohort, model, covariances):
    expected, posterior = scipy_log_joint(cohort[0], model, covariances), e_step(cohort[0], model)
    np.testing.assert_allclose(posterior.log_densities, logsumexp(expected, axis=1))
    np.testing.assert_allclose(
        np.log(posterior.memberships).T + posterior.log_densities, expected.T
    )


def test_missing_genes_are_integrated_out(cohort, model, covariances):
    expected = scipy_log_joint(cohort[0], model, covariances, slice(3))
    posterior = marginal_e_step(np.where(np.arange(P) < 3, cohort[0], np.nan), model)
    np.testing.assert_allclose(posterior.log_densities, logsumexp(expected, axis=1))


def test_the_loss_is_the_samples_log_likelihood(cohort, model, covariances, statistics):
    X, labels = cohort
    scatters = statistics.covariances_about(model.means)
    loss = NetworkLikelihood.at(
        model.components, membership(TREE), statistics.counts, scatters
    ).loss
    own = (scipy_log_joint(X, model, covariances) - np.log(model.weights))[np.arange(300), labels]
    assert -loss - X.size * np.log(2 * np.pi) / 2 == pytest.approx(own.sum())


def test_the_gradient_matches_finite_differences(model, statistics):
    prior = prior_on_all_edges(3.0)
    objective = NetworkObjective(prior, membership(TREE), statistics.counts, statistics.covariances)
    point = prior.support.variables(model.networks)
    expected = approx_fprime(point, lambda variables: objective(variables).value, 1e-7)
    np.testing.assert_allclose(objective(point).gradient, expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_never_falls_under_em(cohort, monkeypatch, seed):
    X, free_means = cohort[0], np.arange(3 * P).reshape(3, P)
    start = Subgroups(np.random.default_rng(seed).dirichlet(np.ones(3), len(X)))
    likelihoods = []
    for steps in (1, 2, 3, 5, 8, 13):
        monkeypatch.setattr("heterogene.networks.joint.fit.MAX_ITERATIONS", steps)
        fit = fit_nested(X, start, TREE, prior_on_all_edges(1e-3), free_means, 1e-3)
        likelihoods.append(e_step(X, fit.model).log_likelihood)
    assert all(later > earlier for earlier, later in pairwise(likelihoods))


def test_the_inner_em_step_is_the_latent_levels_conditional_covariance(
    model, covariances, statistics
):
    members, scatters = membership(TREE), statistics.covariances
    step = NetworkLikelihood.at(
        model.components, members, statistics.counts, scatters
    ).inner_em_step()
    for own, under, found in zip(model.components, members.T > 0, step, strict=True):
        slopes = own @ np.linalg.inv(covariances[under])
        moments = own - slopes @ own + slopes @ scatters[under] @ slopes.mT
        np.testing.assert_allclose(found, np.average(moments, 0, statistics.counts[under]))


def test_without_penalties_the_fit_is_the_sample_covariance(cohort, statistics):
    members, free_means = one_hot(cohort[1]), np.arange(3 * P).reshape(3, P)
    known = Subgroups(members, TREE, members)
    fit = fit_nested(cohort[0], known, TREE, prior_on_all_edges(1e-3), free_means, 1e-3)
    assert fit.residual <= 1e-3
    np.testing.assert_allclose(fit.model.covariances, statistics.regular_covariances, atol=2e-3)


def test_tied_means_match_a_convex_solver(model, statistics):
    ties = np.array([[0, 1, 2, 3, 4], [0, 1, 5, 6, 4], [0, 7, 8, 6, 9]])
    values = cp.Variable(10)
    misfits = (
        count * cp.quad_form(values[own] - mean, precision)
        for count, own, mean, precision in zip(
            statistics.counts, ties, statistics.means, model.precisions, strict=True
        )
    )
    cp.Problem(cp.Minimize(sum(misfits))).solve()
    found = tied_means(statistics, model.precisions, ties)
    np.testing.assert_allclose(found, values.value[ties], atol=1e-6)


def test_pooled_regressions_are_least_squares_on_the_true_parents():
    X = np.random.default_rng(3).normal(size=(2000, 6))
    X[:, 5] += X[:, 1] - 0.5 * X[:, 3]
    X -= X.mean(axis=0)
    found = regressions.Parents.selected(X.T @ X / len(X), float(len(X)))
    assert found.counts.tolist() == [0, 0, 0, 0, 0, 2]
    assert found.indices[5, :2].tolist() == [1, 3]
    np.testing.assert_allclose(found.slopes[5, :2], np.linalg.lstsq(X[:, [1, 3]], X[:, 5])[0])


def test_the_test_of_edges_keeps_its_level_when_no_edge_differs():
    rng = np.random.default_rng(4)
    precision = np.eye(20) + 0.35 * (np.eye(20, k=1) + np.eye(20, k=-1))
    labels = np.repeat([0, 1, 2], [150, 80, 40])
    any_found = []
    for _ in range(60):
        X = rng.multivariate_normal(np.zeros(20), np.linalg.inv(precision), len(labels))
        fitted = HierarchicalGGM().fit(X, groups=TREE[0, labels], subgroups=labels)
        any_found.append((fitted.edges_["q_value"] < 0.1).any())
    assert np.mean(any_found) < 0.18  # 0.1, and two standard errors


def test_the_transform_makes_genes_normal_within_subgroups_and_keeps_them_apart():
    labels = np.arange(4000) % 2
    X = np.exp(np.random.default_rng(5).normal(size=(4000, 1)) + 3.0 * labels[:, None])
    maps = MonotoneMaps.fit(X, one_hot(labels))
    low, high = (maps.apply(X)[labels == k, 0] for k in (0, 1))
    assert max(abs(stats.skew(low)), abs(stats.skew(high))) < 0.3
    assert (high.mean() - low.mean()) / low.std() == pytest.approx(3, abs=0.4)
    slopes = (maps.apply(X) - maps.apply(X * (1 - 1e-9))) / (1e-9 * X)
    np.testing.assert_allclose(maps.log_jacobians(X), np.log(slopes[:, 0]), atol=1e-3)
