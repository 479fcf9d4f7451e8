"""The installed command, with default settings, on cohorts whose classes are known."""

import subprocess
import sysconfig
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from benchmarks.cohorts import expression_path, sample_table

COMMAND = Path(sysconfig.get_path("scripts"), "heterogene")

pytestmark = pytest.mark.usefixtures("real_data")


def heterogene(*arguments):
    subprocess.run([COMMAND, *arguments, "--quiet"], check=True)


def with_labels(path, cohort):
    found = pd.read_csv(path, sep="\t", dtype={"sample": str})
    return found.join(sample_table(cohort)["label"].replace("READ", "COAD"), on="sample")


def run(cohort, out, *options):
    heterogene("run", expression_path(cohort), "--out", out, *options)
    samples = with_labels(out / "samples.tsv", cohort)
    edges = pd.read_csv(out / "edges.tsv", sep="\t")
    assert set(edges["subgroup"]) == set(samples["subgroup"])
    return samples


def outside_the_majority(samples, partition):
    return len(samples) - pd.crosstab(samples[partition], samples["label"]).max(axis=1).sum()


@pytest.mark.parametrize(
    ("cohort", "counts", "errors"), [("leukemia", {2, 3}, 3), ("lymphoma", {3}, 2)]
)
def test_the_first_papers_cohorts(cohort, counts, errors, tmp_path):
    samples = run(cohort, tmp_path)
    assert samples["cluster"].nunique() in counts
    assert outside_the_majority(samples, "cluster") <= errors


def test_raw_counts_give_the_cancer_types_and_their_survival(real_data, tmp_path):
    cohort = "tcga_counts_4types"
    samples = run(cohort, tmp_path, "--clinical", real_data / cohort / "samples.tsv")
    assert adjusted_rand_score(samples["label"], samples["cluster"]) >= 0.95
    tests = pd.read_csv(tmp_path / "clinical.tsv", sep="\t")
    assert tests.query("partition == 'cluster' and test == 'log-rank'")["p_value"].item() < 0.05


def test_the_p53_pathway_separates_cancer_types(real_data, tmp_path):
    pathway = real_data / "genesets" / "hsa04115.tsv"
    samples = run("tcga_p53_6types", tmp_path, "--network-genes", pathway)
    assert outside_the_majority(samples, "subgroup") <= 0.05 * len(samples)


def test_held_out_samples_join_their_own_cancer_type(tmp_path):
    cohort = "tcga_counts_4types"
    ids = sample_table(cohort).index.to_series()
    training = ids.sample(frac=0.7, random_state=0)
    (tmp_path / "training.txt").write_text("\n".join(training))
    (tmp_path / "held_out.txt").write_text("\n".join(ids.drop(training)))
    trained = run(cohort, tmp_path / "result", "--samples", tmp_path / "training.txt")
    options = ["--samples", tmp_path / "held_out.txt", "--out", tmp_path / "new.tsv"]
    heterogene("predict", tmp_path / "result", expression_path(cohort), *options)
    new = with_labels(tmp_path / "new.tsv", cohort)
    cancer_type = pd.crosstab(trained["cluster"], trained["label"]).idxmax(axis=1)
    assert (new["cluster"].map(cancer_type) == new["label"]).mean() >= 0.95
    assert (new["flag"] == "ok").mean() >= 0.9
