"""The sections on the subtypes: evidence, map and genes."""

import pandas as pd

from heterogene import plots
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.clinical import leading_variables
from heterogene.plots.samples import MAX_POINTS, UNSURE_BELOW, components
from heterogene.plots.support import MEASURES
from heterogene.report.answer import STABLE
from heterogene.report.blocks import Block, Cell, Figures, Section, Table, Text
from heterogene.report.wording import SIGNIFICANT, level_cell

_MARKERS_SHOWN, _SETS_SHOWN = 6, 4


def _cluster_table(findings: Findings) -> Table:
    samples, stability = findings.samples, findings.summary["evidence"].get("stability")
    rows: list[list[Cell | str]] = []
    for cluster, confidence in samples.groupby("cluster")["cluster_confidence"]:
        rows.append(
            [
                level_cell(findings, "cluster", cluster),
                f"{len(confidence):,}",
                f"{len(confidence) / len(samples):.0%}",
                f"{confidence.mean():.2f}",
                f"{(confidence < UNSURE_BELOW).sum():,}",
                *([f"{stability[cluster - 1]:.2f}"] if stability else []),
            ]
        )
    header = ["", "Samples", "Share", "Mean confidence", "Unsure samples", "Stability"]
    caption = f"A sample is unsure when its confidence is below {UNSURE_BELOW}."
    if stability:
        caption += (
            " Stability is how well a cluster comes back when the samples are resampled, from 0 "
            f"to 1; below {STABLE}, it is tentative."
        )
    return Table(header[: len(rows[0])], rows, caption, numeric=range(1, 6))


def evidence_section(findings: Findings) -> Section:
    blocks: list[Block] = []
    if findings.evidence is not None:
        meanings = [text for name, (_, text) in MEASURES.items() if name in findings.evidence]
        caption = " ".join(["The dotted line marks the number reported.", *filter(None, meanings)])
        if findings.summary["n_clusters"] == 1:
            caption += " Even one population can be cut so that a measure peaks above 1 cluster."
        else:
            caption += (
                " Numbers that score about as well are fair readings too; the option --k picks one."
            )
        blocks.append(Figures({"evidence": plots.evidence(findings)}, caption))
    if (findings.summary["n_clusters"] or 1) > 1:
        blocks.append(_cluster_table(findings))
    return Section("Evidence", blocks)


def map_section(findings: Findings) -> Section:
    if findings.embedding is None:
        return Section("Samples", [])
    caption, figures = "Each point is a sample.", {}
    if findings.samples[style.lead_partition(findings)].max() > 1:
        caption = "Each point is a sample; hollow ones are unsure."
        if components(findings).shape[1] > 2:
            figures = {
                name: plots.sample_map(findings, parted=parted, width=style.HALF_WIDTH)
                for name, parted in (("sample-map", False), ("sample-map-parted", True))
            }
            caption += (
                " The right view is chosen to part the subtypes, so it makes any division look "
                "cleaner than it is; on the left, real subtypes can overlap."
            )
    if len(findings.samples) > MAX_POINTS:
        caption += f" About {MAX_POINTS:,} samples are drawn."
    figures = figures or {"sample-map": plots.sample_map(findings)}
    return Section("Samples", [Figures(figures, caption)])


def _marker_table(findings: Findings, markers: pd.DataFrame, partition: str) -> Table:
    def strongest(level: int, direction: str) -> str:
        rows = markers[(markers["cluster"] == level) & (markers["direction"] == direction)]
        shown = rows.head(_MARKERS_SHOWN if direction == "up" else _MARKERS_SHOWN // 2)
        return (
            ", ".join(f"{r.gene}\xa0({abs(r.effect_size):.1f})" for r in shown.itertuples()) or "–"
        )

    return Table(
        ["", "Higher than in the other samples", "Lower"],
        [
            [
                level_cell(findings, partition, level),
                strongest(level, "up"),
                strongest(level, "down"),
            ]
            for level in range(1, findings.samples[partition].max() + 1)
        ],
        "Marker genes, with the difference in standard deviations (Cohen's d); markers.tsv has "
        f"more. They carry no p-values, because the same genes defined the {partition}s.",
    )


def _enrichment(findings: Findings, table: pd.DataFrame, partition: str) -> Block:
    best = table[table["q_value"] < SIGNIFICANT].groupby("cluster").head(_SETS_SHOWN)
    if best.empty:
        return Text(f"No gene set is enriched among the markers (q < {SIGNIFICANT}).")
    return Table(
        ["", "Gene set", "Markers", "Genes of the set", "Fold", "q"],
        [
            [
                level_cell(findings, partition, row.cluster),
                row.gene_set,
                "higher" if row.direction == "up" else "lower",
                f"{row.overlap} of {row.set_size}",
                f"{row.fold_enrichment:.1f}",
                style.small_number(row.q_value),
            ]
            for row in best.itertuples()
        ],
        "Gene sets enriched among the markers; enrichment.tsv has all. The test treats genes as "
        "independent, so read q as a ranking.",
        numeric=(3, 4, 5),
    )


def genes_section(findings: Findings) -> Section:
    partition = style.lead_partition(findings)
    divided = findings.samples[partition].max() > 1
    blocks: list[Block] = []
    if findings.expression is not None and findings.expression.shape[1]:
        caption = "Each row is a gene, scaled to mean 0 and SD 1, and each column a sample."
        if leading_variables(findings, 1):
            caption += " White in a clinical strip is missing."
        if not divided:
            caption += " Both are sorted along their main trend, which even noise has."
        blocks.append(Figures({"heat-map": plots.heat_map(findings)}, caption))
    if divided and findings.markers is not None:
        blocks.append(_marker_table(findings, findings.markers, partition))
    if divided and findings.enrichment is not None:
        blocks.append(_enrichment(findings, findings.enrichment, partition))
    return Section("Signal genes" if divided else "Most variable genes", blocks)
