"""Recognises the scale of a cohort's values, and takes them to a log-like one."""

from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Mask
from heterogene.errors import InputError
from heterogene.preparation.steps import LARGEST_LOG, Logarithm, Unlog

Transform: TypeAlias = Literal["auto", "none", "log2", "counts"]

MILLION = 1e6
_SURVEYED_VALUES = 1 << 20
# Logs of abundances have a skewness of 3 at most, however many genes are barely expressed.
_UNLOGGED_SKEWNESS = 6.0
_Z_SCORE_CAP = 10.0


@dataclass(frozen=True)
class Scale:
    """What the values are, and how they reach a log-like scale.

    `sized` values depend on how much of a sample was measured. `unlog` restores logged counts.
    """

    kind: str
    log: Logarithm = field(default_factory=Logarithm)
    sized: Literal["counts", "abundances"] | None = None
    unlog: Unlog | None = None

    @property
    def transform(self) -> str:
        """The value of `--transform` that comes nearest."""
        return "counts" if self.sized == "counts" else "none" if self.log.offset is None else "log2"

    def describe(self, correction: str) -> str:
        log = self.log
        if self.sized == "counts":
            action = f"converted to log counts per million, log2(CPM + {log.offset:.3g})"
        elif log.offset:
            action = f"logged as log2(max(x, 0) + {log.offset:.3g})"
        elif log.offset is not None:
            action = f"raised to at least {log.floor:.3g} and logged as log2(x)"
        elif log.ceiling is not None:
            action = f"capped at ±{log.ceiling:g}, and otherwise used as they are"
        else:
            action = "used as they are"
        return f"The values were taken as {self.kind}, {correction}and {action}."


