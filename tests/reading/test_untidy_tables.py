"""A table as people save it gives the same matrix as a clean one."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heterogene.errors import InputError
from heterogene.reading import load_expression, read_expression

CLEAN = (
    "gene\tA\tB\tJosé\tD\n"
    "TP53\t1.5\t2.25\t1234.5\t-4.125\n"
    "NA\t0.5\t12000\t\t4\n"
    "007\t7.1\t8.2\t9.3\t10.4\n"
    "1e5\t1\t2\t3\t4\n"
)
HEADER, BODY = CLEAN.split("\n", 1)
VALUES = [[1.5, 0.5, 7.1, 1], [2.25, 12000, 8.2, 2], [1234.5, np.nan, 9.3, 3], [-4.125, 4, 10.4, 4]]


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("folder/data.tsv", data)
        file.writestr("__MACOSX/folder/._data.tsv", "x")
    return archive.getvalue()


def each_line(template, text=CLEAN):
    return "".join(template.format(line) + "\n" for line in text.splitlines())


SPACED = CLEAN.replace("\t\t", "\tNA\t")
FORMS = {
    "clean": CLEAN,
    "commas": CLEAN.replace("\t", ","),
    "bars": CLEAN.replace("\t", "|"),
    "space after commas": CLEAN.replace("\t", ", "),
    "aligned with spaces": SPACED.replace("\t", "   "),
    "quoted": re.sub(r"[^\t\n]+", r'"\g<0>"', CLEAN),
    "decimal commas": CLEAN.replace(".", ","),
    "semicolons and decimal commas": CLEAN.replace(".", ",").replace("\t", ";"),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN.replace("\t", ",")),
    "thousands commas": CLEAN.replace("1234", "1,234").replace("12000", "12,000"),
    "thousands points": CLEAN.replace(".", ",").replace("1234", "1.234").replace("12000", "12.000"),
    "thousands spaces": CLEAN.replace("12000", "12\u00a0000"),
    "typographic minus": CLEAN.replace("-", "−"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "cp1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "title": "Expression of my cohort, normalised\n\n" + CLEAN,
    "padded title": "Table S1\t\t\t\t\n" + CLEAN,
    "export details": "Exported by\tthe core\nRows\t4\n\n" + CLEAN,
    "comments": "# made by a pipeline\n# version 2\n" + CLEAN + "# the end\n",
    "commented header": "#" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace("\t", ";"),
    "footnote": CLEAN + "\nValues are in log2 units.\n",
    "empty rows": CLEAN.replace("\nNA", "\n\n \n\t\t\t\t\nNA") + "\t\t\t\t\n\n",
    "empty columns": each_line("\t{}\t\t"),
    "empty column inside": re.sub(r"(?m)^([^\t]*\t[^\t]*)", r"\1\t", CLEAN),
    "separator after rows only": HEADER + "\n" + each_line("{}\t", BODY),
    "empty corner": CLEAN.removeprefix("gene"),
    "no corner": CLEAN.removeprefix("gene\t"),
    "R's default": re.sub(r"(?m)^(\w+) (?=\d)", r'"\1" ', SPACED[5:].replace("\t", " ")),
    "R's row numbers": "".join(
        f"{at or ''}\t{line}\n" for at, line in enumerate(CLEAN.splitlines())
    ),
    "R's row numbers, no corner": "".join(
        f"{at}\t" * bool(at) + f"{line}\n" for at, line in enumerate(CLEAN.splitlines())
    ),
    "units row": HEADER + "\n\tTPM\tTPM\tTPM\tTPM\n" + BODY,
    "groups above": "\tcase\tcase\tcontrol\tcontrol\n" + CLEAN,
    "total row": CLEAN + "Total\t10\t20\t30\t40\n",
    "mean column": HEADER + "\tMean\n" + each_line("{}\t5", BODY),
    "text column": HEADER + "\tremark\n" + each_line("{}\tchecked twice", BODY),
    "gene lengths": HEADER + "\tLENGTH\n" + each_line("{}\t1200", BODY),
    **{word: CLEAN.replace("\t\t", f"\t{word}\t") for word in ("nUll", "#N/A", "[Not Available]")},
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(CLEAN),
}


def assert_clean(values):
    assert list(values.index) == ["A", "B", "José", "D"]
    assert list(values.columns) == ["TP53", "NA", "007", "1e5"]
    np.testing.assert_array_equal(values, VALUES)


@pytest.mark.parametrize("form", FORMS)
def test_same_as_clean(save, form):
    assert_clean(read_expression(save(FORMS[form])))


def test_other_encodings_take_the_option(save):
    assert_clean(read_expression(save(CLEAN.encode("mac_roman")), encoding="mac_roman"))
    with pytest.raises(InputError, match="--encoding"):
        read_expression(save(CLEAN.encode("utf-32")))


def test_utf8_is_not_mistaken_for_cp1252(save):
    text = CLEAN.replace("José", "J").replace("-", "−")
    assert read_expression(save(text)).loc["D", "TP53"] == -4.125


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Müller", "ÉÈ", "€5", "½", "O’Neil™", "37°C ±2", "a–b", "Œuf"])
def test_ids_survive_the_usual_encodings(save, name, encoding):
    text = f"gene\tA\t{name}\n" + "".join(f"g{at}\t1.5\t{at}\n" for at in range(3))
    assert list(read_expression(save(text.encode(encoding))).index) == ["A", name]


def test_a_late_accent_decides_the_encoding(save):
    text = "gene\tA\tB\n" + "".join(f"g{at}\t1\t2\n" for at in range(5000)) + "µ\t3\t4\n"
    assert read_expression(save(text.encode("cp1252"))).columns[-1] == "µ"


@pytest.mark.parametrize("corner", ["gene\t", "\t", "", "locus tag\t"])
def test_numeric_sample_ids_stay_text(save, corner):
    values = read_expression(save(corner + "001\t002\t10\t7\n" + BODY))
    assert list(values.index) == ["001", "002", "10", "7"]
    np.testing.assert_array_equal(values, VALUES)


@pytest.mark.parametrize(("mark", "thousands"), [(",", "point"), (".", "comma")])
@pytest.mark.parametrize("small_rows", [2, 500])
def test_thousands_or_decimals_is_asked(save, mark, thousands, small_rows):
    text = "gene;A;B\n" + "".join(f"g{at};12;7\n" for at in range(small_rows))
    path = save(text + "".join(f"h{at};1{mark}234;5\n" for at in range(small_rows)))
    with pytest.raises(InputError, match="--decimal"):
        read_expression(path)
    assert read_expression(path, decimal=thousands).loc["A", "h0"] == 1234


@pytest.mark.parametrize("mark", ".,")
def test_three_fixed_decimals_are_decimals(save, mark):
    rows = "".join(f"g{at};{at + 1}{mark}250;7{mark}125\n" for at in range(30))
    assert read_expression(save("gene;A;B\n" + rows)).loc["B", "g0"] == 7.125


def test_a_wide_table_with_spaces_in_its_ids(save):
    genes = [f"{at} b c d" for at in range(6)]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 1500)), genes).add_prefix("s")
    np.testing.assert_array_equal(read_expression(save(frame.to_csv())), frame.T)


@pytest.mark.parametrize("late", ["NA", "#DIV/0!"])
def test_blocks_join_up_whatever_is_in_them(save, monkeypatch, late):
    monkeypatch.setattr("heterogene.reading.text.body._BLOCK_BYTES", 100)
    monkeypatch.setattr("heterogene.reading.text.body._COLUMN_BYTES", (0, 0))
    rows = "".join(f"g{at}\t{at}\t0.5\n" + "# checked\n" * (at % 50 == 0) for at in range(300))
    values = read_expression(save(f"gene\tA\tB\n{rows}last\t300\t{late}\n"))
    np.testing.assert_array_equal(values, [range(301), [0.5] * 300 + [np.nan]])


def test_a_quoted_cell_can_span_lines(save):
    text = 'gene,remark,A,B\nx,"one, or\ntwo",1,2\ny,none,3,4\n'
    assert read_expression(save(text)).to_dict("list") == {"x": [1, 2], "y": [3, 4]}


def test_text_rows_under_the_header_annotate_the_samples(save):
    expression = load_expression(save(HEADER + "\ntissue\tskin\tskin\tlung\tlung\n" + BODY))
    assert list(expression.clinical["tissue"]) == ["skin", "skin", "lung", "lung"]


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


ROWS = [HEADER.split("\t")] + [
    [gene, *(None if np.isnan(value) else value for value in row)]
    for gene, row in zip(["TP53", "NA", "007", "1e5"], np.transpose(VALUES).tolist(), strict=True)
]


def test_excel_with_a_title_an_offset_and_a_sheet_of_notes(tmp_path):
    table = [["My cohort"], [], *([None, *row] for row in ROWS)]
    assert_clean(read_expression(workbook(tmp_path, notes=[["Read me"]] * 30, data=table)))


@pytest.mark.parametrize("decimal", [None, "point", "comma"])
def test_typed_numbers_have_no_decimal_mark(tmp_path, decimal):
    assert_clean(read_expression(workbook(tmp_path, data=ROWS), decimal=decimal))


def test_typed_numbers_beside_text_with_decimal_commas(tmp_path):
    rows = [["gene", "A", "B"], ["x", "2,5", 1.234], ["y", "0,25", "7,5"]]
    values = read_expression(workbook(tmp_path, data=rows))
    assert values.to_dict("list") == {"x": [2.5, 1.234], "y": [0.25, 7.5]}


def test_excel_with_two_tables_asks_for_the_sheet(tmp_path):
    path = workbook(tmp_path, raw=ROWS[:4], logged=ROWS)
    with pytest.raises(InputError, match=r"'raw', 'logged'.*--sheet"):
        read_expression(path)
    assert_clean(read_expression(path, sheet="logged"))


def test_names_that_became_dates_are_pointed_out(tmp_path, save):
    rows = [["gene", 101, 102], [datetime(2024, 9, 2), 1, 2], ["SEPT7", 3, 4], ["MARCH1", 5, 6]]
    expression = load_expression(workbook(tmp_path, data=rows))
    assert list(expression.values.index) == ["101", "102"]
    assert re.search("1 gene name into dates.*'2024-09-02'", expression.warnings[0])
    (warning,) = load_expression(save("gene,A,B\n1-Mar,1,2\nSep-02,3,4\nDEC1,5,6\n")).warnings
    assert "'1-Mar', 'Sep-02'." in warning


@given(
    values=st.lists(
        st.lists(st.floats(allow_infinity=False), min_size=4, max_size=4), min_size=3, max_size=9
    ),
    separator=st.sampled_from("\t,;"),
    samples_in=st.sampled_from(["rows", "columns"]),
)
def test_what_pandas_writes_is_read_back_exactly(tmp_path_factory, values, separator, samples_in):
    samples = [f"patient {at}" for at in range(len(values))]
    frame = pd.DataFrame(values, samples, ["a,b", 'c"d', "e;f", "TRUE"]).fillna({"a,b": 0.5})
    path = tmp_path_factory.mktemp("written") / "data.txt"
    (frame if samples_in == "rows" else frame.T).to_csv(path, sep=separator)
    pd.testing.assert_frame_equal(read_expression(path), frame, check_names=False, check_exact=True)


@pytest.mark.parametrize("line", ["{}\t{}\t{}\n", '  "{}" {:>6} {:>6} \n', "{:<6} {:>6} {:>6}\n"])
def test_aligned_columns_and_rare_words_stay_with_arrow(save, monkeypatch, line):
    monkeypatch.setattr("heterogene.reading.text.body._BLOCK_BYTES", 100)
    monkeypatch.delattr("heterogene.reading.matrices.delimited.read_untidy")
    rows = [(f"g{at}", at, "n.d." if at == 777 else 1) for at in range(1000)]
    values = read_expression(
        save("".join(line.format(*row) for row in [("gene", "a", "b"), *rows]))
    )
    assert list(values.loc["a"]) == list(range(1000))
    assert list(values.columns[values.isna().any()]) == ["g777"]
