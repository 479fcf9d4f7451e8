"""The measurements as the tables of docs/benchmarks-speed.md."""

import os
import re
from pathlib import Path

import joblib
import pandas as pd
from threadpoolctl import threadpool_info

from benchmarks.runner import Row, markdown
from benchmarks.speed.rows import Case

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks-speed.md"


def _input_name(data: str) -> str:
    match data.split():
        case ["correlations", p, penalty]:
            return f"{int(p):,} genes, penalty {penalty}"
        case [kind, n, p]:
            return f"{kind}, {int(n):,} × {int(p):,}"
    return data


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _target(case: Case, ours: Row, speedup: float | None) -> Row:
    checks = {}
    if case.speedup:
        checks[f"speed-up {case.speedup:g}"] = speedup >= case.speedup
    if case.seconds:
        checks[f"{case.seconds:g} s"] = ours["seconds"] <= case.seconds
    if case.memory:
        checks[f"{case.memory:g} × the matrix"] = ours["peak"] <= case.memory * ours["size"]
    if not checks:
        return {}
    return {"Target": ", ".join(checks), "Met": "yes" if all(checks.values()) else "**no**"}


def describe(case: Case, ours: Row, peer: Row | None) -> Row:
    row = {"Work": f"`{case.tool}`", "Input": _input_name(case.data)}
    row |= {"Seconds": _figure(ours["seconds"]), "Answer": ours.get("answer")}
    if "peak" in ours:
        row["Peak memory"] = f"{ours['peak'] / 1e6:,.0f} MB"
        if ours["size"] > 1e8:
            row["Peak memory"] += f" ({ours['peak'] / ours['size']:.2f} × the matrix)"
    speedup = None
    if peer:
        speedup = peer["seconds"] / ours["seconds"]
        row |= {"Peer": case.peer, "Its seconds": _figure(peer["seconds"])}
        row |= {"Its answer": peer["answer"], "Speed-up": _figure(speedup)}
    return row | _target(case, ours, speedup)


def table(rows: list[Row]) -> str:
    return markdown(pd.DataFrame(rows).dropna(axis="columns", how="all"))


def conditions() -> str:
    blas = next(pool for pool in threadpool_info() if pool["user_api"] == "blas")
    limit = os.environ.get("OMP_NUM_THREADS", "none")
    return (
        f"Cores: {joblib.cpu_count()}; limit on threads: {limit}; BLAS: {blas['internal_api']} "
        f"{blas['version']}, {blas.get('architecture', 'default')} kernels."
    )


def write_section(name: str, text: str) -> None:
    """Replace what stands between the page's two comments for `name`."""
    section = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    page = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(section.sub(lambda m: f"{m[1]}\n{text}\n\n{m[2]}", page), encoding="utf-8")
