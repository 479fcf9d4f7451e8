"""A limit on the number of clusters or subgroups is reported exactly when it hid some."""

import warnings
from functools import partial

import numpy as np
import pytest

from heterogene import BiRClust, HierarchicalGGM, SparseKMeans, SubtypeFinder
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
