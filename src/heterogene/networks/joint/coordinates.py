"""The basis in which samples are described by sparse regressions.

Such regressions fit badly a factor that runs through many genes, so slices along it would pass
for subgroups. As a variable of its own, a factor is split only if it has several modes.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import qr

from heterogene.core.arrays import Floats, Ints
from heterogene.networks.joint.regressions import Parents
from heterogene.networks.mixture import VARIANCE_FLOOR
from heterogene.networks.nonparanormal import MonotoneMaps
from heterogene.numerics.components import leading_eigenpairs, noise_edge
from heterogene.numerics.standardising import standardise

MAX_FACTORS = 12
# A component that adds more parents than this for each gene is a few modules, and no factor.
EXTRA_PARENTS = 0.05
TAIL_SCORE = 2.5


def _standardised(X: Floats) -> Floats:
    return standardise(X, per_gene=True, least_unit=VARIANCE_FLOOR**0.5).values


def _without_long_tails(X: Floats) -> Floats:
    """Standardised genes, with the tails of the skewed and the heavy-tailed ones drawn in."""
    Z, n = _standardised(X), len(X)
    squares = Z * Z
    skewness = np.einsum("ij,ij->j", squares, Z) / np.sqrt(6 * n)
    kurtosis = (np.einsum("ij,ij->j", squares, squares) - 3 * n) / np.sqrt(24 * n)
    tailed = np.maximum(np.abs(skewness), kurtosis) > TAIL_SCORE
    if tailed.any():
        maps = MonotoneMaps.fit(Z[:, tailed], np.ones((n, 1))).keeping_gaps()
        Z[:, tailed] = _standardised(maps.apply(Z[:, tailed]))
    return Z


def _genes_beside(axes: Floats, left: Floats) -> Ints:
    """The genes, hubs of the covariance `left` first, less one that each factor replaces."""
    genes = np.argsort(-(left**2).sum(axis=0), kind="stable")
    if not axes.size:
        return genes
    replaced = qr(axes.T, mode="r", pivoting=True)[1][: axes.shape[1]]
    return genes[~np.isin(genes, replaced)]


@dataclass(frozen=True)
class _Factors:
    """Principal components, and the genes and the number of parents that remain without them."""

    variances: Floats
    axes: Floats
    genes: Ints
    n_parents: int

    @classmethod
    def of(cls, correlations: Floats, n: int, variances: Floats, axes: Floats) -> Self:
        left = correlations - axes * variances @ axes.T
        genes = _genes_beside(axes, left)
        parents = Parents.selected(left[np.ix_(genes, genes)], float(n))
        return cls(variances, axes, genes, int(parents.counts.sum()))


def _find_factors(correlations: Floats, n: int, extra_parents: float) -> _Factors:
    """The components above the noise whose removal leaves the genes' network no denser."""
    p = len(correlations)
    most = min(MAX_FACTORS, p // 4, n // 8)
    variances, axes = leading_eigenpairs(correlations, most + 1)
    kept: list[int] = []
    factors = _Factors.of(correlations, n, variances[kept], axes[:, kept])
    for index in range((variances[:most] >= noise_edge(n, np.ones(p))).sum()):
        trial = _Factors.of(correlations, n, variances[[*kept, index]], axes[:, [*kept, index]])
        if trial.n_parents <= factors.n_parents + extra_parents * p:
            kept, factors = [*kept, index], trial
    return factors


def _factors_and_rest(Z: Floats, extra_parents: float) -> Floats:
    factors = _find_factors(Z.T @ Z / len(Z), len(Z), extra_parents)
    scores = Z @ factors.axes
    left = Z[:, factors.genes] - scores @ factors.axes[factors.genes].T
    return np.hstack([scores / np.sqrt(factors.variances), left])


@dataclass(frozen=True)
class Coordinates:
    """The factors, and then what they leave of the genes, as (n, p) and as (p, n)."""

    rows: Floats
    columns: Floats

    @classmethod
    def of(cls, X: Floats) -> Self:
        """Long tails are taken for the genes' own, and modules are not taken for factors."""
        return cls._of_rows(_factors_and_rest(_without_long_tails(X), EXTRA_PARENTS))

    @classmethod
    def factors_first(cls, X: Floats) -> Self:
        """Long tails are taken for the noise's, and every component above it for a factor."""
        return cls._of_rows(_without_long_tails(_factors_and_rest(_standardised(X), np.inf)))

    @classmethod
    def _of_rows(cls, rows: Floats) -> Self:
        # Single precision halves the time of the search, which needs no more.
        return cls(np.ascontiguousarray(rows, np.float32), np.ascontiguousarray(rows.T, np.float32))

    def of_samples(self, part: slice) -> Self:
        return self._of_rows(self.rows[part])
