"""Each format, on a small file written from its documentation."""

import gzip

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from heterogene.errors import InputError
from heterogene.reading import GeneIndex, load_expression, read_clinical, read_expression

from .examples import GCT_12, GCT_13, GEO, HTSEQ, MTX, STAR

FRAME = pd.DataFrame([[1.0, 2, 3], [4, 0, 6]], ["a", "b"], ["x", "y", "z"])


def assert_frame(values):
    pd.testing.assert_frame_equal(values, FRAME, check_names=False, check_dtype=False)


def test_gct_12(save):
    expression = load_expression(save(GCT_12))
    assert_frame(expression.values)
    assert expression.aliases == {"x": ("TP53",), "z": ("MYC",)}


@pytest.mark.parametrize("text", [GCT_13, GCT_13.replace("\t", ",").replace("#1.3", "#1.3,,,,")])
def test_gct_13(save, text):
    expression = load_expression(save(text))
    assert_frame(expression.values)
    assert expression.clinical.to_dict("list") == {"dose": ["10", ""], "tissue": ["skin", "lung"]}


@pytest.mark.parametrize(
    ("labels", "first", "is_ambiguous"),
    [("0 1", "ill", False), ("1 0", "well", True), ("well ill", "well", False)],
)
def test_cls_says_which_reading_was_taken(save, labels, first, is_ambiguous):
    joined = read_clinical(save(f"2 2 1\n# ill well\n{labels}\n")).join(["a", "b"])
    assert joined.table.loc["a", "class"] == first
    assert ("the first sample is 'well'" in " ".join(joined.warnings)) == is_ambiguous


def test_geo_characteristics_go_by_tag_and_not_by_line(save):
    expression = load_expression(save(gzip.compress(GEO.encode())))
    assert_frame(expression.values)
    table = read_clinical(expression.clinical).join(["a", "b"]).table
    assert list(table["age"]) == [61, 47]
    assert list(table["stage"].fillna("missing")) == ["II", "missing"]


@pytest.mark.parametrize(
    ("cell", "tags"),
    [
        ("os (0: alive; 1: dead): 1", {"os (0: alive; 1: dead)": "1"}),
        ("dead [0=no, 1=yes]:1", {"dead [0=no, 1=yes]": "1"}),
        ("status 0:alive 1:dead: 1", {"status 0:alive 1:dead": "1"}),
        ("grade: 3; node: N1", {"grade": "3", "node": "N1"}),
        ("ER=1", {"ER": "1"}),
        ("site: lung, left; upper", {"site": "lung, left; upper"}),
        ("taken: 10:30", {"taken": "10:30"}),
    ],
)
def test_geo_tags(save, cell, tags):
    clinical = load_expression(save(GEO.replace("stage: II", cell))).clinical
    assert clinical.drop(columns=["title", "age"]).loc["a"].to_dict() == tags


def test_cbioportal_names_a_gene_without_symbol_by_its_entrez_id(save):
    text = "Hugo_Symbol\tEntrez_Gene_Id\ta\tb\nx\t7157\t1\t4\n\t4609\t2\t0\nz\t0\t3\t6\n"
    expression = load_expression(save(text))
    assert_frame(expression.values.rename(columns={"4609": "y"}))
    assert expression.aliases == {"x": ("7157",)}


def test_featurecounts(save):
    rows = [f"{gene}\t1;1\t5;90\t20;99\t+;+\t26\t{a}\t{b}\n" for gene, (a, b) in FRAME.items()]
    text = "# Program:featureCounts v2.0.1\nGeneid\tChr\tStart\tEnd\tStrand\tLength\ta\tb\n"
    expression = load_expression(save(text + "".join(rows)))
    assert_frame(expression.values)
    assert (expression.format, expression.is_counts) == ("featureCounts", True)


def test_firehose_second_header(save):
    text = "Hybridization REF\ta\tb\ngene_id\tnormalized_count\tnormalized_count\n"
    assert_frame(read_expression(save(text + "x\t1\t4\ny\t2\t0\nz\t3\t6\n")))


@pytest.mark.parametrize(
    "template",
    [
        HTSEQ,
        "x\t{}\ny\t{}\nz\t{}\nno_feature\t9\nambiguous\t9\n",
        STAR,
        "N_unmapped\t9\t9\t9\nN_noFeature\t9\t8\t7\nx\t{}\t0\t1\ny\t{}\t0\t1\nz\t{}\t0\t1\n",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\nx\t9\t8\t7\t{}\ny\t9\t8\t7\t{}\nz\t9\t8\t7\t{}\n",
    ],
)
def test_folder_of_counts(save, template):
    save(template.format(1, 2, 3), "counts/a.htseq.counts")
    save("Counted with the usual settings.", "counts/README.txt")
    path = save(gzip.compress(template.format(4, 0, 6).encode()), "counts/b.htseq.counts.gz")
    expression = load_expression(path.parent)
    assert_frame(expression.values)
    assert len(expression.files) == 2


