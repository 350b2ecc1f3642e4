"""`offers`, `tariff` and `rating` for the peers in `benches/java`.

SpEL gets the rows of each table as JSON lines, and Drools and Camunda get `peer.dmn`. The peers
give only the plan, the price or the premium, and in `rating` stop at the first row that matches.
"""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

Row = dict[str, Any]
NO_LIMIT = 10**9


def read(folder: Path, name: str) -> list[dict[str, str]]:
    with (folder / f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def write_rows(folder: Path, name: str, rows: Iterable[Row]) -> None:
    (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def text(element: str, content: object) -> str:
    return f"<{element}><text>{escape(str(content))}</text></{element}>"


def decision(name: str, needs: Iterable[str], fields: Iterable[str], logic: str) -> str:
    def requirement(it: str) -> str:
        kind = "requiredInput" if it in fields else "requiredDecision"
        return f'<informationRequirement><{kind} href="#{it}"/></informationRequirement>'

    return (f'<decision id="{name}" name="{name}"><variable name="{name}"/>'
            f"{''.join(map(requirement, needs))}{logic}</decision>")


def table(name: str, inputs: Sequence[str], hit: str, rules: Iterable[Sequence[object]]) -> str:
    """Each rule has a test for each input, and then its value."""
    def rule(cells: Sequence[object]) -> str:
        tests = "".join(text("inputEntry", cell) for cell in cells[:-1])
        return f"<rule>{tests}{text('outputEntry', cells[-1])}</rule>"

    policy = 'hitPolicy="COLLECT" aggregation="SUM"' if hit == "SUM" else f'hitPolicy="{hit}"'
    columns = "".join(f"<input>{text('inputExpression', it)}</input>" for it in inputs)
    return (f'<decisionTable {policy}>{columns}<output name="{name}"/>'
            f"{''.join(map(rule, rules))}</decisionTable>")


def write_dmn(folder: Path, fields: Iterable[str], decisions: Iterable[str]) -> None:
    inputs = (f'<inputData id="{it}" name="{it}"><variable name="{it}"/></inputData>'
              for it in fields)
    # Camunda wants an id on each part of a table.
    numbers, parts = count(), r"<(input|inputExpression|inputEntry|output|outputEntry|rule)\b"
    body = re.sub(parts, lambda tag: f'{tag[0]} id="n{next(numbers)}"', "".join(decisions))
    (folder / "peer.dmn").write_text(
        '<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id="peer" name="peer" '
        f'namespace="peer">{"".join(inputs)}{body}</definitions>')


def write_table(folder: Path) -> None:
    """For `offers` or `tariff`."""
    rows = read(folder, "table")
    fields = list(json.loads((folder / "workload.json").read_text())["fields"])
    if "age" in fields:
        cells = ["({MinAge}..{MaxAge}]", '"{Gender}"', "{IsBigSpender}", '"{RecommendedPlan}"']
    else:
        cells = ['"{Origin}"', '"{Destination}"', '"{Service}"', "({MinKg}..{MaxKg}]",
                 '[date("{ValidFrom}")..date("{ValidTo}"))', "{Cents}"]
    logic = table("answer", fields, "COLLECT", ([it.format(**row) for it in cells] for row in rows))
    write_dmn(folder, fields, [decision("answer", fields, fields, logic)])
    write_rows(folder, "rows", ({k[0].lower() + k[1:]: v for k, v in it.items()} for it in rows))


def rating_rows(folder: Path) -> dict[str, list[Row]]:
    def band(cell: str) -> Row:
        low, *high = map(int, re.findall(r"\d+", cell))
        return {"low": low, "high": high[0] - 1 if high else NO_LIMIT if ">" in cell else low}

    base = read(folder, "base")
    areas = list(base[0])[1:]
    postcodes = sorted(read(folder, "postcodes"), key=lambda it: -len(it["Prefix"]))
    declined = [(0, 16, 0, 0), (91, NO_LIMIT, 0, 0), (0, 24, 40, 0), (0, NO_LIMIT, 0, 4)]
    return {
        "decline": [dict(zip(("low", "high", "group", "claims"), it)) for it in declined],
        "area": [{"key": it["Prefix"], "group": areas.index(it["Area"])} for it in postcodes],
        "base": [{"group": it["Vehicle group"], "low": at, "value": it[area]}
                 for it in base for at, area in enumerate(areas)],
        "ages": [{"low": it["From"], "high": it["To"] or NO_LIMIT, "value": it["Factor"]}
                 for it in read(folder, "ages")],
        "mileage": [band(it["annual_km"]) | {"value": it["Factor"]}
                    for it in read(folder, "mileage")],
        "ncd": [band(it["Years"]) | {"value": int(it["Discount"][:-1]) / 100}
                for it in read(folder, "ncd")],
        "extras": [{"key": it["Code"], "value": it["Price"]} for it in read(folder, "addons")],
    }


def write_rating(folder: Path) -> None:
    fields = ["age", "vehicle_group", "postcode", "annual_km", "ncd_years", "claims", "addons"]
    band = "[{low}..{high}]"
    tables = {
        "decline": {"age": band, "vehicle_group": ">= {group}", "claims": ">= {claims}", "": "1"},
        "area": {"postcode": 'starts with(?, "{key}")', "": "{group}"},
        "base": {"vehicle_group": "{group}", "area": "{low}", "": "{value}"},
        "ages": {"age": band, "": "{value}"},
        "mileage": {"annual_km": band, "": "{value}"},
        "ncd": {"ncd_years": band, "": "{value}"},
        "extras": {"addons": 'list contains(?, "{key}")', "": "{value}"},
    }
    decisions = []
    for name, rows in rating_rows(folder).items():
        write_rows(folder, name, rows)
        *inputs, _ = columns = tables[name]
        rules = [[cell.format(**row) for cell in columns.values()] for row in rows]
        rules.append(["-"] * len(inputs) + ["0"])
        logic = table(name, inputs, "SUM" if name == "extras" else "FIRST", rules)
        decisions.append(decision(name, inputs, fields, logic))
    risk = "floor(base * ages * mileage * (1 - ncd) * 100 + 0.5) / 100"
    premium = text("literalExpression", f"if decline > 0 then null else max(150, {risk}) + extras")
    write_dmn(folder, fields, [*decisions, decision("answer", tables, fields, premium)])
