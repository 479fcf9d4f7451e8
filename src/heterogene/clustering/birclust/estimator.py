"""The BiRClust estimator."""

from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from heterogene.clustering.base import COUNT, SHARED_CONSTRAINTS, Clusterer
from heterogene.clustering.birclust.by_gap import tune_by_gap
from heterogene.clustering.birclust.by_likelihood import tune_by_likelihood
from heterogene.clustering.birclust.by_stability import tune_by_stability
from heterogene.clustering.birclust.candidates import SMALL_COUPLING, Choice, plain_choice
from heterogene.clustering.birclust.centroids import FUSIONS, CentroidFit, Penalties
from heterogene.clustering.birclust.path import SolutionPath, trace_path
from heterogene.clustering.birclust.solver import Problem
from heterogene.clustering.scaled import ScaledMatrix
from heterogene.core.arrays import Floats, Seed
from heterogene.core.labels import number_by_size
from heterogene.core.parallel import single_threaded, spawn_seeds
from heterogene.errors import InputError
from heterogene.numerics.stopping import as_result


@dataclass(eq=False, repr=False)
class BiRClust(Clusterer):
    """k-means from about √n centroids, with one penalty to merge them and one to drop genes.

    Parameters
    ----------
    tuning : "likelihood" (may find one cluster), "gap" (the paper's), "stability", or None to
        use the penalties given.
    n_clusters : the number of clusters, if it is known.
    max_clusters : the most clusters that a tuning considers.
    n_start_clusters : the number of centroids to start from; √n by default.
    coupling, fusion_penalty, gene_penalty : λ1, λ2 and λ3 of equation 4, on the input's scale,
        for `tuning=None`. Centroids merge when no gene differs by more than λ2 / λ1.
    fusion : the function h: "l1", "truncated" or "mcp".
    dissimilarity : "euclidean", or "correlation" between samples.
    n_repeats : random starts for each λ3; also splits for stability, and permutations for the gap.

    Attributes
    ----------
    Those of `Clusterer`, where a gene's score is the spread of its penalised centroids, and:
    coupling_, fusion_penalty_, gene_penalty_ : the penalties used.
    adaptive_weights_ : (p,) the genes' weights w.
    parts_ : (n,) each sample's centroid. A cluster is one or more merged centroids.
    """

    tuning: str | None = "likelihood"
    _: KW_ONLY
    n_clusters: int | None = None
    max_clusters: int = 20
    n_start_clusters: int | None = None
    coupling: float | None = None
    fusion_penalty: float | None = None
    gene_penalty: float | None = None
    fusion: str = "l1"
    dissimilarity: str = "euclidean"
    n_repeats: int = 10
    random_state: Seed = 0
    n_jobs: int | None = None

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = SHARED_CONSTRAINTS | {
        "tuning": [StrOptions({"likelihood", "gap", "stability"}), None],
        "max_clusters": [COUNT],
        "n_start_clusters": [COUNT, None],
        "coupling": [Interval(Real, 0, None, closed="neither"), None],
        "fusion_penalty": [Interval(Real, 0, None, closed="left"), None],
        "gene_penalty": [Interval(Real, 0, None, closed="left"), None],
        "fusion": [StrOptions(set(FUSIONS))],
        "n_repeats": [COUNT],
    }

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of X, samples × genes."""
        X = self._training_matrix(X)
        given = (self.coupling, self.fusion_penalty, self.gene_penalty)
        if self.tuning is not None and any(penalty is not None for penalty in given):
            raise InputError(
                f"tuning={self.tuning!r} chooses the penalties. To give them, set tuning=None."
            )
        with single_threaded():
            matrix = ScaledMatrix.of(X, self.dissimilarity)
            n_start = max(self.n_start_clusters or round(len(X) ** 0.5), self.n_clusters or 1)
            pilot_seed, *seeds = spawn_seeds(self.random_state, self.n_repeats + 1)
            problem = Problem.of(matrix.values, min(n_start, len(X)), pilot_seed)
            choice = self._choose(problem, matrix.unit, seeds, self.max_clusters)
            penalties = replace(choice.penalties, fusion=self.fusion)
            with as_result():
                fit = problem.solve(choice.start, penalties)
            self._store_fit(X, matrix, fit, choice.n_clusters)
            if self.tuning is not None:
                self._check_limit(lambda k: self._choose(problem, matrix.unit, seeds, k).n_clusters)
        on_input = penalties.rescaled(matrix.unit)
        self.coupling_ = on_input.coupling
        self.fusion_penalty_ = on_input.coupling * on_input.threshold
        self.gene_penalty_ = on_input.gene
        self.adaptive_weights_ = problem.weights / matrix.unit**2
        return self

    def solution_path(self, X: Any, penalty: str = "fusion") -> SolutionPath:
        """The centroids of the training data X as the "fusion" or the "gene" penalty grows."""
        check_is_fitted(self)
        if penalty not in ("fusion", "gene"):
            raise InputError(f"penalty must be 'fusion' or 'gene', not {penalty!r}.")
        X = self._matrix(X, training=False)
        if len(X) != len(self.parts_):
            raise InputError(f"The path needs the {len(self.parts_)} samples of the fit.")
        matrix = ScaledMatrix.of(X, self.dissimilarity)
        threshold = self.fusion_penalty_ / self.coupling_
        fitted = Penalties(self.coupling_, threshold, self.gene_penalty_, self.fusion)
        weights = self.adaptive_weights_ * matrix.unit**2
        return trace_path(matrix, self.parts_, weights, fitted.rescaled(1 / matrix.unit), penalty)

    def _choose(self, problem: Problem, unit: float, seeds: list[int], limit: int) -> Choice:
        if self.tuning is None:
            coupling = self.coupling or SMALL_COUPLING
            threshold = (self.fusion_penalty or 0) / coupling
            given = Penalties(coupling, threshold, self.gene_penalty or 0, self.fusion)
            penalties = given.rescaled(1 / unit)
            fit = problem.best_fit(penalties, seeds)
            return Choice(
                fit.parts, penalties, self.n_clusters or fit.count_at(penalties.threshold)
            )
        counts = range(self.n_clusters or 1, (self.n_clusters or limit) + 1)
        if problem.n_start_clusters == 1:
            return plain_choice(problem, 1)
        if self.tuning == "gap":
            return tune_by_gap(problem, counts, seeds, self.n_jobs, self.fusion)
        tune = tune_by_likelihood if self.tuning == "likelihood" else tune_by_stability
        return tune(problem, counts, seeds, self.n_jobs)

    def _store_fit(
        self, X: Floats, matrix: ScaledMatrix, fit: CentroidFit, n_clusters: int
    ) -> None:
        labels = number_by_size(fit.labels(n_clusters))
        cluster_of = np.empty(len(fit.centroids), np.int64)
        cluster_of[fit.parts] = labels
        # No gene defines a single cluster.
        centroids = fit.on_all_genes(X.shape[1]) * labels.any()
        spreads = np.sqrt(np.bincount(fit.parts) @ centroids**2 / len(X)) * matrix.unit
        support = spreads > 0
        rule = matrix.classifier(fit.parts, centroids, support.astype(float))
        rule = replace(rule, cluster_of=cluster_of)
        self._store(X, labels, support=support, gene_scores=spreads, classifier=rule)
        self.parts_ = fit.parts
