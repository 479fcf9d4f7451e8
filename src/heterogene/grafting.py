"""Grows a tree of subtypes and its classifier together, so that they always agree."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from heterogene.classifier import Classifier, Division, TreeClassifier
from heterogene.core.arrays import Ints
from heterogene.core.labels import first_members, number_by_size
from heterogene.subtypes import Level, SubtypeTree


@dataclass(frozen=True)
class ClassifiedTree:
    """A `tree`, and the `classifier` that has a leaf for each node of its finest level."""

    tree: SubtypeTree
    classifier: TreeClassifier

    @classmethod
    def at_once(cls, tree: SubtypeTree, classifier: Classifier) -> Self:
        """From a classifier whose columns are the nodes of the finest level."""
        names = tuple(level.name for level in tree.levels)
        return cls(tree, TreeClassifier((Division(0, classifier),), names, tree.nodes))

    def with_levels(self, levels: Sequence[Level]) -> Self:
        """With other levels around the same finest one, each inside the one before it."""
        names = tuple(level.name for level in levels)
        pairs = zip(levels, [None, *names], strict=False)
        tree = replace(self.tree, levels=tuple(replace(own, parent=up) for own, up in pairs))
        nodes = tree.nodes[:, self.classifier.nodes[-1]]
        return type(self)(tree, replace(self.classifier, levels=names, nodes=nodes))

    def grafted(self, branches: Mapping[int, Self], names: Collection[str]) -> Self:
        """With some of the finest nodes divided, in the levels `names`, by trees of their own."""
        finest, levels = self.tree.levels[-1], list(self.tree.levels)
        flags = np.broadcast_to(self.tree.flags, len(finest.labels)).astype(object)
        divisions, node_of = list(self.classifier.divisions), self.classifier.nodes[-1]
        for node, branch in branches.items():
            rows = np.flatnonzero(finest.labels == node)
            flags[rows] = branch.tree.flags
            inner = branch.classifier.nodes[-1]
            if len(inner) == 1:
                continue
            leaves = np.append(np.argmax(node_of == node), len(node_of) + np.arange(len(inner) - 1))
            divisions += [
                replace(each, leaf=int(leaves[each.leaf])) for each in branch.classifier.divisions
            ]
            node_of = np.resize(node_of, leaves.max() + 1)
            node_of[leaves] = levels[-1].n_nodes + inner
            levels = [
                _divided(level, rows, branch.tree[level.name]) if level.name in names else level
                for level in levels
            ]
        pairs = zip(levels, self.tree.levels, strict=True)
        numbered = tuple(new if new is old else _by_size(new) for new, old in pairs)
        tree = SubtypeTree(self.tree.samples, numbered, flags.astype(str))
        numbers = np.zeros(levels[-1].n_nodes, np.int64)
        numbers[levels[-1].labels] = tree.levels[-1].labels
        nodes = tree.nodes[:, numbers[node_of]]
        return type(self)(tree, TreeClassifier(tuple(divisions), self.classifier.levels, nodes))


def _divided(level: Level, rows: Ints, inner: Level) -> Level:
    """The node of `rows` gives way to new ones. They need it to come back."""
    if inner.n_nodes == 1:
        return level
    outer = np.asarray(level.stability)
    labels, confidence = level.labels.copy(), level.confidence.copy()
    labels[rows] = level.n_nodes + inner.labels
    confidence[rows] *= inner.confidence
    stability = np.append(outer, outer[level.labels[rows[0]]] * np.asarray(inner.stability))
    distinct = np.append(np.asarray(level.distinct), np.asarray(inner.distinct))
    return Level(level.name, labels, confidence, level.parent, None, stability, distinct)


def _by_size(level: Level) -> Level:
    labels = number_by_size(level.labels)
    old = level.labels[first_members(labels)]
    return replace(
        level,
        labels=labels,
        stability=np.asarray(level.stability)[old],
        distinct=np.asarray(level.distinct)[old],
    )
