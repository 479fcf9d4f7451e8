"""SPSS and Stata files, in which codes carry labels."""

import io
import re

import pandas as pd

from heterogene.reading.clinical.events import split_legend
from heterogene.reading.limits import check_cells
from heterogene.reading.text.files import refusing_damage

_SPSS = rb"\$FL[23]"
_STATA = rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01"  # from Stata 13 on, and before
_MAX_UNLABELLED_CODES = 10


def is_labelled_file(data: bytes) -> bool:
    return bool(re.match(_SPSS + b"|" + _STATA, data))


def _with_labels(column: pd.Series, labels: dict[float, str]) -> pd.Series:
    """In a measurement, `0 = none` is still a number, and `999 = refused` is not."""
    unlabelled = column[~column.isin(list(labels))].dropna()
    if pd.api.types.is_numeric_dtype(column) and unlabelled.nunique() > _MAX_UNLABELLED_CODES:
        low, high = min(unlabelled.min(), 0), unlabelled.max()
        labels = {
            code: label
            for code, label in labels.items()
            if not (isinstance(code, int | float) and low <= code <= high)
        }
    return column.astype(object).map(lambda value: labels.get(value, value))


def read_labelled(data: bytes) -> pd.DataFrame:
    """The table with labels for codes, and NaN for the values that it declares missing."""
    import pyreadstat

    is_spss = re.match(_SPSS, data)
    read = pyreadstat.read_sav if is_spss else pyreadstat.read_dta
    errors = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError)
    with refusing_damage("SPSS file" if is_spss else "Stata file", *errors):
        _, about = read(io.BytesIO(data), metadataonly=True)
        check_cells(about.number_rows or 0, about.number_columns or 0)
        table, about = read(io.BytesIO(data))
    for name in table.columns:
        # Without labels for its values, a variable's own label may give the codes.
        legend = split_legend(about.column_names_to_labels.get(name) or "")[1]
        stated: dict[float, str] = {int(code): label for code, label in legend.items()}
        if labels := about.variable_value_labels.get(name) or stated:
            table[name] = _with_labels(table[name], labels)
    return table
