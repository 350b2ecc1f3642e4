"""What a workload is made of: rules, each as text for an engine and as plain Python."""

import operator
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

Record = dict[str, Any]
Rng = random.Random
# A match table, the same with its tests in reverse order, a rule table with a test in each cell, or
# a decision whose result is that of the match table.
Spelling = Literal["match", "reversed", "rules", "decision"]

pattern = cache(re.compile)

# The meaning of each test of a field against a cell, and how SpEL spells it.
OPERATORS: dict[str, tuple[Callable[[Any, Any], Any], str]] = {
    "==": (operator.eq, "{field} == {cell}"),
    "!=": (operator.ne, "{field} != {cell}"),
    "<": (operator.lt, "{field} < {cell}"),
    "<=": (operator.le, "{field} <= {cell}"),
    ">": (operator.gt, "{field} > {cell}"),
    ">=": (operator.ge, "{field} >= {cell}"),
    "startsWith": (str.startswith, "{field}.startsWith({cell})"),
    "endsWith": (str.endswith, "{field}.endsWith({cell})"),
    "contains": (operator.contains, "{field}.contains({cell})"),
    "matches": (lambda text, cell: pattern(cell).fullmatch(text), "{field} matches {cell}"),
    "in": (lambda value, cell: value in cell, "{cell}.contains({field})"),
    "has": (operator.contains, "{field}.contains({cell})"),
    "lacks": (lambda values, cell: cell not in values, "NOT {field}.contains({cell})"),
}


@dataclass(frozen=True)
class Term:
    """A test of a field against a cell. With `wildcard`, an empty cell passes anything.

    A null field passes no other cell. `in` has a list in the cell, `has` and `lacks` in the field.
    """

    field: str
    op: str
    column: str
    wildcard: bool = False

    def spel(self, fields: dict[str, str]) -> str:
        field, cell = f"#input.{self.field}", f"#ROW.{self.column}"
        test = OPERATORS[self.op][1].format(field=field, cell=cell)
        if fields[self.field].endswith("?") and self.op != "==":
            test = f"{field} != null AND {test}"
        return f"({cell} == null OR {test})" if self.wildcard else test

    def passing(self, event: Record, table: "Table", rows: list[int]) -> list[int]:
        value, cells, test = event[self.field], table.cells[self.column], OPERATORS[self.op][0]
        return [row for row in rows if (self.wildcard if (cell := cells[row]) is None
                                        else value is not None and test(value, cell))]


@dataclass(frozen=True)
class Either:
    """One of several fields equals the cell."""

    fields: tuple[str, ...]
    column: str

    def spel(self, _fields: dict[str, str]) -> str:
        return f"({' OR '.join(f'#input.{name} == #ROW.{self.column}' for name in self.fields)})"

    def passing(self, event: Record, table: "Table", rows: list[int]) -> list[int]:
        values, cells = [event[name] for name in self.fields], table.cells[self.column]
        return [row for row in rows if cells[row] in values]


@dataclass(frozen=True)
class Formula:
    """Any other boolean expression, as source text and as Python."""

    text: str
    holds: Callable[..., bool]

    def spel(self, _fields: dict[str, str]) -> str:
        return f"({self.text})"

    def passing(self, event: Record, table: "Table", rows: list[int]) -> list[int]:
        return [row for row in rows if self.holds(event, table.rows[row])]


Test = Term | Either | Formula


@dataclass(frozen=True)
class Table:
    """A row matches if it passes every term. A cell that a row leaves out is empty."""

    fields: dict[str, str]
    columns: dict[str, str]
    terms: list[Test]
    rows: list[Record]
    event: Callable[[], Record]
    hit: Literal["all", "first", "unique"] = "all"
    spelling: Spelling = "match"

    @cached_property
    def cells(self) -> dict[str, list[Any]]:
        return {name: [row.get(name) for row in self.rows] for name in self.columns}

    @property
    def size(self) -> int:
        return len(self.rows)

    def answer(self, event: Record) -> list[int]:
        rows = list(range(self.size))
        for term in self.terms:
            rows = term.passing(event, self, rows)
        return [row + 1 for row in (rows[:1] if self.hit == "first" else rows)]


@dataclass(frozen=True)
class Filter:
    """Ordered predicates, and a last port for the events that pass none."""

    fields: dict[str, str]
    predicates: list[Formula]
    event: Callable[[], Record]

    @property
    def size(self) -> int:
        return len(self.predicates)

    def answer(self, event: Record) -> list[int]:
        ports = (port for port, test in enumerate(self.predicates, 1) if test.holds(event))
        return [next(ports, self.size + 1)]


@dataclass(frozen=True)
class Flow:
    """Steps and outputs as TOML. Each of `tables` is a step too, which `sources` feeds."""

    fields: dict[str, str]
    tables: dict[str, Table]
    sources: dict[str, str]
    steps: str
    event: Callable[[], Record]
    answer: Callable[[Record], list[int]]

    @property
    def size(self) -> int:
        return sum(table.size for table in self.tables.values())


Rules = Table | Filter | Flow
Builder = Callable[[Rng, int], Rules]
