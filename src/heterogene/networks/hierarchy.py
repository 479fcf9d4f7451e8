"""Whether subgroups gather into groups, and into which.

A set of subgroups is a group if each member is closer to every other member than to any outsider.
Genes and edges are the replicates of that comparison, and the null hypothesis, one level, is that
each of them treats the subgroups as exchangeable.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import one_hot
from heterogene.networks.associations import Associations, heterogeneity
from heterogene.networks.linalg import combine, diagonals, outer
from heterogene.networks.mixture import Statistics

LEVEL = 0.05
N_PERMUTATIONS = 499
# A gene or an edge takes part if the subgroups differ in it at this level.
FEATURE_LEVEL = 0.01
POOLED_EDGE_SCORE = 3.0
MAX_FEATURES = 1000


@dataclass(frozen=True)
class HierarchyTest:
    """The evidence for the groups. The p-values are None with fewer than three subgroups.

    Attributes
    ----------
    p_value : for two levels against one.
    means_p_value, networks_p_value : for the fitted groups, from one kind of evidence alone.
    supported_by : those of "means" and "networks" that support the fitted groups at 0.05.
    warning : set if the subgroups give no good reason to speak of two levels.
    """

    p_value: float | None
    means_p_value: float | None
    networks_p_value: float | None
    supported_by: tuple[str, ...]
    warning: str | None


@dataclass(frozen=True)
class Profiles:
    """The subgroups' whitened means and edge strengths, (K, F), and (K, 1) inverse variances."""

    means: Floats
    edges: Floats
    information: Floats

    @classmethod
    def of(cls, statistics: Statistics, precisions: Floats, associations: Associations) -> Self:
        # The symmetric root makes the genes independent and leaves each as near itself as it can.
        pooled = combine(statistics.weights, precisions)
        scales = np.sqrt(diagonals(pooled))
        values, axes = np.linalg.eigh(pooled / outer(scales))
        means = statistics.means * scales @ (axes * np.sqrt(np.maximum(values, 0))) @ axes.T
        edges = associations.z[:, np.triu(np.abs(associations.pooled) > POOLED_EDGE_SCORE, 1)]
        return cls(means, edges, associations.information[:, None])

    def among(self, subgroups: Ints) -> Self:
        return type(self)(self.means[subgroups], self.edges[subgroups], self.information[subgroups])

    @property
    def both(self) -> Floats:
        return np.hstack([self.means, self.edges])


def _distances(values: Floats, information: Floats) -> Floats:
    """(F, K, K): how far apart two subgroups are in each feature that varies, net of noise."""
    spreads = heterogeneity(values, information)
    varying = np.argsort(-spreads, kind="stable")[:MAX_FEATURES]
    values = values[:, varying[chdtrc(len(values) - 1, spreads[varying]) < FEATURE_LEVEL]].T
    noise = 1 / information + 1 / information.T
    squares = (values[:, :, None] - values[:, None, :]) ** 2 - noise
    diagonals(squares)[...] = 0
    return np.asarray(squares / np.sqrt(values.var(axis=1) + noise.max())[:, None, None])


def _margins(distances: Floats) -> Floats:
    """t[a, b, c], the self-normalised evidence that a is closer to b than to c."""
    by_subgroup = distances.transpose(1, 2, 0)
    sums = by_subgroup.sum(axis=2)
    products = by_subgroup @ by_subgroup.swapaxes(1, 2)
    squares = diagonals(products)
    norms = squares[:, :, None] + squares[:, None, :] - 2 * products
    return np.asarray((sums[:, None, :] - sums[:, :, None]) / np.sqrt(np.maximum(norms, 1e-9)))


def _neighbourhoods(distances: Floats) -> Mask:
    """The sets that could be groups: each subgroup with its 1 to K − 2 nearest others."""
    count = distances.shape[1]
    totals = distances.sum(axis=0)
    diagonals(totals)[...] = -np.inf
    ranks = totals.argsort(axis=1).argsort(axis=1)
    return np.asarray(ranks < np.arange(2, count)[:, None, None]).reshape(-1, count)


def _cohesion(distances: Floats, sets: Mask) -> Floats:
    """For each of the (S, K) sets, the weakest margin of two members against an outsider."""
    margins = _margins(distances)
    diagonals(margins.transpose(2, 0, 1))[...] = np.inf
    pairs = sets[:, :, None] & sets[:, None, :]
    triples = pairs[..., None] & ~sets[:, None, None, :]
    return np.asarray(np.where(triples, margins, np.inf).min(axis=(1, 2, 3)))


