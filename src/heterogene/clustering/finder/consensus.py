"""One partition from many: the one with the highest expected adjusted Rand index to the votes."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from heterogene.clustering.finder.votes import Votes, cut
from heterogene.core.arrays import Floats, Ints
from heterogene.core.kernels import kernel
from heterogene.core.labels import one_hot

_MAX_SWEEPS = 20


@dataclass(frozen=True)
class Agreement:
    labels: Ints
    expected_ari: float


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
    return max((improve(together, cut(tree, k)) for k in ks), key=lambda found: found.expected_ari)


def firmness(together: Floats, labels: Ints) -> float:
    """By how much the weakest cluster's members are voted together more than with another's."""
    shares = one_hot(labels) / np.bincount(labels)
    links = shares.T @ together @ shares
    return float((links.diagonal() - (links - np.eye(len(links))).max(axis=1)).min())


def improve(together: Floats, labels: Ints, max_sweeps: int = _MAX_SWEEPS) -> Agreement:
    """Move single samples while the expected index rises. No cluster is emptied."""
    labels = labels.astype(np.int64)
    affinities = (together - np.diag(together.diagonal())) @ one_hot(labels)
    return Agreement(labels, _move_samples(together, affinities, labels, max_sweeps))


@kernel()
def _expected_ari(shared: float, joined: float, voted: float, pairs: float) -> float:
    """From the pairs that the partition joins, that the votes join, and that both do."""
    chance = joined * voted / pairs
    return (shared - chance) / max((joined + voted) / 2 - chance, 1e-12)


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
    best = _expected_ari(shared, joined, voted, pairs)
    for _ in range(max_sweeps):
        before = best
        for i in range(n):
            for k in range(n_clusters):
                source = labels[i]
                if k == source or sizes[source] == 1:
                    continue
                new_shared = shared - affinities[i, source] + affinities[i, k]
                new_joined = joined - (sizes[source] - 1) + sizes[k]
                score = _expected_ari(new_shared, new_joined, voted, pairs)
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
    return best
