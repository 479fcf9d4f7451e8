from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from heterogene import HierarchicalGGM
from heterogene.metrics.networks import network_recovery
from heterogene.networks.published import start, tuning
from heterogene.simulate import network_cohort

pytestmark = pytest.mark.filterwarnings("error")


def published(X, **settings):
    return HierarchicalGGM(method="published", **settings).fit(X)


@pytest.fixture(scope="module")
def cohort():
    return network_cohort("balanced", size_factor=0.5, n_genes=40)


def test_recovers_the_papers_design():
    cohorts = [network_cohort(random_state=seed) for seed in range(3)]
    measured = [asdict(network_recovery(published(cohort.X), cohort)) for cohort in cohorts]
    typical = pd.json_normalize(measured).median()
    assert (typical["groups.count"], typical["subgroups.count"]) == (2, 5)
    assert typical["subgroups.clustering_error"] < 0.02
    assert typical["groups.true_positive_rate"] > 0.8
    assert typical["subgroups.true_positive_rate"] > 0.7
    assert typical["subgroups.false_positive_rate"] < 0.2


@pytest.mark.parametrize("penalty", ["mcp", "scad", "lasso"])
@pytest.mark.parametrize("init", ["ward", "kmeans"])
def test_every_penalty_and_start_finds_the_subgroups(cohort, penalty, init):
    fitted = published(cohort.X, penalty=penalty, init=init, max_subgroups=6)
    assert adjusted_rand_score(cohort.labels, fitted.labels_) > 0.95


@pytest.mark.parametrize("penalty", ["mcp", "scad", "lasso"])
@pytest.mark.parametrize(
    ("subgroup_fusion", "group_fusion", "counts"),
    [(0, 0, (4, 4)), (0, 50, (1, 4)), (50, 0, (1, 1))],
)
def test_each_fusion_penalty_merges_alone(cohort, penalty, subgroup_fusion, group_fusion, counts):
    given = {"subgroup_fusion": subgroup_fusion, "group_fusion": group_fusion, "edge_penalty": 0.02}
    fitted = published(cohort.X, max_subgroups=4, penalty=penalty, **given)
    assert (fitted.n_groups_, fitted.n_subgroups_) == counts
    assert given.items() <= fitted.penalties_.items()


def test_moderate_fusion_joins_only_the_halves_of_a_subgroup(cohort):
    assert published(cohort.X, subgroup_fusion=0).n_subgroups_ == 8
    assert published(cohort.X, subgroup_fusion=2.5).n_subgroups_ == 4


def test_larger_sparsity_penalties_leave_more_zeros(cohort):
    weak, strong = (
        published(
            cohort.X, max_subgroups=4, subgroup_fusion=0, mean_penalty=mean, edge_penalty=edge
        )
        for mean, edge in [(0, 0.005), (0.4, 0.03)]
    )
    at_cohort_mean = [np.isclose(fit.means_, cohort.X.mean(axis=0)).sum() for fit in (weak, strong)]
    assert at_cohort_mean[0] == 0 < at_cohort_mean[1]
    assert np.count_nonzero(strong.subgroup_precisions_) < (
        np.count_nonzero(weak.subgroup_precisions_) / 2
    )


def test_one_population_is_not_split():
    assert published(network_cohort("one_population", n_genes=30).X).n_subgroups_ == 1


def test_order_units_and_workers_do_not_matter(cohort):
    rng = np.random.default_rng(0)
    samples, genes = (rng.permutation(size) for size in cohort.X.shape)
    units = 10.0 ** rng.integers(-8, 9, len(genes))
    plain = published(cohort.X)
    other = published(cohort.X[samples][:, genes] * units, n_jobs=2)
    assert adjusted_rand_score(plain.labels_[samples], other.labels_) == 1
    assert other.score(cohort.X[:, genes] * units) + np.log(units).sum() == pytest.approx(
        plain.score(cohort.X), abs=1e-3
    )


def test_a_large_cohort_starts_from_a_sample(cohort, monkeypatch):
    monkeypatch.setattr(start, "_WARD_SAMPLES", 150)
    labels = start.initial_partition(cohort.X, 4, HierarchicalGGM()).memberships.argmax(axis=1)
    assert adjusted_rand_score(cohort.labels, labels) > 0.95


@pytest.mark.parametrize("shape", [(24, 60), (10, 10), (3, 4), (40, 3)])
def test_awkward_input_gives_positive_definite_networks(shape):
    X = np.random.default_rng(0).normal(size=shape)
    X[: len(X) // 2] += 4
    X[:, 1] = X[:, 0]
    X[: len(X) // 2, 2] = 0
    fitted = published(X)
    assert np.linalg.eigvalsh(fitted.group_precisions_).min() > 0
    assert np.linalg.eigvalsh(fitted.subgroup_precisions_).min() > 0


@pytest.mark.parametrize("first_threshold", [1.1, 4.0])
def test_the_edge_penalty_is_followed_far_from_its_start(cohort, monkeypatch, first_threshold):
    usual = published(cohort.X, max_subgroups=4, subgroup_fusion=0).penalties_["edge_penalty"]
    monkeypatch.setattr(tuning, "_FIRST_THRESHOLD", first_threshold)
    found = published(cohort.X, max_subgroups=4, subgroup_fusion=0).penalties_["edge_penalty"]
    assert found == pytest.approx(usual, rel=0.35)
