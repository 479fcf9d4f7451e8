"""Assigns samples to subgroups by a network model."""

from dataclasses import dataclass
from typing import Any, Self

from heterogene.core.arrays import Floats, Ints
from heterogene.networks import HierarchicalGGM


@dataclass(frozen=True)
class NetworkClassifier:
    """A network model of the columns `genes`, which holds nothing of any one sample."""

    genes: Ints
    estimator: HierarchicalGGM

    @classmethod
    def of(cls, genes: Ints, fitted: HierarchicalGGM) -> Self:
        return cls.from_arrays(**cls(genes, fitted).to_arrays())

    @classmethod
    def from_arrays(cls, genes: Ints, **arrays: Any) -> Self:
        present = {name: array for name, array in arrays.items() if array is not None}
        return cls(genes, HierarchicalGGM.from_arrays(present))

    def to_arrays(self) -> dict[str, Any]:
        arrays = {"knots": None, "knot_values": None} | self.estimator.to_arrays()
        return arrays | {"genes": self.genes}

    def predict_proba(self, X: Floats) -> Floats:
        return self.probabilities(X[:, self.genes])

    def probabilities(self, panel: Floats) -> Floats:
        """The (n, K) probabilities of the subgroups, from the values of `genes`, NaN aside."""
        return self.estimator.marginal_proba(panel.astype(float))
