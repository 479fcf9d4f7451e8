"""How well groups, subgroups and their networks were recovered (the second paper, section 5)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import one_hot
from heterogene.metrics.partitions import rand_index


@dataclass(frozen=True)
class Level:
    """The groups or the subgroups: (n,) labels, (K, p) means and, if any, (K, p, p) networks."""

    labels: Ints
    means: Floats
    networks: Floats | None = None


@dataclass(frozen=True)
class LevelRecovery:
    """The paper's measures for one level. Those of networks are NaN if none were estimated.

    Attributes
    ----------
    count, count_is_right : K̂, and whether it is K. Per is the mean of the latter over replicates.
    clustering_error : CE, the share of sample pairs that are wrongly together or apart.
    mean_error, network_error : MSE1 and MSE2, which are mean Euclidean and Frobenius distances.
    true_positive_rate, false_positive_rate : TPR and FPR of the edges, averaged over networks.
    """

    count: int
    count_is_right: bool
    clustering_error: float
    mean_error: float
    network_error: float = np.nan
    true_positive_rate: float = np.nan
    false_positive_rate: float = np.nan


@dataclass(frozen=True)
class NetworkRecovery:
    groups: LevelRecovery
    subgroups: LevelRecovery


@dataclass(frozen=True)
class EdgeClassRecovery:
    """How well edges were classed as not common."""

    power: float
    false_discovery_rate: float


def _pairs(matrices: Floats | Mask) -> Floats:
    """The entries above the diagonal of (..., p, p) matrices."""
    rows, columns = np.triu_indices(matrices.shape[-1], 1)
    return np.asarray(matrices[..., rows, columns], dtype=float)


def _share(found: Mask, among: Mask) -> float:
    return float(np.mean((found & among).sum(axis=-1) / np.maximum(among.sum(axis=-1), 1)))


def level_recovery(estimate: Level, truth: Level) -> LevelRecovery:
    """Compare each estimated member of a level with the true one nearest in mean and network."""
    count = len(estimate.means)
    partition = (count, count == len(truth.means), 1 - rand_index(truth.labels, estimate.labels))
    mean_errors = cdist(estimate.means, truth.means)
    if estimate.networks is None or truth.networks is None:
        return LevelRecovery(*partition, float(mean_errors.min(axis=1).mean()))
    network_errors = cdist(
        estimate.networks.reshape(count, -1), truth.networks.reshape(len(truth.means), -1)
    )
    nearest = np.hypot(mean_errors, network_errors).argmin(axis=1)
    found, edges = _pairs(estimate.networks) != 0, _pairs(truth.networks[nearest]) != 0
    return LevelRecovery(
        *partition,
        float(mean_errors[np.arange(count), nearest].mean()),
        float(network_errors[np.arange(count), nearest].mean()),
        _share(found, edges),
        _share(found, ~edges),
    )


def group_means(weights: Floats, means: Floats, group_of: Ints) -> Floats:
    """Each group's mean over its subgroups: only the sum of the levels' means is observable."""
    shares = one_hot(group_of).T * weights
    return np.asarray(shares @ means / shares.sum(axis=1, keepdims=True))


def true_levels(cohort: Any) -> tuple[Level, Level]:
    """The groups and the subgroups of a `simulate.NetworkCohort`."""
    means = group_means(cohort.weights, cohort.means, cohort.group_of)
    return (
        Level(cohort.group_labels, means, cohort.group_precisions),
        Level(cohort.labels, cohort.means, cohort.subgroup_precisions),
    )


def network_recovery(fitted: Any, cohort: Any) -> NetworkRecovery:
    """The paper's measures for a `HierarchicalGGM` fitted to a `simulate.NetworkCohort`."""
    groups, subgroups = true_levels(cohort)
    means = group_means(fitted.weights_, fitted.means_, fitted.group_of_)
    return NetworkRecovery(
        level_recovery(Level(fitted.group_labels_, means, fitted.group_precisions_), groups),
        level_recovery(
            Level(fitted.labels_, fitted.means_, fitted.subgroup_precisions_), subgroups
        ),
    )


def edge_class_recovery(not_common: Mask, cohort: Any) -> EdgeClassRecovery:
    """Score the (p, p) symmetric mask of the gene pairs that were classed as not common.

    Power is over the edges that some, but not all, networks of a level have. A discovery is false
    if that entry of Σ_k⁻¹ is the same in every subgroup.
    """
    called = _pairs(not_common) != 0
    supports = [_pairs(level) != 0 for level in cohort.levels]
    particular = np.any([edges.any(axis=0) & ~edges.all(axis=0) for edges in supports], axis=0)
    same = np.ptp(_pairs(cohort.precisions), axis=0) < 1e-9
    return EdgeClassRecovery(_share(called, particular), _share(same, called))
