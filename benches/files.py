#!/usr/bin/env python3
"""Time `rowmatch run` from file to file beside Polars, which must be installed.

Both read the same events and write the same lines: every match with the event's fields and the
row's number, or for a filter every event with its port. Times are nanoseconds of processor time
per event on one thread, without loading the table. Polars gets a join that is rewritten by hand
so that it never tests every pair for a prefix or a wildcard.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl
from compare import TABLES, TARGET, print_header, print_row, workload

FILTERS = ["trades-simple", "trades-compound", "trades-ports"]
TYPES: dict[str, Any] = {"int": pl.Int32, "double": pl.Float64, "date": pl.Date,
                         "bool": pl.Boolean, "string": pl.String}
SCAN: dict[str, Callable[..., pl.LazyFrame]] = {
    "csv": pl.scan_csv, "jsonl": pl.scan_ndjson, "parquet": pl.scan_parquet}
ROUNDS = 3


def sink(frame: pl.LazyFrame, path: Path) -> None:
    if path.suffix == ".parquet":
        frame.sink_parquet(path, compression="snappy")
    elif path.suffix == ".jsonl":
        frame.sink_ndjson(path)
    else:
        frame.sink_csv(path)


def sql(text: str) -> str:
    text = re.sub(r"(\w+) in \[(.*?)]",
                  lambda m: f"({' OR '.join(f'{m[1]} = {x}' for x in m[2].split(', '))})", text)
    for old, new in [("#input.", ""), ("#ROW.", "t_"), ("&&", "AND"), ("||", "OR"), ("==", "=")]:
        text = text.replace(old, new)
    return text


class Query:
    """A workload in Polars."""

    def __init__(self, folder: Path) -> None:
        self.facts = json.loads((folder / "workload.json").read_text(encoding="utf-8"))
        self.schema = {name: TYPES[kind] for name, kind in self.facts["fields"].items()}
        self.is_filter = "predicates" in self.facts
        self.parts = [] if self.is_filter else list(self.table_parts(folder / "table.csv"))

    def table_parts(self, path: Path) -> Iterator[tuple[pl.DataFrame, dict[str, str], list[str]]]:
        """Rows that one hash join serves, its keys, and the tests that remain."""
        schema = {name: TYPES[kind] for name, kind in self.facts["columns"].items()}
        table = pl.read_csv(path, schema=schema).rename(lambda name: f"t_{name}")
        table = table.with_row_index("row", 1)
        keys, tests = {}, []
        for term in self.facts["terms"]:
            cell = f"t_{term.get('column')}"
            if "formula" in term:
                tests.append(sql(term["formula"]))
            elif term["op"] in ("==", "startsWith"):
                keys[cell] = term
            else:
                test = f"{term['field']} {term['op']} {cell}"
                tests.append(f"{cell} IS NULL OR {test}" if term["wildcard"] else test)
        shape = [pl.col(cell).is_null() if term["op"] == "==" else pl.col(cell).str.len_chars()
                 for cell, term in keys.items()]
        for rows in [rows for _, rows in table.group_by(shape)] if shape else [table]:
            filled = {cell: term for cell, term in keys.items() if rows[cell][0] is not None}
            yield rows, {t["field"] if t["op"] == "==" else
                         f"left({t['field']}, {len(rows[cell][0])})": cell
                         for cell, t in filled.items()}, tests

    def run(self, source: Path, target: Path) -> None:
        events = SCAN[source.suffix[1:]](source, schema=self.schema)
        if self.is_filter:
            ports = list(enumerate(self.facts["predicates"], 1))
            whens = " ".join(f"WHEN {sql(test)} THEN {port}" for port, test in ports)
            port = pl.sql_expr(f"CASE {whens} ELSE {len(ports) + 1} END")
            return sink(events.with_columns(port=port), target)
        joins = []
        for rows, on, tests in self.parts:
            how: dict[str, Any] = {"how": "cross"} if not on else {
                "left_on": pl.sql_expr(list(on)), "right_on": list(on.values()), "coalesce": False}
            joined = events.join(rows.lazy(), **how).filter(*map(pl.sql_expr, tests or ["true"]))
            joins.append(joined.select(*self.schema, "row"))
        sink(pl.concat(joins), target)


def spent(command: list[str | Path]) -> tuple[float, float]:
    """The processor time and the wall time of a command."""
    start = time.perf_counter()
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - start


def summary(path: Path) -> tuple[int, int]:
    """How many lines a file has, and a hash of them that ignores their order."""
    lines = SCAN[path.suffix[1:]](path).select(pl.concat_str(pl.all(), separator="|").hash())
    hashes = lines.collect().to_series()
    return len(hashes), int((hashes // 2**32).sum())


def compare(program: Path, folder: Path, form: str, count: int, scratch: Path) -> None:
    query = Query(folder)
    events = pl.read_csv(folder / "events.csv", schema=query.schema)
    copies = -(-count // len(events))
    one, many, ours, theirs = (scratch / f"{n}.{form}" for n in ("one", "many", "ours", "theirs"))
    sink(events.head(1).lazy(), one)
    sink(pl.concat([events] * copies).lazy(), many)
    select = ["--only", "matched", "--select", ",".join([*query.schema, "row"])]
    options = [] if query.is_filter else ["--emit", "flat", *select]

    def run(source: Path, threads: int) -> tuple[float, float]:
        ours.unlink(missing_ok=True)
        return spent([program, "run", folder / "model.toml", source, "-o", ours, *options,
                      "--threads", str(threads)])

    def polars() -> tuple[float, float]:
        theirs.unlink(missing_ok=True)
        start = time.process_time()
        query.run(many, theirs)
        return time.process_time() - start, 0

    # In turns, so that a busy spell of the machine slows both sides.
    rounds = [(run(one, 1), run(many, 1), run(many, 2), polars()) for _ in range(ROUNDS)]
    load, single, _, peer = (min(cpu for cpu, _ in times) for times in zip(*rounds))
    load_wall, single_wall, double_wall, _ = (min(w for _, w in times) for times in zip(*rounds))
    if summary(ours) != summary(theirs):
        sys.exit(f"the outputs differ for {folder.name} in {form}")
    scale = 1e9 / (copies * len(events))
    print_row(folder.name, form, (single - load) * scale, peer * scale, peer / (single - load),
              (single_wall - load_wall) / (double_wall - load_wall))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=TABLES + FILTERS)
    parser.add_argument("--formats", nargs="+", choices=list(SCAN), default=list(SCAN))
    parser.add_argument("--events", type=int, default=2_000_000)
    parser.add_argument("--program", type=Path, default=TARGET / "release" / "rowmatch")
    args = parser.parse_args()
    if os.environ.get("POLARS_MAX_THREADS") != "1":
        # Polars reads this when it is imported.
        os.execve(sys.executable, sys.orig_argv, {**os.environ, "POLARS_MAX_THREADS": "1"})
    print_header("workload", "format", "rowmatch", "Polars", "Polars / rowmatch",
                 "speed-up on 2 threads")
    for form in args.formats:
        for name in args.names:
            with tempfile.TemporaryDirectory() as scratch:
                compare(args.program, workload(name), form, args.events, Path(scratch))


if __name__ == "__main__":
    main()
