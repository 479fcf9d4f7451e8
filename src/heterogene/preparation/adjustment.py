"""The fitted steps that remove a column of the clinical table: a batch, or a numeric nuisance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, Mask, row_blocks
from heterogene.core.wording import quoted
from heterogene.reading.clinical.survival_columns import column_called
from heterogene.reading.clinical.values import as_numbers, as_text

LEFT_ALONE = -1


def batch_names(column: pd.Series) -> pd.Series:
    """`B1` and `b1` are one batch, and so are `1`, `1.0` and `01`, as each file types its own."""
    text = as_text(column).str.casefold()
    return text.str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True)


@dataclass(frozen=True)
class Adjustment:
    """A step that reads each sample's `column`. A value that was filled in stays as it is."""

    column: str

    def unknown(self, cohort: Cohort) -> Mask:
        """The samples whose value is missing or new, and which are therefore not adjusted."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def _adjusted(self, block: Floats, values: Floats) -> Floats:
        raise NotImplementedError

    def _values(self, cohort: Cohort) -> Floats:
        raise NotImplementedError

    def cells(self, cohort: Cohort) -> pd.Series:
        table = cohort.annotations
        if table is None or not (name := column_called(table, self.column)):
            return pd.Series(np.nan, cohort.samples)
        return table[name]

    def apply(self, cohort: Cohort) -> Cohort:
        values = self._values(cohort)
        for rows in row_blocks(cohort.values.shape):
            block = cohort.values[rows]
            observed = True if cohort.missing is None else ~cohort.missing[rows]
            np.copyto(block, self._adjusted(block, values[rows]), "same_kind", observed)
        return cohort


@dataclass(frozen=True)
class BatchAdjustment(Adjustment):
    """`x * factors + shifts`, by the row that `effect_of` gives each of the `batches`, if any."""

    batches: tuple[str, ...]
    effect_of: Ints
    factors: Floats
    shifts: Floats

    def unknown(self, cohort: Cohort) -> Mask:
        return np.asarray(~batch_names(self.cells(cohort)).isin(self.batches))

    def describe(self) -> str:
        moved = np.count_nonzero(self.effect_of != LEFT_ALONE)
        return (
            f"Adjusted for {quoted(self.column)}: removed each gene's shift and scale in {moved} "
            f"of {len(self.batches)} batches."
        )

    def _values(self, cohort: Cohort) -> Floats:
        batches = pd.Index(self.batches).get_indexer(batch_names(self.cells(cohort)))
        return np.where(batches < 0, LEFT_ALONE, self.effect_of[batches])

    def _adjusted(self, block: Floats, values: Floats) -> Floats:
        rows = values.astype(int)
        adjusted = block * self.factors[rows] + self.shifts[rows]
        return np.where(rows[:, None] == LEFT_ALONE, block, adjusted)


@dataclass(frozen=True)
class TrendAdjustment(Adjustment):
    """Takes each sample along the genes' `slopes` to the column's `centre`."""

    centre: float
    slopes: Floats

    def unknown(self, cohort: Cohort) -> Mask:
        return np.asarray(as_measurements(self.cells(cohort)).isna())

    def describe(self) -> str:
        return f"Adjusted for {quoted(self.column)}: removed each gene's linear trend with it."

    def _values(self, cohort: Cohort) -> Floats:
        return np.asarray((as_measurements(self.cells(cohort)) - self.centre).fillna(0))

    def _adjusted(self, block: Floats, values: Floats) -> Floats:
        return block - values[:, None] * self.slopes


def as_measurements(column: pd.Series) -> pd.Series:
    """Numbers, of which `>89` is 89."""
    return as_numbers(as_text(column).str.lstrip("<>=≤≥ "))


def fit_trends(cohort: Cohort, names: list[str], batches: list[Floats]) -> list[TrendAdjustment]:
    """Least squares on all the named columns at once, beside the (n, B) indicators of `batches`."""
    assert cohort.annotations is not None
    columns = cohort.annotations[names].apply(as_measurements)
    centres = columns.mean()
    centred = (columns - centres).fillna(0).to_numpy()
    spreads = centred.std(axis=0)
    design = np.column_stack([centred / spreads, *batches, np.ones(len(centred))])
    weights = np.linalg.pinv(design)[: len(spreads)] / spreads[:, None]
    slopes = sum(weights[:, rows] @ cohort.values[rows] for rows in row_blocks(cohort.values.shape))
    return [
        TrendAdjustment(str(name), float(centre), own)
        for (name, centre), own in zip(centres.items(), np.asarray(slopes), strict=True)
    ]
