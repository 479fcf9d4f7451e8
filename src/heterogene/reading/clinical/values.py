"""Types the columns of a clinical table: numbers, words and missing values."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from heterogene.core.wording import examples, quoted
from heterogene.reading.matrices.matrix import Details
from heterogene.reading.options import Decimal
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


def _is_numeric(cells: list[str]) -> bool:
    """All numbers, or a measurement with a few remarks such as `>89`. Codes like 007 are text."""
    present = [cell for cell in cells if not is_missing_number(cell)]
    numbers = [cell for cell in present if looks_numeric(cell)]
    if not numbers or any(map(_CODE.fullmatch, numbers)):
        return False
    return len(numbers) == len(present) or (
        len(numbers) >= 0.9 * len(present) and len(set(numbers)) > 10
    )


def _words(cells: list[str]) -> pd.Series:
    """`Male` and `male` are one answer, in its commonest spelling. `Aa` and `AA` stay two."""
    spelling = {"true": "true", "false": "false"}
    for cell, _ in Counter(cells).most_common():
        if len(cell) > 2 or cell.lower() == "no":
            spelling.setdefault(cell.lower(), cell)
    words = [
        np.nan if cell.lower() in MISSING else spelling.get(cell.lower(), cell) for cell in cells
    ]
    return pd.Series(words, dtype=object)


def typed_columns(
    columns: Details, separator: str, decimal: Decimal | None
) -> tuple[dict[str, pd.Series], list[str]]:
    """Each column as floats or as words, with NaN for what is missing, and the warnings."""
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
            if words := dict.fromkeys(cells[at] for at in np.flatnonzero(numbers.is_text)):
                warnings.append(
                    f"Text among the numbers of {quoted(name)} is taken as missing: "
                    f"{examples(words)}."
                )
    return typed, warnings
