"""All that prediction needs, and the table of assignments that fits and predictions share."""

import logging
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from heterogene.analysis import archive
from heterogene.analysis.inputs import chosen_samples, load_matrix
from heterogene.analysis.profiles import Profiles
from heterogene.clustering import NearestCentre, SubtypeClassifier
from heterogene.clustering.base import Classifier
from heterogene.core.arrays import Floats, Ints, Mask, row_blocks
from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.networks import HierarchicalGGM
from heterogene.preparation import Preparation
from heterogene.preparation.fitted import MIN_COVERAGE
from heterogene.reading.names.genes import Aliases
from heterogene.settings import InputSettings

logger = logging.getLogger(__name__)

OK, UNLIKE, OFF_SCALE, TOO_FEW_GENES = "ok", "unlike_subtypes", "other_scale", "too_few_genes"
# Each batch inverts the networks' covariances anew.
_LEAST_BATCH = 200
# These names, and the classes' field names, are part of the saved format.
_CLASSIFIERS: dict[str, type] = {"nearest_centre": NearestCentre, "subtypes": SubtypeClassifier}


@dataclass(frozen=True)
class Assignment:
    """Each sample's label, from 0, and the probability that it is right."""

    labels: Ints
    confidence: Floats


def nested_assignments(
    network: HierarchicalGGM, probabilities: Floats, subgroups: Ints
) -> dict[str, Assignment]:
    """Each sample's node at every level of the tree, given its subgroup."""
    tree = network.tree_
    names = [f"level_{level + 1}" for level in range(len(tree) - 2)] + ["group", "subgroup"]
    assignments = {}
    for name, node_of in zip(names, tree, strict=True):
        labels = node_of[subgroups]
        confidence = (probabilities * (node_of == labels[:, None])).sum(axis=1)
        assignments[name] = Assignment(labels, confidence)
    return assignments


def sample_table(samples: pd.Index, assignments: dict[str, Assignment], flags: Any) -> pd.DataFrame:
    """`samples.tsv`. A flagged sample keeps its nearest label, with no confidence."""
    labels = {name: each.labels.astype(np.int64) + 1 for name, each in assignments.items()}
    confidences = {
        f"{name}_confidence": np.where(flags == OK, np.clip(each.confidence, 0, 1, dtype=float), 0)
        for name, each in assignments.items()
    }
    return pd.DataFrame({"sample": samples, **labels, **confidences, "flag": flags})


def unlike_warning(samples: pd.Index, profiles: Profiles) -> str:
    usual = "every subtype" if len(profiles.centres) > 1 else "the cohort"
    return (
        f"Unlike {usual}, and so given no confidence: {counted(len(samples), 'sample')} "
        f"({examples(samples)})."
    )


