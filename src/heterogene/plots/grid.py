"""Small panels that share a horizontal variable."""

from math import ceil

import plotly.graph_objects as go

from heterogene.plots import style
from heterogene.plots.style import Spec

_MAX_COLUMNS, _ROW_HEIGHT = 3, 240


def panel_grid(panels: list[tuple[str, list[Spec]]], x_axis: Spec, chosen: float) -> go.Figure:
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
