"""The survival endpoints of a clinical table: which columns, and what they hold."""

import re
from dataclasses import dataclass, field

import pandas as pd

from heterogene.clinical.events import looks_like_events, read_events
from heterogene.clinical.names import words
from heterogene.clinical.options import ClinicalOptions, named_column
from heterogene.clinical.variables import as_numbers, as_text
from heterogene.errors import InputError

# Patterns for a column's name, in lower case and without punctuation or spaces.
_UNIT = r"(in)?(days?|weeks?|months?|years?|yrs|mos?)"
_TIME = rf"(time|time{_UNIT}|{_UNIT})"
_EVENT = r"(event|status|ind|indicator|eventindicator|censor|censored|cens)"
_OVERALL = "(os|overallsurvival)"
_VITAL = r".*vitalstatus(demographic)?|death|dead|died|deceased|alive|death(event|status)"
_DEATH_DAYS = r".*(daystodeath|deathdaysto)(demographic)?"
_CONTACT_DAYS = r".*(daystolastfollowup|lastcontactdaysto)(diagnoses)?"
_OTHER_ENDPOINTS = {
    "disease-specific survival": "(dss|diseasespecificsurvival)",
    "progression-free survival": "(pfs|progressi(on|s)freesurvival|progressfreesurvival)",
    "progression-free interval": "pfi",
    "disease-free survival": "(dfs|diseasefree|diseasefreesurvival)",
    "disease-free interval": "dfi",
    "relapse-free survival": "(rfs|(relapse|recurrence)free(survival)?)",
    "event-free survival": "(efs|eventfreesurvival)",
    "metastasis-free survival": "(d?mfs|(distant)?metastasisfreesurvival)",
}


@dataclass(frozen=True)
class Endpoint:
    name: str
    time: pd.Series
    event: pd.Series
    """Both are floats, for the samples that have both."""
    unit: str
    """`days`, `weeks`, `months` or `years`; empty when the column's name does not say."""
    note: str
    warning: str | None


@dataclass(frozen=True)
class Endpoints:
    found: list[Endpoint]
    """The main endpoint comes first."""
    columns: set[str]
    """Columns of follow-up, which a test that ignores censoring would misjudge."""
    notes: list[str]
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Source:
    name: str
    event: str
    time: str
    censoring_time: str | None = None
    """TCGA keeps the times of the dead and of the living in two columns."""

    @property
    def times(self) -> list[str]:
        return [self.time] if self.censoring_time is None else [self.time, self.censoring_time]


def _matching(table: pd.DataFrame, *patterns: str) -> list[str]:
    """The columns with any value whose name fits, in the order of the patterns."""
    return [
        name
        for pattern in patterns
        for name in table.columns
        if re.fullmatch(pattern, words(name).replace(" ", "")) and table[name].notna().any()
    ]


def _usual_sources(table: pd.DataFrame) -> list[_Source]:
    def pair(name: str, times: list[str], events: list[str]) -> list[_Source]:
        return [
            _Source(name, event, time)
            for time in _matching(table, *times)
            for event in _matching(table, *events)
            # "status" and "time" also name the arms and time points of an experiment.
            if time != event
            and as_numbers(table[time]).notna().any()
            and (words(event) != "status" or looks_like_events(table[event]))
        ][:1]

    def prefixed(name: str, stem: str, *other_events: str) -> list[_Source]:
        events = [f"{stem}{_EVENT}|(e|{_EVENT}){stem}", *other_events, stem]
        return pair(name, [f"{stem}{_TIME}|(t|{_TIME}){stem}", stem], events)

    plain = "(surv|survival|followup|fu)"
    main = prefixed("overall survival", _OVERALL, _VITAL) or pair(
        "survival",
        [f"time({_UNIT})?|{plain}{_TIME}|timetoevent", "survival", f"{_OVERALL}{_TIME}?"],
        ["event", f"{plain}{_EVENT}|fustat|event{_EVENT}", _VITAL, _EVENT],
    )
    tcga = [_matching(table, pattern) for pattern in (_VITAL, _DEATH_DAYS, _CONTACT_DAYS)]
    if not main and all(tcga):
        main = [_Source("overall survival", tcga[0][0], tcga[1][0], tcga[2][0])]
    return main + [each for name, stem in _OTHER_ENDPOINTS.items() for each in prefixed(name, stem)]


