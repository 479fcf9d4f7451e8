"""Findings of any shape, put together without fitting anything."""

import numpy as np
import pandas as pd

from heterogene.clinical import ClinicalOptions, compare_clinical
from heterogene.cohort import Cohort
from heterogene.core.genes import GeneStatistics
from heterogene.description.gradients import find_gradients
from heterogene.description.markers import enrichment, marker_genes
from heterogene.findings import Findings
from heterogene.subtypes import Level, SubtypeTree

# Markup for HTML, Plotly and MathJax, which must all be shown as typed.
MARKUP = '</script><b>&amp;"$x$%{y}'


def _edges(genes, n_subgroups, random):
    pairs = np.column_stack(np.triu_indices(len(genes), 1))
    pairs = pairs[random.choice(len(pairs), 2 * len(genes), replace=False)]
    kinds = np.full(len(pairs), "common", dtype=object)
    if n_subgroups > 1:
        kinds[:6] = ["group", "subgroup"] * 3
    table = pd.DataFrame(
        {
            "gene_a": genes[pairs[:, 0]],
            "gene_b": genes[pairs[:, 1]],
            "partial_correlation": random.uniform(-0.3, 0.5, len(pairs)),
            "class": kinds,
            "q_value": np.where(kinds == "common", 0.6, 0.004),
        }
    )
    return pd.concat(
        [table.drop(index=k).assign(subgroup=k + 1) for k in range(n_subgroups)], ignore_index=True
    )


def made_up(
    n=90,
    k=3,
    stages=("cluster", "networks"),
    clinical=True,
    text="",
    n_network_genes=20,
    known=None,
    graded=(),
    stability=0.95,
):
    """`text` starts every name and value that a user could have typed.

    `known(labels)` picks the samples that have clinical data. Each group holds two clusters, of
    which those in `graded` have no gap to their siblings.
    """
    random = np.random.default_rng(0)
    labels = np.arange(n) % k + 1
    ids = pd.Index([f"{text}s{i}" for i in range(n)], name="sample")
    genes = pd.Index([f"{text}g{j}" for j in range(max(60, n_network_genes))])
    shifts = 2.5 * (np.arange(len(genes)) % k + 1 == labels[:, None])
    expression = pd.DataFrame(random.normal(size=shifts.shape) + shifts, ids, genes)
    angle = 2 * np.pi * labels / k
    lead = "cluster" if "cluster" in stages else "subgroup"
    distinct = ~np.isin(np.arange(1, k + 1), graded) & (k > 1)
    apart = np.full((k + 1) // 2, distinct.any() and k > 2)
    confidence, stability = random.beta(12, 1, n), np.broadcast_to(stability, k)
    levels = [Level("group", (labels - 1) // 2, confidence, None, None, np.ones(len(apart)), apart)]
    for name in dict.fromkeys([lead, "subgroup"]):
        levels.append(
            Level(name, labels - 1, confidence, levels[-1].name, None, stability, distinct)
        )
    tree, tables = SubtypeTree(ids, tuple(levels)), {}
    gradients = find_gradients(Cohort.of(expression), tree)
    if "cluster" in stages:
        ks = np.arange(1, k + 4)
        tables["evidence"] = pd.DataFrame(
            {"k": ks, "support": 1 / (1 + abs(ks - k)), "stability": 1 / ks, "bic": ks}
        )
    if "networks" in stages:
        edges = _edges(genes[:n_network_genes], k, random)
        of_groups = edges[edges["subgroup"] % 2 == 1].assign(group=lambda e: e.subgroup // 2 + 1)
        tables["edges"] = edges
        tables["group_edges"] = of_groups[["group", "gene_a", "gene_b", "partial_correlation"]]
    table = pd.DataFrame(
        {
            "time": random.exponential(40 / labels**1.5).round(2),
            "event": (random.random(n) < 0.7).astype(int),
            f"{text}age": random.normal(50 + 5 * labels, 6).round(),
            f"{text}stage": [
                f"{text}{stage}" for stage in (labels + random.binomial(1, 0.2, n)) % 3
            ],
            f"{text}remark": ids,
        },
        ids,
    )
    if known:
        table.loc[~known(labels)] = np.nan
    options = ClinicalOptions(covariates=(f"{text}age",) * clinical)
    comparison = compare_clinical(tree, table if clinical else None, options)
    markers = marker_genes(GeneStatistics.of(expression.to_numpy(), labels - 1), expression.columns)
    summary = {
        "n_samples": n,
        "n_genes": len(genes),
        "n_distinct": tree.n_distinct,
        "n_selected_genes": 40,
        "n_clusters": k if "cluster" in stages else None,
        "n_subgroups": k if "networks" in stages else None,
        "n_groups": (k + 1) // 2 if "networks" in stages else None,
        "n_network_genes": n_network_genes,
        "warnings": [f"{text}A warning."],
        "notes": comparison.notes,
        "preparation": [f"{text}The values were left as they are."],
        "evidence": {
            "p_value": 0.002 if k > 1 else 0.4,
            "stability": stability.tolist(),
            "networks": {
                "panel": "every gene",
                "tree": [[level // 2 + 1 for level in range(k)], list(range(1, k + 1))],
            },
        },
        "settings": {"method": "auto", "network_method": "joint", "k": None, "seed": 0},
        "dropped": {"samples": {}, "genes": {}},
        "versions": {"heterogene": "0"},
        "inputs": {"expression": {"name": f"{text}cohort.tsv", "sha256": "0" * 64}},
    }
    return Findings(
        summary=summary,
        samples=tree.table(),
        tree=tree.node_table(),
        gradients=gradients.places,
        genes=pd.DataFrame(
            {"gene": genes, "in_network": np.arange(len(genes)) < n_network_genes}
            | gradients.correlations
        ),
        embedding=pd.DataFrame(
            random.normal(size=(n, 2)) + 6 * np.c_[np.cos(angle), np.sin(angle)],
            columns=["component_1", "component_2"],
        ),
        expression=expression,
        annotations=table if clinical else None,
        clinical=comparison.tests,
        survival_curves=comparison.curves,
        hazard_ratios=comparison.hazard_ratios,
        clinical_variables=comparison.variables,
        markers=markers,
        enrichment=enrichment(markers, {f"{text}set": genes[::k]}, genes),
        **tables,
    )
