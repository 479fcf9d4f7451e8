from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import survdiff

from benchmarks.cohorts import sample_table
from heterogene.clinical import ClinicalOptions, compare_clinical
from heterogene.clinical.cox import fit_cox
from heterogene.clinical.log_rank import LogRank
from heterogene.clinical.survival import log_rank, median_time
from heterogene.subtypes import SubtypeTree

RATIO = ["hazard_ratio", "lower", "upper", "p_value"]


def from_r(name):
    return pd.read_csv(Path(__file__).parent / "r" / f"{name}.tsv", sep="\t")


def compare(cohort, **options):
    clinical = cohort.drop(columns="cluster")
    tree = SubtypeTree.from_tables(cohort[["cluster"]].assign(sample=cohort.index))
    return compare_clinical(tree, clinical, ClinicalOptions(**options))


def test_curves_match_r():
    expected = from_r("curves")
    assert_allclose(compare(from_r("cohort")).curves[expected.columns], expected, rtol=1e-9)


def test_medians_match_r():
    expected, curves = from_r("medians"), compare(from_r("cohort")).curves.groupby("level")
    assert_allclose([[median_time(curve, c) for c in expected] for _, curve in curves], expected)


def test_tests_match_r():
    ours, expected = compare(from_r("cohort")).tests, from_r("tests")
    assert list(ours["test"]) == ["log-rank", "Kruskal-Wallis", "permutation chi-squared"]
    assert_allclose(ours["statistic"], expected["statistic"], rtol=1e-9)
    assert ours["p_value"][1] == pytest.approx(expected["p_value"][1], rel=1e-9)
    assert ours["p_value"][2] == pytest.approx(expected["p_value"][2], abs=0.04)


def follow_up(sizes, longest, seed, hazards=1):
    """Exponential survival, and uniform censoring up to each level's `longest`."""
    random, labels = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    hazards, longest = (np.broadcast_to(each, len(sizes))[labels] for each in (hazards, longest))
    death, censoring = random.exponential(1 / hazards), random.uniform(0, longest)
    return np.minimum(death, censoring), (death < censoring).astype(float), labels


@given(st.integers(0, 10_000))
def test_with_many_events_the_log_rank_test_is_the_chi_squared_one(seed):
    time, event, labels = follow_up([150, 100, 100], 3, seed, hazards=[1, 1.3, 1])
    test = log_rank(time.round(1), event, labels)
    assert_allclose([test.statistic, test.p_value], survdiff(time.round(1), event, labels))


def test_the_log_rank_p_value_of_a_tiny_subtype_is_that_of_all_permutations():
    time, event = np.arange(30.0), np.ones(30)
    pairs = list(combinations(range(30), 2))
    null = np.array([survdiff(time, event, np.isin(time, pair))[0] for pair in pairs])
    for pair in [(0, 1), (1, 4), (3, 9)]:
        exact = (null >= null[pairs.index(pair)] - 1e-9).mean()
        assert log_rank(time, event, np.isin(time, pair)).p_value == pytest.approx(exact, rel=0.25)


@pytest.mark.parametrize("longest", [0.45, [1, 0.5, 0.5, 0.15, 0.15, 0.1, 0.1]])
def test_small_subtypes_and_few_events_give_no_false_discoveries(longest):
    cohorts = (follow_up([60, 40, 20, 12, 8, 5, 5], longest, seed) for seed in range(1000))
    suspects = [c for c in cohorts if LogRank(*c).statistic > stats.chi2.isf(0.001, 6)]
    assert len(suspects) >= 7
    assert sum(log_rank(*cohort).p_value < 0.001 for cohort in suspects) <= 3


def test_strong_evidence_gives_a_tiny_p_value_beside_a_tiny_subtype():
    assert log_rank(*follow_up([200, 200, 4], 2, 0, hazards=[1, 4, 1])).p_value < 1e-15


def test_the_log_rank_p_value_does_not_depend_on_the_order_of_samples():
    time, event, labels = follow_up([40, 6, 3], 0.5, 1, hazards=[1, 1, 4])
    assert log_rank(time, event, labels) == log_rank(time[::-1], event[::-1], labels[::-1])


def test_when_all_die_at_once_there_is_no_log_rank_test():
    assert log_rank(np.ones(6), np.ones(6), np.arange(6) % 2) is None


def test_hazard_ratios_match_r():
    ours = compare(from_r("cohort"), covariates=("age", "stage")).hazard_ratios
    expected = from_r("hazard_ratios")
    estimated = ours.query("status == 'estimated'")
    assert_allclose(estimated[RATIO], expected[RATIO], rtol=1e-4)
    assert list(estimated["term"][-3:]) == ["age, per unit", "stage: II vs I", "stage: III vs I"]


