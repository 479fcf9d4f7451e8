"""Whether one subgroup is really two, that differ in their means or only in their networks."""

from dataclasses import dataclass

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.networks.joint.coordinates import Coordinates
from heterogene.networks.joint.surrogate import MIN_SUBGROUP_SIZE, refine
from heterogene.networks.linalg import cholesky, inverse
from heterogene.numerics.standardising import unit_rows

RANDOM_STARTS = 3
POWER_STEPS = 15
TRIAL_STEPS = 6


def _whitened(rows: Floats) -> Floats:
    n, p = rows.shape
    covariance = rows.T @ rows / n
    ridge = p / n * np.diag(covariance.diagonal()) + 1e-6 * np.eye(p)
    return rows @ cholesky(inverse(covariance + ridge))


def _sides_by_network(directions: Floats, sides: Floats) -> Floats:
    """Soft signs that divide the samples into two halves with unlike covariances.

    A power iteration from random signs: each sample leans to the half whose covariance, without
    the sample itself, suits it better. The rows of `directions` have length 1.
    """
    for _ in range(POWER_STEPS):
        sides = sides - sides.mean()
        contrast = directions.T @ (directions * sides[:, None])
        scores = np.einsum("ij,ij->i", directions @ contrast, directions) - sides
        sides = np.tanh(2 * (scores - scores.mean()) / (scores.std() + 1e-12))
    return sides


def _sides_by_mean(scores: Floats) -> Floats:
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


@dataclass(frozen=True)
class Split:
    """The share of each of the `members` that would leave, and the criterion's fall among them."""

    members: Ints
    leaving: Floats
    gain: float

    def applied(self, memberships: Floats) -> Floats:
        """The (n, K + 1) memberships with the leavers in a subgroup of their own."""
        moved = np.zeros((len(memberships), 1))
        moved[self.members, 0] = self.leaving
        return np.hstack([memberships * (1 - moved), moved])


def best_split(members: Ints, X: Floats, seed: int) -> Split | None:
    """The best division of the samples `members` in two, if EM keeps any."""
    if len(members) < 2 * MIN_SUBGROUP_SIZE:
        return None
    space = Coordinates.of(X[members])
    unsplit = refine(space, np.ones((len(members), 1)))
    directions = unit_rows(_whitened(space.rows.astype(float))).astype(np.float32)
    rng = np.random.default_rng(seed)
    signs = rng.choice([-1, 1], (RANDOM_STARTS, len(members))).astype(np.float32)
    divisions = [
        np.sign(space.rows[:, 0]),
        _sides_by_mean(space.rows.astype(float)),
        *(_sides_by_network(directions, start) for start in signs),
    ]
    trials = [
        refine(space, (1 + np.outer(sides, [1.0, -1.0])) / 2, max_steps=TRIAL_STEPS)
        for sides in divisions
    ]
    trial = max(trials, key=lambda trial: (trial.n_subgroups, trial.evidence))
    split = refine(space, trial.posterior.memberships, trial)
    if split.n_subgroups < 2:
        return None
    return Split(members, split.posterior.memberships[:, 0], unsplit.criterion - split.criterion)
