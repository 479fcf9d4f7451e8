"""Several rows of one patient as one: the primary disease, and the end of the follow-up."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.reading.clinical.survival_columns import (
    OVERALL,
    SurvivalColumn,
    events_in,
    plain_name,
    with_named,
)
from heterogene.reading.clinical.values import as_numbers, as_text

# The columns that mark the rows of the primary disease, and the values that do.
_PRIMARY = {
    r"(diagnosis)?isprimary(disease|diagnosis)?|primarydisease": r"true|yes|y|1",
    r"classificationoftumou?r|(sample|tumou?r|diagnosis)type|tumou?rdescriptor": r"primary\b.*",
}


@dataclass(frozen=True)
class Reduced:
    table: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def _highest(score: pd.Series) -> pd.Series:
    """Marks each patient's rows with the highest score; all of them, if none has a score."""
    score = score.astype(float).fillna(-np.inf)
    return score == score.groupby(level=0).transform("max")


def _is_primary(rows: pd.DataFrame) -> pd.Series:
    for pattern, value in _PRIMARY.items():
        for name in rows.columns:
            if re.fullmatch(pattern, plain_name(name)):
                return _highest(as_text(rows[name]).fillna("").str.fullmatch(value, case=False))
    return pd.Series(True, rows.index)


def _agreed(rows: pd.DataFrame) -> pd.DataFrame:
    grouped = rows.groupby(level=0)
    return grouped.first().where(grouped.nunique() == 1)


def _clock(rows: pd.DataFrame, columns: Sequence[SurvivalColumn]) -> pd.Series:
    """Numbers that put a patient's rows in the order of time."""
    times = [as_numbers(rows[each.name]) for each in columns if each.role.endswith("time")]
    ordering = (time for time in times if (time.groupby(level=0).nunique() > 1).any())
    return next(ordering, pd.Series(np.nan, rows.index))


def _ending(
    rows: pd.DataFrame, columns: Sequence[SurvivalColumn], event_values: Sequence[str]
) -> tuple[pd.DataFrame, int]:
    """One endpoint's columns at each patient's event or last contact; and the events outlived."""
    clock = _clock(rows, columns)
    ending, outlived = {}, 0
    reached = pd.Series(False, rows.index)
    for status in (each for each in columns if each.role == "status"):
        values = rows[status.name]
        chosen = _highest(clock.fillna(np.inf).where(values.notna()))
        with suppress(InputError):
            named = event_values if status == columns[0] else ()
            happened = events_in(rows, status, columns, named).happened
            # A status that never changes is the patient's, and not the visit's.
            if (happened.groupby(level=0).nunique() > 1).any():
                first = (happened == 1) & _highest(-clock.where(happened == 1))
                has_event = first.groupby(level=0).transform("any")
                outlived = max(outlived, (has_event & chosen & (happened == 0)).sum())
                chosen = first | (chosen & ~has_event)
                reached = reached if reached.any() else first
        ending[status.name] = _agreed(rows.loc[chosen, [status.name]])[status.name]
    until_event = reached | ~reached.groupby(level=0).transform("any")
    has_event_time = any(each.role == "event time" for each in columns)
    for time in (each for each in columns if each.role.endswith("time")):
        numbers = as_numbers(rows[time.name])
        # Other endpoints use the last contact too.
        is_shared = time.role == "contact time" and has_event_time
        at_end = numbers.where(until_event | is_shared).groupby(level=0).max()
        if time.role == "event time":
            at_end = at_end.fillna(numbers.groupby(level=0).max())
        ending[time.name] = at_end
    return pd.DataFrame(ending), int(outlived)


def one_row_each(
    rows: pd.DataFrame,
    source: str,
    times: Sequence[str],
    event: str | None,
    event_values: Sequence[str],
) -> Reduced:
    """`rows` is indexed by id. The last three arguments are the options of survival."""
    if rows.index.is_unique or rows.columns.empty:
        return Reduced(rows[~rows.index.duplicated()])
    columns, named = with_named(rows, times, event)
    # The named status leads its endpoint, and then those that are partners of a time.
    columns.sort(key=lambda each: (each not in named, each.role != "status", not each.is_own))
    main = named[0].family if named else OVERALL
    primary = rows[_is_primary(rows)]
    latest = _agreed(primary[_highest(_clock(primary, columns))])
    table = latest.where(latest.notna(), _agreed(primary))
    warnings = []
    for family in dict.fromkeys(each.family for each in columns):
        members = [each for each in columns if each.family == family]
        ending, outlived = _ending(rows, members, event_values if family == main else ())
        table[ending.columns] = ending
        if outlived:
            warnings.append(
                f"In {source}, follow-up goes on after the event of {family} for "
                f"{counted(outlived, 'patient')}. The first event counts."
            )
    lost = (table.isna() & (primary.groupby(level=0).nunique() > 1)).any()
    if lost.any():
        warnings.append(
            f"{source} repeats ids with different values, which are taken as missing, in "
            f"{examples(lost.index[lost])}."
        )
    note = (
        f"{source} has {len(rows):,} rows for {counted(len(table), 'id')}. Each takes the values "
        "of its primary disease and its last contact, where the table shows them."
    )
    return Reduced(table.where(table.notna(), np.nan), [note], warnings)
