import numpy as np
import pandas as pd
import pytest

from benchmarks.survival_tables import sweep
from heterogene import analyze
from heterogene.cli import main
from heterogene.clinical import ClinicalOptions, check_clinical
from heterogene.clinical.endpoints import find_endpoints
from heterogene.errors import InputError
from heterogene.reading import read_clinical

TIME, EVENT = [5.0, 8.0, 2.0, 9.0], [1, 0, 1, 0]


def endpoints(columns, **options):
    return find_endpoints(pd.DataFrame(columns), ClinicalOptions(**options))


@pytest.mark.parametrize(
    ("event", "censored"),
    [
        (1, 0),
        (1.0, 0.0),
        (2, 1),
        ("2", "1"),
        (True, False),
        ("Yes", "no"),
        ("Dead", "Alive"),
        ("DECEASED", "LIVING"),
        ("1:DECEASED", "0:LIVING"),
        ("1:Recurred/Progressed", "0:DiseaseFree"),
        ("1:DEAD WITH TUMOR", "0:ALIVE OR DEAD TUMOR FREE"),
        ("event", "censored"),
        ("Died of Other Causes", "Living"),
        ("relapse", "no relapse"),
    ],
)
def test_event_codings(event, censored):
    [found] = endpoints({"time": TIME, "event": [event, censored] * 2}).found
    assert list(found.event) == EVENT


@pytest.mark.parametrize(
    ("time", "event", "unit"),
    [
        ("Time", "Status", ""),
        ("OS_MONTHS", "OS_STATUS", "months"),
        ("OS.time", "OS", ""),
        ("_OS", "_OS_IND", ""),
        ("_TIME_TO_EVENT", "_EVENT", ""),
        ("Overall Survival (Months)", "Overall Survival Status", "months"),
        ("survival in months", "event indicator", "months"),
        ("futime", "fustat", ""),
        ("os_days", "dead", "days"),
        ("OS", "status", ""),
        ("t.rfs", "e.rfs", ""),
    ],
)
def test_usual_columns(time, event, unit):
    [found] = endpoints({"age": [50, 60, 70, 80], event: EVENT, time: TIME}).found
    assert (list(found.time), list(found.event), found.unit) == (TIME, EVENT, unit)


def test_tcga_keeps_times_in_two_columns():
    [found] = endpoints(
        {
            "vital_status": ["Dead", "Alive", "Dead", "Dead"],
            "days_to_death": [5, None, 2, None],
            "days_to_last_follow_up": [3, 8, None, 4],
        }
    ).found
    assert (list(found.time), list(found.event)) == (TIME[:3], EVENT[:3])


def test_overall_survival_leads_and_one_option_picks_another():
    table = {"DFS_MONTHS": TIME, "DFS_STATUS": EVENT, "OS_MONTHS": TIME, "OS_STATUS": EVENT}
    names = ["overall survival", "disease-free survival"]
    assert [each.name for each in endpoints(table).found] == names
    assert [each.name for each in endpoints(table, times=("dfs_months",)).found] == names[::-1]


def test_a_column_called_alive_is_read_the_other_way():
    [found] = endpoints({"time": TIME, "alive": [0, 1, 0, 1]}).found
    assert list(found.event) == EVENT


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("event", [2, 0, 2, 1]),
        ("event", ["A", "B", "A", "B"]),
        ("censored", [0, 1, 0, 1]),
        ("vital_status", [0, 1, 0, 1]),
        ("vital_status", [2, 1, 2, 1]),
        ("overall_survival", ["No", "Yes", "No", "Yes"]),
    ],
)
def test_unclear_events_are_withheld_or_refused_until_named(name, values):
    table = {"time": TIME, name: values}
    withheld = endpoints(table)
    assert not withheld.found
    assert "--event-value" in withheld.warnings[0]
    assert withheld.columns == set(table)
    with pytest.raises(InputError, match="--event-value"):
        endpoints(table, event=name)
    [found] = endpoints(table, event_values=(str(values[0]),)).found
    assert list(found.event) == EVENT
    assert not endpoints(table, survival=False).warnings


DIED, DAYS = np.arange(40) % 5 < 2, np.arange(40) * 20.0 + 10
DEATHS, CONTACTS = np.where(DIED, DAYS, np.nan), np.where(DIED, np.nan, DAYS)
VITAL = np.where(DIED, "Dead", "Alive")


