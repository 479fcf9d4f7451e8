"""What a search over the number of clusters returns."""

from collections.abc import Callable
from dataclasses import dataclass

from heterogene.clustering.finder.mixture_path import FitMixture
from heterogene.clustering.finder.space import Space
from heterogene.core.arrays import Ints


@dataclass(frozen=True)
class Search:
    """A partition and a score for each K, and the partition that the search prefers.

    `fit` describes a partition by a mixture in `space`, which makes it a classifier.
    `recluster(rows, k, seed)` clusters some of the samples afresh.
    """

    method: str
    score_name: str
    partitions: dict[int, Ints]
    scores: dict[int, float]
    best: Ints
    space: Space
    fit: FitMixture
    recluster: Callable[[Ints, int, int], Ints]
