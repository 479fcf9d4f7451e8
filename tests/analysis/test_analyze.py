import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from benchmarks import awkward
from heterogene import HierarchicalGGM, InputError, analyze
from heterogene.networks import supported_panel_size


def test_the_planted_subtypes_genes_and_survival_are_found(result, cohort, training):
    truth = cohort.truth.loc[training.index]
    assert adjusted_rand_score(truth["subtype"], result.samples["cluster"]) == 1
    assert result.samples["cluster"].value_counts().index.tolist() == [1, 2, 3, 4]
    assert result.samples.groupby("subgroup")["group"].nunique().eq(1).all()
    planted = result.genes["gene"].isin(np.concatenate(list(cohort.gene_sets.values())))
    assert (
        result.genes.loc[result.genes["selected"], "gene"].isin(result.genes["gene"][planted]).all()
    )
    assert result.genes.loc[planted, "selected"].mean() > 0.8
    survival = result.clinical.query("partition == 'cluster' and test == 'log-rank'")
    assert survival["p_value"].item() < 0.01


def test_effects_are_standardised_differences_from_the_cohort(result, training):
    z = (training - training.mean()) / training.std(ddof=0)
    expected = z.groupby(result.samples["cluster"].to_numpy()).mean().T
    np.testing.assert_allclose(result.genes.filter(like="effect_"), expected, atol=1e-9)


def test_the_other_partitions_stay_and_k_picks_one(result, training):
    assert result.partitions["k4"].equals(result.samples["cluster"].rename("k4"))
    assert {1, 2, 3, 4} <= set(result.evidence["k"])
    two = analyze(training, k=2, network_method=None)
    assert two.samples["cluster"].tolist() == result.partitions["k2"].tolist()


@settings(max_examples=3)
@given(seed=st.integers(0, 1000))
def test_order_and_names_do_not_change_the_answer(result, cohort, training, seed):
    shuffled = training.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    genes = {gene: f"probe {number}" for number, gene in enumerate(shuffled.columns)}
    renamed = shuffled.rename(index=str.lower, columns=genes)
    other = analyze(renamed, network_genes=[genes[gene] for gene in cohort.pathway[:12]])
    samples = other.samples.set_index("sample").loc[training.index.str.lower()]
    for partition in ("cluster", "group", "subgroup"):
        assert adjusted_rand_score(samples[partition], result.samples[partition]) == 1
    selected = other.genes.set_index("gene")["selected"][training.columns.map(genes)]
    assert selected.tolist() == result.genes["selected"].tolist()


def test_a_small_matrix_is_all_in_the_network(training):
    assert analyze(training.iloc[:, :15], method=None).genes["in_network"].all()


def test_a_large_matrix_gives_a_panel_of_signal_genes_from_every_cluster(training):
    both, alone = analyze(training), analyze(training, method=None)
    panel = both.genes[both.genes["in_network"]]
    assert len(panel) == supported_panel_size(len(training))
    assert panel["selected"].all()
    assert (panel.filter(like="effect_").abs().max() > 1).all()
    assert alone.genes["in_network"].equals(both.genes["in_network"])
    assert "cluster" not in alone.samples


def test_noise_has_one_cluster_and_still_a_network():
    noise = analyze(np.random.default_rng(0).normal(size=(10, 10)))
    assert (noise.summary["n_clusters"], noise.summary["n_subgroups"]) == (1, 1)
    assert noise.edges is not None


def test_one_population_with_skewed_noise_is_not_flagged():
    X = np.random.default_rng(0).lognormal(0, 0.8, (40, 2000))
    assert (analyze(X, transform="none", network_method=None).samples["flag"] == "ok").mean() > 0.9


def test_known_groups_come_from_two_columns(cohort, training):
    table = cohort.truth.map(lambda label: f"type {label}")
    known = analyze(training, table, cohort.pathway[:8], groups="group", subgroups="subtype")
    names = np.array(known.summary["evidence"]["networks"]["known_subgroups"])
    assert names[known.samples["subgroup"] - 1].tolist() == table["subtype"][:120].tolist()
    assert known.summary["n_groups"] == 2
    with pytest.raises(InputError, match="no value for 1 sample: 'P001'"):
        analyze(training, table[1:], subgroups="subtype")


def test_a_fit_that_does_not_converge_is_in_the_summary(training, monkeypatch):
    fit = HierarchicalGGM.fit

    def stalling_fit(*arguments, **options):
        warnings.warn("Stopped at residual 0.5.", ConvergenceWarning, stacklevel=1)
        return fit(*arguments, **options)

    monkeypatch.setattr(HierarchicalGGM, "fit", stalling_fit)
    assert "Stopped at residual 0.5." in analyze(training.iloc[:, :5]).summary["warnings"]


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_anndata_goes_in_and_gets_the_answer_back(result, cohort, training, layout, tmp_path):
    anndata = pytest.importorskip("anndata")
    values = training.assign(constant=1.0)
    adata = anndata.AnnData(
        layout(values.to_numpy()),
        obs=cohort.clinical.loc[training.index],
        var=pd.DataFrame(index=values.columns),
    )
    found = analyze(adata, network_method=None)
    assert "age" in found.clinical["variable"].tolist()
    adata = adata[::-1].copy()
    found.annotate(adata)
    adata.write_h5ad(tmp_path / "annotated.h5ad")
    clusters = adata.obs.loc[training.index, "heterogene_cluster"]
    assert clusters.astype(int).tolist() == result.samples["cluster"].tolist()
    assert adata.var["heterogene_selected"].tolist() == [*result.genes["selected"], False]
    np.testing.assert_allclose(adata.var["heterogene_score"], [*result.genes["score"], np.nan])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kmeans"}, "one of auto"),
        ({"k": 0}, "--k must be"),
        ({"k": 2.5}, "--k must be"),
        ({"k": 500}, "500 clusters"),
        ({"seed": -1}, "--seed must be"),
        ({"jobs": 0}, "--jobs must be"),
        ({"edge_penalty": float("nan")}, "--edge-penalty must be"),
        ({"tuning": "gap"}, "does not apply"),
        ({"group_fusion": 1.0}, "published"),
        ({"time": "months"}, "--clinical"),
        ({"network_genes": ["GENE1", "TP53"]}, "Found 1 of 2"),
    ],
    ids=str,
)
def test_options_that_cannot_work_are_refused(training, options, message):
    with pytest.raises(InputError, match=message):
        analyze(training, **options)


@pytest.mark.parametrize("seed", range(len(awkward.FAULTS)))
def test_an_awkward_cohort_ends_in_a_valid_result_or_a_refusal(seed):
    trial = awkward.try_cohort(seed)
    assert trial["outcome"] in ("result", "refusal"), trial["detail"]


def test_an_estimators_name_for_an_option_is_translated():
    with pytest.raises(InputError, match="Did you mean 'k'"):
        analyze(np.eye(8), n_clusters=2)


def test_a_clinical_table_in_place_of_the_matrix_is_refused():
    ids = [f"P{i}" for i in range(12)]
    words = {name: list("xy") * 6 for name in ("sex", "stage", "site")}
    with pytest.raises(InputError, match="looks like a clinical table"):
        analyze(
            pd.DataFrame({"months": np.arange(12.0), "size": np.arange(12.0) % 5, **words}, ids)
        )
