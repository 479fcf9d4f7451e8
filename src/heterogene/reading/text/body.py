"""Reads the rows below a header: with Arrow where it can, else cell by cell."""

import io
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, repeat, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from heterogene.core.arrays import Floats
from heterogene.core.wording import quoted
from heterogene.errors import InputError
from heterogene.reading.limits import check_shape
from heterogene.reading.text.files import Decimal
from heterogene.reading.text.grid import SEPARATORS, Grid, Row
from heterogene.reading.text.numbers import MARKS, as_strings, is_missing_number

# No second copy of the whole table is held. Arrow has a cost for each column of each block.
_BLOCK_BYTES, _SHARE_AT_ONCE = 1 << 21, 1 / 9
_COLUMN_BYTES = 640, 2048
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


def _blocks(text: bytes, start: int, size: int) -> Iterator[slice]:
    """Runs of whole lines, of about `size` bytes each."""
    while start < len(text):
        end = text.find(b"\n", start + size) + 1 or len(text)
        yield slice(start, end)
        start = end


def _single_spaced(line: bytes) -> bytes:
    """Without the spaces that align columns. Those between quotes stay."""
    start = line.rfind(b'"') + 1
    return b" ".join([line[:start], *line[start:].split()]).lstrip() + b"\n"


class _ArrowReader:
    """Reads the lines from row `first` on, which have a column of each of `kinds`."""

    def __init__(self, grid: Grid, first: Row, kinds: list[pa.DataType], decimal: Decimal) -> None:
        self._grid, self._width, self._mark = grid, len(kinds), MARKS[decimal][0]
        self._start = first.start
        longer = [len(cells) > len(first.cells) for cells in grid.scattered_rows(first.start)]
        self._is_aligned = grid.separator == " " and 2 * sum(longer) > len(longer)
        trailing = 0 if self._is_aligned else len(first.cells) - len(kinds)
        self._types = {str(at): kind for at, kind in enumerate(kinds + [pa.null()] * trailing)}
        # Arrow keeps a table of these words for each column, so it gets only those that occur.
        self._missing = {"", "NA"}

    def batches(self) -> Iterator[pa.RecordBatch]:
        least, most = (max(_BLOCK_BYTES, each * self._width) for each in _COLUMN_BYTES)
        at_once = max(int(_SHARE_AT_ONCE * len(self._grid.text)), least)
        size = min(most, at_once)
        cores = min(pa.cpu_count(), at_once // size)
        blocks = _blocks(self._grid.text, self._start, size)
        with ThreadPoolExecutor(cores) as pool:
            while some := list(islice(blocks, cores)):
                yield from chain.from_iterable(pool.map(self._read, some))

    def _read(self, block: slice) -> list[pa.RecordBatch]:
        text = self._grid.text[block]
        if self._is_aligned:
            text = b"".join(map(_single_spaced, io.BytesIO(text)))
        try:
            return self._parse(text)
        except pa.ArrowInvalid:
            lines = (line.decode().rstrip("\n") for line in io.BytesIO(text))
            cells = (cell for line in lines for cell in line.split(self._grid.separator))
            self._missing.update({cell for cell in cells if is_missing_number(cell.strip(' "'))})
            return self._parse(text)

    def _parse(self, text: bytes) -> list[pa.RecordBatch]:
        odd_lines = []

        def set_aside(row: csv.InvalidRow) -> str:
            odd_lines.append(row.text + "\n")
            return "skip" if self._grid.text.endswith(b"\n") else "error"

        table = csv.read_csv(
            pa.py_buffer(text),
            csv.ReadOptions(column_names=self._types, block_size=len(text) + 1, use_threads=False),
            csv.ParseOptions(delimiter=self._grid.separator, invalid_row_handler=set_aside),
            csv.ConvertOptions(
                column_types=self._types, null_values=list(self._missing), decimal_point=self._mark
            ),
        )
        if any(whole_rows(replace(self._grid, text="".join(odd_lines).encode()), 0, self._width)):
            raise InputError("Lines of another length may be remarks, but not rows.")
        return list(table.to_batches())


def read_tidy(
    grid: Grid, first: Row, width: int, text: Collection[int], decimal: Decimal
) -> Body | None:
    """The body from row `first` on, or None unless all but the `text` columns are plain numbers."""
    most_rows = grid.text.count(b"\n") + 1
    check_shape(most_rows, width)
    kinds = [pa.large_string() if at in text else pa.float64() for at in range(width)]
    # Any column of numbers holds the place of one of text.
    filler = min(set(range(width)) - set(text), default=0)
    numbers = [filler if at in text else at for at in range(width)]
    values, height = np.empty((most_rows, width)), 0
    pieces = {at: [as_strings([])] for at in text}
    try:
        for batch in _ArrowReader(grid, first, kinds, decimal).batches():
            values[height : height + len(batch)] = batch.select(numbers).to_tensor(null_to_nan=True)
            height += len(batch)
            for at in text:
                pieces[at].append(pc.utf8_trim_whitespace(batch[at]))
            del batch  # before the next is parsed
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
