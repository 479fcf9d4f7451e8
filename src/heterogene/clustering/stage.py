"""From a cohort to its clusters, by the method that the settings name."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from heterogene import clustering
from heterogene.clustering.base import Classifier, Clusterer
from heterogene.clustering.finder.estimator import SIGNIFICANCE_LEVEL
from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats
from heterogene.core.wording import examples
from heterogene.errors import InputError
from heterogene.settings import Settings, flag
from heterogene.signature import Signature
from heterogene.subtypes import CLUSTER, Level, SubtypeTree

_ESTIMATORS: dict[str, type[Clusterer]] = {
    "auto": clustering.SubtypeFinder,
    "birclust": clustering.BiRClust,
    "mixed": clustering.MixedClust,
    "sparse-kmeans": clustering.SparseKMeans,
    "prclust": clustering.PRclust,
}
# Options that only some methods have, under the names of the estimators' parameters.
_PENALTIES = ("coupling", "fusion_penalty", "gene_penalty", "truncation", "l1_bound")
_METHOD_OPTIONS = ("max_clusters", "dissimilarity", "tuning", "fusion", *_PENALTIES)
_DOUBTFUL_STABILITY = 0.6


@dataclass(frozen=True)
class Clusters:
    """Clusters, their genes and their classifier. Only `SubtypeFinder` has the evidence for them.

    `by_k` scores each number of clusters, and `partitions` has the labels for each.
    """

    tree: SubtypeTree
    signature: Signature
    classifier: Classifier
    selection_frequency: Floats | None
    p_value: float | None = None
    search: str | None = None
    stability: Floats | None = None
    by_k: pd.DataFrame | None = None
    partitions: pd.DataFrame | None = None
    coordinates: Floats | None = None
    warnings: tuple[str, ...] = ()


def make_clusterer(settings: Settings) -> Clusterer:
    """The estimator that the settings describe; the default one if they name no method."""
    method = settings.method or "auto"
    estimator = _ESTIMATORS[method](
        n_clusters=settings.k, random_state=settings.seed, n_jobs=settings.jobs
    )
    options = settings.changed(_METHOD_OPTIONS)
    for name in options.keys() - estimator.get_params().keys():
        raise InputError(f"{flag(name)} does not apply to --method {method}.")
    if method == "birclust" and settings.changed(_PENALTIES):
        options.setdefault("tuning", None)
    estimator.set_params(**options)
    return estimator


def find_clusters(cohort: Cohort, estimator: Clusterer, settings: Settings) -> Clusters:
    X = cohort.values
    if settings.k is not None and settings.k >= len(X):
        raise InputError(f"{len(X)} samples are too few for {settings.k} clusters.")
    labels = estimator.fit(X).labels_
    signature = Signature.of(X, labels, estimator.support_, estimator.gene_scores_)
    frequency = None
    if runs := settings.selection_runs:
        frequency = clustering.selection_frequency(
            estimator, X, runs, settings.selection_share, settings.seed, settings.jobs
        )

    def tree(confidence: Floats) -> SubtypeTree:
        return SubtypeTree(cohort.samples, (Level(CLUSTER, labels, confidence),))

    if not isinstance(estimator, clustering.SubtypeFinder):
        confidence = estimator.predict_proba(X)[np.arange(len(X)), labels]
        return Clusters(tree(confidence), signature, estimator.classifier_, frequency)
    others = {f"k{k}": labels + 1 for k, labels in sorted(estimator.partitions_.items())}
    return Clusters(
        tree(estimator.confidence_),
        signature,
        estimator.classifier_,
        frequency,
        p_value=estimator.p_value_,
        search=estimator.search_,
        stability=estimator.stability_,
        by_k=estimator.evidence_,
        partitions=pd.DataFrame({"sample": cohort.samples, **others}),
        coordinates=estimator.embedding_,
        warnings=tuple(_doubts(estimator, cohort.samples)),
    )


def _doubts(finder: clustering.SubtypeFinder, samples: pd.Index) -> Iterator[str]:
    """Warnings about clusters that the data do not bear out."""
    if len(copies := samples[finder.replicates_]):
        yield (
            f"Near-copies of other samples, such as replicates: {examples(copies)} "
            f"({len(copies):,} in all). They had no say in the clusters, but the networks and "
            "the clinical tests count them; --samples leaves them out."
        )
    if finder.n_clusters_ == 1:
        return
    if finder.p_value_ >= SIGNIFICANCE_LEVEL:
        yield (
            f"The {finder.n_clusters_} clusters were asked for, but the data show no "
            f"evidence of subtypes (p = {finder.p_value_:.2g})."
        )
    for cluster in np.flatnonzero(finder.stability_ < _DOUBTFUL_STABILITY):
        yield (
            f"Cluster {cluster + 1} is doubtful: it often dissolves under resampling "
            f"(stability {finder.stability_[cluster]:.2f})."
        )
