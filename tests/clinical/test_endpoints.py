import pandas as pd
import pytest

from heterogene.clinical import ClinicalOptions, check_clinical
from heterogene.clinical.endpoints import find_endpoints
from heterogene.errors import InputError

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
        ("os_days", "vital_status", "days"),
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
    [("event", [2, 0, 2, 1]), ("event", ["A", "B", "A", "B"]), ("censored", [0, 1, 0, 1])],
)
def test_unclear_events_are_refused_until_named(name, values):
    table = {"time": TIME, name: values}
    with pytest.raises(InputError, match="--event-value"):
        endpoints(table)
    [found] = endpoints(table, event_values=(str(values[0]),)).found
    assert list(found.event) == EVENT
    assert not endpoints(table, survival=False).found


@pytest.mark.parametrize(("value", "cause"), [(-3, "negative"), ("soon", "not a number")])
def test_faulty_times_are_refused(value, cause):
    table = pd.DataFrame({"time": [4, value, 6], "event": [1, 0, 1]}, index=["a", "b", "c"])
    with pytest.raises(InputError, match=f"{cause}.*for b"):
        check_clinical(table)


def test_a_fault_in_a_further_endpoint_only_leaves_it_out():
    read = endpoints({"OS.time": TIME, "OS": EVENT, "PFI.time": [-1, 2, 3, 4], "PFI": EVENT})
    assert len(read.found) == 1
    assert "negative" in read.notes[-1]


def test_an_experiments_time_points_are_not_survival():
    assert not endpoints({"time": [0, 24, 0, 24], "status": ["tumour", "normal"] * 2}).found


@pytest.mark.parametrize(
    "options",
    [{"times": ("nope",)}, {"covariates": ("nope",)}, {"event_values": ("nope",)}],
)
def test_unknown_names_are_refused(options):
    with pytest.raises(InputError, match="nope"):
        check_clinical(pd.DataFrame({"time": TIME, "event": EVENT}), ClinicalOptions(**options))


def test_ones_and_twos_follow_r_aloud_but_not_in_a_vital_status():
    [warning] = endpoints({"time": TIME, "status": [2, 1, 2, 1]}).warnings
    assert "--event-value 1" in warning
    assert endpoints({"time": TIME, "status": EVENT}).warnings == []
    with pytest.raises(InputError, match="--event-value"):
        endpoints({"time": TIME, "vital_status": [2, 1, 2, 1]})


def test_half_of_an_endpoint_is_pointed_out():
    [warning] = endpoints({"vital_status": EVENT, "duration": TIME}).warnings
    assert "'vital_status'" in warning
