"""From a cohort to its networks: which genes they take, the fit, and its tables."""

import warnings
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import first_members, number_by_size
from heterogene.core.parallel import single_threaded, spawn_seeds
from heterogene.errors import InputError
from heterogene.grafting import ClassifiedTree
from heterogene.networks import HierarchicalGGM, supported_panel_size
from heterogene.networks.classifier import NetworkClassifier
from heterogene.networks.division import divide_leaves
from heterogene.networks.known import KnownLabels
from heterogene.networks.limits import check_memory
from heterogene.networks.linalg import partial_correlations
from heterogene.numerics.certainty import refits, with_separation, with_stability
from heterogene.numerics.recurrence import Resample
from heterogene.settings import Settings, flag
from heterogene.signature import Signature, strongest_genes
from heterogene.subtypes import CLUSTER, GROUP, SUBGROUP, Level, SubtypeTree, nested_names

MIN_NETWORK_GENES = 2
_MOST_GENES_WITHOUT_A_PANEL = 200
_PUBLISHED_ONLY = ("penalty", "init", "subgroup_fusion", "group_fusion")
_MOST_RESAMPLED = 1000


@dataclass(frozen=True)
class Panel:
    """The columns of the networks' `genes`, and how they were `chosen`."""

    genes: Ints
    chosen: str


@dataclass(frozen=True)
class Networks:
    """A tree with its classifier, the `estimator` that was fitted to it, and its edges.

    The edges have the tree's labels, from 1.
    """

    classified: ClassifiedTree
    panel: Panel
    estimator: HierarchicalGGM
    edges: pd.DataFrame
    group_edges: pd.DataFrame
    warnings: tuple[str, ...]


def make_network_estimator(settings: Settings) -> HierarchicalGGM | None:
    if settings.network_method is None:
        return None
    if settings.network_method != "published":
        for name in settings.changed(_PUBLISHED_ONLY):
            raise InputError(f"{flag(name)} applies only to the published network method.")
    elif settings.method and settings.changed(("method", "k")):
        warnings.warn(
            "The published network method makes the tree, so --method and --k only helped to "
            "choose its genes. `cluster` gives their own subtypes.",
            stacklevel=2,
        )
    return HierarchicalGGM(
        settings.max_subgroups,
        method=settings.network_method,
        n_levels=settings.levels,
        nonparanormal=settings.nonparanormal,
        random_state=settings.seed,
        n_jobs=settings.jobs,
        **settings.changed((*_PUBLISHED_ONLY, "mean_penalty", "edge_penalty")),
    )


def choose_panel(
    cohort: Cohort, given: list[str] | None, signature: Signature, allowed: Mask
) -> Panel:
    """Unless they are `given`, genes that had no say in the search are left out."""
    n_samples, n_genes = cohort.values.shape
    if given is not None:
        return Panel(cohort.genes.get_indexer(given), "the genes that were given")
    if allowed.sum() < MIN_NETWORK_GENES:
        allowed = np.ones_like(allowed)
    if n_genes <= min(_MOST_GENES_WITHOUT_A_PANEL, n_samples):
        return Panel(np.flatnonzero(allowed), "every gene" + " with a say" * (not allowed.all()))
    size = max(supported_panel_size(n_samples), MIN_NETWORK_GENES)
    ranked = strongest_genes(signature.statistics, signature.selected, size + int((~allowed).sum()))
    genes = ranked[allowed[ranked]][:size]
    if len(genes) < MIN_NETWORK_GENES:
        genes = np.flatnonzero(allowed)[:size]
    has_signal = len(signature.statistics.sizes) > 1
    return Panel(genes, "the strongest signal genes" if has_signal else "the most variable genes")


def networks_of_tree(
    cohort: Cohort,
    estimator: HierarchicalGGM,
    panel: Panel,
    whole: ClassifiedTree,
    searched: Mask | None,
) -> Networks:
    """Fit the networks to a tree. They may first divide its leaves, on the `searched` genes."""
    check_memory(len(cohort.samples), len(panel.genes), whole.tree[SUBGROUP].n_nodes)
    if searched is not None:
        whole = divide_leaves(cohort, whole, panel.genes[searched[panel.genes]], estimator)
    values = cohort.table(panel.genes).astype(float)
    estimator.fit(values, groups=whole.tree[GROUP].labels, subgroups=whole.tree[SUBGROUP].labels)
    return _networks(_with_coarser_levels(whole, values.to_numpy(), estimator), panel, estimator)


