"""The evidence for each number of clusters."""

import plotly.graph_objects as go

from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.grid import panel_grid

# The evidence table's columns: each one's title, and what it tells a reader.
MEASURES = {
    "bic": ("Fit (BIC)", "Fit is the mixture's gain over one population, charged for its size."),
    "agreement": (
        "Agreement",
        "Agreement is how well a partition matches many clusterings of different gene panels.",
    ),
    "silhouette": (
        "Silhouette",
        "The silhouette, at most 1, is how far apart the clusters lie; it is only for comparison.",
    ),
    "smallest_cluster": ("Samples in the smallest cluster", ""),
}


def evidence(findings: Findings) -> go.Figure:
    """Each measure of support against the number of clusters, with the chosen number marked."""
    table = style.required(findings.evidence, "evidence for each number of clusters")
    chosen = findings.subtypes.lead.n_nodes
    marker = {
        "size": [11 if k == chosen else 6 for k in table["k"]],
        "color": [style.PALETTE[5] if k == chosen else style.INK for k in table["k"]],
        "opacity": 1,
    }
    line = {"type": "scatter", "mode": "lines+markers", "x": table["k"], "marker": marker}
    look = {"line": {"color": style.INK, "width": 1.5}, "hoverinfo": "x+y", "cliponaxis": False}
    # The whole cohort, as the "smallest" of one cluster, would flatten the rest of its curve.
    table = table.assign(smallest_cluster=table["smallest_cluster"].where(table["k"] > 1))
    panels = [
        (title, [line | look | {"y": table[name]}])
        for name, (title, _) in MEASURES.items()
        if name in table
    ]
    x_axis = {
        "title": {"text": "Number of clusters"},
        "dtick": 1 + len(table) // 11,
        "tickangle": 0,
    }
    return panel_grid(panels, x_axis, chosen)
