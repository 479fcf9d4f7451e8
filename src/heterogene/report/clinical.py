"""The sections on survival and the clinical variables."""

import pandas as pd

from heterogene import plots
from heterogene.clinical.survival import NOT_ESTIMABLE, median_time
from heterogene.clinical.variables import CATEGORICAL, NUMERIC
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.clinical import leading_variables
from heterogene.report.answer import survival_caution
from heterogene.report.blocks import (
    SIGNIFICANT,
    Block,
    Cell,
    Figures,
    Section,
    Table,
    Text,
    level_cell,
    listed,
)

_MAX_ROWS, _MAX_COLUMNS, _MAX_FIGURES = 30, 4, 4


def _partitions(findings: Findings) -> list[str]:
    """The partitions, the lead first, less any that only renames an earlier one."""
    first_with: dict[tuple[bytes, bytes], str] = {}
    lead = findings.subtypes.lead.name
    for name, labels in sorted(findings.subtypes.partitions().items(), key=lambda p: p[0] != lead):
        members = labels.index.to_numpy().tobytes()
        first_with.setdefault((members, pd.factorize(labels)[0].tobytes()), name)
    return list(first_with.values())


def _medians(findings: Findings, curves: pd.DataFrame, partition: str, endpoint: str) -> Table:
    curves = curves[(curves["partition"] == partition) & (curves["endpoint"] == endpoint)]
    rows: list[list[Cell | str]] = []
    for level, curve in curves.groupby("level"):
        times = (median_time(curve, column) for column in ("survival", "lower", "upper"))
        median, lower, upper = ("not reached" if pd.isna(t) else f"{t:.4g}" for t in times)
        counts = (f"{count:,}" for count in (curve["at_risk"].max(), curve["events"].sum()))
        interval = "–" if lower == "not reached" else f"{lower} to {upper}"
        rows.append([level_cell(findings, partition, level), *counts, median, interval])
    unit = curves["unit"].iloc[0] or "time"
    return Table(
        ["", "Samples", "Events", f"Median {unit}", "95% interval"], rows, numeric=range(1, 5)
    )


def _hazards(findings: Findings, partition: str, endpoint: str) -> list[Block]:
    if (ratios := findings.hazard_ratios) is None:
        return []
    ratios = ratios[(ratios["partition"] == partition) & (ratios["endpoint"] == endpoint)]
    figures = {
        "hazard-ratios" + "-adjusted" * adjusted: plots.hazard_ratios(
            findings, partition, endpoint, adjusted=adjusted
        )
        for adjusted in map(bool, ratios["adjusted_for"].unique())
    }
    caption = "Cox regression, which assumes that the ratios stay the same over time."
    if (ratios["status"] == NOT_ESTIMABLE).any():
        caption += (
            " A ratio is not estimable without events, when all its events come before or after "
            "the others', or when a covariate repeats it."
        )
    caption += f" {survival_caution(findings, findings.subtypes[style.level_kind(partition)])}"
    return [Figures(figures, caption.strip())] if figures else []


def survival_section(findings: Findings) -> Section:
    curves = findings.survival_curves
    if curves is None or curves.empty:
        return Section("Survival", [])
    endpoint = curves["endpoint"].iloc[0]
    drawn = set(zip(curves["partition"], curves["endpoint"], strict=True))
    lead, *others = (name for name in _partitions(findings) if (name, endpoint) in drawn)
    caption = "Kaplan-Meier curves. Ticks are censored samples; any bands are 95% intervals."
    readings = [
        note for note in findings.summary["notes"] if note.startswith(f"{endpoint.capitalize()}:")
    ]
    blocks: list[Block] = [
        *map(Text, readings),
        Figures({"survival": plots.survival(findings, lead, endpoint)}, caption),
        _medians(findings, curves, lead, endpoint),
        *_hazards(findings, lead, endpoint),
    ]
    further = [(name, endpoint) for name in others]
    further += [(lead, name) for name in curves["endpoint"].unique()[1:]]
    figures = {
        "-".join(pair).replace(" ", "-"): plots.survival(findings, *pair, width=style.HALF_WIDTH)
        for pair in further
        if pair in drawn
    }
    if figures:
        caption = "Further comparisons, whose p-values are not corrected for their number."
        caption += " hazard_ratios.tsv has their hazard ratios."
        if findings.gradients is not None and len(findings.gradients):
            caption += " Between graded nodes, these compare stretches of a gradient, not subtypes."
        blocks.append(Figures(figures, caption))
    return Section("Survival", blocks)


