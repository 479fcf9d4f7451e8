"""Names for the array types in signatures, and passes over a matrix in blocks."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.RandomState | None

_BLOCK_VALUES = 1 << 19


def row_blocks(shape: tuple[int, ...], least_rows: int = 1) -> Iterator[slice]:
    """Slices of rows that are small enough to copy."""
    height = max(_BLOCK_VALUES // max(shape[1], 1), least_rows)
    return (slice(start, start + height) for start in range(0, shape[0], height))
