"""From an expression matrix to a result."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from heterogene.analysis.clusters import Clusters, find_clusters, make_clusterer
from heterogene.analysis.genes import gene_table, strongest_genes
from heterogene.analysis.inputs import Inputs, Remarks, clinical_options, gather_inputs
from heterogene.analysis.model import (
    OK,
    UNLIKE,
    Assignment,
    Model,
    nested_assignments,
    sample_table,
    unlike_warning,
)
from heterogene.analysis.networks import (
    Networks,
    find_networks,
    known_labels,
    make_network_estimator,
)
from heterogene.analysis.profiles import Profiles
from heterogene.analysis.result import Result
from heterogene.analysis.summary import summarize
from heterogene.clinical import compare_clinical, enrichment, marker_genes
from heterogene.clustering.components import principal_scores
from heterogene.core.arrays import Floats, Ints
from heterogene.core.genes import GeneStatistics
from heterogene.core.parallel import on_scheduler
from heterogene.core.progress import step
from heterogene.settings import Settings

logger = logging.getLogger(__name__)

_HEAT_MAP_GENES = 100
_MAP_COMPONENTS = 4


def analyze(
    expression: Any, clinical: Any = None, network_genes: Any = None, **options: Any
) -> Result:
    """Find subtypes, their genes and their networks, and compare them with clinical data.

    Parameters
    ----------
    expression
        A file, or a DataFrame, array or AnnData of samples by genes; raw or on a log scale.
    clinical
        A file or a DataFrame with the samples' ids, or a list of them.
    network_genes
        The genes of the networks, as a file or a list of names.
    **options
        The options of `heterogene run`, with underscores: see `heterogene.settings`.
        `network_method=None` leaves the networks out, and `method=None` the clusters.
    """
    settings, remarks = Settings.of(options), Remarks()
    clusterer = make_clusterer(settings)
    network_estimator = make_network_estimator(settings)
    with on_scheduler(settings.scheduler), _noting_warnings(remarks):
        with step("Reading and preparing"):
            inputs = gather_inputs(expression, clinical, network_genes, settings, remarks)
            known = known_labels(inputs, settings)
        # Also when only networks are wanted: the clusters choose their genes, and are a start.
        with step("Finding clusters"):
            clusters = find_clusters(clusterer, inputs.prepared.values, settings)
        if settings.method is not None:
            remarks.warnings += clusters.doubts(inputs.prepared.values.index)
        networks = None
        if network_estimator is not None:
            with step("Finding networks"):
                networks = find_networks(network_estimator, inputs, clusters, known, remarks)
    with step("Describing the subtypes"):
        result = _describe(
            inputs, clusters if settings.method else None, networks, settings, remarks
        )
    for warning in result.summary["warnings"]:
        logger.warning(warning)
    return result


@contextmanager
def _noting_warnings(remarks: Remarks) -> Iterator[None]:
    """What the estimators say to their user, a failure to converge too, goes in the summary."""
    show_others = warnings.showwarning

    def show(message: Any, category: type[Warning], *where: Any) -> None:
        if issubclass(category, UserWarning):
            remarks.warnings.append(str(message))
        else:
            show_others(message, category, *where)

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def _describe(
    inputs: Inputs,
    clusters: Clusters | None,
    networks: Networks | None,
    settings: Settings,
    remarks: Remarks,
) -> Result:
    """Describe the subtypes, which are the clusters or, without them, the subgroups."""
    values = inputs.prepared.values
    X = values.to_numpy()
    assignments = _assignments(values, clusters, networks)
    subtypes = assignments["cluster" if clusters else "subgroup"].labels
    in_network = np.isin(np.arange(X.shape[1]), networks.genes if networks else [])
    if clusters:
        statistics, genes = clusters.statistics, clusters.genes
        signal = strongest_genes(statistics, clusters.estimator.support_)
    else:
        statistics = GeneStatistics.of(X, subtypes)
        genes = gene_table(values.columns, statistics, in_network, statistics.explained)
        ranked = strongest_genes(statistics, in_network, X.shape[1])
        signal = ranked[in_network[ranked]]

    candidates = np.arange(X.shape[1]) if clusters else signal
    profiles = Profiles.fit(X, subtypes, statistics, signal, candidates)
    _, unlike = profiles.nearest(X)
    if unlike.any():
        remarks.warnings.append(unlike_warning(values.index[unlike], profiles))
    samples = sample_table(values.index, assignments, np.where(unlike, UNLIKE, OK))

    comparison = compare_clinical(
        samples.set_index("sample"),
        inputs.annotations,
        clinical_options(settings),
        library_size=inputs.prepared.library_sizes,
        random_state=settings.seed,
    )
    remarks.notes += comparison.notes
    remarks.warnings[:0] = comparison.warnings
    markers = marker_genes(statistics, values.columns)
    strongest = values.iloc[:, signal[:_HEAT_MAP_GENES]].astype(float)
    has_comparison = inputs.annotations is not None or len(comparison.tests) > 0
    return Result(
        summary=summarize(inputs, clusters, networks, settings, remarks),
        samples=samples,
        genes=genes.assign(in_network=in_network),
        evidence=clusters.evidence if clusters else None,
        partitions=clusters.partitions if clusters else None,
        embedding=_embedding(values.index, _map(X, signal, clusters)),
        expression=strongest.rename_axis(index="sample", columns=None),
        edges=networks.edges if networks else None,
        group_edges=networks.group_edges if networks else None,
        annotations=inputs.annotations,
        clinical=comparison.tests if has_comparison else None,
        survival_curves=comparison.curves,
        hazard_ratios=comparison.hazard_ratios if len(comparison.hazard_ratios) else None,
        clinical_variables=comparison.variables,
        markers=markers,
        enrichment=enrichment(markers, inputs.gene_sets, values.columns)
        if inputs.gene_sets
        else None,
        model=Model(
            inputs.prepared.preparation,
            inputs.aliases,
            profiles,
            clusters.estimator.classifier_ if clusters else None,
            networks.estimator if networks else None,
            networks.genes if networks else None,
        ),
    )


def _assignments(
    values: pd.DataFrame, clusters: Clusters | None, networks: Networks | None
) -> dict[str, Assignment]:
    assignments = {}
    if clusters:
        assignments["cluster"] = Assignment(clusters.estimator.labels_, clusters.confidence)
    if networks:
        estimator = networks.estimator
        probabilities = estimator.predict_proba(values.iloc[:, networks.genes].astype(float))
        assignments |= nested_assignments(estimator, probabilities, estimator.labels_)
    return assignments


def _map(X: Floats, signal: Ints, clusters: Clusters | None) -> Floats:
    """The estimator's own map of the samples, or else the signal genes' principal components."""
    if clusters and hasattr(clusters.estimator, "embedding_"):
        return np.asarray(clusters.estimator.embedding_)
    return principal_scores(X[:, signal], _MAP_COMPONENTS)


def _embedding(samples: pd.Index, components: Floats) -> pd.DataFrame:
    columns = {f"component_{j + 1}": column for j, column in enumerate(components.T)}
    return pd.DataFrame({"sample": samples, **columns})
