"""Clinical tables, and their join to the samples by id."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from heterogene.core.wording import counted, examples, quoted
from heterogene.errors import InputError
from heterogene.reading.clinical.rows import one_row_each
from heterogene.reading.clinical.survival_columns import bare_name
from heterogene.reading.clinical.tables import ROW_NAMES, Table, read_clinical_file, table_of_frame
from heterogene.reading.clinical.values import typed_columns
from heterogene.reading.matrices.columns import is_row_numbers, unique_names
from heterogene.reading.matrices.matrix import Details, as_text
from heterogene.reading.names import vocabulary
from heterogene.reading.names.samples import match_ids, names_patients, patient_of, tissue_of
from heterogene.reading.text.files import Decimal, Options, PathLike, naming
from heterogene.reading.text.numbers import looks_numeric

Source: TypeAlias = PathLike | pd.DataFrame | None


@dataclass(frozen=True)
class JoinedClinical:
    """`table` has a row for each sample, and no ids but those of patients with several samples.

    `missing` counts its gaps.
    `unmatched_samples` are in no table, and `unmatched_ids` are the tables' other rows.
    """

    table: pd.DataFrame
    unmatched_samples: tuple[str, ...]
    unmatched_ids: tuple[str, ...]
    missing: dict[str, int]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def _names_ids(name: str) -> bool:
    name = bare_name(name)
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


def _groups_samples(name: str, cells: list[str], samples: list[str]) -> bool:
    """Whether a column shows that samples share a patient, which the tests must know."""
    patients = {sample: cell for sample, cell in zip(samples, cells, strict=True) if cell}
    return names_patients(name) and len(set(patients.values())) < len(patients)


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

    @property
    def tells_samples_apart(self) -> bool:
        """Whether the column is of samples, by its name or by several barcodes of a patient."""
        barcodes = set(filter(tissue_of, self.table.columns[self.column]))
        has_more = len(barcodes) > len(set(map(patient_of, barcodes)))
        return has_more or self.column in vocabulary.SAMPLE_ID

    def rows(self) -> Details:
        """The table's rows that belong to a sample."""
        used = set(self.ids) - {""}
        rows = [at for at, name in enumerate(self.table.columns[self.column]) if name in used]
        return {name: [cells[at] for at in rows] for name, cells in self.table.columns.items()}

    def other_ids(self) -> list[list[str]]:
        """Each sample's id in every column of ids; empty where its rows disagree."""
        rows = self.rows()
        ids = pd.DataFrame({name: cells for name, cells in rows.items() if _names_ids(name)})
        if ids.empty:
            return []
        grouped = ids.where(ids != "").groupby(pd.Series(rows[self.column]))
        agreed = grouped.first().where(grouped.nunique() == 1).reindex(self.ids)
        return [as_text(column) for _, column in agreed.items()]


def _join_on(table: Table, column: str, keys: Sequence[str]) -> _Join:
    matches = match_ids(keys, table.columns[column])
    return _Join(table, column, [matches.get(key, "") for key in keys])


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
    joins = [_join_on(table, column, keys) for column in _id_columns(table)]
    if max(join.matched for join in joins) < 2:
        turned = table.transposed()
        header, *fields = turned.columns
        across = (_join_on(turned, name, keys) for name in [header, *filter(_names_ids, fields)])
        joins = [join for join in across if join.matched > 1] or joins
    most = max(join.matched for join in joins)
    # A patient's id would also find the rows of their other samples, so the sample's comes first.
    return max(
        joins,
        key=lambda join: (
            2 * join.matched > most and join.tells_samples_apart,
            not _counts_rows(table, join.column) and 2 * join.matched > most,
            join.matched,
            len(set(join.ids)),
            _names_ids(join.column),
        ),
    )


def _joins(tables: Sequence[Table], samples: Sequence[str]) -> list[_Join]:
    """Join each table directly, or through another's ids, as patients are through samples."""
    joins = [_best_join(table, samples) for table in tables]
    for at, table in enumerate(tables):
        for other in joins[:at] + joins[at + 1 :]:
            if joins[at].matched < other.matched:
                indirect = [_best_join(table, ids) for ids in other.other_ids()]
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
        self,
        samples: Iterable[object],
        *,
        times: Sequence[str] = (),
        event: str | None = None,
        event_values: Sequence[str] = (),
        keep: Sequence[str] = (),
    ) -> JoinedClinical:
        """One row for each of `samples`. Refuses a table in which no id matches.

        The options of survival tell which of a patient's rows ends the follow-up. The columns
        `keep` are variables even if they look like ids, as `run` does beside one sample.
        """
        kept = {name.casefold() for name in keep}
        names = as_text(pd.Index(list(samples), dtype=object))
        joins = _joins(self.tables, names)
        columns: dict[str, pd.Series] = {}
        unmatched_ids: dict[str, None] = {}
        notes, warnings = [], []
        for join in joins:
            source, used = join.table.source, set(join.ids)
            cells = join.rows()
            variables = {
                name: column
                for name, column in cells.items()
                if name not in (join.column, ROW_NAMES)
                and (
                    not _holds_ids(join.table, name)
                    or name.casefold() in kept
                    or _groups_samples(name, column, cells[join.column])
                )
            }
            with naming(Path(source)):
                typed, remarks = typed_columns(variables, join.table.separator, join.table.decimal)
            rows = pd.DataFrame(typed, range(len(cells[join.column]))).set_axis(cells[join.column])
            reduced = one_row_each(rows, source, times, event, event_values)
            for name, values in reduced.table.reindex(join.ids).reset_index(drop=True).items():
                _add_column(columns, str(name), values)
            others = [name for name in join.table.columns[join.column] if name and name not in used]
            unmatched_ids |= dict.fromkeys(others)
            notes += [_describe(join, others), *reduced.notes]
            warnings += [*join.table.warnings, *remarks, *_absent(join, names), *reduced.warnings]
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


def _absent(join: _Join, samples: Sequence[str]) -> list[str]:
    absent = [sample for sample, name in zip(samples, join.ids, strict=True) if not name]
    warning = f"{join.table.source} has no row for {counted(len(absent), 'sample')}"
    return [f"{warning}: {examples(absent)}."] if absent else []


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
