"""Each clinical column as numbers, as categories, or as something that cannot be tested."""

import re
from dataclasses import dataclass

import pandas as pd

from heterogene.reading.clinical.values import are_dates, as_numbers, as_text, words
from heterogene.reading.names.samples import names_patients

NUMERIC, CATEGORICAL = "numeric", "categorical"
MAX_CODES = 6  # whole numbers with so few values are codes (grade, arm), not measurements
MAX_CATEGORIES = 200
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    r"|\d\d?[- ][A-Za-z]{3}[- ]\d\d(\d\d)?|[A-Za-z]{3} \d\d?,? \d{4})([T ].*)?"
)
_CONFOUNDERS = {
    "library size": r"\b(lib(rary)? ?size|(sequencing|read) depth|(total|n) (reads|counts?))\b",
    "batch": r"batch|\b(plate|lane|flow ?cell|run|chip|platform|scanner|cohort|study|data ?set)\b"
    r"|\b(scan|sequencing|processing|hybridi[sz]ation|extraction) ?date\b|^source$",
    "site": r"\b(site|cent(er|re)|hospital|institut(e|ion)|lab|laboratory|tss)\b",
    "purity": r"purity|cellularity|\b(tumou?r|cancer|blast) ?(cells? )?(content|fraction|nuclei"
    r"|percent(age)?|pct)\b|\b(percent|pct) (of )?(tumou?r|blasts?)\b",
    "missing values": r"^share of missing values$",
    "sex": r"\b(sex|gender)\b",
}


def confounder_kind(name: str) -> str | None:
    """`batch`, `purity`, `sex` or another nuisance, if the name is a usual one for it."""
    spoken = words(name)
    return next((kind for kind, usual in _CONFOUNDERS.items() if re.search(usual, spoken)), None)


def is_identifier(name: str) -> bool:
    return bool(re.search(r"\b(id|identifier|uuid|barcode|accession|mrn)$", words(name))) or (
        names_patients(name)
    )


@dataclass(frozen=True)
class Variable:
    name: str
    kind: str
    """`numeric` or `categorical`; or why it is not tested, such as `identifier` or `constant`."""
    values: pd.Series
    """Floats for a numeric variable, else text. Missing values are NaN."""

    @property
    def testable(self) -> bool:
        return self.kind in (NUMERIC, CATEGORICAL)


def read_variable(name: str, column: pd.Series) -> Variable:
    text = as_text(column)
    known = text.dropna()
    if known.empty:
        return Variable(name, "empty", text)
    distinct = known.nunique()
    if distinct == 1:
        return Variable(name, "constant", text)
    is_label = confounder_kind(name) in ("batch", "site", "sex")
    repeats = distinct <= min(len(known) / 2, MAX_CATEGORIES)
    if not (is_label and repeats):
        if is_identifier(name) and (not repeats or distinct > MAX_CODES):
            return Variable(name, "identifier", text)
        if "date" in words(name).split() or known.str.fullmatch(_DATE.pattern).mean() > 0.9:
            return Variable(name, "date", text)
        # Ages are often capped as ">89", which ranks rightly as 89.
        numbers = as_numbers(text.str.lstrip("<>=≤≥ "))
        if are_dates(numbers):
            return Variable(name, "date", text)
        are_codes = repeats and distinct <= MAX_CODES and (numbers.dropna() % 1 == 0).all()
        if numbers.count() >= 0.9 * len(known) and distinct > 2 and not are_codes:
            return Variable(name, NUMERIC, numbers)
    if not repeats:
        return Variable(name, "identifier or free text", text)
    return Variable(name, CATEGORICAL, text)
