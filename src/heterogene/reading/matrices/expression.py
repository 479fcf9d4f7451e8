"""An expression matrix, and how it was read."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from heterogene.cohort import COUNTS, Aliases, Cohort
from heterogene.core.arrays import Floats
from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.reading.matrices import intruders
from heterogene.reading.matrices.columns import unique_names
from heterogene.reading.matrices.matrix import Axis, Details, Matrix, as_text
from heterogene.reading.matrices.measures import with_one_measure
from heterogene.reading.matrices.orientation import Orientation
from heterogene.reading.names import vocabulary
from heterogene.reading.names.genes import before_date, date_like, split_names
from heterogene.reading.names.samples import match_ids
from heterogene.reading.names.vocabulary import plain
from heterogene.reading.text.numbers import MISSING

_LARGEST_LOG = 30
_NOT_SAMPLES = {
    intruders.group_summaries: "means or other summaries of several samples, and left them out.",
    intruders.gene_annotations: "annotations of the genes: they are neither named nor valued like "
    "the samples. To keep one, name it like the samples.",
}


@dataclass(frozen=True)
class Expression:
    """`values` (samples × genes, as in the file) and all else that the file tells.

    `notes` say how it was read, and `warnings` what the user should check. `aliases` are the
    other names of each gene. `clinical` holds the file's own annotations of the samples, as text.
    """

    values: pd.DataFrame
    format: str
    samples_in: Axis
    orientation_reason: str
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    aliases: dict[str, tuple[str, ...]]
    clinical: pd.DataFrame | None
    files: tuple[Path, ...]

    @property
    def is_counts(self) -> bool | None:
        """Whether the values are counts of reads; None if the format does not say."""
        said: bool | None = self.values.attrs.get(COUNTS)
        return said

    def cohort(self, annotations: pd.DataFrame | None = None) -> Cohort:
        return Cohort.of(self.values, aliases=self.aliases, annotations=annotations)

    def subset(self, ids: Iterable[object]) -> Self:
        """The samples that `ids` name, in the matrix's order. A TCGA patient names theirs."""
        wanted = list(dict.fromkeys(as_text(pd.Index(list(ids), dtype=object))))
        samples = list(self.values.index)
        matches = match_ids(samples, wanted)
        if not matches:
            raise InputError(
                f"None of the listed samples ({examples(wanted, 3)}) is in the matrix, which has "
                f"{examples(samples, 3)}."
            )
        kept, used = self.values.index.isin(list(matches)), set(matches.values())
        absent = [name for name in wanted if name not in used]
        warning = f"The matrix lacks {counted(len(absent), 'listed sample')}: {examples(absent)}."
        return replace(
            self,
            values=self.values.loc[kept],
            clinical=None if self.clinical is None else self.clinical.loc[kept],
            notes=(*self.notes, f"Kept {len(matches):,} of {counted(len(samples), 'sample')}."),
            warnings=(*self.warnings, warning) if absent else self.warnings,
        )

    def with_aliases(self, gene_map: Aliases) -> Self:
        """The same matrix, whose genes also answer to their names in `gene_map`."""
        aliases = dict(self.aliases)
        for name, others in gene_map.items():
            aliases[name] = tuple(dict.fromkeys((*aliases.get(name, ()), *others)))
        return replace(self, aliases=aliases)


def _alias_columns(details: Details) -> list[list[str]]:
    """The annotations that name genes. A `Description` does so only if it is not prose."""
    return [
        cells
        for name, cells in details.items()
        if name in vocabulary.GENE_ID
        or (name in vocabulary.GENE_ALIAS and 10 * sum(" " in cell for cell in cells) < len(cells))
    ]


def _name_genes(matrix: Matrix) -> Matrix:
    """Give a gene (a column) without a name its first alias."""
    repeats = Counter(gene for gene in matrix.column_ids if gene.lower() in MISSING)
    blanks = {"", *(name for name, count in repeats.items() if count > 1)}
    columns = _alias_columns(matrix.column_details)
    genes, renamed = list(matrix.column_ids), 0
    for at, gene in enumerate(genes):
        if gene in blanks:
            genes[at] = next((name for cells in columns for name in split_names(cells[at])), "")
            renamed += bool(genes[at])
    notes = [f"Named {counted(renamed, 'gene')} without a name by another id."] if renamed else []
    return replace(matrix, column_ids=genes).noting(*notes)


def _measured_rows(matrix: Matrix, noun: str, annotations: Iterable[int] = ()) -> Matrix:
    """Without the rows that are blank, unnamed, summaries or annotations."""
    ids = matrix.row_ids
    aside = {at for at, name in enumerate(ids) if not name or name.startswith("__")}
    aside.update(vocabulary.NOT_MEASURED.among(ids), annotations)
    if not aside:
        return matrix
    filled = [at for at in sorted(aside) if not np.isnan(matrix.values[at]).all()]
    named = [at for at in filled if ids[at]]
    details = {
        ids[at]: as_text(matrix.values[at])
        for at in named
        if ids[at] not in vocabulary.SUMMARY and not ids[at].startswith("__")
    }
    matrix = replace(matrix, column_details=matrix.column_details | details)
    if named:
        matrix = matrix.noting(f"Not read as {noun}s: {examples((ids[at] for at in named), 8)}.")
    if unnamed := len(filled) - len(named):
        matrix = matrix.warning(f"Left out {counted(unnamed, noun)} with values and no id.")
    return matrix.without_rows(aside)


