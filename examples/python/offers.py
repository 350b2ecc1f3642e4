"""Matches a dict and a frame against the offers table, and builds a filter in memory."""

from pathlib import Path

import polars as pl
from rowmatch import Model

OFFERS = Path(__file__).parent.parent / "offers"

model = Model.load(OFFERS / "model.toml")
for offer in model.match({"age": 45, "gender": "Male", "isBigSpender": True}):
    print(offer["RecommendedPlan"])

clients = pl.read_csv(OFFERS / "events.csv")
print(model.apply(clients, select=[*clients.columns, "RecommendedPlan"]))

seniors = Model(input={"age": "int"}, filter={"predicates": ["age >= 40"]})
print(seniors.apply(clients, only="matched", select=clients.columns))
