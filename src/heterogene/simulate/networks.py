"""Cohorts with nested groups and known networks: the second paper's designs, and our own."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.errors import InputError
from heterogene.simulate.graphs import N_BLOCKS, NETWORKS, SCALES, draw_level, draw_rewired

PAIRINGS = (("TD", "TD"), ("PL", "PL"), ("NN", "NN"), ("PL", "NN"), ("TD", "NN"), ("TD", "PL"))
# The paper's m: subgroups differ in the first 2m genes, and groups in the rest.
_M = 8


@dataclass(frozen=True)
class NetworkCohort:
    """A simulated cohort and its truth. Labels are numbered from 0, in the design's order.

    Attributes
    ----------
    X : (n, p), the samples in random order.
    labels : (n,), each sample's subgroup.
    tree : (L, K), each subgroup's node at each level, coarsest first. The last two rows are the
        groups and the subgroups themselves.
    means : (K, p), μ_k. In `skewed`, means and networks are those of 2 log X.
    levels : the precision matrices of the nodes, one (nodes, p, p) array for each row of `tree`.
    """

    X: Floats
    labels: Ints
    tree: Ints
    means: Floats
    levels: tuple[Floats, ...]

    @property
    def group_of(self) -> Ints:
        return np.asarray(self.tree[-2])

    @property
    def group_labels(self) -> Ints:
        return self.group_of[self.labels]

    @property
    def weights(self) -> Floats:
        return np.bincount(self.labels) / len(self.labels)

    @property
    def group_precisions(self) -> Floats:
        """Θ, (G, p, p)."""
        return self.levels[-2]

    @property
    def subgroup_precisions(self) -> Floats:
        """Φ, (K, p, p)."""
        return self.levels[-1]

    @property
    def covariances(self) -> Floats:
        """Σ_k = Θ_g⁻¹ + Φ_k⁻¹, (K, p, p)."""
        return _summed_covariances(self.tree, self.levels)

    @property
    def precisions(self) -> Floats:
        """Σ_k⁻¹, (K, p, p)."""
        return np.linalg.inv(self.covariances)


def _summed_covariances(tree: Ints, levels: tuple[Floats, ...]) -> Floats:
    parts = [np.linalg.inv(level)[nodes] for nodes, level in zip(tree, levels, strict=True)]
    return np.asarray(np.sum(parts, axis=0))


def _paper_means(n_subgroups: int, n_genes: int) -> Floats:
    halves = np.array([[0, 0], [2, -2], [-2, 2], [2, 2], [-2, -2]])
    means = np.zeros((5, n_genes))
    means[:, : 2 * _M] = np.repeat(halves, _M, axis=1)
    means[:3, 2 * _M :] = 2
    return means[5 - n_subgroups :]


def _equal_means(n_subgroups: int, n_genes: int) -> Floats:
    return np.zeros((n_subgroups, n_genes))


def _equidistant_means(n_subgroups: int, n_genes: int) -> Floats:
    """Each subgroup is raised in genes of its own, so that no pair is closer than another."""
    width = min(2 * _M, n_genes // n_subgroups)
    return np.where(np.arange(n_genes) // width == np.arange(n_subgroups)[:, None], 2.0, 0.0)


def _three_level_means(n_subgroups: int, n_genes: int) -> Floats:
    """Siblings are about 10, 16 and 27 apart (at 100 genes), from the subgroups upwards."""
    shifts = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [1, 0, 1], [-1, 0, 1], [0, -1, 1]])
    part = np.searchsorted([0.16, 0.40], (np.arange(n_genes) + 0.5) / n_genes)
    return np.asarray((shifts * [1.25, 3.0, 3.5])[:n_subgroups, part])


@dataclass(frozen=True)
class _Design:
    sizes: tuple[int, ...]
    parents: tuple[tuple[int, ...], ...]
    means: Callable[[int, int], Floats]
    n_genes: int = 100


_IMBALANCED = _Design((250, 200, 150, 250, 150), ((0, 0, 0, 1, 1),), _paper_means)
_DESIGNS = {
    "balanced": _Design((200,) * 4, ((0, 0, 1, 1),), _paper_means),
    "within_balanced": _Design((200,) * 5, ((0, 0, 0, 1, 1),), _paper_means),
    "imbalanced": _IMBALANCED,
    "network_only": _Design((300,) * 3, ((0, 0, 0),), _equal_means, n_genes=50),
    "one_population": _Design((1000,), ((0,),), _equal_means),
    "one_level": _Design(_IMBALANCED.sizes, ((0,) * 5,), _equidistant_means),
    "three_levels": _Design(
        (200,) * 6, ((0, 0, 0, 1, 1, 1), (0, 0, 1, 2, 2, 3)), _three_level_means
    ),
    "skewed": _IMBALANCED,
}
NETWORK_DESIGNS = tuple(_DESIGNS)


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def network_cohort(
    design: str = "imbalanced",
    group_network: str = "NN",
    subgroup_network: str = "NN",
    scale: str = "unit",
    random_state: int | None = 0,
    *,
    size_factor: float = 1.0,
    n_genes: int | None = None,
) -> NetworkCohort:
    """Draw the networks of a design, and then a cohort.

    Parameters
    ----------
    design
        The paper's `balanced`, `within_balanced` and `imbalanced`; or ours: `network_only`
        (three subgroups with equal means and variances, which has its own networks and scale),
        `one_population`, `one_level` (five subgroups, no grouping), `three_levels`, and `skewed`
        (exp(X / 2) of `imbalanced`).
    group_network, subgroup_network
        `TD` (tri-diagonal), `PL` (power law) or `NN` (nearest neighbours).
    scale
        `unit` gives PL and NN blocks a unit diagonal; `literal` gives them Σ_j |a_ij| + 0.1.
    size_factor
        Multiplies every subgroup's size. The same seed draws the same networks at any size.
    n_genes
        A multiple of 10, from 20 up. The default is 100, and 50 for `network_only`.
    """
    _check_choice("design", design, _DESIGNS)
    _check_choice("group_network", group_network, NETWORKS)
    _check_choice("subgroup_network", subgroup_network, NETWORKS)
    _check_choice("scale", scale, SCALES)
    plan = _DESIGNS[design]
    p = plan.n_genes if n_genes is None else n_genes
    if p % N_BLOCKS or p < 2 * N_BLOCKS:
        raise InputError(f"n_genes must be a multiple of 10, and at least 20, not {p}.")
    if not size_factor * min(plan.sizes) >= 1:
        raise InputError(f"size_factor={size_factor} leaves a subgroup without samples.")

    rng = np.random.default_rng(random_state)
    count = len(plan.sizes)
    tree = np.array([*plan.parents, range(count)])
    if design == "network_only":
        # The group level is empty: independent noise that is too small to matter.
        levels: tuple[Floats, ...] = (1e12 * np.eye(p)[None], draw_rewired(count, p, rng))
    else:
        kinds = [group_network] * len(plan.parents) + [subgroup_network]
        levels = tuple(
            draw_level(kind, nodes.max() + 1, p, scale, rng)
            for kind, nodes in zip(kinds, tree, strict=True)
        )

    sizes = np.rint(size_factor * np.array(plan.sizes)).astype(int)
    labels = rng.permutation(np.repeat(np.arange(count), sizes))
    means = plan.means(count, p)
    X = rng.standard_normal((len(labels), p))
    for k, factor in enumerate(np.linalg.cholesky(_summed_covariances(tree, levels))):
        X[labels == k] = means[k] + X[labels == k] @ factor.T
    return NetworkCohort(np.exp(X / 2) if design == "skewed" else X, labels, tree, means, levels)
