"""The matrix that the centre-based methods work on, and the parameters that they share."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.linalg import norm
from sklearn.utils._param_validation import Interval, StrOptions

from heterogene.clustering.nearest import NearestCentre, unit_profiles
from heterogene.core.arrays import Floats, Ints

COUNT = Interval(Integral, 1, None, closed="left")
SHARED_CONSTRAINTS: dict[str, list[Any]] = {
    "n_clusters": [COUNT, None],
    "dissimilarity": [StrOptions({"euclidean", "correlation"})],
    "random_state": ["random_state"],
    "n_jobs": [Integral, None],
}


@dataclass(frozen=True)
class ScaledMatrix:
    """`values` is (X − `offset`) / `unit`: centred genes, with a mean variance of 1.

    One unit serves all genes, so that they keep their relative spread.
    """

    values: Floats
    offset: Floats
    unit: float
    correlation: bool

    @classmethod
    def of(cls, X: Floats, dissimilarity: str) -> Self:
        correlation = dissimilarity == "correlation"
        profiles = unit_profiles(X) if correlation else X
        offset = profiles.mean(axis=0)
        # Column order, because the methods keep picking out genes.
        values = np.subtract(profiles, offset, order="F")
        # Centring a constant gene leaves rounding error, which must not pass for signal.
        values[:, np.ptp(values, axis=0) <= 1e-13 * np.abs(offset)] = 0
        # BLAS's norm of a vector does not square values that are tiny or huge.
        unit = float(norm(values.ravel("F"), check_finite=False) / np.sqrt(values.size)) or 1.0
        values /= unit
        return cls(values, offset, unit, correlation)

    def classifier(self, nearest: Ints, centres: Floats, weights: Floats) -> NearestCentre:
        """The rule for input on X's scale, from centres on this one and each sample's own."""
        rule = NearestCentre.of(self.values, nearest, centres, weights, self.correlation)
        offset = self.offset[rule.genes] + self.unit * rule.offset
        return replace(rule, offset=offset, scale=rule.scale / self.unit)
