"""The outer EM, which merges what has fused as it goes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from heterogene.core.arrays import Floats
from heterogene.networks.linalg import diagonals, outer
from heterogene.networks.mixture import Statistics, e_step, sufficient_statistics
from heterogene.networks.model import NestedModel
from heterogene.networks.published.m_step import MStep
from heterogene.networks.published.objective import Objective
from heterogene.networks.published.start import NestedPartition
from heterogene.numerics.mixtures import Posterior

# The EM stops when an iteration moves no more than this share of the samples' membership.
TOLERANCE = 1e-3
_MAX_ITERATIONS = 100


@dataclass(frozen=True)
class ScaledGenes:
    """The standardised genes Z, and the working `units` in which the penalties act.

    Fusion adds distances between means to distances between precisions, so it depends on the
    unit. In these units each of the two levels has a variance of about 1 in every gene.
    """

    Z: Floats
    units: Floats

    @classmethod
    def of(cls, Z: Floats, memberships: Floats) -> Self:
        statistics = sufficient_statistics(Z, memberships)
        return cls(Z, np.sqrt(statistics.weights @ diagonals(statistics.covariances) / 2))

    def statistics(self, memberships: Floats) -> Statistics:
        of_z = sufficient_statistics(self.Z, memberships)
        return Statistics(
            of_z.counts, of_z.means / self.units, of_z.covariances / outer(self.units)
        )

    def model_of_z(self, model: NestedModel) -> NestedModel:
        return model.rescaled(np.zeros_like(self.units), self.units)


@dataclass(frozen=True)
class PenalisedFit:
    """An M-step and the E-step after it. `residual` is the share of membership that this moved."""

    objective: Objective
    step: MStep
    posterior: Posterior
    residual: float
    n_iter: int

    @property
    def model(self) -> NestedModel:
        return self.step.model

    @property
    def partition(self) -> NestedPartition:
        return _without_tiny_subgroups(
            NestedPartition(self.posterior.memberships, self.model.group_of)
        )

    def criterion(self, charge: float = 2.0) -> float:
        """The AIC-type criterion, over the edges, each subgroup's variances and the means."""
        model = self.model
        means = np.minimum(_mean_departures(model, self.step.statistics.counts) / charge, 1).sum()
        n_parameters = np.count_nonzero(np.triu(model.networks, 1)) + model.means.size + means
        return float(-2 * self.posterior.log_likelihood + charge * n_parameters)


def _mean_departures(model: NestedModel, counts: Floats) -> Floats:
    """Squared z-scores of the groups' and subgroups' means, each from its parent's.

    A mean that stays at its parent's costs z² in likelihood and is no parameter.
    """
    within = Statistics(counts, model.means, model.covariances)
    groups = within.merged(model.group_of)
    variances = within.weights @ diagonals(model.covariances)
    departures = np.vstack([groups.means, model.means - groups.means[model.group_of]])
    return np.asarray(np.append(groups.counts, counts)[:, None] * departures**2 / variances)


def _without_tiny_subgroups(partition: NestedPartition) -> NestedPartition:
    """A subgroup needs a fiftieth of the cohort, though never more than 20 samples or under 3."""
    counts = partition.counts
    return partition.keeping(counts >= min(np.clip(counts.sum() / 50, 3, 20), counts.max()))


def iterate(genes: ScaledGenes, partition: NestedPartition, objective: Objective) -> PenalisedFit:
    """One M-step and one E-step. Whatever fuses in the M-step is merged and fitted again."""
    while True:
        statistics = genes.statistics(partition.memberships)
        step = MStep.without_fusion(statistics, partition.group_of, objective)
        if not (objective.subgroup_fusion or objective.group_fusion):
            break
        step = step.with_fusion(objective)
        if (merger := step.merger(objective)) is None:
            break
        partition = merger.applied_to(partition.memberships)
    posterior = e_step(genes.Z, genes.model_of_z(step.model))
    moved = np.abs(posterior.memberships - partition.memberships).sum() / (2 * len(genes.Z))
    return PenalisedFit(objective, step, posterior, float(moved), 1)


def iterate_to_rest(
    genes: ScaledGenes,
    partition: NestedPartition,
    objective: Objective,
    max_iter: int = _MAX_ITERATIONS,
) -> PenalisedFit:
    """Iterate until the memberships stand still."""
    fit = iterate(genes, _without_tiny_subgroups(partition), objective)
    n_iter = 1
    while fit.residual > TOLERANCE and n_iter < max_iter:
        fit = iterate(genes, fit.partition, objective)
        n_iter += 1
    return replace(fit, n_iter=n_iter)
