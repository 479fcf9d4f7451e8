"""One sweep of block coordinate ascent on the graphical lasso's dual (Friedman et al., 2008).

Each gene's row of W = Θ⁻¹ comes from a lasso regression on the others:
minimise ½ βᵀ W β − sᵀ β + Σ_k α_k |β_k|, with the gene's own β at zero, and then w = W β.
"""

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.core.kernels import kernel

# Sums may be reordered, so that the loops vectorise; NaN and infinity keep their meaning.
_kernel = kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
_MAX_ROUNDS = 100


@_kernel
def _coordinate_move(value: float, slope: float, penalty: float) -> float:
    """The exact move of one coefficient, given s_k − (W β)_k. The diagonal of W is 1."""
    free = value + slope
    return free - min(max(free, -penalty), penalty) - value


@_kernel
def _solve_in_place(matrix: Floats, vector: Floats) -> bool:
    """Overwrite `vector` with matrix⁻¹ vector, by Cholesky. False if the matrix is singular."""
    size = len(vector)
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = rest / matrix[j, j]
                vector[i] -= matrix[i, j] * vector[j]
            elif rest > 1e-14:
                matrix[i, i] = np.sqrt(rest)
            else:
                return False
        vector[i] /= matrix[i, i]
    for i in range(size - 1, -1, -1):
        vector[i] /= matrix[i, i]
        for k in range(i):
            vector[k] -= matrix[i, k] * vector[i]
    return True


@_kernel
def _newton_step(gram: Floats, beta: Floats, slopes: Floats, penalties: Floats) -> bool:
    """Move towards the optimum for the present signs. True if a coefficient hit zero first."""
    size = len(beta)
    system, direction = np.zeros((size, size)), np.zeros(size)
    for a in range(size):
        system[a, a] = 1.0
        if beta[a] != 0:
            direction[a] = slopes[a] - np.copysign(penalties[a], beta[a])
            for b in range(a):
                system[a, b] = gram[a, b] if beta[b] != 0 else 0.0
    if not _solve_in_place(system, direction):
        return False
    length, blocked = 1.0, -1
    for a in range(size):
        if penalties[a] > 0 and beta[a] * (beta[a] + length * direction[a]) < 0:
            length, blocked = -beta[a] / direction[a], a
    for a in range(size):
        move = -beta[a] if a == blocked else length * direction[a]
        beta[a] += move
        for b in range(size):
            slopes[b] -= move * gram[a, b]
    return blocked >= 0


@_kernel
def _solve_active(
    W: Floats, targets: Floats, alpha: Floats, coefficients: Floats, active: Ints, tolerance: float
) -> None:
    """The lasso on the genes in `active` alone, on a compact copy of their part of W."""
    size = len(active)
    gram = np.empty((size, size))
    beta, slopes, penalties = np.empty(size), np.empty(size), np.empty(size)
    for a in range(size):
        beta[a], penalties[a] = coefficients[active[a]], alpha[active[a]]
    for a in range(size):
        slope = targets[active[a]]
        for b in range(size):
            gram[a, b] = W[active[a], active[b]]
            slope -= gram[a, b] * beta[b]
        slopes[a] = slope
    # Coordinate descent crawls on collinear genes: switch once it has cost a factorisation.
    patience = 10 + size // 4
    for passes in range(1, 10 * patience):
        largest = 0.0
        for a in range(size):
            move = _coordinate_move(beta[a], slopes[a], penalties[a])
            if move != 0:
                largest = max(largest, abs(move))
                beta[a] += move
                for b in range(size):
                    slopes[b] -= move * gram[a, b]
        if largest <= tolerance:
            break
        if passes % patience == 0:
            while _newton_step(gram, beta, slopes, penalties):
                pass
    for a in range(size):
        coefficients[active[a]] = beta[a]


@_kernel
def sweep(S: Floats, alpha: Floats, W: Floats, coefficients: Floats, tolerance: float) -> float:
    """Update every row of W and of the (p, p) `coefficients`; return W's largest change.

    S is a correlation matrix, and `tolerance` is that of each regression.
    """
    p = len(S)
    fitted, active = np.empty(p), np.empty(p, dtype=np.uint32)
    change = 0.0
    for j in range(p):
        beta = coefficients[j]
        for _ in range(_MAX_ROUNDS):
            size = 0
            for k in range(p):
                fitted[k] = 0.0
                active[size] = k
                size += beta[k] != 0
            _solve_active(W, S[j], alpha[j], beta, active[:size], tolerance)
            for k in active[:size]:
                value = beta[k]
                for i in range(p):
                    fitted[i] += value * W[k, i]
            largest = 0.0
            for k in range(p):
                if abs(S[j, k] - fitted[k]) > alpha[j, k] and beta[k] == 0 and k != j:
                    move = _coordinate_move(0.0, S[j, k] - fitted[k], alpha[j, k])
                    largest = max(largest, abs(move))
                    beta[k] = move
                    for i in range(p):
                        fitted[i] += move * W[k, i]
            if largest <= tolerance:
                break
        explained = 0.0
        for k in range(p):
            explained += beta[k] * fitted[k]
        # W stays positive definite exactly when the gene keeps some variance of its own.
        if explained < 1:
            fitted[j] = 1.0
            for k in range(p):
                change = max(change, abs(fitted[k] - W[j, k]))
                W[j, k] = W[k, j] = fitted[k]
    return change
