"""Which columns of a clinical table are about survival, and what part each plays."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import pandas as pd

from heterogene.reading.clinical.events import (
    Events,
    UnclearSurvival,
    read_events,
    split_legend,
    word_meaning,
)
from heterogene.reading.clinical.values import are_dates, as_numbers, as_text, words

Role: TypeAlias = Literal["status", "time", "event time", "contact time", "event date", "start"]

OVERALL, PLAIN = "overall survival", "survival"
DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}

# What the GDC, Xena, Firehose, GEO and a merge of tables put around a name.
_AFFIXES = re.compile(
    r"(?i)^(patient|cases|demographic|diagnoses|follow_ups|samples)\.(.*\.)?(?=[^.]*_)"
    r"|\.(diagnoses|demographic|samples|[xy])$|[:.]ch1$| \(\d+\)$"
)
# Patterns for a name in lower case, without punctuation or spaces.
_UNIT = r"(days?|weeks?|months?|years?|yrs?|mos?|mths?)"
_TIME = rf"(time|(in)?{_UNIT})(of|to|until)?"
_STATUS = r"event|stat(us|e)?|ind(icator)?|flag|code|cens(or(ed|ing)?)?|cnsr"
_CONTACT = r"(last)?(followup|fup?)|last(contact|followup|seen|knownalive)"
# Each endpoint's own names, and the names of its event.
ENDPOINTS = {
    OVERALL: (
        r"os|overallsurv(ival)?|deathor(last)?(followup|contact)",
        r"(is|patient)?(vital|death|dead|died|deceased|mortality|alive|living|survived)",
    ),
    PLAIN: (r"surv(ival)?", None),
    "disease-specific survival": (r"[dc]ss|(disease|cancer)specific(survival)?", None),
    "progression-free survival": (r"pfs|progress(ion)?free(survival)?", r"progress(ion|ed)"),
    "progression-free interval": (r"pfi", None),
    "disease-free survival": (r"dfs|diseasefree(survival)?", None),
    "disease-free interval": (r"dfi", None),
    "relapse-free survival": (
        r"rfs|(relapse|recurrence)free(survival)?",
        r"relapsed?|recurre(nce|d)",
    ),
    "event-free survival": (r"efs|eventfree(survival)?", None),
    "metastasis-free survival": (r"d?mfs|(distant)?metastasisfree(survival)?", None),
}
_WHOLE_NAMES: dict[Role, str] = {
    "time": rf"time((in)?{_UNIT})?|(time|{_UNIT})toevent{_UNIT}?|eventtime|t?stop|days|months",
    "status": rf"({_STATUS}|is){{1,2}}(?<!^code)(?<!^flag)(?<!^state)",
    "start": r"t?start",
    "event date": r"(date|day|month|year|age)(of|at)?death|death(date|day|month|year)",
}


@dataclass(frozen=True)
class SurvivalColumn:
    name: str
    endpoint: str
    role: Role
    """A `time` is everyone's. An `event time` and a `contact time` share the patients."""
    is_own: bool = False
    """Whether it bears the endpoint's name, as `OS` does and `vital_status` does not."""
    is_usual: bool = True
    """False if only its values speak for it."""

    @property
    def key(self) -> str:
        """The same for one field at several visits, or in several tables."""
        return plain_name(self.name)

    @property
    def unit(self) -> str:
        found = re.search(r"(day)|(week)|(month|mths?$|mos?$)|(year|yrs?$)", self.key)
        return list(DAYS_IN)[found.lastindex - 1] if found and found.lastindex else ""

    @property
    def family(self) -> str:
        """Plain names, such as `time` and `status`, go with those of overall survival."""
        return OVERALL if self.endpoint == PLAIN else self.endpoint


def bare_name(name: str) -> str:
    """`demographic.vital_status` as `vital_status`."""
    return _AFFIXES.sub("", name)


def plain_name(name: str) -> str:
    spoken = words(split_legend(bare_name(name))[0]).split()
    return "".join({"t": "time", "e": "event"}.get(word, word) for word in spoken)


def column_called(table: pd.DataFrame, name: str) -> str | None:
    """The column of that name, or the only one that has it but for case and spacing."""
    if name in table.columns:
        return name
    wanted = name.casefold().split()
    matches = [str(column) for column in table.columns if column.casefold().split() == wanted]
    return matches[0] if len(matches) == 1 else None


def _holds_durations(column: pd.Series) -> bool:
    """Mostly numbers, and neither dates nor calendar years."""
    numbers = as_numbers(column).dropna()
    is_calendar = are_dates(numbers) or (len(numbers) > 2 and numbers.between(1900, 2100).all())
    return bool(2 * len(numbers) > column.count() and not is_calendar)


