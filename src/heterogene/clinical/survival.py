"""Kaplan-Meier curves, the log-rank test and hazard ratios, for one partition and endpoint."""

import numpy as np
import pandas as pd

from heterogene.clinical.associations import Association
from heterogene.clinical.cox import Z_95, fit_cox
from heterogene.clinical.log_rank import LogRank
from heterogene.clinical.variables import NUMERIC, Variable
from heterogene.core.arrays import Floats, Ints

NOT_ESTIMABLE = "not estimable"


def kaplan_meier(time: Floats, event: Floats) -> pd.DataFrame:
    """One row for each distinct time, with Greenwood's 95% interval on the log scale, as in R."""
    times, position, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(position, event).astype(int)
    at_risk = np.cumsum(leaving[::-1])[::-1]
    survival = np.cumprod(1 - events / at_risk)
    survivors = np.where(at_risk > events, at_risk - events, np.nan)
    margin = np.exp(Z_95 * np.sqrt(np.cumsum(events / at_risk / survivors)))
    return pd.DataFrame(
        {
            "time": times,
            "at_risk": at_risk,
            "events": events,
            "censored": leaving - events,
            "survival": survival,
            "lower": survival / margin,
            "upper": np.minimum(survival * margin, 1),
        }
    )


def median_time(curve: pd.DataFrame, column: str = "survival") -> float:
    """When a curve or its bound reaches one half; the middle of a stretch at one half, as in R."""
    reached, passed = (curve["time"][curve[column] < 0.5 + slack] for slack in (1e-9, -1e-9))
    if reached.empty:
        return np.nan
    return float((reached.iloc[0] + (passed.iloc[0] if len(passed) else reached.iloc[0])) / 2)


def log_rank(time: Floats, event: Floats, labels: Ints, *, seed: int = 0) -> Association | None:
    """None when no event happens while two levels are at risk."""
    if not event.any():
        return None
    # Those censored before the first event are in no risk set that counts.
    informative = time >= time[event == 1].min()
    if len(np.unique(labels[informative])) < 2:
        return None
    test = LogRank(time[informative], event[informative], labels[informative])
    if not test.has_information:
        return None
    return Association("log-rank", test.statistic, test.p_value(seed), len(time), np.nan)


def _covariate_terms(covariate: Variable, samples: pd.Index) -> dict[str, Floats]:
    values = covariate.values[samples]
    if covariate.kind == NUMERIC:
        return {f"{covariate.name}, per unit": values.to_numpy(float)}
    reference, *others = (
        values.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    )
    return {
        f"{covariate.name}: {level} vs {reference}": (values == level).to_numpy(float)
        for level in others
    }


def hazard_ratios(follow_up: pd.DataFrame, covariates: list[Variable]) -> pd.DataFrame:
    """Each level against the largest one with events, then the covariates' terms.

    `follow_up` has `time`, `event` and `label`, for samples that have every covariate.
    """
    levels = follow_up.groupby("label")["event"].agg(n="size", events="sum").astype(int)
    reference = (levels["n"] * (levels["events"] > 0)).idxmax()
    terms = {
        name: values
        for covariate in covariates
        for name, values in _covariate_terms(covariate, follow_up.index).items()
    }
    table = pd.concat(
        [
            levels.reset_index(names="level").assign(term=""),
            pd.DataFrame({"level": 0, "n": len(follow_up), "term": list(terms)}).assign(
                events=levels["events"].sum()
            ),
        ],
        ignore_index=True,
    )
    members = [(follow_up["label"] == level).to_numpy(float) for level in levels.index]
    design = np.column_stack([*members, *terms.values()])
    eventless = (table["events"] == 0).to_numpy()
    fitted = ~eventless & (table["level"] != reference).to_numpy()
    log_ratio, lower, upper, p_value = estimates = np.full((4, len(table)), np.nan)
    if fitted.any():
        # A level without events has hazard 0 at the optimum, so its samples drop out.
        kept = ~design[:, eventless].any(axis=1)
        time, event = follow_up[["time", "event"]].to_numpy(float)[kept].T
        fit = fit_cox(time, event, design[kept][:, fitted])
        estimates[:, fitted] = fit.coefficients, fit.lower, fit.upper, fit.p_values
    is_reference = ~eventless & ~fitted
    with np.errstate(over="ignore"):
        return table.assign(
            hazard_ratio=np.where(is_reference, 1.0, np.exp(log_ratio)),
            lower=np.exp(lower),
            upper=np.exp(upper),
            p_value=p_value,
            status=np.select(
                [is_reference, np.isnan(log_ratio)], ["reference", NOT_ESTIMABLE], "estimated"
            ),
        )
