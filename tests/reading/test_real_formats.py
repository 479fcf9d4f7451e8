"""Files as users download them, against the shapes and values that their sources state."""

import numpy as np
import pandas as pd
import pytest

from heterogene.errors import InputError
from heterogene.reading import (
    GeneIndex,
    load_expression,
    read_clinical,
    read_expression,
    read_gene_list,
    read_gene_sets,
)

CERVICAL = (58, 714), 0, {("let-7a", "N1"): 865, ("Candidate-64", "T29"): 0}
BAM = "WT__{0}_S{0}/add_read_group/WT__{0}_S{0}.bam".format
L1000 = "LJP005_A375_24H_X1_B19:"
# Shape, missing values, and cells by gene and sample. None is a file's only sample.
TRUTH = {
    "leukemia_v1_2.gct": (
        (48, 500), 0, {("AFFX-MurIL2_at", "ALL_1"): -161.8, ("31757_at", "AML_24"): 1060},
    ),
    "l1000_v1_3.gct": (
        (377, 100), 0,
        {("200814_at", L1000 + "A03"): 11.3819, ("209615_s_at", L1000 + "P24"): 6.6995},
    ),
    "p100_v1_3.gct": (
        (96, 96), 1,
        {
            ("10011_DYRK_Y321_IYQY[+80]IQSR", "PM7-27493-001A01-3"): 0.918157217057044,
            ("9940_HSPC075_T1492_ALPQT[+80]PRPR", "PM7-27493-096H12-3"): -0.877791138299771,
        },
    ),
    "GSE51280_series_matrix.txt.gz": (
        (24, 123), 29, {("20", "GSM1241791"): -3.879630853, ("142", "GSM1241814"): np.nan},
    ),
    "GSE19161_series_matrix.txt.gz": (
        (61, 658), 0,
        {("121_at", "GSM475065"): 10.03559303, ("45572_s_at", "GSM475125"): 9.269762039},
    ),
    "cbioportal_data_mrna_seq_v2_rsem.txt": (
        (592, 150), 5675,
        {("100130426", "TCGA-3L-AA1B-01"): 0.5174, ("34", "TCGA-AG-A032-01"): 422.661601},
    ),
    "cbioportal_study/data_expression_median.txt": (
        (526, 6), 0,
        {("CREB3L1", "TCGA-A1-A0SD-01"): 1.4345, ("ERCC5", "TCGA-E2-A1BD-01"): 1.32325},
    ),
    "xena_denseDataOnlyDownload.tsv": (
        (6, 33), 0, {("AR", "TCGA-XQ-A8TA-01"): 12.22, ("MED31", "TCGA-HC-7748-01"): 6.962},
    ),
    "featurecounts_single.txt": (
        (1, 198), 0, {("gene-LEPBI_RS00020", BAM(1)): 17, ("gene-LEPBI_RS01025", BAM(1)): 2},
    ),
    "featurecounts_multi.txt": (
        (6, 198), 0, {("gene-LEPBI_RS00020", BAM(3)): 11, ("gene-LEPBI_RS01025", BAM(1)): 2},
    ),
    "gdc.htseq.counts.gz": (
        (1, 60483), 0, {("ENSG00000000003.13", None): 4782, ("ENSGR0000281849.1", None): 0},
    ),
    "htseq_counts.tsv": (
        (1, 3551), 0, {("gene-HXD31_RS00005", None): 148, ("gene-PSHA_p0013", None): 822},
    ),
    "gdc_augmented_star_gene_counts.tsv": (
        (1, 96), 0, {("ENSG00000000003.15", None): 429, ("ENSG00000005381.8", None): 153},
    ),
    "counts_blank_corner.txt": CERVICAL,
    "r_write_table_default.txt": CERVICAL,
    "r_write_table_tab.tsv": CERVICAL,
    "10x_v3": ((1107, 507), 0, {("ENSG00000280071", "ATGGGAGCACTCCGGA-1"): 1}),
    "10x_v2": ((12, 343), 0, {("RRP1B", "CGTGTAAAGGATGGAA-1"): 1}),
    "pbmc_small.h5ad": ((200, 765), 0, {("FTL", "AAAGCCTGGCTAAC-1"): 5.542}),
    "nfcore_gene_counts.rds": ((6, 63140), 0, {("TSPAN6", "X2O"): 740.999}),
    "methylation_with_pvalues.txt": ((5, 37), 0, {("cg00000108", "Test5"): 0.9390081}),
    "nanostring_counts.txt": ((25, 54), 0, {("Ahrr", "HW1D.a"): 10}),
}  # fmt: skip


