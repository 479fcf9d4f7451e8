"""When iterations stop, and warnings that a limit ended them. Only a kept fit gives those."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from sklearn.exceptions import ConvergenceWarning

State = TypeVar("State")

_is_trial: ContextVar[bool] = ContextVar("is_trial", default=False)
_unfinished: ContextVar[list[str] | None] = ContextVar("unfinished", default=None)


@contextmanager
def as_trial() -> Iterator[None]:
    """Fits in the block are not the user's result, and keep quiet. Other threads are not told."""
    token = _is_trial.set(True)
    try:
        yield
    finally:
        _is_trial.reset(token)


@contextmanager
def as_result() -> Iterator[None]:
    """The block makes the user's result: all that stops at a cap in it goes into one warning."""
    messages: list[str] = []
    token = _unfinished.set(messages)
    try:
        yield
    finally:
        _unfinished.reset(token)
    if messages:
        warn_unfinished(" ".join(dict.fromkeys(messages)))


def warn_unfinished(message: str) -> None:
    """A `ConvergenceWarning`, or a part of that of `as_result`."""
    if _is_trial.get():
        return
    if (messages := _unfinished.get()) is None:
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    else:
        messages.append(message)


def capped(max_steps: int, name: str) -> Iterator[int]:
    """Count from 1, for a loop that breaks when it is done. If it never does, `as_result` says so.

    A loop that is cut short by design, as a start is, takes a plain `range`.
    """
    yield from range(1, max_steps + 1)
    note_cap(max_steps, name)


def note_cap(max_steps: int, name: str) -> None:
    """Outside `as_result` this is quiet, as the fit is one of a search's many."""
    if _unfinished.get() is not None:
        warn_unfinished(f"{name} did not converge in {max_steps:,} steps.")


def run_em(
    fits: Iterator[State], has_settled: Callable[[State, State], bool], steps: Iterable[int]
) -> State:
    """The first of the successive `fits` that has settled since the one before, or the last."""
    previous = None
    for _, fit in zip(steps, fits, strict=False):
        if previous is not None and has_settled(previous, fit):
            break
        previous = fit
    return fit


def warn_if_limited(things: str, limit: int, data_want_more: Callable[[], bool]) -> None:
    """Warn if `max_clusters` or `max_subgroups` hid some. Finding that out is a trial itself."""
    if _is_trial.get():
        return
    with as_trial():
        is_limited = data_want_more()
    if is_limited:
        warnings.warn(
            f"The limit on the number of {things}, {limit}, allowed no more, but the data support "
            f"more. Raise --max-{things} (max_{things} in Python).",
            stacklevel=3,
        )
