"""The five tables and three filters for which peers are also written by hand."""

import math
from collections.abc import Callable
from datetime import date, timedelta
from itertools import pairwise
from typing import Any

from .draw import digits
from .rules import Filter, Formula, Record, Rng, Table, Term


def offers(rng: Rng, size: int) -> Table:
    """Age bands by gender and spending: a table small enough to read."""
    bands = max(size // 4, 1)
    edges = [18 + 82 * i // bands for i in range(bands + 1)]
    rows = [
        {"MinAge": low, "MaxAge": high, "Gender": gender, "IsBigSpender": big,
         "RecommendedPlan": rng.choice(["Basic", "Plus", "Premium"])}
        for low, high in pairwise(edges)
        for gender in ("Male", "Female")
        for big in (True, False)
    ]
    return Table(
        {"age": "int", "gender": "string", "isBigSpender": "bool"},
        {"MinAge": "int", "MaxAge": "int", "Gender": "string", "IsBigSpender": "bool",
         "RecommendedPlan": "string"},
        [Term("age", ">", "MinAge"), Term("age", "<=", "MaxAge"), Term("gender", "==", "Gender"),
         Term("isBigSpender", "==", "IsBigSpender")],
        rows,
        lambda: {"age": rng.randint(14, 95), "gender": rng.choice(["Male", "Female"]),
                 "isBigSpender": rng.random() < 0.3},
    )


def tariff(rng: Rng, size: int) -> Table:
    """Shipping prices: three exact keys, a weight band and a validity period."""
    services = ["economy", "standard", "express", "overnight"]
    weights = [0.0, 0.5, 2.0, 10.0, 31.5, 70.0]
    days = [date(2026, 1, 1), date(2026, 7, 1), date(2027, 1, 1)]
    zones = [f"Z{n:03}" for n in range(round((size / 40) ** 0.5) + 1)]
    rows = [
        {"Origin": origin, "Destination": destination, "Service": service, "MinKg": low,
         "MaxKg": high, "ValidFrom": start, "ValidTo": end, "Cents": rng.randint(300, 90_000)}
        for origin in zones
        for destination in zones
        for service in services
        for low, high in pairwise(weights)
        for start, end in pairwise(days)
    ]
    return Table(
        {"origin": "string", "destination": "string", "service": "string", "kg": "double",
         "shipped": "date"},
        {"Origin": "string", "Destination": "string", "Service": "string", "MinKg": "double",
         "MaxKg": "double", "ValidFrom": "date", "ValidTo": "date", "Cents": "int"},
        [Term("origin", "==", "Origin"), Term("destination", "==", "Destination"),
         Term("service", "==", "Service"), Term("kg", ">", "MinKg"), Term("kg", "<=", "MaxKg"),
         Term("shipped", ">=", "ValidFrom"), Term("shipped", "<", "ValidTo")],
        rng.sample(rows, min(size, len(rows))),
        lambda: {"origin": rng.choice(zones), "destination": rng.choice(zones),
                 "service": rng.choice(services), "kg": round(rng.expovariate(0.1), 2),
                 "shipped": days[0] + timedelta(rng.randrange(370))},
    )


def risk(rng: Rng, size: int) -> Table:
    """Fraud rules: ten tests, about half of each row's cells empty, rows that overlap."""
    countries = [f"C{n:02}" for n in range(40)]
    channels = ["web", "app", "pos", "atm", "phone"]
    tests: list[tuple[Term, str, Callable[[], Any]]] = [
        (Term("country", "==", "Country", True), "string", lambda: rng.choice(countries)),
        (Term("category", "==", "Category", True), "int", lambda: rng.randrange(5000, 5200)),
        (Term("channel", "==", "Channel", True), "string", lambda: rng.choice(channels)),
        (Term("cardPresent", "==", "CardPresent", True), "bool", lambda: rng.random() < 0.5),
        (Term("amount", ">=", "MinAmount", True), "double", lambda: float(rng.randrange(50, 2000))),
        (Term("amount", "<", "MaxAmount", True), "double",
         lambda: float(rng.randrange(2000, 9000))),
        (Term("hour", ">=", "FromHour", True), "int", lambda: rng.randrange(24)),
        (Term("accountDays", "<", "MaxAccountDays", True), "int", lambda: rng.randrange(1, 900)),
        (Term("attempts", ">", "MinAttempts", True), "int", lambda: rng.randrange(1, 8)),
        (Term("score", ">=", "MinScore", True), "double", lambda: round(rng.uniform(0.3, 1), 2)),
    ]

    def row() -> Record:
        filled = {rng.randrange(2), *rng.sample(range(len(tests)), rng.randint(3, 6))}
        cells = {t.column: draw() if i in filled else None for i, (t, _, draw) in enumerate(tests)}
        return cells | {"Action": rng.choice(["review", "challenge", "block"])}

    return Table(
        {"country": "string", "category": "int", "channel": "string", "cardPresent": "bool",
         "amount": "double", "hour": "int", "accountDays": "int", "attempts": "int",
         "score": "double"},
        {term.column: kind for term, kind, _ in tests} | {"Action": "string"},
        [term for term, _, _ in tests],
        [row() for _ in range(size)],
        lambda: {"country": rng.choice(countries), "category": rng.randrange(5000, 5200),
                 "channel": rng.choice(channels), "cardPresent": rng.random() < 0.5,
                 "amount": round(rng.lognormvariate(4.5, 1.3), 2), "hour": rng.randrange(24),
                 "accountDays": rng.randrange(3000), "attempts": int(rng.expovariate(0.7)),
                 "score": round(rng.betavariate(2, 5), 3)},
    )


def prefix(rng: Rng, size: int) -> Table:
    """Call rating: number prefixes of 3 to 9 digits, kept as text with their leading zeros."""
    known: dict[str, None] = {}
    while len(known) < size:
        known[digits(rng, rng.randint(3, 9))] = None
    prefixes = list(known)
    return Table(
        {"number": "string"},
        {"Prefix": "string", "Millicents": "int"},
        [Term("number", "startsWith", "Prefix")],
        [{"Prefix": p, "Millicents": rng.randint(100, 90_000)} for p in prefixes],
        lambda: {"number": (rng.choice(prefixes) + digits(rng, 12))[:12]},
    )


def quote(rng: Rng, size: int) -> Table:
    """Loan offers within a budget: event and row mix in one sum, so no simple index applies."""
    return Table(
        {"amount": "double", "budget": "double"},
        {"Rate": "double", "Fee": "double", "Lender": "string"},
        [Formula("#input.amount * #ROW.Rate + #ROW.Fee <= #input.budget",
                 lambda e, r: e["amount"] * r["Rate"] + r["Fee"] <= e["budget"])],
        [{"Rate": round(rng.uniform(0.02, 0.2), 4), "Fee": float(rng.randrange(0, 900)),
          "Lender": f"L{n}"} for n in range(size)],
        lambda: {"amount": float(rng.randrange(5_000, 20_000)),
                 "budget": float(rng.randrange(150, 500))},
    )


def trades(*predicates: Formula) -> Callable[[Rng, int], Filter]:
    symbols = ["IBM", "MSFT", "AAPL", "NVDA", "ORCL", "SAP", "INTC", "AMD", "CSCO", "TXN"]
    return lambda rng, _size: Filter(
        {"symbol": "string", "quantity": "int", "price": "double", "side": "int"},
        list(predicates),
        lambda: {"symbol": rng.choice(symbols), "quantity": int(rng.lognormvariate(8, 1.5)) + 1,
                 "price": round(rng.uniform(5, 500), 2), "side": rng.randrange(4)},
    )


def trades_with_nulls(*predicates: Formula) -> Callable[[Rng, int], Filter]:
    """The same, with a tenth of each field's values null."""

    def null_safe(predicate: Formula) -> Formula:
        # The predicates have no negation, so null acts as NaN does: it passes no test.
        return Formula(predicate.text, lambda event: predicate.holds(
            {name: math.nan if value is None else value for name, value in event.items()}))

    def build(rng: Rng, size: int) -> Filter:
        plain = trades(*predicates)(rng, size)
        return Filter(
            {name: f"{kind}?" for name, kind in plain.fields.items()},
            [null_safe(predicate) for predicate in predicates],
            lambda: {name: None if rng.random() < 0.1 else value
                     for name, value in plain.event().items()},
        )

    return build


BIG = Formula("quantity >= 10000", lambda e: e["quantity"] >= 10000)
COMPOUND = Formula(
    "price * quantity > 1000000.0 && quantity >= 100 || side == 1 && price < 20.0",
    lambda e: e["price"] * e["quantity"] > 1e6 and e["quantity"] >= 100
    or e["side"] == 1 and e["price"] < 20,
)
NAMED = Formula(
    "symbol in ['IBM', 'SAP', 'AMD'] && price > 250.0",
    lambda e: e["symbol"] in ("IBM", "SAP", "AMD") and e["price"] > 250,
)
ARITHMETIC = Formula(
    "abs(quantity - 5000) < 2000 && quantity % 100 != 0 || side * 40 > price",
    lambda e: abs(e["quantity"] - 5000) < 2000 and e["quantity"] % 100 != 0
    or e["side"] * 40 > e["price"],
)
TRADE_FILTERS = {"simple": [BIG], "compound": [COMPOUND], "ports": [NAMED, BIG, COMPOUND]}