@pytest.mark.parametrize("name", TRUTH)
def test_expression_file_gives_its_truth(real_formats, name):
    shape, missing, cells = TRUTH[name]
    expression = load_expression(real_formats / name)
    values = expression.values
    assert values.shape == shape
    assert values.isna().sum().sum() == missing
    assert expression.warnings == ()
    for (gene, sample), value in cells.items():
        (column,) = GeneIndex(values.columns, expression.aliases).match([gene]).genes
        found = values.loc[sample or values.index[0], column]
        assert found == pytest.approx(value, rel=1e-7, nan_ok=True)


@pytest.mark.parametrize(
    ("name", "filled", "total"), [("10x_v3", 23866, 41549), ("10x_v2", 12, 12)]
)
def test_10x_totals(real_formats, name, filled, total):
    values = read_expression(real_formats / name).to_numpy()
    assert (np.count_nonzero(values), values.sum()) == (filled, total)


def test_salmon_gives_counts(real_formats):
    expression = load_expression(real_formats / "salmon")
    millions = (expression.values.sum(axis=1) / 1e6).round(1)
    assert (len(millions), millions.min(), millions.max()) == (6, 22.6, 34.5)
    assert expression.is_counts


def test_maxquant_gives_lfq_intensities(real_formats):
    path = real_formats / "maxquant_proteinGroups.txt"
    lfq = pd.read_csv(path, sep="\t", index_col=0, low_memory=False)
    lfq = lfq.filter(like="LFQ intensity ").dropna(how="all")
    values = read_expression(path)
    assert list("LFQ intensity " + values.index) == list(lfq)
    np.testing.assert_array_equal(values.T, lfq.replace(0, np.nan))


def test_series_without_a_table_is_refused_and_serves_as_clinical(real_formats):
    path = real_formats / "GSE52778_series_matrix.txt"
    with pytest.raises(InputError, match="16 samples and its table is empty"):
        read_expression(path)
    table = read_clinical(path).join(["N61311_Dex", "N61311_untreated"]).table
    assert list(table["treatment"]) == ["Dexamethasone", "Untreated"]


@pytest.mark.parametrize(
    ("name", "column", "first"),
    [
        ("GSE19161_series_matrix.txt.gz", "survival in months", 66),
        ("GSE51280_series_matrix.txt.gz", "pam50_call", "Basal"),
        ("l1000_v1_3.gct", "cell_id", "A375"),
        ("pbmc_small.h5ad", "bulk_labels", "CD14+ Monocyte"),
    ],
)
def test_embedded_annotations(real_formats, name, column, first):
    expression = load_expression(real_formats / name)
    for source in (expression.clinical, real_formats / name):
        assert read_clinical(source).join(expression.values.index).table[column].iloc[0] == first


def test_cls_follows_its_matrix(real_formats):
    samples = read_expression(real_formats / "leukemia_v1_2.gct").index
    classes = read_clinical(real_formats / "leukemia.cls").join(samples).table["class"]
    assert list(classes) == [sample[:3] for sample in samples]


def test_gmt(real_formats):
    path = real_formats / "kegg_msigdb_v7_5_1.gmt"
    assert len(read_gene_sets(path)) == 186
    assert len(read_gene_list(path, gene_set="KEGG_P53_SIGNALING_PATHWAY")) == 68


@pytest.mark.parametrize(
    ("name", "shape", "first"),
    [
        ("cbioportal_study/data_clinical_samples.txt", (845, 3), {"SUBTYPE": "basal-like"}),
        (
            "cbioportal_study/data_clinical_patients.txt",
            (841, 5),
            {"DFS_MONTHS": "[Not Available]"},
        ),
        ("cbioportal_metabric_data_clinical_patient.txt", (2509, 20), {"OS_MONTHS": "140.5"}),
    ],
)
def test_cbioportal_clinical_tables(real_formats, name, shape, first):
    (table,) = read_clinical(real_formats / name).tables
    assert (len(table.columns["PATIENT_ID"]), len(table.columns)) == shape
    assert {column: table.columns[column][0] for column in first} == first


def test_cbioportal_study_joins_patients_and_samples(real_formats):
    tables = sorted((real_formats / "cbioportal_study").glob("data_clinical*"))
    joined = read_clinical(tables).join(["TCGA-A1-A0SK-01", "TCGA-A2-A04P-01"])
    assert list(joined.table["SUBTYPE"]) == ["basal-like", "basal-like"]
    assert joined.table["OS_MONTHS"].iloc[0] == 31.77
    assert joined.missing["DFS_MONTHS"] == 2
