"""scikit-learn's checks of an estimator's parameters and input, as our own refusals."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from heterogene.core.arrays import Floats
from heterogene.errors import InputError


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error


def check_parameters(estimator: BaseEstimator) -> None:
    """Hold the parameters to the estimator's `_parameter_constraints`."""
    with _refusing():
        estimator._validate_params()


def checked_matrix(estimator: BaseEstimator, X: Any, **checks: Any) -> Floats:
    with _refusing():
        return np.asarray(validate_data(estimator, X, **checks))
