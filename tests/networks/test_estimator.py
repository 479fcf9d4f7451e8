"""What `HierarchicalGGM` promises for any input."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from heterogene import HierarchicalGGM, InputError
from heterogene.networks import limits
from heterogene.networks.joint import fit

TRUTH = np.repeat([0, 1, 2], [70, 50, 30])
X = np.random.default_rng(0).normal(size=(150, 12))
X[:, 1:] += 0.5 * X[:, :-1]
X[:, :9] += 6 * np.repeat(np.eye(3), 3, axis=1)[TRUTH]
SEEDS = st.integers(0, 10_000)


@pytest.fixture(scope="module")
def fitted():
    return HierarchicalGGM().fit(X)


@pytest.mark.parametrize("method", ["joint", "published"])
def test_scikit_learn_accepts_it(method):
    check_estimator(HierarchicalGGM(3, method=method), on_skip=None)


def test_a_grid_search_over_a_pipeline_scores_by_density():
    grid = {"hierarchicalggm__max_subgroups": [1, 4]}
    halves = [(np.arange(0, 150, 2), np.arange(1, 150, 2))]
    search = GridSearchCV(make_pipeline(StandardScaler(), HierarchicalGGM()), grid, cv=halves)
    assert search.fit(X).best_params_ == {"hierarchicalggm__max_subgroups": 4}


@given(SEEDS)
def test_order_and_each_genes_unit_do_not_matter(fitted, seed):
    rng = np.random.default_rng(seed)
    rows, columns, units = rng.permutation(150), rng.permutation(12), 10 ** rng.uniform(-9, 9, 12)
    changed = (X[rows][:, columns] + 50) * units
    other = HierarchicalGGM().fit(changed)
    np.testing.assert_array_equal(other.labels_, TRUTH[rows])
    assert other.score(changed) + np.log(units).sum() == pytest.approx(fitted.score(X), abs=0.02)


def test_workers_change_nothing(fitted):
    other = HierarchicalGGM(n_jobs=2).fit(X)
    np.testing.assert_array_equal(other.subgroup_precisions_, fitted.subgroup_precisions_)


@given(SEEDS, st.integers(4, 60), st.integers(3, 50))
def test_networks_are_positive_definite_and_subgroups_nest(seed, n, p):
    rng = np.random.default_rng(seed)
    classes = rng.integers(4, size=n)
    awkward = rng.normal(size=(n, p)) + rng.normal(0, 3, (4, p))[classes]
    awkward[:, 1] = awkward[:, 0]
    awkward[classes == 0, 2] = 0
    found = HierarchicalGGM().fit(awkward)
    for networks in (found.group_precisions_, found.subgroup_precisions_, found.precisions_):
        assert np.linalg.eigvalsh(networks).min() > 0
    assert len(set(zip(found.labels_, found.group_labels_, strict=True))) == found.n_subgroups_
    assert found.weights_.sum() == pytest.approx(1)


def test_ten_by_ten_of_noise_is_one_subgroup():
    assert HierarchicalGGM(12).fit(np.random.default_rng(0).normal(size=(10, 10))).n_subgroups_ == 1


def test_an_unfinished_fit_warns_with_its_residual(monkeypatch):
    monkeypatch.setattr(fit, "MAX_ITERATIONS", 1)
    with pytest.warns(ConvergenceWarning, match=r"the residual is \d"):
        assert not HierarchicalGGM().fit(X).converged_


def test_a_panel_too_large_for_memory_is_refused_with_a_size_that_fits(monkeypatch):
    monkeypatch.setattr(limits, "available_memory", lambda: 10**9)
    with pytest.raises(InputError, match=r"at most \d+ genes") as refusal:
        HierarchicalGGM().fit(np.random.default_rng(0).normal(size=(100, 5000)))
    size = int(str(refusal.value).split()[-2])
    limits.check_memory(100, size, 8)
    with pytest.raises(InputError):
        limits.check_memory(100, size + 2, 8)
