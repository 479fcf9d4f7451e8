"""One partition from many: the one with the highest expected adjusted Rand index to the votes."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from heterogene.clustering.adjusted_rand import Agreement, improve
from heterogene.clustering.finder.votes import Votes
from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import one_hot
from heterogene.numerics.merging import cut_tree


def co_assignment(partitions: Ints, weights: Floats) -> Floats:
    """The weighted share of the (m, n) partitions that put each two samples together."""
    shares = np.sqrt(weights / weights.sum())
    members = np.hstack(
        [one_hot(labels) * share for labels, share in zip(partitions, shares, strict=True)],
        dtype=np.float32,
    )
    return (members @ members.T).astype(np.float64)


def vote_weights(votes: list[Votes], ks: list[int]) -> Floats:
    """(K, geometries): a sharp eigengap gives a loud vote, and 1/K is the prior on K."""
    gaps = np.array([vote.eigengaps for vote in votes]).T
    weights: Floats = (gaps**2 + 1e-12) / np.array(ks)[:, None]
    return weights


def co_assignment_at(position: int, votes: list[Votes], weights: Floats) -> Floats:
    """The co-assignment of the votes for one K."""
    partitions = np.vstack([vote.partitions[position] for vote in votes])
    return co_assignment(partitions, weights[position].repeat(len(partitions) // len(votes)))


def best_agreement(together: Floats, ks: list[int]) -> Agreement:
    """Cut the co-assignment's tree at each K, improve each cut, and keep the best."""
    # 1 − co-assignment is a squared Euclidean distance, which is what Ward's method needs.
    tree = linkage(np.sqrt(squareform(np.maximum(1 - together, 0), checks=False)), "ward")
    return max(
        (improve(together, cut_tree(tree, k)) for k in ks), key=lambda found: found.expected_ari
    )


def firmness(together: Floats, labels: Ints) -> float:
    """By how much the weakest cluster's members are voted together more than with another's."""
    shares = one_hot(labels) / np.bincount(labels)
    links = shares.T @ together @ shares
    return float((links.diagonal() - (links - np.eye(len(links))).max(axis=1)).min())
