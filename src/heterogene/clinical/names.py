"""What a column's name says about it."""

import re

_CONFOUNDERS = {
    "library size": r"\b(lib(rary)? ?size|(sequencing|read) depth|(total|n) (reads|counts?))\b",
    "batch": r"batch|\b(plate|lane|flow ?cell|run|chip|platform|scanner|cohort|study|data ?set)\b"
    r"|\b(scan|sequencing|processing|hybridi[sz]ation|extraction) ?date\b|^source$",
    "site": r"\b(site|cent(er|re)|hospital|institut(e|ion)|lab|laboratory|tss)\b",
    "sex": r"\b(sex|gender)\b",
}


def words(name: str) -> str:
    """`OS.time`, `OS_TIME` and `osTime` all give `os time`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def confounder_kind(name: str) -> str | None:
    """`batch`, `site`, `sex` or `library size`, if the name is a usual one for it."""
    spoken = words(name)
    return next((kind for kind, usual in _CONFOUNDERS.items() if re.search(usual, spoken)), None)


def is_identifier(name: str) -> bool:
    return bool(re.search(r"\b(id|identifier|uuid|barcode|accession|mrn)$", words(name))) or (
        is_patient(name)
    )


def is_patient(name: str) -> bool:
    usual = r"(bcr )?(patient|subject|donor|participant|case) ?(id|identifier|barcode)?"
    return bool(re.fullmatch(usual, words(name)))
