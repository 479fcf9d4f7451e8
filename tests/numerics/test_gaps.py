import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from heterogene.numerics import gaps
from heterogene.numerics.outliers import isolated
from heterogene.numerics.recurrence import Resample, recurrence


def test_positions_are_ridge_predictions_without_the_sample():
    Z, side = np.random.default_rng(0).normal(size=(25, 4)), np.arange(25) < 10
    residuals = np.vstack([Z[own] - Z[own].mean(axis=0) for own in (side, ~side)])
    ridge = Ridge(gaps._RIDGE * np.linalg.norm(residuals, 2) ** 2)
    expected = cross_val_predict(ridge, Z, side - side.mean(), cv=LeaveOneOut())
    np.testing.assert_allclose(gaps.positions(Z, side), expected, atol=1e-6)


def share_of_gaps(place, n):
    found = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        along, side = place(rng, n)
        found.append(gaps.separation(np.c_[along, rng.normal(0, 0.5, (n, 5))], side)[1])
    return np.mean(found)


@pytest.mark.parametrize("n", [60, 400])
@pytest.mark.parametrize("draw", ["normal", "uniform", "lognormal"])
def test_halves_of_one_mode_are_graded(draw, n):
    def halved(rng, n):
        along = getattr(rng, draw)(size=n)
        return 3 * along / along.std(), along > np.median(along)

    assert share_of_gaps(halved, n) <= 0.05


@pytest.mark.parametrize(("smaller", "shift"), [(50, 7), (10, 10)])
def test_classes_far_apart_are_distinct(smaller, shift):
    def classes(rng, n):
        side = np.arange(n) < smaller
        return rng.normal(size=n) + shift * side, side

    assert share_of_gaps(classes, 100) >= 0.9


def test_a_slice_between_two_others_joins_them():
    rng = np.random.default_rng(0)
    along = np.r_[rng.uniform(0, 9, 150), rng.normal(20, 1, 30)]
    labels = np.digitize(along, [3, 6, 12])
    Z = np.c_[along, rng.normal(size=180)]
    assert gaps.distinct_parts(Z, labels).tolist() == [0, 0, 0, 1]


def test_stability_is_the_mean_jaccard_index_with_the_best_match():
    cluster = np.array([True, True, True, False, False])
    resamples = [
        Resample.of(np.array([0, 1, 2, 3]), [np.array([0, 0, 1, 1])]),
        Resample.of(np.array([0, 2, 3, 4]), [np.array([1, 1, 0, 0])]),
    ]
    stability, stayed = recurrence(resamples, cluster)
    assert stability == pytest.approx((2 / 3 + 1) / 2)
    assert stayed[0] > stayed[2]


def test_a_diffuse_class_is_not_isolated_but_a_stray_sample_is():
    X = np.random.default_rng(0).normal(size=(100, 300))
    X[:10] = 2 * X[:10] + 4
    X[10] *= 2
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    assert np.flatnonzero(isolated(distances, 4)).tolist() == [10]
