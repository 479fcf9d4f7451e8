"""What the tunings by stability share."""

import numpy as np

from heterogene.core.arrays import Ints


def random_halves(n_samples: int, seed: int) -> list[Ints]:
    return np.array_split(np.random.default_rng(seed).permutation(n_samples), 2)


def agreement(first: Ints, second: Ints) -> float:
    """The adjusted Rand index, but 0 for two trivial partitions, whose agreement shows nothing.

    scikit-learn's spends longer on checking its input than a small fit takes.
    """

    def joined_pairs(labels: Ints) -> int:
        sizes = np.bincount(labels)
        return int(sizes @ (sizes - 1)) // 2

    by_first, by_second = joined_pairs(first), joined_pairs(second)
    by_both = joined_pairs(first * (second.max() + 1) + second)
    by_chance = by_first * by_second / (len(first) * (len(first) - 1) // 2)
    most = (by_first + by_second) / 2
    return (by_both - by_chance) / (most - by_chance) if most > by_chance else 0.0
