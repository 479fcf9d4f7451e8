"""Matrices that are already typed: arrays, DataFrames, Parquet and AnnData."""

import io
import warnings
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from heterogene.core.arrays import Floats
from heterogene.core.wording import examples, quoted
from heterogene.errors import InputError, import_extra
from heterogene.reading.limits import check_shape, check_size
from heterogene.reading.matrices.columns import matrix_of_columns
from heterogene.reading.matrices.matrix import Matrix, as_text, frame_details
from heterogene.reading.matrices.measures import says_counts
from heterogene.reading.names import vocabulary
from heterogene.reading.text.body import Body
from heterogene.reading.text.files import Decimal, refusing_damage
from heterogene.reading.text.numbers import as_strings, choose_decimal

_NUMERIC_KINDS = "biuf"


def dense_floats(array: Any) -> Floats:
    """A dense or sparse matrix as floats: not copied if it already is, and float32 if it was."""
    is_sparse = hasattr(array, "toarray")
    if np.ma.isMaskedArray(array):
        array = np.ma.filled(array.astype(float), np.nan)
    try:
        array = array if is_sparse else np.asarray(array)
    except ValueError as error:
        raise InputError(f"The expression matrix is not rectangular: {error}") from None
    if array.ndim != 2 or array.dtype.kind not in _NUMERIC_KINDS:
        raise InputError(
            f"Expression is a matrix of numbers, and this has shape {array.shape} and type "
            f"{array.dtype}."
        )
    dtype = np.dtype(np.float32 if array.dtype == np.float32 else np.float64)
    check_shape(array.shape[0], array.shape[1], dtype.itemsize)
    array = array.astype(dtype, copy=False)
    return np.asarray(array.toarray() if is_sparse else array)


def from_array(array: Any) -> Matrix:
    """Samples and genes are named by their positions, from 0."""
    values = dense_floats(array)
    rows, columns = ([str(at) for at in range(size)] for size in values.shape)
    return Matrix(values, rows, columns, "array", samples_in="rows")


def has_own_index(frame: pd.DataFrame) -> bool:
    return frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame)))


def _labels(index: pd.Index) -> list[str]:
    return as_text(index.get_level_values(0))


def _column_names(columns: pd.Index) -> list[str]:
    """The first level, or all of them where it takes all to tell the columns apart."""
    levels = [as_text(columns.get_level_values(at)) for at in range(columns.nlevels)]
    if len(set(levels[0])) == len(columns):
        return levels[0]
    return [" ".join(parts).strip() for parts in zip(*levels, strict=True)]


def from_frame(frame: pd.DataFrame, decimal: Decimal | None, format: str = "DataFrame") -> Matrix:
    """The ids are the index, or a column if the index only counts the rows."""
    names = _column_names(frame.columns)
    corner = str(frame.index.names[0] or "")
    is_numeric = [dtype.kind in _NUMERIC_KINDS for dtype in frame.dtypes]
    indexed = has_own_index(frame)
    if not names or not len(frame):
        raise InputError("The table is empty.")
    if all(is_numeric) and (indexed or names[0] not in vocabulary.ANY_ID):
        is_plain = all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in frame.dtypes)
        values = frame.to_numpy() if is_plain else frame.to_numpy(float, na_value=np.nan)
        return Matrix(dense_floats(values), _labels(frame.index), names, format, corner=corner)
    check_shape(*frame.shape)
    names = [corner, *names]
    body = Body(np.empty((len(frame), len(names)), order="F"), {})
    for at, ((_, column), numeric) in enumerate(zip(frame.items(), is_numeric, strict=True), 1):
        if numeric:
            body.values[:, at] = column.to_numpy(float, na_value=np.nan)
        else:
            body.text[at] = as_strings(as_text(column))
    details = {0, *vocabulary.NOT_MEASURED.among(names)}
    # Without an index, the first column may be ids that look like numbers.
    numbers = [body.text[at] for at in body.text if at not in details and (indexed or at > 1)]
    body.text[0] = as_strings(_labels(frame.index))
    matrix = matrix_of_columns(
        names, body, decimal or choose_decimal(numbers, "\t"), format, details
    )
    own_details = {name: cells for name, cells in matrix.row_details.items() if name != "column 1"}
    return replace(matrix, row_details=own_details)


