"""Whether each follow-up ended in the event: read from evidence, and never guessed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import pandas as pd
from scipy.stats import fisher_exact

from heterogene.core.wording import examples, quoted
from heterogene.errors import InputError
from heterogene.reading.clinical.values import as_text, words

Evidence: TypeAlias = Literal["option", "words", "name", "witness", "R's 1 and 2"]

_EVENT = (
    r"(dead|died|death|deceased)( (of|from|with) (disease|tumou?r|cancer))?|dod|expired|event"
    r"|uncensored|(recurred|recurrence|relapsed?|progressed|progression)( progressed)?"
)
_CENSORED = (
    r"(still )?(alive|living)|live|survived|survivor|censor(ed)?|lost to follow ?up|ned|none"
    r"|no evidence of disease"
    r"|(no|non|not) ?(event|dead|death|deceased|recurred|recurrence|relapsed?|progression)"
    r"|(disease|progression|event|relapse|recurrence) ?free"
)
# These settle life or death, but say nothing sure about relapse or death from the disease.
_VITAL = {
    r"(dead|died|death|deceased) .+|doc|dwd|not alive|non ?survivor": 1.0,
    r"(alive|living) .+|awd": 0.0,
}
_BOTH_FATES = r".*(alive|living).*(dead|died|dece).*|.*(dead|died|dece).*(alive|living).*"
_CODES, _R_CODES = {"1": 1.0, "0": 0.0}, {"2": 1.0, "1": 0.0}
_TRUTHS = {"true": 1.0, "false": 0.0, "t": 1.0, "f": 0.0}
_ANSWERS = {"yes": 1.0, "no": 0.0, "y": 1.0, "n": 0.0}
_FLAGS = _CODES | _TRUTHS | _ANSWERS
_LEGENDS = (
    r"(?P<label>[a-z][a-z ]*?) ?[:=] ?(?P<code>\d)\b(?! ?[:=])",
    r"(?<![a-z\d])(?P<code>\d)[:=\-_. ]*(?P<label>[a-z]+([_. ][a-z]+)*)",
)
_STRAY_SHARE = 0.05
_CHANCE = 0.01
# How far apart the two values' shares of witnessed events must be, without and against a name.
_SETTLES, _OVERRULES = 0.5, 0.9


class UnclearSurvival(InputError):
    """Survival columns that could give a wrong answer."""


@dataclass(frozen=True)
class Events:
    happened: pd.Series
    """1 for an event, 0 for censored, NaN for unknown."""
    coding: str
    """How the column was read, in words."""
    evidence: Evidence


def word_meaning(value: str, any_death: bool = True) -> float | None:
    """1 for a word that means an event, and 0 for one that means none."""
    spoken = re.sub(r"^\d | \d$", "", words(value))
    vocabulary = {_EVENT: 1.0, _CENSORED: 0.0}
    if any_death and not re.fullmatch(_BOTH_FATES, spoken):
        vocabulary |= _VITAL
    meaning = next((code for word, code in vocabulary.items() if re.fullmatch(word, spoken)), None)
    if meaning is None and re.match("[01]:[^0-9]", value):  # cBioPortal's codes
        return float(value[0])
    return meaning


def split_legend(name: str) -> tuple[str, dict[str, str]]:
    """`os (0: alive, 1: dead)` as `os`, and the label of each code."""
    for pattern in _LEGENDS:
        found = list(re.finditer(pattern, name, re.IGNORECASE))
        labels = {each["code"]: words(each["label"]) for each in found}
        if any(word_meaning(label) is not None or label in _ANSWERS for label in labels.values()):
            return name[: found[0].start()], labels
    return name, {}


def _flags_under(name: str) -> dict[str, float]:
    """What 1, true and yes mean in a column of this name, as far as the name is evidence."""
    spoken = words(name)
    reverse = {flag: 1 - meaning for flag, meaning in _FLAGS.items()}
    if re.search(r"\b(no|non|not|without)\b|\b\d [a-z]+ \d\b", spoken):
        return {}
    if re.search(r"\bcens|cnsr|censor", spoken) or spoken.endswith("free"):
        # Studies write 1 for either outcome here, but "yes" answers the name.
        is_question = spoken.endswith(("censored", "free"))
        return {flag: reverse[flag] for flag in _TRUTHS | _ANSWERS if is_question}
    subject = re.sub(r"\w+ ?free", "", spoken)
    says_event = re.search(
        "event|dea(d|th)|died|decea|mortal|relaps|recur|progress|metast", subject
    )
    says_alive = re.search("alive|living|surviv(ed|or)", subject)
    if says_event or says_alive:
        return {} if says_event and says_alive else _FLAGS if says_event else reverse
    if re.search(r"\w survival (status|ind)", spoken):  # cBioPortal's
        return _CODES
    if re.search(r"surv|vital|free|life|remission|cured|follow|specific|\bned\b", spoken):
        return {}
    if re.search(r"\b(os|[dc]ss|[pd]fi|([pdrem]|dm)fs)\b", spoken):  # TCGA's
        return _CODES | (_TRUTHS if "stat" in spoken else {})
    return _CODES | _TRUTHS | ({} if "stat" in spoken else _ANSWERS)


def _stated_codes(name: str, any_death: bool) -> dict[str, float]:
    bare, legend = split_legend(name)
    flags = _flags_under(bare)
    if not legend:
        return flags
    stated = {
        code: flags.get(label, word_meaning(label, any_death)) for code, label in legend.items()
    }
    codes = {code: meaning for code, meaning in stated.items() if meaning is not None}
    if len(legend) == len(codes) == 1 and codes.keys() <= _CODES.keys():
        [(code, meaning)] = codes.items()
        codes[str(1 - int(code))] = 1 - meaning
    return codes


def _covers(meanings: dict[str, float], flags: pd.Series) -> bool:
    """Whether all values but a few slips have a meaning."""
    known = flags.dropna()
    strays = (~known.isin(list(meanings))).sum()
    return bool(strays <= max(_STRAY_SHARE * len(known), len(known) >= 10))


def witnessed(flags: pd.Series, witness: pd.Series) -> tuple[dict[str, float], float]:
    """The two values' meanings if `witness` goes with them beyond chance, and how closely."""
    pair = list(flags.value_counts().index[:2])
    counts = pd.crosstab(flags.where(flags.isin(pair)).to_numpy(), witness.to_numpy())
    if counts.shape != (2, 2):
        return {}, 0.0
    shares = counts[1.0] / counts.sum(axis=1)
    gap = shares.max() - shares.min()
    if gap < 1 and fisher_exact(counts).pvalue >= _CHANCE:
        return {}, 0.0
    return {shares.idxmax(): 1.0, shares.idxmin(): 0.0}, gap


