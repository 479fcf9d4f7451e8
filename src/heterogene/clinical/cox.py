"""Cox regression with Efron's ties.

statsmodels' `PHReg` loops over the event times in Python, which takes seconds for each model on a
large cohort, and reports an infinite or aliased coefficient like any other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import null_space, pinvh

from heterogene.core.arrays import Floats

_MAX_STEPS = 60


@dataclass(frozen=True)
class CoxFit:
    """Log hazard ratios and their standard errors; NaN where the data cannot give one."""

    coefficients: Floats
    standard_errors: Floats


@dataclass(frozen=True)
class _Expansion:
    log_likelihood: float
    score: Floats
    information: Floats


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

    def at(self, beta: Floats) -> _Expansion:
        x = self.design
        linear = x @ beta
        linear -= linear.max()
        risk = np.exp(np.maximum(linear, -600))
        terms = np.column_stack([risk, risk[:, None] * x])
        sums = np.cumsum(terms[::-1], axis=0)[::-1][self.first_at_risk]
        sums -= self.share[:, None] * self._over_ties(terms[self.events])
        total, means = sums[:, 0], sums[:, 1:] / sums[:, :1]
        # Each sample's cumulative hazard turns the sum of second moments into one product.
        hazard = np.cumsum(np.bincount(self.first_at_risk, 1 / total, len(x)), dtype=float)
        hazard[self.events] -= self._over_ties(self.share / total)
        return _Expansion(
            log_likelihood=float(linear[self.events].sum() - np.log(total).sum()),
            score=(x[self.events] - means).sum(axis=0),
            information=(x.T * (risk * hazard)) @ x - means.T @ means,
        )


def fit_cox(time: Floats, event: Floats, design: Floats) -> CoxFit:
    """Maximise the partial likelihood by Newton's method. `design` is (n, terms)."""
    missing = np.full(design.shape[1], np.nan)
    if not event.any():
        return CoxFit(missing, missing)
    spread = design.std(axis=0)
    spread[np.ptp(design, axis=0) == 0] = np.inf
    likelihood = _PartialLikelihood(time, event, (design - design.mean(axis=0)) / spread)
    beta = np.zeros(design.shape[1])
    here = likelihood.at(beta)
    flat = null_space(here.information, rcond=1e-10)
    aliased = np.linalg.norm(flat, axis=1) > 1e-6
    for _ in range(_MAX_STEPS):
        covariance = pinvh(here.information + flat @ flat.T, atol=1e-13)
        step = covariance @ here.score
        if step @ here.score < 1e-9:
            break
        trial = step / max(1.0, np.abs(step).max() / 5)
        while (there := likelihood.at(beta + trial)).log_likelihood < here.log_likelihood - 1e-9:
            trial = trial / 2
        beta, here = beta + trial, there
    # A coefficient that still moves once the likelihood has stopped rising is infinite.
    errors = np.sqrt(np.abs(np.diag(covariance)))
    finite = ~aliased & (np.abs(step) < 1e-3) & (errors > 0) & (errors < 100)
    return CoxFit(
        np.where(finite, (beta + step) / spread, missing),
        np.where(finite, errors / spread, missing),
    )
