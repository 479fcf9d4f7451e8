"""Whether subgroups gather into groups, and into which.

A set of subgroups is a group if each member is closer to every other member than to any outsider.
Genes and edges are the replicates of that comparison, and the null hypothesis, one level, is that
each of them treats the subgroups as exchangeable.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtrc

from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import one_hot
from heterogene.networks.edges import Associations, heterogeneity
from heterogene.networks.linalg import combine, diagonals, outer
from heterogene.networks.mixture import Statistics

SIGNIFICANCE = 0.05
LEFTOVER_LEVEL = 0.25
# Few genes cannot make the test significant, but a set is a group all the same if its squared
# distances to outsiders are this many times those within it.
FAR_APART = 3.0
N_PERMUTATIONS = 499
SHUFFLES_PER_FEATURE = 32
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
class SubgroupProfiles:
    """The subgroups' whitened means and edge strengths, (K, F), and (K, 1) inverse variances.

    `seed` is that of the permutations.
    """

    means: Floats
    edges: Floats
    information: Floats
    seed: int

    @classmethod
    def of(
        cls, statistics: Statistics, precisions: Floats, associations: Associations, seed: int
    ) -> Self:
        # The symmetric root makes the genes independent and leaves each as near itself as it can.
        pooled = combine(statistics.weights, precisions)
        scales = np.sqrt(diagonals(pooled))
        values, axes = np.linalg.eigh(pooled / outer(scales))
        means = statistics.means * scales @ (axes * np.sqrt(np.maximum(values, 0))) @ axes.T
        edges = associations.z[:, np.triu(np.abs(associations.pooled) > POOLED_EDGE_SCORE, 1)]
        return cls(means, edges, associations.information[:, None], seed)

    def among(self, subgroups: Ints) -> Self:
        if len(subgroups) == len(self.means):
            return self
        parts = self.means[subgroups], self.edges[subgroups], self.information[subgroups]
        return type(self)(*parts, self.seed)

    @cached_property
    def permutations(self) -> "_Permutations":
        """Of means and edges together. They both find the groups and test them."""
        return _Permutations.of(np.hstack([self.means, self.edges]), self.information, self.seed)


def _varying(values: Floats, information: Floats) -> Floats:
    """(F, K, K) squared differences, net of noise, in the features that vary between subgroups."""
    spreads = heterogeneity(values, information)
    strongest = np.argsort(-spreads, kind="stable")[:MAX_FEATURES]
    values = values[:, strongest[chdtrc(len(values) - 1, spreads[strongest]) < FEATURE_LEVEL]].T
    squares = (values[:, :, None] - values[:, None, :]) ** 2 - (1 / information + 1 / information.T)
    diagonals(squares)[...] = 0
    return np.asarray(squares)


def _neighbourhoods(distances: Floats) -> Mask:
    """The sets that could be groups: each subgroup with its 1 to K − 2 nearest others."""
    count = len(distances)
    ranks = np.where(np.eye(count), -np.inf, distances).argsort(axis=1).argsort(axis=1)
    return np.asarray(ranks < np.arange(2, count)[:, None, None]).reshape(-1, count)


def _margins(distances: Floats, sets: Mask, stretch: float = 1.0) -> Floats:
    """For each of the (S, K) sets, the least by which a member's nearest outsider is farther from
    it than `stretch` times its farthest mate."""
    outsider = np.where(sets[:, None, :], np.inf, distances).min(axis=2)
    mate = np.where(sets[:, None, :], distances, 0).max(axis=2)
    return np.asarray(np.where(sets, outsider - stretch * mate, np.inf).min(axis=1))


@dataclass(frozen=True)
class _Permutations:
    """(K, K) squared distances, and the best margin of any set after each shuffle."""

    distances: Floats
    null: Floats

    @classmethod
    def of(cls, values: Floats, information: Floats, seed: int) -> Self:
        squares = _varying(values, information)
        n_features, count, _ = squares.shape
        rng = np.random.default_rng(seed)
        # Each feature draws from a few shuffles of its own, so that one product sums them all.
        orders = rng.random((n_features, SHUFFLES_PER_FEATURE, count)).argsort(axis=2)
        features = np.arange(n_features)[:, None, None, None]
        shuffles = squares[features, orders[..., None], orders[..., None, :]].reshape(-1, count**2)
        draws = rng.integers(SHUFFLES_PER_FEATURE, size=(N_PERMUTATIONS, n_features))
        shuffled = sum(
            (draws == index) @ shuffles[index::SHUFFLES_PER_FEATURE]
            for index in range(SHUFFLES_PER_FEATURE)
        )
        null = [
            _margins(d, _neighbourhoods(d)).max() for d in np.reshape(shuffled, (-1, count, count))
        ]
        return cls(squares.sum(axis=0), np.array(null))

    def p_values(self, sets: Mask) -> Floats:
        """Each adjusted for the search over all sets; 1 for a set that is no group at all."""
        margins = _margins(self.distances, sets)
        exceeded = (self.null >= margins[:, None] - 1e-9).sum(axis=1)
        return np.where(margins > 0, (1 + exceeded) / (1 + N_PERMUTATIONS), 1.0)

    @property
    def p_value(self) -> float:
        return float(self.p_values(_neighbourhoods(self.distances)).min())


def _largest_groups(profiles: SubgroupProfiles, level: float) -> Ints | None:
    """The group of each subgroup, or None if no set of them is a group."""
    if len(profiles.means) < 3:
        return None
    test = profiles.permutations
    sets = _neighbourhoods(test.distances)
    p_values = test.p_values(sets)
    found = (p_values <= level) | (_margins(test.distances, sets, FAR_APART) > 0)
    if not found.any():
        return None
    # Once there are two levels, the subgroups left over need less evidence to form groups.
    found |= (p_values <= LEFTOVER_LEVEL) & ~(sets & sets[found].any(axis=0)).any(axis=1)
    # Two such sets are nested or disjoint, so a subgroup's largest one holds all its others.
    mates = sets[found].T @ sets[found] | np.eye(sets.shape[1], dtype=bool)
    return np.unique(mates.argmax(axis=1), return_inverse=True)[1]


def find_tree(profiles: SubgroupProfiles, max_levels: int) -> Ints:
    """The (L, K) tree of a `NestedModel`, from the top, with as many levels as are supported.

    Subgroups that form no groups are all put in one.
    """
    count = len(profiles.means)
    rows = [np.zeros(count, dtype=np.intp)]
    open_nodes = [np.arange(count)]
    while len(rows) < max_levels and open_nodes:
        row, children = rows[-1] * count, []
        for node in open_nodes:
            parts = _largest_groups(profiles.among(node), SIGNIFICANCE / len(open_nodes))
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
    if p_value > SIGNIFICANCE:
        return (
            f"The data do not show that the subgroups gather into groups (p = {p_value:.2g}): "
            "read the result as one level."
        )
    if n_groups >= max(n_subgroups - 1, 3):
        return (
            f"There are almost as many groups ({n_groups}) as subgroups ({n_subgroups}): "
            "the second level adds little."
        )
    return None


def assess_hierarchy(profiles: SubgroupProfiles, tree: Ints) -> HierarchyTest:
    """Test two levels against one, and say what supports the coarsest groups of `tree`."""
    count, n_groups = tree.shape[1], int(tree[-2].max()) + 1
    if count < 3:
        return HierarchyTest(None, None, None, (), _warning(n_groups, count, None))
    p_value = profiles.permutations.p_value
    groups = one_hot(tree[0]).T.astype(bool)
    groups = groups[(groups.sum(axis=1) > 1) & ~groups.all(axis=1)]
    alone = {}
    for kind, values in (("means", profiles.means), ("networks", profiles.edges)):
        test = _Permutations.of(values, profiles.information, profiles.seed)
        alone[kind] = float(test.p_values(groups).max()) if len(groups) else test.p_value
    support = tuple(kind for kind in alone if len(groups) and alone[kind] <= SIGNIFICANCE)
    warning = _warning(n_groups, count, p_value)
    return HierarchyTest(p_value, alone["means"], alone["networks"], support, warning)
