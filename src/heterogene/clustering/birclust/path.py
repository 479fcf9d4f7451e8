"""The centroids as one penalty grows (Figure 1)."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from heterogene.clustering.birclust.centroids import Penalties, solve_centroids
from heterogene.clustering.scaled import ScaledMatrix
from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import cluster_means, one_hot

_N_VALUES = 60
_N_STRONG_GENES, _N_WEAK_GENES = 4, 2


@dataclass(frozen=True)
class SolutionPath:
    """BiRClust at T values of one penalty, with the others and the samples' centroids held.

    Attributes
    ----------
    penalty : "fusion" (λ2) or "gene" (λ3).
    values : (T,) the penalty, increasing.
    genes : (G,) column numbers: the strongest genes, then the weakest.
    centres : (T, K, G) each centroid, about the gene's mean. Merged centroids coincide.
    n_clusters, n_genes : (T,) the numbers of clusters and of selected genes.
    chosen : the penalty of the fit.
    """

    penalty: str
    values: Floats
    genes: Ints
    centres: Floats
    n_clusters: Ints
    n_genes: Ints
    chosen: float


def trace_path(
    matrix: ScaledMatrix, parts: Ints, weights: Floats, fitted: Penalties, penalty: str
) -> SolutionPath:
    """From no penalty to one that leaves a single cluster."""
    sums = one_hot(parts).T @ matrix.values
    exits = np.linalg.norm(sums, axis=0) / weights
    order = np.argsort(-exits)
    genes = np.append(order[:_N_STRONG_GENES], order[_N_STRONG_GENES:][-_N_WEAK_GENES:])

    fit_at = partial(solve_centroids, parts, sums, weights)
    ramp = np.linspace(0, 1.1, _N_VALUES)
    if penalty == "fusion":
        widest = fit_at(replace(fitted, threshold=0)).merge_thresholds.max(initial=fitted.threshold)
        steps = [replace(fitted, threshold=threshold) for threshold in widest * ramp]
    else:
        # The cube spreads the genes' exits, since λ3 grows as the cube of their effects.
        steps = [replace(fitted, gene=gene) for gene in exits.max() * ramp**3]

    centres, n_clusters, n_genes = [], [], []
    for penalties in steps:
        fit = fit_at(penalties)
        n_clusters.append(fit.count_at(penalties.threshold))
        n_genes.append(len(fit.genes))
        shown = fit.on_all_genes(len(weights))[:, genes]
        merged = cluster_means(shown[parts], fit.labels(n_clusters[-1]))
        centres.append(merged[fit.cluster_of(n_clusters[-1])] * matrix.unit)

    def value(penalties: Penalties) -> float:
        on_input = penalties.rescaled(matrix.unit)
        return on_input.coupling * on_input.threshold if penalty == "fusion" else on_input.gene

    values = np.array([value(penalties) for penalties in steps])
    counts = np.array(n_clusters), np.array(n_genes)
    return SolutionPath(penalty, values, genes, np.array(centres), *counts, value(fitted))
