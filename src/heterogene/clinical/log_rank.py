"""The log-rank statistic, and a p-value that holds for small subtypes and few events.

The χ² law needs many events in every subtype. Without them, the subtypes are dealt again at random
over the observed times, and the statistic is compared with those of the deals.
"""

import numpy as np
from scipy import special

from heterogene.core.arrays import Floats, Ints
from heterogene.core.kernels import kernel

_MANY_EVENTS = 30
_ENOUGH_HITS, _MAX_DEALS = 400, 50_000
_HITS_TO_CHECK = 25
_DECISIVE = 1e-4
# Labels dealt at once and in all, so that a large cohort stays small and quick.
_BATCH_LABELS, _MAX_LABELS = 200_000, 30_000_000


@kernel()
def _deal(sizes: Ints, censoring: Floats, event: Floats, uniform: Floats) -> Ints:
    """Labels in order of time. All at risk have one hazard, but their level's rate of censoring."""
    deals = np.empty(uniform.shape, np.int64)
    alike = np.ones(len(sizes))
    for deal in range(len(deals)):
        at_risk = sizes.copy()
        for i in range(len(event)):
            rates = alike if event[i] else censoring
            total = 0.0
            for level in range(len(sizes)):
                total += at_risk[level] * rates[level]
            rest, chosen = uniform[deal, i] * total, 0
            for level in range(len(sizes)):
                if at_risk[level] and rest >= 0:
                    chosen = level
                rest -= at_risk[level] * rates[level]
            deals[deal, i] = chosen
            at_risk[chosen] -= 1
    return deals


@kernel()
def _sums(deals: Ints, sizes: Ints, score: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Each level's sum of `score`; and over pairs of samples, the earlier one's `weight`."""
    excess = np.zeros((len(deals), len(sizes)))
    pairs = np.zeros((len(deals), len(sizes), len(sizes)))
    for deal in range(len(deals)):
        at_risk = sizes.copy()
        for i, level in enumerate(deals[deal]):
            excess[deal, level] += score[i]
            at_risk[level] -= 1
            for other in range(len(sizes)):
                pairs[deal, level, other] += weight[i] * at_risk[other]
    return excess, pairs


def _cox_rates(at_risk: Floats, cases: Floats, prior: float) -> Floats:
    """Each level's relative rate, with Breslow's ties, and `prior` more cases at rate 1.

    `at_risk` and `cases` are (times, levels).
    """
    totals = cases.sum(axis=1)
    at_risk, totals, observed = at_risk[totals > 0], totals[totals > 0], cases.sum(axis=0)
    rates = np.ones(len(observed))
    for _ in range(200):
        rates = (observed + prior) / (totals / (at_risk @ rates) @ at_risk + prior)
    return rates


class LogRank:
    """The test of `labels`, on samples that are all at risk at the first event."""

    def __init__(self, time: Floats, event: Floats, labels: Ints) -> None:
        order = np.lexsort((-event, time))
        self._event = event[order].astype(float)
        _, moment = np.unique(time[order], return_inverse=True)
        _, levels, self._sizes = np.unique(labels[order], return_inverse=True, return_counts=True)
        self._censored, self._events = cases = np.zeros((2, moment[-1] + 1, len(self._sizes)))
        np.add.at(cases, (self._event.astype(int), moment, levels), 1)
        self._at_risk = np.cumsum(cases.sum(axis=0)[::-1], axis=0)[::-1]
        d, n = self._events.sum(axis=1), self._at_risk.sum(axis=1)
        self._expected = d / n @ self._at_risk
        self._score = self._event - np.cumsum(d / n)[moment]
        self._weight = np.cumsum(d * (n - d) / (n**2 * np.maximum(n - 1, 1)))[moment]
        self.has_information = bool(self._weight.any())
        self.statistic = float(self._statistics(levels[None])[0])

    def _statistics(self, deals: Ints) -> Floats:
        """U'V⁻¹U for each row of labels, with the hypergeometric covariance V."""
        excess, pairs = _sums(deals, self._sizes, self._score, self._weight)
        pairs += pairs.transpose(0, 2, 1)
        # The ridge is for V = 0, when all have their event at once.
        covariance = np.eye(len(self._sizes)) * (pairs.sum(axis=2, keepdims=True) + 1e-11) - pairs
        solved = np.linalg.solve(covariance[:, 1:, 1:], excess[:, 1:, None])
        return np.asarray((excess[:, 1:] * solved[..., 0]).sum(axis=1))

    def _likelihood_ratio(self) -> float:
        rates = _cox_rates(self._at_risk, self._events, prior=1e-9)
        mean_rate = self._at_risk @ rates / self._at_risk.sum(axis=1)
        return 2 * float(special.xlogy(self._events, rates / mean_rate[:, None]).sum())

    def _deals_as_extreme(self, seed: int) -> tuple[int, int]:
        """How many deals reach the statistic, of how many. Stops early for a large p-value."""
        censoring = _cox_rates(self._at_risk - self._events, self._censored, prior=1)
        random, samples = np.random.default_rng(seed), len(self._event)
        shape = max(_BATCH_LABELS // (samples + len(self._sizes) ** 2), 1), samples
        hits = deals = 0
        while hits < _ENOUGH_HITS and deals < min(_MAX_DEALS, _MAX_LABELS / samples):
            null = self._statistics(
                _deal(self._sizes, censoring, self._event, random.random(shape))
            )
            hits, deals = hits + int((null >= self.statistic - 1e-6).sum()), deals + len(null)
        return hits, deals

    def p_value(self, seed: int) -> float:
        """The χ² p-value, unless the deals contradict it; then the share of extreme deals."""
        freedom = len(self._sizes) - 1
        p_value = usual = float(special.chdtrc(freedom, max(self.statistic, 0)))
        if self._expected.min() >= _MANY_EVENTS:
            return usual
        hits, deals = self._deals_as_extreme(seed)
        if usual * deals < _HITS_TO_CHECK:
            # Too far out for the deals to check. The likelihood ratio has a truer χ² tail.
            p_value = max(usual, float(special.chdtrc(freedom, max(self._likelihood_ratio(), 0))))
        if min(special.bdtr(hits, deals, p_value), special.bdtrc(hits - 1, deals, p_value)) < 0.005:
            return (hits + 1) / (deals + 1)
        # Where only the order of magnitude matters, the number that other programs give stands.
        return usual if p_value < min(_DECISIVE, 10 * usual) else p_value
