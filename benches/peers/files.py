"""python -m peers.files FOLDER EVENTS OURS: times Polars from file to file.

It reads EVENTS, and must write the lines that rowmatch wrote to OURS, in any order.
"""

import json
import sys
from functools import partial
from pathlib import Path

import polars as pl

from .data import SCAN, Data, as_integers, schema
from .frames import best_time, polars_matches
from .plans import Part, formula_sql, plans


def sink(frame: pl.LazyFrame, path: Path) -> None:
    if path.suffix == ".parquet":
        frame.sink_parquet(path, compression="snappy")
    elif path.suffix == ".jsonl":
        frame.sink_ndjson(path)
    else:
        frame.sink_csv(path)


def summary(path: Path) -> tuple[int, int]:
    """How many lines a file has, and a hash of them that ignores their order."""
    lines = pl.concat_str(pl.all(), separator="|", ignore_nulls=True).hash()
    hashes = SCAN[path.suffix](path).select(lines).collect().to_series()
    return len(hashes), int((hashes // 2**32).sum())


def with_ports(events: pl.LazyFrame, predicates: list[str]) -> pl.LazyFrame:
    whens = " ".join(f"WHEN {formula_sql(test)} THEN {n}" for n, test in enumerate(predicates, 1))
    return events.with_columns(port=pl.sql_expr(f"CASE {whens} ELSE {len(predicates) + 1} END"))


def with_rows(events: pl.LazyFrame, plan: list[Part]) -> pl.LazyFrame:
    fields = events.collect_schema()
    matches = polars_matches(events.with_columns(pl.selectors.temporal().to_physical()), plan,
                             fields.names())
    return matches.cast(fields)


def main(folder: Path, source: Path, ours: Path) -> None:
    data, theirs = Data(folder), ours.with_stem("theirs")
    events = SCAN[source.suffix](source, schema=schema(data.facts["fields"]))
    if data.facts["kind"] == "table":
        table_plans = plans(as_integers(data.events), data.rows(), data.branches)
        queries = [with_rows(events, plan) for plan in table_plans]
    else:
        queries = [with_ports(events, data.facts["predicates"])]
    times = []
    for query in queries:
        times.append(best_time(partial(sink, query, theirs), 0.5)[0])
        if summary(ours) != summary(theirs):
            sys.exit("wrong answers")
    count = events.select(pl.len()).collect().item()
    print(json.dumps({f"{source.suffix[1:]} Polars": min(times) * 1e9 / count}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
