"""The work of `inspect`."""

from pathlib import Path

from heterogene.analysis.inputs import read_samples
from heterogene.cli.display import say
from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.preparation import describe_scale, prepare
from heterogene.settings import InputSettings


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
