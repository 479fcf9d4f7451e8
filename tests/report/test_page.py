import re
from dataclasses import replace

import pytest

from heterogene import analyze
from heterogene.report import render_report
from heterogene.report.answer import answer
from tests.report.made_up import made_up

CLINICAL = ["Survival", "Clinical variables"]
NETWORKS = ["Groups and subgroups", "Networks"]


@pytest.mark.parametrize(
    ("stages", "clinical", "middle"),
    [
        (("cluster",), False, []),
        (("cluster",), True, CLINICAL),
        (("networks",), False, NETWORKS),
        (("networks",), True, NETWORKS + CLINICAL),
    ],
)
def test_each_command_has_its_sections(stages, clinical, middle):
    page = render_report(made_up(stages=stages, clinical=clinical))
    first = ["Evidence"] * ("cluster" in stages) + ["Samples", "Signal genes"]
    assert re.findall("<h2>(.*)</h2>", page) == [*first, *middle, "Methods"]
    assert page.index("A warning.") < page.index("<h2>")


def test_ten_thousand_samples_stay_under_20_mb():
    assert len(render_report(made_up(n=10_000, k=14, n_network_genes=200)).encode()) < 20e6


def test_a_real_cohort_shows_its_survival_difference_with_no_option(real_data):
    folder = real_data / "tcga_counts_4types"
    page = analyze(folder / "expression.tsv.gz", folder / "samples.tsv").report()
    assert page.index("Survival differs between the clusters") < page.index("<h2>")
    assert 'id="survival"' in page


def test_a_cohort_without_edges():
    findings = made_up(k=1)
    assert "support no edge" in render_report(replace(findings, edges=findings.edges[:0]))


def test_survival_known_for_one_subtype_only():
    findings = made_up(known=lambda labels: labels == 1)
    assert "too few events" in render_report(replace(findings, hazard_ratios=None))


@pytest.mark.parametrize(
    ("evidence", "k", "headline", "reason"),
    [
        ({}, None, "3 subtypes in 90 samples", "Every cluster comes back"),
        ({"stability": [0.9, 0.5, 0.9]}, None, "3 tentative subtypes", "Cluster 2 changes"),
        ({"p_value": None, "stability": None}, None, "3 clusters", "does not test"),
        ({"p_value": 0.4}, 3, "3 clusters in 90 samples, as requested", "arbitrary cuts"),
    ],
)
def test_the_answer_is_no_surer_than_the_evidence(evidence, k, headline, reason):
    findings = made_up(clinical=False)
    findings.summary["evidence"] |= evidence
    findings.summary["settings"]["k"] = k
    assert answer(findings).headline.startswith(headline)
    assert reason in answer(findings).certainty


def test_the_answer_without_subtypes():
    opening = answer(made_up(k=1))
    assert opening.headline == "No evidence of subtypes in 90 samples"
    assert list(opening.points) == ["Networks"]


def test_the_answer_gives_the_survival_difference():
    survival = answer(made_up(n=600)).points["Survival"]
    assert "Against cluster 1, the risk is higher in clusters 2 and 3" in survival
