"""The genes that set subtypes apart, in their order of strength."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import rankdata

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.genes import GeneStatistics

# Weaker genes would drown the signs of a subtype that the cohort lacks.
_MOST_SIGNAL_GENES = 100
_FEWEST_SIGNAL_GENES = 10


def strongest_genes(
    statistics: GeneStatistics, selected: Mask, most: int = _MOST_SIGNAL_GENES
) -> Ints:
    """Up to `most` selected genes, filled up with others if there are very few.

    The clusters take turns, so that each has its best markers among the first. With one
    cluster, they are the `most` genes that vary most.
    """
    if len(statistics.sizes) == 1:
        return np.argsort(-statistics.total, kind="stable")[:most]
    turn = rankdata(-np.abs(statistics.effects) * selected, axis=1).min(axis=0)
    order = np.lexsort((-statistics.explained, turn, ~selected))
    return order[: min(most, max(_FEWEST_SIGNAL_GENES, int(selected.sum())))]


@dataclass(frozen=True)
class Signature:
    """Each gene's `statistics` under some subtypes, whether it is `selected`, and its score.

    `strongest` are the best of the columns `candidates`, in order.
    """

    statistics: GeneStatistics
    selected: Mask
    scores: Floats
    strongest: Ints
    candidates: Ints

    @classmethod
    def of(
        cls, X: Floats, labels: Ints, selected: Mask | None = None, scores: Floats | None = None
    ) -> Self:
        """Unless a search says otherwise, all genes count, by the variance explained."""
        statistics = GeneStatistics.of(X, labels)
        selected = np.ones(X.shape[1], dtype=bool) if selected is None else selected
        scores = statistics.explained if scores is None else scores
        strongest = strongest_genes(statistics, selected)
        return cls(statistics, selected, scores, strongest, np.arange(X.shape[1]))

    @classmethod
    def of_panel(cls, X: Floats, labels: Ints, panel: Ints) -> Self:
        """For subtypes that were found on the columns `panel` alone."""
        statistics, selected = GeneStatistics.of(X, labels), np.isin(np.arange(X.shape[1]), panel)
        ranked = strongest_genes(statistics, selected, X.shape[1])
        ranked = ranked[selected[ranked]]
        return cls(statistics, selected, statistics.explained, ranked, ranked)
