"""Tuning by the likelihood of the partitions along the path."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain

import numpy as np

from heterogene.clustering.birclust.candidates import (
    Choice,
    candidates,
    gene_penalty_grid,
    plain_choice,
    without_fusion,
)
from heterogene.clustering.birclust.evidence import log_likelihoods, principal_components
from heterogene.clustering.birclust.solver import Problem
from heterogene.core.arrays import Ints
from heterogene.core.labels import number_by_size
from heterogene.core.parallel import run_attempts, spawn_seeds

# k clusters are compared with k − 1 in k + `extra` components, at a `price` in units of BIC's.
# Their means span k − 1 components, and one more holds the strongest correlation within them.
# Looking further finds clusters that lie across that correlation, but also more false ones.
# Both prices are above 1 because the search over partitions overfits.
_PRICE_BY_EXTRA_COMPONENTS = {0: 1.5, 2: 2.5}


@dataclass(frozen=True)
class _Partitions:
    """The distinct partitions with one number of clusters, a row each, and how to get them."""

    labels: Ints
    choices: tuple[Choice, ...]


def tune_by_likelihood(
    problem: Problem, counts: range, seeds: list[int], n_jobs: int | None
) -> Choice:
    """The likeliest partition of the count whose added clusters best repay their price."""
    grid = gene_penalty_grid(problem)
    components = principal_components(problem.sketch, counts.stop + max(_PRICE_BY_EXTRA_COMPONENTS))
    best, best_evidence, evidence = plain_choice(problem, counts.start), -np.inf, 0.0
    coarser = None
    for count, partitions in _explore(problem, grid, counts, seeds, n_jobs).items():
        # A covariance needs clearly more residuals than dimensions.
        widest = min(components.shape[1], max((len(components) - count) // 3, 1))
        looks = []
        for extra, price in _PRICE_BY_EXTRA_COMPONENTS.items():
            dimension = min(count + extra, widest)
            cluster_in_bic = (dimension + 1) * np.log(len(components)) / 2
            scores = log_likelihoods(components, partitions.labels, dimension) / cluster_in_bic
            gain = 0.0
            if coarser is not None:
                baseline = log_likelihoods(components, coarser.labels, dimension).max()
                gain = scores.max() - baseline / cluster_in_bic - price
            # Other genes than those that BIC supports must be worth as much as a cluster.
            handicaps = [choice.penalties.gene != grid[0] for choice in partitions.choices]
            looks.append((gain, partitions.choices[np.argmax(scores - handicaps)]))
        gain, choice = max(looks, key=lambda look: look[0])
        evidence += gain
        if evidence > best_evidence:
            best, best_evidence = choice, evidence
        coarser = partitions
    return best


def _explore(
    problem: Problem, grid: list[float], counts: range, seeds: list[int], n_jobs: int | None
) -> dict[int, _Partitions]:
    """The partitions that the paths from all starts pass through, by increasing count."""
    starts = [
        (level, start)
        for level, level_seeds in _seeds_by_level(grid, seeds).items()
        for start in problem.starts(level, level_seeds)
    ]
    walks = run_attempts(_walk, starts, problem, counts, n_jobs=n_jobs, label="Solution paths")
    distinct: dict[int, dict[bytes, tuple[Ints, Choice]]] = defaultdict(dict)
    for labels, choice in chain.from_iterable(walks):
        distinct[choice.n_clusters].setdefault(labels.tobytes(), (labels, choice))
    by_count = {}
    for count in sorted(distinct):
        labelings, choices = zip(*distinct[count].values(), strict=True)
        by_count[count] = _Partitions(np.array(labelings), choices)
    return by_count


def _seeds_by_level(grid: list[float], seeds: list[int]) -> dict[float, list[int]]:
    """A value of λ3 that is in the grid several times gets as many times the starts."""
    return {
        level: [start for seed in seeds for start in spawn_seeds(seed, repeats)]
        for level, repeats in Counter(grid).items()
    }


def _walk(start: tuple[float, Ints], problem: Problem, counts: range) -> list[tuple[Ints, Choice]]:
    gene_penalty, parts = start
    fit = problem.solve(parts, without_fusion(gene_penalty))
    return [
        (number_by_size(candidate.fit.labels(candidate.n_clusters)), candidate.choice())
        for candidate in candidates(problem, fit, gene_penalty, counts)
    ]
