"""The samples that the search sees, on a standard scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heterogene.clustering.nearest import unit_profiles
from heterogene.core.arrays import Floats, Ints

MOST_SAMPLES = 1200


@dataclass(frozen=True)
class WorkingSet:
    """`values` is `(X[rows] - offset) / unit`, in which constant genes are exactly 0."""

    values: Floats
    rows: Ints
    offset: Floats
    unit: float
    correlation: bool

    @classmethod
    def of(cls, X: Floats, correlation: bool, seed: int) -> Self:
        rows = np.sort(np.random.default_rng(seed).permutation(len(X))[:MOST_SAMPLES])
        values = X[rows].astype(np.float64, copy=False)
        if correlation:
            values = unit_profiles(values)
        constant = np.ptp(values, axis=0) == 0
        offset = values.mean(axis=0)
        values -= offset
        values[:, constant] = 0
        unit = float(max(values.max(), -values.min())) or 1.0
        values /= unit
        # An order that comes from the values makes the answer independent of the file's order.
        order = np.argsort(np.einsum("ij,ij->i", values, values), kind="stable")
        return cls(values[order], rows[order], offset, unit, correlation)
