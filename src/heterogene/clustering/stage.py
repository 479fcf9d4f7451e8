"""From a cohort to its clusters, by the method that the settings name."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from heterogene import clustering
from heterogene.classifier import Division, TreeClassifier
from heterogene.clustering.base import Clusterer
from heterogene.clustering.finder.search import SIGNIFICANCE_LEVEL
from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Mask
from heterogene.core.wording import examples
from heterogene.errors import InputError
from heterogene.settings import Settings, flag
from heterogene.signature import Signature
from heterogene.subtypes import CLUSTER, GROUP, OK, OUTLIER, SUBGROUP, SubtypeTree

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
    classifier: TreeClassifier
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


def find_clusters(
    cohort: Cohort, estimator: Clusterer, settings: Settings, excluded: Mask | None = None
) -> Clusters:
    """`excluded` genes have no say."""
    X = cohort.values
    if settings.k is not None and settings.k >= len(X):
        raise InputError(f"{len(X)} samples are too few for {settings.k} clusters.")
    is_finder = isinstance(estimator, clustering.SubtypeFinder)
    labels = (estimator.fit(X, excluded=excluded) if is_finder else estimator.fit(X)).labels_
    signature = Signature.of(X, labels, estimator.support_, estimator.gene_scores_)
    frequency = None
    if runs := settings.selection_runs:
        frequency = clustering.selection_frequency(
            estimator, X, runs, settings.selection_share, settings.seed, settings.jobs
        )

    if not isinstance(estimator, clustering.SubtypeFinder):
        nodes = np.tile(np.arange(estimator.n_clusters_), (3, 1))
        names = (GROUP, CLUSTER, SUBGROUP)
        tree = SubtypeTree.nested(cohort.samples, names, nodes, labels, estimator.predict_proba(X))
        classifier = TreeClassifier((Division(0, estimator.classifier_),), names, nodes)
        return Clusters(tree, signature, classifier, frequency)
    flags = np.where(np.isin(np.arange(len(X)), estimator.outliers_), OUTLIER, OK)
    others = {f"k{k}": labels + 1 for k, labels in sorted(estimator.partitions_.items())}
    return Clusters(
        SubtypeTree(cohort.samples, estimator.levels_, flags),
        signature,
        cast(TreeClassifier, estimator.classifier_),
        frequency,
        p_value=estimator.p_value_,
        search=estimator.search_,
        stability=estimator.stability_,
        by_k=estimator.evidence_,
        partitions=pd.DataFrame({"sample": cohort.samples, **others}),
        coordinates=estimator.embedding_,
        warnings=tuple(_doubts(estimator, cohort)),
    )


def _doubts(finder: clustering.SubtypeFinder, cohort: Cohort) -> Iterator[str]:
    """Warnings about clusters that the data do not bear out."""
    if len(outliers := cohort.samples[finder.outliers_]):
        yield (
            f"Outliers, which are like too few others to be a subtype: {examples(outliers)} "
            f"({len(outliers):,} in all). They had no say, and have their nearest labels."
        )
    if len(switches := cohort.genes[finder.switches_]):
        yield (
            "A few genes are on or off together across the subtypes, as those of sex are, and had "
            f"no say: {examples(switches)} ({len(switches):,} in all)."
        )
    if len(copies := cohort.samples[finder.replicates_]):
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
