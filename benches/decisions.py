#!/usr/bin/env python3
"""Make the decision workloads, check every answer, and time rowmatch beside its peers.

    decisions.py                          `rating` and `screening`
    decisions.py rating --seed 7

It runs after `cargo build --release`, and needs the packages in benches/requirements.txt. All
figures are nanoseconds per event on one thread, and include the result.

  event     a call for each event that reads every field: `answer` of `rowmatch bench`
  JSON      JSON text in and out
  Arrow     Arrow columns in and out
  Parquet   `rowmatch run` from file to file, in processor time, without compiling
  by hand   Rust that is written for `rating` alone
  DuckDB    the same decision as one query

The exit status is 1 if a program fails or gives a wrong answer, whatever the targets.
"""

import argparse
import json
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet

from harness.case import TARGET, Failure, Figures, Setup, children_time, decision_folder, output
from harness.programs import hand_written
from harness.report import environment, figures, judged, table
from harness.rust import bench
from harness.targets import Result, Target, named, verdicts
from peers.decisions import is_expected
from workloads.decisions import DECISIONS

TIMES = ["event", "batch", "JSON", "Arrow", "Parquet", "by hand", "DuckDB Arrow", "DuckDB Parquet"]
TARGETS = [
    Target("event / by hand", ("event",), "by hand", False, 2, named("rating")),
    Target("DuckDB / Arrow", ("DuckDB Arrow",), "Arrow", True, 5),
    Target("DuckDB / Parquet", ("DuckDB Parquet",), "Parquet", True, 2),
]


def check(setup: Setup, folder: Path) -> None:
    lines = output(setup.program, "run", folder / "model.toml", folder / "events.jsonl")
    arrays = [json.loads(line, parse_float=Decimal) for line in lines.splitlines()]
    if not is_expected([record for (record,) in arrays], folder):
        raise Failure("wrong answers")


def parquet_seconds(setup: Setup, folder: Path) -> float:
    """Writes what DuckDB writes: the result, and the number `n` of the event."""
    with (folder / "expected.jsonl").open() as expected:
        fields = list(json.loads(expected.readline())[0])
    result = setup.scratch / "ours.parquet"

    def once(events: str) -> float:
        before = children_time()
        output(setup.program, "run", folder / "model.toml", folder / events, "-o", result,
               "--select", ",".join([*fields, "n"]), "--threads", 1, timeout=setup.timeout)
        return children_time() - before

    start, whole = zip(*((once("first.parquet"), once("events.parquet")) for _ in range(7)))
    if not is_expected(pyarrow.parquet.read_table(result, columns=fields).to_pylist(), folder):
        raise Failure("wrong answers in Parquet")
    return float(min(whole) - min(start))


def measure(name: str, setup: Setup, events: int, seed: int) -> Result:
    folder = decision_folder(name, events, seed)
    check(setup, folder)
    report = bench(setup, folder / "model.toml", folder / "events.jsonl")
    times: Figures = {"event": report["answer"], "batch": report["batch"], "JSON": report["json"],
                      "Arrow": report["frame"]}
    if name == "rating":
        times |= setup.figures(hand_written("limit_rating"), folder)
    times |= setup.figures(sys.executable, "-m", "peers.decisions", folder)
    times["Parquet"] = parquet_seconds(setup, folder) * 1e9 / events
    return Result(name, "decisions", "decision", int(report["rows"]), times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(DECISIONS))
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=300, help="seconds for any one program")
    parser.add_argument("--build", type=Path, default=TARGET / "release",
                        help="the folder with rowmatch")
    args = parser.parse_args()
    if unknown := set(args.names) - set(DECISIONS):
        parser.error(f"there is no workload {', '.join(sorted(unknown))}")
    if not (args.build / "rowmatch").exists():
        parser.error(f"{args.build} has no rowmatch; build it, or give --build")
    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(args.build.resolve(), Path(scratch), 0.2, args.timeout)
        print("; ".join(f"{name}: {value}" for name, value in environment(setup.program).items()))
        try:
            results = [measure(it, setup, args.events, args.seed) for it in args.names or DECISIONS]
        except Failure as failure:
            sys.exit(str(failure))
    print("\nTimes are nanoseconds per event on one thread.")
    print(*table("Decisions", results, figures(*TIMES) | judged(TARGETS)), sep="\n")
    print("", *verdicts(results, TARGETS), sep="\n")


if __name__ == "__main__":
    main()
