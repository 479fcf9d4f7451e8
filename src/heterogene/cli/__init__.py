"""The `heterogene` command."""

import io
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cyclopts import CycloptsError, UnusedCliTokensError

from heterogene.cli.commands import app
from heterogene.errors import InputError

REFUSED = 2


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with _cleaning_up_when_terminated():
            app(arguments, print_error=False, exit_on_error=False)
    except UnusedCliTokensError as error:
        return _stop(f"error: {error} A clinical table follows --clinical; see --help.", REFUSED)
    except (InputError, CycloptsError) as error:
        return _stop(f"error: {error}", REFUSED)
    except MemoryError:
        return _stop("error: Out of memory. Use fewer samples, genes or --jobs.", REFUSED)
    except KeyboardInterrupt:
        return _stop("interrupted", 128 + signal.SIGINT)
    return 0


def _stop(message: str, status: int) -> int:
    sys.stderr.write(f"heterogene: {' '.join(message.split(chr(10)))}\n")
    return status


@contextmanager
def _cleaning_up_when_terminated() -> Iterator[None]:
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
