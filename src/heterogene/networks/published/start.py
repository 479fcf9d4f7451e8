"""The initial subgroups and groups, from the means alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import pairwise_distances_argmin

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import cluster_means, number_by_size, one_hot
from heterogene.core.parallel import spawn_seeds
from heterogene.networks.method import Options
from heterogene.numerics.kmeans import kmeans, sketch
from heterogene.numerics.merging import cheapest_merges, cut_tree, merge_memberships, ward_costs

# Ward's method holds every pairwise distance, so a larger cohort is clustered on a sample.
_WARD_SAMPLES = 4000


@dataclass(frozen=True)
class NestedPartition:
    """The (n, K) memberships of the subgroups, and the (K,) group of each."""

    memberships: Floats
    group_of: Ints

    @property
    def counts(self) -> Floats:
        return np.asarray(self.memberships.sum(axis=0))

    def keeping(self, subgroups: Mask) -> Self:
        """Without the other subgroups, whose samples the next E-step places anew."""
        _, group_of = np.unique(self.group_of[subgroups], return_inverse=True)
        return type(self)(self.memberships[:, subgroups], group_of)


def initial_partition(Z: Floats, count: int, options: Options) -> NestedPartition:
    """At most `count` subgroups by Ward's method or k-means, gathered into groups."""
    (seed,) = spawn_seeds(options.random_state, 1)
    count = min(count, len(np.unique(Z, axis=0)))
    if options.init == "kmeans":
        labels = kmeans(sketch(Z, seed), count, seed).labels
    else:
        labels = _ward(Z, count, seed)
    memberships = one_hot(number_by_size(labels))
    return NestedPartition(memberships, _groups_at_widest_gap(Z, memberships))


def _ward(Z: Floats, count: int, seed: int) -> Ints:
    if len(Z) <= _WARD_SAMPLES:
        return np.asarray(cut_tree(linkage(Z, "ward"), count))
    sample = np.random.default_rng(seed).choice(Z, _WARD_SAMPLES, replace=False)
    centres = cluster_means(sample, _ward(sample, count, seed))
    return np.asarray(pairwise_distances_argmin(Z, centres))


def _groups_at_widest_gap(Z: Floats, memberships: Floats) -> Ints:
    """Carry Ward's merging on above the subgroups, and cut where its height jumps the most."""
    cuts: list[Ints] = [np.arange(memberships.shape[1])]
    heights = []
    while cuts[-1].any():
        members = merge_memberships(memberships, cuts[-1])
        sizes = members.sum(axis=0)
        costs = ward_costs(members.T @ Z / sizes[:, None], sizes)
        heights.append(np.sqrt(squareform(costs, checks=False).min()))
        cuts.append(cheapest_merges(costs, 1)[0][cuts[-1]])
    return cuts[1 + int(np.diff(heights).argmax())] if len(heights) > 1 else cuts[0]
