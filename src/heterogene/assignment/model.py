"""All that it takes to assign a new sample."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from heterogene.assignment.profiles import Profiles
from heterogene.classifier import Classifier, TreeClassifier
from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats, Ints, Mask, row_blocks
from heterogene.core.wording import counted
from heterogene.networks.classifier import NetworkClassifier
from heterogene.preparation.replay import MIN_COVERAGE, Preparation
from heterogene.subtypes import OK, SubtypeTree, nested_names

logger = logging.getLogger(__name__)

# Each batch inverts the networks' covariances anew.
_LEAST_BATCH = 200


@dataclass(frozen=True)
class Model:
    """A preparation, and what was fitted to the prepared cohort. Genes are its column numbers.

    Only a model of format 1 has a `network`, whose subgroups stand apart from the clusters.
    """

    preparation: Preparation
    profiles: Profiles
    classifier: TreeClassifier | None
    network: NetworkClassifier | None = None

    def assign(self, cohort: Cohort) -> SubtypeTree:
        """Assign each sample on its own. Logs the coverage, and warns of each kind of flag."""
        rules = [each.classifier for each in self.classifier.divisions] if self.classifier else []
        networks = [rule for rule in (*rules, self.network) if isinstance(rule, NetworkClassifier)]
        # A network model does without the genes that a sample lacks.
        needed = (rule.genes for rule in rules if not isinstance(rule, NetworkClassifier))
        columns = np.unique(np.concatenate([self.profiles.genes, *needed]))
        new = self.preparation.apply(cohort, (self.preparation.genes[at] for at in columns))
        logger.info("The new samples have %.0f%% of the model's genes.", 100 * new.coverage)
        if len(self.profiles.centres) == 1 and all(len(n.estimator.tree_.T) == 1 for n in networks):
            logger.warning("The training cohort had no subtypes, so every sample joins its one.")
        tree = replace(self.classify(new.cohort), flags=new.flags)
        tree, unlike = self.profiles.flag(new.cohort, tree)
        for warning in (*new.warnings, *unlike):
            logger.warning(warning)
        lacking = np.zeros(len(tree.samples), dtype=bool)
        for network in networks:
            lacking |= (tree.flags == OK) & _lacks_most(new.cohort.observed(network.genes))
        if lacking.any():
            samples = counted(lacking.sum(), "sample")
            logger.warning("Most network genes are missing in %s: no confident subgroup.", samples)
        return tree

    def classify(self, prepared: Cohort) -> SubtypeTree:
        """The subtypes of samples that are prepared already."""
        blocks = list(row_blocks(prepared.values.shape, _LEAST_BATCH))
        trees = []
        if self.classifier is not None:
            parts = [self._descend(self.classifier, prepared.take(rows)) for rows in blocks]
            leaves, *estimates = map(np.concatenate, zip(*parts, strict=True))
            names, nodes = self.classifier.levels, self.classifier.nodes
            bold, cautious = (
                SubtypeTree.nested(prepared.samples, names, nodes, leaves, each).levels
                for each in estimates
            )
            levels = tuple(
                replace(level, confidence=np.minimum(level.confidence, other.confidence))
                for level, other in zip(bold, cautious, strict=True)
            )
            trees.append(SubtypeTree(prepared.samples, levels))
        if self.network is not None:
            panel = prepared.observed(self.network.genes)
            probabilities = np.vstack([self.network.probabilities(panel[rows]) for rows in blocks])
            subgroups = probabilities.argmax(axis=1)
            probabilities[_lacks_most(panel)] = 0
            nodes = self.network.estimator.tree_
            names = tuple(nested_names(len(nodes)))
            trees.append(
                SubtypeTree.nested(prepared.samples, names, nodes, subgroups, probabilities)
            )
        return SubtypeTree.joined(trees)

    def _descend(self, classifier: TreeClassifier, cohort: Cohort) -> tuple[Ints, Floats, Floats]:
        """Each sample's leaf, and two estimates of the leaves' probabilities."""

        def descend(filled: Floats) -> tuple[Ints, Floats]:
            turns = [_turns(each.classifier, cohort, filled) for each in classifier.divisions]
            return classifier.follow(turns, len(filled))

        leaves, cautious = descend(cohort.values)
        if cohort.missing is None or not cohort.missing.any():
            return leaves, cautious, cautious
        # Gaps filled with the cohort's means pull a sample towards the central subtypes, and gaps
        # filled from its nearest subtype flatter it: one gives the label, both the confidence.
        centres = self.profiles.centres[self.profiles.nearest(cohort)[0]]
        return *descend(np.where(cohort.missing, centres, cohort.values)), cautious


def _lacks_most(panel: Floats) -> Mask:
    return np.asarray(np.isnan(panel).mean(axis=1) > 1 - MIN_COVERAGE)


def _turns(rule: Classifier, cohort: Cohort, filled: Floats) -> Floats:
    """Filled values would break a network's correlations, so it is given the gaps."""
    if not isinstance(rule, NetworkClassifier):
        return rule.predict_proba(filled)
    panel = cohort.observed(rule.genes)
    return rule.probabilities(np.where(_lacks_most(panel)[:, None], np.nan, panel))
