"""Decisions that are mostly money: a shop's checkout, a payslip and a parcel's price."""

# The lines of a model and of a query are kept whole.
# ruff: noqa: E501

from decimal import ROUND_HALF_UP, Decimal
from random import Random

from workloads.decision import Record, Tables, Workload, hundredths, values


def cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


CHECKOUT = """
[input]
country = "string"
lines = "list<{category: string, qty: int, price: decimal}>"

[functions.tax]
parameters = { category = "string", net = "decimal" }
value = "round half up(net * vat.Rate, 2)"

[functions.tax.tables.vat]
table = "vat.csv"
conditions = ["country", "category"]
actions.Rate = "decimal"
hit = "unique"

[result]
net = "sum(for line in lines return line.qty * line.price)"
vat = "sum(for line in lines return tax(line.category, line.qty * line.price))"
"""


def checkout(draw: Random) -> Workload:
    """A table that is applied to each line of a basket."""
    countries, categories = [f"C{n}" for n in range(27)], [f"goods-{n}" for n in range(40)]
    rates = {(country, it): hundredths(draw, 0, 27) for country in countries for it in categories}
    rows = [(*key, rate) for key, rate in rates.items()]

    def line() -> Record:
        price = float(hundredths(draw, 50, 20_000))
        return {"category": draw.choice(categories), "qty": draw.randint(1, 5), "price": price}

    def event() -> Record:
        lines = [line() for _ in range(draw.randint(1, 6))]
        return {"country": draw.choice(countries), "lines": lines}

    def decide(basket: Record) -> Record:
        nets = [(it["category"], it["qty"] * Decimal(str(it["price"]))) for it in basket["lines"]]
        vat = sum(cents(net * rates[basket["country"], category]) for category, net in nets)
        return {"net": float(sum(net for _, net in nets)), "vat": float(vat)}

    sql = f"""create table vat as from ({values(rows)}) t(country, category, rate);
        select n, sum(net) net, sum(round(net * rate, 2)) vat
        from (select n, country, l.category, l.qty::int * l.price::decimal(8, 2) net from (select n, country, unnest(lines) l from events))
        join vat using (country, category) group by n"""
    return Workload(CHECKOUT, {"vat": [("country", "category", "Rate"), *rows]}, sql, event, decide)


PAYSLIP = """
[input]
grade = "int"
hours = "int"
region = "string"

[tables.pay]
table = "pay.csv"
conditions = ["grade", "region"]
actions.Hourly = "decimal"
hit = "unique"

[tables.band]
table = "bands.csv"
conditions = [{ from = "From", below = "Below", expression = "gross" }]
actions = { Rate = "decimal", Relief = "decimal" }
hit = "unique"

[values]
gross = "round half up(pay.Hourly * (hours + 0.5 * max(hours - 160, 0)), 2)"
tax = "max(0, round half up(gross * band.Rate - band.Relief, 2))"

[result]
gross = "gross"
net = "gross - tax"
"""


def payslip(draw: Random) -> Workload:
    """A table that looks up a calculated amount."""
    regions = [f"region {n}" for n in range(16)]
    pay = {(grade, it): hundredths(draw, 1200, 9000) for grade in range(30) for it in regions}
    rows = [(*key, hourly) for key, hourly in pay.items()]
    edges = [0, 1000, 2500, 5000, 9000, 14_000, 1_000_000]
    bands = [(edges[n], edges[n + 1], Decimal(10 + 7 * n) / 100, 120 * n + 90) for n in range(6)]

    def event() -> Record:
        grade, region = draw.randrange(30), draw.choice(regions)
        return {"grade": grade, "hours": draw.randint(20, 210), "region": region}

    def decide(month: Record) -> Record:
        hours = month["hours"] + Decimal("0.5") * max(month["hours"] - 160, 0)
        gross = cents(pay[month["grade"], month["region"]] * hours)
        rate, relief = next(band[2:] for band in bands if gross < band[1])
        tax = max(Decimal(0), cents(gross * rate - relief))
        return {"gross": float(gross), "net": float(gross - tax)}

    taxes = " ".join(f"when gross < {it[1]} then gross * {it[2]} - {it[3]}" for it in bands)
    sql = f"""create table pay as from ({values(rows)}) t(grade, region, hourly);
        select n, gross, gross - greatest(0, round(case {taxes} end, 2)) net
        from (select n, round(hourly * (hours::int + 0.5 * greatest(hours::int - 160, 0)), 2) gross from events join pay using (grade, region))"""
    tables: Tables = {"pay": [("grade", "region", "Hourly"), *rows],
                      "bands": [("From", "Below", "Rate", "Relief"), *bands]}
    return Workload(PAYSLIP, tables, sql, event, decide)


SHIPPING = """
[input]
postcode = "string"
grams = "int"
cubic_cm = "int"

[tables.zone]
table = "zones.csv"
conditions = [{ column = "Prefix", expression = "postcode", prefix = true }]
actions.Zone = "string"
hit = "longest"

[tables.tariff]
table = "tariff.csv"
matrix = { rows = "kilos", columns = "zone.Zone" }
actions.PerKilo = "decimal"
hit = "unique"

[values]
kilos = "ceiling(max(grams / 1000, cubic_cm / 5000))"

[result]
zone = "zone.Zone"
price = "round half up(kilos * tariff.PerKilo * 1.085, 2)"
"""


def shipping(draw: Random) -> Workload:
    """Two divisions, a longest prefix and a matrix."""
    names = [f"Z{n}" for n in range(9)]
    prefixes = [f"{n:02}" for n in range(100)] + [f"{n:04}" for n in draw.sample(range(10_000), 2000)]
    zones = {prefix: draw.choice(names) for prefix in prefixes}
    rates = [{name: hundredths(draw, 90, 900) for name in names} for _ in range(8)]

    def event() -> Record:
        return {"postcode": f"{draw.randrange(100_000):05}-A", "grams": draw.randint(50, 40_000),
                "cubic_cm": draw.randint(500, 200_000)}

    def decide(parcel: Record) -> Record:
        zone = zones.get(parcel["postcode"][:4], zones[parcel["postcode"][:2]])
        kilos = max(-(-parcel["grams"] // 1000), -(-parcel["cubic_cm"] // 5000))
        price = cents(kilos * rates[(kilos - 1) // 5][zone] * Decimal("1.085"))
        return {"zone": zone, "price": float(price)}

    cells = [(band, *cell) for band, row in enumerate(rates) for cell in row.items()]
    sql = f"""create table zones as from ({values(zones.items())}) t(prefix, zone);
        create table tariff as from ({values(cells)}) t(band, zone, rate);
        select n, p.zone, round(kilos * rate * 1.085, 2) price
        from (select n, coalesce(fine.zone, coarse.zone) as zone, greatest((grams + 999) // 1000, (cubic_cm + 4999) // 5000)::int kilos
              from events join zones coarse on coarse.prefix = left(postcode, 2) left join zones fine on fine.prefix = left(postcode, 4)) p
        join tariff t on t.zone = p.zone and band = (kilos - 1) // 5"""
    matrix = [(f"({5 * n}..{5 * n + 5}]", *row.values()) for n, row in enumerate(rates)]
    tables: Tables = {"zones": [("Prefix", "Zone"), *zones.items()], "tariff": [("kilos", *names), *matrix]}
    return Workload(SHIPPING, tables, sql, event, decide)
