"""The whole fit: subgroups (λ3), then edges (λ2), then groups (λ4), each given or searched for."""

from dataclasses import replace

import numpy as np

from heterogene.core.arrays import Floats, Seed
from heterogene.core.parallel import run_tasks
from heterogene.networks.penalties import PENALTIES
from heterogene.networks.published.em import TOLERANCE, Cohort, Fit, iterate, iterate_to_rest
from heterogene.networks.published.objective import Objective
from heterogene.networks.published.paths import (
    Stop,
    fusion_path,
    search_edge_penalty,
    without_needless_subgroups,
)
from heterogene.networks.published.start import Partition, initial_partition
from heterogene.networks.solution import Solution

# "A small constant", in the paper's words.
_MEAN_PENALTY = 0.001
# Without networks, a split is also rewarded for the correlations that it mimics.
_CHARGE_WITHOUT_NETWORKS = 4.0
_START_ITERATIONS = 20


def fit_published(
    Z: Floats,
    *,
    max_subgroups: int,
    penalty: str,
    mean_penalty: float | None,
    edge_penalty: float | None,
    subgroup_fusion: float | None,
    group_fusion: float | None,
    init: str,
    random_state: Seed,
    n_jobs: int | None,
) -> Solution:
    """Fit (2.1) to standardised genes. A penalty that is None is chosen by the criterion.

    A fusion penalty that is given stays in the objective to the end. One that is searched for only
    decides what merges, and the result is refitted without it.
    """
    start = initial_partition(Z, max_subgroups, init, random_state)
    cohort = Cohort.of(Z, start.memberships)
    objective = Objective(
        PENALTIES[penalty],
        mean_penalty=_MEAN_PENALTY if mean_penalty is None else mean_penalty,
        edge_penalty=np.inf,
        subgroup_fusion=subgroup_fusion or 0.0,
    )
    without_networks = iterate_to_rest(cohort, start, objective, _START_ITERATIONS)
    if subgroup_fusion is None:
        subgroups = _search_subgroups(cohort, without_networks, n_jobs)
    else:
        subgroups = Stop(without_networks, subgroup_fusion)
    fit = _with_networks(subgroups.fit.partition, cohort, objective, edge_penalty)

    if group_fusion is None:
        groups = _search_groups(cohort, fit, edge_penalty)
    else:
        groups = Stop(_regrouped(cohort, fit, group_fusion, edge_penalty), group_fusion)

    fit = iterate_to_rest(cohort, groups.fit.partition, groups.fit.objective)
    penalties = {
        "mean_penalty": fit.objective.mean_penalty,
        "edge_penalty": fit.objective.edge_penalty,
        "subgroup_fusion": subgroups.strength,
        "group_fusion": groups.strength,
    }
    model = cohort.model_of_z(fit.model)
    is_limited = model.n_subgroups == max_subgroups and _is_better(
        initial_partition(Z, max_subgroups + 1, init, random_state), without_networks, cohort
    )
    converged = fit.residual <= TOLERANCE
    return Solution(model, converged, fit.residual, fit.n_iter, penalties, is_limited)


def _with_networks(
    partition: Partition, cohort: Cohort, objective: Objective, edge_penalty: float | None
) -> Fit:
    if edge_penalty is None:
        return search_edge_penalty(partition, cohort, objective)
    return iterate(cohort, partition, replace(objective, edge_penalty=edge_penalty))


def _search_subgroups(cohort: Cohort, start: Fit, n_jobs: int | None) -> Stop:
    """The best stop on the path of λ3. A split must pay both without networks and with them.

    A free network can absorb the difference between two subgroups' means, so the path runs
    without networks. Its best stop then competes, with networks, against the coarser ones.
    """
    path = list(fusion_path(cohort, start, "subgroup_fusion"))
    finest = min(path, key=lambda stop: stop.fit.criterion(_CHARGE_WITHOUT_NETWORKS))
    fit = without_needless_subgroups(cohort, finest.fit, _CHARGE_WITHOUT_NETWORKS)
    coarser = [stop for stop in path if stop.fit.model.n_subgroups < fit.model.n_subgroups]
    stops = [Stop(fit, finest.strength), *coarser]
    if not coarser:
        return stops[0]
    partitions = [stop.fit.partition for stop in stops]
    criteria = run_tasks(
        _criterion_with_networks, partitions, cohort, start.objective, n_jobs=n_jobs
    )
    return stops[np.argmin(criteria)]


def _criterion_with_networks(partition: Partition, cohort: Cohort, objective: Objective) -> float:
    # The lasso's bias is larger in a smaller subgroup, and would count against every split.
    unbiased = replace(objective, penalty=PENALTIES["mcp"])
    return search_edge_penalty(partition, cohort, unbiased).criterion()


def _is_better(finer_start: Partition, fit: Fit, cohort: Cohort) -> bool:
    """Whether a finer start keeps more subgroups that pay, both without networks and with them."""
    finer = iterate_to_rest(cohort, finer_start, fit.objective, _START_ITERATIONS)
    return (
        len(finer.partition.counts) > fit.model.n_subgroups
        and finer.criterion(_CHARGE_WITHOUT_NETWORKS) < fit.criterion(_CHARGE_WITHOUT_NETWORKS)
        and _criterion_with_networks(finer.partition, cohort, fit.objective)
        < _criterion_with_networks(fit.partition, cohort, fit.objective)
    )


def _search_groups(cohort: Cohort, start: Fit, edge_penalty: float | None) -> Stop:
    """The best stop on the path of λ4."""
    path = list(fusion_path(cohort, start, "group_fusion"))
    best = min(path, key=lambda stop: stop.fit.criterion())
    if best.fit is start:
        return best
    fit = _with_networks(best.fit.partition, cohort, start.objective, edge_penalty)
    return Stop(fit, best.strength)


def _regrouped(cohort: Cohort, fit: Fit, group_fusion: float, edge_penalty: float | None) -> Fit:
    """Release the start's groups, so that subgroups share a network only if λ4 holds them."""
    objective = replace(fit.objective, group_fusion=group_fusion)
    partition = Partition(fit.posterior.memberships, fit.step.groups_held_by(objective))
    return _with_networks(partition, cohort, objective, edge_penalty)
