"""What the figures share: colours, fonts, and users' text kept as text."""

import html
from typing import Any, TypeVar

import numpy as np
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from heterogene.core.arrays import Floats, Ints
from heterogene.errors import InputError
from heterogene.findings import Findings
from heterogene.subtypes import CLUSTER, LEVELS, Level

Table = TypeVar("Table")
Spec = dict[str, Any]

# Six of Okabe and Ito's colours, then eight that keep farthest from the rest under simulated
# protanopia, deuteranopia and tritanopia. Figures also number their clusters.
PALETTE = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#662200", "#AACC88", "#662266", "#668844", "#444444", "#8888EE", "#2244AA", "#CCAAAA"),
)
SYMBOLS = ("circle", "square", "diamond", "cross", "star")
DIVERGING = [[0, "#1A4F8F"], [0.25, "#7FB0D5"], [0.5, "#F7F7F7"], [0.75, "#EE9C78"], [1, "#A51C30"]]
SEQUENTIAL = [[0, "#E4DFF0"], [1, "#3F1F78"]]
INK, GREY, FAINT = "#1F2933", "#9AA5B1", "#E4E7EB"
FULL_WIDTH, HALF_WIDTH = 880, 432

_AXIS = {
    "showgrid": False,
    "zeroline": False,
    "showline": True,
    "linecolor": GREY,
    "ticks": "outside",
    "tickcolor": GREY,
    "ticklen": 4,
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 13}},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 13, "color": INK},
        "title": {"x": 0, "xanchor": "left", "pad": {"l": 4}, "font": {"size": 14}},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white"},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}
HIDDEN_AXIS = {"visible": False, "fixedrange": True}
BARE_AXIS = {"showline": False, "ticks": "", "ticklabelstandoff": 4, "fixedrange": True}


def figure(traces: list[Spec], width: int, height: int, **layout: Any) -> go.Figure:
    margin = {"l": 8, "r": 12, "t": 34 if "title" in layout else 12, "b": 8}
    layout["margin"] = margin | layout.get("margin", {})
    return go.Figure(traces, {"template": _TEMPLATE, "width": width, "height": height, **layout})


def plain(text: object, limit: int = 28) -> str:
    """Users' text, shortened, in a form in which Plotly sees no tag, formula or template."""
    shown = " ".join(str(text).split())
    if len(shown) > limit:
        shown = f"{shown[: limit - 9]}…{shown[-8:]}"  # names often differ only at the end
    return html.escape(shown, quote=False).replace("$", "&#36;").replace("%", "&#37;")


def heading(text: str, detail: str = "") -> Spec:
    return {"text": f"<b>{text}</b>" + (f"  {detail}" if detail else "")}


def label(text: str, x: float, y: float, **style: Any) -> Spec:
    return {"text": text, "x": x, "y": y, "showarrow": False, **style}


def row_axis(names: list[str], **style: Any) -> Spec:
    """Named rows at 0, 1, 2..., from the top down."""
    rows = {"tickvals": list(range(len(names))), "ticktext": names}
    return BARE_AXIS | rows | {"range": [len(names) - 0.5, -0.5]} | style


def level_kind(partition: str) -> str:
    """`subgroup` for `subgroup within group 2`."""
    return partition.split()[0]


def noun(name: str) -> str:
    """What a node of a level is called."""
    return name if name in LEVELS else f"{name.replace('_', '-')} node"


def level_name(partition: str, level: int) -> str:
    return f"{noun(level_kind(partition)).capitalize()} {level}"


def shown_levels(findings: Findings) -> list[Level]:
    """The levels that divide the samples, coarsest first, less those that repeat another."""
    return [level for level in findings.subtypes.without_repeats().levels if level.n_nodes > 1]


def main_level(findings: Findings) -> Level:
    """The lead or, if only a finer level divides the samples, that one."""
    tree = findings.subtypes
    return (
        tree.lead if tree.lead.n_nodes > 1 else tree[[tree.lead, *shown_levels(findings)][-1].name]
    )


def stabilities(findings: Findings, level: Level) -> Floats:
    """NaN where none was measured. Format 1 has the clusters' in its summary."""
    stored = findings.summary["evidence"]["stability"] if level.name == CLUSTER else None
    return np.full(level.n_nodes, stored or np.nan) if level.stability is None else level.stability


def separation(findings: Findings, level: Level, node: int) -> str:
    """`distinct` or `graded`, for a node numbered from 0; nothing if that was not tested."""
    if findings.gradients is None or level.distinct is None:
        return ""
    return "distinct" if level.distinct[node] else "graded"


def level_colour(findings: Findings, partition: str, level: int) -> str:
    """The colour of the main level's node with the same samples, or a shade of the nearest one."""
    main, own = main_level(findings), findings.subtypes[level_kind(partition)]
    shared = np.zeros((own.n_nodes, main.n_nodes), int)
    np.add.at(shared, (own.labels, main.labels), 1)
    homes, node = shared.argmax(axis=1), level - 1
    home = homes[node]
    colour, alike = PALETTE[home % len(PALETTE)], np.flatnonzero(homes == home)
    if shared[node, home] == own.sizes[node] == main.sizes[home]:
        return colour
    light = np.linspace(-0.4, 0.5, len(alike))[np.searchsorted(alike, node)]
    channels = np.array(hex_to_rgb(colour)) * (1 - abs(light)) + 255 * max(light, 0)
    return f"#{bytes(channels.round().astype(np.uint8)).hex()}"


def text_colour_on(colour: str) -> str:
    brightness = np.dot(hex_to_rgb(colour), [0.299, 0.587, 0.114])
    return INK if brightness > 145 else "white"


def labels_of(findings: Findings, partition: str) -> Ints:
    if partition not in findings.subtypes:
        raise InputError(f"This result has no partition called {partition!r}.")
    return findings.subtypes[partition].labels + 1


def required(table: Table | None, what: str) -> Table:
    if table is None:
        raise InputError(f"This result has no {what} to draw.")
    return table


def evenly(count: int, limit: int) -> Ints:
    """At most `limit` of the positions below `count`, evenly spaced."""
    return np.linspace(0, count - 1, min(count, limit)).round().astype(int)


def thinned(labels: Ints, limit: int) -> Ints:
    """About `limit` samples, ordered by label, in proportion; no cluster vanishes."""
    share = min(limit / len(labels), 1)
    members = [np.flatnonzero(labels == level) for level in np.unique(labels)]
    return np.concatenate(
        [rows[evenly(len(rows), max(round(share * len(rows)), limit // 100))] for rows in members]
    )


def p_text(p_value: float, symbol: str = "p") -> str:
    """`p = 0.03`, `p = 2 × 10⁻⁵` or `p < 10⁻¹⁶`."""
    number = small_number(p_value)
    return f"{symbol} {number}" if number.startswith("<") else f"{symbol} = {number}"


def small_number(p_value: float) -> str:
    if p_value >= 0.001:
        return f"{p_value:#.2g}"
    if p_value < 1e-16:
        return "< 10⁻¹⁶"
    mantissa, exponent = f"{p_value:.0e}".split("e")
    raised = str(int(exponent)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f"{mantissa} × 10{raised}"
