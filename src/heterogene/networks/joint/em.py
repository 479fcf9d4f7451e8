"""EM for the nested mixture, with the support of the networks and the ties of the means fixed."""

from dataclasses import dataclass

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.networks.joint.means import tied_means
from heterogene.networks.joint.objective import NetworkObjective, NetworkPrior
from heterogene.networks.joint.partition import Partition
from heterogene.networks.joint.quasi_newton import QuasiNewton
from heterogene.networks.linalg import diagonals, invert, outer
from heterogene.networks.mixture import e_step, sufficient_statistics
from heterogene.networks.model import NestedModel, membership

MAX_ITERATIONS = 500
NETWORK_STEPS = 10
# The curvatures change slowly, and are renewed once in this many iterations.
RENEWAL = 3


@dataclass(frozen=True)
class Fit:
    """`residual` is the largest move that a parameter still asks for, in its standard errors."""

    model: NestedModel
    memberships: Floats
    residual: float
    n_iter: int


def _made_definite(prior: NetworkPrior, variables: Floats) -> Floats:
    """Leaving edges out of a network can make it indefinite: weaken the others until it is not."""
    variables = variables.copy()
    while True:
        try:
            invert(prior.support.networks(variables))
        except np.linalg.LinAlgError:
            variables[prior.support.edges] *= 0.9
        else:
            return variables


def fit_nested(
    X: Floats,
    partition: Partition,
    tree: Ints,
    prior: NetworkPrior,
    ties: Ints,
    tolerance: float,
    previous: Fit | None = None,
) -> Fit:
    """Alternate E-steps with a few quasi-Newton steps, until an E-step leaves nothing to do."""
    support = prior.support
    memberships = (previous or partition).memberships
    start = prior.anchors if previous is None else support.variables(previous.model.networks)
    variables = _made_definite(prior, start)
    statistics = sufficient_statistics(X, memberships)
    model = NestedModel(statistics.weights, statistics.means, tree, support.networks(variables))
    solver = None
    for n_iter in range(1, MAX_ITERATIONS + 1):
        means = tied_means(statistics, model.precisions, ties)
        scatters = statistics.regular_covariances + outer(statistics.means - means)
        objective = NetworkObjective(prior, membership(tree), statistics.counts, scatters)
        solver = solver or QuasiNewton(objective.curvatures(variables))
        if n_iter % RENEWAL == 0:
            solver.curvatures = objective.curvatures(variables)
        point = objective(variables)
        information = statistics.counts[:, None] * diagonals(model.precisions)
        mean_moves = np.abs(means - model.means) * np.sqrt(information)
        residual = max(solver.residual(point), float(mean_moves.max()))
        if residual <= tolerance and n_iter > 1:
            break
        for _ in range(NETWORK_STEPS):
            point = solver.step(objective, point)
            if solver.residual(point) <= max(tolerance / 2, residual / 5):
                break
        variables = point.variables
        model = NestedModel(statistics.weights, means, tree, support.networks(variables))
        updated = e_step(X, model, partition.allowed).memberships
        # A subgroup that would lose its last sample has no statistics; the estimator drops it.
        if updated.sum(axis=0).min() > 0.5 and not np.allclose(updated, memberships, atol=1e-6):
            memberships, statistics = updated, sufficient_statistics(X, updated)
    return Fit(model, memberships, residual, n_iter)
