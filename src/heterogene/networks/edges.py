"""Each subgroup's own partial correlations, which of them differ, and the table of edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit, logit, ndtr
from scipy.stats import false_discovery_control

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import one_hot
from heterogene.networks.linalg import combine, diagonals, partial_correlations, sandwich
from heterogene.networks.mixture import Statistics
from heterogene.networks.model import NestedModel, membership

MAX_CORRELATION = 0.999
FALSE_DISCOVERY_RATE = 0.1
# The prior behind the weights of the tests. It affects their power, but not their validity.
TYPICAL_EDGE = 0.2
REWIRED_GENES = 0.15
REWIRED_EDGES = 0.5
REWIRED_NEIGHBOURS = 0.15
PROPAGATION_STEPS = 4


def fisher_z(correlations: Floats) -> Floats:
    return np.arctanh(np.clip(correlations, -MAX_CORRELATION, MAX_CORRELATION))


def heterogeneity(values: Floats, information: Floats) -> Floats:
    """Cochran's Q of (K, F) values with their inverse variances: χ² on K − 1 if all are equal."""
    center = (information * values).sum(axis=0) / information.sum(axis=0)
    return np.asarray((information * (values - center) ** 2).sum(axis=0))


@dataclass(frozen=True)
class Associations:
    """(K, p, p) Fisher z of the partial correlations, and (K,) inverse variances of those."""

    z: Floats
    information: Floats

    @classmethod
    def debiased(
        cls, X: Floats, memberships: Floats, statistics: Statistics, precisions: Floats
    ) -> Self:
        """Undo the sparsity and the pooling of the fitted (K, p, p) `precisions`.

        The columns of X W are the residuals of each gene's regression on the others. Their
        correlations err by as much as W does, in the other direction. The correction is made on
        Fisher's scale, where it is exact for two genes and the errors are nearly normal.
        """
        moments = sandwich(precisions, statistics.regular_covariances)
        z = 2 * fisher_z(partial_correlations(precisions)) - fisher_z(partial_correlations(moments))

        inflations = np.ones(len(z))
        for k, mean in enumerate(statistics.means):
            members = memberships[:, k] > 0.5
            inflations[k] = _tail_inflation((X[members] - mean) @ precisions[k])
        return cls(z, np.maximum(statistics.counts - 3, 1e-3) / inflations)

    @property
    def pooled(self) -> Floats:
        """The (p, p) mean z over subgroups, in standard errors."""
        return np.tensordot(self.information, self.z, 1) / float(np.sqrt(self.information.sum()))


def _tail_inflation(residuals: Floats) -> float:
    """How much more a product of two residuals varies than if they were Gaussian."""
    n, p = residuals.shape
    if n < 2 or p < 2:
        return 1.0
    squares = residuals**2 / ((residuals**2).mean(axis=0) + 1e-12)
    products = (squares.sum(axis=1) ** 2 - (squares**2).sum(axis=1)) / (p * (p - 1))
    return max(float(products.mean()), 1.0)


@dataclass(frozen=True)
class EdgeTests:
    """For each gene pair (p, p): the q-value of "the same in every subgroup", and whether the
    difference lies within groups, and not only between them."""

    q_values: Floats
    within_groups: Mask

    @property
    def differs(self) -> Mask:
        return self.q_values < FALSE_DISCOVERY_RATE


def _log_bayes_factor(scores: Floats, information: Floats | float) -> Floats:
    """For an effect of about `TYPICAL_EDGE` against none, given its z-score."""
    signal = information * TYPICAL_EDGE**2
    return np.asarray((scores**2 * signal / (1 + signal) - np.log1p(signal)) / 2)


def _pooled_prior(associations: Associations) -> Floats:
    """The chance that a pair differs if both its genes are rewired, judged by the pooled network.

    That is likeliest for its edges, and then for genes that it joins in two or three steps.
    """
    p = associations.z.shape[1]
    sparsity = min(2 / p, 0.5)
    evidence = _log_bayes_factor(associations.pooled, float(associations.information.sum()))
    edges = expit(logit(sparsity) + evidence)
    diagonals(edges)[...] = 0
    strong = np.where(edges > 0.5, edges, 0)
    two_steps = strong @ strong
    near = -np.expm1(-(two_steps + two_steps @ strong / 2))
    prior = np.maximum(REWIRED_EDGES * edges, REWIRED_NEIGHBOURS * near) + sparsity / 2
    diagonals(prior)[...] = 0
    return np.asarray(prior)


