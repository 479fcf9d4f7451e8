"""The tree as splits in order, so that it has a cut for every number of nodes."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from heterogene.classifier import Division
from heterogene.clustering.finder.classifier import SubtypeClassifier
from heterogene.clustering.finder.search import Search
from heterogene.core.arrays import Floats, Ints, Mask, row_blocks
from heterogene.numerics.gaps import merge_order, separation
from heterogene.numerics.kmeans import kmeans
from heterogene.numerics.recurrence import recurrence
from heterogene.numerics.standardising import unit_rows


@dataclass(frozen=True, eq=False)
class Node:
    """The `members` of a node among all samples, and the search whose split made it.

    `within` is the node that was searched, and `is_distinct` whether a gap parts it from its twin.
    `continuum` has all the samples from which no gap parts it, if they are more than its members.
    """

    members: Mask
    search: Search
    within: "Node | None" = None
    is_distinct: bool = False
    continuum: Mask | None = None

    @property
    def reach(self) -> Mask:
        """Its members, and the rest of its continuum."""
        return self.members if self.continuum is None else self.continuum

    @cached_property
    def recurrence(self) -> tuple[float, Floats]:
        """Its stability, and how often each sample stays in it. It needs `within` to come back."""
        if self.members.all():
            return 1.0, np.ones(len(self.members))
        rows = self.search.working.rows
        stability, shares = recurrence(self.search.resamples, self.members[rows])
        stayed = np.full(len(self.members), stability)
        stayed[rows] = shares
        outer, stayed_within = self.within.recurrence if self.within else (1.0, 1.0)
        return stability * outer, stayed * stayed_within


@dataclass(frozen=True)
class Split:
    """One node becomes two, at the `distance` of their `Merge`."""

    first: Node
    second: Node
    distance: float


@dataclass
class Tree:
    """Splits in order, so that the first k − 1 give the cut into k nodes.

    The `divisions` classify samples into `leaves`. The data support the first `n_kept` splits, and
    the rest are forced. `coordinates` are every sample's, in the first search.
    """

    X: Floats
    root: Node
    coordinates: Floats
    leaves: Ints
    splits: list[Split] = field(default_factory=list)
    divisions: list[Division] = field(default_factory=list)
    n_kept: int = 0

    def cut(self, k: int) -> list[Node]:
        """Its nodes, largest first."""
        nodes = [self.root]
        for split in self.splits[: k - 1]:
            nodes = [node for node in nodes if not node.members[split.first.members.argmax()]]
            nodes += [split.first, split.second]
        return sorted(nodes, key=lambda node: (-node.members.sum(), node.members.argmax()))

    def apply(self, node: Node, classifier: SubtypeClassifier, coordinates: Floats) -> Ints:
        """Divide a leaf, given its members' `coordinates`. Returns each sample's child, or −1."""
        rows, children = np.flatnonzero(node.members), np.full(len(self.X), -1)
        children[rows] = classifier.posterior(coordinates).argmax(axis=1)
        self.divisions.append(Division(int(self.leaves[rows[0]]), classifier))
        self.leaves = np.where(children > 0, self.leaves.max() + children, self.leaves)
        return children

    def branch(self, node: Node, found: Search, classifier: SubtypeClassifier) -> list[Split]:
        """Divide a leaf, and give the splits that lead to its children, coarsest first."""
        coordinates = (
            self.coordinates if node is self.root else projected(self.X, node.members, found)
        )
        children = self.apply(node, classifier, coordinates)

        # Two ends of a bent gradient can share a node, so what lies between them must have a say.
        Z, labels = found.coordinates, children[found.working.rows]
        outside = np.isin(np.arange(len(self.X)), self.root.search.working.rows) & ~node.members
        if (between := outside & node.reach).any():
            bridge = projected(self.X, between, found)
            Z, labels = (
                np.vstack([Z, bridge]),
                np.r_[labels, classifier.posterior(bridge).argmax(1)],
            )
        splits, nodes = [], dict[frozenset[int], Node]()
        for merge in reversed(merge_order(Z, labels)):
            around = None if merge.is_gap else nodes.get(merge.first | merge.second, node).reach
            for side in (merge.first, merge.second):
                nodes[side] = Node(np.isin(children, list(side)), found, node, merge.is_gap, around)
            splits.append(Split(nodes[merge.first], nodes[merge.second], merge.distance))
        return splits

    def force(self, count: int) -> None:
        """Halve the leaves that spread most, whatever the evidence, until there are `count`."""
        halves: dict[Node, tuple[float, SubtypeClassifier | None]] = {}
        while len(self.splits) + 1 < count:
            leaves = self.cut(count)
            halves = {leaf: halves.get(leaf) or self._halved(leaf) for leaf in leaves}
            leaf = max(leaves, key=lambda each: halves[each][0])
            if (classifier := halves[leaf][1]) is None:
                return
            children = self.apply(leaf, classifier, self.coordinates[leaf.members])
            searched = self.root.search
            own = children[searched.working.rows]
            distance, is_gap = separation(searched.coordinates[own >= 0], own[own >= 0] == 1)
            sides = (Node(children == side, searched, None, is_gap) for side in (0, 1))
            self.splits.append(Split(next(sides), next(sides), distance))

    def _halved(self, leaf: Node) -> tuple[float, SubtypeClassifier | None]:
        """The fall in the sum of squares from halving a leaf, and the classifier that does it.

        Outliers have a say only where the searched samples are all the same, and then come last.
        """
        searched = self.root.search
        for own, worth in ((searched.working.rows, 1), (np.arange(len(self.X)), 0)):
            Z = self.coordinates[own[leaf.members[own]]]
            if len(Z) > 1 and np.ptp(Z, axis=0).any():
                centred = Z - Z.mean(axis=0)
                classifier = searched.classifier(Z, kmeans(unit_rows(centred), 2).labels)
                side = classifier.posterior(Z).argmax(axis=1) == 1
                if 0 < side.mean() < 1:
                    fall = np.square(centred[side].sum(axis=0)).sum() / side.var() / len(Z)
                    return worth * float(fall), classifier
        return -1.0, None


def projected(X: Floats, members: Mask, found: Search) -> Floats:
    rows = np.flatnonzero(members)
    blocks = row_blocks((len(rows), X.shape[1]))
    return np.vstack([found.undivided.project(X[rows[block]]) for block in blocks])
