"""The E-step of mixtures with Student's tails, and such a mixture with one shared covariance."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import gammaln

from heterogene.core.arrays import Floats, Ints
from heterogene.core.kernels import kernel
from heterogene.core.labels import one_hot
from heterogene.numerics.stopping import capped, run_em

DEGREES_OF_FREEDOM = 8.0
_MAX_STEPS = 100
_TOLERANCE = 0.02  # of the total log-likelihood
EMPTY = 1e-12  # the size of a cluster that has lost its samples
_RIDGE = 1e-4  # of each component's total variance; it keeps the covariance invertible


@dataclass(frozen=True)
class Posterior:
    """The (n, K) membership probabilities L_ik, and the (n,) log-densities of the samples."""

    memberships: Floats
    log_densities: Floats

    @classmethod
    def from_log_joint(cls, log_joint: Floats) -> Self:
        """From the (n, K) values of log π_k f_k(x_i)."""
        peak = log_joint.max(axis=1, keepdims=True)
        joint = np.exp(log_joint - peak)
        total = joint.sum(axis=1, keepdims=True)
        return cls(joint / total, (peak + np.log(total)).ravel())

    @property
    def log_likelihood(self) -> float:
        return float(self.log_densities.sum())

    @property
    def labels(self) -> Ints:
        return np.asarray(self.memberships.argmax(axis=1))


@dataclass(frozen=True)
class StudentPosterior(Posterior):
    """Also the (n, K) log π_k f_k(x_i), and the memberships times their `tail_weights`."""

    log_joint: Floats
    discounted: Floats


@dataclass(frozen=True)
class StudentMixture:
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


def log_student(distances: Floats, freedom: Floats | float, width: int) -> Floats:
    """The log-density of Student's t with a unit scale matrix, at squared `distances`."""
    power = (freedom + width) / 2
    peak = gammaln(power) - gammaln(freedom / 2) - width / 2 * np.log(freedom * np.pi)
    return np.asarray(peak - power * np.log1p(distances / freedom))


def tail_weights(distances: Floats, freedom: Floats | float, width: int) -> Floats:
    """How much a sample at each squared distance counts in an M-step."""
    return (freedom + width) / (freedom + distances)


def student_e_step(
    distances: Floats, offsets: Floats, width: int, freedom: float = DEGREES_OF_FREEDOM
) -> StudentPosterior:
    """From (n, K) squared Mahalanobis distances, and each cluster's log π − ½ log det."""
    return StudentPosterior(*_e_step(np.ascontiguousarray(distances), offsets, width, freedom))


def follow_em(mixtures: Iterator[StudentMixture], n_steps: int | None = None) -> StudentMixture:
    """Follow EM's successive mixtures to convergence or, for a rough answer, for `n_steps`."""
    return run_em(
        mixtures,
        lambda before, after: after.log_likelihood < before.log_likelihood + _TOLERANCE,
        range(n_steps) if n_steps else capped(_MAX_STEPS, "The mixture of the clusters"),
    )


def fit_mixture(Z: Floats, start: Ints, n_steps: int | None = None) -> StudentMixture:
    """EM on the centred scores Z from a partition. One step just describes the partition."""
    return follow_em(_em_steps(np.ascontiguousarray(Z, dtype=np.float64), start), n_steps)


def _em_steps(Z: Floats, start: Ints) -> Iterator[StudentMixture]:
    memberships = discounted = one_hot(np.unique(start, return_inverse=True)[1])
    ridge = _RIDGE * np.einsum("ij,ij->j", Z, Z) / len(Z)
    ridge += 1e-5 * ridge.max() + 1e-100
    while True:
        weights, means, scale = _m_step(Z, memberships, discounted, ridge)
        whitening = dtrtri(dpotrf(scale)[0])[0]
        memberships, discounted, log_likelihood = _shared_e_step(Z, weights, means, whitening)
        scales = scale[None].repeat(len(weights), axis=0)
        yield StudentMixture(weights, means, scales, memberships, log_likelihood)


@kernel(fastmath=True)
def _shared_e_step(
    Z: Floats, weights: Floats, means: Floats, whitening: Floats
) -> tuple[Floats, Floats, float]:
    """The memberships, the discounted ones and the log-likelihood, under one scale matrix."""
    samples, centres = Z @ whitening, means @ whitening
    distances, offsets = np.zeros((len(Z), len(means))), np.log(weights)
    for j in range(Z.shape[1]):
        offsets += math.log(whitening[j, j])
    for i in range(len(Z)):
        for k in range(len(means)):
            for j in range(Z.shape[1]):
                distances[i, k] += (samples[i, j] - centres[k, j]) ** 2
    found = _e_step(distances, offsets, Z.shape[1], DEGREES_OF_FREEDOM)
    return found[0], found[3], found[1].sum()


@kernel(fastmath=True)
def _e_step(
    distances: Floats, offsets: Floats, width: int, freedom: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """`log_student`, `tail_weights` and Bayes' rule in one pass, as searches take many steps."""
    n, n_clusters = distances.shape
    power = (freedom + width) / 2
    peak = math.lgamma(power) - math.lgamma(freedom / 2) - width / 2 * math.log(freedom * math.pi)
    memberships, log_densities = np.empty((n, n_clusters)), np.empty(n)
    log_joint, discounted = np.empty((n, n_clusters)), np.empty((n, n_clusters))
    for i in range(n):
        largest, total = -1e300, 0.0
        for k in range(n_clusters):
            log_joint[i, k] = peak + offsets[k] - power * math.log(1 + distances[i, k] / freedom)
            largest = max(largest, log_joint[i, k])
        for k in range(n_clusters):
            memberships[i, k] = math.exp(log_joint[i, k] - largest)
            total += memberships[i, k]
        log_densities[i] = largest + math.log(total)
        for k in range(n_clusters):
            memberships[i, k] /= total
            discounted[i, k] = memberships[i, k] * 2 * power / (freedom + distances[i, k])
    return memberships, log_densities, log_joint, discounted


@kernel(fastmath=True)
def _m_step(
    Z: Floats, memberships: Floats, discounted: Floats, ridge: Floats
) -> tuple[Floats, Floats, Floats]:
    """The weights, the means and the scale matrix."""
    n, width = Z.shape
    n_clusters = memberships.shape[1]
    weights, masses = np.full(n_clusters, EMPTY), np.full(n_clusters, EMPTY)
    means, scale = np.zeros((n_clusters, width)), np.zeros((width, width))
    total = 0.0
    for i in range(n):
        share = 0.0
        for k in range(n_clusters):
            weights[k] += memberships[i, k] / n
            masses[k] += discounted[i, k]
            share += discounted[i, k]
            for j in range(width):
                means[k, j] += discounted[i, k] * Z[i, j]
        total += share
        for a in range(width):
            for b in range(width):
                scale[a, b] += share * Z[i, a] * Z[i, b]
    for k in range(n_clusters):
        for j in range(width):
            means[k, j] /= masses[k]
    for a in range(width):
        for b in range(width):
            for k in range(n_clusters):
                scale[a, b] -= masses[k] * means[k, a] * means[k, b]
            # Dividing by this total, not by n, has the same fixed point and gets there sooner.
            scale[a, b] /= total
        scale[a, a] += ridge[a]
    return weights, means, scale
