"""Prepares a cohort: duplicates, gaps, constant genes and the scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, Mask, row_blocks
from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.preparation.adjustment import Adjustment
from heterogene.preparation.blocks import columns_by_gene, compact, gather, gene_moments
from heterogene.preparation.library_size import LibrarySize
from heterogene.preparation.replay import Preparation
from heterogene.preparation.scale import MILLION, Scale, Transform, choose_scale, stray_columns
from heterogene.preparation.scale_check import UsualScale
from heterogene.preparation.steps import FillMissing, Step
from heterogene.reading.names.samples import tissue_of

NORMAL_TISSUE = "normal tissue"
MIN_SAMPLES = 4
_MOST_MISSING = 0.5
# Sums of squares of larger values overflow, and those of its inverse vanish.
_LARGEST_VALUE = 1e100
_STRAY = "far beyond the log scale of the others"
_MOSTLY_MISSING, _CONSTANT, _NO_READS = "mostly missing", "constant", "no counts"
# A median of fewer pools of genes is noisier than the total of the counts.
_FEWEST_POOLS = 10
# In a panel of abundances, a rise of most genes may be the very signal.
_FEWEST_POOLS_OF_ABUNDANCES = 100


@dataclass(frozen=True)
class Prepared:
    """A complete `cohort` on a log-like scale, and the `preparation` that replays on new samples.

    `steps` say in words what was done. `dropped_genes` and `dropped_samples` give the reasons.
    """

    cohort: Cohort
    preparation: Preparation
    steps: tuple[str, ...]
    warnings: tuple[str, ...]
    dropped_genes: dict[str, str]
    dropped_samples: dict[str, str]

    @property
    def values(self) -> pd.DataFrame:
        return self.cohort.table()

    def adjusted(self, step: Adjustment) -> Self:
        """After one more step, which writes over the cohort's values."""
        cohort = step.apply(self.cohort)
        preparation = replace(
            self.preparation,
            steps=(*self.preparation.steps, step),
            usual_scale=UsualScale.fit(cohort, *_observed_moments(cohort)),
        )
        return replace(self, preparation=preparation, steps=(*self.steps, step.describe()))


def _observed_moments(cohort: Cohort) -> tuple[Floats, Floats]:
    """The genes' means and variances, to which the filled values add nothing."""
    means, variances = gene_moments(cohort.values)
    gaps = 0 if cohort.missing is None else cohort.missing.mean(axis=0)
    return means, variances / (1 - gaps)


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
    scale.log.transform(extremes)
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


def _reasons(names: pd.Index, masks: dict[str, Mask]) -> dict[str, str]:
    return {str(name): reason for reason, mask in masks.items() for name in names[mask].tolist()}


def _without_normals(cohort: Cohort) -> tuple[Cohort, list[str]]:
    """Normal tissue beside tumours would be the strongest subtype."""
    tissues = np.array([tissue_of(str(sample)) for sample in cohort.samples])
    if not {"tumour", "normal"} <= set(tissues):
        return cohort, []
    others = cohort.take(np.flatnonzero(tissues != "normal"))
    if len(others.samples) < MIN_SAMPLES:
        raise InputError(
            f"Too few samples: {len(others.samples)}, once normal tissue is set aside. "
            "--keep-normals keeps it."
        )
    return others, [str(sample) for sample in cohort.samples[tissues == "normal"]]


def _usable_part(
    cohort: Cohort, scale: Scale, drop_strays: bool
) -> tuple[Cohort, dict[str, str], dict[str, str]]:
    """The cohort, written over its own matrix, and why each other sample and gene was dropped."""
    matrix = cohort.values
    sparse_samples, sparse_genes = _mostly_missing(matrix)
    if sparse_genes.all() or sparse_samples.all():
        raise InputError("Every gene is missing in more than half of the samples.")
    no_reads = ~sparse_samples & (np.fmax.reduce(matrix, axis=1) <= 0) & (scale.sized == "counts")
    rows = np.flatnonzero(~(sparse_samples | no_reads))
    _require_samples(len(rows), len(matrix))
    constant = _constant(matrix, rows, scale) & ~sparse_genes
    stray = np.zeros_like(constant)
    if drop_strays:
        stray = stray_columns(matrix) & ~(sparse_genes | constant)
    kept = np.flatnonzero(~(sparse_genes | constant | stray))
    if not kept.size:
        raise InputError("No gene varies between the samples.")
    usable = replace(
        cohort,
        values=compact(matrix, rows, kept),
        samples=cohort.samples[rows],
        genes=cohort.genes[kept],
        annotations=None if cohort.annotations is None else cohort.annotations.iloc[rows],
    )
    flat = f"{_CONSTANT}, or never above the floor" if (scale.log.floor or 0) > 1 else _CONSTANT
    return (
        usable,
        _reasons(cohort.samples, {_MOSTLY_MISSING: sparse_samples, _NO_READS: no_reads}),
        _reasons(cohort.genes, {_MOSTLY_MISSING: sparse_genes, flat: constant, _STRAY: stray}),
    )


