"""Finds the header of a table among titles, remarks and extra header rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from heterogene.errors import InputError
from heterogene.reading.names import vocabulary
from heterogene.reading.text.grid import Row
from heterogene.reading.text.numbers import is_missing_number, looks_numeric

_PROBED_COLUMNS = 40


@dataclass(frozen=True)
class Layout:
    """The `names` of the columns (None without a header), and the first rows of the `body`.

    `subheaders` are rows of text beside the header, such as units or classes.
    """

    names: list[str] | None
    body: list[Row]
    subheaders: Sequence[Row] = ()


def usual_extent(rows: Sequence[Row]) -> int:
    """The number of columns that the middle one of `rows` fills."""
    return sorted(row.extent for row in rows)[(len(rows) - 1) // 2]


def _weight(row: Row) -> int:
    """The filled cells, and an empty corner."""
    return len(row.filled) + (not row.cells[0])


def _heads_ids(row: Row) -> bool:
    return any(cell in vocabulary.ANY_ID for cell in row.cells[:_PROBED_COLUMNS])


def _table_rows(head: list[Row]) -> list[Row]:
    """`head` from the first row of the table on."""
    rows = [row for row in head if not row.is_remark and not row.cells[0].endswith(":")] or head
    # Not the very fullest row, which may be one with a cell too many.
    fullest = sorted(len(row.filled) for row in rows)[(3 * len(rows)) // 4]
    blocks: list[list[Row]] = []
    for row in rows:
        if 2 * _weight(row) > fullest and (len(row.filled) > 1 or _weight(row) >= fullest):
            if not blocks or row.line > blocks[-1][-1].line + 1:
                blocks.append([])
            blocks[-1].append(row)
    # Details of an export stand in a narrower block of their own above the table.
    blocks = [block for block in blocks if max(map(_weight, block)) >= fullest]
    top = blocks[0][0]
    # A title can have as many words as the table has columns.
    if len(blocks[0]) == 1 < len(blocks) and top.cells[0] and not _heads_ids(top):
        below = blocks[1][0]
        top = below if _heads_ids(below) or not below.cells[0] else top
    at = head.index(top)
    # A header may start with `#`. Several such lines, as cBioPortal writes, are remarks.
    remarks = [row for row in head[:at] if row.is_remark and len(row.filled) >= fullest > 1]
    if len(remarks) == 1 and remarks[0] is head[at - 1] and not _heads_ids(top):
        at -= 1
    return head[at:]


def header_names(header: Row, body: Sequence[Row]) -> list[str]:
    """The header's cells, with the corner that R's `write.table` leaves out."""
    names = [header.cells[0].lstrip("# "), *header.cells[1 : header.extent]]
    if not body:
        return names
    overlong = sum(row.extent == len(names) + 1 for row in body)
    if not names[0] or 2 * overlong <= len(body):
        return names
    if names[0] in vocabulary.ANY_ID:
        # The ids follow R's row numbers; or else it is the last column that has no name.
        has_corner = not body[0].cells[0].isdecimal()
    else:
        # Or else the ids come last, after several columns of numbers.
        has_corner = len(names) > 1 and text_columns(body, len(names) + 1) == [len(names)]
    return names if has_corner else ["", *names]


def text_layout(head: list[Row]) -> Layout:
    """The layout of a table whose cells may be of any kind."""
    rows = _table_rows(head)
    # A row that names groups of columns repeats itself or has gaps, and the real header does not.
    if len(rows) > 2 and not _heads_ids(rows[0]) and _heads_ids(rows[1]):
        rows = rows[len(set(rows[1].filled)) > len(set(rows[0].filled)) :]
    return Layout(header_names(rows[0], rows[1:]), rows[1:])


def _is_text(cells: Sequence[str]) -> bool:
    """Whether more of `cells` are words than numbers."""
    numbers = sum(map(looks_numeric, cells))
    return len(cells) - sum(map(is_missing_number, cells)) > 2 * numbers


def text_columns(body: Sequence[Row], width: int) -> list[int]:
    """The columns that hold words in the first rows."""
    rows = [row.padded(width) for row in body[:: max(len(body) * width // 4000, 1)]]
    return [
        at
        for at, cells in enumerate(zip(*rows, strict=True))
        if not (looks_numeric(cells[0]) and looks_numeric(cells[-1])) and _is_text(cells)
    ]


def _is_numeric_header(row: Row, body: Sequence[Row], probed: Sequence[int]) -> bool:
    """Whether a row of numbers names the columns."""
    ids = [row.cells[at] for at in probed if at < row.extent]
    first = body[0].first_filled if body else 0
    corner = row.padded(first + 1)[first]
    if (
        not corner
        or corner == "X"
        or corner in vocabulary.ANY_ID
        or len(header_names(row, body)) > row.extent
    ):
        return True
    if len(ids) < 3 or len(set(ids)) < len(ids) or any(map(is_missing_number, ids)):
        return False
    if not all(map(str.isdecimal, ids)):
        return not all(map(looks_numeric, ids))
    below = [cell for other in body for cell in other.filled[1:]]
    return (
        any(re.match(r"0\d", cell) for cell in ids)
        or (len(ids) > 4 and ids == sorted(ids, key=lambda cell: (len(cell), cell)))
        or 2 * sum(map(str.isdecimal, below)) < len(below)
    )


def _is_a_gene(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row above one sample's counts is a gene whose count is lost or spoilt."""
    name, count = row.cells[0], row.cells[-1]
    if row.is_remark or not name or name in vocabulary.ANY_ID or " " in name:
        return False
    alike = sum(vocabulary.shape(other.cells[0]) == vocabulary.shape(name) for other in body)
    has_no_name = len(row.cells) > 1 and not any(map(str.isalpha, count[:1]))
    return 2 * alike > len(body) or (has_no_name and (name.isupper() or not count))


