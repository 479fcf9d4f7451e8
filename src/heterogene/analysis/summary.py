"""What `summary.json` says."""

import math
import os
import platform
from collections.abc import Mapping
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

from heterogene.analysis.archive import FORMAT_VERSION
from heterogene.analysis.clusters import Clusters
from heterogene.analysis.inputs import Inputs, Remarks
from heterogene.analysis.networks import Networks
from heterogene.settings import Settings

_PACKAGES = ("heterogene", "numpy", "scipy", "scikit-learn", "numba", "pandas")
# They change nothing in the answer, and an address is no one else's business.
_UNRECORDED = ("jobs", "scheduler")


def summarize(
    inputs: Inputs,
    clusters: Clusters | None,
    networks: Networks | None,
    settings: Settings,
    remarks: Remarks,
) -> dict[str, Any]:
    prepared = inputs.prepared
    evidence = clusters.summary() if clusters else {"p_value": None, "stability": None, "by_k": []}
    recorded = (field.name for field in fields(settings) if field.name not in _UNRECORDED)
    summary = {
        "format_version": FORMAT_VERSION,
        "n_samples": prepared.values.shape[0],
        "n_genes": prepared.values.shape[1],
        "n_clusters": clusters and clusters.estimator.n_clusters_,
        "n_groups": networks and networks.estimator.n_groups_,
        "n_subgroups": networks and networks.estimator.n_subgroups_,
        "n_selected_genes": clusters and clusters.estimator.support_.sum(),
        "n_network_genes": networks and len(networks.genes),
        "warnings": list(dict.fromkeys(remarks.warnings)),
        "notes": remarks.notes,
        "preparation": prepared.steps,
        "evidence": evidence | {"networks": networks and networks.summary},
        "settings": {name: getattr(settings, name) for name in recorded},
        "versions": {name: version(name) for name in _PACKAGES}
        | {"python": platform.python_version()},
        "inputs": inputs.checksums,
        "dropped": {"samples": prepared.dropped_samples, "genes": prepared.dropped_genes},
    }
    for name in ("samples", "gene_map", "gene_sets"):
        if isinstance(path := getattr(settings, name), str | os.PathLike):
            summary["settings"][name] = Path(path).name
    return {name: _plain(value) for name, value in summary.items()}


def _plain(value: Any) -> Any:
    """`value` in the types of strict JSON, which has null for NaN and infinity."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
