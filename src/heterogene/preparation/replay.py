"""A cohort's preparation, kept so that new samples can be prepared in the same way."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from heterogene.cohort import Aliases, Cohort
from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.preparation.adjustment import Adjustment
from heterogene.preparation.blocks import columns_by_gene, gather
from heterogene.preparation.scale_check import UsualScale
from heterogene.preparation.steps import Step
from heterogene.reading.names.genes import GeneIndex, GeneMatch
from heterogene.reading.names.samples import tissue_of
from heterogene.subtypes import OK

MIN_COVERAGE = 0.5
TOO_FEW_GENES, OTHER_SCALE, NORMAL = "too_few_genes", "other_scale", "normal_tissue"
UNADJUSTED = "unadjusted"


@dataclass(frozen=True)
class NewSamples:
    """A `cohort` on the training cohort's genes and scale, with a flag for each sample.

    `coverage` is the share of the needed genes that the file has.
    """

    cohort: Cohort
    flags: NDArray[np.str_]
    coverage: float
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Preparation:
    """What `prepare` learnt from a cohort: its `genes`, and the `steps` that their values take.

    `kind` says what the values were, and `transform` is the option that comes nearest to the steps.
    `tumours_only` is set if barcodes showed tumours, and no normal tissue was kept.
    """

    genes: tuple[str, ...]
    aliases: Aliases
    kind: str
    transform: str
    steps: tuple[Step, ...]
    usual_scale: UsualScale
    tumours_only: bool

    @property
    def adjustments(self) -> list[Adjustment]:
        """The steps that read the clinical table."""
        return [step for step in self.steps if isinstance(step, Adjustment)]

    def apply(self, cohort: Cohort, needed: Iterable[str] = ()) -> NewSamples:
        """Prepare new samples, each without regard to the others.

        Coverage counts the `needed` genes: those that the model uses, by default all.
        """
        columns = columns_by_gene(cohort.genes.tolist())
        found = self._find(columns, {**self.aliases, **cohort.aliases})
        wanted = dict.fromkeys(needed) or dict.fromkeys(self.genes)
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
        cohort = replace(cohort, values=gather(cohort.values, sources), genes=pd.Index(self.genes))
        for step in self.steps:
            cohort = step.apply(cohort)
        flags, warnings = self._flags(cohort, wanted)
        if match.missing:
            warnings.insert(0, f"{match.describe()} They were given the training cohort's means.")
        return NewSamples(cohort, flags, match.coverage, tuple(warnings))

    def _find(self, available: Iterable[str], aliases: Aliases) -> dict[str, str]:
        """The new name of each training gene. One gene never stands in for a sibling probe."""
        trained, available = set(self.genes), list(available)
        index = GeneIndex([gene for gene in available if gene not in trained], aliases)
        same = {gene: gene for gene in available if gene in trained}
        return index.match(gene for gene in self.genes if gene not in same).found | same

    def _flags(self, cohort: Cohort, wanted: Iterable[str]) -> tuple[NDArray[np.str_], list[str]]:
        """Each sample's first fault, and a warning for each kind."""
        sparse = np.zeros(len(cohort.samples), dtype=bool)
        if cohort.missing is not None:
            sparse = cohort.missing[:, cohort.genes.isin(wanted)].mean(axis=1) > 1 - MIN_COVERAGE
        normal = np.array([tissue_of(str(sample)) == "normal" for sample in cohort.samples])
        unknown = {step.column: step.unknown(cohort) for step in self.adjustments}
        faults = {
            TOO_FEW_GENES: (sparse, "Most of the model's genes have no value"),
            UNADJUSTED: (
                np.any([np.zeros_like(sparse), *unknown.values()], axis=0),
                f"The model adjusts for {examples(name for name in unknown if unknown[name].any())}"
                ", from --clinical. A missing value, or a batch that training never saw, leaves "
                "the values unadjusted and the labels without confidence",
            ),
            OTHER_SCALE: (
                self.usual_scale.is_exceeded(cohort),
                f"The training cohort's values were {self.kind}, but they are on another scale",
            ),
            NORMAL: (
                normal & self.tumours_only,
                "The subtypes are of tumours, but the barcode shows normal tissue",
            ),
        }
        warnings = [
            f"{fault} in {counted(rows.sum(), 'sample')}: {examples(cohort.samples[rows])}."
            for rows, fault in faults.values()
            if rows.any()
        ]
        return np.select([rows for rows, _ in faults.values()], list(faults), OK), warnings
