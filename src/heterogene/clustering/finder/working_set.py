"""The samples that the search sees, on a standard scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.metrics import euclidean_distances

from heterogene.clustering.finder.probes import SMALLEST_SUBTYPE
from heterogene.clustering.finder.replicates import later_copies
from heterogene.clustering.nearest import unit_profiles
from heterogene.core.arrays import Floats, Ints, Mask

MOST_SAMPLES = 1200
_WILD = 3.0  # times a typical sample's distance from the centre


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
        wild = _wild(centred, lengths)
        # An order that comes from the values makes the answer independent of the file's order.
        order = np.argsort(lengths, kind="stable")
        copies = later_copies(centred, np.argsort(order)) & ~wild
        del centred
        order = order[~(wild | copies)[order]]
        values = values[order]

        constant = np.ptp(values, axis=0) == 0
        offset = values.mean(axis=0)
        values -= offset
        values[:, constant] = 0
        unit = float(max(values.max(), -values.min())) or 1.0
        values /= unit
        return cls(values, rows[order], rows[wild], rows[copies], offset, unit, correlation)


def _wild(centred: Floats, lengths: Floats) -> Mask:
    """Samples far from the centre, with too few others nearby to make a subtype."""
    limit = _WILD * np.median(lengths)
    wild: Mask = lengths > limit
    if wild.any():
        neighbours = (euclidean_distances(centred[wild], centred) <= limit).sum(axis=1)
        wild[np.flatnonzero(wild)] = neighbours < SMALLEST_SUBTYPE
    return wild
