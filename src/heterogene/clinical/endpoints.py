"""The survival endpoints of a clinical table: which columns go together, and what they hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from heterogene.clinical.follow_up import (
    Times,
    check_gaps,
    is_normal,
    one_for_each_patient,
    read_times,
)
from heterogene.core.wording import counted, examples, quoted
from heterogene.errors import InputError
from heterogene.reading.clinical.events import Events, UnclearSurvival, witnessed
from heterogene.reading.clinical.survival_columns import (
    ENDPOINTS,
    OVERALL,
    PLAIN,
    SurvivalColumn,
    column_called,
    events_in,
    with_named,
    witnesses,
)
from heterogene.reading.clinical.values import as_numbers, as_text

NOT_COMPARED = re.compile(r"[\w -]+ was not compared\. ")
"""How the warning starts that stands in for an endpoint's figures."""
_R_PARTNERS = {"event": r"time.*|.*event.*|t?stop", "fustat": "futime"}
_NOTABLE_LOSS = 0.1


@dataclass(frozen=True)
class ClinicalOptions:
    """Settings of the clinical comparison. None is needed for the usual tables."""

    times: tuple[str, ...] = ()
    """The column of follow-up times, or one for the events and one for the censored."""
    event: str | None = None
    """The column that says whether follow-up ended in the event."""
    event_values: tuple[str, ...] = ()
    """The values of that column that mean an event; all others mean censored."""
    covariates: tuple[str, ...] = ()
    """The columns that the Cox model adjusts for."""
    survival: bool = True
    """False leaves survival out, and treats its columns like any other."""


def named_column(table: pd.DataFrame, name: str, role: str) -> str:
    """The column that an option names, in any letter case."""
    if column := column_called(table, name):
        return column
    raise InputError(
        f"The clinical table has no {role} column {quoted(name)}. "
        f"It has {examples(table.columns, 30)}."
    )


@dataclass(frozen=True)
class Endpoint:
    name: str
    time: pd.Series
    event: pd.Series
    """Both are floats, for the samples that have both."""
    unit: str
    """`days`, `weeks`, `months` or `years`; empty when the column's name does not say."""
    note: str
    warnings: list[str]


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
    """The columns that may hold an endpoint. The `times` are alternatives, the best first."""

    name: str
    times: list[Times]
    statuses: list[SurvivalColumn]


def _twins(column: SurvivalColumn, columns: Sequence[SurvivalColumn]) -> tuple[SurvivalColumn, ...]:
    """The same field at other visits or in other tables, and itself first."""
    others = (each for each in columns if each != column and each.key == column.key)
    return column, *(each for each in others if each.role == column.role)


def _usual_times(family: str, columns: Sequence[SurvivalColumn]) -> list[Times]:
    members = [each for each in columns if each.family == family]
    of_events = tuple(each for each in members if each.role == "event time")
    of_contacts = tuple(each for each in columns if each.role == "contact time")
    own = [each for each in members if each.role == "time"]
    # A plain `time` is no stand-in for a faulty `OS.time`.
    own = [each for each in own if each.is_own] or own[:1]
    choices = [Times(_twins(each, columns)) for each in own]
    if of_events:
        choices.append(Times(of_events, of_contacts))
    elif own and of_contacts:
        choices.append(Times(_twins(own[0], columns), of_contacts))
    elif of_contacts and family == OVERALL:
        choices.append(Times(of_contacts))
    return choices


def _usual_source(family: str, columns: Sequence[SurvivalColumn]) -> _Source:
    statuses = [each for each in columns if each.family == family and each.role == "status"]
    times = _usual_times(family, columns)
    is_named = family != OVERALL or any(
        each.is_own or each.role == "event time" for choice in times[:1] for each in choice.columns
    )
    return _Source(family if is_named else PLAIN, times, statuses)


def _named_source(columns: list[SurvivalColumn], named: list[SurvivalColumn]) -> _Source:
    """The endpoint that the options name. One column is enough if the other is its usual mate."""
    usual = _usual_source(named[0].family, columns)
    plain = _usual_source(OVERALL, [each for each in columns if each.endpoint == PLAIN])
    times = [each for each in named if each.role != "status"]
    statuses = [each for each in named if each.role == "status"] or usual.statuses or plain.statuses
    if len(times) == 1:
        completed = [each for each in usual.times if each.of_contacts and times[0] in each.columns]
        choices = [Times(_twins(times[0], columns)), *completed]
    elif times:
        # `_ordered` tells by the values which column is the events'.
        choices = [Times(tuple(times))]
    else:
        choices = usual.times or plain.times
    if not choices or not statuses or {*(each.name for each in times)} & {statuses[0].name}:
        raise InputError("Survival needs two columns: give both --time and --event.")
    is_plain = (
        times
        and named[0].family == OVERALL
        and all(each.role == "time" and not each.is_own for each in times)
    )
    return _Source(PLAIN if is_plain else usual.name, choices, statuses)


