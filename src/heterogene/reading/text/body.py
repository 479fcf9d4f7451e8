"""Reads the rows below a header: quickly if the numbers are plain, else cell by cell."""

from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from heterogene.core.arrays import Floats
from heterogene.core.wording import quoted
from heterogene.errors import InputError
from heterogene.reading.limits import check_shape
from heterogene.reading.options import Decimal
from heterogene.reading.text.grid import SEPARATORS, Grid, Row, count_lines
from heterogene.reading.text.numbers import as_strings, parse_plain_numbers

_BATCH_CELLS = 1 << 18
# A chunk's cells stay in the processor's cache, and no second copy of the table is ever held.
_CHUNK_BYTES = 1 << 19
_MOST_THREADS = 8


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


def _chunks(text: bytes, start: int) -> Iterator[slice]:
    while start < len(text):
        end = text.find(b"\n", start + _CHUNK_BYTES) + 1 or len(text)
        yield slice(start, end)
        start = end


def _split_plainly(chunk: Grid, width: int, text: Collection[int]) -> pa.Array | None:
    """The cells, row by row, if each line has `width` of them and no quote hides a separator."""
    lines = pa.array(chunk.text.rstrip(b"\n").split(b"\n"), pa.large_binary())
    rows = pc.split_pattern(lines, chunk.separator)
    if (np.diff(rows.offsets) != width).any():
        return None
    cells = rows.flatten().view(pa.large_string())
    words = cells.take(np.add.outer(np.arange(0, len(cells), width), list(text)).ravel())
    if b'"' not in chunk.text:
        return cells
    return cells if pc.all(pc.match_substring_regex(words, '^([^"]*|"[^"]*")$')).as_py() else None


def _read_chunk(chunk: Grid, width: int, text: Collection[int], decimal: Decimal) -> Body:
    cells = _split_plainly(chunk, width, text)
    is_plain = cells is not None
    if cells is None:
        cells = as_strings(
            cell for row in whole_rows(chunk, 0, width) for cell in row.cells[:width]
        )
    is_number = np.ones((len(cells) // width, width), dtype=bool)
    is_number[:, list(text)] = False
    columns = {at: cells.take(np.arange(at, len(cells), width)) for at in text}
    if is_plain:
        columns = {at: pc.utf8_trim_whitespace(pc.utf8_trim(columns[at], '"')) for at in text}
    return Body(parse_plain_numbers(cells, is_number.ravel(), decimal).reshape(-1, width), columns)


def read_tidy(
    grid: Grid, first: Row, width: int, text: Collection[int], decimal: Decimal
) -> Body | None:
    """The body from row `first` on, or None unless all but the `text` columns are plain numbers."""
    most_rows = count_lines(grid.text) + 1
    check_shape(most_rows, width)
    values, height = np.empty((most_rows, width)), 0
    pieces: dict[int, list[pa.Array]] = {at: [] for at in text}

    def read(span: slice) -> Body:
        return _read_chunk(replace(grid, text=grid.text[span]), width, text, decimal)

    pool = ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS))
    try:
        for chunk in pool.map(read, _chunks(grid.text, first.start)):
            values[height : height + len(chunk.values)] = chunk.values
            height += len(chunk.values)
            for at in text:
                pieces[at].append(chunk.text[at])
    except (pa.ArrowInvalid, InputError):
        return None
    finally:
        pool.shutdown(cancel_futures=True)
    columns = {at: pa.concat_arrays(pieces[at]) for at in text}
    return Body(values[:height], columns, partial(whole_rows, grid, first.start, width))


def read_untidy(grid: Grid, first: Row, width: int) -> Body:
    """The body from row `first` on, all as text."""
    rows = partial(whole_rows, grid, first.start, width)
    batches, cells = [], []
    for height, row in enumerate(rows(), 1):
        cells += row.cells[:width]
        if len(cells) > _BATCH_CELLS:
            check_shape(height, width)
            batches.append(as_strings(cells))
            cells = []
    flat = pa.concat_arrays([*batches, as_strings(cells)])
    del batches
    text = {at: flat.take(np.arange(at, len(flat), width)) for at in range(width)}
    return Body(np.empty((len(flat) // width, width), order="F"), text, rows)
