"""The nested mixture: a sample of subgroup k in group g is N(μ_k, Θ_g⁻¹ + Φ_k⁻¹)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import first_members, one_hot
from heterogene.networks.linalg import combine, inverse, outer


def membership(tree: Ints) -> Floats:
    """The (K, M) matrix that says which of the M nodes of `tree` each subgroup lies in."""
    return np.hstack([one_hot(level) for level in tree])


@dataclass(frozen=True)
class NestedModel:
    """A Gaussian mixture whose covariances are sums of one inverse network for each level.

    The paper's model has two levels: build it with `of_two_levels`. Deeper trees add levels
    above the groups.

    Attributes
    ----------
    weights : (K,), π.
    means : (K, p), μ.
    tree : (L, K), each subgroup's node at each level, coarsest first and numbered from 0 within
        the level. The last two rows are the groups and the subgroups (0 to K − 1) themselves.
    networks : (M, p, p), the precision matrix of every node, level by level.
    """

    weights: Floats
    means: Floats
    tree: Ints
    networks: Floats

    @classmethod
    def of_two_levels(
        cls,
        weights: Floats,
        means: Floats,
        group_of: Ints,
        group_precisions: Floats,
        subgroup_precisions: Floats,
    ) -> Self:
        tree = np.stack([group_of, np.arange(len(weights))])
        return cls(weights, means, tree, np.concatenate([group_precisions, subgroup_precisions]))

    @property
    def n_subgroups(self) -> int:
        return len(self.weights)

    @property
    def group_of(self) -> Ints:
        """m(k), the group of each subgroup."""
        return np.asarray(self.tree[-2])

    @property
    def n_groups(self) -> int:
        return int(self.group_of.max()) + 1

    @property
    def levels(self) -> list[Floats]:
        """`networks`, split by level."""
        return np.split(self.networks, np.cumsum(self.tree.max(axis=1) + 1)[:-1])

    @property
    def group_precisions(self) -> Floats:
        """Θ, (G, p, p)."""
        return self.levels[-2]

    @property
    def subgroup_precisions(self) -> Floats:
        """Φ, (K, p, p)."""
        return self.levels[-1]

    @cached_property
    def components(self) -> Floats:
        """The inverse of each network: the covariance that its node contributes."""
        return inverse(self.networks)

    @cached_property
    def covariances(self) -> Floats:
        """Σ_k = Θ_g⁻¹ + Φ_k⁻¹, (K, p, p)."""
        return combine(membership(self.tree), self.components)

    @cached_property
    def precisions(self) -> Floats:
        """W_k = Σ_k⁻¹, (K, p, p)."""
        return inverse(self.covariances)

    def rescaled(self, center: Floats, scale: Floats) -> Self:
        """The model of `center + scale * X`, if this is the model of X."""
        return replace(
            self, means=center + scale * self.means, networks=self.networks / outer(scale)
        )

    def restricted(self, kept: Ints) -> Self:
        """The model of the subgroups `kept`, which are in rising order."""
        tree = np.stack([np.unique(nodes[kept], return_inverse=True)[1] for nodes in self.tree])
        networks = self.networks[membership(self.tree)[kept].any(axis=0)]
        weights = self.weights[kept]
        return type(self)(weights / weights.sum(), self.means[kept], tree, networks)

    def renumbered(self, tree: Ints) -> Self:
        """The same model, with the node called `self.tree[l, k]` now called `tree[l, k]`."""
        levels = [
            networks[old[first_members(new)]]
            for networks, old, new in zip(self.levels, self.tree, tree, strict=True)
        ]
        order = np.argsort(tree[-1])
        return type(self)(
            self.weights[order], self.means[order], tree[:, order], np.concatenate(levels)
        )