def _ordered(table: pd.DataFrame, times: Times, happened: pd.Series) -> Times:
    """Of several columns that a user named, those that mostly the events fill are theirs."""
    filled = pd.DataFrame({each: as_numbers(table[each.name]) > 0 for each in times.columns})
    lead = filled[happened == 1].mean() - filled[happened == 0].mean()
    of_events = tuple(each for each in times.columns if lead[each] > 0.5)
    of_events = of_events or tuple(each for each in times.columns if each.role == "event time")
    of_contacts = tuple(each for each in times.columns if each not in of_events)
    return Times(of_events, of_contacts) if of_events else times


def _is_partner(status: SurvivalColumn, time: SurvivalColumn) -> bool:
    if time.role == "event time":
        return False
    return (status.is_own and time.is_own) or bool(
        re.fullmatch(_R_PARTNERS.get(status.key, ""), time.key)
    )


def _best_events(
    table: pd.DataFrame,
    statuses: Sequence[SurvivalColumn],
    time: SurvivalColumn,
    columns: Sequence[SurvivalColumn],
    event_values: Sequence[str],
) -> tuple[SurvivalColumn, Events]:
    """A time's own partner wins; then a column in words; then any whose codes are clear."""

    def precedence(status: SurvivalColumn) -> tuple[bool, bool, bool, int]:
        distance = abs(table.columns.get_loc(status.name) - table.columns.get_loc(time.name))
        partner = _is_partner(status, time)
        nearness = distance if partner else len(status.key)
        return not partner, not status.is_usual, status.endpoint == PLAIN, nearness

    read, faults = {}, []
    for status in sorted(statuses, key=precedence):
        try:
            read[status] = events_in(table, status, columns, event_values)
        except InputError as fault:
            faults.append(fault)
        else:
            if _is_partner(status, time) or event_values:
                return status, read[status]
    if not read:
        raise faults[0]
    first = next(iter(read))
    best = next((status for status in read if read[status].evidence == "words"), first)
    if (
        first.is_usual
        and not best.is_usual
        and not witnessed(*(read[e].happened for e in (first, best)))[0]
    ):
        raise UnclearSurvival(
            f"{quoted(first.name)} and {quoted(best.name)} both look like the event column, and "
            "they disagree. Name the right one with --event."
        )
    # A later visit's column has the same name, but most patients have none.
    return max(
        ((status, read[status]) for status in _twins(best, list(read))),
        key=lambda pair: pair[1].happened.count(),
    )


def _at_any_visit(
    table: pd.DataFrame,
    twins: Sequence[SurvivalColumn],
    events: Events,
    columns: Sequence[SurvivalColumn],
) -> pd.Series:
    """The `events` of the first of the `twins`, and those that only the others record."""
    meanings = events.happened.groupby(as_text(table[twins[0].name])).first()
    records = [events.happened]
    for twin in twins[1:]:
        text = as_text(table[twin.name])
        is_alike = text.dropna().isin(meanings.index).all()
        records.append(text.map(meanings) if is_alike else events_in(table, twin, columns).happened)
    return pd.concat(records, axis=1).astype(float).max(axis=1)


def _losses(
    table: pd.DataFrame, status: str, times: Times, time: pd.Series, happened: pd.Series
) -> str | None:
    """The samples that are left out, if a cell is unusable or many have half of what they need."""
    lost = time.isna() | happened.isna()
    faulty = {status: happened.isna()}
    faulty |= {each.name: lost & ~(as_numbers(table[each.name]) >= 0) for each in times.columns}
    unusable = [
        f", such as {quoted(value)} in {quoted(name)}"
        for name, rows in faulty.items()
        for value in as_text(table[name])[rows].dropna()[:1]
    ]
    if not unusable and (time.isna() != happened.isna()).mean() < _NOTABLE_LOSS:
        return None
    return (
        f"{counted(int(lost.sum()), 'sample')} with a time or an event that is missing or "
        f"unusable{''.join(unusable[:1])}: {examples(table.index[lost])}"
    )


