"""Time heterogene beside its peers, and write the tables into docs/benchmarks-speed.md."""

import argparse
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.runner import RUNS, Row, run_resumably
from benchmarks.speed.peers import R_PROGRAMS, install_pyhuge, install_r
from benchmarks.speed.rows import PARTS, Case
from benchmarks.speed.tables import conditions, describe, table, write_section


def in_fresh_process(rscript: Path | None, tool: str, data: str, shrink: int) -> Row:
    if tool == "pyhuge":
        install_pyhuge()
    if tool in R_PROGRAMS:
        rscript = rscript or install_r()
    print(f"Timing {tool} on {data or 'nothing'}", file=sys.stderr, flush=True)
    job = json.dumps({"tool": tool, "data": data, "shrink": shrink, "rscript": str(rscript)})
    command = [sys.executable, "-m", "benchmarks.speed.tools", job]
    finished = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(finished.stdout.splitlines()[-1])


def log_name(tool: str, data: str, shrink: int) -> str:
    """One log for each measurement, so that any of them can be repeated alone."""
    return "-".join(f"speed {tool} {data} {shrink}".replace(",", "").split())


def timed(tool: str, case: Case, options: argparse.Namespace) -> Row:
    job = {"tool": tool, "data": case.data, "shrink": options.shrink}
    runs = run_resumably(log_name(**job), partial(in_fresh_process, options.rscript), [job])
    return runs.iloc[0].to_dict()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--rscript", type=Path, help="an R with mclust and sparcl")
    parser.add_argument("--again", action="store_true", help="time ours anew, keep the peers'")
    parser.add_argument("--shrink", type=int, default=1, help="divide the sizes; writes no page")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    parts = {name: PARTS[name] for name in options.parts or PARTS}
    if options.again:
        for case in (case for cases in parts.values() for case in cases):
            log = RUNS / f"{log_name(case.tool, case.data, options.shrink)}.jsonl"
            log.unlink(missing_ok=True)

    print(conditions())
    for name, cases in parts.items():
        rows = []
        for case in cases:
            peer = timed(case.peer, case, options) if case.peer else None
            rows.append(describe(case, timed(case.tool, case, options), peer))
        print(f"\n## {name}\n\n{table(rows)}", flush=True)
        if options.shrink == 1:
            write_section(name, table(rows))
            write_section("conditions", conditions())


if __name__ == "__main__":
    main()
