"""`SubtypeFinder`, the default clustering."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_score
from sklearn.utils._param_validation import Interval, StrOptions

from heterogene.clustering.base import Clusterer
from heterogene.clustering.finder.assignment import Assigner
from heterogene.clustering.finder.consensus_search import search_by_consensus
from heterogene.clustering.finder.gene_selection import signal_genes
from heterogene.clustering.finder.mixture_search import (
    adequate_genes,
    has_sharp_peak,
    search_by_mixture,
)
from heterogene.clustering.finder.probes import SMALLEST_SUBTYPE
from heterogene.clustering.finder.screening import most_variable
from heterogene.clustering.finder.search import Search
from heterogene.clustering.finder.significance import subtype_p_value
from heterogene.clustering.finder.stability import resample_stability
from heterogene.clustering.finder.working_set import MOST_SAMPLES, WorkingSet
from heterogene.core.arrays import Floats, Ints, Seed
from heterogene.core.parallel import single_threaded, spawn_seeds
from heterogene.errors import InputError
from heterogene.numerics.stopping import as_result

SIGNIFICANCE_LEVEL = 0.05
_SAMPLES_PER_CLUSTER = 4
_FEW_GENES = 20
_MOST_CLUSTERS = MOST_SAMPLES // 12


@dataclass(eq=False, repr=False)
class SubtypeFinder(Clusterer):
    """Finds whether there are subtypes, how many, and which genes define them.

    Parameters
    ----------
    n_clusters : the number of clusters to return, whatever the evidence; None lets the data choose.
    max_clusters : the most that the data may choose. A quarter of the samples caps it too.
    dissimilarity : "euclidean" compares samples as they are; "correlation" ignores each sample's
        level and spread; "auto" ignores them only where the cohort is complex.
    n_resamples : how many times a part of the cohort is clustered afresh, for the stability.

    Attributes
    ----------
    p_value_ : for "there are subtypes at all". It is never below 0.005.
    confidence_ : (n,) a label's probability, or the share of resamples that keep it if lower.
    stability_ : (K,) each cluster's mean Jaccard index with its best match in the resamples.
    partitions_ : {K: labels}, as `n_clusters=K` would return them.
    evidence_ : a row for each K, with the search's score (`bic` or `agreement`; higher is better).
    replicates_ : the rows that nearly copy another, and so were labelled but not searched.
    search_ : "mixture" or "consensus".
    embedding_ : (n, d) the coordinates in which samples are assigned.

    The attributes of `Clusterer` are there too. `gene_scores_` is the share of each gene's
    variance that lies between the clusters.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    max_clusters: int = 15
    dissimilarity: Literal["auto", "euclidean", "correlation"] = "auto"
    n_resamples: int = 20
    random_state: Seed = 0
    n_jobs: int | None = None

    _dtypes = (np.float64, np.float32)
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": [Interval(Integral, 1, _MOST_CLUSTERS, closed="both"), None],
        "max_clusters": [Interval(Integral, 1, _MOST_CLUSTERS, closed="both")],
        "dissimilarity": [StrOptions({"auto", "euclidean", "correlation"})],
        "n_resamples": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
        "n_jobs": [Integral, None],
    }

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster X, samples × genes on a log-like scale."""
        X = self._training_matrix(X)
        seed = spawn_seeds(self.random_state, 1)[0]
        with single_threaded():
            working = WorkingSet.of(X, self.dissimilarity == "correlation", seed)
            Y = working.values
            if not Y.any():
                raise InputError("Nearly all samples are the same: there is nothing to cluster.")
            if (self.n_clusters or 1) >= len(Y):
                raise InputError(f"These samples allow at most {len(Y) - 1} clusters.")
            pool = most_variable(Y)
            genes = adequate_genes(Y, pool)
            self.p_value_ = subtype_p_value(Y, pool, genes, seed, self.n_jobs)
            self._conclude(X, working, self._search(Y, genes, self.max_clusters, seed), seed)

            def count_under(limit: int) -> int:
                sizes = np.bincount(self._search(Y, genes, limit, seed).best)
                return int((sizes >= SMALLEST_SUBTYPE).sum())

            if self.p_value_ < SIGNIFICANCE_LEVEL:
                self._check_limit(count_under)
        return self

    def _search(self, Y: Floats, genes: Ints | None, limit: int, seed: int) -> Search:
        """A mixture on `genes`, if there are any and it is decisive; else the consensus."""
        required = self.n_clusters or 1
        largest = max(required, min(limit, len(Y) // _SAMPLES_PER_CLUSTER))
        if largest == 1:
            return search_by_mixture(Y, most_variable(Y), largest, required, seed)
        if genes is not None:
            search = search_by_mixture(Y, genes, largest, required, seed)
            if has_sharp_peak(search):
                return search
        # Among a few genes, a sample's mean level is signal and not an artefact.
        euclidean = self.dissimilarity == "euclidean" or Y.shape[1] < _FEW_GENES
        return search_by_consensus(Y, largest, euclidean, seed, self.n_jobs)

    def _conclude(self, X: Floats, working: WorkingSet, search: Search, seed: int) -> None:
        assigner = Assigner(X, working, search)
        starts = {1: np.zeros(len(working.rows), np.int64), **search.partitions}
        options = {k: assigner.assign(p) for k, p in starts.items()}
        preferred = assigner.assign(search.best, keep_strays=False)
        own_count = len(preferred.classifier.weights)
        options[own_count] = preferred
        count = self.n_clusters or (own_count if self.p_value_ < SIGNIFICANCE_LEVEL else 1)
        with as_result():  # once more, as only this fit is kept
            own = count == own_count
            chosen = assigner.assign(search.best if own else starts[count], keep_strays=not own)
        if chosen.labels.max() + 1 < (self.n_clusters or 1):
            raise InputError(f"Too few samples differ to make {self.n_clusters} clusters.")

        labels = chosen.labels
        searched = np.unique(labels[working.rows], return_inverse=True)[1]
        stability = resample_stability(
            search.recluster, searched, self.n_resamples, seed, self.n_jobs
        )
        stayed = (np.bincount(searched, stability.of_samples) / np.bincount(searched))[labels]
        stayed[working.rows] = stability.of_samples
        stayed[working.wild] = 0
        left_out = np.append(working.wild, working.copies)
        genes = signal_genes(X, labels, left_out, search.space.genes)
        self._store(
            X,
            labels,
            support=genes.selected,
            gene_scores=genes.scores,
            classifier=chosen.classifier,
            centres=None if len(left_out) else genes.centres,
        )
        self.confidence_ = np.minimum(chosen.probability, stayed)
        self.stability_ = stability.of_clusters
        self.replicates_ = working.copies
        self.search_ = search.method
        self.embedding_ = assigner.coordinates
        self.partitions_ = {k: options[k].labels for k in sorted(options)}
        self.evidence_ = _evidence(search, self.partitions_, self.embedding_, working.rows)


def _evidence(
    search: Search, partitions: dict[int, Ints], embedding: Floats, rows: Ints
) -> pd.DataFrame:
    distances = squareform(pdist(embedding[rows]))
    return pd.DataFrame(
        {
            "k": k,
            search.score_name: search.scores.get(k, np.nan if k > 1 else 0.0),
            "silhouette": _silhouette(distances, labels[rows]),
            "smallest_cluster": np.bincount(labels).min(),
        }
        for k, labels in partitions.items()
    )


def _silhouette(distances: Floats, labels: Ints) -> float:
    if labels.max() == 0:
        return 0.0
    return float(silhouette_score(distances, labels, metric="precomputed"))
