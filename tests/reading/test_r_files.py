"""Files that R wrote, by the script `r_data/make.R`."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

from heterogene.errors import InputError
from heterogene.reading import load_expression, read_clinical, read_expression
from heterogene.reading.matrices.r_files import is_r_file, read_r_table
from heterogene.reading.text.files import Options, read_bytes

FOLDER = Path(__file__).parent / "r_data"
VALUES = {"x": {"a": 1, "b": 4}, "y": {"a": 2, "b": 0}, "z": {"a": 3, "b": 6}}
WITH_GENES = ["experiment.rds", "ranged.rds", "deseq.rds", "eset.rds", "dgelist.rds"]
WITH_SAMPLES = [*WITH_GENES, "workspace.RData"]
PLAIN = ["matrix.rds", "sparse.rds", "frame.rds", "filtered.rds", "tximport.rds"]
OF_COUNTS = ["experiment.rds", "deseq.rds", "dgelist.rds", "tximport.rds", "workspace.RData"]


@pytest.mark.parametrize("name", PLAIN + WITH_SAMPLES)
def test_matrix(name):
    expression = load_expression(FOLDER / name)
    assert expression.values.to_dict() == VALUES
    assert expression.is_counts == (name in OF_COUNTS or None)
    assert expression.aliases.get("x") == (("TP53",) if name in WITH_GENES else None)


@pytest.mark.parametrize("name", WITH_SAMPLES)
def test_table_of_samples(name):
    sites = {"a": "skin", "b": "lung"}
    assert load_expression(FOLDER / name).clinical["site"].to_dict() == sites
    assert read_clinical(FOLDER / name).join(sites).table["site"].to_dict() == sites


def test_samples_in_rows():
    expression = load_expression(FOLDER / "transposed.rds", clinical_ids=["a", "b"])
    assert expression.values.to_dict() == VALUES


def test_the_assay_is_named_and_can_be_chosen():
    assert "Read 'counts'" in load_expression(FOLDER / "experiment.rds").notes[0]
    logged = load_expression(FOLDER / "experiment.rds", sheet="logged")
    assert (logged.values.loc["a", "z"], logged.is_counts) == (2, None)
    assert read_expression(FOLDER / "two.RData", sheet="first").to_dict() == VALUES


def test_columns_keep_their_types():
    table = read_r_table(read_bytes(FOLDER / "clinical.rds"), Options())
    assert table.loc["a"].to_dict() == {
        "site": "skin",
        "age": 61,
        "seen": pd.Timestamp("2020-02-29"),
        "treated": "TRUE",
        "town": "Liège",
        "os.time": 5,
        "os.status": 1,
    }
    assert list(table.columns[table.loc["b"].isna()]) == ["age", "seen", "treated"]


@pytest.mark.parametrize(
    ("name", "sheet", "message"),
    [
        ("two.RData", None, "'first', 'second'. Name one with --sheet"),
        ("two.RData", "third", "no table 'third'"),
        ("function.rds", None, "holds no matrix"),
        ("repeated.rds", None, "Duplicate sample ids"),
    ],
)
def test_refused(name, sheet, message):
    with pytest.raises(InputError, match=message):
        read_expression(FOLDER / name, sheet=sheet)


def test_every_truncation_is_refused(save):
    data = read_bytes(FOLDER / "frame.rds")
    for end in range(6, len(data)):
        with pytest.raises(InputError, match="R data file"):
            read_expression(save(gzip.compress(data[:end])))


def test_a_list_of_names_is_no_r_file():
    assert not is_r_file(b"A\n2\n3\n")
    assert not is_r_file(b"X\nY\n")


def test_the_clinical_table_can_be_named():
    with pytest.raises(InputError, match="no table 'visits'"):
        read_clinical(FOLDER / "workspace.RData", sheet="visits")
