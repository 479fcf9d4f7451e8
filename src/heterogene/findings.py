"""What an analysis found, as plain tables: all that the figures and the report are drawn from."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

PARTITIONS = ("cluster", "group", "subgroup")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Findings:
    """The tables of an analysis. Labels are numbered from 1, largest first.

    A table is None when its stage did not run. Tables with a row for each sample share one order.

    Attributes
    ----------
    summary
        What `summary.json` holds: counts, evidence, warnings, settings, versions and checksums.
    samples
        `sample`, then `cluster` and/or `group` and `subgroup`, each with `NAME_confidence`.
    genes
        `gene`, `selected`, `score`, `in_network`, and `effect_1`... in standard deviations.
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

    summary: dict[str, Any]
    samples: pd.DataFrame
    genes: pd.DataFrame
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
