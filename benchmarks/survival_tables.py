"""Survival tables with a known truth, in every mix of names, codings and layouts.

    python -m benchmarks.survival_tables

Each is saved, read and joined as in an analysis. It is `read` if every sample has its true time
and event. `withheld` and `refused` are right only where the table is ambiguous or its gaps depend
on the outcome. Anything else is a fault, and the exit status is 1.
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from heterogene.clinical import ClinicalOptions
from heterogene.clinical.endpoints import NOT_COMPARED, find_endpoints
from heterogene.errors import InputError
from heterogene.reading import read_clinical

# How the event and its absence are written.
WORDS = [("Dead", "Alive"), ("1:DECEASED", "0:LIVING"), ("event", "censored"), ("DOD", "NED")]
ONE, TWO, YES, TRUE = ("1", "0"), ("2", "1"), ("Yes", "No"), ("TRUE", "FALSE")
ZERO, FIRST, NO, FALSE = (coding[::-1] for coding in (ONE, TWO, YES, TRUE))
EITHER_WAY = [ONE, ZERO, YES, NO, TWO, FIRST]
# The names of a time and its event; the codings that they settle, and those that they leave open.
COLUMNS = [
    ("time", "event", [ONE, TWO, YES, TRUE], [("A", "B")]),
    ("time", "status", [ONE, TWO, TRUE], [YES, NO]),
    ("futime", "fustat", [ONE], [YES, NO]),
    ("OS.time", "OS", [ONE], [YES, NO, TWO, FIRST]),
    ("OS_MONTHS", "OS_STATUS", [ONE], [YES, NO]),
    ("Survival time (days)", "Dead", [ONE, YES, TRUE], [TWO, FIRST]),
    ("follow_up_months", "alive", [ZERO, NO, FALSE], [TWO, FIRST]),
    ("time", "censored", [NO, FALSE], [ONE, ZERO]),
    ("os time", "os event (0: alive, 1: dead)", [ONE], []),
    ("time", "status (1=alive, 0=dead)", [ZERO], []),
    ("survival_days", "Death (1=yes; 2=no)", [FIRST], []),
    ("overall_survival_months", "overall_survival", [], EITHER_WAY),
    ("survival_time", "survival_status", [], EITHER_WAY),
    ("os_days", "vital_status", [], EITHER_WAY),
    ("disease_free_months", "disease_free", [NO, FALSE], [ONE, ZERO]),
    ("rfs_time", "relapse_free", [NO], [ONE, ZERO]),
    ("time_to_relapse", "relapse", [ONE, YES], [TWO, FIRST]),
]
BIASED = ["times of events only", "few times of events", "censored left blank", "only events kept"]
LAYOUTS = [
    "plain",
    "random gaps",
    "bad cells",
    "patients in columns",
    "visits",
    "visits with the final status",
    "follow-up table",
    "two time columns",
    "beside words",
    *BIASED,
]


@dataclass(frozen=True)
class Case:
    time: str
    event: str
    coding: tuple[str, str]
    is_clear: bool
    layout: str
    is_named: bool


def cases() -> Iterator[Case]:
    for time, event, clear, unclear in COLUMNS:
        codings = clear + unclear + WORDS[2 * ("free" in event or "relapse" in event) :][:2]
        for coding, layout, is_named in product(codings, LAYOUTS, (False, True)):
            yield Case(time, event, coding, coding not in unclear, layout, is_named)


def _tables(
    case: Case, truth: pd.DataFrame, rng: np.random.Generator
) -> tuple[list[pd.DataFrame], list[str]]:
    """The truth in the case's layout, and the samples that it leaves without a time or an event."""
    happened, (time, event) = truth["event"] == 1, (case.time, case.event)
    table = pd.DataFrame(
        {"age": rng.integers(30, 90, len(truth)), time: truth["time"].astype(object)}
    ).assign(**{event: np.where(happened, *case.coding)})
    earlier = table.assign(**{time: truth["time"] // 2, event: case.coding[1]})
    lost = list(rng.choice(truth.index, 3, replace=False))
    match case.layout:
        case "random gaps" | "bad cells":
            cells = ["", "NA", ""] if case.layout == "random gaps" else [-7, "see notes", "?"]
            for sample, column, cell in zip(lost, [time, time, event], cells, strict=True):
                table.loc[sample, column] = cell
            return [table], lost
        case "patients in columns":
            table = table.T.rename_axis("field")
        case "visits" | "visits with the final status":
            if case.layout != "visits":
                earlier[event] = table[event]
            table = pd.concat([table, earlier.sample(frac=0.7, random_state=rng)])
            table = table.sample(frac=1, random_state=rng)
        case "follow-up table":
            later = table.drop(columns="age").sample(frac=0.6, random_state=rng)
            table.loc[later.index] = earlier.loc[later.index]
            return [table, later], []
        case "two time columns":
            is_death = "free" not in event and "relapse" not in event
            times = table.pop(time)
            table["death_days" if is_death else time] = times.where(happened)
            table["last_follow_up"] = times.where(~happened)
        case "beside words":
            table["outcome"] = np.where(happened, "died of disease", "alive")
        case "times of events only":
            table.loc[truth.index[~happened][1:], time] = ""
        case "few times of events":
            table.loc[truth.index[happened][::2], time] = ""
        case "censored left blank":
            table.loc[~happened, event] = ""
        case "only events kept":
            table.loc[~happened, [time, event]] = ""
    return [table], []


def judge(case: Case, seed: int, folder: Path) -> str:
    """`read`, `withheld` or `refused`, or the fault."""
    rng = np.random.default_rng(seed)
    size = rng.choice([40, 80, 200])
    truth = pd.DataFrame(
        {
            "time": rng.integers(4, 1800, size),
            "event": rng.permutation(np.arange(size) < size * rng.uniform(0.25, 0.75)).astype(int),
        },
        pd.Index([f"P{at}" for at in range(size)], name="patient"),
    )
    tables, lost = _tables(case, truth, rng)
    paths = [folder / f"table{at}.txt" for at in range(len(tables))]
    for table, path in zip(tables, paths, strict=True):
        table.to_csv(path, sep=rng.choice(["\t", ",", ";"]))
    times = (case.time,)
    if case.layout == "two time columns":
        times = tuple(rng.permutation([c for c in tables[0] if c not in ("age", case.event)]))
    options = ClinicalOptions(times, case.event) if case.is_named else ClinicalOptions()
    may_stop = case.layout in BIASED or not case.is_clear
    try:
        joined = read_clinical(paths).join(truth.index, times=options.times, event=options.event)
        endpoints = find_endpoints(joined.table, options)
    except InputError:
        return "refused" if may_stop and case.is_named else "FAULT: refused"
    if not endpoints.found:
        is_said = any(map(NOT_COMPARED.match, endpoints.warnings))
        return "withheld" if may_stop and is_said and not case.is_named else "FAULT: withheld"
    found = endpoints.found[0]
    if not (found.event == truth["event"][found.event.index]).all():
        return "FAULT: wrong events"
    if not np.allclose(found.time, truth["time"][found.time.index]):
        return "FAULT: wrong times"
    return "read" if found.time.index.equals(truth.index.drop(lost)) else "FAULT: a subset"


def sweep(step: int = 1) -> pd.DataFrame:
    """The outcome of every `step`-th case."""
    with tempfile.TemporaryDirectory() as folder:
        chosen = list(enumerate(cases()))[::step]
        return pd.DataFrame(
            vars(case) | {"outcome": judge(case, seed, Path(folder))} for seed, case in chosen
        )


if __name__ == "__main__":
    outcomes = sweep()
    print(pd.crosstab(outcomes["layout"], outcomes["outcome"], margins=True).to_string())
    faults = outcomes[outcomes["outcome"].str.startswith("FAULT")]
    if len(faults):
        print(faults.to_string())
    sys.exit(bool(len(faults)))