@given(st.integers(0, 10_000))
def test_cox_matches_statsmodels(seed):
    random = np.random.default_rng(seed)
    design = random.normal(size=(60, 3))
    time = np.ceil(random.exponential(4 * np.exp(design[:, 0])))
    event = (random.random(60) < 0.7).astype(float)
    expected = PHReg(time, design, event, ties="efron").fit()
    units = np.array([1, 1e8, 1e-8])
    fit = fit_cox(time, event, design * units)
    assert_allclose(fit.coefficients * units, expected.params, atol=1e-6)


def test_with_many_events_the_intervals_and_p_values_are_walds():
    time, event, labels = follow_up([150, 100, 100], 3, 0, hazards=[1, 1.3, 1])
    design = np.eye(3)[labels][:, 1:]
    fit, expected = fit_cox(time, event, design), PHReg(time, design, event, ties="efron").fit()
    assert_allclose(np.c_[fit.lower, fit.upper], expected.conf_int(), rtol=1e-5)
    assert_allclose(fit.p_values, expected.pvalues, rtol=1e-4)


def test_a_tiny_subtype_gets_no_false_hazard_ratio():
    cohorts = (follow_up([100, 5], 1, seed) for seed in range(3000))
    suspects = [c for c in cohorts if LogRank(*c).statistic > stats.chi2.isf(0.001, 1)]
    assert len(suspects) >= 15
    fits = [fit_cox(time, event, labels[:, None]) for time, event, labels in suspects]
    assert sum(fit.p_values[0] < 0.001 for fit in fits) <= 7


@pytest.mark.parametrize("order", list(permutations([1, 2, 3, 4]))[::5])
def test_a_subtype_without_events_is_not_estimable_in_any_order(order):
    cohort = from_r("cohort")
    expected = compare(cohort).hazard_ratios
    cohort["cluster"] = np.array(order)[cohort["cluster"] - 1]
    ratios = compare(cohort).hazard_ratios.set_index("level").loc[list(order)]
    assert list(ratios["status"]) == ["reference", "estimated", "estimated", "not estimable"]
    assert_allclose(ratios[RATIO], expected[RATIO], rtol=1e-6)


def test_the_reference_has_events():
    cohort = from_r("cohort")
    cohort.loc[cohort["cluster"] == 1, "event"] = 0
    status = compare(cohort).hazard_ratios["status"]
    assert list(status) == ["not estimable", "reference", "estimated", "not estimable"]


def test_no_events_at_all():
    result = compare(from_r("cohort").assign(event=0))
    assert set(result.hazard_ratios["status"]) == {"not estimable"}
    assert "log-rank" not in set(result.tests["test"])
    assert (result.curves["survival"] == 1).all()


def test_an_infinite_ratio_is_not_estimable():
    time = [5, 7, 9, 11, 13, 6, 8, 10, 12, 1, 2, 3]
    cohort = pd.DataFrame({"cluster": [1] * 5 + [2] * 4 + [3] * 3, "time": time, "event": 1})
    ratios = compare(cohort).hazard_ratios
    assert list(ratios["status"]) == ["reference", "estimated", "not estimable"]
    assert_allclose(ratios[RATIO][:2], compare(cohort[:9]).hazard_ratios[RATIO], rtol=1e-4)


def test_a_covariate_that_repeats_a_subtype_is_not_estimable():
    cohort = from_r("cohort")
    cohort["arm"] = np.where(cohort["cluster"] == 2, "b", "a")
    adjusted = compare(cohort, covariates=("arm",)).hazard_ratios.query("adjusted_for == 'arm'")
    assert list(adjusted["status"] == "not estimable") == [False, True, False, True, True]


def test_a_subtype_censored_before_any_event_leaves_the_log_rank_test_alone():
    cohort = from_r("cohort")
    cohort.loc[cohort["cluster"] == 4, "time"] = 0
    with_it, without = compare(cohort).tests, compare(cohort.query("cluster < 4")).tests
    assert with_it["p_value"][0] == pytest.approx(without["p_value"][0])


def test_cancer_types_differ_in_survival_with_no_option(real_data):
    table = sample_table("tcga_counts_4types")
    tests = compare(table.assign(cluster=pd.factorize(table["label"])[0] + 1)).tests
    assert tests.query("test == 'log-rank'")["p_value"].item() < 1e-8
