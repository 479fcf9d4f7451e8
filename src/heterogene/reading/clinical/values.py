"""Types the columns of a clinical table: numbers, words and missing values."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from heterogene.core.wording import examples, quoted
from heterogene.reading.matrices.matrix import Details
from heterogene.reading.text.files import Decimal
from heterogene.reading.text.numbers import (
    MISSING,
    as_strings,
    choose_decimal,
    evident_decimal,
    is_missing_number,
    looks_numeric,
    parse_numbers,
)

_CODE = re.compile(r"0\d+")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))


def words(name: str) -> str:
    """`OS.time`, `OS_TIME` and `osTime` all give `os time`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def as_numbers(column: pd.Series) -> pd.Series:
    """Floats, with NaN for whatever is not a finite number."""
    if not pd.api.types.is_numeric_dtype(column):
        column = pd.to_numeric(column.astype(str), errors="coerce")
    numbers = column.astype("Float64").astype(float)
    return numbers.where(np.isfinite(numbers))


def as_text(column: pd.Series) -> pd.Series:
    """Trimmed text, in which the number 1.0 is `1`, and NaN for missing or empty values."""
    text = column.astype(str).str.strip()
    if pd.api.types.is_float_dtype(column):
        text = text.str.removesuffix(".0")
    return text.astype(object).where(column.notna() & (text != ""))


def are_dates(numbers: pd.Series) -> bool:
    """Whether these are a spreadsheet's day numbers for 1982 to 2050, or are like 20240131."""
    known = numbers.dropna()
    spans = ((30_000, 55_000), (19_000_101, 20_501_231))
    return bool(
        len(known) and (known % 1 == 0).all() and any(known.between(*span).all() for span in spans)
    )


def _is_numeric(cells: list[str]) -> bool:
    """All numbers, or a measurement with a few remarks such as `>89`.

    Codes are text: `007`, or `J2` among whole numbers that are no shorter.
    """
    present = {cell: n for cell, n in Counter(cells).items() if not is_missing_number(cell)}
    numbers = {cell: n for cell, n in present.items() if looks_numeric(cell)}
    if not numbers or any(map(_CODE.fullmatch, numbers)):
        return False
    if len(numbers) == len(present):
        return True
    width = max(map(len, numbers))
    are_codes = all(cell.isalnum() and len(cell) <= width for cell in present)
    is_most = sum(numbers.values()) >= 0.9 * sum(present.values())
    return is_most and len(numbers) > 10 and not are_codes


def _evenly_spaced(cells: list[str]) -> list[str]:
    """A no-break or a doubled space makes no new category."""
    clean = {cell: " ".join(cell.translate(_INVISIBLE).split()) for cell in set(cells)}
    return [clean[cell] for cell in cells]


def _words(cells: list[str]) -> pd.Series:
    """`Male` and `male` are one answer, in its commonest spelling. `Aa` and `AA` stay two."""
    genotypes = {cell.lower() for cell in set(cells) if cell == cell[:1].upper() + cell[:1].lower()}
    spelling = {"true": "true", "false": "false"}
    for cell, _ in Counter(cells).most_common():
        if cell.lower() not in genotypes:
            spelling.setdefault(cell.lower(), cell)
    answers = {
        cell: np.nan if cell.lower() in MISSING else spelling.get(cell.lower(), cell)
        for cell in set(cells)
    }
    return pd.Series([answers[cell] for cell in cells], dtype=object)


def typed_columns(
    columns: Details, separator: str, decimal: Decimal | None
) -> tuple[dict[str, pd.Series], list[str]]:
    """Each column as floats or as words, with NaN for what is missing, and the warnings."""
    columns = {name: _evenly_spaced(cells) for name, cells in columns.items()}
    numeric = {name: as_strings(cells) for name, cells in columns.items() if _is_numeric(cells)}
    typed, warnings = {}, []
    for name, cells in columns.items():
        typed[name] = _words(cells)
        if name not in numeric:
            continue
        own = numeric[name]
        # The option is also the matrix's, so it only settles what the column leaves open.
        mark = evident_decimal(own) or decimal
        mark = mark or choose_decimal([own], separator, others=list(numeric.values()))
        numbers = parse_numbers(own, mark)
        # Dates such as 31.01.2024 only look like numbers.
        if not numbers.mostly_text:
            typed[name] = pd.Series(np.where(np.isinf(numbers.values), np.nan, numbers.values))
            if remarks := dict.fromkeys(cells[at] for at in np.flatnonzero(numbers.is_text)):
                warnings.append(
                    f"Text among the numbers of {quoted(name)} is taken as missing: "
                    f"{examples(remarks)}."
                )
    return typed, warnings
