import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from plotly.colors import hex_to_rgb
from scipy.spatial.distance import pdist

from heterogene import plots
from heterogene.clustering import BiRClust
from heterogene.errors import InputError
from heterogene.plots import style
from heterogene.simulate import cluster_cohort
from heterogene.subtypes import Level
from tests.report.made_up import MARKUP, made_up


@pytest.mark.skipif(shutil.which("chromium") is None, reason="needs chromium on PATH")
def test_a_figure_is_saved_as_svg_with_its_text(tmp_path):
    plots.save(plots.clinical_variable(made_up(text=MARKUP), f"{MARKUP}age"), tmp_path / "age.svg")
    assert f"{MARKUP}age" in ElementTree.parse(tmp_path / "age.svg").getroot().itertext()


def test_numbers_at_risk_count_the_samples_still_followed():
    findings = made_up()
    [row, *_] = plots.survival(findings).select_traces({"mode": "text"})
    times = findings.annotations["time"].to_numpy()[findings.samples["cluster"] == 1]
    assert list(row.text) == [str((times >= time).sum()) for time in row.x]


def test_the_heat_map_keeps_names_with_their_rows():
    findings = made_up()
    figure = plots.heat_map(findings)
    gene = findings.expression[figure.layout.yaxis.ticktext[5]]
    order = np.argsort(findings.samples["cluster"], kind="stable")
    assert_allclose(figure.data[0].z[5], ((gene - gene.mean()) / gene.std()).iloc[order], atol=1e-6)


def test_the_parted_map_finds_subtypes_behind_larger_components():
    findings = made_up()
    noise = np.random.default_rng(0).normal(scale=8, size=(90, 2))
    embedding = pd.DataFrame(np.c_[noise, findings.embedding]).add_prefix("component_")
    figure = plots.sample_map(replace(findings, embedding=embedding), parted=True)
    assert pdist([(badge.x, badge.y) for badge in figure.layout.annotations]).min() > 8


def test_the_solution_path_draws_each_centroid():
    cohort = cluster_cohort("Ia")
    path = BiRClust().fit(cohort.X).solution_path(cohort.X)
    figure = plots.solution_path(path, n_genes=2)
    assert len(figure.data) == 2 * path.centres.shape[1] + 2
    assert_allclose(figure.data[1].y, path.centres[:, 1, 0])
    assert_allclose(figure.data[-2].y, path.n_clusters)


def test_networks_share_a_layout_in_which_no_gene_hides_another():
    findings = made_up()
    first, second = (plots.network(findings, level).data[-1] for level in (1, 2))
    assert_allclose([first.x, first.y], [second.x, second.y])
    assert len({*zip(first.x.round(1), first.y.round(1), strict=True)}) == 20


def test_the_tree_has_every_level_once_and_dashes_the_graded_divisions():
    findings = made_up(n=120, k=6, graded=(1, 2), stages=("cluster",))
    group, *finer = findings.subtypes.levels
    top = Level("level_1", group.labels // 2, group.confidence, distinct=np.array([True, True]))
    tree = replace(findings.subtypes, levels=(top, replace(group, parent="level_1"), *finer))
    figure = plots.tree(replace(findings, samples=tree.table(), tree=tree.node_table()))
    boxes = {box.text: (box.x, box.y) for box in figure.layout.annotations}
    assert len(boxes) == 1 + 2 + 3 + 6
    assert boxes["<b>Level-1 node 1</b> distinct<br>80 samples"] == (1, 1.5)
    assert boxes["<b>Group 3</b><br>40 samples, stability 1.00"] == (2, 4.5)
    assert boxes["<b>Cluster 2</b> graded<br>20 samples, stability 0.95"] == (3, 1)
    [dashed] = (line for line in figure.data if line.line.dash)
    assert {y for x, y in zip(dashed.x, dashed.y, strict=True) if x == 3} == {0, 1}


def test_the_evidence_peaks_at_the_chosen_number():
    figure = plots.evidence(made_up(k=4))
    support, stability = figure.data
    assert support.x[np.argmax(support.y)] == figure.layout.shapes[0].x0 == 4
    assert_allclose(stability.y, 1 / np.arange(1, 8))


def test_a_gradient_counts_each_of_its_samples_under_its_label():
    first, second = plots.gradient(made_up(graded=(1, 2))).data
    assert (first.name, first.y.sum(), second.y.sum()) == ("Cluster 1", 30, 30)
    assert first.x @ first.y < 0 < second.x @ second.y


def test_colours_follow_the_tree():
    findings = made_up(n=130, k=13, clinical=False)
    clusters, subgroups, groups = (
        [style.level_colour(findings, partition, k + 1) for k in range(count)]
        for partition, count in (("cluster", 13), ("subgroup", 13), ("group", 7))
    )
    assert subgroups == clusters
    assert groups[6] == clusters[12]
    assert len({*clusters, *groups}) == 13 + 6
    assert_allclose(hex_to_rgb(groups[1]), 0.6 * np.array(hex_to_rgb(clusters[2])), atol=1)


def test_thinning_keeps_a_rare_cluster():
    labels = np.repeat([1, 2], [50_000, 3])
    assert list(np.bincount(labels[style.thinned(labels, 700)])) == [0, 700, 3]


@pytest.mark.parametrize(
    "draw", [plots.network, plots.gradient, plots.survival, plots.hazard_ratios]
)
def test_a_figure_that_the_result_lacks_is_refused(draw):
    with pytest.raises(InputError, match="This result"):
        draw(made_up(stages=("cluster",), clinical=False))


def test_a_browser_that_fails_to_start_is_named(tmp_path, monkeypatch):
    (tmp_path / "browser").write_text("#!/bin/sh\nsleep 1\nexit 1\n")
    (tmp_path / "browser").chmod(0o755)
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "browser"))
    with pytest.raises(InputError, match="BROWSER_PATH"):
        plots.save(plots.tree(made_up()), tmp_path / "tree.svg")
    assert not (tmp_path / "tree.svg").exists()
