#!/usr/bin/env python3
"""Time `diff --events` beside two plain runs, and the audit trail beside an event without one.

    changes.py
    changes.py --events 100000 --seed 7

It runs after `cargo build --release`, and needs GNU time and the packages in
benches/requirements.txt. The model is `rating`, with one factor changed and then with three edits
that move most quotes. The totals of each `diff` are held to a calculation in Python, to the cent.
Each time is the best of five rounds, in seconds of the processor and of the clock, on all cores.

The exit status is 1 if a program fails or a total is wrong, whatever the targets.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

import pyarrow.json
import pyarrow.parquet

from harness.case import TARGET, decision_folder, output

ROUNDS = 5
Rows = list[list[str]]


@dataclass(frozen=True)
class Usage:
    processor: float
    clock: float


def usage(*command: str | Path) -> Usage:
    """The least that the command takes of each."""
    rounds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, used = os.wait4(child.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"{command} has failed")
        clock = time.perf_counter() - start
        rounds.append((used.ru_utime + used.ru_stime, clock))
    return Usage(*map(min, zip(*rounds)))


def megabytes(*command: str | Path) -> float:
    """The command's peak memory. A child of this process would be counted with this one's peak."""
    timed: list[str | Path] = ["time", "--format=%M", *command]
    ran = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    return int(ran.stderr.split()[-1]) / 1024


def ratio(measured: float, base: float) -> str:
    return f"{measured:.3g} / {base:.3g} = {measured / base:.2f}"


def read(folder: Path, table: str) -> Rows:
    with (folder / f"{table}.csv").open(newline="") as file:
        return list(csv.reader(file))


def scale(folder: Path, table: str, rows: slice, columns: slice, factor: str) -> None:
    cells = read(folder, table)
    for row in cells[rows]:
        row[columns] = [f"{Decimal(cell) * Decimal(factor):.2f}" for cell in row[columns]]
    with (folder / f"{table}.csv").open("w", newline="") as file:
        csv.writer(file).writerows(cells)


def one_factor(folder: Path) -> None:
    scale(folder, "ages", slice(9, 10), slice(2, 3), "1.1")


def three_edits(folder: Path) -> None:
    one_factor(folder)
    scale(folder, "base", slice(1, None), slice(1, None), "1.03")
    scale(folder, "addons", slice(1, 3), slice(1, 2), "0.8")


def premiums(folder: Path, events: Path) -> Iterator[Decimal]:
    """The premium of each quote that is not declined, from the tables in `folder`."""
    area = {prefix: name for prefix, name in read(folder, "postcodes")[1:]}
    (_, *areas), *groups = read(folder, "base")
    base = {(int(row[0]), name): Decimal(it) for row in groups for name, it in zip(areas, row[1:])}
    ages = [(int(row[0]), Decimal(row[2])) for row in read(folder, "ages")[1:]]
    mileage = [Decimal(row[1]) for row in read(folder, "mileage")[1:]]
    discounts = [Decimal(row[1].rstrip("%")) / 100 for row in read(folder, "ncd")[1:]]
    addons = {code: Decimal(price) for code, price in read(folder, "addons")[1:]}
    with events.open() as lines:
        for it in map(json.loads, lines):
            age, group, postcode = it["age"], it["vehicle_group"], it["postcode"]
            if not 17 <= age <= 90 or age < 25 and group >= 40 or it["claims"] >= 4:
                continue
            zone = next(area[postcode[:n]] for n in range(7, 0, -1) if postcode[:n] in area)
            risk = base[group, zone] * [factor for low, factor in ages if low <= age][-1]
            risk *= mileage[min(it["annual_km"] // 5000, len(mileage) - 1)]
            risk *= 1 - discounts[min(it["ncd_years"], len(discounts) - 1)]
            rounded = risk.quantize(Decimal("0.01"), ROUND_HALF_UP)
            yield max(Decimal(150), rounded) + sum(addons[code] for code in it["addons"])


def tally(*command: str | Path) -> Any:
    lines = subprocess.run([*command, "--json"], capture_output=True, check=False).stdout
    return json.loads(lines.splitlines()[-1], parse_float=Decimal)


def compare(program: Path, old: Path, scratch: Path, edit: Callable[[Path], None]) -> None:
    new = scratch / edit.__name__
    shutil.copytree(old, new, ignore=shutil.ignore_patterns("*.jsonl", "*.parquet"))
    edit(new)
    models, lines = [old / "model.toml", new / "model.toml"], old / "events.jsonl"
    expected = {"before": sum(premiums(old, lines)), "after": sum(premiums(new, lines))}
    for events in lines, scratch / "events.parquet":
        diff: list[str | Path] = [program, "diff", *models, "--events", events]
        found = tally(*diff)
        if found["totals"]["premium"] != expected:
            sys.exit(f"the totals are {found['totals']}, and should be {expected}")
        result: list[str | Path] = [
            "--select",
            "reasons,premium",
            "-o",
            scratch / f"out{events.suffix}",
        ]
        runs = [usage(program, "run", model, events, *result) for model in models]
        for options in [], ["--by", "area.Area"]:
            used = usage(*diff, *options)
            processor = ratio(used.processor, sum(it.processor for it in runs))
            clock = ratio(used.clock, sum(it.clock for it in runs))
            case = f"{edit.__name__:<12} {events.suffix:<9} {' '.join(options):<15}"
            share = f"{found['changed'] / found['events']:>4.0%} change"
            peak = megabytes(*diff, *options)
            print(f"{case} {share}  processor {processor}  clock {clock}  {peak:.0f} MB")


def trail(program: Path, folder: Path, scratch: Path) -> None:
    model, events = folder / "model.toml", folder / "events.jsonl"
    reports = [
        json.loads(output(program, "bench", model, events, "--trail", "--json"))
        for _ in range(ROUNDS)
    ]
    for form in "answer", "json":
        plain, audited = (
            min(it[key][form] for it in reports) for key in ("ns_per_event", "with_trail")
        )
        print(f"{folder.name:<24} {form:<7} ns {ratio(audited, plain)}")
    run: list[str | Path] = [program, "run", model, events, "-o", scratch / "out.jsonl"]
    times = usage(*run, "--trail").processor, usage(*run).processor
    print(f"{folder.name:<24} run     s  {ratio(*times)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--build", type=Path, default=TARGET / "release", help="the folder with rowmatch"
    )
    args = parser.parse_args()
    program, rating = (
        args.build.resolve() / "rowmatch",
        decision_folder("rating", args.events, args.seed),
    )
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        events = pyarrow.json.read_json(rating / "events.jsonl")
        pyarrow.parquet.write_table(events, scratch / "events.parquet")
        print("`diff --events` / two runs; the goal is at most 1.5")
        for edit in one_factor, three_edits:
            compare(program, rating, scratch, edit)
        print("\nWith the trail / without; the goal is at most 1.25")
        for decision in "rating", "screening":
            trail(program, decision_folder(decision, min(args.events, 100_000), args.seed), scratch)


if __name__ == "__main__":
    main()
