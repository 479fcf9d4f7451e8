"""The nested Gaussian mixture: its E-step, the statistics of an M-step, and their likelihood."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import blas

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import one_hot
from heterogene.networks.linalg import (
    cholesky,
    combine,
    diagonals,
    inverse,
    invert,
    outer,
    sandwich,
)
from heterogene.networks.model import NestedModel
from heterogene.numerics.mixtures import Posterior

# Real genes pile up at zero within a class, where the likelihood would be unbounded.
VARIANCE_FLOOR = 0.01
# Skipping samples that are all but certainly elsewhere makes the statistics cost n p², not K n p².
NEGLIGIBLE_MEMBERSHIP = 1e-8


def log_gaussian(X: Floats, mean: Floats, precision: Floats) -> Floats:
    """log N(x_i; mean, precision⁻¹) for each row of X."""
    factor = cholesky(precision)
    whitened = blas.dtrmm(1.0, factor, (X - mean).T, lower=True, trans_a=True, overwrite_b=True)
    distances: Floats = np.einsum("ji,ji->i", whitened, whitened)
    constant = float(np.log(factor.diagonal()).sum() - len(mean) * np.log(2 * np.pi) / 2)
    return constant - distances / 2


def e_step(X: Floats, model: NestedModel, allowed: Floats | None = None) -> Posterior:
    """Each sample's membership probabilities and log-density.

    `allowed` is (n, K), with zeros where a sample is known not to be in a subgroup.
    """
    pairs = zip(model.means, model.precisions, strict=True)
    log_densities = np.column_stack([log_gaussian(X, *pair) for pair in pairs])
    if allowed is not None:
        log_densities[allowed == 0] = -np.inf
    return Posterior.from_log_joint(log_densities + np.log(model.weights))


def marginal_e_step(X: Floats, model: NestedModel) -> Posterior:
    """The E-step from those genes of each sample that are not NaN."""
    log_joint = np.tile(np.log(model.weights), (len(X), 1))
    patterns, pattern_of = np.unique(~np.isnan(X), axis=0, return_inverse=True)
    for index in np.flatnonzero(patterns.any(axis=1)):
        genes, rows = patterns[index], pattern_of == index
        precisions = inverse(model.covariances[:, genes][:, :, genes])
        for k, precision in enumerate(precisions):
            log_joint[rows, k] += log_gaussian(X[rows][:, genes], model.means[k, genes], precision)
    return Posterior.from_log_joint(log_joint)


@dataclass(frozen=True)
class Statistics:
    """Soft counts n_k (K,), weighted means (K, p) and covariances S_k (K, p, p) about them."""

    counts: Floats
    means: Floats
    covariances: Floats

    @property
    def weights(self) -> Floats:
        """π_k = n_k / n, equation (4.3)."""
        return self.counts / float(self.counts.sum())

    @cached_property
    def regular_covariances(self) -> Floats:
        """S_k with one more sample's worth of independent noise, which makes it invertible."""
        covariances = self.covariances.copy()
        diagonals(covariances)[...] *= 1 + 1 / self.counts[:, None]
        return covariances

    def covariances_about(self, means: Floats) -> Floats:
        """The weighted covariances about other (such as penalised) means."""
        return self.covariances + outer(self.means - means)

    def merged(self, merged_into: Ints) -> Self:
        """The statistics after component k has become part of component `merged_into[k]`."""
        counts = one_hot(merged_into).T * self.counts
        shares = counts / counts.sum(axis=1, keepdims=True)
        means = shares @ self.means
        spreads = self.covariances_about(means[merged_into])
        return type(self)(counts.sum(axis=1), means, combine(shares, spreads))


def sufficient_statistics(X: Floats, memberships: Floats) -> Statistics:
    """The statistics of standardised genes, with every variance raised to `VARIANCE_FLOOR`.

    No column of `memberships` may be all zero.
    """
    counts = memberships.sum(axis=0)
    means = memberships.T.astype(X.dtype) @ X / counts[:, None]
    covariances = np.empty((len(counts), X.shape[1], X.shape[1]))
    for k, weights in enumerate(memberships.T):
        members = weights > NEGLIGIBLE_MEMBERSHIP
        weighted = X[members]
        weighted -= means[k].astype(X.dtype)
        weighted *= np.sqrt(weights[members] / counts[k]).astype(X.dtype)[:, None]
        covariances[k] = weighted.T @ weighted
    np.maximum(diagonals(covariances), VARIANCE_FLOOR, out=diagonals(covariances))
    return Statistics(counts, means, covariances)


@dataclass(frozen=True)
class NetworkLikelihood:
    """The negative log-likelihood ½ Σ_k n_k (log det Σ_k + tr S_k Σ_k⁻¹) at one point.

    `components` are the inverse networks (A = Θ⁻¹ and B = Φ⁻¹), `members` is the (K, M) matrix
    `model.membership(tree)`, and `scatters` are the S_k, about the model's means.
    """

    components: Floats
    members: Floats
    counts: Floats
    scatters: Floats
    precisions: Floats
    loss: float

    @classmethod
    def at(cls, components: Floats, members: Floats, counts: Floats, scatters: Floats) -> Self:
        inverted = invert(combine(members, components))
        traces = np.einsum("kij,kij->k", inverted.inverses, scatters)
        loss = float(counts @ (inverted.log_dets + traces)) / 2
        return cls(components, members, counts, scatters, inverted.inverses, loss)

    @property
    def node_counts(self) -> Floats:
        """The soft number of samples under each node, (M,)."""
        return self.counts @ self.members

    def gradient(self) -> Floats:
        """The gradient for each network: ½ A (Σ_k n_k R_k) A, with R_k = W_k S_k W_k − W_k."""
        residuals = self.precisions @ self.scatters @ self.precisions
        residuals -= self.precisions
        return sandwich(self.components, combine(self.members.T * self.counts / 2, residuals))

    def inner_em_step(self) -> Floats:
        """The next `components` of the inner EM: A + A (Σ_k n_k R_k / Σ_k n_k) A."""
        return self.components + 2 * self.gradient() / self.node_counts[:, None, None]
