"""What a column's name says about it."""

import re

from heterogene.reading.clinical.values import words
from heterogene.reading.names.samples import names_patients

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
