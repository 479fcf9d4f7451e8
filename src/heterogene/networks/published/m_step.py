"""The M-step: the means (4.4), the inner EM and the sparse networks, and then the fusion terms."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import cho_solve

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import one_hot
from heterogene.networks.linalg import cholesky, diagonals
from heterogene.networks.mixture import NetworkLikelihood, Statistics
from heterogene.networks.model import NestedModel, membership
from heterogene.networks.published.admm import NetworkProblem
from heterogene.networks.published.objective import Objective, group_distances, subgroup_distances
from heterogene.networks.published.start import NestedPartition
from heterogene.numerics.merging import fused_sets, merge_memberships
from heterogene.numerics.stopping import capped

# The means' quadratic approximation never reaches zero, and divides by what it approaches.
_ZERO = 1e-3
_SMALLEST_DIVISOR = 1e-6
_MAX_MEAN_STEPS = 1000
# The stopping rule. The likelihood hardly says which level an edge belongs to, and further
# alternations drain one level into the other.
_ALTERNATIONS = 3
_INNER_EM_STEPS = 2
_FUSED_DISTANCE = 0.01
_MAX_FUSION_STEPS = 30


def solve_means(
    model: NestedModel, sample_means: Floats, objective: Objective, tolerance: float = _ZERO
) -> Floats:
    """Minimise (4.4) from the model's means, replacing each p(t) by p′(t₀) t² / 2t₀ in turn."""
    for _ in capped(_MAX_MEAN_STEPS, "The penalised means"):
        previous = model.means
        model = replace(model, means=quadratic_step(model, sample_means, objective))
        if np.abs(model.means - previous).max() <= tolerance:
            break
    return model.means


def quadratic_step(model: NestedModel, sample_means: Floats, objective: Objective) -> Floats:
    """One linear system for each set of subgroups that pull on one another."""
    sizes = np.maximum(np.abs(model.means), _SMALLEST_DIVISOR)
    ridges = objective.slope(sizes, objective.mean_penalty) / sizes
    springs = np.zeros((model.n_subgroups,) * 2)
    if objective.subgroup_fusion:
        distances = np.maximum(subgroup_distances(model), _SMALLEST_DIVISOR)
        springs = objective.subgroup_fusion_weights(model) / distances
    coupling = np.diag(springs.sum(axis=1)) - springs
    curvatures = model.weights[:, None, None] * model.precisions
    targets = np.einsum("kij,kj->ki", curvatures, sample_means)

    means = sample_means.copy()
    p = means.shape[1]
    sets = fused_sets(springs > 0)
    for members in sets == np.unique(sets)[:, None]:
        system = np.kron(coupling[np.ix_(members, members)], np.eye(p))
        for place, k in enumerate(np.flatnonzero(members)):
            block = slice(place * p, (place + 1) * p)
            system[block, block] += curvatures[k] + np.diag(ridges[k])
        solved = cho_solve((cholesky(system), True), targets[members].ravel(), check_finite=False)
        means[members] = solved.reshape(-1, p)
    means[(np.abs(means) < _ZERO) & (ridges > 0)] = 0
    return means


@dataclass(frozen=True)
class Merger:
    """Where each subgroup goes, and the group of each subgroup that is left."""

    merged_into: Ints
    group_of: Ints

    def applied_to(self, memberships: Floats) -> NestedPartition:
        return NestedPartition(merge_memberships(memberships, self.merged_into), self.group_of)


@dataclass(frozen=True)
class MStep:
    """A model, with the statistics and the problem (4.6) that it came from."""

    model: NestedModel
    statistics: Statistics
    problem: NetworkProblem

    @classmethod
    def without_fusion(cls, statistics: Statistics, group_of: Ints, objective: Objective) -> Self:
        """Alternate (4.4), the inner EM and (4.6), from an even split of each gene's variance."""
        step = cls._alternate(_even_split(statistics, group_of), statistics, objective)
        for _ in range(_ALTERNATIONS - 1):
            step = cls._alternate(step.model, statistics, objective)
        return step

    @classmethod
    def _alternate(cls, model: NestedModel, statistics: Statistics, objective: Objective) -> Self:
        means = solve_means(model, statistics.means, replace(objective, subgroup_fusion=0.0))
        problem = _complete(model, statistics.covariances_about(means), objective)
        return cls(replace(model, means=means, networks=problem.solve_apart()), statistics, problem)

    def groups_held_by(self, objective: Objective) -> Ints:
        """Give each subgroup its own copy of its group's network: which copies stay together?"""
        tied = self.model
        model = NestedModel.of_two_levels(
            tied.weights,
            tied.means,
            np.arange(tied.n_subgroups),
            tied.group_precisions[tied.group_of],
            tied.subgroup_precisions,
        )
        problem = _complete(model, self.statistics.covariances_about(model.means), objective)
        terms = replace(objective, subgroup_fusion=0.0).fusion_terms(model)
        model = replace(model, networks=problem.solve_fused(terms, problem.solve_apart()))
        return fused_sets(group_distances(model) < _FUSED_DISTANCE)

    def with_fusion(self, objective: Objective) -> Self:
        """Alternate (4.4) and (4.6) with the fusion terms, until they settle or a pair fuses."""
        step = self
        for _ in capped(_MAX_FUSION_STEPS, "The fusion"):
            before = step.model
            means = quadratic_step(before, self.statistics.means, objective)
            model = replace(before, means=means)
            terms = objective.fusion_terms(model)
            model = replace(model, networks=self.problem.solve_fused(terms, model.networks))
            step = replace(self, model=model)
            moved = np.abs(subgroup_distances(model) - subgroup_distances(before)).max()
            if step.merger(objective) or moved < _FUSED_DISTANCE / 10:
                break
        return step

    def merger(self, objective: Objective) -> Merger | None:
        """What has fused, if anything. Subgroups that fuse take their groups with them."""
        model = self.model
        subgroups = subgroup_distances(model) < _FUSED_DISTANCE
        members = one_hot(model.group_of)
        groups = members.T @ subgroups @ members > 0
        # λ3 shrinks all that it pulls on in proportion, so only λ4 can fuse groups by themselves.
        if objective.group_fusion:
            groups |= group_distances(model) < _FUSED_DISTANCE
        if subgroups.sum() == model.n_subgroups and groups.sum() == model.n_groups:
            return None
        merged_into = fused_sets(subgroups)
        _, first = np.unique(merged_into, return_index=True)
        return Merger(merged_into, fused_sets(groups)[model.group_of[first]])


def _even_split(statistics: Statistics, group_of: Ints) -> NestedModel:
    """Empty networks, with half of each gene's variance at each level."""
    variances = diagonals(statistics.covariances)
    shares = one_hot(group_of).T * statistics.counts
    pooled = shares @ variances / shares.sum(axis=1, keepdims=True)
    identity = np.eye(variances.shape[1])
    return NestedModel.of_two_levels(
        statistics.weights,
        statistics.means,
        group_of,
        2 * identity / pooled[:, None],
        2 * identity / variances[:, None],
    )


def _complete(model: NestedModel, scatters: Floats, objective: Objective) -> NetworkProblem:
    """Problem (4.6) at the `model`, with the latent covariances S̃ from the inner EM."""
    members, covariances = membership(model.tree), model.components
    for _ in range(_INNER_EM_STEPS):
        likelihood = NetworkLikelihood.at(covariances, members, model.weights, scatters)
        covariances = likelihood.inner_em_step()
    return NetworkProblem(covariances, model.weights @ members, objective.edge_weights(model))
