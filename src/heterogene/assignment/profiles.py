"""What the samples of each subtype look like, to tell when a sample is like none of them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtri

from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.core.genes import GeneStatistics
from heterogene.core.wording import counted, examples
from heterogene.signature import Signature, strongest_genes
from heterogene.subtypes import OK, SubtypeTree

UNLIKE = "unlike_subtypes"
# The share of ordinary samples that would be flagged if genes were independent and normal.
_FALSE_ALARMS = 1e-4
# Real samples vary more: allow this many robust standard deviations of the log distance.
_DEVIATIONS = 2.5
_LEAST_DISTANCE = 0.01
# Added to a gene's variance, as a share of its whole: real genes can be constant within subtypes.
_VARIANCE_FLOOR = 0.05
_FOLDS = 5
_MOST_HELD_OUT = 500


@dataclass(frozen=True)
class Profiles:
    """The subtypes' (K, p) `centres`, and how far from them a member may lie.

    A distance is the mean of squared differences over `variances`, on the columns `genes`.
    `limits` (K,) bound it.
    """

    centres: Floats
    genes: Ints
    variances: Floats
    limits: Floats

    @classmethod
    def fit(cls, X: Floats, labels: Ints, signature: Signature) -> Self:
        statistics, genes, candidates = (
            signature.statistics,
            signature.strongest,
            signature.candidates,
        )
        # In an order of their own, so that the order of the file does not matter.
        order = np.lexsort((X[:, genes].sum(axis=1), labels))
        rows = order[np.linspace(0, len(X) - 1, min(len(X), _MOST_HELD_OUT)).round().astype(int)]
        variances = _variances(statistics)[genes]
        as_new = _held_out_distances(X[np.ix_(rows, candidates)], labels[rows], len(genes))
        # Genes that were picked for their spread owe it to these samples, and new ones lie closer.
        as_known = _distances(X[np.ix_(rows, genes)], statistics.centres[:, genes], variances)
        limits = [
            _limits(distances, labels[rows], len(statistics.sizes), len(genes))
            for distances in (as_new, as_known.min(axis=1))
        ]
        return cls(statistics.centres, genes, variances, np.max(limits, axis=0))

    def nearest(self, cohort: Cohort) -> tuple[Ints, Mask]:
        """Each sample's nearest subtype, gaps aside, and whether it is beyond that one's limit."""
        centres = self.centres[:, self.genes]
        distances = _distances(cohort.observed(self.genes), centres, self.variances)
        nearest = distances.argmin(axis=1)
        return nearest, distances.min(axis=1) > self.limits[nearest]

    def flag(self, cohort: Cohort, tree: SubtypeTree) -> tuple[SubtypeTree, list[str]]:
        """The tree with a flag on each sample that is like no subtype, and a warning if any is."""
        unlike = self.nearest(cohort)[1] & (tree.flags == OK)
        usual = "every subtype" if len(self.centres) > 1 else "the cohort"
        warning = (
            f"Unlike {usual}, and so given no confidence: {counted(unlike.sum(), 'sample')} "
            f"({examples(cohort.samples[unlike])})."
        )
        flagged = replace(tree, flags=np.where(unlike, UNLIKE, tree.flags))
        return flagged, [warning] if unlike.any() else []


def _variances(statistics: GeneStatistics) -> Floats:
    return np.asarray(statistics.within + _VARIANCE_FLOOR * statistics.total)


def _distances(values: Floats, centres: Floats, variances: Floats) -> Floats:
    seen = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True), 1)
    with np.errstate(over="ignore"):
        sums = [np.nansum(np.square(values - centre) / variances, axis=1) for centre in centres]
    return np.asarray(np.transpose(sums) / seen)


def _held_out_distances(X: Floats, labels: Ints, n_genes: int) -> Floats:
    """Each sample's distance as a new one: without a say in the centres or the choice of genes."""
    distances, folds = np.empty(len(X)), np.arange(len(X)) % _FOLDS
    for fold in np.unique(folds):
        held = folds == fold
        others = GeneStatistics.of(X[~held], np.unique(labels[~held], return_inverse=True)[1])
        genes = strongest_genes(others, np.ones(X.shape[1], dtype=bool), n_genes)
        centres, variances = others.centres[:, genes], _variances(others)[genes]
        distances[held] = _distances(X[held][:, genes], centres, variances).min(axis=1)
    return distances


def _limits(distances: Floats, labels: Ints, n_subtypes: int, n_genes: int) -> Floats:
    logs = np.log(np.clip(distances, _LEAST_DISTANCE, 1 / np.finfo(float).eps))
    medians = np.full(n_subtypes, np.median(logs))
    for subtype in np.flatnonzero(np.bincount(labels) >= _FOLDS):
        medians[subtype] = np.median(logs[labels == subtype])
    deviation = 1.4826 * np.median(np.abs(logs - medians[labels]))
    by_chance = chdtri(n_genes, _FALSE_ALARMS) / chdtri(n_genes, 0.5)
    factor = max(np.exp(_DEVIATIONS * deviation), by_chance)
    # A tight subtype may just be lucky: give it at least the cohort's spread.
    return np.asarray(factor * np.exp(np.maximum(medians, np.median(logs))))
