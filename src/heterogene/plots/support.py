"""The evidence for each number of clusters."""

import plotly.graph_objects as go

from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.grid import panel_grid


def evidence(findings: Findings) -> go.Figure:
    """Each measure of support against the number of clusters, with the chosen number marked."""
    table = style.required(findings.evidence, "evidence for each number of clusters")
    chosen = findings.summary["n_clusters"]
    marker = {
        "size": [11 if k == chosen else 6 for k in table["k"]],
        "color": [style.PALETTE[5] if k == chosen else style.INK for k in table["k"]],
        "opacity": 1,
    }
    line = {"type": "scatter", "mode": "lines+markers", "x": table["k"], "marker": marker}
    look = {"line": {"color": style.INK, "width": 1.5}, "hoverinfo": "x+y"}
    panels = [(name, [line | look | {"y": table[name]}]) for name in table.columns[1:]]
    x_axis = {"title": {"text": "Number of clusters"}, "dtick": 1 + len(table) // 13}
    return panel_grid(panels, x_axis, chosen)
