"""Divides the leaves of a tree where the means could not, if the networks bear it out."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components

from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import number_by_size
from heterogene.core.parallel import single_threaded, spawn_seeds
from heterogene.grafting import ClassifiedTree
from heterogene.networks import HierarchicalGGM
from heterogene.networks.classifier import NetworkClassifier
from heterogene.networks.joint.search import could_divide, find_subgroups
from heterogene.networks.joint.surrogate import MIN_SUBGROUP_SIZE
from heterogene.networks.method import Options
from heterogene.numerics.certainty import (
    N_FOLDS,
    own_order,
    refit_without,
    with_separation,
    with_stability,
)
from heterogene.numerics.gaps import separation
from heterogene.numerics.outliers import with_wild_drawn_in
from heterogene.numerics.recurrence import Resample, recurrence
from heterogene.numerics.standardising import standardise
from heterogene.numerics.stopping import as_trial, warn_if_limited
from heterogene.subtypes import OK, SUBGROUP, SubtypeTree

_SMALLEST = 10
_FIRM = 0.75
# In standard deviations. The halves of one Gaussian lie 2.7 apart.
_SLICES_APART = 2.0
_HANDFUL = 3
_MOST_RESAMPLED = 2000


def divide_leaves(
    cohort: Cohort, whole: ClassifiedTree, genes: Ints, estimator: HierarchicalGGM
) -> ClassifiedTree:
    """The tree with the subgroups that the network model finds on the columns `genes`."""
    leaves, branches = whole.tree[SUBGROUP], {}
    flags = np.broadcast_to(whole.tree.flags, len(leaves.labels))
    for leaf in range(leaves.n_nodes):
        rows = np.flatnonzero(leaves.labels == leaf)
        X = cohort.values[np.ix_(rows, genes)].astype(float)
        undivided = SubtypeTree(cohort.samples[rows], (), flags[rows])
        with single_threaded():
            if branch := _divide(X, undivided, genes, estimator):
                branches[leaf] = branch
    return whole.grafted(branches, [SUBGROUP])


def _divide(
    X: Floats, leaf: SubtypeTree, genes: Ints, estimator: HierarchicalGGM
) -> ClassifiedTree | None:
    """The tests come in the order of their cost, and most leaves fail the first."""
    searched = np.flatnonzero(leaf.flags == OK)
    if len(searched) < 2 * _SMALLEST or len(genes) < 2 or estimator.max_subgroups == 1:
        return None
    Z = standardise(with_wild_drawn_in(X[searched], MIN_SUBGROUP_SIZE - 1), per_gene=True).values
    order, seed = own_order(Z), spawn_seeds(estimator.random_state, 1)[0]
    if not could_divide(Z[order], seed):
        return None
    labels, is_limited = _subgroups(Z, estimator)
    if labels.max() == 0 or np.bincount(labels).min() < _SMALLEST:
        return None
    refit, resamples = partial(_refit, Z, estimator), []
    for fold in range(N_FOLDS):
        resamples.append(refit_without(fold, refit, order, _MOST_RESAMPLED, seed))
        if _least_stability(resamples, labels) < _FIRM:
            return None

    with as_trial():
        model = replace(estimator, n_levels=2).fit(X[searched], subgroups=labels)
    # The labels are the classifier's own, so that it gives these samples the same ones again.
    probabilities = model.predict_proba(X)
    labels, nodes = probabilities.argmax(axis=1), np.arange(model.n_subgroups_)
    if np.bincount(labels, minlength=len(nodes)).min() < _SMALLEST:
        return None
    tree = SubtypeTree.nested(leaf.samples, [SUBGROUP], nodes[None], labels, probabilities)
    resamples = [replace(each, rows=searched[each.rows]) for each in resamples]
    if _least_stability(resamples, labels) < _FIRM:
        return None
    warn_if_limited("subgroups", estimator.max_subgroups, lambda: is_limited)
    tree = replace(tree, levels=(with_stability(tree[SUBGROUP], resamples),), flags=leaf.flags)
    return ClassifiedTree.at_once(with_separation(tree, X), NetworkClassifier.of(genes, model))


def _least_stability(resamples: list[Resample], labels: Ints) -> float:
    return min(recurrence(resamples, labels == label)[0] for label in np.unique(labels))


def _refit(Z: Floats, options: Options, rows: Ints, seed: int) -> list[Ints]:
    return [_subgroups(Z[rows], replace(options, random_state=seed))[0]]


def _subgroups(Z: Floats, options: Options) -> tuple[Ints, bool]:
    """The search's subgroups, with the slices of a continuum joined; and whether it was limited."""
    memberships, is_limited = find_subgroups(Z, [], options)
    labels = number_by_size(memberships.argmax(axis=1))
    are_slices = np.zeros((labels.max() + 1,) * 2, dtype=bool)
    for first, second in combinations(range(len(are_slices)), 2):
        rows = np.isin(labels, (first, second))
        are_slices[first, second] = _are_slices(Z[rows], labels[rows] == first)
    return number_by_size(connected_components(are_slices, directed=False)[1][labels]), is_limited


def _are_slices(Z: Floats, side: Mask) -> bool:
    """Whether the sides' means lie apart with no gap between, but in a handful of genes.

    A mixture of Gaussians fits any bent or floored gradient best in slices, and finds the same ones
    in every resample. Subgroups that differ only in their networks have means that lie close.
    """
    spreads = (Z[side].std(axis=0) + Z[~side].std(axis=0)) / 2
    distances = np.abs(Z[side].mean(axis=0) - Z[~side].mean(axis=0)) / (spreads + 1e-12)
    if max(distances.max(), separation(Z, side)[0]) < _SLICES_APART:
        return False
    others = np.argsort(distances)[:-_HANDFUL]
    return not (len(others) and separation(Z[:, others], side)[1])
