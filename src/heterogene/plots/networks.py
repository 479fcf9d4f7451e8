"""Gene networks, and the edges in which they differ."""

import networkx as nx
import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from heterogene.core.arrays import Floats
from heterogene.core.wording import counted
from heterogene.errors import InputError
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.style import Spec
from heterogene.subtypes import GROUP, SUBGROUP

PAIR = ["gene_a", "gene_b"]
MAX_EDGES, FAINTEST = 200, 0.02
CLASS_COLOURS = {"common": "#A5AEB9", GROUP: "#2244AA", SUBGROUP: "#D55E00"}
_STRENGTHS, _WIDTHS = (0.15, 0.3), (0.7, 1.6, 2.8)
_LABEL_ALL, _HUBS = 30, 6
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_EDGES_PER_GENE = 3


def edges_of(findings: Findings, partition: str, level: int) -> pd.DataFrame:
    """A subgroup's or group's edges. A pair's class is the same in every network."""
    if partition not in (GROUP, SUBGROUP) or level not in style.labels_of(findings, partition):
        raise InputError(f"This result has no network for {partition} {level}.")
    edges = style.required(findings.edges, "networks")
    if partition == SUBGROUP:
        return edges[edges[SUBGROUP] == level]
    of_groups = style.required(findings.group_edges, "networks of groups")
    classes = edges.sort_values("q_value").drop_duplicates(PAIR)[[*PAIR, "class", "q_value"]]
    rows = of_groups.loc[of_groups[GROUP] == level, [*PAIR, "partial_correlation"]]
    return rows.merge(classes, on=PAIR, how="left").fillna({"class": "common"})


def hubs(edges: pd.DataFrame) -> pd.DataFrame:
    """Each connected gene's `degree` and `strength` (summed absolute weights), strongest first.

    Degree alone says little: networks that pool their evidence share most of their edges.
    """
    ends = edges.melt("partial_correlation", PAIR, value_name="gene")
    weights = ends["partial_correlation"].astype(float).abs().groupby(ends["gene"])
    return weights.agg(degree="size", strength="sum").sort_values("strength", ascending=False)


def differing(findings: Findings) -> pd.DataFrame:
    """The pairs that are not `common`, with their `class` and `q_value`, surest first."""
    edges = style.required(findings.edges, "networks")
    rows = edges[edges["class"] != "common"].sort_values("q_value", kind="stable")
    return rows.drop_duplicates(PAIR)[[*PAIR, "class", "q_value"]]


def _spread_out(places: Floats) -> Floats:
    """Move the points to distinct seats of a sunflower's disc, so that none hides another."""
    count = len(places)
    places = places - np.median(places, axis=0)
    radius = np.linalg.norm(places, axis=1)
    # Radii by rank fill the disc evenly, however far the loose genes were flung.
    even = np.sqrt((radius.argsort().argsort() + 0.5) / count)
    places = places * (even / np.maximum(radius, 1e-12))[:, None]
    seat = np.arange(count + count // 2)
    angle = seat * _GOLDEN_ANGLE
    seats = np.sqrt((seat + 0.5) / len(seat))[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    taken = seats[linear_sum_assignment(cdist(places, seats, "sqeuclidean"))[1]]
    taken -= (taken.max(axis=0) + taken.min(axis=0)) / 2
    return np.asarray(taken / max(np.abs(taken).max(), 1e-12))


def network_layout(findings: Findings) -> pd.DataFrame:
    """`x` and `y` from -1 to 1, indexed by gene, from springs on the strongest edges."""
    edges = style.required(findings.edges, "networks")
    genes = pd.Index(findings.genes["gene"][findings.genes["in_network"]])
    pairs = [genes.get_indexer(edges[end]) for end in ("gene_a", "gene_b")]
    strength = edges["partial_correlation"].abs().groupby(pairs).sum()
    strength = strength.nlargest(_EDGES_PER_GENE * len(genes)) / strength.max()
    graph = nx.empty_graph(len(genes))
    graph.add_weighted_edges_from((a, b, weight) for (a, b), weight in strength.items())
    # A faint tie to one anchor keeps separate components together.
    graph.add_weighted_edges_from((len(genes), gene, 0.02) for gene in range(len(genes)))
    springs = nx.spring_layout(graph, seed=0, iterations=int(np.clip(20_000 / len(genes), 20, 200)))
    places = np.array([springs[gene] for gene in range(len(genes))])
    return pd.DataFrame(_spread_out(places), genes, ["x", "y"])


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
    partition: str = SUBGROUP,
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
    group_of = findings.samples.groupby(SUBGROUP)[GROUP].first().sort_values(kind="stable")
    weights = (
        pairs[PAIR]
        .merge(style.required(findings.edges, "networks"))
        .pivot(index=PAIR, columns=SUBGROUP, values="partial_correlation")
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
