"""Sorts a table's columns into ids, annotations and measurements."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from heterogene.errors import InputError
from heterogene.reading import vocabulary
from heterogene.reading.body import Body
from heterogene.reading.limits import check_shape
from heterogene.reading.matrix import Matrix, as_text
from heterogene.reading.numbers import looks_numeric, parse_numbers
from heterogene.reading.options import Decimal
from heterogene.reading.wording import examples, quoted


def is_row_numbers(cells: Sequence[str]) -> bool:
    """Whether `cells` count the rows, as R and pandas do when they save a table."""
    start = 0 if cells and cells[0] == "0" else 1
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def unique_names(names: Sequence[str]) -> list[str]:
    """`names`, with a number after each repeat and in place of each blank."""
    seen: dict[str, int] = {}
    unique = []
    for at, name in enumerate(names):
        name = name or f"column {at + 1}"
        seen[name] = seen.get(name, 0) + 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique


def _could_be_ids(name: str, cells: list[str], neighbour: str) -> bool:
    filled = [cell for cell in cells if cell]
    if name in vocabulary.ANY_ID:
        return bool(filled)
    if 2 * len(set(filled)) <= len(cells) and name:
        return False
    if not all(map(looks_numeric, filled[:1000])):
        return True
    # Numbers are ids, unless they have decimals or their column is named like the next sample.
    like_neighbour = name and re.sub(r"\d+", "0", name) == re.sub(r"\d+", "0", neighbour)
    return bool(filled) and (not name or (all(map(str.isdecimal, filled)) and not like_neighbour))


def _id_column(names: Sequence[str], texts: dict[int, list[str]]) -> int:
    """The first column that could hold the ids. Row numbers and annotations come last."""
    after = [*names[1:], ""]
    candidates = [at for at in texts if _could_be_ids(names[at], texts[at], after[at])]
    if not candidates:
        raise InputError(
            f"No column names the rows: the first, {quoted(names[0])}, does not hold ids. "
            "Add a column of gene or sample ids."
        )

    def rank(at: int) -> tuple[bool, ...]:
        is_named = names[at] in vocabulary.ANY_ID
        return (
            vocabulary.plain(names[at]) != "hugosymbol",
            not is_named and names[at] in vocabulary.NOT_MEASURED,
            names[at] not in vocabulary.GENE_ID and is_row_numbers(texts[at]),
            bool(names[at]) and not is_named and looks_numeric(texts[at][0]),
        )

    return min(candidates, key=rank)


def _cells(column: pa.Array | pa.ChunkedArray) -> list[str]:
    if pa.types.is_large_string(column.type):
        return list(column.to_pylist())
    return as_text(np.asarray(column))


def matrix_of_columns(
    names: Sequence[str], body: Body, decimal: Decimal, format: str, details: Collection[int]
) -> Matrix:
    """The matrix in `body`. The columns in `details`, and those of words, are not measurements.

    The first column holds the ids, unless it is a measurement and another column names the rows.
    """
    height = len(body.columns[0])
    if not height:
        raise InputError("The table has a header and no rows.")
    check_shape(height, len(names))
    texts: dict[int, list[str]] = {}
    stray_text: dict[int, int] = {}
    measured: list[int] = []
    values = np.empty((len(names), height))
    for at, column in enumerate(body.columns):
        if at not in details and pa.types.is_large_string(column.type):
            numbers = parse_numbers(column, decimal)
            if numbers.mostly_text:
                texts[at] = _cells(column)
                continue
            if numbers.is_text.any():
                stray_text[at] = int(numbers.is_text.argmax())
            column = numbers.values
        if at in details:
            texts[at] = _cells(column)
        else:
            values[len(measured)] = np.asarray(column)
            measured.append(at)
    leading = next((at for at in sorted([*texts, *measured]) if _is_used(names, body, at)), 0)
    id_at = _id_column(
        names, texts | {leading: texts.get(leading) or _cells(body.columns[leading])}
    )
    ids = texts.pop(id_at, None) or _cells(body.columns[id_at])
    stray_text.pop(id_at, None)
    if stray_text:
        at, row = min(stray_text.items(), key=lambda item: item[1])
        line = f"line {body.lines[row]:,}, " if body.lines else ""
        raise InputError(
            f"Text among the numbers: {quoted(body.columns[at][row].as_py())} at {line}row "
            f"{quoted(ids[row])}, column {quoted(names[at])}. Correct it, or leave the cell empty."
        )
    skipped = measured.index(id_at) + 1 if id_at in measured else 0
    labels = unique_names(names)
    texts = {at: cells for at, cells in texts.items() if any(cells) and cells != ids}
    matrix = Matrix(
        values[skipped : len(measured)].T,
        ids,
        [names[at] for at in measured[skipped:]],
        format,
        corner=names[id_at],
        row_details={labels[at]: cells for at, cells in texts.items()},
    )
    if inside := [names[at] for at in texts if measured and measured[0] < at < measured[-1]]:
        return matrix.warning(f"Left out columns that stand among the numbers: {examples(inside)}.")
    return matrix


def _is_used(names: Sequence[str], body: Body, at: int) -> bool:
    return bool(names[at]) or any(_cells(body.columns[at]))
