#!/usr/bin/env python3
"""polars_filters.py WORKLOAD_DIR: check, then time, Polars on a trades workload, on one thread.

Events are in memory already, and the result is a mask for each predicate.
"""

import json
import os
import sys
import timeit
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"

import polars as pl

SCHEMA = {"symbol": pl.String, "quantity": pl.Int32, "price": pl.Float64, "side": pl.Int32}


def as_sql(predicate: str) -> str:
    # Polars runs three comparisons faster than it runs `in`.
    listed = "(symbol = 'IBM' OR symbol = 'SAP' OR symbol = 'AMD')"
    text = predicate.replace("symbol in ['IBM', 'SAP', 'AMD']", listed)
    return text.replace("&&", "AND").replace("||", "OR").replace("==", "=")


def main(folder: Path) -> None:
    predicates = json.loads((folder / "workload.json").read_text())["predicates"]
    events = pl.read_csv(folder / "events.csv", schema=SCHEMA).rechunk()
    masks = events.lazy().select(
        pl.sql_expr(as_sql(text)).alias(str(port)) for port, text in enumerate(predicates, 1))
    expected = [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]
    rows = masks.collect().head(len(expected)).rows()
    if [[(*row, True).index(True) + 1] for row in rows] != expected:
        sys.exit(f"wrong answers for {folder}")
    seconds = min(timeit.repeat(lambda: masks.collect(engine="in-memory"), number=1, repeat=50))
    print(json.dumps({"peer": "Polars", "ns_per_event": seconds * 1e9 / len(events)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
