"""Clinical tables, and their join to the samples by id."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from heterogene.core.wording import counted, examples, quoted
from heterogene.errors import InputError
from heterogene.reading.clinical.tables import ROW_NAMES, Table, read_clinical_file, table_of_frame
from heterogene.reading.clinical.values import typed_columns
from heterogene.reading.matrices.columns import is_row_numbers, unique_names
from heterogene.reading.matrices.matrix import Details, as_text
from heterogene.reading.names import vocabulary
from heterogene.reading.names.samples import match_ids
from heterogene.reading.options import Decimal, Options
from heterogene.reading.text.files import PathLike, naming
from heterogene.reading.text.numbers import MISSING, looks_numeric

Source: TypeAlias = PathLike | pd.DataFrame | None


@dataclass(frozen=True)
class JoinedClinical:
    """`table` has a row for each sample, and no columns of ids. `missing` counts its gaps.

    `unmatched_samples` are in no table, and `unmatched_ids` are the tables' other rows.
    """

    table: pd.DataFrame
    unmatched_samples: tuple[str, ...]
    unmatched_ids: tuple[str, ...]
    missing: dict[str, int]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def _names_ids(name: str) -> bool:
    return (
        name in vocabulary.NEUTRAL_ID or name in vocabulary.SAMPLE_OR_PATIENT_ID or name == "title"
    )


def _counts_rows(table: Table, name: str) -> bool:
    return name == ROW_NAMES and is_row_numbers(table.columns[name])


def _id_columns(table: Table) -> list[str]:
    """The columns that may hold ids. Numbers do only in the first or in one that says so."""
    if table.in_order:
        return []
    names = list(table.columns)
    first = names[0]
    if len(names) > 1 and _counts_rows(table, first):
        second = table.columns[names[1]]
        first = names[1] if len(set(second)) == len(second) else first
        if any(_holds_ids(table, name) for name in names[1:]):
            names = names[1:]
    return [
        name
        for name in names
        if _names_ids(name) or name == first or _is_mostly_distinct_text(table.columns[name])
    ]


def _holds_ids(table: Table, name: str) -> bool:
    """A `donor` or `run` that many rows share is a variable, and not an id."""
    cells = table.columns[name]
    return _names_ids(name) and 3 * len(set(cells)) > len(cells)


def _is_mostly_distinct_text(cells: list[str]) -> bool:
    return 3 * len(set(cells)) > len(cells) and not all(map(looks_numeric, filter(None, cells)))


@dataclass(frozen=True)
class _Join:
    """The id that each sample has in the `column` of `table`; empty if it has none."""

    table: Table
    column: str
    ids: list[str]

    @property
    def matched(self) -> int:
        return sum(map(bool, self.ids))

    def cells(self) -> tuple[Details, list[str]]:
        """Each column's cell for every sample, and the columns in which repeated ids disagree."""
        rows: dict[str, list[int]] = {}
        for at, name in enumerate(self.table.columns[self.column]):
            rows.setdefault(name, []).append(at)
        groups = [rows[name] if name else [] for name in self.ids]
        joined: Details = {}
        disputed: dict[str, None] = {}
        for column, cells in self.table.columns.items():
            joined[column] = [cells[group[0]] if group else "" for group in groups]
            for sample, group in enumerate(groups):
                if len(group) > 1:
                    answers = {cells[at] for at in group if cells[at].lower() not in MISSING}
                    if len(answers) > 1:
                        disputed[column] = None
                    joined[column][sample] = answers.pop() if len(answers) == 1 else ""
        return joined, list(disputed)


def _best_join(table: Table, keys: Sequence[str]) -> _Join:
    """The join of `table` to the samples that go by `keys`, on the column that suits best."""
    if table.in_order:
        size = len(next(iter(table.columns.values())))
        if size != len(keys):
            raise InputError(
                f"{table.source} has {counted(size, 'label')} for {counted(len(keys), 'sample')}. "
                "A CLS file has no ids, so it must follow the whole matrix."
            )
        return _Join(
            replace(table, columns={ROW_NAMES: list(keys)} | table.columns, in_order=False),
            ROW_NAMES,
            [*keys],
        )
    joins = []
    for column in _id_columns(table):
        matches = match_ids(keys, table.columns[column])
        joins.append(_Join(table, column, [matches.get(key, "") for key in keys]))
    most = max(join.matched for join in joins)
    # A patient's id would also find the rows of their other samples, so the sample's comes first.
    return max(
        joins,
        key=lambda join: (
            join.column in vocabulary.SAMPLE_ID and 2 * join.matched > most,
            not _counts_rows(table, join.column) and 2 * join.matched > most,
            join.matched,
            _names_ids(join.column),
        ),
    )


