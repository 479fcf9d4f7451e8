"""The tree of groups and subgroups, against the clusters."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from heterogene.errors import InputError
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.style import Spec
from heterogene.subtypes import CLUSTER, SUBGROUP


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
    """Groups and their subgroups, and beside each subgroup the clusters of its samples.

    Any further levels of the hierarchy stand to the left of the groups.
    """
    samples = findings.samples
    nested = [level.name for level in findings.subtypes.levels if level.name != CLUSTER]
    if not nested:
        raise InputError("This result has no groups or subgroups.")
    levels = [name.replace("_", " ") for name in nested]
    leaves = samples[nested].drop_duplicates().sort_values(nested, ignore_index=True)
    leaves.columns = levels
    sizes = np.bincount(samples[SUBGROUP])
    branches: list[tuple[float | None, float | None]] = []
    root = (len(leaves) - 1) / 2
    boxes = [style.label(f"All<br>{len(samples):,}", 0, root, bordercolor=style.GREY)]

    def grow(members: pd.DataFrame, x: int, parent: float) -> None:
        kind = levels[x - 1]
        for number, own in members.groupby(kind):
            y, elbow = float(np.mean(own.index)), x - 0.55
            branches.extend([(x - 1, parent), (elbow, parent), (elbow, y), (x, y), (None, None)])
            named = kind in samples
            name = style.level_name(kind, number) if named else f"Branch {number}"
            colour = style.level_colour(findings, kind, number) if named else style.GREY
            text = f"<b>{name}</b><br>{sizes[own['subgroup']].sum():,}"
            boxes.append(style.label(text, x, y, bordercolor=colour))
            if x < len(levels):
                grow(own, x + 1, y)

    grow(leaves, 1, root)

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
    split = min(0.17 + 0.15 * len(levels), 0.75) if bars else 0.9
    return style.figure(
        [lines, *bars],
        style.FULL_WIDTH,
        54 * len(leaves) + (60 if bars else 20),
        xaxis=style.HIDDEN_AXIS | {"range": [-0.3, len(levels) + 0.45], "domain": [0, split]},
        xaxis2={"domain": [split + 0.01, 1], "title": {"text": "Samples, by cluster"}},
        yaxis=style.HIDDEN_AXIS | {"range": [len(leaves) - 0.5, -0.5]},
        annotations=[box | {"bgcolor": "white", "borderwidth": 2, "borderpad": 4} for box in boxes],
        barmode="stack",
        bargap=0.35,
        uniformtext={"minsize": 11, "mode": "hide"},
        legend={"traceorder": "normal"},
    )
