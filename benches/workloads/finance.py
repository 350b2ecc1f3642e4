"""Workloads from insurance, payroll, health claims, lending and customs."""

from collections.abc import Callable
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from itertools import count, islice, pairwise, product
from typing import Any

from .draw import COUNTRIES, digits, maybe, money, skewed, some, word
from .rules import Flow, Record, Rng, Table, Term, Test


def motor(rng: Rng, size: int) -> Table:
    """Motor insurance loadings: a rule table from the most specific rule to a catch-all.

    Many cells are empty, some list values, and a quote may lack a credit score or a mileage.
    """
    districts = [f"{word(rng, 2, 2).upper()}{n % 90 + 1}" for n in range(size // 35 + 3)]
    uses = ["social", "commuting", "business", "delivery", "taxi"]
    district, use = skewed(rng, districts), skewed(rng, uses)
    ages = list(pairwise([17, 21, 25, 30, 40, 50, 60, 70, 80, 100]))
    values = list(pairwise(money(100_000 * thousands) for thousands in (0, 3, 7.5, 15, 30, 250)))
    options: list[Callable[[], Record]] = [
        lambda: {"Groups": sorted(rng.sample(range(1, 51), rng.randint(2, 8)))},
        lambda: dict(zip(("MinAge", "MaxAge"), rng.choice(ages))),
        lambda: dict(zip(("MinValue", "MaxValue"), rng.choice(values))),
        lambda: {"Uses": rng.sample(uses, rng.randint(1, 2))},
        lambda: {"MinClaims": rng.randint(1, 3)},
        lambda: {"MaxCredit": rng.randrange(400, 750, 25)},
        lambda: {"MinMileage": rng.randrange(6000, 30_000, 2000)},
        lambda: {"Garaged": rng.random() < 0.5},
    ]

    def rule() -> Record:
        cells = {"District": district()} if rng.random() < 0.97 else {}
        for option in rng.sample(options, rng.randint(2, 5) if cells else 6):
            cells |= option()
        return cells | {"Loading": money(rng.randint(70, 320))}

    return Table(
        {"district": "string", "vehicleGroup": "int", "age": "int", "value": "decimal",
         "use": "string", "claims": "int", "credit": "int?", "mileage": "int?", "garaged": "bool?"},
        {"District": "string", "Groups": "list<int>", "MinAge": "int", "MaxAge": "int",
         "MinValue": "decimal", "MaxValue": "decimal", "Uses": "list<string>", "MinClaims": "int",
         "MaxCredit": "int", "MinMileage": "int", "Garaged": "bool", "Loading": "decimal"},
        [Term(*test, wildcard=True) for test in [
            ("district", "==", "District"), ("vehicleGroup", "in", "Groups"),
            ("age", ">=", "MinAge"), ("age", "<", "MaxAge"), ("value", ">=", "MinValue"),
            ("value", "<", "MaxValue"), ("use", "in", "Uses"), ("claims", ">=", "MinClaims"),
            ("credit", "<", "MaxCredit"), ("mileage", ">=", "MinMileage"),
            ("garaged", "==", "Garaged")]],
        [*sorted((rule() for _ in range(size - 1)), key=len, reverse=True),
         {"Loading": money(100)}],
        lambda: {"district": district(), "vehicleGroup": int(rng.triangular(1, 51, 14)),
                 "age": int(rng.triangular(17, 90, 38)),
                 "value": money(rng.lognormvariate(13.8, 0.8)), "use": use(),
                 "claims": int(rng.expovariate(1.6)),
                 "credit": maybe(rng, 0.8, int(rng.gauss(690, 90))),
                 "mileage": maybe(rng, 0.7, int(rng.lognormvariate(8.9, 0.5))),
                 "garaged": maybe(rng, 0.9, rng.random() < 0.35)},
        hit="first", spelling="rules",
    )


def payroll(rng: Rng, size: int) -> Table:
    """Tax withholding: decimal wage brackets that never overlap. The last bracket and the
    current year have no end."""
    periods = {"biweekly": 26, "monthly": 12, "weekly": 52, "semimonthly": 24}
    statuses = ["single", "married filing jointly", "head of household"]
    years = [(date(2026, 1, 1), None), (date(2025, 1, 1), date(2026, 1, 1))]

    def brackets(place: str, status: str, period: str) -> list[Record]:
        yearly = sorted(rng.sample(range(5000, 400_000, 50), rng.randint(1, 8)))
        return [{"Jurisdiction": place, "Status": status, "Period": period, "Over": low,
                 "NotOver": high, "From": start, "Until": end, "Base": money(rng.randrange(90_000)),
                 "Rate": Decimal(rng.randint(50, 1300)) / 10_000}
                for rise, (start, end) in zip((103, 100), years)
                for edges in [[money(x * rise / periods[period]) for x in [0, *yearly]]]
                for low, high in zip(edges, [*edges[1:], None])]

    rows = list(islice((row for n in count() for status, period in product(statuses, periods)
                        for row in brackets(f"US-{n % 50:02}-{n // 50:04}", status, period)), size))
    place, status, period = (skewed(rng, list(dict.fromkeys(row[key] for row in rows)))
                             for key in ("Jurisdiction", "Status", "Period"))

    def payslip() -> Record:
        paid = period()
        return {"jurisdiction": place(), "status": status(), "period": paid,
                "wages": money(rng.lognormvariate(15.5, 0.7) / periods[paid]),
                "payDate": date(2025, 11, 1) + timedelta(rng.randrange(365))}

    return Table(
        {"jurisdiction": "string", "status": "string", "period": "string", "wages": "decimal",
         "payDate": "date"},
        {"Jurisdiction": "string", "Status": "string", "Period": "string", "Over": "decimal",
         "NotOver": "decimal", "From": "date", "Until": "date", "Base": "decimal",
         "Rate": "decimal"},
        [Term("jurisdiction", "==", "Jurisdiction"), Term("status", "==", "Status"),
         Term("period", "==", "Period"), Term("wages", ">", "Over"),
         Term("wages", "<=", "NotOver", True), Term("payDate", ">=", "From"),
         Term("payDate", "<", "Until", True)],
        rows, payslip, hit="unique",
    )


def claims(rng: Rng, size: int) -> Table:
    """Health claim edits: ranges of procedure codes as text, and a diagnosis that must be among
    the claim's."""
    payers = [f"{word(rng, 5, 10).title()} Health Plan" for _ in range(size // 2000 + 2)]
    codes = sorted(f"{n:05}" for n in rng.sample(range(100, 100_000), min(size // 4 + 8, 9000)))
    diagnoses = [f"{rng.choice('CEFIJKMNRZ')}{digits(rng, 2)}.{rng.randrange(100)}"
                 for _ in range(min(size + 10, 4000))]
    payer, diagnosis = skewed(rng, payers), skewed(rng, diagnoses)
    procedure = skewed(rng, rng.sample(codes, len(codes)))
    modifier = skewed(rng, ["25", "59", "RT", "LT", "26", "TC", "GT", "76"])
    place = skewed(rng, [11, 22, 21, 23, 2, 12, 24, 31, 81])

    def edit() -> Record:
        first = rng.randrange(len(codes))
        last = min(first + rng.choice([0, 0, 0, 1, 3, 10, 40]), len(codes) - 1)
        start = date(2022, 1, 1) + timedelta(91 * rng.randrange(18))
        return {"Payer": maybe(rng, 0.85, payer()), "FromCode": codes[first], "ToCode": codes[last],
                "Diagnosis": maybe(rng, 0.6, diagnosis()), "Modifier": maybe(rng, 0.2, modifier()),
                "Places": maybe(rng, 0.4, some(place, 3)),
                "MinAge": maybe(rng, 0.15, rng.choice([18, 40, 50, 65])),
                "MaxAge": maybe(rng, 0.1, rng.choice([75, 85])),
                "BilledOver": maybe(rng, 0.25, money(5000 * rng.randint(1, 40))),
                "Effective": start, "Ended": maybe(rng, 0.3, start + timedelta(730)),
                "Edit": rng.choice(["deny", "pend for review", "needs authorisation", "bundle"])}

    return Table(
        {"payer": "string", "procedure": "string", "diagnoses": "list<string>",
         "modifier": "string?", "place": "int", "age": "int?", "billed": "decimal",
         "served": "date"},
        {"Payer": "string", "FromCode": "string", "ToCode": "string", "Diagnosis": "string",
         "Modifier": "string", "Places": "list<int>", "MinAge": "int", "MaxAge": "int",
         "BilledOver": "decimal", "Effective": "date", "Ended": "date", "Edit": "string"},
        [Term("payer", "==", "Payer", True), Term("procedure", ">=", "FromCode"),
         Term("procedure", "<=", "ToCode"), Term("diagnoses", "has", "Diagnosis", True),
         Term("modifier", "==", "Modifier", True), Term("place", "in", "Places", True),
         Term("age", ">=", "MinAge", True), Term("age", "<=", "MaxAge", True),
         Term("billed", ">", "BilledOver", True), Term("served", ">=", "Effective"),
         Term("served", "<=", "Ended", True)],
        [edit() for _ in range(size)],
        lambda: {"payer": payer(), "procedure": procedure(),
                 "diagnoses": some(diagnosis, rng.randint(1, 6)),
                 "modifier": maybe(rng, 0.3, modifier()), "place": place(),
                 "age": maybe(rng, 0.97, rng.randrange(95)),
                 "billed": money(rng.lognormvariate(10, 1.2)),
                 "served": date(2026, 1, 1) + timedelta(rng.randrange(365))},
    )


def mortgages(rng: Rng, size: int) -> Table:
    """Lenders' criteria: a wide table of 40 tests, of which a product sets five and a few more."""
    choices = {
        "region": [f"region {n}" for n in range(12)],
        "purpose": ["purchase", "remortgage", "buy to let", "equity release"],
        "property": ["terraced", "flat", "semi-detached", "detached", "bungalow", "maisonette"],
        "employment": ["employed", "self-employed", "contractor", "retired"],
        "tenure": ["freehold", "leasehold", "shared"],
        "repayment": ["capital and interest", "interest only", "part and part"],
        "residency": ["citizen", "settled", "visa", "expatriate"],
        "construction": ["brick", "timber", "concrete", "steel"],
    }
    flags = ["firstTime", "newBuild", "joint", "giftedDeposit", "guarantor", "listed", "floodRisk",
             "bankrupt", "existingCustomer", "greenHome"]
    floors = {"loan": 600_000, "score": 999, "income": 150_000, "valuation": 900_000, "age": 70,
              "monthsEmployed": 120, "monthsAtAddress": 120, "leaseYears": 150, "savings": 80_000,
              "floorArea": 200}
    caps = {"loanToValue": 100, "term": 40, "debtToIncome": 60, "ageAtEnd": 95, "arrears": 6,
            "defaults": 4, "judgments": 4, "dependants": 6, "storeys": 30, "properties": 10,
            "searches": 12}

    def level(top: int, low: int, high: int) -> int:
        return top * rng.randint(low, high) // 20

    def heading(prefix: str, field: str) -> str:
        return prefix + field[0].upper() + field[1:]

    tests: list[tuple[Term, str, Callable[[], Any]]] = [
        *((Term(name, "==", heading("", name), True), "string", partial(rng.choice, values))
          for name, values in choices.items()),
        *((Term(name, "==", heading("", name), True), "bool", lambda: rng.random() < 0.4)
          for name in flags),
        *((Term(name, ">=", heading("Min", name), True), "int", partial(level, top, 2, 14))
          for name, top in floors.items()),
        *((Term(name, "<=", heading("Max", name), True), "int", partial(level, top, 6, 19))
          for name, top in caps.items()),
        (Term("loan", "<=", "MaxLoan", True), "int", partial(level, 600_000, 15, 40)),
    ]
    always = [t for t in tests if t[0].column in ("Region", "Purpose", "MinScore", "MaxLoanToValue",
                                                  "MaxLoan")]
    draws = {name: skewed(rng, values) for name, values in choices.items()}
    terms: list[Test] = [term for term, _, _ in tests]
    return Table(
        dict.fromkeys(choices, "string") | dict.fromkeys(flags, "bool")
        | dict.fromkeys(floors | caps, "int"),
        {term.column: kind for term, kind, _ in tests} | {"Product": "string", "Rate": "decimal"},
        terms,
        [{term.column: draw() for term, _, draw in always + rng.sample(tests, rng.randint(3, 10))}
         | {"Product": f"Fixed {n}", "Rate": money(rng.randint(349, 799))} for n in range(size)],
        lambda: {name: draw() for name, draw in draws.items()}
        | {name: rng.random() < 0.25 for name in flags}
        | {name: int(rng.random() * top) for name, top in (floors | caps).items()},
    )


CUSTOMS_STEPS = """
[steps.assess]
type = "map"
from = "duty"
add.owed = "value * duty.Rate"

[steps.clear]
type = "filter"
predicates = ["goods.Controlled", "owed >= 150"]
non_matching = true
ports = ["controlled", "dutiable", "free"]

[outputs]
Inspect = "clear.controlled"
Invoice = "clear.dutiable"
Release = "clear.free"
Unclassified = "goods.unmatched"
Unrated = "duty.unmatched"
"""


def customs(rng: Rng, size: int) -> Flow:
    """Customs clearance: one table gives an article's commodity code, a second the duty on that
    code from that origin, and a filter routes by the amount. Each table has half the rows."""
    half = max(size // 2, 2)
    headings = [digits(rng, 4) for _ in range(half // 80 + 1)]
    codes = [rng.choice(headings) + digits(rng, 6) for _ in range(half // 4 + 1)]
    articles = [f"{word(rng, 3, 3).upper()}-{n:07}" for n in range(half + half // 20 + 1)]
    article, origin = skewed(rng, rng.sample(articles, len(articles))), skewed(rng, COUNTRIES)

    def parcel() -> Record:
        return {"article": article(), "origin": origin(),
                "value": money(rng.lognormvariate(11, 1.4))}

    fields = {"article": "string", "origin": "string", "value": "decimal"}
    goods = Table(
        fields, {"Article": "string", "Code": "string", "Controlled": "bool"},
        [Term("article", "==", "Article")],
        [{"Article": name, "Code": rng.choice(codes), "Controlled": rng.random() < 0.04}
         for name in articles[:half]],
        parcel, hit="first")
    rates: list[Record] = [
        {"Prefix": rng.choice(codes)[:rng.choice([4, 6, 8, 10, 10])],
         "Origin": maybe(rng, 0.7, origin()), "Rate": Decimal(rng.randrange(250)) / 1000}
        for _ in range(half)]
    duty = Table(
        fields | {"goods.Code": "string"},
        {"Prefix": "string", "Origin": "string", "Rate": "decimal"},
        [Term("goods.Code", "startsWith", "Prefix"), Term("origin", "==", "Origin", True)],
        sorted(rates, key=lambda rate: (-len(rate["Prefix"]), rate["Origin"] is None)),
        parcel, hit="first")

    def output(event: Record) -> list[int]:
        if not (found := goods.answer(event)):
            return [4]
        item = goods.rows[found[0] - 1]
        if not (found := duty.answer(event | {"goods.Code": item["Code"]})):
            return [5]
        owed = event["value"] * duty.rows[found[0] - 1]["Rate"]
        return [1 if item["Controlled"] else 2 if owed >= 150 else 3]

    return Flow(fields, {"goods": goods, "duty": duty}, {"goods": "input", "duty": "goods"},
                CUSTOMS_STEPS, parcel, output)
