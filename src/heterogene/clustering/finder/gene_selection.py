"""The genes that define a partition."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.genes import GeneStatistics

_FALSE_DISCOVERY_RATE = 0.01
_SMALLEST_EFFECT = 0.5  # between two clusters, in within-cluster standard deviations


@dataclass(frozen=True)
class SignalGenes:
    """`scores` is ω², the share of each gene's variance that lies between the clusters."""

    selected: Mask
    scores: Floats
    centres: Floats | None = None


def signal_genes(
    X: Floats, labels: Ints, ignored: Ints | None = None, searched: Ints | None = None
) -> SignalGenes:
    """Genes whose differences are both beyond noise and large enough to matter.

    The F test only sets a threshold: the genes made the clusters, so its p-values are not valid.
    The `searched` genes are far likelier to differ, so they have a threshold of their own.
    """
    counted = labels.copy()
    if ignored is not None:
        counted[ignored] = -1
    sizes = np.bincount(counted[counted >= 0])
    n = sizes.sum()
    between_freedom, within_freedom = len(sizes) - 1, n - len(sizes)
    if between_freedom == 0 or within_freedom == 0:
        return SignalGenes(np.zeros(X.shape[1], bool), np.zeros(X.shape[1]))
    statistics = GeneStatistics.of(X, counted)
    means = statistics.centres
    between, within = n * statistics.between, n * statistics.within

    # Rounding must not pass for a difference in a constant gene.
    rounding = (100 * np.finfo(X.dtype).eps * np.abs(means).max(axis=0)) ** 2
    noise = np.maximum(within / within_freedom, rounding + np.finfo(float).tiny)
    p_values = stats.f.sf(between / between_freedom / noise, between_freedom, within_freedom)
    q_values = stats.false_discovery_control(p_values)
    if searched is not None:
        q_values[searched] = stats.false_discovery_control(p_values[searched])
    large = np.ptp(means, axis=0) > _SMALLEST_EFFECT * np.sqrt(noise)
    scores = np.maximum(between - between_freedom * noise, 0) / (between + within + noise)
    return SignalGenes((q_values < _FALSE_DISCOVERY_RATE) & large, scores, means)
