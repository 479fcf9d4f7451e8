"""Cox regression with Efron's ties.

statsmodels' `PHReg` loops over the event times in Python, which takes seconds for each model on a
large cohort, and reports an infinite or aliased coefficient like any other.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special
from scipy.linalg import null_space, pinvh

from heterogene.core.arrays import Floats, Mask

Z_95 = float(special.ndtri(0.975))
_MAX_STEPS = 60
# Wald's test holds while no one event moves a coefficient by more of its standard error than
# this. For a small subtype beside large ones, that takes 25 events.
_SLIGHT_INFLUENCE = 0.2


@dataclass(frozen=True)
class CoxFit:
    """Log hazard ratios, their 95% intervals and p-values; NaN where the data cannot give one."""

    coefficients: Floats
    lower: Floats
    upper: Floats
    p_values: Floats


class _PartialLikelihood:
    """Efron: the l-th of d tied events faces the risk set less l/d of each tied sample."""

    def __init__(self, time: Floats, event: Floats, design: Floats) -> None:
        order = np.argsort(time, kind="stable")
        time, self.design = time[order], design[order]
        self.events = np.flatnonzero(event[order])
        self.first_at_risk = np.searchsorted(time, time[self.events])
        _, self.tie_starts, self.tie, sizes = np.unique(
            self.first_at_risk, return_index=True, return_inverse=True, return_counts=True
        )
        self.share = (np.arange(len(self.events)) - self.tie_starts[self.tie]) / sizes[self.tie]

    def _over_ties(self, per_event: Floats) -> Floats:
        return np.add.reduceat(per_event, self.tie_starts)[self.tie]

    def _over_risk_sets(self, terms: Floats) -> Floats:
        sums = np.cumsum(terms[::-1], axis=0)[::-1][self.first_at_risk]
        return np.asarray(sums - self.share[:, None] * self._over_ties(terms[self.events]))

    def _fitted(self, beta: Floats) -> tuple[Floats, Floats, Floats]:
        """Each sample's risk and expected events, and the total risk that each event faces."""
        linear = self.design @ beta
        risk = np.exp(np.maximum(linear - linear.max(), -600))
        total = self._over_risk_sets(risk[:, None])[:, 0]
        hazard = np.cumsum(np.bincount(self.first_at_risk, 1 / total, len(risk)), dtype=float)
        hazard[self.events] -= self._over_ties(self.share / total)
        return risk, risk * hazard, total

    def loss(self, beta: Floats) -> tuple[float, Floats]:
        """The negative log-likelihood and its gradient."""
        risk, excess, total = self._fitted(beta)
        excess[self.events] -= 1
        return float(np.log(total / risk[self.events]).sum()), excess @ self.design

    def information(self, beta: Floats) -> Floats:
        risk, expected, total = self._fitted(beta)
        means = self._over_risk_sets(risk[:, None] * self.design) / total[:, None]
        return np.asarray((self.design.T * expected) @ self.design - means.T @ means)


def _maximise(likelihood: _PartialLikelihood) -> tuple[Floats, Floats, Mask]:
    """By Newton's method: the coefficients, their covariance, and which of them are estimable."""
    beta = np.zeros(likelihood.design.shape[1])
    flat = null_space(likelihood.information(beta), rcond=1e-10)
    for _ in range(_MAX_STEPS):
        loss, gradient = likelihood.loss(beta)
        covariance = pinvh(likelihood.information(beta) + flat @ flat.T, atol=1e-13)
        step = -covariance @ gradient
        if -step @ gradient < 1e-9:
            break
        trial = step / max(1.0, np.abs(step).max() / 5)
        while likelihood.loss(beta + trial)[0] > loss + 1e-9:
            trial = trial / 2
        beta = beta + trial
    # A coefficient that still moves once the likelihood has stopped rising is infinite.
    is_finite = (np.abs(step) < 1e-3) & (np.diag(covariance) > 0) & (np.diag(covariance) < 1e4)
    return beta + step, covariance, is_finite & (np.linalg.norm(flat, axis=1) < 1e-6)


def _profile(
    likelihood: _PartialLikelihood, beta: Floats, root: Floats, term: int
) -> tuple[float, float, float]:
    """One coefficient's profile interval, and the p-value of its likelihood ratio.

    `root @ root.T` is the covariance. Its scale makes the other coefficients quick to refit.
    """
    least, error = likelihood.loss(beta)[0], np.linalg.norm(root[term])
    along = root @ root[term] / error**2
    across = root - np.outer(along, root[term])

    def rise(shift: float, less: float = 0) -> tuple[float, float]:
        """What moving the coefficient by `shift` adds to the loss, and the slope of that."""

        def loss(others: Floats) -> tuple[float, Floats]:
            value, gradient = likelihood.loss(beta + shift * along + across @ others)
            return value - least, gradient @ across

        best = optimize.minimize(loss, 0 * beta, method="L-BFGS-B", jac=True, tol=1e-4)
        slope = likelihood.loss(beta + shift * along + across @ best.x)[1] @ along
        return best.fun - less, float(slope)

    lower, upper = (
        optimize.root_scalar(rise, (Z_95**2 / 2,), x0=wald, fprime=True, rtol=1e-3).root
        for wald in (-Z_95 * error, Z_95 * error)
    )
    p_value = special.chdtrc(1, max(2 * rise(-beta[term])[0], 0))
    return beta[term] + lower, beta[term] + upper, p_value


def fit_cox(time: Floats, event: Floats, design: Floats) -> CoxFit:
    """`design` is (n, terms). A term with few events is judged by its profile likelihood."""
    if not event.any():
        return CoxFit(*np.full((4, design.shape[1]), np.nan))
    spread = np.where(np.ptp(design, axis=0) == 0, np.inf, design.std(axis=0))
    likelihood = _PartialLikelihood(time, event, (design - design.mean(axis=0)) / spread)
    beta, covariance, is_estimable = _maximise(likelihood)
    errors = np.sqrt(np.where(is_estimable, np.diag(covariance), np.nan))
    lower, upper = beta - Z_95 * errors, beta + Z_95 * errors
    p_values = special.chdtrc(1, (beta / errors) ** 2)
    variances, axes = np.linalg.eigh(covariance)
    root = axes * np.sqrt(np.abs(variances))
    influence = errors * np.abs(likelihood.design).max(axis=0)
    for term in np.flatnonzero(influence > _SLIGHT_INFLUENCE):
        lower[term], upper[term], p_values[term] = _profile(likelihood, beta, root, int(term))
    coefficients = np.where(is_estimable, beta, np.nan)
    return CoxFit(coefficients / spread, lower / spread, upper / spread, p_values)
