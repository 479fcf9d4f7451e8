"""What a user can say about the clinical table."""

from dataclasses import dataclass

import pandas as pd

from heterogene.core.wording import examples, quoted
from heterogene.errors import InputError
from heterogene.reading.clinical.survival_columns import column_called


@dataclass(frozen=True)
class ClinicalOptions:
    """Settings of the clinical comparison. None is needed for the usual tables."""

    times: tuple[str, ...] = ()
    """The column of follow-up times, or one for the events and one for the censored."""
    event: str | None = None
    """The column that says whether follow-up ended in the event."""
    event_values: tuple[str, ...] = ()
    """The values of that column that mean an event; all others mean censored."""
    covariates: tuple[str, ...] = ()
    """The columns that the Cox model adjusts for."""
    survival: bool = True
    """False leaves survival out, and treats its columns like any other."""


def named_column(table: pd.DataFrame, name: str, role: str) -> str:
    """The column that an option names, in any letter case."""
    if column := column_called(table, name):
        return column
    raise InputError(
        f"The clinical table has no {role} column {quoted(name)}. "
        f"It has {examples(table.columns, 30)}."
    )
