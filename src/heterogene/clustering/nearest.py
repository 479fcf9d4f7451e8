"""Assigning samples to the nearest centre."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import one_hot
from heterogene.numerics.standardising import unit_profiles


def closeness(Z: Floats, centres: Floats) -> Floats:
    """(n, K): minus half the squared distance to each centre, up to a constant in each row."""
    scores: Floats = Z @ centres.T - 0.5 * (centres**2).sum(axis=1)
    return scores


@dataclass(frozen=True)
class NearestCentre:
    """Compares `(x[genes] - offset) * scale` with `centres`.

    With `correlation`, x is first made a unit profile over all genes. `variance` is the spread
    of the clusters along the lines between centres, and turns distances into probabilities.
    If a cluster has several centres, `cluster_of` gives each centre's cluster.
    """

    genes: Ints
    offset: Floats
    scale: Floats
    centres: Floats
    variance: float
    correlation: bool = False
    cluster_of: Ints | None = None

    @classmethod
    def of(
        cls,
        X: Floats,
        labels: Ints,
        centres: Floats,
        weights: Floats,
        correlation: bool = False,
    ) -> Self:
        """From (K, p) centres on the scale of X, and each gene's weight in squared distances.

        With `correlation`, X holds unit profiles already.
        """
        genes = np.flatnonzero(weights)
        offset, scale = X[:, genes].mean(axis=0), np.sqrt(weights[genes].astype(float))
        centres = (centres[:, genes] - offset) * scale
        variance = _variance_between((X[:, genes] - offset) * scale, labels, centres)
        return cls(genes, offset, scale, centres, variance, correlation)

    def predict_proba(self, X: Floats) -> Floats:
        profiles = unit_profiles(X) if self.correlation else X
        scores = closeness((profiles[:, self.genes] - self.offset) * self.scale, self.centres)
        if self.cluster_of is not None:
            members = one_hot(self.cluster_of).T > 0
            scores = np.column_stack([scores[:, member].max(axis=1) for member in members])
        probabilities: Floats = softmax(scores / self.variance, axis=1)
        return probabilities


def _variance_between(Z: Floats, labels: Ints, centres: Floats) -> float:
    """The mean squared residual of a sample in the direction of its nearest rival centre."""
    if len(centres) == 1 or not centres.any():
        return 1.0
    scores = closeness(Z, centres)
    scores[np.arange(len(Z)), labels] = -np.inf
    directions = centres[scores.argmax(axis=1)] - centres[labels]
    along = np.einsum("ij,ij->i", Z - centres[labels], directions)
    squared_lengths = (directions**2).sum(axis=1)
    floor = np.finfo(float).eps * (centres**2).max()
    variance = (along**2 / np.maximum(squared_lengths, floor)).sum() / max(len(Z) - len(centres), 1)
    return float(max(variance, floor))
