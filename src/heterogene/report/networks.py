"""The section on the networks."""

import pandas as pd

from heterogene import plots
from heterogene.core.wording import counted
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.networks import FAINTEST, MAX_EDGES, differing, edges_of, hubs
from heterogene.report.blocks import (
    Block,
    Cell,
    Figures,
    Section,
    Table,
    Text,
    genes_with_figures,
    level_cell,
)
from heterogene.subtypes import GROUP, SUBGROUP

_HUBS, _DIFFERING = 6, 20


def _panels(findings: Findings, partition: str, levels: list[int], layout: pd.DataFrame) -> Figures:
    width = style.HALF_WIDTH if findings.subtypes[SUBGROUP].n_nodes > 1 else style.FULL_WIDTH
    return Figures(
        {
            f"network-{partition}-{level}": plots.network(
                findings, level, partition, layout=layout, width=width
            )
            for level in levels
        }
    )


def _hub_table(findings: Findings, shown: dict[str, list[int]]) -> Table:
    rows: list[list[Cell | str]] = []
    for partition, levels in shown.items():
        for level in levels:
            edges = edges_of(findings, partition, level)
            names = genes_with_figures(hubs(edges)["strength"].head(_HUBS), 1)
            rows.append([level_cell(findings, partition, level), f"{len(edges):,}", names])
    if len(rows) == 1:
        rows[0][0] = "All samples"
    caption = "Hubs are the genes with the largest sum of absolute partial correlations."
    return Table(["", "Edges", "Hubs"], rows, caption, numeric=(1,))


def networks_section(findings: Findings) -> Section:
    if findings.edges is None:
        return Section("Networks", [])
    genes = counted(findings.n_network_genes, "gene")
    if findings.edges.empty:
        return Section("Networks", [Text(f"The data support no edge among the {genes}.")])
    opening = (
        f"An edge joins two of the {genes} that stay correlated once the others are accounted "
        "for. It does not show that one regulates the other, and a missing edge may only be too "
        "weak for this many samples."
    )
    key = (
        "Thicker edges are stronger and dashed ones negative; larger genes are hubs. "
        f"A panel shows at most {MAX_EDGES} edges, and none weaker than {FAINTEST}; "
        "edges.tsv has all."
    )
    if findings.subtypes[SUBGROUP].n_nodes > 1:
        key = (
            "Each gene keeps its place in every panel. Blue edges differ between groups and red "
            f"ones between subgroups (q < 0.1); grey ones are not shown to differ. {key}"
        )
    layout = plots.network_layout(findings)
    members = findings.samples.groupby(GROUP)[SUBGROUP].unique()
    shown = {
        SUBGROUP: [subgroup for subgroups in members for subgroup in sorted(subgroups)],
        # The data cannot tell a group's network from that of its only subgroup.
        GROUP: [group for group, subgroups in members.items() if len(subgroups) > 1]
        * (len(members) > 1),
    }
    blocks: list[Block] = [
        Text(opening),
        Text(key),
        _panels(findings, SUBGROUP, shown[SUBGROUP], layout),
    ]
    if shown[GROUP]:
        blocks.append(Text("A group's network is the part that its subgroups share."))
        blocks.append(_panels(findings, GROUP, shown[GROUP], layout))
    blocks.append(_hub_table(findings, shown))

    if count := len(differing(findings)):
        some = f" The surest {_DIFFERING} of {count:,} are shown." * (count > _DIFFERING)
        caption = (
            "A dot is no edge. About one in ten of the differences at q < 0.1 is expected "
            f"to be false.{some}"
        )
        figure = plots.differing_edges(findings, _DIFFERING)
        blocks.append(Figures({"differing-edges": figure}, caption))
    return Section("Networks", blocks)