def test_gdc_download_is_named_by_its_sample_sheet(save):
    save(STAR.format(1, 2, 3), "gdc/0a/1f.rna_seq.augmented_star_gene_counts.tsv")
    save(STAR.format(4, 0, 6), "gdc/0b/2e.rna_seq.augmented_star_gene_counts.tsv")
    save("id\tfilename\n", "gdc/MANIFEST.txt")
    folder = save("id\tnotes\n", "gdc/0b/annotations.txt").parents[1]
    assert list(read_expression(folder).index) == ["1f", "2e"]
    sheet = "File ID\tFile Name\tSample ID\n" + "".join(
        f"0{sample}\t{name}.rna_seq.augmented_star_gene_counts.tsv\t{sample}\n"
        for name, sample in [("2e", "b"), ("1f", "a")]
    )
    save(sheet, "gdc/gdc_sample_sheet.2024-01-01.tsv")
    expression = load_expression(folder)
    assert_frame(expression.values)
    assert expression.aliases["x"] == ("TP53",)


def test_folder_aligns_genes_by_name_and_refuses_other_genes(save):
    save(HTSEQ.format(1, 2, 3), "counts/a.txt")
    folder = save("z\t6\ny\t0\nx\t4\n__no_feature\t9\n__ambiguous\t0\n", "counts/b.txt").parent
    assert_frame(read_expression(folder))
    save("x\t1\ny\t2\n", "counts/c.txt")
    with pytest.raises(InputError, match=r"c\.txt: Its genes differ"):
        read_expression(folder)


@pytest.mark.parametrize("prefix", ["", "GSM1_"])
def test_10x_keeps_gene_expression_only(save, prefix):
    features = "".join(f"{gene}\t{gene}1\tGene Expression\n" for gene in "xyz")
    save(features + "CD3\tCD3\tAntibody Capture\n", f"10x/{prefix}features.tsv")
    save("a\nb\n", f"10x/{prefix}barcodes.tsv")
    path = save(gzip.compress(MTX.encode()), f"10x/{prefix}matrix.mtx.gz")
    assert_frame(read_expression(path))
    assert load_expression(path.parent).aliases["x"] == ("x1",)
    assert load_expression(path).is_counts


@pytest.mark.parametrize(
    "stored", [FRAME.T, FRAME.T.rename_axis("gene").reset_index(), FRAME.rename_axis("sample")]
)
def test_parquet(tmp_path, stored):
    stored.to_parquet(tmp_path / "data.parquet")
    assert_frame(read_expression(tmp_path / "data.parquet"))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata_in_memory_and_on_disk(tmp_path, store):
    obs = pd.DataFrame({"age": [61, 47], "site": pd.Categorical(["skin", None])}, FRAME.index)
    var = pd.DataFrame({"gene_ids": ["E1", "E2", "E3"]}, FRAME.columns)
    annotated = anndata.AnnData(store(FRAME.to_numpy()), obs, var)
    with anndata.settings.override(allow_write_nullable_strings=True):
        annotated.write_h5ad(tmp_path / "data.h5ad")
    for source in (annotated, tmp_path / "data.h5ad"):
        expression = load_expression(source)
        assert_frame(expression.values)
        assert expression.aliases["y"] == ("E2",)
        assert read_clinical(expression.clinical).join(["b", "a"]).missing == {"site": 1}


def test_anndata_layers_and_raw(tmp_path):
    annotated = anndata.AnnData(
        FRAME.astype(float), layers={"counts": sparse.csr_matrix(FRAME * 10)}
    )
    annotated.raw = annotated.copy()
    annotated = annotated[:, ["x", "y"]].copy()
    annotated.X = -annotated.X
    with anndata.settings.override(allow_write_nullable_strings=True):
        annotated.write_h5ad(tmp_path / "data.h5ad")
    for source in (annotated, tmp_path / "data.h5ad"):
        usual = load_expression(source)
        assert list(usual.values.loc["a"]) == [-1, -2]
        assert "'counts', 'raw'" in usual.notes[0]
        counts = load_expression(source, anndata_layer="counts")
        assert list(counts.values.loc["a"]) == [10, 20]
        assert (counts.is_counts, usual.is_counts) == (True, None)
        assert_frame(read_expression(source, anndata_layer="raw"))
        with pytest.raises(InputError, match=r"no 'spliced'.* 'counts', 'raw'"):
            load_expression(source, anndata_layer="spliced")


