"""The tree of subtypes."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from heterogene.core.wording import counted
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.subtypes import CLUSTER

_BRANCHES = {
    "distinct": {"color": style.INK, "width": 2.5},
    "graded": {"color": style.INK, "width": 1.5, "dash": "5px,4px"},
    "": {"color": style.GREY, "width": 1},
}


def tree(findings: Findings) -> go.Figure:
    """Each level's nodes, with their sizes and stability. Graded divisions are dashed.

    Levels that coincide are drawn once. Of a result of format 1, it draws the network model's tree.
    """
    levels = style.shown_levels(findings) or [findings.subtypes.lead]
    if findings.tree is None and findings.edges is not None:
        levels = [level for level in findings.subtypes.levels if level.name != CLUSTER]
    leaves = pd.DataFrame(np.unique(np.column_stack([level.labels for level in levels]), axis=0))
    branches: dict[str, list[tuple[float | None, float | None]]] = {kind: [] for kind in _BRANCHES}
    root = (len(leaves) - 1) / 2
    boxes = [style.label(f"All<br>{len(findings.samples):,}", 0, root, bordercolor=style.GREY)]

    def grow(members: pd.DataFrame, x: int, parent: float) -> None:
        level, children = levels[x - 1], members.groupby(x - 1)
        for node, own in children:
            y, elbow = float(np.mean(own.index)), x - 0.5
            kind = style.separation(findings, level, node) if len(children) > 1 else ""
            branches[""] += [(x - 1, parent), (elbow, parent), (None, None)]
            branches[kind] += [(elbow, parent), (elbow, y), (x, y), (None, None)]
            facts = counted(level.sizes[node], "sample")
            if np.isfinite(stability := style.stabilities(findings, level)[node]):
                facts += f",{' ' if len(levels) < 4 else '<br>'}stability {stability:.2f}"
            text = f"<b>{style.level_name(level.name, node + 1)}</b> {kind}".strip()
            colour = style.level_colour(findings, level.name, node + 1)
            boxes.append(style.label(f"{text}<br>{facts}", x, y, bordercolor=colour))
            if x < len(levels):
                grow(own, x + 1, y)

    grow(leaves, 1, root)
    lines = [
        {"type": "scatter", "mode": "lines", "name": kind, "line": _BRANCHES[kind]}
        | dict(zip("xy", zip(*points, strict=True), strict=False))
        | {"hoverinfo": "skip"}
        for kind, points in branches.items()
    ]
    look = {"bgcolor": "white", "borderwidth": 2, "borderpad": 4, "font": {"size": 12}}
    return style.figure(
        lines,
        style.FULL_WIDTH,
        (54 if len(levels) < 4 else 66) * len(leaves) + 20,
        xaxis=style.HIDDEN_AXIS | {"range": [-0.15, len(levels) + 0.45]},
        yaxis=style.HIDDEN_AXIS | {"range": [len(leaves) - 0.5, -0.5]},
        annotations=[box | look for box in boxes],
        showlegend=False,
    )
