"""The work of `run`, `cluster`, `networks` and `demo`."""

from pathlib import Path
from typing import Any

from heterogene import datasets
from heterogene.analysis import analyze
from heterogene.analysis.folder import check_folder
from heterogene.analysis.result import KIND
from heterogene.cli.display import say, showing_progress
from heterogene.core.progress import step
from heterogene.report.answer import answer
from heterogene.simulate.demo import demo_cohort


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
