"""A workload's files as Polars frames."""

import json
import re
from collections.abc import Callable
from itertools import chain, product
from pathlib import Path
from typing import Any

import polars as pl

from workloads.rules import Term

from .keys import Test

TYPES: dict[str, Any] = {
    "int": pl.Int32, "long": pl.Int64, "double": pl.Float64, "decimal": pl.Decimal(18, 5),
    "bool": pl.Boolean, "string": pl.String, "date": pl.Date, "time": pl.Time,
    "instant": pl.Datetime("us", "UTC"), "list<int>": pl.List(pl.Int32),
    "list<string>": pl.List(pl.String),
}
SCAN: dict[str, Callable[..., pl.LazyFrame]] = {
    ".csv": pl.scan_csv, ".jsonl": pl.scan_ndjson, ".parquet": pl.scan_parquet}


def schema(kinds: dict[str, str]) -> dict[str, Any]:
    return {name: TYPES[kind.rstrip("?")] for name, kind in kinds.items()}


def read(path: Path, kinds: dict[str, str]) -> pl.DataFrame:
    lists = {name: kind for name, kind in schema(kinds).items() if isinstance(kind, pl.List)}
    frame = pl.read_csv(path, schema=schema(kinds) | dict.fromkeys(lists, pl.String))
    return frame.with_columns(
        pl.col(name).str.json_decode(kind) for name, kind in lists.items()).rechunk()


def repeated(events: pl.DataFrame, count: int) -> pl.DataFrame:
    return pl.concat([events] * -(-count // len(events))).head(count).rechunk()


def as_integers(frame: pl.DataFrame) -> pl.DataFrame:
    """Decimals and times in the form in which any engine compares them fastest."""
    return frame.with_columns(pl.selectors.temporal().to_physical(),
                              pl.selectors.decimal().to_physical().cast(pl.Int64))


def as_search(pattern: str) -> str:
    """A Java pattern for a whole line, as the pattern that is quickest to search for."""
    flags, before, body, after = re.findall(r"^(\(\?i\))?(\.\*)?(.*?)(\.\*)?$", pattern)[0]
    body = body.replace(r"\d", "[0-9]").replace(r"\w", "[0-9A-Za-z_]")
    return f"{flags}{'' if before else '^'}(?:{body}){'' if after else '$'}"


def alternatives(term: dict[str, Any]) -> list[list[Test]]:
    """Ways to pass a term, which exclude each other."""
    if "fields" not in term:
        return [[term["formula"] if "formula" in term else Term(**term)]]
    fields = term["fields"]
    return [[Term(field, "==", term["column"]), *(f"{field} != {other}" for other in fields[:at])]
            for at, field in enumerate(fields)]


class Data:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts: dict[str, Any] = json.loads((folder / "workload.json").read_bytes())
        self.events = read(folder / "events.csv", self.facts["fields"])
        terms = self.facts.get("terms", [])
        # Each is a list of tests. A matching pair passes those of exactly one.
        self.branches = [list(chain(*tests)) for tests in product(*map(alternatives, terms))]

    def rows(self) -> pl.DataFrame:
        """The table. Its columns get a prefix, since SQL ignores case."""
        rows = as_integers(read(self.folder / "table.csv", self.facts["columns"]))
        patterns = [pl.Series(term["column"], list(map(as_search, rows[term["column"]])))
                    for term in self.facts["terms"] if term.get("op") == "matches"]
        return rows.with_columns(patterns).rename(lambda name: f"t_{name}").with_row_index("row", 1)

    def answers(self) -> pl.DataFrame:
        """Each pair of an event, counted from 0, and a row or port, in order."""
        lines = pl.Series("row", (self.folder / "answers.jsonl").read_text().splitlines())
        ids = lines.str.json_decode(pl.List(pl.UInt32)).to_frame()
        return ids.with_row_index("event").explode("row").drop_nulls()

    def check(self, pairs: pl.DataFrame, events: int) -> None:
        """Ends the process unless `pairs` are right for so many of the first events."""
        asked = pl.col("event") < min(events, len(self.events))
        found = pairs.select("event", "row").cast(pl.UInt32).filter(asked).sort("event", "row")
        if not found.equals(self.answers().filter(asked)):
            raise SystemExit("wrong answers")