def _unmerged(cells: list[str]) -> list[str]:
    """A merged cell of a spreadsheet has its text in the first of its columns only."""
    filled: list[str] = []
    for cell in cells:
        filled.append(cell or "".join(filled[-1:]))
    return filled


def _two_row_names(header: list[str], other: list[str], probed: list[int]) -> list[str] | None:
    """The columns' names, if one row repeats each sample and the other tells its columns apart."""
    start = 1 + next((at for at in range(len(header)) if header[at] or other[at]), 0)
    filled = [row[:start] + _unmerged(row[start:]) for row in (header, other)]
    pairs = list(zip(*filled, strict=True))
    most = max(len({row[at] for at in probed}) for row in filled)
    if (
        2 * most > len(probed) + 2
        or most == len(probed)
        or len({pairs[at] for at in probed}) < len(probed)
    ):
        return None
    return [
        f"{upper} {lower}" if at >= start and upper and lower else upper or lower
        for at, (upper, lower) in enumerate(pairs)
    ]


def matrix_layout(head: list[Row]) -> Layout:
    """The layout of a table of numbers with ids."""
    rows = _table_rows(head)
    later = rows[len(rows) // 2 :]
    width = max(row.extent for row in later)
    wordy = set(text_columns(later, width))
    probed = [at for at in range(1, width) if at not in wordy][-_PROBED_COLUMNS:]
    count = 0
    while count < len(rows) and _is_text([rows[count].padded(width)[at] for at in probed]):
        count += 1
    if len(rows) == 1 and not probed:
        raise InputError("There is one line and no table of numbers.")
    if not probed or count == len(rows):
        raise InputError(
            "There is no table of numbers. Expected are a header of sample ids, and a row of "
            "numbers for each gene."
        )
    if count == 0 and not _is_numeric_header(rows[0], rows[1:], probed):
        above = reversed(head[: head.index(rows[0])])
        lost = list(takewhile(lambda row: _is_a_gene(row, later), above))
        return Layout(None, lost[::-1] + rows)
    if len(probed) == 1 and rows[0].extent == width and _is_a_gene(rows[0], later):
        return Layout(None, rows)
    count = max(count, 1)
    header = max(rows[:count], key=lambda row: len({row.padded(width)[at] for at in probed} - {""}))
    # Below the header, a row with any number is a gene, however many words it has.
    for at in range(count - 1, rows.index(header), -1):
        if any(looks_numeric(rows[at].padded(width)[column]) for column in probed):
            count = at
    others = [row for row in rows[:count] if row is not header]
    names = header_names(header, rows[count:])
    # A row of merged cells is so sparse that it passes for a title.
    for row in [*others, *head[: head.index(rows[0])][-1:]]:
        if joined := _two_row_names(header.padded(width), row.padded(width), probed):
            return Layout(joined, rows[count:], [other for other in others if other is not row])
    return Layout(names, rows[count:], others)
