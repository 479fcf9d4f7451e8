import hashlib
import io
import json
import os
import resource
import shlex
import subprocess
import sys

import pandas as pd
import pytest

from heterogene import read_expression, simulate
from heterogene.cli import actions, main


def heterogene(line):
    return main(shlex.split(line))


def table(path):
    return pd.read_csv(path, sep="\t")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert heterogene("simulate demo --out in") == 0
        options = "--clinical in/clinical.tsv --covariate age --gene-sets in/sets.gmt"
        options += " --network-genes in/sets.gmt --gene-set pathway"
        assert heterogene(f"run in/expression.tsv --out result {options}") == 0
    (folder / "empty.tsv").touch()
    (folder / "loop").symlink_to("loop")
    (folder / "first.txt").write_text("\n".join(table(folder / "in/truth.tsv")["sample"][:60]))
    return folder


@pytest.fixture(autouse=True)
def in_the_study(study, monkeypatch):
    monkeypatch.chdir(study)


def test_run_writes_the_result_folder(study):
    starts = {
        "samples": "sample cluster group subgroup cluster_confidence",
        "genes": "gene selected score effect_1",
        "edges": "subgroup gene_a gene_b partial_correlation class q_value",
        "clinical": "partition variable test statistic p_value q_value n",
    }
    for name, columns in starts.items():
        assert " ".join(table(f"result/{name}.tsv").columns).startswith(columns)
    summary = json.loads((study / "result/summary.json").read_text())
    counts = [summary[f"n_{name}"] for name in ("samples", "genes", "clusters", "subgroups")]
    assert counts == [300, 1000, 4, 4]
    checksum = hashlib.sha256((study / "in/expression.tsv").read_bytes()).hexdigest()
    assert summary["inputs"]["expression"] == {"name": "expression.tsv", "sha256": checksum}
    assert len(list(study.glob("result/networks/*.graphml"))) == summary["n_groups"] + 4
    assert "age" in set(table("result/hazard_ratios.tsv")["adjusted_for"])
    assert "subtype_1_markers" in set(table("result/enrichment.tsv")["gene_set"])


def test_predict_writes_the_columns_of_samples(capsys):
    assert heterogene("predict result in/new_samples.tsv --out new.tsv") == 0
    assert "100% of the model's genes" in capsys.readouterr().err
    assert list(table("new.tsv").columns) == list(table("result/samples.tsv").columns)
    assert table("new.tsv")["cluster"].tolist() == table("in/truth.tsv")["subtype"][300:].tolist()
    assert heterogene("predict result in/new_samples.tsv --out new.tsv") == 2
    assert heterogene("predict result in/new_samples.tsv --out new.tsv --force") == 0


@pytest.mark.parametrize("method", ["auto", "birclust", "mixed", "sparse-kmeans", "prclust"])
def test_cluster_runs_every_method(method, tmp_path):
    options = f"--method {method} --k 2 --samples first.txt"
    assert heterogene(f"cluster in/expression.tsv --out {tmp_path} {options}") == 0
    samples = table(tmp_path / "samples.tsv")
    levels = ["cluster", "group", "subgroup"]
    assert list(samples.columns) == [
        "sample",
        *levels,
        *(f"{n}_confidence" for n in levels),
        "flag",
    ]
    assert (len(samples), samples["cluster"].max()) == (60, 2)
    assert not (tmp_path / "edges.tsv").exists()


def test_cluster_gives_selection_frequencies(tmp_path):
    options = "--method birclust --selection-runs 3 --samples first.txt"
    assert heterogene(f"cluster in/expression.tsv --out {tmp_path} {options}") == 0
    frequency = table(tmp_path / "genes.tsv").groupby("selected")["selection_frequency"].mean()
    assert frequency[True] > 0.5 > frequency[False]


def test_networks_runs_the_published_method(tmp_path):
    options = "--method published --penalty scad --max-subgroups 3 --network-genes in/pathway.txt"
    assert heterogene(f"networks in/expression.tsv --out {tmp_path} {options}") == 0
    samples = table(tmp_path / "samples.tsv")
    assert list(samples.columns[:3]) == ["sample", "group", "subgroup"]
    assert set(table(tmp_path / "edges.tsv")["subgroup"]) == set(samples["subgroup"]) <= {1, 2, 3}


def test_a_third_level_is_found_and_predicted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert heterogene("simulate three_levels --out in") == 0
    assert heterogene("networks in/expression.tsv --out result --levels 3") == 0
    assert heterogene("predict result in/expression.tsv --out again.tsv") == 0
    levels = ["level_1", "group", "subgroup"]
    assert table("result/samples.tsv")[levels].max().tolist() == [2, 4, 6]
    assert table("again.tsv")[levels].equals(table("result/samples.tsv")[levels])


def test_inspect_says_how_a_file_is_read(capsys):
    assert heterogene("inspect in/expression.tsv") == 0
    said = capsys.readouterr().out
    for fact in ("samples in columns", "300 samples, 1000 genes", "log", "0 values"):
        assert fact in said


