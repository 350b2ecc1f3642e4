"""The `rating` workload as a graph for zen-engine, with cells that it can index."""

import csv
import json
from itertools import pairwise
from pathlib import Path
from typing import Any

Node = dict[str, Any]


def table(inputs: list[str], output: str, rules: list[list[str]], **options: str) -> Node:
    def column(at: int, field: str) -> Node:
        return {"id": str(at), "name": field, "field": field}

    return {"type": "decisionTableNode", "content": {
        "hitPolicy": "first", "passThrough": True, **options,
        "inputs": [column(*it) for it in enumerate(inputs)],
        "outputs": [column(len(inputs), output)],
        "rules": [{"_id": str(number), **{str(at): cell for at, cell in enumerate(rule)}}
                  for number, rule in enumerate(rules)],
    }}


def graph(folder: Path) -> Node:
    def rows(name: str) -> list[list[str]]:
        with (folder / f"{name}.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.reader(file))

    prefixes = sorted(rows("postcodes")[1:], key=lambda row: -len(row[0]))
    lengths = sorted({len(prefix) for prefix, _ in prefixes})
    (_, *areas), *rates = rows("base")
    prices = ", ".join(f"{code}: {price}" for code, price in rows("addons")[1:])
    risk = "round(rate * age_factor * km_factor * (1 - discount), 2)"
    premium = f"max([150, {risk}]) + sum(map(addons, ({{{prices}}})[#]))"
    result = {"reasons": "map(declined, #.reason)",
              "premium": f"len(declined) > 0 ? null : {premium}"}
    nodes: list[Node] = [
        {"type": "inputNode"},
        table(["age", "vehicle_group", "claims"], "reason",
              [[*tests, json.dumps(reason)] for *tests, reason in rows("decline")[1:]],
              hitPolicy="collect", outputPath="declined"),
        table([f"postcode[0:{length - 1}]" for length in lengths], "area",
              [[*(json.dumps(prefix) if len(prefix) == length else "" for length in lengths),
                json.dumps(area)] for prefix, area in prefixes]),
        table(["vehicle_group", "area"], "rate",
              [[group, json.dumps(area), rate] for group, *row in rates
               for area, rate in zip(areas, row)]),
        table(["age"], "age_factor", [[f"[{low}..{high}]" if high else f">= {low}", factor]
                                      for low, high, factor in rows("ages")[1:]]),
        table(["annual_km"], "km_factor", rows("mileage")[1:]),
        table(["ncd_years"], "discount",
              [[years, str(int(share.rstrip("%")) / 100)] for years, share in rows("ncd")[1:]]),
        {"type": "expressionNode", "content": {"expressions": [
            {"id": key, "key": key, "value": value} for key, value in result.items()]}},
    ]
    names = [f"node{at}" for at in range(len(nodes))]
    return {
        "nodes": [{"id": name, "name": name, **node} for name, node in zip(names, nodes)],
        "edges": [{"id": to, "sourceId": source, "targetId": to} for source, to in pairwise(names)],
    }
