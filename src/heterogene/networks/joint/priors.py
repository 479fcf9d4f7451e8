"""Which edges each network may have, and how far they may stray from the common network."""

import numpy as np

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.networks.edges import Associations, fisher_z, heterogeneity
from heterogene.networks.joint.common_network import CommonNetwork
from heterogene.networks.joint.objective import NetworkPrior, Support
from heterogene.networks.linalg import diagonals, partial_correlations
from heterogene.networks.mixture import Statistics
from heterogene.networks.model import membership

# The standard deviation of a level's log-variance about the even split.
BALANCE_SPREAD = 0.3
# Even an edge that is the same everywhere needs room: the common network is an estimate too.
LEAST_EDGE_SPREAD = 0.05
CLEAR_SCORE = 3.0


def _excess_variance(z: Floats, information: Floats) -> Floats:
    """DerSimonian and Laird's estimate of the variance between subgroups, for (K, E) values."""
    weight = information.sum() - (information**2).sum() / information.sum()
    return (heterogeneity(z, information[:, None]) - (len(z) - 1)) / max(float(weight), 1e-9)


def _carriers(z: Floats, information: Floats, members: Floats) -> Mask:
    """Which of the M nodes have each differing edge: those nearer its clearest value than 0."""
    weights = members.T * information
    pooled = weights @ z / weights.sum(axis=1, keepdims=True)
    scores = np.abs(pooled) * np.sqrt(weights.sum(axis=1, keepdims=True))
    clearest = np.take_along_axis(pooled, scores.argmax(axis=0)[None], axis=0)
    return np.asarray((np.abs(pooled) > np.abs(clearest) / 2) | (scores > CLEAR_SCORE))


def _even_split(variances: Floats, tree: Ints) -> Floats:
    """(M, p) variances that sum along each path to the subgroups', as evenly as they can."""
    left, parts = variances.copy(), []
    for depth, nodes in enumerate(tree):
        least = np.stack([left[nodes == node].min(axis=0) for node in range(nodes.max() + 1)])
        parts.append(least / (len(tree) - depth))
        left -= parts[-1][nodes]
    return np.concatenate(parts)


def network_prior(
    common: CommonNetwork,
    statistics: Statistics,
    associations: Associations,
    tree: Ints,
    differs: Mask,
) -> NetworkPrior:
    """Every network gets the common edges, and the pairs in `differs` go to their carriers."""
    members, information = membership(tree), associations.information
    center = fisher_z(partial_correlations(common.precision))
    edges = np.repeat(center[None] != 0, members.shape[1], axis=0)
    edges[:, differs] = _carriers(associations.z[:, differs], information, members)

    excess = _excess_variance(associations.z[:, (center != 0) & ~differs], information)
    spreads = np.full(center.shape, max(excess.mean() if excess.size else 0, 0))
    spreads[differs] = np.maximum(
        _excess_variance(associations.z[:, differs], information), spreads[differs]
    )
    # Σ_k⁻¹ shows the mean of the levels' values, so each varies more than it does.
    stiffness = 1 / (len(tree) * np.maximum(spreads, LEAST_EDGE_SPREAD**2))

    own = 1 / diagonals(common.subgroup_precisions(statistics))
    log_diagonals = -np.log(_even_split(own, tree))
    support = Support.of(edges)
    return NetworkPrior(
        support,
        support.gather(log_diagonals, np.broadcast_to(center, edges.shape)),
        support.gather(
            np.full(log_diagonals.shape, BALANCE_SPREAD**-2),
            np.broadcast_to(stiffness, edges.shape),
        ),
    )
