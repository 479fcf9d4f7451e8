"""The adjusted Rand index of two partitions, and its expected value against many."""

import sys
from dataclasses import dataclass

import numpy as np
from numba.extending import register_jitable

from heterogene.core.arrays import Floats, Ints
from heterogene.core.kernels import kernel
from heterogene.core.labels import one_hot

# Every move raises the index, so the sweeps end of themselves.
_MAX_SWEEPS = sys.maxsize


@dataclass(frozen=True)
class Agreement:
    labels: Ints
    expected_ari: float


@register_jitable
def _index(shared: float, joined: float, voted: float, pairs: float) -> float:
    """From the pairs that a partition joins, that the other (or the votes) joins, and that both do.

    It is 0 for two trivial partitions, whose agreement shows nothing.
    """
    chance = joined * voted / pairs
    return (shared - chance) / max((joined + voted) / 2 - chance, 1e-12)


def agreement(first: Ints, second: Ints) -> float:
    """scikit-learn's index spends longer on checking its input than a small fit takes."""

    def joined_pairs(labels: Ints) -> int:
        sizes = np.bincount(labels)
        return int(sizes @ (sizes - 1)) // 2

    by_both = joined_pairs(first * (second.max() + 1) + second)
    pairs = len(first) * (len(first) - 1) // 2
    return float(_index(by_both, joined_pairs(first), joined_pairs(second), pairs))


def improve(together: Floats, labels: Ints, max_sweeps: int = _MAX_SWEEPS) -> Agreement:
    """Move single samples while the expected index to the co-assignment `together` rises.

    No cluster is emptied.
    """
    labels = labels.astype(np.int64)
    affinities = (together - np.diag(together.diagonal())) @ one_hot(labels)
    return Agreement(labels, _move_samples(together, affinities, labels, max_sweeps))


@kernel()
def _move_samples(together: Floats, affinities: Floats, labels: Ints, max_sweeps: int) -> float:
    n, n_clusters = affinities.shape
    sizes = np.zeros(n_clusters)
    shared = joined = voted = 0.0
    for i in range(n):
        joined += sizes[labels[i]]
        sizes[labels[i]] += 1
        shared += affinities[i, labels[i]] / 2
        for k in range(n_clusters):
            voted += affinities[i, k] / 2
    pairs = n * (n - 1) / 2
    best = _index(shared, joined, voted, pairs)
    for _ in range(max_sweeps):
        before = best
        for i in range(n):
            for k in range(n_clusters):
                source = labels[i]
                if k == source or sizes[source] == 1:
                    continue
                new_shared = shared - affinities[i, source] + affinities[i, k]
                new_joined = joined - (sizes[source] - 1) + sizes[k]
                score = _index(new_shared, new_joined, voted, pairs)
                if score > best + 1e-9:
                    best, shared, joined, labels[i] = score, new_shared, new_joined, k
                    sizes[source] -= 1
                    sizes[k] += 1
                    for j in range(n):
                        if j != i:
                            affinities[j, source] -= together[i, j]
                            affinities[j, k] += together[i, j]
        if best == before:
            break
    return float(best)
