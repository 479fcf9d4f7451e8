"""Arrays: their types in signatures, the checks of an estimator's input, and parts of them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from heterogene.errors import InputError

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.RandomState | None
Item = TypeVar("Item")

_BLOCK_VALUES = 1 << 19


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error


def check_parameters(estimator: Any) -> None:
    """Hold the parameters to the estimator's `_parameter_constraints`."""
    with _refusing():
        estimator._validate_params()


def checked_matrix(estimator: Any, X: Any, **checks: Any) -> Floats:
    from sklearn.utils.validation import validate_data

    with _refusing():
        return np.asarray(validate_data(estimator, X, **checks))


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most `most` of `items`, evenly spaced."""
    return list(items[:: len(items) // most + 1])


def row_blocks(shape: tuple[int, ...], least_rows: int = 1) -> Iterator[slice]:
    """Slices of rows that are small enough to copy."""
    height = max(_BLOCK_VALUES // max(shape[1], 1), least_rows)
    return (slice(start, start + height) for start in range(0, shape[0], height))
