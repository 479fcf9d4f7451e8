"""Estimates each batch's shift and scale of each gene, allowing for its mix of classes.

A sample is `shift[batch] + scale[batch] * (mean[class] + noise)`. The classes are unknown, so they
are estimated beside the shifts, on a few principal components.
"""

import numpy as np
import pandas as pd

from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.labels import cluster_means, one_hot
from heterogene.numerics.components import half_whitened, principal_scores
from heterogene.numerics.kmeans import KMeansFit, kmeans, refine
from heterogene.preparation.adjustment import LEFT_ALONE, BatchAdjustment

# The effects of fewer samples are mostly those samples' own values.
SMALLEST_BATCH = 3
_PANEL, _COMPONENTS, _FACTORS = 1500, 20, 10
# No one number of classes suits every cohort, so the estimates of several are averaged.
_CLASS_COUNTS = (2, 3, 4, 6, 9)
_STARTS, _MOST_ROUNDS = 3, 8
# Along a biological factor, batch means are expected to have this share of the samples' variance.
_MIX_VARIANCE = 0.3
_VARIANCE_FLOOR = 0.05
_LARGEST_GENE_SCALE = 3.0


def fit_batches(
    cohort: Cohort,
    column: pd.Series,
    units: Ints,
    families: Ints,
    genes: Mask,
    classes: Ints | None = None,
) -> BatchAdjustment:
    """Bring the `units` of each family together. Both are each sample's; `column` is its batch.

    A unit is a batch, or several that have one effect. `genes` may show the classes, unless those
    are given. A family of one unit, and the family `LEFT_ALONE`, stay as they are.
    """
    effect_of = np.full(len(units), LEFT_ALONE)
    factors: list[Floats] = []
    shifts: list[Floats] = []
    for family in np.unique(families[families != LEFT_ALONE]):
        rows = np.flatnonzero(families == family)
        batches = pd.factorize(units[rows])[0]
        if batches.max():
            values = cohort.values[rows]
            if cohort.missing is not None:
                values[cohort.missing[rows]] = np.nan
            given = None if classes is None else pd.factorize(classes[rows])[0]
            factor, shift = batch_effects(values, batches, genes, given)
            effect_of[rows] = batches + len(factors)
            factors += list(factor)
            shifts += list(shift)
    known = pd.Series(effect_of).groupby(column.to_numpy()).first()
    return BatchAdjustment(
        str(column.name), tuple(known.index), known.to_numpy(), np.array(factors), np.array(shifts)
    )


def batch_effects(
    X: Floats, batches: Ints, genes: Mask, classes: Ints | None = None
) -> tuple[Floats, Floats]:
    """The (B, p) factors and shifts that undo the batches. X may have NaN, and is written over."""
    sizes = np.bincount(batches)
    shares = sizes / sizes.sum()
    means, variances = _centre(X, batches)
    centre = shares @ means
    overall, _ = _scales(variances, np.ones_like(variances), sizes)
    X *= overall[batches]

    # What is kept of the batches' means is the part that their classes account for.
    kept = means - centre
    if classes is None:
        kept = _along_factors(X, kept, genes)
        panel = _most_variable(np.einsum("ij,ij->j", X, X) / len(X) + shares @ kept**2, genes)
        partitions = _estimate_classes(X[:, panel] + kept[:, panel][batches], batches)
    else:
        partitions = [classes]
    weights = np.mean([_shift_weights(batches, labels) for labels in partitions], axis=0)

    def unshifted() -> Floats:
        rest = kept - weights.astype(X.dtype) @ X - weights @ one_hot(batches) @ kept
        return np.asarray(rest - shares @ rest)

    mixes = unshifted()
    expected = sum(_expected_variances(X, mixes, batches, labels) for labels in partitions)
    _, factors = _scales(variances, np.asarray(expected), sizes)
    for batch, change in enumerate(factors / overall):
        X[batches == batch] *= change
    effects = means - centre - unshifted()
    # A small batch's mean strays by chance too.
    strengths = np.mean(effects**2 / _floored(shares @ variances), axis=1) * sizes
    effects *= (1 - 1 / np.maximum(strengths, 1))[:, None]
    return factors, means - effects - means * factors


def _centre(X: Floats, batches: Ints) -> tuple[Floats, Floats]:
    """Centres each batch, and zeroes its gaps. Gives its means and variances, or the others'."""
    moments = np.empty((2, batches.max() + 1, X.shape[1]))
    for batch in range(batches.max() + 1):
        block = np.ma.masked_invalid(X[batches == batch].astype(float), copy=False)
        moments[0, batch] = block.mean(axis=0).filled(np.nan)
        moments[1, batch] = block.var(axis=0, ddof=1).filled(np.nan)
        X[batches == batch] = np.nan_to_num(block.data - moments[0, batch])
    others = np.ma.masked_invalid(moments).mean(axis=1, keepdims=True).filled(0)
    means, variances = np.where(np.isnan(moments), others, moments)
    return means, variances