def _rewiring_weights(scores: Floats, information: float, prior: Floats) -> Floats:
    """The chance that each pair differs in one contrast, judged by the *other* pairs.

    Differences gather on the same genes. Belief propagation passes that evidence between genes,
    leaving each pair's own z-score out of its weight.
    """
    gains = prior * np.expm1(np.minimum(_log_bayes_factor(scores, information), 10))
    # rewired[i, j] is the chance that gene i is rewired, without what pair (i, j) says.
    rewired = np.full(scores.shape, REWIRED_GENES)
    for _ in range(PROPAGATION_STEPS):
        messages = np.log1p(gains * rewired.T)
        rewired = expit(logit(REWIRED_GENES) + messages.sum(axis=1, keepdims=True) - messages)
    return np.asarray(prior * rewired * rewired.T)


def compare_edges(associations: Associations, tree: Ints) -> EdgeTests:
    """Test every gene pair, for each node of the tree against the rest of the cohort.

    The tests are combined by weighted Bonferroni within a pair, and by weighted
    Benjamini-Hochberg over all pairs, whether or not the fitted networks have the edge.
    """
    z, information = associations.z, associations.information
    n_subgroups, p, _ = z.shape
    q_values = np.ones((p, p))
    if n_subgroups < 2 or p < 2:
        return EdgeTests(q_values, np.zeros((p, p), dtype=bool))

    # A node and its complement are one contrast, and the root is none.
    nodes = membership(tree).T.astype(bool)
    contrasts = np.unique(nodes ^ nodes[:, :1], axis=0)[1 if nodes.all(axis=1).any() else 0 :]
    prior = _pooled_prior(associations)
    groups = one_hot(tree[-2]).T.astype(bool)
    smallest, total = np.full((p, p), np.inf), np.zeros((p, p))
    best_is_within = np.zeros((p, p), dtype=bool)
    for inside in contrasts:
        sides = np.where(inside, information[inside].sum(), -information[~inside].sum())
        contrast_information = 1 / float((information / sides**2).sum())
        scores = combine(information / sides, z) * np.sqrt(contrast_information)
        weights = _rewiring_weights(scores, contrast_information, prior) + 1e-100
        ratios = 2 * ndtr(-np.abs(scores)) / weights
        cuts_a_group = ((groups & inside).any(axis=1) & (groups & ~inside).any(axis=1)).any()
        best_is_within[ratios < smallest] = cuts_a_group
        smallest, total = np.minimum(smallest, ratios), total + weights

    upper = np.triu_indices(p, 1)
    adjusted = np.minimum(smallest[upper] * total[upper].mean(), 1)
    q_values[upper] = q_values[upper[::-1]] = false_discovery_control(adjusted)

    flat = z.reshape(n_subgroups, -1)
    within = sum(heterogeneity(flat[group], information[group, None]) for group in groups)
    unequal = chdtrc(max(n_subgroups - len(groups), 1), within).reshape(p, p) < 0.01
    return EdgeTests(q_values, best_is_within | unequal)


def edge_table(model: NestedModel, tests: EdgeTests, genes: Sequence[object]) -> pd.DataFrame:
    """For each subgroup, the edges that any of its networks has, as they appear in Σ_k⁻¹."""
    selected = combine(membership(model.tree), (model.networks != 0).astype(float)) > 0
    subgroup, a, b = np.nonzero(np.triu(selected, 1))
    kinds = np.where(tests.within_groups[a, b], "subgroup", "group")
    names = np.asarray(genes)
    return pd.DataFrame(
        {
            "subgroup": subgroup,
            "gene_a": names[a],
            "gene_b": names[b],
            "partial_correlation": partial_correlations(model.precisions)[subgroup, a, b],
            "class": np.where(tests.differs[a, b], kinds, "common"),
            "q_value": tests.q_values[a, b],
        }
    )
