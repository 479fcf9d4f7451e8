from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from heterogene.clustering.adjusted_rand import agreement
from heterogene.numerics.kmeans import gram_factor, kmeans, refine, sketch

seeds = st.integers(0, 10_000)


def inertia(Z, labels):
    return sum(((Z[labels == k] - Z[labels == k].mean(axis=0)) ** 2).sum() for k in set(labels))


def test_finds_the_best_of_all_partitions():
    Z = np.random.default_rng(0).normal(size=(8, 2))
    best = min(inertia(Z, np.array([0, *labels])) for labels in product(range(3), repeat=7))
    assert kmeans(Z, 3).inertia == pytest.approx(best)


@given(seeds)
def test_no_single_move_improves_a_refined_partition(seed):
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(15, 6))
    fit = refine(Z, rng.integers(4, size=15))
    assert fit.inertia == pytest.approx(inertia(Z, fit.labels))
    for sample, cluster in product(range(15), set(fit.labels)):
        moved = np.where(np.arange(15) == sample, cluster, fit.labels)
        assert inertia(Z, moved) >= fit.inertia - 1e-7


def test_duplicates_give_fewer_clusters():
    fit = kmeans(np.repeat(np.eye(2), 5, axis=0), 4)
    assert np.bincount(fit.labels).tolist() == [5, 5]


@pytest.mark.parametrize("rank", [0, 2, 10])
def test_the_gram_factor_keeps_distances(rank):
    rng = np.random.default_rng(rank)
    X = rng.normal(size=(10, rank)) @ rng.normal(size=(rank, 50))
    np.testing.assert_allclose(pdist(gram_factor(X)), pdist(X), atol=1e-6)


def test_the_sketch_of_a_large_matrix_keeps_its_clusters():
    rng = np.random.default_rng(0)
    truth = np.arange(300) % 5
    narrow = sketch(rng.normal(size=(5, 400))[truth] + rng.normal(size=(300, 400)))
    assert narrow.shape[1] < 100
    assert adjusted_rand_score(truth, kmeans(narrow, 5).labels) == 1


@given(seeds)
def test_agreement_is_the_adjusted_rand_index(seed):
    first, second = np.random.default_rng(seed).integers(4, size=(2, 30))
    assert agreement(first, second) == pytest.approx(adjusted_rand_score(first, second))
