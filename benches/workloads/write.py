"""Writes a workload's files."""

import csv
import json
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from .rules import Filter, Flow, Formula, Record, Rules, Table, Term, Test

# Testing every row in Python is slow, so only the first events get their answers from it.
CHECKED_PAIRS = 5_000_000
CHECKED_EVENTS = 5_000

OPENING = {">": "(", ">=": "["}
CLOSING = {"<": ")", "<=": "]"}
COMPARISONS = {"==", "!=", "in", *OPENING, *CLOSING}


def as_text(value: Any) -> str:
    return value.isoformat() if isinstance(value, datetime) else str(value)


as_json = json.JSONEncoder(default=as_text, separators=(",", ":")).encode
CELLS: dict[type, Callable[[Any], str]] = {bool: as_json, list: as_json, datetime: as_text}


def write_csv(path: Path, names: Iterable[str], records: list[Record]) -> None:
    def column(name: str) -> list[Any]:
        values = [record.get(name) for record in records]
        spell = CELLS.get(next((type(value) for value in values if value is not None), str))
        return [None if value is None else spell(value) for value in values] if spell else values

    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(names)
        writer.writerows(zip(*map(column, names)))


def write_jsonl(path: Path, values: Iterable[Any]) -> None:
    path.write_text("".join(as_json(value) + "\n" for value in values), encoding="utf-8")


def section(name: str, entries: dict[str, Any]) -> str:
    return f"[{name}]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in entries.items())


def match_table(table: Table, path: Path, name: str, settings: Record) -> list[str]:
    write_csv(path, table.columns, table.rows)
    when = " AND ".join(term.spel(table.fields) for term in table.terms)
    return [section(name, settings | {"table": path.name, "when": when, "hit": table.hit}),
            section(f"{name}.columns", table.columns)]


def condition_cell(terms: list[Term], row: Record) -> str:
    """The tests that `row` makes of one field, as an analyst would write them."""
    match [(term.op, cell) for term in terms if (cell := row.get(term.column)) is not None]:
        case [("==", value)]:
            return as_json(value) if isinstance(value, bool) else str(value)
        case [("in", values)]:
            return ", ".join(map(str, values))
        case [(">=", low), ("<=", high)] if low == high:
            return str(low)
        case [(above, low), (below, high)] if above in OPENING and below in CLOSING:
            return f"{OPENING[above]}{low}..{high}{CLOSING[below]}"
        case tests:
            return " && ".join(f"{op} {value}" for op, value in tests)


def literal(value: Any) -> str:
    if isinstance(value, list):
        return "{" + ", ".join(map(literal, value)) + "}"
    if isinstance(value, int) and abs(value) >= 2**31:
        return f"{value}L"
    return f"'{value}'" if isinstance(value, str) else f"({value})"


def predicate_cell(test: Test, table: Table, row: Record) -> str:
    """The test with the cells of `row` written into it."""
    if isinstance(test, Term):
        if row.get(test.column) is None:
            return ""
        test = replace(test, wildcard=False)
    return re.sub(r"#ROW\.(\w+)", lambda it: literal(row[it[1]]), test.spel(table.fields))


def rule_table(table: Table, path: Path) -> list[str]:
    """Comparisons with a field share its column, and any other test has a column of predicates."""
    terms = [test for test in table.terms if isinstance(test, Term) and test.op in COMPARISONS]
    by_field = {term.field: [t for t in terms if t.field == term.field] for term in terms}
    others = {f"test {n}": test for n, test in enumerate(table.terms) if test not in terms}
    when = " ".join(test.spel(table.fields) for test in table.terms)
    tested = re.findall(r"#ROW\.(\w+)", when)
    actions = {k: kind for k, kind in table.columns.items() if k not in tested} or {"Id": "int"}
    write_csv(path, [*by_field, *others, *actions],
              [row | {field: condition_cell(own, row) for field, own in by_field.items()}
               | {name: predicate_cell(test, table, row) for name, test in others.items()}
               | {"Id": number} for number, row in enumerate(table.rows, 1)])
    columns = [*map(json.dumps, by_field),
               *(f'{{ column = "{name}", predicates = true }}' for name in others)]
    settings = {"table": path.name, "hit": table.hit} | ({"dialect": "spel"} if others else {})
    return [section("rules", settings) + f"conditions = [{', '.join(columns)}]\n",
            section("rules.actions", actions)]


def table_sections(table: Table, folder: Path) -> list[str]:
    path = folder / "table.csv"
    match table.spelling:
        case "match":
            return match_table(table, path, "match", {})
        case "reversed":
            return match_table(replace(table, terms=table.terms[::-1]), path, "match", {})
        case "rules":
            # The peers read the cells from here.
            write_csv(path, table.columns, table.rows)
            return rule_table(table, folder / "rules.csv")
        case "decision":
            numbered = replace(table, columns=table.columns | {"Id": "int"},
                               rows=[row | {"Id": n} for n, row in enumerate(table.rows, 1)])
            return [*match_table(numbered, path, "tables.found", {}),
                    section("result", {"rows": "#found"})]


def write_rules(rules: Rules, folder: Path) -> tuple[list[str], Record]:
    """Writes the tables. Returns the model's sections, and the rules as data for other engines."""
    match rules:
        case Table():
            terms = [{"formula": t.text} if isinstance(t, Formula) else asdict(t)
                     for t in rules.terms]
            return (table_sections(rules, folder),
                    {"kind": "table", "columns": rules.columns, "terms": terms, "hit": rules.hit})
        case Filter():
            predicates = [predicate.text for predicate in rules.predicates]
            return ([section("filter", {"predicates": predicates, "non_matching": True})],
                    {"kind": "filter", "predicates": predicates})
        case Flow():
            steps = [text for name, table in rules.tables.items()
                     for text in match_table(table, folder / f"{name}.csv", f"steps.{name}",
                                             {"type": "match", "from": rules.sources[name]})]
            return [*steps, rules.steps.lstrip()], {"kind": "flow"}


def write(rules: Rules, folder: Path, count: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    events = [rules.event() for _ in range(count)]
    assert list(events[0]) == list(rules.fields), "the C drivers read fields by position"
    sections, facts = write_rules(rules, folder)
    is_decision = isinstance(rules, Table) and rules.spelling == "decision"
    model = "\n".join([*['dialect = "spel"\n'] * is_decision, section("input", rules.fields),
                       *sections])
    (folder / "model.toml").write_text(model, encoding="utf-8")
    write_csv(folder / "events.csv", rules.fields, events)
    write_jsonl(folder / "events.jsonl", events)
    checked = events[: min(CHECKED_EVENTS, CHECKED_PAIRS // rules.size + 1)]
    write_jsonl(folder / "expected.jsonl", map(rules.answer, checked))
    facts |= {"fields": rules.fields, "events": count}
    (folder / "workload.json").write_text(json.dumps(facts, indent=1), encoding="utf-8")