def _chosen_source(table: pd.DataFrame, options: ClinicalOptions, usual: list[_Source]) -> _Source:
    """The endpoint that the options name. One column is enough if the other is its usual mate."""
    time = named_column(table, options.times[0], "time") if options.times else None
    event = options.event and named_column(table, options.event, "event")
    for source in usual:
        if time in (None, source.time) and event in (None, source.event):
            return source
    time = time or next(iter(_matching(table, "time")), None)
    event = event or next(iter(_matching(table, "event")), None)
    if time is None or event is None or time == event:
        raise InputError("Survival needs two columns: give both --time and --event.")
    return _Source("survival", event, time)


def _read_times(column: pd.Series) -> pd.Series:
    times, text = as_numbers(column), as_text(column)
    for faulty, fault in ((text.notna() & times.isna(), "not a number"), (times < 0, "negative")):
        if faulty.any():
            raise InputError(
                f"The survival time in column {column.name!r} is {fault} for {faulty.sum()} of "
                f"the samples, such as {text[faulty].iloc[0]!r} for {faulty.idxmax()}. Correct "
                "or empty those cells, or leave survival out with --no-survival."
            )
    return times


def _read(table: pd.DataFrame, source: _Source, event_values: tuple[str, ...]) -> Endpoint:
    events = read_events(table[source.event], event_values, source.name not in _OTHER_ENDPOINTS)
    time = _read_times(table[source.time])
    if source.censoring_time is not None:
        time = time.where(events.happened == 1, _read_times(table[source.censoring_time]))
    known = time.notna() & events.happened.notna()
    unit = re.search("day|week|month|year", source.time.casefold())
    note = (
        f"{source.name.capitalize()}: times from {' and '.join(map(repr, source.times))}, events "
        f"from {source.event!r}, reading {events.coding}. {known.sum()} of {len(table)} samples "
        f"have both, with {events.happened[known].sum():.0f} events."
    )
    unit_name = f"{unit[0]}s" if unit else ""
    warning = None
    if events.by_convention:
        warning = (
            f"The column {source.event!r} was read as R does: {events.coding}. If it is the other "
            "way round, set --event-value 1."
        )
    return Endpoint(source.name, time[known], events.happened[known], unit_name, note, warning)


def find_endpoints(table: pd.DataFrame, options: ClinicalOptions) -> Endpoints:
    """A fault in the main endpoint is refused; one in a further endpoint leaves that one out."""
    if not options.survival:
        return Endpoints([], set(), [])
    sources = _usual_sources(table)
    if options.times or options.event:
        chosen = _chosen_source(table, options, sources)
        sources = [chosen, *(s for s in sources if s.name != chosen.name and s.time != chosen.time)]
    if not sources:
        if options.covariates or options.event_values:
            raise InputError("No survival columns were found: name them with --time and --event.")
        note = "No survival columns were found; --time and --event name them."
        if halves := _matching(table, f"{_OVERALL}.*|.*survival.*", _VITAL):
            return Endpoints([], set(), [], [f"{note} {halves[0]!r} may be one of the two."])
        return Endpoints([], set(), [note])
    found = [_read(table, sources[0], options.event_values)]
    faults = []
    for source in sources[1:]:
        try:
            found.append(_read(table, source, ()))
        except InputError as fault:
            faults.append(f"{source.name.capitalize()} is left out. {fault}")
    columns = {name for source in sources for name in (source.event, *source.times)}
    columns.update(_matching(table, _DEATH_DAYS, _CONTACT_DAYS, _VITAL))
    warnings = [endpoint.warning for endpoint in found if endpoint.warning]
    return Endpoints(found, columns, [endpoint.note for endpoint in found] + faults, warnings)
