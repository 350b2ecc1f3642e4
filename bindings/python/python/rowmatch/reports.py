"""What `why`, `test`, `analyze`, `diff` and `replay` give. Print one to read it.

The attributes are the keys that the command prints with `--json`. Results have the types that
`Model.match` gives. Events and their values stay as JSON has them, with each fraction a `Decimal`,
so that they are exact; a model takes them as they are.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field, fields
from decimal import Decimal
from typing import Any, Literal, TypeAlias, TypeVar

from . import _native

_T = TypeVar("_T")
_Json: TypeAlias = dict[str, Any]
_Pair: TypeAlias = tuple[_native.Compiled, _native.Compiled]

Outcome: TypeAlias = list[dict[str, Any]] | _native.EventError
"""The results that a model gives for an event, or why it fails."""

Amount: TypeAlias = Decimal | int | None
"""An exact number, or None if it is infinite or NaN."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Report:
    text: str = field(default="", compare=False)
    """The report as the command prints it, with long lists cut short."""
    full_text: str = field(default="", compare=False)

    def __repr__(self) -> str:
        return self.text.rstrip()

    def __bool__(self) -> bool:
        # Otherwise `assert model.test()` would always pass.
        raise TypeError("a report is neither true nor false; ask an attribute such as `is_success`")


@dataclass(frozen=True, kw_only=True)
class RowName:
    label: str
    id: int
    """The row number, rule id or port number."""
    sheet_row: int | None
    port: str | None
    table: str | None = None
    """The name of its table, in a list of the rows of several."""


@dataclass(frozen=True, kw_only=True)
class Test:
    """A cell of a rule table, or a part of a condition."""

    test: str
    verdict: Literal["passed", "failed", "error"]
    cells: dict[str, str | None]
    """The text of each cell that it reads, by column."""
    values: dict[str, Any]
    """What it reads of the event."""
    error: str | None
    alternatives: list[list[Test]]
    """The nearest ways to pass an `or` that fails."""


@dataclass(frozen=True, kw_only=True)
class Row(RowName):
    status: Literal["chosen", "outranked", "conflicting", "matched", "missed", "failed"]
    outputs: dict[str, str | None]
    tests: list[Test]


@dataclass(frozen=True, kw_only=True)
class Step:
    """A step of a flow that the event came to, or a table or formula that a decision needed."""

    name: str
    kind: str
    source: str | None
    """The stream that the event came on, which JSON calls `from`."""
    to: str | None
    dropped: bool
    values: dict[str, Any]
    """The fields that a map has worked out, or the values that a decision has looked up."""
    table: Explanation | None
    formula: str | None
    working: str | None
    """The formula with values in place of its names."""
    result: Any
    error: str | None
    cause: str | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanation(Report):
    outcome: Literal["matched", "default", "no_match", "failed"]
    summary: str
    reasons: list[str]
    error: str | None
    ids: list[int]
    results: list[dict[str, Any]]
    matched_count: int
    matched: list[Row]
    """The first 20 rows that pass their tests."""
    nearest: list[Row]
    steps: list[Step]
    """What a flow or a decision did. The results of their tables stay as JSON has them."""
    step_count: int = 0
    unneeded: list[str] = field(default_factory=list)
    """The tables, values and functions of a decision that its answer did not need."""

    @staticmethod
    def _read(report: tuple[str, str, str], model: _native.Compiled) -> Explanation:
        return _explanation(_parse(report), model)


@dataclass(frozen=True, kw_only=True)
class Failure:
    """An example that did not get what it expects."""

    name: str | None
    place: str
    expected: str
    got: str
    why: Explanation | None
    """Only the first 20 failures have one."""


@dataclass(frozen=True, kw_only=True, repr=False)
class TestReport(Report):
    examples: int
    passed: int
    failures: list[Failure]
    unreached_count: int
    unreached: list[RowName]
    """The first 1,000 rows that give no example its result."""
    junit: str
    """The report as JUnit XML."""

    @property
    def is_success(self) -> bool:
        """Whether every example passed."""
        return not self.failures

    @staticmethod
    def _read(report: tuple[str, str, str], junit: str, model: _native.Compiled) -> TestReport:
        data = _parse(report)
        failures = [
            _make(Failure, it, why=it["why"] and _explanation(it["why"], model))
            for it in data["failures"]
        ]
        unreached = [_make(RowName, it) for it in data["unreached"]]
        return _make(TestReport, data, failures=failures, unreached=unreached, junit=junit)


