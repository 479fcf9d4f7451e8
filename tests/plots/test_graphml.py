from xml.etree import ElementTree

import networkx as nx
import pytest

from heterogene.report import graphml_files
from tests.report.made_up import MARKUP, made_up


def test_names_weights_classes_and_layout_survive():
    findings = made_up(text=f"é{MARKUP}")
    graphs = {name: nx.parse_graphml(text) for name, text in graphml_files(findings).items()}
    assert sorted(graphs) == [
        *(f"group_{level}.graphml" for level in (1, 2)),
        *(f"subgroup_{level}.graphml" for level in (1, 2, 3)),
    ]
    edges, graph = findings.edges.query("subgroup == 2"), graphs["subgroup_2.graphml"]
    assert graph.number_of_edges() == len(edges)
    for edge in edges.to_dict("records"):
        saved = graph.edges[edge["gene_a"], edge["gene_b"]]
        assert saved["weight"] == pytest.approx(edge["partial_correlation"])
        assert saved["class"] == edge["class"]
    places = {tuple((g, n["x"], n["y"]) for g, n in each.nodes.items()) for each in graphs.values()}
    assert [len(genes) for genes in places] == [20]


def test_the_name_is_the_graphs_id_and_nothing_follows_the_genes_and_edges():
    for file, text in graphml_files(made_up()).items():
        graph = ElementTree.fromstring(text).find("{*}graph")
        assert f"{graph.get('id')}.graphml" == file
        assert {child.tag.partition("}")[2] for child in graph} == {"node", "edge"}


def test_a_control_character_in_a_name_leaves_valid_xml():
    text = graphml_files(made_up(k=1, text="\x01"))["group_1.graphml"]
    assert "\\x01g0" in nx.parse_graphml(text)


def test_no_networks_no_files():
    assert graphml_files(made_up(stages=("cluster",))) == {}
