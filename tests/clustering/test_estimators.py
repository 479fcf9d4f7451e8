"""What BiRClust and its comparators all promise."""

from dataclasses import asdict

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from heterogene.clustering import BiRClust, MixedClust, NearestCentre, PRclust, SparseKMeans
from heterogene.errors import InputError

METHODS = {
    "likelihood": BiRClust(n_repeats=3),
    "stability": BiRClust("stability", n_repeats=3),
    "gap": BiRClust("gap", n_repeats=2),
    "sparse": SparseKMeans(max_clusters=4, n_permutations=3),
    "prclust": PRclust(n_splits=1),
    "mixed": MixedClust(),
}
TRUTH = np.repeat([0, 1, 2], [20, 16, 12])
X = np.random.default_rng(0).normal(size=(48, 20))
X[:, :9] += 6 * np.repeat(np.eye(3), 3, axis=1)[TRUTH]


@pytest.fixture(params=METHODS)
def method(request):
    return clone(METHODS[request.param])


@pytest.mark.parametrize("name", ["likelihood", "sparse", "prclust", "mixed"])
def test_scikit_learn_accepts_it(name):
    check_estimator(METHODS[name], on_skip=None)


def test_clear_clusters_are_found_in_order_of_size(method):
    model = method.fit(X)
    np.testing.assert_array_equal(model.labels_, TRUTH)
    np.testing.assert_allclose(model.cluster_centers_[2], X[TRUTH == 2].mean(axis=0))
    assert model.gene_scores_[:9].max() > model.gene_scores_[9:].max()


@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_scale_offset_and_order_do_not_matter(method, scale):
    rng = np.random.default_rng(1)
    rows, columns = rng.permutation(48), rng.permutation(20)
    changed = scale * (X[rows][:, columns] + 100)
    np.testing.assert_array_equal(method.fit_predict(changed), TRUTH[rows])
    np.testing.assert_array_equal(method.predict(changed), TRUTH[rows])


def test_workers_do_not_change_the_result(method):
    noisy = X + 4 * np.random.default_rng(2).normal(size=X.shape)
    one, two = (clone(method).set_params(n_jobs=jobs).fit(noisy) for jobs in (1, 2))
    np.testing.assert_array_equal(one.labels_, two.labels_)
    np.testing.assert_array_equal(one.gene_scores_, two.gene_scores_)


@pytest.mark.parametrize("count", [1, 2, 9])
def test_a_given_count_is_kept(method, count):
    assert method.set_params(n_clusters=count).fit(X).n_clusters_ == count


def test_correlation_ignores_each_samples_level_and_spread(method):
    rng = np.random.default_rng(3)
    distorted = X * rng.uniform(0.1, 10, (48, 1)) + rng.normal(0, 50, (48, 1))
    model = method.set_params(dissimilarity="correlation").fit(distorted)
    np.testing.assert_array_equal(model.labels_, TRUTH)
    np.testing.assert_array_equal(model.predict(X), TRUTH)


def test_the_classifier_is_plain_data_and_labels_a_sample_alone(method):
    fields = asdict(method.fit(X).classifier_)
    assert all(np.asarray(value).dtype != object for value in fields.values() if value is not None)
    alone = NearestCentre(**fields).predict_proba(X[[30]])
    np.testing.assert_allclose(alone, method.predict_proba(X)[[30]])


def test_a_constant_gene_scores_nothing(method):
    model = method.fit(np.column_stack([X, np.full(48, 0.1)]))
    assert adjusted_rand_score(TRUTH, model.labels_) == 1
    assert model.gene_scores_[-1] == 0


def test_identical_samples_are_one_cluster(method):
    assert method.fit(np.full((12, 5), 0.1)).n_clusters_ == 1
    with pytest.warns(ConvergenceWarning, match="only 1 of the 3"):
        method.set_params(n_clusters=3).fit(np.full((12, 5), 0.1))


def test_more_clusters_than_samples_are_refused(method):
    with pytest.raises(InputError, match="12 clusters of 8 samples"):
        method.set_params(n_clusters=12).fit(X[:8])


def test_a_grid_search_over_a_pipeline(method):
    pipeline = Pipeline([("scale", StandardScaler()), ("cluster", method)])
    search = GridSearchCV(
        pipeline,
        {"cluster__n_clusters": [2, 3]},
        scoring="adjusted_rand_score",
        cv=[(np.arange(0, 48, 2), np.arange(1, 48, 2))],
        refit=False,
    )
    assert search.fit(X, TRUTH).best_params_ == {"cluster__n_clusters": 3}


def test_confidence_is_about_as_high_as_accuracy():
    rng = np.random.default_rng(4)
    truth = np.arange(4000) % 2
    overlapping = rng.normal(size=(4000, 5)) + 3 * np.eye(2, 5)[truth] / np.sqrt(2)
    probabilities = SparseKMeans(2, l1_bound=2).fit(overlapping).predict_proba(overlapping)
    agreeing = np.mean(probabilities.argmax(axis=1) == truth)
    assert probabilities.max(axis=1).mean() == pytest.approx(max(agreeing, 1 - agreeing), abs=0.03)
