"""The means' M-step, equation (4.4), by local quadratic approximation."""

from dataclasses import replace

import numpy as np
from scipy.linalg import cho_solve

from heterogene.core.arrays import Floats
from heterogene.networks.linalg import cholesky
from heterogene.networks.model import NestedModel
from heterogene.networks.published.objective import Objective, subgroup_distances
from heterogene.numerics.merging import fused_sets

# The approximation approaches zero without reaching it, and divides by what it approaches.
_ZERO = 1e-3
_SMALLEST_DIVISOR = 1e-6


def solve_means(
    model: NestedModel,
    sample_means: Floats,
    objective: Objective,
    tolerance: float = _ZERO,
    max_iter: int = 100,
) -> Floats:
    """Minimise (4.4) from the model's means, replacing each p(t) by p′(t₀) t² / 2t₀ in turn."""
    curvatures = model.weights[:, None, None] * model.precisions
    for _ in range(max_iter):
        previous = model.means
        model = replace(model, means=_quadratic_step(model, curvatures, sample_means, objective))
        if np.abs(model.means - previous).max() <= tolerance:
            break
    return model.means


def _quadratic_step(
    model: NestedModel, curvatures: Floats, sample_means: Floats, objective: Objective
) -> Floats:
    """One linear system for each set of subgroups that pull on one another."""
    sizes = np.maximum(np.abs(model.means), _SMALLEST_DIVISOR)
    ridges = objective.penalty.slope(sizes, objective.mean_penalty) / sizes
    springs = np.zeros((model.n_subgroups,) * 2)
    if objective.subgroup_fusion:
        distances = np.maximum(subgroup_distances(model), _SMALLEST_DIVISOR)
        springs = objective.subgroup_pulls(model) / distances
    coupling = np.diag(springs.sum(axis=1)) - springs
    targets = np.einsum("kij,kj->ki", curvatures, sample_means)

    means = sample_means.copy()
    p = means.shape[1]
    sets = fused_sets(springs > 0)
    for members in sets == np.unique(sets)[:, None]:
        system = np.kron(coupling[np.ix_(members, members)], np.eye(p))
        for place, k in enumerate(np.flatnonzero(members)):
            block = slice(place * p, (place + 1) * p)
            system[block, block] += curvatures[k] + np.diag(ridges[k])
        solved = cho_solve((cholesky(system), True), targets[members].ravel(), check_finite=False)
        means[members] = solved.reshape(-1, p)
    means[(np.abs(means) < _ZERO) & (ridges > 0)] = 0
    return means
