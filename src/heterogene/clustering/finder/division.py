"""The division of one node: the best partition whose every cluster comes back under resampling."""

import numpy as np

from heterogene.clustering.finder.classifier import SubtypeClassifier
from heterogene.clustering.finder.consensus import candidates, consensus_tree
from heterogene.clustering.finder.probes import SMALLEST_SUBTYPE
from heterogene.clustering.finder.search import Search
from heterogene.core.arrays import Floats, Ints, Mask
from heterogene.numerics.gaps import distinct_parts
from heterogene.numerics.merging import cut_tree
from heterogene.numerics.recurrence import recurrence

# The least stability of a cluster, and of any other node, which has to earn its place beside those.
LEAST_STABILITY, FIRM = 0.5, 0.75


def respecting_gaps(search: Search, largest: int, smallest: int) -> Floats:
    """The votes, less those that join samples across a gap.

    A rare class hardly moves the votes, and a coarse vote joins whole classes.
    """
    if search.method == "mixture":
        return search.together
    finest = cut_tree(consensus_tree(search.together), largest)
    labels = _classified(search, finest, SMALLEST_SUBTYPE)[1]
    parts = distinct_parts(search.coordinates, labels)[labels]
    is_firm = np.array(
        [_stability(search, parts == part) >= FIRM for part in range(parts.max() + 1)]
    )
    parts = np.where((is_firm & (np.bincount(parts) >= smallest))[parts], parts, -1)
    return np.asarray(search.together * (parts[:, None] == parts))


def divide(
    search: Search, together: Floats, largest: int, smallest: int, least_stability: float
) -> SubtypeClassifier | None:
    """The classifier of the best sound partition of `together`, if there is one."""
    options = (
        candidates(together, largest) if search.method == "consensus" else [together.argmax(0)]
    )
    for partition in options:
        classifier, labels = _classified(search, partition, smallest)
        if labels.max() > 0 and all(
            _stability(search, labels == label) >= least_stability
            for label in range(labels.max() + 1)
        ):
            return classifier
    return None


def _stability(search: Search, cluster: Mask) -> float:
    return recurrence(search.resamples, cluster)[0]


def _classified(search: Search, labels: Ints, smallest: int) -> tuple[SubtypeClassifier, Ints]:
    """A classifier and its own labels, none of which has under `smallest` samples."""
    while len(rows := np.flatnonzero(np.bincount(labels)[labels] >= smallest)):
        classifier = search.classifier(search.coordinates[rows], labels[rows])
        labels = classifier.posterior(search.coordinates).argmax(axis=1)
        if np.bincount(labels, minlength=len(classifier.weights)).min() >= smallest:
            return classifier, labels
    return search.undivided, np.zeros_like(labels)
