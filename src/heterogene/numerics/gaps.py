"""Distinct or graded: whether a real gap lies between two sets of samples.

Each sample is placed on the line between the two sets, as learnt without it. A population with one
mode is nowhere thinner than on both sides, so a gap is a stretch of that line with too few samples.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import bdtr

from heterogene.core.arrays import Floats, Ints, Mask

GAP_LEVEL = 0.02
# A gap is thinner than this share of both its flanks. Bent gradients have shallower dips.
_DEPTH = 0.6
# Of the largest variance within the sets. A freer line would bend a gradient into a step.
_RIDGE = 0.1
_FLANKS = np.array([[0, 1], [0.1, 0.9], [0.25, 0.75], [0, 0.5], [0.5, 1]])
_EDGES = 11
_NEIGHBOURS = 10
_FAR, _TOO_FEW = 6.0, 7


@dataclass(frozen=True)
class Merge:
    """Two sets of clusters, and whether a gap parts them.

    Their `distance` is that of their centres across a gap, and else in standard deviations.
    """

    first: frozenset[int]
    second: frozenset[int]
    distance: float
    is_gap: bool


def positions(Z: Floats, side: Mask) -> Floats:
    """Each sample's place on the ridge discriminant of the others; higher towards `side`."""
    centred, target = Z - Z.mean(axis=0), side - side.mean()
    residuals = Z - np.where(side[:, None], Z[side].mean(axis=0), Z[~side].mean(axis=0))
    scatter = centred.T @ centred
    ridge = (
        _RIDGE * np.linalg.eigvalsh(residuals.T @ residuals)[-1] + 1e-9 * scatter.trace() + 1e-300
    )
    solved = np.linalg.solve(scatter + ridge * np.eye(len(scatter)), centred.T)
    leverages = np.einsum("ij,ji->i", centred, solved) + 1 / len(Z)
    fitted = centred @ (solved @ target)
    return np.asarray((fitted - leverages * target) / np.maximum(1 - leverages, 1e-12))


def _valley_p_value(places: Floats, side: Mask, depth: float) -> float:
    """The least binomial p-value for a stretch between the sides being thinner than both flanks."""
    low, high = np.median(places[~side]), np.median(places[side])
    if high <= low:
        return 1.0
    ordered, edges = np.sort(places), np.linspace(low, high, _EDGES + 2)[1:-1]
    start, end = edges[np.array(np.triu_indices(_EDGES, 1))]
    inside = np.searchsorted(ordered, end) - np.searchsorted(ordered, start)
    left, right = (np.quantile(places[own], _FLANKS.T)[..., None] for own in (~side, side))
    p_values = []
    for first, last in (
        (left[0], np.minimum(left[1], start)),
        (np.maximum(right[0], end), right[1]),
    ):
        # Less one, as a flank ends on a sample.
        beside = np.searchsorted(ordered, last, "right") - np.searchsorted(ordered, first) - 1
        share = depth * (end - start) / (depth * (end - start) + np.maximum(last - first, 0))
        p_values.append(bdtr(inside, inside + np.maximum(beside, 0), share).min(axis=0))
    return float(np.maximum(*p_values).min())


def _near_the_border(Z: Floats, side: Mask) -> Mask:
    """The quarter of each side that is nearest to the other, or all of a small side."""
    near = np.zeros(len(Z), dtype=bool)
    for own in (side, ~side):
        across = np.sort(cdist(Z[own], Z[~own], "sqeuclidean"))[:, :_NEIGHBOURS].mean(axis=1)
        within = np.sort(cdist(Z[own], Z[own], "sqeuclidean"))[:, 1 : _NEIGHBOURS + 1].mean(axis=1)
        count = max(2 * _NEIGHBOURS, own.sum() // 4)
        near[np.flatnonzero(own)[np.argsort(across - within)[:count]]] = True
    return near


def separation(Z: Floats, side: Mask) -> tuple[float, bool]:
    """How many standard deviations lie between the two sides, and whether a gap does."""
    if min(side.sum(), (~side).sum()) < 3:
        return 0.0, False
    places = positions(Z, side)
    spread = (places[side].std() + places[~side].std()) / 2
    distance = float((places[side].mean() - places[~side].mean()) / max(spread, 1e-12))
    if _valley_p_value(places, side, _DEPTH) >= GAP_LEVEL:
        return distance, False
    # The ends of a curved gradient pile up on any straight line, but its middle is straight.
    near = _near_the_border(Z, side)
    # Large sides would show even the slight bend that is left there, so more is asked of them.
    level = GAP_LEVEL * min(1, 4 * _NEIGHBOURS / min(side.sum(), (~side).sum()))
    return distance, bool(_valley_p_value(positions(Z[near], side[near]), side[near], 1) < level)


def merge_order(Z: Floats, labels: Ints) -> list[Merge]:
    """Join clusters two at a time: the graded ones first, and among those the closest."""

    satellites: set[int] = set()

    @cache
    def compare(first: frozenset[int], second: frozenset[int]) -> Merge:
        rows = np.isin(labels, list((first | second) - satellites))
        pair, side = Z[rows], np.isin(labels[rows], list(first))
        distance = np.linalg.norm(pair[side].mean(axis=0) - pair[~side].mean(axis=0))
        deviations, is_gap = separation(pair, side)
        return Merge(first, second, float(distance) if is_gap else deviations, is_gap)

    parts, merges = [frozenset([int(label)]) for label in np.unique(labels)], []
    while len(parts) > 1:
        pairs = (compare(*pair) for pair in combinations(parts, 2))
        merges.append(best := min(pairs, key=lambda merge: (merge.is_gap, merge.distance)))
        # A far speck is too small to show its gap, but would fill the gaps of the part it joins.
        size, smaller = min(
            (np.isin(labels, list(side)).sum(), sorted(side)) for side in (best.first, best.second)
        )
        if not best.is_gap and best.distance > _FAR and size < _TOO_FEW:
            satellites.update(smaller)
        parts = [part for part in parts if part not in (best.first, best.second)]
        parts.append(best.first | best.second)
    return merges


def distinct_parts(Z: Floats, labels: Ints) -> Ints:
    """The part that each cluster, numbered from 0, lies in once the graded ones are joined."""
    parts = np.arange(labels.max() + 1)
    for merge in merge_order(Z, labels):
        if merge.is_gap:
            break
        parts[list(merge.first | merge.second)] = min(merge.first | merge.second)
    return np.asarray(np.unique(parts, return_inverse=True)[1])
