"""Workloads whose test reads event and row together, so that no join can make it."""

from decimal import Decimal
from math import asin, cos, radians, sin, sqrt

from .draw import money, some, word
from .rules import Formula, Record, Rng, Table


def kilometres(event: Record, row: Record) -> float:
    def haversine(degrees: float) -> float:
        return sin(radians(degrees) / 2) ** 2

    scale = cos(radians(event["lat"])) * cos(radians(row["Lat"]))
    return 2 * 6372.8 * asin(sqrt(haversine(row["Lat"] - event["lat"])
                                  + scale * haversine(row["Lon"] - event["lon"])))


def depots(rng: Rng, size: int) -> Table:
    """Depots across Europe, each with the distance that it delivers to."""

    def place() -> tuple[float, float]:
        return round(rng.uniform(37, 60), 5), round(rng.uniform(-9, 28), 5)

    delivers = Formula(
        "#GEO.distanceInKm(#input.lat, #input.lon, #ROW.Lat, #ROW.Lon) <= #ROW.Km",
        lambda e, r: kilometres(e, r) <= r["Km"])
    return Table(
        {"lat": "double", "lon": "double"}, dict.fromkeys(["Lat", "Lon", "Km"], "double"),
        [delivers],
        [dict(zip(["Lat", "Lon", "Km"], [*place(), round(rng.uniform(500, 2500) / size**0.5, 1)]))
         for _ in range(size)],
        lambda: dict(zip(["lat", "lon"], place())),
    )


def spectra(rng: Rng, size: int) -> Table:
    """Known masses, and how far a measured one may be from each."""
    is_near = Formula("#NUMERIC.abs(#input.mass - #ROW.Mass) <= #ROW.Tolerance",
                      lambda e, r: abs(e["mass"] - r["Mass"]) <= r["Tolerance"])
    return Table(
        {"mass": "double"}, {"Mass": "double", "Tolerance": "double"}, [is_near],
        [{"Mass": round(rng.uniform(50, 2000), 4),
          "Tolerance": round(rng.uniform(100, 2000) / size, 4)} for _ in range(size)],
        lambda: {"mass": round(rng.uniform(50, 2000), 4)},
    )


def topics(rng: Rng, size: int) -> Table:
    """Subscriptions to a few topics each, and articles that have a few."""
    names = [word(rng, 4, 12) for _ in range(8 * size)]

    def few() -> list[str]:
        return some(lambda: rng.choice(names), 3)

    overlaps = Formula("#COLLECTION.intersect(#input.topics, #ROW.Topics).size > 0",
                       lambda e, r: any(topic in r["Topics"] for topic in e["topics"]))
    return Table({"topics": "list<string>"}, {"Topics": "list<string>"}, [overlaps],
                 [{"Topics": few()} for _ in range(size)], lambda: {"topics": few()})


def loans(rng: Rng, size: int) -> Table:
    """Offers of credit, and the few whose cost is within a budget, in decimals."""
    is_affordable = Formula("#input.amount * #ROW.Rate + #ROW.Fee <= #input.budget",
                            lambda e, r: e["amount"] * r["Rate"] + r["Fee"] <= e["budget"])

    def event() -> Record:
        amount = money(rng.uniform(5e5, 2e6))
        return {"amount": amount,
                "budget": money(float(amount) * 2 + rng.uniform(0, 2e5) / size**0.5)}

    return Table(
        {"amount": "decimal", "budget": "decimal"}, {"Rate": "decimal", "Fee": "decimal"},
        [is_affordable],
        [{"Rate": Decimal(rng.randrange(2000, 9000)).scaleb(-5), "Fee": money(rng.uniform(0, 8e4))}
         for _ in range(size)],
        event,
    )