@dataclass(frozen=True)
class _Permutations:
    """Distances, and the best cohesion of any set after each shuffle of the subgroups."""

    distances: Floats
    null: Floats

    @classmethod
    def of(cls, values: Floats, information: Floats, seed: int) -> Self:
        distances = _distances(values, information)
        n_features, count, _ = distances.shape
        rng = np.random.default_rng(seed)
        # Each feature draws, for each permutation, one of a stock of shuffles of itself.
        stock = rng.random((n_features, 32, count)).argsort(axis=2)
        features = np.arange(n_features)
        shuffled = distances[features[:, None, None, None], stock[..., None], stock[..., None, :]]
        null = np.empty(N_PERMUTATIONS)
        for index, draw in enumerate(rng.integers(32, size=(N_PERMUTATIONS, n_features))):
            permuted = shuffled[features, draw]
            null[index] = _cohesion(permuted, _neighbourhoods(permuted)).max()
        return cls(distances, null)

    def p_values(self, sets: Mask) -> Floats:
        """Each adjusted for the search over all sets."""
        exceeded = self.null >= _cohesion(self.distances, sets)[:, None] - 1e-9
        return np.asarray((1 + exceeded.sum(axis=1)) / (1 + N_PERMUTATIONS))

    @property
    def p_value(self) -> float:
        return float(self.p_values(_neighbourhoods(self.distances)).min())


def _largest_groups(profiles: Profiles, level: float, seed: int) -> Ints | None:
    """The group of each subgroup, or None if no set of them is a group at `level`."""
    if len(profiles.means) < 3:
        return None
    test = _Permutations.of(profiles.both, profiles.information, seed)
    sets = _neighbourhoods(test.distances)
    found = sets[(test.p_values(sets) <= level) & (_cohesion(test.distances, sets) > 0)]
    # Two such sets are nested or disjoint, so a subgroup's largest one holds all its others.
    first_mates = (found.T @ found | np.eye(sets.shape[1], dtype=bool)).argmax(axis=1)
    return np.unique(first_mates, return_inverse=True)[1] if len(found) else None


def find_tree(profiles: Profiles, max_levels: int, seed: int) -> Ints:
    """The (L, K) tree of a `NestedModel`, from the top, with as many levels as are supported.

    Subgroups that form no groups are all put in one.
    """
    count = len(profiles.means)
    rows = [np.zeros(count, dtype=np.intp)]
    open_nodes = [np.arange(count)]
    while len(rows) < max_levels and open_nodes:
        row, children = rows[-1] * count, []
        for node in open_nodes:
            parts = _largest_groups(profiles.among(node), LEVEL / len(open_nodes), seed)
            if parts is not None:
                row[node] += parts
                children += [node[parts == part] for part in range(parts.max() + 1)]
        if children:
            rows.append(np.unique(row, return_inverse=True)[1])
        open_nodes = [child for child in children if len(child) > 2]
    return np.stack([*(rows[1:] or rows), np.arange(count)])


def _warning(n_groups: int, n_subgroups: int, p_value: float | None) -> str | None:
    if n_subgroups == 1:
        return None
    if p_value is None:
        return "Two subgroups cannot show two levels: read them as one level."
    if p_value > LEVEL:
        return (
            f"The data do not show that the subgroups gather into groups (p = {p_value:.2g}): "
            "read them as one level."
        )
    if n_groups >= max(n_subgroups - 1, 3):
        return (
            f"There are almost as many groups ({n_groups}) as subgroups ({n_subgroups}): "
            "the second level adds little."
        )
    return None


def assess_hierarchy(profiles: Profiles, tree: Ints, seed: int) -> HierarchyTest:
    """Test two levels against one, and say what supports the coarsest groups of `tree`."""
    count, n_groups = tree.shape[1], int(tree[-2].max()) + 1
    if count < 3:
        return HierarchyTest(None, None, None, (), _warning(n_groups, count, None))
    p_value = _Permutations.of(profiles.both, profiles.information, seed).p_value
    groups = one_hot(tree[0]).T.astype(bool)
    groups = groups[(groups.sum(axis=1) > 1) & ~groups.all(axis=1)]
    alone = {}
    for kind, values in (("means", profiles.means), ("networks", profiles.edges)):
        test = _Permutations.of(values, profiles.information, seed)
        alone[kind] = float(test.p_values(groups).max()) if len(groups) else test.p_value
    support = tuple(kind for kind in alone if len(groups) and alone[kind] <= LEVEL)
    warning = _warning(n_groups, count, p_value)
    return HierarchyTest(p_value, alone["means"], alone["networks"], support, warning)
