"""The samples on their map, and along a gradient."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.optimize import minimize
from scipy.spatial.distance import pdist

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import cluster_means
from heterogene.errors import InputError
from heterogene.findings import Findings
from heterogene.plots import style

MAX_POINTS = 10_000
UNSURE_BELOW = 0.8


def components(findings: Findings) -> Floats:
    places = style.required(findings.embedding, "map of the samples")
    return np.asarray(places.filter(like="component_"), dtype=float)


def _parting_plane(scores: Floats, labels: Ints) -> Floats:
    """The scores, rotated so that no two centres hide each other, if a plane allows that."""
    scores = scores - scores.mean(axis=0)
    centres = cluster_means(scores, labels - 1)
    # Two centres span one direction: the overall spread then picks the second.
    spread = centres.T @ centres + 1e-6 * scores.T @ scores / len(scores)
    span = np.linalg.eigh(spread)[1][:, ::-1][:, : max(len(centres) - 1, 2)]

    def plane(turn: Floats) -> Floats:
        return np.asarray(span @ np.linalg.qr(turn.reshape(-1, 2))[0])

    def crowding(turn: Floats) -> float:
        gaps = pdist(centres @ plane(turn), "sqeuclidean") + 1e-3 * np.trace(spread)
        return float(np.log((gaps**-2).sum()))

    turn = np.eye(span.shape[1], 2).ravel()
    if span.shape[1] > 2 and spread.any():
        turn = minimize(crowding, turn + 0.1, method="L-BFGS-B", options={"maxiter": 30}).x
    axes = plane(turn)
    # Not the mirror image of the leading components, where it is much the same view.
    return np.asarray(scores @ (axes * np.where(np.diag(axes) < 0, -1, 1)))


def sample_map(
    findings: Findings,
    partition: str | None = None,
    *,
    parted: bool = False,
    width: int = style.FULL_WIDTH,
) -> go.Figure:
    """The samples by one level of the tree, with the unsure ones hollow.

    The axes are the two leading components or, if `parted`, those that part the levels most.
    """
    partition = partition or findings.subtypes.lead.name
    labels = style.labels_of(findings, partition)
    scores = np.c_[components(findings), np.zeros(len(labels))]  # there may be only one
    points = (_parting_plane(scores, labels) if parted else scores[:, :2]).astype("f4")
    axis = "Direction" if parted else "Component"

    confidence = np.asarray(findings.samples.get(f"{partition}_confidence", np.ones(len(labels))))
    names = findings.samples["sample"].to_numpy()
    shown = style.thinned(labels, MAX_POINTS)
    levels, wide = np.unique(labels), width > style.HALF_WIDTH
    size = float(np.clip((40 if wide else 32) / len(shown) ** 0.28, 3, 10))
    traces, numbers = [], []
    for level in levels:
        colour = style.level_colour(findings, partition, level)
        symbol = style.SYMBOLS[(level - 1) % len(style.SYMBOLS)]
        members = shown[labels[shown] == level]
        unsure = confidence[members] < UNSURE_BELOW
        for rows, variant in ((members[~unsure], ""), (members[unsure], "-open")):
            traces.append(
                {
                    "type": "scatter",
                    "mode": "markers",
                    "x": points[rows, 0],
                    "y": points[rows, 1],
                    "name": f"{style.level_name(partition, level)} ({(labels == level).sum():,})",
                    "legendgroup": str(level),
                    "showlegend": wide and len(levels) > 1 and bool(variant) == bool(unsure.all()),
                    "marker": {"color": colour, "symbol": symbol + variant, "size": size},
                    "opacity": 0.85,
                    "text": np.array([style.plain(name, 60) for name in names[rows]]),
                    "customdata": confidence[rows].astype("f4"),
                    "hovertemplate": "%{text}<br>confidence %{customdata:.2f}",
                }
            )
        x, y = np.median(points[labels == level], axis=0).tolist()
        badge = {"bgcolor": "rgba(255,255,255,0.8)", "bordercolor": colour, "borderpad": 2}
        numbers.append(style.label(f"<b>{level}</b>", x, y, **badge))
    return style.figure(
        traces,
        width,
        400 if wide else 380,
        title=style.heading(f"Turned to part the {partition}s" if parted else "Leading components"),
        xaxis={"title": {"text": f"{axis} 1"}},
        yaxis={"title": {"text": f"{axis} 2"}},
        legend={"itemsizing": "constant", "tracegroupgap": 2},
        annotations=numbers if len(levels) > 1 else [],
    )


def gradient(
    findings: Findings,
    level: int | None = None,
    partition: str | None = None,
    *,
    width: int = style.FULL_WIDTH,
) -> go.Figure:
    """The samples along the gradient whose `id` is `level`; by default the first of `partition`."""
    partition = partition or style.main_level(findings).name
    table = style.required(findings.gradients, "gradients")
    table = table[table["level"] == partition]
    level = level or table["id"].min()
    if (rows := table[table["id"] == level]).empty:
        raise InputError(f"This result has no such gradient of {partition}s: see gradients.tsv.")
    nodes = findings.samples.set_index("sample")[partition][rows["sample"]].to_numpy()
    positions = rows["position"].to_numpy()
    edges = np.histogram_bin_edges(positions, int(np.clip(1.5 * len(rows) ** 0.5, 8, 60)))
    bars = [
        {
            "type": "bar",
            "x": (edges[1:] + edges[:-1]) / 2,
            "y": np.histogram(own, edges)[0],
            "name": style.level_name(partition, node),
            "marker": {"color": style.level_colour(findings, partition, node)},
            "hovertemplate": "%{y} samples",
        }
        for node, own in pd.Series(positions).groupby(nodes)
    ]
    numbers = [
        style.label(f"<b>{node}</b>", middle, 1, yref="paper", yanchor="bottom")
        for node, middle in pd.Series(positions).groupby(nodes).median().items()
    ]
    return style.figure(
        bars,
        width,
        280,
        title=style.heading(f"Towards {style.level_name(partition, level).lower()}")
        | {"y": 1, "yanchor": "top", "pad": {"t": 8}},
        xaxis={"title": {"text": "Position, in standard deviations"}},
        yaxis={"title": {"text": "Samples"}},
        annotations=numbers,
        barmode="stack",
        bargap=0.05,
        margin={"t": 50},
    )
