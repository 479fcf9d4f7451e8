"""What a choice rests on: the evidence for each number of clusters, and BiRClust's path."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import plotly.graph_objects as go

from heterogene.clustering import SolutionPath
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.style import Spec

_MAX_COLUMNS, _ROW_HEIGHT = 3, 240
_PENALTIES = {"fusion": "Fusion penalty λ₂", "gene": "Gene penalty λ₃"}
_CRITERION = {"support": "Support", "stability": "Stability of the least stable cluster"}
_MEASURES_OF_FORMAT_1 = {"bic": "Fit (BIC)", "agreement": "Agreement", "silhouette": "Silhouette"}


def _panel_grid(panels: list[tuple[str, list[Spec]]], x_axis: Spec, chosen: float) -> go.Figure:
    """A panel for each title and its traces, with a dotted line at the `chosen` value."""
    rows = ceil(len(panels) / _MAX_COLUMNS)
    columns = ceil(len(panels) / rows)
    traces, titles, marks, axes = [], [], [], {}
    for position, (title, members) in enumerate(panels):
        suffix = str(position + 1) if position else ""
        x, y = f"x{suffix}", f"y{suffix}"
        traces += [trace | {"xaxis": x, "yaxis": y} for trace in members]
        corner = {"xref": f"{x} domain", "yref": f"{y} domain", "xanchor": "left"}
        titles.append(style.label(f"<b>{title}</b>", 0, 1, yanchor="bottom", yshift=3, **corner))
        marks.append(
            {"type": "line", "xref": x, "x0": chosen, "x1": chosen, "yref": f"{y} domain"}
            | {"y0": 0, "y1": 1, "line": {"color": style.GREY, "dash": "dot"}, "layer": "below"}
        )
        axes[f"xaxis{suffix}"] = x_axis
        axes[f"yaxis{suffix}"] = {"rangemode": "tozero"}
    return style.figure(
        traces,
        style.FULL_WIDTH if columns > 1 else style.HALF_WIDTH,
        _ROW_HEIGHT * rows,
        grid={"rows": rows, "columns": columns, "pattern": "independent", "ygap": 0.4},
        annotations=titles,
        shapes=marks,
        showlegend=False,
        margin={"t": 30},
        **axes,
    )


def evidence(findings: Findings) -> go.Figure:
    """The support for each number of clusters, whose peak is chosen, and their least stability."""
    table = style.required(findings.evidence, "evidence for each number of clusters")
    chosen = findings.subtypes.lead.n_nodes
    marker = {
        "size": [11 if k == chosen else 6 for k in table["k"]],
        "color": [style.PALETTE[5] if k == chosen else style.INK for k in table["k"]],
        "opacity": 1,
    }
    line = {"type": "scatter", "mode": "lines+markers", "x": table["k"], "marker": marker}
    look = {"line": {"color": style.INK, "width": 1.5}, "hoverinfo": "x+y", "cliponaxis": False}
    measures = _CRITERION if "support" in table else _MEASURES_OF_FORMAT_1
    panels = [
        (title, [line | look | {"y": table[name]}])
        for name, title in measures.items()
        if name in table
    ]
    x_axis = {
        "title": {"text": "Number of clusters"},
        "dtick": 1 + len(table) // 11,
        "tickangle": 0,
    }
    return _panel_grid(panels, x_axis, chosen)


def solution_path(
    path: SolutionPath, gene_names: Sequence[str] | None = None, n_genes: int = 4
) -> go.Figure:
    """Each starting cluster's centroid as a penalty grows, and the counts of clusters and genes.

    Half of the `n_genes` panels show the strongest genes, and half the weakest. Lines join where
    clusters merge; the dotted line is the fitted penalty. `gene_names` names all columns of X.
    """
    count = len(path.genes)
    shown = [j for j in range(count) if j < (n_genes + 1) // 2 or j >= count - n_genes // 2]
    panels: list[tuple[str, list[Spec]]] = []
    for j in shown:
        name = f"Gene {path.genes[j]}" if gene_names is None else gene_names[path.genes[j]]
        lines = [
            {"y": centroid, "line": {"color": style.PALETTE[k % len(style.PALETTE)], "width": 1.5}}
            for k, centroid in enumerate(path.centres[:, :, j].T)
        ]
        panels.append((f"{style.plain(name)}: centroids", lines))
    for title, counts in (("Clusters", path.n_clusters), ("Selected genes", path.n_genes)):
        panels.append((title, [{"y": counts, "line": {"color": style.INK, "shape": "hv"}}]))
    x_axis = {"title": {"text": _PENALTIES[path.penalty]}}
    figure = _panel_grid(
        [
            (
                title,
                [{"type": "scatter", "mode": "lines", "x": path.values} | line for line in lines],
            )
            for title, lines in panels
        ],
        x_axis,
        path.chosen,
    )
    # On the signal genes' scale, a noise gene's centroids show as the flat line that they are.
    reach = 1.05 * (np.abs(path.centres).max() or 1)
    for axis in list(figure.select_yaxes())[: len(shown)]:
        axis.range = [-reach, reach]
    return figure