def find_networks(
    cohort: Cohort,
    estimator: HierarchicalGGM,
    panel: Panel,
    start: SubtypeTree,
    known: Mapping[str, pd.Series],
    with_clusters: bool,
) -> Networks:
    """The network model's own tree, but for `known` levels. Its clusters are its subgroups."""
    values = cohort.table(panel.genes).astype(float)
    X, given = values.to_numpy(), {name: known[name].loc[cohort.samples] for name in known}
    groups, subgroups = given.get(GROUP), given.get(SUBGROUP)
    starts = {start[name].n_nodes: start[name].labels for name in (CLUSTER, SUBGROUP)}
    estimator.fit(values, starts=list(starts.values()), groups=groups, subgroups=subgroups)
    names, probabilities = nested_names(estimator.n_levels_), estimator.predict_proba(values)
    tree = SubtypeTree.nested(
        cohort.samples, names, estimator.tree_, estimator.labels_, probabilities
    )
    is_searched = any(level.n_nodes > 1 and level.name not in given for level in tree.levels)
    held = KnownLabels.checked(groups, subgroups, len(X))
    resamples = _resamples(X, estimator, held) if is_searched else []
    levels = [
        Level.given(level.name, level.parent, given[level.name])
        if level.name in given
        else with_stability(level, resamples)
        for level in tree.levels
    ]
    if with_clusters:
        levels.insert(-1, replace(levels[-1], name=CLUSTER))
    whole = ClassifiedTree.at_once(tree, NetworkClassifier.of(panel.genes, estimator))
    whole = whole.with_levels(levels)
    whole = replace(
        whole, tree=with_separation(whole.tree, cohort.values if SUBGROUP in given else X)
    )
    if GROUP in given:
        whole = _with_coarser_levels(whole, X, estimator)
    return _networks(whole, panel, estimator, estimator.hierarchy_.warning)


def _search_again(
    X: Floats, estimator: HierarchicalGGM, known: KnownLabels, rows: Ints, seed: int
) -> list[Ints]:
    return list(estimator.search_again(X[rows], known.take(rows), seed))


def _resamples(X: Floats, estimator: HierarchicalGGM, known: KnownLabels) -> list[Resample]:
    refit, seed = (
        partial(_search_again, X, estimator, known),
        spawn_seeds(estimator.random_state, 1)[0],
    )
    return refits(refit, X, max(_MOST_RESAMPLED, 4 * X.shape[1]), seed, estimator.n_jobs)


def _with_coarser_levels(
    whole: ClassifiedTree, X: Floats, fitted: HierarchicalGGM
) -> ClassifiedTree:
    """The groups gathered as the network model gathers subgroups, if `n_levels` has room."""
    groups, n_above = whole.tree[GROUP], fitted.most_levels - 2
    if n_above == 0 or groups.n_nodes < 3:
        return whole
    estimator, known = copy(fitted), KnownLabels(subgroups=groups.labels)
    estimator.n_levels = n_above + 1
    with single_threaded():
        found = estimator.search_again(X, known, spawn_seeds(fitted.random_state, 1)[0])[:-1]
    if not found.any():
        return whole
    resamples, names = _resamples(X, estimator, known), nested_names(len(found) + 2)
    levels = []
    for name, labels in zip(names, map(number_by_size, found), strict=False):
        level = with_stability(Level(name, labels, np.ones(len(X))), resamples)
        # They were gathered with the groups held, and so need those to come back too.
        inner = np.asarray(groups.stability)[groups.labels]
        stability = np.asarray(level.stability) * np.bincount(labels, inner) / level.sizes
        levels.append(
            replace(level, stability=stability, confidence=level.confidence * groups.confidence)
        )
    above = whole.with_levels([*levels, *whole.tree.levels]).tree.levels[: len(levels)]
    above = with_separation(replace(whole.tree, levels=above), X).levels
    return whole.with_levels([*above, replace(groups, n_parts=None), *whole.tree.levels[1:]])


def _networks(
    whole: ClassifiedTree, panel: Panel, fitted: HierarchicalGGM, warning: str | None = None
) -> Networks:
    tree, said = whole.tree, [warning]
    if len(panel.genes) > (supported := supported_panel_size(len(tree.samples))):
        said.append(
            f"The networks have {len(panel.genes)} genes, which is many for {len(tree.samples)} "
            f"samples (about {supported} are well supported): they will miss weak edges."
        )
    # The estimator numbers the nodes anew.
    firsts = first_members(tree[SUBGROUP].labels)
    subgroup_of = np.argsort(fitted.labels_[firsts])[fitted.edges_[SUBGROUP]]
    edges = fitted.edges_.assign(subgroup=subgroup_of + 1)
    edges = edges.sort_values(SUBGROUP, kind="stable", ignore_index=True)
    firsts = first_members(tree[GROUP].labels)
    precisions = fitted.group_precisions_[fitted.group_labels_[firsts]]
    group_edges = edge_list(GROUP, precisions, pd.Index(fitted.feature_names_in_))
    return Networks(whole, panel, fitted, edges, group_edges, tuple(filter(None, said)))


def edge_list(level: str, precisions: Floats, names: pd.Index) -> pd.DataFrame:
    """The edges of a level's (K, p, p) precision matrices, which are numbered from 1."""
    group, a, b = np.nonzero(np.triu(precisions, 1))
    return pd.DataFrame(
        {
            level: group + 1,
            "gene_a": names[a],
            "gene_b": names[b],
            "partial_correlation": partial_correlations(precisions)[group, a, b],
        }
    )