def _floored(variances: Floats) -> Floats:
    typical = np.mean(variances, axis=-1, keepdims=True)
    return np.asarray(variances + _VARIANCE_FLOOR * typical + 1e-300)


def _most_variable(variances: Floats, genes: Mask) -> Ints:
    return np.flatnonzero(genes)[np.argsort(-variances[genes], kind="stable")[:_PANEL]]


def _scales(variances: Floats, expected: Floats, sizes: Ints) -> tuple[Floats, Floats]:
    """Each batch's factor for all genes, and for each. Both shrink by their sampling error."""
    freedom = (sizes - 1.0)[:, None]
    shares = freedom / freedom.sum()
    ratios = np.log(_floored(variances) / _floored(expected))
    ratios -= (shares * ratios).sum(axis=0)
    overall = np.median(ratios, axis=1, keepdims=True)
    own, noise = ratios - overall, 3 * (1 - shares) / freedom
    own *= 1 - noise / np.maximum(own.var(axis=1, keepdims=True), noise)
    overall = np.exp(-overall * freedom / (freedom + 2) / 2)
    return overall, overall * np.exp(-own / 2).clip(1 / _LARGEST_GENE_SCALE, _LARGEST_GENE_SCALE)


def standardised(residuals: Floats, shifts: Floats) -> tuple[Floats, Floats]:
    """Both in the genes' standard deviations, and without each row's level."""
    spreads = np.sqrt(_floored(residuals.var(axis=0)))
    Y, D = residuals / spreads, shifts / spreads
    return Y - Y.mean(axis=1, keepdims=True), D - D.mean(axis=1, keepdims=True)


def biological_factors(Y: Floats) -> tuple[Floats, Floats]:
    """The (n, k) scores and (p, k) unit axes along which the samples of a batch differ."""
    scores = principal_scores(Y, max(1, min(_FACTORS, len(Y) // 5, Y.shape[1] // 10)))
    return scores, Y.T @ scores / (np.square(scores).sum(axis=0) + 1e-300)


def _along_factors(X: Floats, shifts: Floats, genes: Mask) -> Floats:
    """The part of `shifts` that looks like the differences within batches, beyond chance."""
    panel = _most_variable(np.einsum("ij,ij->j", X, X), genes)
    Y, D = standardised(X[:, panel], shifts[:, panel])
    scores, axes = biological_factors(Y)
    squares, places = np.square(scores).sum(axis=0) + 1e-300, D @ axes
    prior = _MIX_VARIANCE * squares / len(X)
    places *= prior / (prior + np.mean(np.square(D - places @ axes.T), axis=1, keepdims=True))
    return np.asarray((places @ (scores / squares).T).astype(X.dtype) @ X, dtype=float)


def _shift_weights(batches: Ints, classes: Ints) -> Floats:
    """(B, n) weights that estimate the batches' shifts within classes.

    A ridge of one sample leaves a batch where it is if it shares no class with another.
    """
    members = one_hot(batches)
    within = members - cluster_means(members, classes)[classes]
    return np.linalg.solve(within.T @ within + np.eye(members.shape[1]), within.T)


def _estimate_classes(Y: Floats, batches: Ints) -> list[Ints]:
    """For each number of classes, the best k-means in which each batch has a shift of its own."""
    Z = half_whitened(principal_scores(Y - Y.mean(axis=1, keepdims=True), _COMPONENTS))

    def aligned(labels: Ints) -> KMeansFit:
        for _ in range(_MOST_ROUNDS):
            shifts = _shift_weights(batches, labels) @ Z
            fit, before = refine(Z - shifts[batches], labels), labels
            if np.array_equal(labels := fit.labels, before):
                break
        return fit

    def best(k: int) -> Ints:
        fits = (aligned(kmeans(Z, k, seed, n_init=2).labels) for seed in range(_STARTS))
        return min(fits, key=lambda fit: fit.inertia).labels

    return [best(k) for k in _CLASS_COUNTS if k <= max(len(Z) // 5, 2)]


def _expected_variances(X: Floats, mixes: Floats, batches: Ints, classes: Ints) -> Floats:
    """The (B, p) variances that the batches would have from their classes alone."""
    counts = one_hot(batches).T @ one_hot(classes)
    in_batch, sizes = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0)
    means = cluster_means(X, classes) + (counts / np.maximum(sizes, 1)).T @ mixes
    squares = np.einsum("ij,ij->j", X, X) + counts.sum(axis=1) @ mixes**2 - sizes @ means**2
    between = in_batch @ means**2 - (in_batch @ means) ** 2
    return np.asarray(np.maximum(between + squares / len(X), 0))
