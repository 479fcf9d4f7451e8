"""A mixture of t distributions that share one full covariance, fitted by EM."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from heterogene.core.arrays import Floats, Ints
from heterogene.core.kernels import kernel
from heterogene.core.labels import one_hot

DEGREES_OF_FREEDOM = 8.0
MAX_ITERATIONS = 100
TOLERANCE = 0.02  # of the total log-likelihood
EMPTY = 1e-12  # the size of a cluster that has lost its samples
_RIDGE = 1e-4  # of each component's total variance; it keeps the covariance invertible


@dataclass(frozen=True)
class Mixture:
    """K multivariate t distributions in d dimensions, and the (n, K) memberships of the samples."""

    weights: Floats
    means: Floats
    scales: Floats  # (K, d, d)
    memberships: Floats
    log_likelihood: float

    @property
    def labels(self) -> Ints:
        labels: Ints = self.memberships.argmax(axis=1)
        return labels

    @property
    def bic(self) -> float:
        """On the scale of the log-likelihood, so higher is better. Scales are not counted."""
        n_clusters, width = self.means.shape
        parameters: int = n_clusters * (width + 1)
        return self.log_likelihood - parameters / 2 * math.log(len(self.memberships))

    @property
    def whitening(self) -> Floats:
        """The matrix that makes the average cluster round."""
        pooled = np.tensordot(self.weights, self.scales, 1)
        whitening: Floats = np.linalg.inv(np.linalg.cholesky(pooled)).T
        return whitening


def fit_mixture(Z: Floats, start: Ints, max_iterations: int = MAX_ITERATIONS) -> Mixture:
    """EM on the centred scores Z from a partition. One iteration just describes the partition."""
    memberships = one_hot(np.unique(start, return_inverse=True)[1])
    pulls = memberships.copy()
    Z = np.ascontiguousarray(Z, dtype=np.float64)
    ridge = _RIDGE * np.einsum("ij,ij->j", Z, Z) / len(Z)
    ridge += 1e-5 * ridge.max() + 1e-100
    previous = -np.inf
    for _ in range(max_iterations):
        weights, means, scale = _m_step(Z, memberships, pulls, ridge)
        whitening = dtrtri(dpotrf(scale)[0])[0]
        log_likelihood = _e_step(Z @ whitening, weights, means @ whitening, memberships, pulls)
        log_likelihood += len(Z) * (np.log(whitening.diagonal()).sum() + log_normaliser(Z.shape[1]))
        if log_likelihood < previous + TOLERANCE:
            break
        previous = log_likelihood
    scales = np.broadcast_to(scale, (len(weights), *scale.shape))
    return Mixture(weights, means, scales, memberships, log_likelihood)


def log_normaliser(width: int) -> float:
    """The log-density of the standard t distribution at its centre."""
    return (
        math.lgamma((DEGREES_OF_FREEDOM + width) / 2)
        - math.lgamma(DEGREES_OF_FREEDOM / 2)
        - width / 2 * math.log(DEGREES_OF_FREEDOM * math.pi)
    )


@kernel(fastmath=True)
def _e_step(
    whitened: Floats, weights: Floats, means: Floats, memberships: Floats, pulls: Floats
) -> float:
    """Fill in the memberships, and `pulls`, which also discount far samples.

    Returns the log-likelihood without its constant.
    """
    n, width = whitened.shape
    power = (DEGREES_OF_FREEDOM + width) / 2
    total = 0.0
    for i in range(n):
        nearest = 1e300
        for k in range(len(weights)):
            distance = 0.0
            for j in range(width):
                distance += (whitened[i, j] - means[k, j]) ** 2
            pulls[i, k] = 1 + distance / DEGREES_OF_FREEDOM
            nearest = min(nearest, pulls[i, k])
        density = 0.0
        for k in range(len(weights)):
            memberships[i, k] = weights[k] * (nearest / pulls[i, k]) ** power
            density += memberships[i, k]
        total += math.log(density) - power * math.log(nearest)
        for k in range(len(weights)):
            memberships[i, k] /= density
            pulls[i, k] = memberships[i, k] * 2 * power / (DEGREES_OF_FREEDOM * pulls[i, k])
    return total


@kernel(fastmath=True)
def _m_step(
    Z: Floats, memberships: Floats, pulls: Floats, ridge: Floats
) -> tuple[Floats, Floats, Floats]:
    """The weights, the means and the scale matrix."""
    n, width = Z.shape
    n_clusters = memberships.shape[1]
    weights, masses = np.full(n_clusters, EMPTY), np.full(n_clusters, EMPTY)
    means, scale = np.zeros((n_clusters, width)), np.zeros((width, width))
    total_pull = 0.0
    for i in range(n):
        pull = 0.0
        for k in range(n_clusters):
            weights[k] += memberships[i, k] / n
            masses[k] += pulls[i, k]
            pull += pulls[i, k]
            for j in range(width):
                means[k, j] += pulls[i, k] * Z[i, j]
        total_pull += pull
        for a in range(width):
            for b in range(width):
                scale[a, b] += pull * Z[i, a] * Z[i, b]
    for k in range(n_clusters):
        for j in range(width):
            means[k, j] /= masses[k]
    for a in range(width):
        for b in range(width):
            for k in range(n_clusters):
                scale[a, b] -= masses[k] * means[k, a] * means[k, b]
            # Dividing by the pulls, not by n, has the same fixed point and gets there sooner.
            scale[a, b] /= total_pull
        scale[a, a] += ridge[a]
    return weights, means, scale
