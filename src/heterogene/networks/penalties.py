"""The penalties p(t, λ) on a magnitude t ≥ 0. Every fit linearises them, and so takes p′(t, λ)."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from heterogene.core.arrays import Floats

PenaltySlope: TypeAlias = Callable[[Floats, Floats | float], Floats]

# γ: the concave penalties are flat beyond γλ.
MCP_REACH, SCAD_REACH = 3.0, 3.7


def lasso_slope(size: Floats, strength: Floats | float) -> Floats:
    return strength * np.ones_like(size)


def mcp_slope(size: Floats, strength: Floats | float) -> Floats:
    """Of the minimax concave penalty."""
    return np.maximum(strength - size / MCP_REACH, 0)


def scad_slope(size: Floats, strength: Floats | float) -> Floats:
    """Of the smoothly clipped absolute deviation, which is the lasso up to λ."""
    return np.clip((SCAD_REACH * strength - size) / (SCAD_REACH - 1), 0, strength)


def soft_threshold(values: Floats, thresholds: Floats) -> Floats:
    """The lasso's proximal operator."""
    return np.copysign(np.maximum(np.abs(values) - thresholds, 0), values)


PENALTIES: dict[str, PenaltySlope] = {"mcp": mcp_slope, "scad": scad_slope, "lasso": lasso_slope}
