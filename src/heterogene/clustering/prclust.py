"""PRclust (Pan, Shen and Liu, 2013): a centroid for each sample, at a local minimum of

    Σ_i ‖x_i − μ_i‖² / 2 + λ Σ_{i<j} min(‖μ_i − μ_j‖, τ).

The penalty is concave in the squared distances, so each step minimises a quadratic above it, by
one linear system. Centroids that meet are one from then on, which makes the system smaller.
"""

import warnings
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.linalg.lapack import dposv
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.utils._param_validation import Interval

from heterogene.clustering.adjusted_rand import agreement
from heterogene.clustering.base import COUNT, SHARED_CONSTRAINTS, Clusterer
from heterogene.clustering.scaled import ScaledMatrix, between_squares
from heterogene.core.arrays import Floats, Ints, Seed
from heterogene.core.labels import cluster_means, number_by_size, one_hot, random_halves
from heterogene.core.parallel import run_tasks, single_threaded, spawn_seeds
from heterogene.errors import InputError
from heterogene.numerics.kmeans import gram_factor
from heterogene.numerics.merging import cut_tree
from heterogene.numerics.stopping import as_result, capped

_MAX_STEPS = 2000
MAX_SAMPLES = 2000
_N_TRUNCATIONS = 12
_PENALTIES_PER_TRUNCATION = (0.1, 0.6)


@dataclass(frozen=True)
class Fusion:
    """Each sample's cluster, and the clusters' centroids."""

    labels: Ints
    centroids: Floats


def distances_between(points: Floats) -> Floats:
    """All Euclidean distances between rows, with infinity on the diagonal."""
    squares = points @ points.T
    lengths = squares.diagonal().copy()
    squares *= -2
    squares += lengths
    squares += lengths[:, None]
    np.fill_diagonal(squares, np.inf)
    distances: Floats = np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
    return distances


def fuse(Z: Floats, penalty: float, truncation: float, tolerance: float = 1e-2) -> Fusion:
    """From μ = Z, with λ = `penalty` and τ = `truncation`. Z has a mean square of about 1.

    Centroids have met when they are within `tolerance` times λ, the pull between two samples.
    """
    labels, sizes, sums, centroids = np.arange(len(Z)), np.ones(len(Z)), Z, Z
    meeting = max(tolerance * min(penalty, truncation), 1e-6 * np.sqrt(Z.shape[1]))
    settled = False
    for _ in capped(_MAX_STEPS, "PRclust"):
        distances = distances_between(centroids)
        if distances.min() < meeting:
            _, groups = connected_components(csr_array(distances < meeting), directed=False)
            members = one_hot(groups).T
            labels, sums = groups[labels], members @ sums
            centroids = (members * sizes) @ centroids / (members @ sizes)[:, None]
            sizes, settled = members @ sizes, False
            continue
        if settled:
            break
        attractions = (distances < truncation) * np.outer(penalty * sizes, sizes) / distances
        system = np.diag(sizes + attractions.sum(axis=1)) - attractions
        previous, centroids = centroids, dposv(system, sums)[1]
        settled = bool(((centroids - previous) ** 2).sum(axis=1).max() < (meeting / 10) ** 2)
    return Fusion(labels, centroids)


@dataclass(frozen=True)
class _Half:
    """Some of the samples, and for every sample the place among them of its nearest."""

    rows: Ints
    nearest: Ints


