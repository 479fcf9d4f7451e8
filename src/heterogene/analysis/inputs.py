"""Reads, joins and checks all that an analysis is given, before any fit starts."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from heterogene import reading
from heterogene.analysis.exclusions import excluded_genes
from heterogene.analysis.remarks import Remarks
from heterogene.clinical import ClinicalOptions, check_clinical
from heterogene.clinical.endpoints import named_column
from heterogene.clinical.variables import NUMERIC, read_variable
from heterogene.cohort import Cohort
from heterogene.core.arrays import Mask
from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.findings import Checksum
from heterogene.networks.stage import MIN_NETWORK_GENES
from heterogene.preparation import Prepared, prepare
from heterogene.settings import InputSettings, Settings, flag
from heterogene.subtypes import GROUP, SUBGROUP

_FEW_GENES = 10
_NEED_A_TABLE = ("time", "event", "event_value", "covariate", "groups", "subgroups")


@dataclass(frozen=True)
class Inputs:
    """A prepared cohort, gene lists in its names, and the labels that are `known`, by level.

    `excluded` genes have no say in the search. `nuisances` has the kind of each column to remove.
    """

    prepared: Prepared
    known: dict[str, pd.Series]
    excluded: Mask
    nuisances: dict[str, str]
    network_genes: list[str] | None
    gene_sets: dict[str, list[str]] | None
    checksums: dict[str, Checksum]


def clinical_options(settings: Settings) -> ClinicalOptions:
    return ClinicalOptions(
        times=tuple(_as_list(settings.time)),
        event=settings.event,
        event_values=tuple(map(str, _as_list(settings.event_value))),
        covariates=tuple(_as_list(settings.covariate)),
        survival=settings.survival,
    )


def load_matrix(source: Any, settings: InputSettings, ids: Any = ()) -> reading.Expression:
    """All of an expression source, with the names of the gene map. `ids` hint at the samples."""
    expression = reading.load_expression(
        source,
        samples_in=settings.samples_in,
        encoding=settings.encoding,
        sheet=settings.sheet,
        anndata_layer=settings.anndata_layer,
        decimal=settings.decimal,
        clinical_ids=ids,
    )
    if isinstance(source, pd.DataFrame):
        expression.values.attrs |= source.attrs
    if settings.gene_map is None:
        return expression
    return expression.with_aliases(
        reading.read_gene_map(settings.gene_map, encoding=settings.encoding)
    )


def chosen_samples(expression: reading.Expression, settings: InputSettings) -> reading.Expression:
    if settings.samples is None:
        return expression
    ids: Any = settings.samples
    return expression.subset(
        reading.read_sample_list(ids, encoding=settings.encoding) if _is_path(ids) else ids
    )


def read_new_samples(
    source: Any, clinical: Any, columns: list[str], settings: InputSettings
) -> tuple[Cohort, list[str]]:
    """A cohort to assign, with its annotations if the model needs `columns`; and the warnings."""
    tables = _as_list(clinical) if columns else []
    given = _read_tables(tables, settings)
    whole = load_matrix(source, settings, () if given is None else given.ids)
    expression = chosen_samples(whole, settings)
    if columns and whole.clinical is not None:
        given = _read_tables([*tables, whole.clinical], settings)
    if given is None:
        return expression.cohort(), list(expression.warnings)
    joined = given.join(whole.values.index, keep=columns)
    return expression.cohort(joined.table.loc[expression.values.index]), list(expression.warnings)


def read_samples(source: Any, settings: InputSettings) -> reading.Expression:
    return chosen_samples(load_matrix(source, settings), settings)


def gather_inputs(
    source: Any, clinical: Any, network_genes: Any, settings: Settings, remarks: Remarks
) -> Inputs:
    tables = _as_list(clinical)
    given = _read_tables(tables, settings)
    whole = load_matrix(source, settings, () if given is None else given.ids)
    if whole.clinical is not None:
        if whole.values.shape[1] < min(whole.clinical.shape[1], _FEW_GENES):
            raise InputError(
                f"This looks like a clinical table: its only measurements are "
                f"{examples(whole.values.columns)}. Give the expression matrix first, and this "
                "table with --clinical."
            )
        given = _read_tables([whole.clinical, *tables], settings)
    expression = chosen_samples(whole, settings)
    remarks.add(expression)

    annotations = None
    if given is not None:
        options = clinical_options(settings)
        # Before the subset is taken: a CLS file has no ids, only the order of all the samples.
        joined = given.join(
            whole.values.index,
            times=options.times,
            event=options.event,
            event_values=options.event_values,
            keep=_as_list(settings.adjust),
        )
        remarks.add(joined)
        annotations = joined.table.loc[expression.values.index].rename_axis("sample")
    elif unusable := [*settings.changed(_NEED_A_TABLE), *["adjust"] * bool(settings.adjust)]:
        raise InputError(f"{flag(unusable[0])} needs a table: give one with --clinical.")
    prepared = prepare(expression.cohort(annotations), settings.transform, settings.keep_normals)
    remarks.warnings += prepared.warnings
    if prepared.cohort.annotations is not None:
        check_clinical(prepared.cohort.annotations, clinical_options(settings))

    index = reading.GeneIndex(prepared.cohort.genes, expression.aliases)
    sources = {
        "expression": expression.files or expression.values,
        "clinical": tables,
        "network_genes": network_genes if _is_path(network_genes) else None,
        "samples": settings.samples if _is_path(settings.samples) else None,
        "exclude_genes": settings.exclude_genes if _is_path(settings.exclude_genes) else None,
        "gene_map": settings.gene_map,
        "gene_sets": settings.gene_sets,
    }
    return Inputs(
        prepared=prepared,
        known=dict(_known_labels(prepared.cohort, settings)),
        excluded=excluded_genes(prepared.cohort, settings, remarks),
        nuisances=dict(_nuisances(prepared.cohort, settings)),
        network_genes=_network_genes(network_genes, index, settings, remarks),
        gene_sets=_gene_sets(index, settings, remarks),
        checksums=dict(_checksums(sources)),
    )


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _as_list(source: Any) -> list[Any]:
    if source is None:
        return []
    return list(source) if isinstance(source, list | tuple) else [source]


def _read_tables(tables: list[Any], settings: InputSettings) -> reading.Clinical | None:
    if not tables:
        return None
    return reading.read_clinical(
        tables, encoding=settings.encoding, sheet=settings.clinical_sheet, decimal=settings.decimal
    )


def _known_labels(cohort: Cohort, settings: Settings) -> Iterator[tuple[str, pd.Series]]:
    for level, name in {GROUP: settings.groups, SUBGROUP: settings.subgroups}.items():
        if name is None or cohort.annotations is None:
            continue
        column = cohort.annotations[named_column(cohort.annotations, name, f"{level}s")]
        if len(blank := column.index[column.isna()]):
            raise InputError(
                f"The column {name!r} has no value for {counted(len(blank), 'sample')}: "
                f"{examples(blank)}. Fill them in, or leave them out with --samples."
            )
        yield level, column


def _nuisances(cohort: Cohort, settings: Settings) -> Iterator[tuple[str, str]]:
    for given in _as_list(settings.adjust):
        assert cohort.annotations is not None
        name = named_column(cohort.annotations, str(given), "--adjust")
        column = cohort.annotations[name]
        kind = read_variable(name, column).kind
        # Dates and ids are batches, if they repeat.
        if kind != NUMERIC and not 1 < column.nunique() <= column.count() / 2:
            raise InputError(
                f"--adjust cannot remove {name!r}, which is read as {kind}. It takes numbers, or "
                "batches that several samples share."
            )
        yield name, kind


def _network_genes(
    source: Any, index: reading.GeneIndex, settings: Settings, remarks: Remarks
) -> list[str] | None:
    if source is None:
        if settings.gene_set is not None:
            raise InputError("--gene-set names a set in the GMT file given to --network-genes.")
        return None
    wanted = reading.read_gene_list(
        source, gene_set=settings.gene_set, encoding=settings.encoding, among=index
    )
    match = index.match(wanted)
    if len(match.genes) < MIN_NETWORK_GENES:
        raise InputError(
            f"A network needs at least {MIN_NETWORK_GENES} genes that vary. {match.describe()} "
            "--gene-map translates other names."
        )
    said = remarks.warnings if match.missing else remarks.notes
    said.append(f"Network genes: {match.describe()}")
    return match.genes


def _gene_sets(
    index: reading.GeneIndex, settings: Settings, remarks: Remarks
) -> dict[str, list[str]] | None:
    if settings.gene_sets is None:
        return None
    sets = reading.read_gene_sets(settings.gene_sets, encoding=settings.encoding)
    match = index.match(dict.fromkeys(gene for genes in sets.values() for gene in genes))
    if not match.found:
        raise InputError(
            f"No gene of --gene-sets is in the matrix. {match.describe()} "
            "--gene-map translates other names."
        )
    remarks.notes.append(f"Gene sets: {match.describe()}")
    found = match.found
    return {name: [found[gene] for gene in genes if gene in found] for name, genes in sets.items()}


def _checksums(sources: dict[str, Any]) -> Iterator[tuple[str, Checksum]]:
    for role, source in sources.items():
        for number, part in enumerate(_as_list(source), start=1):
            yield role if number == 1 else f"{role}_{number}", _checksum(part)


def _checksum(source: Any) -> Checksum:
    """A file's name, never its folder: results get shared."""
    if _is_path(source):
        with Path(source).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        return {"name": Path(source).name, "sha256": digest.hexdigest()}
    table = pd.DataFrame(source)
    digest = hashlib.sha256(repr([table.index.tolist(), table.columns.tolist()]).encode())
    values = table.to_numpy()
    for row in values.astype(str) if values.dtype == object else values:
        digest.update(np.ascontiguousarray(row).tobytes())
    return {"name": "(in memory)", "sha256": digest.hexdigest()}
