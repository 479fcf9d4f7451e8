"""The sections on the subtypes: tree, gradients, evidence, map and genes."""

import pandas as pd

from heterogene import plots
from heterogene.clustering.finder.division import LEAST_STABILITY
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.clinical import leading_variables
from heterogene.plots.samples import MAX_POINTS, UNSURE_BELOW, components
from heterogene.report.answer import STABLE, gradient_genes, stands_apart
from heterogene.report.blocks import (
    SIGNIFICANT,
    Block,
    Cell,
    Figures,
    Section,
    Table,
    Text,
    genes_with_figures,
    level_cell,
    listed,
)
from heterogene.subtypes import LEVELS, OK, Level

_MARKERS_SHOWN, _SETS_SHOWN = 6, 4


def _levels_test(findings: Findings) -> str:
    test = findings.summary["evidence"]["networks"]
    if not test or (p_value := test.get("p_value")) is None or findings.summary["n_groups"] == 1:
        return ""
    if p_value >= SIGNIFICANT:
        return f"Two levels do not fit clearly better than one ({style.p_text(p_value)})."
    support = f", judging by the {listed(test['supported_by'])}" if test["supported_by"] else ""
    return f"Two levels fit better than one ({style.p_text(p_value)}){support}."


def _node_table(findings: Findings, levels: list[Level]) -> Table:
    rows: list[list[Cell | str]] = []
    for level in levels:
        for node, stability in enumerate(style.stabilities(findings, level)):
            confidence = level.confidence[(level.labels == node) & (findings.subtypes.flags == OK)]
            rows.append(
                [
                    level_cell(findings, level.name, node + 1),
                    f"{level.sizes[node]:,}",
                    f"{confidence.mean():.2f}" if len(confidence) else "–",
                    f"{(confidence < UNSURE_BELOW).sum():,}",
                    "–" if pd.isna(stability) else f"{stability:.2f}",
                    style.separation(findings, level, node) or "–",
                ]
            )
    return Table(
        ["", "Samples", "Mean confidence", "Unsure samples", "Stability", "Separation"],
        rows,
        f"A sample is unsure when its confidence is below {UNSURE_BELOW}. Stability is how well a "
        f"node comes back when the samples are resampled, from 0 to 1; below {STABLE}, it is "
        "tentative. An only child has its parent's separation. "
        "Given labels count as stable; a dash was not measured.",
        numeric=range(1, 5),
    )


def tree_section(findings: Findings) -> Section:
    if not (levels := style.shown_levels(findings)):
        return Section("The tree", [])
    tree, sentences = findings.subtypes, []
    if stands_apart(findings):
        sentences.append(
            "This result was saved by release 0.1, which found the groups and subgroups apart from "
            "the clusters. They need not nest in them, and the figure leaves the clusters out."
        )
    sentences += [
        f"The {level.name}s are the same as the {level.parent}s."
        for level in tree.levels
        if level.parent in LEVELS and level.n_nodes == tree[level.parent].n_nodes > 1
    ]
    caption = (
        "A thick line leads to a distinct node, which a gap parts from its siblings, and a dashed "
        "line to a graded one, which is a stretch of a continuum."
    ) * (findings.gradients is not None)
    text = " ".join([*sentences, _levels_test(findings)]).strip()
    figure = Figures({"tree": plots.tree(findings)}, caption)
    return Section("The tree", [*[Text(text)] * bool(text), figure, _node_table(findings, levels)])


def gradients_section(findings: Findings) -> Section:
    if findings.gradients is None or findings.gradients.empty:
        return Section("Gradients", [])
    ends = list(findings.gradients[["level", "id"]].drop_duplicates().itertuples(index=False))
    width = style.HALF_WIDTH if len(ends) > 1 else style.FULL_WIDTH
    figures = {
        f"gradient-{level}-{node}": plots.gradient(findings, node, level, width=width)
        for level, node in ends
    }
    rows: list[list[Cell | str]] = []
    for level, node in ends:
        sides = gradient_genes(findings, level, node, _MARKERS_SHOWN)
        rows.append([level_cell(findings, level, node), *map(genes_with_figures, sides)])
    opening = (
        "No gap was found between graded siblings, so a position says more than a label. Each "
        "gradient runs from a node's siblings towards it; gradients.tsv has every position."
    )
    caption = "With each gene's absolute correlation with the position; genes.tsv has all."
    table = Table(["Towards", "High at the left end", "High at the right end"], rows, caption)
    return Section("Gradients", [Text(opening), Figures(figures), table])


def evidence_section(findings: Findings) -> Section:
    if findings.evidence is None:
        return Section("Evidence", [])
    meaning = (
        "Support is the one criterion, and its peak is the answer unless --k gives another. It is "
        "how well a cut of the tree matches the search's votes, or 0 if the cut is forced or has "
        f"a cluster with a stability under {LEAST_STABILITY}."
        if "support" in findings.evidence
        else "Release 0.1 chose it by more than these measures, so it need not be at a peak."
    )
    caption = f"The dotted line marks the number reported. {meaning}"
    return Section("Evidence", [Figures({"evidence": plots.evidence(findings)}, caption)])


def map_section(findings: Findings) -> Section:
    if findings.embedding is None:
        return Section("Samples", [])
    caption, figures = "Each point is a sample.", {}
    if findings.subtypes.lead.n_nodes > 1:
        caption = "Each point is a sample; hollow ones are unsure."
        if components(findings).shape[1] > 2:
            figures = {
                name: plots.sample_map(findings, parted=parted, width=style.HALF_WIDTH)
                for name, parted in (("sample-map", False), ("sample-map-parted", True))
            }
            caption += (
                " The right view is chosen to part the labels, so it makes any division look "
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
        return genes_with_figures(shown.set_index("gene")["effect_size"].abs(), 1)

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
    partition = findings.subtypes.lead.name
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
