"""What passes between the estimator and a method: the options in, a solution out."""

import sys
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from heterogene.core.arrays import Floats, Seed
from heterogene.networks.edges import EdgeTests
from heterogene.networks.hierarchy import HierarchyTest
from heterogene.networks.model import NestedModel


@dataclass(eq=False, repr=False)
class Options:
    """The parameters of `HierarchicalGGM`, which describes them."""

    max_subgroups: int = 8
    _: KW_ONLY
    method: Literal["joint", "published"] = "joint"
    n_levels: int | Literal["auto"] = 2
    nonparanormal: bool = False
    penalty: str = "mcp"
    mean_penalty: float | None = None
    edge_penalty: float | None = None
    subgroup_fusion: float | None = None
    group_fusion: float | None = None
    init: Literal["ward", "kmeans"] = "ward"
    random_state: Seed = 0
    n_jobs: int | None = None

    @property
    def most_levels(self) -> int:
        return sys.maxsize if self.n_levels == "auto" else self.n_levels


@dataclass(frozen=True)
class Solution:
    """A model of the standardised genes, and how its solver ended.

    `residual` is the solver's own measure of the distance from its fixed point, and `penalties`
    holds the strengths that were used, by name. A method that has tested the edges or the
    levels on its way passes the tests on; otherwise they are made on the final model.
    `allowed` is that of `e_step`, if labels were known. `is_limited` says that more than
    `max_subgroups` would have fitted better.
    """

    model: NestedModel
    converged: bool
    residual: float
    n_iter: int
    penalties: dict[str, float]
    is_limited: bool
    edge_tests: EdgeTests | None = None
    hierarchy: HierarchyTest | None = None
    allowed: Floats | None = None
