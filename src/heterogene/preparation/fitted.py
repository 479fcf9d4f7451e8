"""A cohort's preparation, kept so that new samples can be prepared in the same way."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from heterogene.core.arrays import Floats
from heterogene.errors import InputError
from heterogene.preparation.blocks import (
    as_floats,
    columns_by_gene,
    gather,
    gene_means,
    observed_mean,
    row_blocks,
)
from heterogene.preparation.scale import MILLION, Scale
from heterogene.reading.gene_names import Aliases, GeneIndex, GeneMatch
from heterogene.reading.wording import counted, examples

MIN_COVERAGE = 0.5
_TINY = 1e-300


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


def _fill_and_profile(matrix: Floats, means: Floats) -> Floats:
    """Fill the gaps in `matrix`. Returns each sample's level, spread and distance, (n, 3).

    They are the mean difference from `means`, and the logarithms of the standard deviation over
    genes and of the root mean squared difference, all on the observed genes.
    """
    profiles = np.empty((len(matrix), 3))
    for rows in row_blocks(matrix.shape):
        block = matrix[rows]
        differences = block - means
        level = observed_mean(differences, axis=1)
        distance = observed_mean(np.square(differences, out=differences), axis=1)
        spread = observed_mean(np.square(block - observed_mean(block, axis=1)[:, None]), axis=1)
        profiles[rows] = np.column_stack([level, *np.log(np.array([spread, distance]) + _TINY) / 2])
        np.copyto(block, means, where=np.isnan(block), casting="same_kind")
    return profiles


def _usual_range(profiles: Floats) -> Floats:
    """Bounds (2, 3) on the profile of a sample that is on the cohort's scale."""
    low, centre, high = np.quantile(profiles, [0.01, 0.5, 0.99], axis=0, method="nearest")
    deviation = 1.4826 * np.median(np.abs(profiles - centre), axis=0)
    # At least half of a usual distance in level. Natural and binary logs differ by 1.44 in spread.
    margin = np.maximum(3 * deviation, [np.exp(centre[2]) / 2, np.log(1.2), np.log(1.5)])
    return np.array([low - margin, high + margin])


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

    `means` fill the gaps, `shares` are the genes' parts of a library of counts, and `usual_range`
    bounds the level, spread and distance of a sample on the same scale.
    """

    genes: tuple[str, ...]
    scale: Scale
    means: Floats
    shares: Floats
    usual_range: Floats

    @classmethod
    def fit_in_place(
        cls, matrix: Floats, genes: Iterable[str], scale: Scale
    ) -> tuple[Self, Floats]:
        """Transform and fill `matrix`. Returns the preparation and the library sizes."""
        shares: Floats = np.zeros(0)
        if scale.per_million:
            shares = gene_means(matrix)
            shares /= max(shares.sum(), _TINY)
        sizes = _to_log_scale(matrix, scale, shares)
        means = gene_means(matrix)
        usual_range = _usual_range(_fill_and_profile(matrix, means))
        return cls(tuple(genes), scale, means, shares, usual_range), sizes

    def settings(self) -> dict[str, Any]:
        """The part that is saved as JSON."""
        return {"genes": list(self.genes), "scale": asdict(self.scale)}

    def arrays(self) -> dict[str, Floats]:
        """The part that is saved as arrays."""
        return {"means": self.means, "shares": self.shares, "usual_range": self.usual_range}

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, Floats]) -> Self:
        """The inverse of `settings` and `arrays`."""
        genes, scale = tuple(settings["genes"]), Scale(**settings["scale"])
        return cls(genes, scale, arrays["means"], arrays["shares"], arrays["usual_range"])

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
                f"{examples(columns, 3)}; --gene-map translates other names."
            )
        sources = [columns[found[gene]] if gene in found else [] for gene in self.genes]
        matrix = gather(as_floats(values), sources)
        is_wanted = np.array([gene in wanted for gene in self.genes])
        covered = np.empty(len(matrix))
        for rows in row_blocks(matrix.shape):
            covered[rows] = 1 - np.isnan(matrix[rows])[:, is_wanted].mean(axis=1)
            self.scale.restore_counts(matrix[rows])
        _to_log_scale(matrix, self.scale, self.shares)
        profiles = _fill_and_profile(matrix, self.means)
        low, high = self.usual_range
        # Being closer than usual to the average sample says nothing about the scale.
        usual = (profiles <= high).all(axis=1) & (profiles >= low)[:, :2].all(axis=1)
        sample_coverage = pd.Series(covered, index=values.index)
        off_scale = pd.Series(~usual, index=values.index)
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
