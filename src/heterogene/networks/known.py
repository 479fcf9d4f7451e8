"""Partitions that the user supplies: known groups and subgroups, and starts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from heterogene.core.arrays import Ints
from heterogene.core.labels import number_by_size
from heterogene.errors import InputError


def as_labels(values: ArrayLike, name: str, n_samples: int) -> Ints:
    """One label of any type for each sample, as numbers from 0, by size."""
    array = np.asarray(values, dtype=object)
    if array.shape != (n_samples,):
        raise InputError(
            f"{name} must have one label for each of the {n_samples} samples, "
            f"but its shape is {array.shape}."
        )
    codes = pd.factorize(array)[0]
    if n_missing := np.count_nonzero(codes < 0):
        raise InputError(f"{name} has no label for {n_missing} samples. Label or drop them.")
    return number_by_size(codes)


@dataclass(frozen=True)
class KnownLabels:
    """Each sample's group and subgroup, or None for a level that is to be found."""

    groups: Ints | None = None
    subgroups: Ints | None = None

    @classmethod
    def checked(cls, groups: ArrayLike | None, subgroups: ArrayLike | None, n: int) -> Self:
        known = cls(
            None if groups is None else as_labels(groups, "groups", n),
            None if subgroups is None else as_labels(subgroups, "subgroups", n),
        )
        if (
            known.tree is not None
            and (straddling := known.tree[0, known.subgroups] != known.groups).any()
        ):
            name = np.asarray(subgroups, dtype=object)[straddling.argmax()]
            raise InputError(
                f"Subgroups must nest in groups, but subgroup {name!r} has samples in several. "
                "Give the subgroups of different groups different names."
            )
        return known

    @property
    def tree(self) -> Ints | None:
        """The tree of a `NestedModel`, if both levels are known."""
        if self.groups is None or self.subgroups is None:
            return None
        subgroups, first = np.unique(self.subgroups, return_index=True)
        return np.stack([self.groups[first], subgroups])

    def take(self, rows: Ints) -> Self:
        levels = (self.groups, self.subgroups)
        return type(self)(*(None if own is None else number_by_size(own[rows]) for own in levels))

    def most_subgroups(self, bound: int) -> int:
        """How many subgroups there can be, if each search finds at most `bound`."""
        if self.subgroups is not None:
            return int(self.subgroups.max()) + 1
        return bound if self.groups is None else bound * (int(self.groups.max()) + 1)

    def smallest_class(self, n_samples: int) -> int:
        finest = self.groups if self.subgroups is None else self.subgroups
        return n_samples if finest is None else int(np.bincount(finest).min())
