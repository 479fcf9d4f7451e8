"""What every clustering estimator shares: its input, its fitted attributes and `predict`."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted

from heterogene.classifier import Classifier
from heterogene.core.arrays import Floats, Ints, Mask, check_parameters, checked_matrix
from heterogene.core.labels import cluster_means
from heterogene.errors import InputError
from heterogene.numerics.stopping import warn_if_limited, warn_unfinished

COUNT = Interval(Integral, 1, None, closed="left")
SHARED_CONSTRAINTS: dict[str, list[Any]] = {
    "n_clusters": [COUNT, None],
    "dissimilarity": [StrOptions({"euclidean", "correlation"})],
    "random_state": ["random_state"],
    "n_jobs": [Integral, None],
}


class Clusterer(ClusterMixin, BaseEstimator):
    """Base class. A subclass's `fit` starts with `_training_matrix` and ends with `_store`.

    Attributes
    ----------
    labels_ : (n,) clusters, numbered from 0, largest first.
    n_clusters_ : their number, which may be 1.
    cluster_centers_ : (K, p) the clusters' means, on the input's scale.
    support_ : (p,) which genes define the clusters.
    gene_scores_ : (p,) how much each gene does so; higher is more.
    classifier_ : all that `predict` needs, so that it can be saved without pickle.
    """

    _dtypes: tuple[type, ...] = (np.float64,)

    def _matrix(self, X: Any, *, training: bool) -> Floats:
        fewest = 2 if training else 1
        return checked_matrix(
            self, X, reset=training, dtype=list(self._dtypes), ensure_min_samples=fewest
        )

    def _training_matrix(self, X: Any) -> Floats:
        """Check the parameters (`_parameter_constraints`) and X, which is not copied if it fits."""
        check_parameters(self)
        matrix = self._matrix(X, training=True)
        wanted = getattr(self, "n_clusters", None)
        if wanted is not None and wanted > len(matrix):
            raise InputError(f"Cannot make {wanted} clusters of {len(matrix)} samples.")
        return matrix

    def _store(
        self,
        X: Floats,
        labels: Ints,
        *,
        support: Mask,
        gene_scores: Floats,
        classifier: Classifier,
        centres: Floats | None = None,
    ) -> None:
        """Keep a solution whose labels are numbered by size, as the classifier's columns are."""
        self.labels_ = labels.astype(np.int64)
        self.n_clusters_ = int(labels.max()) + 1
        self.cluster_centers_ = (
            cluster_means(X, labels) if centres is None else centres.astype(X.dtype)
        )
        self.support_ = support
        self.gene_scores_ = gene_scores
        self.classifier_ = classifier
        wanted = getattr(self, "n_clusters", None)
        if wanted is not None and self.n_clusters_ < wanted:
            warn_unfinished(
                f"Found only {self.n_clusters_} of the {wanted} clusters that were asked for."
            )

    def _check_limit(self, count_under: Callable[[int], int]) -> None:
        """Warn if `max_clusters` decided the answer. `count_under` chooses under another limit.

        A lowered limit is checked even if it was not reached: two clusters can fit four
        worse than one does.
        """
        limit, usual = self.max_clusters, type(self).max_clusters
        if self.n_clusters is None and (self.n_clusters_ == limit or limit < usual):
            wider = max(usual, limit + limit // 2)
            warn_if_limited("clusters", limit, lambda: count_under(wider) > limit)

    def get_support(self, indices: bool = False) -> Mask | Ints:
        """The selected genes, as a mask or as column numbers."""
        check_is_fitted(self)
        support: Mask = self.support_
        return np.flatnonzero(support) if indices else support

    def predict_proba(self, X: Any) -> Floats:
        """Each sample's (n, K) probabilities of belonging to the clusters."""
        check_is_fitted(self)
        return self.classifier_.predict_proba(self._matrix(X, training=False))

    def predict(self, X: Any) -> Ints:
        """Each sample's most probable cluster."""
        labels: Ints = self.predict_proba(X).argmax(axis=1)
        return labels
