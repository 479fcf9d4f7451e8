"""Clinical variables across a partition."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from heterogene.clinical.variables import NUMERIC, read_variable
from heterogene.core.arrays import Ints
from heterogene.errors import InputError
from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.plots.style import Spec

# Paul Tol's muted colours, which are safe for colour-blind readers and unlike the clusters'.
_CATEGORY_COLOURS = (
    *("#332288", "#DDCC77", "#44AA99", "#CC6677", "#88CCEE"),
    *("#882255", "#999933", "#AA4499", "#117733", "#BBBBBB"),
)
_MAX_DOTS = 400


def leading_variables(findings: Findings, limit: int, max_q: float = 1.0) -> list[str]:
    """The clinical columns that follow the subtypes most closely."""
    if findings.clinical is None or findings.annotations is None:
        return []
    tests = findings.clinical
    tests = tests[
        (tests["partition"] == findings.subtypes.lead.name)
        & (tests["test"] != "log-rank")
        & (tests["q_value"] <= max_q)
        & tests["variable"].isin(findings.annotations.columns)
    ]
    return list(
        tests.sort_values("effect_size", ascending=False, kind="stable")["variable"][:limit]
    )


def top_categories(values: pd.Series) -> pd.Categorical:
    """The categories in order of name, with the rarest pooled when colours run out."""
    counts = values.value_counts()
    if len(counts) <= len(_CATEGORY_COLOURS):
        return pd.Categorical(values, sorted(counts.index))
    kept = sorted(counts.index[: len(_CATEGORY_COLOURS) - 1])
    rest = f"({len(counts) - len(kept)} others)"
    return pd.Categorical(values.where(values.isin(kept) | values.isna(), rest), [*kept, rest])


def category_colours(categories: pd.Categorical) -> list[str]:
    return list(_CATEGORY_COLOURS[: len(categories.categories)])


def _boxes(findings: Findings, partition: str, labels: Ints, values: pd.Series) -> list[Spec]:
    return [
        {
            "type": "box",
            "y": values[labels == level].dropna().to_numpy("f4"),
            "x0": level,
            "name": style.level_name(partition, level),
            "showlegend": False,
            "boxpoints": "all" if len(labels) <= _MAX_DOTS else False,
            "pointpos": 0,
            "jitter": 0.5,
            "line": {"width": 1.5},
            "marker": {
                "color": style.level_colour(findings, partition, level),
                "size": 4,
                "opacity": 0.6,
            },
        }
        for level in np.unique(labels)
    ]


def _stacked_shares(labels: Ints, values: pd.Series) -> list[Spec]:
    categories = top_categories(values)
    counts = pd.crosstab(labels, categories).reindex(columns=categories.categories, fill_value=0)
    return [
        {
            "type": "bar",
            "x": counts.index.to_numpy(),
            "y": (counts[category] / counts.sum(axis=1)).to_numpy(),
            "customdata": counts[category].to_numpy(),
            "name": style.plain(category, 20),
            "marker": {"color": colour},
            "hovertemplate": "%{customdata} samples",
        }
        for category, colour in zip(counts.columns, category_colours(categories), strict=True)
    ]


def clinical_variable(findings: Findings, variable: str, partition: str | None = None) -> go.Figure:
    """One clinical column across a partition: boxes for numbers, shares for categories."""
    partition = partition or findings.subtypes.lead.name
    labels = style.labels_of(findings, partition)
    table = style.required(findings.annotations, "clinical table")
    if variable not in table:
        raise InputError(f"The clinical table has no column {variable!r}.")
    read = read_variable(variable, table[variable])
    if not read.testable:
        raise InputError(f"{variable!r} cannot be drawn: it is read as {read.kind}.")
    tests = style.required(findings.clinical, "clinical tests")
    q_values = tests["q_value"][(tests["partition"] == partition) & (tests["variable"] == variable)]
    numeric = read.kind == NUMERIC
    return style.figure(
        _boxes(findings, partition, labels, read.values)
        if numeric
        else _stacked_shares(labels, read.values),
        style.HALF_WIDTH,
        290,
        title=style.heading(style.plain(variable), "".join(style.p_text(q, "q") for q in q_values)),
        xaxis={
            "title": {"text": partition.capitalize()},
            "dtick": 1,
            "range": [0.4, labels.max() + 0.6],
        },
        yaxis={} if numeric else {"tickformat": ".0%", "range": [0, 1]},
        barmode="stack",
        legend={"font": {"size": 11}},
    )
