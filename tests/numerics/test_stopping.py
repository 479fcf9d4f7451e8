"""A limit, on the clusters or on the steps, is reported exactly when it decided a result."""

import warnings
from functools import partial

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from heterogene import BiRClust, HierarchicalGGM, PRclust, SparseKMeans, SubtypeFinder
from heterogene.clustering import selection_frequency

pytestmark = pytest.mark.filterwarnings("error")

METHODS = {
    "finder": lambda limit: SubtypeFinder(max_clusters=limit, n_resamples=2),
    "birclust": lambda limit: BiRClust(max_clusters=limit, n_repeats=3),
    "sparse": lambda limit: SparseKMeans(max_clusters=limit, n_permutations=3),
    "joint": HierarchicalGGM,
    "published": partial(HierarchicalGGM, method="published"),
}


def subtypes(count, size=30, genes=3):
    labels = np.arange(count * size) % count
    noise = np.random.default_rng(0).normal(size=(len(labels), count * genes))
    return noise + 6 * np.eye(count).repeat(genes, axis=1)[labels]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("limit", [1, 2, 3])
def test_a_limit_that_hides_subtypes_is_reported_once(method, limit):
    with pytest.warns(UserWarning, match=f"{limit}, allowed no more") as caught:
        assert METHODS[method](limit).fit_predict(subtypes(4)).max() < limit
    assert len(caught) == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_limit_that_the_data_would_have_chosen_is_not(method):
    assert METHODS[method](4).fit_predict(subtypes(4)).max() == 3


@pytest.mark.parametrize("method", ["joint", "published"])
@pytest.mark.parametrize("count", [8, 10])
def test_the_default_limit_is_checked_too(method, count):
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert METHODS[method](8).fit_predict(subtypes(count)).max() == 7
    assert len(caught) == (count > 8)


def test_within_known_groups_the_limit_is_each_groups():
    X, groups = subtypes(4), np.arange(120) % 2
    assert HierarchicalGGM(2).fit(X, groups=groups).n_subgroups_ == 4
    with pytest.warns(UserWarning, match="--max-subgroups"):
        HierarchicalGGM(1).fit(X, groups=groups)


def test_a_given_count_and_repeated_runs_keep_quiet():
    assert SubtypeFinder(2, max_clusters=2).fit(subtypes(4)).n_clusters_ == 2
    assert selection_frequency(METHODS["sparse"](2), subtypes(4), 4, n_jobs=2).max() > 0


PUBLISHED = partial(
    HierarchicalGGM, method="published", max_subgroups=4, subgroup_fusion=0, edge_penalty=0.02
)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    ("cap", "method", "name"),
    [
        ("clustering.prclust._MAX_STEPS", PRclust, "PRclust"),
        ("clustering.sparse_kmeans._MAX_ALTERNATIONS", partial(SparseKMeans, 7), "Sparse"),
        (
            "networks.published.admm._MAX_ITERATIONS",
            partial(PUBLISHED, max_subgroups=8, penalty="lasso", subgroup_fusion=0.02),
            "ADMM",
        ),
        (
            "networks.published.m_step._MAX_MEAN_STEPS",
            partial(PUBLISHED, penalty="lasso", mean_penalty=0.1),
            "means",
        ),
    ],
)
def test_a_cap_on_the_steps_is_reported_once(monkeypatch, cap, method, name, n_jobs):
    monkeypatch.setattr(f"heterogene.{cap}", 1)
    with pytest.warns(ConvergenceWarning, match=f"{name}.* did not converge") as caught:
        method(n_jobs=n_jobs).fit(subtypes(4))
    assert len(caught) == 1
