"""The samples and genes that one search sees, on a standard scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics import euclidean_distances

from heterogene.clustering.finder.screening import most_variable
from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.numerics.outliers import isolated
from heterogene.numerics.standardising import standardise, unit_profiles

MOST_SAMPLES = 1200
# Among fewer genes, a sample's level is signal, and two samples lie close by chance.
FEW_GENES = 20
_MOST_COPIES = 4
# Of the distance to a sample's nearest others.
_CLOSE = 0.5


@dataclass(frozen=True)
class WorkingSet:
    """`values` is `(X[rows][:, genes] - offset) / unit`, with the most variable genes first.

    `outliers` are rows that were left out, since they would decide which genes look variable, and
    `copies` are those that repeat another sample.
    """

    values: Floats
    rows: Ints
    genes: Ints
    offset: Floats
    unit: float
    outliers: Ints
    copies: Ints

    @classmethod
    def of(
        cls, X: Floats, rows: Ints, allowed: Mask, smallest: int, correlation: bool, seed: int
    ) -> Self:
        """From some `rows` and the `allowed` genes. An outlier has under `smallest` like it."""
        rows = np.sort(np.random.default_rng(seed).permutation(rows)[:MOST_SAMPLES])
        values: Floats = X[rows].astype(np.float64, copy=False)
        values = unit_profiles(values) if correlation else values
        values[:, ~allowed] = 0
        scaled = standardise(values, per_gene=False).values
        pool = scaled[:, most_variable(scaled)]
        del scaled
        # An order that comes from the values makes the answer independent of the file's order.
        order = np.argsort(np.einsum("ij,ij->i", pool, pool), kind="stable")
        copies, outliers = np.zeros((2, len(rows)), dtype=bool)
        if pool.size:
            distances = euclidean_distances(pool[order])
            if pool.shape[1] >= FEW_GENES:
                copies = _later_copies(distances)
            outliers[~copies] = isolated(distances[np.ix_(~copies, ~copies)], smallest)
        kept = order[~(copies | outliers)]
        final = standardise(values[kept], per_gene=False)
        genes = most_variable(final.values)
        return cls(
            final.values[:, genes],
            rows[kept],
            genes,
            final.centre[genes],
            float(final.unit),
            rows[order[outliers]],
            rows[order[copies]],
        )


def _later_copies(distances: Floats) -> Mask:
    """The near-copies of an earlier sample. A few replicates would pass for a small subtype."""
    if len(distances) <= 2 * _MOST_COPIES:
        return np.zeros(len(distances), dtype=bool)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, : _MOST_COPIES + 1]
    near = np.take_along_axis(distances, nearest, axis=1)
    usual = np.median(near[:, -1])
    # A tight subtype has more members, and so no gap after the first few.
    close = near < _CLOSE * np.minimum(usual, near[:, -1:])
    # Where neighbours are far nearer than other samples, closeness shows nothing.
    close &= usual > _CLOSE**1.5 * np.median(distances)
    return np.asarray((close & (nearest < np.arange(len(near))[:, None])).any(axis=1))
