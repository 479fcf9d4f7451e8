"""Keeps sex, batches and other nuisances from becoming subtypes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

import numpy as np
import pandas as pd

from heterogene.analysis.inputs import Inputs
from heterogene.analysis.remarks import Remarks
from heterogene.clinical.variables import CATEGORICAL, NUMERIC, confounder_kind, read_variable
from heterogene.clustering.stage import Clusters
from heterogene.cohort import Cohort
from heterogene.core.arrays import Ints, Mask
from heterogene.core.labels import one_hot
from heterogene.core.wording import counted, examples, quoted
from heterogene.errors import InputError
from heterogene.preparation import Prepared, batch_design
from heterogene.preparation.adjustment import (
    LEFT_ALONE,
    Adjustment,
    BatchAdjustment,
    batch_names,
    fit_trends,
)
from heterogene.preparation.batch_effects import SMALLEST_BATCH, fit_batches
from heterogene.settings import Settings
from heterogene.subtypes import SubtypeTree

# Removing a platform can bare its studies, and removing those their plates.
_MOST_REMOVALS = 3


class Finder(Protocol):
    def __call__(self, cohort: Cohort, *, excluded: Mask | None = None) -> Clusters: ...


def search_past_nuisances(
    inputs: Inputs, find: Finder, settings: Settings, remarks: Remarks
) -> tuple[Inputs, Clusters]:
    """Remove the columns that the user named, and then any batch that explains a division."""
    prepared, genes = inputs.prepared, ~inputs.excluded
    prepared = _without_named(prepared, inputs.nuisances, genes, remarks)
    columns = {} if settings.no_adjust else _batch_columns(prepared.cohort)
    # A division that the user gave is not the batch's doing.
    untried = [] if inputs.known else [name for name in columns if name not in inputs.nuisances]
    n_warnings = len(remarks.warnings)
    for removals in range(_MOST_REMOVALS + 1):
        # The warnings of a search go with its answer.
        del remarks.warnings[n_warnings:]
        clusters = find(prepared.cohort, excluded=inputs.excluded)
        steps = (_removal(prepared.cohort, columns[name], clusters.tree, genes) for name in untried)
        if removals == _MOST_REMOVALS or not (step := next(filter(None, steps), None)):
            break
        remarks.first.append(
            f"The batches of {quoted(step.column)} explained a division of the samples. Their "
            "effect was removed, allowing for each batch's mix of subtypes, and the search was "
            "repeated. --no-adjust keeps the raw answer."
        )
        prepared = _adjusted(prepared, step, remarks)
        # Batches that were moved as one, or not at all, may yet explain another division.
        if len(step.shifts) == len(step.batches):
            untried.remove(step.column)
    remarks.first += _confounding(prepared, columns, clusters.tree)
    return replace(inputs, prepared=prepared), clusters


def _batch_columns(cohort: Cohort) -> dict[str, pd.Series]:
    """The technical columns. Those with the fewest batches come first: studies before plates."""
    if cohort.annotations is None:
        return {}
    columns = [
        _batches(cohort, str(name))
        for name, column in cohort.annotations.items()
        if confounder_kind(str(name)) == "batch"
        and read_variable(str(name), column).kind == CATEGORICAL
    ]
    columns.sort(key=pd.Series.nunique)
    return {str(column.name): column for column in columns if column.nunique() > 1}


def _batches(cohort: Cohort, name: str) -> pd.Series:
    """Each sample's batch, but none that would put a sample's id or values in the model."""
    assert cohort.annotations is not None
    names = batch_names(cohort.annotations[name])
    is_large = names.map(names.value_counts()) >= SMALLEST_BATCH
    ids = batch_names(cohort.samples.to_series())
    # Batches 1, 2 and 3 do not name the samples 1, 2 and 3.
    own = (names == ids) & ~ids.str.isdecimal()
    return names.where(is_large & ~names.isin(names[own])).rename(name)


def _without_named(
    prepared: Prepared, nuisances: dict[str, str], genes: Mask, remarks: Remarks
) -> Prepared:
    cohort = prepared.cohort
    if cohort.annotations is None:
        return prepared
    columns = [_batches(cohort, name) for name, kind in nuisances.items() if kind != NUMERIC]
    if numeric := [name for name, kind in nuisances.items() if kind == NUMERIC]:
        members = [one_hot(pd.factorize(column)[0]) for column in columns]
        for trend in fit_trends(cohort, numeric, members):
            prepared = _adjusted(prepared, trend, remarks)
    for column in columns:
        if column.nunique() < 2:
            raise InputError(
                f"--adjust {quoted(column.name)} needs two batches of {SMALLEST_BATCH} samples or "
                "more. Merge small batches, or leave the option out."
            )
        units = pd.factorize(column)[0]
        likenesses = batch_design.likenesses(cohort, units, genes).values()
        are_related = not likenesses or any(each.are_related for each in likenesses)
        if not are_related:
            remarks.first.append(
                f"The batches of {quoted(column.name)} show no subtypes in common, so batch and "
                "biology cannot be told apart. --adjust removed what differs between them, "
                "biology included."
            )
        is_technical = any(each.differ_technically for each in likenesses) or (
            are_related and confounder_kind(str(column.name)) == "batch"
        )
        # The mix of classes is the very effect of a column such as the tissue, so it goes too.
        classes = None if is_technical else np.zeros_like(units)
        step = fit_batches(cohort, column, units, np.minimum(units, 0), genes, classes)
        prepared = _adjusted(prepared, step, remarks)
    return prepared


def _removal(
    cohort: Cohort, column: pd.Series, tree: SubtypeTree, genes: Mask
) -> BatchAdjustment | None:
    """The step that undoes a division which batches explain, if they can be told from biology."""
    batches = pd.factorize(column)[0]
    if not (divisions := batch_design.explained_divisions(tree, batches)):
        return None
    known, clusters = batches >= 0, tree.lead.labels
    pairs = np.array([division.batches for division in divisions])

    def of_samples(of_batches: Ints) -> Ints:
        return np.where(known, of_batches[batches], LEFT_ALONE)

    def divided(units: Ints, families: Ints) -> Ints:
        """Each sample's family, if a division parts two units of it."""
        is_inside = (np.ptp(units[pairs], axis=1) > 0) & (np.ptp(families[pairs], axis=1) == 0)
        return of_samples(np.where(np.isin(families, families[pairs[is_inside]]), families, -1))

    # Batches that the clusters keep apart hide their classes, which must then be estimated.
    blocks = batch_design.blocks_of(batches[known], clusters[known])
    alike = batch_design.families_by_likeness(cohort, of_samples(blocks), genes)
    if ((families := divided(blocks, alike[blocks])) != LEFT_ALONE).any():
        return fit_batches(cohort, column, of_samples(blocks), families, genes)
    meeting = batch_design.families_by_clusters(cohort, batches, clusters, genes)
    if ((families := divided(np.arange(len(meeting)), meeting)) != LEFT_ALONE).any():
        return fit_batches(cohort, column, batches, families, genes, clusters)
    return None


def _adjusted(prepared: Prepared, step: Adjustment, remarks: Remarks) -> Prepared:
    if len(left := prepared.cohort.samples[step.unknown(prepared.cohort)]):
        remarks.first.append(
            f"Not adjusted for {quoted(step.column)}, which is missing or a batch of under "
            f"{SMALLEST_BATCH}: {counted(len(left), 'sample')} ({examples(left)})."
        )
    return prepared.adjusted(step)


def _confounding(
    prepared: Prepared, columns: dict[str, pd.Series], tree: SubtypeTree
) -> Iterator[str]:
    """A warning for each column that explains a division of the final tree."""
    adjusted = {step.column for step in prepared.preparation.adjustments}
    for name, column in columns.items():
        if divisions := batch_design.explained_divisions(tree, pd.factorize(column)[0]):
            was_adjusted = name in adjusted
            yield (
                f"The batches of {quoted(name)} {'still ' * was_adjusted}explain a division of the "
                f"{divisions[0].level}s. Batch and biology cannot be told apart there, so the "
                "division was kept: it may be either."
                + " If it is technical, --adjust removes the column."
                * (not was_adjusted)
            )
