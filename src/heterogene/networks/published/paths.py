"""The line searches: one penalty moves while the others stand still."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import squareform

from heterogene.networks.penalties import Penalty
from heterogene.networks.published.em import Cohort, Fit, iterate, iterate_to_rest
from heterogene.networks.published.objective import Objective, group_distances, subgroup_distances
from heterogene.networks.published.start import Partition

Fusion = Literal["subgroup_fusion", "group_fusion"]
_DISTANCES = {"subgroup_fusion": subgroup_distances, "group_fusion": group_distances}

# Pulls on the closest pair, as multiples of its distance: from too weak to fuse it, to ample.
_PULLS = np.geomspace(1e-3, 1e3, 21)
_REFIT_ITERATIONS = 10

# In standard errors. AIC wants an edge from √2 up, so nothing below the weakest can be real.
_FIRST_THRESHOLD = 2.0
_WEAKEST_THRESHOLD = 1.0
_THRESHOLD_RATIO = 1.15


@dataclass(frozen=True)
class Stop:
    """A refitted model on a fusion path, with the strength at which its last merger took place."""

    fit: Fit
    strength: float


def _strength_for(pull: float, distance: float, penalty: Penalty) -> float:
    """The λ at which p′(distance, λ) is `pull`."""

    def excess(strength: float) -> float:
        return float(penalty.slope(np.array(distance), strength)) - pull

    return float(brentq(excess, 0, 2 * (distance + pull)))


def fusion_path(cohort: Cohort, fit: Fit, fusion: Fusion) -> Iterator[Stop]:
    """Raise a fusion penalty until something merges, refit without it, and so on down to one."""
    yield Stop(fit, 0.0)
    while len(distances := _DISTANCES[fusion](fit.model)) > 1:
        closest = max(squareform(distances, checks=False).min(), 1e-6)
        step = fit.step
        for pull in closest * _PULLS:
            strength = _strength_for(pull, closest, fit.objective.penalty)
            change: dict[str, Any] = {fusion: strength}
            objective = replace(fit.objective, **change)
            step = step.pulled(objective)
            if merger := step.merger(objective):
                break
        else:
            return
        partition = merger.applied_to(fit.posterior.memberships)
        fit = iterate_to_rest(cohort, partition, fit.objective, _REFIT_ITERATIONS)
        yield Stop(fit, strength)


def without_needless_subgroups(cohort: Cohort, fit: Fit, charge: float) -> Fit:
    """Dissolve the smallest subgroup for as long as that lowers the criterion.

    Fusion can miss it: its estimates are noisy, and so they lie far from all the others.
    """
    while len(counts := fit.partition.counts) > 1:
        rest = fit.partition.keeping(np.arange(len(counts)) != counts.argmin())
        fewer = iterate_to_rest(cohort, rest, fit.objective, _REFIT_ITERATIONS)
        if fewer.criterion(charge) >= fit.criterion(charge):
            break
        fit = fewer
    return fit


def _edge_penalty_unit(partition: Partition) -> float:
    """The λ2 that drops a typical subgroup's edges below about one standard error."""
    counts = partition.counts
    group_sizes = np.bincount(partition.group_of)[partition.group_of]
    return float(np.sqrt(counts / group_sizes).mean() / (2 * counts.sum()))


def search_edge_penalty(partition: Partition, cohort: Cohort, objective: Objective) -> Fit:
    """Walk along λ2, in whichever direction, for as long as the criterion falls."""
    unit = _edge_penalty_unit(partition)

    def at(threshold: float) -> Fit:
        return iterate(cohort, partition, replace(objective, edge_penalty=threshold * unit))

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
