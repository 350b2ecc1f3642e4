#!/usr/bin/env python3
"""Check the Python package's answers, then time it beside zen-engine and Polars' own join.

    from_python.py dicts FOLDER...     one dict a call, beside each way to call zen-engine
    from_python.py floor FOLDER...     one dict a call, beside native calls that decide nothing
    from_python.py frames FOLDER...    a Polars frame of several sizes, beside a join
    from_python.py streams FOLDER...   a lazy frame, a reader and DuckDB, beside a whole frame

`floor` compiles drivers/floor.c, which knows the answers. Its `build` makes the same objects from
native values, and the target is to take at most 1.5 times as long. `read_and_build` first reads the
event's values too. `read_and_copy` reads them, and only copies a finished answer's lists and dicts.

Each FOLDER is what generate.py wrote for offers, tariff or risk. `floor` takes any folder with a
model.toml and an events.jsonl.
It needs a release wheel of rowmatch, DuckDB, Polars, PyArrow and zen-engine. Both sides of `frames`
use as many threads as Polars has, which POLARS_MAX_THREADS sets. Times are nanoseconds per event.
"""

import argparse
import importlib
import json
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import duckdb
import polars as pl
import rowmatch
import rowmatch.duckdb
import zen

TYPES = {
    "int": pl.Int64,
    "double": pl.Float64,
    "date": pl.Date,
    "bool": pl.Boolean,
    "string": pl.String,
}
ROUNDS = 5


