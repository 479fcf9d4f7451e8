"""Centring and scaling, of genes and of samples."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import norm

from heterogene.core.arrays import Floats


@dataclass(frozen=True)
class Standardised:
    """The (n, p) `values` of (X − centre) / unit, in which a constant gene is exactly 0."""

    values: Floats
    centre: Floats
    unit: Floats


def standardise(
    X: Floats, *, per_gene: bool, least_unit: float = 0.0, order: Literal["K", "F"] = "K"
) -> Standardised:
    """Centred genes with a variance of 1: each of them, or on average under one scalar unit.

    One unit keeps the genes' relative spread. What does not vary keeps the unit that it has.
    """
    centre = X.mean(axis=0)
    values = np.subtract(X, centre, order=order)
    # Centring a constant gene leaves rounding error, which must not pass for signal.
    values[:, np.ptp(values, axis=0) <= 1e-13 * np.abs(centre)] = 0
    if per_gene:
        spread = np.sqrt(np.einsum("ij,ij->j", values, values) / len(values))
    else:  # BLAS's norm of a vector does not square values that are tiny or huge
        spread = norm(values.ravel("K"), check_finite=False) / np.sqrt(values.size)
    unit = np.where(spread > 0, np.maximum(spread, least_unit), 1)
    values /= unit
    return Standardised(values, centre, unit)


def unit_rows(Z: Floats) -> Floats:
    return unit_columns(Z.T).T


def unit_columns(Z: Floats) -> Floats:
    """Columns scaled to length 1; a zero column stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->j", Z, Z))
    scaled: Floats = Z / np.where(lengths > 0, lengths, 1)
    return scaled


def unit_profiles(X: Floats) -> Floats:
    """Centred samples of length 1, whose squared distances are 2 (1 − correlation)."""
    centred = X - X.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    # A constant sample has no profile: what centring leaves of it is rounding error.
    profiles: Floats = centred / np.where(np.ptp(X, axis=1, keepdims=True) > 0, lengths, np.inf)
    return profiles
