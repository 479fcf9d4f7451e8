"""Partitions as arrays of labels."""

import numpy as np

from heterogene.core.arrays import Floats, Ints


def number_by_size(labels: Ints) -> Ints:
    """Renumber labels from 0, largest cluster first; ties go by first appearance."""
    _, first, dense, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[dense]


def first_members(labels: Ints) -> Ints:
    """The first position of each label, in the labels' rising order."""
    return np.unique(labels, return_index=True)[1]


def random_halves(n_samples: int, seed: int) -> list[Ints]:
    """The rows of two parts of a cohort, for the tunings by stability."""
    return np.array_split(np.random.default_rng(seed).permutation(n_samples), 2)


def one_hot(labels: Ints, n_clusters: int | None = None) -> Floats:
    """The (n, K) membership matrix of labels that are numbered from 0."""
    width = int(labels.max()) + 1 if n_clusters is None else n_clusters
    members: Floats = (labels[:, None] == np.arange(width)).astype(float)
    return members


def cluster_means(X: Floats, labels: Ints, n_clusters: int | None = None) -> Floats:
    """The (K, p) means of the clusters; an empty cluster's is zero."""
    members = one_hot(labels, n_clusters)
    shares = members / np.maximum(members.sum(axis=0), 1)
    means: Floats = shares.T.astype(X.dtype) @ X
    return means
