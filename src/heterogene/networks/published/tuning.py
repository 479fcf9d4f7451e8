"""The whole fit: subgroups (λ3), then edges (λ2), then groups (λ4), each given or searched for.

In each line search one penalty moves while the others stand still.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import squareform

from heterogene.core.arrays import Floats
from heterogene.core.parallel import run_tasks
from heterogene.networks.method import Options, Solution
from heterogene.networks.penalties import PENALTIES, PenaltySlope
from heterogene.networks.published.em import (
    TOLERANCE,
    PenalisedFit,
    ScaledGenes,
    iterate,
    iterate_to_rest,
)
from heterogene.networks.published.objective import Objective, group_distances, subgroup_distances
from heterogene.networks.published.start import NestedPartition, initial_partition
from heterogene.numerics.stopping import as_trial

Fusion = Literal["subgroup_fusion", "group_fusion"]
_DISTANCES = {"subgroup_fusion": subgroup_distances, "group_fusion": group_distances}

# For the closest pair, as multiples of its distance: from too weak to fuse it, to ample.
_FUSION_WEIGHTS = np.geomspace(1e-3, 1e3, 21)
_REFIT_ITERATIONS = 10

# In standard errors. AIC wants an edge from √2 up, so nothing below the weakest can be real.
_FIRST_THRESHOLD = 2.0
_WEAKEST_THRESHOLD = 1.0
_THRESHOLD_RATIO = 1.15
# "A small constant", in the paper's words.
_MEAN_PENALTY = 0.001
# Without networks, a split is also rewarded for the correlations that it mimics.
_CHARGE_WITHOUT_NETWORKS = 4.0
_START_ITERATIONS = 20


@dataclass(frozen=True)
class PathStop:
    """A refitted model on a fusion path, with the strength at which its last merger took place."""

    fit: PenalisedFit
    strength: float


def _strength_for(weight: float, distance: float, slope: PenaltySlope) -> float:
    """The λ at which p′(distance, λ) is `weight`."""

    def excess(strength: float) -> float:
        return float(slope(np.array(distance), strength)) - weight

    return float(brentq(excess, 0, 2 * (distance + weight)))


def fusion_path(genes: ScaledGenes, fit: PenalisedFit, fusion: Fusion) -> Iterator[PathStop]:
    """Raise a fusion penalty until something merges, refit without it, and so on down to one."""
    yield PathStop(fit, 0.0)
    while len(distances := _DISTANCES[fusion](fit.model)) > 1:
        closest = max(squareform(distances, checks=False).min(), 1e-6)
        step = fit.step
        for weight in closest * _FUSION_WEIGHTS:
            strength = _strength_for(weight, closest, fit.objective.slope)
            change: dict[str, Any] = {fusion: strength}
            objective = replace(fit.objective, **change)
            step = step.with_fusion(objective)
            if merger := step.merger(objective):
                break
        else:
            return
        partition = merger.applied_to(fit.posterior.memberships)
        fit = iterate_to_rest(genes, partition, fit.objective, _REFIT_ITERATIONS)
        yield PathStop(fit, strength)


def without_needless_subgroups(
    genes: ScaledGenes, fit: PenalisedFit, charge: float
) -> PenalisedFit:
    """Dissolve the smallest subgroup for as long as that lowers the criterion.

    Fusion can miss it: its estimates are noisy, and so they lie far from all the others.
    """
    while len(counts := fit.partition.counts) > 1:
        rest = fit.partition.keeping(np.arange(len(counts)) != counts.argmin())
        fewer = iterate_to_rest(genes, rest, fit.objective, _REFIT_ITERATIONS)
        if fewer.criterion(charge) >= fit.criterion(charge):
            break
        fit = fewer
    return fit


def _edge_penalty_unit(partition: NestedPartition) -> float:
    """The λ2 that drops a typical subgroup's edges below about one standard error."""
    counts = partition.counts
    group_sizes = np.bincount(partition.group_of)[partition.group_of]
    return float(np.sqrt(counts / group_sizes).mean() / (2 * counts.sum()))


def search_edge_penalty(
    partition: NestedPartition, genes: ScaledGenes, objective: Objective
) -> PenalisedFit:
    """Walk along λ2, in whichever direction, for as long as the criterion falls."""
    unit = _edge_penalty_unit(partition)

    def at(threshold: float) -> PenalisedFit:
        return iterate(genes, partition, replace(objective, edge_penalty=threshold * unit))

    best = first = at(_FIRST_THRESHOLD)
    for ratio in (1 / _THRESHOLD_RATIO, _THRESHOLD_RATIO):
        threshold = _FIRST_THRESHOLD * ratio
        while threshold >= _WEAKEST_THRESHOLD:
            fit = at(threshold)
            if fit.criterion() >= best.criterion():
                break
            best, threshold = fit, threshold * ratio
        if best is not first:
            break
    return best


