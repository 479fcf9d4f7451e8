"""A tree of subtypes: what a search, a prediction or the user's own labels make of a cohort."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from heterogene.core.arrays import Floats, Ints

CLUSTER, GROUP, SUBGROUP = LEVELS = ("cluster", "group", "subgroup")
OK = "ok"


def nested_names(depth: int) -> list[str]:
    """The names of the `depth` levels of a network model, coarsest first."""
    return [*(f"level_{number}" for number in range(1, depth - 1)), GROUP, SUBGROUP]


@dataclass(frozen=True, eq=False)
class Level:
    """A partition of the samples into nodes, which are numbered from 0.

    `labels` are each sample's node, and `confidence` the probability that it is right. `parent`
    names the level in whose nodes these lie. `node_names` are the user's own, if any.
    """

    name: str
    labels: Ints
    confidence: Floats
    parent: str | None = None
    node_names: tuple[Any, ...] | None = None

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    @property
    def n_nodes(self) -> int:
        return int(self.labels.max()) + 1

    def named_after(self, given: pd.Series) -> Self:
        """With each node named as its samples are in `given`."""
        firsts = np.unique(self.labels, return_index=True)[1]
        return replace(self, node_names=tuple(given.iloc[firsts].tolist()))


@dataclass(frozen=True, eq=False)
class SubtypeTree:
    """The `levels` of subtypes of `samples`, and a flag for each sample, which is `OK` by default.

    The clusters have no parent: they are found apart from the network model's nested levels.
    """

    samples: pd.Index
    levels: tuple[Level, ...]
    flags: NDArray[np.str_] | str = OK

    @classmethod
    def nested(cls, samples: pd.Index, nodes: Ints, leaves: Ints, probabilities: Floats) -> Self:
        """From the (L, K) `nodes` of each leaf, coarsest first, and (n, K) leaf `probabilities`."""
        names, levels = nested_names(len(nodes)), []
        for name, parent, node_of in zip(names, [None, *names], nodes, strict=False):
            labels = node_of[leaves]
            confidence = (probabilities * (node_of == labels[:, None])).sum(axis=1)
            levels.append(Level(name, labels, confidence, parent))
        return cls(samples, tuple(levels))

    @classmethod
    def joined(cls, trees: Sequence[Self]) -> Self:
        """The levels of several trees of the same samples, side by side."""
        return replace(trees[0], levels=tuple(level for tree in trees for level in tree.levels))

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        """The inverse of `table`. Labels without a column of confidence are taken as certain."""
        nested = [name for name in table if name in (GROUP, SUBGROUP) or _is_coarser(name)]
        parents = dict(zip(nested, [None, *nested], strict=False))
        levels = [
            Level(
                name,
                table[name].to_numpy() - 1,
                np.asarray(table.get(f"{name}_confidence", np.ones(len(table)))),
                parents.get(name),
            )
            for name in table
            if name == CLUSTER or name in parents
        ]
        flags = table["flag"].to_numpy(str) if "flag" in table else OK
        return cls(pd.Index(table["sample"]), tuple(levels), flags)

    def __contains__(self, name: str) -> bool:
        return any(level.name == name for level in self.levels)

    def __getitem__(self, name: str) -> Level:
        return {level.name: level for level in self.levels}[name]

    @property
    def lead(self) -> Level:
        """The subtypes that the answer is about: the clusters, or else the finest level."""
        return self[CLUSTER] if CLUSTER in self else self.levels[-1]

    def partitions(self) -> dict[str, pd.Series]:
        """Each division of samples that is worth a comparison, by name, with labels from 1."""
        whole = {
            name: pd.Series(self[name].labels + 1, self.samples, name=name)
            for name in LEVELS
            if name in self
        }
        within = {}
        if GROUP in whole and SUBGROUP in whole and self[GROUP].n_nodes > 1:
            by_group = whole[SUBGROUP].groupby(whole[GROUP].to_numpy())
            within = {f"{SUBGROUP} within {GROUP} {group}": part for group, part in by_group}
        return {name: labels for name, labels in (whole | within).items() if labels.nunique() > 1}

    def table(self) -> pd.DataFrame:
        """`samples.tsv`. A flagged sample keeps its nearest labels, with no confidence."""
        labels = {level.name: level.labels.astype(np.int64) + 1 for level in self.levels}
        confidences = {
            f"{level.name}_confidence": np.where(
                self.flags == OK, np.clip(level.confidence, 0, 1, dtype=float), 0
            )
            for level in self.levels
        }
        return pd.DataFrame({"sample": self.samples, **labels, **confidences, "flag": self.flags})


def _is_coarser(name: str) -> bool:
    return name.removeprefix("level_").isdecimal()
