"""Matrices that are already typed: arrays, DataFrames, Parquet and AnnData."""

import io
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from heterogene.core.arrays import Floats
from heterogene.errors import InputError, import_extra
from heterogene.reading.limits import check_shape, check_size
from heterogene.reading.matrices.columns import matrix_of_columns
from heterogene.reading.matrices.matrix import Matrix, as_text, frame_details
from heterogene.reading.names import vocabulary
from heterogene.reading.options import Decimal
from heterogene.reading.text.body import Body
from heterogene.reading.text.files import refusing_damage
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


def from_frame(frame: pd.DataFrame, decimal: Decimal | None, format: str = "DataFrame") -> Matrix:
    """The ids are the index, or a column if the index only counts the rows."""
    names = _labels(frame.columns)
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


def is_anndata(source: object) -> bool:
    return all(hasattr(source, name) for name in ("obs", "var", "X"))


def from_anndata(annotated: Any) -> Matrix:
    array = annotated.X
    if array is None:
        raise InputError("The AnnData object has no X. Put the layer to analyse there.")
    if hasattr(array, "to_memory"):
        array = array.to_memory()
    if hasattr(array, "check_format"):
        with refusing_damage("sparse matrix", ValueError):
            array.check_format(full_check=True)
    return Matrix(
        dense_floats(array),
        as_text(annotated.obs_names),
        as_text(annotated.var_names),
        "AnnData",
        samples_in="rows",
        row_details=frame_details(annotated.obs),
        column_details=frame_details(annotated.var),
    )


def read_h5ad(data: bytes) -> Any:
    """An AnnData object with the file's X, obs and var."""
    anndata, h5py = (
        import_extra(module, extra="anndata", purpose="Reading .h5ad")
        for module in ("anndata", "h5py")
    )
    # The libraries raise errors of every type for a damaged file.
    with refusing_damage("HDF5 file", Exception), h5py.File(io.BytesIO(data)) as file:
        if "obs" not in file or "var" not in file:
            raise InputError(
                "This HDF5 file is not AnnData. For 10x Genomics, give the matrix folder."
            )
        parts = [name for name in ("X", "obs", "var") if name in file]
        sizes: list[int] = []
        file.visititems(
            lambda name, item: sizes.append(
                getattr(item, "nbytes", 0) * name.startswith(tuple(parts))
            )
        )
        check_size(sum(sizes), len(data))
        with warnings.catch_warnings(action="ignore"):
            return anndata.AnnData(**{name: anndata.io.read_elem(file[name]) for name in parts})
