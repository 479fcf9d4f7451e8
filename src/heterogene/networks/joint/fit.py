"""The joint method, from subgroups of standardised genes to a nested model, by EM."""

from dataclasses import dataclass

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.core.parallel import spawn_seeds
from heterogene.networks.edges import Associations, compare_edges
from heterogene.networks.hierarchy import SubgroupProfiles, assess_hierarchy, find_tree
from heterogene.networks.joint.common_network import CommonNetwork, fit_common_network
from heterogene.networks.joint.means import select_ties, tied_means
from heterogene.networks.joint.objective import NetworkObjective, NetworkPrior
from heterogene.networks.joint.priors import network_prior
from heterogene.networks.joint.quasi_newton import QuasiNewton
from heterogene.networks.joint.search import Subgroups
from heterogene.networks.linalg import diagonals, invert, outer
from heterogene.networks.method import Options, Solution
from heterogene.networks.mixture import Statistics, e_step, sufficient_statistics
from heterogene.networks.model import NestedModel, membership
from heterogene.networks.penalties import PENALTIES

MAX_ITERATIONS = 500
NETWORK_STEPS = 10
# The curvatures change slowly, and are renewed once in this many iterations.
RENEWAL = 3
# In standard errors. The first pass only has to be good enough to test the edges.
TOLERANCE = 0.1
FIRST_TOLERANCE = 0.5


@dataclass(frozen=True)
class NestedFit:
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
    partition: Subgroups,
    tree: Ints,
    prior: NetworkPrior,
    ties: Ints,
    tolerance: float,
    previous: NestedFit | None = None,
) -> NestedFit:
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
    return NestedFit(model, memberships, residual, n_iter)


def _first_look(
    X: Floats, memberships: Floats, options: Options
) -> tuple[Statistics, CommonNetwork, Floats, Associations]:
    """The subgroups' precisions and associations under the common network."""
    statistics = sufficient_statistics(X, memberships)
    common = fit_common_network(statistics, PENALTIES[options.penalty], options.edge_penalty)
    precisions = common.subgroup_precisions(statistics)
    associations = Associations.debiased(X, memberships, statistics, precisions)
    return statistics, common, precisions, associations


def group_subgroups(X: Floats, partition: Subgroups, options: Options) -> Ints:
    """The tree that `fit_joint` would give, without its EM."""
    if partition.tree is not None:
        return partition.tree
    (seed,) = spawn_seeds(options.random_state, 1)
    statistics, _, precisions, associations = _first_look(X, partition.memberships, options)
    profiles = SubgroupProfiles.of(statistics, precisions, associations, seed)
    return find_tree(profiles, options.most_levels)


def fit_joint(X: Floats, partition: Subgroups, options: Options) -> Solution:
    """Group the subgroups, and fit their means and networks by EM.

    The first pass gives every network the common edges. Its fit serves to test which edges
    differ, and the second pass gives those only to the networks that carry them.
    """
    (seed,) = spawn_seeds(options.random_state, 1)
    penalty, mean_penalty = PENALTIES[options.penalty], options.mean_penalty
    if mean_penalty is None:
        mean_penalty = float(np.sqrt(np.log(len(X))))

    statistics, common, precisions, associations = _first_look(X, partition.memberships, options)
    profiles = SubgroupProfiles.of(statistics, precisions, associations, seed)
    tree = find_tree(profiles, options.most_levels) if partition.tree is None else partition.tree
    prior = network_prior(
        common, statistics, associations, tree, np.zeros_like(precisions[0], bool)
    )
    ties = select_ties(statistics, precisions, tree, mean_penalty)
    first = fit_nested(X, partition, tree, prior, ties, FIRST_TOLERANCE)

    statistics = sufficient_statistics(X, first.memberships)
    common = fit_common_network(statistics, penalty, options.edge_penalty)
    associations = Associations.debiased(X, first.memberships, statistics, first.model.precisions)
    tests = compare_edges(associations, tree)
    prior = network_prior(common, statistics, associations, tree, tests.differs)
    ties = select_ties(statistics, first.model.precisions, tree, mean_penalty)
    final = fit_nested(X, partition, tree, prior, ties, TOLERANCE, first)

    return Solution(
        final.model,
        converged=final.residual <= TOLERANCE,
        residual=final.residual,
        n_iter=first.n_iter + final.n_iter,
        penalties={
            "mean_penalty": mean_penalty,
            "edge_penalty": common.threshold,
            "near_edge_penalty": common.near_threshold,
        },
        is_limited=partition.is_limited,
        edge_tests=tests,
        hierarchy=assess_hierarchy(profiles, tree),
        allowed=partition.allowed,
    )
