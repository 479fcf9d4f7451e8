"""A matrix as a file lays it out, before it is known which way the samples run."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from heterogene.core.arrays import Floats
from heterogene.reading.text.workbook import cell_text

Axis: TypeAlias = Literal["rows", "columns"]
Details: TypeAlias = dict[str, list[str]]


def as_text(values: pd.Index | pd.Series | Floats) -> list[str]:
    """Typed cells as stripped text, with nothing for a missing one."""
    cells = pd.Series(values).astype(object)
    return [
        "" if gap else cell_text(cell).strip()
        for cell, gap in zip(cells, cells.isna(), strict=True)
    ]


def frame_details(frame: pd.DataFrame) -> Details:
    return {str(name): as_text(column) for name, column in frame.items()}


@dataclass(frozen=True)
class Matrix:
    """`values` with the ids of its rows and columns.

    The details are annotations, each with a cell for every row or every column. `corner` heads
    the row ids. `samples_in` is set when the format fixes it, and `is_counts` if it tells.
    """

    values: Floats
    row_ids: list[str]
    column_ids: list[str]
    format: str
    samples_in: Axis | None = None
    corner: str = ""
    row_details: Details = field(default_factory=dict)
    column_details: Details = field(default_factory=dict)
    is_counts: bool | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def transposed(self) -> Self:
        return replace(
            self,
            values=self.values.T,
            row_ids=self.column_ids,
            column_ids=self.row_ids,
            row_details=self.column_details,
            column_details=self.row_details,
        )

    def with_rows(self, rows: Sequence[int]) -> Self:
        if list(rows) == list(range(len(self.row_ids))):
            return self
        details = {name: [cells[at] for at in rows] for name, cells in self.row_details.items()}
        return replace(
            self,
            values=self.values[np.asarray(rows, dtype=np.intp)],
            row_ids=[self.row_ids[at] for at in rows],
            row_details=details,
        )

    def without_rows(self, rows: Collection[int]) -> Self:
        return self.with_rows([at for at in range(len(self.row_ids)) if at not in rows])

    def with_columns(self, columns: Sequence[int]) -> Self:
        return self.transposed().with_rows(columns).transposed()

    def described(self, ids: Sequence[str], details: Details) -> Self:
        """With `details` of its columns, which come with a cell for each of `ids`."""
        position = {name: at for at, name in enumerate(ids)}
        aligned = {
            label: [cells[position[name]] if name in position else "" for name in self.column_ids]
            for label, cells in details.items()
        }
        return replace(self, column_details=aligned)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=tuple(dict.fromkeys(self.notes + notes)))

    def warning(self, *warnings: str) -> Self:
        return replace(self, warnings=self.warnings + warnings)
