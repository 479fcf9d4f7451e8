"""Corrects each sample for its depth and its composition, against a reference."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, row_blocks

# Fewer reads than this give too noisy a ratio, so rarer genes are pooled.
_LEAST_READS = 20
_SHALLOW_QUANTILE = 0.05
_LEAST_DETECTED = 0.9


@dataclass(frozen=True)
class LibrarySize:
    """Scales each sample to the size `target`.

    A sample's size is the median, over `pools` of genes, of its values over their usual `shares`
    of a library. Unlike its total, that does not follow a few abundant genes, such as globins.
    Genes in pool −1 have no say. With one pool, the size is the total.
    """

    shares: Floats
    pools: Ints
    target: float

    @classmethod
    def by_total(cls, matrix: Floats, target: float) -> Self:
        shares = np.zeros(matrix.shape[1])
        for rows in row_blocks(matrix.shape):
            block = np.fmax(matrix[rows], 0, dtype=np.float64)
            totals = block.sum(axis=1)
            shares += np.divide(1, totals, np.zeros_like(totals), where=totals > 1e-300) @ block
        return cls(shares / len(matrix), np.zeros(len(shares), np.int64), target)

    def by_median(self, matrix: Floats, totals: Floats, one_read: float) -> Self:
        """From `by_total`: keeps the steadier half of the pools, since subtypes move the others."""
        order = np.argsort(-self.shares, kind="stable")
        reads = self.shares[order] * np.quantile(totals, _SHALLOW_QUANTILE) / one_read
        pools = np.empty_like(self.pools)
        pools[order] = np.maximum(np.ceil(np.cumsum(np.minimum(reads / _LEAST_READS, 1))) - 1, 0)
        pooled = type(self)(self.shares, pools, self.target)

        detected, levels, deviations, squares = np.zeros((4, pools.max() + 1))
        for rows in row_blocks(matrix.shape):
            ratios = (
                pooled._ratios(matrix[rows]) / np.where(totals[rows] > 0, totals[rows], 1)[:, None]
            )
            seen = ratios > 0
            logs = np.log(ratios, np.zeros_like(ratios), where=seen)
            centred = seen * (logs - (logs.sum(axis=1) / np.maximum(seen.sum(axis=1), 1))[:, None])
            detected += seen.sum(axis=0)
            levels += logs.sum(axis=0)
            deviations += centred.sum(axis=0)
            squares += np.einsum("ij,ij->j", centred, centred)
        usable = np.flatnonzero(detected >= _LEAST_DETECTED * len(matrix))
        count = np.maximum(detected, 1)
        variances = squares / count - (deviations / count) ** 2
        steady = usable[np.argsort(variances[usable], kind="stable")[: len(usable) // 2]]
        numbers = np.full(len(count), -1)
        numbers[steady] = np.arange(len(steady))
        return type(self)(self.shares * np.exp(levels / count)[pools], numbers[pools], self.target)

    @property
    def n_pools(self) -> int:
        return int(self.pools.max()) + 1

    @cached_property
    def _pooling(self) -> tuple[Ints, Ints]:
        """The columns that have a say, pool by pool, and where among them each pool starts."""
        order = np.argsort(self.pools, kind="stable")[np.sum(self.pools < 0) :]
        return order, np.flatnonzero(np.diff(self.pools[order], prepend=-1))

    def _ratios(self, block: Floats) -> Floats:
        """(n, pools): a pool's values over its shares, both among the genes that a sample has."""
        order, starts = self._pooling
        values, shares = block.take(order, axis=1), self.shares[None, order]
        if (gaps := np.isnan(values)).any():
            values, shares = np.where(gaps, 0, values), np.where(gaps, 0, shares)
        sums = np.add.reduceat(values, starts, axis=1, dtype=np.float64)
        return np.asarray(sums / np.maximum(np.add.reduceat(shares, starts, axis=1), 1e-300))

    def sizes(self, matrix: Floats) -> Floats:
        """Each sample's size, from its own values alone. Pools that it lacks have no say."""
        sizes = np.empty(len(matrix))
        for rows in row_blocks(matrix.shape):
            ratios = np.sort(np.maximum(self._ratios(matrix[rows]), 0))
            middle = (
                (ratios == 0).sum(axis=1, keepdims=True) + self.n_pools - np.array([1, 0])
            ) // 2
            middle = np.minimum(middle, self.n_pools - 1)
            sizes[rows] = np.take_along_axis(ratios, middle, axis=1).mean(axis=1)
        return sizes

    def apply(self, cohort: Cohort) -> Cohort:
        sizes = self.sizes(cohort.values)
        cohort.values[:] *= (self.target / np.where(sizes > 0, sizes, self.target))[:, None]
        return cohort
