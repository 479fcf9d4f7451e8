import joblib
import numpy as np
import pytest

from heterogene import SubtypeFinder
from heterogene.clustering import selection_frequency
from heterogene.core.parallel import run_attempts, run_tasks


def inverse(value):
    return np.linalg.inv([[value]]).item()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_failed_run_is_counted_and_the_rest_keep_their_order(n_jobs):
    with pytest.warns(UserWarning, match="Starts: 1 of 4 runs failed"):
        assert run_attempts(inverse, [1, 0, 2, 4], n_jobs=n_jobs, label="Starts") == [1, 0.5, 0.25]


@pytest.mark.parametrize("backend", ["multiprocessing", "loky", "threading", "sequential"])
@pytest.mark.parametrize("n_jobs", [None, 1, 2])
def test_any_joblib_backend_of_the_caller_will_do(backend, n_jobs):
    with joblib.parallel_config(backend, n_jobs=2):
        assert run_tasks(lambda x, y: x + y, [1, 2, 3], 10, n_jobs=n_jobs) == [11, 12, 13]


def test_mostly_failed_runs_and_programming_errors_are_raised():
    with pytest.raises(np.linalg.LinAlgError):
        run_attempts(inverse, [1, 0, 0], n_jobs=1, label="Starts")
    with pytest.raises(TypeError):
        run_attempts(abs, [1, 2, None], n_jobs=1, label="Starts")


def test_a_resample_of_identical_samples_does_not_end_the_others():
    X = np.repeat([[0.0, 0, 0], [1, 2, 3]], 4, axis=0)
    with pytest.warns(UserWarning, match=r"of 12 runs failed"):
        frequencies = selection_frequency(SubtypeFinder(), X, 12, subsample=0.5)
    assert np.isfinite(frequencies).all()
