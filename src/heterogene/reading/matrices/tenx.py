"""10x Genomics' folder: a Matrix Market file of features by barcodes, and the names of both."""

import io
import re
from pathlib import Path

import numpy as np

from heterogene.core.wording import counted
from heterogene.errors import InputError
from heterogene.reading.limits import check_shape
from heterogene.reading.matrices.frames import dense_floats
from heterogene.reading.matrices.matrix import Matrix
from heterogene.reading.text.files import Options, naming, read_bytes, refusing_damage, to_text
from heterogene.reading.text.grid import Grid

_MATRIX = re.compile(r"(?i)(.*?)(matrix)?\.mtx(\.\w+)?")
_EXPRESSION = "Gene Expression"


def is_matrix_market(path: Path) -> bool:
    return bool(_MATRIX.fullmatch(path.name)) and not path.name.startswith(".")


def _beside(matrix: Path, *kinds: str) -> Path:
    """The file of one of `kinds` that has the same prefix as `matrix`."""
    prefix = re.escape(_MATRIX.sub(r"\1", matrix.name))
    name = re.compile(rf"(?i)({prefix})?[._]?({'|'.join(kinds)})\.(tsv|txt|csv)(\.\w+)?")
    found = [path for path in sorted(matrix.parent.iterdir()) if name.fullmatch(path.name)]
    if not found:
        raise InputError(f"There is no {kinds[0]}.tsv beside the Matrix Market file.")
    return max(found, key=lambda path: len(path.name))


def tenx_files(matrix: Path) -> tuple[Path, Path, Path]:
    return matrix, _beside(matrix, "features", "genes"), _beside(matrix, "barcodes")


def _names(path: Path, options: Options) -> list[list[str]]:
    with naming(Path(path.name)):
        return [row.padded(3) for row in Grid.of(read_bytes(path), options, "\t,;").rows()]


def read_tenx(path: Path, options: Options) -> Matrix:
    from scipy.io import mminfo, mmread

    _, features_path, barcodes_path = tenx_files(path)
    features, barcodes = _names(features_path, options), _names(barcodes_path, options)
    text = to_text(read_bytes(path), options.encoding).rstrip() + b"\n"
    with refusing_damage("Matrix Market file", ValueError, OverflowError, RuntimeError):
        height, width, entries, *_ = mminfo(io.BytesIO(text))
        check_shape(height, width, 4)
        if (height, width) != (len(features), len(barcodes)):
            raise InputError(
                f"The matrix is {height:,} by {width:,}, and there are "
                f"{counted(len(features), 'feature')} and {counted(len(barcodes), 'barcode')}."
            )
        if entries > text.count(b"\n"):
            raise InputError(f"The matrix is truncated: it announces {entries:,} entries.")
        # The library reads the digits that a cell starts with, and overlooks the rest.
        start = len(re.findall(rb"(?:\s*%.*\n)*", text[: 1 << 20])[0])
        if stray := re.compile(rb"[^-+.\deE\s]").search(text, start):
            line = text.count(b"\n", 0, stray.start()) + 1
            raise InputError(f"Text among the numbers on line {line:,} of the matrix.")
        counts = mmread(io.BytesIO(text)).T
    matrix = Matrix(
        dense_floats(counts.astype(np.float32) if counts.dtype.kind in "iu" else counts).T,
        [feature[0] for feature in features],
        [barcode[0] for barcode in barcodes],
        "10x Matrix Market",
        samples_in="columns",
        row_details={"gene_name": [feature[1] for feature in features]},
        is_counts=bool((np.floor(counts.data) == counts.data).all()) or None,
    )
    genes = [at for at, feature in enumerate(features) if feature[2] == _EXPRESSION]
    if 0 < len(genes) < len(features):
        others = counted(len(features) - len(genes), "feature")
        return matrix.with_rows(genes).noting(f"Left out {others} not of type {_EXPRESSION!r}.")
    return matrix