def _q_cell(q_value: float) -> Cell:
    if pd.isna(q_value):
        return Cell("–")
    return Cell(style.small_number(q_value), strong=q_value < SIGNIFICANT)


def _test_tables(findings: Findings, tests: pd.DataFrame) -> list[Block]:
    partitions = [name for name in _partitions(findings) if name in set(tests["partition"])]
    q_values = tests.pivot_table("q_value", "variable", "partition")
    lead = pd.concat(tests[tests["partition"] == name] for name in partitions)
    lead = lead.drop_duplicates("variable").sort_values(["q_value", "p_value"], kind="stable")
    some = f" The first {_MAX_ROWS} of {len(lead)} variables are shown." * (len(lead) > _MAX_ROWS)
    lead = lead.head(_MAX_ROWS)

    def header(names: list[str]) -> list[str]:
        return [f"q, {name.removeprefix('subgroup ')}" for name in names]

    def cells(variable: str, names: list[str]) -> list[Cell]:
        return [_q_cell(q_value) for q_value in q_values.loc[variable, names]]

    first, rest = partitions[:_MAX_COLUMNS], partitions[_MAX_COLUMNS:]
    tables: list[Block] = [
        Table(
            ["Variable", "Test", "Samples", "Strength", *header(first)],
            [
                [
                    row.variable,
                    row.test,
                    f"{row.n:,}",
                    "–" if pd.isna(row.effect_size) else f"{row.effect_size:.2f}",
                    *cells(row.variable, first),
                ]
                for row in lead.itertuples()
            ],
            f"q-values below {SIGNIFICANT} are bold. The test, samples and strength (0 for no "
            f"association, 1 for a perfect one) are for the {partitions[0]}s; clinical.tsv has "
            f"every test.{some}",
            numeric=range(2, 4 + len(first)),
        )
    ]
    for start in range(0, len(rest), 2 * _MAX_COLUMNS):
        names = rest[start : start + 2 * _MAX_COLUMNS]
        rows: list[list[Cell | str]] = [[name, *cells(name, names)] for name in lead["variable"]]
        tables.append(Table(["Variable", *header(names)], rows, numeric=range(1, 1 + len(names))))
    return tables


def _untested(variables: pd.DataFrame) -> list[Block]:
    skipped = variables[~variables["kind"].isin([NUMERIC, CATEGORICAL, "survival"])]
    reasons = [f"{listed(rows['variable'], 8)} ({kind})" for kind, rows in skipped.groupby("kind")]
    return [Text(f"Not tested: {'; '.join(reasons)}.")] if reasons else []


def clinical_section(findings: Findings) -> Section:
    if findings.annotations is None or findings.clinical is None:
        return Section("Clinical variables", [])
    if not findings.subtypes.partitions():
        return Section(
            "Clinical variables", [Text("With one population there is nothing to compare.")]
        )
    blocks: list[Block] = []
    if len(findings.clinical):
        blocks += _test_tables(findings, findings.clinical)
    if findings.clinical_variables is not None:
        blocks += _untested(findings.clinical_variables)
    figures = {
        f"clinical-{number}": plots.clinical_variable(findings, name)
        for number, name in enumerate(leading_variables(findings, _MAX_FIGURES, SIGNIFICANT), 1)
    }
    if figures:
        blocks.append(
            Figures(
                figures,
                f"The variables that follow the {findings.subtypes.lead.name}s most closely.",
            )
        )
    return Section("Clinical variables", blocks)
