"""From an expression matrix to a result."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from heterogene.analysis.inputs import Inputs, clinical_options, gather_inputs
from heterogene.analysis.nuisances import search_past_nuisances
from heterogene.analysis.remarks import Remarks
from heterogene.analysis.result import Result
from heterogene.analysis.summary import summarize
from heterogene.assignment import Model
from heterogene.assignment.profiles import Profiles
from heterogene.clustering.known import clusters_under
from heterogene.clustering.stage import Clusters, make_clusterer
from heterogene.core.parallel import on_scheduler
from heterogene.core.progress import step
from heterogene.description import describe
from heterogene.networks import HierarchicalGGM
from heterogene.networks.stage import (
    Networks,
    choose_panel,
    find_networks,
    make_network_estimator,
    networks_of_tree,
)
from heterogene.settings import Settings
from heterogene.signature import Signature
from heterogene.subtypes import SUBGROUP

logger = logging.getLogger(__name__)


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
    networks = None
    with on_scheduler(settings.scheduler), remarks.taking_warnings():
        clusterer, network_estimator = make_clusterer(settings), make_network_estimator(settings)
        with step("Reading and preparing"):
            inputs = gather_inputs(expression, clinical, network_genes, settings, remarks)
        # Also when only networks are wanted: the clusters choose their genes, and are a start.
        with step("Finding clusters"):
            known = inputs.known if settings.method else {}
            find = partial(clusters_under, known=known, estimator=clusterer, settings=settings)
            inputs, clusters = search_past_nuisances(inputs, find, settings, remarks)
        if network_estimator is not None:
            with step("Finding networks"):
                networks = _networks(inputs, clusters, network_estimator, settings)
    with step("Describing the subtypes"):
        kept = clusters if settings.method and settings.network_method != "published" else None
        result = _result(inputs, kept, networks, settings, remarks)
    for warning in result.summary["warnings"]:
        logger.warning(warning)
    return result


def _networks(
    inputs: Inputs, clusters: Clusters, estimator: HierarchicalGGM, settings: Settings
) -> Networks:
    cohort, known = inputs.prepared.cohort, inputs.known
    panel = choose_panel(cohort, inputs.network_genes, clusters.signature, clusters.allowed)
    if settings.method is None or settings.network_method == "published" or SUBGROUP in known:
        return find_networks(cohort, estimator, panel, clusters.tree, known, bool(settings.method))
    searched = clusters.allowed if settings.method == "auto" else None
    return networks_of_tree(cohort, estimator, panel, clusters.classified, searched)


def _result(
    inputs: Inputs,
    clusters: Clusters | None,
    networks: Networks | None,
    settings: Settings,
    remarks: Remarks,
) -> Result:
    cohort, stages = inputs.prepared.cohort, [stage for stage in (clusters, networks) if stage]
    whole = stages[-1].classified
    tree = whole.tree
    panel = networks.panel.genes if networks else np.arange(0)
    signature = (
        clusters.signature
        if clusters
        else Signature.of_panel(cohort.values, tree.lead.labels, panel)
    )
    profiles = Profiles.fit(cohort.values, tree.lead.labels, signature)
    # With the filled values, on which the limits were fitted.
    tree, unlike = profiles.flag(replace(cohort, missing=None), tree)
    described = describe(
        cohort,
        tree,
        signature=signature,
        coordinates=clusters.coordinates if clusters else None,
        gene_sets=inputs.gene_sets,
        options=clinical_options(settings),
        seed=settings.seed,
    )
    genes, comparison = described.genes, described.comparison
    if clusters and clusters.selection_frequency is not None:
        genes["selection_frequency"] = clusters.selection_frequency
    remarks.notes += comparison.notes
    remarks.warnings[:0] = comparison.warnings
    remarks.warnings += [*(warning for stage in stages for warning in stage.warnings), *unlike]
    remarks.warnings += tree.doubts()
    has_comparison = cohort.annotations is not None or len(comparison.tests) > 0
    return Result(
        summary=summarize(inputs, tree, signature, clusters, networks, settings, remarks),
        samples=tree.table(),
        tree=tree.node_table(),
        gradients=described.gradients,
        genes=genes.assign(in_network=genes.index.isin(panel)),
        evidence=clusters.by_k if clusters else None,
        partitions=clusters.partitions if clusters else None,
        embedding=described.embedding,
        expression=described.expression,
        edges=networks.edges if networks else None,
        group_edges=networks.group_edges if networks else None,
        annotations=cohort.annotations,
        clinical=comparison.tests if has_comparison else None,
        survival_curves=comparison.curves,
        hazard_ratios=comparison.hazard_ratios if len(comparison.hazard_ratios) else None,
        clinical_variables=comparison.variables,
        markers=described.markers,
        enrichment=described.enrichment,
        model=Model(inputs.prepared.preparation, profiles, whole.classifier),
    )
