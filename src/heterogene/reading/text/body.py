"""Reads the rows below a header: with Arrow where it can, else cell by cell."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, repeat, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from heterogene.core.arrays import Floats
from heterogene.core.wording import quoted
from heterogene.errors import InputError
from heterogene.reading.limits import check_shape
from heterogene.reading.options import Decimal
from heterogene.reading.text.grid import SEPARATORS, Grid, Row
from heterogene.reading.text.numbers import MARKS, as_strings, is_missing_number

# No second copy of the whole table is held. Arrow has a cost for each column of each block.
_BLOCK_BYTES, _COLUMN_BYTES = 1 << 21, 1 << 11
_BATCH_CELLS = 1 << 18


@dataclass(frozen=True)
class Body:
    """`values` has every column, but those in `text` are only there, as stripped cells.

    `rows` reads the file's rows again, if there is a file, so that a refusal can name its line.
    """

    values: Floats
    text: dict[int, pa.Array]
    rows: Callable[[], Iterable[Row]] = tuple

    def first_line_with(self, cell: str, column: int) -> int | None:
        return next((row.line for row in self.rows() if row.cells[column] == cell), None)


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


def read_tidy(
    grid: Grid, first: Row, width: int, text: Collection[int], decimal: Decimal
) -> Body | None:
    """The body from row `first` on, or None unless all but the `text` columns are plain numbers."""
    most_rows = grid.text.count(b"\n") + 1
    check_shape(most_rows, width)
    # Any column of numbers holds the place of one of text.
    filler = min(set(range(width)) - set(text), default=0)
    numbers = [filler if at in text else at for at in range(width)]
    kinds = [pa.large_string() if at in text else pa.float64() for at in range(width)]
    kinds += [pa.null()] * (len(first.cells) - width)
    types = {str(at): kind for at, kind in enumerate(kinds)}
    # Arrow keeps a table of these words for each column, so it gets only the likely ones.
    seen = {cell for row in grid.scattered_rows(first.start) for cell in row[:: width // 1000 + 1]}
    missing = ["", "NA", *filter(is_missing_number, seen - {"", "NA"})]
    values, height, odd_lines = np.empty((most_rows, width)), 0, []
    pieces = {at: [as_strings([])] for at in text}

    def set_aside(row: csv.InvalidRow) -> str:
        odd_lines.append(row.text + "\n")
        return "skip" if grid.text.endswith(b"\n") and len(odd_lines) < 1000 else "error"

    block = min(max(_BLOCK_BYTES, _COLUMN_BYTES * width), 1 << 30)
    try:
        for batch in csv.open_csv(
            pa.py_buffer(grid.text)[first.start :],
            csv.ReadOptions(column_names=types, block_size=block, use_threads=False),
            csv.ParseOptions(
                delimiter=grid.separator,
                newlines_in_values=b'"' in grid.text,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(
                column_types=types, null_values=missing, decimal_point=MARKS[decimal][0]
            ),
        ):
            values[height : height + len(batch)] = batch.select(numbers).to_tensor(null_to_nan=True)
            height += len(batch)
            for at in text:
                pieces[at].append(pc.utf8_trim_whitespace(batch[at]))
        # Lines of another length may be remarks, but not rows.
        if any(whole_rows(replace(grid, text="".join(odd_lines).encode()), 0, width)):
            return None
    except (pa.ArrowException, InputError):
        return None
    columns = {at: pa.concat_arrays(pieces[at]) for at in text}
    # Arrow ends a stray quote anywhere, and takes a quote after a space for a letter.
    if any(pc.any(pc.match_substring_regex(cells, '\n|^"')).as_py() for cells in columns.values()):
        return None
    return Body(values[:height], columns, partial(whole_rows, grid, first.start, width))


def read_untidy(grid: Grid, first: Row, width: int) -> Body:
    """The body from row `first` on, all as text."""
    check_shape(grid.text.count(b"\n") + 1, width)
    rows = partial(whole_rows, grid, first.start, width)
    unread = (cell for row in rows() for cell in row.cells[:width])
    batches = takewhile(len, (as_strings(islice(unread, size)) for size in repeat(_BATCH_CELLS)))
    cells = pa.concat_arrays([as_strings([]), *batches])
    text = {at: cells.take(np.arange(at, len(cells), width)) for at in range(width)}
    return Body(np.empty((len(cells) // width, width), order="F"), text, rows)
