#!/usr/bin/env python3
"""Make the workloads, check every answer, and time rowmatch beside its peers.

    compare.py                                   all workloads, as in docs/figures.md
    compare.py ads --rows 1000 --only rust       one cell
    compare.py basic filters --only files        files in three formats, beside Polars
    compare.py --json run.json --charts docs
    compare.py --from-json run.json              the same report, without measuring

It runs on Linux, after `cargo build --release --workspace`. Python needs the packages in
benches/requirements.txt and, for `python`, rowmatch's own. Workloads are kept in target/workloads.

  rust      scan, event (a call for each), batch (Arrow columns): `rowmatch bench`. With the
            results: answer, JSON, Arrow. For a flow, also each of its tables on its own
  object    the object file of `rowmatch compile`, called from C
  c         the C library, a call for each event
  python    dict (a call for each, with results as dicts), frame (Polars)
  command   CSV file to CSV file, in processor time, without compiling
  compile   time and peak memory to load and compile, over those for a tenth of the rows
  hand      Rust written for the one workload: an index, or a closure, arrow-rs and a fused loop
  polars    events in memory, with the best of several joins
  duckdb    likewise
  files     the command beside Polars in CSV, JSON Lines and Parquet, and on two threads
  order     a first-hit rule table, on the events that fire its first rules, its last and none
  without   how many times as long an event takes without each index that another can stand in for

Unless --only says otherwise, `shapes`, `formulas` and `spellings` are timed through Rust alone, and
only `basic` and `filters` from file to file.
The exit status is 1 if a program fails or gives a wrong answer, whatever the targets.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

from harness import files, programs, rust
from harness.case import TARGET, Case, Failure, Figures, NotApplicable, Setup, TooSlow
from harness.chart import CHARTS, chart
from harness.report import environment, report
from harness.targets import FAILED, TOO_SLOW, Result
from workloads import WORKLOADS

# Each measurement, and the figures that say why if it has none.
PROBES: dict[str, tuple[Callable[[Case, Setup], Figures], list[str]]] = {
    "rust": (rust.rust, ["event", "batch"]),
    "hand": (programs.by_hand, ["by hand"]),
    "polars": (programs.polars, ["Polars"]),
    "duckdb": (programs.duckdb, ["DuckDB"]),
    "object": (programs.object_file, ["object"]),
    "c": (programs.c_library, ["C"]),
    "python": (programs.python, ["dict", "frame"]),
    "command": (files.command, ["command"]),
    "compile": (rust.compiling, ["peak MB", "added ms"]),
    "files": (programs.files, ["csv rowmatch"]),
    "order": (rust.order, ["first"]),
    "without": (rust.without, ["without tree"]),
}
USUAL = [name for name in PROBES if name not in ("files", "order", "without")]
# What each group is there for. The others get the usual measurements.
GROUP_PROBES = {"basic": [*USUAL, "files"], "filters": [*USUAL, "files"],
                "shapes": ["rust", "polars", "duckdb", "compile"], "formulas": ["rust", "compile"],
                "spellings": ["rust"]}
# Between them, these use every index that `without` can leave out.
INDEXED = ["offers", "prefix", "quote", "addresses", "campaigns", "zones", "scorecard", "keywords",
           "postcodes", "loans"]
GROUPS = list(dict.fromkeys(workload.group for workload in WORKLOADS.values()))


def attempt(label: str, work: Callable[[], Figures | None], names: list[str]) -> Figures:
    try:
        return work() or {}
    except NotApplicable as reason:
        return dict.fromkeys(names, str(reason))
    except Failure as failure:
        print(f"{label}: {failure}", file=sys.stderr)
        return dict.fromkeys(names, TOO_SLOW if isinstance(failure, TooSlow) else FAILED)


def least(old: float | str, new: float | str) -> float | str:
    """A reason outlasts any number, so that a failure in one round is never hidden."""
    return old if isinstance(old, str) else new if isinstance(new, str) else min(old, new)


def measure(case: Case, setup: Setup, probes: list[str], rounds: int | None) -> Result:
    label, start = f"{case.name} at {case.rows:,}", time.perf_counter()
    names = [name for probe in probes for name in PROBES[probe][1]] or ["command"]
    figures = attempt(label, partial(case.check, setup), names)
    if figures:
        # Without the right answers, nothing else can be checked.
        probes = []
    elif rounds:
        # In turns, so that a busy spell of the machine slows all sides.
        probes = probes * rounds
    elif case.group in ("basic", "filters") and {"rust", "hand"} <= set(probes):
        # The closest race is run twice.
        probes = [*probes, "rust", "hand"]
    for probe in probes:
        work, names = PROBES[probe]
        for name, value in attempt(f"{label}, {probe}", partial(work, case, setup), names).items():
            figures[name] = least(figures.get(name, value), value)
    print(f"{label}: {time.perf_counter() - start:.1f} s", file=sys.stderr)
    return Result(case.name, case.group, case.facts["kind"], case.rows, figures)


def chosen(args: argparse.Namespace) -> Iterator[tuple[Case, list[str]]]:
    for name, workload in WORKLOADS.items():
        if not args.names or name in args.names or workload.group in args.names:
            sizes = args.rows if args.rows and workload.group != "filters" else workload.sizes
            for rows in sorted(sizes):
                case = Case(name, rows, args.events or workload.events)
                more = ["without"] * (name in INDEXED and case.has_usual_size)
                yield case, args.only or [*GROUP_PROBES.get(workload.group, USUAL), *more]


def smoke() -> Iterator[tuple[Case, list[str]]]:
    """The answers of every industry, and a table and a flow through every interface."""
    for name, workload in WORKLOADS.items():
        if workload.group == "industries":
            yield Case(name, 10, 100), USUAL if name in ("claims", "customs") else []


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"workloads ({', '.join(WORKLOADS)}) or groups ({', '.join(GROUPS)})")
    parser.add_argument("--rows", type=int, nargs="+", help="in place of each workload's own sizes")
    parser.add_argument("--events", type=int, help="in place of each workload's own number")
    parser.add_argument("--only", nargs="+", choices=PROBES, metavar="WHAT",
                        help="measurements from the list above")
    parser.add_argument("--rounds", type=int, help="take each so many times, and keep the best")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for any one program")
    parser.add_argument("--build", type=Path, help="the folder with rowmatch and librowmatch.so")
    parser.add_argument("--smoke", action="store_true", help="a quick check of a debug build")
    parser.add_argument("--json", type=Path, help="write the figures here, as they come")
    parser.add_argument("--from-json", type=Path, help="report these figures")
    parser.add_argument("--charts", type=Path, help="a folder for SVGs of the basic workloads")
    args = parser.parse_args()
    if unknown := set(args.names) - {*WORKLOADS, *GROUPS}:
        parser.error(f"there is no workload or group {', '.join(sorted(unknown))}")
    args.build = (args.build or TARGET / ("debug" if args.smoke else "release")).resolve()
    if not args.from_json and not (args.build / "rowmatch").exists():
        parser.error(f"{args.build} has no rowmatch; build it, or give --build")
    return args


def run(args: argparse.Namespace) -> tuple[dict[str, str], list[Result]]:
    setting, results = environment(args.build / "rowmatch"), []
    cases = list(smoke() if args.smoke else chosen(args))
    # Nothing is timed yet, so all cores may make workloads.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(Case.make, (case for case, _ in cases)))
    for case, probes in cases:
        with tempfile.TemporaryDirectory() as scratch:
            setup = Setup(args.build, Path(scratch), 0.01 if args.smoke else 0.2, args.timeout)
            results.append(measure(case, setup, probes, args.rounds))
        if args.json:
            saved = {"environment": setting, "results": list(map(asdict, results))}
            args.json.write_text(json.dumps(saved, indent=1), encoding="utf-8")
    return setting, results


def main() -> None:
    args = arguments()
    if args.from_json:
        saved = json.loads(args.from_json.read_bytes())
        setting, results = saved["environment"], [Result(**it) for it in saved["results"]]
    else:
        setting, results = run(args)
    print(*report(setting, results), sep="\n")
    for name, bars in CHARTS.items() if args.charts else ():
        (args.charts / name).write_text(chart(results, bars), encoding="utf-8")
    sys.exit(any(FAILED in result.figures.values() for result in results))


if __name__ == "__main__":
    main()
