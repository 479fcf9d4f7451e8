"""The search for subgroups: merge down from too many, then split while that pays."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

import numpy as np
from scipy.special import entr
from sklearn.cluster import KMeans

from heterogene.core.arrays import Floats, Ints, Seed
from heterogene.core.labels import number_by_size, one_hot
from heterogene.core.parallel import run_tasks, spawn_seeds
from heterogene.networks.joint.splits import best_split
from heterogene.networks.joint.surrogate import (
    MIN_SUBGROUP_SIZE,
    Candidate,
    Coordinates,
    em_step,
    refine,
)
from heterogene.networks.merging import closest_pair_merged, merge_memberships

MERGES_TRIED = 3
PATH_STEPS = 8
by_criterion = attrgetter("criterion")


def _merge_losses(candidate: Candidate) -> Floats:
    """Roughly the log-likelihood lost by merging each pair of subgroups."""
    memberships = candidate.posterior.memberships
    counts = memberships.sum(axis=0) + 1e-9
    fits = memberships.T @ candidate.log_joint / counts[:, None]
    shortfalls = fits.diagonal()[:, None] - fits
    divergences = np.maximum(shortfalls + shortfalls.T, 0)
    totals = counts[:, None] + counts
    shares = counts / totals
    spread = np.log1p(shares * shares.T * divergences) / 2
    return np.asarray(totals * (spread - entr(shares) - entr(shares.T)))


def _merge_once(space: Coordinates, candidate: Candidate) -> Candidate:
    """The best of the few most promising merges, refined."""
    losses = _merge_losses(candidate)
    trials = []
    for _ in range(min(MERGES_TRIED, candidate.n_subgroups * (candidate.n_subgroups - 1) // 2)):
        merged_into = closest_pair_merged(losses)
        losses[merged_into[:, None] == merged_into] = np.inf
        memberships = merge_memberships(candidate.posterior.memberships, merged_into)
        trials.append(em_step(space, memberships, candidate))
    best = min(trials, key=by_criterion)
    return refine(space, best.posterior.memberships, best, PATH_STEPS)


def _merge_path(space: Coordinates, candidate: Candidate) -> Iterator[Candidate]:
    yield candidate
    while candidate.n_subgroups > 1:
        candidate = _merge_once(space, candidate)
        yield candidate


def _best_on_path(space: Coordinates, start: Candidate, max_subgroups: int) -> Candidate:
    """The best mixture on the way down from `start`; stops after two merges that both lose."""
    allowed: list[Candidate] = []
    for candidate in _merge_path(space, start):
        if candidate.n_subgroups <= max_subgroups:
            allowed.append(candidate)
        if len(allowed) > 2 and allowed[-3].criterion < allowed[-2].criterion < candidate.criterion:
            break
    best = min(allowed, key=by_criterion)
    return refine(space, best.posterior.memberships, best)


def _descend(start: Ints, space: Coordinates, max_subgroups: int) -> Candidate:
    memberships = one_hot(number_by_size(start))[:, : 2 * max_subgroups]
    return _best_on_path(space, refine(space, memberships, max_steps=2 * PATH_STEPS), max_subgroups)


def _split_all(X: Floats, candidate: Candidate, seed: int, n_jobs: int | None) -> Floats:
    """The memberships after splitting every subgroup that looks like two."""
    labels = candidate.posterior.labels
    members = [np.flatnonzero(labels == k) for k in np.unique(labels)]
    splits = run_tasks(best_split, members, X, seed, n_jobs=n_jobs)
    columns = []
    for rows, split in zip(members, splits, strict=True):
        columns.append(np.zeros((len(X), split.shape[1])))
        columns[-1][rows] = split
    return np.hstack(columns)


def find_subgroups(
    X: Floats, max_subgroups: int, starts: Sequence[Ints], random_state: Seed, n_jobs: int | None
) -> Floats:
    """The (n, K) membership probabilities of standardised samples, for the K that fits best."""
    max_subgroups = min(max_subgroups, len(X) // MIN_SUBGROUP_SIZE)
    if max_subgroups < 2:
        return np.ones((len(X), 1))
    # Random starts pick samples by position, so the samples are put in an order of their own.
    order = np.argsort((X**2).sum(axis=1), kind="stable")
    X = X[order]
    space = Coordinates.of(X)
    seeds = spawn_seeds(random_state, max_subgroups + 1)

    n_clusters = min(max_subgroups, len(X) // (2 * MIN_SUBGROUP_SIZE), len(np.unique(X, axis=0)))
    partitions = [
        np.zeros(len(X), dtype=np.intp),
        KMeans(n_clusters, n_init=3, max_iter=30, random_state=seeds.pop()).fit_predict(X),
        *(start[order] for start in starts),
    ]
    descents = run_tasks(
        _descend, partitions, space, max_subgroups, n_jobs=n_jobs, label="Finding subgroups"
    )
    best = min(descents, key=by_criterion)
    for seed in seeds:
        memberships = _split_all(X, best, seed, n_jobs)
        if memberships.shape[1] <= best.n_subgroups:
            break
        grown = _best_on_path(space, refine(space, memberships, best), max_subgroups)
        last, best = best, min(best, grown, key=by_criterion)
        if best.criterion > last.criterion - 2 * np.log(len(X)):
            break
    return best.posterior.memberships[np.argsort(order)]
