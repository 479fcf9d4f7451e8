"""Figures as files."""

from pathlib import Path

import plotly.graph_objects as go

from heterogene.errors import InputError

_FORMATS = ("svg", "pdf", "png")


def save(figure: go.Figure, path: str | Path) -> None:
    """Write a figure as `.svg`, `.pdf` or `.png`, offline. This needs Chrome or Chromium."""
    import kaleido
    from kaleido.errors import BrowserClosedError, BrowserFailedError, ChromeNotFoundError

    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in _FORMATS:
        raise InputError(f"Cannot write {path}: the name must end in .svg, .pdf or .png.")
    size = {"width": figure.layout.width, "height": figure.layout.height}
    try:
        # Plotly's own `write_image` fetches MathJax from the internet.
        image = kaleido.calc_fig_sync(
            figure,
            opts={"format": kind, "scale": 3 if kind == "png" else 1, **size},
            kopts={"mathjax": False},
        )
    except (ChromeNotFoundError, BrowserFailedError, BrowserClosedError, OSError) as error:
        raise InputError(
            "Saving a figure from Python needs Chrome or Chromium, and none would run: install "
            "one, or name it in BROWSER_PATH. The SVG buttons in report.html need neither."
        ) from error
    try:
        Path(path).write_bytes(image)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
