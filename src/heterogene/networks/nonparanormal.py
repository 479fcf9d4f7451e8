"""A nonparanormal transform that keeps subgroups apart.

Normal scores make each gene Gaussian over the whole cohort, which closes the gaps between
subgroups. Here each gene's ranks go to the quantiles of a mixture, so that it becomes Gaussian
within the subgroups.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from heterogene.core.arrays import Floats
from heterogene.networks.mixture import VARIANCE_FLOOR
from heterogene.numerics.standardising import standardise

MAX_KNOTS = 33
SAMPLES_PER_KNOT = 8
ROUNDS = 12
# Slopes vary about this much by chance, so only a deeper dip in the density counts as a gap.
GAP_SHRINKAGE = 3.0
GRID = np.linspace(-12, 12, 385)


@dataclass(frozen=True)
class MonotoneMaps:
    """For each of p genes, a rising broken line through (`knots`, `values`), both (p, G)."""

    knots: Floats
    values: Floats

    @classmethod
    def fit(cls, X: Floats, memberships: Floats) -> Self:
        """Alternate between the subgroups' means and variances, and their mixture's quantiles."""
        n = len(X)
        n_knots = int(np.clip(n // SAMPLES_PER_KNOT, 3, MAX_KNOTS))
        # Knots are even in normal scores, but with several samples between any two.
        reserved = np.arange(n_knots) * min(SAMPLES_PER_KNOT / 2, (n - 1) / (n_knots - 1))
        shares = ndtr(np.linspace(-1, 1, n_knots) * ndtri(1 - 0.5 / n))
        positions = reserved + shares * (n - reserved[-1])
        ordered = np.sort(X.T, axis=1)
        knots = ordered[:, positions.astype(int)]
        # Tied values share their middle rank.
        ranks = [
            (np.searchsorted(gene, at, "left") + np.searchsorted(gene, at, "right")) / (2 * n)
            for gene, at in zip(ordered, knots, strict=True)
        ]
        maps = cls(knots, ndtri(np.array(ranks)))
        counts = memberships.sum(axis=0)
        shares = memberships.T / counts[:, None]
        for _ in range(ROUNDS if len(counts) > 1 else 0):
            scores = standardise(maps.apply(X), per_gene=True).values
            means = shares @ scores
            spreads = np.sqrt(np.maximum(shares @ scores**2 - means**2, VARIANCE_FLOOR))
            mixtures = ndtr((GRID - means.T[..., None]) / spreads.T[..., None])
            quantiles = [
                np.interp(rank, counts / n @ mixture, GRID)
                for rank, mixture in zip(ranks, mixtures, strict=True)
            ]
            maps = cls(knots, np.array(quantiles))
        return maps

    def keeping_gaps(self) -> Self:
        """Maps that draw in the tails as these do, but never close a gap between two modes."""
        runs, rises = np.diff(self.knots), np.diff(self.values)
        slopes = np.divide(rises, runs, out=np.zeros(runs.shape), where=runs > 0)
        from_left = np.maximum.accumulate(slopes, axis=1)
        from_right = np.maximum.accumulate(slopes[:, ::-1], axis=1)[:, ::-1]
        rises = np.maximum(rises, np.minimum(from_left, from_right) * runs / GAP_SHRINKAGE)
        return type(self)(self.knots, np.cumsum(np.pad(rises, ((0, 0), (1, 0))), axis=1))

    def _map(self, X: Floats) -> tuple[Floats, Floats]:
        """The mapped values and the slopes there. The end segments go on for ever."""
        mapped, slopes = np.zeros(X.shape), np.ones(X.shape)
        for j, gene in enumerate(X.T):
            knots, distinct = np.unique(self.knots[j], return_index=True)
            values = self.values[j, distinct]
            segment = np.searchsorted(knots[1:-1], gene)
            if len(knots) > 1:
                slopes[:, j] = (np.diff(values) / np.diff(knots))[segment]
            mapped[:, j] = values[segment] + slopes[:, j] * (gene - knots[segment])
        return mapped, slopes

    def apply(self, X: Floats) -> Floats:
        return self._map(X)[0]

    def log_jacobians(self, X: Floats) -> Floats:
        """What turns each sample's log-density after the maps into one before them."""
        return np.asarray(np.log(self._map(X)[1]).sum(axis=1))
