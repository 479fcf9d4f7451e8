"""Passes over a matrix a few samples at a time, so that no step needs a second copy of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heterogene.core.arrays import Floats, Ints, row_blocks


def gene_moments(matrix: Floats) -> Floats:
    """The mean and the variance of each column's observed values, (2, genes)."""
    # Sums about a value of each gene lose no precision when its mean is far from 0.
    origin = np.fmax.reduce(matrix).astype(np.float64)
    totals, squares, counts = np.zeros((3, matrix.shape[1]))
    for rows in row_blocks(matrix.shape):
        differences = matrix[rows] - origin
        missing = np.isnan(differences)
        counts += len(differences)
        if missing.any():
            counts -= missing.sum(axis=0)
            differences[missing] = 0
        totals += differences.sum(axis=0)
        squares += np.einsum("ij,ij->j", differences, differences)
    shift = totals / counts
    return np.array([origin + shift, np.maximum(squares / counts - shift**2, 0)])


def columns_by_gene(genes: Sequence[str]) -> dict[str, list[int]]:
    columns: dict[str, list[int]] = {}
    for column, gene in enumerate(genes):
        columns.setdefault(gene, []).append(column)
    return columns


def gather(matrix: NDArray[Any], columns: Sequence[Sequence[int]]) -> Floats:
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
    dtype = np.float32 if matrix.dtype == np.float32 else np.float64
    gathered = np.empty((len(matrix), len(columns)), dtype)
    for rows in row_blocks(matrix.shape):
        source = np.array(matrix[rows], dtype, order="C")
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
