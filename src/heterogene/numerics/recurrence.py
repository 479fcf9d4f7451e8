"""How well sets of samples come back when parts of a cohort are clustered afresh."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from heterogene.core.arrays import Floats, Ints, Mask

_SHARE = 0.8
_MOST_SAMPLES = 300


def draw_resample(n_samples: int, seed: int) -> Ints:
    """The rows of one resample, in rising order."""
    size = min(int(np.ceil(_SHARE * n_samples)), _MOST_SAMPLES)
    return np.sort(np.random.default_rng(seed).permutation(n_samples)[:size])


@dataclass(frozen=True)
class Resample:
    """Some `rows` of a cohort, and the (clusters, rows) `members` of each cluster found there."""

    rows: Ints
    members: Mask

    @classmethod
    def of(cls, rows: Ints, partitions: Iterable[Ints]) -> Self:
        return cls(rows, np.vstack([each == np.unique(each)[:, None] for each in partitions]))


def recurrence(resamples: Sequence[Resample], cluster: Mask) -> tuple[float, Floats]:
    """A cluster's stability, and the share of resamples in which each sample is in its best match.

    The stability is the mean Jaccard index with that match, which is 0 if no member was drawn.
    """
    indices, stayed, drawn = [], np.zeros(len(cluster)), np.zeros(len(cluster))
    for resample in resamples:
        own = cluster[resample.rows]
        jaccard = (resample.members & own).sum(axis=1) / (resample.members | own).sum(axis=1)
        indices.append(jaccard.max())
        stayed[resample.rows] += resample.members[jaccard.argmax()]
        drawn[resample.rows] += 1
    # Its cluster counts as one more draw, so that a sample that was never drawn has a figure too.
    typical = stayed[cluster].sum() / max(drawn[cluster].sum(), 1)
    return float(np.mean(indices)), (stayed + typical) / (drawn + 1)
