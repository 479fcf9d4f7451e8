"""Prepares a cohort: duplicates, gaps, constant genes and the scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from heterogene.core.arrays import Floats, Ints, Mask, row_blocks
from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.preparation.blocks import as_numbers, columns_by_gene, compact, gather
from heterogene.preparation.fitted import Preparation
from heterogene.preparation.scale import Scale, Transform, choose_scale, stray_columns

MIN_SAMPLES = 4
_MOST_MISSING = 0.5
# Sums of squares of larger values overflow, and those of its inverse vanish.
_LARGEST_VALUE = 1e100
_STRAY = "far beyond the log scale of the others"
_MOSTLY_MISSING, _CONSTANT, _NO_READS = "mostly missing", "constant", "no counts"


@dataclass(frozen=True)
class Prepared:
    """A complete matrix (samples × genes) on a log-like scale, and how it was made.

    `dropped_genes` and `dropped_samples` give each one's reason. Only counts have `library_sizes`.
    """

    values: pd.DataFrame
    steps: tuple[str, ...]
    warnings: tuple[str, ...]
    dropped_genes: dict[str, str]
    dropped_samples: dict[str, str]
    library_sizes: pd.Series | None
    preparation: Preparation


def _gaps(matrix: Floats, samples: Mask, genes: Mask) -> tuple[Ints, Ints]:
    """Missing values of each sample among `genes`, and of each gene among `samples`."""
    by_sample, by_gene = np.zeros(len(samples), dtype=int), np.zeros(len(genes), dtype=int)
    for rows in row_blocks(matrix.shape):
        missing = np.isnan(matrix[rows])
        if missing.any():
            by_sample[rows] = (missing & genes).sum(axis=1)
            by_gene += missing[samples[rows]].sum(axis=0)
    return by_sample, by_gene


def _mostly_missing(matrix: Floats) -> tuple[Mask, Mask]:
    """Samples and genes to drop. Empty ones go first, so that they count against no other."""
    samples, genes = np.ones(matrix.shape[0], dtype=bool), np.ones(matrix.shape[1], dtype=bool)
    by_sample, _ = _gaps(matrix, samples, genes)
    if by_sample.any():
        samples = by_sample < len(genes)
        genes = _gaps(matrix, samples, genes)[1] <= _MOST_MISSING * samples.sum()
        samples &= _gaps(matrix, samples, genes)[0] <= _MOST_MISSING * genes.sum()
    return ~samples, ~genes


def _constant(matrix: Floats, samples: Ints, scale: Scale) -> Mask:
    """Genes that have one value in all of `samples`, or would have after the transform."""
    extremes = np.full((2, matrix.shape[1]), np.nan)
    for rows in row_blocks((len(samples), matrix.shape[1])):
        block = matrix[samples[rows]]
        extremes[0] = np.fmin(extremes[0], np.fmin.reduce(block))
        extremes[1] = np.fmax(extremes[1], np.fmax.reduce(block))
    if (np.abs(extremes) > _LARGEST_VALUE).any():
        raise InputError(f"Values beyond ±{_LARGEST_VALUE:g} cannot be measurements.")
    if 0 < np.nanmax(np.abs(extremes)) < 1 / _LARGEST_VALUE:
        raise InputError(f"All values are within ±{1 / _LARGEST_VALUE:g}. Rescale them.")
    scale.clip_and_log(extremes)
    return np.asarray(~(extremes[1] > extremes[0]))


def _require_samples(kept: int, given: int) -> None:
    if kept < MIN_SAMPLES:
        dropped = f" ({given - kept:,} more are empty or mostly missing)" if given > kept else ""
        raise InputError(
            f"Too few samples: {kept}{dropped}. Finding subtypes takes at least {MIN_SAMPLES}. "
            "If the matrix is the other way round, set --samples-in."
        )


def _dropping(dropped: dict[str, str], noun: str) -> list[str]:
    """One sentence for each reason."""
    sentences = []
    for reason in dict.fromkeys(dropped.values()):
        names = [name for name in dropped if dropped[name] == reason]
        sentences.append(f"Dropped {counted(len(names), noun)} ({reason}): {examples(names)}.")
    return sentences


def _reasons(names: list[str], masks: dict[str, Mask]) -> dict[str, str]:
    return {names[at]: reason for reason, mask in masks.items() for at in np.flatnonzero(mask)}


def prepare(values: pd.DataFrame, transform: Transform = "auto") -> Prepared:
    """Prepare a cohort (samples × genes). It makes one new matrix, and leaves `values` as it is."""
    _require_samples(len(values), len(values))
    columns = columns_by_gene([str(gene) for gene in values.columns])
    if not columns:
        raise InputError("The matrix has no genes.")
    source = as_numbers(values)
    scale = choose_scale(source, transform)
    matrix = gather(source, list(columns.values()))
    del source

    sparse_samples, sparse_genes = _mostly_missing(matrix)
    if sparse_genes.all() or sparse_samples.all():
        raise InputError("Every gene is missing in more than half of the samples.")
    for block in row_blocks(matrix.shape):
        scale.restore_counts(matrix[block])
    no_reads = ~sparse_samples & (np.fmax.reduce(matrix, axis=1) <= 0) & scale.per_million
    rows = np.flatnonzero(~(sparse_samples | no_reads))
    _require_samples(len(rows), len(values))
    constant = _constant(matrix, rows, scale) & ~sparse_genes
    stray = np.zeros_like(constant)
    if transform == "auto" and not scale.take_log:
        stray = stray_columns(matrix) & ~(sparse_genes | constant)
    kept = np.flatnonzero(~(sparse_genes | constant | stray))
    if not kept.size:
        raise InputError("No gene varies between the samples.")
    matrix = compact(matrix, rows, kept)
    gaps = sum(int(np.isnan(matrix[block]).sum()) for block in row_blocks(matrix.shape))
    genes, samples = list(columns), values.index[rows]
    preparation, sizes = Preparation.fit_in_place(matrix, (genes[at] for at in kept), scale)

    flat = f"{_CONSTANT}, or never above the floor" if (scale.floor or 0) > 1 else _CONSTANT
    dropped_genes = _reasons(genes, {_MOSTLY_MISSING: sparse_genes, flat: constant, _STRAY: stray})
    dropped_samples = _reasons(
        [str(sample) for sample in values.index],
        {_MOSTLY_MISSING: sparse_samples, _NO_READS: no_reads},
    )
    warnings = _dropping(dropped_samples, "sample")
    steps = [*warnings, *_dropping(dropped_genes, "gene"), scale.describe()]
    warnings += _dropping(_reasons(genes, {_STRAY: stray}), "gene")
    if repeated := [gene for gene in genes if len(columns[gene]) > 1]:
        duplicates = counted(len(repeated), "duplicate gene")
        steps.insert(0, f"Averaged the copies of {duplicates}: {examples(repeated)}.")
    if gaps:
        share = gaps / matrix.size
        steps.append(f"Imputed {counted(gaps, 'missing value')} ({share:.2%}) by the gene's mean.")
        if share > 0.1:
            warnings.append(f"{share:.0%} of the values were missing, which blurs subtypes.")
    return Prepared(
        pd.DataFrame(matrix, index=samples, columns=list(preparation.genes), copy=False),
        tuple(steps),
        tuple(warnings),
        dropped_genes,
        dropped_samples,
        pd.Series(sizes, index=samples, name="library_size") if scale.per_million else None,
        preparation,
    )
