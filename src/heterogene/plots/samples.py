"""The map of the samples."""

import numpy as np
import plotly.graph_objects as go

from heterogene.errors import InputError
from heterogene.findings import Findings
from heterogene.plots import style

MAX_POINTS = 10_000
UNSURE_BELOW = 0.8


def n_components(findings: Findings) -> int:
    return int(style.required(findings.embedding, "map").filter(like="component_").shape[1])


def sample_map(
    findings: Findings,
    partition: str | None = None,
    components: tuple[int, int] = (1, 2),
    *,
    width: int = style.FULL_WIDTH,
) -> go.Figure:
    """The samples on two components, by `cluster`, `group` or `subgroup`; unsure ones hollow."""
    partition = partition or style.lead_partition(findings)
    labels = style.labels_of(findings, partition)
    places = style.required(findings.embedding, "map of the samples")
    if max(components) > max(n_components(findings), 2):
        raise InputError(f"This result has only {n_components(findings)} components.")
    axes = [f"component_{number}" for number in components]
    points = places.reindex(columns=axes, fill_value=0).to_numpy("f4")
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
        440 if wide else 400,
        xaxis={"title": {"text": f"Component {components[0]}"}},
        yaxis={"title": {"text": f"Component {components[1]}"}},
        legend={"itemsizing": "constant", "tracegroupgap": 2},
        annotations=numbers if len(levels) > 1 else [],
    )
