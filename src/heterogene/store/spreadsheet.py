"""Tables as text for people, spreadsheets, pandas and R."""

from typing import Any

import pandas as pd

# A spreadsheet computes a cell that starts with one of these, and reads it as text after a "'".
_FORMULA_STARTS = ("=", "+", "-", "@")


def to_tsv(table: pd.DataFrame, separator: str = "\t") -> bytes:
    """Delimited UTF-8, without the index. No text in it can run as a formula."""
    cells = table.rename(columns=_as_text)
    for name, column in cells.items():
        if pd.api.types.is_bool_dtype(column):
            cells[name] = column.map({True: "true", False: "false"})
        elif not pd.api.types.is_numeric_dtype(column):
            cells[name] = column.map(_as_text)
    text: str = cells.to_csv(sep=separator, index=False, lineterminator="\n")
    return text.encode()


def _as_text(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    # The writer quotes a line feed, but would let a carriage return start a new row.
    text = value.replace("\r", "\n")
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
