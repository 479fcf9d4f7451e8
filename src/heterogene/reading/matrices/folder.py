"""A folder with a file of counts for each sample, as from HTSeq, STAR or the GDC."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from heterogene.core.arrays import Floats
from heterogene.core.progress import track
from heterogene.core.wording import counted, examples, quoted
from heterogene.errors import InputError
from heterogene.reading.limits import check_shape
from heterogene.reading.matrices.columns import unique_names
from heterogene.reading.matrices.matrix import Matrix
from heterogene.reading.names import vocabulary
from heterogene.reading.names.samples import file_stem
from heterogene.reading.text.files import Options, naming, read_bytes
from heterogene.reading.text.grid import Grid

_SHEET = re.compile(r"(?i).*sample_?sheet.*")
# The names that tools give to a sample's counts. Genes come before transcripts.
_TOOL_FILES = [
    re.compile(rf"(?i)(.*?)[._-]?{ending}(\.(gz|bz2|xz|zst|zip))?")
    for ending in (
        r"(rna_seq\.)?(augmented_)?star_gene_counts\.tsv",
        r"genes\.results",
        r"(?<![^._-])quant\.genes\.sf",
        r"ReadsPerGene\.out\.tab",
        r"htseq\.counts",
        r"(?<![^._-])quant\.sf",
        r"(?<![^._-])abundance\.tsv",
        r"isoforms\.results",
    )
]
_NOT_COUNTS = re.compile(
    r"(?i)([._~]|manifest|gdc_manifest|annotations|readme|clinical|metadata|samples\.|thumbs\.db).*"
    r"|.*\.(summary|parcel|log|md|json|[bs]am|cram|bai|html|pdf|png|ini|h5|bw|g[tf]f3?|f(ast)?[qa])"
    r"(\.gz)?"
)


def folder_files(folder: Path, depth: int = 2) -> list[Path]:
    """The files in `folder` and in the folders inside, without those known to hold no counts."""
    # A link can lead back up, or to a folder that is there already.
    seen = {place: place for place in (folder.resolve(), *folder.resolve().parents)}
    homes = level = [folder]
    for _ in range(depth - 1):
        inside = sorted(path for home in level for path in home.glob("[!._]*/"))
        inside.sort(key=Path.is_symlink)
        level = [path for path in inside if seen.setdefault(path.resolve(), path) is path]
        homes = homes + level
    paths = sorted(path for home in homes for path in home.glob("*"))
    return [path for path in paths if path.is_file() and not _NOT_COUNTS.fullmatch(path.name)]


def _ids_in_sheets(sheets: list[Path], options: Options) -> dict[str, str]:
    """The sample id of each file name, from the GDC's sample sheets."""
    ids = {}
    for sheet in sheets:
        with naming(Path(sheet.name)):
            rows = Grid.of(read_bytes(sheet), options).rows()
            names = [vocabulary.plain(cell) for row in islice(rows, 1) for cell in row.cells]
            for row in rows:
                cells = dict(zip(names, row.cells, strict=False))
                ids[cells.get("filename", "")] = cells.get("sampleid", "").split(",")[0]
    return ids


def _tool_files(files: list[Path]) -> dict[Path, str]:
    """The files of the first tool that left any, each with what its name says of the sample."""
    for name in _TOOL_FILES:
        if found := {path: match[1] for path in files if (match := name.fullmatch(path.name))}:
            return found
    return {}


def _sample_names(stems: dict[Path, str], from_sheets: dict[str, str]) -> list[str]:
    """Named by the sample sheet, else by the file, else by the folders that tell them apart."""
    names = [file_stem(stem) for stem in stems.values()]
    if not all(names) or len(set(names)) == 1 < len(names):
        shared = set.intersection(*(set(path.parent.parts) for path in stems))
        names = [
            "_".join(part for part in path.parent.parts if part not in shared)
            or name
            or path.absolute().parent.name
            for path, name in zip(stems, names, strict=True)
        ]
    return [from_sheets.get(path.name) or name for path, name in zip(stems, names, strict=True)]


def _number_aliquots(matrix: Matrix) -> Matrix:
    """A number after the barcode tells a sample's files apart, and it still joins its patient."""
    repeated = [name for name, count in Counter(matrix.column_ids).items() if count > 1]
    if not repeated:
        return matrix
    return replace(matrix, column_ids=unique_names(matrix.column_ids, "{}-{}")).warning(
        f"The sample sheet has several files (aliquots) of {examples(repeated)}. Each is a column, "
        f"as in {quoted(repeated[0] + '-2')}. To keep one, remove the others from the folder."
    )


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _is_one_sample(matrix: Matrix) -> bool:
    return len(set(matrix.column_ids)) == 1


