"""A quick stand-in for the nested mixture, in which partitions are refined and compared.

Its components are chains of sparse regressions (see `regressions`), with Student tails so that
neither outliers nor samples that are merely more variable make a subgroup.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from heterogene.core.arrays import Floats
from heterogene.networks.joint import regressions
from heterogene.networks.joint.coordinates import Coordinates
from heterogene.networks.linalg import combine
from heterogene.networks.mixture import VARIANCE_FLOOR, sufficient_statistics
from heterogene.numerics.mixtures import (
    StudentPosterior,
    log_student,
    student_e_step,
    tail_weights,
)
from heterogene.numerics.stopping import run_em

MIN_SUBGROUP_SIZE = 5
TAIL_DEGREES = np.array([3.0, 5, 8, 13, 22, 40, 80, 200, 1000])
# EM stops when a step gains less log-likelihood than this for each sample.
TOLERANCE = 2e-3
# A subgroup is charged for its weight, and as much again twice for the freedom of the search.
PARAMETERS_PER_SUBGROUP = 3


@dataclass(frozen=True)
class Candidate:
    """A mixture after an E-step, with the learned `priors` of the regressions' spreads."""

    posterior: StudentPosterior
    priors: Floats
    occam_cost: float

    @property
    def n_subgroups(self) -> int:
        return int(self.posterior.log_joint.shape[1])

    @property
    def evidence(self) -> float:
        return self.posterior.log_likelihood - self.occam_cost

    @property
    def criterion(self) -> float:
        """Lower is better. It judges the hard labels, so that slices of a continuum do not pay."""
        labelled = float(self.posterior.log_joint.max(axis=1).sum()) - self.occam_cost
        n_parameters = PARAMETERS_PER_SUBGROUP * self.n_subgroups
        return -2 * labelled + n_parameters * math.log(len(self.posterior.log_joint))


def _fit_tails(distances: Floats, p: int) -> tuple[float, float]:
    """The likeliest degrees of freedom, and the scatter's overall size, which depends on them."""
    degrees = TAIL_DEGREES[:, None]
    scales = np.full(degrees.shape, np.median(distances) / p + 1e-12)
    for _ in range(3):
        weights = tail_weights(distances / scales, degrees, p)
        scales = (weights @ distances / weights.sum(axis=1) / p)[:, None] + 1e-12
    best = (log_student(distances / scales, degrees, p) - p / 2 * np.log(scales)).sum(1).argmax()
    return TAIL_DEGREES[best], scales[best, 0]


def em_step(
    space: Coordinates, memberships: Floats, previous: Candidate | None = None
) -> Candidate:
    """An M-step from the (n, K) memberships, and an E-step. Drops subgroups that are too small."""
    n, p = space.rows.shape
    counts = memberships.sum(axis=0)
    kept = counts >= min(MIN_SUBGROUP_SIZE, counts.max())
    counts, memberships = counts[kept], memberships[:, kept]
    weights = np.where(memberships > 1e-3, memberships, 0.0)
    priors = np.full((3, len(regressions.SPREADS)), 1 / len(regressions.SPREADS))
    if previous is not None:
        weights *= previous.posterior.discounted.sum(axis=1, keepdims=True)
        priors = previous.priors
    statistics = sufficient_statistics(space.rows, weights)
    pooled = combine(counts / counts.sum(), statistics.covariances)

    found = regressions.Parents.selected(pooled, float(counts.sum()))
    slopes = np.repeat(found.slopes[:, :, None], len(counts), axis=2)
    intercepts, variances = np.empty((2, p, len(counts)))
    chain = (found.indices, slopes, found.counts, intercepts, variances)
    usage = np.full(priors.shape, 0.1)
    cost = regressions.fit_deviations(
        counts,
        statistics.means,
        statistics.covariances,
        pooled,
        priors,
        VARIANCE_FLOOR,
        *chain,
        usage,
    )

    distances = np.zeros((len(counts), n))
    regressions.add_squared_distances(space.columns, *chain, distances)
    own = distances[memberships.argmax(axis=1), np.arange(n)][memberships.any(axis=1)]
    freedom, scale = _fit_tails(own, p)
    offsets = np.log(counts / counts.sum()) - np.log(scale * variances).sum(axis=0) / 2
    posterior = student_e_step(distances.T / scale, offsets, p, freedom)
    return Candidate(posterior, usage / usage.sum(axis=1)[:, None], cost)


def refine(
    space: Coordinates, memberships: Floats, previous: Candidate | None = None, max_steps: int = 30
) -> Candidate:
    """Run EM from the (n, K) memberships until it gains next to nothing. It is only a start."""

    def steps() -> Iterator[Candidate]:
        current = em_step(space, memberships, previous)
        while True:
            yield current
            current = em_step(space, current.posterior.memberships, current)

    def has_settled(before: Candidate, after: Candidate) -> bool:
        gain = after.evidence - before.evidence
        return after.n_subgroups == before.n_subgroups and gain < TOLERANCE * len(memberships)

    return run_em(steps(), has_settled, range(max_steps))
