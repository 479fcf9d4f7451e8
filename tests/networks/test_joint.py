"""What the default method finds, on designs whose truth is known."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks.networks_paper import measure_held_out
from benchmarks.null_cohorts import null_cohort
from heterogene import HierarchicalGGM, InputError
from heterogene.metrics import edge_class_recovery, network_recovery
from heterogene.simulate import network_cohort

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def cohort():
    return network_cohort(random_state=1)


@pytest.fixture(scope="module")
def fitted(cohort):
    return HierarchicalGGM().fit(cohort.X)


@pytest.fixture(scope="module")
def replicates(fitted, cohort):
    others = [network_cohort(random_state=seed) for seed in (2, 3)]
    return [(fitted, cohort), *((HierarchicalGGM().fit(other.X), other) for other in others)]


def test_recovers_the_papers_design_with_few_false_edges(replicates):
    measured = pd.json_normalize([asdict(network_recovery(*pair)) for pair in replicates]).mean()
    assert measured["groups.count_is_right"] == measured["subgroups.count_is_right"] == 1
    assert measured["subgroups.clustering_error"] < 0.01
    assert measured["groups.true_positive_rate"] > 0.85
    assert measured["subgroups.true_positive_rate"] > 0.78
    assert measured["subgroups.false_positive_rate"] < 0.035


def test_edges_that_only_some_networks_have_are_not_common(replicates):
    measured = []
    for fitted, cohort in replicates:
        differing = fitted.edges_.query("`class` != 'common'")
        assert (differing["q_value"] < 0.1).all()
        called = np.zeros((100, 100), bool)
        called[differing["gene_a"], differing["gene_b"]] = True
        measured.append(edge_class_recovery(called | called.T, cohort))
    assert np.mean([rates.power for rates in measured]) > 0.4
    assert np.mean([rates.false_discovery_rate for rates in measured]) < 0.15


def test_the_edge_table_holds_the_partial_correlations_of_the_summed_covariance(fitted):
    group = np.linalg.inv(fitted.group_precisions_[fitted.group_of_[2]])
    precision = np.linalg.inv(group + np.linalg.inv(fitted.subgroup_precisions_[2]))
    edges = fitted.edges_.query("subgroup == 2")
    a, b = edges["gene_a"], edges["gene_b"]
    expected = -precision[a, b] / np.sqrt(precision[a, a] * precision[b, b])
    np.testing.assert_allclose(edges["partial_correlation"], expected, atol=1e-9)


def test_two_levels_are_told_from_one(fitted):
    assert fitted.hierarchy_.p_value < 0.05
    assert "means" in fitted.hierarchy_.supported_by
    assert fitted.hierarchy_.warning is None
    flat = HierarchicalGGM().fit(network_cohort("one_level").X)
    assert (flat.n_groups_, flat.n_subgroups_) == (1, 5)
    assert "one level" in flat.hierarchy_.warning


def test_subgroups_that_differ_only_in_their_networks():
    cohort = network_cohort("network_only")
    assert adjusted_rand_score(cohort.labels, HierarchicalGGM().fit_predict(cohort.X)) > 0.85


@pytest.mark.parametrize("kind", ["gaussian", "heavy tails", "skewed", "factors"])
@pytest.mark.parametrize("seed", range(3))
def test_one_population_is_not_split(kind, seed):
    rng = np.random.default_rng(seed)
    X = network_cohort("one_population", random_state=seed, n_genes=40, size_factor=0.5).X
    X = {
        "gaussian": X,
        "heavy tails": X / np.sqrt(rng.chisquare(5, (len(X), 1))),
        "skewed": np.exp(X / 3),
        "factors": X + rng.normal(size=(len(X), 3)) @ rng.normal(size=(3, 40)),
    }[kind]
    fitted = HierarchicalGGM().fit(X)
    assert fitted.n_subgroups_ == 1
    assert set(fitted.edges_["class"]) == {"common"}


@pytest.mark.parametrize(
    ("kind", "seed"), [("modules", 2), ("skewed noise", 0), ("skewed noise", 4)]
)
def test_slices_of_a_factor_or_of_skewed_noise_are_no_subgroups(kind, seed):
    assert HierarchicalGGM().fit(null_cohort(kind, 300, seed)[:, :50]).n_subgroups_ == 1


@pytest.mark.usefixtures("real_data")
def test_overlapping_real_subgroups_predict_new_tumours_better_than_a_plain_mixture():
    assert measure_held_out("tcga_brca_p53", "joint")["score"] > -82.5


def test_three_levels():
    cohort = network_cohort("three_levels")
    fitted = HierarchicalGGM(n_levels="auto").fit(cohort.X)
    assert fitted.n_levels_ == 3
    for found, true in zip(fitted.tree_, cohort.tree, strict=True):
        assert adjusted_rand_score(true[cohort.labels], found[fitted.labels_]) > 0.95


def test_the_transform_keeps_skewed_subgroups():
    cohort = network_cohort("skewed")
    fitted = HierarchicalGGM(nonparanormal=True).fit(cohort.X)
    assert network_recovery(fitted, cohort).subgroups.clustering_error < 0.02


def test_known_labels_are_kept_and_the_other_level_is_found(cohort):
    names = np.array(list("abcde"))[cohort.labels]
    by_subgroup = HierarchicalGGM().fit(cohort.X, subgroups=names)
    assert adjusted_rand_score(names, by_subgroup.labels_) == 1
    assert adjusted_rand_score(cohort.group_labels, by_subgroup.group_labels_) == 1
    by_group = HierarchicalGGM().fit(cohort.X, groups=cohort.group_labels)
    assert adjusted_rand_score(cohort.group_labels, by_group.group_labels_) == 1
    assert adjusted_rand_score(names, by_group.labels_) > 0.95


def test_known_subgroups_must_nest(cohort):
    with pytest.raises(InputError, match="must nest"):
        HierarchicalGGM().fit(cohort.X, groups=cohort.labels, subgroups=cohort.group_labels)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("n", "p"), [(8, 20), (12, 60), (18, 60), (18, 150), (30, 60)])
def test_collinear_genes_have_their_edge_however_few_the_samples(n, p, sign):
    X = np.random.default_rng(n).normal(size=(n, p))
    X[:, 1] = sign * X[:, 0] + 0.01 * X[:, 1]
    edges = HierarchicalGGM().fit(X).edges_.set_index(["gene_a", "gene_b"])
    assert sign * edges.loc[(0, 1), "partial_correlation"] > 0.8


@pytest.mark.parametrize("n", [8, 18])
def test_few_samples_of_independent_genes_rarely_give_an_edge(n):
    cohorts = np.random.default_rng(0).normal(size=(30, n, 30))
    assert np.mean([len(HierarchicalGGM().fit(X).edges_) for X in cohorts]) < 0.5
