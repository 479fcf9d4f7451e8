"""Recognises an expression file's format by its content, and reads it."""

import os
from collections.abc import Collection
from functools import partial
from pathlib import Path

import pandas as pd

from heterogene.core.wording import examples
from heterogene.errors import InputError
from heterogene.reading.matrices import frames, gct, geo, r_files
from heterogene.reading.matrices.delimited import read_delimited
from heterogene.reading.matrices.expression import Expression, finish
from heterogene.reading.matrices.folder import folder_files, read_folder
from heterogene.reading.matrices.matrix import Axis, Matrix
from heterogene.reading.matrices.measures import STAR_COUNTS, with_one_strand
from heterogene.reading.matrices.orientation import choose_orientation
from heterogene.reading.matrices.tenx import is_matrix_market, read_tenx, tenx_files
from heterogene.reading.names.samples import file_stem
from heterogene.reading.text.files import (
    HDF5,
    PARQUET,
    Decimal,
    Options,
    PathLike,
    naming,
    read_bytes,
)
from heterogene.reading.text.grid import Grid


def _read_file(path: Path, options: Options, layer: str | None = None) -> Matrix:
    data = read_bytes(path)
    if data.startswith(HDF5):
        return frames.from_anndata(frames.read_h5ad(data, layer), layer)
    if data.startswith(PARQUET):
        return frames.from_frame(frames.read_parquet(data), options.decimal, "Parquet")
    if r_files.is_r_file(data):
        return r_files.read_r_matrix(data, options)
    grid = Grid.of(data, options)
    del data
    head = grid.head()
    if gct.is_gct(head):
        return gct.read_gct(grid, options.decimal)
    if geo.is_geo(head):
        return geo.read_geo(grid, options.decimal)
    return read_delimited(grid, head, options.decimal, file_stem(path.name))


def _read_path(path: Path, options: Options, layer: str | None) -> tuple[Matrix, Collection[Path]]:
    if not (path.is_dir() or is_matrix_market(path)):
        return _read_file(path, options, layer), [path]
    if path.is_dir():
        sparse = [file for file in folder_files(path) if is_matrix_market(file)]
        if not sparse:
            return read_folder(path, options, partial(_read_file, options=options))
        if len(sparse) > 1:
            names = examples(file.relative_to(path) for file in sparse)
            raise InputError(f"The folder holds several matrices: {names}. Give one of them.")
        path = sparse[0]
    return read_tenx(path, options), tenx_files(path)


def load_expression(
    source: object,
    *,
    samples_in: Axis | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    anndata_layer: str | None = None,
    decimal: Decimal | None = None,
    clinical_ids: Collection[str] = (),
) -> Expression:
    """Read a file, a folder, a DataFrame, an array or an AnnData object, and tell how.

    Samples are a file's columns, and the rows of an object in memory, unless the format, the ids
    or `clinical_ids` show otherwise. The other arguments are those of `read_expression`.
    """
    options = Options(encoding, decimal, sheet, "--sheet")

    def finished(matrix: Matrix, usual: Axis, files: Collection[Path] = ()) -> Expression:
        if anndata_layer is not None and matrix.format != "AnnData":
            raise InputError("--anndata-layer is for AnnData, and this is not. Leave it out.")
        return finish(matrix, choose_orientation(matrix, samples_in, clinical_ids, usual), files)

    if isinstance(source, str | os.PathLike):
        with naming(Path(source)):
            matrix, files = _read_path(Path(source), options, anndata_layer)
            if matrix.format in (STAR_COUNTS, f"folder of {STAR_COUNTS}"):
                matrix = with_one_strand(matrix)
            return finished(matrix, "columns", files)
    if isinstance(source, pd.Series):
        source = source.to_frame("sample" if source.name is None else source.name)
        samples_in = "columns"
    if isinstance(source, pd.DataFrame):
        return finished(frames.from_frame(source, decimal), "rows")
    if all(hasattr(source, name) for name in ("obs", "var", "X")):
        return finished(frames.from_anndata(source, anndata_layer), "rows")
    return finished(frames.from_array(source), "rows")


def read_expression(
    path: PathLike,
    *,
    samples_in: Axis | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    anndata_layer: str | None = None,
    decimal: Decimal | None = None,
) -> pd.DataFrame:
    """The matrix in a file or folder: samples × genes, with the values as they are in the file.

    Parameters
    ----------
    samples_in : "rows" or "columns", by default as the format or the ids show, else "columns".
    encoding : of a text file that is not in UTF-8, UTF-16 or cp1252.
    sheet : the name of the sheet, in a workbook with several tables; or of an R object or assay.
    anndata_layer : the layer of an .h5ad file to read in place of X, or "raw".
    decimal : "point" or "comma", where a number such as 1,234 could be read in both ways.
    """
    return load_expression(
        path,
        samples_in=samples_in,
        encoding=encoding,
        sheet=sheet,
        anndata_layer=anndata_layer,
        decimal=decimal,
    ).values
