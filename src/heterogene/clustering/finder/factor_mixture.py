"""A t mixture on a few genes: one shared factor, and each cluster's own gene variances."""

from collections.abc import Iterator

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import cluster_means
from heterogene.numerics.mixtures import EMPTY, StudentMixture, follow_em, student_e_step

_PRIOR_SAMPLES = 4  # how hard each cluster's variances are pulled to the pooled ones
_VARIANCE_FLOOR = 1e-3  # of the gene's total variance


def fit_factor_mixture(Y: Floats, start: Ints) -> StudentMixture:
    """EM on centred genes, with the scale matrices λλᵀ + diag(ψ_k).

    The log-likelihood includes the prior on ψ, which is 0 when the clusters' variances agree.
    """
    return follow_em(_em_steps(Y, start))


def _em_steps(Y: Floats, start: Ints) -> Iterator[StudentMixture]:
    n, width = Y.shape
    labels = np.unique(start, return_inverse=True)[1]
    # A gene can be constant in a resample.
    floor = _VARIANCE_FLOOR * np.maximum(Y.var(axis=0), 1e-12)
    sizes, means = np.bincount(labels).astype(float), cluster_means(Y, labels)
    loadings, pooled = _first_factor(Y - means[labels], floor)
    variances = np.tile(pooled, (len(sizes), 1))
    while True:
        # By Woodbury's identity, no matrix is inverted. Arrays are (K, n) or (K, n, genes).
        residuals = Y - means[:, None]
        squares = residuals**2
        factor_precision = 1 + (loadings**2 / variances).sum(axis=1, keepdims=True)
        factors = (residuals @ (loadings / variances)[..., None])[..., 0] / factor_precision
        distances = (squares @ (1 / variances)[..., None])[..., 0] - factors**2 * factor_precision
        log_determinants = np.log(variances).sum(axis=1, keepdims=True) + np.log(factor_precision)
        offsets = np.log(sizes / n) - log_determinants[:, 0] / 2
        posterior = student_e_step(distances.T, offsets, width)
        prior = _PRIOR_SAMPLES / 2 * (1 - np.log(variances / pooled) - pooled / variances).sum()
        scales = np.outer(loadings, loadings) + variances[..., None] * np.eye(width)
        yield StudentMixture(
            sizes / n, means, scales, posterior.memberships, posterior.log_likelihood + prior
        )

        weights = posterior.discounted.T
        sizes = posterior.memberships.sum(axis=0) + EMPTY
        power = (weights * factors**2).sum(axis=1, keepdims=True) + sizes[
            :, None
        ] / factor_precision
        products = ((weights * factors)[:, None] @ residuals)[:, 0]
        loadings = (products / variances).sum(axis=0) / (power / variances).sum(axis=0)
        scatter = (weights[:, None] @ squares)[:, 0] - 2 * loadings * products + loadings**2 * power
        pooled = np.maximum(scatter.sum(axis=0) / n, floor)
        variances = (scatter + _PRIOR_SAMPLES * pooled) / (sizes[:, None] + _PRIOR_SAMPLES)
        means = weights @ Y / (weights.sum(axis=1, keepdims=True) + EMPTY)


def _first_factor(residuals: Floats, floor: Floats) -> tuple[Floats, Floats]:
    """Starting loadings and variances, from the leading component of the correlations."""
    total = np.maximum(residuals.var(axis=0), floor)
    standard = residuals / np.sqrt(total)
    values, vectors = np.linalg.eigh(standard.T @ standard / len(standard))
    loadings = vectors[:, -1] * np.sqrt(max(values[-1] - 1, 0.01) * total)
    return loadings, np.maximum(total - loadings**2, total / 10)
