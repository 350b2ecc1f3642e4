"""Cuts a table into parts that each allow one hash join, in the ways that promise to be fastest."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod
from operator import and_, or_
from typing import Any, Literal

import polars as pl

from workloads.rules import Term

from .keys import Key, Probe, Test, keys

Engine = Literal["Polars", "DuckDB"]

# Up to this many rows may each be a filter of their own, with their cells as constants.
FEW_ROWS = 32
# With more joins than this, planning the query takes seconds.
MOST_PARTS = 48
MOST_REPEATED_ROWS = 3_000_000

FUNCTIONS = {"startsWith": "starts_with({0}, {1})", "endsWith": "ends_with({0}, {1})",
             "contains": "strpos({0}, {1}) > 0", "==": "{0} = {1}",
             "in": "array_contains({1}, {0})", "has": "array_contains({0}, {1})",
             "lacks": "NOT array_contains({0}, {1})"}
PATTERNS = {"Polars": "regexp_like({0}, {1})", "DuckDB": "regexp_matches({0}, {1})"}


def formula_sql(text: str) -> str:
    # Both engines run a few comparisons faster than they run `in`.
    text = re.sub(r"(\w+) in \[(.*?)]",
                  lambda m: f"({' OR '.join(f'{m[1]} = {x}' for x in m[2].split(', '))})", text)
    for old, new in [("#input.", ""), ("&&", "AND"), ("||", "OR"), ("==", "="),
                     ("startswith", "starts_with")]:
        text = text.replace(old, new)
    return text


def literal(value: Any) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return f"{value:.17e}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Part:
    """Rows whose columns k0, k1 and so on are to equal the `probes`, and the tests that remain."""

    rows: pl.DataFrame
    probes: list[Probe]
    tests: list[Test]

    @property
    def is_constant(self) -> bool:
        """Whether it needs no join, since the tests have the cells of its one row in them."""
        return not self.probes and len(self.rows) == 1

    def conditions(self, engine: Engine) -> list[str]:
        return [sql for test in self.tests if (sql := self.condition(test, engine))]

    def condition(self, test: Test, engine: Engine) -> str | None:
        def cell(column: str) -> str:
            name = f"t_{column}"
            return literal(self.rows[name][0]) if self.is_constant else f'"{name}"'

        if isinstance(test, str):
            return re.sub(r"#ROW\.(\w+)", lambda m: cell(m[1]), formula_sql(test))
        cells = self.rows[f"t_{test.column}"]
        if test.wildcard and cells.null_count() == len(cells):
            return None
        if test.op == "in" and self.is_constant:
            return f'"{test.field}" IN ({", ".join(map(literal, cells[0]))})'
        form = (FUNCTIONS | {"matches": PATTERNS[engine]}).get(test.op, f"{{0}} {test.op} {{1}}")
        sql = form.format(f'"{test.field}"', cell(test.column))
        return f"{cell(test.column)} IS NULL OR {sql}" if cells.has_nulls() else sql


def parts(rows: pl.DataFrame, tests: list[Test], chosen: Sequence[Key],
          constants: bool) -> Iterator[Part]:
    """With `constants`, a few rows that no key finds become a part each."""
    shapes = [key.shape.alias(f"s{n}") for n, key in enumerate(chosen)]
    for shape, group in rows.group_by(shapes, maintain_order=True) if chosen else [((), rows)]:
        used = [(key, form) for key, form in zip(chosen, shape) if form is not None]
        for n, (key, _) in enumerate(used):
            group = group.with_columns(key.values.alias(f"k{n}")).explode(f"k{n}")
        done = [test for key, _ in used if key.is_exact for test in key.tests]
        left = [test for test in tests if test not in done]
        if constants and not used and len(group) <= FEW_ROWS:
            yield from (Part(row, [], left) for row in group.iter_slices(1))
        else:
            yield Part(group.rechunk(), [key.probe(form) for key, form in used], left)


class Trial:
    """What a key does to a sample of events and rows."""

    def __init__(self, key: Key, events: pl.DataFrame, rows: pl.DataFrame) -> None:
        found = rows.select(shape=key.shape, values=key.values)
        self.shapes: list[int | None] = found["shape"].to_list()
        self.copies = [1 if shape is None else len(values) for shape, values in found.rows()]
        # Sets of rows are held as the bits of an int.
        index: dict[int | None, dict[Any, int]] = defaultdict(lambda: defaultdict(int))
        for row, (shape, values) in enumerate(found.rows()):
            for value in [None] if shape is None else values:
                index[shape][value] |= 1 << row
        self.joined = [index.pop(None, {None: 0})[None]] * len(events)
        for shape, sets in index.items():
            probe = key.probe(shape or 0)
            for event, value in enumerate(events.select(probe.polars).to_series().to_list()):
                matches = (sets.get(item, 0) for item in (value if probe.is_list else [value]))
                self.joined[event] |= reduce(or_, matches, 0)


class Estimate:
    """The rough work per event with a set of keys, in tests of one pair."""

    def __init__(self, events: pl.DataFrame, rows: pl.DataFrame, tests: list[Test]) -> None:
        events, sample = events.head(200), rows.sample(min(len(rows), 2000), seed=1)
        self.trials = {key: Trial(key, events, sample) for key in keys(tests, rows)}
        self.rows, self.scale, self.tests = len(rows), len(rows) / len(sample), len(tests)

    def __call__(self, chosen: list[Key]) -> float:
        if not chosen:
            return self.rows * (1 + self.tests / 4)
        trials = [self.trials[key] for key in chosen]
        shapes = set(zip(*(trial.shapes for trial in trials)))
        copies = self.scale * sum(map(prod, zip(*(trial.copies for trial in trials))))
        if len(shapes) > MOST_PARTS or copies > max(MOST_REPEATED_ROWS, self.rows):
            return float("inf")
        joined = [reduce(and_, sets).bit_count() for sets in zip(*(t.joined for t in trials))]
        probing = sum(2 + sum(1 + key.cost for key, form in zip(chosen, shape) if form is not None)
                      for shape in shapes)
        left = self.tests - sum(key.is_exact for key in chosen)
        return float(probing + self.scale * sum(joined) / len(joined) * (1 + left / 4)
                     + copies / 20_000)

    def best(self) -> list[Key]:
        """Adds or exchanges one key at a time, for as long as that helps."""
        chosen: list[Key] = []
        while True:
            steps = [[*(other for other in chosen if other.tests != key.tests), key]
                     for key in self.trials]
            if (step := min([chosen, *steps], key=self)) is chosen:
                return chosen
            chosen = step


def branch_plans(events: pl.DataFrame, rows: pl.DataFrame,
                 tests: list[Test]) -> Iterator[list[Part]]:
    """The best keys by the estimate, all exact keys if that comes near, and no join at all."""
    estimate = Estimate(events, rows, tests)
    best, exact = estimate.best(), [key for key in estimate.trials if key.is_exact]
    # A pattern that is a constant is compiled only once.
    has_patterns = any(isinstance(test, Term) and test.op == "matches" for test in tests)
    yield list(parts(rows, tests, best, has_patterns))
    if set(exact) != set(best) and estimate(exact) < 3 * estimate(best):
        yield list(parts(rows, tests, exact, has_patterns))
    if len(rows) <= FEW_ROWS:
        yield list(parts(rows, tests, [], True))


def plans(events: pl.DataFrame, rows: pl.DataFrame, branches: list[list[Test]]) -> list[list[Part]]:
    each = (branch_plans(events, rows, tests) for tests in branches)
    return [[part for plan in alike for part in plan] for alike in zip(*each)]


def ranks(plan: list[Part]) -> dict[str, Probe]:
    """The keys that take a search, which all the parts share, by the name of their column."""
    return {f"rank_{probe.sql}": probe for part in plan for probe in part.probes
            if probe.edges is not None}
