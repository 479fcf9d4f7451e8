"""The subgroups to fit networks for: found, or known, or found within known groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heterogene.core.arrays import Floats, Ints, Seed
from heterogene.core.labels import one_hot
from heterogene.networks.joint.search import find_subgroups
from heterogene.networks.known import KnownLabels


@dataclass(frozen=True)
class Partition:
    """(n, K) memberships, and what known labels fix: the tree, and `allowed` of `e_step`.

    `is_limited` says that more than `max_subgroups` would have fitted better.
    """

    memberships: Floats
    tree: Ints | None = None
    allowed: Floats | None = None
    is_limited: bool = False


def find_partition(
    X: Floats,
    known: KnownLabels,
    max_subgroups: int,
    starts: Sequence[Ints],
    random_state: Seed,
    n_jobs: int | None,
) -> Partition:
    """Search for whichever subgroups are not known; within each group, if those are."""
    if known.subgroups is not None:
        memberships = one_hot(known.subgroups)
        return Partition(memberships, known.tree, memberships)
    if known.groups is None:
        found, is_limited = find_subgroups(X, max_subgroups, starts, random_state, n_jobs)
        return Partition(found, is_limited=is_limited)
    blocks, any_limited = [], False
    for rows in one_hot(known.groups).T.astype(bool):
        found, is_limited = find_subgroups(
            X[rows], max_subgroups, [start[rows] for start in starts], random_state, n_jobs
        )
        blocks.append(np.zeros((len(X), found.shape[1])))
        blocks[-1][rows] = found
        any_limited |= is_limited
    group_of = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    tree = np.stack([group_of, np.arange(len(group_of))])
    allowed = (known.groups[:, None] == group_of).astype(float)
    return Partition(np.hstack(blocks), tree, allowed, any_limited)
