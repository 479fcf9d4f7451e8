"""The clustering stage."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from heterogene import clustering
from heterogene.analysis.genes import gene_table
from heterogene.clustering.base import Clusterer
from heterogene.clustering.finder.estimator import SIGNIFICANCE_LEVEL
from heterogene.core.arrays import Floats
from heterogene.core.genes import GeneStatistics
from heterogene.core.wording import examples
from heterogene.errors import InputError
from heterogene.settings import Settings, flag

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
    """A fitted clustering. Only `SubtypeFinder` has evidence and other partitions."""

    estimator: Clusterer
    statistics: GeneStatistics
    confidence: Floats
    genes: pd.DataFrame
    evidence: pd.DataFrame | None
    partitions: pd.DataFrame | None

    def summary(self) -> dict[str, Any]:
        return {
            "p_value": getattr(self.estimator, "p_value_", None),
            "search": getattr(self.estimator, "search_", None),
            "stability": getattr(self.estimator, "stability_", None),
            "cluster_sizes": self.statistics.sizes,
            "by_k": [] if self.evidence is None else self.evidence.to_dict("records"),
        }

    def doubts(self, samples: pd.Index) -> Iterator[str]:
        """Warnings about clusters that the data do not bear out."""
        estimator = self.estimator
        if not isinstance(estimator, clustering.SubtypeFinder):
            return
        if len(copies := samples[estimator.replicates_]):
            yield (
                f"Near-copies of other samples, such as replicates: {examples(copies)} "
                f"({len(copies):,} in all). They had no say in the clusters, but the networks and "
                "the clinical tests count them; --samples leaves them out."
            )
        if estimator.n_clusters_ == 1:
            return
        if estimator.p_value_ >= SIGNIFICANCE_LEVEL:
            yield (
                f"The {estimator.n_clusters_} clusters were asked for, but the data show no "
                f"evidence of subtypes (p = {estimator.p_value_:.2g})."
            )
        for cluster in np.flatnonzero(estimator.stability_ < _DOUBTFUL_STABILITY):
            yield (
                f"Cluster {cluster + 1} is doubtful: it often dissolves under resampling "
                f"(stability {estimator.stability_[cluster]:.2f})."
            )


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


def find_clusters(estimator: Clusterer, values: pd.DataFrame, settings: Settings) -> Clusters:
    X = values.to_numpy()
    labels = estimator.fit(X).labels_
    statistics = GeneStatistics.of(X, labels)
    genes = gene_table(values.columns, statistics, estimator.support_, estimator.gene_scores_)
    if settings.selection_runs:
        genes["selection_frequency"] = clustering.selection_frequency(
            estimator,
            X,
            settings.selection_runs,
            settings.selection_share,
            settings.seed,
            settings.jobs,
        )
    if not isinstance(estimator, clustering.SubtypeFinder):
        confidence = estimator.predict_proba(X)[np.arange(len(X)), labels]
        return Clusters(estimator, statistics, confidence, genes, None, None)
    others = {f"k{k}": labels + 1 for k, labels in sorted(estimator.partitions_.items())}
    partitions = pd.DataFrame({"sample": values.index, **others})
    evidence = estimator.evidence_
    return Clusters(estimator, statistics, estimator.confidence_, genes, evidence, partitions)
