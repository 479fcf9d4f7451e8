import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from heterogene import analyze, load
from heterogene.cohort import Cohort
from heterogene.description.gradients import find_gradients
from heterogene.report import render_report
from heterogene.report.answer import answer
from heterogene.subtypes import Level, SubtypeTree
from tests.report.made_up import made_up

CLINICAL = ["Survival", "Clinical variables"]
FORMAT_1 = Path(__file__).parents[1] / "analysis" / "stored" / "format-1"


@pytest.mark.parametrize(
    ("stages", "clinical", "middle"),
    [
        (("cluster",), False, []),
        (("cluster",), True, CLINICAL),
        (("networks",), False, ["Networks"]),
        (("networks",), True, ["Networks", *CLINICAL]),
    ],
)
def test_each_command_has_its_sections(stages, clinical, middle):
    page = render_report(made_up(stages=stages, clinical=clinical))
    first = ["The tree", *["Evidence"] * ("cluster" in stages), "Samples", "Signal genes"]
    assert re.findall("<h2>(.*)</h2>", page) == [*first, *middle, "Methods"]
    assert page.index("A warning.") < page.index('<p class="certainty">')


def test_ten_thousand_samples_stay_under_20_mb():
    assert len(render_report(made_up(n=10_000, k=14, n_network_genes=200)).encode()) < 20e6


def test_a_real_cohort_shows_its_survival_difference_with_no_option(real_data):
    folder = real_data / "tcga_counts_4types"
    page = analyze(folder / "expression.tsv.gz", folder / "samples.tsv").report()
    assert page.index("Survival differs between the clusters") < page.index("<h2>")
    assert 'id="survival"' in page


def test_an_adjustment_is_in_the_methods():
    found = made_up(n=40, k=2)
    clinical = found.annotations[["age"]]
    page = analyze(found.expression, clinical, adjust="age", network_method=None, jobs=1).report()
    assert "Adjusted for" in re.search("<p>We analysed.*", page)[0]


def test_a_cohort_without_edges():
    findings = made_up(k=1)
    assert "support no edge" in render_report(replace(findings, edges=findings.edges[:0]))


def test_survival_known_for_one_subtype_only():
    findings = made_up(known=lambda labels: labels == 1)
    assert "too few events" in render_report(replace(findings, hazard_ratios=None))


@pytest.mark.parametrize(
    ("shape", "headline", "reason"),
    [
        ({}, "3 distinct subtypes in 90 samples", "Every cluster comes back"),
        ({"stability": [0.9, 0.5, 0.9]}, "3 distinct subtypes in", "Cluster 2 changes"),
        (
            {"graded": (1, 2)},
            "2 distinct subtypes and 3 clusters",
            "1 and 2 are graded parts of one",
        ),
        ({"graded": (1, 2, 3)}, "No distinct subtypes: a gradient, cut into 3 graded", "No gap"),
        (
            {"graded": (1, 2), "k": 2, "stages": ("networks",)},
            "No distinct",
            "differ in their networks",
        ),
    ],
)
def test_the_answer_calls_no_slice_of_a_gradient_a_subtype(shape, headline, reason):
    opening = answer(made_up(clinical=False, **shape))
    assert opening.headline.startswith(headline)
    assert reason in opening.certainty


def test_clusters_that_were_asked_for_are_no_finding():
    findings = made_up(clinical=False, graded=(1, 2, 3))
    findings.summary["evidence"]["p_value"], findings.summary["settings"]["k"] = 0.4, 3
    assert answer(findings).headline == "3 clusters in 90 samples, as requested"
    assert "no distinct subtypes" in answer(findings).certainty
    assert "One population could give" in answer(findings).certainty


@pytest.mark.parametrize(
    ("settings", "headline"),
    [({"subgroups": "type"}, "as given"), ({"network_method": "published"}, "in 90 samples")],
)
def test_the_methods_credit_no_search_that_did_not_make_the_tree(settings, headline):
    findings = made_up(clinical=False)
    findings.summary["settings"] |= settings
    assert answer(findings).headline.endswith(headline)
    assert ("comes back" in answer(findings).certainty) == (headline != "as given")
    assert "SubtypeFinder" not in render_report(findings)


