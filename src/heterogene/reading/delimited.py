"""A matrix in delimited text or a workbook, and the tools' formats that are such tables."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from heterogene.errors import InputError
from heterogene.reading import vocabulary
from heterogene.reading.body import read_tidy, read_untidy
from heterogene.reading.columns import matrix_of_columns
from heterogene.reading.grid import Grid, Row
from heterogene.reading.layout import Layout, matrix_layout, text_columns, usual_width
from heterogene.reading.matrix import Matrix
from heterogene.reading.numbers import as_strings, choose_decimal, evident_decimal
from heterogene.reading.options import Decimal
from heterogene.reading.wording import examples, quoted

# Files of one sample: the names that mark each format, starting with its column of counts.
_ONE_SAMPLE = {
    "GDC STAR counts": ("unstranded", "strandedfirst"),
    "Salmon counts": ("numreads", "tpm"),
    "kallisto counts": ("estcounts", "tpm"),
    "RSEM counts": ("expectedcount", "tpm"),
}
_GENES_IN_ROWS = {
    "featureCounts": ("geneid", "chr", "start", "end", "strand", "length"),
    "cBioPortal": ("hugosymbol", "entrezgeneid"),
}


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
    width = max(usual_width(head), len(names))
    names = [*names, *[""] * (width - len(names))]
    # The first column with anything in it is kept as typed, as it usually holds the ids.
    leading = min(next(at for at, cell in enumerate(row.cells) if cell) for row in head)
    details = {*details, *(at for at in range(width) if names[at] in vocabulary.NOT_MEASURED)}
    text = {0, min(leading, width - 1), *details, *text_columns(head, width)}
    if names[leading : leading + 1] == [""] or names[min(leading, width - 1)] in vocabulary.ANY_ID:
        details.add(leading)
    measured = [at for at in range(width) if at not in text]

    probed = measured[:: len(measured) // 100 + 1]
    sample = as_strings(row.cells[at] for row in head for at in probed if at < len(row.cells))
    mark = decimal or evident_decimal(sample)
    if mark is None and not any("." in cell or "," in cell for cell in sample.to_pylist()):
        mark = "point"
    body = read_tidy(grid, head[0], width, text, mark) if mark else None
    if body is None or mark is None:
        body = read_untidy(grid, head[0], width)
        mark = decimal or choose_decimal([body.columns[at] for at in measured], grid.separator)
    matrix = matrix_of_columns(names, body, mark, grid.description, details)
    if unnamed := [
        at for at in measured if not names[at] and any(row.padded(width)[at] for row in head)
    ]:
        raise InputError(f"Column {unnamed[0] + 1:,} has values and no name in the header.")
    return matrix.noting("Read commas as decimal marks.") if mark == "comma" else matrix


def _counts_without_header(grid: Grid, layout: Layout, name: str) -> Matrix:
    """What htseq-count and STAR write: ids, perhaps gene names, and counts."""
    width = usual_width(layout.body)
    wordy = text_columns(layout.body, width)
    names = ["gene_id", *("gene_name" if at in wordy else name for at in range(1, width))]
    is_star = layout.body[0].cells[0] == "N_unmapped"
    if names.count(name) != 1 and not is_star:
        raise InputError(
            f"There is no header: line {layout.body[0].line:,} "
            f"({quoted(layout.body[0].cells[0])}) holds numbers. Add a first row that names the "
            "columns, and start it with `gene`."
        )
    matrix = read_table(
        grid,
        [f"#{at}" if cell == name else cell for at, cell in enumerate(names)],
        layout.body,
        None,
    )
    format = "STAR counts" if is_star else "HTSeq counts"
    return _one_sample(matrix, 0, name, format)


def _one_sample(matrix: Matrix, column: int, name: str, format: str) -> Matrix:
    if column >= len(matrix.column_ids):
        raise InputError("There is no column of counts.")
    counts = matrix.with_columns([column])
    return replace(counts, column_ids=[name], format=format, samples_in="columns")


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
            return replace(matrix, format=format, samples_in="columns")
    if list(map(vocabulary.plain, names[:2])) == ["sample", "samples"]:
        return replace(matrix, format="UCSC Xena download", samples_in="rows")
    return matrix


def read_delimited(grid: Grid, head: list[Row], decimal: Decimal | None, name: str) -> Matrix:
    """The matrix in `grid`. `name` is the sample's, should the file hold one and not name it."""
    layout = matrix_layout(head)
    if layout.names is None:
        return _counts_without_header(grid, layout, name)
    matrix = read_table(grid, layout.names, layout.body, decimal)
    if layout.subheaders:
        columns = {column: at for at, column in enumerate(layout.names)}
        details = {}
        for row in layout.subheaders:
            cells = row.padded(len(layout.names))
            label = cells[0] or f"line {row.line}"
            details[label] = [cells[columns.get(column, 0)] for column in matrix.column_ids]
        note = f"Read rows of text beside the header as annotations: {examples(details)}."
        matrix = replace(matrix, column_details=details).noting(note)
    return _recognise(matrix, layout.names, name)