@pytest.mark.parametrize(
    ("design", "draw"),
    [("IIa", simulate.cluster_cohort), ("imbalanced", simulate.network_cohort)],
)
def test_simulate_writes_the_generators_cohort(design, draw, tmp_path):
    assert heterogene(f"simulate {design} --out {tmp_path} --seed 3") == 0
    cohort = draw(design, random_state=3)
    assert read_expression(tmp_path / "expression.tsv").to_numpy() == pytest.approx(
        cohort.X, abs=1e-6
    )
    assert table(tmp_path / "truth.tsv").iloc[:, -1].tolist() == list(cohort.labels + 1)


def test_the_demo_is_silent_when_told_to_be(tmp_path, capsys):
    assert heterogene(f"demo --out {tmp_path} --quiet") == 0
    assert capsys.readouterr() == ("", "")
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert [summary[f"n_{name}s"] for name in ("cluster", "group", "subgroup")] == [4, 2, 4]


def test_a_terminal_gets_progress_bars(tmp_path, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    assert heterogene(f"cluster in/expression.tsv --samples first.txt --out {tmp_path}") == 0
    assert "━" in terminal.getvalue()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run absent.tsv --out refused", "absent.tsv"),
        ("run empty.tsv --out refused", "empty"),
        ("run in/expression.tsv", "--out"),
        ("run in/expression.tsv --out refused --k many", "--k"),
        ("run in/expression.tsv --out refused --k 0", "--k"),
        ("run in/expression.tsv --out refused --method other", "--method"),
        ("run in/expression.tsv --out refused --unknown", "--unknown"),
        ("run in/expression.tsv --out refused --encoding none", "none"),
        ("run in/expression.tsv --out refused --clinical in/clinical.tsv --time t", "'t'"),
        ("run in/expression.tsv --out refused --network-genes first.txt", "Found 0"),
        ("run in/expression.tsv --out result", "--force"),
        ("run in/expression.tsv --out in --force", "not a heterogene result"),
        ("run in/expression.tsv --out empty.tsv/result", "is a file"),
        ("predict in in/new_samples.tsv --out refused", "not a heterogene result"),
        ("predict result in/new_samples.tsv --out in/clinical.tsv --force", "another name"),
        ("predict result in/new_samples.tsv --out refused.xlsx", ".csv"),
        ("predict result in/new_samples.tsv --out result/samples.tsv --force", "another name"),
        ("run loop --out refused", "symbolic links"),
        ("run in/expression.tsv --out loop", "symbolic links"),
        ("run in/expression.tsv --out loop/result --force", "symbolic links"),
        *(
            (f"run in/expression.tsv --out refused --{option} loop", "symbolic links")
            for option in ("clinical", "network-genes", "gene-sets", "gene-map", "samples")
        ),
        ("inspect loop/expression.tsv", "symbolic links"),
        ("predict loop in/new_samples.tsv --out refused", "symbolic links"),
        ("predict result in/new_samples.tsv --out loop --force", "symbolic links"),
        ("predict result in/new_samples.tsv --out loop/new.tsv", "symbolic links"),
        ("simulate Ia --out loop", "symbolic links"),
        ("run in/expression.tsv in/clinical.tsv --out refused", "--clinical"),
        ("simulate other --out refused", "imbalanced"),
        ("simulate Ia --out refused --scale literal", "--scale"),
        ("subtype", "subtype"),
    ],
)
def test_a_refusal_is_one_message_and_status_2(line, cause, study, capsys):
    assert heterogene(line) == 2
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)
    assert cause in err
    assert not (study / "refused").exists()


def test_ctrl_c_ends_without_a_traceback(monkeypatch, tmp_path):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(actions, "analyze", interrupted)
    assert heterogene(f"demo --out {tmp_path / 'out'}") == 130
    assert not list(tmp_path.iterdir())


def test_a_disk_that_fills_up_leaves_the_earlier_result(study):
    before = {file: file.read_bytes() for file in study.glob("result/*.*")}
    command = "-m heterogene cluster in/expression.tsv --samples first.txt --out result --force"
    done = subprocess.run(
        [sys.executable, *command.split()],
        # The report is the one file that does not fit.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2
    assert "Cannot write result" in done.stderr
    assert {file: file.read_bytes() for file in study.glob("result/*.*")} == before
    assert not list(study.rglob(".heterogene*"))


def test_help_imports_no_numerics():
    command = [sys.executable, "-X", "importtime", "-m", "heterogene", "run", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--network-genes" in done.stdout
    assert " numpy\n" not in done.stderr


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("run --help", 0, b"--network-genes"),
        ("inspect greek.tsv", 0, b"TNF\\u03b1"),
        ("inspect α.tsv", 2, b"\\u03b1.tsv"),
    ],
)
def test_output_in_an_encoding_that_lacks_a_letter(study, encoding, line, status, said):
    (study / "greek.tsv").write_bytes("gene\ta\tb\nTNFα\t1\t2\nIL6\t3\t4\n".encode())
    command = [sys.executable, "-m", "heterogene", *line.split()]
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run(command, env=environment, capture_output=True, check=False)
    assert done.returncode == status
    assert said in done.stdout + done.stderr
