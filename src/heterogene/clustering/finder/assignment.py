"""From a partition of the searched samples to a classifier, and to labels for every sample."""

from dataclasses import dataclass, replace

import numpy as np

from heterogene.clustering.finder.classifier import SubtypeClassifier
from heterogene.clustering.finder.probes import SMALLEST_SUBTYPE
from heterogene.clustering.finder.search import Search
from heterogene.clustering.finder.working_set import WorkingSet
from heterogene.core.arrays import Floats, Ints, row_blocks
from heterogene.core.labels import number_by_size
from heterogene.numerics.mixtures import DEGREES_OF_FREEDOM


@dataclass(frozen=True)
class Assignment:
    """Labels numbered by size, and the classifier's probability of each sample's label."""

    classifier: SubtypeClassifier
    labels: Ints
    probability: Floats


class Assigner:
    """Projects the cohort once, and then assigns it under any number of partitions."""

    def __init__(self, X: Floats, working: WorkingSet, search: Search) -> None:
        self._rows, self._fit = working.rows, search.fit
        width = search.space.loadings.shape[1]
        self._one_cluster = SubtypeClassifier(
            genes=search.space.genes,
            offset=working.offset[search.space.genes],
            loadings=search.space.loadings / working.unit,
            weights=np.ones(1),
            means=np.zeros((1, width)),
            scales=np.eye(width)[None],
            degrees_of_freedom=DEGREES_OF_FREEDOM,
            correlation=working.correlation,
        )
        blocks = (X[rows] for rows in row_blocks(X.shape))
        self.coordinates: Floats = np.vstack([self._one_cluster.project(b) for b in blocks])

    def assign(self, partition: Ints, keep_strays: bool = True) -> Assignment:
        """Without `keep_strays`, samples in tiny clusters join others, and are not trusted."""
        settled = np.bincount(partition)[partition] >= (1 if keep_strays else SMALLEST_SUBTYPE)
        if not settled.any():
            return self.assign(np.zeros_like(partition))
        rows, start = self._rows[settled], np.unique(partition[settled], return_inverse=True)[1]
        mixture = self._fit(self.coordinates[rows], start)
        classifier = replace(
            self._one_cluster, weights=mixture.weights, means=mixture.means, scales=mixture.scales
        )
        memberships = classifier.posterior(self.coordinates)
        labels = memberships.argmax(axis=1)
        if len(np.unique(labels[rows])) < len(mixture.weights):
            labels[rows] = start  # a cluster that the classifier cannot see must not vanish
        probability = memberships[np.arange(len(labels)), labels]
        strays = self._rows[~settled]
        probability[strays] = np.minimum(probability[strays], 1 / len(mixture.weights))

        numbered = number_by_size(labels)
        order = labels[np.unique(numbered, return_index=True)[1]]
        ordered = replace(
            classifier,
            weights=mixture.weights[order],
            means=mixture.means[order],
            scales=mixture.scales[order],
        )
        return Assignment(ordered, numbered, probability)
