from itertools import pairwise

import numpy as np
import pytest
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import logsumexp
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from heterogene.core.labels import cluster_means
from heterogene.numerics.components import components_above_noise, noise_edge, principal_scores
from heterogene.numerics.merging import cheapest_merges, cut_tree, ward_costs
from heterogene.numerics.mixtures import DEGREES_OF_FREEDOM, fit_mixture, log_student
from heterogene.numerics.outliers import wild_samples, with_wild_drawn_in
from heterogene.numerics.standardising import standardise
from heterogene.simulate import cluster_cohort


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def scipy_log_joint(mixture, Z):
    parts = zip(mixture.weights, mixture.means, mixture.scales, strict=True)
    return np.transpose(
        [np.log(w) + stats.multivariate_t.logpdf(Z, m, s, DEGREES_OF_FREEDOM) for w, m, s in parts]
    )


@pytest.mark.parametrize("shape", [(20, 300), (300, 20), (200, 150)])
def test_scores_agree_with_scikit_learn(shape, rng):
    Y = rng.normal(size=shape)
    expected = PCA(5, svd_solver="full").fit_transform(Y)
    np.testing.assert_allclose(np.abs(principal_scores(Y, 5)), np.abs(expected), atol=1e-8)


def test_the_mixture_has_scipys_density():
    cohort = cluster_cohort("IIIa")
    Z = cohort.X[:, cohort.signal]
    mixture = fit_mixture(Z, cohort.labels)
    joint = scipy_log_joint(mixture, Z)
    densities = logsumexp(joint, axis=1, keepdims=True)
    assert mixture.log_likelihood == pytest.approx(densities.sum())
    np.testing.assert_allclose(mixture.memberships, np.exp(joint - densities), atol=1e-9)


def test_the_likelihood_never_falls_under_em(rng):
    Z = cluster_cohort("IIIa").X[:, :8]
    start = rng.integers(4, size=len(Z))
    values = [fit_mixture(Z, start, steps).log_likelihood for steps in range(1, 25)]
    assert all(later >= earlier - 1e-6 for earlier, later in pairwise(values))
    assert values[-1] > values[0] + 10


@pytest.mark.parametrize("n_clusters", [1, 2, 7, 30])
def test_cuts_agree_with_scipy(n_clusters, rng):
    tree = linkage(rng.normal(size=(30, 3)), "average")
    assert (
        adjusted_rand_score(cut_tree(tree, n_clusters), fcluster(tree, n_clusters, "maxclust")) == 1
    )


@pytest.mark.parametrize(("n_genes", "n_factors"), [(40, 1), (500, 0), (500, 4)])
def test_components_above_noise_counts_the_factors(n_genes, n_factors, rng):
    Y = rng.normal(size=(150, n_factors)) @ rng.normal(size=(n_factors, n_genes)) / 2
    Y += rng.normal(size=Y.shape)
    assert components_above_noise(Y - Y.mean(axis=0), 25) == n_factors


def test_the_students_density_is_scipys(rng):
    Z = rng.normal(size=(20, 3))
    expected = stats.multivariate_t(np.zeros(3), df=5).logpdf(Z)
    np.testing.assert_allclose(log_student((Z**2).sum(axis=1), 5, 3), expected)


def test_the_cheapest_merges_follow_wards_method(rng):
    points = rng.normal(size=(12, 3))
    tree, labels = linkage(points, "ward"), np.arange(12)
    for count in range(11, 0, -1):
        costs = ward_costs(cluster_means(points, labels), np.bincount(labels))
        labels = cheapest_merges(costs, 1)[0][labels]
        assert adjusted_rand_score(labels, fcluster(tree, count, "maxclust")) == 1


def test_the_noise_edge_is_where_the_eigenvalues_of_noise_end(rng):
    noise = rng.normal(size=(10, 200, 400))
    ratios = [np.linalg.norm(Y, 2) ** 2 / noise_edge(200, (Y**2).sum(axis=0)) for Y in noise]
    assert np.mean(ratios) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_standardising_gives_z_scores_or_keeps_the_genes_ratios(unit, rng):
    varying = rng.normal(5, [1, 2, 7], size=(30, 3))
    X = unit * np.column_stack([varying, np.full(30, 0.1)])
    each, together = (standardise(X, per_gene=per_gene) for per_gene in (True, False))
    np.testing.assert_allclose(each.values[:, :3], stats.zscore(varying))
    assert together.values.var() == pytest.approx(1)
    for scaled in (each, together):
        assert not scaled.values[:, 3].any()
        np.testing.assert_allclose(scaled.values * scaled.unit + scaled.centre, X)


def test_far_samples_are_wild_unless_they_make_a_cluster(rng):
    X = rng.normal(size=(60, 20))
    X[0] += 30
    X[1:4] -= 30
    ordinary = np.median(np.linalg.norm(X, axis=1))
    assert np.flatnonzero(wild_samples(X, 3, ordinary)).tolist() == [0]
    assert np.flatnonzero(wild_samples(X, 4, ordinary)).tolist() == [0, 1, 2, 3]
    drawn_in = with_wild_drawn_in(X, 4)
    np.testing.assert_array_equal(drawn_in[4:], X[4:])
    assert np.abs(drawn_in[:4]).max() < 3
