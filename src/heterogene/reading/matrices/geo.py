"""GEO series matrices: `!` lines about the samples, and a table between two markers."""

import re
from dataclasses import replace

from heterogene.errors import InputError
from heterogene.reading.matrices.columns import unique_names
from heterogene.reading.matrices.delimited import read_table
from heterogene.reading.matrices.matrix import Details, Matrix
from heterogene.reading.text.files import Decimal
from heterogene.reading.text.grid import Grid, Row

ACCESSION = "geo_accession"
_BEGIN = re.compile(rb'(?im)^"?!series_matrix_table_begin.*\n')
_END = re.compile(rb'(?i)\n"?!series_matrix_table_end')
_FIELD = re.compile(r"(?i)!sample_(title|geo_accession|platform_id|source_name_ch\d)")
_CHARACTERISTIC = re.compile(r"(?i)!sample_(characteristics_ch(\d))")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")


def is_geo(head: list[Row]) -> bool:
    return head[0].cells[0].lower().startswith(("!series_", "!sample_"))


def _tag_and_value(cell: str, masked: str) -> tuple[str, str]:
    at = next((masked.index(mark) for mark in (": ", ":", "=") if mark in masked), None)
    return ("", cell) if at is None else (cell[:at].strip(), cell[at + 1 :].strip())


def _characteristics(cell: str) -> list[tuple[str, str]]:
    """The tags and values in `os (0: alive, 1: dead): 1`, `age: 40; stage: II` or `ER=0`."""
    masked = _BRACKETS.sub(lambda brackets: "_" * len(brackets[0]), cell)
    for separator in ";,":
        spans = [slice(*part.span()) for part in re.finditer(f"[^{separator}]+", masked)]
        pairs = [_tag_and_value(cell[span], masked[span]) for span in spans]
        if len(pairs) > 1 and all(tag[:1].isalpha() for tag, _ in pairs):
            return pairs
    return [_tag_and_value(cell, masked)] if cell else []


def read_samples(grid: Grid) -> Details:
    """Each sample's accession, title and characteristics.

    Characteristics go by their `tag: value` and not by their line, as samples may skip some.
    """
    begin = _BEGIN.search(grid.text)
    rows = list((grid.until(begin.start()) if begin else grid).rows())
    fields = {match[1].lower(): row for row in rows if (match := _FIELD.fullmatch(row.cells[0]))}
    if ACCESSION not in fields or not begin:
        raise InputError("The GEO series matrix is truncated: it ends before its table.")
    width = len(fields[ACCESSION].filled)
    details = {name: row.padded(width)[1:] for name, row in fields.items()}
    tagged = [(match, row) for row in rows if (match := _CHARACTERISTIC.fullmatch(row.cells[0]))]
    untagged_names = unique_names([match[1] for match, _ in tagged])
    for (match, row), untagged in zip(tagged, untagged_names, strict=True):
        for sample, cell in enumerate(row.padded(width)[1:]):
            for tag, value in _characteristics(cell):
                name = tag + ("" if match[2] == "1" else f" (ch{match[2]})") if tag else untagged
                cells = details.setdefault(name, [""] * (width - 1))
                cells[sample] = "; ".join(filter(None, [cells[sample], value]))
    return details


def read_geo(grid: Grid, decimal: Decimal | None) -> Matrix:
    samples = read_samples(grid)
    begin, end = _BEGIN.search(grid.text), _END.search(grid.text, max(len(grid.text) - 10**6, 0))
    if not (begin and end):
        raise InputError("The GEO series matrix is truncated: its table has no end marker.")
    table = grid.until(end.start() + 1)
    head = table.head(begin.end()) if end.start() > begin.end() else []
    if len(head) < 2:
        raise InputError(
            f"The GEO series describes {len(samples[ACCESSION]):,} samples and its table is empty, "
            "as is usual for sequencing. Use the series' supplementary counts as the matrix, and "
            "this file with --clinical."
        )
    matrix = read_table(table, head[0].cells[: head[0].extent], head[1:], decimal, details=[0])
    matrix = matrix.described(samples.pop(ACCESSION), samples)
    return replace(matrix, format="GEO series matrix", samples_in="columns")
