"""The network that the subgroups have in common, with a penalty chosen from the data."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from heterogene.core.arrays import Floats
from heterogene.networks.criterion import count_edges
from heterogene.networks.glasso import graphical_lasso
from heterogene.networks.linalg import combine, diagonals, outer, partial_correlations
from heterogene.networks.mixture import Statistics
from heterogene.networks.penalties import Penalty

# The share of the edges that chance alone would give at the chosen threshold.
CHANCE_EDGES = 0.15
REWEIGHTINGS = 3
# What is left of the penalty on the strongest edges keeps collinear genes well conditioned.
LEAST_PENALTY = 0.05


@dataclass(frozen=True)
class CommonNetwork:
    """The precision of genes scaled within subgroups, and its penalty in standard errors."""

    precision: Floats
    threshold: float

    def subgroup_precisions(self, statistics: Statistics) -> Floats:
        """The (K, p, p) precisions of subgroups that differ in their genes' variances alone."""
        return self.precision / outer(np.sqrt(diagonals(statistics.regular_covariances)))


def fit_common_network(
    statistics: Statistics, penalty: Penalty, threshold: float | None
) -> CommonNetwork:
    """A reweighted graphical lasso on the subgroups' pooled correlations.

    Unless it is given, the threshold falls from Bonferroni's until `CHANCE_EDGES` is reached.
    """
    covariances = statistics.regular_covariances
    correlations = combine(statistics.weights, covariances / outer(np.sqrt(diagonals(covariances))))
    p = len(correlations)
    error = 1 / float(np.sqrt(max(statistics.counts.sum() - len(covariances), 1)))
    n_pairs = max(p * (p - 1) / 2, 1)

    strength, slopes = 0.0, np.ones((p, p))
    precision: Floats = np.eye(p)
    for _ in range(REWEIGHTINGS + 1):
        chance = CHANCE_EDGES * max(count_edges(precision), 1) / n_pairs
        strength = -float(ndtri(chance / 2)) if threshold is None else threshold
        scores = np.abs(partial_correlations(precision)) / error
        slopes = np.maximum(penalty.slope(scores, strength), LEAST_PENALTY * strength)
        precision = graphical_lasso(correlations, slopes * error, tol=error / 30).precision
    return CommonNetwork(precision, strength)
