"""Warnings that a limit, and not the data, ended a fit. Only a fit that is kept gives them."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sklearn.exceptions import ConvergenceWarning

_is_trial: ContextVar[bool] = ContextVar("is_trial", default=False)


@contextmanager
def as_trial() -> Iterator[None]:
    """Fits in the block are not the user's result, and keep quiet. Other threads are not told."""
    token = _is_trial.set(True)
    try:
        yield
    finally:
        _is_trial.reset(token)


def warn_unfinished(message: str) -> None:
    """A `ConvergenceWarning`, at the caller of the function that calls this one."""
    if not _is_trial.get():
        warnings.warn(message, ConvergenceWarning, stacklevel=3)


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