@dataclass(frozen=True, kw_only=True)
class Source:
    """An earlier table, and those of its rows that the values of a finding come from."""

    step: str
    role: str
    rows: list[int]
    sheet_rows: list[int]


@dataclass(frozen=True, kw_only=True)
class RowUsage:
    row: int
    sheet_row: int | None
    events: int


@dataclass(frozen=True, kw_only=True)
class TableUsage:
    step: str | None = None
    """The name of the table, unless it is the whole model."""
    role: str | None = None
    events: int
    """How many events were looked up in it."""
    unmatched: int
    rows: list[RowUsage]


@dataclass(frozen=True, kw_only=True)
class Usage:
    """How often some events reach each row."""

    events: int
    failed: int
    """How many events fail, and so count for no row."""
    first_failure: str | None
    tables: list[TableUsage]

    @staticmethod
    def _read(data: _Json) -> Usage:
        tables = [
            _make(TableUsage, it, rows=[_make(RowUsage, row) for row in it["rows"]])
            for it in data["tables"]
        ]
        return _make(Usage, data, tables=tables)


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: Literal[
        "invalid",
        "constant",
        "duplicate",
        "conflict",
        "unreachable",
        "overlap",
        "gap",
        "unused",
        "changed",
        "unknown",
    ]
    severity: Literal["error", "warning", "info"]
    message: str
    step: str | None = None
    """The name of the part of a flow or a decision that it is about."""
    role: str | None = None
    """What that part is, such as `step`, `table` or `value`."""
    local: bool = False
    """Whether the example is in terms of what a table gets from the other parts."""
    rows: list[int]
    sheet_rows: list[int]
    column: str | None = None
    region: dict[str, str]
    """A cell for each field that matters."""
    example: dict[str, Any] | None
    """A whole event that shows it."""
    stream: str | None = None
    """The input that the example arrives on, if a flow has several."""
    sources: list[Source] = field(default_factory=list)
    partial: bool = False
    """Whether only the example is certain, and not the whole region."""
    implied: bool = False
    """Whether it follows from another finding."""
    covered_by: list[int] = field(default_factory=list)
    old_rows: list[int] = field(default_factory=list)
    before: Outcome | None = None
    after: Outcome | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Analysis(Report):
    findings: list[Finding]
    """The worst first."""
    usage: Usage | None = None
    html: str = field(default="", compare=False)
    """The report as a page that needs no other file."""

    @property
    def is_success(self) -> bool:
        """Whether nothing worse than information was found."""
        return all(finding.severity == "info" for finding in self.findings)

    @staticmethod
    def _read(report: tuple[str, str, str], pair: _Pair | None = None) -> Analysis:
        data = _parse(report)

        def finding(it: _Json) -> Finding:
            sources = [_make(Source, source) for source in it.get("sources", [])]
            return _make(Finding, it, sources=sources, **_outcomes(it, pair))

        usage = Usage._read(data["usage"]) if "usage" in data else None
        return _make(Analysis, data, findings=list(map(finding, data["findings"])), usage=usage)


@dataclass(frozen=True, kw_only=True)
class Shift:
    """Events that change in the same way."""

    events: int
    first: str
    before: Outcome
    after: Outcome


@dataclass(frozen=True, kw_only=True)
class Move:
    """How a number changes for one event."""

    place: str
    before: Amount
    after: Amount
    change: Amount
    event: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Total:
    """One number of the results, over the events that both models decide."""

    before: Amount
    after: Amount
    change: Amount
    up: int
    down: int
    gained: int
    """How many events had no such number, and now have one."""
    lost: int
    gained_sum: Amount
    """The part of `after` that those events have."""
    lost_sum: Amount
    histogram: list[int] = field(default_factory=list)
    """The events that fall by over 50%, 20%, 10%, 5%, 2% or less, and then those that rise."""
    largest: list[Move] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Segment:
    """The events that have one value."""

    value: Any = ...
    """It is `...` for all the events that come after 10,000 other values."""
    events: int
    changed: int
    totals: dict[str, Total]


