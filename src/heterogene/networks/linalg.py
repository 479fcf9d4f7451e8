"""Symmetric positive-definite matrices, singly or in stacks."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from heterogene.core.arrays import Floats


@dataclass(frozen=True)
class Inverted:
    """The inverses of a stack of matrices, and the log-determinants of the originals."""

    inverses: Floats
    log_dets: Floats


def cholesky(matrix: Floats) -> Floats:
    """The lower factor L of `matrix` = L Lᵀ. Raises `LinAlgError` unless positive definite."""
    # LAPACK takes the transpose without reordering it, and the matrix is symmetric.
    factor, failed = lapack.dpotrf(matrix.T, lower=True)
    if failed:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    return np.asarray(factor)


def invert(matrices: Floats) -> Inverted:
    """Invert (..., p, p) matrices. Raises `LinAlgError` unless all are positive definite."""
    inverses = np.empty(matrices.shape)
    log_dets = np.empty(matrices.shape[:-2])
    for index in np.ndindex(log_dets.shape):
        factor = cholesky(matrices[index])
        log_dets[index] = 2 * np.log(factor.diagonal()).sum()
        lower, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
        np.add(lower, lower.T, out=inverses[index])
    diagonals(inverses)[...] /= 2
    return Inverted(inverses, log_dets)


def inverse(matrices: Floats) -> Floats:
    """The exactly symmetric inverses of (..., p, p) positive-definite matrices."""
    return invert(matrices).inverses


def diagonals(matrices: Floats) -> Floats:
    """A writable (..., p) view of the diagonals."""
    view: Floats = np.einsum("...jj->...j", matrices)
    return view


def outer(vectors: Floats) -> Floats:
    """v vᵀ for each of the (..., p) vectors."""
    return vectors[..., :, None] * vectors[..., None, :]


def combine(weights: Floats, matrices: Floats) -> Floats:
    """Σ_m weights[..., m] matrices[m]."""
    flat = weights @ matrices.reshape(len(matrices), -1)
    return flat.reshape(*weights.shape[:-1], *matrices.shape[1:])


def sandwich(bread: Floats, filling: Floats) -> Floats:
    """B F B for symmetric matrices, exactly symmetric itself."""
    product = bread @ filling @ bread
    product /= 2
    return product + product.swapaxes(-1, -2)


def partial_correlations(precisions: Floats) -> Floats:
    """−ω_ij / √(ω_ii ω_jj), with a zero diagonal."""
    correlations = -precisions / outer(np.sqrt(diagonals(precisions)))
    diagonals(correlations)[...] = 0
    return correlations
