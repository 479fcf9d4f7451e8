"""The genes that have no say in the search."""

import os
import re
from collections.abc import Iterable

import numpy as np

from heterogene import reading
from heterogene.analysis.remarks import Remarks
from heterogene.cohort import Cohort
from heterogene.core.arrays import Mask
from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.reading.names.sex_genes import SEX_GENES
from heterogene.settings import Settings

# R puts a dot for the hyphen.
_CONTROL_PROBE = re.compile(r"(?i)AFFX[-._]")
# A quarter of the human genes have an Entrez id above this, and no table has as many genes.
_HIGH_ENTREZ_ID = 100_000


def excluded_genes(cohort: Cohort, settings: Settings, remarks: Remarks) -> Mask:
    """Control probes, sex genes, and those that the user lists. Says which they are."""
    masks = {"control probe": np.array([bool(_CONTROL_PROBE.match(g)) for g in cohort.genes])}
    if not settings.keep_sex_genes:
        masks["sex gene"] = _sex_genes(cohort)
    if settings.exclude_genes is not None:
        masks["listed gene"] = _listed_genes(cohort, settings, remarks)
    for noun, mask in masks.items():
        if mask.any():
            remarks.notes.append(
                f"{counted(mask.sum(), noun)} had no say in the search: "
                f"{examples(cohort.genes[mask])}."
            )
    excluded = np.any(list(masks.values()), axis=0)
    if excluded.all():
        raise InputError(
            "No gene is left for the search, once control probes, sex genes and those of "
            "--exclude-genes are set aside. --keep-sex-genes keeps the sex genes."
        )
    return np.asarray(excluded)


def _named_in(names: Iterable[str], cohort: Cohort) -> Mask:
    """Every gene that answers to one of `names`: all the probes of a symbol, not just the first."""
    index = reading.GeneIndex(names, cohort.aliases)
    return np.array([index.find(gene) is not None for gene in cohort.genes])


def _sex_genes(cohort: Cohort) -> Mask:
    named = _named_in(SEX_GENES, cohort)
    numbered = np.array([gene.isdecimal() for gene in cohort.genes])
    highest = max(map(float, cohort.genes[numbered]), default=0)
    if numbered.mean() > 0.5 and highest < max(_HIGH_ENTREZ_ID, 10 * len(numbered)):
        # These are positions, which only an alias can name.
        index = reading.GeneIndex(SEX_GENES)
        for at in np.flatnonzero(named & numbered).tolist():
            if index.find(gene := cohort.genes[at]):
                named[at] = any(map(index.find, cohort.aliases.get(gene, ())))
    return named


def _listed_genes(cohort: Cohort, settings: Settings, remarks: Remarks) -> Mask:
    source = settings.exclude_genes
    assert source is not None
    if not isinstance(source, str | os.PathLike) and not len(source := list(source)):
        return np.zeros(len(cohort.genes), dtype=bool)
    index = reading.GeneIndex(cohort.genes, cohort.aliases)
    names = reading.read_gene_list(source, encoding=settings.encoding, among=index)
    match = index.match(names)
    if match.missing:
        said = remarks.notes if match.found else remarks.warnings
        said.append(f"Genes to exclude: {match.describe()} --gene-map translates other names.")
    return _named_in(names, cohort)
