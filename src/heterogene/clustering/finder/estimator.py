"""`SubtypeFinder`, the default clustering."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, ClassVar, Literal, Self, cast

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from heterogene.classifier import TreeClassifier
from heterogene.clustering.base import Clusterer
from heterogene.clustering.finder.gene_selection import signal_genes
from heterogene.clustering.finder.growth import grow, most_clusters
from heterogene.clustering.finder.levels import evidence, labels_of, report_levels
from heterogene.clustering.finder.search import Options
from heterogene.clustering.finder.working_set import MOST_SAMPLES
from heterogene.core.arrays import Ints, Mask, Seed
from heterogene.core.parallel import single_threaded, spawn_seeds
from heterogene.errors import InputError
from heterogene.numerics.stopping import warn_if_limited

_MOST_CLUSTERS = MOST_SAMPLES // 12


@dataclass(eq=False, repr=False)
class SubtypeFinder(Clusterer):
    """Finds a tree of subtypes: whether there are any, how many, and which genes define them.

    Parameters
    ----------
    n_clusters : the number of clusters to return, whatever the evidence; None lets the data choose.
    max_clusters : the most that the data may choose. A quarter of the samples caps it too.
    dissimilarity : "euclidean" compares samples as they are; "correlation" ignores each sample's
        level and spread; "auto" ignores them only where the cohort is complex.
    n_resamples : how many times a part of the cohort is clustered afresh, for the votes and
        the stability.

    Attributes
    ----------
    levels_ : the groups, the clusters and the subgroups, each with its `labels`, `confidence`,
        `stability`, and whether each node is `distinct`.
    p_value_ : against one population, whatever its factors. It is never below 0.005.
    confidence_ : (n,) a label's probability, or the share of resamples that keep it if lower.
    stability_ : (K,) each cluster's mean Jaccard index with its best match in the resamples.
    partitions_ : {K: labels}, the cuts of the tree, as `n_clusters=K` would return them.
    evidence_ : a row for each cut. The one with the highest `support` gives the clusters.
    outliers_, replicates_ : the rows that are like no others, and those that nearly copy another.
        They were labelled but not searched.
    switches_ : the columns of the few on-or-off genes that gave way to a broader division.
    search_ : "mixture" or "consensus".
    embedding_ : (n, d) the coordinates in which samples are assigned.

    The attributes of `Clusterer` are there too. `gene_scores_` is the share of each gene's
    variance that lies between the clusters.
    """

    n_clusters: int | None = None
    _: KW_ONLY
    max_clusters: int = 15
    dissimilarity: Literal["auto", "euclidean", "correlation"] = "auto"
    n_resamples: int = 12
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

    def fit(self, X: Any, y: Any = None, *, excluded: Mask | None = None) -> Self:
        """Cluster X, samples × genes on a log-like scale. `excluded` genes have no say."""
        X = self._training_matrix(X)
        seed = spawn_seeds(self.random_state, 1)[0]
        options = Options(self.dissimilarity, self.n_resamples, seed, self.n_jobs)
        allowed = np.ones(X.shape[1], dtype=bool) if excluded is None else ~np.asarray(excluded)
        with single_threaded():
            # A lower limit cuts the same tree, and so can tell what it hides.
            limit = max(self.max_clusters, type(self).max_clusters)
            tree, together, self.switches_ = grow(X, allowed, limit, options)
            search, working = tree.root.search, tree.root.search.working
            offered = min(self.max_clusters, most_clusters(len(working.rows), limit, 1))
            tree.force(max(self.n_clusters or 1, offered))
            table = evidence(tree, together)
            k = self.n_clusters or int(table["support"][: self.max_clusters].argmax()) + 1
            if k > len(table):
                raise InputError(f"Too few samples differ to make {k} clusters.")
            self.levels_, classifier = report_levels(tree, k)
            clusters = self.levels_[1]
            left_out = np.append(working.outliers, working.copies)
            if len(set(np.delete(clusters.labels, left_out))) < k:
                left_out = left_out[:0]
            genes = signal_genes(X, clusters.labels, left_out, search.undivided.genes)
        self._store(
            X,
            clusters.labels,
            support=genes.selected & allowed,
            gene_scores=genes.scores,
            classifier=classifier,
            centres=None if len(left_out) else genes.centres,
        )
        self.p_value_, self.search_ = search.p_value, search.method
        self.confidence_, self.stability_ = clusters.confidence, np.asarray(clusters.stability)
        self.outliers_, self.replicates_ = np.sort(working.outliers), np.sort(working.copies)
        self.embedding_ = tree.coordinates
        self.evidence_ = table[: max(k, self.max_clusters)]
        self.partitions_ = {int(cut): labels_of(tree.cut(cut)) for cut in self.evidence_["k"]}
        if self.n_clusters is None:
            wanted = table["support"].argmax() + 1 + (k == limit < tree.n_kept + 1)
            warn_if_limited("clusters", self.max_clusters, lambda: wanted > self.max_clusters)
        return self

    def predict(self, X: Any) -> Ints:
        """Each sample's cluster, by its likeliest turn at each division."""
        check_is_fitted(self)
        return cast(TreeClassifier, self.classifier_).predict(self._matrix(X, training=False))
