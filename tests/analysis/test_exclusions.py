import numpy as np
import pandas as pd
import pytest

from heterogene.analysis.exclusions import excluded_genes
from heterogene.analysis.remarks import Remarks
from heterogene.cohort import Cohort
from heterogene.settings import Settings


def excluded(genes, aliases=None, **options):
    table = pd.DataFrame(np.zeros((1, len(genes))), columns=genes)
    cohort = Cohort.of(table, aliases=aliases or {})
    return list(cohort.genes[excluded_genes(cohort, Settings(**options), Remarks())])


@pytest.mark.parametrize(
    "gene",
    [
        "XIST",
        "Xist",
        "Eif2s3y",
        "JARID1D",
        "CYorf15A",
        "ZFY.AS1",
        "ENSG00000129824",
        "ENSG00000229807.12",
        "7503",
        "?|6192",
        "DDX3Y|8653",
        "AFFX-BioB-3_at",
        "AFFX.BioB.3_at",
    ],
)
def test_names_of_sex_genes_and_controls(gene):
    # CD99 and SLC25A6 are pseudoautosomal, and DDX3X is on X.
    assert excluded(["TP53", "CD99", "SLC25A6", "DDX3X", gene]) == [gene]


def test_every_probe_of_a_gene_is_found_by_its_alias():
    aliases = {"a_at": ("XIST",), "b_at": ("7503",), "c_at": ("TP53",)}
    assert excluded(list(aliases), aliases) == ["a_at", "b_at"]
    assert excluded(list(aliases), aliases, keep_sex_genes=True, exclude_genes=["xist"]) == ["a_at"]


def test_positions_are_not_entrez_ids():
    assert excluded(["7157", "7503", "729884"]) == ["7503"]
    assert excluded(list(range(10_000)), {"12": ("XIST",)}) == ["12"]
