"""The edges of one network, and what stands out in them."""

import pandas as pd

from heterogene.errors import InputError
from heterogene.findings import Findings
from heterogene.plots import style

PAIR = ["gene_a", "gene_b"]


def edges_of(findings: Findings, partition: str, level: int) -> pd.DataFrame:
    """A subgroup's or group's edges. A pair's class is the same in every network."""
    if partition == "cluster" or level not in style.labels_of(findings, partition):
        raise InputError(f"This result has no network for {partition} {level}.")
    edges = style.required(findings.edges, "networks")
    if partition == "subgroup":
        return edges[edges["subgroup"] == level]
    of_groups = style.required(findings.group_edges, "networks of groups")
    classes = edges.sort_values("q_value").drop_duplicates(PAIR)[[*PAIR, "class", "q_value"]]
    rows = of_groups.loc[of_groups["group"] == level, [*PAIR, "partial_correlation"]]
    return rows.merge(classes, on=PAIR, how="left").fillna({"class": "common"})


def hubs(edges: pd.DataFrame) -> pd.DataFrame:
    """Each connected gene's `degree` and `strength` (summed absolute weights), strongest first.

    Degree alone says little: networks that pool their evidence share most of their edges.
    """
    ends = edges.melt("partial_correlation", PAIR, value_name="gene")
    weights = ends["partial_correlation"].astype(float).abs().groupby(ends["gene"])
    return weights.agg(degree="size", strength="sum").sort_values("strength", ascending=False)


def differing(findings: Findings) -> pd.DataFrame:
    """The pairs that are not `common`, with their `class` and `q_value`, surest first."""
    edges = style.required(findings.edges, "networks")
    rows = edges[edges["class"] != "common"].sort_values("q_value", kind="stable")
    return rows.drop_duplicates(PAIR)[[*PAIR, "class", "q_value"]]
