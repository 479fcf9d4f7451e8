from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from heterogene.clustering import PRclust
from heterogene.clustering.prclust import fuse
from heterogene.errors import InputError


@pytest.mark.parametrize(("penalty", "truncation"), [(0.05, np.inf), (0.18, np.inf), (0.4, 1.8)])
def test_centroids_solve_the_convex_problem_on_the_pairs_that_attract(penalty, truncation):
    Z = np.random.default_rng(0).normal(size=(12, 3))
    fusion = fuse(Z, penalty, truncation, tolerance=1e-3)
    fitted = fusion.centroids[fusion.labels]

    mu = cp.Variable(Z.shape)
    attracting = [
        cp.norm(mu[i] - mu[j])
        for i, j in combinations(range(len(Z)), 2)
        if np.linalg.norm(fitted[i] - fitted[j]) < truncation
    ]
    cp.Problem(cp.Minimize(cp.sum_squares(Z - mu) / 2 + penalty * sum(attracting))).solve()

    np.testing.assert_allclose(fitted, mu.value, atol=5e-3)


def test_a_chain_of_neighbours_fuses_however_far_it_reaches():
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    model = PRclust(fusion_penalty=100, truncation=0.5).fit(np.vstack([ring, 30 + 3 * ring]))
    assert adjusted_rand_score(np.repeat([0, 1], 60), model.labels_) == 1


def test_says_that_finding_nothing_among_many_genes_means_little():
    with pytest.warns(UserWarning, match="no evidence against subtypes"):
        PRclust().fit(np.random.default_rng(0).normal(size=(30, 500)))


def test_too_many_samples_are_refused():
    with pytest.raises(InputError, match="2,000 samples"):
        PRclust().fit(np.zeros((2001, 2)))
