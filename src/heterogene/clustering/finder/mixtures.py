"""Subtypes by likelihood, where a few components and independent noise are all that there is.

Votes go by distance, so they cannot see classes that lie side by side along a strong factor,
or that differ in their level.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from heterogene.clustering.finder.screening import MAIN_PANEL, informative, leave_only_noise
from heterogene.clustering.finder.working_set import FEW_GENES
from heterogene.core.arrays import Floats, Ints
from heterogene.numerics.components import components_above_noise, half_whitened, principal_axes
from heterogene.numerics.gaps import distinct_parts
from heterogene.numerics.kmeans import kmeans
from heterogene.numerics.merging import MOVES_TRIED, best_merge, ward_costs
from heterogene.numerics.mixtures import StudentMixture, fit_mixture
from heterogene.numerics.recurrence import Resample, draw_resample
from heterogene.numerics.standardising import standardise, unit_columns

_MOST_COMPONENTS = 25
_CHANCE_GENES = 3  # as many can pass the screen by luck
_SHORT_LIST = 50
# The share of the variance that lies in the samples' mean levels, which votes take out.
_MUCH_LEVEL = 0.1


@dataclass(frozen=True)
class Mixtures:
    """The best mixture's `labels`, on `axes` of the `genes`, and the `bic` of each K."""

    genes: Ints
    axes: Floats
    labels: Ints
    bic: dict[int, float]


def _most_components(n_samples: int) -> int:
    return max(1, min(_MOST_COMPONENTS, n_samples // 4))


def _screened(Y: Floats) -> list[Ints]:
    """The informative genes, if they are a short list; and those with the most variable ones."""
    passed = informative(Y)
    wider = np.flatnonzero(passed | (np.arange(len(passed)) < MAIN_PANEL))
    return (
        [np.flatnonzero(passed), wider] if _CHANCE_GENES < passed.sum() <= _SHORT_LIST else [wider]
    )


def adequate_genes(Y: Floats) -> Ints | None:
    """The genes whose components leave only noise in the others, if any do."""
    most, (*short, wider) = _most_components(len(Y)), _screened(Y)
    if short and leave_only_noise(Y, short[0], most):
        return short[0]
    count = components_above_noise(Y[:, wider], most)
    # The components of very few genes leave nothing out.
    if Y.shape[1] < FEW_GENES or (count < most and leave_only_noise(Y, wider, count + 1)):
        return wider
    return None


def trusted_mixture(Y: Floats, adequate: Ints | None, largest: int, seed: int) -> Mixtures | None:
    """The mixtures, if they see what votes cannot. `adequate` is the result of `adequate_genes`."""
    level_share = Y.mean(axis=1).var() / Y.var(axis=0).mean()
    if adequate is None and level_share < _MUCH_LEVEL:
        return None
    genes = _screened(Y)[-1] if adequate is None else adequate
    axes, path = _best_mixtures(Y[:, genes], largest, seed)
    bic = {k: mixture.bic - path[1].bic for k, mixture in path.items()}
    labels = np.unique(path[max(bic, key=bic.__getitem__)].labels, return_inverse=True)[1]
    # Where the model leaves more than noise, only gaps between all of its clusters vouch for it.
    is_trusted = _has_sharp_peak(path) and (
        adequate is not None or 0 < distinct_parts(Y[:, genes] @ axes, labels).max() == labels.max()
    )
    return Mixtures(genes, axes, labels, bic) if is_trusted else None


def _best_mixtures(Y: Floats, largest: int, seed: int) -> tuple[Floats, dict[int, StudentMixture]]:
    """The axes that rise above the noise, and on them a mixture of each K, by splits and merges."""
    most = _most_components(len(Y))
    width = components_above_noise(Y, most) + 2
    if Y.shape[1] <= FEW_GENES:  # too few to tell where the noise begins
        width = max(width, FEW_GENES // 2)
    axes = principal_axes(Y, min(most, width))
    Z = Y @ axes
    path = {1: fit_mixture(Z, np.zeros(len(Z), np.int64))}
    for k in range(2, largest + 1):
        path[k] = _best(Z, [*_fresh_starts(Z, k, seed), *_splits(Z, path[k - 1], seed)])
    # Subtypes that hide behind a gradient often appear only once the cohort is over-split.
    for k in range(largest - 1, 1, -1):
        if len(path[k + 1].weights) > k:
            merged = _merged(Z, path[k + 1])
            if len(merged.weights) == k and merged.log_likelihood > path[k].log_likelihood:
                path[k] = merged
    return axes, path


def _has_sharp_peak(path: dict[int, StudentMixture]) -> bool:
    """Whether the last cluster that BIC accepts gains twice what the next ones would.

    Where the gains only dwindle, the mixture is tiling a gradient, and its K means little.
    """
    k = max(path, key=lambda k: path[k].bic)
    gains = np.diff([mixture.log_likelihood for mixture in path.values()])
    charge = gains[0] - (path[2].bic - path[1].bic)
    return k == 1 or bool(
        gains[k - 2] > 2 * (gains[k - 1 : k + 1].mean() if k < len(path) else charge)
    )


def mixture_resample(seed: int, Y: Floats, largest: int) -> Resample:
    """The clusters of each K in one resample, whose genes are chosen again."""
    rows = draw_resample(len(Y), seed)
    drawn = standardise(Y[rows], per_gene=False).values
    drawn = drawn[:, drawn.any(axis=0)] if drawn.any() else np.eye(len(rows))
    path = _best_mixtures(drawn[:, _screened(drawn)[0]], largest, seed)[1]
    return Resample.of(rows, (mixture.labels for mixture in path.values()))


def _fresh_starts(Z: Floats, n_clusters: int, seed: int) -> list[Ints]:
    spaces = (Z, half_whitened(Z), unit_columns(Z[:, :n_clusters]))
    return [kmeans(space, n_clusters, seed, n_init=5).labels for space in spaces]


def _best(Z: Floats, starts: Iterable[Ints]) -> StudentMixture:
    return max(
        (fit_mixture(Z, start) for start in starts), key=lambda mixture: mixture.log_likelihood
    )


def _splits(Z: Floats, mixture: StudentMixture, seed: int) -> list[Ints]:
    """Partitions that halve one cluster, for the clusters where that explains the most."""
    whitened, labels = Z @ mixture.whitening, mixture.labels
    splits = []
    for cluster in np.unique(labels):
        rows = np.flatnonzero(labels == cluster)
        halves = kmeans(whitened[rows], 2, seed, n_init=5)
        split = labels.copy()
        split[rows[halves.labels == 1]] = len(mixture.weights)
        splits.append((whitened[rows].var(axis=0).sum() - halves.inertia / len(rows), split))
    splits.sort(key=lambda scored: -scored[0])
    return [split for _, split in splits[:MOVES_TRIED]]


def _merged(Z: Floats, mixture: StudentMixture) -> StudentMixture:
    """The best mixture with two clusters joined, of the pairs that Ward's criterion likes best."""
    costs, labels = ward_costs(mixture.means @ mixture.whitening, mixture.weights), mixture.labels
    return best_merge(costs, lambda into: fit_mixture(Z, into[labels]), lambda m: -m.log_likelihood)
