"""Merging subgroups or groups."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import one_hot


def fused_sets(fused: Mask) -> Ints:
    """Where each component goes when all pairs marked in the (K, K) matrix `fused` are merged."""
    return np.asarray(connected_components(fused, directed=False)[1], dtype=np.intp)


def closest_pair_merged(distances: Floats) -> Ints:
    """Where each component goes when the closest pair in the (K, K) `distances` is merged."""
    apart = np.where(np.eye(len(distances), dtype=bool), np.inf, distances)
    fused = np.zeros(apart.shape, dtype=bool)
    fused.flat[apart.argmin()] = True
    return fused_sets(fused)


def merge_memberships(memberships: Floats, merged_into: Ints) -> Floats:
    """The (n, K′) memberships after component k has become part of `merged_into[k]`."""
    return memberships @ one_hot(merged_into)
