"""The work of `run`, `cluster`, `networks` and `demo`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from heterogene import datasets
from heterogene.analysis import Result, analyze
from heterogene.analysis.folder import check_folder
from heterogene.analysis.result import KIND
from heterogene.cli.display import say, showing_progress
from heterogene.core.progress import step
from heterogene.reading.wording import counted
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
        say(*_answer(result), f"Report: {out / 'report.html'}")


def run_demo(name: str, **options: Any) -> None:
    if name == "simulated":
        cohort = demo_cohort()
        analyze_into(cohort.expression, cohort.clinical, cohort.pathway, **options)
    else:
        dataset = getattr(datasets, name)()
        analyze_into(dataset.expression, dataset.clinical, None, **options)


def _answer(result: Result) -> Iterator[str]:
    summary, evidence = result.summary, result.summary["evidence"]
    yield f"{counted(summary['n_samples'], 'sample')}, {counted(summary['n_genes'], 'gene')}."
    if summary["n_clusters"] == 1:
        yield "One cluster: no subtypes."
    elif summary["n_clusters"]:
        sizes = ", ".join(map(str, evidence["cluster_sizes"]))
        genes = counted(summary["n_selected_genes"], "signal gene")
        yield f"{summary['n_clusters']} clusters of {sizes} samples, with {genes}."
    if evidence["p_value"] is not None:
        yield f"Test for any subtypes: p = {evidence['p_value']:.2g}."
    if summary["n_subgroups"]:
        subgroups = counted(summary["n_subgroups"], "subgroup")
        groups, genes = counted(summary["n_groups"], "group"), summary["n_network_genes"]
        yield f"Networks of {counted(genes, 'gene')}: {subgroups} in {groups}."
