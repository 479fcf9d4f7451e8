"""Which genes can carry subtypes. No rule here looks at a partition."""

import numpy as np
from scipy import stats
from scipy.special import ndtri

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.numerics.components import components_above_noise, noise_edge, principal_scores
from heterogene.numerics.standardising import unit_columns

POOL_SIZE = 2000
MAIN_PANEL = 600
_STANDARDISED_SPREAD = 0.05
_SHARED_COMPONENTS = 10
# Independent noise gives 1.0, give or take 0.05; tumour cohorts give 1.2 to 3.
_LEFTOVER_LIMIT = 1.12


def most_variable(Y: Floats, count: int = POOL_SIZE) -> Ints:
    """Column numbers of the centred matrix's most variable genes, in falling order."""
    strength = np.einsum("ij,ij->j", Y, Y)
    varying = np.flatnonzero(strength > 0)
    if len(varying) and strength[varying].std() < _STANDARDISED_SPREAD * strength[varying].mean():
        # Among z-scores, only the variance that a gene shares with others sets it apart.
        axes = unit_columns(principal_scores(Y, _SHARED_COMPONENTS))
        strength = ((axes.T @ Y) ** 2).sum(axis=0)
    return varying[np.argsort(-strength[varying], kind="stable")[:count]]


def normal_scores(Y: Floats) -> Floats:
    """Each gene's ranks as Gaussian quantiles, centred and of length 1. Ties share a rank."""
    n = len(Y)
    doubled_ranks = (2 * stats.rankdata(Y.T, axis=1)).astype(np.intp).T
    scores = ndtri(np.arange(2 * n + 1) / (2 * n + 2))[doubled_ranks]
    return unit_columns(scores - scores.mean(axis=0))


def informative(Y: Floats) -> Mask:
    """Genes that correlate with another gene or a real component, or vary far more than the rest.

    Among independent genes, about one passes by chance.
    """
    n, p = Y.shape
    compact = normal_scores(Y).astype(np.float32)
    correlations = np.abs(compact.T @ compact)
    np.fill_diagonal(correlations, 0)
    # The square of a correlation between independent Gaussian genes follows a beta law.
    chance = stats.beta(0.5, max(n - 2, 1) / 2)
    passed: Mask = correlations.max(axis=0) ** 2 > chance.isf(1 / p**2)
    if count := components_above_noise(Y, _SHARED_COMPONENTS):
        passed |= _shared_with_components(Y, count).max(axis=0) > chance.isf(0.1 / p / count)

    log_variances = np.log(np.einsum("ij,ij->j", Y, Y))
    spread = stats.median_abs_deviation(log_variances, scale="normal")
    limit = np.median(log_variances) + stats.norm.isf(0.1 / p) * max(spread, np.sqrt(2 / n))
    passed |= log_variances > limit
    return passed


def _shared_with_components(Y: Floats, count: int) -> Floats:
    """Each gene's squared correlation with each leading component, less its own part in that."""
    scores = principal_scores(Y, count)
    variances, own = (scores**2).sum(axis=0)[:, None], np.einsum("ij,ij->j", Y, Y)
    squared_weights = (scores.T @ Y / variances) ** 2
    left = np.maximum(variances - squared_weights * (2 * variances - own), 1e-9 * variances)
    return np.asarray(squared_weights * (variances - own) ** 2 / (left * own))


def leading_genes(Y: Floats, components: int, count: int) -> Mask:
    """The `count` genes that load most on each of the leading components."""
    loadings = np.abs(principal_scores(Y, components).T @ Y)
    leading = np.zeros(Y.shape[1], bool)
    leading[np.argsort(-loadings, axis=1)[:, :count]] = True
    return leading


def leave_only_noise(Y: Floats, genes: Ints, count: int) -> bool:
    """Whether `count` components of the `genes` explain all but independent noise."""
    return _leftover_structure(Y, principal_scores(Y[:, genes], count)) < _LEFTOVER_LIMIT


def _leftover_structure(Y: Floats, scores: Floats) -> float:
    """The strongest component of Y beyond `scores`, over the strongest of independent noise."""
    axes = unit_columns(scores)
    residuals = Y - axes @ (axes.T @ Y)
    # The little that is left of a well-explained gene must not be blown up to a whole gene.
    lengths = np.maximum(np.linalg.norm(residuals, axis=0), np.linalg.norm(Y, axis=0) / 3)
    residuals /= lengths
    edge = noise_edge(len(Y) - 1 - axes.shape[1], np.einsum("ij,ij->j", residuals, residuals))
    return float((principal_scores(residuals, 1) ** 2).sum() / edge)
