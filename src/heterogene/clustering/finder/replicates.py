"""Samples that were measured more than once. Each would otherwise pass for a small subtype."""

import numpy as np
from sklearn.metrics import euclidean_distances

from heterogene.clustering.finder.screening import POOL_SIZE
from heterogene.core.arrays import Floats, Ints, Mask

_MOST_COPIES = 4
_FEWEST_GENES = 20
# Of the distance to a sample's nearest others.
_CLOSE = 0.5
# Among many genes, neighbours are nearly as far as any two samples. Where they are under this
# share, samples lie close by chance, and closeness shows nothing.
_LEAST_NEIGHBOUR_DISTANCE = 0.4


def later_copies(centred: Floats, ranks: Ints) -> Mask:
    """The near-copies of a sample of lower rank."""
    n, p = centred.shape
    copies = np.zeros(n, bool)
    if n <= 2 * _MOST_COPIES or p < _FEWEST_GENES:
        return copies
    genes = np.argsort(-np.einsum("ij,ij->j", centred, centred), kind="stable")[:POOL_SIZE]
    distances = euclidean_distances(centred[:, genes])
    nearest = np.argsort(distances, axis=1, kind="stable")[:, : _MOST_COPIES + 1]
    near = np.take_along_axis(distances, nearest, axis=1)
    usual = np.median(near[:, -1])
    if usual <= _LEAST_NEIGHBOUR_DISTANCE * np.median(distances):
        return copies
    # A tight subtype has more members, and so no gap after the first few.
    close = near < _CLOSE * np.minimum(usual, near[:, -1:])
    earlier = ranks[nearest] < ranks[:, None]
    return np.asarray((close & earlier).any(axis=1))