@dataclass(frozen=True, kw_only=True)
class Cause:
    """An edit, and its part in the change."""

    edit: str
    events: int
    changes: dict[str, Amount]
    """What it adds to each total."""
    rows: list[Cause]
    """The same for each edited row that events have met."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Tally(Report):
    events: int
    changed: int
    failed: int
    """How many events fail in both models."""
    newly_failed: int
    no_longer_failed: int
    first_failure: str | None
    """Where the first that fails in both is, and why it fails in the new model."""
    shifts: list[Shift]
    """The commonest first."""
    totals: dict[str, Total]
    """The `totals` and the `moves` of JSON, by the name of each number."""
    causes: list[Cause]
    by: str | None
    segments: list[Segment]
    html: str = field(default="", compare=False)
    """The report as a page with charts that needs no other file."""

    @staticmethod
    def _read(report: tuple[str, str, str], pair: _Pair) -> Tally:
        data = _parse(report)
        shifts = [_make(Shift, it, **_outcomes(it, pair)) for it in data["shifts"]]
        segments = [_make(Segment, it, totals=_totals(it)) for it in data["segments"]]
        totals, causes = _totals(data), list(map(_cause, data["causes"]))
        return _make(Tally, data, shifts=shifts, totals=totals, causes=causes, segments=segments)


def _totals(data: _Json) -> dict[str, Total]:
    def total(sums: _Json, moves: _Json) -> Total:
        largest = [_make(Move, it) for it in moves.get("largest", [])]
        return _make(Total, sums | moves, largest=largest)

    return {name: total(sums, data["moves"][name]) for name, sums in data["totals"].items()}


def _cause(data: _Json) -> Cause:
    return _make(Cause, data, rows=list(map(_cause, data.get("rows", []))))


def _parse(report: tuple[str, str, str]) -> _Json:
    data, text, full_text = report
    return {**json.loads(data, parse_float=Decimal), "text": text, "full_text": full_text}


def _make(kind: type[_T], data: _Json, /, **changed: object) -> _T:
    names = {it.name for it in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: data[name] for name in names & data.keys()} | changed)


def _explanation(data: _Json, model: _native.Compiled | None) -> Explanation:
    def values(found: list[_Json]) -> dict[str, Any]:
        return {value["name"]: value["value"] for value in found}

    def step(it: _Json) -> Step:
        table = it["table"] and _explanation(it["table"], None)
        return _make(Step, it, source=it["from"], values=values(it["values"]), table=table)

    def cells(found: list[_Json]) -> dict[str, str | None]:
        return {cell["column"]: cell["text"] for cell in found}

    def test(it: _Json) -> Test:
        alternatives = [list(map(test, tests)) for tests in it.get("alternatives", [])]
        read = values(it["values"])
        return _make(Test, it, cells=cells(it["cells"]), values=read, alternatives=alternatives)

    def row(it: _Json) -> Row:
        return _make(Row, it, outputs=cells(it["outputs"]), tests=list(map(test, it["tests"])))

    return _make(
        Explanation,
        {"text": data["summary"], "full_text": data["summary"]} | data,
        results=[_native.type_result(model, it) if model else it for it in data["results"]],
        steps=list(map(step, data.get("steps", []))),
        matched=list(map(row, data["matched"])),
        nearest=list(map(row, data["nearest"])),
    )


def _outcomes(data: _Json, pair: _Pair | None) -> dict[str, Outcome]:
    def outcome(found: _Json | list[_Json], model: _native.Compiled) -> Outcome:
        if isinstance(found, dict):
            return _native.EventError(found["error"])
        if "step" in data:
            # These are the results of one table, and not of the model.
            return found
        return [_native.type_result(model, result) for result in found]

    sides = zip(("before", "after"), pair or ())
    return {side: outcome(data[side], model) for side, model in sides if side in data}
