"""The tree of groups and subgroups, against the clusters."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.style import Spec


def _cluster_bars(findings: Findings, subgroups: pd.Index) -> list[Spec]:
    samples = findings.samples
    counts = pd.crosstab(samples["subgroup"], samples["cluster"]).loc[subgroups]
    return [
        {
            "type": "bar",
            "orientation": "h",
            "x": counts[cluster].to_numpy(),
            "y": np.arange(len(subgroups)),
            "xaxis": "x2",
            "name": style.level_name("cluster", cluster),
            "marker": {"color": style.level_colour(findings, "cluster", cluster)},
            "text": [f"C{cluster}: {count:,}" if count else "" for count in counts[cluster]],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "hovertemplate": "%{x} samples",
        }
        for cluster in counts.columns
    ]


def tree(findings: Findings) -> go.Figure:
    """Groups and their subgroups, and beside each subgroup the clusters of its samples."""
    style.labels_of(findings, "subgroup")
    samples = findings.samples
    leaves = samples.groupby(["group", "subgroup"]).size().reset_index(name="size")
    middle = (len(leaves) - 1) / 2
    branches: list[tuple[float | None, float | None]] = []
    boxes = [style.label(f"All<br>{len(samples):,}", 0, middle, bordercolor=style.GREY)]

    def branch(partition: str, level: int, size: int, x: int, parent: float, y: float) -> None:
        elbow = x - 0.55
        branches.extend([(x - 1, parent), (elbow, parent), (elbow, y), (x, y), (None, None)])
        colour = style.level_colour(findings, partition, level)
        text = f"<b>{style.level_name(partition, level)}</b><br>{size:,}"
        boxes.append(style.label(text, x, y, bordercolor=colour))

    for group, members in leaves.groupby("group"):
        centre = float(np.mean(members.index))
        branch("group", group, members["size"].sum(), 1, middle, centre)
        for leaf in members.itertuples():
            branch("subgroup", leaf.subgroup, leaf.size, 2, centre, leaf.Index)
    x, y = zip(*branches, strict=True)
    lines = {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "line": {"color": style.GREY, "width": 1.5},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    bars = _cluster_bars(findings, pd.Index(leaves["subgroup"])) if "cluster" in samples else []
    return style.figure(
        [lines, *bars],
        style.FULL_WIDTH,
        54 * len(leaves) + (60 if bars else 20),
        xaxis=style.HIDDEN_AXIS | {"range": [-0.3, 2.45], "domain": [0, 0.47 if bars else 0.7]},
        xaxis2={"domain": [0.48, 1], "title": {"text": "Samples, by cluster"}},
        yaxis=style.HIDDEN_AXIS | {"range": [len(leaves) - 0.5, -0.5]},
        annotations=[box | {"bgcolor": "white", "borderwidth": 2, "borderpad": 4} for box in boxes],
        barmode="stack",
        bargap=0.35,
        uniformtext={"minsize": 11, "mode": "hide"},
        legend={"traceorder": "normal"},
    )
