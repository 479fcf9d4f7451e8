"""The clinical comparison of every partition."""

from dataclasses import asdict, dataclass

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


def partitions_of(labels: pd.DataFrame) -> dict[str, pd.Series]:
    """Each distinct partition with two levels or more, under its name in `clinical.tsv`."""
    partitions = {name: labels[name] for name in ("cluster", "group", "subgroup") if name in labels}
    if "group" in labels and "subgroup" in labels and labels["group"].nunique() > 1:
        for group, members in labels.groupby("group"):
            partitions[f"subgroup within group {group}"] = members["subgroup"]
    return {name: levels for name, levels in partitions.items() if levels.nunique() > 1}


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
    name: str, partition: pd.Series, endpoints: list[Endpoint], variables: list[Variable], seed: int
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
    return table.assign(partition=name, q_value=q_values)


def _curves(follow_up: pd.DataFrame) -> list[pd.DataFrame]:
    return [
        kaplan_meier(rows["time"].to_numpy(), rows["event"].to_numpy()).assign(level=level)
        for level, rows in follow_up.groupby("label")
    ]


def _cox_models(follow_up: pd.DataFrame, covariates: list[Variable]) -> list[pd.DataFrame]:
    complete = follow_up
    for covariate in covariates:
        complete = complete[covariate.values[complete.index].notna()]
    models = [(follow_up, []), (complete, covariates)] if covariates else [(follow_up, [])]
    return [
        hazard_ratios(rows, terms).assign(adjusted_for=", ".join(term.name for term in terms))
        for rows, terms in models
        if rows["label"].nunique() > 1
    ]


def compare_clinical(
    labels: pd.DataFrame,
    clinical: pd.DataFrame | None = None,
    options: ClinicalOptions | None = None,
    *,
    library_size: pd.Series | None = None,
    random_state: int = 0,
) -> ClinicalComparison:
    """Compare survival and every clinical variable across clusters, groups and subgroups.

    `labels` has any of the columns `cluster`, `group` and `subgroup`, numbered from 1. It,
    `clinical` and `library_size` are indexed by sample, and are matched by that index.
    """
    options = options or ClinicalOptions()
    if clinical is None:
        table, endpoints = pd.DataFrame(index=labels.index), Endpoints([], set(), [])
    else:
        table = _tidy(clinical).reindex(labels.index)
        endpoints = find_endpoints(table, options)
    covariates = _covariates(table, options, endpoints.columns)
    variables = [
        Variable(name, "survival", table[name])
        if name in endpoints.columns
        else read_variable(name, table[name])
        for name in table.columns
    ]
    if library_size is not None and "library size" not in table:
        sizes = library_size.reindex(labels.index).astype(float)
        variables.append(Variable("library size", NUMERIC, sizes))
    tested = [variable for variable in variables if variable.testable]

    partitions = partitions_of(labels)
    tests = stacked(
        TESTS,
        [_tests(*named, endpoints.found, tested, random_state) for named in partitions.items()],
    )
    curves, ratios = [], []
    for endpoint in endpoints.found:
        for name, partition in partitions.items():
            follow_up = _follow_up(endpoint, partition)
            keys = {"endpoint": endpoint.name, "partition": name}
            curves += [curve.assign(unit=endpoint.unit, **keys) for curve in _curves(follow_up)]
            ratios += [model.assign(**keys) for model in _cox_models(follow_up, covariates)]
    readings = [(each.name, each.kind, each.values.isna().sum()) for each in variables]
    return ClinicalComparison(
        tests=tests,
        curves=stacked(CURVES, curves),
        hazard_ratios=stacked(HAZARD_RATIOS, ratios),
        variables=stacked(VARIABLES, [pd.DataFrame(readings, columns=list(VARIABLES))]),
        notes=endpoints.notes,
        warnings=confounder_warnings(tests)
        + endpoints.warnings
        + (repeated_patients(table) if clinical is not None and len(tests) else []),
    )
