"""Gene networks, and the edges in which they differ."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from heterogene.core.wording import counted
from heterogene.errors import InputError
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.edges import PAIR, differing, edges_of, hubs
from heterogene.plots.layout import network_layout
from heterogene.plots.style import Spec

MAX_EDGES, FAINTEST = 200, 0.02
CLASS_COLOURS = {"common": "#A5AEB9", "group": "#2244AA", "subgroup": "#D55E00"}
_STRENGTHS, _WIDTHS = (0.15, 0.3), (0.7, 1.6, 2.8)
_LABEL_ALL, _HUBS = 30, 6


def _lines(edges: pd.DataFrame, layout: pd.DataFrame) -> list[Spec]:
    """One trace for each look, common edges underneath."""
    weight = edges["partial_correlation"].to_numpy(float)
    ends = [layout.loc[edges[end]].to_numpy() for end in PAIR]
    segments = np.stack([*ends, np.full_like(ends[0], np.nan)], axis=1).astype("f4")
    looks = pd.DataFrame(
        {
            "class": edges["class"].to_numpy(),
            "negative": weight < 0,
            "strength": np.digitize(np.abs(weight), _STRENGTHS),
        }
    )
    return [
        {
            "type": "scatter",
            "mode": "lines",
            "x": segments[rows.index, :, 0].ravel(),
            "y": segments[rows.index, :, 1].ravel(),
            "line": {
                "color": CLASS_COLOURS[kind],
                "width": _WIDTHS[strength],
                "dash": "4px,3px" if negative else "solid",
            },
            "hoverinfo": "skip",
        }
        for (kind, negative, strength), rows in looks.groupby(list(looks.columns))
    ]


def _gene_labels(genes: list[str], pixels: pd.DataFrame, layout: pd.DataFrame) -> list[Spec]:
    """Names above or below their genes, first come first served, where no other is in the way."""
    taken: list[tuple[float, float, float]] = []
    labels = []
    for gene in dict.fromkeys(genes):
        text, (x, y) = style.plain(gene, 18), layout.loc[gene]
        half = 3.6 * min(len(gene), 18) + 2
        for shift in (12, -12):
            left, up = pixels.loc[gene] + np.array([0, shift])
            if all(abs(left - a) > half + other or abs(up - b) > 13 for a, b, other in taken):
                taken.append((left, up, half))
                look = {"font": {"size": 10}, "bgcolor": "rgba(255,255,255,0.7)", "borderpad": 0}
                labels.append(style.label(text, x, y, yshift=shift, **look))
                break
    return labels


def network(
    findings: Findings,
    level: int = 1,
    partition: str = "subgroup",
    *,
    layout: pd.DataFrame | None = None,
    max_edges: int = MAX_EDGES,
    width: int = style.HALF_WIDTH,
) -> go.Figure:
    """The network of one `subgroup` or `group`, on the layout that they all share.

    Grey edges are common, blue ones differ between groups and red ones between subgroups; dashed
    ones are negative. Past `max_edges`, the differing and then the strongest are drawn; those
    that are all but zero never are.
    """
    edges = edges_of(findings, partition, level)
    layout = network_layout(findings) if layout is None else layout
    weight, differs = edges["partial_correlation"].astype(float).abs(), edges["class"] != "common"
    drawn = edges.loc[(weight + differs)[weight >= FAINTEST].nlargest(max_edges).index]
    ranked = hubs(edges)
    genes = ranked.reindex(layout.index, fill_value=0)
    strength = genes["strength"].to_numpy(float)
    zoom = width / style.HALF_WIDTH
    height = round(380 * zoom**0.4)
    largest = np.clip(100 * zoom / np.sqrt(len(layout)), 6, 15)
    nodes = {
        "type": "scatter",
        "mode": "markers",
        "x": layout["x"].to_numpy("f4"),
        "y": layout["y"].to_numpy("f4"),
        "marker": {
            "size": largest * (0.3 + 0.7 * strength / (strength.max() or 1)),
            "color": "#52606D",
            "opacity": 1,
            "line": {"color": "white", "width": 1},
        },
        "text": np.array([style.plain(gene, 60) for gene in layout.index]),
        "customdata": genes["degree"].to_numpy(int),
        "hovertemplate": "%{text}: %{customdata} edges<extra></extra>",
    }
    count = round(_HUBS * zoom**2)
    ends = drawn.loc[drawn["class"] != "common", PAIR].to_numpy().ravel()
    named = [*ranked.index[:count], *ends[: 2 * count]]
    if len(layout) <= _LABEL_ALL * zoom**2:
        named = [*ranked.index, *layout.index]
    some = "" if len(drawn) == len(edges) else f"{len(drawn)} of "
    size = (findings.samples[partition] == level).sum()
    alone = findings.samples[partition].max() == 1
    return style.figure(
        [*_lines(drawn, layout), nodes],
        width,
        height,
        title=style.heading(
            "All samples" if alone else style.level_name(partition, level),
            f"{counted(size, 'sample')}, {some}{counted(len(edges), 'edge')}",
        ),
        xaxis={"visible": False, "range": [-1.25, 1.25]},
        yaxis={"visible": False, "range": [-1.13, 1.13]},
        annotations=_gene_labels(named, layout * [width / 2.6, height / 2.5], layout),
        showlegend=False,
    )


def differing_edges(findings: Findings, n_edges: int = 20) -> go.Figure:
    """The partial correlation, in each subgroup, of the gene pairs that differ most surely."""
    pairs = differing(findings).head(n_edges)
    if pairs.empty:
        raise InputError("No edge differs between the subgroups of this result.")
    group_of = findings.samples.groupby("subgroup")["group"].first().sort_values(kind="stable")
    weights = (
        pairs[PAIR]
        .merge(style.required(findings.edges, "networks"))
        .pivot(index=PAIR, columns="subgroup", values="partial_correlation")
        .reindex(pd.MultiIndex.from_frame(pairs[PAIR]), columns=group_of.index)
        .to_numpy(float)
    )
    reach = max(np.nanmax(np.abs(weights)), 0.3)
    cells = {
        "type": "heatmap",
        "z": np.nan_to_num(weights),
        "text": np.where(np.isnan(weights), "·", np.char.mod("%.2f", weights.round(2) + 0.0)),
        "texttemplate": "%{text}",
        "textfont": {"size": 12},
        "zmin": -reach,
        "zmax": reach,
        "colorscale": style.DIVERGING,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "skip",
    }
    names = [f"{style.plain(a, 18)} – {style.plain(b, 18)}" for a, b in pairs[PAIR].to_numpy()]
    word = "Subgroup" if len(group_of) <= 6 else "Sub."
    columns = [f"{word} {subgroup}<br>group {group}" for subgroup, group in group_of.items()]
    verdicts = [
        style.label(
            f"by {kind}, {style.p_text(q, 'q')}", 1, row, xref="paper", xanchor="left", xshift=6
        )
        for row, (kind, q) in enumerate(pairs[["class", "q_value"]].to_numpy())
    ]
    return style.figure(
        [cells],
        style.FULL_WIDTH,
        21 * len(pairs) + 82,
        title=style.heading("Edges that differ", "partial correlations")
        | {"y": 1, "yanchor": "top", "pad": {"t": 8}},
        xaxis=style.row_axis(columns, range=[-0.5, len(columns) - 0.5], side="top", tickangle=0),
        yaxis=style.row_axis(names),
        annotations=verdicts,
        margin={"r": 190, "t": 74},
    )
