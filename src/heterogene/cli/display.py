"""What the commands show while they work, on standard error."""

import logging
import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from heterogene.core.progress import Item, listening


class _Display(logging.Handler):
    """Bars on a terminal, and a line for each finished stage and each log record anywhere."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress

    def track(self, items: Iterable[Item], label: str, total: int | None) -> Iterator[Item]:
        depth, start = len(self._progress.tasks), time.monotonic()
        task = self._progress.add_task("  " * depth + label, total=total)
        try:
            for item in items:
                yield item
                self._progress.advance(task)
        finally:
            self._progress.remove_task(task)
        if depth == 0:
            self._say(f"{label}: {time.monotonic() - start:.1f} s", "dim")

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            self._say(f"Warning: {record.getMessage()}", "yellow")
        else:
            self._say(record.getMessage(), None)

    def _say(self, text: str, style: str | None) -> None:
        self._progress.console.print(text, style=style, soft_wrap=True)


@contextmanager
def showing_progress(quiet: bool) -> Iterator[None]:
    """Show the library's progress, log and warnings, or with `quiet` none of them."""
    # Users' gene and sample names are never markup.
    console = Console(stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False)
    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
    )
    bars = progress if console.is_terminal and not quiet else nullcontext()
    display, logger = _Display(progress), logging.getLogger("heterogene")

    def log_warning(message: Any, *_: Any) -> None:
        logger.warning("%s", message)

    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(display)
    try:
        with bars, listening(display), warnings.catch_warnings():
            warnings.showwarning = log_warning  # type: ignore[assignment]
            yield
    finally:
        logger.removeHandler(display)
        logger.setLevel(level)


def say(*lines: str) -> None:
    """A command's answer, on standard output."""
    sys.stdout.writelines(f"{line}\n" for line in lines)
