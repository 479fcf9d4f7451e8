"""The fitted steps of a preparation. Each treats a sample alike alone and in any cohort."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, row_blocks

# Log2 intensities of mass spectrometry and PCR cycles, the largest logs in use, stay below this.
LARGEST_LOG = 45.0


class Step(Protocol):
    def apply(self, cohort: Cohort) -> Cohort:
        """The cohort after this step, which may read its annotations and write over its values."""


class _ValueByValue:
    def transform(self, block: Floats) -> None:
        raise NotImplementedError

    def apply(self, cohort: Cohort) -> Cohort:
        for rows in row_blocks(cohort.values.shape):
            self.transform(cohort.values[rows])
        return cohort


@dataclass(frozen=True)
class Unlog(_ValueByValue):
    """Restores counts that came as log(count + 1) to this `base`."""

    base: float

    def transform(self, block: Floats) -> None:
        # The bound keeps a sample that is not logged after all from overflowing.
        np.expm1(np.minimum(block * np.log(self.base), LARGEST_LOG), out=block)


@dataclass(frozen=True)
class Logarithm(_ValueByValue):
    """`log2(clip(x, floor, ceiling) + offset)`; without an offset, the clipping alone."""

    offset: float | None = None
    floor: float | None = None
    ceiling: float | None = None

    def transform(self, block: Floats) -> None:
        if self.floor is not None or self.ceiling is not None:
            np.clip(block, self.floor, self.ceiling, out=block)
        if self.offset is not None:
            block += self.offset
            np.log2(block, out=block)


@dataclass(frozen=True)
class FillMissing:
    """Gives a missing value its gene's mean, and marks it in the cohort's mask."""

    means: Floats

    def apply(self, cohort: Cohort) -> Cohort:
        matrix = cohort.values
        if not any(np.isnan(matrix[rows]).any() for rows in row_blocks(matrix.shape)):
            return cohort
        missing = np.isnan(matrix)
        np.copyto(matrix, self.means, where=missing, casting="same_kind")
        return replace(cohort, missing=missing)
