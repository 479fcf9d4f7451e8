"""A quick stand-in for the nested mixture, in which partitions are refined and compared.

Its components are chains of sparse regressions (see `regressions`), with Student tails so that
neither outliers nor samples that are merely more variable make a subgroup.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from heterogene.core.arrays import Floats
from heterogene.networks.criterion import information_criterion
from heterogene.networks.joint import regressions
from heterogene.networks.joint.coordinates import Coordinates
from heterogene.networks.linalg import combine
from heterogene.networks.mixture import VARIANCE_FLOOR, Posterior, sufficient_statistics

MIN_SUBGROUP_SIZE = 5
TAIL_DEGREES = np.array([3.0, 5, 8, 13, 22, 40, 80, 200, 1000])
# EM stops when a step gains less log-likelihood than this for each sample.
TOLERANCE = 2e-3
# A subgroup is charged for its weight, and as much again twice for the freedom of the search.
PARAMETERS_PER_SUBGROUP = 3


@dataclass(frozen=True)
class Candidate:
    """A mixture after an E-step.

    `log_joint` is (n, K); `tail_weights` (n,) discount outlying samples; `priors` are the
    learned probabilities of the regressions' spreads; a lower `criterion` is better.
    """

    log_joint: Floats
    posterior: Posterior
    tail_weights: Floats
    priors: Floats
    occam_cost: float

    @property
    def n_subgroups(self) -> int:
        return int(self.log_joint.shape[1])

    @property
    def evidence(self) -> float:
        return self.posterior.log_likelihood - self.occam_cost

    @property
    def criterion(self) -> float:
        """Judges the samples' hard labels, so that slices of a continuum do not pay."""
        labelled = float(self.log_joint.max(axis=1).sum()) - self.occam_cost
        n_parameters = PARAMETERS_PER_SUBGROUP * self.n_subgroups
        return information_criterion(labelled, n_parameters, np.log(len(self.log_joint)))


def _log_student(distances: Floats, degrees: Floats, p: int) -> Floats:
    """The log-density of Student's t with a unit scatter matrix, at squared `distances`."""
    constant = gammaln((degrees + p) / 2) - gammaln(degrees / 2) - p / 2 * np.log(degrees * np.pi)
    return np.asarray(constant - (degrees + p) / 2 * np.log1p(distances / degrees))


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
        weights *= previous.tail_weights[:, None]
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
    # The scatter's overall size depends on the tails, so it is set along with them.
    degrees = TAIL_DEGREES[:, None]
    scales = np.full(degrees.shape, np.median(own) / p + 1e-12)
    for _ in range(3):
        tails = 1 / (degrees + own / scales)
        scales = (tails @ own / tails.sum(axis=1) / p)[:, None] + 1e-12
    fits = _log_student(own / scales, degrees, p).sum(axis=1) - len(own) * p / 2 * np.log(
        scales[:, 0]
    )
    degree, scale = TAIL_DEGREES[fits.argmax()], scales[fits.argmax(), 0]
    offsets = np.log(counts / counts.sum()) - np.log(scale * variances).sum(axis=0) / 2
    log_joint = (_log_student(distances / scale, degree, p) + offsets[:, None]).T
    posterior = Posterior.from_log_joint(log_joint)
    tail_weights = (posterior.memberships * (degree + p) / (degree + distances.T / scale)).sum(1)
    return Candidate(log_joint, posterior, tail_weights, usage / usage.sum(axis=1)[:, None], cost)


def refine(
    space: Coordinates, memberships: Floats, previous: Candidate | None = None, max_steps: int = 30
) -> Candidate:
    """Run EM from the (n, K) memberships until it gains next to nothing."""
    current = em_step(space, memberships, previous)
    for _ in range(max_steps - 1):
        last, current = current, em_step(space, current.posterior.memberships, current)
        gain = current.evidence - last.evidence
        if current.n_subgroups == last.n_subgroups and gain < TOLERANCE * len(memberships):
            break
    return current
