import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heterogene import InputError, analyze

LABELS = ["cluster", "group", "subgroup"]
CONFIDENCES = [f"{name}_confidence" for name in LABELS]


def subtype_of_cluster(result, cohort):
    truth = cohort.truth.loc[result.samples["sample"], "subtype"].to_numpy()
    return pd.crosstab(result.samples["cluster"], truth).idxmax(axis=1)


def test_new_samples_join_their_own_subtype(result, cohort, new_samples):
    predicted = result.predict(new_samples)
    assert list(predicted.columns) == list(result.samples.columns)
    found = predicted["cluster"].map(subtype_of_cluster(result, cohort))
    assert found.tolist() == cohort.truth.loc[new_samples.index, "subtype"].tolist()
    assert (predicted["flag"] == "ok").mean() >= 0.95
    assert predicted["cluster_confidence"].median() > 0.9


@given(row=st.integers(0, 39))
def test_a_sample_gets_the_same_answer_alone_as_in_a_batch(result, new_samples, row):
    gapped = new_samples.mask(np.random.default_rng(0).random(new_samples.shape) < 0.01)
    gapped.iloc[::5] *= 3
    alone = result.predict(gapped.iloc[[row]])
    in_batch = result.predict(gapped).iloc[[row]].reset_index(drop=True)
    pd.testing.assert_frame_equal(alone, in_batch)


def test_genes_are_matched_by_name(result, new_samples):
    shuffled = new_samples.sample(frac=1, axis=1, random_state=0).rename(columns=str.lower)
    pd.testing.assert_frame_equal(
        result.predict(shuffled.assign(unknown=7.0)), result.predict(new_samples)
    )


def test_a_third_of_the_genes_can_be_missing(result, new_samples, caplog):
    predicted = result.predict(new_samples.sample(frac=2 / 3, axis=1, random_state=0))
    assert predicted["cluster"].equals(result.predict(new_samples)["cluster"])
    assert "Not found" in caplog.text


def test_too_few_genes_are_refused(result, new_samples):
    with pytest.raises(InputError, match=r"Found \d+ of \d+ genes"):
        result.predict(new_samples.iloc[:, ::4])


def test_a_mostly_empty_sample_is_flagged(result, new_samples):
    gapped = new_samples.copy()
    gapped.iloc[0, 20:] = np.nan
    first = result.predict(gapped).iloc[0]
    assert first["flag"] == "too_few_genes"
    assert not first[CONFIDENCES].any()


def test_subtypes_that_the_means_made_do_not_need_the_network_genes(result, cohort, new_samples):
    predicted = result.predict(new_samples.drop(columns=cohort.pathway[:9]))
    assert predicted[LABELS].equals(result.predict(new_samples)[LABELS])
    assert predicted["subgroup_confidence"].median() > 0.9


@pytest.mark.parametrize(
    "rescale",
    [np.exp2, lambda x: x * np.log(2), lambda x: x + 3, lambda x: (x - x.mean()) / x.std()],
    ids=["unlogged", "natural log", "shifted", "z-scores"],
)
def test_a_cohort_on_another_scale_gets_no_confidence(result, new_samples, rescale):
    predicted = result.predict(rescale(new_samples))
    assert set(predicted["flag"]) == {"other_scale"}
    assert not predicted[CONFIDENCES].to_numpy().any()


def test_a_subtype_that_was_never_seen_gets_no_confidence(cohort):
    unseen = cohort.truth["subtype"] == 4
    trained = analyze(cohort.expression[~unseen], network_method=None)
    predicted = trained.predict(cohort.expression[unseen])
    assert (predicted["flag"] != "ok").mean() >= 0.9
    assert not predicted.loc[predicted["flag"] != "ok", "cluster_confidence"].any()


def test_counts_are_prepared_as_the_training_cohort_was(cohort):
    rng = np.random.default_rng(0)
    depth = rng.uniform(0.5, 2, (len(cohort.expression), 1))
    counts = (np.exp2(cohort.expression) * depth).transform(rng.poisson)
    trained = analyze(counts[:120], network_method=None)
    predicted = trained.predict(counts[120:] * 3, transform="counts")
    found = predicted["cluster"].map(subtype_of_cluster(trained, cohort))
    assert found.tolist() == cohort.truth["subtype"][120:].tolist()
    assert (predicted["flag"] == "ok").mean() >= 0.9
    with pytest.raises(InputError, match="--transform counts"):
        trained.predict(counts[120:], transform="none")


def test_a_value_that_equals_the_training_mean_is_not_missing(result, training, caplog):
    average = training.mean().to_frame("P999").T
    average[:] = result.model.preparation.usual_scale.means
    exact, nearly = result.predict(average), result.predict(average + 1e-9)
    pd.testing.assert_frame_equal(exact, nearly, atol=1e-6)
    assert "missing" not in caplog.text


def test_normal_tissue_gets_no_confident_subtype_of_tumours(training, new_samples):
    tumours = training.set_axis([f"TCGA-AB-{at:04}-01A" for at in range(len(training))])
    new = new_samples[:2].set_axis(["TCGA-AB-9000-01A", "TCGA-AB-9000-11A"])
    predicted = analyze(tumours, network_method=None).predict(new)
    assert predicted["flag"].tolist() == ["ok", "normal_tissue"]
