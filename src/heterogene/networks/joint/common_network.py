"""The network that the subgroups have in common, with a penalty chosen from the data."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from heterogene.core.arrays import Floats
from heterogene.networks.glasso import graphical_lasso
from heterogene.networks.linalg import combine, diagonals, outer, partial_correlations
from heterogene.networks.mixture import Statistics
from heterogene.networks.penalties import Penalty

# The share of the edges that chance alone would give at the chosen threshold.
CHANCE_EDGES = 0.12
ROUNDS = 4
# What is left of the penalty on the strongest edges keeps collinear genes well conditioned.
LEAST_PENALTY = 0.05


@dataclass(frozen=True)
class CommonNetwork:
    """The precision of genes scaled within subgroups, and its penalties in standard errors.

    `near_threshold` is for genes that have a neighbour in common, and `threshold` for the rest.
    """

    precision: Floats
    threshold: float
    near_threshold: float

    def subgroup_precisions(self, statistics: Statistics) -> Floats:
        """The (K, p, p) precisions of subgroups that differ in their genes' variances alone."""
        return self.precision / outer(np.sqrt(diagonals(statistics.regular_covariances)))


def _chance_threshold(linked: Floats) -> float:
    """The z-score at which chance explains `CHANCE_EDGES` of the edges among these pairs."""
    density = max(linked.sum(), 1) / max(len(linked), 1)
    return -float(ndtri(CHANCE_EDGES * density / 2))


def fit_common_network(
    statistics: Statistics, penalty: Penalty, threshold: float | None
) -> CommonNetwork:
    """A reweighted graphical lasso on the subgroups' pooled correlations.

    Unless it is given, the threshold starts at Bonferroni's and falls as edges are found. Edges
    gather in modules, so genes that have a neighbour in common get a threshold of their own.
    """
    covariances = statistics.regular_covariances
    correlations = combine(statistics.weights, covariances / outer(np.sqrt(diagonals(covariances))))
    error = 1 / float(np.sqrt(max(statistics.counts.sum() - len(covariances), 1)))
    pairs = ~np.tri(len(correlations), dtype=bool)
    precision: Floats = np.eye(len(correlations))
    for _ in range(ROUNDS):
        scores = np.abs(partial_correlations(precision)) / error
        linked = np.sign(scores)
        near = linked @ linked > 0
        distant, close = (
            _chance_threshold(linked[pairs & among]) if threshold is None else threshold
            for among in (~near, near)
        )
        if not near[pairs].any():
            close = distant
        strengths = np.where(near, close, max(distant, close))
        slopes = np.maximum(penalty.slope(scores, strengths), LEAST_PENALTY * strengths)
        precision = graphical_lasso(correlations, slopes * error, tol=error / 30).precision
    return CommonNetwork(precision, max(distant, close), close)
