"""BiRClust for given penalties: centroid steps and reassignment, then merging."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import linkage

from heterogene.clustering.birclust.centroids import Centroids, Penalties, solve_centroids
from heterogene.clustering.nearest import closeness
from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import cluster_means, one_hot
from heterogene.numerics.kmeans import kmeans, sketch
from heterogene.numerics.merging import cut_tree

_MAX_REASSIGNMENTS = 300


@dataclass(frozen=True)
class Fit:
    """Each sample's centroid (`parts`) and the centroids, of which several may form a cluster.

    `genes` is the working set: the genes whose centroids are not zero, and the columns of
    `centroids`. `objective` is equation 4, less half the matrix's sum of squares.
    """

    parts: Ints
    genes: Ints
    centroids: Floats
    objective: float
    converged: bool

    @classmethod
    def of(cls, parts: Ints, step: Centroids) -> Self:
        return cls(parts, step.genes, step.values, step.objective, step.converged)

    def on_all_genes(self, n_genes: int) -> Floats:
        """The (K, p) centroids, with their zeros."""
        centroids = np.zeros((len(self.centroids), n_genes))
        centroids[:, self.genes] = self.centroids
        return centroids

    @cached_property
    def _merges(self) -> Floats:
        # θ_kl = 0 when no gene differs by more than τ: single linkage in the maximum norm.
        if len(self.centroids) == 1:
            return np.empty((0, 4))
        points = self.centroids if len(self.genes) else np.zeros((len(self.centroids), 1))
        merges: Floats = linkage(points, method="single", metric="chebyshev")
        return merges

    @property
    def merge_thresholds(self) -> Floats:
        """The increasing values of τ at which two clusters become one."""
        return self._merges[:, 2]

    def count_at(self, threshold: float) -> int:
        """The number of clusters at this τ."""
        return 1 + int((self.merge_thresholds > threshold).sum())

    def threshold_for(self, n_clusters: int) -> float:
        """The middle of the range of τ that leaves `n_clusters`."""
        heights = self.merge_thresholds
        edges = np.concatenate([[0], heights, [2 * heights.max(initial=0)]])
        n_merges = len(self.centroids) - n_clusters
        return float(edges[n_merges : n_merges + 2].mean())

    def cluster_of(self, n_clusters: int) -> Ints:
        """Each centroid's cluster, when they are merged into at most `n_clusters`."""
        return np.asarray(cut_tree(self._merges, n_clusters))

    def labels(self, n_clusters: int) -> Ints:
        return self.cluster_of(n_clusters)[self.parts]

    def nearest(self, X: Floats) -> Ints:
        """The nearest centroid of each sample."""
        columns = X if len(self.genes) == X.shape[1] else X[:, self.genes]
        parts: Ints = closeness(columns, self.centroids).argmax(axis=1)
        return parts


@dataclass(frozen=True)
class Problem:
    """Centred genes, a first k-means partition of them (`pilot`), and its adaptive weights w."""

    X: Floats
    sketch: Floats
    pilot: Ints
    weights: Floats

    @classmethod
    def of(cls, X: Floats, n_start_clusters: int, seed: int) -> Self:
        narrow = sketch(X, seed)
        pilot = kmeans(narrow, n_start_clusters, seed).labels
        squared_lengths = (cluster_means(X, pilot) ** 2).sum(axis=0)
        return cls(X, narrow, pilot, 1 / np.maximum(squared_lengths, 1e-30))

    @property
    def n_start_clusters(self) -> int:
        return int(self.pilot.max()) + 1

    @cached_property
    def exit_penalties(self) -> Floats:
        """The λ3 at which each gene leaves the pilot: ‖b_j‖ / w_j."""
        penalties: Floats = np.linalg.norm(one_hot(self.pilot).T @ self.X, axis=0) / self.weights
        return penalties

    def starts(self, gene_penalty: float, seeds: list[int]) -> list[Ints]:
        """A k-means partition for each seed, on the genes that the pilot keeps at this λ3."""
        kept = self.exit_penalties > gene_penalty
        narrow = sketch(self.X[:, kept]) if gene_penalty > 0 and kept.any() else self.sketch
        return [kmeans(narrow, self.n_start_clusters, seed, n_init=1).labels for seed in seeds]

    def solve(self, start: Ints, penalties: Penalties, sums: Floats | None = None) -> Fit:
        """The local minimum of equation 4 that is reached from the partition `start`.

        Passing the `sums` of its clusters saves a pass over the matrix.
        """
        parts = start
        sums = one_hot(parts).T @ self.X if sums is None else sums.copy()
        for _ in range(_MAX_REASSIGNMENTS):
            sizes = np.bincount(parts, minlength=len(sums))
            if not sizes.all():
                parts = (np.cumsum(sizes > 0) - 1)[parts]
                sums, sizes = sums[sizes > 0], sizes[sizes > 0]
            fit = Fit.of(parts, solve_centroids(sums, sizes, self.weights, penalties))
            nearest = fit.nearest(self.X)
            moved = np.flatnonzero(nearest != parts)
            if not len(moved):
                return fit
            flow = one_hot(nearest[moved], len(sums)) - one_hot(parts[moved], len(sums))
            sums += flow.T @ self.X[moved]
            parts = nearest
        return replace(fit, converged=False)

    def best_fit(self, penalties: Penalties, seeds: list[int]) -> Fit:
        """The lowest objective over one start for each seed."""
        fits = (self.solve(start, penalties) for start in self.starts(penalties.gene, seeds))
        return min(fits, key=lambda fit: fit.objective)
