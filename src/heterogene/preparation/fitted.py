"""A cohort's preparation, kept so that new samples can be prepared in the same way."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from heterogene.core.arrays import Floats, row_blocks
from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.preparation.blocks import as_numbers, columns_by_gene, gather, gene_moments
from heterogene.preparation.scale import MILLION, Scale
from heterogene.preparation.scale_check import is_off_scale, profile_samples, usual_range
from heterogene.reading.names.genes import Aliases, GeneIndex, GeneMatch

MIN_COVERAGE = 0.5
_TINY = 1e-300
_ARRAYS = ("means", "variances", "shares", "usual_range")


def _to_log_scale(matrix: Floats, scale: Scale, shares: Floats) -> Floats:
    """Transform `matrix` in place, each sample on its own. Returns the library sizes of counts.

    A sample that lacks genes has its total scaled up by their usual `shares` of a library.
    """
    sizes = np.zeros(len(matrix))
    for rows in row_blocks(matrix.shape):
        block = matrix[rows]
        if scale.per_million:
            observed = ~np.isnan(block)
            totals = block.sum(axis=1, where=observed, dtype=np.float64)
            sizes[rows] = totals / np.maximum((observed * shares).sum(axis=1), _TINY)
            block *= (MILLION / np.where(sizes[rows] > 0, sizes[rows], MILLION))[:, None]
        scale.clip_and_log(block)
    return sizes


def _fill(matrix: Floats, means: Floats) -> None:
    for rows in row_blocks(matrix.shape):
        np.copyto(matrix[rows], means, where=np.isnan(matrix[rows]), casting="same_kind")


@dataclass(frozen=True)
class PreparedSamples:
    """New samples on the training cohort's genes and scale.

    `coverage` is the share of the needed genes that the file has, and `sample_coverage` the share
    that each sample has a value for. `off_scale` marks the samples whose values, as a whole, are
    unlike the training cohort's.
    """

    values: pd.DataFrame
    coverage: float
    missing_genes: tuple[str, ...]
    sample_coverage: pd.Series
    off_scale: pd.Series
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Preparation:
    """What `prepare` learnt from a cohort.

    `means` and `variances` are of the prepared genes, and `shares` are their parts of a library of
    counts. `usual_range` bounds the level, spread and distance of a sample on the same scale.
    """

    genes: tuple[str, ...]
    scale: Scale
    means: Floats
    variances: Floats
    shares: Floats
    usual_range: Floats

    @classmethod
    def fit_in_place(
        cls, matrix: Floats, genes: Iterable[str], scale: Scale
    ) -> tuple[Self, Floats]:
        """Transform and fill `matrix`. Returns the preparation and the library sizes."""
        shares: Floats = np.zeros(0)
        if scale.per_million:
            shares, _ = gene_moments(matrix)
            shares /= max(shares.sum(), _TINY)
        sizes = _to_log_scale(matrix, scale, shares)
        means, variances = gene_moments(matrix)
        bounds = usual_range(profile_samples(matrix, means, variances))
        _fill(matrix, means)
        return cls(tuple(genes), scale, means, variances, shares, bounds), sizes

    def settings(self) -> dict[str, Any]:
        """The part that is saved as JSON."""
        return {"genes": list(self.genes), "scale": asdict(self.scale)}

    def arrays(self) -> dict[str, Floats]:
        """The part that is saved as arrays."""
        return {name: getattr(self, name) for name in _ARRAYS}

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, Floats]) -> Self:
        """The inverse of `settings` and `arrays`."""
        genes, scale = tuple(settings["genes"]), Scale(**settings["scale"])
        return cls(genes, scale, **{name: arrays[name] for name in _ARRAYS})

    def apply(
        self,
        values: pd.DataFrame,
        aliases: Aliases | None = None,
        needed: Iterable[str] | None = None,
    ) -> PreparedSamples:
        """Prepare new samples (samples × genes), each without regard to the others.

        Coverage counts the `needed` genes: those that the model uses, by default all.
        """
        columns = columns_by_gene([str(gene) for gene in values.columns])
        found = self._find(columns, aliases)
        wanted = dict.fromkeys(() if needed is None else needed) or dict.fromkeys(self.genes)
        match = GeneMatch(
            {gene: found[gene] for gene in wanted if gene in found},
            tuple(gene for gene in wanted if gene not in found),
        )
        if match.coverage < MIN_COVERAGE:
            raise InputError(
                f"The new samples lack too many of the model's genes. {match.describe()} "
                f"At least {MIN_COVERAGE:.0%} are needed. The file's genes are "
                f"{examples(columns, 3)}. --gene-map translates other names; if those are "
                "samples, set --samples-in; if they are positions, give a table with gene names."
            )
        sources = [columns[found[gene]] if gene in found else [] for gene in self.genes]
        matrix = gather(as_numbers(values), sources)
        is_wanted = np.array([gene in wanted for gene in self.genes])
        covered = np.empty(len(matrix))
        for rows in row_blocks(matrix.shape):
            covered[rows] = 1 - np.isnan(matrix[rows])[:, is_wanted].mean(axis=1)
            self.scale.restore_counts(matrix[rows])
        _to_log_scale(matrix, self.scale, self.shares)
        profiles = profile_samples(matrix, self.means, self.variances)
        _fill(matrix, self.means)
        sample_coverage = pd.Series(covered, index=values.index)
        off_scale = pd.Series(is_off_scale(profiles, self.usual_range), index=values.index)
        return PreparedSamples(
            pd.DataFrame(matrix, index=values.index, columns=list(self.genes), copy=False),
            match.coverage,
            match.missing,
            sample_coverage,
            off_scale,
            self._warnings(match, sample_coverage, off_scale),
        )

    def _find(self, available: Iterable[str], aliases: Aliases | None) -> dict[str, str]:
        """The new name of each training gene. One gene never stands in for a sibling probe."""
        trained, available = set(self.genes), list(available)
        index = GeneIndex([gene for gene in available if gene not in trained], aliases)
        same = {gene: gene for gene in available if gene in trained}
        return index.match(gene for gene in self.genes if gene not in same).found | same

    def _warnings(
        self, match: GeneMatch, sample_coverage: pd.Series, off_scale: pd.Series
    ) -> tuple[str, ...]:
        warnings = []
        if match.missing:
            warnings.append(f"{match.describe()} They were given the training cohort's means.")
        if len(sparse := sample_coverage.index[sample_coverage < MIN_COVERAGE]):
            warnings.append(
                f"Most of the model's genes have no value in {counted(len(sparse), 'sample')}: "
                f"{examples(sparse)}."
            )
        if len(unlike := off_scale.index[off_scale]):
            warnings.append(
                f"The values of {counted(len(unlike), 'sample')} are on another scale than the "
                f"training cohort's, which were {self.scale.kind}: {examples(unlike)}."
            )
        return tuple(warnings)