class Workload:
    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        facts = json.loads((folder / "workload.json").read_text(encoding="utf-8"))
        self.terms: list[dict[str, Any]] = facts["terms"]
        self.events, self.table = (
            pl.read_csv(
                folder / file, schema={n: TYPES[t] for n, t in facts[part].items()}
            ).rechunk()
            for file, part in [("events.csv", "fields"), ("table.csv", "columns")]
        )
        lines = (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines()
        self.expected: list[list[int]] = list(map(json.loads, lines))
        self.model = rowmatch.Model.load(folder / "model.toml")

    def check(self, who: str, is_right: bool) -> None:
        if not is_right:
            sys.exit(f"wrong answers from {who} for {self.name}")


def print_row(*cells: object) -> None:
    texts = (f"{it:,.{int(it < 100)}f}" if isinstance(it, float) else str(it) for it in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def best(
    works: Sequence[Callable[[], object]],
    repeat: int = 1,
    clock: Callable[[], int] = time.perf_counter_ns,
) -> list[float]:
    """The least nanoseconds that each takes. They run in turns, so a busy spell slows them all."""

    def once(work: Callable[[], object]) -> float:
        start = clock()
        work()
        return float(clock() - start)

    rounds = [[min(once(work) for _ in range(repeat)) for work in works] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds)]


def plain(value: object) -> object:
    """zen-engine compares numbers far more quickly than dates."""
    return value.toordinal() if isinstance(value, date) else value


def zen_table(load: Workload) -> dict[str, Any]:
    """A collect table that gives only row numbers, which spares zen-engine the cells."""

    def rule(number: int, row: dict[str, Any]) -> dict[str, str]:
        tests: dict[str, list[str]] = {term["field"]: [] for term in load.terms}
        for term in load.terms:
            if (cell := row[term["column"]]) is not None:
                operator = "" if term["op"] == "==" else term["op"] + " "
                tests[term["field"]].append(operator + json.dumps(plain(cell)))
        return {"_row": str(number)} | {field: " and ".join(it) for field, it in tests.items()}

    content = {
        "hitPolicy": "collect",
        "inputs": [{"id": name, "field": name, "name": name} for name in load.events.columns],
        "outputs": [{"id": "_row", "field": "row", "name": "row"}],
        "rules": [rule(n, row) for n, row in enumerate(load.table.iter_rows(named=True), 1)],
    }
    return {
        "nodes": [
            {"id": "in", "name": "in", "type": "inputNode"},
            {"id": "table", "name": "table", "type": "decisionTableNode", "content": content},
        ],
        "edges": [{"id": "edge", "sourceId": "in", "targetId": "table"}],
    }


def zen_paths(load: Workload, events: list[dict[str, Any]]) -> dict[str, Callable[[], list[Any]]]:
    """Each way to call zen-engine on these events, as a function that gives their responses."""
    document = zen_table(load)
    engine = zen.ZenEngine({"loader": {"type": "static", "content": {"table": document}}})
    content = zen.ZenDecisionContent(json.dumps(document))
    dicts = [{name: plain(value) for name, value in event.items()} for event in events]
    calls: dict[str, Callable[[Any], Any]] = {
        "decision": engine.create_decision(content).evaluate,
        "loaded decision": engine.get_decision("table").evaluate,
        "engine": partial(engine.evaluate, "table"),
    }

    def each(call: Callable[[Any], Any], contexts: Sequence[Any]) -> list[Any]:
        return list(map(call, contexts))

    def batch(requests: list[Any]) -> list[Any]:
        return [it["data"] for it in engine.evaluate_batch(requests)]

    paths: dict[str, Callable[[], list[Any]]] = {}
    forms: dict[str, Sequence[Any]] = {
        "dict": dicts,
        "JSON": [json.dumps(it).encode() for it in dicts],
    }
    for form, contexts in forms.items():
        paths |= {f"{name}, {form}": partial(each, call, contexts) for name, call in calls.items()}
    paths["batch, dict"] = partial(batch, [{"key": "table", "context": it} for it in dicts])
    return paths


def call_each(call: Callable[[Any], object], events: list[dict[str, Any]]) -> None:
    for event in events:
        call(event)


def dicts(folders: list[Path]) -> None:
    print_row(
        "workload",
        "match",
        "first pass",
        "decide",
        "zen-engine",
        "its fastest path",
        "zen-engine / match",
    )
    for load in map(Workload, folders):
        events, few = load.events.to_dicts(), min(len(load.expected), 100)
        each = partial(call_each, events=events)
        start = time.perf_counter_ns()
        each(load.model.match)
        first = (time.perf_counter_ns() - start) / len(events)
        ids = [load.model.decide(event).ids for event in events[: len(load.expected)]]
        load.check("rowmatch", ids == load.expected)
        paths = zen_paths(load, events[:few])
        for name, path in paths.items():
            rows = [[hit["row"] for hit in response["result"]] for response in path()]
            load.check(f"zen-engine ({name})", rows == load.expected[:few])
        match, decide, *others = best(
            [partial(each, load.model.match), partial(each, load.model.decide), *paths.values()]
        )
        fastest, name = min(zip(others, paths))
        match, fastest = match / len(events), fastest / few
        print_row(load.name, match, first, decide / len(events), fastest, name, fastest / match)


def floor_module() -> Any:
    source, headers = Path(__file__).parent / "drivers" / "floor.c", sysconfig.get_path("include")
    with tempfile.TemporaryDirectory() as folder:
        options = "-O2", "-shared", "-fPIC", "-Wall", "-Werror", f"-I{headers}"
        subprocess.run(["cc", *options, "-o", f"{folder}/floor.so", str(source)], check=True)
        sys.path.append(folder)
        return importlib.import_module("floor")


def floor(folders: list[Path]) -> None:
    native, floors, rows = floor_module(), ["build", "read_and_build", "read_and_copy"], []
    calls = [getattr(native, name) for name in floors]

    def show(name: str, match: float, *others: float) -> None:
        print_row(name, match, *others, *(f"{match / other:.2f}" for other in others))

    print_row("workload", "match", *floors, *(f"match / {name}" for name in floors))
    for folder in folders:
        model = rowmatch.Model.load(folder / "model.toml")
        dates = [name for name, kind in model.input.items() if kind.rstrip("?") == "date"]
        lines = (folder / "events.jsonl").read_text(encoding="utf-8").splitlines()
        events = [
            event | {name: date.fromisoformat(event[name]) for name in dates if event.get(name)}
            for event in map(json.loads, lines)
        ]
        answers = list(map(model.match, events))
        native.prepare(answers)
        if any(list(map(call, events)) != answers for call in calls):
            sys.exit(f"wrong answers from the floor for {folder.name}")
        works = [partial(call_each, call, events) for call in (model.match, *calls)]
        rows.append([it / len(events) for it in best(works, 2, time.process_time_ns)])
        show(folder.name, *rows[-1])
    show("geometric mean", *map(geometric_mean, zip(*rows)))


def polars_joins(load: Workload) -> Iterator[Callable[[pl.LazyFrame], pl.LazyFrame]]:
    """A hash join for each set of rows whose equality cells are empty in the same places."""
    table = load.table.with_row_index("row", 1)
    keys = [term for term in load.terms if term["op"] == "=="]
    for _, rows in table.group_by(pl.col(key["column"]).is_null() for key in keys):
        on = [key for key in keys if rows[key["column"]][0] is not None]
        tests = []
        for term in (term for term in load.terms if term not in keys):
            test = pl.sql_expr(f'"{term["field"]}" {term["op"]} "{term["column"]}"')
            tests.append(pl.col(term["column"]).is_null() | test if term["wildcard"] else test)

        def join(
            events: pl.LazyFrame,
            rows: pl.DataFrame = rows,
            on: list[Any] = on,
            tests: list[pl.Expr] = tests,
        ) -> pl.LazyFrame:
            return events.join(
                rows.lazy(),
                left_on=[key["field"] for key in on],
                right_on=[key["column"] for key in on],
                coalesce=False,
            ).filter(*tests)

        yield join


def frames(folders: list[Path]) -> None:
    print_row("workload", "events", "columns", "rowmatch", "Polars", "Polars / rowmatch")
    for load in map(Workload, folders):
        joins, everything = list(polars_joins(load)), load.events.with_row_index("event")
        for size in 10, 1_000, len(everything):
            events = everything.head(size)
            shapes = {"event and row": ["event"], "all": events.columns + load.table.columns}
            for shape, select in shapes.items():
                ours = partial(
                    load.model.apply,
                    events,
                    select=select,
                    only="matched",
                    id_column="row",
                    threads=pl.thread_pool_size(),
                )
                query = pl.concat(join(events.lazy()).select(*select, "row") for join in joins)
                theirs = query.collect().sort("event", "row")
                load.check("rowmatch or Polars", ours().cast(theirs.schema).equals(theirs))
                mine, *engines = best(
                    [
                        ours,
                        partial(query.collect, engine="streaming"),
                        partial(query.collect, engine="in-memory"),
                    ],
                    repeat=2 if size > 1_000 else 10,
                )
                print_row(
                    load.name,
                    f"{size:,}",
                    shape,
                    mine / size,
                    min(engines) / size,
                    min(engines) / mine,
                )


def stream_times(load: Workload) -> list[float]:
    """Each way counts the lines of a million events, and sums their row numbers."""
    events = pl.concat([load.events] * (1_000_000 // len(load.events) or 1), rechunk=True)
    table, connection = events.to_arrow(), duckdb.connect()
    connection.from_arrow(table).create("events")
    rowmatch.duckdb.register(connection, "decide", load.model, id_column="id")
    apply: Callable[..., Any] = partial(load.model.apply, only="matched", id_column="id")
    totals, sql = (pl.len(), pl.col("id").sum()), "count(*), sum(id)"

    def of_reader() -> tuple[int, ...]:
        sums = (pl.DataFrame(it).select(*totals) for it in apply(table.to_reader(65_536)))
        return tuple(pl.concat(sums).sum().row(0))

    works: list[Callable[[], object]] = [
        lambda: apply(events).select(*totals).row(0),
        lambda: apply(events.lazy()).select(*totals).collect().row(0),
        of_reader,
        lambda: apply(connection.table("events")).aggregate(sql).fetchall()[0],
        lambda: connection.sql(
            f"select {sql} from (select unnest(decide(events)).id as id from events)"
        ).fetchall()[0],
    ]
    load.check("a stream", len({work() for work in works}) == 1)
    return [it / len(events) for it in best(works)]


def streams(folders: list[Path]) -> None:
    print_row("workload", "frame", "lazy frame", "reader", "relation", "SQL function")
    for load in map(Workload, folders):
        print_row(load.name, *stream_times(load))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    comparisons = {it.__name__: it for it in (dicts, floor, frames, streams)}
    parser.add_argument("comparison", choices=comparisons)
    parser.add_argument("folders", type=Path, nargs="+")
    args = parser.parse_args()
    comparisons[args.comparison](args.folders)


if __name__ == "__main__":
    main()
