"""A folder with a file of counts for each sample, as from HTSeq, STAR or the GDC."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from heterogene.core.progress import track
from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.reading.limits import check_shape
from heterogene.reading.matrices.matrix import Matrix
from heterogene.reading.names import vocabulary
from heterogene.reading.names.samples import file_stem
from heterogene.reading.options import Options
from heterogene.reading.text.files import naming, read_bytes
from heterogene.reading.text.grid import Grid

_SHEET = re.compile(r"(?i).*sample_?sheet.*")
_NOT_COUNTS = re.compile(
    r"(?i)([._~]|manifest|gdc_manifest|annotations|readme|clinical|metadata|samples\.|thumbs\.db).*"
    r"|.*\.(summary|parcel|log|md|json|out\.bam|bam|bai|html|pdf|png|ini|fastq\.gz|fq\.gz)"
)


def folder_files(folder: Path) -> list[Path]:
    """The files in `folder` and, as the GDC lays them out, in the folders directly inside."""
    paths = sorted([*folder.glob("*"), *folder.glob("[!._]*/*")])
    return [path for path in paths if path.is_file() and not _NOT_COUNTS.fullmatch(path.name)]


def _ids_in_sheets(sheets: list[Path], options: Options) -> dict[str, str]:
    """The sample id of each file name, from the GDC's sample sheets."""
    ids = {}
    for sheet in sheets:
        with naming(Path(sheet.name)):
            rows = Grid.of(read_bytes(sheet), options).rows()
            names = [
                vocabulary.plain(cell) for row in [next(rows, None)] if row for cell in row.cells
            ]
            for row in rows:
                cells = dict(zip(names, row.cells, strict=False))
                ids[cells.get("filename", "")] = cells.get("sampleid", "")
    return ids


def _sample_names(paths: list[Path], from_sheets: dict[str, str]) -> list[str]:
    """Named by the sample sheet, else by the file, else by the folder that it is in."""
    stems = [file_stem(path.name) for path in paths]
    if len(set(stems)) == 1 < len(paths):
        stems = [path.parent.name for path in paths]
    return [from_sheets.get(path.name) or stem for path, stem in zip(paths, stems, strict=True)]


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _counts_in_order(matrix: Matrix, first: Matrix) -> Matrix:
    """The one sample of `matrix`, with its genes in the order of `first`."""
    if len(matrix.column_ids) != 1:
        raise InputError(
            f"It has {counted(len(matrix.column_ids), 'column')} of numbers. In a folder, each "
            "file holds one sample. To read a matrix, give the file itself."
        )
    if matrix.row_ids == first.row_ids:
        return matrix
    position = {gene: at for at, gene in enumerate(matrix.row_ids)}
    if differing := sorted(position.keys() ^ set(first.row_ids)):
        raise InputError(
            f"Its genes differ from those of the files before it ({examples(differing, 3)}). "
            "A file is truncated, or was counted with another annotation."
        )
    return matrix.with_rows([position[gene] for gene in first.row_ids])


def read_folder(
    folder: Path, options: Options, read_file: Callable[[Path], Matrix]
) -> tuple[Matrix, list[Path]]:
    """The matrix of all the samples, and the files that it came from."""
    files = folder_files(folder)
    sheets = [path for path in files if _SHEET.fullmatch(path.name)]
    files = [path for path in files if not _SHEET.fullmatch(path.name)]
    if not files:
        raise InputError("The folder holds no files of counts.")
    if any(path.name.startswith("data_clinical") for path in files):
        raise InputError(
            "This is a cBioPortal study. Give its expression file (data_mrna… or "
            "data_expression…), and each data_clinical file with --clinical."
        )
    usual = Counter(map(_ending, files)).most_common(1)[0][0]
    first, counts, skipped = None, {}, []
    for path in track(
        sorted(files, key=lambda path: _ending(path) != usual), "Reading", len(files)
    ):
        try:
            with naming(path.relative_to(folder)):
                matrix = read_file(path)
                counts[path] = _counts_in_order(matrix, first or matrix).values[:, 0].copy()
        except InputError:
            if _ending(path) == usual:
                raise
            skipped.append(path.name)
            continue
        first = first or matrix
        check_shape(len(first.row_ids), len(files))
    assert first is not None
    paths = sorted(counts)
    matrix = replace(
        first,
        values=np.stack([counts.pop(path) for path in paths]).T,
        column_ids=_sample_names(paths, _ids_in_sheets(sheets, options)),
        column_details={},
        format=f"folder of {first.format}",
        samples_in="columns",
    )
    if skipped:
        matrix = matrix.warning(f"Left out files that hold no such counts: {examples(skipped)}.")
    return matrix, paths + sheets