def _by_name(name: str, column: pd.Series) -> SurvivalColumn | None:
    key = re.sub(r".*(?=(vitalstatus|daysto(death|lastfollowup))$)", "", plain_name(name), count=1)
    if re.search("last", key) and re.search(r"(day|month|year)(of|$)", key):
        return None  # a part of a date
    for role, pattern in _WHOLE_NAMES.items():
        if re.fullmatch(pattern, key):
            return SurvivalColumn(name, PLAIN, role)
    stems: list[tuple[str, str | None, Role]] = [
        *((endpoint, own, "time") for endpoint, (own, _) in ENDPOINTS.items()),
        *((endpoint, event, "event time") for endpoint, (_, event) in ENDPOINTS.items()),
        (PLAIN, _CONTACT, "contact time"),
    ]
    beside = f"(?:{_TIME}|{_STATUS}){{0,3}}"
    for endpoint, stem, role in stems:
        if found := stem and re.fullmatch(
            f"(?P<before>{beside})(?:{stem})(?P<after>{beside})", key
        ):
            rest, numbers = found["before"] + found["after"], as_numbers(column)
            # A bare name, such as `OS`, is a time in one table and a status in the next.
            is_time = re.search(_TIME, rest) or (
                not rest and (numbers.notna() & ~numbers.isin([0, 1, 2])).sum() > column.count() / 5
            )
            if is_time or rest or role != "contact time":
                is_own = role == "time" and endpoint != PLAIN
                return SurvivalColumn(name, endpoint, role if is_time else "status", is_own)
    return None


def _tells_life_from_death(name: str, column: pd.Series) -> bool:
    """Whatever its name, unless that ties it to a set time, as in `status at 5 years`."""
    if pd.api.types.is_numeric_dtype(column) or re.search(r"\d|year", plain_name(name)):
        return False
    spoken = " ".join(map(str, column.dropna().unique()[:20])).casefold()
    if not (re.search("aliv|livi|ned|awd", spoken) and re.search("dead|died|dece|dod", spoken)):
        return False
    return bool(as_text(column).dropna().map(word_meaning).notna().mean() >= 0.9)


def _fits(found: SurvivalColumn, column: pd.Series) -> bool:
    if found.role.endswith("time"):
        return _holds_durations(column)
    if found.key != "status":
        return True
    # `status` also names the arms of an experiment.
    values = as_text(column).dropna().unique()
    return any(
        word_meaning(value) is not None or re.fullmatch("(?i)[012]|true|false|yes|no", value)
        for value in values
    )


def survival_columns(table: pd.DataFrame) -> list[SurvivalColumn]:
    """The columns with a usual name and values to match, in the table's order."""
    columns = []
    for name, column in table.loc[:, table.notna().any()].items():
        found = _by_name(str(name), column)
        if found and _fits(found, column):
            columns.append(found)
        elif found and found.role == "event time":
            columns.append(SurvivalColumn(found.name, found.endpoint, "event date"))
        elif _tells_life_from_death(str(name), column):
            columns.append(SurvivalColumn(str(name), OVERALL, "status", is_usual=False))
    return columns


def with_named(
    table: pd.DataFrame, times: Sequence[str], event: str | None
) -> tuple[list[SurvivalColumn], list[SurvivalColumn]]:
    """The survival columns, and those of them that a user named: one endpoint's, times first."""
    usual = survival_columns(table)
    by_name = {column.name: column for column in usual}
    parts: list[tuple[str, Role]] = [(name, "time") for name in times]
    parts += [(event, "status")] if event else []
    present = [(found, role) for name, role in parts if (found := column_called(table, name))]
    known = [by_name[name] for name, _ in present[::-1] if name in by_name]
    endpoint = next((each.endpoint for each in known if each.endpoint != PLAIN), PLAIN)
    named = []
    for name, role in dict.fromkeys(present):
        column = by_name.get(name, SurvivalColumn(name, endpoint, role))
        role = column.role if column.role.endswith(role) else role
        named.append(replace(column, endpoint=endpoint, role=role))
    names = {column.name for column in named}
    return named + [column for column in usual if column.name not in names], named


def witnesses(table: pd.DataFrame, columns: Sequence[SurvivalColumn]) -> list[pd.Series]:
    """What one endpoint's `columns` show of its event without any code: 1, 0 or NaN."""
    found, dated = [], {}
    for column in columns:
        values = table[column.name]
        if column.role == "status":
            with suppress(UnclearSurvival):
                events = read_events(values, any_death=column.family == OVERALL)
                found += [events.happened] * (events.evidence == "words")
        elif column.role in ("event time", "event date"):
            dated[column.name] = values.notna() & ~(as_numbers(values) <= 0)
    if dated:
        found.append(pd.DataFrame(dated).any(axis=1).astype(float).rename(next(iter(dated))))
    return found


def events_in(
    table: pd.DataFrame,
    status: SurvivalColumn,
    columns: Sequence[SurvivalColumn],
    event_values: Sequence[str] = (),
) -> Events:
    """The events of `status`, read with the help of its endpoint's other `columns`."""
    others = [each for each in columns if each.family == status.family and each != status]
    return read_events(
        table[status.name].rename(re.sub(r" \(\d+\)$", "", status.name)),
        event_values,
        witnesses(table, others),
        any_death=status.family == OVERALL,
    )
