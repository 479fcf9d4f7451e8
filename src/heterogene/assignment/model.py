"""All that it takes to assign a new sample."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from heterogene.assignment.profiles import Profiles
from heterogene.clustering.base import Classifier
from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, row_blocks
from heterogene.core.wording import counted
from heterogene.networks.stage import NetworkClassifier
from heterogene.preparation.replay import MIN_COVERAGE, Preparation
from heterogene.subtypes import CLUSTER, OK, Level, SubtypeTree

logger = logging.getLogger(__name__)

# Each batch inverts the networks' covariances anew.
_LEAST_BATCH = 200


@dataclass(frozen=True)
class Model:
    """A preparation, and what was fitted to the prepared cohort. Genes are its column numbers."""

    preparation: Preparation
    profiles: Profiles
    classifier: Classifier | None
    network: NetworkClassifier | None

    def assign(self, cohort: Cohort) -> SubtypeTree:
        """Assign each sample on its own. Logs the coverage, and warns of each kind of flag."""
        columns = [*self.profiles.genes, *getattr(self.classifier, "genes", ())]
        new = self.preparation.apply(cohort, (self.preparation.genes[at] for at in columns))
        logger.info("The new samples have %.0f%% of the model's genes.", 100 * new.coverage)
        if len(self.profiles.centres) == 1:
            logger.warning("The training cohort had no subtypes, so every sample joins its one.")
        tree = replace(self.classify(new.cohort), flags=new.flags)
        tree, unlike = self.profiles.flag(new.cohort, tree)
        for warning in (*new.warnings, *unlike):
            logger.warning(warning)
        lacking = (tree.flags == OK) & (tree.levels[-1].confidence == 0)
        if self.network is not None and lacking.any():
            samples = counted(lacking.sum(), "sample")
            logger.warning("Most network genes are missing in %s: no confident subgroup.", samples)
        return tree

    def classify(self, prepared: Cohort) -> SubtypeTree:
        """The subtypes of samples that are prepared already."""
        blocks = list(row_blocks(prepared.values.shape, _LEAST_BATCH))
        trees = []
        if self.classifier is not None:
            parts = [self._clusters(self.classifier, prepared.take(rows)) for rows in blocks]
            labels, confidence = map(np.concatenate, zip(*parts, strict=True))
            trees.append(SubtypeTree(prepared.samples, (Level(CLUSTER, labels, confidence),)))
        if self.network is not None:
            panel = prepared.observed(self.network.genes).astype(float)
            probabilities = np.vstack([self.network.probabilities(panel[rows]) for rows in blocks])
            subgroups = probabilities.argmax(axis=1)
            probabilities[np.isnan(panel).mean(axis=1) > 1 - MIN_COVERAGE] = 0
            nodes = self.network.estimator.tree_
            trees.append(SubtypeTree.nested(prepared.samples, nodes, subgroups, probabilities))
        return SubtypeTree.joined(trees)

    def _clusters(self, classifier: Classifier, cohort: Cohort) -> tuple[Ints, Floats]:
        cautious = probabilities = classifier.predict_proba(cohort.values)
        if cohort.missing is not None and cohort.missing.any():
            # Gaps filled with the cohort's means pull a sample towards the central subtypes, and
            # gaps filled from its nearest subtype flatter it: one gives the label, both bound
            # the confidence.
            centres = self.profiles.centres[self.profiles.nearest(cohort)[0]]
            probabilities = classifier.predict_proba(
                np.where(cohort.missing, centres, cohort.values)
            )
        labels = probabilities.argmax(axis=1)
        return labels, np.minimum(probabilities, cautious)[np.arange(len(labels)), labels]
