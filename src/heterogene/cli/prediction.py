"""The work of `predict`."""

from pathlib import Path

from heterogene.analysis.folder import check_file, write_file
from heterogene.analysis.model import OK, Model
from heterogene.analysis.spreadsheet import to_tsv
from heterogene.cli.display import say, showing_progress
from heterogene.reading.wording import counted
from heterogene.settings import InputSettings

# The header of a table of assignments, whichever stages the model had.
_HEADER = rb"sample\t.*_confidence\tflag\n"


def predict_into(
    result: Path, expression: Path, settings: InputSettings, *, out: Path, force: bool, quiet: bool
) -> None:
    check_file(out, _HEADER, force)
    with showing_progress(quiet):
        assigned = Model.load(result).predict(expression, settings)
    write_file(out, to_tsv(assigned))
    if not quiet:
        flagged = (assigned["flag"] != OK).sum()
        say(f"Assigned {counted(len(assigned), 'sample')}, and flagged {flagged}: {out}")
