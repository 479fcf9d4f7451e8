"""The proximal operator of the lasso and fusion terms, by sparse alternating minimisation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heterogene.core.arrays import Floats
from heterogene.networks.linalg import combine
from heterogene.networks.penalties import LASSO

_MAX_ITERATIONS = 10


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
        networks = LASSO.prox(targets - combine(spread, self._multipliers), thresholds)
        for _ in range(_MAX_ITERATIONS):
            self._ascend(networks, steps)
            previous = networks
            networks = LASSO.prox(targets - combine(spread, self._multipliers), thresholds)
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
