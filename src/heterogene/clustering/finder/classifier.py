"""Assigns samples to the subtypes that `SubtypeFinder` found."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from scipy.stats import multivariate_t

from heterogene.core.arrays import Floats, Ints
from heterogene.numerics.standardising import unit_profiles


@dataclass(frozen=True)
class SubtypeClassifier:
    """A mixture of t distributions in a few linear combinations of `genes` (column numbers).

    With `correlation`, each sample is first centred and normalised over all its genes.
    """

    genes: Ints
    offset: Floats
    loadings: Floats
    weights: Floats
    means: Floats
    scales: Floats
    degrees_of_freedom: float
    correlation: bool

    def project(self, X: Floats) -> Floats:
        """The (n, d) coordinates of samples that have all the training genes."""
        values = unit_profiles(X) if self.correlation else X
        return (values[:, self.genes] - self.offset) @ self.loadings

    def predict_proba(self, X: Floats) -> Floats:
        return self.posterior(self.project(X))

    def posterior(self, coordinates: Floats) -> Floats:
        log_densities = [
            np.atleast_1d(multivariate_t.logpdf(coordinates, mean, scale, self.degrees_of_freedom))
            for mean, scale in zip(self.means, self.scales, strict=True)
        ]
        memberships: Floats = softmax(np.transpose(log_densities) + np.log(self.weights), axis=1)
        return memberships