def _some_samples(matrix: Floats) -> Floats:
    """A copy of evenly spaced samples, enough to judge the scale by."""
    step = max(min(matrix.size // _SURVEYED_VALUES, len(matrix) // 20), 1)
    return matrix[::step].astype(np.float64)


def _some_finite_samples(matrix: Floats) -> Floats:
    return np.nan_to_num(_some_samples(matrix), posinf=0, neginf=0)


def _skewness(values: Floats) -> float:
    """Skewness, with the rarest values pulled in so that no single one decides."""
    values = np.clip(values, *np.quantile(values, [0.001, 0.999], method="nearest"))
    centred = values - values.mean()
    if not centred.any():
        return 0.0
    centred /= np.abs(centred).max()
    squares = centred * centred
    return float(np.mean(squares * centred) / np.mean(squares) ** 1.5)


def _whole_share(values: Floats, tolerance: float = 0.0) -> float:
    return float(np.mean(np.abs(values - np.rint(values)) <= tolerance))


def _are_counts(values: Floats, positive: Floats) -> bool:
    lowest = values.min()
    if lowest > 1 and np.mean(values == lowest) > 0.02 and positive.max() > 20 * lowest:
        return False  # Intensities, piled up at the floor that their authors set.
    # Estimated counts (RSEM, Salmon) are whole only for genes that share no reads with others.
    estimated = lowest == 0 and _whole_share(positive) > 0.3
    if not (estimated or _whole_share(positive) == 1):
        return False
    # Genotypes, calls and rounded logs are whole numbers too, but small ones with no long tail.
    return bool(positive.max() > LARGEST_LOG or (positive.max() > 5 and _skewness(values) > 1))


def _follow_depth(matrix: Floats) -> bool:
    """Whether samples total millions, and differ in total and in typical value alike.

    That marks scaled counts with decimals. TPM has one total, and normalised counts one quartile.
    """
    some = _some_finite_samples(matrix)
    with np.errstate(all="ignore"):
        totals, quartiles = np.log2([some.sum(axis=1), np.quantile(some, 0.75, axis=1)])
        usable = np.isfinite(totals + quartiles)
    totals, quartiles = totals[usable], quartiles[usable]
    if len(totals) < 4 or np.median(totals) < np.log2(2 * MILLION):
        return False
    return bool(totals.std() > 0.2 and (totals - quartiles).std() < 0.8 * totals.std())


def _base_of_logged_counts(values: Floats, positive: Floats) -> float | None:
    """The base b, if the values are log_b(count + 1), as UCSC Xena serves counts."""
    for base in (2.0, np.e, 10.0):
        counts = base ** positive[positive < np.log(100) / np.log(base)] - 1
        counts = counts[counts > 0.5]
        if np.unique(np.rint(counts)).size >= 10 and _whole_share(counts, 0.04) > 0.9:
            if positive.max() * np.log2(base) > 32:
                return None
            counts = np.rint(base**values - 1)
            return base if _are_counts(counts, counts[counts > 0]) else None
    return None


def _are_ratios(values: Floats, positive: Floats) -> bool:
    """Positive, around 1, skewed, and reaching about as many times up as down."""
    if positive.size < 0.99 * values.size or not 0.25 < np.median(positive) < 3:
        return False
    low, middle, high = np.log(np.quantile(positive, [0.01, 0.5, 0.99]))
    return bool(high > 0 and high - middle > 0.7 * (middle - low) and _skewness(positive) > 1)


def _are_unlogged(values: Floats, positive: Floats) -> bool:
    low, high = np.quantile(values, [0.01, 0.99])
    if low < 0:
        # Subtracting background leaves a short negative tail; logs and z-scores are balanced.
        return bool(high > LARGEST_LOG and high > -3 * low and _skewness(values) > 1.5)
    if np.quantile(positive, 0.99) > LARGEST_LOG:
        return _skewness(positive) > 0.5
    # A few stray columns make logs look skewed too, but only at the very top.
    return (
        _skewness(positive) > _UNLOGGED_SKEWNESS
        and _skewness(positive[positive <= np.quantile(positive, 0.98)]) > 1
    )


def _refuse_mixed_scales(matrix: Floats) -> None:
    some = _some_finite_samples(matrix)
    tops = np.quantile(some, 0.99, axis=1)
    low, high = tops[(tops > 1) & (tops <= LARGEST_LOG)], tops[tops > LARGEST_LOG]
    if min(len(low), len(high)) > 1 and high.min() > 10 * low.max():
        raise InputError(
            f"Some samples look logged (values up to {low.max():.3g}) and others unlogged (up to "
            f"{high.max():.3g}). Bring them to one scale, or set --transform if they are on one."
        )


def stray_columns(matrix: Floats) -> Mask:
    """The few columns among logs that no log could fill, such as a blood count."""
    sizes = np.quantile(np.abs(_some_finite_samples(matrix)), 0.9, axis=0)
    return np.asarray(sizes > max(LARGEST_LOG, 3 * np.quantile(sizes, 0.95)))


def _counts(matrix: Floats, kind: str, unlog: Unlog | None = None) -> Scale:
    some = _some_samples(matrix)
    if unlog:
        unlog.transform(some)
    depth = float(np.median(some.sum(axis=1, where=np.isfinite(some))))
    # In shallow libraries, such as single cells, one CPM is far less than one read.
    offset = max(1.0, float(f"{MILLION / max(depth, 1):.3g}"))
    return Scale(kind, Logarithm(offset, floor=0.0), "counts", unlog)


def _logarithm(values: Floats, positive: Floats) -> Scale:
    """The logarithm, damped where the values are too low to be measured."""
    negative = values[values < 0]
    # Negative intensities are pure noise, so they show its size. Below 1, the offset covers it.
    if negative.size > 0.001 * values.size and (noise := -np.median(negative)) > 1:
        floor = float(f"{noise:.3g}")
        return Scale("unlogged intensities with negative values", Logarithm(0.0, floor))
    lowest, low, high = np.quantile(positive, [0, 0.01, 0.99])
    if _are_ratios(values, positive):
        return Scale("unlogged ratios", Logarithm(0.0, float(lowest)))
    offset = min(1.0, high / 20) if high > 5 else positive.mean() / 50
    if positive.size < values.size:
        offset = max(offset, low)  # Zero means below the limit of detection, whatever the unit.
    kind = "unlogged intensities or abundances (such as TPM)"
    return Scale(kind, Logarithm(float(f"{offset:.3g}"), floor=0.0), "abundances")


def _log_like(values: Floats) -> Scale:
    low, high = np.quantile(values, [0.25, 0.75])
    if not low < 0 < high:
        return Scale("already on a log-like scale")
    kind = "already on a log-like scale (log ratios or z-scores)"
    # Z-scores of unlogged values reach the hundreds where a gene is almost never expressed.
    sizes = np.abs(values)
    if high - low < 3 and sizes.max() > LARGEST_LOG and np.mean(sizes > _Z_SCORE_CAP) < 0.005:
        return Scale(kind, Logarithm(floor=-_Z_SCORE_CAP, ceiling=_Z_SCORE_CAP))
    return Scale(kind)


def choose_scale(cohort: Cohort, transform: Transform = "auto") -> Scale:
    """The scale of a cohort's values: recognised, or as `transform` says."""
    matrix = cohort.values
    if transform not in get_args(Transform):
        raise InputError(f"--transform is auto, none, log2 or counts, not {transform!r}.")
    if transform == "none":
        return Scale("log-like (--transform none)")
    values = _some_samples(matrix)
    values = values[np.isfinite(values)]
    positive = values[values > 0]
    signed = bool((values < 0).any())
    if transform == "counts":
        if signed:
            raise InputError("Counts cannot be negative. Leave out --transform counts.")
        return _counts(matrix, "counts (--transform counts)")
    if not positive.size:
        if transform == "log2":
            raise InputError("No value is positive. Leave out --transform log2.")
        return Scale("already on a log-like scale")
    if transform == "log2":
        return replace(_logarithm(values, positive), sized=None)
    if not signed and cohort.is_counts is not False:
        # A table keeps the reader's word for it when the user logs its values.
        declared = cohort.is_counts and (
            positive.max() > LARGEST_LOG or _whole_share(positive) == 1
        )
        if (
            declared
            or _are_counts(values, positive)
            or (values.min() == 0 and _follow_depth(matrix))
        ):
            return _counts(matrix, "counts")
        if base := _base_of_logged_counts(values, positive):
            return _counts(matrix, "logged counts, not yet corrected for depth", Unlog(base))
    _refuse_mixed_scales(matrix)
    if _are_unlogged(values, positive) or (not signed and _are_ratios(values, positive)):
        return _logarithm(values, positive)
    return _log_like(values)


def describe_scale(values: pd.DataFrame) -> str:
    """What `prepare` takes the values (samples × genes) for, such as `counts`."""
    return choose_scale(Cohort.of(values)).kind
