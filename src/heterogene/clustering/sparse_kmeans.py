"""Sparse k-means (Witten and Tibshirani, 2010).

It maximises Σ_j w_j a_j over partitions and gene weights with w ≥ 0, ‖w‖₂ ≤ 1 and ‖w‖₁ ≤ s,
where a_j is gene j's between-cluster sum of squares.
"""

from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval

from heterogene.clustering.adjusted_rand import agreement
from heterogene.clustering.base import COUNT, SHARED_CONSTRAINTS, Clusterer
from heterogene.clustering.scaled import ScaledMatrix, between_squares, permuted_genes
from heterogene.core.arrays import Floats, Ints, Seed
from heterogene.core.labels import cluster_means, number_by_size
from heterogene.core.parallel import run_attempts, single_threaded, spawn_seeds
from heterogene.numerics.kmeans import kmeans, refine, sketch
from heterogene.numerics.stopping import as_result, capped

_N_BOUNDS = 10
_N_STARTS = 20
_MAX_ALTERNATIONS = 100
# One sample, or one in a hundred, may move. Each costs about 4 / n of the adjusted Rand index.
_SAME_CLUSTERS, _INDEX_PER_SAMPLE = 0.95, 4


@dataclass(frozen=True)
class _Solution:
    labels: Ints
    between: Floats
    bound: float = np.inf
    objective: float = 0.0


def gene_weights(between: Floats, bound: float) -> Floats:
    """The best w for sums of squares a: a, soft-thresholded until ‖w‖₁ ≤ s, at length 1."""
    if between.sum() <= bound * np.linalg.norm(between):
        return between / (np.linalg.norm(between) or 1)
    # Depths below the largest, so that near ties lose no digits.
    depths = between.max() - between
    ranked = np.append(np.sort(depths), between.max())
    counts = np.arange(1, len(ranked))
    means = np.cumsum(ranked[:-1]) / counts
    variances = np.maximum(np.cumsum(ranked[:-1] ** 2) / counts - means**2, 0)
    # The first m genes, thresholded at the next, have ‖w‖₁² / ‖w‖₂² = m h² / (h² + variance).
    heights = ranked[1:] - means
    last = int(np.argmax((counts - bound**2) * heights**2 > bound**2 * variances))
    if variances[last] == 0:
        # Too many genes tie for first place for any threshold to meet the bound.
        tied: Floats = (depths == 0) * bound / (depths == 0).sum()
        return tied
    height = bound * np.sqrt(variances[last] / (counts[last] - bound**2))
    weights: Floats = np.maximum(means[last] + height - depths, 0)
    return weights / np.linalg.norm(weights)


def _reassign(X: Floats, labels: Ints, weights: Floats) -> Ints:
    genes = np.flatnonzero(weights)
    return refine(X[:, genes] * np.sqrt(weights[genes]), labels).labels


def _alternate(X: Floats, start: _Solution, bound: float) -> _Solution:
    """Weights and k-means in turn, until the partition stays."""
    labels, between = start.labels, start.between
    for _ in capped(_MAX_ALTERNATIONS, "Sparse k-means"):
        weights = gene_weights(between, bound)
        moved = _reassign(X, labels, weights)
        if (moved == labels).all():
            break
        labels, between = moved, between_squares(X, moved)
    return _Solution(labels, between, float(bound), float(weights @ between))


def _sparsest(X: Floats, solution: _Solution, bounds: Floats) -> _Solution:
    """The solution at the smallest of the lower bounds that has nearly the same clusters."""
    same = min(_SAME_CLUSTERS, 1 - _INDEX_PER_SAMPLE / len(X))
    for bound in bounds[bounds < solution.bound]:
        sparser = _alternate(X, solution, bound)
        if agreement(sparser.labels, solution.labels) > same:
            return sparser
    return solution


def _starts(X: Floats, counts: range, seed: int) -> list[_Solution]:
    """Plain k-means, for each count."""
    narrow = sketch(X, seed)
    partitions = [kmeans(narrow, count, seed, _N_STARTS).labels for count in counts]
    return [_Solution(labels, between_squares(X, labels)) for labels in partitions]