@pytest.mark.parametrize(
    "table",
    [
        {"vital_status": 1 - DIED, "days_to_death": DEATHS, "days_to_last_follow_up": CONTACTS},
        {"vital": VITAL, "death_days": DEATHS, "follow_up_years": CONTACTS / 365.25},
        {"vital": VITAL, "death_days": DAYS * DIED, "followup_days": DAYS * ~DIED},
        {"time": DAYS, "status": 1 - DIED, "vital_status": VITAL},
        {"time": DAYS, "status": np.arange(40) % 2, "vital_status": VITAL},
        {"OS.time": DAYS, "OS": 1 - DIED, "vital_status": VITAL},
        {"OS.time": DAYS, "OS": 1 * DIED, "vital_status": np.where(DAYS > 500, "Dead", VITAL)},
        {
            "time": DAYS,
            "vital_status": 2 - DIED,
            "date_of_death": np.where(DIED, "2020-02-03", None),
        },
        {"time": DAYS, "status": np.where(DIED, "1 (dead)", "0 (alive)")},
        {"time": DAYS, "os.event..1..alive..0..dead.": 1 - DIED},
        {"vital": ["Alive", *VITAL[1:]], "death_days": DEATHS, "followup_days": DAYS - 5 * DIED},
    ],
)
def test_other_columns_settle_the_direction_and_the_times(table):
    [found] = endpoints(table).found
    assert list(found.event) == list(DIED)
    np.testing.assert_allclose(found.time, DAYS)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"vital_status": VITAL, "days_to_death": DEATHS}, "missing for 24 of 24 censored"),
        ({"vital_status": VITAL, "days_to_death": DAYS * DIED}, "missing for 24 of 24 censored"),
        ({"vital_status": VITAL, "time": np.where(DIED, DAYS, 9999)}, "missing for 24 of 24"),
        ({"time": DAYS, "event": np.where(DIED, 1, np.nan)}, "24 blanks"),
        ({"vital": VITAL, "death_days": DEATHS, "last_contact": CONTACTS / 30}, "different units"),
        ({"time": DAYS, "status": np.arange(40) % 2, "outcome": VITAL}, "disagree"),
        ({"vital_status": VITAL, "last_follow_up": DAYS + 43000}, "not found"),
    ],
)
def test_what_would_be_biased_is_withheld(table, cause):
    withheld = endpoints(table)
    assert not withheld.found
    assert cause in withheld.warnings[0]


def test_blanks_are_censored_once_the_only_value_is_named():
    table = {"time": DAYS, "event": np.where(DIED, "x", None)}
    assert list(endpoints(table, event_values=("x",)).found[0].event) == list(DIED)


@pytest.mark.parametrize("times", [("a", "b"), ("b", "a")])
def test_two_time_columns_of_any_names(times):
    table = {"a": DEATHS, "b": DAYS + 50 * DIED, "c": 1 * DIED}
    assert list(endpoints(table, times=times, event="c").found[0].time) == list(DAYS)


@pytest.mark.parametrize(("column", "value"), [("time", -3), ("time", "soon"), ("event", 9)])
def test_an_unusable_cell_costs_its_sample(column, value):
    table = pd.DataFrame({"time": DAYS, "event": 1 * DIED}, dtype=object)
    table.loc[7, column] = value
    read = endpoints(table, times=("time",))
    assert list(read.found[0].time.index) == list(table.index.drop(7))
    assert f"{str(value)!r} in {column!r}: '7'" in read.warnings[0]


def test_a_fault_in_a_further_endpoint_only_leaves_it_out():
    read = endpoints({"OS.time": DAYS, "OS": DIED * 1, "PFI.time": DEATHS, "PFI": DIED * 1})
    assert len(read.found) == 1
    assert read.warnings[0].startswith("Progression-free interval was not compared.")


def test_the_names_of_cbioportals_download():
    names = {
        "Overall Survival (Months)": "Overall Survival Status",
        "Months of disease-specific survival": "Disease-specific Survival status",
        "Progress Free Survival (Months)": "Progression Free Status",
        "Disease Free (Months)": "Disease Free Status",
        "Relapse Free Status (Months)": "Relapse Free Status",
    }
    table = {name: np.add(TIME, at) for at, name in enumerate(names)}
    table |= {name: ["1:Event", "0:Censored"] * 2 for name in names.values()}
    assert [each.time[0] - TIME[0] for each in endpoints(table).found] == [0, 1, 2, 3, 4]


