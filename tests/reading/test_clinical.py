import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata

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
    np.testing.assert_array_equal(joined.table["age"], [40, np.nan, 40])
    assert joined.missing == {"age": 1}
    assert list(joined.table["PATIENT_ID"]) == ["P1", "P2", "P1"]
    assert list(read_clinical([patients, samples]).join(["v", "u"]).table) == ["age"]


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


def test_spaces_make_no_category_and_codes_stay_text(save):
    sites = [str(code) for code in range(5, 45)] + ["J2", "MP"]
    names = ["North Clinic", "North\u00a0Clinic", "North  Clinic\u200b"] * 14
    frame = pd.DataFrame({"site": sites, "hospital": names}, [f"s{at}" for at in range(42)])
    table = read_clinical(save(frame.to_csv())).join(frame.index).table
    assert (list(table["site"]), set(table["hospital"])) == (sites, {"North Clinic"})


@pytest.mark.parametrize(
    "text",
    [
        "field,b,c,a\nage,62.5,70,51\nsex,male,male,female\n",
        "Sample,b,c,a\nage,62.5,70,51\nsex,male,male,female\n",
        ",B,C,A\nage,62.5,70,51\nsex,male,male,female\n",
        "sex,male,male,female\nage,62.5,70,51\npatient.bcr_patient_barcode,b,c,a\n",
    ],
)
def test_patients_in_columns(save, text):
    table = read_clinical(save(text)).join("abc").table
    assert table.to_dict("list") == {"age": [51, 62.5, 70], "sex": ["female", "male", "male"]}


def test_barcodes_of_samples_are_preferred_to_their_patients(save):
    rows = [
        f"TCGA-AA-000{n},TCGA-AA-000{n}-{kind}A,{kind[0]}" for n in "12" for kind in ("01", "11")
    ]
    path = save("\n".join(["submitter_id,code,age", *rows, ""]))
    assert ages(path, ["TCGA-AA-0001-01", "TCGA-AA-0002-01"]) == [0, 0]


def test_a_patients_rows_reduce_to_the_primary_disease(save):
    text = (
        "id,diagnoses.diagnosis_is_primary_disease,age,drug\n"
        "a,false,58,z\na,true,51,x\na,true,51,y\nb,false,70,x\nb,true,,x\n"
    )
    assert ages(save(text), "ab") == [51, -1]


def test_visits_reduce_to_the_last_or_to_the_first_event(save):
    text = (
        "id,stop,event,weight,sex\na,9,1,60,\na,4,0,70,f\nb,3,0,80,m\nb,7,0,81,m\n"
        "c,2,1,50,f\nc,8,0,55,f\n"
    )
    joined = read_clinical(save(text)).join("abc")
    assert joined.table.to_numpy().tolist() == [[9, 1, 60, "f"], [7, 0, 81, "m"], [2, 1, 55, "f"]]
    assert "after the event" in joined.warnings[0]


def test_visits_follow_the_options_of_survival(save):
    tables = read_clinical(save("id,x,y\na,4,1\na,9,0\nb,3,1\nb,7,1\n"))
    table = tables.join("ab", times=["x"], event="y", event_values=["0"]).table
    assert table.to_dict("list") == {"x": [9, 7], "y": [0, 1]}


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_spss_and_stata_give_labels_for_codes(tmp_path, kind):
    frame = pd.DataFrame({"id": range(101, 117), "status": [1, 0] * 8, "dead": [1, 2] * 8})
    frame["nodes"] = [*range(15), 99]
    labels = {"status": {1: "alive", 0: "dead"}, "nodes": {0: "none", 99: "not counted"}}
    getattr(pyreadstat, f"write_{kind}")(
        frame,
        tmp_path / "c",
        variable_value_labels=labels,
        column_labels={"dead": "Died (1 = no, 2 = yes)"},
    )
    table = read_clinical(tmp_path / "c").join(frame["id"]).table
    assert table[["status", "dead"]][:2].to_numpy().tolist() == [["alive", "no"], ["dead", "yes"]]
    np.testing.assert_array_equal(table["nodes"], [*range(15), np.nan])
    (tmp_path / "c").write_bytes((tmp_path / "c").read_bytes()[:300])
    with pytest.raises(InputError, match="damaged"):
        read_clinical(tmp_path / "c")


def test_values_that_spss_and_stata_declare_missing(tmp_path):
    frame = pd.DataFrame({"id": ["a", "b"], "age": [51, 999]})
    pyreadstat.write_sav(frame, tmp_path / "c.sav", missing_ranges={"age": [999]})
    coded = frame.assign(age=[51, "a"])
    pyreadstat.write_dta(coded, tmp_path / "c.dta", missing_user_values={"age": ["a"]})
    assert ages(tmp_path / "c.sav", "ab") == ages(tmp_path / "c.dta", "ab") == [51, -1]


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_of_each_age(tmp_path, version):
    frame = pd.DataFrame({"id": ["b", "a"], "age": [62, 51]})
    frame.to_stata(tmp_path / "c.dta", version=version, write_index=False)
    assert ages(tmp_path / "c.dta", "ab") == [51, 62]


def test_an_r_data_frame(tmp_path):
    frame = pd.DataFrame({"id": ["b", "a"], "age": [62.0, 51.0]})
    rdata.write_rds(tmp_path / "c.rds", frame)
    rdata.write_rda(tmp_path / "c.RData", {"patients": frame})
    assert ages(tmp_path / "c.rds", "ab") == ages(tmp_path / "c.RData", "ab") == [51, 62]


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
