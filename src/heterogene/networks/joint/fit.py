"""The joint method, from standardised genes to a nested model."""

import numpy as np

from heterogene.core.arrays import Floats, Seed
from heterogene.core.parallel import spawn_seeds
from heterogene.networks.associations import Associations
from heterogene.networks.edges import compare_edges
from heterogene.networks.hierarchy import Profiles, assess_hierarchy, find_tree
from heterogene.networks.joint.common_network import fit_common_network
from heterogene.networks.joint.em import fit_nested
from heterogene.networks.joint.means import select_ties
from heterogene.networks.joint.partition import Partition
from heterogene.networks.joint.priors import network_prior
from heterogene.networks.mixture import sufficient_statistics
from heterogene.networks.penalties import Penalty
from heterogene.networks.solution import Solution

# In standard errors. The first pass only has to be good enough to test the edges.
TOLERANCE = 0.1
FIRST_TOLERANCE = 0.5


def fit_joint(
    X: Floats,
    partition: Partition,
    *,
    max_levels: int,
    penalty: Penalty,
    mean_penalty: float | None,
    edge_penalty: float | None,
    random_state: Seed,
) -> Solution:
    """Group the subgroups, and fit their means and networks by EM.

    The first pass gives every network the common edges. Its fit serves to test which edges
    differ, and the second pass gives those only to the networks that carry them.
    """
    (seed,) = spawn_seeds(random_state, 1)
    if mean_penalty is None:
        mean_penalty = float(np.sqrt(np.log(len(X))))

    statistics = sufficient_statistics(X, partition.memberships)
    common = fit_common_network(statistics, penalty, edge_penalty)
    precisions = common.subgroup_precisions(statistics)
    associations = Associations.debiased(X, partition.memberships, statistics, precisions)
    profiles = Profiles.of(statistics, precisions, associations)
    tree = find_tree(profiles, max_levels, seed) if partition.tree is None else partition.tree
    prior = network_prior(
        common, statistics, associations, tree, np.zeros_like(precisions[0], bool)
    )
    ties = select_ties(statistics, precisions, tree, mean_penalty)
    first = fit_nested(X, partition, tree, prior, ties, FIRST_TOLERANCE)

    statistics = sufficient_statistics(X, first.memberships)
    common = fit_common_network(statistics, penalty, edge_penalty)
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
        hierarchy=assess_hierarchy(profiles, tree, seed),
        allowed=partition.allowed,
    )
