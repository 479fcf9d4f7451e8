"""The clinical comparison of every partition."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from heterogene.clinical.associations import Association, associate
from heterogene.clinical.cautions import confounder_warnings
from heterogene.clinical.endpoints import (
    ClinicalOptions,
    Endpoint,
    Endpoints,
    find_endpoints,
    named_column,
)
from heterogene.clinical.follow_up import repeated_patients
from heterogene.clinical.survival import hazard_ratios, kaplan_meier, log_rank
from heterogene.clinical.tables import CURVES, HAZARD_RATIOS, TESTS, VARIABLES, stacked
from heterogene.clinical.variables import NUMERIC, Variable, read_variable
from heterogene.errors import InputError
from heterogene.subtypes import SubtypeTree


@dataclass(frozen=True)
class ClinicalComparison:
    """Plain tables, whose columns `heterogene.clinical.tables` lists, and sentences."""

    tests: pd.DataFrame
    """`clinical.tsv`: each variable and endpoint against each partition."""
    curves: pd.DataFrame
    """Kaplan-Meier estimates. The main endpoint comes first."""
    hazard_ratios: pd.DataFrame
    variables: pd.DataFrame
    """How each column was read, and how many of its values are missing."""
    notes: list[str]
    warnings: list[str]


def _covariates(table: pd.DataFrame, options: ClinicalOptions, taken: set[str]) -> list[Variable]:
    names = dict.fromkeys(named_column(table, name, "covariate") for name in options.covariates)
    covariates = [read_variable(name, table[name]) for name in names]
    for covariate in covariates:
        if covariate.name in taken or not covariate.testable:
            kind = "survival" if covariate.name in taken else covariate.kind
            raise InputError(f"{covariate.name!r} cannot be a covariate: it is read as {kind}.")
    return covariates


def _tidy(clinical: pd.DataFrame) -> pd.DataFrame:
    table = clinical.rename(columns=str)
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise InputError(f"The clinical table has more than one column called {name!r}.")
    return table


def check_clinical(clinical: pd.DataFrame, options: ClinicalOptions | None = None) -> None:
    """Raise now whatever `compare_clinical` would refuse after the long fits."""
    table, options = _tidy(clinical), options or ClinicalOptions()
    _covariates(table, options, find_endpoints(table, options).columns)


def _follow_up(endpoint: Endpoint, partition: pd.Series) -> pd.DataFrame:
    columns = {"time": endpoint.time, "event": endpoint.event, "label": partition}
    return pd.concat(columns, axis=1, join="inner")


def _tests(
    partition: pd.Series, endpoints: list[Endpoint], variables: list[Variable], seed: int
) -> pd.DataFrame:
    outcomes: list[tuple[str, Association | None]] = [
        (endpoint.name, log_rank(*_follow_up(endpoint, partition).to_numpy().T, seed=seed))
        for endpoint in endpoints
    ]
    outcomes += [(variable.name, associate(variable, partition, seed)) for variable in variables]
    table = pd.DataFrame(
        [{"variable": variable, **asdict(test)} for variable, test in outcomes if test is not None]
    )
    if table.empty:
        return table
    q_values = false_discovery_control(np.clip(table["p_value"], 0, 1))
    return table.assign(q_value=q_values)


def _curves(endpoint: Endpoint, partition: pd.Series) -> list[pd.DataFrame]:
    keys = {"endpoint": endpoint.name, "unit": endpoint.unit}
    return [
        kaplan_meier(rows["time"].to_numpy(), rows["event"].to_numpy()).assign(level=level, **keys)
        for level, rows in _follow_up(endpoint, partition).groupby("label")
    ]


def _cox_models(
    endpoint: Endpoint, covariates: list[Variable], partition: pd.Series
) -> list[pd.DataFrame]:
    complete = follow_up = _follow_up(endpoint, partition)
    for covariate in covariates:
        complete = complete[covariate.values[complete.index].notna()]
    models = [(follow_up, []), (complete, covariates)] if covariates else [(follow_up, [])]
    return [
        hazard_ratios(rows, terms).assign(
            endpoint=endpoint.name, adjusted_for=", ".join(term.name for term in terms)
        )
        for rows, terms in models
        if rows["label"].nunique() > 1
    ]


def compare_clinical(
    tree: SubtypeTree,
    clinical: pd.DataFrame | None = None,
    options: ClinicalOptions | None = None,
    *,
    library_size: pd.Series | None = None,
    missing_share: pd.Series | None = None,
    random_state: int = 0,
) -> ClinicalComparison:
    """Compare survival and every clinical variable across each of the tree's partitions.

    `clinical`, `library_size` and `missing_share` are matched to the tree by their index.
    """
    options = options or ClinicalOptions()
    if clinical is None:
        table, endpoints = pd.DataFrame(index=tree.samples), Endpoints([], set(), [])
    else:
        table = _tidy(clinical).reindex(tree.samples)
        endpoints = find_endpoints(table, options)
    covariates = _covariates(table, options, endpoints.columns)
    variables = [
        Variable(name, "survival", table[name])
        if name in endpoints.columns
        else read_variable(name, table[name])
        for name in table.columns
    ]
    measured = {"library size": library_size, "share of missing values": missing_share}
    variables += [
        Variable(name, NUMERIC, values.reindex(tree.samples).astype(float))
        for name, values in measured.items()
        if values is not None and name not in table
    ]
    tested = [variable for variable in variables if variable.testable]

    partitions = tree.partitions()
    # Partitions that coincide are compared once, and each gets the rows under its own name.
    source = {
        name: next(first for first, labels in partitions.items() if labels.equals(partition))
        for name, partition in partitions.items()
    }
    compared = {name: partitions[name] for name in source.values()}

    def for_each(compare: Callable[[pd.Series], list[pd.DataFrame]]) -> list[pd.DataFrame]:
        found = {name: compare(partition) for name, partition in compared.items()}
        return [part.assign(partition=name) for name in source for part in found[source[name]]]

    tests = stacked(
        TESTS, for_each(lambda labels: [_tests(labels, endpoints.found, tested, random_state)])
    )
    curves, ratios = [], []
    for endpoint in endpoints.found:
        curves += for_each(partial(_curves, endpoint))
        ratios += for_each(partial(_cox_models, endpoint, covariates))
    readings = [(each.name, each.kind, each.values.isna().sum()) for each in variables]
    return ClinicalComparison(
        tests=tests,
        curves=stacked(CURVES, curves),
        hazard_ratios=stacked(HAZARD_RATIOS, ratios),
        variables=stacked(VARIABLES, [pd.DataFrame(readings, columns=list(VARIABLES))]),
        notes=endpoints.notes,
        warnings=confounder_warnings(tests[tests["partition"].isin(compared)])
        + endpoints.warnings
        + (repeated_patients(table) if clinical is not None and len(tests) else []),
    )
