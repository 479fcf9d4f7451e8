"""The search for subgroups: merge down from too many, then split while that pays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np
from scipy.special import entr
from sklearn.metrics import adjusted_rand_score

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import number_by_size, one_hot
from heterogene.core.parallel import run_attempts, run_tasks, spawn_seeds
from heterogene.networks.joint.coordinates import Coordinates
from heterogene.networks.joint.splits import best_split
from heterogene.networks.joint.surrogate import MIN_SUBGROUP_SIZE, Candidate, em_step, refine
from heterogene.networks.known import KnownLabels
from heterogene.networks.method import Options
from heterogene.numerics.kmeans import kmeans, sketch
from heterogene.numerics.merging import best_merge, merge_memberships

PATH_STEPS = 8
# For the tails and the priors, while the memberships stand still.
SETTLING_STEPS = 2
# Alone, a subgroup cannot borrow from the others, so a split that loses this much for each gene
# there may still gain in the whole mixture.
TOLERATED_SPLIT_LOSS = 1.0
OVERCLUSTERING = 1.5
SEARCH_SAMPLES = 2000
SEARCH_SAMPLES_PER_GENE = 4
FIRST_STARTS = 2
FURTHER_STARTS = 3
INTERSECTIONS = 2
# The adjusted Rand index above which two searches have found the same thing.
AGREEMENT = 0.95
by_criterion = attrgetter("criterion")


def _merge_losses(candidate: Candidate) -> Floats:
    """Roughly the log-likelihood lost by merging each pair of subgroups."""
    memberships = candidate.posterior.memberships
    counts = memberships.sum(axis=0) + 1e-9
    fits = memberships.T @ candidate.posterior.log_joint / counts[:, None]
    shortfalls = fits.diagonal()[:, None] - fits
    divergences = np.maximum(shortfalls + shortfalls.T, 0)
    totals = counts[:, None] + counts
    shares = counts / totals
    spread = np.log1p(shares * shares.T * divergences) / 2
    return np.asarray(totals * (spread - entr(shares) - entr(shares.T)))


def _merge_once(space: Coordinates, candidate: Candidate) -> Candidate:
    def refit(merged_into: Ints) -> Candidate:
        memberships = merge_memberships(candidate.posterior.memberships, merged_into)
        return em_step(space, memberships, candidate)

    best = best_merge(_merge_losses(candidate), refit, by_criterion)
    return refine(space, best.posterior.memberships, best, PATH_STEPS)


def _best_on_path(space: Coordinates, start: Candidate, max_subgroups: int) -> Candidate:
    """The best mixture on the way down from `start`; stops after two merges that both lose."""
    while start.n_subgroups > max_subgroups:
        start = _merge_once(space, start)
    path = [start]
    while path[-1].n_subgroups > 1:
        path.append(_merge_once(space, path[-1]))
        if len(path) > 2 and path[-3].criterion < path[-2].criterion < path[-1].criterion:
            break
    best = min(path, key=by_criterion)
    return refine(space, best.posterior.memberships, best)


def _descend(start: Ints, space: Coordinates, max_subgroups: int) -> Candidate:
    memberships = one_hot(number_by_size(start))[:, : 2 * max_subgroups]
    return _best_on_path(space, refine(space, memberships, max_steps=2 * PATH_STEPS), max_subgroups)


def _with_splits(
    X: Floats, space: Coordinates, candidate: Candidate, seed: int, n_jobs: int | None
) -> Candidate:
    """Try to split each subgroup, and keep the splits that improve the whole mixture."""
    labels = candidate.posterior.labels
    members = [np.flatnonzero(labels == k) for k in np.unique(labels)]
    splits = filter(None, run_tasks(best_split, members, X, seed, n_jobs=n_jobs))
    for split in sorted(splits, key=lambda split: -split.gain):
        if split.gain < -TOLERATED_SPLIT_LOSS * X.shape[1]:
            break
        trial = refine(space, split.applied(candidate.posterior.memberships), candidate, PATH_STEPS)
        candidate = min(candidate, trial, key=by_criterion)
    return candidate


def _descend_from_kmeans(seed: int, X: Floats, space: Coordinates, max_subgroups: int) -> Candidate:
    n_clusters = min(round(OVERCLUSTERING * max_subgroups), len(X) // (2 * MIN_SUBGROUP_SIZE))
    return _descend(
        kmeans(sketch(X, seed), n_clusters, seed, n_init=1).labels, space, max_subgroups
    )


def _best_descent(
    X: Floats,
    space: Coordinates,
    max_subgroups: int,
    starts: Sequence[Ints],
    seed: int,
    n_jobs: int | None,
) -> Candidate:
    """Descend from the given starts and from k-means; from more, unless the best two agree."""
    seeds = spawn_seeds(seed, FIRST_STARTS + FURTHER_STARTS)
    descend = partial(run_attempts, n_jobs=n_jobs, label="Finding subgroups")
    found = descend(_descend_from_kmeans, seeds[:FIRST_STARTS], X, space, max_subgroups)
    found += run_tasks(_descend, starts, space, max_subgroups, n_jobs=n_jobs)
    labels = [candidate.posterior.labels for candidate in sorted(found, key=by_criterion)]
    if len(labels) < 2 or adjusted_rand_score(*labels[:2]) < AGREEMENT:
        found += descend(_descend_from_kmeans, seeds[FIRST_STARTS:], X, space, max_subgroups)
        best, *others = sorted(found, key=by_criterion)
        # The cells of two partitions keep every distinction that either has found.
        intersections = [
            best.posterior.labels * other.n_subgroups + other.posterior.labels
            for other in others[:INTERSECTIONS]
        ]
        found += run_tasks(_descend, intersections, space, max_subgroups, n_jobs=n_jobs)
    return min([*found, refine(space, np.ones((len(X), 1)))], key=by_criterion)


def _is_confirmed(X: Floats, memberships: Floats) -> bool:
    """Whether the subgroups, held as they are, beat one population in other coordinates.

    True ones show in both. Slices of a factor, or of skewed noise, pay only where that fits badly.
    """
    factors_first = Coordinates.factors_first(X)

    def evidence(held: Floats) -> float:
        candidate = em_step(factors_first, held)
        for _ in range(SETTLING_STEPS):
            candidate = em_step(factors_first, held, candidate)
        return candidate.evidence

    return evidence(memberships) > evidence(np.ones((len(X), 1)))


def could_divide(X: Floats, seed: int) -> bool:
    """Whether any division in two beats one population. It costs a tenth of the search."""
    split = best_split(np.arange(len(X)), X, seed)
    return (
        split is not None
        and split.gain > 0
        and _is_confirmed(X, np.column_stack([split.leaving, 1 - split.leaving]))
    )


def find_subgroups(X: Floats, starts: Sequence[Ints], options: Options) -> tuple[Floats, bool]:
    """The (n, K) memberships for the K that fits best, and whether the limit refused a split."""
    max_subgroups, n_jobs = min(options.max_subgroups, len(X) // MIN_SUBGROUP_SIZE), options.n_jobs
    if max_subgroups < 2:
        return np.ones((len(X), 1)), False
    # Random starts pick samples by position, so the samples are put in an order of their own.
    order = np.argsort(np.einsum("ij,ij->i", X, X), kind="stable")
    X, starts = X[order], [start[order] for start in starts]
    space = Coordinates.of(X)
    first_seed, *seeds = spawn_seeds(options.random_state, max_subgroups + 1)

    # Finding the way takes many steps but no great precision, so part of a large cohort will do.
    stride = max(len(X) // max(SEARCH_SAMPLES, SEARCH_SAMPLES_PER_GENE * X.shape[1]), 1)
    part = slice(None, None, stride)
    starts = [start[part] for start in starts]
    best = _best_descent(X[part], space.of_samples(part), max_subgroups, starts, first_seed, n_jobs)
    if stride > 1:
        memberships = np.zeros((len(X), best.n_subgroups))
        memberships[part] = best.posterior.memberships
        best = refine(space, em_step(space, memberships).posterior.memberships)
    for seed in seeds:
        grown = _with_splits(X, space, best, seed, n_jobs)
        if grown is best:
            break
        last, best = best, min(best, _best_on_path(space, grown, max_subgroups), key=by_criterion)
        if best.criterion > last.criterion - 2 * np.log(len(X)):
            break
    if best.n_subgroups > 1 and not _is_confirmed(X, best.posterior.memberships):
        return np.ones((len(X), 1)), False
    is_limited = grown.n_subgroups > max_subgroups and grown.criterion < best.criterion
    return best.posterior.memberships[np.argsort(order)], is_limited


@dataclass(frozen=True)
class Subgroups:
    """(n, K) memberships, and what known labels fix: the tree, and `allowed` of `e_step`.

    `is_limited` says that more than `max_subgroups` would have fitted better.
    """

    memberships: Floats
    tree: Ints | None = None
    allowed: Floats | None = None
    is_limited: bool = False


def choose_subgroups(
    X: Floats, known: KnownLabels, starts: Sequence[Ints], options: Options
) -> Subgroups:
    """Search for whichever subgroups are not known; within each group, if those are."""
    if known.subgroups is not None:
        memberships = one_hot(known.subgroups)
        return Subgroups(memberships, known.tree, memberships)
    if known.groups is None:
        found, is_limited = find_subgroups(X, starts, options)
        return Subgroups(found, is_limited=is_limited)
    blocks, any_limited = [], False
    for rows in one_hot(known.groups).T.astype(bool):
        found, is_limited = find_subgroups(X[rows], [start[rows] for start in starts], options)
        blocks.append(np.zeros((len(X), found.shape[1])))
        blocks[-1][rows] = found
        any_limited |= is_limited
    group_of = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    tree = np.stack([group_of, np.arange(len(group_of))])
    allowed = (known.groups[:, None] == group_of).astype(float)
    return Subgroups(np.hstack(blocks), tree, allowed, any_limited)
