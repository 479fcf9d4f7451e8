"""What a method hands to the estimator."""

from dataclasses import dataclass

from heterogene.networks.model import NestedModel


@dataclass(frozen=True)
class Solution:
    """A model of the standardised genes, and how its solver ended.

    `residual` is the solver's own measure of the distance from its fixed point, and `penalties`
    holds the strengths that were used, by name.
    """

    model: NestedModel
    converged: bool
    residual: float
    n_iter: int
    penalties: dict[str, float]
