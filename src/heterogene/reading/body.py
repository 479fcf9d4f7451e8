"""Reads the rows below a header into columns: quickly if they are tidy, else cell by cell."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from heterogene.errors import InputError
from heterogene.reading.grid import SEPARATORS, Grid, Row
from heterogene.reading.limits import check_shape
from heterogene.reading.numbers import MISSING_NUMBER, as_strings
from heterogene.reading.options import Decimal
from heterogene.reading.wording import quoted

_BATCH_CELLS = 1 << 18
_NULLS = sorted(
    {case(word) for word in MISSING_NUMBER for case in (str.lower, str.upper, str.title)} | {"NaN"}
)


@dataclass(frozen=True)
class Body:
    """`columns` of numbers or of stripped text, and the `lines` of their rows where known."""

    columns: list[pa.Array | pa.ChunkedArray]
    lines: Sequence[int] | None = None


def read_tidy(
    grid: Grid, first: Row, width: int, text: Collection[int], decimal: Decimal
) -> Body | None:
    """The body from row `first` on, or None unless all but the `text` columns are plain numbers."""
    if len(first.cells) < width:
        return None
    types = {
        str(at): pa.large_string() if at in text else pa.float64() for at in range(len(first.cells))
    }
    # Each block costs time for every column, so wide tables need large blocks.
    block_size = min(max(1 << 22, 500 * (first.end - first.start)), 1 << 26)
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(grid.text)[first.start :]),
            csv.ReadOptions(column_names=list(types), block_size=block_size),
            csv.ParseOptions(delimiter=grid.separator),
            csv.ConvertOptions(
                column_types=types,
                null_values=_NULLS,
                decimal_point="," if decimal == "comma" else ".",
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = table.columns[:width]
    if any(extra.null_count < len(extra) for extra in table.columns[width:]):
        return None
    for at in text:
        columns[at] = pc.utf8_trim_whitespace(columns[at]).combine_chunks()
        if pc.any(pc.starts_with(columns[at], '"')).as_py():
            return None  # Quotes after a space, which only the slower reader understands.
    return Body(columns)


def whole_rows(grid: Grid, start: int, width: int, *, pad: bool = False) -> Iterator[Row]:
    """The rows from byte `start` on, without remarks. With `pad`, short ones are allowed."""
    for row in grid.rows(start):
        count = len(row.cells)
        is_last = len(grid.text) - row.end < 100 and not grid.text[row.end :].strip()
        if width > 1 and len(row.filled) == 1:
            is_footnote = row.cells[0].count(" ") > 1 and grid.text[row.end - 1] == ord("\n")
            if row.is_remark or is_footnote:
                continue
        is_cut = is_last and not grid.text.endswith(b"\n")
        if any(row.cells[width:]) or (count < width and (is_cut or not pad)):
            cause = (
                "The file is truncated."
                if is_last and count < width
                else f"Check that line for a lost or an extra {SEPARATORS[grid.separator]}."
            )
            raise InputError(
                f"Line {row.line:,} ({quoted(row.cells[0])}) has {count:,} cells, and the table "
                f"has {width:,} columns. {cause}"
            )
        yield row


def read_untidy(grid: Grid, first: Row, width: int) -> Body:
    """The body from row `first` on, as text."""
    batches, cells, lines = [], [], []
    for row in whole_rows(grid, first.start, width):
        cells += row.cells[:width]
        lines.append(row.line)
        if len(cells) > _BATCH_CELLS:
            check_shape(len(lines), width)
            batches.append(as_strings(cells))
            cells = []
    flat = pa.concat_arrays([*batches, as_strings(cells)])
    del batches
    return Body([flat.take(np.arange(at, len(flat), width)) for at in range(width)], lines)
