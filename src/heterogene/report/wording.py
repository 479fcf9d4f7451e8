"""Counts, lists and labels in plain words."""

from collections.abc import Iterable

from heterogene.findings import Findings
from heterogene.plots import style
from heterogene.report.blocks import Cell

SIGNIFICANT = 0.05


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


def level_cell(findings: Findings, partition: str, level: int) -> Cell:
    return Cell(style.level_name(partition, level), style.level_colour(findings, partition, level))
