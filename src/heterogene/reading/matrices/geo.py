"""GEO series matrices: `!` lines about the samples, and a table between two markers."""

import re
from dataclasses import replace

from heterogene.errors import InputError
from heterogene.reading.matrices.columns import unique_names
from heterogene.reading.matrices.delimited import read_table
from heterogene.reading.matrices.matrix import Details, Matrix
from heterogene.reading.options import Decimal
from heterogene.reading.text.grid import Grid, Row

ACCESSION = "geo_accession"
_BEGIN = re.compile(rb'(?im)^"?!series_matrix_table_begin.*\n')
_END = re.compile(rb'(?i)\n"?!series_matrix_table_end')
_FIELD = re.compile(r"(?i)!sample_(title|geo_accession|platform_id|source_name_ch\d)")
_CHARACTERISTIC = re.compile(r"(?i)!sample_(characteristics_ch(\d))")


def is_geo(head: list[Row]) -> bool:
    return head[0].cells[0].lower().startswith(("!series_", "!sample_"))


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
            tag, colon, value = (part.strip() for part in cell.partition(":"))
            name = tag + ("" if match[2] == "1" else f" (ch{match[2]})") if colon else untagged
            if cell:
                cells = details.setdefault(name, [""] * (width - 1))
                cells[sample] = "; ".join(filter(None, [cells[sample], value if colon else cell]))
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
    position = {sample: at for at, sample in enumerate(samples.pop(ACCESSION))}
    details = {
        name: [
            cells[position[sample]] if sample in position else "" for sample in matrix.column_ids
        ]
        for name, cells in samples.items()
    }
    return replace(matrix, format="GEO series matrix", samples_in="columns", column_details=details)
