"""How sure a tree of subtypes is, whichever method made it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.core.genes import GeneStatistics
from heterogene.core.labels import first_members
from heterogene.core.parallel import run_attempts, spawn_seeds
from heterogene.numerics.components import principal_scores
from heterogene.numerics.gaps import distinct_parts
from heterogene.numerics.recurrence import Resample, recurrence
from heterogene.numerics.stopping import as_trial
from heterogene.subtypes import Level, SubtypeTree

# From some rows of a cohort and a seed, the partitions of those rows.
Refit = Callable[[Ints, int], Sequence[Ints]]

N_FOLDS = 5
# Each costs nearly as much as the search itself.
_REFITS = 3
_COMPONENTS = 30
_MOST_GENES = 1000
_MOST_COMPARED = 1000


def refit_without(fold: int, refit: Refit, order: Ints, most: int, seed: int) -> Resample:
    """Refit without one fifth of the rows in `order`, and on at `most` so many."""
    own_seed = spawn_seeds(seed, N_FOLDS)[fold]
    kept = order[np.random.default_rng(seed).permutation(len(order)) % N_FOLDS != fold]
    rows = np.sort(np.random.default_rng(own_seed).permutation(kept)[:most])
    with as_trial():
        return Resample.of(rows, refit(rows, own_seed))


def own_order(X: Floats) -> Ints:
    """An order of the samples that does not depend on the file's."""
    return np.argsort(np.einsum("ij,ij->i", X, X), kind="stable")


def refits(refit: Refit, X: Floats, most: int, seed: int, n_jobs: int | None) -> list[Resample]:
    """A few resamples, each of which leaves out another fifth of the rows of X."""
    task = partial(refit_without, refit=refit, order=own_order(X), most=most, seed=seed)
    return run_attempts(task, range(_REFITS), n_jobs=n_jobs, label="Resampling")


def with_stability(level: Level, resamples: Sequence[Resample]) -> Level:
    """A sample is no surer than that its node comes back, and that it is in it then."""
    if level.n_nodes == 1:
        return replace(level, stability=np.ones(1))
    measured = (recurrence(resamples, level.labels == node) for node in range(level.n_nodes))
    stability, stayed = map(np.array, zip(*measured, strict=True))
    bound = stability[level.labels] * stayed[level.labels, np.arange(len(level.labels))]
    return replace(level, stability=stability, confidence=np.minimum(level.confidence, bound))


def with_separation(tree: SubtypeTree, X: Floats) -> SubtypeTree:
    """Which siblings a gap parts, on the leading components of their parent's samples.

    It takes the genes that vary most, as those that part the nodes best show a gap in any noise.
    """
    if X.shape[1] > _MOST_GENES:
        variances = GeneStatistics.of(X, np.zeros(len(X), np.int64)).total
        X = X[:, np.argsort(-variances, kind="stable")[:_MOST_GENES]]
    levels: list[Level] = []
    for level in tree.levels:
        parents, parts = tree.parents(level), np.arange(level.n_nodes)
        inherited = levels[-1].distinct if levels else None
        distinct = np.zeros(level.n_nodes, bool) if inherited is None else inherited[parents]
        for parent in np.flatnonzero(np.bincount(parents) > 1):
            siblings = np.flatnonzero(parents == parent)
            own = _distinct_parts(X, level.labels, siblings)
            distinct[siblings] = np.bincount(own)[own] == 1
            parts[siblings] = siblings[first_members(own)][own]
        levels.append(replace(level, distinct=distinct, n_parts=len(set(parts))))
    return replace(tree, levels=tuple(levels))


def _distinct_parts(X: Floats, labels: Ints, siblings: Ints) -> Ints:
    """Of the `siblings`, which are in rising order. Those too small for a gap join the largest."""
    members = [np.flatnonzero(labels == node) for node in siblings]
    sizes = np.array([len(rows) for rows in members])
    parts, tested = np.zeros(len(siblings), np.int64), np.flatnonzero(sizes >= 3)
    if len(tested) > 1:
        strides = -(-sizes // _MOST_COMPARED)
        rows = np.concatenate([members[at][:: strides[at]] for at in tested])
        Z = principal_scores(X[rows], max(1, min(_COMPONENTS, len(rows) // 3)))
        parts[tested] = distinct_parts(Z, np.unique(labels[rows], return_inverse=True)[1])
    return parts
