"""Matching sample ids as different tools write them."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from heterogene.reading.names.vocabulary import Names

_FILE_ENDING = re.compile(
    r"(?i)([._]?(aligned|sortedbycoord|readspergene)|[._](out|sorted|markdup|dedup|htseq|counts?"
    r"|rna_seq|augmented_star_gene_counts|star_gene_counts|genes|results|bam|sam|cram|cel"
    r"|tsv|txt|csv|tab|sf|xlsx|gz|bz2|xz|zst|zip))$"
)
_PATIENT = Names(
    r"(bcr)?(patient|subject|donor|participant|individual|case)(id|identifier|barcode)?",
    r"cases?submitterid",
)
_BARCODE = re.compile(r"(TCGA-\w\w-\w{4}|TARGET-\d\d-\w{6})((?:-\w+)*)")


def file_stem(name: str) -> str:
    """`bams/S1.sorted.bam` as `S1`."""
    name = re.split(r"[/\\]", name)[-1]
    while (shorter := _FILE_ENDING.sub("", name)) not in (name, ""):
        name = shorter
    return name


def _loose(name: str) -> str:
    """The id without letter case, and without what R's `make.names` does to it."""
    return re.sub(r"^X(?=\d)", "", re.sub(r"[\W_]", "-", name.upper()))


def _barcode_levels(key: str) -> list[str]:
    """A barcode's shorter forms, down to the patient: aliquot, portion, vial, sample."""
    barcode = _BARCODE.fullmatch(key)
    if not barcode:
        return []
    patient = barcode.end(1)
    ends = {at for at in range(patient, len(key)) if key[at] == "-"} | {patient + 3}
    return [key[:end] for end in sorted(ends, reverse=True) if end < len(key)]


def tissue_of(sample: str) -> Literal["tumour", "normal"] | None:
    """What a TCGA or TARGET barcode says that its sample is. Types 10 to 19 are normal tissue."""
    barcode = _BARCODE.fullmatch(_keys(sample)[-1])
    sample_type = barcode and re.match(r"-(\d\d)", barcode[2])
    if not sample_type:
        return None
    return "normal" if sample_type[1].startswith("1") else "tumour"


def names_patients(column: str) -> bool:
    return column in _PATIENT


def patient_of(sample: str) -> str | None:
    """The patient's part of a TCGA or TARGET barcode."""
    barcode = _BARCODE.fullmatch(_keys(sample)[-1])
    return barcode[1] if barcode else None


def _keys(name: str) -> list[str]:
    has_ending = _FILE_ENDING.search(name)
    return [_loose(name), _loose(file_stem(name))] if has_ending else [_loose(name)]


def _unambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The pairs whose key leads to one value only."""
    values: dict[str, set[str]] = {}
    for key, value in pairs:
        values.setdefault(key, set()).add(value)
    return {key: found.pop() for key, found in values.items() if len(found) == 1}


def match_ids(wanted: Sequence[str], available: Iterable[str]) -> dict[str, str]:
    """The available id for each wanted one that has exactly one.

    An id matches as typed; else without case, punctuation and file endings; else as a longer or
    shorter form of a TCGA barcode.
    """
    known = dict.fromkeys(filter(None, available))
    matches = {name: name for name in wanted if name in known}
    rest = [name for name in wanted if name and name not in matches]
    if not rest:
        return matches
    keys = {name: _keys(name) for name in known}
    by_key = _unambiguous((key, name) for name in known for key in keys[name])
    by_level = _unambiguous(
        (level, name) for name in known for level in _barcode_levels(keys[name][-1])
    )
    loose, related = {}, {}
    for name in rest:
        own = _keys(name)
        if found := next(filter(None, map(by_key.get, own)), None):
            loose[name] = found
        elif found := next(filter(None, map(by_key.get, _barcode_levels(own[-1]))), None) or (
            by_level.get(own[-1])
        ):
            related[name] = found
    # `a1` and `A1` are two samples, and only one of them can be the table's `A1`.
    claims = _unambiguous((found, name) for name, found in (loose | matches).items())
    return matches | {name: found for name, found in loose.items() if found in claims} | related
