"""The networks' M-step, equation (4.6), with its penalties linearised.

ADMM splits the likelihood from the penalties, whose proximal operator is found by sparse
alternating minimisation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from heterogene.core.arrays import Floats
from heterogene.networks.glasso import graphical_lasso
from heterogene.networks.linalg import combine, diagonals, inverse
from heterogene.networks.penalties import soft_threshold
from heterogene.numerics.stopping import capped

_PROX_STEPS = 10
_MAX_ITERATIONS = 500
_IMBALANCE = 5


@dataclass(frozen=True)
class FusionTerm:
    """weight · √(offset² + Σ ‖Z_a − Z_b‖²), over the `pairs` (a, b) of networks.

    `offset` is the distance between the two means, which the networks' step holds fixed.
    """

    pairs: tuple[tuple[int, int], ...]
    weight: float
    offset: float = 0.0


class FusionProx:
    """Minimises Σ_m ρ_m/2 ‖Z_m − V_m‖² + Σ L ∘ |Z| + the fusion terms.

    Each term has a multiplier, confined to the ball whose radius is the term's weight. Given the
    multipliers, Z is a soft threshold; given Z, they take a projected gradient step. They are
    kept from call to call, so that the iterations of ADMM around this one finish the work.
    """

    def __init__(self, lasso_weights: Floats, terms: Sequence[FusionTerm]) -> None:
        pairs = np.array([pair for term in terms for pair in term.pairs])
        identity = np.eye(len(lasso_weights))
        self._contrasts = identity[pairs[:, 0]] - identity[pairs[:, 1]]
        self._term_of = np.repeat(np.arange(len(terms)), [len(term.pairs) for term in terms])
        self._radii = np.array([term.weight for term in terms])
        self._offsets = np.array([term.offset for term in terms])
        self._lasso_weights = lasso_weights
        self._multipliers = np.zeros((len(pairs), *lasso_weights.shape[1:]))
        self._offset_multipliers = np.zeros(len(terms))

    def __call__(self, targets: Floats, rho: Floats, tolerance: float) -> Floats:
        steps = self._safe_steps(rho)
        thresholds = self._lasso_weights / rho[:, None, None]
        spread = self._contrasts.T / rho[:, None]
        networks = soft_threshold(targets - combine(spread, self._multipliers), thresholds)
        for _ in range(_PROX_STEPS):
            self._ascend(networks, steps)
            previous = networks
            networks = soft_threshold(targets - combine(spread, self._multipliers), thresholds)
            if np.abs(networks - previous).max() <= tolerance:
                break
        return networks

    def _safe_steps(self, rho: Floats) -> Floats:
        """A step for each term, by Gershgorin's bound, so that a small subgroup slows no other."""
        curvatures = np.abs(self._contrasts / rho @ self._contrasts.T).sum(axis=1)
        steepest = np.zeros(len(self._radii))
        np.maximum.at(steepest, self._term_of, curvatures)
        return 1 / steepest

    def _ascend(self, networks: Floats, steps: Floats) -> None:
        self._multipliers += combine(steps[self._term_of, None] * self._contrasts, networks)
        self._offset_multipliers += steps * self._offsets
        squares = np.einsum("rij,rij->r", self._multipliers, self._multipliers)
        norms = np.sqrt(np.bincount(self._term_of, squares) + self._offset_multipliers**2)
        shrinkage = self._radii / np.maximum(norms, self._radii)
        self._multipliers *= shrinkage[self._term_of, None, None]
        self._offset_multipliers *= shrinkage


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
    for _ in capped(_MAX_ITERATIONS, "The ADMM of the fused networks"):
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
