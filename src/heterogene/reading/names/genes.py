"""Matching genes by symbol, Ensembl id or alias."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from heterogene.cohort import Aliases
from heterogene.core.wording import counted, examples
from heterogene.reading.text.numbers import MISSING_NUMBER

_VERSIONED = re.compile(r"(ENS[A-Z]*\d{6,}|[NX][MR]_\d+)\.\d+")
# TCGA's legacy files write `TP53|7157`, and DepMap `TP53 (7157)`.
_COMPOSITE = re.compile(r"(\S+?)(?:\|(\S+)| \((\S+)\))")
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|sept|oct|nov|dec"
_DATE = re.compile(
    rf"\d\d?[-./ ]+({_MONTH})([-./ ]+\d+)?|({_MONTH})[-/ ]\d\d"
    r"|\d{4}-\d\d-\d\d([ T][\d:]+)?|\d\d?[/.]\d\d?[/.](\d\d|\d{4})",
    re.IGNORECASE,
)
_DATE_STEMS = {"sep": ("SEPT", "SEPTIN"), "mar": ("MARCH", "MARCHF"), "dec": ("DEC", "DELEC")}


def date_like(genes: Iterable[str]) -> list[str]:
    """The names that look like what a spreadsheet makes of SEPT2 or MARCH1."""
    return [gene for gene in genes if _DATE.fullmatch(gene)]


def before_date(name: str) -> list[str]:
    """The human symbols, old and current, that a spreadsheet would have turned into `name`."""
    date = re.fullmatch(r"(\d\d?)-(sep|mar|dec)|(sep|mar|dec)-(\d\d)", name.lower())
    if not date:
        return []
    month, number = date[2] or date[3], int(date[1] or date[4])
    if (month, number) == ("sep", 15):
        return ["SEP15", "SELENOF"]
    # Two genes each became 1-Mar and 2-Mar, and nothing tells them apart.
    if month == "mar" and number < 3:
        return []
    return [f"{stem}{number}" for stem in _DATE_STEMS[month]]


def split_names(cell: str) -> list[str]:
    """The names in an annotation's cell. It may list several, and 0 is no Entrez id."""
    names = [name.strip() for name in cell.replace("///", ";").split(";")]
    if cell.endswith(".0") and cell[:-2].isdecimal():
        names = [cell[:-2]]  # pandas saves a column of Entrez ids with gaps as floats.
    return [
        name for name in names if name.lower() not in MISSING_NUMBER and name not in ("0", "---")
    ]


def _key(name: str) -> str:
    """The name without letter case, an id's version, or R's dots for hyphens."""
    name = name.strip().upper()
    versioned = _VERSIONED.fullmatch(name)
    return versioned[1] if versioned else name.replace(".", "-")


def _parts(name: str) -> list[str]:
    composite = _COMPOSITE.fullmatch(name)
    return [part for part in composite.groups() if part and part != "?"] if composite else []


@dataclass(frozen=True)
class GeneMatch:
    """`found` maps each wanted name to the gene it stands for; `missing` lists the others."""

    found: dict[str, str]
    missing: tuple[str, ...]

    @property
    def genes(self) -> list[str]:
        """The matched genes under their available names, each once."""
        return list(dict.fromkeys(self.found.values()))

    @property
    def coverage(self) -> float:
        return len(self.found) / max(len(self.found) + len(self.missing), 1)

    def describe(self) -> str:
        wanted = counted(len(self.found) + len(self.missing), "gene")
        absent = f" Not found: {examples(self.missing)}." if self.missing else ""
        return f"Found {len(self.found):,} of {wanted} ({self.coverage:.0%}).{absent}"


class GeneIndex:
    """Finds genes among `available`. An alias works in both directions."""

    def __init__(self, available: Iterable[str], aliases: Aliases | None = None) -> None:
        self._exact = dict.fromkeys(available)
        self._linked: dict[str, list[str]] = {}
        for name, others in (aliases or {}).items():
            for other in others:
                self._linked.setdefault(_key(name), []).append(_key(other))
                self._linked.setdefault(_key(other), []).append(_key(name))
        self._by_key: dict[str, str] = {}
        self._by_alias: dict[str, str] = {}
        for gene in self._exact:
            self._by_key.setdefault(_key(gene), gene)
            for key in self._other_keys(gene):
                self._by_alias.setdefault(key, gene)

    def _other_keys(self, name: str) -> list[str]:
        return [*map(_key, _parts(name)), *self._linked.get(_key(name), ())]

    def find(self, name: str) -> str | None:
        """The gene called `name`: exactly, else loosely, else by an alias. The first one wins."""
        if name in self._exact:
            return name
        others = self._other_keys(name)
        candidates = [self._by_key.get(_key(name)), self._by_alias.get(_key(name))]
        candidates += [*map(self._by_key.get, others), *map(self._by_alias.get, others)]
        return next(filter(None, candidates), None)

    def match(self, wanted: Iterable[str]) -> GeneMatch:
        matches = {name: self.find(name) for name in wanted}
        return GeneMatch(
            found={name: gene for name, gene in matches.items() if gene is not None},
            missing=tuple(name for name, gene in matches.items() if gene is None),
        )
