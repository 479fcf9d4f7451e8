"""The matrix that the centre-based methods work on, and the parameters that they share."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

from sklearn.utils._param_validation import Interval, StrOptions

from heterogene.clustering.nearest import NearestCentre
from heterogene.core.arrays import Floats, Ints
from heterogene.numerics.standardising import standardise, unit_profiles

COUNT = Interval(Integral, 1, None, closed="left")
SHARED_CONSTRAINTS: dict[str, list[Any]] = {
    "n_clusters": [COUNT, None],
    "dissimilarity": [StrOptions({"euclidean", "correlation"})],
    "random_state": ["random_state"],
    "n_jobs": [Integral, None],
}


@dataclass(frozen=True)
class ScaledMatrix:
    """`values` is (X − `offset`) / `unit`: centred genes, with a mean variance of 1."""

    values: Floats
    offset: Floats
    unit: float
    correlation: bool

    @classmethod
    def of(cls, X: Floats, dissimilarity: str) -> Self:
        correlation = dissimilarity == "correlation"
        # Column order, because the methods keep picking out genes.
        scaled = standardise(unit_profiles(X) if correlation else X, per_gene=False, order="F")
        return cls(scaled.values, scaled.centre, float(scaled.unit), correlation)

    def classifier(self, nearest: Ints, centres: Floats, weights: Floats) -> NearestCentre:
        """The rule for input on X's scale, from centres on this one and each sample's own."""
        rule = NearestCentre.of(self.values, nearest, centres, weights, self.correlation)
        offset = self.offset[rule.genes] + self.unit * rule.offset
        return replace(rule, offset=offset, scale=rule.scale / self.unit)
