"""What a method hands to the estimator."""

from dataclasses import dataclass

from heterogene.core.arrays import Floats
from heterogene.networks.edges import EdgeTests
from heterogene.networks.hierarchy import HierarchyTest
from heterogene.networks.model import NestedModel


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
