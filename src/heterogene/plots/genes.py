"""The annotated heat map of signal genes."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from heterogene.clinical.variables import NUMERIC, read_variable
from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import cluster_means
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.clinical import category_colours, leading_variables, top_categories
from heterogene.plots.style import Spec

MAX_COLUMNS = 1000
_ROW, _TRACK, _LEGEND_ROW = 11, 16, 17  # heights in pixels


def _strip(row: int, values: Floats, scale: list[list[object]], text: list[str]) -> Spec:
    return {
        "type": "heatmap",
        "z": values[None].astype("f4"),
        "y": [row - 0.45, row + 0.45],
        "yaxis": "y2",
        "colorscale": scale,
        "showscale": False,
        "text": [text],
        "hovertemplate": "%{text}<extra></extra>",
    }


def _coded_strip(row: int, codes: Ints, colours: list[str], names: list[str]) -> Spec:
    """`codes` index `colours` and `names`; -1 is missing."""
    steps: list[list[object]] = [
        [(code + edge) / len(colours), colour]
        for code, colour in enumerate(colours)
        for edge in (0, 1)
    ]
    text = [[*names, "missing"][code] for code in codes]
    strip = _strip(row, np.where(codes < 0, np.nan, codes), steps, text)
    return strip | {"zmin": -0.5, "zmax": len(colours) - 0.5}


def _key(colours: list[str], names: list[str]) -> list[str]:
    """Lines of a legend, as coloured squares and names."""
    lines, used = [""], 0
    for colour, name in zip(colours, names, strict=True):
        if used + len(name) > 100:
            lines, used = [*lines, ""], 0
        lines[-1] += f'<span style="color:{colour}">■</span> {name}   '
        used += len(name) + 5
    return lines


def _tracks(
    findings: Findings, columns: Ints
) -> tuple[list[Spec], list[str], list[tuple[str, str]]]:
    """The strips above the genes, their names, and the lines of their legend."""
    strips: list[Spec] = []
    titles: list[str] = []
    legend: list[tuple[str, str]] = []

    def add(title: str, strip: Spec, colours: list[str], names: list[str]) -> None:
        strips.append(strip)
        titles.append(title)
        legend.extend((title * (i == 0), line) for i, line in enumerate(_key(colours, names)))

    for level in style.shown_levels(findings):
        nodes = range(1, level.n_nodes + 1)
        colours = [style.level_colour(findings, level.name, node) for node in nodes]
        names = [style.level_name(level.name, node) for node in nodes]
        strip = _coded_strip(len(strips), level.labels[columns], colours, names)
        add(style.noun(level.name).capitalize(), strip, colours, [str(node) for node in nodes])
    for name in leading_variables(findings, 3):
        variable = read_variable(name, style.required(findings.annotations, "clinical table")[name])
        if variable.kind == NUMERIC:
            values = variable.values.to_numpy(float)[columns]
            strip = _strip(len(strips), values, style.SEQUENTIAL, [f"{v:.4g}" for v in values])
            colours = [str(colour) for _, colour in style.SEQUENTIAL]
            low, high = variable.values.min(), variable.values.max()
            strip, names = strip | {"zmin": low, "zmax": high}, [f"{low:.4g}", f"{high:.4g}"]
        else:
            categories = top_categories(variable.values)
            colours = category_colours(categories)
            names = [style.plain(category) for category in categories.categories]
            strip = _coded_strip(len(strips), categories.codes[columns], colours, names)
        add(style.plain(name, 20), strip, colours, names)
    return strips, titles, legend


def _gene_order(scores: Floats, labels: Ints) -> Ints:
    """Genes in blocks by the cluster that they mark; without clusters, along the main trend."""
    if labels.max() == 1:
        return np.argsort(np.linalg.eigh(scores.T @ scores)[1][:, -1])
    means = cluster_means(scores, labels - 1)
    marked = means.argmax(axis=0) if len(means) == 2 else np.abs(means).argmax(axis=0)
    return np.lexsort((-means[marked, np.arange(scores.shape[1])], marked))


def _column_order(findings: Findings, scores: Floats, labels: Ints) -> Ints:
    columns = style.thinned(labels, MAX_COLUMNS)
    keys = [level.labels for level in findings.subtypes.levels]
    trend = scores @ np.linspace(-1, 1, scores.shape[1]) * (labels.max() == 1)
    return columns[np.lexsort([key[columns] for key in (trend, *keys[::-1])])]


def heat_map(findings: Findings, n_genes: int = 42) -> go.Figure:
    """The strongest genes as z-scores, under the partitions and the leading clinical variables."""
    expression: pd.DataFrame = style.required(findings.expression, "genes").iloc[:, :n_genes]
    partition = findings.subtypes.lead.name
    labels = style.labels_of(findings, partition)
    scores = ((expression - expression.mean()) / expression.std()).fillna(0).to_numpy(float)
    genes = _gene_order(scores, labels)
    scores = scores[:, genes]
    columns = _column_order(findings, scores, labels)
    strips, titles, legend = _tracks(findings, columns)

    body, top = max(_ROW * len(genes), 150), _TRACK * len(strips) + 6
    below = 34 + _LEGEND_ROW * len(legend)
    split = body / (body + top)
    names = [style.plain(gene, 22) for gene in expression.columns[genes]]
    heat = {
        "type": "heatmap",
        "z": scores[columns].T.astype("f4"),
        "zmin": -2.5,
        "zmax": 2.5,
        "colorscale": style.DIVERGING,
        "colorbar": {
            "title": {"text": "z-score", "font": {"size": 13}},
            "thickness": 12,
            "len": 150,
            "lenmode": "pixels",
            "y": split,
            "yanchor": "top",
            "outlinewidth": 0,
        },
        "hovertemplate": "%{y}<br>z = %{z:.1f}<extra></extra>",
    }
    borders = np.flatnonzero(np.diff(labels[columns])) + 0.5
    edges = np.r_[-0.5, borders, len(columns) - 0.5]
    paper = {"xref": "paper", "yref": "paper", "yanchor": "top"}
    notes = [
        style.label(text, 0, 0, xanchor=side, yshift=-26 - _LEGEND_ROW * row, **paper)
        for row, line in enumerate(legend)
        for text, side in zip(line, ("right", "left"), strict=True)
        if text
    ]
    some = "" if len(columns) == len(labels) else f"{len(columns):,} of "
    notes.append(style.label(f"{some}{len(labels):,} samples", 0.5, 0, yshift=-3, **paper))
    if len(borders):
        notes += [
            style.label(
                f"<b>{level}</b>",
                (left + right) / 2,
                titles.index(partition.capitalize()),
                yref="y2",
                font={
                    "color": style.text_colour_on(style.level_colour(findings, partition, level))
                },
            )
            for level, left, right in zip(
                pd.unique(labels[columns]), edges, edges[1:], strict=False
            )
        ]
    divider = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": "white"}}
    return style.figure(
        [heat, *strips],
        style.FULL_WIDTH,
        body + top + below + 12,
        xaxis=style.HIDDEN_AXIS | {"range": [edges[0], edges[-1]]},
        yaxis=style.row_axis(names, domain=[0, split], tickfont={"size": 10}),
        yaxis2=style.row_axis(titles, domain=[min(split + 6 / (body + top), 0.999), 1]),
        shapes=[divider | {"x0": x, "x1": x} for x in borders],
        annotations=notes,
        margin={"b": below, "l": 70},
    )
