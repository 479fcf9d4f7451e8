"""The network that the subgroups have in common, with a penalty chosen from the data."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import ndtr, ndtri

from heterogene.core.arrays import Floats
from heterogene.networks.edges import MAX_CORRELATION, fisher_z
from heterogene.networks.glasso import graphical_lasso
from heterogene.networks.linalg import combine, diagonals, outer, partial_correlations
from heterogene.networks.mixture import Statistics
from heterogene.networks.penalties import PenaltySlope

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


def _critical_z(scores: Floats, freedom: float) -> Floats:
    """Fisher's z of the correlations that chance exceeds as often as it does these z-scores."""
    return np.asarray(np.arcsinh(stats.t.isf(ndtr(-scores), freedom) / np.sqrt(freedom)))


def _shrinkage(sizes: Floats, previous: Floats, slopes: Floats) -> Floats:
    """The penalties on correlations that take `slopes` off their Fisher z.

    A fixed number of standard errors would not do: with few samples it exceeds any correlation.
    An edge of size ρ under the `previous` penalty α would be about ρ + α without it.
    """
    whole = np.minimum(sizes + previous, MAX_CORRELATION)
    on_edges = np.minimum(whole - np.tanh(np.maximum(fisher_z(whole) - slopes, 0)), previous)
    return np.where(sizes > 0, on_edges, np.tanh(slopes))


def fit_common_network(
    statistics: Statistics, slope: PenaltySlope, threshold: float | None
) -> CommonNetwork:
    """A reweighted graphical lasso on the subgroups' pooled correlations.

    Unless it is given, the threshold starts at Bonferroni's and falls as edges are found. Edges
    gather in modules, so genes that have a neighbour in common get a threshold of their own.
    """
    covariances = statistics.covariances
    correlations = combine(statistics.weights, covariances / outer(np.sqrt(diagonals(covariances))))
    freedom = max(float(statistics.counts.sum()) - len(covariances) - 1, 1)
    error = 1 / np.sqrt(freedom)
    pairs = ~np.tri(len(correlations), dtype=bool)
    precision: Floats = np.eye(len(correlations))
    alpha: Floats = np.ones(correlations.shape)
    for _ in range(ROUNDS):
        sizes = np.abs(partial_correlations(precision))
        linked = np.sign(sizes)
        near = linked @ linked > 0
        distant, close = (
            _chance_threshold(linked[pairs & among]) if threshold is None else threshold
            for among in (~near, near)
        )
        if not near[pairs].any():
            close = distant
        critical = _critical_z(np.array([close, max(distant, close)]), freedom)
        strengths = np.where(near, critical[0], critical[1])
        alpha = _shrinkage(sizes, alpha, slope(fisher_z(sizes), strengths))
        alpha = np.maximum(alpha, LEAST_PENALTY * np.maximum(np.tanh(strengths), error))
        precision = graphical_lasso(correlations, alpha, tol=error / 30).precision
    return CommonNetwork(precision, max(distant, close), close)
