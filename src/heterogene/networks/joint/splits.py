"""Whether one subgroup is really two, that differ in their means or only in their networks."""

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.networks.joint.surrogate import MIN_SUBGROUP_SIZE, Coordinates, refine
from heterogene.networks.linalg import cholesky, inverse

RANDOM_STARTS = 3
POWER_STEPS = 15
TRIAL_STEPS = 6


def _whitened(rows: Floats) -> Floats:
    n, p = rows.shape
    covariance = rows.T @ rows / n
    ridge = p / n * np.diag(covariance.diagonal()) + 1e-6 * np.eye(p)
    return rows @ cholesky(inverse(covariance + ridge))


def _network_leaning(directions: Floats, leaning: Floats) -> Floats:
    """Soft signs that divide the samples into two halves with unlike covariances.

    A power iteration from random signs: each sample leans to the half whose covariance, without
    the sample itself, suits it better. The rows of `directions` have length 1.
    """
    for _ in range(POWER_STEPS):
        leaning = leaning - leaning.mean()
        contrast = directions.T @ (directions * leaning[:, None])
        scores = np.einsum("ij,ij->i", directions @ contrast, directions) - leaning
        leaning = np.tanh(2 * (scores - scores.mean()) / (scores.std() + 1e-12))
    return leaning


def _mean_leaning(scores: Floats) -> Floats:
    """Signs that cut the (n, r) factor scores at their widest gap, by the best likelihood."""
    n = len(scores)
    ordered = np.sort(scores, axis=0)
    sizes = np.arange(1, n)[:, None]
    between = np.cumsum(ordered, axis=0)[:-1] ** 2 / (sizes * (n - sizes))
    shares = sizes / n
    gains = shares * np.log(shares) + (1 - shares) * np.log1p(-shares)
    gains = n * (gains - np.log(np.maximum(1 - between / (scores.var(axis=0) + 1e-12), 1e-9)) / 2)
    margin = max(MIN_SUBGROUP_SIZE, n // 20)
    allowed = gains[margin - 1 : n - margin]
    cut, factor = np.unravel_index(allowed.argmax(), allowed.shape)
    return np.where(scores[:, factor] > ordered[cut + margin - 1, factor], 1.0, -1.0)


def best_split(members: Ints, X: Floats, seed: int) -> Floats:
    """The members' memberships of two parts, or of one if no split improves the criterion."""
    whole = np.ones((len(members), 1))
    if len(members) < 2 * MIN_SUBGROUP_SIZE:
        return whole
    space = Coordinates.of(X[members])
    unsplit = refine(space, whole)
    directions = _whitened(space.rows)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-12
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], (RANDOM_STARTS, len(members)))
    leanings = [
        np.sign(space.rows[:, 0]),
        _mean_leaning(space.rows),
        *(_network_leaning(directions.astype(np.float32), s.astype(np.float32)) for s in signs),
    ]
    trials = [
        refine(space, (1 + np.outer(leaning, [1.0, -1.0])) / 2, max_steps=TRIAL_STEPS)
        for leaning in leanings
    ]
    trial = max(trials, key=lambda trial: trial.evidence)
    split = refine(space, trial.posterior.memberships, trial)
    return split.posterior.memberships if split.criterion < unsplit.criterion else whole
