"""The penalties p(t, λ) on a magnitude t ≥ 0, with their slopes and proximal operators."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from heterogene.core.arrays import Floats

Strength = float | Floats


class Penalty(ABC):
    """A penalty on the absolute value of an entry or on the norm of a block."""

    @abstractmethod
    def value(self, size: Floats, strength: Strength) -> Floats:
        """p(t, λ)."""

    @abstractmethod
    def slope(self, size: Floats, strength: Strength) -> Floats:
        """p′(t, λ): the weight of the local linear approximation."""

    @abstractmethod
    def shrink(self, size: Floats, strength: Strength, step: Strength = 1.0) -> Floats:
        """The t ≥ 0 that minimises ½ (t − size)² + step · p(t, λ).

        The step must leave this convex: below γ for MCP, and below γ − 1 for SCAD.
        """

    def prox(self, values: Floats, strength: Strength, step: Strength = 1.0) -> Floats:
        """The proximal operator, entry by entry."""
        return np.copysign(self.shrink(np.abs(values), strength, step), values)


@dataclass(frozen=True)
class Lasso(Penalty):
    """λ t."""

    def value(self, size: Floats, strength: Strength) -> Floats:
        return strength * size

    def slope(self, size: Floats, strength: Strength) -> Floats:
        return strength * np.ones_like(size)

    def shrink(self, size: Floats, strength: Strength, step: Strength = 1.0) -> Floats:
        return np.maximum(size - step * strength, 0)


LASSO = Lasso()


@dataclass(frozen=True)
class MCP(Penalty):
    """The minimax concave penalty, which is flat beyond γλ. `reach` is γ."""

    reach: float = 3.0

    def value(self, size: Floats, strength: Strength) -> Floats:
        capped = np.minimum(size, self.reach * strength)
        return np.asarray(strength * capped - capped**2 / (2 * self.reach))

    def slope(self, size: Floats, strength: Strength) -> Floats:
        return np.maximum(strength - size / self.reach, 0)

    def shrink(self, size: Floats, strength: Strength, step: Strength = 1.0) -> Floats:
        firm: Floats = LASSO.shrink(size, strength, step) / (1 - step / self.reach)
        return np.minimum(firm, size)


@dataclass(frozen=True)
class SCAD(Penalty):
    """The smoothly clipped absolute deviation: the lasso up to λ, flat beyond γλ (`reach`)."""

    reach: float = 3.7

    def value(self, size: Floats, strength: Strength) -> Floats:
        capped = np.minimum(size, self.reach * strength)
        relief = np.maximum(capped - strength, 0) ** 2 / (2 * (self.reach - 1))
        return np.asarray(strength * capped - relief)

    def slope(self, size: Floats, strength: Strength) -> Floats:
        return np.clip((self.reach * strength - size) / (self.reach - 1), 0, strength)

    def shrink(self, size: Floats, strength: Strength, step: Strength = 1.0) -> Floats:
        bend = step / (self.reach - 1)
        curved = (size - bend * self.reach * strength) / (1 - bend)
        return np.minimum(np.maximum(LASSO.shrink(size, strength, step), curved), size)


PENALTIES: dict[str, Penalty] = {"mcp": MCP(), "scad": SCAD(), "lasso": LASSO}
