"""What an analysis found, as plain tables: all that the figures and the report are drawn from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NotRequired, TypedDict

import pandas as pd

from heterogene.subtypes import SubtypeTree


class Checksum(TypedDict):
    name: str
    sha256: str


class NetworkEvidence(TypedDict):
    """`HierarchicalGGM`'s attributes and `HierarchyTest`'s, with labels from 1."""

    panel: str
    group_of: list[int]
    subgroup_sizes: list[int]
    n_levels: int
    tree: list[list[int]]
    p_value: float | None
    means_p_value: float | None
    networks_p_value: float | None
    supported_by: list[str]
    converged: bool
    residual: float | None
    penalties: dict[str, float]
    known_groups: NotRequired[list[Any]]
    known_subgroups: NotRequired[list[Any]]


class Evidence(TypedDict):
    p_value: float | None
    stability: list[float] | None
    by_k: list[dict[str, float | None]]
    search: NotRequired[str | None]
    cluster_sizes: NotRequired[list[int]]
    networks: NetworkEvidence | None


class Summary(TypedDict):
    """What `summary.json` holds. A count is None when its stage did not run."""

    format_version: int
    n_samples: int
    n_genes: int
    n_clusters: int | None
    n_groups: int | None
    n_subgroups: int | None
    n_distinct: NotRequired[int]
    n_selected_genes: int | None
    n_network_genes: int | None
    warnings: list[str]
    notes: list[str]
    preparation: list[str]
    evidence: Evidence
    settings: dict[str, Any]
    versions: dict[str, str]
    inputs: dict[str, Checksum]
    dropped: dict[str, dict[str, str]]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Findings:
    """The tables of an analysis. Labels are numbered from 1, largest first.

    A table is None when its stage did not run. Tables with a row for each sample share one order.

    Attributes
    ----------
    samples
        `sample`, then `cluster` and/or `group` and `subgroup`, each with `NAME_confidence`.
    genes
        `gene`, `selected`, `score`, `in_network`, and `effect_1`... in standard deviations;
        `gradient_LEVEL_ID` is the gene's correlation with that gradient.
    tree
        A row for each node: `level`, `id`, `parent`, `name`, `n`, `stability` and `separation`.
    gradients
        `sample`, and its `position` on the gradient towards the node `id` of a `level`. None if
        distinct divisions were not told from graded ones.
    evidence
        The evidence for each number of clusters, `k`.
    partitions
        `sample`, and the clusters for each number of them: `k1`, `k2`...
    embedding
        `sample`, and its place on the map: `component_1`, `component_2`...
    expression
        Prepared values of the strongest signal genes, strongest first, indexed by sample.
    edges
        `subgroup`, `gene_a`, `gene_b`, `partial_correlation`, `class` and `q_value`.
    group_edges
        `group`, `gene_a`, `gene_b` and `partial_correlation`.
    annotations
        The clinical table, indexed by sample.
    clinical
        `partition`, `variable`, `test`, `statistic`, `p_value`, `q_value` and `n`.
    survival_curves, hazard_ratios, clinical_variables
        Kaplan-Meier estimates, Cox models, and how each clinical column was read.
    markers, enrichment
        Each cluster's marker genes by effect size, and the gene sets that they fall in.
    """

    summary: Summary
    samples: pd.DataFrame
    genes: pd.DataFrame
    tree: pd.DataFrame | None = None
    gradients: pd.DataFrame | None = None
    evidence: pd.DataFrame | None = None
    partitions: pd.DataFrame | None = None
    embedding: pd.DataFrame | None = None
    expression: pd.DataFrame | None = None
    edges: pd.DataFrame | None = None
    group_edges: pd.DataFrame | None = None
    annotations: pd.DataFrame | None = None
    clinical: pd.DataFrame | None = None
    survival_curves: pd.DataFrame | None = None
    hazard_ratios: pd.DataFrame | None = None
    clinical_variables: pd.DataFrame | None = None
    markers: pd.DataFrame | None = None
    enrichment: pd.DataFrame | None = None

    @property
    def n_network_genes(self) -> int:
        return int(self.genes["in_network"].sum())

    @cached_property
    def subtypes(self) -> SubtypeTree:
        return SubtypeTree.from_tables(self.samples, self.tree)
