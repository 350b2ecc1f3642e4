"""Finds offers batch by batch, as for a file that is larger than memory, in four ways."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow.csv
import rowmatch.duckdb
from rowmatch import Model

OFFERS = Path(__file__).parent.parent / "offers"
CLIENTS = str(OFFERS / "events.csv")
COLUMNS = ["customer", "RecommendedPlan"]


def show(way: str, offers: Iterable[tuple[Any, ...]]) -> None:
    print(f"{way}:", ", ".join(f"{customer} {plan}" for customer, plan in offers))


model = Model.load(OFFERS / "model.toml")

# The query could as well end in `sink_parquet`.
lazy = model.apply(pl.scan_csv(CLIENTS), select=COLUMNS)
show("Polars", lazy.collect(engine="streaming").rows())

for batch in model.apply(pyarrow.csv.open_csv(CLIENTS), select=COLUMNS):
    show("PyArrow", zip(*batch.to_pydict().values()))

db = duckdb.connect()
clients = db.read_csv(CLIENTS)
show("DuckDB", model.apply(clients, select=COLUMNS).fetchall())

rowmatch.duckdb.register(db, "offer", model)
show("SQL", db.sql("select customer, offer(clients)[1].RecommendedPlan from clients").fetchall())
