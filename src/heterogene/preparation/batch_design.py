"""Tells whether batches explain a division, and whether their effect can be told from biology."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist
from scipy.special import chdtrc
from scipy.stats import median_abs_deviation

from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import one_hot
from heterogene.preparation.batch_effects import SMALLEST_BATCH, biological_factors, standardised
from heterogene.subtypes import SubtypeTree

_EXPLAINED_SHARE, _MAX_P = 0.6, 0.001
_PANEL, _FEWEST_SAMPLES, _MOST_SAMPLES, _MOST_UNITS = 500, 8, 500, 20
# Studies of one disease share 0.6 to 0.95 of their covariance, and cancer types 0.05 to 0.35.
_FAINTLY_RELATED, _RELATED, _SAME_DISEASE = 0.3, 0.4, (0.7, 0.9)
_MOSTLY_BIOLOGICAL = 0.6
# Platforms can move the typical gene by two standard deviations, which tissues do not.
_SMALL_SHIFT, _LARGE_SHIFT, _HUGE_SHIFT = 0.15, 0.4, 2.0


@dataclass(frozen=True)
class Explained:
    """Two siblings of a `level` whose samples the batch tells apart, and the main batch of each."""

    level: str
    batches: Ints


def explained_divisions(tree: SubtypeTree, batches: Ints) -> list[Explained]:
    """Those of the clusters come first. A sample of batch −1 has none."""
    known = batches >= 0
    tables = []
    for level in sorted(tree.levels, key=lambda level: level is not tree.lead):
        counts = one_hot(level.labels[known], level.n_nodes).T @ one_hot(batches[known])
        parents = tree.parents(level)
        pairs = (list(pair) for pair in combinations(range(level.n_nodes), 2))
        tables += [(level.name, counts[pair]) for pair in pairs if not np.ptp(parents[pair])]
    return [
        Explained(level, table.argmax(axis=1))
        for level, table in tables
        if _explains(table, _MAX_P / len(tables))
    ]


def _explains(table: Floats, max_p: float) -> bool:
    table = table[:, table.any(axis=0)]
    n, freedom = table.sum(), table.shape[1] - 1
    if not table.any(axis=1).all() or not 0 < freedom < n - 1:
        return False
    share = (table**2 / np.outer(table.sum(axis=1), table.sum(axis=0))).sum() - 1
    beyond_chance = 1 - (1 - share) * (n - 1) / (n - 1 - freedom)
    return bool(beyond_chance >= _EXPLAINED_SHARE and chdtrc(freedom, n * share) < max_p)


def blocks_of(batches: Ints, clusters: Ints) -> Ints:
    """Each batch's block: those that fall mostly in the same clusters, as one study's plates do."""
    counts = one_hot(batches).T @ one_hot(clusters)
    apart = pdist(counts / counts.sum(axis=1, keepdims=True), "cityblock") / 2
    return np.asarray(fcluster(linkage(apart, "average"), 0.5, "distance") - 1)


@dataclass(frozen=True)
class Likeness:
    """How two sets of samples compare.

    `shared` is the correlation of the genes' covariances in one with those in the other. Of the
    shift between them, the share `biological` lies along the factors within them, and the rest is
    `foreign`: its typical size in standard deviations, beyond chance. The smaller set has `size`.
    """

    shared: float
    biological: float
    foreign: float
    size: int

    @classmethod
    def of(cls, A: Floats, B: Floats) -> Self:
        variances = [each.var(axis=0) for each in (A, B)]
        spread = np.sum([each / (each.mean() + 1e-300) for each in variances], axis=0)
        panel = np.argsort(-spread, kind="stable")[:_PANEL]
        A, B = A[:, panel].astype(float), B[:, panel].astype(float)
        shift = A.mean(axis=0) - B.mean(axis=0)
        A, B = A - A.mean(axis=0), B - B.mean(axis=0)
        Y, (shift,) = standardised(np.vstack([A, B]), shift[None])
        axes = biological_factors(Y)[1]
        along = shift @ axes
        biological = along @ along / (shift @ shift + 1e-300) - len(along) / len(panel)
        # A batch moves most genes, and a class a few markers, which the median ignores.
        typical = median_abs_deviation(shift - axes @ along, scale="normal")
        by_chance = np.var(Y - Y @ axes @ axes.T) * (1 / len(A) + 1 / len(B))
        foreign = np.sqrt(max(typical**2 - by_chance, 0))
        return cls(_shared_covariance(A, B), biological, foreign, min(len(A), len(B)))

    @property
    def surely_shared(self) -> float:
        """A few samples can seem to share much by luck."""
        return min(self.shared, 1) * (1 - 3 / self.size)

    @property
    def are_related(self) -> bool:
        return self.shared >= (_FAINTLY_RELATED if self.foreign >= _HUGE_SHIFT else _RELATED)

    @property
    def differ_technically(self) -> bool:
        """Whether they hold the same biology, and differ in a way that biology does not.

        The more surely the biology is the same, the smaller the shift that counts.
        """
        shared, needed = self.surely_shared, _LARGE_SHIFT
        if self.biological <= _MOSTLY_BIOLOGICAL:
            needed = float(np.interp(shared, _SAME_DISEASE, (_LARGE_SHIFT, _SMALL_SHIFT)))
        return self.are_related and shared * self.foreign >= needed


def _shared_covariance(A: Floats, B: Floats) -> float:
    """For centred genes. Sampling error counts neither for nor against them."""
    pairs = np.triu_indices(A.shape[1], 1)
    if len(pairs[0]) < 2:
        return 0.0
    covariances, signals = [], []
    for Y in (A, B):
        Y = (Y - Y.mean(axis=1, keepdims=True)) / (Y.std() + 1e-300)
        own = (Y.T @ Y)[pairs] / len(Y)
        noise = np.mean(((Y**2).T @ Y**2)[pairs] / len(Y) - own**2) / (len(Y) - 1)
        covariances.append(own - own.mean())
        signals.append(max(own.var() - noise, 0.1 * own.var(), 1e-100))
    products = covariances[0] * covariances[1]
    least = products.mean() - 3 * products.std() / np.sqrt(len(products))
    return float(least / np.sqrt(np.prod(signals)))


def likenesses(cohort: Cohort, units: Ints, genes: Mask) -> dict[tuple[int, int], Likeness]:
    """Of each two of the largest units, if they can show their structure. −1 is no unit."""
    values, sizes = {}, np.bincount(units[units >= 0])
    largest = np.argsort(-sizes, kind="stable")[:_MOST_UNITS]
    for unit in largest[sizes[largest] >= _FEWEST_SAMPLES].tolist():
        rows = np.flatnonzero(units == unit)
        part = cohort.take(rows[:: -(-len(rows) // _MOST_SAMPLES)])
        # A gap has the whole cohort's mean, which may be far from the batch's.
        observed = np.ma.masked_invalid(part.observed(np.flatnonzero(genes)))
        values[unit] = observed.filled(observed.mean(axis=0).filled(part.values[0, genes]))
    return {(a, b): Likeness.of(values[a], values[b]) for a, b in combinations(values, 2)}


def families_by_likeness(cohort: Cohort, blocks: Ints, genes: Mask) -> Ints:
    """Each block's family: those that differ from one another only technically."""
    linked = np.zeros((blocks.max() + 1,) * 2, dtype=bool)
    for pair, likeness in likenesses(cohort, blocks, genes).items():
        linked[pair] = likeness.differ_technically
    return np.asarray(connected_components(linked, directed=False)[1])


def families_by_clusters(cohort: Cohort, batches: Ints, clusters: Ints, genes: Mask) -> Ints:
    """Each batch's family: those of one disease that meet in two clusters."""
    present = (one_hot(batches).T @ one_hot(clusters) >= SMALLEST_BATCH).astype(int)
    linked = present @ present.T >= 2
    if np.triu(linked, 1).any():
        is_same = np.zeros_like(linked)
        for pair, likeness in likenesses(cohort, batches, genes).items():
            is_same[pair] = likeness.surely_shared >= _SAME_DISEASE[0]
        linked &= is_same
    return np.asarray(connected_components(linked, directed=False)[1])
