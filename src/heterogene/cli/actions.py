"""What the commands do with a cohort, and what they say of it."""

from pathlib import Path
from typing import Any

from heterogene import datasets
from heterogene.analysis import analyze
from heterogene.analysis.inputs import read_samples
from heterogene.analysis.result import KIND, predict
from heterogene.cli.display import say, showing_progress
from heterogene.core.progress import step
from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.preparation import describe_scale, prepare
from heterogene.report.answer import answer
from heterogene.settings import InputSettings
from heterogene.simulate.demo import demo_cohort
from heterogene.store import load_model
from heterogene.store.folder import check_file, check_folder, write_file
from heterogene.store.spreadsheet import to_tsv
from heterogene.subtypes import OK

# The header of a table of assignments, whichever stages the model had.
_HEADER = rb"sample[\t,].*_confidence[\t,]flag\n"
_NOT_TEXT = {".xlsx", ".xls", ".parquet", ".gz", ".zip", ".h5ad"}


def analyze_into(
    expression: Any,
    clinical: Any,
    network_genes: Any,
    *,
    out: Path,
    force: bool,
    quiet: bool,
    **options: Any,
) -> None:
    check_folder(out, KIND, force)
    with showing_progress(quiet):
        result = analyze(expression, clinical, network_genes, **options)
        with step("Writing the report"):
            result.save(out, force)
    if not quiet:
        found = answer(result)
        say(
            f"{found.headline}. {found.certainty}",
            *(f"{topic}: {text}" for topic, text in found.points.items()),
            f"Report: {out / 'report.html'}",
        )


def run_demo(name: str, **options: Any) -> None:
    if name == "simulated":
        cohort = demo_cohort()
        analyze_into(cohort.expression, cohort.clinical, cohort.pathway, **options)
    else:
        dataset = getattr(datasets, name)()
        analyze_into(dataset.expression, dataset.clinical, None, **options)


def predict_into(
    result: Path,
    expression: Path,
    clinical: Any,
    settings: InputSettings,
    *,
    out: Path,
    force: bool,
    quiet: bool,
) -> None:
    ending = out.suffix.lower()
    if ending in _NOT_TEXT:
        raise InputError(f"The prediction is a text table: name it .tsv or .csv, not {ending}.")
    check_file(out, _HEADER, force, result)
    with showing_progress(quiet):
        tree = predict(load_model(result), expression, settings, clinical)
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


def describe_file(path: Path, settings: InputSettings) -> None:
    expression = read_samples(path, settings)
    values = expression.values
    missing = int(values.isna().to_numpy().sum())
    facts = [
        ("Format", expression.format),
        ("Orientation", f"samples in {expression.samples_in} ({expression.orientation_reason})"),
        ("Shape", f"{values.shape[0]} samples, {values.shape[1]} genes"),
        ("Samples", examples(values.index)),
        ("Genes", examples(values.columns)),
        ("Scale", describe_scale(values)),
        ("Missing", f"{counted(missing, 'value')} ({missing / values.size:.2%})"),
    ]
    if expression.clinical is not None:
        facts.append(("Clinical", examples(expression.clinical.columns)))
    facts += [("Note", note) for note in expression.notes]
    try:
        prepared = prepare(values, settings.transform, settings.keep_normals)
        facts += [("Preparation", step) for step in prepared.steps]
    except InputError as refusal:
        facts.append(("Warning", f"An analysis would refuse this file. {refusal}"))
    facts += [("Warning", warning) for warning in expression.warnings]
    say(*(f"{name + ':':<13}{fact}" for name, fact in facts))