def _log_objectives(X: Floats, starts: list[_Solution], bounds: Floats) -> Floats:
    """(counts, bounds). Each bound starts from the solution of the one before it."""
    objectives = np.empty((len(starts), len(bounds)))
    for row, solution in enumerate(starts):
        for column, bound in enumerate(bounds):
            solution = _alternate(X, solution, bound)
            objectives[row, column] = solution.objective
    logs: Floats = np.log(np.maximum(objectives, np.finfo(float).tiny))
    return logs


def _reference(seed: int, X: Floats, counts: range, bounds: Floats) -> Floats:
    permuted = permuted_genes(X, seed)
    return _log_objectives(permuted, _starts(permuted, counts, seed), bounds)


@dataclass(eq=False, repr=False)
class SparseKMeans(Clusterer):
    """k-means on weighted genes, most of which get no weight.

    Parameters
    ----------
    n_clusters : the number of clusters; None chooses it, from 2 to `max_clusters`, by the gap.
    l1_bound : s, at least 1; smaller keeps fewer genes. None chooses it by the gap.
    fewest_genes : lower the gap's bound as far as the clusters stay nearly the same.
    n_permutations : the permuted matrices of the gap statistic.
    dissimilarity : "euclidean", or "correlation" between samples.

    Attributes
    ----------
    Those of `Clusterer`, where the genes' scores are their weights w, and:
    l1_bound_ : the bound used.
    gaps_ : (counts, bounds) the gap statistic, or None if there was nothing to choose.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    l1_bound: float | None = None
    fewest_genes: bool = False
    max_clusters: int = 8
    n_permutations: int = 25
    dissimilarity: str = "euclidean"
    random_state: Seed = 0
    n_jobs: int | None = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = SHARED_CONSTRAINTS | {
        "l1_bound": [Interval(Real, 1, None, closed="left"), None],
        "fewest_genes": ["boolean"],
        "max_clusters": [COUNT],
        "n_permutations": [COUNT],
    }

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X, samples × genes."""
        X = self._training_matrix(X)
        n, p = X.shape
        most = self.n_clusters or min(self.max_clusters, n // 2)
        counts = range(self.n_clusters or min(2, most), most + 1)
        bounds = np.geomspace(1.2, max(0.9 * p**0.5, 1.2), _N_BOUNDS)
        if self.l1_bound is not None:
            bounds = np.array([self.l1_bound])
        seed, *seeds = spawn_seeds(self.random_state, self.n_permutations + 1)

        with single_threaded():
            matrix = ScaledMatrix.of(X, self.dissimilarity)
            Z = matrix.values
            starts = _starts(Z, counts, seed)
            self.gaps_ = None
            row, column = 0, len(bounds) - 1
            if most > 1 and (self.n_clusters is None or len(bounds) > 1):
                self.gaps_ = self._gaps(Z, starts, counts, bounds, seeds)
                row, column = divmod(int(self.gaps_.argmax()), len(bounds))

            with as_result():
                solution = _alternate(Z, starts[row], bounds[column])
                if self.fewest_genes:
                    solution = _sparsest(Z, solution, bounds)
            labels = number_by_size(solution.labels)
            # No gene defines a single cluster.
            weights = gene_weights(solution.between, solution.bound) * labels.any()
            rule = matrix.classifier(labels, cluster_means(Z, labels), weights)
        self._store(X, labels, support=weights > 0, gene_scores=weights, classifier=rule)
        self.l1_bound_ = solution.bound

        def count_under(limit: int) -> int:
            higher = range(most + 1, min(limit, n // 2) + 1)
            if not higher or most == 1:  # the gap never chooses one cluster
                return max(higher, default=most)
            gaps = self._gaps(Z, _starts(Z, higher, seed), higher, bounds, seeds).max(axis=1)
            best = -np.inf if self.gaps_ is None else self.gaps_.max()
            return higher[int(gaps.argmax())] if gaps.max() > best else most

        with single_threaded():
            self._check_limit(count_under)
        return self

    def _gaps(
        self, Z: Floats, starts: list[_Solution], counts: range, bounds: Floats, seeds: list[int]
    ) -> Floats:
        references = run_attempts(
            _reference, seeds, Z, counts, bounds, n_jobs=self.n_jobs, label="Permutations"
        )
        return np.asarray(_log_objectives(Z, starts, bounds) - np.mean(references, axis=0))
