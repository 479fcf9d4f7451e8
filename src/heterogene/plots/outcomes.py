"""Kaplan-Meier curves and hazard ratios."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from heterogene.core.arrays import Floats
from heterogene.errors import InputError
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.style import Spec

_MAX_STEPS, _MAX_TICKS, _MAX_BANDS = 1000, 150, 4
_DASHES = ("solid", "dash", "dot")
_ROW = 18


def _rows(table: pd.DataFrame | None, partition: str, endpoint: str | None) -> pd.DataFrame:
    compared = style.required(table, "survival data")
    rows = compared[compared["partition"] == partition]
    if len(rows):
        rows = rows[rows["endpoint"] == (endpoint or rows["endpoint"].iloc[0])]
    if rows.empty:
        pairs = compared[["endpoint", "partition"]].drop_duplicates().itertuples(index=False)
        raise InputError(
            f"This result does not compare {endpoint or 'survival'} by {partition}. It has: "
            f"{'; '.join(' by '.join(pair) for pair in pairs) or 'none'}."
        )
    return rows


def _curve(curve: pd.DataFrame, name: str, colour: str, dash: str, band: bool) -> list[Spec]:
    steps = curve[(curve["events"] > 0) | (curve["time"] == curve["time"].max())]
    steps = steps.iloc[style.evenly(len(steps), _MAX_STEPS)]
    censored = curve[curve["censored"] > 0]
    censored = censored.iloc[style.evenly(len(censored), _MAX_TICKS)]

    def line(column: str, **look: object) -> Spec:
        return {
            "type": "scatter",
            "mode": "lines",
            "x": np.r_[0, steps["time"]].astype("f4"),
            "y": np.r_[1, steps[column].fillna(0)].astype("f4"),
            "name": name,
            "hoverinfo": "skip",
            "line": {"shape": "hv", "width": 0},
        } | look

    shade = "rgba({},{},{},0.11)".format(*hex_to_rgb(colour))
    interval = [line("upper"), line("lower", fill="tonexty", fillcolor=shade)] if band else []
    ticks = {
        "type": "scatter",
        "mode": "markers",
        "x": censored["time"].to_numpy("f4"),
        "y": censored["survival"].to_numpy("f4"),
        "marker": {"symbol": "line-ns-open", "size": 6, "color": colour},
        "hoverinfo": "skip",
    }
    stroke = {"shape": "hv", "color": colour, "width": 2, "dash": dash}
    return [*interval, line("survival", line=stroke, hoverinfo="x+y+name"), ticks]


def _round_times(longest: float, count: int) -> Floats:
    rough = (longest or 1) / count
    steps = np.array([1, 2, 2.5, 5, 10]) * 10 ** np.floor(np.log10(rough))
    return np.arange(0, (longest or 1) * 1.0001, steps[steps >= rough][0])


def survival(
    findings: Findings,
    partition: str | None = None,
    endpoint: str | None = None,
    *,
    width: int = style.FULL_WIDTH,
) -> go.Figure:
    """Kaplan-Meier curves with the log-rank test and the numbers at risk.

    `partition` and `endpoint` are named as in `clinical.tsv`.
    """
    partition = partition or findings.subtypes.lead.name
    curves = _rows(findings.survival_curves, partition, endpoint)
    endpoint, unit = curves[["endpoint", "unit"]].iloc[0]
    tests = style.required(findings.clinical, "clinical tests")
    tests = tests[(tests["test"] == "log-rank") & (tests["variable"] == endpoint)]
    p_values = tests["p_value"][tests["partition"] == partition]
    wide, longest = width > style.HALF_WIDTH, float(curves["time"].max())
    times = _round_times(longest, 9 if wide else 5)
    n_levels = curves["level"].nunique()

    traces, names = [], []
    numbers: list[Spec] = []
    for row, (level, curve) in enumerate(curves.groupby("level")):
        name = style.level_name(partition, level)
        colour = style.level_colour(findings, partition, level)
        traces += _curve(curve, name, colour, _DASHES[row // 6 % 3], n_levels <= _MAX_BANDS)
        at_risk = np.r_[curve["at_risk"], 0][np.searchsorted(curve["time"], times)]
        traces.append(
            {
                "type": "scatter",
                "mode": "text",
                "x": times,
                "y": np.full(len(times), row + 1),
                "yaxis": "y2",
                "text": [str(count) for count in at_risk],
                "textfont": {"size": 13},
                "hoverinfo": "skip",
                "cliponaxis": False,
            }
        )
        names.append(f'<span style="color:{colour}">■</span> {name}')
        end = curve.iloc[-1]
        crowd = sum(
            abs(other["x"] - end["time"]) < 0.02 * longest
            and abs(other["y"] - end["survival"]) < 0.05
            for other in numbers
        )
        numbers.append(
            style.label(
                f"<b>{level}</b>",
                end["time"],
                end["survival"],
                xanchor="left",
                xshift=1 + 12 * crowd,
            )
        )
    plot, gap, table = 300 if wide else 210, 40, _ROW * (n_levels + 1)
    total = plot + gap + table
    verdict = f"log-rank {style.p_text(p_values.iloc[0])}" if len(p_values) else "not testable"
    return style.figure(
        traces,
        width,
        total + 42,
        title=style.heading(partition.replace("subgroup within", "within").capitalize(), verdict)
        if " " in partition
        else style.heading(f"By {partition}", verdict),
        xaxis={
            "title": {"text": f"Time ({unit})" if unit else "Time", "standoff": 4},
            "tickvals": times,
            "range": [-0.04 * (longest or 1), 1.05 * (longest or 1)],
        },
        yaxis={
            "title": {"text": endpoint.capitalize()},
            "tickformat": ".0%",
            "range": [-0.03, 1.03],
            "domain": [1 - plot / total, 1],
            "showgrid": True,
            "gridcolor": style.FAINT,
        },
        yaxis2=style.row_axis(["At risk", *names], domain=[0, table / total], ticklabelstandoff=14),
        annotations=numbers,
        showlegend=False,
    )


def _ratio_text(ratio: float) -> str:
    return f"{ratio:.2f}" if 0.1 <= ratio < 100 else f"{ratio:.3g}"


def hazard_ratios(
    findings: Findings,
    partition: str | None = None,
    endpoint: str | None = None,
    *,
    adjusted: bool = False,
) -> go.Figure:
    """A forest plot of the Cox model, alone or `adjusted` for the covariates."""
    partition = partition or findings.subtypes.lead.name
    rows = _rows(findings.hazard_ratios, partition, endpoint)
    rows = rows[(rows["adjusted_for"] != "") == adjusted]
    if rows.empty:
        raise InputError("This result has no Cox model with covariates.")
    names, colours, figures = [], [], []
    for row in rows.itertuples():
        if row.term:
            names.append(style.plain(row.term, 40))
            colours.append(style.INK)
        else:
            names.append(f"{style.level_name(partition, row.level)} ({row.events}/{row.n} events)")
            colours.append(style.level_colour(findings, partition, row.level))
        ratio, lower, upper = map(_ratio_text, (row.hazard_ratio, row.lower, row.upper))
        estimated = row.status == "estimated"
        figures.append(
            f"{ratio} ({lower} to {upper}), {style.p_text(row.p_value)}"
            if estimated
            else row.status
        )
    ratios = rows["hazard_ratio"].to_numpy()
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": ratios,
        "y": np.arange(len(rows)),
        "marker": {"color": colours, "size": 11, "symbol": "square"},
        "error_x": {
            "array": (rows["upper"] - ratios).fillna(0).to_numpy(),
            "arrayminus": (ratios - rows["lower"]).fillna(0).to_numpy(),
            "color": style.INK,
            "thickness": 1.2,
            "width": 0,
        },
        "hoverinfo": "skip",
    }
    bounds = np.log10(np.clip(np.r_[0.5, 2, rows["lower"], rows["upper"]], 0.01, 100))
    ticks = [0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30, 100]
    covariates = style.plain(rows["adjusted_for"].iloc[0], 70)
    return style.figure(
        [points],
        style.FULL_WIDTH,
        24 * len(rows) + 90,
        title=style.heading("Hazard ratios", f"adjusted for {covariates}" if adjusted else ""),
        xaxis={
            "type": "log",
            "title": {"text": "Hazard ratio with 95% interval; above 1 is worse"},
            "tickvals": ticks,
            "ticktext": [f"{tick:g}" for tick in ticks],
            "range": [np.nanmin(bounds) - 0.05, np.nanmax(bounds) + 0.05],
        },
        yaxis=style.row_axis(names),
        annotations=[
            style.label(text, 1, row, xref="paper", xanchor="left", xshift=10)
            for row, text in enumerate(figures)
        ],
        shapes=[
            {"type": "line", "x0": 1, "x1": 1, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
            | {"line": {"color": style.GREY, "width": 1, "dash": "dot"}}
        ],
        margin={"r": 250, "l": 200},
    )