def test_only_anndata_has_layers(save):
    path = save(GCT_12)
    for source in (path, path.parent, FRAME, FRAME.to_numpy()):
        with pytest.raises(InputError, match="--anndata-layer is for AnnData"):
            load_expression(source, anndata_layer="counts")


def test_h5ad_of_early_anndata(tmp_path):
    with h5py.File(tmp_path / "old.h5ad", "w") as file:
        file["X"] = FRAME.to_numpy()
        file["obs"] = np.array([("a", 1), ("b", 0)], [("index", "S1"), ("site", "i1")])
        file["var"] = np.array([("x",), ("y",), ("z",)], [("index", "S1")])
        file["uns/site_categories"] = np.array(["lung", "skin"], "S4")
    expression = load_expression(tmp_path / "old.h5ad")
    assert_frame(expression.values)
    assert list(expression.clinical["site"]) == ["skin", "lung"]


def test_objects_in_memory_are_not_copied():
    array = np.arange(12.0).reshape(4, 3)
    for source in (array, pd.DataFrame(array, copy=False)):
        assert np.shares_memory(load_expression(source).values.to_numpy(), array)


def test_dataframe_with_id_and_label_columns():
    frame = FRAME.assign(label=["ill", "well"], age=[3, 4]).rename_axis("sample").reset_index()
    expression = load_expression(frame)
    assert_frame(expression.values)
    assert expression.clinical.to_dict("list") == {"label": ["ill", "well"], "age": ["3", "4"]}


def test_dataframe_with_labels_and_no_ids_keeps_every_gene():
    expression = load_expression(FRAME.assign(tissue=["skin", "lung"]).reset_index(drop=True))
    np.testing.assert_array_equal(expression.values, FRAME)


@pytest.mark.parametrize("source", [[1, 2], [[1, 2], [3]], [["a"]], None, np.zeros((0, 3))])
def test_objects_that_are_no_matrix(source):
    with pytest.raises(InputError):
        load_expression(source)


def table(corner, rows, columns):
    return "\n".join([",".join([corner, *columns]), *(row + ",1.5" * len(columns) for row in rows)])


BARCODES = ["TCGA-AA-0001-01", "TCGA-AA-0002-01"]


@pytest.mark.parametrize(
    ("corner", "rows", "columns", "clinical_ids", "samples_in", "reason"),
    [
        ("", "ab", "xyz", [], "columns", "default"),
        ("", "ab", "xyz", ["b", "a", "c"], "rows", "clinical"),
        ("Sample_ID", "ab", "xyz", [], "rows", "headed"),
        ("", BARCODES, "xyz", [], "rows", "like samples"),
        ("", "ab", ["ENSG00000141510", "ENSG00000136997"], [], "rows", "like genes"),
        ("sample", ["TP53", "MYC"], "ab", [], "columns", "like genes"),
        ("sample", "xyz", BARCODES, [], "columns", "like samples"),
        ("gene", "xyz", ["G1", "G2"], [], "columns", "headed"),
        ("id", [str(at) for at in range(1, 30)], "123", ["1", "2", "3"], "columns", "clinical"),
    ],
)
def test_orientation_is_found_and_explained(
    save, corner, rows, columns, clinical_ids, samples_in, reason
):
    expression = load_expression(save(table(corner, rows, columns)), clinical_ids=clinical_ids)
    assert expression.samples_in == samples_in
    assert reason in expression.orientation_reason
    assert list(expression.values.index) == list(rows if samples_in == "rows" else columns)


def test_the_option_outranks_the_ids(save):
    values = read_expression(save(table("", BARCODES, "xyz")), samples_in="columns")
    assert list(values.index) == ["x", "y", "z"]


def test_genes_that_became_dates_answer_to_their_symbols_and_stay_apart(save):
    expression = load_expression(save(table("gene", ["2-Sep", "Mar-05", "1-Mar", "1-Mar"], "ab")))
    assert list(expression.values) == ["2-Sep", "Mar-05", "1-Mar", "1-Mar (2)"]
    match = GeneIndex(expression.values, expression.aliases).match(["SEPTIN2", "MARCH5", "MARCH1"])
    assert match.found == {"SEPTIN2": "2-Sep", "MARCH5": "Mar-05"}
