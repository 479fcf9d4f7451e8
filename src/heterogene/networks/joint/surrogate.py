"""A quick stand-in for the nested mixture, in which partitions are refined and compared.

Its components are chains of sparse regressions (see `regressions`), with Student tails so that
neither outliers nor samples that are merely more variable make a subgroup.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh, qr
from scipy.special import gammaln

from heterogene.core.arrays import Floats, Ints
from heterogene.networks.criterion import information_criterion
from heterogene.networks.joint import regressions
from heterogene.networks.linalg import combine
from heterogene.networks.mixture import VARIANCE_FLOOR, Posterior, sufficient_statistics

MIN_SUBGROUP_SIZE = 5
MAX_FACTORS = 12
TAIL_DEGREES = np.array([3.0, 5, 8, 13, 22, 40, 80, 200, 1000])
# EM stops when a step gains less log-likelihood than this for each sample.
TOLERANCE = 2e-3
ENT = 0.0


@dataclass(frozen=True)
class Coordinates:
    """The samples in the basis that the regressions work in, as (n, p) and as (p, n)."""

    rows: Floats
    columns: Floats
    n_factors: int

    @classmethod
    def of(cls, X: Floats) -> Self:
        """The leading principal components, and then what they leave of the genes, hubs first.

        Sparse regressions fit a factor that runs through many genes badly, and slices along it
        would pass for subgroups. As a variable of its own, it is split only if it has modes.
        """
        n, p = X.shape
        centered = X - X.mean(axis=0)
        centered /= np.sqrt(np.maximum(centered.var(axis=0), VARIANCE_FLOOR))
        correlations = centered.T @ centered / n
        most = min(MAX_FACTORS, p // 4, n // 8)
        variances, axes = eigh(correlations, subset_by_index=(p - 1 - most, p - 1))
        noise_edge = (1 + np.sqrt(p / n)) ** 2
        factors = np.flatnonzero(variances[1:] > noise_edge)[::-1] + 1
        variances, axes = variances[factors], axes[:, factors]
        scores = centered @ axes
        left = correlations - axes * variances @ axes.T
        genes = np.argsort(-(left**2).sum(axis=0), kind="stable")
        if len(factors):
            # Each factor replaces a gene, so that nothing is counted twice.
            genes = genes[~np.isin(genes, qr(axes.T, mode="r", pivoting=True)[1][: len(factors)])]
        rows = np.hstack([scores / np.sqrt(variances), centered[:, genes] - scores @ axes[genes].T])
        return cls(np.ascontiguousarray(rows), np.ascontiguousarray(rows.T), len(factors))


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
        hard = float(self.log_joint.max(axis=1).sum())
        labelled = hard + ENT * (self.posterior.log_likelihood - hard) - self.occam_cost
        return information_criterion(labelled, self.n_subgroups, np.log(len(self.log_joint)))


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

    parents = np.zeros((p, regressions.MAX_PARENTS), dtype=np.intp)
    slopes = np.zeros((*parents.shape, len(counts)))
    sizes: Ints = np.zeros(p, dtype=np.intp)
    intercepts, variances = np.empty((2, p, len(counts)))
    chain = (parents, slopes, sizes, intercepts, variances)
    usage = np.full(priors.shape, 0.1)
    regressions.select_parents(pooled, counts.sum(), VARIANCE_FLOOR, parents, slopes, sizes)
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
    own = distances[memberships.argmax(axis=1), np.arange(n)]
    # The scatter's overall size depends on the tails, so it is set along with them.
    degrees = TAIL_DEGREES[:, None]
    scales = np.full(degrees.shape, np.median(own) / p + 1e-12)
    for _ in range(3):
        tails = 1 / (degrees + own / scales)
        scales = (tails @ own / tails.sum(axis=1) / p)[:, None] + 1e-12
    fits = _log_student(own / scales, degrees, p).sum(axis=1) - n * p / 2 * np.log(scales[:, 0])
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
