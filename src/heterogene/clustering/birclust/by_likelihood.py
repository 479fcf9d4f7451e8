"""Tuning by the likelihood of the partitions along the path, with correlated genes.

The samples' leading principal components follow a t distribution in each cluster. The clusters
share one full covariance, up to a factor each, so a long cluster is not a reason to split.
"""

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
from heterogene.clustering.birclust.solver import Problem
from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import number_by_size
from heterogene.core.parallel import run_attempts, spawn_seeds
from heterogene.numerics.components import principal_scores
from heterogene.numerics.mixtures import log_student, tail_weights

_DEGREES_OF_FREEDOM = 4
# A cluster's own scale is averaged with the common one, as if that were this many more samples.
_PRIOR_SAMPLES = 5
# No cluster is taken to be narrower than this share of the first component that is left out.
_NOISE_FLOOR = 0.25
_N_STEPS = 3
_BATCH_VALUES = 2**21
# k clusters are compared with k − 1 in k + `extra` components, at a `price` in units of BIC's.
# Their means span k − 1 components, and one more holds the strongest correlation within them.
# Looking further finds clusters that lie across that correlation, but also more false ones.
# Both prices are above 1 because the search over partitions overfits.
_PRICE_BY_EXTRA_COMPONENTS = {0: 1.5, 2: 2.5}


def log_likelihoods(components: Floats, partitions: Ints, dimension: int) -> Floats:
    """The log-likelihood of each row of labels with the leading components."""
    left_out = components[:, dimension].var() if dimension < components.shape[1] else 0.0
    floor = _NOISE_FLOOR * left_out + 1e-10
    n_batches = min(1 + partitions.size * dimension // _BATCH_VALUES, len(partitions))
    batches = np.array_split(partitions, n_batches)
    scores = np.ascontiguousarray(components[:, :dimension])
    return np.concatenate([_fit_clusters(scores, batch, floor) for batch in batches])


def _fit_clusters(scores: Floats, partitions: Ints, floor: float) -> Floats:
    """A few reweighting steps, for all the partitions at once."""
    n, dimension = scores.shape
    members = (partitions[:, None, :] == np.arange(partitions.max() + 1)[:, None]).astype(float)
    sizes = members.sum(axis=2)
    weights: Floats = np.ones(partitions.shape)
    scales = np.ones(partitions.shape)
    for _ in range(_N_STEPS):
        weighted = members * weights[:, None, :]
        means = weighted @ scores / weighted.sum(axis=2, keepdims=True)
        residuals = scores - members.mT @ means
        shares = weights / scales / weights.sum(axis=1, keepdims=True)
        covariances = (residuals * shares[..., None]).mT @ residuals + floor * np.eye(dimension)
        distances = np.einsum("cij,cij->ci", residuals @ np.linalg.inv(covariances), residuals)

        spreads = np.einsum("cki,ci->ck", weighted, distances) + 1e-10
        prior = _PRIOR_SAMPLES * spreads.sum(axis=1, keepdims=True) / n
        log_scales = np.log((spreads + prior) / (sizes - 1 + _PRIOR_SAMPLES))
        # With a geometric mean of 1, the scales add nothing to the determinants.
        log_scales -= (log_scales * sizes).sum(axis=1, keepdims=True) / n
        scales = np.take_along_axis(np.exp(log_scales), partitions, axis=1)
        distances /= scales
        weights = tail_weights(distances, _DEGREES_OF_FREEDOM, dimension)

    likelihoods: Floats = (
        (sizes * np.log(sizes / n)).sum(axis=1)
        - n / 2 * np.linalg.slogdet(covariances)[1]
        + log_student(distances, _DEGREES_OF_FREEDOM, dimension).sum(axis=1)
    )
    return likelihoods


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
    components = principal_scores(problem.sketch, counts.stop + max(_PRICE_BY_EXTRA_COMPONENTS))
    components = components / float(components[:, 0].std())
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
