"""The networks as GraphML, for Cytoscape, Gephi or igraph."""

import io
import re

import networkx as nx
import pandas as pd

from heterogene.findings import Findings
from heterogene.plots.networks import PAIR, edges_of, hubs, network_layout

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PIXELS_PER_GENE = 60


def _xml_name(gene: str) -> str:
    return _NOT_IN_XML.sub(lambda found: f"\\x{ord(found[0]):02x}", gene)


def _document(name: str, edges: pd.DataFrame, layout: pd.DataFrame) -> str:
    # Cytoscape names a network by its id. A `name` would come last, and rename an edge or gene.
    graph, degree = nx.Graph(id=name), hubs(edges)["degree"].to_dict()
    for gene, x, y in layout.itertuples():
        text = _xml_name(gene)
        # Cytoscape shows `name`, and Gephi `label`.
        graph.add_node(text, name=text, label=text, x=x, y=y, degree=degree.get(gene, 0))
    for a, b, weight, kind, q in edges[[*PAIR, "partial_correlation", "class", "q_value"]].values:
        attributes = {"weight": float(weight), "partial_correlation": float(weight), "class": kind}
        if pd.notna(q):
            attributes["q_value"] = float(q)
        graph.add_edge(_xml_name(a), _xml_name(b), **attributes)
    document = io.BytesIO()
    nx.write_graphml(graph, document)
    return document.getvalue().decode()


def graphml_files(findings: Findings) -> dict[str, str]:
    """The text of `group_N.graphml` and `subgroup_N.graphml`, by file name."""
    if findings.edges is None:
        return {}
    layout = network_layout(findings)
    layout = (layout * _PIXELS_PER_GENE * len(layout) ** 0.5).round(1)
    return {
        f"{partition}_{level}.graphml": _document(
            f"{partition}_{level}", edges_of(findings, partition, level), layout
        )
        for partition in ("group", "subgroup")
        for level in sorted(findings.samples[partition].unique())
    }