def test_survival_counts_each_patient_once_and_no_normal_tissue():
    samples = [f"TCGA-AA-000{end}" for end in ("1-06", "1-11", "1-01", "2-01", "3-11")]
    table = pd.DataFrame({"time": [5, 5, 5, 8, 9], "event": [1, 1, 1, 0, 0]}, samples)
    assert list(endpoints(table).found[0].time.index) == samples[2:4]
    table = table.reset_index(drop=True).assign(patient=list("aabcd"))
    table["sample_type"] = ["Normal", "Tumor", "Tumor", "Tumor", "Tumor"]
    table.loc[2, "patient"] = "a"
    assert list(endpoints(table).found[0].time.index) == [1, 3, 4]


def test_generated_tables_are_read_rightly_or_not_at_all():
    assert set(sweep(step=23)["outcome"]) == {"read", "withheld", "refused"}


def test_the_answer_says_why_survival_is_withheld(tmp_path, capsys):
    samples = [f"s{at}" for at in range(40)]
    values = np.random.default_rng(0).normal(size=(40, 30)) + 4 * DIED[:, None]
    expression = pd.DataFrame(values, samples).add_prefix("g")
    clinical = pd.DataFrame({"x": DAYS, "time": DAYS, "vital_status": 1 - DIED}, samples)
    expression.T.to_csv(tmp_path / "e.csv")
    clinical.to_csv(tmp_path / "c.csv")
    files = [tmp_path / "e.csv", "--clinical", tmp_path / "c.csv", "--out", tmp_path / "out"]
    assert main(["cluster", *map(str, files), "--jobs", "1"]) == 0
    assert "Survival: Survival was not compared." in capsys.readouterr().out
    assert "--event-value" in (tmp_path / "out" / "report.html").read_text().split("</header>")[0]
    assert not (tmp_path / "out" / "hazard_ratios.tsv").exists()
    result = analyze(expression, clinical, time="x", event_value=0, network_method=None, jobs=1)
    assert result.survival_curves.query("partition == 'cluster'")["events"].sum() == DIED.sum()


@pytest.mark.parametrize(
    ("name", "ids", "patients", "events"),
    [
        ("gdc_brca_clinical.tsv", "submitter_id", 1081, 150),
        ("biotab_patient_blca.txt", "bcr_patient_barcode", 355, 90),
        ("gdc_lihc_clinical.tsv.gz", "cases.submitter_id", 376, 132),
        ("xena_luad_phenotype.csv", "submitter_id.samples", 513, 184),
        ("kirc_two_time_columns.csv", "IDs", 537, 177),
        ("firehose_kirc_clin_merged.txt.gz", "patient.bcr_patient_barcode", 537, 177),
    ],
)
def test_real_downloads(real_formats, name, ids, patients, events):
    """The counts come from plain pandas on the same files."""
    clinical = read_clinical(real_formats / name)
    [table] = clinical.tables
    samples = dict.fromkeys((table if ids in table.columns else table.transposed()).columns[ids])
    [found] = endpoints(clinical.join(samples).table).found
    assert (len(found.event), found.event.sum()) == (patients, events)


def test_an_experiments_time_points_are_not_survival():
    assert not endpoints({"time": [0, 24, 0, 24], "status": ["tumour", "normal"] * 2}).found


@pytest.mark.parametrize(
    "options",
    [{"times": ("nope",)}, {"covariates": ("nope",)}, {"event_values": ("nope",)}],
)
def test_unknown_names_are_refused(options):
    with pytest.raises(InputError, match="nope"):
        check_clinical(pd.DataFrame({"time": TIME, "event": EVENT}), ClinicalOptions(**options))


def test_ones_and_twos_follow_r_aloud():
    [warning] = endpoints({"time": TIME, "status": [2, 1, 2, 1]}).warnings
    assert "--event-value 1" in warning
    assert endpoints({"time": TIME, "status": EVENT}).warnings == []


def test_half_of_an_endpoint_is_pointed_out():
    [warning] = endpoints({"vital_status": EVENT, "duration": TIME}).warnings
    assert "'vital_status'" in warning
