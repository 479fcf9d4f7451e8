from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import logsumexp
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from heterogene.clustering.adjusted_rand import improve
from heterogene.clustering.finder.consensus import co_assignment
from heterogene.clustering.finder.factor_mixture import fit_factor_mixture
from heterogene.clustering.finder.gene_selection import signal_genes
from heterogene.clustering.finder.probes import SMALLEST_SUBTYPE, _cleanest_split
from heterogene.clustering.finder.screening import normal_scores
from heterogene.clustering.finder.significance import _noise_levels
from heterogene.numerics.components import components_above_noise, principal_scores
from heterogene.numerics.merging import cut_tree
from heterogene.numerics.mixtures import DEGREES_OF_FREEDOM, fit_mixture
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


def test_the_factor_mixture_has_scipys_density():
    cohort = cluster_cohort("IIIa")
    Z = cohort.X[:, cohort.signal]
    mixture = fit_factor_mixture(Z, cohort.labels)
    joint = scipy_log_joint(mixture, Z)
    expected = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
    np.testing.assert_allclose(mixture.memberships, expected, atol=1e-9)
    # With one cluster the prior on the variances vanishes.
    single = fit_factor_mixture(Z, np.zeros(len(Z), int))
    assert single.log_likelihood == pytest.approx(scipy_log_joint(single, Z).sum())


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


def test_the_expected_index_of_one_vote_is_the_adjusted_rand_index(rng):
    vote = rng.integers(3, size=40)
    labels = np.where(rng.random(40) < 0.7, vote, rng.integers(3, size=40))
    together = co_assignment(vote[None], np.ones(1))
    assert improve(together, labels, 0).expected_ari == pytest.approx(
        adjusted_rand_score(vote, labels)
    )
    assert adjusted_rand_score(vote, improve(together, labels).labels) == 1


def test_the_cleanest_split_agrees_with_trying_every_subset(rng):
    points = rng.normal(size=(10, 2)) + np.outer(np.arange(10) < 4, [3, 2])
    frame = np.ascontiguousarray(np.linalg.qr(points - points.mean(axis=0))[0])
    best = max(
        (frame[list(side)].sum(axis=0) ** 2).sum() * 10 / (size * (10 - size))
        for size in range(SMALLEST_SUBTYPE, 6)
        for side in combinations(range(10), size)
    )
    assert _cleanest_split(frame, np.eye(2), 10) == pytest.approx(best)


def test_normal_scores_ignore_monotone_transforms(rng):
    Y = rng.normal(size=(50, 4)).round(1)
    np.testing.assert_allclose(normal_scores(np.exp(3 * Y)), normal_scores(Y))


@pytest.mark.parametrize(("n_genes", "n_factors"), [(40, 1), (500, 0), (500, 4)])
def test_components_above_noise_counts_the_factors(n_genes, n_factors, rng):
    Y = rng.normal(size=(150, n_factors)) @ rng.normal(size=(n_factors, n_genes)) / 2
    Y += rng.normal(size=Y.shape)
    assert components_above_noise(Y - Y.mean(axis=0), 25) == n_factors


def test_noise_levels_recover_each_samples_spread(rng):
    spread = rng.lognormal(0, 0.5, 40)
    Y = rng.normal(size=(40, 2)) @ rng.normal(size=(2, 1000)) + rng.normal(size=(40, 1000))
    Y *= spread[:, None]
    assert np.log(_noise_levels(Y - Y.mean(axis=0)) / spread).std() < 0.1


def test_gene_scores_follow_the_analysis_of_variance(rng):
    labels = np.arange(90) % 3
    X = rng.normal(size=(90, 20)) + np.outer(labels, np.arange(20) < 5)
    X[:, -1] = 0.1
    excess = 2 * (stats.f_oneway(*(X[labels == k, :5] for k in range(3))).statistic - 1)
    genes = signal_genes(X, labels)
    np.testing.assert_allclose(genes.scores[:5], excess / (excess + 90))
    assert np.flatnonzero(genes.selected).tolist() == [0, 1, 2, 3, 4]
