"""A tree whose groups or subgroups the user already knows."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import log_softmax
from sklearn.base import clone

from heterogene.clustering.base import Clusterer
from heterogene.clustering.finder.gene_selection import signal_genes
from heterogene.clustering.nearest import NearestCentre, closeness
from heterogene.clustering.stage import Clusters, find_clusters
from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.genes import GeneStatistics
from heterogene.errors import InputError
from heterogene.grafting import ClassifiedTree
from heterogene.numerics.certainty import N_FOLDS, with_separation
from heterogene.settings import Settings, flag
from heterogene.signature import Signature, strongest_genes
from heterogene.subtypes import CLUSTER, GROUP, SUBGROUP, Level, SubtypeTree

_FEWEST_SEARCHED = 10
# Added to a gene's variance, as a share of its whole: real genes can be constant within a class.
_VARIANCE_FLOOR = 0.05
_TEMPERATURES = np.geomspace(1, 1e4, 41)


def clusters_under(
    cohort: Cohort,
    known: Mapping[str, pd.Series],
    estimator: Clusterer,
    settings: Settings,
    excluded: Mask | None = None,
) -> Clusters:
    """Known subgroups are the clusters too. With only groups known, each is searched alone."""
    if not known:
        return find_clusters(cohort, estimator, settings, excluded)
    X = cohort.values
    allowed = np.ones(X.shape[1], dtype=bool) if excluded is None else ~excluded
    finest = known[SUBGROUP if SUBGROUP in known else GROUP]
    given = {GROUP: known.get(GROUP, finest), CLUSTER: finest, SUBGROUP: finest}
    levels = tuple(
        Level.given(name, parent, column.loc[cohort.samples])
        for parent, (name, column) in zip([None, *given], given.items(), strict=False)
    )
    if (straddling := given[GROUP].groupby(finest, observed=True).nunique() > 1).any():
        raise InputError(
            f"Subgroups must nest in groups, but {straddling.idxmax()!r} has samples in several. "
            "Give the subgroups of different groups different names."
        )
    classifier = _calibrated_centres(X, levels[-1].labels, allowed)
    tree = with_separation(SubtypeTree(cohort.samples, levels), X)
    whole = ClassifiedTree.at_once(tree, classifier)
    if SUBGROUP in known:
        warnings = [
            f"{flag(name)} had no effect, as --subgroups gives the clusters."
            for name in settings.changed(("method", "k"))
        ]
    else:
        inner = _search_groups(cohort, levels[0], estimator, settings, excluded)
        branches = {group: found.classified for group, found in inner.items()}
        whole = whole.grafted(branches, (CLUSTER, SUBGROUP))
        names = levels[0].node_names or ()
        warnings = [f"In {names[g]}: {text}" for g in inner for text in inner[g].warnings]
    labels = whole.tree.lead.labels
    genes = signal_genes(X, labels)
    signature = Signature.of(X, labels, genes.selected & allowed, genes.scores)
    return Clusters(whole.tree, signature, whole.classifier, allowed, warnings=tuple(warnings))


def _search_groups(
    cohort: Cohort, groups: Level, estimator: Clusterer, settings: Settings, excluded: Mask | None
) -> dict[int, Clusters]:
    """Each group's own clusters. `--k` counts them all, and is shared out to stay near those."""

    def search(group: int, k: int | None) -> Clusters:
        own = clone(estimator).set_params(n_clusters=k)
        part = cohort.take(np.flatnonzero(groups.labels == group))
        return find_clusters(part, own, replace(settings, k=k, selection_runs=0), excluded)

    found, counts = {}, np.ones(groups.n_nodes, np.int64)
    for group in np.flatnonzero(groups.sizes >= _FEWEST_SEARCHED).tolist():
        with suppress(InputError):  # too few of its samples differ
            found[group] = search(group, None)
            counts[group] = found[group].tree.lead.n_nodes
    if settings.k is None:
        return found
    if settings.k < groups.n_nodes:
        raise InputError(f"--k must be at least the number of --groups, {groups.n_nodes}.")
    wanted = np.ones_like(counts)
    for _ in range(settings.k - groups.n_nodes):
        wanted[np.lexsort((groups.sizes / wanted, wanted < counts))[-1]] += 1
    return found | {g: search(g, int(wanted[g])) for g in np.flatnonzero(wanted != counts).tolist()}


def _centres(X: Floats, labels: Ints, allowed: Mask) -> NearestCentre:
    statistics = GeneStatistics.of(X, labels)
    genes = strongest_genes(statistics, allowed)
    genes = genes[allowed[genes]]
    scale = (statistics.within + _VARIANCE_FLOOR * statistics.total + 1e-12)[genes] ** -0.5
    offset = X[:, genes].mean(axis=0, dtype=float)
    return NearestCentre(genes, offset, scale, (statistics.centres[:, genes] - offset) * scale, 1.0)


def _calibrated_centres(X: Floats, labels: Ints, allowed: Mask) -> NearestCentre:
    """Its probabilities are tempered to suit samples that had no say in its genes or centres."""
    folds = np.argsort(np.argsort(labels, kind="stable")) % N_FOLDS
    folds[np.bincount(labels)[labels] == 1] = -1
    fits = np.zeros(len(_TEMPERATURES))
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        rule = _centres(X, np.where(held, -1, labels), allowed)
        scores = closeness((X[np.ix_(held, rule.genes)] - rule.offset) * rule.scale, rule.centres)
        logs = log_softmax(scores / _TEMPERATURES[:, None, None], axis=2)
        fits += logs[:, np.arange(held.sum()), labels[held]].sum(axis=1)
    return replace(_centres(X, labels, allowed), variance=float(_TEMPERATURES[fits.argmax()]))
