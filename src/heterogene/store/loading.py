"""A result's files, and the result of its files, checked."""

from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from heterogene.assignment import Model
from heterogene.classifier import TreeClassifier
from heterogene.cohort import Cohort
from heterogene.core.arrays import Floats
from heterogene.core.labels import cluster_means
from heterogene.errors import InputError
from heterogene.findings import Findings
from heterogene.store import archive
from heterogene.store.fields import Context, Damage
from heterogene.store.migrations import Document
from heterogene.store.schema import FINDINGS, MODEL
from heterogene.subtypes import CLUSTER, nested_names


def result_files(findings: Findings, model: Model) -> dict[str, bytes]:
    context = Context(pd.Index(model.preparation.genes))
    return archive.pack("model", MODEL.save(model, context)) | archive.pack(
        "findings", FINDINGS.save(findings, context)
    )


def load_result(folder: Path) -> tuple[Findings, Model]:
    model = archive.unpack(folder, "model", _model)[0]
    findings = archive.unpack(folder, "findings", _findings)[0]
    _check_same_run(folder, findings, model)
    return findings, model


def load_model(folder: Path) -> Model:
    """The model alone, which needs no other file."""
    model, version = archive.unpack(folder, "model", _model)
    findings = None
    if version == 1:
        # Without a checksum, only the findings can show that the arrays are another run's.
        with suppress(InputError):
            findings = archive.unpack(folder, "findings", _findings)[0]
    if findings:
        _check_same_run(folder, findings, model)
    return model


def _findings(document: Document) -> Findings:
    findings: Findings = FINDINGS.load(document, Context(pd.Index([])))
    if not findings.subtypes.levels:
        raise Damage("has no labels")
    return findings


def _model(document: Document) -> Model:
    genes = pd.Index(document["preparation"]["genes"])
    if genes.has_duplicates:
        raise Damage("lists a gene twice")
    model: Model = MODEL.load(document, Context(genes, {"genes": len(genes)}))
    centres = model.profiles.centres
    with np.errstate(all="ignore"):
        if model.classifier is not None:
            _check_tree(model.classifier, centres)
        trial = model.classify(Cohort(centres, pd.RangeIndex(len(centres)), genes))
    is_finite = all(np.isfinite(level.confidence).all() for level in trial.levels)
    if not is_finite or trial.lead.n_nodes > len(centres):
        raise Damage("cannot assign its own subtypes")
    return model


def _check_tree(classifier: TreeClassifier, centres: Floats) -> None:
    """The divisions must make the leaves that the levels gather, each inside the one before."""
    n_leaves, names, nodes = 1, list(classifier.levels), classifier.nodes
    for division in classifier.divisions:
        if not 0 <= division.leaf < n_leaves:
            raise Damage("divides a leaf that it does not have")
        n_leaves += division.classifier.predict_proba(centres[:1]).shape[1] - 1
    others = [name for name in names if name != CLUSTER]
    expected = nested_names(len(others)) if others else []
    expected[-1:-1] = [CLUSTER] * (CLUSTER in names)
    if names != expected or nodes.shape != (len(names), n_leaves):
        raise Damage("has levels that do not fit its leaves")
    counts = [len(set(row)) for row in nodes]
    pairs = [len(set(zip(*rows, strict=True))) for rows in pairwise(nodes)]
    n_leading = counts[names.index(CLUSTER) if CLUSTER in names else -1]
    is_numbered = counts == list(nodes.max(axis=1) + 1) and counts[-1] == n_leaves
    if not is_numbered or pairs != counts[1:] or n_leading != len(centres):
        raise Damage("has nodes that do not make a tree")


def _check_same_run(folder: Path, findings: Findings, model: Model) -> None:
    """The model's centres must be the means of the samples that the findings label."""
    genes = pd.Index(model.preparation.genes)
    is_same = findings.genes["gene"].tolist() == genes.tolist()
    if is_same and findings.expression is not None:
        values = findings.expression.to_numpy(float)
        centres = model.profiles.centres[:, genes.get_indexer(findings.expression.columns)]
        means = cluster_means(values, findings.subtypes.lead.labels, len(centres))
        # The matrix may have been in single precision.
        is_same = bool((np.abs(means - centres) <= 1e-3 * np.abs(values).max(axis=0)).all())
    if not is_same:
        raise InputError(f"The model and the findings in {folder} are not from the same run.")