def _library_size(cohort: Cohort, scale: Scale) -> tuple[Cohort, LibrarySize | None]:
    """The correction that suits the scale, if any, and the cohort with its library sizes."""
    if scale.sized is None:
        return cohort, None
    by_total = LibrarySize.by_total(cohort.values, MILLION)
    totals = by_total.sizes(cohort.values)
    if scale.sized == "counts":
        sizes = pd.Series(totals, cohort.samples, name="library_size")
        by_median = by_total.by_median(cohort.values, totals, one_read=1)
        step = by_median if by_median.n_pools >= _FEWEST_POOLS else by_total
        return replace(cohort, library_sizes=sizes), step
    by_median = by_total.by_median(cohort.values, totals, one_read=scale.log.offset or 1)
    if by_median.n_pools < _FEWEST_POOLS_OF_ABUNDANCES:
        return cohort, None
    return cohort, replace(by_median, target=float(np.median(totals)))


def _fit_steps(cohort: Cohort, scale: Scale) -> tuple[Cohort, Preparation, str]:
    """Fits each step to what the one before it leaves, and says what they did."""
    cohort, sizing = _library_size(cohort, scale)
    cohort = scale.log.apply(sizing.apply(cohort) if sizing else cohort)
    means, variances = gene_moments(cohort.values)
    filling = FillMissing(means)
    cohort = filling.apply(cohort)
    steps: tuple[Step | None, ...] = (scale.unlog, sizing, scale.log, filling)
    tissues = {tissue_of(str(sample)) for sample in cohort.samples}
    preparation = Preparation(
        genes=tuple(cohort.genes),
        aliases={gene: others for gene, others in cohort.aliases.items() if gene in cohort.genes},
        kind=scale.kind,
        transform=scale.transform,
        steps=tuple(step for step in steps if step),
        usual_scale=UsualScale.fit(cohort, means, variances),
        tumours_only="tumour" in tissues and "normal" not in tissues,
    )
    by_median = sizing is not None and sizing.n_pools > 1
    correction = "corrected for depth and composition by the median of ratios, " * by_median
    return cohort, preparation, scale.describe(correction)


def prepare(
    values: Cohort | pd.DataFrame, transform: Transform = "auto", keep_normals: bool = False
) -> Prepared:
    """Prepare a cohort (samples × genes). It makes one new matrix, and leaves `values` as it is."""
    cohort = values if isinstance(values, Cohort) else Cohort.of(values)
    _require_samples(len(cohort.samples), len(cohort.samples))
    cohort, normals = (cohort, []) if keep_normals else _without_normals(cohort)
    if not (columns := columns_by_gene(cohort.genes.tolist())):
        raise InputError("The matrix has no genes.")
    scale = choose_scale(cohort, transform)
    cohort = replace(
        cohort, values=gather(cohort.values, list(columns.values())), genes=pd.Index(list(columns))
    )
    if scale.unlog:
        cohort = scale.unlog.apply(cohort)
    drop_strays = transform == "auto" and scale.transform == "none"
    cohort, dropped_samples, dropped_genes = _usable_part(cohort, scale, drop_strays)
    cohort, preparation, scaling = _fit_steps(cohort, scale)

    warnings = _dropping(dropped_samples, "sample")
    if normals:
        warnings.append(
            f"Set aside {counted(len(normals), 'sample')} of normal tissue, by barcode: "
            f"{examples(normals)}. --keep-normals keeps them."
        )
    steps = [*warnings, *_dropping(dropped_genes, "gene"), scaling]
    warnings += _dropping({k: v for k, v in dropped_genes.items() if v == _STRAY}, "gene")
    if repeated := [gene for gene, copies in columns.items() if len(copies) > 1]:
        duplicates = counted(len(repeated), "duplicate gene")
        steps.insert(0, f"Averaged the copies of {duplicates}: {examples(repeated)}.")
    if cohort.missing is not None:
        gaps, share = int(cohort.missing.sum()), cohort.missing.mean()
        steps.append(f"Imputed {counted(gaps, 'missing value')} ({share:.2%}) by the gene's mean.")
        if share > 0.1:
            warnings.append(f"{share:.0%} of the values were missing, which blurs subtypes.")
    dropped_samples |= dict.fromkeys(normals, NORMAL_TISSUE)
    return Prepared(
        cohort, preparation, tuple(steps), tuple(warnings), dropped_genes, dropped_samples
    )
