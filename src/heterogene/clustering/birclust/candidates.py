"""The solutions along the path, among which the likelihood and stability tunings choose.

With a small λ1 the fusion term merges centroids and hardly moves them. So one fit without it,
and the tree of its centroids, give the clusters for every λ2.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from heterogene.clustering.birclust.centroids import CentroidFit, Penalties
from heterogene.clustering.birclust.solver import Problem
from heterogene.clustering.scaled import between_squares, total_squares
from heterogene.core.arrays import Ints
from heterogene.core.labels import one_hot

SMALL_COUPLING = 1e-3
_N_SPARSE_LEVELS = 3


@dataclass(frozen=True)
class Choice:
    """What a tuning returns: the start and penalties of the last fit, and its cluster count."""

    start: Ints
    penalties: Penalties
    n_clusters: int


@dataclass(frozen=True)
class Candidate:
    """A fit, cut into `n_clusters`. If `pooled`, it was restarted with one centroid a cluster."""

    fit: CentroidFit
    gene_penalty: float
    n_clusters: int
    pooled: bool

    def choice(self) -> Choice:
        threshold = self.fit.threshold_for(self.n_clusters)
        penalties = Penalties(SMALL_COUPLING, threshold, self.gene_penalty)
        return Choice(self.fit.parts, penalties, self.n_clusters)


def gene_penalty_grid(problem: Problem) -> list[float]:
    """Values of λ3. The first keeps the genes that BIC supports in the pilot; the last keeps all.

    Those between keep fewer than the first, down to as many genes as there are samples. They
    repeat the first if it keeps no more than that.
    """
    X, exits = problem.X, problem.exit_penalties
    order = np.argsort(-exits)[: np.count_nonzero(exits)]
    unexplained = 1 - between_squares(X, problem.pilot)[order] / total_squares(X)[order]
    gains = -len(X) * np.log(np.maximum(unexplained, 1e-12))
    gains -= (problem.n_start_clusters - 1) * np.log(len(X))
    supported = int(np.argmax(np.cumsum(np.append(0, gains))))
    if not supported:
        return [0.0]
    counts = np.geomspace(supported, min(supported, len(X)), _N_SPARSE_LEVELS).round().astype(int)
    ranked = np.append(exits[order], 0)
    levels = [float(np.sqrt(ranked[count - 1] * ranked[count])) for count in counts]
    return [*levels, 0.0]


def candidates(
    problem: Problem, fit: CentroidFit, gene_penalty: float, counts: range
) -> Iterator[Candidate]:
    """For each count, the fit's merged clusters, and the solution that they lead to as a start.

    Several centroids can follow a long cluster; one centroid is steadier in a round one.
    """
    part_sums = one_hot(fit.parts).T @ problem.X
    for count in range(counts.start, min(counts.stop, len(fit.centroids) + 1)):
        yield Candidate(fit, gene_penalty, count, pooled=False)
        if 1 < count < len(fit.centroids):
            cluster_of = fit.cluster_of(count)
            sums = one_hot(cluster_of).T @ part_sums
            pooled = problem.solve(cluster_of[fit.parts], without_fusion(gene_penalty), sums)
            if len(pooled.centroids) == count:
                yield Candidate(pooled, gene_penalty, count, pooled=True)


def without_fusion(gene_penalty: float) -> Penalties:
    return Penalties(coupling=SMALL_COUPLING, threshold=0.0, gene=gene_penalty)


def plain_choice(problem: Problem, n_clusters: int) -> Choice:
    """The merged pilot, for data that leaves nothing to choose."""
    return Choice(problem.pilot, without_fusion(0.0), n_clusters)
