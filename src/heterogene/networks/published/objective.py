"""The four penalties of (2.2), and their local linear approximations at a model."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist, squareform

from heterogene.core.arrays import Floats
from heterogene.networks.linalg import diagonals
from heterogene.networks.model import NestedModel
from heterogene.networks.penalties import PenaltySlope
from heterogene.networks.published.admm import FusionTerm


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
    """The slope p′ of the penalty function, with λ1 to λ4 in order.

    Equation (2.2) sums over subgroups, so a group's network counts once for each of its subgroups.
    """

    slope: PenaltySlope
    mean_penalty: float
    edge_penalty: float
    subgroup_fusion: float = 0.0
    group_fusion: float = 0.0

    def edge_weights(self, model: NestedModel) -> Floats:
        """The (M, p, p) lasso weights. A subgroup's λ2 is multiplied by √|H|, its group's size."""
        sizes = np.bincount(model.group_of)[:, None, None]
        upper = sizes * self.slope(np.abs(model.group_precisions), self.edge_penalty)
        lower = self.slope(
            np.abs(model.subgroup_precisions), self.edge_penalty * np.sqrt(sizes[model.group_of])
        )
        weights = np.concatenate([upper, lower])
        diagonals(weights)[...] = 0
        return weights

    def subgroup_fusion_weights(self, model: NestedModel) -> Floats:
        """p′(‖Ω_k − Ω_k′‖, λ3), (K, K), with a zero diagonal."""
        weights = self.slope(subgroup_distances(model), self.subgroup_fusion)
        diagonals(weights)[...] = 0
        return weights

    def fusion_terms(self, model: NestedModel) -> list[FusionTerm]:
        """The terms of both fusion penalties that have a slope, over `model.networks`."""
        terms, group_of = [], model.group_of
        weights, mean_gaps = self.subgroup_fusion_weights(model), _distances(model.means)
        for k, other in np.argwhere(np.triu(weights, 1)):
            pairs = [(model.n_groups + k, model.n_groups + other), (group_of[k], group_of[other])]
            distinct = tuple((int(a), int(b)) for a, b in pairs if a != b)
            terms.append(FusionTerm(distinct, weights[k, other], mean_gaps[k, other]))
        sizes = np.bincount(model.group_of)
        weights = self.slope(group_distances(model), self.group_fusion)
        for g, other in np.argwhere(np.triu(weights, 1)):
            terms.append(FusionTerm(((g, other),), sizes[g] * sizes[other] * weights[g, other]))
        return terms
