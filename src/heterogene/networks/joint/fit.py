"""The joint method, from standardised genes to a nested model."""

import numpy as np

from heterogene.core.arrays import Floats, Seed
from heterogene.core.parallel import spawn_seeds
from heterogene.core.progress import track
from heterogene.networks.associations import Associations
from heterogene.networks.edges import compare_edges
from heterogene.networks.hierarchy import Profiles, assess_hierarchy, find_tree
from heterogene.networks.joint.common_network import fit_common_network
from heterogene.networks.joint.em import Fit, fit_nested
from heterogene.networks.joint.means import select_ties
from heterogene.networks.joint.partition import Partition
from heterogene.networks.joint.priors import NetworkPrior
from heterogene.networks.mixture import sufficient_statistics
from heterogene.networks.penalties import Penalty
from heterogene.networks.solution import Solution

# In standard errors. The first pass only has to be good enough to test the edges.
TOLERANCES = (0.3, 0.05)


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
    memberships = partition.memberships
    statistics = sufficient_statistics(X, memberships)
    common = fit_common_network(statistics, penalty, edge_penalty)
    precisions = common.subgroup_precisions(statistics)
    associations = Associations.debiased(X, memberships, statistics, precisions)
    profiles = Profiles.of(statistics, precisions, associations)
    tree = find_tree(profiles, max_levels, seed) if partition.tree is None else partition.tree
    if mean_penalty is None:
        mean_penalty = float(np.sqrt(np.log(len(X))))

    fit: Fit | None = None
    differs = np.zeros(precisions.shape[1:], dtype=bool)
    for tolerance in track(TOLERANCES, "Fitting networks", len(TOLERANCES)):
        if fit is not None:
            memberships, precisions = fit.memberships, fit.model.precisions
            statistics = sufficient_statistics(X, memberships)
            common = fit_common_network(statistics, penalty, edge_penalty)
            associations = Associations.debiased(X, memberships, statistics, precisions)
            tests = compare_edges(associations, tree)
            differs = tests.differs
        prior = NetworkPrior.of(common, statistics, associations, tree, differs)
        ties = select_ties(statistics, precisions, tree, mean_penalty)
        fit = fit_nested(X, memberships, partition.allowed, tree, prior, ties, tolerance, fit)
    assert fit is not None
    penalties = {"mean_penalty": mean_penalty, "edge_penalty": common.threshold}
    return Solution(
        fit.model,
        fit.residual <= TOLERANCES[-1],
        fit.residual,
        fit.n_iter,
        penalties,
        tests,
        assess_hierarchy(profiles, tree, seed),
        partition.allowed,
    )
