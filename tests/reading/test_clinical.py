import numpy as np
import pandas as pd
import pytest

from heterogene.errors import InputError
from heterogene.reading import read_clinical

CLEAN = "sample,age,sex\nb,62.5,male\nc,70,male\na,51,female\n"
CBIOPORTAL = "#Id\tName\n#Id\tLonger name\n#STRING\tSTRING\n#1\t1\n"


def ages(source, samples, **options):
    return list(read_clinical(source, **options).join(samples).table["age"].fillna(-1))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ",").encode("utf-16"),
        CLEAN.replace(",", " ").removeprefix("sample "),
        CLEAN.removeprefix("sample"),
        "#" + CLEAN,
        "Patients of the trial\n\n" + CLEAN,
        "Exported:,today\nRows,3\n\n" + CLEAN,
        ",Demographics,Demographics\n" + CLEAN,
        CLEAN.replace("sex\n", "sex\n,years,\n"),
        CLEAN.replace("sex\n", "sex\nbcr_id,CDE_ID:2006657,CDE_ID:2200604\n"),
        CLEAN.replace("70,male", "70,MALE").replace("62.5", " 62.5 "),
        CLEAN + "a,51,female\n,,\n",
        "sex,age,code\nmale,62.5,B\nmale,70,C\nfemale,51,A\n",
    ],
)
def test_join_is_by_id_however_the_table_is_saved(save, text):
    table = read_clinical(save(text)).join(["a", "b", "c"]).table
    assert table.to_dict("list") == {"age": [51, 62.5, 70], "sex": ["female", "male", "male"]}


def test_one_variable_under_an_empty_corner(save):
    assert ages(save(",age\nb,62\na,51\n"), "ab") == [51, 62]


def test_what_did_not_match_is_listed(save):
    joined = read_clinical(save(CLEAN)).join(["a", "d", "b"])
    assert (joined.unmatched_samples, joined.unmatched_ids) == (("d",), ("c",))
    assert "no row for 1 sample: 'd'" in joined.warnings[0]


@pytest.mark.parametrize(
    ("sample", "listed"),
    [
        ("TCGA-A1-A0SK-01A-11R-A084-07", "TCGA-A1-A0SK"),
        ("TCGA-A1-A0SK-01A-11R-A084-07", "TCGA-A1-A0SK-01"),
        ("TCGA.A1.A0SK.01", "tcga-a1-a0sk"),
        ("TCGA-A1-A0SK-01", "TCGA-A1-A0SK-01A"),
        ("MB.0001", "MB-0001"),
        ("X12.b", "12-b"),
        ("bams/WT_1.sorted.bam", "WT_1"),
    ],
)
def test_ids_as_other_tools_write_them(save, sample, listed):
    assert ages(save(f"id,age\nother,1\n{listed},2\n"), [sample]) == [2]


def test_ids_that_only_look_alike_do_not_match(save):
    path = save("id,age\n007,1\n7,2\nA1,3\nTCGA-A1-A0SK-11,4\nb-1,5\nb_1,6\n1.10,7\n")
    samples = ["7", "007", "07", "A1", "a1", "TCGA-A1-A0SK-01", "b.1", "1.1"]
    assert ages(path, samples) == [2, 1, -1, 3, -1, -1, -1, -1]


def test_row_numbers_are_not_taken_for_numeric_ids(save):
    assert ages(save(",patient,age\n1,3,30\n2,1,10\n3,9,90\n"), ["1", "2", "3"]) == [10, -1, 30]
    frame = pd.DataFrame({"code": [2, 0, 7], "age": [20, 5, 70]})
    assert ages(frame, ["0", "1", "2"]) == [5, -1, 20]


def test_a_dataframe_without_ids_fits_an_array():
    assert ages(pd.DataFrame({"sex": ["f", "m"], "age": [20, 5]}), ["0", "1"]) == [20, 5]


def test_patients_are_found_through_the_sample_table(save):
    patients = save(CBIOPORTAL + "PATIENT_ID\tage\nP1\t40\nP2\t[Not Available]\n", "patients.txt")
    samples = save(CBIOPORTAL + "PATIENT_ID\tSAMPLE_ID\nP2\tu\nP1\tv\nP1\tw\n", "samples.txt")
    joined = read_clinical([patients, samples]).join(["v", "u", "w"])
    np.testing.assert_array_equal(joined.table, [[40], [np.nan], [40]])
    assert joined.missing == {"age": 1}
    assert "same patient" in joined.warnings[0]


def test_words_for_missing_are_counted_and_real_answers_kept(save):
    text = "id,time,er,therapy\na,'--,-,None\nb,3,+,[Not Applicable]\nc,-,[Unknown],chemo\n"
    joined = read_clinical(save(text)).join("abc")
    assert joined.missing == {"time": 2, "er": 1, "therapy": 1}
    assert joined.table.loc["a", ["er", "therapy"]].tolist() == ["-", "None"]


def test_a_remark_in_a_measurement_is_missing_with_a_warning(save):
    text = "id,age\n" + "".join(f"s{at},{40 + at}\n" for at in range(20)) + "s20,>89\n"
    joined = read_clinical(save(text)).join([f"s{at}" for at in range(21)])
    assert joined.table["age"].dtype == float
    assert "'>89'" in joined.warnings[0]


def test_repeated_ids_keep_only_what_they_agree_on(save):
    joined = read_clinical(save("id,age,drug\na,50,x\na,50,y\nb,60,z\n")).join("ab")
    assert joined.missing == {"drug": 1}
    assert "'drug'" in joined.warnings[0]


def test_two_tables_that_disagree_keep_both_columns(save):
    other = pd.DataFrame({"age": [51, 99], "sex": ["female", "male"]}, ["a", "b"])
    assert list(read_clinical([save(CLEAN), other]).join("ab").table) == ["age", "sex", "age (2)"]


def test_the_decimal_option_settles_only_what_is_open(save):
    path = save("id;days;age\na;1.234;60.5\nb;12;70\n")
    table = read_clinical(path, decimal="comma").join("ab").table
    assert table.to_dict("list") == {"days": [1234, 12], "age": [60.5, 70]}


def test_excel(tmp_path):
    pd.DataFrame({"id": [102, 101], "age": [62.5, 51]}).to_excel(tmp_path / "c.xlsx")
    assert ages(tmp_path / "c.xlsx", ["101", "102"]) == [51, 62.5]


@pytest.mark.parametrize("labels", ["1 0 1", "y x y", "q r q"])
def test_cls(save, labels):
    names = "y x" if "q" in labels else "x y"
    table = read_clinical(save(f"3 2 1\n# {names}\n{labels}\n")).join("abc").table
    assert list(table["class"]) == ["y", "x", "y"]


def test_numeric_cls(save):
    assert ages(save("#numeric\n#age\n30 40.5\n"), "ab") == [30, 40.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,age\nx,1\ny,2\n", "No id in data.txt matches a sample. It has 'x', 'y'"),
        ("a,51,female\nb,62,male\nc,70,male\n", "no header"),
        ("id,age\n", "no rows"),
        ("id,age,sex\na,1,male\nb,2", "truncated"),
        ("id,age\na,1\nb,2,3\n", "Line 3"),
        ("2 2 1\n# x y\nx y\n", "2 labels for 3 samples"),
        ('id,days\na,"1,234"\nb,12\n', "--decimal"),
    ],
)
def test_refused(save, text, message):
    with pytest.raises(InputError, match=message):
        read_clinical(save(text)).join("abc")
