"""Files that cannot be used get one message that names the cause."""

import bz2
import gzip
import io
import zipfile

import h5py
import openpyxl
import pandas as pd
import pytest

from heterogene.errors import InputError
from heterogene.reading import limits, read_expression

from .examples import GCT_12, GEO, MTX

TABLE = "gene\ta\tb\tc\n" + "".join(f"g{at}\t1.5\t{at}\t3\n" for at in range(200))
REFUSED = [
    ("", "empty"),
    (" \n\n", "empty"),
    (gzip.compress(b""), "empty"),
    ("gene\ta\tb\n", "no table of numbers"),
    (TABLE[:-5], "Line 201 .* truncated"),
    (gzip.compress(TABLE.encode())[:-20], "truncated"),
    (bz2.compress(TABLE.encode())[:-20], "truncated"),
    (b"PK\x03\x04 cut", "truncated"),
    (b"PAR1 cut", "Parquet file is truncated"),
    (b"\x89HDF\r\n\x1a\n cut", "HDF5 file is truncated"),
    (b"\xd0\xcf\x11\xe0 cut", "workbook is truncated"),
    ("\n<!DOCTYPE html>\n<html><body>Not found</body></html>", "web page"),
    ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\n", "Git LFS"),
    (bytes(range(256)), "not text"),
    (TABLE.replace("\t150\t", "\tlow\t"), "'low' at line 152, row 'g150', column 'b'"),
    (TABLE.replace("\t0\t", "\t<5\t"), "'<5' at line 2, row 'g0', column 'b'"),
    (TABLE.replace("\t3\n", "\t<LOD\n", 150), "'<LOD' at line 2, row 'g0', column 'c'"),
    (TABLE.replace("1.5\t0\t", "low\tlow\t"), "'low' at line 2"),
    (TABLE.replace("\t150\t", "\t1,5\t"), "'1,5' at line 152"),
    (TABLE.replace("\t150\t", "\t"), "Line 152 .* has 3 cells"),
    (TABLE.replace("\t150\t", "\t1\t2\t"), "Line 152 .* has 5 cells"),
    (TABLE.replace("g150", '"g150'), "Line 152"),
    (TABLE.replace("\tb\t", "\ta\t"), "Duplicate sample ids in the columns: 'a'"),
    (TABLE.replace("\tb\t", "\t\t"), "Column 3 has values and no name"),
    ("TP53\t166\nMDM2\t5.404\nBAX\t29\nATM\t41\n", "decimals or thousands"),
    (TABLE.split("\n", 1)[1], "no header"),
    ("s1,s2,s3\n1,2,3\n4,5,6\n7,8,9\n", "No column names the rows"),
    ("a,b,c\n1.5,2,3\n4.5,5,6\n", "No column names the rows"),
    ("sample,sex\na,male\nb,female\n", "no table of numbers"),
    (GCT_12.rsplit("z", 1)[0], "announces 3 genes, and there are 2"),
    (GCT_12.replace("3\t2\n", "3\t5\n"), "announces 5 samples"),
    (GCT_12.replace("3\t2\n", "3000000000\t2\n"), "Too large"),
    (GEO.split("!series_matrix_table_end")[0], "truncated"),
    (GEO.split("!series_matrix_table_begin")[0], "truncated"),
    (GEO.split('"x"')[0] + "!series_matrix_table_end\n", "table is empty"),
    (gzip.compress(b"0" * (40 << 20)), "expands more than"),
    ("sample,a,b\n" + "".join(f"q{at},1,2\n" for at in range(6000)), "--samples-in"),
    (",G1,G2\n" + "".join(f"AT{at},1,2\n" for at in range(99)), "named like genes"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_refused(save, content, message):
    with pytest.raises(InputError, match=r"data\.txt: .*" + message):
        read_expression(save(content))


def test_absent_file_and_empty_folder(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_expression(tmp_path / "absent.tsv")
    with pytest.raises(InputError, match="no files of counts"):
        read_expression(tmp_path)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (MTX.replace("4 2 6", "4000000 2000000 6"), "Too large"),
        (MTX.replace("4 2 6", "4 2 60000000000"), "truncated"),
        (MTX.replace("4 2 6", "5 2 6"), "4 features"),
        (MTX.removesuffix("4 2 99\n"), "truncated"),
        (MTX.replace("3 2 6", "9 2 6"), "damaged"),
        (MTX.replace("3 2 6", "3 2 6x"), "line 8"),
    ],
)
def test_10x_that_does_not_add_up(save, matrix, message):
    save("w\nx\ny\nz\n", "genes.tsv")
    save("a\nb\n", "barcodes.tsv")
    with pytest.raises(InputError, match=message):
        read_expression(save(matrix, "matrix.mtx"))


def test_workbook_with_one_far_cell(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "gene", 1
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="Too large"):
        read_expression(tmp_path / "book.xlsx")


def test_zip_bomb(save):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/workbook.xml", b" " * (40 << 20))
    with pytest.raises(InputError, match="expands more than"):
        read_expression(save(archive.getvalue()))


def test_h5ad_that_only_claims_a_size(tmp_path):
    with h5py.File(tmp_path / "data.h5ad", "w") as file:
        file.create_dataset("X", (10**6, 10**6), "f4", chunks=(100, 100))
        file.create_group("obs"), file.create_group("var")
    with pytest.raises(InputError, match="Too large"):
        read_expression(tmp_path / "data.h5ad")


def test_parquet_is_measured_before_it_is_read(tmp_path, monkeypatch):
    pd.DataFrame({"a": range(100), "b": 0}).to_parquet(tmp_path / "data.parquet")
    monkeypatch.setattr(limits, "MAX_VALUES", 199)
    with pytest.raises(InputError, match="Too large: 100 by 2"):
        read_expression(tmp_path / "data.parquet")
