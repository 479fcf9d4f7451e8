"""Clinical tables as columns of text, before any of them is known to hold the ids."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from heterogene.errors import InputError
from heterogene.reading.clinical.labelled import is_labelled_file, read_labelled
from heterogene.reading.limits import check_cells
from heterogene.reading.matrices import frames, gct, geo, r_files
from heterogene.reading.matrices.columns import unique_names
from heterogene.reading.matrices.matrix import Details, as_text
from heterogene.reading.text.body import whole_rows
from heterogene.reading.text.files import HDF5, PARQUET, Decimal, Options, read_bytes
from heterogene.reading.text.grid import Grid
from heterogene.reading.text.layout import text_layout

ROW_NAMES = "row names"


@dataclass(frozen=True)
class Table:
    """`in_order` marks a CLS file, which has no ids and follows the order of the samples.

    `header` is the first row as it was written, with its repeats and blanks.
    """

    source: str
    columns: Details
    separator: str = "\t"
    decimal: Decimal | None = None
    in_order: bool = False
    warnings: tuple[str, ...] = ()
    header: tuple[str, ...] = ()

    def transposed(self) -> Self:
        """The table if its patients are in the columns, so that the header is one more field."""
        rows = [self.header or tuple(self.columns), *zip(*self.columns.values(), strict=True)]
        names = unique_names([rows[0][0] or ROW_NAMES, *(row[0] for row in rows[1:])])
        columns = {name: list(row[1:]) for name, row in zip(names, rows, strict=True)}
        return replace(self, columns=columns, header=())


def table_of_frame(frame: pd.DataFrame, source: str) -> Table:
    indexed = frames.has_own_index(frame)
    frame = frame.reset_index(allow_duplicates=True)
    names = as_text(frame.columns)
    if not indexed or names[0] == "index":
        names[0] = ROW_NAMES
    cells = [as_text(column) for _, column in frame.items()]
    return Table(source, dict(zip(unique_names(names), cells, strict=True)), decimal="point")


def _delimited_table(grid: Grid, source: str, decimal: Decimal | None) -> Table:
    layout = text_layout(grid.head())
    if not layout.body or layout.names is None:
        raise InputError("The table has a header and no rows.")
    width = max(len(layout.names), min(len(row.cells) for row in layout.body))
    check_cells(grid.text.count(b"\n"), width)
    rows = [row.padded(width) for row in whole_rows(grid, layout.body[0].start, width, pad=True)]
    names = layout.names + [""] * (width - len(layout.names))
    columns = [
        (name, list(cells))
        for name, cells in zip(names, zip(*rows, strict=True), strict=False)
        if name or any(cells)
    ]
    if len(columns) < 2:
        raise InputError("A clinical table has a column of ids and at least one more.")
    labels = unique_names([columns[0][0] or ROW_NAMES, *(name for name, _ in columns[1:])])
    header, cells = zip(*columns, strict=True)
    return Table(
        source, dict(zip(labels, cells, strict=True)), grid.separator, decimal, header=header
    )


def read_clinical_file(path: Path, options: Options) -> Table:
    data = read_bytes(path)
    if data.startswith(PARQUET):
        return table_of_frame(frames.read_parquet(data), path.name)
    if data.startswith(HDF5):
        return table_of_frame(frames.read_h5ad(data).obs, path.name)
    if r_files.is_r_file(data):
        return table_of_frame(r_files.read_r_table(data, options), path.name)
    if is_labelled_file(data):
        return table_of_frame(read_labelled(data), path.name)
    grid = Grid.of(data, options)
    if gct.is_cls(grid.text):
        classes, warnings = gct.read_cls(grid.text)
        return Table(path.name, classes, decimal="point", in_order=True, warnings=warnings)
    head = grid.head()
    if geo.is_geo(head):
        return Table(path.name, geo.read_samples(grid), decimal="point")
    if gct.is_gct(head):
        matrix = gct.read_gct(grid, options.decimal)
        columns = {"sample": matrix.column_ids} | matrix.column_details
        return Table(path.name, columns, decimal=options.decimal)
    return _delimited_table(grid, path.name, options.decimal)
