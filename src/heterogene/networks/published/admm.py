"""The networks' M-step, equation (4.6), with its penalties linearised."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from heterogene.core.arrays import Floats
from heterogene.networks.glasso import graphical_lasso
from heterogene.networks.linalg import diagonals, inverse
from heterogene.networks.published.fusion import FusionProx, FusionTerm

_MAX_ITERATIONS = 500
_IMBALANCE = 5


@dataclass(frozen=True)
class NetworkProblem:
    """Minimise Σ_m w_m/2 (tr S_m Z_m − log det Z_m) + Σ L ∘ |Z| + any fusion terms.

    `covariances` are the inner EM's S̃, `shares` are w_m = ñ_m / n, and `lasso_weights` are L.
    """

    covariances: Floats
    shares: Floats
    lasso_weights: Floats

    def solve_apart(self) -> Floats:
        """With no fusion term, each network is a graphical lasso of its own."""
        alphas = 2 * self.lasso_weights / self.shares[:, None, None]
        pairs = zip(self.covariances, alphas, strict=True)
        return np.array([graphical_lasso(S, alpha, tol=1e-3).precision for S, alpha in pairs])

    def solve_fused(
        self, terms: Sequence[FusionTerm], start: Floats, tolerance: float = 1e-3
    ) -> Floats:
        """The networks in `terms`, by ADMM from `start`; the others are returned as they are."""
        if not terms:
            return start
        coupled = sorted({m for term in terms for pair in term.pairs for m in pair})
        place = coupled.index
        local_terms = [
            replace(term, pairs=tuple((place(a), place(b)) for a, b in term.pairs))
            for term in terms
        ]
        prox = FusionProx(self.lasso_weights[coupled], local_terms)
        networks = start.copy()
        networks[coupled] = _admm(
            self.covariances[coupled], self.shares[coupled], prox, start[coupled], tolerance
        )
        return networks


def _likelihood_prox(covariances: Floats, targets: Floats, stiffness: float) -> Floats:
    """The X that minimises tr S X − log det X + stiffness/2 ‖X − V‖²: s X − X⁻¹ = s V − S."""
    values, vectors = np.linalg.eigh(stiffness * targets - covariances)
    roots = (values + np.sqrt(values**2 + 4 * stiffness)) / (2 * stiffness)
    halves = vectors * np.sqrt(roots)[:, None, :]
    return np.array([half @ half.T for half in halves])


def _admm(
    covariances: Floats, shares: Floats, prox: FusionProx, start: Floats, tolerance: float
) -> Floats:
    """Split the likelihood (X) from the penalties (Z), with ρ_m = stiffness · w_m / 2."""
    stiffness = float(1 / np.mean(diagonals(start)) ** 2)
    sparse = start
    # The multipliers at which `start` is the likelihood's own answer.
    multipliers = (inverse(start) - covariances) / stiffness
    for _ in range(_MAX_ITERATIONS):
        dense = _likelihood_prox(covariances, sparse - multipliers, stiffness)
        previous = sparse
        sparse = prox(dense + multipliers, stiffness * shares / 2, tolerance)
        multipliers += dense - sparse
        primal, dual = np.abs(dense - sparse).max(), np.abs(sparse - previous).max()
        if max(primal, dual) <= tolerance:
            break
        if max(primal, dual) > _IMBALANCE * min(primal, dual):
            factor = 1.5 if primal > dual else 1 / 1.5
            stiffness *= factor
            multipliers /= factor
    # X is positive definite by construction; Z is too, unless it is still far from X.
    return sparse if np.linalg.eigvalsh(sparse).min() > 0 else dense
