"""Kernels for Gaussians written as a chain of sparse regressions, one for each variable.

Variable j regresses on a few earlier ones (its parents, the same in every subgroup). Each slope,
intercept and log-variance is a common value plus a deviation for each subgroup, whose standard
deviation is one of `SPREADS`. That gives estimates and an Occam cost in closed form.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.core.kernels import kernel
from heterogene.networks.mixture import VARIANCE_FLOOR

# In units of what one sample tells about the parameter. Zero means "the same in every subgroup".
SPREADS = np.array([0.0, 0.1, 0.25, 0.6, 1.5, 4.0])
SLOPE, INTERCEPT, VARIANCE = range(3)
MAX_PARENTS = 24
MAX_SPECIFIC_PARENTS = 3
SWEEPS = 3
PRIOR_SAMPLES = 2.0
SAMPLE_BLOCK = 256


@kernel(error_model="numpy")
def shrink(values: Floats, information: Floats, unit: float, prior: Floats, usage: Floats) -> float:
    """Replace the subgroups' estimates of one parameter by their posterior means.

    `prior` holds the probability of each spread, and `usage` accumulates the posterior ones.
    Returns the Occam cost: the log-likelihood of the posterior means less the log-evidence.
    """
    scratch = np.empty((2, len(SPREADS)))
    centers, evidence = scratch[0], scratch[1]
    peak = -np.inf
    for s in range(len(SPREADS)):
        total, first, second, volume = 0.0, 0.0, 0.0, 1.0
        for k in range(len(values)):
            widening = 1 + information[k] * unit * SPREADS[s] ** 2
            weight = information[k] / widening
            total += weight
            first += weight * values[k]
            second += weight * values[k] ** 2
            volume *= widening
        centers[s] = first / total
        misfit = second - first * centers[s]
        evidence[s] = -(misfit + np.log(volume * (1 + unit * total) / prior[s] ** 2)) / 2
        peak = max(peak, evidence[s])
    mass = 0.0
    for s in range(len(SPREADS)):
        evidence[s] = np.exp(evidence[s] - peak)
        mass += evidence[s]
    cost = -peak - np.log(mass)
    for k in range(len(values)):
        shift = 0.0
        for s in range(len(SPREADS)):
            widening = 1 + information[k] * unit * SPREADS[s] ** 2
            shift += evidence[s] / mass * (centers[s] - values[k]) / widening
        values[k] += shift
        cost -= information[k] * shift**2 / 2
    for s in range(len(SPREADS)):
        usage[s] += evidence[s] / mass
    return float(cost)


@kernel(error_model="numpy", fastmath=True)
def _select_parents(
    pooled: Floats, n: float, floor: float, parents: Ints, slopes: Floats, sizes: Ints
) -> None:
    """Forward selection on the pooled covariance, by BIC plus the cost of naming the parent."""
    p = len(pooled)
    basis = np.empty((MAX_PARENTS, p))
    loadings = np.empty(MAX_PARENTS)
    shared, own = np.empty(p), np.empty(p)
    for j in range(1, p):
        left = pooled[j, j]
        for i in range(j):
            shared[i], own[i] = pooled[j, i], pooled[i, i]
        size = 0
        while size < min(j, MAX_PARENTS - MAX_SPECIFIC_PARENTS, n / 4) and left > floor:
            best, gain = 0, 0.0
            for i in range(j):
                if own[i] > floor and shared[i] ** 2 > gain * own[i]:
                    best, gain = i, shared[i] ** 2 / own[i]
            charge = np.log(n) + 2 * np.log(j / (size + 1))
            if n * np.log(left / max(left - gain, floor)) <= charge:
                break
            # One more column of the Cholesky factor, pivoted on the new parent.
            norm = np.sqrt(own[best])
            loadings[size] = shared[best] / norm
            for i in range(j):
                basis[size, i] = pooled[best, i] / norm
            for t in range(size):
                overlap = basis[t, best] / norm
                for i in range(j):
                    basis[size, i] -= overlap * basis[t, i]
            for i in range(j):
                shared[i] -= loadings[size] * basis[size, i]
                own[i] -= basis[size, i] ** 2
            parents[j, size] = best
            left -= gain
            size += 1
        for t in range(size - 1, -1, -1):
            for later in range(t + 1, size):
                loadings[t] -= basis[t, parents[j, later]] * loadings[later]
            loadings[t] /= basis[t, parents[j, t]]
            slopes[j, t] = loadings[t]
        sizes[j] = size


@dataclass(frozen=True)
class Parents:
    """Variable j regresses on the first `counts[j]` of `indices[j]`, with pooled `slopes[j]`."""

    indices: Ints
    slopes: Floats
    counts: Ints

    @classmethod
    def selected(cls, pooled: Floats, n_samples: float) -> Self:
        shape = (len(pooled), MAX_PARENTS)
        found = cls(np.zeros(shape, np.intp), np.zeros(shape), np.zeros(len(pooled), np.intp))
        _select_parents(
            pooled, n_samples, VARIANCE_FLOOR, found.indices, found.slopes, found.counts
        )
        return found


@kernel(error_model="numpy", fastmath=True)
def _residual_moments(
    covariances: Floats,
    j: int,
    parents: Ints,
    slopes: Floats,
    floor: float,
    cross: Floats,
    variances: Floats,
) -> None:
    """In each subgroup, the variance of j's residual and its covariance with earlier variables."""
    for k in range(len(covariances)):
        for i in range(j + 1):
            cross[k, i] = covariances[k, j, i]
        for t in range(len(parents)):
            row, slope = covariances[k, parents[t]], slopes[t, k]
            for i in range(j + 1):
                cross[k, i] -= slope * row[i]
        left = cross[k, j]
        for t in range(len(parents)):
            left -= slopes[t, k] * cross[k, parents[t]]
        variances[k] = max(left, floor)


