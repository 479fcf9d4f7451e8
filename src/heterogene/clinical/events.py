"""Whether each follow-up ended in the event: read rightly, or refused."""

import re
from dataclasses import dataclass

import pandas as pd

from heterogene.clinical.names import words
from heterogene.clinical.variables import as_text
from heterogene.errors import InputError

_EVENT = (
    r"(dead|died|death|deceased)( (of|from|with) (disease|tumou?r|cancer))?|dod|expired|event"
    r"|uncensored|(recurred|recurrence|relapsed?|progressed|progression)( progressed)?"
)
_CENSORED = (
    r"alive|living|live|survived|survivor|censor(ed)?|lost to follow ?up|ned|none"
    r"|(no|non|not) ?(event|dead|death|recurred|recurrence|relapsed?|progression)"
    r"|(disease|progression|event|relapse|recurrence) ?free"
)
# These settle life or death, but say nothing sure about relapse or death from the disease.
_VITAL = {r"(dead|died) (of|from) other( causes?)?|doc": 1.0, r"alive with(out)? \w+|awd": 0.0}
_FLAGS = {"1": 1.0, "true": 1.0, "yes": 1.0, "y": 1.0, "0": 0.0, "false": 0.0, "no": 0.0, "n": 0.0}


@dataclass(frozen=True)
class Events:
    happened: pd.Series
    """1 for an event, 0 for censored, NaN for unknown."""
    coding: str
    """How the column was read, in words."""
    by_convention: bool


def _word_meaning(value: str, any_death: bool) -> float | None:
    if coded := re.match(r"([01]):", value):  # cBioPortal's "1:DECEASED"
        spelled = _word_meaning(value[2:], any_death)
        return float(coded[1]) if spelled is None else spelled
    vocabulary = {_EVENT: 1.0, _CENSORED: 0.0} | (_VITAL if any_death else {})
    spoken = words(re.sub(r"^\d:", "", value))
    return next((code for word, code in vocabulary.items() if re.fullmatch(word, spoken)), None)


def _meanings(name: str, values: list[str], any_death: bool) -> dict[str, float | None]:
    flags = {value: value.casefold().removesuffix(".0") for value in values}
    if re.search(r"\bcens|\bcnsr", words(name)):
        # Studies write 1 in a "censor" column for either outcome: only words settle it.
        return {value: _word_meaning(value, any_death) for value in values}
    says_alive = bool(re.fullmatch(r"(is )?(alive|living|survived)", words(name)))
    # R codes a status as 1 and 2, but registries number a vital status in either order.
    if set(flags.values()) in ({"1", "2"}, {"2"}) and not (says_alive or "vital" in words(name)):
        return {value: float(flag == "2") for value, flag in flags.items()}
    return {
        value: abs(_FLAGS[flag] - says_alive) if flag in _FLAGS else _word_meaning(value, any_death)
        for value, flag in flags.items()
    }


def _listed(values: list[str]) -> str:
    return ", ".join(map(repr, values[:8])) + (", ..." if len(values) > 8 else "")


def looks_like_events(column: pd.Series) -> bool:
    """Whether any value is a usual way to write an event or a censoring."""
    values = as_text(column).dropna().unique()
    return any(value is not None for value in _meanings("", list(values), True).values())


def read_events(column: pd.Series, event_values: tuple[str, ...], any_death: bool) -> Events:
    """`any_death` says that a death from another cause counts as the event."""
    name, text = str(column.name), as_text(column)
    values = sorted(text.dropna().unique())
    if event_values:
        present = {value.casefold() for value in values}
        if absent := [value for value in event_values if value.casefold() not in present]:
            raise InputError(
                f"The event column {name!r} has no value {absent[0]!r}. It has {_listed(values)}."
            )
        wanted = {value.casefold() for value in event_values}
        meanings: dict[str, float | None] = {v: float(v.casefold() in wanted) for v in values}
    else:
        meanings = _meanings(name, values, any_death)
    if None in meanings.values():
        raise InputError(
            f"The event column {name!r} holds {_listed(values)}, and it is not clear which of "
            "these mean an event. Name them with --event-value, or leave survival out with "
            "--no-survival."
        )
    readings = [
        f"{_listed(chosen)} as {meaning}"
        for code, meaning in ((1.0, "an event"), (0.0, "censored"))
        if (chosen := [value for value in values if meanings[value] == code])
    ]
    by_convention = not event_values and any(v.removesuffix(".0") == "2" for v in values)
    return Events(text.map(meanings).astype(float), " and ".join(readings), by_convention)
