"""Sorts a table's columns into ids, annotations and measurements."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from heterogene.core.wording import examples, quoted
from heterogene.errors import InputError
from heterogene.reading.matrices.matrix import Matrix, as_text
from heterogene.reading.matrices.measures import choose_measure
from heterogene.reading.names import vocabulary
from heterogene.reading.text.body import Body
from heterogene.reading.text.files import Decimal
from heterogene.reading.text.numbers import Numbers, looks_numeric, parse_numbers


def is_row_numbers(cells: Sequence[str]) -> bool:
    """Whether `cells` count the rows, as R and pandas do when they save a table."""
    start = 0 if cells and cells[0] == "0" else 1
    return all(cell == str(number) for number, cell in enumerate(filter(None, cells), start))


def unique_names(names: Sequence[str], numbered: str = "{} ({})") -> list[str]:
    """`names`, with a number after each repeat and in place of each blank."""
    seen: dict[str, int] = {}
    unique = []
    for at, name in enumerate(names):
        name = name or f"column {at + 1}"
        seen[name] = seen.get(name, 0) + 1
        unique.append(name if seen[name] == 1 else numbered.format(name, seen[name]))
    return unique


def _could_be_ids(name: str, cells: list[str], neighbour: str) -> bool:
    filled = [cell for cell in cells if cell]
    if name in vocabulary.ANY_ID:
        return bool(filled)
    if name in vocabulary.POSITION or (name and 2 * len(set(filled)) <= len(cells)):
        return False
    if not all(map(looks_numeric, filled[:1000])):
        return True
    # Numbers are ids, unless they have decimals or their column is named like the next sample.
    like_neighbour = name and vocabulary.shape(name) == vocabulary.shape(neighbour)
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

    has_named_ids = any(
        names[at] in vocabulary.ANY_ID and len({"", *texts[at]}) > len(texts[at])
        for at in candidates
    )

    def counts_rows(at: int) -> bool:
        # The row numbers of a filtered table have gaps.
        if has_named_ids and not names[at] and all(map(str.isdecimal, texts[at])):
            return texts[at] == sorted(texts[at], key=lambda cell: (len(cell), cell))
        return names[at] not in vocabulary.GENE_ID and is_row_numbers(texts[at])

    def rank(at: int) -> tuple[bool, ...]:
        is_named = names[at] in vocabulary.ANY_ID
        return (
            vocabulary.plain(names[at]) != "hugosymbol",
            not is_named and names[at] in vocabulary.NOT_MEASURED,
            counts_rows(at),
            bool(names[at]) and not is_named and looks_numeric(texts[at][0]),
        )

    return min(candidates, key=rank)


def _cells(body: Body, at: int) -> list[str]:
    return list(body.text[at].to_pylist()) if at in body.text else as_text(body.values[:, at])


def _is_words(cells: pa.Array, numbers: Numbers) -> bool:
    """A sample that is often `<LOD` has numbers too, and only a few different words."""
    if not numbers.mostly_text:
        return False
    words = cells.filter(numbers.is_text)
    return bool(len(words.unique()) > 3 or np.isnan(numbers.values).all())


def _parse_text(
    body: Body, decimal: Decimal, details: Collection[int]
) -> tuple[set[int], dict[int, int]]:
    """Fill in the text columns that hold numbers.

    Returns the columns of words, and the first row with text in each column of numbers.
    """
    words, stray_text = set(), {}
    for at in sorted(body.text.keys() - set(details)):
        numbers = parse_numbers(body.text[at], decimal)
        body.values[:, at] = numbers.values
        if _is_words(body.text[at], numbers):
            words.add(at)
        elif numbers.is_text.any():
            stray_text[at] = int(numbers.is_text.argmax())
    return words, stray_text


def matrix_of_columns(
    names: Sequence[str], body: Body, decimal: Decimal, format: str, details: Collection[int]
) -> Matrix:
    """The matrix in `body`. The columns in `details`, and those of words, are not measurements.

    The first column holds the ids, unless it is a measurement and another column names the rows.
    """
    if not len(body.values):
        raise InputError("The table has a header and no rows.")
    words, stray_text = _parse_text(body, decimal, details)
    leading = next((at for at, name in enumerate(names) if name or any(_cells(body, at))), 0)
    aside = {*words, *details}
    measure = choose_measure(names, aside if names[leading] else aside | {leading})
    if measure:
        aside = set(range(len(names))) - measure.samples.keys() - measure.rest
    texts = {at: _cells(body, at) for at in sorted(aside)}
    candidates = {leading: _cells(body, leading)} | texts
    if measure and leading in measure.rest and texts:
        del candidates[leading]
    id_at = _id_column(names, candidates)
    ids = candidates[id_at]
    unwanted = {*texts, id_at, *(measure.rest if measure else ())}
    if not names[leading]:  # R's row numbers
        unwanted.add(leading)
    if stray_text := {at: row for at, row in stray_text.items() if at not in unwanted}:
        at, row = min(stray_text.items(), key=lambda item: item[1])
        cell = body.text[at][row].as_py()
        line = body.first_line_with(cell, at)
        place = f"line {line:,}, " if line else ""
        raise InputError(
            f"Text among the numbers: {quoted(cell)} at {place}row "
            f"{quoted(ids[row])}, column {quoted(names[at])}. Correct it, or leave the cell empty."
        )
    measured = [at for at in range(leading, len(names)) if at not in unwanted]
    if not measured:
        raise InputError("There is no column of measurements.")
    span = slice(measured[0], measured[-1] + 1)
    labels = unique_names(names)
    matrix = Matrix(
        body.values[:, span if span.stop - span.start == len(measured) else measured],
        ids,
        [names[at] for at in measured],
        format,
        corner=names[id_at],
        row_details={
            labels[at]: cells for at, cells in texts.items() if any(cells) and cells != ids
        },
    )
    if measure:
        return measure.applied(matrix, measured)
    failed = [names[at] for at in texts if span.start < at < span.stop and at in words]
    # A column of words after each sample holds its calls.
    if failed and not 1 < len(failed) == len(measured) - 1:
        return matrix.warning(f"Left out columns of text among the numbers: {examples(failed)}.")
    return matrix
