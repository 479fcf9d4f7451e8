"""Genes in units of their standard deviations, which a few wild samples do not set."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heterogene.core.arrays import Floats
from heterogene.errors import InputError

# A wild sample is this many times farther from the median than any ordinary one.
WILD = 3.0
# Beyond this factor from 1, a squared unit does not fit in a floating-point number.
EXTREME_SCALE = 1e140


def _tamed(X: Floats, max_wild: int) -> Floats:
    """X, with up to `max_wild` wild samples drawn in to the rim of the others."""
    median = np.median(X, axis=0)
    sizes = np.abs(X - median)
    rim = len(X) - 1 - max_wild
    spreads = np.minimum(sizes, np.partition(sizes, rim, axis=0)[rim]).mean(axis=0)
    distances = np.linalg.norm(sizes / np.where(spreads > 0, spreads, np.inf), axis=1)
    ordinary = np.partition(distances, rim)[rim]
    wild = distances > WILD * ordinary
    if ordinary == 0 or not wild.any():
        return X
    X = X.copy()
    X[wild] = median + (X[wild] - median) * (ordinary / distances[wild, None])
    return X


@dataclass(frozen=True)
class Standardised:
    """The (n, p) `values` of (X − center) / scale. A constant gene keeps its unit."""

    values: Floats
    center: Floats
    scale: Floats

    @classmethod
    def of(cls, X: Floats, max_wild: int) -> Self:
        ranges = np.ptp(X, axis=0)
        if (ranges > EXTREME_SCALE).any() or (ranges[ranges > 0] < 1 / EXTREME_SCALE).any():
            raise InputError("The values are too large or too small to be squared. Rescale them.")
        X = _tamed(X, max_wild)
        constant = ranges == 0
        center = np.where(constant, X[0], X.mean(axis=0))
        scale = np.where(constant, 1, X.std(axis=0))
        return cls((X - center) / scale, center, scale)
