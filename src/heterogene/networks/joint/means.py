"""Sparse means: a gene keeps its parent's mean unless the siblings differ in it."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import chdtrc, ndtr

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import one_hot
from heterogene.networks.edges import heterogeneity
from heterogene.networks.linalg import diagonals
from heterogene.networks.mixture import Statistics
from heterogene.numerics.stopping import note_cap


def _apply(precisions: Floats, vectors: Floats) -> Floats:
    return (precisions @ vectors[..., None])[..., 0]


def tied_means(statistics: Statistics, precisions: Floats, ties: Ints) -> Floats:
    """The (K, p) means of highest likelihood that are equal wherever `ties` are."""
    information = statistics.counts[:, None, None] * precisions

    def gathered(means: Floats) -> Floats:
        return np.asarray(np.bincount(ties.ravel(), _apply(information, means).ravel()), float)

    diagonal = np.bincount(ties.ravel(), diagonals(information).ravel())
    shape = (len(diagonal),) * 2
    start = (
        np.bincount(ties.ravel(), (diagonals(information) * statistics.means).ravel()) / diagonal
    )
    values, unfinished_after = cg(
        LinearOperator(shape, lambda values: gathered(values[ties]), dtype=float),
        gathered(statistics.means),
        start,
        rtol=1e-9,
        M=LinearOperator(shape, lambda values: values / diagonal, dtype=float),
    )
    if unfinished_after:
        note_cap(unfinished_after, "The tied means")
    return np.asarray(values[ties])


def _sibling_p_values(values: Floats, variances: Floats, tree: Ints) -> Floats:
    """(L, K, p): for subgroup k's node at each level, whether it and its siblings are equal."""
    p_values = np.ones((len(tree), *values.shape))
    for level, (parents, nodes) in enumerate(zip([0 * tree[0], *tree[:-1]], tree, strict=True)):
        for family in one_hot(parents).T.astype(bool):
            members = one_hot(np.unique(nodes[family], return_inverse=True)[1]).T
            information = members @ (1 / variances[family])
            pooled = members @ (values[family] / variances[family]) / information
            if len(members) > 1:
                p_values[level, family] = chdtrc(
                    len(members) - 1, heterogeneity(pooled, information)
                )
    return p_values


def _ties(p_values: Floats, tree: Ints, threshold: float) -> Ints:
    """Name each mean after its gene and the deepest node at which it leaves its siblings."""
    n_subgroups, p = p_values.shape[1:]
    nodes = tree + 1 + n_subgroups * np.arange(len(tree))[:, None]
    owners = np.where(p_values <= 2 * ndtr(-threshold), nodes[:, :, None], 0).max(axis=0)
    return np.unique(owners * p + np.arange(p), return_inverse=True)[1].reshape(owners.shape)


def select_ties(statistics: Statistics, precisions: Floats, tree: Ints, threshold: float) -> Ints:
    """The (K, p) numbers of the distinct means; `threshold` is in standard errors.

    Genes are judged alone, and then given the others, where a shift can show that is lost alone.
    """
    counts = statistics.counts[:, None]
    variances = diagonals(statistics.regular_covariances) / counts
    alone = _sibling_p_values(statistics.means, variances, tree)
    misfits = statistics.means - tied_means(statistics, precisions, _ties(alone, tree, threshold))
    own = diagonals(precisions)
    given_others = _sibling_p_values(_apply(precisions, misfits) / own, 1 / (counts * own), tree)
    return _ties(np.minimum(alone, given_others), tree, threshold)