@dataclass(frozen=True)
class Model:
    """A preparation and the fitted models. `network_genes` are columns of the prepared matrix."""

    preparation: Preparation
    aliases: Aliases
    profiles: Profiles
    classifier: Classifier | None
    network: HierarchicalGGM | None
    network_genes: Ints | None

    def predict(self, source: Any, settings: InputSettings) -> pd.DataFrame:
        """Assign each sample on its own. Logs the coverage, and warns of each kind of flag."""
        scale = self.preparation.scale
        trained = "counts" if scale.per_million else "log2" if scale.take_log else "none"
        if settings.transform not in ("auto", trained):
            raise InputError(
                f"New samples must be on the training cohort's scale, which had --transform "
                f"{trained}, not {settings.transform}."
            )
        expression = chosen_samples(load_matrix(source, settings), settings)
        columns = [*self.profiles.genes, *getattr(self.classifier, "genes", ())]
        needed = [self.preparation.genes[column] for column in columns]
        aliases = {**self.aliases, **expression.aliases}
        prepared = self.preparation.apply(expression.values, aliases, needed)
        logger.info("The new samples have %.0f%% of the model's genes.", 100 * prepared.coverage)
        if len(self.profiles.centres) == 1:
            logger.warning("The training cohort had no subtypes, so every sample joins its one.")
        for warning in (*expression.warnings, *prepared.warnings):
            logger.warning(warning)

        flags = np.select(
            [prepared.sample_coverage < MIN_COVERAGE, prepared.off_scale],
            [TOO_FEW_GENES, OFF_SCALE],
            OK,
        )
        filled, samples = prepared.values.to_numpy(), prepared.values.index
        parts = [
            self._assign(samples[rows], filled[rows], flags[rows])
            for rows in row_blocks(filled.shape, _LEAST_BATCH)
        ]
        table = pd.concat(parts, ignore_index=True)
        if (unlike := table["flag"] == UNLIKE).any():
            logger.warning(unlike_warning(samples[unlike], self.profiles))
        if self.network is not None and (
            lacking := ((table["flag"] == OK) & (table["subgroup_confidence"] == 0)).sum()
        ):
            logger.warning(
                "Most network genes are missing in %s: no confident subgroup.",
                counted(lacking, "sample"),
            )
        return table

    def _assign(self, samples: pd.Index, filled: Floats, flags: Any) -> pd.DataFrame:
        gaps = filled == self.preparation.means.astype(filled.dtype)
        X = np.where(gaps, np.nan, filled)
        nearest, unlike = self.profiles.nearest(X)
        assignments = self._clusters(filled, gaps, nearest) | self._subgroups(X)
        return sample_table(samples, assignments, np.where(unlike & (flags == OK), UNLIKE, flags))

    def _clusters(self, filled: Floats, gaps: Mask, nearest: Ints) -> dict[str, Assignment]:
        if self.classifier is None:
            return {}
        cautious = probabilities = self.classifier.predict_proba(filled)
        if gaps.any():
            # Gaps filled with the cohort's means pull a sample towards the central subtypes, and
            # gaps filled from its nearest subtype flatter it: one gives the label, both bound
            # the confidence.
            centres = self.profiles.centres[nearest]
            probabilities = self.classifier.predict_proba(np.where(gaps, centres, filled))
        labels = probabilities.argmax(axis=1)
        confidence = np.minimum(probabilities, cautious)[np.arange(len(labels)), labels]
        return {"cluster": Assignment(labels, confidence)}

    def _subgroups(self, X: Floats) -> dict[str, Assignment]:
        if self.network is None:
            return {}
        panel = X[:, self.network_genes].astype(float)
        probabilities = self.network.marginal_proba(
            pd.DataFrame(panel, columns=self.network.feature_names_in_)
        )
        covered = np.isnan(panel).mean(axis=1) <= 1 - MIN_COVERAGE
        subgroups = probabilities.argmax(axis=1)
        return nested_assignments(self.network, probabilities * covered[:, None], subgroups)

    def files(self) -> dict[str, bytes]:
        genes = set(self.preparation.genes)
        content: dict[str, Any] = {
            "preparation": self.preparation.settings() | self.preparation.arrays(),
            "aliases": [[gene, *others] for gene, others in self.aliases.items() if gene in genes],
            "profiles": _fields(self.profiles),
        }
        if self.classifier is not None:
            (kind,) = (name for name, cls in _CLASSIFIERS.items() if type(self.classifier) is cls)
            content["classifier"] = {"kind": kind, "fields": _fields(self.classifier)}
        if self.network is not None:
            content["network"] = {"genes": self.network_genes, "fields": self.network.to_arrays()}
        return archive.pack("model", content)

    @classmethod
    def load(cls, folder: Path) -> Self:
        def restore(content: dict[str, Any]) -> Any:
            classifier, network = content.get("classifier"), content.get("network")
            return cls(
                Preparation.restore(content["preparation"], content["preparation"]),
                {gene: tuple(others) for gene, *others in content["aliases"]},
                Profiles(**content["profiles"]),
                classifier and _CLASSIFIERS[classifier["kind"]](**classifier["fields"]),
                network and HierarchicalGGM.from_arrays(network["fields"]),
                network and network["genes"],
            )

        model: Self = archive.unpack(folder, "model", restore)
        return model


def _fields(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}
