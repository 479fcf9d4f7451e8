from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from heterogene.clustering.adjusted_rand import improve
from heterogene.clustering.finder.consensus import co_assignment
from heterogene.clustering.finder.gene_selection import signal_genes
from heterogene.clustering.finder.probes import SMALLEST_SUBTYPE, _cleanest_split
from heterogene.clustering.finder.screening import normal_scores
from heterogene.clustering.finder.significance import _noise_levels


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_expected_index_of_one_vote_is_the_adjusted_rand_index(rng):
    vote = rng.integers(3, size=40)
    labels = np.where(rng.random(40) < 0.7, vote, rng.integers(3, size=40))
    together = co_assignment(vote[None], np.ones(1)).astype(float)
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


def test_co_assignment_is_the_weighted_share_of_votes(rng):
    votes, weights = rng.integers(3, size=(7, 20)), rng.random(7)
    expected = np.average(votes[:, :, None] == votes[:, None, :], axis=0, weights=weights)
    np.testing.assert_allclose(co_assignment(votes, weights), expected, atol=1e-6)
