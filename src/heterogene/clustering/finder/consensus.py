"""One partition from many: the one with the highest expected adjusted Rand index to the votes."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from heterogene.clustering.adjusted_rand import improve
from heterogene.core.arrays import Floats, Ints
from heterogene.core.kernels import kernel
from heterogene.numerics.merging import cut_tree


@kernel(fastmath=True)
def co_assignment(partitions: Ints, weights: Floats) -> Floats:
    """The weighted share of the (m, n) partitions that put each two samples together."""
    by_sample = np.ascontiguousarray(partitions.T).astype(np.int32)
    shares = (weights / weights.sum()).astype(np.float32)
    together = np.ones((len(by_sample), len(by_sample)), np.float32)
    for i in range(len(by_sample)):
        for j in range(i):
            total = np.float32(0)
            for vote in range(len(shares)):
                total += shares[vote] * np.float32(by_sample[i, vote] == by_sample[j, vote])
            together[i, j] = together[j, i] = total
    return together


def consensus_tree(together: Floats) -> Floats:
    # 1 − co-assignment is a squared Euclidean distance, which is what Ward's method needs.
    squared = squareform(np.maximum(1 - together, 0), checks=False)
    return np.asarray(linkage(np.sqrt(squared), "ward"))


def candidates(together: Floats, largest: int) -> list[Ints]:
    """A partition for each K from 2: the tree's cut, improved. The best come first."""
    tree = consensus_tree(together)
    found = [improve(together, cut_tree(tree, k)) for k in range(2, largest + 1)]
    return [each.labels for each in sorted(found, key=lambda each: -each.expected_ari)]
