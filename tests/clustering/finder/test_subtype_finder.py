from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.null_cohorts import gradient_cohort, null_cohort, planted_cohort
from heterogene import InputError, SubtypeFinder
from heterogene.simulate import cluster_cohort
from heterogene.subtypes import SubtypeTree


def quick(**parameters):
    return SubtypeFinder(n_resamples=4, **parameters)


def modular_cohort(sizes, seed=0):
    """Classes among more gene modules than a mixture can describe."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(labels), 400)) + rng.normal(size=(len(labels), 50)).repeat(8, axis=1)
    X[:, :100] += 1.5 * rng.normal(size=(len(sizes), 100))[labels]
    return X, labels


COHORTS = {
    "mixture": lambda: planted_cohort(np.array([30, 20, 10]), 3, seed=11),
    "consensus": lambda: modular_cohort([30, 20, 10]),
}


@pytest.fixture(scope="module", params=COHORTS)
def fitted(request):
    X, labels = COHORTS[request.param]()
    finder = quick().fit(X)
    assert finder.search_ == request.param
    return X, labels, finder


def test_finds_the_subtypes_and_numbers_them_by_size(fitted):
    X, labels, finder = fitted
    np.testing.assert_array_equal(finder.labels_, labels)
    np.testing.assert_array_equal(finder.predict(X), labels)
    assert finder.p_value_ < 0.05
    assert finder.stability_.min() > 0.9
    assert np.median(finder.confidence_) > 0.9


def test_one_sample_gets_the_same_probabilities_alone(fitted):
    X, _, finder = fitted
    np.testing.assert_allclose(finder.predict_proba(X[7:8])[0], finder.predict_proba(X)[7])


@pytest.mark.parametrize("k", [1, 2, 5])
def test_a_given_k_returns_the_stored_partition(fitted, k):
    X, _, finder = fitted
    given_k = quick(n_clusters=k).fit(X)
    assert given_k.n_clusters_ == k
    np.testing.assert_array_equal(given_k.labels_, finder.partitions_[k])
    assert finder.evidence_["k"].tolist() == list(finder.partitions_)


def test_needless_clusters_are_unstable(fitted):
    assert SubtypeFinder(7, n_resamples=5).fit(fitted[0]).stability_.min() < 0.75


def test_workers_change_nothing(fitted):
    X, _, finder = fitted
    parallel = quick(n_jobs=2).fit(X)
    np.testing.assert_array_equal(parallel.confidence_, finder.confidence_)
    assert parallel.p_value_ == finder.p_value_


@settings(max_examples=4)
@given(seed=st.integers(0, 1000), unit=st.sampled_from([1e-8, 1e8]))
def test_order_and_scale_change_nothing(fitted, seed, unit):
    X, _, finder = fitted
    rng = np.random.default_rng(seed)
    rows, columns = rng.permutation(len(X)), rng.permutation(X.shape[1])
    moved = quick().fit((X[rows][:, columns] + 5) * unit)
    np.testing.assert_array_equal(moved.labels_, finder.labels_[rows])
    np.testing.assert_array_equal(moved.get_support(), finder.get_support()[columns])


def test_one_wild_sample_is_not_a_subtype(fitted):
    X, labels, _ = fitted
    X = X.copy()
    X[0] = np.random.default_rng(0).normal(0, 30, X.shape[1])
    finder = quick().fit(X)
    assert finder.n_clusters_ == 3
    assert adjusted_rand_score(labels[1:], finder.labels_[1:]) == 1
    assert finder.confidence_[0] < 0.9


@pytest.mark.parametrize(
    ("case", "noise_variance"), [("Ia", 0.2), ("Ib", 2.6), ("IIb", 0.2), ("IIIb", 0.2)]
)
def test_the_papers_cases(case, noise_variance):
    cohort = cluster_cohort(case, 3, noise_variance)
    finder = quick().fit(cohort.X)
    assert rand_score(cohort.labels, finder.labels_) > 0.98
    assert (finder.get_support() == cohort.signal).mean() >= 0.98


@pytest.mark.parametrize("kind", ["factors", "modules", "heavy-tailed samples", "skewed genes"])
def test_one_population_is_not_split(kind):
    finder = quick().fit(null_cohort(kind, 60, seed=0))
    assert finder.n_clusters_ == 1
    assert not finder.get_support().any()


def test_many_classes_and_a_rare_one():
    assert quick().fit(modular_cohort([10] * 11)[0]).n_clusters_ == 11
    assert quick().fit(planted_cohort(np.array([114, 6]), 3, seed=0)[0]).n_clusters_ == 2


def test_correlation_ignores_each_samples_level_and_spread():
    X, labels = modular_cohort([25, 15])
    rng = np.random.default_rng(1)
    distorted = X * rng.uniform(0.2, 5, (40, 1)) + rng.normal(0, 10, (40, 1))
    finder = quick(dissimilarity="correlation").fit(distorted)
    np.testing.assert_array_equal(finder.predict(X), labels)


def test_euclidean_sees_a_difference_in_level():
    X, _ = modular_cohort([60])
    labels = (np.arange(60) >= 40).astype(int)
    finder = quick(dissimilarity="euclidean").fit(X + 2 * labels[:, None])
    np.testing.assert_array_equal(finder.labels_, labels)


def test_a_cohort_larger_than_the_working_set(monkeypatch):
    monkeypatch.setattr("heterogene.clustering.finder.working_set.MOST_SAMPLES", 100)
    X, labels = planted_cohort(np.array([300, 200, 100]), 3, seed=11)
    finder = quick().fit(X.astype(np.float32))
    np.testing.assert_array_equal(finder.labels_, labels)
    assert finder.confidence_.shape == (600,)


@pytest.mark.parametrize("shape", [(10, 10), (8, 300), (2, 1), (5, 40), (40, 1)])
def test_tiny_noise_ends_with_one_cluster(shape):
    finder = quick(max_clusters=12).fit(np.random.default_rng(0).normal(size=shape))
    assert finder.n_clusters_ == 1
    assert max(finder.partitions_) <= max(1, shape[0] // 4)


def test_constant_genes_are_ignored():
    X, labels = modular_cohort([25, 15])
    finder = quick().fit(np.hstack([X, np.full((40, 500), 0.1)]))
    np.testing.assert_array_equal(finder.labels_, labels)
    assert not finder.get_support()[400:].any()


def test_refusals():
    with pytest.raises(InputError, match="all samples are the same"):
        quick().fit(np.ones((20, 5)))
    with pytest.raises(InputError, match="Too few samples differ"):
        quick(n_clusters=4).fit(np.tile(np.eye(2, 5), (10, 1)))


def test_follows_scikit_learn():
    check_estimator(quick(max_clusters=3))


def test_in_a_pipeline_and_a_grid_search():
    X, labels = modular_cohort([30, 30, 30])
    order = np.random.default_rng(0).permutation(90)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), quick()),
        {"subtypefinder__n_clusters": [2, 3]},
        scoring="adjusted_rand_score",
        cv=2,
    )
    assert search.fit(X[order], labels[order]).best_params_ == {"subtypefinder__n_clusters": 3}


@pytest.mark.parametrize("copies", [2, 3, 4])
def test_replicates_are_no_subtypes(copies):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12, 500)).repeat(copies, axis=0) + rng.normal(0, 0.3, (12 * copies, 500))
    finder = quick().fit(X)
    assert (finder.n_clusters_, len(finder.replicates_)) == (1, 12 * (copies - 1))


def test_replicates_join_their_originals(fitted):
    X, labels, finder = fitted
    assert len(finder.replicates_) == 0
    np.testing.assert_array_equal(quick().fit_predict(np.vstack([X, X])), np.tile(labels, 2))


def tree_of(finder):
    return SubtypeTree(pd.RangeIndex(len(finder.labels_)), finder.levels_)


def is_nested(fine, coarse):
    return len(set(zip(fine, coarse, strict=True))) == len(set(fine))


def test_every_cut_and_level_nests_and_the_clusters_have_most_support(fitted):
    _, _, finder = fitted
    cuts = list(finder.partitions_.values())
    assert all(is_nested(fine, coarse) for coarse, fine in pairwise(cuts))
    for level in finder.levels_:
        np.testing.assert_array_equal(level.labels, finder.partitions_[level.n_nodes])
    assert finder.evidence_.set_index("k")["support"].idxmax() == finder.n_clusters_
    assert tree_of(finder).n_distinct == 3


def test_a_subtype_is_searched_again_with_genes_of_its_own():
    rng = np.random.default_rng(0)
    leaves = np.repeat([0, 1, 2], [60, 30, 30])
    X = rng.normal(size=(120, 2600))
    X[:, :2100] += 4 * np.outer(leaves > 0, rng.choice([-1, 1], 2100))
    X[:, 2100:2130] += 2.5 * (leaves == 2)[:, None]
    finder = quick().fit(X)
    assert finder.levels_[0].n_nodes == 2
    assert adjusted_rand_score(leaves, finder.levels_[2].labels) == 1
    reached = finder.classifier_.descend(X)[0]
    np.testing.assert_array_equal(finder.classifier_.nodes[2, reached], finder.levels_[2].labels)


def test_gradients_are_divided_but_seldom_called_distinct():
    kinds = ["purity", "floored factor", "floored genes", "stages"]
    trees = [tree_of(quick().fit(gradient_cohort(k, 120, s))) for k in kinds for s in range(3)]
    assert sum(tree.lead.n_nodes > 1 for tree in trees) >= 6
    assert sum(tree.n_distinct > 1 for tree in trees) <= 1


@pytest.mark.parametrize("seed", range(2))
def test_a_few_odd_samples_are_outliers_and_ten_are_a_subtype(seed):
    X, labels = modular_cohort([90, 60], seed)
    X[:3, 100:200] += 5
    X[3:13, 200:300] += 4
    labels[3:13] = 2
    finder = quick().fit(X)
    assert finder.outliers_.tolist() == [0, 1, 2]
    assert not finder.confidence_[:3].any()
    assert adjusted_rand_score(labels[3:], finder.labels_[3:]) == 1


def test_a_few_switched_genes_give_way_only_to_a_broader_division():
    X, labels = modular_cohort([40, 40])
    is_on = np.arange(80) % 2
    X[:, -6:] = 12 * is_on[:, None] + np.random.default_rng(0).normal(size=(80, 6))
    finder = quick().fit(X)
    assert finder.switches_.tolist() == list(range(394, 400))
    assert adjusted_rand_score(labels, finder.levels_[2].labels) == 1
    assert adjusted_rand_score(is_on, quick().fit(X[:, 100:]).labels_) == 1


def test_excluded_genes_have_no_say(fitted):
    X, labels, _ = fitted
    loud = 5 * np.outer(np.arange(60) % 2, np.ones(50))
    excluded = np.arange(X.shape[1] + 50) >= X.shape[1]
    finder = quick().fit(np.hstack([X, loud]), excluded=excluded)
    np.testing.assert_array_equal(finder.levels_[2].labels, labels)


def test_a_given_k_may_need_the_samples_that_were_set_aside():
    X = np.random.default_rng(0).normal(size=(6, 100))[[0] * 7 + [1, 2, 3, 4, 5]]
    finder = quick(n_clusters=5).fit(X)
    assert finder.n_clusters_ == 5
    assert len(set(finder.labels_[:7])) == 1
    assert np.isfinite(finder.confidence_).all()
