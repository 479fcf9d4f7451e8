"""What `summary.json` says."""

import math
import os
import platform
from collections.abc import Mapping
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import numpy as np

from heterogene.analysis.inputs import Inputs
from heterogene.analysis.remarks import Remarks
from heterogene.clustering.stage import Clusters
from heterogene.findings import Evidence, NetworkEvidence, Summary
from heterogene.networks.stage import Networks
from heterogene.settings import Settings
from heterogene.signature import Signature
from heterogene.store import FORMAT_VERSION
from heterogene.subtypes import CLUSTER, GROUP, SUBGROUP, SubtypeTree

_PACKAGES = ("heterogene", "numpy", "scipy", "scikit-learn", "numba", "pandas")
# They change nothing in the answer, and an address is no one else's business.
_UNRECORDED = ("jobs", "scheduler")


def summarize(
    inputs: Inputs,
    tree: SubtypeTree,
    signature: Signature,
    clusters: Clusters | None,
    networks: Networks | None,
    settings: Settings,
    remarks: Remarks,
) -> Summary:
    prepared = inputs.prepared
    options = {
        f.name: getattr(settings, f.name) for f in fields(settings) if f.name not in _UNRECORDED
    }
    for name in ("samples", "gene_map", "gene_sets", "exclude_genes"):
        if isinstance(options[name], str | os.PathLike):
            options[name] = Path(options[name]).name
    of_networks = _network_evidence(tree, networks, SUBGROUP in inputs.known) if networks else None
    summary = Summary(
        format_version=FORMAT_VERSION,
        n_samples=len(prepared.cohort.samples),
        n_genes=len(prepared.cohort.genes),
        n_clusters=tree[CLUSTER].n_nodes if CLUSTER in tree else None,
        n_groups=tree[GROUP].n_nodes,
        n_subgroups=tree[SUBGROUP].n_nodes,
        n_distinct=tree.n_distinct,
        n_selected_genes=int(signature.selected.sum()) if CLUSTER in tree else None,
        n_network_genes=len(networks.panel.genes) if networks else None,
        warnings=list(dict.fromkeys(remarks.first + remarks.warnings)),
        notes=remarks.notes,
        preparation=list(prepared.steps),
        evidence=_evidence(tree, clusters, of_networks),
        settings=options,
        versions={name: version(name) for name in _PACKAGES}
        | {"python": platform.python_version()},
        inputs=inputs.checksums,
        dropped={"samples": prepared.dropped_samples, "genes": prepared.dropped_genes},
    )
    return cast(Summary, _plain(summary))


def _evidence(
    tree: SubtypeTree, clusters: Clusters | None, networks: NetworkEvidence | None
) -> Evidence:
    evidence = Evidence(p_value=None, stability=None, by_k=[], networks=networks)
    if CLUSTER in tree:
        if tree[CLUSTER].node_names is None:  # the user's own labels were not put to the test
            evidence["stability"] = np.asarray(tree[CLUSTER].stability).tolist()
        evidence["cluster_sizes"] = tree[CLUSTER].sizes.tolist()
    if clusters:
        evidence["p_value"], evidence["search"] = clusters.p_value, clusters.search
        evidence["by_k"] = [] if clusters.by_k is None else clusters.by_k.to_dict("records")
    return evidence


def _network_evidence(tree: SubtypeTree, networks: Networks, is_known: bool) -> NetworkEvidence:
    fit, hierarchy = networks.estimator, networks.estimator.hierarchy_
    nodes = tree.nodes[[level.name != CLUSTER for level in tree.levels]] + 1
    evidence = NetworkEvidence(
        panel=networks.panel.chosen,
        group_of=nodes[-2].tolist(),
        subgroup_sizes=tree[SUBGROUP].sizes.tolist(),
        n_levels=len(nodes),
        tree=nodes.tolist(),
        p_value=hierarchy.p_value,
        means_p_value=hierarchy.means_p_value,
        networks_p_value=hierarchy.networks_p_value,
        supported_by=list(hierarchy.supported_by),
        converged=fit.converged_,
        residual=fit.residual_,
        penalties=fit.penalties_,
    )
    if names := tree[GROUP].node_names:
        evidence["known_groups"] = list(names)
    if (names := tree[SUBGROUP].node_names) and is_known:
        evidence["known_subgroups"] = list(names)
    return evidence


def _plain(value: Any) -> Any:
    """`value` in the types of strict JSON, which has null for NaN and infinity."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
