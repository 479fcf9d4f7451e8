"""Whoever makes the tree, every table and the saved model speak of it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks.null_cohorts import gradient_cohort, null_cohort
from heterogene import HierarchicalGGM, InputError, analyze, load, simulate
from heterogene.classifier import TreeClassifier
from heterogene.clustering.stage import find_clusters, make_clusterer
from heterogene.cohort import Cohort
from heterogene.grafting import ClassifiedTree
from heterogene.networks.division import divide_leaves
from heterogene.numerics.certainty import with_separation, with_stability
from heterogene.numerics.recurrence import Resample
from heterogene.settings import Settings
from heterogene.subtypes import Level, SubtypeTree

LEVELS = ["group", "cluster", "subgroup"]


def check_tree(result, values, folder, agreement=1.0):
    """The levels nest, the tables agree, and the saved model gives the samples their labels."""
    samples, levels = result.samples, result.tree["level"].unique().tolist()
    for parent, level in zip([None, *levels], levels, strict=False):
        nodes = result.tree[result.tree["level"] == level].set_index("id")
        assert nodes["n"].to_dict() == samples[level].value_counts().to_dict()
        assert nodes["stability"].between(0, 1).all()
        if parent:
            assert samples[level].map(nodes["parent"]).tolist() == samples[parent].tolist()
    if result.edges is not None:
        assert set(result.edges["subgroup"]) == set(samples["subgroup"])
        assert set(result.group_edges["group"]) == set(samples["group"])
        group_of = samples.groupby("subgroup")["group"].first().tolist()
        assert result.summary["evidence"]["networks"]["group_of"] == group_of
    result.save(folder)
    predicted = load(folder).predict(values)
    assert list(predicted.columns) == list(samples.columns)
    assert (predicted[levels] == samples[levels]).all(axis=1).mean() >= agreement


@pytest.fixture(scope="module")
def rewired():
    """Two classes far apart, of which the larger is two that differ only in their networks."""
    cohort = simulate.network_cohort("network_only", size_factor=0.6)
    X = cohort.X + 3 * np.outer(cohort.labels == 2, np.arange(50) % 3 - 1)
    values = pd.DataFrame(X).rename(index="S{}".format, columns="G{}".format)
    return values, cohort.labels, analyze(values, transform="none")


def test_the_networks_divide_a_leaf_that_the_means_cannot(rewired, tmp_path):
    values, truth, result = rewired
    clustered = analyze(values, transform="none", network_method=None)
    pd.testing.assert_frame_equal(result.samples[LEVELS[:2]], clustered.samples[LEVELS[:2]])
    assert (clustered.summary["n_subgroups"], result.summary["n_subgroups"]) == (2, 3)
    assert adjusted_rand_score(truth, result.samples["subgroup"]) >= 0.9
    check_tree(result, values, tmp_path / "result")


def test_each_subgroup_has_the_network_of_its_own_samples(rewired):
    values, _, result = rewired
    differing = result.edges[result.edges["class"] != "common"]
    own = {}
    for subgroup, members in values.groupby(result.samples["subgroup"].to_numpy()):
        precision = np.linalg.inv(members.corr())
        scale = np.sqrt(precision.diagonal())
        own[subgroup] = pd.DataFrame(-precision / np.outer(scale, scale), *[values.columns] * 2)
    for subgroup, edges in differing.groupby("subgroup"):
        pairs = list(zip(edges["gene_a"], edges["gene_b"], strict=True))
        errors = {
            k: np.abs([network.loc[pair] for pair in pairs] - edges["partial_correlation"]).mean()
            for k, network in own.items()
        }
        assert min(errors, key=errors.get) == subgroup


def test_without_its_genes_a_network_division_is_not_confident(rewired):
    values, truth, result = rewired
    gapped = values.copy()
    gapped.iloc[:, 20:] = np.nan
    cohort = Cohort(gapped.fillna(values.mean()).to_numpy(), values.index, values.columns)
    tree = result.model.classify(replace(cohort, missing=gapped.isna().to_numpy()))
    assert tree["subgroup"].confidence[truth < 2].max() < 0.6
    assert np.median(tree["cluster"].confidence) > 0.9


def undivided(X):
    cohort = Cohort.of(pd.DataFrame(X))
    one = np.zeros(len(X), np.int64)
    level = Level("subgroup", one, np.ones(len(X)), None, None, np.ones(1), np.zeros(1, bool))
    classifier = TreeClassifier((), ("subgroup",), np.zeros((1, 1), np.int64))
    return cohort, ClassifiedTree(SubtypeTree(cohort.samples, (level,)), classifier)


@pytest.mark.parametrize(
    ("draw", "kind"),
    [
        (null_cohort, "skewed noise"),
        (null_cohort, "heavy-tailed factors"),
        (gradient_cohort, "floored genes"),
        (gradient_cohort, "stages"),
        (gradient_cohort, "dropouts"),
        (gradient_cohort, "missing when low"),
    ],
)
def test_the_networks_do_not_slice_one_population(draw, kind):
    X = draw(kind, 150, 0)
    genes = np.argsort(-X.var(axis=0))[:37]
    assert divide_leaves(*undivided(X), genes, HierarchicalGGM()).tree.lead.n_nodes == 1


def test_one_gene_that_is_on_or_off_makes_no_subgroup():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4)) @ rng.normal(size=(4, 40)) + rng.normal(size=(200, 40))
    X[::2, 0] += 30
    assert divide_leaves(*undivided(X), np.arange(40), HierarchicalGGM()).tree.lead.n_nodes == 1


def test_a_division_that_half_the_resamples_miss_is_not_certain():
    labels, rows = np.arange(20) % 2, np.arange(20)
    resamples = [Resample.of(rows, [labels]), Resample.of(rows, [0 * labels])]
    level = with_stability(Level("subgroup", labels, np.ones(20)), resamples)
    np.testing.assert_allclose(level.stability, 0.75)
    np.testing.assert_allclose(level.confidence, 0.75)


def test_a_gap_between_two_sliced_classes_still_counts():
    X = np.random.default_rng(0).normal(size=(300, 2))
    X[:150, 0] += 12
    level = Level("cluster", 2 * (X[:, 0] > 6) + (X[:, 1] > 0), np.ones(300))
    tree = with_separation(SubtypeTree(pd.RangeIndex(300), (level,)), X)
    assert not tree.lead.distinct.any()
    assert tree.n_distinct == 2


def test_networks_alone_have_their_own_measured_tree(cohort, training, tmp_path):
    result = analyze(training, network_genes=cohort.pathway[:12], method=None)
    assert result.tree["level"].unique().tolist() == ["group", "subgroup"]
    stability = result.tree.query("level == 'subgroup'").set_index("id")["stability"]
    assert (
        result.samples["subgroup_confidence"] <= result.samples["subgroup"].map(stability)
    ).all()
    check_tree(result, training, tmp_path / "result")


@pytest.mark.parametrize(
    "options",
    [
        {"method": "sparse-kmeans", "k": 4},
        {"method": "birclust", "k": 4},
        {"network_method": "published", "max_subgroups": 4},
    ],
    ids=str,
)
def test_a_named_method_makes_the_tree(cohort, training, options, tmp_path):
    result = analyze(training, network_genes=cohort.pathway[:8], **options)
    assert result.samples["cluster"].equals(result.samples["subgroup"])
    assert result.summary["n_clusters"] > 1
    check_tree(result, training, tmp_path / "result", agreement=0.97)


def test_the_slices_that_a_named_method_cuts_from_noise_are_unstable_and_graded():
    noise = np.random.default_rng(0).normal(size=(80, 200))
    result = analyze(noise, method="sparse-kmeans", k=3, network_method=None, transform="none")
    assert result.tree["stability"].max() < 0.7
    assert result.samples["cluster_confidence"].max() < 0.7
    assert result.summary["n_distinct"] == 1


@pytest.mark.parametrize("dissimilarity", ["euclidean", "correlation"])
def test_excluded_genes_have_no_say_in_a_named_method(dissimilarity):
    X, rows = np.random.default_rng(0).normal(size=(60, 80)), np.arange(60)
    X[rows % 2 == 0, :10] += 6
    X[rows < 30, 70:] += 3
    settings = Settings(method="sparse-kmeans", k=2, dissimilarity=dissimilarity)
    excluded = np.arange(80) < 10
    found = find_clusters(Cohort.of(pd.DataFrame(X)), make_clusterer(settings), settings, excluded)
    assert adjusted_rand_score(rows < 30, found.tree.lead.labels) == 1
    assert not found.signature.selected[excluded].any()
    assert found.classifier.predict(X).tolist() == found.tree.lead.labels.tolist()


@pytest.mark.parametrize("given", [("groups",), ("subgroups",), ("groups", "subgroups")], ids=str)
def test_known_labels_fix_their_levels(cohort, training, given, tmp_path):
    table = cohort.truth.loc[training.index].map("type {}".format)
    columns = {"groups": "group", "subgroups": "subtype"}
    result = analyze(
        training, table, cohort.pathway[:12], **{name: columns[name] for name in given}
    )
    for option in given:
        names = result.tree[result.tree["level"] == option[:-1]].set_index("id")["name"]
        assert result.samples[option[:-1]].map(names).tolist() == table[columns[option]].tolist()
    assert adjusted_rand_score(table["subtype"], result.samples["cluster"]) == 1
    check_tree(result, training, tmp_path / "result", agreement=0.9)


def test_numbers_keep_their_spelling_as_names(cohort, training):
    result = analyze(training, cohort.truth, subgroups="subtype", network_method=None)
    assert set(result.tree.query("level == 'subgroup'")["name"]) == {"1", "2", "3", "4"}


def test_k_counts_the_clusters_of_all_known_groups(cohort, training):
    options = {"clinical": cohort.truth, "groups": "group", "network_method": None}
    assert analyze(training, k=3, **options).summary["n_clusters"] == 3
    with pytest.raises(InputError, match="at least the number of --groups, 2"):
        analyze(training, k=1, **options)


def test_groups_that_the_genes_do_not_show_are_not_predicted_confidently(training, new_samples):
    coins = pd.DataFrame({"arm": np.random.default_rng(0).choice(["A", "B"], 120)}, training.index)
    coins.iloc[0] = "C"
    result = analyze(training, coins, groups="arm", network_method=None)
    assert result.predict(new_samples)["group_confidence"].max() < 0.8


def test_levels_adds_coarser_ones(tmp_path):
    cohort = simulate.network_cohort("three_levels", size_factor=0.15, n_genes=40)
    values = pd.DataFrame(cohort.X).rename(index="S{}".format, columns="G{}".format)
    table = pd.DataFrame({"kind": cohort.group_labels}, values.index).map("kind {}".format)
    result = analyze(values, table, groups="kind", levels="auto", transform="none")
    assert adjusted_rand_score(cohort.tree[0, cohort.labels], result.samples["level_1"]) == 1
    check_tree(result, values, tmp_path / "result", agreement=0.97)


@pytest.mark.parametrize(
    "damage",
    [
        lambda c: replace(c, divisions=c.divisions[:-1]),
        lambda c: replace(c, divisions=(*c.divisions[:-1], replace(c.divisions[-1], leaf=-1))),
        lambda c: replace(c, levels=c.levels[::-1]),
        lambda c: replace(c, levels=c.levels[1:]),
        lambda c: replace(c, nodes=c.nodes[::-1]),
        lambda c: replace(c, nodes=np.vstack([np.roll(c.nodes[0], 1), c.nodes[1:]])),
    ],
    ids=["a division", "a leaf", "the order", "a level", "the nodes", "the nesting"],
)
def test_a_classifier_whose_parts_do_not_fit_is_refused(rewired, damage, tmp_path):
    result = rewired[2]
    model = replace(result.model, classifier=damage(result.model.classifier))
    replace(result, model=model).save(tmp_path / "result")
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path / "result")