def _clinical_names(genes: list[str]) -> list[int]:
    """The positions of survival columns and the like. Beside `EFS.time`, `EFS` is not the gene."""
    known = vocabulary.CLINICAL.among(genes)
    return known + [
        near
        for at in known
        for near in (at - 1, at + 1)
        if 0 <= near < len(genes) and plain(genes[at]) == plain(genes[near]) + "time"
    ]


def _without_controls(matrix: Matrix) -> Matrix:
    """Without the rows that their id or an annotation marks as controls."""
    controls = set(vocabulary.search(vocabulary.CONTROL_ID, matrix.row_ids))
    for names, mark in vocabulary.CONTROL_MARKS.items():
        for name, cells in matrix.row_details.items():
            controls.update(vocabulary.search(mark, cells) if name in names else ())
    if not 0 < len(controls) < len(matrix.row_ids):
        return matrix
    return matrix.without_rows(controls).noting(
        f"Left out {counted(len(controls), 'control')} (probes, spike-ins, decoys or "
        f"contaminants): {examples((matrix.row_ids[at] for at in sorted(controls)), 3)}."
    )


def _only_samples(matrix: Matrix) -> Matrix:
    """Without the rows of a plain table that hold a sample's other measures, or describe genes."""
    matrix = with_one_measure(matrix.transposed()).transposed()
    for find, reason in _NOT_SAMPLES.items():
        if odd := find(matrix.values, matrix.row_ids):
            names = examples((matrix.row_ids[at] for at in odd), 8)
            matrix = _measured_rows(matrix, "sample", odd).warning(f"Took {names} for {reason}")
    if main := intruders.main_family(matrix.values, matrix.row_ids):
        kept = set(main.values())
        others = (name for at, name in enumerate(matrix.row_ids) if at not in kept)
        read = (matrix.row_ids[at] for at in main.values())
        matrix = matrix.warning(
            f"Each sample has several columns, whose values differ in kind. Read "
            f"{examples(read, 2)}, and left out {examples(others, 2)}."
        )
        matrix = replace(matrix.with_rows(list(main.values())), row_ids=list(main))
    return matrix


def _could_be_counts(values: Floats) -> bool:
    """Whatever their label says, counts are not negative, and not all small fractions."""
    if np.fmin.reduce(values, axis=None) < 0:
        return False
    if np.fmax.reduce(values, axis=None) > _LARGEST_LOG:
        return True
    return bool(2 * np.count_nonzero(values > np.floor(values)) <= np.count_nonzero(values > 0))


def _aliases(genes: list[str], details: Details) -> dict[str, tuple[str, ...]]:
    aliases: dict[str, tuple[str, ...]] = {}
    for cells in _alias_columns(details):
        for gene, cell in zip(genes, cells, strict=True):
            known = aliases.get(gene, ())
            if new := [name for name in split_names(cell) if name != gene and name not in known]:
                aliases[gene] = (*known, *new)
    return aliases


def finish(matrix: Matrix, orientation: Orientation, files: Iterable[Path] = ()) -> Expression:
    """Turn `matrix` so that samples are rows, and keep only samples and genes in it."""
    if matrix.row_details and matrix.format != "AnnData":
        matrix = matrix.noting(f"Annotation columns: {examples(matrix.row_details, 8)}.")
    if orientation.samples_in == "columns":
        matrix = matrix.transposed()
    matrix = _name_genes(_measured_rows(matrix, "sample"))
    matrix = _measured_rows(matrix.transposed(), "gene", _clinical_names(matrix.column_ids))
    matrix = _without_controls(matrix).transposed()
    # A format that fixes where the samples are also keeps its annotations apart.
    if matrix.samples_in is None:
        matrix = _only_samples(matrix)
        if odd := intruders.sample_annotations(matrix.values, matrix.column_ids):
            matrix = _measured_rows(matrix.transposed(), "gene", odd).transposed()
    samples, genes = matrix.row_ids, matrix.column_ids
    if not (samples and genes):
        raise InputError(f"There are no {'genes' if samples else 'samples'} in the table.")
    if repeated := [name for name, count in Counter(samples).items() if count > 1]:
        raise InputError(
            f"Duplicate sample ids in the {orientation.samples_in}: {examples(repeated)}. Rename "
            "or remove the copies. If these are genes, set --samples-in."
        )
    aliases = _aliases(genes, matrix.column_details)
    if dates := date_like(genes):
        matrix = matrix.warning(
            f"A spreadsheet seems to have turned {counted(len(dates), 'gene name')} into dates, as "
            f"it does with SEPT2 or MARCH1: {examples(dates)}. They are kept under those names."
        )
        symbols = {date: before_date(date) for date in dates}
        aliases |= {
            date: (*aliases.get(date, ()), *names) for date, names in symbols.items() if names
        }
        # A date of unknown origin may stand for several genes, which must not be merged.
        numbered = zip(genes, unique_names(genes), strict=True)
        genes = [new if symbols.get(gene) == [] else gene for gene, new in numbered]
    index = pd.Index(samples, name="sample")
    values = pd.DataFrame(matrix.values, index, pd.Index(genes, name="gene"), copy=False)
    if matrix.is_counts is False or (matrix.is_counts and _could_be_counts(matrix.values)):
        values.attrs[COUNTS] = matrix.is_counts
    return Expression(
        values,
        matrix.format,
        orientation.samples_in,
        orientation.reason,
        matrix.notes,
        matrix.warnings,
        aliases,
        pd.DataFrame(matrix.row_details, index, dtype=object) if matrix.row_details else None,
        tuple(files),
    )
