"""BiRClust for given penalties: centroid steps and reassignment, then merging."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from heterogene.clustering.birclust.centroids import CentroidFit, Penalties, solve_centroids
from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import cluster_means, one_hot
from heterogene.numerics.kmeans import kmeans, sketch
from heterogene.numerics.stopping import capped

_MAX_REASSIGNMENTS = 300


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

    def solve(self, start: Ints, penalties: Penalties, sums: Floats | None = None) -> CentroidFit:
        """The local minimum of equation 4 that is reached from the partition `start`.

        Passing the `sums` of its clusters saves a pass over the matrix.
        """
        parts = start
        sums = one_hot(parts).T @ self.X if sums is None else sums.copy()
        for _ in capped(_MAX_REASSIGNMENTS, "The reassignment of BiRClust"):
            sizes = np.bincount(parts, minlength=len(sums))
            if not sizes.all():
                parts = (np.cumsum(sizes > 0) - 1)[parts]
                sums = sums[sizes > 0]
            fit = solve_centroids(parts, sums, self.weights, penalties)
            nearest = fit.nearest(self.X)
            moved = np.flatnonzero(nearest != parts)
            if not len(moved):
                break
            flow = one_hot(nearest[moved], len(sums)) - one_hot(parts[moved], len(sums))
            sums += flow.T @ self.X[moved]
            parts = nearest
        return fit

    def best_fit(self, penalties: Penalties, seeds: list[int]) -> CentroidFit:
        """The lowest objective over one start for each seed."""
        fits = (self.solve(start, penalties) for start in self.starts(penalties.gene, seeds))
        return min(fits, key=lambda fit: fit.objective)
