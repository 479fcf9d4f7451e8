import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests

from heterogene.clinical import compare_clinical
from heterogene.clinical.variables import read_variable
from heterogene.core.genes import GeneStatistics
from heterogene.description.markers import enrichment, marker_genes
from heterogene.reading import read_clinical

N = 60
CLUSTER = np.repeat([1, 2], N // 2)
LABELS = pd.DataFrame({"cluster": CLUSTER})
NOISE = np.random.default_rng(0).normal(size=N)


def compare(**columns):
    return compare_clinical(LABELS, pd.DataFrame(columns))


@pytest.mark.parametrize(
    ("name", "values", "kind", "test"),
    [
        ("age", NOISE, "numeric", "Kruskal-Wallis"),
        ("age", [">89", *map(str, range(1, N))], "numeric", "Kruskal-Wallis"),
        ("grade", [1.0, 2.0, 3.0] * 20, "categorical", "chi-squared"),
        ("relapse", [True, False] * 30, "categorical", "chi-squared"),
        ("rare", ["y"] * 3 + ["n"] * 57, "categorical", "Fisher's exact"),
        ("plate_id", list(range(12)) * 5, "categorical", "permutation chi-squared"),
        ("scan date", ["2020-01-02", "2020-03-04"] * 30, "categorical", "chi-squared"),
        ("surgery", pd.date_range("2020-01-01", periods=N), "date", None),
        ("surgery", range(43831, 43831 + N), "date", None),
        ("record_id", range(N), "identifier", None),
        ("remark", [f"note {i}" for i in range(N)], "identifier or free text", None),
        ("species", ["human", "human"] * 30, "constant", None),
        ("nothing", [None] * N, "empty", None),
    ],
)
def test_each_kind_of_column(name, values, kind, test):
    result = compare(**{name: values})
    assert result.variables["kind"].item() == kind
    assert list(result.tests["test"]) == ([test] if test else [])


def test_missing_values_are_counted_and_rows_match_by_id():
    table = pd.DataFrame({"age": NOISE + CLUSTER}).drop(index=[0, 1])
    result = compare_clinical(LABELS, table[::-1])
    assert (result.variables["missing"].item(), result.tests["n"].item()) == (2, N - 2)
    expected = stats.kruskal(table["age"][:28], table["age"][28:])
    assert result.tests["p_value"].item() == pytest.approx(expected.pvalue)


def test_q_values_are_benjamini_hochberg():
    tests = compare(a=NOISE + CLUSTER, b=NOISE, c=NOISE[::-1] + CLUSTER / 3).tests
    assert_allclose(tests["q_value"], multipletests(tests["p_value"], method="fdr_bh")[1])


def test_subgroups_are_compared_within_each_group():
    labels = pd.DataFrame({"cluster": 1, "group": CLUSTER, "subgroup": np.repeat([2, 3, 1, 1], 15)})
    tests = compare_clinical(labels, pd.DataFrame({"age": NOISE})).tests
    assert list(tests["partition"]) == ["group", "subgroup", "subgroup within group 1"]
    assert list(tests["n"]) == [60, 60, 30]


@pytest.mark.parametrize(
    ("name", "kind"), [("Batch", "batch"), ("tissue_source_site", "site"), ("GENDER", "sex")]
)
def test_subtypes_that_follow_a_confounder_are_warned_of(name, kind):
    [warning] = compare(**{name: CLUSTER}).warnings
    assert f"closely follow {kind}" in warning
    assert not compare(**{name: [1, 2] * 30}).warnings


def test_a_disease_label_is_no_confounder():
    assert not compare(diagnosis=CLUSTER).warnings


def test_library_size_is_checked_without_a_clinical_table():
    [warning] = compare_clinical(LABELS, library_size=pd.Series(NOISE + 4 * CLUSTER)).warnings
    assert "library size" in warning
    assert not compare_clinical(LABELS, library_size=pd.Series(NOISE)).warnings


def test_several_samples_of_a_patient_are_warned_of():
    [warning] = compare(patient_id=np.arange(N) // 2, age=NOISE).warnings
    assert "60 samples come from 30 patients" in warning


def markers_of(X, labels):
    return marker_genes(GeneStatistics.of(X.to_numpy(), labels - 1), X.columns)


def test_markers_are_ranked_by_cohens_d():
    X = pd.DataFrame(np.random.default_rng(1).normal(size=(N, 30))).add_prefix("g")
    X["flat"] = 1.0
    X.loc[CLUSTER == 2, ["g3", "g7"]] += [3, 6]
    markers = markers_of(X, CLUSTER).query("cluster == 2 and direction == 'up'")
    assert list(markers["gene"][:2]) == ["g7", "g3"]
    t = stats.ttest_ind(X["g7"][30:], X["g7"][:30]).statistic
    assert markers["effect_size"].iloc[0] == pytest.approx(t * np.sqrt(2 / 30))
    assert markers_of(X, np.ones(N, int)).empty


def test_noise_gives_a_small_cluster_few_markers():
    X = pd.DataFrame(np.random.default_rng(2).normal(size=(N, 2000))).add_prefix("g")
    assert len(markers_of(X, np.repeat([1, 2], [56, 4]))) <= 4


def test_enrichment_is_fishers_test_among_the_measured_genes():
    genes = [f"g{i}" for i in range(200)]
    markers = pd.DataFrame({"cluster": 1, "direction": "up", "gene": genes[:10]})
    sets = {"hit": [*genes[4:20], "unmeasured"], "miss": genes[50:70], "tiny": genes[:2]}
    [row] = enrichment(markers, sets, genes).itertuples()
    expected = stats.fisher_exact([[6, 4], [10, 180]], alternative="greater").pvalue
    assert (row.gene_set, row.set_size, row.overlap) == ("hit", 16, 6)
    assert (row.p_value, row.q_value) == pytest.approx((expected, 2 * expected))


def test_letter_case_tells_only_genotypes_apart():
    table = pd.DataFrame(
        {"snp": ["AA", "Aa", "aa"] * 4, "sex": ["M", "m", "F"] * 4}, [*"abcdefghijkl"]
    )
    joined = read_clinical(table).join(table.index).table
    assert [read_variable(name, joined[name]).values.nunique() for name in table] == [3, 2]
