"""Each patient's time and event for one endpoint, unless their gaps would bias it.

Normal tissue and a patient's further samples have no follow-up of their own.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from scipy.stats import fisher_exact

from heterogene.core.wording import counted, examples, quoted
from heterogene.reading.clinical.events import UnclearSurvival
from heterogene.reading.clinical.survival_columns import DAYS_IN, SurvivalColumn
from heterogene.reading.clinical.values import are_dates, as_numbers, as_text, words
from heterogene.reading.names.samples import names_patients, patient_of, tissue_of

# Gaps depend on the outcome if their shares differ this much and beyond chance, or by over half.
_UNEVEN, _CHANCE = 0.1, 0.01
_MANY_BLANKS = 0.1
_FILLERS = (0, 999, 9999, 99999)  # stand for no time, if most of one outcome have them
_FEW_OVERRULED = 0.25
# A month has 30 days, and a year 12 months.
_OTHER_UNIT = 10
_FIX_TIMES = (
    "Add the table that has them with --clinical, or name both columns by repeating --time."
)
_NORMAL = r"(?i)((solid tissue|blood derived|adjacent|matched) )?normal( tissue)?"


def is_normal(table: pd.DataFrame) -> pd.Series:
    """Normal tissue, by its barcode or else by a column for the type of sample."""
    tissue = pd.Series([tissue_of(str(name)) for name in table.index], table.index, object)
    normal = tissue == "normal"
    for name in table.columns:
        if re.fullmatch("(sample|tissue) type|tissue", words(name)):
            normal |= tissue.isna() & as_text(table[name]).fillna("").str.fullmatch(_NORMAL)
    return normal


def _shared_patients(table: pd.DataFrame) -> pd.Series:
    """The patient of each sample that has one, by barcode or by column, if any has several."""
    barcodes = pd.Series([patient_of(str(name)) for name in table.index], table.index, object)
    # Two values are a flag (case or control), not ids.
    columns = [as_text(table[name]) for name in table.columns if names_patients(name)]
    candidates = [barcodes, *(column for column in columns if column.nunique() > 2)]
    shared = (each.dropna() for each in candidates if each.nunique() < each.count())
    return next(shared, barcodes[:0])


def one_for_each_patient(table: pd.DataFrame) -> pd.DataFrame:
    """Keeps the sample whose id sorts first, which among barcodes is the primary tumour."""
    patients = _shared_patients(table).sort_index(key=lambda ids: ids.astype(str))
    return table.drop(index=patients.index[patients.duplicated()])


def repeated_patients(table: pd.DataFrame) -> list[str]:
    """A warning if samples share a patient."""
    patients = _shared_patients(table)
    warning = (
        f"{len(patients)} samples come from {patients.nunique()} patients. Survival counts each "
        "patient once, by the sample whose id sorts first. The other clinical tests count samples, "
        "so their p-values may be too small; --samples keeps one sample for each."
    )
    return [warning] if len(patients) else []


@dataclass(frozen=True)
class Times:
    """The columns that hold the times of the events, and those of the last contacts."""

    of_events: tuple[SurvivalColumn, ...]
    of_contacts: tuple[SurvivalColumn, ...] = ()

    @property
    def columns(self) -> tuple[SurvivalColumn, ...]:
        return self.of_events + self.of_contacts

    @property
    def unit(self) -> str:
        return next((column.unit for column in self.columns if column.unit), "")

    def __str__(self) -> str:
        return examples((column.name for column in self.columns), 4)


def _latest(table: pd.DataFrame, columns: Sequence[SurvivalColumn], unit: str) -> pd.Series:
    times = {}
    for column in columns:
        numbers = as_numbers(table[column.name])
        if are_dates(numbers) or 2 * numbers.count() < table[column.name].count():
            raise UnclearSurvival(
                f"The time column {quoted(column.name)} holds "
                f"{examples(as_text(table[column.name]).dropna(), 3)}, which are not lengths of "
                "time. Name a column of days, months or years with --time."
            )
        factor = DAYS_IN[column.unit] / DAYS_IN[unit] if column.unit else 1
        times[column.name] = numbers.where(numbers >= 0) * factor
    return pd.DataFrame(times, index=table.index).max(axis=1).astype(float)


def read_times(
    table: pd.DataFrame, times: Times, happened: pd.Series, is_final: bool
) -> tuple[pd.Series, pd.Series]:
    """Each sample's time; and `happened`, with the events that only their time records.

    `is_final` keeps `happened` as it is.
    """
    of_events = _latest(table, times.of_events, times.unit)
    if not times.of_contacts:
        return of_events, happened
    of_contacts = _latest(table, times.of_contacts, times.unit)
    longest = [each.max() for each in (of_events, of_contacts) if each.count() >= 5]
    is_open = len(longest) == 2 and not all(column.unit for column in times.columns)
    if is_open and max(longest) > _OTHER_UNIT * min(longest):
        raise UnclearSurvival(
            f"The times in {times} seem to be in different units. Put days, months or years in "
            "each name, or name one column with --time."
        )
    has_event_time = of_events > 0
    if has_event_time[happened == 0].mean() > 0.5:  # it holds everyone's time after all
        return of_events.fillna(of_contacts.where(happened == 0)), happened
    if not is_final:
        # Registries add the day of a later death, and leave the status as it was.
        is_later = has_event_time & ~(of_contacts > of_events)
        overruled = int((is_later & (happened == 0)).sum())
        if overruled > max(1, _FEW_OVERRULED * happened.sum()):
            raise UnclearSurvival(
                f"{overruled:,} censored samples have the time of an event in "
                f"{quoted(times.of_events[0].name)}. Correct their status or, if it is right, "
                "name the events with --event-value."
            )
        happened = happened.mask(is_later, 1.0)
    return of_events.where(happened == 1, of_contacts), happened


def check_gaps(
    time: pd.Series, happened: pd.Series, outcome: pd.Series, status: str, times: Times
) -> None:
    """Refuse gaps that depend on the outcome. `outcome` also has what other columns know of it."""
    events, censored = (int((happened == code).sum()) for code in (1, 0))
    rarer, blank = min(events, censored), happened.isna()
    # An outcome that is left blank shows only in how rare it seems.
    timed = int((blank & time.notna()).sum())
    hides_outcome = timed > max(2 * rarer, 1, _MANY_BLANKS * len(time) * bool(rarer))
    if hides_outcome or (not rarer and blank.sum() > max(1, _MANY_BLANKS * len(time))):
        fix = "Fill them in" + ", or name the events with --event-value" * (not rarer and timed > 0)
        raise UnclearSurvival(
            f"The event column {quoted(status)} has {counted(events, 'event')}, {censored:,} "
            f"censored and {counted(int(blank.sum()), 'blank')}, which may all be one outcome. "
            f"{fix}."
        )
    is_filler = time.isin(_FILLERS)
    is_filler &= is_filler.groupby(outcome.fillna(-1)).transform("mean") > 0.5
    lacking = {"event": blank, "time": (time.isna() | is_filler) & ~blank}
    lost = pd.crosstab(outcome, lacking["event"] | lacking["time"])
    if lost.shape != (2, 2):
        return
    sizes = lost.sum(axis=1)
    gap = abs((lost[True] / sizes).diff().iloc[1])
    if gap > 0.5 or (gap >= _UNEVEN and fisher_exact(lost).pvalue < _CHANCE):
        what = max(lacking, key=lambda name: lacking[name][outcome.notna()].sum())
        where, fix = (times, _FIX_TIMES) if what == "time" else (quoted(status), "")
        raise UnclearSurvival(
            f"The {what} in {where} is missing for {lost[True][0]:,} of {sizes[0]:,} censored "
            f"samples and {lost[True][1]:,} of {sizes[1]:,} with the event, so the rest would "
            f"give a biased answer. {fix or 'Fill it in, or name another column with --event.'}"
        )