def read_events(
    column: pd.Series,
    event_values: Sequence[str] = (),
    witnesses: Sequence[pd.Series] = (),
    any_death: bool = True,
) -> Events:
    """Raises `UnclearSurvival` if nothing shows which values are the events.

    `witnesses` are other records of the same event, as 1, 0 or NaN. `any_death` says that a
    death from another cause counts as the event.
    """
    name, text = str(column.name), as_text(column)
    flags = text.map(lambda value: value.casefold().removesuffix(".0"), na_action="ignore")
    values = sorted(flags.dropna().unique())
    holds = f"The event column {quoted(name)} holds {examples(sorted(text.dropna().unique()), 8)}"

    def read(meanings: dict[str, float], evidence: Evidence, because: str = "") -> Events:
        happened = flags.map(meanings).astype(float)
        readings = [
            f"{examples(sorted(text[happened == code].unique()), 8)} as {meaning}"
            for code, meaning in ((1, "an event"), (0, "censored"))
            if (happened == code).any()
        ]
        return Events(happened, " and ".join(readings) + because, evidence)

    if event_values:
        wanted = [value.casefold().removesuffix(".0") for value in event_values]
        if absent := [event_values[at] for at, value in enumerate(wanted) if value not in values]:
            raise InputError(f"{holds}, and no value {quoted(absent[0])}.")
        return read({value: float(value in wanted) for value in values}, "option")
    spelled = {v: meaning for v in values if (meaning := word_meaning(v, any_death)) is not None}
    if spelled and _covers(spelled, flags):
        return read(spelled, "words")

    stated = _stated_codes(name, any_death)
    evidence: Evidence = "name"
    if "2" in values and "0" not in values and re.fullmatch("status|event|fustat", words(name)):
        stated, evidence = _R_CODES, "R's 1 and 2"
    for witness in witnesses:
        shown, closeness = witnessed(flags, witness)
        agrees = shown.items() <= stated.items()
        needed = _OVERRULES if shown.keys() <= stated.keys() and not agrees else _SETTLES
        if closeness >= needed and _covers(shown, flags) and not (agrees and evidence == "name"):
            return read(shown, "witness", f", as {quoted(witness.name)} shows")
        if not agrees:
            stated = {}
    # Among a few slips, a 2 may be the other outcome.
    outcomes = {stated[value] for value in values if value in stated}
    if outcomes and _covers(stated, flags) and (len(outcomes) == 2 or set(values) <= set(stated)):
        return read(stated, evidence)
    raise UnclearSurvival(
        f"{holds}, and nothing shows which of these mean an event. Name them with --event-value."
    )
