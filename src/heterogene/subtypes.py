"""A tree of subtypes: what a search, a prediction or the user's own labels make of a cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import first_members, number_by_size

CLUSTER, GROUP, SUBGROUP = LEVELS = ("cluster", "group", "subgroup")
OK, OUTLIER = "ok", "outlier"
_DOUBTFUL_STABILITY = 0.6


def nested_names(depth: int) -> list[str]:
    """The names of the `depth` levels of a network model, coarsest first."""
    return [*(f"level_{number}" for number in range(1, depth - 1)), GROUP, SUBGROUP]


@dataclass(frozen=True, eq=False)
class Level:
    """A partition of the samples into nodes, which are numbered from 0.

    `labels` are each sample's node, and `confidence` the probability that it is right. `parent`
    names the level in whose nodes these lie. `node_names` are the user's own, if any. Where they
    were measured, each node has a `stability`, and is `distinct` if a gap parts it from siblings.
    `n_parts` counts the nodes with graded siblings merged, as a gap may part two sets of those.
    """

    name: str
    labels: Ints
    confidence: Floats
    parent: str | None = None
    node_names: tuple[Any, ...] | None = None
    stability: Floats | None = None
    distinct: Mask | None = None
    n_parts: int | None = None

    @classmethod
    def given(cls, name: str, parent: str | None, column: pd.Series) -> Self:
        """The user's own labels, which are certain, and the same in any resample."""
        labels = number_by_size(pd.factorize(column)[0])
        # A column of whole numbers is read as floats.
        firsts = column.iloc[first_members(labels)].convert_dtypes()
        names = tuple(firsts.tolist())
        return cls(name, labels, np.ones(len(labels)), parent, names, np.ones(len(names)))

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels)

    @property
    def n_nodes(self) -> int:
        return int(self.labels.max()) + 1


@dataclass(frozen=True, eq=False)
class SubtypeTree:
    """The `levels` of subtypes of `samples`, and a flag for each sample, which is `OK` by default.

    Each level lies in the one before it. Only in a result of format 1 do the clusters stand apart.
    """

    samples: pd.Index
    levels: tuple[Level, ...]
    flags: NDArray[np.str_] | str = OK

    @classmethod
    def nested(
        cls,
        samples: pd.Index,
        names: Sequence[str],
        nodes: Ints,
        leaves: Ints,
        probabilities: Floats,
    ) -> Self:
        """From the (L, K) `nodes` of each leaf, coarsest first, and (n, K) leaf `probabilities`."""
        levels = []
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
    def from_tables(cls, samples: pd.DataFrame, nodes: pd.DataFrame | None = None) -> Self:
        """The inverse of `table` and `node_table`. Labels without a confidence count as certain."""
        if nodes is None:
            chain = [name for name in samples if name in (GROUP, SUBGROUP) or _is_coarser(name)]
        else:
            chain = nodes["level"].unique().tolist()
        parents = dict(zip(chain, [None, *chain], strict=False))
        levels = []
        for name in [CLUSTER] * (CLUSTER in samples and CLUSTER not in chain) + chain:
            confidence = np.asarray(samples.get(f"{name}_confidence", np.ones(len(samples))))
            level = Level(name, samples[name].to_numpy() - 1, confidence, parents.get(name))
            if nodes is not None:
                own = nodes[nodes["level"] == name]
                distinct = (own["separation"] == "distinct").to_numpy()
                level = replace(level, stability=own["stability"].to_numpy(), distinct=distinct)
            levels.append(level)
        flags = samples["flag"].to_numpy(str) if "flag" in samples else OK
        return cls(pd.Index(samples["sample"]), tuple(levels), flags)

    def __contains__(self, name: str) -> bool:
        return any(level.name == name for level in self.levels)

    def __getitem__(self, name: str) -> Level:
        return {level.name: level for level in self.levels}[name]

    @property
    def lead(self) -> Level:
        """The subtypes that the answer is about: the clusters, or else the finest level."""
        return self[CLUSTER] if CLUSTER in self else self.levels[-1]

    def parents(self, level: Level) -> Ints:
        """The node that each node of a level lies in; 0 at the top."""
        parents = np.zeros(level.n_nodes, np.int64)
        if level.parent is not None:
            parents[level.labels] = self[level.parent].labels
        return parents

    @property
    def nodes(self) -> Ints:
        """(L, K): for each node of the finest level, the node that it lies in at each level."""
        firsts = first_members(self.levels[-1].labels)
        return np.stack([level.labels[firsts] for level in self.levels])

    def without_repeats(self) -> Self:
        """Of the levels that coincide, only the lead, or else the coarsest."""
        kept: list[Level] = []
        for level in self.levels:
            if level.parent is None or level.n_nodes > kept[-1].n_nodes:
                kept.append(replace(level, parent=level.parent and kept[-1].name))
            elif level is self.lead:
                kept[-1] = replace(level, parent=kept[-1].parent)
        return replace(self, levels=tuple(kept))

    def doubts(self) -> Iterator[str]:
        """A warning for each unstable node that answers a question: a cluster, or a finer one."""
        for level in self.levels[self.levels.index(self.lead) :]:
            parents = self.parents(level)
            is_new = (np.bincount(parents)[parents] > 1) | (level is self.lead)
            stability = np.ones(level.n_nodes) if level.stability is None else level.stability
            for node in np.flatnonzero(is_new & (stability < _DOUBTFUL_STABILITY)):
                yield (
                    f"{level.name.capitalize()} {node + 1} is doubtful: it often dissolves under "
                    f"resampling (stability {stability[node]:.2f})."
                )

    @property
    def n_distinct(self) -> int:
        """The leaves that remain when graded siblings are merged."""
        count = 1
        for level in self.levels:
            if level.distinct is not None:
                parents = self.parents(level)
                merged = level.distinct.sum() + len(set(parents[~level.distinct]))
                count += (level.n_parts or merged) - len(set(parents))
        return int(count)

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
        levels = sorted(self.levels, key=lambda level: level.name != CLUSTER)
        labels = {level.name: level.labels.astype(np.int64) + 1 for level in levels}
        confidences = {
            f"{level.name}_confidence": np.where(
                self.flags == OK, np.clip(level.confidence, 0, 1, dtype=float), 0
            )
            for level in levels
        }
        return pd.DataFrame({"sample": self.samples, **labels, **confidences, "flag": self.flags})

    def node_table(self) -> pd.DataFrame:
        """`tree.tsv`: a row for each node of each level."""
        parts = []
        for level in self.levels:
            ids, title = np.arange(1, level.n_nodes + 1), level.name.capitalize()
            if _is_coarser(level.name):
                title = f"{title.replace('_', ' ')}, node"
            columns = {
                "level": level.name,
                "id": ids,
                "parent": pd.array(
                    self.parents(level) + 1 if level.parent else [None] * len(ids), "Int64"
                ),
                "name": [str(name) for name in level.node_names or (f"{title} {k}" for k in ids)],
                "n": level.sizes,
                "stability": np.nan if level.stability is None else level.stability,
                "separation": np.where(
                    False if level.distinct is None else level.distinct, "distinct", "graded"
                ),
            }
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)


def _is_coarser(name: str) -> bool:
    return name.removeprefix("level_").isdecimal()
