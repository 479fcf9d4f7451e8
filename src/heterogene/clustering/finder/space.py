"""The few linear combinations of genes in which samples are assigned."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.numerics.components import principal_scores


@dataclass(frozen=True)
class Space:
    genes: Ints
    loadings: Floats  # (genes, d)

    @classmethod
    def of_genes(cls, genes: Ints) -> Self:
        return cls(genes, np.eye(len(genes)))

    @classmethod
    def of_components(
        cls, Y: Floats, genes: Ints, count: int, weights: Floats | None = None
    ) -> Self:
        """The principal axes of the centred genes, each of which counts by its weight."""
        weights = np.ones(len(genes)) if weights is None else weights
        scores = principal_scores(Y[:, genes] * np.sqrt(weights), count)
        axes = Y[:, genes].T @ scores / np.maximum((scores**2).sum(axis=0), 1e-300)
        return cls(genes, weights[:, None] * axes)

    def project(self, Y: Floats) -> Floats:
        return Y[:, self.genes] @ self.loadings
