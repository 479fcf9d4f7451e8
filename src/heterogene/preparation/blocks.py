"""Passes over a matrix a few samples at a time, so that no step needs a second copy of it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from heterogene.core.arrays import Floats, Ints

_BLOCK_VALUES = 1 << 19


def row_blocks(shape: tuple[int, ...]) -> Iterator[slice]:
    height = max(_BLOCK_VALUES // max(shape[1], 1), 1)
    return (slice(start, start + height) for start in range(0, shape[0], height))


def as_floats(values: pd.DataFrame) -> Floats:
    """The table's values, not copied if they are already one block of floats."""
    single = (values.dtypes == np.float32).all()
    return np.asarray(values.to_numpy(dtype=np.float32 if single else np.float64))


def observed_mean(values: Floats, axis: int) -> Floats:
    """The mean of what is not missing; NaN where everything is."""
    observed = ~np.isnan(values)
    totals = values.sum(axis=axis, where=observed, dtype=np.float64)
    with np.errstate(invalid="ignore"):
        return np.asarray(totals / observed.sum(axis=axis))


def gene_means(matrix: Floats) -> Floats:
    """`observed_mean` of each column, without a mask the size of the matrix."""
    totals, counts = np.zeros((2, matrix.shape[1]))
    for rows in row_blocks(matrix.shape):
        observed = ~np.isnan(matrix[rows])
        totals += matrix[rows].sum(axis=0, where=observed, dtype=np.float64)
        counts += observed.sum(axis=0)
    return np.asarray(totals / np.maximum(counts, 1))


def columns_by_gene(genes: Sequence[str]) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for column, gene in enumerate(genes):
        columns.setdefault(gene, []).append(column)
    return columns


def gather(matrix: Floats, columns: Sequence[Sequence[int]]) -> Floats:
    """A new matrix whose column j is the mean of `matrix[:, columns[j]]`; infinities are missing.

    The mean is the rule for duplicate genes because it needs no other sample.
    """
    sizes = np.array([len(group) for group in columns])
    first = np.array([group[0] if group else 0 for group in columns])
    repeated = np.flatnonzero(sizes > 1)
    members = np.array(
        [column for gene in repeated.tolist() for column in columns[gene]], dtype=np.intp
    )
    starts = np.cumsum(sizes[repeated]) - sizes[repeated]
    gathered = np.empty((len(matrix), len(columns)), dtype=matrix.dtype)
    for rows in row_blocks(matrix.shape):
        source = np.array(matrix[rows], order="C")
        source[np.isinf(source)] = np.nan
        block = gathered[rows]
        np.take(source, first, axis=1, out=block, mode="clip")
        block[:, sizes == 0] = np.nan
        if repeated.size:
            copies = source[:, members]
            totals = np.add.reduceat(np.nan_to_num(copies), starts, axis=1)
            with np.errstate(invalid="ignore"):
                block[:, repeated] = totals / np.add.reduceat(~np.isnan(copies), starts, axis=1)
    return gathered


def compact(matrix: Floats, rows: Ints, columns: Ints) -> Floats:
    """`matrix[rows][:, columns]`, for ascending indices, written over the start of `matrix`."""
    shape = (len(rows), len(columns))
    if shape == matrix.shape:
        return matrix
    kept = matrix.reshape(-1)[: shape[0] * shape[1]].reshape(shape)
    for block in row_blocks((len(rows), matrix.shape[1])):
        kept[block] = matrix[rows[block]].take(columns, axis=1)
    return kept
