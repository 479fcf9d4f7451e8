"""An Excel sheet as tab-separated text, so that it is read by the same rules."""

import csv
import io
import re
import zipfile
from datetime import datetime, time

from python_calamine import CalamineError, CalamineWorkbook

from heterogene.core.wording import examples, quoted
from heterogene.errors import InputError
from heterogene.reading.limits import MAX_WORKBOOK_CELLS
from heterogene.reading.text.files import ARCHIVE_ERRORS, ZIP, Options, refusing_damage, to_text
from heterogene.reading.text.numbers import as_strings, evident_decimal

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")
_SAME_WEIGHT = 3


def _check_extent(data: bytes) -> None:
    """Refuse a sheet with a far-off cell: the library would allocate the whole rectangle."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if not name.endswith(".xml"):
                continue
            letters, height = set(), 0
            for cell in _FILLED_CELL.finditer(archive.read(name)):
                letters.add(cell[1])
                height = max(height, int(cell[2][:12]))
            width = max(map(_column_number, letters), default=0)
            if height * width > MAX_WORKBOOK_CELLS:
                raise InputError(
                    f"Too large: a sheet spans {height:,} rows and {width:,} columns. The limit is "
                    f"{MAX_WORKBOOK_CELLS:,} cells. Clear stray cells, or save the sheet as text."
                )


def _column_number(letters: bytes) -> int:
    return sum(26**place * (code - 64) for place, code in enumerate(letters.upper()[:8][::-1]))


def cell_text(value: object) -> str:
    """A typed cell as a spreadsheet shows it: 7, not 7.0."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def _choose_sheet(workbook: CalamineWorkbook, options: Options) -> str:
    """The sheet that was asked for, else the only one that holds a table of any weight."""
    names = workbook.sheet_names
    if options.sheet is not None:
        if options.sheet not in names:
            raise InputError(f"No sheet is called {quoted(options.sheet)}: {examples(names, 20)}.")
        return options.sheet
    if len(names) == 1:
        return names[0]
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    # A column of notes weighs little, however long it is.
    weights = {sheet.name: sheet.height * (sheet.width - 0.99) for sheet in sheets if sheet.height}
    if not weights:
        raise InputError("The workbook is empty.")
    largest = max(weights.values())
    tables = [name for name in weights if weights[name] * _SAME_WEIGHT > largest]
    if len(tables) > 1:
        fix = f"Choose one with {options.sheet_option}" if options.sheet_option else "Keep one"
        raise InputError(f"The workbook has several tables: {examples(tables, 20)}. {fix}.")
    return tables[0]


def sheet_as_text(data: bytes, options: Options) -> tuple[bytes, str]:
    """The text of a workbook's table, a line for each row, and the name of its sheet."""
    with refusing_damage("workbook", CalamineError, ValueError, OverflowError, *ARCHIVE_ERRORS):
        if data.startswith(ZIP):
            _check_extent(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name = _choose_sheet(workbook, options)
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False)
    # A typed number has no decimal mark of its own, so it gets that of the numbers stored as text.
    texts = (cell for row in rows for cell in row if isinstance(cell, str))
    if (options.decimal or evident_decimal(as_strings(texts))) == "comma":
        rows = [
            [cell_text(c).replace(".", ",") if isinstance(c, float) else c for c in row]
            for row in rows
        ]
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        map(cell_text, row) for row in rows
    )
    return to_text(text.getvalue().encode(), "utf-8"), name
