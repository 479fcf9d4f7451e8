"""Delimited text as rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import clevercsv

from heterogene.errors import InputError
from heterogene.reading.limits import MAX_COLUMNS, MAX_IDS
from heterogene.reading.text.files import OLD_EXCEL, ZIP, Options, to_text
from heterogene.reading.text.numbers import is_missing_number
from heterogene.reading.text.workbook import sheet_as_text

SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar", " ": "space"}
_REMARK = re.compile(r"[#!^>]|```|sep=", re.IGNORECASE)
_HEAD_ROWS, _HEAD_BYTES = 60, 1 << 19
_SAMPLE_LINES, _LONG_LINE, _LONGEST_SAMPLE = 30, 1000, 1 << 20


@dataclass(frozen=True)
class Row:
    """The stripped cells of the row on `line`, which spans the bytes `start` to `end`."""

    cells: list[str]
    line: int
    start: int
    end: int

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def first_filled(self) -> int:
        return next(at for at, cell in enumerate(self.cells) if cell)

    @property
    def extent(self) -> int:
        """The number of cells, without the empty ones at the end."""
        return len(self.cells) - next(at for at, cell in enumerate(reversed(self.cells)) if cell)

    @property
    def is_remark(self) -> bool:
        # A failed look-up in a spreadsheet leaves `#N/A` in a row of data.
        return bool(_REMARK.match(self.cells[0])) and not is_missing_number(self.cells[0])

    def padded(self, width: int) -> list[str]:
        return self.cells[:width] + [""] * (width - len(self.cells))


def _first_lines(text: bytes) -> str:
    """The lines that the separator is judged on: a few that are neither blank nor remarks."""
    lines: list[str] = []
    for raw in islice(io.BytesIO(text), 10_000):
        line = raw[:_LONGEST_SAMPLE].decode(errors="ignore").rstrip("\n")
        if line.strip() and not _REMARK.match(line.lstrip('"')):
            lines.append(line)
            # The library's time grows with the cells, so a few long lines must do.
            if len(lines) >= _SAMPLE_LINES or sum(len(line) > _LONG_LINE for line in lines) >= 4:
                break
    return "\n".join(lines)


def _separator(text: bytes, candidates: str) -> str:
    try:
        dialect = clevercsv.Detector().detect(_first_lines(text), delimiters=list(candidates))
    except clevercsv.Error as error:
        raise InputError(f"This is not a table ({error}).") from None
    # One column has no separator, so any will do.
    return str(dialect.delimiter if dialect and dialect.delimiter else "\t")


@dataclass(frozen=True)
class Grid:
    """UTF-8 `text` and its `separator`. `description` says which kind of file it came from."""

    text: bytes
    separator: str
    description: str

    def __post_init__(self) -> None:
        if len(self.text) > MAX_IDS and self.text.count(b"\n") > MAX_IDS:
            raise InputError(f"Too large: the limit is {MAX_IDS:,} lines.")

    @classmethod
    def of(cls, data: bytes, options: Options, separators: str = "".join(SEPARATORS)) -> Self:
        """The table in a text file or a workbook."""
        if data.startswith((ZIP, OLD_EXCEL)):
            text, sheet = sheet_as_text(data, options)
            return cls(text, "\t", f"Excel sheet {sheet!r}")
        text = to_text(data, options.encoding)
        separator = separators if len(separators) == 1 else _separator(text, separators)
        return cls(text, separator, f"{SEPARATORS[separator]}-separated text")

    def until(self, end: int) -> Self:
        return replace(self, text=self.text[:end])

    def rows(self, start: int = 0, *, quotes: bool = True) -> Iterator[Row]:
        """The rows that are not blank, from byte `start`. Without `quotes`, a quote is a letter."""
        source = io.BytesIO(self.text)
        source.seek(start)
        first_line = line = self.text.count(b"\n", 0, start) + 1
        reader = csv.reader(
            map(self._checked, source),
            delimiter=self.separator,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        )
        try:
            for cells in reader:
                if first_line + reader.line_num > line + 1:
                    # A stray quote swallows lines too, but is not closed at the end of a cell.
                    lines = map(bytes.decode, io.BytesIO(self.text[start : source.tell()]))
                    next(csv.reader(lines, reader.dialect, strict=True))
                stripped = list(map(str.strip, cells))
                if any(stripped):
                    yield Row(stripped, line, start, source.tell())
                line, start = first_line + reader.line_num, source.tell()
        except csv.Error as error:
            raise InputError(f"Line {line:,} has an unclosed quote or no end ({error}).") from None

    def scattered_rows(self, start: int, count: int = 20) -> list[list[str]]:
        """Roughly, the cells of a few lines spread over the text after byte `start`."""
        source, rows = io.BytesIO(self.text), []
        for offset in range(start, len(self.text), len(self.text) // count + 1):
            source.seek(offset)
            source.readline()
            rows.append(source.readline().decode().strip("\n").split(self.separator))
        return rows

    def _checked(self, line: bytes) -> str:
        if len(line) > MAX_COLUMNS and line.count(self.separator.encode()) >= MAX_COLUMNS:
            raise InputError(f"Too large: the limit is {MAX_COLUMNS:,} columns.")
        return line.decode()

    def head(self, start: int = 0) -> list[Row]:
        """The first rows: every leading remark, and enough others to show the layout."""
        rows: list[Row] = []
        others = 0
        for row in islice(self.rows(start), 10_000):
            rows.append(row)
            others += not row.is_remark
            if others >= _HEAD_ROWS or (others >= 12 and row.end - start > _HEAD_BYTES):
                break
        if not rows:
            raise InputError("The file is empty.")
        return rows
