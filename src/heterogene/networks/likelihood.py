"""The likelihood of the networks, once the E-step has reduced the data to n_k and S_k."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heterogene.core.arrays import Floats
from heterogene.networks.linalg import combine, invert, sandwich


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
