import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks.clustering_paper import real_cohort
from heterogene.clustering import BiRClust
from heterogene.errors import InputError
from heterogene.metrics import purity
from heterogene.simulate.clusters import cluster_cohort


@pytest.fixture(scope="module")
def cohort():
    return cluster_cohort("Ib")


@pytest.fixture(scope="module")
def fitted(cohort):
    return BiRClust().fit(cohort.X)


def test_finds_the_clusters_and_genes_of_case_one(cohort, fitted):
    assert adjusted_rand_score(cohort.labels, fitted.labels_) == 1
    np.testing.assert_array_equal(fitted.get_support(), cohort.signal)


@pytest.mark.parametrize("tuning", ["gap", "stability"])
def test_the_other_tunings_separate_the_classes(cohort, tuning):
    model = BiRClust(tuning, n_repeats=5).fit(cohort.X[:, :100])
    assert 3 <= model.n_clusters_ <= 9
    assert adjusted_rand_score(cohort.labels, model.labels_) > 0.6


@pytest.mark.parametrize("n_factors", [0, 1, 3])
def test_correlated_genes_alone_are_one_cluster(n_factors):
    rng = np.random.default_rng(n_factors)
    X = rng.normal(size=(80, n_factors)) @ rng.normal(size=(n_factors, 200))
    model = BiRClust().fit(X + rng.normal(size=X.shape))
    assert model.n_clusters_ == 1
    assert not model.get_support().any()
    assert not model.predict(X).any()


def test_ten_by_ten_of_noise_is_one_cluster():
    for seed in range(10):
        assert BiRClust().fit(np.random.default_rng(seed).normal(size=(10, 10))).n_clusters_ == 1


def test_the_reported_penalties_give_the_same_clusters(cohort, fitted):
    given = BiRClust(
        None,
        coupling=fitted.coupling_,
        fusion_penalty=fitted.fusion_penalty_,
        gene_penalty=fitted.gene_penalty_,
    ).fit(cohort.X)
    assert adjusted_rand_score(given.labels_, fitted.labels_) > 0.95
    np.testing.assert_array_equal(given.get_support(), fitted.get_support())


def test_given_penalties_are_on_the_scale_of_the_input(cohort):
    X = 7 * cohort.X[:, :40]
    model = BiRClust(None, gene_penalty=2e4).fit(X)
    sums = np.array([X[model.parts_ == part].sum(axis=0) for part in np.unique(model.parts_)])
    survivors = np.linalg.norm(sums, axis=0) > 2e4 * model.adaptive_weights_
    assert 0 < survivors.sum() < 40
    np.testing.assert_array_equal(model.get_support(), survivors)


@pytest.mark.parametrize("penalty", [{"fusion_penalty": 1e3}, {"gene_penalty": 1e9}])
def test_either_penalty_alone_can_leave_one_cluster(cohort, penalty):
    assert BiRClust(None, **penalty).fit(cohort.X[:, :40]).n_clusters_ == 1


def test_penalties_with_a_tuning_are_refused(cohort):
    with pytest.raises(InputError, match="tuning=None"):
        BiRClust(gene_penalty=1).fit(cohort.X)


@pytest.mark.parametrize("penalty", ["fusion", "gene"])
def test_the_path_runs_from_all_centroids_through_the_fit_to_one(cohort, fitted, penalty):
    path = fitted.solution_path(cohort.X, penalty)
    nearest = abs(path.values - path.chosen).argmin()
    assert path.chosen == pytest.approx(getattr(fitted, f"{penalty}_penalty_"))
    assert path.centres.shape == (len(path.values), fitted.parts_.max() + 1, len(path.genes))
    assert path.n_clusters[nearest] == fitted.n_clusters_
    assert path.n_clusters[-1] == 1
    assert np.ptp(path.centres[-1], axis=0).max() == 0
    assert (np.diff(path.n_clusters if penalty == "fusion" else path.n_genes) <= 0).all()
    assert cohort.signal[path.genes].tolist() == [True] * 4 + [False] * 2


@pytest.mark.parametrize(("name", "count", "errors"), [("leukemia", 2, 3), ("lymphoma", 3, 2)])
def test_table_five(real_data, name, count, errors):
    X, truth = real_cohort(name)
    for seed in range(3):
        model = BiRClust(random_state=seed).fit(X)
        assert model.n_clusters_ == count
        assert round(len(X) * (1 - purity(truth, model.labels_))) <= errors