def fit_published(Z: Floats, options: Options) -> Solution:
    """Fit (2.1) to standardised genes. A penalty that is None is chosen by the criterion.

    A fusion penalty that is given stays in the objective to the end. One that is searched for only
    decides what merges, and the result is refitted without it.
    """
    genes, without_networks = _start(Z, options)
    with as_trial():
        subgroups = _choose_subgroups(genes, without_networks, options)
        fit = _with_networks(
            subgroups.fit.partition, genes, subgroups.fit.objective, options.edge_penalty
        )
        groups = _choose_groups(genes, fit, options)
    fit = iterate_to_rest(genes, groups.fit.partition, groups.fit.objective)
    penalties = {
        "mean_penalty": fit.objective.mean_penalty,
        "edge_penalty": fit.objective.edge_penalty,
        "subgroup_fusion": subgroups.strength,
        "group_fusion": groups.strength,
    }
    model = genes.model_of_z(fit.model)
    is_limited = model.n_subgroups == options.max_subgroups and _is_better(
        initial_partition(Z, options.max_subgroups + 1, options), without_networks, genes
    )
    converged = fit.residual <= TOLERANCE
    return Solution(model, converged, fit.residual, fit.n_iter, penalties, is_limited)


def count_subgroups(Z: Floats, options: Options) -> int:
    """How many subgroups `fit_published` would keep."""
    return _choose_subgroups(*_start(Z, options), options).fit.model.n_subgroups


@as_trial()
def _start(Z: Floats, options: Options) -> tuple[ScaledGenes, PenalisedFit]:
    """The working units, and a fit without networks."""
    start = initial_partition(Z, options.max_subgroups, options)
    genes = ScaledGenes.of(Z, start.memberships)
    objective = Objective(
        PENALTIES[options.penalty],
        mean_penalty=_MEAN_PENALTY if options.mean_penalty is None else options.mean_penalty,
        edge_penalty=np.inf,
        subgroup_fusion=options.subgroup_fusion or 0.0,
    )
    return genes, iterate_to_rest(genes, start, objective, _START_ITERATIONS)


def _with_networks(
    partition: NestedPartition, genes: ScaledGenes, objective: Objective, edge_penalty: float | None
) -> PenalisedFit:
    if edge_penalty is None:
        return search_edge_penalty(partition, genes, objective)
    return iterate(genes, partition, replace(objective, edge_penalty=edge_penalty))


def _choose_subgroups(genes: ScaledGenes, start: PenalisedFit, options: Options) -> PathStop:
    """The best stop on the path of λ3. A split must pay both without networks and with them.

    A free network can absorb the difference between two subgroups' means, so the path runs
    without networks. Its best stop then competes, with networks, against the coarser ones.
    """
    if options.subgroup_fusion is not None:
        return PathStop(start, options.subgroup_fusion)
    path = list(fusion_path(genes, start, "subgroup_fusion"))
    finest = min(path, key=lambda stop: stop.fit.criterion(_CHARGE_WITHOUT_NETWORKS))
    fit = without_needless_subgroups(genes, finest.fit, _CHARGE_WITHOUT_NETWORKS)
    coarser = [stop for stop in path if stop.fit.model.n_subgroups < fit.model.n_subgroups]
    stops = [PathStop(fit, finest.strength), *coarser]
    if not coarser:
        return stops[0]
    partitions = [stop.fit.partition for stop in stops]
    criteria = run_tasks(
        _criterion_with_networks, partitions, genes, start.objective, n_jobs=options.n_jobs
    )
    return stops[np.argmin(criteria)]


@as_trial()
def _criterion_with_networks(
    partition: NestedPartition, genes: ScaledGenes, objective: Objective
) -> float:
    # The lasso's bias is larger in a smaller subgroup, and would count against every split.
    unbiased = replace(objective, slope=PENALTIES["mcp"])
    return search_edge_penalty(partition, genes, unbiased).criterion()


@as_trial()
def _is_better(finer_start: NestedPartition, fit: PenalisedFit, genes: ScaledGenes) -> bool:
    """Whether a finer start keeps more subgroups that pay, both without networks and with them."""
    finer = iterate_to_rest(genes, finer_start, fit.objective, _START_ITERATIONS)
    return (
        len(finer.partition.counts) > fit.model.n_subgroups
        and finer.criterion(_CHARGE_WITHOUT_NETWORKS) < fit.criterion(_CHARGE_WITHOUT_NETWORKS)
        and _criterion_with_networks(finer.partition, genes, fit.objective)
        < _criterion_with_networks(fit.partition, genes, fit.objective)
    )


def _choose_groups(genes: ScaledGenes, start: PenalisedFit, options: Options) -> PathStop:
    """The best stop on the path of λ4, or the groups that a given λ4 holds together."""
    if (strength := options.group_fusion) is None:
        path = fusion_path(genes, start, "group_fusion")
        best = min(path, key=lambda stop: stop.fit.criterion())
        if best.fit is start:
            return best
        partition, objective, strength = best.fit.partition, start.objective, best.strength
    else:
        objective = replace(start.objective, group_fusion=strength)
        partition = NestedPartition(
            start.posterior.memberships, start.step.groups_held_by(objective)
        )
    return PathStop(_with_networks(partition, genes, objective, options.edge_penalty), strength)
