"""Tuning by cross-validated stability: two halves of the cohort should tell the same story."""

from dataclasses import replace
from itertools import compress

import numpy as np

from heterogene.clustering.adjusted_rand import agreement
from heterogene.clustering.birclust.candidates import (
    Candidate,
    Choice,
    candidates,
    gene_penalty_grid,
    plain_choice,
    without_fusion,
)
from heterogene.clustering.birclust.solver import Problem
from heterogene.core.arrays import Ints
from heterogene.core.labels import random_halves
from heterogene.core.parallel import run_attempts, spawn_seeds

_STARTS_PER_HALF = 2

# λ3, the number of clusters, and whether they were pooled.
Setting = tuple[float, int, bool]


def tune_by_stability(
    problem: Problem, counts: range, seeds: list[int], n_jobs: int | None
) -> Choice:
    """The setting whose two fits agree, over one split for each seed.

    Agreement is the adjusted Rand index, as the plain one rewards many clusters. One cluster is
    always stable, so it is no candidate. Unions of true clusters are stable too, so among the
    settings within a standard error of the best, the one with most clusters wins.
    """
    grid = list(dict.fromkeys(gene_penalty_grid(problem)))
    several = range(max(counts.start, 2), counts.stop)
    splits = run_attempts(_split, seeds, problem, grid, several, n_jobs=n_jobs, label="Splits")
    whole = [
        candidate
        for level in grid
        for candidate in candidates(
            problem, problem.best_fit(without_fusion(level), seeds), level, several
        )
    ]
    if not whole:
        return plain_choice(problem, counts.start)
    agreements = np.array([[split.get(_setting(c), 0.0) for split in splits] for c in whole])
    stability = agreements.mean(axis=1)
    error = agreements[stability.argmax()].std() / np.sqrt(len(splits))
    stable = compress(whole, stability >= stability.max() - error)
    return max(stable, key=lambda candidate: candidate.n_clusters).choice()


def _setting(candidate: Candidate) -> Setting:
    return candidate.gene_penalty, candidate.n_clusters, candidate.pooled


def _split(seed: int, problem: Problem, grid: list[float], counts: range) -> dict[Setting, float]:
    halves = random_halves(len(problem.X), seed)
    first, second = (
        _labels_from(rows, problem, grid, counts, half_seed)
        for rows, half_seed in zip(halves, spawn_seeds(seed, 2), strict=True)
    )
    return {
        setting: agreement(labels, second[setting])
        for setting, labels in first.items()
        if setting in second
    }


def _labels_from(
    rows: Ints, problem: Problem, grid: list[float], counts: range, seed: int
) -> dict[Setting, Ints]:
    """The labels that each setting, fitted on `rows` alone, gives to the whole cohort."""
    X = problem.X - problem.X[rows].mean(axis=0)
    half = Problem.of(np.asfortranarray(X[rows]), min(problem.n_start_clusters, len(rows)), seed)
    # The cluster sums shrink with the number of samples, so the gene penalty must as well.
    half = replace(half, weights=half.weights * len(rows) / len(X))
    labels = {}
    for level in grid:
        fit = half.best_fit(without_fusion(level), spawn_seeds(seed, _STARTS_PER_HALF))
        for candidate in candidates(half, fit, level, counts):
            cluster_of = candidate.fit.cluster_of(candidate.n_clusters)
            labels[_setting(candidate)] = cluster_of[candidate.fit.nearest(X)]
    return labels
