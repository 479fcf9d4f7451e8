from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from heterogene.clustering import BiRClust, MixedClust, SparseKMeans, selection_frequency
from heterogene.clustering.sparse_kmeans import gene_weights
from heterogene.errors import InputError
from heterogene.simulate.clusters import cluster_cohort

STORED = Path(__file__).parent / "stored"
X = np.loadtxt(STORED / "sparcl_input.tsv")
SPARCL = pd.read_csv(STORED / "sparcl.tsv", sep="\t")


@pytest.mark.parametrize("bound", [1, 1.2, 2, 3, 10])
@pytest.mark.parametrize(
    "between",
    [np.random.default_rng(0).chisquare(2, 20), np.array([3.0, 3, 3, 1, 0]), np.ones(4)],
    ids=["distinct", "tied", "equal"],
)
def test_gene_weights_match_a_convex_solver(between, bound):
    w = cp.Variable(len(between), nonneg=True)
    best = cp.Problem(cp.Maximize(between @ w), [cp.norm(w) <= 1, cp.sum(w) <= bound]).solve()
    weights = gene_weights(between, bound)
    assert weights @ between == pytest.approx(best, rel=1e-5)
    assert weights.min() >= 0
    assert weights.sum() <= bound + 1e-9
    assert np.linalg.norm(weights) <= 1 + 1e-9


@pytest.mark.parametrize("stored", list(SPARCL.itertuples()), ids=lambda row: f"{row.bound:.2f}")
def test_weights_and_clusters_match_sparcl(stored):
    model = SparseKMeans(3, l1_bound=stored.bound).fit(X)
    assert adjusted_rand_score(stored.labels.split(), model.labels_) == 1
    np.testing.assert_allclose(
        model.gene_scores_, np.array(stored.weights.split(), float), atol=1e-3
    )


def test_gaps_match_sparcl():
    model = SparseKMeans(3, n_permutations=200).fit(X)
    np.testing.assert_allclose(model.gaps_[0], SPARCL.gap, atol=0.03)


def test_the_gap_chooses_the_count():
    assert SparseKMeans().fit(X).n_clusters_ == 3


def test_mixed_clust_keeps_the_clusters_with_fewer_genes():
    cohort = cluster_cohort("Ib")
    mixed = MixedClust().fit(cohort.X)
    plain = SparseKMeans(BiRClust().fit(cohort.X).n_clusters_).fit(cohort.X)
    assert adjusted_rand_score(mixed.labels_, plain.labels_) >= 0.95
    assert 0 < mixed.get_support().sum() < plain.get_support().sum()


def test_selection_frequency_tells_signal_from_noise():
    model = SparseKMeans(3, l1_bound=2.3)
    frequencies = selection_frequency(model, X, n_runs=20, subsample=0.7)
    assert frequencies[:6].min() > 0.9
    assert frequencies[6:].max() < 0.3
    np.testing.assert_array_equal(
        frequencies, selection_frequency(model, X, n_runs=20, subsample=0.7, n_jobs=2)
    )


@pytest.mark.parametrize("options", [{"n_runs": 0}, {"subsample": 0}, {"subsample": 1.5}])
def test_selection_frequency_refuses_bad_options(options):
    with pytest.raises(InputError):
        selection_frequency(SparseKMeans(3), X, **options)
