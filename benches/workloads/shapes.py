"""Workloads that each try the planner on one shape of table."""

from collections.abc import Callable
from itertools import pairwise

from .draw import COUNTRIES, maybe, word
from .rules import Either, Formula, Record, Rng, Table, Term, Test

Box = list[tuple[float, float]]


def range_table(kinds: dict[str, str], boxes: list[Box], point: Callable[[], list[float]]) -> Table:
    """A table of half-open ranges alone, one per field."""
    ends = [(f"{field}From", f"{field}To") for field in kinds]
    columns = {end: kind for pair, kind in zip(ends, kinds.values()) for end in pair}
    terms: list[Test] = []
    for field, (low, high) in zip(kinds, ends):
        terms += [Term(field, ">=", low), Term(field, "<", high)]
    rows = [dict(zip(columns, (end for side in box for end in side))) for box in boxes]
    return Table(kinds, columns, terms, rows, lambda: dict(zip(kinds, point())))


def addresses(rng: Rng, size: int) -> Table:
    """Address blocks: ranges of one long, with gaps and without overlap."""
    edges = sorted(rng.sample(range(1 << 32), size + 1))
    boxes: list[Box] = [[(low, high - (high - low) // 8)] for low, high in pairwise(edges)]
    rng.shuffle(boxes)
    return range_table({"address": "long"}, boxes, lambda: [rng.randrange(1 << 32)])


def campaigns(rng: Rng, size: int) -> Table:
    """Periods that overlap, from very short to a thousand times longer."""
    span = 3000 * size

    def period() -> Box:
        start = rng.randrange(span)
        return [(start, start + int(30 * 1000 ** rng.random()))]

    return range_table({"at": "long"}, [period() for _ in range(size)],
                       lambda: [rng.randrange(span)])


def zones(rng: Rng, size: int) -> Table:
    """Rectangles scattered over a map, about one on each point."""
    side = 2 / size**0.5

    def extent(reach: float) -> tuple[float, float]:
        start = rng.uniform(-reach, reach)
        return round(start, 6), round(start + 2 * reach * side * rng.random(), 6)

    return range_table({"lat": "double", "lon": "double"},
                       [[extent(90), extent(180)] for _ in range(size)],
                       lambda: [round(rng.uniform(-reach, reach), 6) for reach in (90, 180)])


def scorecard(rng: Rng, size: int) -> Table:
    """The leaves of a decision tree over four ints: boxes of uneven size that tile the space."""
    limits = [100, 500_000, 900, 10_000]
    boxes: list[Box] = [[(0, limit) for limit in limits]]
    for box in boxes:
        if len(boxes) >= 2 * size - 1:
            break
        axis = rng.choice([n for n, (low, high) in enumerate(box) if high - low > 3])
        low, high = box[axis]
        cut = int(low + (high - low) * rng.uniform(0.25, 0.75))
        boxes += [[*box[:axis], side, *box[axis + 1:]] for side in ((low, cut), (cut, high))]
    return range_table(dict.fromkeys(["age", "income", "score", "debt"], "int"), boxes[-size:],
                       lambda: [rng.randrange(limit) for limit in limits])


def catalogue(rng: Rng, size: int) -> Table:
    """Quantity breaks for products with long names. A few products have most of the rows."""
    rows: list[Record] = []
    products: list[str] = []
    while len(rows) < size:
        products.append(f"{word(rng, 4, 12)}/{word(rng, 6, 20)}-{len(products)}")
        edges = sorted(rng.sample(range(100_000), min(int(rng.paretovariate(1.1)), 2000) + 1))
        rows += [{"Product": products[-1], "From": low, "To": high, "Cents": rng.randrange(9999)}
                 for low, high in pairwise(edges)]
    rows = rows[:size]
    return Table(
        {"product": "string", "quantity": "int"},
        {"Product": "string", "From": "int", "To": "int", "Cents": "int"},
        [Term("product", "==", "Product"), Term("quantity", ">=", "From"),
         Term("quantity", "<", "To")],
        rows,
        lambda: {"product": rng.choice(rows)["Product"], "quantity": rng.randrange(100_000)},
    )


def discounts(rng: Rng, size: int) -> Table:
    """Five exact keys, any of which may be empty, and one value to exclude."""
    counts = {"customer": size // 4 + 2, "product": size // 10 + 2, "region": 30, "channel": 4,
              "tier": 6}

    def event() -> Record:
        return {key: f"{key[0]}{rng.randrange(count)}" for key, count in counts.items()} | {
            "carrier": rng.randrange(8)}

    def row() -> Record:
        kept = {rng.choice(["customer", "product"]), *rng.sample(list(counts), rng.randint(1, 3))}
        return {key.title(): value if key in kept or key == "carrier" else None
                for key, value in event().items()}

    return Table(
        dict.fromkeys(counts, "string") | {"carrier": "int"},
        {key.title(): "string" for key in counts} | {"Carrier": "int"},
        [*(Term(key, "==", key.title(), True) for key in counts), Term("carrier", "!=", "Carrier")],
        [row() for _ in range(size)],
        event,
    )


def hosts(rng: Rng, size: int) -> Table:
    """A block list of domain suffixes."""
    domains = [f".{word(rng, 3, 14)}.{rng.choice(['com', 'net', 'org', 'co.uk'])}"
               for _ in range(2 * size)]
    return Table(
        {"host": "string"}, {"Suffix": "string"}, [Term("host", "endsWith", "Suffix")],
        [{"Suffix": domain} for domain in domains[:size]],
        lambda: {"host": word(rng, 1, 8) + rng.choice(domains)},
    )


def keywords(rng: Rng, size: int) -> Table:
    """Words to look for in a payment's reference, in one country or in all."""
    words = [word(rng, 5, 11) for _ in range(8 * size)]
    countries = ["DE", "FR", "PL", "US"]
    return Table(
        {"reference": "string", "country": "string"},
        {"Word": "string", "Country": "string"},
        [Term("reference", "contains", "Word"), Term("country", "==", "Country", True)],
        [{"Word": w, "Country": rng.choice([None, *countries])} for w in words[:size]],
        lambda: {"reference": " ".join(rng.choices(words, k=5)), "country": rng.choice(countries)},
    )


def postcodes(rng: Rng, size: int) -> Table:
    """Ranges of text."""

    def code() -> str:
        return f"{word(rng, 2, 2)}{rng.randrange(100)} {rng.randrange(10)}{word(rng, 2, 2)}".upper()

    edges = sorted({code() for _ in range(size + 1)})
    return Table(
        {"postcode": "string"}, {"From": "string", "To": "string"},
        [Term("postcode", ">=", "From"), Term("postcode", "<", "To")],
        [{"From": low, "To": high} for low, high in pairwise(edges)],
        lambda: {"postcode": code()},
    )


def sanctions(rng: Rng, size: int) -> Table:
    """A list that may name either party of a payment."""
    accounts = [rng.getrandbits(60) for _ in range(4 * size)]
    return Table(
        {"payer": "long", "payee": "long", "amount": "double"},
        {"Account": "long", "Limit": "double"},
        [Either(("payer", "payee"), "Account"), Term("amount", ">", "Limit")],
        [{"Account": a, "Limit": float(rng.randrange(5000))} for a in accounts[:size]],
        lambda: {"payer": rng.choice(accounts), "payee": rng.choice(accounts),
                 "amount": float(rng.randrange(10_000))},
    )


def freight(rng: Rng, size: int) -> Table:
    """An exact key, then integer arithmetic over event and row, which could overflow."""
    lanes = size // 200 + 1
    affordable = Formula(
        "#input.pallets * #ROW.PerPallet + #ROW.Base <= #input.budget",
        lambda e, r: e["pallets"] * r["PerPallet"] + r["Base"] <= e["budget"])
    return Table(
        {"lane": "int", "pallets": "int", "budget": "int"},
        {"Lane": "int", "PerPallet": "int", "Base": "int"},
        [affordable, Term("lane", "==", "Lane")],
        [{"Lane": rng.randrange(lanes), "PerPallet": rng.randrange(20, 200),
          "Base": rng.randrange(2000)} for _ in range(size)],
        lambda: {"lane": rng.randrange(lanes), "pallets": rng.randint(5, 33),
                 "budget": rng.randrange(300, 900)},
    )


def contracts(rng: Rng, size: int) -> Table:
    """A customer's few contracts, which may each be limited in three ways."""
    customers = [f"{word(rng, 2, 2).upper()}-{n:06}" for n in range(size // 3 + 1)]
    limits = {"country": COUNTRIES[:6], "channel": ["web", "shop", "phone"],
              "currency": ["EUR", "USD"]}

    def event() -> Record:
        return {"customer": rng.choice(customers)} | {k: rng.choice(v) for k, v in limits.items()}

    return Table(
        dict.fromkeys(["customer", *limits], "string"),
        {name.title(): "string" for name in ["customer", *limits]},
        [Term("customer", "==", "Customer"), *(Term(k, "==", k.title(), True) for k in limits)],
        [{name.title(): maybe(rng, 0.4 if name in limits else 1, value)
          for name, value in event().items()} for _ in range(size)],
        event,
    )
