"""Assigns a sample to a tree of subtypes, one division after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from heterogene.core.arrays import Floats, Ints
from heterogene.core.labels import one_hot
from heterogene.subtypes import CLUSTER


class Classifier(Protocol):
    """Assigns samples that have all the training genes, by the columns `genes`."""

    @property
    def genes(self) -> Ints: ...

    def predict_proba(self, X: Floats) -> Floats: ...


@dataclass(frozen=True)
class Division:
    """Divides a `leaf`. Its first child keeps its number, and the rest take the next free ones."""

    leaf: int
    classifier: Classifier


@dataclass(frozen=True)
class TreeClassifier:
    """`divisions` in order, and each leaf's node in each of the `levels`, coarsest first."""

    divisions: tuple[Division, ...]
    levels: tuple[str, ...]
    nodes: Ints

    @property
    def genes(self) -> Ints:
        used = [division.classifier.genes for division in self.divisions]
        return np.unique(np.concatenate([np.arange(0), *used]))

    def descend(self, X: Floats) -> tuple[Ints, Floats]:
        """The leaf that each sample reaches by its likeliest turns, and all leaves' chances."""
        return self.follow([each.classifier.predict_proba(X) for each in self.divisions], len(X))

    def follow(self, turns: Sequence[Floats], n_samples: int) -> tuple[Ints, Floats]:
        """`descend`, given each division's (n, children) probabilities."""
        leaves, probabilities = np.zeros(n_samples, np.int64), np.ones((n_samples, 1))
        for division, shares in zip(self.divisions, turns, strict=True):
            children = shares.argmax(axis=1)
            moves = (leaves == division.leaf) & (children > 0)
            leaves[moves] = probabilities.shape[1] - 1 + children[moves]
            shares = shares * probabilities[:, [division.leaf]]
            probabilities[:, division.leaf] = shares[:, 0]
            probabilities = np.hstack([probabilities, shares[:, 1:]])
        return leaves, probabilities

    def predict(self, X: Floats) -> Ints:
        """Each sample's cluster."""
        return np.asarray(self.nodes[self.levels.index(CLUSTER), self.descend(X)[0]])

    def predict_proba(self, X: Floats) -> Floats:
        """The (n, K) probabilities of the clusters."""
        return self.descend(X)[1] @ one_hot(self.nodes[self.levels.index(CLUSTER)])