def _read_with(
    table: pd.DataFrame,
    source: _Source,
    times: Times,
    columns: Sequence[SurvivalColumn],
    options: ClinicalOptions,
) -> Endpoint:
    values, title = options.event_values, source.name.capitalize()
    status, events = _best_events(table, source.statuses, times.columns[0], columns, values)
    twins = _twins(status, columns)
    stated, coding = _at_any_visit(table, twins, events, columns), events.coding
    if len(options.times) > 1:
        times = _ordered(table, times, stated)
    if values and not (stated == 0).any() and stated.isna().any():
        stated, coding = stated.fillna(0.0), f"{coding} and blanks as censored"
    time, happened = read_times(table, times, stated, is_final=bool(values))
    outcome = happened
    statuses = [each for each in columns if each.family == status.family and each.role == "status"]
    for witness in witnesses(table, statuses):
        outcome = outcome.fillna(witness)
    check_gaps(time, happened, outcome, status.name, times)

    known = time.notna() & happened.notna()
    note = (
        f"{title}: times from {times}, events from {examples((each.name for each in twins), 2)}, "
        f"reading {coding}. {known.sum()} of {len(table)} samples have both, with "
        f"{happened[known].sum():.0f} events."
    )
    warnings = []
    if events.evidence == "R's 1 and 2":
        warnings.append(
            f"The column {quoted(status.name)} was read as R defines it: {coding}. If it is the "
            "other way round, set --event-value 1."
        )
    if overruled := list(table.index[happened > stated]):
        warnings.append(
            f"{title} counts an event for {counted(len(overruled), 'sample')} whose status has "
            f"none, because {quoted(times.of_events[0].name)} has its time: {examples(overruled)}. "
            "--event-value keeps the status as it is."
        )
    if losses := _losses(table, status.name, times, time, happened):
        warnings.append(f"{title} leaves out {losses}.")
    return Endpoint(source.name, time[known], happened[known], times.unit, note, warnings)


def _read(
    table: pd.DataFrame,
    source: _Source,
    columns: Sequence[SurvivalColumn],
    options: ClinicalOptions,
) -> Endpoint:
    """The endpoint from the first choice of times that gives an unbiased one."""
    faults = []
    for times in source.times:
        try:
            return _read_with(table, source, times, columns, options)
        except UnclearSurvival as fault:
            faults.append(fault)
    raise faults[0]


def find_endpoints(table: pd.DataFrame, options: ClinicalOptions) -> Endpoints:
    """An endpoint that could be wrong is withheld with a warning, or refused if it was named."""
    if not options.survival:
        return Endpoints([], set(), [])
    for name in options.times:
        named_column(table, name, "time")
    if options.event:
        named_column(table, options.event, "event")
    columns, named = with_named(table, options.times, options.event)
    families = sorted({each.family for each in columns}, key=list(ENDPOINTS).index)
    sources = [_named_source(columns, named)] if named else []
    for family in families:
        source = _usual_source(family, [each for each in columns if each not in named])
        # Columns of unusual names leave room for the table's own overall survival.
        is_taken = (
            named
            and family == named[0].family
            and (source.name, sources[0].name) != (OVERALL, PLAIN)
        )
        if source.times and source.statuses and not is_taken:
            sources.append(source)
    if not sources:
        return _none_found(columns, options)

    normal = is_normal(table)
    patients = one_for_each_patient(table[~normal & table.notna().any(axis=1)])
    if patients.empty:
        warning = "Survival was not compared. Normal tissue never takes its patient's survival."
        return Endpoints([], {each.name for each in columns}, [], [warning])
    found, warnings = [], []
    for at, source in enumerate(sources):
        try:
            found.append(_read(patients, source, columns, ClinicalOptions() if at else options))
        except UnclearSurvival as fault:
            if not at and (named or options.event_values):
                raise
            lead = " Put this endpoint first with --time and --event." * bool(at)
            warnings.append(f"{source.name.capitalize()} was not compared. {fault}{lead}")
    notes = [endpoint.note for endpoint in found]
    if normal.any():
        notes.append(
            f"Survival leaves out {counted(int(normal.sum()), 'sample')} of normal tissue."
        )
    warnings += [warning for endpoint in found for warning in endpoint.warnings]
    used = {each.family for source in sources for each in source.statuses}
    names = {each.name for each in columns if each.family in used or each.role != "status"}
    return Endpoints(found, names, notes, warnings)


def _none_found(columns: Sequence[SurvivalColumn], options: ClinicalOptions) -> Endpoints:
    if options.covariates or options.event_values:
        raise InputError("No survival columns were found: name them with --time and --event.")
    if halves := [
        each.name
        for each in columns
        if each.endpoint == OVERALL or each.is_own or re.search("surv|^event$|fustat", each.key)
    ]:
        warning = (
            f"Survival was not compared. {quoted(halves[0])} may be its time or its event, but the "
            "other was not found. Name both with --time and --event."
        )
        return Endpoints([], set(), [], [warning])
    return Endpoints([], set(), ["No survival columns were found; --time and --event name them."])
