"""Genes in their order of strength, and the table of genes."""

import numpy as np
import pandas as pd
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


def gene_table(
    genes: pd.Index, statistics: GeneStatistics, selected: Mask, scores: Floats
) -> pd.DataFrame:
    effects = {f"effect_{k + 1}": row for k, row in enumerate(statistics.effects)}
    return pd.DataFrame({"gene": genes, "selected": selected, "score": scores, **effects})
