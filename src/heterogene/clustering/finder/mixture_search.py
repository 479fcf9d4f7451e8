"""Subtypes by likelihood, for cohorts that are a few components plus independent noise."""

from functools import partial

import numpy as np

from heterogene.clustering.finder.factor_mixture import fit_factor_mixture
from heterogene.clustering.finder.mixture_path import (
    FitMixture,
    best_by_bic,
    mixture_path,
    quick_partition,
    refitted_path,
)
from heterogene.clustering.finder.probes import SMALLEST_SUBTYPE
from heterogene.clustering.finder.screening import MAIN_PANEL, informative, leave_only_noise
from heterogene.clustering.finder.search import Search
from heterogene.clustering.finder.space import Space
from heterogene.core.arrays import Floats, Ints
from heterogene.numerics.components import components_above_noise
from heterogene.numerics.kmeans import kmeans
from heterogene.numerics.mixtures import StudentMixture, fit_mixture

_FEW_GENE_COMPONENTS, _MOST_COMPONENTS = 10, 25
_SAMPLES_PER_COMPONENT = 4
_CHANCE_GENES = 3  # as many can pass the screen by luck
_FEW_GENES = 50
_SHARPNESS = 2.0


def adequate_genes(Y: Floats, pool: Ints) -> Ints | None:
    """The genes whose components leave only noise in the pool, if any do."""
    passed = informative(Y[:, pool])
    most = _most_components(len(Y))

    if _CHANCE_GENES < passed.sum() <= _FEW_GENES and leave_only_noise(Y, pool, pool[passed], most):
        return pool[passed]
    genes = pool[passed | (np.arange(len(pool)) < MAIN_PANEL)]
    count = components_above_noise(Y[:, genes], most)
    if count < most and leave_only_noise(Y, pool, genes, count + 1):
        return genes
    # The components of so few genes leave nothing out.
    return pool if len(pool) < 2 * _FEW_GENE_COMPONENTS else None


def search_by_mixture(Y: Floats, genes: Ints, largest: int, required: int, seed: int) -> Search:
    """Mixtures of up to `largest` clusters. It may stop early, but not before `required`."""
    most = _most_components(len(Y))
    width = components_above_noise(Y[:, genes], most) + 2
    if len(genes) <= 2 * _FEW_GENE_COMPONENTS:  # too few to tell where the noise begins
        width = max(width, _FEW_GENE_COMPONENTS)
    space = Space.of_components(Y, genes, min(most, width))
    fit: FitMixture = fit_mixture
    path = mixture_path(space.project(Y), largest, seed)

    if 2 < len(genes) <= min(_FEW_GENES, len(Y) / _SAMPLES_PER_COMPONENT):
        refits = refitted_path(fit_factor_mixture, Y[:, genes], path, required, seed)
        best = refits[best_by_bic(refits)]
        if _beats_full_covariance(best, Y[:, genes]):
            space, fit, path = Space.of_genes(genes), fit_factor_mixture, refits

    Z = space.project(Y)
    # A few stray samples raise the likelihood too, but are not a subtype.
    sound = {k: mixture for k, mixture in path.items() if k == 1 or _subtype_count(mixture) > 1}
    return Search(
        method="mixture",
        score_name="bic",
        partitions={k: _exactly(k, mixture, Z, seed) for k, mixture in path.items()},
        scores={k: mixture.bic - path[1].bic for k, mixture in path.items()},
        best=path[best_by_bic(sound)].labels,
        space=space,
        fit=fit,
        recluster=partial(_recluster, fit, Z),
    )


def has_sharp_peak(search: Search) -> bool:
    """Whether the last cluster that BIC accepts gains far more than the next ones would.

    Where the gains only dwindle, the mixture is tiling gradients, and its K means little.
    """
    k = max(search.scores, key=search.scores.__getitem__)
    if k == 1 or search.fit is fit_factor_mixture:  # that model has passed a check of its own
        return True
    # BIC charges this for each cluster; chance alone gains about half of it.
    charge = (search.space.loadings.shape[1] + 1) / 2 * np.log(len(search.best))
    gains = np.diff(list(search.scores.values())) + charge
    later = gains[k - 1 : k + 1]
    return bool(gains[k - 2] > _SHARPNESS * (later.mean() if len(later) else charge))


def _most_components(n_samples: int) -> int:
    return max(1, min(_MOST_COMPONENTS, n_samples // _SAMPLES_PER_COMPONENT))


def _beats_full_covariance(factor_mixture: StudentMixture, Y: Floats) -> bool:
    n, p = Y.shape
    extra_parameters = p * (p + 1) / 2 - 2 * p
    full = fit_mixture(Y, factor_mixture.labels)
    return bool(factor_mixture.bic > full.bic - extra_parameters / 2 * np.log(n))


def _exactly(n_clusters: int, mixture: StudentMixture, Z: Floats, seed: int) -> Ints:
    """Where the data has fewer clusters, EM may leave one without samples."""
    complete = len(np.unique(mixture.labels)) == n_clusters
    return mixture.labels if complete else kmeans(Z, n_clusters, seed).labels


def _subtype_count(mixture: StudentMixture) -> int:
    return int((np.bincount(mixture.labels) >= SMALLEST_SUBTYPE).sum())


def _recluster(fit: FitMixture, Z: Floats, rows: Ints, n_clusters: int, seed: int) -> Ints:
    return quick_partition(fit, Z[rows], n_clusters, seed)