def _counts_in_order(matrix: Matrix, first: Matrix) -> Floats:
    """The values of `matrix`, with its genes in the order of `first`."""
    if len(matrix.column_ids) != len(first.column_ids) or not _is_one_sample(matrix):
        raise InputError(
            f"It has {counted(len(matrix.column_ids), 'column')} of numbers. In a folder, each "
            "file holds one sample, counted alike. To read a matrix, give the file itself."
        )
    if matrix.is_counts != first.is_counts and matrix.format != first.format:
        raise InputError(
            f"It holds {matrix.format}, and the files before it {first.format}. Keep one kind."
        )
    if matrix.row_ids == first.row_ids:
        return matrix.values.copy()
    position = {gene: at for at, gene in enumerate(matrix.row_ids)}
    if differing := sorted(position.keys() ^ set(first.row_ids)):
        raise InputError(
            f"Its genes differ from those of the files before it ({examples(differing, 3)}). "
            "A file is truncated, or was counted with another annotation."
        )
    return matrix.values[[position[gene] for gene in first.row_ids]]


def _is_something_else(path: Path, first: Matrix) -> bool:
    """Whether a file that did not fit is a log or the like, and not a sample's damaged counts."""
    data = read_bytes(path)
    genes = "|".join(map(re.escape, first.row_ids[:20]))
    return bool(data.strip()) and not re.search(rf'(?m)^"?({genes})\b'.encode(), data)


def _read_samples(
    folder: Path, files: list[Path], read_file: Callable[[Path], Matrix], are_known: bool
) -> tuple[Matrix, dict[Path, Floats]]:
    """The first sample's matrix, and each file's values. Only unknown files are passed over."""
    first, counts, failures, tables = None, {}, {}, []
    for path in track(files, "Reading", len(files)):
        try:
            with naming(path.relative_to(folder)):
                matrix = read_file(path)
                if not (are_known or _is_one_sample(matrix)):
                    tables.append(path)
                    continue
                counts[path] = _counts_in_order(matrix, first or matrix)
        except InputError as error:
            if are_known:
                raise
            failures[path] = error
            continue
        first = first or matrix
        check_shape(len(first.row_ids), len(files) * len(first.column_ids))
    if first is None:
        names = examples(path.relative_to(folder) for path in tables)
        refusal = InputError(f"The folder holds no file for each sample. Give one of {names}.")
        raise refusal if tables else next(iter(failures.values()))
    endings = set(map(_ending, counts))
    for path, failure in failures.items():
        with naming(path.relative_to(folder)):
            is_damaged = _ending(path) in endings and not _is_something_else(path, first)
        if is_damaged:
            raise failure
    return first, counts


def _failed_runs(files: list[Path], read: list[Path]) -> list[str]:
    """The folders that have the same other outputs as those of the samples, but no counts."""
    homes = {path.parent for path in read}
    usual = {path.name for path in files if path.parent in homes}
    beside = {home.parent for home in homes}
    failed = {path.parent for path in files if path.name in usual} - homes
    return sorted(home.name for home in failed if home.parent in beside)


def read_folder(
    folder: Path, options: Options, read_file: Callable[[Path], Matrix]
) -> tuple[Matrix, list[Path]]:
    """The matrix of all the samples, and the files that it came from."""
    deep = folder_files(folder, depth=4)
    sheets = [path for path in folder_files(folder) if _SHEET.fullmatch(path.name)]
    known = _tool_files(deep)
    files = list(known) or [path for path in folder_files(folder) if path not in sheets]
    if not files:
        raise InputError("The folder holds no files of counts.")
    if any(path.name.startswith("data_clinical") for path in files):
        raise InputError(
            "This is a cBioPortal study. Give its expression file (data_mrna… or "
            "data_expression…), and each data_clinical file with --clinical."
        )
    if len(files) == 1 and not known and not _is_one_sample(only := read_file(files[0])):
        return only, files
    # The first sample sets the genes, so it should be of the commonest kind of file.
    endings = Counter(map(_ending, files))
    files.sort(key=lambda path: -endings[_ending(path)])
    first, counts = _read_samples(folder, files, read_file, bool(known))
    paths = sorted(counts)
    from_sheets = _ids_in_sheets(sheets, options)
    names = _sample_names({path: known.get(path, path.name) for path in paths}, from_sheets)
    matrix = replace(
        first,
        values=np.vstack([counts.pop(path).T for path in paths]).T,
        column_ids=[name for name in names for _ in first.column_ids],
        column_details={},
        format=f"folder of {first.format}",
        samples_in="columns",
    )
    if from_sheets and len(first.column_ids) == 1:
        matrix = _number_aliquots(matrix)
    if known:
        kind = "*" * bool(known[paths[0]]) + paths[0].name.removeprefix(known[paths[0]])
        matrix = matrix.noting(f"Read the files {quoted(kind)}.")
    if skipped := sorted(path.name for path in set(files) - set(paths)):
        matrix = matrix.warning(f"Left out files that are not one sample's: {examples(skipped)}.")
    if failed := _failed_runs(deep, paths):
        matrix = matrix.warning(f"These samples' folders hold no counts: {examples(failed)}.")
    return matrix, paths + sheets
