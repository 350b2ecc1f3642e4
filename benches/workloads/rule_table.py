#!/usr/bin/env python3
"""Rewrite a table workload as a rule table that gives the same rows.

    rule_table.py DIR

DIR is the output of generate.py or shapes.py, for a workload of plain comparisons such as tariff,
risk or zones. It receives rules.csv, rules.toml, and first.toml, which has `hit = "first"`.
"""

import argparse
import csv
import json
from pathlib import Path

from generate import Record, Term, toml_section, write_csv

OPENING = {">": "(", ">=": "["}
CLOSING = {"<": ")", "<=": "]"}


def cell(terms: list[Term], row: Record) -> str:
    """The tests that `row` makes of one field, as an analyst would write them."""
    match [(term.op, row[term.column]) for term in terms if row[term.column]]:
        case [("==", value)]:
            return str(value)
        case [(above, low), (below, high)] if above in OPENING and below in CLOSING:
            return f"{OPENING[above]}{low}..{high}{CLOSING[below]}"
        case tests:
            return " && ".join(f"{op} {value}" for op, value in tests)


def rewrite(folder: Path) -> None:
    facts = json.loads((folder / "workload.json").read_text(encoding="utf-8"))
    terms = [Term(**term) for term in facts["terms"]]
    by_field = {term.field: [t for t in terms if t.field == term.field] for term in terms}
    tested = {term.column for term in terms}
    actions = {name: kind for name, kind in facts["columns"].items() if name not in tested}
    with (folder / "table.csv").open(newline="", encoding="utf-8") as file:
        rules = [{field: cell(own, row) for field, own in by_field.items()}
                 | {name: row[name] for name in actions} for row in csv.DictReader(file)]
    write_csv(folder / "rules.csv", [*by_field, *actions], rules)
    for name, hit in [("rules.toml", "all"), ("first.toml", "first")]:
        settings = {"table": "rules.csv", "conditions": list(by_field), "hit": hit}
        sections = [toml_section("input", facts["fields"]), toml_section("rules", settings),
                    toml_section("rules.actions", actions)]
        (folder / name).write_text("\n".join(sections), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    rewrite(parser.parse_args().folder)