def with_tree(**levels):
    """Each level is given as the node of each of four leaves, and which nodes are distinct."""
    findings, built = made_up(n=80, k=4, stages=("cluster",), clinical=False), []
    for name, (nodes, distinct) in levels.items():
        labels = np.array(nodes)[findings.samples["cluster"] - 1]
        parent = built[-1].name if built else None
        built.append(Level(name, labels, np.ones(80), parent, distinct=np.array(distinct, bool)))
    tree = SubtypeTree(findings.subtypes.samples, tuple(built))
    gradients = find_gradients(Cohort.of(findings.expression), tree)
    return replace(
        findings,
        summary=findings.summary | {"n_distinct": tree.n_distinct},
        samples=tree.table(),
        tree=tree.node_table(),
        gradients=gradients.places,
        genes=findings.genes.assign(**gradients.correlations),
        markers=None,
        enrichment=None,
    )


def test_a_gap_inside_a_graded_cluster_counts():
    halves = ([0, 0, 1, 1], [0, 0])
    opening = answer(with_tree(group=halves, cluster=halves, subgroup=([1, 2, 0, 0], [0, 1, 1])))
    assert opening.headline == "2 distinct subtypes and 2 clusters in 80 samples"
    assert opening.certainty.startswith("Clusters 1 and 2 are graded, not")
    assert "cluster 1 holds subgroups 2 and 3 (distinct)" in opening.points["Subgroups"]
    assert "Groups" not in opening.points


def test_a_count_below_that_of_distinct_clusters_is_explained():
    leaves = ([0, 1, 2, 3], [1, 1, 1, 1])
    opening = answer(with_tree(group=([0, 0, 1, 1], [0, 0]), cluster=leaves, subgroup=leaves))
    assert opening.headline.startswith("3 distinct subtypes and 4 clusters")
    assert "graded groups, which count as one" in opening.certainty


def test_subgroups_of_one_cluster_are_the_answer():
    whole = ([0, 0, 0, 0], [0])
    findings = with_tree(group=whole, cluster=whole, subgroup=([0, 0, 1, 1], [1, 1]))
    assert answer(findings).headline == "2 distinct subtypes in 80 samples"
    assert "only the subgroups divide" in render_report(findings)


def test_levels_that_coincide_are_shown_once():
    findings = made_up(stages=("cluster",), clinical=False)
    assert "group 1 holds clusters 1 and 2" in answer(findings).points["Groups"]
    assert "Subgroup 1" not in render_report(findings)


def test_outliers_and_normal_tissue_are_in_the_answer():
    findings = made_up(clinical=False)
    findings.samples.loc[:2, "flag"] = "outlier"
    findings.summary["dropped"]["samples"] = {
        "a": "normal tissue",
        "b": "normal tissue",
        "c": "empty",
    }
    assert re.match(
        "Set aside 2 samples of normal .* 3 outliers", answer(findings).points["Samples"]
    )


def test_a_gradient_has_its_genes_and_qualifies_the_hazard_ratios():
    findings = made_up(n=600, graded=(1, 2))
    points, page = answer(findings).points, render_report(findings)
    rising, falling = (re.findall(r"g(\d+)", end) for end in points["Gradient"].split(";"))
    assert [{int(gene) % 3 + 1 for gene in end} for end in (rising, falling)] == [{2}, {1}]
    assert page.count("between clusters 1 and 2 is one along a gradient") == 2
    assert 'id="gradient-cluster-2"' in page


def test_a_result_of_format_1_claims_neither_gaps_nor_nesting():
    result = load(FORMAT_1 / "default")
    assert re.fullmatch(r"\d clusters in \d+ samples", answer(result).headline)
    assert "apart from the clusters" in answer(result).points["Subgroups"]
    assert "cuts of that one tree" not in result.report()


def test_the_answer_without_subtypes():
    opening = answer(made_up(k=1))
    assert opening.headline == "No evidence of subtypes in 90 samples"
    assert list(opening.points) == ["Networks"]


def test_the_answer_gives_the_survival_difference():
    survival = answer(made_up(n=600)).points["Survival"]
    assert "Against cluster 1, the risk is higher in clusters 2 and 3" in survival
