"""Lists of genes and samples, GMT gene sets, and gene maps."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from heterogene.core.wording import counted, examples, quoted
from heterogene.errors import InputError
from heterogene.reading.matrices.columns import is_row_numbers
from heterogene.reading.matrices.matrix import as_text
from heterogene.reading.names import vocabulary
from heterogene.reading.names.genes import GeneIndex, split_names
from heterogene.reading.text.files import Options, PathLike, naming, read_bytes
from heterogene.reading.text.grid import Grid
from heterogene.reading.text.layout import header_names

# Names can hold spaces and bars, and a list of one column gives nothing to tell them apart by.
_SEPARATORS = "\t,;"
_MOST_COLUMNS = 200
_LIST_HEADER = vocabulary.Names("genelist|genesets?|samplelist|x|v1|0")


def _distinct(names: Iterable[str], noun: str) -> list[str]:
    distinct = list(dict.fromkeys(filter(None, names)))
    if not distinct:
        raise InputError(f"The list holds no {noun}.")
    return distinct


def _read_columns(path: Path, encoding: str | None) -> list[tuple[str, list[str]]]:
    """The name and the cells of each column. Without a header, the names are empty."""
    data = read_bytes(path)
    # R's `write.table` puts spaces between its quoted cells.
    grid = Grid.of(data, Options(encoding), _SEPARATORS + " " * (b'" "' in data))
    rows = [row for row in grid.rows() if not (row.is_remark or row.cells[0] in vocabulary.SUMMARY)]
    if not rows:
        raise InputError("The file holds nothing but comments.")
    if len(rows) == 1 and rows[0].filled[0] not in vocabulary.ANY_ID:
        return [("", rows[0].filled)]
    names: list[str] = []
    for at, row in enumerate(rows[:10]):
        is_header = any(cell in vocabulary.ANY_ID for cell in row.cells)
        if is_header or (at == 0 and len(rows) > 1 and row.filled[-1] in _LIST_HEADER):
            names = header_names(row, rows[at + 1 : at + 20])
            rows = rows[at + 1 :]
            break
    width = min(max((len(row.cells) for row in rows), default=1), _MOST_COLUMNS)
    names += [""] * (width - len(names))
    cells = zip(*(row.padded(width) for row in rows), strict=True)
    columns = [(name, list(column)) for name, column in zip(names, cells, strict=False)]
    columns = [(name, column) for name, column in columns if any(column)]
    if not columns:
        raise InputError("The table has a header and no rows.")
    name, first = columns[0]
    return columns[1:] if len(columns) > 1 and not name and is_row_numbers(first) else columns


def _first_named(columns: Sequence[tuple[str, list[str]]], *kinds: vocabulary.Names) -> list[str]:
    """The first column of the first of `kinds` that there is, else the first column."""
    named = (cells for kind in kinds for name, cells in columns if name in kind)
    return next(named, columns[0][1])


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip() if cell[:1] == cell[-1:] == '"' else cell


def read_gene_sets(path: PathLike, *, encoding: str | None = None) -> dict[str, list[str]]:
    """The sets of a GMT file: on each line a name, a description and the genes, between tabs."""
    sets: dict[str, list[str]] = {}
    with naming(Path(path)):
        # The format has no quoting, though R and spreadsheets put quotes around some cells.
        for row in Grid.of(read_bytes(Path(path)), Options(encoding), "\t").rows(quotes=False):
            name, *cells = (_unquoted(cell) for cell in row.cells)
            if genes := [gene for gene in cells[1:] if gene and not row.is_remark]:
                sets[name] = list(dict.fromkeys(sets.get(name, []) + genes))
        if not sets:
            raise InputError(
                "There is no gene set. Each line of a GMT file has a name, a description and the "
                "genes, separated by tabs."
            )
    return sets


def _named_set(sets: dict[str, list[str]], name: str | None) -> list[str]:
    if name is None and len(sets) == 1:
        return next(iter(sets.values()))
    if name is None:
        raise InputError(
            f"It has {counted(len(sets), 'gene set')}. Name one with --gene-set: {examples(sets)}."
        )
    for known in sorted(sets, key=lambda known: known != name):
        if known.lower() == name.lower():
            return sets[known]
    similar = [known for known in sets if name.lower() in known.lower()] or sets
    raise InputError(f"No gene set is called {quoted(name)}. There are {examples(similar)}.")


def read_gene_list(
    source: PathLike | Iterable[object],
    *,
    gene_set: str | None = None,
    encoding: str | None = None,
    among: GeneIndex | None = None,
) -> list[str]:
    """The genes in a list, a table, or the set `gene_set` of a GMT file, each once.

    A table gives its column of symbols, unless another matches more of the genes in `among`.
    """
    if not isinstance(source, str | os.PathLike):
        return _distinct(as_text(pd.Index(list(source), dtype=object)), "genes")
    path = Path(source)
    if gene_set is not None or ".gmt" in map(str.lower, path.suffixes):
        sets = read_gene_sets(path, encoding=encoding)
        with naming(path):
            return _named_set(sets, gene_set)
    with naming(path):
        columns = _read_columns(path, encoding)
        genes = _first_named(columns, vocabulary.SYMBOL, vocabulary.GENE_ID, vocabulary.NEUTRAL_ID)
        if among is not None:
            others = [cells for name, cells in columns if name in vocabulary.GENE_ID]
            genes = max([genes, *others], key=lambda cells: len(among.match(cells).found))
        return _distinct(genes, "genes")


def read_sample_list(path: PathLike, *, encoding: str | None = None) -> list[str]:
    """The ids in a list, or in a table's column of samples."""
    with naming(Path(path)):
        columns = _read_columns(Path(path), encoding)
        kinds = vocabulary.SAMPLE_ID, vocabulary.SAMPLE_OR_PATIENT_ID, vocabulary.NEUTRAL_ID
        return _distinct(_first_named(columns, *kinds), "samples")


def read_gene_map(path: PathLike, *, encoding: str | None = None) -> dict[str, tuple[str, ...]]:
    """The other names of each id in the first column.

    They are in the columns that are headed as gene ids or symbols, else in the second column.
    """
    with naming(Path(path)):
        (_, ids), *others = _read_columns(Path(path), encoding)
        named = [cells for name, cells in others if name in vocabulary.GENE_ID]
        gene_map: dict[str, dict[str, None]] = {}
        for cells in named or [cells for _, cells in others[:1]]:
            for name, cell in zip(ids, cells, strict=True):
                if name and (aliases := split_names(cell)):
                    gene_map.setdefault(name, {}).update(dict.fromkeys(aliases))
        if not gene_map:
            raise InputError("A gene map has two columns: an id, and another name for that gene.")
    return {name: tuple(aliases) for name, aliases in gene_map.items()}
