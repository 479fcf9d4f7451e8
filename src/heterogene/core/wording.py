"""Counts and lists of names in messages."""

from collections.abc import Iterable
from itertools import islice

_LONGEST_NAME = 60


def counted(count: int, noun: str) -> str:
    """`1 gene`, `2,000 genes`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: object) -> str:
    """A user's text, cut to length and with control characters escaped."""
    text = str(text)
    return repr(text if len(text) <= _LONGEST_NAME else text[:_LONGEST_NAME] + "...")


def examples(names: Iterable[object], shown: int = 5) -> str:
    """The first few names, quoted."""
    first = list(islice(names, shown + 1))
    return ", ".join(map(quoted, first[:shown])) + (" and others" if len(first) > shown else "")