def read_parquet(data: bytes) -> pd.DataFrame:
    from pyarrow import parquet

    errors = (pa.ArrowException, OSError, ValueError, LookupError, TypeError)
    with refusing_damage("Parquet file", *errors):
        file = parquet.ParquetFile(pa.BufferReader(data))
        groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
        rows = max(file.metadata.num_rows, sum(group.num_rows for group in groups))
        check_shape(rows, file.metadata.num_columns)
        claimed = sum(group.total_byte_size for group in groups)
        check_size(max(claimed, rows * file.metadata.num_columns), len(data))
        return file.read().to_pandas()


def from_anndata(annotated: Any, layer: str | None = None) -> Matrix:
    """`X`, or `layer`, which may be `raw`."""
    layers, raw = getattr(annotated, "layers", {}), getattr(annotated, "raw", None)
    others = [*filter(None, layers), *["raw"] * (raw is not None)]
    if layer in others and layer in layers:
        array, genes = layers[layer], annotated.var
    elif layer in others:
        array, genes = annotated.raw.X, annotated.raw.var
    else:
        array, genes = annotated.X if layer in (None, "X") else None, annotated.var
    if array is None:
        fix = f"Set --anndata-layer to one of {examples(others, 20)}." if others else ""
        raise InputError(f"The AnnData has no {quoted(layer or 'X')}. {fix or 'It has no layers.'}")
    if hasattr(array, "to_memory"):
        array = array.to_memory()
    if hasattr(array, "check_format"):
        with refusing_damage("sparse matrix", ValueError):
            array.check_format(full_check=True)
    if array.shape != (len(annotated.obs), len(genes)):
        raise InputError("The AnnData is damaged: its matrix does not fit its obs and var.")
    matrix = Matrix(
        dense_floats(array),
        as_text(annotated.obs.index),
        as_text(genes.index),
        "AnnData",
        samples_in="rows",
        row_details=frame_details(annotated.obs),
        column_details=frame_details(genes),
        is_counts=says_counts(layer or ""),
    )
    if layer is None and others:
        return matrix.noting(f"Read X. --anndata-layer chooses another: {examples(others)}.")
    return matrix.noting(f"Read {quoted(layer)} of the AnnData.") if layer else matrix


def read_h5ad(data: bytes, layer: str | None = None) -> Any:
    """What `from_anndata` needs of the file to read `layer`. Other matrices stay unread."""
    anndata, h5py = (
        import_extra(module, extra="anndata", purpose="Reading .h5ad")
        for module in ("anndata", "h5py")
    )
    # The libraries raise errors of every type for a damaged file.
    with (
        refusing_damage("HDF5 file", Exception),
        warnings.catch_warnings(action="ignore"),
        h5py.File(io.BytesIO(data)) as file,
    ):
        if "obs" not in file or "var" not in file:
            raise InputError(
                "This HDF5 file is not AnnData. For 10x Genomics or kallisto, give the folder."
            )
        # Files from before anndata 0.8 can only be read whole.
        is_old = "encoding-type" not in file.attrs
        layers = list(file.get("layers", ()))
        stored = [f"layers/{layer}"] if layer in layers else ["raw/X", "raw/var"]
        parts = ["obs", "var", *(["X"] if layer in (None, "X") else stored)]
        sizes: list[int] = []
        file.visititems(
            lambda name, item: sizes.append(
                getattr(item, "nbytes", 0) * (is_old or name.startswith(tuple(parts)))
            )
        )
        check_size(sum(sizes), len(data))
        if is_old:
            return anndata.read_h5ad(io.BytesIO(data))
        read = {name: anndata.io.read_elem(file[name]) for name in parts if name in file}
        raw = SimpleNamespace(X=read.get("raw/X"), var=read.get("raw/var"))
        return SimpleNamespace(
            **{name: read.get(name) for name in ("X", "obs", "var")},
            layers={name: read.get(f"layers/{name}") for name in layers},
            raw=raw if "raw/X" in file else None,
        )
