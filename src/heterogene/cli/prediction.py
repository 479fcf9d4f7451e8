"""The work of `predict`."""

from pathlib import Path

from heterogene.analysis.folder import check_file, write_file
from heterogene.analysis.result import predict
from heterogene.cli.display import say, showing_progress
from heterogene.core.wording import counted
from heterogene.errors import InputError
from heterogene.settings import InputSettings
from heterogene.store import load_model
from heterogene.store.spreadsheet import to_tsv
from heterogene.subtypes import OK

# The header of a table of assignments, whichever stages the model had.
_HEADER = rb"sample[\t,].*_confidence[\t,]flag\n"
_NOT_TEXT = {".xlsx", ".xls", ".parquet", ".gz", ".zip", ".h5ad"}


def predict_into(
    result: Path, expression: Path, settings: InputSettings, *, out: Path, force: bool, quiet: bool
) -> None:
    ending = out.suffix.lower()
    if ending in _NOT_TEXT:
        raise InputError(f"The prediction is a text table: name it .tsv or .csv, not {ending}.")
    check_file(out, _HEADER, force, result)
    with showing_progress(quiet):
        tree = predict(load_model(result), expression, settings)
    assigned, lead = tree.table(), tree.lead.name
    # Again, since another run may have taken the name meanwhile.
    check_file(out, _HEADER, force, result)
    write_file(out, to_tsv(assigned, "," if ending == ".csv" else "\t"))
    if not quiet:
        flagged = (assigned["flag"] != OK).sum()
        sizes = assigned.loc[assigned["flag"] == OK, lead].value_counts().sort_index()
        say(
            f"Assigned {counted(len(assigned), 'sample')}, and flagged {flagged}: {out}",
            *(f"{lead.capitalize()} {label}: {size:,}" for label, size in sizes.items()),
        )
