#!/usr/bin/env python3
"""Check rowmatch's answers on the benchmark workloads, then time it.

    compare.py limit              the five table workloads beside indexes written by hand
    compare.py filters            the trades workloads beside a closure, arrow-rs and Polars
    compare.py scale [NAME...]    workloads at 1,000, 100,000 and 1,000,000 rows
    compare.py rules [NAME...]    workloads as rule tables beside their match tables

Workloads are generated once, under target/workloads. Times are nanoseconds per event.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

BENCHES = Path(__file__).resolve().parent
TARGET = BENCHES.parent / "target"
TABLES = ["offers", "tariff", "risk", "prefix", "quote"]
RANGES = ["addresses", "campaigns", "zones", "scorecard"]
OTHERS = ["catalogue", "discounts", "hosts", "keywords", "postcodes", "sanctions", "freight"]
TRADES = [f"trades-{name}{nulls}" for nulls in ("", "-nulls")
          for name in ("simple", "compound", "ports")]
ROUNDS = 3


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def workload(name: str, rows: int | None = None) -> Path:
    folder = TARGET / "workloads" / (f"{name}-{rows}" if rows else name)
    if not (folder / "expected.jsonl").exists():
        output(sys.executable, BENCHES / "generate.py", name, folder,
               *(["--rows", str(rows)] if rows else []))
    return folder


def measure(program: Path, folder: Path, model: str = "model.toml") -> dict[str, Any]:
    """What `bench` reports, once `run` has given the right answers."""
    files = folder / model, folder / "events.jsonl"
    expected = (folder / "expected.jsonl").read_text(encoding="utf-8")
    if not output(program, "run", *files, "--emit", "ids").startswith(expected):
        sys.exit(f"wrong answers for {folder}")
    report: dict[str, Any] = json.loads(output(program, "bench", *files, "--json"))
    return {**report, **report.pop("ns_per_event")}


def print_row(*cells: object) -> None:
    texts = (f"{c:,.{(c < 100) + (c < 1)}f}" if isinstance(c, float) else str(c) for c in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row("---", *["--:"] * (len(names) - 1))


def beside_limit(program: Path) -> None:
    folders = [workload(name) for name in TABLES]
    limit = TARGET / "workloads" / "limit"
    output("rustc", "-O", "--edition", "2024", "-C", "target-cpu=native", "-o", limit,
           BENCHES / "peers" / "limit.rs")
    by_hand: dict[str, list[float]] = {name: [] for name in TABLES}
    reports: dict[str, list[dict[str, Any]]] = {name: [] for name in TABLES}
    # In turns, so that a busy spell of the machine slows both sides.
    for _ in range(ROUNDS):
        for line in map(json.loads, output(limit, TARGET / "workloads").splitlines()):
            by_hand[line["workload"]].append(line["ns_per_event"])
        for folder in folders:
            reports[folder.name].append(measure(program, folder))
    print_header("workload", "rows", "interpreter", "scan", "compiled", "batch", "by hand",
                 "compiled / by hand", "load ms", "compile ms")
    for name in TABLES:
        best = {key: min(report[key] for report in reports[name])
                for key in reports[name][0] if key != "ns_per_event"}
        hand = min(by_hand[name])
        print_row(name, f"{best['rows']:,}", best["interpreter"], best["scan"], best["compiled"],
                  best["batch"], hand, f"{best['compiled'] / hand:.2f}", best["load_ms"],
                  best["compile_ms"])


def beside_filter_peers(program: Path) -> None:
    manifest = BENCHES / "peers" / "filters" / "Cargo.toml"
    output("cargo", "build", "--quiet", "--release", "--manifest-path", manifest, "--target-dir",
           TARGET / "peers", "--config", "build.rustflags=['-C', 'target-cpu=native']")
    peers: list[list[str | Path]] = [[TARGET / "peers" / "release" / "filter-peers"],
                                     [sys.executable, BENCHES / "peers" / "polars_filters.py"]]
    print_header("workload", "compiled", "closure", "batch", "arrow-rs", "Polars",
                 "arrow-rs / batch", "Polars / batch")
    for name in TRADES:
        folder, rounds = workload(name), []
        for _ in range(ROUNDS):
            lines = [json.loads(line) for peer in peers
                     for line in output(*peer, folder).splitlines()]
            rounds.append(measure(program, folder) | {x["peer"]: x["ns_per_event"] for x in lines})
        one, closure, batch, arrow, polars = (
            min(figures[key] for figures in rounds)
            for key in ("compiled", "closure", "batch", "arrow-rs", "Polars"))
        print_row(name, one, closure, batch, arrow, polars, arrow / batch, polars / batch)


def by_size(program: Path, names: list[str], sizes: list[int]) -> None:
    print_header("workload", "rows", "compiled", "batch", "growth", "bytes a row", "load ms",
                 "compile ms")
    for name in names:
        smallest = None
        for size in sizes:
            report = measure(program, workload(name, size))
            smallest = smallest or report["compiled"]
            print_row(name, f"{report['rows']:,}", report["compiled"], report["batch"],
                      report["compiled"] / smallest, round(report["index_bytes"] / report["rows"]),
                      report["load_ms"], report["compile_ms"])


def first_last_and_miss(program: Path, folder: Path) -> list[float]:
    """With `hit = "first"`, the times of the events that match earliest, latest and not at all."""
    model, events = folder / "first.toml", folder / "events.jsonl"
    ids = map(json.loads, output(program, "run", model, events, "--emit", "ids").splitlines())
    answers = sorted(zip(ids, events.read_text(encoding="utf-8").splitlines(keepends=True)))
    matches = [event for found, event in answers if found]
    times = []
    for chosen in matches[:200], matches[-200:], [e for found, e in answers if not found][:200]:
        (folder / "chosen.jsonl").write_text("".join(chosen), encoding="utf-8")
        report = output(program, "bench", model, folder / "chosen.jsonl", "--json")
        times.append(json.loads(report)["ns_per_event"]["compiled"])
    return times


def as_rules(program: Path, names: list[str]) -> None:
    print_header("workload", "rules", "compiled", "/ match table", "batch", "/ match table",
                 "load ms", "compile ms", "first", "last", "miss")
    for name in names:
        folder = workload(name)
        twin = workload(f"{name}-rules")
        model = (twin / "model.toml").read_text(encoding="utf-8")
        (twin / "first.toml").write_text(model.replace('"all"', '"first"'), encoding="utf-8")
        rounds = [[measure(program, folder), measure(program, twin)]
                  for _ in range(ROUNDS)]
        rows, rules = ({key: min(report[key] for report in reports)
                        for key in reports[0] if key != "ns_per_event"} for reports in zip(*rounds))
        print_row(name, f"{rules['rows']:,}", rules["compiled"],
                  f"{rules['compiled'] / rows['compiled']:.2f}", rules["batch"],
                  f"{rules['batch'] / rows['batch']:.2f}", rules["load_ms"], rules["compile_ms"],
                  *first_last_and_miss(program, twin))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("comparison", choices=["limit", "filters", "scale", "rules"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 100_000, 1_000_000])
    parser.add_argument("--program", type=Path, default=TARGET / "release" / "rowmatch")
    args = parser.parse_args()
    if args.comparison == "limit":
        beside_limit(args.program)
    elif args.comparison == "rules":
        as_rules(args.program, args.names or ["tariff", "risk", "addresses", "zones"])
    elif args.comparison == "filters":
        beside_filter_peers(args.program)
    else:
        by_size(args.program, args.names or ["tariff", *RANGES, *OTHERS], args.rows)


if __name__ == "__main__":
    main()
