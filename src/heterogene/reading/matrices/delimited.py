"""A matrix in delimited text or a workbook, and the tools' formats that are such tables."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from heterogene.core.arrays import spread
from heterogene.core.wording import examples, quoted
from heterogene.errors import InputError
from heterogene.reading.matrices.columns import matrix_of_columns
from heterogene.reading.matrices.matrix import Matrix
from heterogene.reading.matrices.measures import STAR_COUNTS, STRANDS, says_counts
from heterogene.reading.names import vocabulary
from heterogene.reading.text.body import read_tidy, read_untidy
from heterogene.reading.text.files import Decimal
from heterogene.reading.text.grid import Grid, Row
from heterogene.reading.text.layout import matrix_layout, text_columns, usual_extent
from heterogene.reading.text.numbers import as_strings, choose_decimal, evident_decimal

# Files of one sample: the names that mark each format, starting with its column of counts.
_ONE_SAMPLE: dict[str, tuple[str, ...]] = {
    "GDC STAR counts": ("unstranded", "strandedfirst"),
    "Salmon counts": ("numreads", "tpm"),
    "kallisto counts": ("estcounts", "tpm"),
    "RSEM counts": ("expectedcount", "tpm"),
}
_COUNTS = "counts"
_GENES_IN_ROWS = {
    "featureCounts": ("geneid", "chr", "start", "end", "strand", "length"),
    "cBioPortal": ("hugosymbol", "entrezgeneid"),
}


def _likely_decimal(grid: Grid, head: Sequence[Row], measured: Sequence[int]) -> Decimal | None:
    """The decimal mark by the first rows and some later ones, or None if it takes them all."""
    rows = [row.cells for row in head] + grid.scattered_rows(head[-1].end)
    cells = [row[at] for row in rows for at in spread(measured, 100) if at < len(row)]
    marked = [cell for cell in cells if "." in cell or "," in cell]
    if evident := evident_decimal(as_strings(marked)):
        return evident
    # Fixed decimals, which every number has, cannot be thousands.
    has_whole = any(cell.lstrip("-0").isdecimal() for cell in cells)
    is_point = not any("," in cell for cell in marked) and not (marked and has_whole)
    return "point" if is_point else None


def read_table(
    grid: Grid,
    names: Sequence[str],
    head: Sequence[Row],
    decimal: Decimal | None,
    details: Collection[int] = (),
) -> Matrix:
    """The matrix whose body starts with the rows `head`. `details` are known annotation columns."""
    if not head:
        raise InputError("The table has a header and no rows.")
    width = max(usual_extent(head), len(names))
    names = [*names, *[""] * (width - len(names))]
    leading = min(min(row.first_filled for row in head), width - 1)
    details = {*details, *vocabulary.NOT_MEASURED.among(names)}
    wordy = text_columns(head, width)
    if names[leading] in vocabulary.ANY_ID or not (names[leading] or wordy):
        details.add(leading)
    # The leading column usually holds the ids, so it is kept as typed.
    text = {0, leading, *details, *wordy}
    measured = [at for at in range(width) if at not in text]
    for at in measured:
        if not names[at] and any(row.padded(width)[at] for row in head):
            raise InputError(f"Column {at + 1:,} has values and no name in the header.")

    mark = decimal or _likely_decimal(grid, head, measured)
    body = read_tidy(grid, head[0], width, text, mark) if mark else None
    if body is None or mark is None:
        body = read_untidy(grid, head[0], width)
        numbers = [body.text[at] for at in measured]
        mark = decimal or choose_decimal(numbers, grid.separator, are_counts=_COUNTS in names)
    matrix = matrix_of_columns(names, body, mark, grid.description, details)
    return matrix.noting("Read commas as decimal marks.") if mark == "comma" else matrix


def _counts_without_header(
    grid: Grid, head: Sequence[Row], decimal: Decimal | None, name: str
) -> Matrix:
    """What htseq-count and STAR write: ids, perhaps gene names, and counts."""
    width = usual_extent(head)
    wordy = text_columns(head, width)
    names = ["gene_id", *("gene_name" if at in wordy else _COUNTS for at in range(1, width))]
    is_star = head[0].cells[0] == "N_unmapped" and names.count(_COUNTS) == len(STRANDS)
    if names.count(_COUNTS) != 1 and not is_star:
        raise InputError(
            f"There is no header: line {head[0].line:,} ({quoted(head[0].cells[0])}) holds "
            "numbers. Add a first row that names the columns, and start it with `gene`."
        )
    matrix = read_table(grid, names, head, decimal)
    if is_star and len(matrix.column_ids) == len(STRANDS):
        ids = [name] * len(STRANDS)
        return replace(
            matrix, column_ids=ids, format=STAR_COUNTS, samples_in="columns", is_counts=True
        )
    matrix = _one_sample(matrix, 0, name, "HTSeq counts")
    # The GDC's older FPKM files look the same.
    is_whole = not (matrix.values > np.floor(matrix.values)).any()
    return matrix if is_whole else replace(matrix, format="values by gene", is_counts=None)


def _one_sample(matrix: Matrix, column: int, name: str, format: str) -> Matrix:
    if column >= len(matrix.column_ids):
        raise InputError("There is no column of counts.")
    counts = matrix.with_columns([column])
    return replace(counts, column_ids=[name], format=format, samples_in="columns", is_counts=True)


def _recognise(matrix: Matrix, names: Sequence[str], name: str) -> Matrix:
    """The matrix as the format that its column `names` show, if they show one."""
    present = set(map(vocabulary.plain, names[:20]))
    measured = [vocabulary.plain(column) for column in matrix.column_ids[:20]]
    for format, marks in _ONE_SAMPLE.items():
        if set(measured).issuperset(marks):
            column = measured.index(marks[0])
            note = f"Read the column {quoted(matrix.column_ids[column])}."
            return _one_sample(matrix, column, name, format).noting(note)
    for format, marks in _GENES_IN_ROWS.items():
        if present.issuperset(marks):
            is_counts = format == "featureCounts" or matrix.is_counts
            return replace(matrix, format=format, samples_in="columns", is_counts=is_counts)
    if list(map(vocabulary.plain, names[:2])) == ["sample", "samples"]:
        return replace(matrix, format="UCSC Xena download", samples_in="rows")
    return matrix


def read_delimited(grid: Grid, head: list[Row], decimal: Decimal | None, name: str) -> Matrix:
    """The matrix in `grid`. `name` is the sample's, should the file hold one and not name it."""
    layout = matrix_layout(head)
    if layout.names is None:
        return _counts_without_header(grid, layout.body, decimal, name)
    present = set(map(vocabulary.plain, layout.names[:20]))
    if any(map(present.issuperset, _ONE_SAMPLE.values())) and grid.separator == "\t":
        # These tools never group thousands.
        decimal = decimal or (None if b"," in grid.text else "point")
    matrix = read_table(grid, layout.names, layout.body, decimal)
    if layout.subheaders:
        width = len(layout.names)
        rows = {row.cells[0] or f"line {row.line}": row.padded(width) for row in layout.subheaders}
        matrix = matrix.described(layout.names, rows)
        said = [set(map(says_counts, set(cells))) for cells in matrix.column_details.values()]
        is_counts = next((each for each in (True, False) if {each} in said), None)
        note = f"Read rows of text beside the header as annotations: {examples(rows)}."
        matrix = replace(matrix, is_counts=is_counts).noting(note)
    return _recognise(matrix, layout.names, name)
