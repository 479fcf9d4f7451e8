"""The BiRClust paper's measures of a partition and of a selection of genes (section 4.1)."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import pair_confusion_matrix, rand_score
from sklearn.metrics.cluster import contingency_matrix

from heterogene.errors import InputError


def rand_index(truth: ArrayLike, labels: ArrayLike) -> float:
    """The share of pairs of samples that both partitions join, or both separate."""
    return float(rand_score(truth, labels))


def jaccard_index(truth: ArrayLike, labels: ArrayLike) -> float:
    """Of the pairs that either partition joins, the share that both do."""
    pairs = pair_confusion_matrix(truth, labels)
    joined = pairs.sum() - pairs[0, 0]
    return float(pairs[1, 1] / joined) if joined else 1.0


def f_score(truth: ArrayLike, labels: ArrayLike) -> float:
    """The F-score of each class against its best cluster, averaged by class size."""
    table = contingency_matrix(truth, labels)
    class_sizes = table.sum(axis=1)
    scores = 2 * table / np.add.outer(class_sizes, table.sum(axis=0))
    return float(np.average(scores.max(axis=1), weights=class_sizes))


def purity(truth: ArrayLike, labels: ArrayLike) -> float:
    """The share of samples that are of their cluster's majority class."""
    table = contingency_matrix(truth, labels)
    return float(table.max(axis=0).sum() / table.sum())


def mean_cluster_count(partitions: Iterable[ArrayLike]) -> float:
    """Kopt: the mean number of clusters over runs."""
    return float(np.mean([len(np.unique(labels)) for labels in partitions]))


def mean_selected_genes(supports: ArrayLike) -> float:
    """SF: the mean number of selected genes, from a mask or from one mask for each run."""
    return float(np.asarray(supports, dtype=bool).sum(axis=-1).mean())


def selection_accuracy(signal: ArrayLike, supports: ArrayLike) -> float:
    """AF: the share of genes rightly selected or left out, from a mask or one for each run."""
    signal, supports = np.asarray(signal, dtype=bool), np.asarray(supports, dtype=bool)
    if signal.shape[-1:] != supports.shape[-1:]:
        raise InputError(f"The masks differ in shape: {signal.shape} and {supports.shape}.")
    return float(np.mean(signal == supports))
