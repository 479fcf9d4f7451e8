"""The four penalties of (2.2), and their local linear approximations at a model."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform

from heterogene.core.arrays import Floats
from heterogene.networks.linalg import diagonals
from heterogene.networks.model import NestedModel
from heterogene.networks.penalties import Penalty
from heterogene.networks.published.fusion import FusionTerm


def _distances(stack: Floats) -> Floats:
    return np.asarray(squareform(pdist(stack.reshape(len(stack), -1))))


def group_distances(model: NestedModel) -> Floats:
    """‖Ω^u_g − Ω^u_g′‖, (G, G): the distances between the groups' networks."""
    return _distances(model.group_precisions)


def subgroup_distances(model: NestedModel) -> Floats:
    """‖Ω_k − Ω_k′‖, (K, K): over the means and the networks of both levels."""
    upper = group_distances(model)[np.ix_(model.group_of, model.group_of)]
    lower = np.hypot(_distances(model.means), _distances(model.subgroup_precisions))
    return np.asarray(np.hypot(upper, lower))


@dataclass(frozen=True)
class Objective:
    """The penalty function p, with λ1 to λ4 in order.

    Equation (2.2) sums over subgroups, so a group's network counts once for each of its subgroups.
    """

    penalty: Penalty
    mean_penalty: float
    edge_penalty: float
    subgroup_fusion: float = 0.0
    group_fusion: float = 0.0

    def edge_weights(self, model: NestedModel) -> Floats:
        """The (M, p, p) lasso weights. A subgroup's λ2 is multiplied by √|H|, its group's size."""
        sizes = np.bincount(model.group_of)[:, None, None]
        upper = sizes * self.penalty.slope(np.abs(model.group_precisions), self.edge_penalty)
        lower = self.penalty.slope(
            np.abs(model.subgroup_precisions), self.edge_penalty * np.sqrt(sizes[model.group_of])
        )
        weights = np.concatenate([upper, lower])
        diagonals(weights)[...] = 0
        return weights

    def subgroup_pulls(self, model: NestedModel) -> Floats:
        """p′(‖Ω_k − Ω_k′‖, λ3), (K, K), with a zero diagonal."""
        pulls = self.penalty.slope(subgroup_distances(model), self.subgroup_fusion)
        diagonals(pulls)[...] = 0
        return pulls

    def fusion_terms(self, model: NestedModel) -> list[FusionTerm]:
        """The terms of both fusion penalties that have a slope, over `model.networks`."""
        terms, group_of = [], model.group_of
        pulls, mean_gaps = self.subgroup_pulls(model), _distances(model.means)
        for k, other in np.argwhere(np.triu(pulls, 1)):
            pairs = [(model.n_groups + k, model.n_groups + other), (group_of[k], group_of[other])]
            distinct = tuple((int(a), int(b)) for a, b in pairs if a != b)
            terms.append(FusionTerm(distinct, pulls[k, other], mean_gaps[k, other]))
        sizes = np.bincount(model.group_of)
        pulls = self.penalty.slope(group_distances(model), self.group_fusion)
        for g, other in np.argwhere(np.triu(pulls, 1)):
            terms.append(FusionTerm(((g, other),), sizes[g] * sizes[other] * pulls[g, other]))
        return terms
