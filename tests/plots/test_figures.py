import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from heterogene import plots
from heterogene.clustering import BiRClust
from heterogene.errors import InputError
from heterogene.plots import style
from heterogene.simulate import cluster_cohort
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


def test_the_tree_has_every_level():
    findings = made_up(n=120, k=6)
    findings.samples.insert(1, "level_1", 1 + (findings.samples["group"] > 2))
    boxes = {box.text: (box.x, box.y) for box in plots.tree(findings).layout.annotations}
    assert boxes["<b>Branch 1</b><br>80"] == (1, 1.5)
    assert boxes["<b>Group 3</b><br>40"] == (2, 4.5)
    assert boxes["<b>Subgroup 6</b><br>20"] == (3, 5)


def test_fourteen_clusters_have_their_own_colours():
    findings = made_up(n=140, k=14, clinical=False)
    for partition, count in (("cluster", 14), ("subgroup", 14), ("group", 7)):
        colours = {style.level_colour(findings, partition, k + 1) for k in range(count)}
        assert len(colours) == count


def test_thinning_keeps_a_rare_cluster():
    labels = np.repeat([1, 2], [50_000, 3])
    assert list(np.bincount(labels[style.thinned(labels, 700)])) == [0, 700, 3]


@pytest.mark.parametrize("draw", [plots.network, plots.tree, plots.survival, plots.hazard_ratios])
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
