"""The network stage: which genes it takes, the fit, and its tables."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from heterogene.analysis.clusters import Clusters
from heterogene.analysis.genes import strongest_genes
from heterogene.analysis.inputs import MIN_NETWORK_GENES, Inputs, Remarks
from heterogene.clinical.options import named_column
from heterogene.core.arrays import Floats, Ints
from heterogene.core.wording import counted, examples
from heterogene.errors import InputError
from heterogene.networks import HierarchicalGGM, supported_panel_size
from heterogene.networks.linalg import partial_correlations
from heterogene.settings import Settings, flag

MOST_GENES_WITHOUT_A_PANEL = 200
_PUBLISHED_ONLY = ("penalty", "init", "subgroup_fusion", "group_fusion")


@dataclass(frozen=True)
class Networks:
    """A fitted network model on the columns `genes`, with labels from 1 in its tables."""

    estimator: HierarchicalGGM
    genes: Ints
    edges: pd.DataFrame
    group_edges: pd.DataFrame
    summary: dict[str, Any]


def make_network_estimator(settings: Settings) -> HierarchicalGGM | None:
    if settings.network_method is None:
        return None
    if settings.network_method != "published":
        for name in settings.changed(_PUBLISHED_ONLY):
            raise InputError(f"{flag(name)} applies only to the published network method.")
    return HierarchicalGGM(
        settings.max_subgroups,
        method=settings.network_method,
        n_levels=settings.levels,
        nonparanormal=settings.nonparanormal,
        random_state=settings.seed,
        n_jobs=settings.jobs,
        **settings.changed((*_PUBLISHED_ONLY, "mean_penalty", "edge_penalty")),
    )


def known_labels(inputs: Inputs, settings: Settings) -> dict[str, Any]:
    """The `groups` and `subgroups` of `HierarchicalGGM.fit`, where options name their columns."""
    known = {}
    for level, name in settings.changed(("groups", "subgroups")).items():
        assert inputs.annotations is not None
        column = inputs.annotations[named_column(inputs.annotations, name, level)]
        if len(blank := column.index[column.isna()]):
            raise InputError(
                f"The column {name!r} has no value for {counted(len(blank), 'sample')}: "
                f"{examples(blank)}. Fill them in, or leave them out with --samples."
            )
        known[level] = column.to_numpy()
    return known


def find_networks(
    estimator: HierarchicalGGM,
    inputs: Inputs,
    clusters: Clusters,
    known: dict[str, Any],
    remarks: Remarks,
) -> Networks:
    values = inputs.prepared.values
    genes, panel = _panel(inputs, clusters)
    if len(genes) > (supported := supported_panel_size(len(values))):
        remarks.warnings.append(
            f"The networks have {len(genes)} genes, which is many for {len(values)} samples "
            f"(about {supported} are well supported): they will miss weak edges."
        )
    estimator.fit(values.iloc[:, genes].astype(float), starts=[clusters.estimator.labels_], **known)
    hierarchy = asdict(estimator.hierarchy_)
    if warning := hierarchy.pop("warning"):
        remarks.warnings.append(warning)
    summary = {
        "panel": panel,
        "group_of": estimator.group_of_ + 1,
        "subgroup_sizes": np.bincount(estimator.labels_),
        "n_levels": estimator.n_levels_,
        "tree": estimator.tree_ + 1,
        **hierarchy,
        "converged": estimator.converged_,
        "residual": estimator.residual_,
        "penalties": estimator.penalties_,
    }
    for level, given in known.items():
        labels = estimator.group_labels_ if level == "groups" else estimator.labels_
        summary[f"known_{level}"] = given[np.unique(labels, return_index=True)[1]]
    edges = estimator.edges_.assign(subgroup=estimator.edges_["subgroup"] + 1)
    group_edges = edge_list("group", estimator.group_precisions_, values.columns[genes])
    return Networks(estimator, genes, edges, group_edges, summary)


def _panel(inputs: Inputs, clusters: Clusters) -> tuple[Ints, str]:
    """The columns of the network's genes, and how they were chosen."""
    values = inputs.prepared.values
    n_samples, n_genes = values.shape
    if inputs.network_genes is not None:
        return values.columns.get_indexer(inputs.network_genes), "the genes that were given"
    if n_genes <= min(MOST_GENES_WITHOUT_A_PANEL, n_samples):
        return np.arange(n_genes), "every gene"
    size = max(supported_panel_size(n_samples), MIN_NETWORK_GENES)
    genes = strongest_genes(clusters.statistics, clusters.estimator.support_, size)
    has_signal = clusters.estimator.n_clusters_ > 1
    return genes, "the strongest signal genes" if has_signal else "the most variable genes"


def edge_list(level: str, precisions: Floats, names: pd.Index) -> pd.DataFrame:
    """The edges of a level's (K, p, p) precision matrices, which are numbered from 1."""
    group, a, b = np.nonzero(np.triu(precisions, 1))
    return pd.DataFrame(
        {
            level: group + 1,
            "gene_a": names[a],
            "gene_b": names[b],
            "partial_correlation": partial_correlations(precisions)[group, a, b],
        }
    )
