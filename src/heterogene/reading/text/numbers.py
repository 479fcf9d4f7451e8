"""Numbers as people write them: decimal commas, grouped thousands, words for missing."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heterogene.core.arrays import Floats, Mask
from heterogene.core.wording import quoted
from heterogene.errors import InputError
from heterogene.reading.text.files import Decimal

# Missing wherever they stand, in any letter case.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "<na>", "nat", "null", "--", "'--", "missing", "unknown"}
    | {"not available", "not applicable", "not reported", "not evaluated", "not collected"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[not reported]", "[unknown]"}
    | {"[discrepancy]", "[pending]", "[completed]"}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?"}
)
# Among words these can be answers: a receptor status of `-`, a therapy of `none`.
MISSING_NUMBER = MISSING | {"-", "–", "—", ".", "?", "none", "nd", "n.d.", "-nan"}

_GROUPING = "[ '’\u00a0\u2009\u202f]"
_LOOKS_NUMERIC = re.compile(rf"(?i)[-+−]?([.,]?\d([\d.,]|{_GROUPING}\d)*(e[-+]?\d+)?|inf(inity)?)")
MARKS = {"point": (".", ","), "comma": (",", ".")}


def _pattern(decimal: Decimal) -> str:
    mark, group = MARKS[decimal]
    whole = rf"(\d+|[1-9]\d{{0,2}}(([{group}]|{_GROUPING})\d{{3}})+)"
    return rf"(?i)^[-+−]?(({whole}([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?|inf(inity)?)$"


def is_missing_number(cell: str) -> bool:
    return cell.lower() in MISSING_NUMBER


def looks_numeric(cell: str) -> bool:
    """A quick test for finding a table's layout. `parse_numbers` has the last word."""
    return bool(_LOOKS_NUMERIC.fullmatch(cell))


def _matching(cells: pa.Array, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(cells, pattern))


def evident_decimal(cells: pa.Array) -> Decimal | None:
    """The decimal mark, if some of `cells` are numbers with one mark and not with the other."""
    point, comma = (_matching(cells, _pattern(decimal)) for decimal in ("point", "comma"))
    lead = int(point.sum()) - int(comma.sum())
    return None if lead == 0 else "point" if lead > 0 else "comma"


def choose_decimal(
    columns: Sequence[pa.Array],
    separator: str,
    others: Sequence[pa.Array] = (),
    are_counts: bool = False,
) -> Decimal:
    """The decimal mark of `columns`, by their own numbers or else by those of `others`.

    Refuses columns in which 1,234 or 1.234 could be either number.
    """
    if not any(_matching(cells, "[.,]").any() for cells in columns):
        return "point"
    if evident := next(filter(None, map(evident_decimal, [*columns, *others])), None):
        return evident
    cells = pa.concat_arrays(list(columns))
    whole = _matching(cells, r"^-?[1-9]\d{0,2}$").sum()
    commas, points = (
        cells.filter(_matching(cells, rf"^-?[1-9]\d{{0,2}}[{mark}]\d{{3}}$")) for mark in ",."
    )
    # Fixed decimals would be written on every number, and thousands only on the large ones.
    if len(commas):
        is_ambiguous = whole or len(points) or len(commas) < 20
    else:
        is_ambiguous = min(whole, len(points)) >= (1 if separator == ";" or are_counts else 4)
    if is_ambiguous:
        raise InputError(
            f"{quoted((commas or points)[0].as_py())} could have decimals or thousands, and no "
            "other number settles it. Set --decimal point or --decimal comma."
        )
    return "comma" if len(commas) else "point"


@dataclass(frozen=True)
class Numbers:
    """`values` is NaN for missing cells, and for the cells marked in `is_text`."""

    values: Floats
    is_text: Mask

    @property
    def mostly_text(self) -> bool:
        return bool(self.is_text.sum() > (~np.isnan(self.values)).sum())


def as_strings(cells: Iterable[str]) -> pa.Array:
    return pa.array(list(cells), pa.large_string())


_MISSING_NUMBERS = as_strings(MISSING_NUMBER)


def parse_numbers(cells: pa.Array, decimal: Decimal) -> Numbers:
    """The numbers in stripped `cells`."""
    mark, group = MARKS[decimal]
    is_number = _matching(cells, _pattern(decimal))
    digits = pc.replace_substring_regex(cells.filter(is_number), f"[{group}]|{_GROUPING}", "")
    digits = pc.replace_substring(pc.replace_substring(digits, mark, "."), "−", "-")
    values = np.full(len(cells), np.nan)
    values[is_number] = np.asarray(digits.cast(pa.float64()))
    is_text = ~is_number
    others = pc.utf8_lower(cells.filter(is_text))
    is_text[is_text] = ~np.asarray(pc.is_in(others, _MISSING_NUMBERS))
    return Numbers(values, is_text)
