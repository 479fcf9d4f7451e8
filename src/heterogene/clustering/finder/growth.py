"""Grows the tree: divides the cohort, and then looks inside each part again."""

import numpy as np

from heterogene.clustering.finder.division import LEAST_STABILITY, divide, respecting_gaps
from heterogene.clustering.finder.search import SIGNIFICANCE_LEVEL, Options, search
from heterogene.clustering.finder.switches import cuts_across, narrow_switches
from heterogene.clustering.finder.tree import Node, Split, Tree, projected
from heterogene.clustering.finder.working_set import WorkingSet
from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.errors import InputError

_SAMPLES_PER_CLUSTER = 4
_MOST_INNER_CLUSTERS = 6


def _smallest_subtype(n_samples: int) -> int:
    """A little under 5% of the cohort, or under ten samples, as a classifier may lose one."""
    return int(np.clip(np.ceil(0.04 * n_samples), 3 if n_samples < 32 else 4, 8))


def most_clusters(n_samples: int, limit: int, least: int = 2) -> int:
    return max(least, min(limit, n_samples // _SAMPLES_PER_CLUSTER))


def grow(X: Floats, allowed: Mask, limit: int, options: Options) -> tuple[Tree, Floats, Ints]:
    """The tree, the votes on its first division, and the genes of the switches that gave way."""
    correlation, smallest = options.dissimilarity == "correlation", _smallest_subtype(len(X))

    def working_set(genes: Mask) -> WorkingSet:
        return WorkingSet.of(X, np.arange(len(X)), genes, smallest, correlation, options.seed)

    whole = working_set(allowed)
    if not whole.values.size:
        raise InputError("Nearly all samples are the same: there is nothing to cluster.")
    switches = [(whole.genes[genes], state) for genes, state in narrow_switches(whole.values)]
    columns, silenced = np.arange(len(allowed)), np.arange(0)
    if switches:
        narrow = np.concatenate([genes for genes, _ in switches])
        others = working_set(allowed & ~np.isin(columns, narrow))
        tree, together = _first_division(X, others, limit, options)
        labels = tree.leaves[whole.rows]
        crossing = [genes for genes, state in switches if cuts_across(state, labels)]
        silenced = np.unique(np.concatenate([silenced, *crossing]))
    if not silenced.size:
        tree, together = _first_division(X, whole, limit, options)
    _look_inside(tree, allowed & ~np.isin(columns, silenced), options)
    return tree, together, silenced


def _first_division(
    X: Floats, working: WorkingSet, limit: int, options: Options
) -> tuple[Tree, Floats]:
    largest, smallest = most_clusters(len(working.rows), limit), _smallest_subtype(len(X))
    found = search(working, largest, options, always=True)
    assert found is not None
    root, together = Node(np.ones(len(X), dtype=bool), found), found.together
    tree = Tree(X, root, projected(X, root.members, found), np.zeros(len(X), np.int64))
    if found.p_value < SIGNIFICANCE_LEVEL:
        together = respecting_gaps(found, largest, smallest)
        if classifier := divide(found, together, largest, smallest, LEAST_STABILITY):
            tree.splits = tree.branch(root, found, classifier)
    return tree, together


def _look_inside(tree: Tree, allowed: Mask, options: Options) -> None:
    """Search each leaf with genes of its own, and then each part of it that a gap sets off."""
    root = tree.root.search.working
    smallest = max(_smallest_subtype(len(tree.X)), 5)
    usable = ~np.isin(np.arange(len(tree.X)), [*root.outliers, *root.copies])
    waiting, pending = tree.cut(len(tree.splits) + 1) if tree.splits else [], []
    correlation = options.dissimilarity == "correlation"
    while waiting:
        node = waiting.pop()
        rows = np.flatnonzero(node.members & usable)
        if len(rows) < 3 * smallest:
            continue
        working = WorkingSet.of(tree.X, rows, allowed, smallest, correlation, options.seed)
        largest = most_clusters(len(working.rows), _MOST_INNER_CLUSTERS)
        if not working.values.size or not (
            found := search(working, largest, options, always=False)
        ):
            continue
        together = respecting_gaps(found, largest, smallest)
        # Resamples of a small node share its accidents, so a division there has to recur more.
        needed = min(0.6 + 2.2 / np.sqrt(len(working.rows)), 0.95)
        if classifier := divide(found, together, largest, smallest, needed):
            pending += (chain := tree.branch(node, found, classifier))
            sides = [side for split in chain for side in (split.first, split.second)]
            waiting += [
                side
                for side in sides
                if side.is_distinct and np.ptp(tree.leaves[side.members]) == 0
            ]
    _append_in_order(tree, pending)


def _append_in_order(tree: Tree, pending: list[Split]) -> None:
    """The clearest split comes first, of those whose node the cut has reached."""
    while pending:
        reached = {node.members.tobytes() for node in tree.cut(len(tree.splits) + 1)}
        ready = (s for s in pending if (s.first.members | s.second.members).tobytes() in reached)
        best = max(ready, key=lambda split: (split.first.is_distinct, split.distance))
        tree.splits.append(best)
        pending.remove(best)
    tree.n_kept = len(tree.splits)