def _joins(tables: Sequence[Table], samples: Sequence[str]) -> list[_Join]:
    """Join each table directly, or through another's ids, as patients are through samples."""
    joins = [_best_join(table, samples) for table in tables]
    for at, table in enumerate(tables):
        for other in joins[:at] + joins[at + 1 :]:
            if joins[at].matched < other.matched:
                links = [name for name in other.table.columns if _names_ids(name)]
                cells = other.cells()[0]
                indirect = [_best_join(table, cells[name]) for name in links]
                joins[at] = max([joins[at], *indirect], key=lambda join: join.matched)
    for join in joins:
        ids = join.table.columns[join.column]
        if not join.matched:
            raise InputError(
                f"No id in {join.table.source} matches a sample. It has {examples(ids, 3)} in "
                f"{quoted(join.column)}, and the samples are {examples(samples, 3)}. If those are "
                "genes, set --samples-in."
            )
        if join.column not in vocabulary.ANY_ID and match_ids(samples, [join.column]):
            raise InputError(
                f"{join.table.source} has no header: it starts with the sample "
                f"{quoted(join.column)}. Add a first row that names the columns."
            )
    return joins


def _add_column(columns: dict[str, pd.Series], name: str, values: pd.Series) -> None:
    """Two tables' columns of one name become one if they agree, and else stay apart."""
    known = columns.get(name)
    if known is None:
        columns[name] = values
    elif known.dtype == values.dtype and (known.isna() | values.isna() | (known == values)).all():
        columns[name] = known.where(known.notna(), values)
    else:
        _add_column(columns, unique_names([name, name])[1], values)


@dataclass(frozen=True)
class Clinical:
    """Clinical tables that are read, and not yet joined to samples."""

    tables: tuple[Table, ...]

    @property
    def ids(self) -> list[str]:
        """Everything in the tables that may be the id of a sample or a patient."""
        columns = (table.columns[name] for table in self.tables for name in _id_columns(table))
        return list(dict.fromkeys(cell for cells in columns for cell in cells if cell))

    def join(
        self, samples: Iterable[object], *, times: Sequence[str] = (), event: str | None = None
    ) -> JoinedClinical:
        """One row for each of `samples`. Refuses a table in which no id matches."""
        names = as_text(pd.Index(list(samples), dtype=object))
        joins = _joins(self.tables, names)
        columns: dict[str, pd.Series] = {}
        unmatched_ids: dict[str, None] = {}
        notes, warnings = [], []
        for join in joins:
            source, used = join.table.source, set(join.ids)
            cells, disputed = join.cells()
            variables = {
                name: column
                for name, column in cells.items()
                if name not in (join.column, ROW_NAMES) and not _holds_ids(join.table, name)
            }
            with naming(Path(source)):
                typed, remarks = typed_columns(variables, join.table.separator, join.table.decimal)
            for name, values in typed.items():
                _add_column(columns, name, values)
            others = [name for name in join.table.columns[join.column] if name and name not in used]
            unmatched_ids |= dict.fromkeys(others)
            notes.append(_describe(join, others))
            warnings += remarks + _join_warnings(join, names, disputed)
        table = pd.DataFrame(columns, index=range(len(names)))
        table.index = pd.Index(names, name="sample")
        missing = {name: gaps for name in columns if (gaps := int(table[name].isna().sum()))}
        if missing:
            counts = ", ".join(f"{quoted(name)} {missing[name]:,}" for name in list(missing)[:20])
            notes.append(f"Missing clinical values: {counts}{' and others' * (len(missing) > 20)}.")
        unmatched = [name for at, name in enumerate(names) if not any(j.ids[at] for j in joins)]
        return JoinedClinical(
            table,
            tuple(unmatched if joins else ()),
            tuple(unmatched_ids),
            missing,
            tuple(notes),
            tuple(warnings),
        )


def _describe(join: _Join, others: Sequence[str]) -> str:
    rest = f" No sample has its {counted(len(others), 'other id')}: {examples(others)}."
    return (
        f"Matched {join.matched:,} of {counted(len(join.ids), 'sample')} to {join.table.source} "
        f"by {quoted(join.column)}.{rest if others else ''}"
    )


def _join_warnings(join: _Join, samples: Sequence[str], disputed: Sequence[str]) -> list[str]:
    source, warnings = join.table.source, list(join.table.warnings)
    if absent := [sample for sample, name in zip(samples, join.ids, strict=True) if not name]:
        warnings.append(
            f"{source} has no row for {counted(len(absent), 'sample')}: {examples(absent)}."
        )
    if disputed:
        warnings.append(
            f"{source} repeats ids with different values, which are taken as missing, in "
            f"{examples(disputed)}."
        )
    if extra := join.matched - len(set(filter(None, join.ids))):
        warnings.append(
            f"In {source}, {counted(extra, 'sample')} had the same patient as an earlier one. "
            "Tests take samples as independent; --samples can keep one for each patient."
        )
    return warnings


def read_clinical(
    sources: Source | Sequence[Source],
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: Decimal | None = None,
) -> Clinical:
    """Read one or several clinical tables: files or DataFrames. Any None is skipped."""
    options = Options(encoding, decimal, sheet, "--clinical-sheet")
    tables = []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        if isinstance(source, pd.DataFrame | pd.Series):
            tables.append(table_of_frame(pd.DataFrame(source), "the sample annotations"))
        elif isinstance(source, str | os.PathLike):
            with naming(Path(source)):
                tables.append(read_clinical_file(Path(source), options))
        elif source is not None:
            raise InputError(f"A clinical table is a file or a DataFrame, not {type(source)}.")
    return Clinical(tuple(tables))
