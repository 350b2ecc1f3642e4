"""python -m peers.decisions FOLDER: checks, then times, DuckDB on a decision workload.

It works on one thread, from events in memory to results in Arrow, and from Parquet to Parquet. It
leaves the events in the folder as events.parquet, and the first of them as first.parquet.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb


def best(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(5))


def is_expected(results: list[dict[str, Any]], folder: Path) -> bool:
    """Whether these are the results of the workload's events, with their decimals exact."""
    lines = (folder / "expected.jsonl").read_text().splitlines()
    return results == [json.loads(line, parse_float=Decimal)[0] for line in lines]


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def main(folder: Path) -> None:
    *setup, query = (folder / "peer.sql").read_text().split(";")
    database = duckdb.connect(config={"threads": 1})
    for statement in setup:
        database.execute(statement)
    database.execute("create table events as select *, row_number() over () n "
                     f"from read_json({quoted(folder / 'events.jsonl')})")
    events = quoted(folder / "events.parquet")
    database.execute(f"copy events to {events}")
    database.execute(f"copy (from events limit 1) to {quoted(folder / 'first.parquet')}")
    results = database.sql(f"select * exclude n from ({query}) order by n").to_arrow_table()
    if not is_expected(results.to_pylist(), folder):
        sys.exit("wrong answers")
    seconds = {"DuckDB Arrow": best(lambda: database.sql(query).to_arrow_table())}
    database.execute(f"drop table events; create view events as from {events}")
    with tempfile.TemporaryDirectory() as scratch:
        copy = f"copy ({query}) to {quoted(Path(scratch) / 'out.parquet')}"
        seconds["DuckDB Parquet"] = best(lambda: database.execute(copy))
    print(json.dumps({name: spent * 1e9 / len(results) for name, spent in seconds.items()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
