"""The three cuts of the tree that are reported: groups, clusters and subgroups."""

import numpy as np
import pandas as pd
from sklearn.metrics import euclidean_distances, silhouette_score

from heterogene.classifier import TreeClassifier
from heterogene.clustering.adjusted_rand import improve
from heterogene.clustering.finder.division import FIRM, LEAST_STABILITY
from heterogene.clustering.finder.tree import Node, Tree
from heterogene.core.arrays import Floats, Ints, row_blocks
from heterogene.core.labels import one_hot
from heterogene.subtypes import CLUSTER, GROUP, SUBGROUP, Level


def labels_of(nodes: list[Node]) -> Ints:
    return np.asarray(np.argmax([node.members for node in nodes], axis=0))


def _least_stability(nodes: list[Node]) -> float:
    return min(node.recurrence[0] for node in nodes)


def evidence(tree: Tree, together: Floats) -> pd.DataFrame:
    """A row for each cut. Its `support` is its agreement with the votes, if it is a sound cut."""
    search, rows = tree.root.search, tree.root.search.working.rows
    distances, records = euclidean_distances(search.coordinates), []
    for k in range(1, len(tree.splits) + 2):
        cut = tree.cut(k)
        labels, stability = labels_of(cut), _least_stability(cut)
        agreement = improve(together, labels[rows], max_sweeps=0).expected_ari
        is_sound = k <= tree.n_kept + 1 and stability >= LEAST_STABILITY
        records.append(
            {
                "k": k,
                "support": max(agreement, 0) * is_sound,
                **({} if search.bic is None else {"bic": search.bic.get(k, np.nan)}),
                "agreement": agreement,
                "stability": stability,
                "silhouette": silhouette_score(distances, labels[rows], metric="precomputed")
                if 1 < len(set(labels[rows])) < len(rows)
                else 0.0,
                "smallest_cluster": np.bincount(labels).min(),
            }
        )
    return pd.DataFrame(records)


def _n_groups(tree: Tree, k: int) -> int:
    """The distinct classes, if some of the k clusters are graded; else the coarsest firm cut."""
    splits = tree.splits[: k - 1]
    n_distinct = 1 + sum(np.cumprod([split.first.is_distinct for split in splits], dtype=int))
    if 1 < n_distinct < k:
        return int(n_distinct)
    return next((g for g in range(2, k) if _least_stability(tree.cut(g)) >= FIRM), k)


def report_levels(tree: Tree, k: int) -> tuple[tuple[Level, ...], TreeClassifier]:
    """The levels around the cut into k clusters, coarsest first, and their classifier."""
    n_leaves = max(k, tree.n_kept + 1)
    n_unused = len(tree.splits) + 1 - n_leaves
    divisions = tuple(tree.divisions[: len(tree.divisions) - n_unused])
    nodes = np.zeros((3, n_leaves), np.int64)
    classifier = TreeClassifier(divisions, (GROUP, CLUSTER, SUBGROUP), nodes)
    parts = [classifier.descend(tree.X[rows]) for rows in row_blocks(tree.X.shape)]
    leaves, probabilities = map(np.concatenate, zip(*parts, strict=True))
    cuts = {GROUP: _n_groups(tree, k), CLUSTER: k, SUBGROUP: n_leaves}
    levels: list[Level] = []
    for node_of, (name, count) in zip(nodes, cuts.items(), strict=True):
        cut = tree.cut(count)
        labels, everyone = labels_of(cut), np.arange(len(leaves))
        node_of[leaves] = labels
        stability, stayed = map(np.array, zip(*(node.recurrence for node in cut), strict=True))
        likely = (probabilities @ one_hot(node_of, count))[everyone, labels]
        confidence = np.minimum(likely, stayed[labels, everyone])
        confidence[tree.root.search.working.outliers] = 0
        distinct = np.array([node.is_distinct for node in cut])
        parent = levels[-1].name if levels else None
        levels.append(
            Level(name, labels, confidence, parent, stability=stability, distinct=distinct)
        )
    return tuple(levels), classifier
