"""Progress of long steps. The library reports it; only the command line listens and draws."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Listener(Protocol):
    def track(self, items: Iterable[Item], label: str, total: int | None) -> Iterable[Item]: ...


_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the progress of everything in the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Iterate over `items`, and tell the listener, if there is one."""
    listener = _listener.get()
    return items if listener is None else listener.track(items, label, total)


@contextmanager
def step(label: str) -> Iterator[None]:
    """Tell the listener of one step of unknown length, which lasts as long as the block."""
    for _ in track([None], label):
        yield
