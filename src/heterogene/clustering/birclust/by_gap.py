"""The paper's tuning: the permutation gap statistic, maximised by differential evolution."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import differential_evolution

from heterogene.clustering.birclust.candidates import (
    SMALL_COUPLING,
    Choice,
    plain_choice,
    without_fusion,
)
from heterogene.clustering.birclust.centroids import CentroidFit, Penalties
from heterogene.clustering.birclust.solver import Problem
from heterogene.clustering.scaled import between_squares, permuted_genes, total_squares
from heterogene.core.arrays import Floats
from heterogene.core.parallel import run_tasks

_POPULATION_PER_PENALTY = 5
_N_GENERATIONS = 6
_LEAST_SHARE = 1e-12
# Below any gap, and finite for the search's test of convergence.
_TOO_FEW_CLUSTERS = 2 * float(np.log(_LEAST_SHARE))


@dataclass(frozen=True)
class GapStatistic:
    """Equation 7, for the data and then its references, which stay fixed over the search."""

    problems: list[Problem]
    counts: range
    total: float

    def __call__(self, penalties: Penalties) -> float:
        fits = [problem.solve(problem.pilot, penalties) for problem in self.problems]
        if len(fits[0].centroids) < self.counts[0]:
            return _TOO_FEW_CLUSTERS
        between = [
            between_squares(problem.X, fit.labels(self.count(fit, penalties))).sum()
            for problem, fit in zip(self.problems, fits, strict=True)
        ]
        log_within = np.log(np.maximum(1 - np.array(between) / self.total, _LEAST_SHARE))
        return float(log_within[1:].mean() - log_within[0])

    def count(self, fit: CentroidFit, penalties: Penalties) -> int:
        return int(np.clip(fit.count_at(penalties.threshold), self.counts[0], self.counts[-1]))


def tune_by_gap(
    problem: Problem, counts: range, seeds: list[int], n_jobs: int | None, fusion: str
) -> Choice:
    """Search log λ1, τ and log λ3, with one permuted reference for each seed."""
    references = run_tasks(_reference, seeds, problem, n_jobs=n_jobs)
    gap = GapStatistic([problem, *references], counts, float(total_squares(problem.X).sum()))
    exits = problem.exit_penalties[problem.exit_penalties > 0]
    widest = problem.solve(problem.pilot, without_fusion(0.0)).merge_thresholds.max(initial=0)
    bounds = [(np.log(SMALL_COUPLING), 0), (0, widest), np.log([exits.min() / 2, exits.max()])]

    def penalties_at(point: Floats) -> Penalties:
        return Penalties(float(np.exp(point[0])), float(point[1]), float(np.exp(point[2])), fusion)

    def losses(population: Floats) -> Floats:
        trials = [penalties_at(point) for point in population.T]
        return -np.array(run_tasks(_evaluate, trials, gap, n_jobs=n_jobs, label="Gap statistic"))

    search = differential_evolution(
        losses,
        bounds,
        popsize=_POPULATION_PER_PENALTY,
        maxiter=_N_GENERATIONS,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=seeds[0],
    )
    if -search.fun == _TOO_FEW_CLUSTERS:
        return plain_choice(problem, counts[0])
    best = penalties_at(search.x)
    return Choice(problem.pilot, best, gap.count(problem.solve(problem.pilot, best), best))


def _reference(seed: int, problem: Problem) -> Problem:
    return Problem.of(permuted_genes(problem.X, seed), problem.n_start_clusters, seed)


def _evaluate(penalties: Penalties, gap: GapStatistic) -> float:
    return gap(penalties)
