import hashlib
import json
import shutil
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from heterogene import InputError, analyze, load
from heterogene.findings import Findings
from heterogene.store import archive, load_model
from heterogene.store.fields import Context, Genes, Record

STORED = Path(__file__).parent / "stored"
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =1", "a\r=1"]
OTHER_TEXT = ["'=quoted", "007", "1e5", "NA", "true", "tab\there", 'say "hi"', "β <b>&"]


def assert_same_findings(a, b):
    for field in fields(Findings):
        first, second = getattr(a, field.name), getattr(b, field.name)
        if isinstance(first, pd.DataFrame):
            pd.testing.assert_frame_equal(
                first, second, check_exact=True, check_column_type=False, obj=field.name
            )
        else:
            assert first == second


@pytest.fixture(scope="module")
def saved(result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "result"
    result.save(folder)
    return folder


def test_a_result_loads_whole(result, saved, new_samples):
    loaded = load(saved)
    assert_same_findings(result, loaded)
    assert loaded.report().encode() == (saved / "report.html").read_bytes()
    pd.testing.assert_frame_equal(loaded.predict(new_samples), result.predict(new_samples))


@pytest.mark.parametrize(
    "options",
    [
        {"method": "birclust", "network_method": None},
        {"method": None, "nonparanormal": True},
        {"k": 1, "max_subgroups": 1},
    ],
    ids=str,
)
def test_every_kind_of_model_predicts_the_same_once_loaded(
    cohort, training, new_samples, options, tmp_path
):
    fitted = analyze(training, network_genes=cohort.pathway[:8], **options)
    fitted.save(tmp_path)
    pd.testing.assert_frame_equal(load(tmp_path).predict(new_samples), fitted.predict(new_samples))


def test_the_folder_holds_no_pickle_and_only_strict_json(saved):
    for file in saved.glob("*.npz"):
        with np.load(file, allow_pickle=False) as arrays:
            assert all(array.dtype != object for array in arrays.values())
    for file in saved.glob("*.json"):
        json.loads(file.read_text(), parse_constant=pytest.fail)


def test_the_model_names_no_sample(result, saved):
    assert result.samples["sample"][0] not in (saved / "model.json").read_text()


def test_users_text_stays_text_and_loads_back_exactly(cohort, training, tmp_path):
    names = FORMULAS + OTHER_TEXT
    samples = dict(zip(training.index, names, strict=False))
    genes = dict(zip(training.columns, names, strict=False))
    clinical = cohort.clinical.rename(index=samples, columns={"age": "=age"})
    renamed = analyze(training.rename(index=samples, columns=genes), clinical, names[:4])
    renamed.save(tmp_path)
    for file in tmp_path.glob("*.tsv"):
        table = pd.read_csv(file, sep="\t", keep_default_na=False, na_values=[""])
        assert len(table) == len(getattr(renamed, file.stem))
        text = table.select_dtypes(exclude=["number", "bool"]).stack().astype(str)
        assert not text.str.match(r"\s*[=+\-@]").any(), file.name
    written = pd.read_csv(tmp_path / "samples.tsv", sep="\t", keep_default_na=False)["sample"]
    assert written[0] == "'=1+1"
    assert set(OTHER_TEXT) <= set(written)
    assert_same_findings(renamed, load(tmp_path))


def test_every_format_version_has_a_stored_result():
    versions = {f"format-{version + 1}" for version in range(archive.FORMAT_VERSION)}
    assert {file.parts[-3] for file in STORED.glob("*/*/model.json")} == versions


@pytest.mark.parametrize(
    "folder", sorted(STORED.glob("*/*/")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_stored_results_load_whole_and_predict_as_they_did(folder, tmp_path):
    stored = load(folder)
    pd.testing.assert_frame_equal(
        stored.predict(folder / "new_samples.tsv"),
        pd.read_csv(folder / "predicted.tsv", sep="\t"),
        check_dtype=False,
        atol=1e-6,
    )
    pd.testing.assert_frame_equal(
        stored.samples, pd.read_csv(folder / "samples.tsv", sep="\t"), check_dtype=False
    )
    stored.save(tmp_path)
    assert "Kaplan" in (tmp_path / "report.html").read_text()
    assert_same_findings(stored, load(tmp_path))


def test_a_later_format_asks_for_an_upgrade(saved, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format_version": archive.FORMAT_VERSION + 1}))
    with pytest.raises(InputError, match="Upgrade"):
        load(tmp_path)


@pytest.mark.parametrize("name", ["model.json", "model.npz", "findings.json", "findings.npz"])
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_a_missing_or_cut_file_is_refused(saved, tmp_path, name, kept):
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).unlink()
    if kept is not None:
        (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=r"damaged|not a heterogene result"):
        load(tmp_path)


def test_renaming_an_attribute_does_not_change_what_is_saved():
    @dataclass
    class Renamed:
        columns: np.ndarray

    record, context = Record(Renamed, genes=("columns", Genes("p"))), Context(pd.Index(["a", "b"]))
    assert record.save(Renamed(np.array([1])), context) == {"genes": ["b"]}
    assert record.load({"genes": ["b", "a"]}, context).columns.tolist() == [1, 0]


def test_the_model_has_its_genes_by_name(saved, cohort):
    document = json.loads((saved / "model.json").read_text())
    for division in document["classifier"]["divisions"]:
        assert set(division["classifier"]["genes"]) <= set(cohort.expression.columns)
    assert document["classifier"]["divisions"]


@pytest.fixture(params=sorted(STORED.glob("*/default")), ids=lambda path: path.parent.name)
def copy(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "copy"))


def rewrite_arrays(folder, change):
    """As another program would, with a checksum that fits."""
    with np.load(folder / "model.npz") as arrays:
        np.savez(folder / "changed.npz", **change(dict(arrays)))
    data = (folder / "changed.npz").replace(folder / "model.npz").read_bytes()
    document = json.loads((folder / "model.json").read_text())
    document["arrays_sha256"] = hashlib.sha256(data).hexdigest()
    (folder / "model.json").write_text(json.dumps(document))


@pytest.mark.parametrize("fault", [lambda a: a * np.nan, lambda a: a[1:]], ids=["NaN", "short"])
def test_a_fault_in_any_array_is_refused(copy, fault):
    original = dict(np.load(copy / "model.npz"))
    rewrite_arrays(copy, lambda _: original)
    load_model(copy)
    for key, array in original.items():
        if array.size and array.dtype.kind != "U":
            rewrite_arrays(copy, lambda _: original | {key: fault(array)})  # noqa: B023
            with pytest.raises(InputError, match="damaged"):
                load_model(copy)


def test_a_gene_that_was_taken_from_the_list_is_refused(copy):
    document = json.loads((copy / "model.json").read_text())
    del document["preparation"]["genes"][-1]
    (copy / "model.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="damaged"):
        load_model(copy)


def test_arrays_of_the_same_shapes_from_another_run_are_refused(copy):
    with np.load(copy / "model.npz") as arrays:
        shifted = {
            key: array + 1 if array.shape == (4, 50) else array for key, array in arrays.items()
        }
    np.savez(copy / "model.npz", **shifted)
    with pytest.raises(InputError, match=r"another run|not from the same run"):
        load_model(copy)


def test_a_whole_model_from_another_run_does_not_load_beside_the_findings(saved, copy):
    for name in ("model.json", "model.npz"):
        shutil.copy(saved / name, copy)
    with pytest.raises(InputError, match="not from the same run"):
        load(copy)
