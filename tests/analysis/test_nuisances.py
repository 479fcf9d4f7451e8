"""Batches, numeric nuisances and sex, from the clinical table to a saved model's prediction."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from heterogene import InputError, analyze, load
from heterogene.cli import main

N, P = 90, 200
SAMPLES = [f"patient{at}" for at in range(N)]
CLASSES = np.arange(N) % 2
STUDIES = np.array(["north", "south", "west"])[np.arange(N) // 30]
rng = np.random.default_rng(0)
NOISE = pd.DataFrame(rng.normal(8, 1, (N, P)), SAMPLES, [f"G{at}" for at in range(P)])
BIOLOGY = NOISE + np.outer(CLASSES, rng.choice([-2.5, 2.5], P) * (np.arange(P) < 40))
MERGED = BIOLOGY + rng.normal(0, 2, (3, P))[np.arange(N) // 30]
DOSE = rng.normal(50, 10, N)
CLINICAL = pd.DataFrame({"study": STUDIES, "kit": STUDIES, "rin": DOSE}, SAMPLES)


def cluster(values, clinical=None, **options):
    return analyze(values, clinical, network_method=None, jobs=1, **options)


def agreement(table, truth=CLASSES):
    return adjusted_rand_score(truth, table["cluster"])


@pytest.fixture(scope="module")
def corrected():
    return cluster(MERGED, CLINICAL)


def test_a_batch_that_explains_a_division_is_removed_and_named_first(corrected):
    assert agreement(corrected.samples) == 1
    assert "'study' explained a division" in corrected.summary["warnings"][0]
    assert "Adjusted for 'study'" in corrected.summary["preparation"][-1]


def test_no_adjust_keeps_the_raw_answer():
    raw = cluster(MERGED, CLINICAL, no_adjust=True)
    assert agreement(raw.samples) < 0.5
    pd.testing.assert_frame_equal(raw.samples, cluster(MERGED).samples)


def test_plates_of_one_study_move_together():
    plates = pd.DataFrame({"Plate": np.arange(N) // 5}, SAMPLES)
    assert agreement(cluster(MERGED, plates).samples) == 1


@pytest.mark.parametrize("plates", [1, 3])
def test_classes_that_were_processed_apart_survive(plates):
    batches = pd.DataFrame({"batch": np.arange(N) % (2 * plates)}, SAMPLES)
    result = cluster(BIOLOGY, batches)
    assert agreement(result.samples) == 1
    assert not result.model.preparation.adjustments
    assert "cannot be told apart" in result.summary["warnings"][0]


def test_a_batch_that_explains_nothing_changes_nothing():
    result = cluster(BIOLOGY, CLINICAL)
    assert not result.model.preparation.adjustments
    assert not any("study" in warning for warning in result.summary["warnings"])


def test_a_saved_model_adjusts_one_sample_as_it_did_the_cohort(corrected, tmp_path):
    corrected.save(tmp_path / "result")
    saved = load(tmp_path / "result")
    together = saved.predict(MERGED, clinical=CLINICAL)
    assert together["cluster"].tolist() == corrected.samples["cluster"].tolist()
    assert (together["flag"] == "ok").mean() > 0.95
    table = CLINICAL[70:71].rename(columns=str.upper).map(lambda cell: str(cell).upper())
    alone = saved.predict(MERGED[70:71], clinical=table)
    pd.testing.assert_frame_equal(alone, together[70:71].reset_index(drop=True))


@pytest.mark.parametrize("clinical", [None, CLINICAL[["rin"]], CLINICAL.assign(study="east")])
def test_samples_without_a_known_batch_get_no_confidence(corrected, clinical, caplog):
    table = corrected.predict(MERGED, clinical=clinical)
    assert set(table["flag"]) == {"unadjusted"}
    assert not table["cluster_confidence"].any()
    assert "adjusts for 'study'" in caplog.text


def test_adjust_removes_a_batch_and_a_number_of_any_name():
    values = MERGED + np.outer(DOSE - 50, rng.normal(0, 0.4, P))
    result = cluster(values, CLINICAL[["kit", "rin"]], adjust=["KIT", "rin"])
    assert agreement(result.samples) == 1
    assert agreement(result.predict(values, clinical=CLINICAL)) == 1


def test_adjust_removes_a_confounded_column_and_says_so():
    kinds = pd.DataFrame({"tissue": np.array(["lung", "gut"])[CLASSES]}, SAMPLES)
    result = cluster(BIOLOGY, kinds, adjust="tissue")
    assert result.summary["n_clusters"] == 1
    assert "biology included" in result.summary["warnings"][0]


def test_the_model_holds_nothing_of_a_batch_of_one():
    clinical = CLINICAL[["kit"]].copy()
    clinical.iloc[0] = SAMPLES[0]
    result = cluster(MERGED, clinical, adjust="kit")
    (step,) = result.model.preparation.adjustments
    assert (step.batches, len(step.shifts)) == (("north", "south", "west"), 3)
    assert "Not adjusted for 'kit'" in result.summary["warnings"][0]


@pytest.mark.parametrize(
    ("clinical", "options", "message"),
    [
        (None, {"adjust": "kit"}, "--adjust needs a table"),
        (CLINICAL, {"adjust": "lot"}, "no --adjust column 'lot'"),
        (CLINICAL.assign(kit="one"), {"adjust": "kit"}, "read as constant"),
        (CLINICAL, {"adjust": "kit", "no_adjust": True}, "contradict"),
        (CLINICAL, {"adjust": False}, "no_adjust=True"),
        (None, {"exclude_genes": list(NOISE.columns)}, "No gene is left"),
    ],
)
def test_refusals(clinical, options, message):
    with pytest.raises(InputError, match=message):
        cluster(BIOLOGY, clinical, **options)


def test_the_commands_replay_a_numbered_run_on_one_sample(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = pd.DataFrame({"run": np.arange(N) // 30 + 1}, SAMPLES).rename_axis("sample")
    MERGED.T.to_csv("all.csv"), runs.to_csv("runs.csv")
    MERGED[:1].T.to_csv("one.csv"), runs[:1].to_csv("run.csv")
    assert not main(
        [
            "cluster",
            "all.csv",
            "--clinical",
            "runs.csv",
            "--adjust",
            "run",
            "--jobs",
            "1",
            "--out",
            "r",
        ]
    )
    assert not main(["predict", "r", "one.csv", "--clinical", "run.csv", "--out", "one.tsv"])
    found, predicted = (pd.read_csv(name, sep="\t") for name in ("r/samples.tsv", "one.tsv"))
    assert agreement(found) == 1
    assert (predicted["cluster"][0], predicted["flag"][0]) == (found["cluster"][0], "ok")


def test_sex_genes_have_no_say_but_keep_their_rows():
    names = [
        "XIST",
        "RPS4Y1",
        "DDX3Y",
        "KDM5D",
        "UTY",
        "USP9Y",
        "EIF1AY",
        "ZFY",
        "PRKY",
        "TXLNGY",
        "NLGN4Y",
        "TTTY14",
    ]
    sex = np.arange(N) // 2 % 2
    values = NOISE.join(
        pd.DataFrame(NOISE.to_numpy()[::-1, :12] + 8 * sex[:, None], SAMPLES, names)
    )
    result = cluster(values)
    assert result.summary["n_clusters"] == 1
    assert not result.genes.set_index("gene").loc[names, "selected"].any()
    assert agreement(cluster(values, keep_sex_genes=True).samples, sex) == 1


def test_listed_genes_have_no_say():
    result = cluster(BIOLOGY, exclude_genes=[f"g{at}" for at in range(40)])
    assert result.summary["n_clusters"] == 1


def test_divisions_that_follow_purity_or_gaps_are_called_out():
    purity = pd.DataFrame({"Tumor.Purity": 0.3 + 0.3 * CLASSES + DOSE / 500}, SAMPLES)
    gaps = np.random.default_rng(1).random((N, P)) < 0.1 * CLASSES[:, None]
    said = " ".join(cluster(BIOLOGY.mask(gaps), purity).summary["warnings"])
    assert "closely follow purity" in said
    assert "closely follow missing values" in said


def test_normals_that_were_set_aside_are_no_second_sample_of_a_patient():
    patients = [f"TCGA-AA-{at:04}" for at in range(N)]
    ids = [f"{each}-01A" for each in patients] + [f"{each}-11A" for each in patients[:5]]
    values = pd.concat([BIOLOGY, NOISE[:5]]).set_axis(ids)
    clinical = pd.DataFrame({"age": DOSE}, patients)
    assert not any("patient" in each for each in cluster(values, clinical).summary["warnings"])
    assert "from 90 patients" in str(cluster(values, clinical, keep_normals=True).summary)


def test_real_classes_that_share_an_artefact_survive_their_own_batches(real_data):
    folder = real_data / "srbct"
    labels = pd.read_csv(folder / "samples.tsv", sep="\t", dtype=str, index_col="sample")["label"]
    result = cluster(folder / "expression.tsv.gz", labels.to_frame("batch"))
    assert not result.model.preparation.adjustments
    assert "cannot be told apart" in result.summary["warnings"][0]
