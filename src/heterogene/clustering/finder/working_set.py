"""The samples that the search sees, on a standard scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heterogene.clustering.finder.probes import SMALLEST_SUBTYPE
from heterogene.clustering.finder.replicates import later_copies
from heterogene.core.arrays import Floats, Ints
from heterogene.numerics.outliers import wild_samples
from heterogene.numerics.standardising import standardise, unit_profiles

MOST_SAMPLES = 1200


@dataclass(frozen=True)
class WorkingSet:
    """`values` is `(X[rows] - offset) / unit`, in which constant genes are exactly 0.

    `wild` holds the rows that were left out, because they would decide which genes look variable,
    and `copies` those that repeat another sample.
    """

    values: Floats
    rows: Ints
    wild: Ints
    copies: Ints
    offset: Floats
    unit: float
    correlation: bool

    @classmethod
    def of(cls, X: Floats, correlation: bool, seed: int) -> Self:
        rows = np.sort(np.random.default_rng(seed).permutation(len(X))[:MOST_SAMPLES])
        values: Floats = X[rows].astype(np.float64, copy=False)
        if correlation:
            values = unit_profiles(values)
        centred = values - values.mean(axis=0)
        lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
        wild = wild_samples(centred, SMALLEST_SUBTYPE)
        # An order that comes from the values makes the answer independent of the file's order.
        order = np.argsort(lengths, kind="stable")
        copies = later_copies(centred, np.argsort(order)) & ~wild
        del centred
        order = order[~(wild | copies)[order]]
        scaled = standardise(values[order], per_gene=False)
        kept, unit = rows[order], float(scaled.unit)
        return cls(scaled.values, kept, rows[wild], rows[copies], scaled.centre, unit, correlation)
