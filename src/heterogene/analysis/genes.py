"""Genes against a partition: their effects, and their order of strength."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.utils import gen_batches

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import cluster_means

_BLOCK = 2_000_000
# Weaker genes would drown the signs of a subtype that the cohort lacks.
_MOST_SIGNAL_GENES = 100
_FEWEST_SIGNAL_GENES = 10


@dataclass(frozen=True)
class GeneStatistics:
    """The (K,) `sizes` and (K, p) `centres` of a partition, and each gene's variance `within`."""

    sizes: Ints
    centres: Floats
    within: Floats

    @classmethod
    def of(cls, X: Floats, labels: Ints) -> Self:
        centres = cluster_means(X, labels).astype(float)
        squares = np.zeros(X.shape[1])
        for rows in row_batches(X):
            squares += np.square(X[rows] - centres[labels[rows]]).sum(axis=0)
        return cls(np.bincount(labels), centres, squares / len(X))

    @property
    def differences(self) -> Floats:
        return np.asarray(self.centres - np.average(self.centres, axis=0, weights=self.sizes))

    @property
    def total(self) -> Floats:
        between = np.average(np.square(self.differences), axis=0, weights=self.sizes)
        return np.asarray(np.maximum(self.within + between, np.finfo(float).tiny))

    @property
    def effects(self) -> Floats:
        """Each cluster's mean less the cohort's, in the cohort's standard deviations."""
        return np.asarray(self.differences / np.sqrt(self.total))

    @property
    def explained(self) -> Floats:
        """The share of each gene's variance that lies between the clusters."""
        return np.asarray(np.average(np.square(self.effects), axis=0, weights=self.sizes))

    def strongest(self, selected: Mask, most: int = _MOST_SIGNAL_GENES) -> Ints:
        """Up to `most` selected genes, filled up with others if there are very few.

        The clusters take turns, so that each has its best markers among the first. With one
        cluster, they are the `most` genes that vary most.
        """
        if len(self.sizes) == 1:
            return np.argsort(-self.total, kind="stable")[:most]
        turn = rankdata(-np.abs(self.effects) * selected, axis=1).min(axis=0)
        order = np.lexsort((-self.explained, turn, ~selected))
        return order[: min(most, max(_FEWEST_SIGNAL_GENES, int(selected.sum())))]


def row_batches(X: Floats) -> list[slice]:
    """Slices of rows that are small enough to copy."""
    return list(gen_batches(len(X), max(_BLOCK // X.shape[1], 1)))


def gene_table(
    genes: pd.Index, statistics: GeneStatistics, selected: Mask, scores: Floats
) -> pd.DataFrame:
    effects = {f"effect_{k + 1}": row for k, row in enumerate(statistics.effects)}
    return pd.DataFrame({"gene": genes, "selected": selected, "score": scores, **effects})
