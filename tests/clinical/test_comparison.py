from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests

from heterogene.clinical import compare_clinical, comparison
from heterogene.clinical.variables import read_variable
from heterogene.reading import read_clinical
from heterogene.subtypes import SubtypeTree

N = 60
CLUSTER = np.repeat([1, 2], N // 2)
NOISE = np.random.default_rng(0).normal(size=N)


def tree_of(**labels):
    return SubtypeTree.from_tables(pd.DataFrame({"sample": range(N), **labels}))


TREE = tree_of(cluster=CLUSTER)


def compare(**columns):
    return compare_clinical(TREE, pd.DataFrame(columns))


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
    result = compare_clinical(TREE, table[::-1])
    assert (result.variables["missing"].item(), result.tests["n"].item()) == (2, N - 2)
    expected = stats.kruskal(table["age"][:28], table["age"][28:])
    assert result.tests["p_value"].item() == pytest.approx(expected.pvalue)


def test_q_values_are_benjamini_hochberg():
    tests = compare(a=NOISE + CLUSTER, b=NOISE, c=NOISE[::-1] + CLUSTER / 3).tests
    assert_allclose(tests["q_value"], multipletests(tests["p_value"], method="fdr_bh")[1])


def test_subgroups_are_compared_within_each_group():
    tree = tree_of(cluster=1, group=CLUSTER, subgroup=np.repeat([2, 3, 1, 1], 15))
    tests = compare_clinical(tree, pd.DataFrame({"age": NOISE})).tests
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
    [warning] = compare_clinical(TREE, library_size=pd.Series(NOISE + 4 * CLUSTER)).warnings
    assert "library size" in warning
    assert not compare_clinical(TREE, library_size=pd.Series(NOISE)).warnings


def test_several_samples_of_a_patient_are_warned_of():
    [warning] = compare(patient_id=np.arange(N) // 2, age=NOISE).warnings
    assert "60 samples come from 30 patients" in warning


def test_levels_that_coincide_keep_their_rows_and_are_compared_once(monkeypatch):
    monkeypatch.setattr(comparison, "hazard_ratios", fit := Mock(wraps=comparison.hazard_ratios))
    monkeypatch.setattr(comparison, "associate", test := Mock(wraps=comparison.associate))
    table = pd.DataFrame({"time": np.exp(NOISE), "event": [0, 1, 1] * 20, "batch": CLUSTER})
    result = compare_clinical(tree_of(cluster=CLUSTER, group=CLUSTER, subgroup=CLUSTER), table)
    assert (fit.call_count, test.call_count) == (1, 1)
    for rows in (result.tests, result.curves, result.hazard_ratios):
        parts = dict(list(rows.drop(columns="partition").groupby(rows["partition"])))
        assert parts.keys() == {"cluster", "group", "subgroup"}
        assert parts["group"].to_csv(index=False) == parts["cluster"].to_csv(index=False)
    assert "groups" not in result.warnings[0]


def test_letter_case_tells_only_genotypes_apart():
    table = pd.DataFrame(
        {"snp": ["AA", "Aa", "aa"] * 4, "sex": ["M", "m", "F"] * 4}, [*"abcdefghijkl"]
    )
    joined = read_clinical(table).join(table.index).table
    assert [read_variable(name, joined[name]).values.nunique() for name in table] == [3, 2]