@kernel(error_model="numpy")
def _shrink_variances(variances: Floats, counts: Floats) -> float:
    """Pull the variances of small subgroups toward the pooled variance, which is returned."""
    total, n = 0.0, 0.0
    for k in range(len(counts)):
        total += counts[k] * variances[k]
        n += counts[k]
    for k in range(len(counts)):
        variances[k] += (total / n - variances[k]) * PRIOR_SAMPLES / (counts[k] + PRIOR_SAMPLES)
    return total / n


@kernel(error_model="numpy")
def _specific_parent(
    covariances: Floats, counts: Floats, j: int, parents: Ints, cross: Floats, variances: Floats
) -> int:
    """A parent of j that pooling hides, as when its slopes have opposite signs; −1 if none."""
    best, best_score = -1, 2 * np.log(j + 1.0)
    charge = np.log(counts[0])
    for k in range(1, len(counts)):
        charge += np.log(counts[k])
    for i in range(j):
        score = -charge
        for k in range(len(counts)):
            score += counts[k] * cross[k, i] ** 2 / (covariances[k, i, i] * variances[k])
        if score > best_score:
            is_new = True
            for parent in parents:
                is_new &= parent != i
            if is_new:
                best, best_score = i, score
    return best


@kernel(error_model="numpy")
def fit_deviations(
    counts: Floats,
    means: Floats,
    covariances: Floats,
    pooled: Floats,
    priors: Floats,
    floor: float,
    parents: Ints,
    slopes: Floats,
    sizes: Ints,
    intercepts: Floats,
    variances: Floats,
    usage: Floats,
) -> float:
    """Let the subgroups depart from the pooled regressions, in place. Returns the Occam cost."""
    n_subgroups, p = means.shape
    cross = np.empty((n_subgroups, p))
    values, information = np.empty(n_subgroups), np.empty(n_subgroups)
    unused = np.zeros(len(SPREADS))
    cost = 0.0
    for j in range(p):
        size, noise = sizes[j], variances[j]
        for sweep in range(SWEEPS + 1):
            _residual_moments(covariances, j, parents[j, :size], slopes[j], floor, cross, noise)
            if sweep == SWEEPS:
                break
            unit = _shrink_variances(noise, counts)
            extra = _specific_parent(covariances, counts, j, parents[j, :size], cross, noise)
            if extra >= 0 and n_subgroups > 1:
                parents[j, size] = extra
                size += 1
            for t in range(size):
                i = parents[j, t]
                for k in range(n_subgroups):
                    values[k] = slopes[j, t, k] + cross[k, i] / covariances[k, i, i]
                    information[k] = counts[k] * covariances[k, i, i] / noise[k]
                tally = usage[SLOPE] if sweep == SWEEPS - 1 else unused
                occam = shrink(values, information, unit / pooled[i, i], priors[SLOPE], tally)
                if sweep == SWEEPS - 1:
                    cost += occam + np.log(j / (t + 1))
                for k in range(n_subgroups):
                    for other in parents[j, :size]:
                        cross[k, other] -= (values[k] - slopes[j, t, k]) * covariances[k, i, other]
                    slopes[j, t, k] = values[k]
        sizes[j] = size

        unit = _shrink_variances(noise, counts)
        for k in range(n_subgroups):
            values[k] = means[k, j]
            for t in range(size):
                values[k] -= slopes[j, t, k] * means[k, parents[j, t]]
            intercepts[j, k] = values[k]
            information[k] = counts[k] / noise[k]
        cost += shrink(intercepts[j], information, unit, priors[INTERCEPT], usage[INTERCEPT])

        for k in range(n_subgroups):
            # 1 / n_k is the bias of the logarithm of a sample variance.
            values[k] = np.log(noise[k] + (values[k] - intercepts[j, k]) ** 2) + 1 / counts[k]
            information[k] = counts[k] / 2
        cost += shrink(values, information, 2.0, priors[VARIANCE], usage[VARIANCE])
        for k in range(n_subgroups):
            noise[k] = np.exp(values[k])
    return cost


@kernel(fastmath=True)
def add_squared_distances(
    columns: Floats,
    parents: Ints,
    slopes: Floats,
    sizes: Ints,
    intercepts: Floats,
    variances: Floats,
    distances: Floats,
) -> None:
    """Add the (K, n) squared Mahalanobis distances of the (p, n) `columns` to `distances`."""
    p, n = columns.shape
    residuals = np.empty(SAMPLE_BLOCK)
    for start in range(0, n, SAMPLE_BLOCK):
        width = min(SAMPLE_BLOCK, n - start)
        for j in range(p):
            child = columns[j, start:]
            for k in range(len(distances)):
                intercept, precision = intercepts[j, k], 1 / variances[j, k]
                for i in range(width):
                    residuals[i] = child[i] - intercept
                for t in range(sizes[j]):
                    parent, slope = columns[parents[j, t], start:], slopes[j, t, k]
                    for i in range(width):
                        residuals[i] -= slope * parent[i]
                total = distances[k, start:]
                for i in range(width):
                    total[i] += precision * residuals[i] ** 2
