"""The Broad Institute's GCT 1.2 and 1.3 matrices, and CLS class files."""

import re
from dataclasses import replace
from itertools import islice

from heterogene.core.wording import quoted
from heterogene.errors import InputError
from heterogene.reading.limits import check_shape
from heterogene.reading.matrices.columns import unique_names
from heterogene.reading.matrices.delimited import read_table
from heterogene.reading.matrices.matrix import Details, Matrix
from heterogene.reading.text.files import Decimal
from heterogene.reading.text.grid import Grid, Row

_NULL = "-666"  # What the Connectivity Map writes for a missing annotation.
_CLS = re.compile(rb"\s*(\d{1,9}[ \t]+\d{1,9}[ \t]+1\s*\n#|#numeric\s*\n)", re.IGNORECASE)


def is_gct(head: list[Row]) -> bool:
    return bool(re.fullmatch(r"#1[.,][23]", head[0].cells[0]))


def _without_nulls(details: Details) -> Details:
    return {
        name: ["" if cell == _NULL else cell for cell in cells] for name, cells in details.items()
    }


def read_gct(grid: Grid, decimal: Decimal | None) -> Matrix:
    """Line 2 counts the genes and samples, and in version 1.3 the annotations of each."""
    rows = grid.rows()
    version, sizes, header = (next(rows, None) for _ in range(3))
    counts = " ".join(sizes.filled).split() if sizes else []
    if not (version and header and len(counts) in (2, 4) and all(map(_is_count, counts))):
        raise InputError("A GCT file has its sizes on line 2 and its header on line 3.")
    genes, samples, gene_details, sample_details = [*map(int, counts), 1, 0][:4]
    check_shape(genes, samples)
    names = header.cells[: header.extent]
    first = 1 + gene_details
    if len(names) != first + samples:
        raise InputError(
            f"Line 2 announces {samples:,} samples, and the header has {len(names) - first:,}."
        )
    annotations = list(islice(rows, sample_details))
    start = [header, *annotations][-1].end
    head = grid.head(start) if grid.text[start : start + 1000].strip() else []
    matrix = read_table(grid, ["id", *names[1:]], head, decimal, details=range(first))
    found = sum(map(bool, matrix.row_ids))
    if found != genes:
        cause = "The file is truncated." if found < genes else "Correct line 2."
        raise InputError(f"Line 2 announces {genes:,} genes, and there are {found:,}. {cause}")
    labels = unique_names([row.cells[0] for row in annotations])
    details = dict(zip(labels, (row.padded(len(names)) for row in annotations), strict=True))
    return replace(
        matrix.described(names, _without_nulls(details)),
        format=f"GCT 1.{version.cells[0][-1]}",
        samples_in="columns",
        row_details=_without_nulls(matrix.row_details),
    )


def _is_count(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 20


def is_cls(text: bytes) -> bool:
    return bool(_CLS.match(text[:1000]))


def read_cls(text: bytes) -> tuple[Details, tuple[str, ...]]:
    """The classes or continuous profiles of the samples in the matrix's order, and any warning."""
    first, *lines = [line.strip() for line in text.decode().split("\n") if line.strip()]
    if first.startswith("#"):
        names = unique_names([line.lstrip("# ") for line in lines[::2]])
        profiles = [line.split() for line in lines[1::2]]
        if len(names) != len(profiles) or len(set(map(len, profiles))) != 1:
            raise InputError("A numeric CLS file has a name and a full line of values per profile.")
        return dict(zip(names, profiles, strict=True)), ()
    samples, classes = map(int, first.split()[:2])
    names, labels = lines[0].lstrip("#").split(), " ".join(lines[1:]).split()
    used = list(dict.fromkeys(labels))
    if len(labels) != samples or len(names) != classes or len(used) > classes:
        raise InputError(
            f"Line 1 announces {samples:,} samples in {classes:,} classes, and the file has "
            f"{len(labels):,} labels, {len(used):,} of them different, and {len(names):,} names."
        )
    codes = list(map(str, range(classes)))
    if set(used) <= set(names):
        return {"class": labels}, ()
    # GenePattern's labels 0, 1, ... index the names. Any others take them in order of appearance.
    name_of = dict(zip(codes if set(used) <= set(codes) else used, names, strict=False))
    details = {"class": [name_of[label] for label in labels]}
    if [name_of[label] for label in used] == names[: len(used)]:
        return details, ()
    return details, (
        f"The CLS file can be read in two ways. As in GenePattern, 0 was taken for its first name, "
        f"so the first sample is {quoted(name_of[labels[0]])}. GSEA would call that sample "
        f"{quoted(names[0])}. To settle it, write the names in place of the numbers.",
    )