@dataclass(eq=False, repr=False)
class PRclust(Clusterer):
    """Each sample has a centroid, and those closer than τ attract each other until they meet.

    It selects no genes. Time grows as the cube of the samples, of which it takes at most 2,000.

    Parameters
    ----------
    n_clusters : the number of clusters, if it is known.
    fusion_penalty, truncation : λ and τ, on the input's scale. What is None is chosen by
        stability.
    n_splits : the random splits into halves that measure stability.
    dissimilarity : "euclidean", or "correlation" between samples.

    Attributes
    ----------
    Those of `Clusterer`, where a gene's score is the spread of its clusters' means, and:
    fusion_penalty_, truncation_ : the penalties used.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    fusion_penalty: float | None = None
    truncation: float | None = None
    n_splits: int = 3
    dissimilarity: str = "euclidean"
    random_state: Seed = 0
    n_jobs: int | None = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = SHARED_CONSTRAINTS | {
        "fusion_penalty": [Interval(Real, 0, None, closed="left"), None],
        "truncation": [Interval(Real, 0, None, closed="left"), None],
        "n_splits": [COUNT],
    }

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X, samples × genes."""
        X = self._training_matrix(X)
        n, p = X.shape
        if n > MAX_SAMPLES:
            raise InputError(
                f"PRclust takes at most {MAX_SAMPLES:,} samples, not {n:,}. Use another method."
            )
        with single_threaded():
            matrix = ScaledMatrix.of(X, self.dissimilarity)
            Z = gram_factor(matrix.values)
            penalty, truncation = self._choose(Z, matrix.unit)
            with as_result():
                fusion = fuse(Z, penalty, truncation)
        labels = fusion.labels
        if self.n_clusters is not None and self.n_clusters < len(fusion.centroids):
            labels = cut_tree(linkage(fusion.centroids[labels], method="ward"), self.n_clusters)
        labels = number_by_size(labels)

        spreads = np.sqrt(between_squares(matrix.values, labels) / n) * matrix.unit
        rule = matrix.classifier(labels, cluster_means(matrix.values, labels), np.ones(p))
        self._store(X, labels, support=np.ones(p, bool), gene_scores=spreads, classifier=rule)
        self.fusion_penalty_, self.truncation_ = penalty * matrix.unit, truncation * matrix.unit
        if p > n and self.n_clusters is None and (np.bincount(labels) > 1).sum() < 2:
            warnings.warn(
                "PRclust found no two clusters of several samples. It often does not when genes "
                "outnumber samples, so this is no evidence against subtypes: try another method.",
                stacklevel=2,
            )
        return self

    def _choose(self, Z: Floats, unit: float) -> tuple[float, float]:
        distances = distances_between(Z)
        if self.truncation is None:
            # From a neighbour for every other sample to half the cohort.
            neighbours = np.geomspace(0.5, len(Z) / 2, _N_TRUNCATIONS)
            pairs = distances[np.triu_indices(len(Z), 1)]
            # Just past a distance, so that rounding cannot decide whether its pair attracts.
            truncations = np.quantile(pairs, neighbours / len(Z)) * (1 + 1e-6)
        else:
            truncations = np.array([self.truncation / unit])
        settings = [
            (share * tau if self.fusion_penalty is None else self.fusion_penalty / unit, tau)
            for tau in truncations.tolist()
            for share in _PENALTIES_PER_TRUNCATION
        ]
        settings = list(dict.fromkeys(settings))
        if len(settings) == 1:
            return settings[0]

        np.fill_diagonal(distances, 0)
        halves = [
            _Half(rows, distances[:, rows].argmin(axis=1))
            for seed in spawn_seeds(self.random_state, self.n_splits)
            for rows in random_halves(len(Z), seed)
        ]
        fewest = self.n_clusters or 1
        stabilities = run_tasks(
            _stability, settings, Z, halves, fewest, n_jobs=self.n_jobs, label="Penalties"
        )
        # If every setting fuses too much, none is used, and the samples are joined as they are.
        return settings[np.argmax(stabilities)] if np.isfinite(stabilities).any() else (0.0, 0.0)


def _stability(setting: tuple[float, float], Z: Floats, halves: list[_Half], fewest: int) -> float:
    """How well the clusters of half the samples predict those of all of them."""
    penalty, truncation = setting
    whole = fuse(Z, penalty, truncation)
    if len(whole.centroids) < fewest:
        return -np.inf
    if len(whole.centroids) == 1:
        return 0.0
    # With half as many neighbours, each must pull twice as hard.
    predictions = [fuse(Z[h.rows], 2 * penalty, truncation).labels[h.nearest] for h in halves]
    return float(np.mean([agreement(whole.labels, labels) for labels in predictions]))
