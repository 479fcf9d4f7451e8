"""What a section of the page is made of. All text is plain; the template escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import plotly.graph_objects as go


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
