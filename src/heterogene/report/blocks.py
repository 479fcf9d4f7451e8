"""The blocks of a section, and lists in words. All text is plain; the template escapes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from heterogene.findings import Findings
from heterogene.plots import style

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Figures:
    """Figures side by side, by the name of their SVG file, with one caption."""

    figures: dict[str, go.Figure]
    caption: str = ""


@dataclass(frozen=True)
class Cell:
    text: str
    colour: str | None = None
    """A swatch before the text."""
    strong: bool = False


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    caption: str = ""
    numeric: Sequence[int] = ()
    """The columns to align right."""


@dataclass(frozen=True)
class Bullets:
    title: str
    items: Sequence[str]


Block = Text | Figures | Table | Bullets


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


def listed(items: Iterable[object], limit: int = 12) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    names = [str(item) for item in items]
    if len(names) > limit:
        names = [*names[: limit - 1], f"{len(names) - limit + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def numbered(noun: str, numbers: Iterable[int]) -> str:
    """`cluster 2`, or `clusters 2 and 5`."""
    members = list(numbers)
    return f"{noun}{'s' * (len(members) > 1)} {listed(members)}"


def genes_with_figures(figures: pd.Series, digits: int = 2) -> str:
    return ", ".join(f"{gene}\xa0({value:.{digits}f})" for gene, value in figures.items()) or "–"


def level_cell(findings: Findings, partition: str, level: int) -> Cell:
    return Cell(style.level_name(partition, level), style.level_colour(findings, partition, level))
