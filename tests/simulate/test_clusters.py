import numpy as np
import pytest

from heterogene.errors import InputError
from heterogene.simulate.clusters import cluster_cohort


def within_covariance(case, replicates=40):
    cohorts = [cluster_cohort(case, seed) for seed in range(replicates)]
    return np.mean([np.cov(c.X[c.labels == k].T) for c in cohorts for k in range(4)], axis=0)


@pytest.mark.parametrize(
    ("case", "shape", "n_signal", "n_classes"),
    [("Ia", (160, 50), 8, 4), ("IIb", (180, 1000), 15, 5), ("IIIb", (160, 1000), 15, 4)],
)
def test_sizes_are_the_papers(case, shape, n_signal, n_classes):
    cohort = cluster_cohort(case)
    assert cohort.X.shape == shape
    assert cohort.signal.sum() == n_signal
    assert cohort.labels.max() + 1 == n_classes
    np.testing.assert_allclose(cohort.X.mean(axis=0), 0, atol=1e-12)


@pytest.mark.parametrize(("case", "variance"), [("Ia", 1), ("IIIa", 2)])
def test_covariances_are_the_papers(case, variance):
    covariance = within_covariance(case)
    assert covariance.diagonal()[:8].mean() == pytest.approx(variance, abs=0.1)
    assert covariance[:8, :8][~np.eye(8, dtype=bool)].mean() == pytest.approx(0.8, abs=0.07)
    np.testing.assert_allclose(covariance[8:, 8:], 0.2 * np.eye(42), atol=0.02)


def test_an_unknown_case_is_refused():
    with pytest.raises(InputError, match="IIIb"):
        cluster_cohort("IV")
