"""The graphical lasso: one sparse precision matrix from one covariance matrix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import connected_components

from heterogene.core.arrays import Floats
from heterogene.errors import InputError
from heterogene.networks.glasso_sweep import sweep
from heterogene.networks.linalg import cholesky, diagonals, inverse, outer
from heterogene.numerics.stopping import warn_unfinished

# Two correlations differ by less than 2, so a larger penalty changes nothing.
_FORBIDDING_PENALTY = 2.0
_ROUNDING = 1e-10


@dataclass(frozen=True)
class GraphicalLasso:
    """A sparse precision matrix, with exact zeros, and its inverse.

    `residual` is the largest violation of the optimality conditions, on the scale of
    correlations: Θ⁻¹ − S is α sign(θ) on the edges, within ±α off them, and 0 on the diagonal.
    `n_iter` counts sweeps over the genes.
    """

    precision: Floats
    covariance: Floats
    residual: float
    converged: bool
    n_iter: int


def graphical_lasso(
    covariance: ArrayLike, alpha: ArrayLike, *, tol: float = 1e-4, max_iter: int = 500
) -> GraphicalLasso:
    """Minimise −log det Θ + tr(S Θ) + Σ_{i≠j} α_ij |θ_ij|. The diagonal is not penalised.

    Parameters
    ----------
    covariance : (p, p), S. It may be singular.
    alpha : a number or a symmetric (p, p) matrix, in the units of S. Infinity forbids an edge.
    tol : the largest `residual` to accept. Under a very small penalty the solver goes further,
        to a hundredth of that penalty.
    max_iter : the most sweeps. If they do not suffice, a `ConvergenceWarning` gives the residual.
    """
    if not (tol > 0 and max_iter >= 1):
        raise InputError(f"tol and max_iter must be positive, not {tol} and {max_iter}.")
    S, units = _as_correlations(covariance)
    penalties = _scaled_penalties(alpha, units)

    # Genes that no |S_ij| > α_ij connects have no edge between them, so each set is solved alone.
    _, sets = connected_components(np.abs(S) > penalties, directed=False)
    precision, fitted = np.eye(len(S)), np.eye(len(S))
    blocks = []
    for label in np.flatnonzero(np.bincount(sets) > 1):
        genes = np.ix_(sets == label, sets == label)
        blocks.append(_solve_connected(S[genes], penalties[genes], tol, max_iter))
        precision[genes], fitted[genes] = blocks[-1].precision, blocks[-1].covariance

    result = GraphicalLasso(
        precision / units,
        fitted * units,
        max((block.residual for block in blocks), default=0.0),
        all(block.converged for block in blocks),
        max((block.n_iter for block in blocks), default=0),
    )
    if not result.converged:
        warn_unfinished(
            f"The graphical lasso stopped after {result.n_iter} sweeps with an optimality "
            f"residual of {result.residual:.2g}. Raise alpha or max_iter."
        )
    return result


def _as_floats(values: ArrayLike, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from error


def _symmetric(matrix: Floats, name: str) -> Floats:
    """A matrix on the scale of correlations, with its rounding errors averaged out."""
    mean = (matrix + matrix.T) / 2
    if np.abs(matrix - mean).max() > 1e-5:
        raise InputError(f"{name} must be symmetric.")
    return np.ascontiguousarray(mean)


def _as_correlations(covariance: ArrayLike) -> tuple[Floats, Floats]:
    """The correlations, and the (p, p) units σ_i σ_j that were divided out."""
    S = _as_floats(covariance, "covariance")
    if S.ndim != 2 or S.shape[0] != S.shape[1] or not S.size:
        raise InputError(f"covariance must be a square matrix, but its shape is {S.shape}.")
    if not np.isfinite(S).all():
        raise InputError("covariance has missing or infinite values.")
    if (constant := np.flatnonzero(S.diagonal() <= 0)).size:
        raise InputError(
            f"Every variance must be positive, but that of gene {constant[0]} (from 0) is not. "
            "Drop constant genes."
        )
    units = outer(np.sqrt(S.diagonal()))
    correlations = _symmetric(S / units, "covariance")
    diagonals(correlations)[...] = 1
    return correlations, units


def _scaled_penalties(alpha: ArrayLike, units: Floats) -> Floats:
    given = _as_floats(alpha, "alpha")
    if given.shape not in ((), units.shape):
        raise InputError(f"alpha must be a number or have shape {units.shape}, not {given.shape}.")
    if not (given >= 0).all():
        raise InputError("alpha must not be negative or missing.")
    penalties = np.minimum(given / units, _FORBIDDING_PENALTY)
    diagonals(penalties)[...] = 0
    return _symmetric(penalties, "alpha") if given.ndim else penalties


def _feasible_start(S: Floats, penalties: Floats) -> Floats:
    """S, shrunk towards its diagonal as far as the penalties allow: positive definite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        room = penalties / np.abs(S)
    diagonals(room)[...] = 1
    start = S * (1 - max(np.nanmin(room), _ROUNDING))
    diagonals(start)[...] = 1
    try:
        cholesky(start)
    except np.linalg.LinAlgError:
        raise InputError(
            "covariance has negative eigenvalues, so it is not a covariance matrix. Compute it "
            "from complete samples, or raise alpha."
        ) from None
    return start


def _precision_from_regressions(W: Floats, coefficients: Floats) -> Floats:
    """θ_jj = 1 / (1 − β_jᵀ w_j) and θ_jk = −θ_jj β_jk, averaged with its transpose."""
    own = 1 / np.maximum(1 - np.einsum("jk,jk->j", W, coefficients), _ROUNDING)
    halves = coefficients * (own[:, None] / 2)
    precision: Floats = np.diag(own) - (halves + halves.T)
    return precision


def _residual(S: Floats, penalties: Floats, precision: Floats, covariance: Floats) -> float:
    gaps = covariance - S
    edges = precision != 0
    on_edges = np.abs(gaps[edges] - np.copysign(penalties[edges], precision[edges]))
    return float(max(on_edges.max(), (np.abs(gaps) - penalties).max()))


def _solve_unpenalised(S: Floats) -> GraphicalLasso:
    if np.linalg.eigvalsh(S)[0] < _ROUNDING:
        raise InputError("covariance is singular, so alpha must be positive.")
    precision = inverse(S)
    return GraphicalLasso(precision, S, float(np.abs(inverse(precision) - S).max()), True, 0)


def _solve_connected(S: Floats, penalties: Floats, tol: float, max_iter: int) -> GraphicalLasso:
    typical = float(penalties.mean())
    if typical == 0:
        return _solve_unpenalised(S)
    target = min(tol, max(typical / 100, _ROUNDING))
    W, coefficients = _feasible_start(S, penalties), np.zeros(S.shape)
    change, check_at = typical, target
    for n_iter in range(1, max_iter + 1):
        # Early sweeps need no accurate regressions, as W is still moving.
        change = sweep(S, penalties, W, coefficients, min(change, typical) / 30)
        if change > check_at and n_iter < max_iter:
            continue
        precision = _precision_from_regressions(W, coefficients)
        try:
            covariance = inverse(precision)
        except np.linalg.LinAlgError:
            # The regressions do not agree yet. W itself is always positive definite.
            precision, covariance = inverse(W), W.copy()
            if n_iter < max_iter:
                check_at = change / 10
                continue
        residual = _residual(S, penalties, precision, covariance)
        if residual <= target:
            break
        check_at = change * min(target / residual, 0.5)
    return GraphicalLasso(precision, covariance, residual, residual <= target, n_iter)
