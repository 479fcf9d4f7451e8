"""From a cohort to its clusters, by the method that the settings name."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np
import pandas as pd
from sklearn.base import clone

from heterogene import clustering
from heterogene.classifier import TreeClassifier
from heterogene.clustering.base import Clusterer
from heterogene.clustering.finder.search import SIGNIFICANCE_LEVEL
from heterogene.clustering.nearest import NearestCentre
from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import cluster_means
from heterogene.core.wording import examples
from heterogene.errors import InputError
from heterogene.grafting import ClassifiedTree
from heterogene.numerics.certainty import refits, with_separation, with_stability
from heterogene.numerics.standardising import unit_profiles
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
_MOST_RESAMPLED = 300


@dataclass(frozen=True)
class Clusters:
    """Clusters, their genes and their classifier. Only `SubtypeFinder` has the evidence for them.

    `by_k` scores each number of clusters, and `partitions` has the labels for each. The `allowed`
    genes are those that had a say.
    """

    tree: SubtypeTree
    signature: Signature
    classifier: TreeClassifier
    allowed: Mask
    selection_frequency: Floats | None = None
    p_value: float | None = None
    search: str | None = None
    by_k: pd.DataFrame | None = None
    partitions: pd.DataFrame | None = None
    coordinates: Floats | None = None
    warnings: tuple[str, ...] = ()

    @property
    def classified(self) -> ClassifiedTree:
        return ClassifiedTree(self.tree, self.classifier)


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
    allowed = np.ones(X.shape[1], dtype=bool) if excluded is None else ~excluded
    frequency = None
    if runs := settings.selection_runs:
        frequency = np.zeros(len(allowed))
        frequency[allowed] = clustering.selection_frequency(
            estimator, X[:, allowed], runs, settings.selection_share, settings.seed, settings.jobs
        )
    if not isinstance(estimator, clustering.SubtypeFinder):
        found = _by_named_method(cohort, estimator, allowed, settings)
        return replace(found, selection_frequency=frequency)

    labels = estimator.fit(X, excluded=excluded).labels_
    signature = Signature.of(X, labels, estimator.support_, estimator.gene_scores_)
    flags = np.where(np.isin(np.arange(len(X)), estimator.outliers_), OUTLIER, OK)
    others = {f"k{k}": labels + 1 for k, labels in sorted(estimator.partitions_.items())}
    return Clusters(
        SubtypeTree(cohort.samples, estimator.levels_, flags),
        signature,
        cast(TreeClassifier, estimator.classifier_),
        allowed & ~np.isin(np.arange(len(allowed)), estimator.switches_),
        frequency,
        p_value=estimator.p_value_,
        search=estimator.search_,
        by_k=estimator.evidence_,
        partitions=pd.DataFrame({"sample": cohort.samples, **others}),
        coordinates=estimator.embedding_,
        warnings=tuple(_doubts(estimator, cohort)),
    )


def _by_named_method(
    cohort: Cohort, estimator: Clusterer, allowed: Mask, settings: Settings
) -> Clusters:
    """One partition, in which all levels coincide."""
    X = cohort.values if allowed.all() else cohort.values[:, allowed]
    labels, k = estimator.fit(X).labels_, estimator.n_clusters_
    selected, scores = np.zeros_like(allowed), np.zeros(len(allowed))
    selected[allowed], scores[allowed] = estimator.support_, estimator.gene_scores_
    rule = _among_all_genes(cast(NearestCentre, estimator.classifier_), cohort, labels, allowed)
    names, nodes = (GROUP, CLUSTER, SUBGROUP), np.tile(np.arange(k), (3, 1))
    probabilities = rule.predict_proba(cohort.values)
    tree = SubtypeTree.nested(cohort.samples, names, nodes, labels, probabilities)
    refit = partial(_refit, estimator, X, k)
    resamples = refits(refit, X, _MOST_RESAMPLED, settings.seed, settings.jobs) if k > 1 else []
    tree = replace(tree, levels=tuple(with_stability(level, resamples) for level in tree.levels))
    whole = ClassifiedTree.at_once(with_separation(tree, X), rule)
    signature = Signature.of(cohort.values, labels, selected, scores)
    return Clusters(whole.tree, signature, whole.classifier, allowed)


def _refit(estimator: Clusterer, X: Floats, k: int, rows: Ints, seed: int) -> list[Ints]:
    again = clone(estimator).set_params(n_clusters=min(k, len(rows)), random_state=seed, n_jobs=1)
    return [again.fit(X[rows]).labels_]


def _among_all_genes(
    rule: NearestCentre, cohort: Cohort, labels: Ints, allowed: Mask
) -> NearestCentre:
    """A rule that was fitted to the `allowed` columns, for samples that have them all."""
    genes = np.flatnonzero(allowed)[rule.genes]
    if allowed.all() or not rule.correlation:
        return replace(rule, genes=genes)
    profiles, weights = unit_profiles(cohort.values), np.zeros(len(allowed))
    weights[genes] = rule.scale**2
    return NearestCentre.of(profiles, labels, cluster_means(profiles, labels), weights, True)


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
    if finder.n_clusters_ > 1 and finder.p_value_ >= SIGNIFICANCE_LEVEL:
        yield (
            f"The {finder.n_clusters_} clusters were asked for, but the data show no "
            f"evidence of subtypes (p = {finder.p_value_:.2g})."
        )
