"""python -m peers.frames ENGINE FOLDER SECONDS: checks, then times, Polars or DuckDB.

Events are in memory. A table ends at pairs of event and row numbers, and a filter at a mask for
each predicate. Each promising query is tried, on as many events as take about SECONDS, and the
fastest counts. The time for a few events is taken off, which leaves out planning the query and
hashing the table, as rowmatch's figures leave out compiling.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import polars as pl

from workloads.rules import Term

from .data import Data, as_integers, repeated
from .plans import Engine, Part, formula_sql, plans, ranks

# Given events, gets ready to run on them.
Query = Callable[[pl.DataFrame], Callable[[], Any]]

FEW_EVENTS = 50
# Events are repeated up to the first number, and up to the second if a query's start costs much.
USUAL_EVENTS = 200_000
MOST_EVENTS = 2_000_000


def polars_matches(events: pl.LazyFrame, plan: list[Part], keep: list[str]) -> pl.LazyFrame:
    if searched := ranks(plan):
        events = events.with_columns(**{name: it.polars for name, it in searched.items()}).cache()

    def matches(part: Part) -> pl.LazyFrame:
        on = [f"k{n}" for n in range(len(part.probes))]
        pairs = events
        for name, probe in zip(on, part.probes):
            key = probe.polars if probe.edges is None else pl.col(f"rank_{probe.sql}")
            pairs = pairs.with_columns(key.alias(name))
            pairs = pairs.explode(name) if probe.is_list else pairs
        if part.is_constant:
            pairs = pairs.with_columns(row=pl.lit(part.rows["row"][0], pl.UInt32))
        else:
            rows = part.rows.lazy()
            pairs = pairs.join(rows, on=on) if on else pairs.join(rows, how="cross")
        for test in part.tests:
            if isinstance(test, Term) and test.op == "matches" and not part.is_constant:
                # Polars keeps only the last few patterns that it has compiled.
                pairs = pairs.sort("row").cache()
            if sql := part.condition(test, "Polars"):
                pairs = pairs.filter(pl.sql_expr(sql))
        return pairs.select(*keep, "row")

    return pl.concat(map(matches, plan))


def polars_queries(data: Data, table_plans: list[list[Part]]) -> Iterator[Query]:
    def masks(events: pl.DataFrame) -> Callable[[], Any]:
        query = events.lazy().select(pl.sql_expr(formula_sql(text)).alias(f"m{n}")
                                     for n, text in enumerate(data.facts["predicates"]))
        return partial(query.collect, engine="in-memory")

    def pairs(plan: list[Part], engine: Literal["streaming", "in-memory"],
              events: pl.DataFrame) -> Callable[[], Any]:
        query = polars_matches(events.lazy(), plan, ["event"])
        if data.facts["hit"] == "first":
            query = query.group_by("event").min()
        return partial(query.collect, engine=engine)

    if not table_plans:
        yield masks
    for plan in table_plans:
        is_filters = all(part.is_constant for part in plan)
        yield partial(pairs, plan, "in-memory" if is_filters else "streaming")


def duckdb_queries(data: Data, table_plans: list[list[Part]]) -> Iterator[Query]:
    import duckdb

    db = duckdb.connect(config={"threads": 1})
    db.execute("SET enable_progress_bar = false")

    def store(name: str, frame: pl.DataFrame) -> str:
        db.execute(f"DROP TABLE IF EXISTS {name}")
        db.from_arrow(frame.to_arrow()).create(name)
        return name

    def prepare(sql: str, events: pl.DataFrame) -> Callable[[], Any]:
        store("events", events)
        return lambda: db.sql(sql).to_arrow_table()

    def matches(name: str, part: Part) -> str:
        tests = " AND ".join(f"({sql})" for sql in part.conditions("DuckDB")) or "true"
        if part.is_constant:
            return f'SELECT event, {part.rows["row"][0]} AS "row" FROM events WHERE {tests}'
        source = "ranked"
        for n, probe in enumerate(part.probes):
            key = (f"unnest({probe.sql})" if probe.is_list
                   else probe.sql if probe.edges is None else f"rank_{probe.sql}")
            source = f"(SELECT *, {key} AS k{n} FROM {source})"
        on = "".join(f"e.k{n} = t.k{n} AND " for n in range(len(part.probes)))
        return f'SELECT event, "row" FROM {source} e JOIN {store(name, part.rows)} t ON {on}{tests}'

    def ranked(plan: list[Part]) -> str:
        source = "events"
        for name, probe in (searched := ranks(plan)).items():
            assert probe.edges is not None
            edges = store(f"edges_{name}", probe.edges.to_frame("edge").with_row_index("rank", 1))
            source = (f"(SELECT e.*, coalesce(rank, 0)::BIGINT AS {name} FROM {source} e "
                      f'ASOF LEFT JOIN {edges} ON "{probe.sql}" >= edge)')
        shared = "" if searched and len(plan) > 1 else "NOT"
        return f"WITH ranked AS {shared} MATERIALIZED (FROM {source})"

    if not table_plans:
        masks = (f"{formula_sql(text)} AS m{n}" for n, text in enumerate(data.facts["predicates"]))
        yield partial(prepare, f"SELECT {', '.join(masks)} FROM events")
    for plan in table_plans:
        sql = " UNION ALL ".join(matches(f"part{n}", part) for n, part in enumerate(plan))
        if data.facts["hit"] == "first":
            sql = f'SELECT event, min("row") AS "row" FROM ({sql}) GROUP BY event'
        yield partial(prepare, f"{ranked(plan)} {sql}")


def ports(masks: pl.DataFrame) -> pl.DataFrame:
    taken = (pl.when(name).then(port) for port, name in enumerate(masks.columns, 1))
    return masks.select(row=pl.coalesce(*taken, masks.width + 1)).with_row_index("event")


def best_time(run: Callable[[], Any], seconds: float) -> tuple[float, Any]:
    """The least processor time of the runs that fit in `seconds`, and the result."""
    times: list[float] = []
    while not times or sum(times) + times[-1] < seconds:
        start = time.process_time()
        result = run()
        times.append(time.process_time() - start)
    return min(times), result


def ns_per_event(query: Query, data: Data, events: pl.DataFrame, seconds: float) -> float:
    def on(count: int) -> Callable[[], Any]:
        return query(repeated(events, count).with_row_index("event"))

    on(1)()
    start, _ = best_time(on(FEW_EVENTS), seconds / 20)
    count, enough = 8 * FEW_EVENTS, max(seconds / 3, 2 * start)
    while True:
        spent, result = best_time(run := on(count), 0)
        if spent >= enough or count >= (USUAL_EVENTS if spent > 2 * start else MOST_EVENTS):
            break
        wanted = count * min(30, max(2, 1.5 * enough / max(spent - start, 1e-6)))
        count = int(min(wanted, USUAL_EVENTS if count < USUAL_EVENTS else MOST_EVENTS))
    if spent < seconds:
        spent = min(spent, best_time(run, seconds - spent)[0])
    result = pl.DataFrame(result)
    data.check(ports(result.head(len(events))) if data.facts["kind"] == "filter" else result, count)
    return (spent - min(start, spent / 2)) * 1e9 / (count - FEW_EVENTS)


def main(engine: Engine, folder: Path, seconds: float) -> None:
    data = Data(folder)
    events = as_integers(data.events)
    table_plans = plans(events, data.rows(), data.branches) if data.facts["kind"] == "table" else []
    queries = (polars_queries if engine == "Polars" else duckdb_queries)(data, table_plans)
    print(json.dumps({engine: min(ns_per_event(q, data, events, seconds) for q in queries)}))


if __name__ == "__main__":
    main("Polars" if sys.argv[1] == "Polars" else "DuckDB", Path(sys.argv[2]), float(sys.argv[3]))
