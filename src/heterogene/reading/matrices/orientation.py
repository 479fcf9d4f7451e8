"""Decides whether a table's samples are its rows or its columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from heterogene.core.arrays import spread
from heterogene.core.wording import quoted
from heterogene.errors import InputError
from heterogene.reading.matrices.matrix import Axis, Matrix
from heterogene.reading.names import vocabulary
from heterogene.reading.names.samples import match_ids

_SAMPLE_LIKE = re.compile(
    r"(?i)(TCGA|TARGET|GTEX|ACH|MB)[-._]\w+([-._]\w+)*|(GSM|[SED]R[RXS]|SAMN)\d+.*"
    r"|(.*[-_:])?[ACGT]{12,}([-._]\d+)?|.*\.(bam|cel)(\.gz)?"
    r"|(s|sample|patient|pt|subject|case|donor|cell|tumou?r|normal|control)[-._ ]?\d+"
)
_GENE_LIKE = re.compile(
    r"(?i)ENS[A-Z]*[GTP]\d{6,}.*|.*_at|ILMN_\d+|A_\d\d_P\d+|cg\d{8}|[NX][MR]_\d+.*"
    r"|(hsa|mmu)[-.](mir|let).*|(g|gene|probe|feature)[-._ ]?\d+"
)
# Large families and famous genes: a list of symbols of any length has a few, and samples have none.
_SYMBOL_LIKE = re.compile(
    r"(?i)((ZNF|RP[LS]|SLC|TMEM|KRT|CXCL|CCL|CDK|CDKN|MAPK|CASP|MMP|COL|CYP|ABC[A-G]|HOX[A-D]"
    r"|FOX[A-P]|SOX|WNT|CCN[A-E]|LINC|BRCA|GATA|ERBB)\d+[A-Z]?\d*|C\d+orf\d+|HLA[-.]\w+|TP53|EGFR"
    r"|MYC|PTEN|KRAS|ESR1|GAPDH|ACTB|MDM2|BCL2|MKI67|A1BG|A2M|AKT1|VIM|RB1|BAX|ATM)"
    r"(\|\d+| \(\d+\))?"
)
_PROBED_IDS = 2000
_MANY_ROWS = 5000
_MOST_SAMPLES_A_GENE = 30


@dataclass(frozen=True)
class Orientation:
    samples_in: Axis
    reason: str


def _sampleness(ids: Sequence[str]) -> int:
    """1 if the ids look like samples, -1 if like genes, else 0."""
    ids = spread(ids, _PROBED_IDS)
    genes, symbols, samples = (
        sum(bool(pattern.fullmatch(name)) for name in ids)
        for pattern in (_GENE_LIKE, _SYMBOL_LIKE, _SAMPLE_LIKE)
    )
    if 2 * samples > len(ids):
        return 1
    return -1 if 2 * genes > len(ids) or symbols >= max(2, len(ids) / 100) else 0


def _by_clinical_ids(matrix: Matrix, clinical_ids: Collection[str]) -> Orientation | None:
    if not len(clinical_ids):
        return None
    rows, columns = (
        len(match_ids(ids, clinical_ids)) / max(len(ids), 1)
        for ids in (spread(matrix.row_ids, _PROBED_IDS), spread(matrix.column_ids, _PROBED_IDS))
    )
    # Numbers can be the ids of both samples and genes, so a few matches show nothing.
    if max(rows, columns) < 0.2 or min(rows, columns) > max(rows, columns) / 2:
        return None
    axis: Axis = "rows" if rows > columns else "columns"
    return Orientation(axis, f"the ids of the {axis} match the clinical table")


def _ambiguous(doubt: str) -> InputError:
    return InputError(f"{doubt} Set --samples-in rows or --samples-in columns.")


def _by_names(matrix: Matrix, usual: Axis) -> Orientation | None:
    rows, columns = _sampleness(matrix.row_ids), _sampleness(matrix.column_ids)
    corner, heads_samples = quoted(matrix.corner), matrix.corner in vocabulary.SAMPLE_OR_PATIENT_ID
    height, width = matrix.values.shape
    # Groups of samples are often called G1, G2 and so on, so the header outranks such ids.
    if matrix.corner in vocabulary.GENE_ID and rows <= 0:
        return Orientation("columns", f"the row ids are headed {corner}")
    if rows != columns:
        axis: Axis = "rows" if rows > columns else "columns"
        other = "columns" if axis == "rows" else "rows"
        if max(rows, columns) > 0:
            return Orientation(axis, f"the ids of the {axis} look like samples")
        samples, genes = (height, width) if axis == "rows" else (width, height)
        # Samples too can be called G1 or, after a knock-out, SOX2.
        if axis != usual and samples > _MOST_SAMPLES_A_GENE * genes and not heads_samples:
            raise _ambiguous(f"The {other} are named like genes, but are few enough to be samples.")
        return Orientation(axis, f"the ids of the {other} look like genes")
    if not heads_samples:
        return None
    # UCSC Xena's hubs write `sample` above their column of genes.
    if height > max(_MANY_ROWS, width) and vocabulary.plain(matrix.corner) == "sample":
        raise _ambiguous(f"The {height:,} rows are headed {corner}, and could be samples or genes.")
    return Orientation("rows", f"the row ids are headed {corner}")


def choose_orientation(
    matrix: Matrix, asked: Axis | None, clinical_ids: Collection[str], usual: Axis
) -> Orientation:
    """The first of: what was `asked`, the format, the clinical ids, the names, what is `usual`."""
    if asked is not None:
        if asked not in ("rows", "columns"):
            raise InputError(f"--samples-in is rows or columns, not {asked!r}.")
        return Orientation(asked, "--samples-in says so")
    if matrix.samples_in is not None:
        return Orientation(matrix.samples_in, "the format says so")
    return (
        _by_clinical_ids(matrix, clinical_ids)
        or _by_names(matrix, usual)
        or Orientation(usual, "that is the default; if it is wrong, set --samples-in")
    )
