"""Each update of the published algorithm, against a convex solver or the printed formula."""

from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest

from heterogene.networks.model import NestedModel
from heterogene.networks.penalties import PENALTIES
from heterogene.networks.published.admm import FusionProx, FusionTerm, NetworkProblem
from heterogene.networks.published.m_step import solve_means
from heterogene.networks.published.objective import Objective

P = 4
OFF_DIAGONAL = 1 - np.eye(P)
# p(t, λ), as Tibshirani, Zhang, and Fan and Li define them.
PRINTED = {
    "lasso": lambda t, lam: lam * t,
    "mcp": lambda t, lam: np.where(t <= 3 * lam, lam * t - t**2 / 6, 1.5 * lam**2),
    "scad": lambda t, lam: np.select(
        [t <= lam, t <= 3.7 * lam], [lam * t, (7.4 * lam * t - t**2 - lam**2) / 5.4], 2.35 * lam**2
    ),
}


def covariances(count, seed):
    rng = np.random.default_rng(seed)
    return np.array([np.cov(rng.normal(size=(P, 15))) for _ in range(count)])


def model():
    networks = np.linalg.inv(covariances(5, seed=1))
    means = np.random.default_rng(2).normal(size=(3, P))
    weights, group_of = np.array([0.5, 0.3, 0.2]), np.array([0, 0, 1])
    return NestedModel.of_two_levels(weights, means, group_of, networks[:2], networks[2:])


def terms_of(weight):
    return [
        FusionTerm(((0, 1),), weight),
        FusionTerm(((2, 3),), weight / 2, offset=0.3),
        FusionTerm(((3, 4), (0, 1)), weight),
    ]


def penalties(Z, lasso_weights, terms):
    lasso = sum(cp.sum(cp.multiply(L, cp.abs(z))) for L, z in zip(lasso_weights, Z, strict=True))
    gaps = [[cp.vec(Z[a] - Z[b], "C") for a, b in term.pairs] for term in terms]
    return lasso + sum(
        term.weight * cp.norm(cp.hstack([*gap, np.array([term.offset])]))
        for term, gap in zip(terms, gaps, strict=True)
    )


def minimise(cost, variables):
    cp.Problem(cp.Minimize(cost)).solve(cp.CLARABEL)
    return np.array([variable.value for variable in variables])


@pytest.mark.parametrize("weight", [0.2, 5.0])
def test_alternating_minimisation_finds_the_proximal_point(weight):
    targets, rho = covariances(5, seed=0), np.array([1.0, 0.5, 0.2, 2.0, 0.7])
    lasso_weights, terms = np.tile(0.1 * OFF_DIAGONAL, (5, 1, 1)), terms_of(weight)
    Z = [cp.Variable((P, P)) for _ in targets]
    nearness = sum(r / 2 * cp.sum_squares(z - v) for r, z, v in zip(rho, Z, targets, strict=True))
    expected = minimise(nearness + penalties(Z, lasso_weights, terms), Z)
    prox = FusionProx(lasso_weights, terms)
    for _ in range(100):
        found = prox(targets, rho, 0)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(("weight", "fuses"), [(0, False), (0.01, False), (0.5, True)])
def test_admm_solves_the_networks_step(weight, fuses):
    S, shares = covariances(6, seed=3), np.array([0.8, 0.2, 0.5, 0.25, 0.2, 0.05])
    lasso_weights = np.tile(0.015 * OFF_DIAGONAL, (6, 1, 1))
    terms = terms_of(weight) if weight else []
    Z = [cp.Variable((P, P), symmetric=True) for _ in S]
    loss = sum(
        w / 2 * (cp.trace(s @ z) - cp.log_det(z)) for w, s, z in zip(shares, S, Z, strict=True)
    )
    expected = minimise(loss + penalties(Z, lasso_weights, terms), Z)
    problem = NetworkProblem(S, shares, lasso_weights)
    found = problem.solve_fused(terms, problem.solve_apart(), tolerance=1e-7)
    np.testing.assert_allclose(found, expected, atol=3e-3)
    assert (np.abs(found[0] - found[1]).max() < 1e-5) == fuses
    assert (found == 0).any()


def test_local_quadratic_approximation_reaches_the_means_optimum():
    current, objective = model(), Objective(PENALTIES["lasso"], 0.2, 0, subgroup_fusion=0.1)
    sample_means, mu = current.means, [cp.Variable(P) for _ in range(3)]
    networks = np.hstack([current.group_precisions[current.group_of], current.subgroup_precisions])
    cost = sum(
        w / 2 * cp.quad_form(m - x, W) + 0.2 * cp.norm1(m)
        for w, m, x, W in zip(current.weights, mu, sample_means, current.precisions, strict=True)
    )
    for k, other in combinations(range(3), 2):
        rest = np.linalg.norm(networks[k] - networks[other])
        cost += 0.1 * cp.norm(cp.hstack([mu[k] - mu[other], np.array([rest])]))
    means = solve_means(current, sample_means, objective, tolerance=1e-7)
    np.testing.assert_allclose(means, minimise(cost, mu), atol=2e-3)
    assert 0 < np.count_nonzero(means) < means.size


@pytest.mark.parametrize("name", PENALTIES)
def test_the_linearised_penalty_has_the_slope_of_the_printed_one(name):
    at, p = model(), PRINTED[name]
    objective = Objective(PENALTIES[name], 0, 0.2, subgroup_fusion=3.0, group_fusion=2.0)

    def printed(networks):
        theta, phi, group_sizes = networks[at.group_of], networks[2:], [2, 2, 1]
        total = p(np.abs(theta * OFF_DIAGONAL), 0.2).sum()
        for k, size in enumerate(group_sizes):
            total += p(np.abs(phi[k] * OFF_DIAGONAL), 0.2 * np.sqrt(size)).sum()
        for a, b in combinations(range(3), 2):
            upper, mean, lower = (np.linalg.norm(x[a] - x[b]) for x in (theta, at.means, phi))
            total += p(np.linalg.norm([upper, mean, lower]), 3.0) + p(upper, 2.0)
        return total

    def linearised(networks):
        return penalties(networks, objective.edge_weights(at), objective.fusion_terms(at)).value

    nudged = at.networks + 1e-7 * covariances(5, seed=4)
    assert len(objective.fusion_terms(at)) >= 2
    assert linearised(nudged) - linearised(at.networks) == pytest.approx(
        printed(nudged) - printed(at.networks), rel=1e-4
    )
