"""Workloads from advertising, telecoms, marketplaces and the running of networks."""

from datetime import time
from decimal import Decimal

from .draw import COUNTRIES, digits, maybe, moment, money, skewed, some, word
from .rules import Filter, Formula, Record, Rng, Table, Term


def ads(rng: Rng, size: int) -> Table:
    """Ad targeting: line items list countries and devices, want or exclude one of the user's
    segments, and run between two instants."""
    country = skewed(rng, COUNTRIES)
    device = skewed(rng, ["phone", "desktop", "tablet", "tv"])
    slot = skewed(rng, ["300x250", "320x50", "728x90", "160x600", "970x250", "video"])
    segments = range(1000, 1020 + size // 5)
    segment = skewed(rng, segments)
    sites = [f"www.{word(rng, 5, 16)}.com" for _ in range(size // 20 + 5)]
    site = skewed(rng, sites)

    def line_item(number: int) -> Record:
        start, broad = rng.randrange(-30, 28), rng.random() < 0.05
        return {"Slot": slot(), "Countries": maybe(rng, 0.9, some(country, rng.randint(1, 6))),
                "Devices": maybe(rng, 0.5, some(device, 2)),
                "Segment": None if broad else rng.choice([segment(), rng.choice(segments)]),
                "NotSegment": maybe(rng, 0.2, segment()),
                "Sites": maybe(rng, 0.8 if broad else 0.1, some(site, rng.randint(1, 12))),
                "Start": moment(start), "End": moment(start + rng.choice([7, 14, 30, 90])),
                "Bid": money(rng.lognormvariate(5, 0.8)), "LineItem": 7_000_000_000 + number}

    return Table(
        {"slot": "string", "country": "string", "device": "string", "segments": "list<int>",
         "site": "string", "at": "instant", "floor": "decimal"},
        {"Slot": "string", "Countries": "list<string>", "Devices": "list<string>", "Segment": "int",
         "NotSegment": "int", "Sites": "list<string>", "Start": "instant", "End": "instant",
         "Bid": "decimal", "LineItem": "long"},
        [Term("slot", "==", "Slot"), Term("country", "in", "Countries", True),
         Term("device", "in", "Devices", True), Term("segments", "has", "Segment", True),
         Term("segments", "lacks", "NotSegment", True), Term("site", "in", "Sites", True),
         Term("at", ">=", "Start"), Term("at", "<", "End"), Term("floor", "<=", "Bid")],
        [line_item(number) for number in range(size)],
        lambda: {"slot": slot(), "country": country(), "device": device(),
                 "segments": some(segment, rng.randrange(16)), "site": site(),
                 "at": moment(rng.uniform(0, 30)), "floor": money(rng.lognormvariate(4.5, 0.9))},
    )


def roaming(rng: Rng, size: int) -> Table:
    """Roaming charges: by visited network and service, the longest prefix of the number that is
    called, at that hour and under the agreement then in force. Data sessions call no number."""
    networks = [f"{rng.randrange(202, 750)}{n % 100:02}" for n in range(size // 150 + 1)]
    dialled = [f"+{rng.randint(1, 998)}{digits(rng, rng.randrange(4))}"
               for _ in range(min(size // 3 + 1, 2500))]
    network, prefix = skewed(rng, networks), skewed(rng, dialled)
    service = skewed(rng, ["voice", "data", "sms"])
    hours = [(None, None), (None, None), (time(8), time(19)), (time(19), None), (None, time(8))]

    def charge() -> Record:
        kind, start = rng.choices(["voice", "sms", "data"], [14, 5, 1])[0], rng.randrange(-700, 200)
        called = maybe(rng, 0.95, rng.choice([prefix(), rng.choice(dialled)]))
        return {"Network": rng.choice(networks), "Service": kind,
                "Prefix": None if kind == "data" else called,
                **dict(zip(("FromTime", "ToTime"), rng.choice(hours))), "From": moment(start),
                "Until": maybe(rng, 0.4, moment(start + 730)),
                "PerUnit": Decimal(rng.randint(20, 250_000)).scaleb(-5)}

    def record() -> Record:
        kind, at = service(), moment(rng.uniform(0, 365))
        return {"network": network(), "service": kind,
                "called": None if kind == "data" else (prefix() + digits(rng, 11))[:13],
                "localTime": at.time(), "at": at}

    return Table(
        {"network": "string", "service": "string", "called": "string?", "localTime": "time",
         "at": "instant"},
        {"Network": "string", "Service": "string", "Prefix": "string", "FromTime": "time",
         "ToTime": "time", "From": "instant", "Until": "instant", "PerUnit": "decimal"},
        [Term("network", "==", "Network"), Term("service", "==", "Service"),
         Term("called", "startsWith", "Prefix", True), Term("localTime", ">=", "FromTime", True),
         Term("localTime", "<", "ToTime", True), Term("at", ">=", "From"),
         Term("at", "<", "Until", True)],
        sorted((charge() for _ in range(size)), key=lambda row: -len(row["Prefix"] or "")),
        record, hit="first",
    )


def logs(rng: Rng, size: int) -> Table:
    """Log routing: each service has a dozen patterns for its long messages, and a few patterns
    apply to all services."""
    services = [f"{word(rng, 4, 9)}-{rng.choice(['api', 'worker', 'db-proxy'])}-{n}"
                for n in range(size // 12 + 1)]
    words = [word(rng, 3, 10) for _ in range(600)]
    # A pattern, and a line that it matches.
    forms = [(r".*{a} {b} timed out after \d+ ?ms.*", "{text} {a} {b} timed out after {n} ms"),
             (r"(?i).*{a} (failed|refused): {b}.*", "{text} {a} FAILED: {b} ({n})"),
             (r"(GET|POST) /{a}/\w+/{b} 5\d\d .*", "POST /{a}/{n}/{b} 503 {text}"),
             (r".*\[{a}\] .*{b}=[0-9a-f]+", "worker [{a}] {text} {b}={n}"),
             (r"{a}\.{b}Exception: .*", "{a}.{b}Exception: {text}")]
    rows: list[Record] = []
    lines: dict[str | None, list[tuple[str, str, str]]] = {}
    for number in range(size):
        (pattern, line), a, b = rng.choice(forms), rng.choice(words), rng.choice(words)
        owner = None if number < min(size // 5, 20) else rng.choice(services)
        lines.setdefault(owner, []).append((line, a, b))
        rows.append({"Service": owner, "MinLevel": rng.choice([10, 20, 20, 30, 40]),
                     "Environment": maybe(rng, 0.3, "production"),
                     "Pattern": pattern.format(a=a, b=b), "Sink": f"team-{rng.choice(words)}"})
    service = skewed(rng, services)

    def entry() -> Record:
        source, text = service(), " ".join(rng.choices(words, k=rng.randint(8, 40)))
        if rng.random() < 0.3 and (known := lines.get(rng.choice([source, source, None]))):
            line, a, b = rng.choice(known)
            text = line.format(text=text, a=a, b=b, n=rng.randrange(30_000))
        return {"service": source, "level": rng.choices([10, 20, 30, 40], [2, 10, 3, 1])[0],
                "environment": rng.choice(["production", "production", "staging"]), "message": text}

    return Table(
        {"service": "string", "level": "int", "environment": "string", "message": "string"},
        {"Service": "string", "MinLevel": "int", "Environment": "string", "Pattern": "string",
         "Sink": "string"},
        [Term("service", "==", "Service", True), Term("level", ">=", "MinLevel"),
         Term("environment", "==", "Environment", True), Term("message", "matches", "Pattern")],
        rows, entry,
    )


def gateway(rng: Rng, size: int) -> Table:
    """An API gateway's routes: long host names and long paths, which differ late."""
    hosts = [f"api.internal.eu-central-1.{word(rng, 6, 14)}.tenants.example.com"
             for _ in range(size // 100 + 1)]
    nouns = ["accounts", "subscriptions", "invoices", "payment-methods", "organizations", "reports",
             "notifications", "entitlements", "audit-events", "attachments", "settings", "members"]
    host, method = skewed(rng, hosts), skewed(rng, ["GET", "POST", "PUT", "DELETE", "PATCH"])
    rows: list[Record] = [
        {"Host": host(),
         "Path": f"/platform/services/v{rng.randint(1, 3)}/{rng.choice(nouns)}/{word(rng, 4, 12)}/"
                 + "".join(f"{noun}/" for noun in rng.sample(nouns, rng.randrange(3))),
         "Methods": maybe(rng, 0.6, some(method, 3)), "Canary": maybe(rng, 0.05, "beta"),
         "Upstream": f"http://{word(rng, 6, 12)}.svc.cluster.local:8080"} for _ in range(size)]
    route = skewed(rng, rows)

    def request() -> Record:
        row = route()
        path = row["Path"] if rng.random() < 0.95 else row["Path"][:-2]
        return {"host": row["Host"],
                "path": f"{path}{rng.getrandbits(128):032x}?expand={rng.choice(nouns)}&limit=50",
                "method": method(), "canary": maybe(rng, 0.1, "beta")}

    return Table(
        {"host": "string", "path": "string", "method": "string", "canary": "string?"},
        {"Host": "string", "Path": "string", "Methods": "list<string>", "Canary": "string",
         "Upstream": "string"},
        [Term("host", "==", "Host"), Term("path", "startsWith", "Path"),
         Term("method", "in", "Methods", True), Term("canary", "==", "Canary", True)],
        sorted(rows, key=lambda row: -len(row["Path"])), request, hit="first",
    )


def searches(rng: Rng, size: int) -> Table:
    """Saved searches for homes: a listing in a big city matches a great many."""
    city = skewed(rng, [word(rng, 5, 13).title() for _ in range(min(size // 10 + 1, 400))])
    kind = skewed(rng, ["flat", "house", "studio", "room"])

    def search(number: int) -> Record:
        budget = 25_000 * round(rng.lognormvariate(2.7, 0.5) + 1)
        return {"City": city(), "Kind": maybe(rng, 0.6, kind()),
                "MinPrice": maybe(rng, 0.4, budget // 2), "MaxPrice": maybe(rng, 0.95, budget),
                "MinRooms": maybe(rng, 0.7, rng.randint(1, 4)),
                "MinArea": maybe(rng, 0.4, float(rng.randrange(30, 130, 5))),
                "Garden": maybe(rng, 0.15, True), "User": 10_000_000 + number}

    return Table(
        {"city": "string", "kind": "string", "price": "int", "rooms": "int", "area": "double?",
         "garden": "bool"},
        {"City": "string", "Kind": "string", "MinPrice": "int", "MaxPrice": "int",
         "MinRooms": "int", "MinArea": "double", "Garden": "bool", "User": "long"},
        [Term("city", "==", "City"), Term("kind", "==", "Kind", True),
         Term("price", ">=", "MinPrice", True), Term("price", "<=", "MaxPrice", True),
         Term("rooms", ">=", "MinRooms", True), Term("area", ">=", "MinArea", True),
         Term("garden", "==", "Garden", True)],
        [search(number) for number in range(size)],
        lambda: {"city": city(), "kind": kind(), "price": 1000 * int(rng.lognormvariate(6.1, 0.5)),
                 "rooms": rng.randint(1, 5),
                 "area": maybe(rng, 0.9, round(rng.lognormvariate(4.3, 0.4), 1)),
                 "garden": rng.random() < 0.3},
    )


def firewall(rng: Rng, size: int) -> Table:
    """An access list as a rule table: nested address blocks and port ranges, narrow rules first,
    and a last rule that denies the rest."""
    subnet = skewed(rng, [10 << 24 | rng.getrandbits(16) << 8 for _ in range(size // 8 + 2)])
    port = skewed(rng, [443, 80, 53, 22, 5432, 8080, 3306, 6379, 25, 123, 9092, 3389])
    protocol = skewed(rng, ["tcp", "udp"])

    def block(name: str, free_bits: list[int]) -> Record:
        bits = rng.choice(free_bits)
        start = (subnet() | rng.getrandbits(8)) >> bits << bits
        return {f"{name}From": start, f"{name}To": start + (1 << bits) - 1}

    def rule() -> Record:
        service = port()
        ports = rng.choice([(service, service)] * 4 + [(1024, 65_535), (None, None)])
        return ((block("Source", [0, 4, 8, 8, 12, 16]) if rng.random() < 0.8 else {})
                | block("Target", [0, 0, 0, 4, 8]) | dict(zip(("PortFrom", "PortTo"), ports))
                | {"Protocol": maybe(rng, 0.9, protocol()),
                   "Action": rng.choice(["allow", "allow", "deny", "log"])})

    def addresses(row: Record, name: str) -> range:
        return range(row.get(f"{name}From", 0), row.get(f"{name}To", (1 << 32) - 1) + 1)

    rules = [rule() for _ in range(size - 1)]
    busy = skewed(rng, [*rules, {}])

    def packet() -> Record:
        row = busy() if rng.random() < 0.8 else {}
        return {"source": rng.choice(addresses(row, "Source")),
                "target": rng.choice(addresses(row, "Target")) if row else subnet() + 1,
                "port": row.get("PortTo") or port(), "protocol": row.get("Protocol") or protocol()}

    def width(row: Record) -> int:
        return len(addresses(row, "Source")) * len(addresses(row, "Target"))

    return Table(
        {"source": "long", "target": "long", "port": "int", "protocol": "string"},
        dict.fromkeys(["TargetFrom", "TargetTo", "SourceFrom", "SourceTo"], "long")
        | {"PortFrom": "int", "PortTo": "int", "Protocol": "string", "Action": "string"},
        [*(Term(field, op, field.title() + end, True) for field in ("target", "source", "port")
           for op, end in ((">=", "From"), ("<=", "To"))),
         Term("protocol", "==", "Protocol", True)],
        [*sorted(rules, key=width), {"Action": "deny"}], packet, hit="first", spelling="rules",
    )


def sensors(rng: Rng, size: int) -> Filter:
    """A factory's alarms: a predicate for each, in five forms. Most readings raise none."""
    machines = [f"line{n // 20}/machine{n % 20}" for n in range(size // 4 + 1)]
    metric = skewed(rng, ["temperature", "vibration", "pressure", "current", "speed"])

    def alarm() -> Formula:
        on, other, of = rng.choice(machines), rng.choice(machines), metric()
        high, low, code = float(rng.randint(70, 99)), float(rng.randint(5, 30)), rng.randrange(40)
        line = on.partition("/")[0] + "/"
        return rng.choices([
            Formula(f"machine == '{on}' && metric == '{of}' && reading > {high}",
                    lambda e: e["machine"] == on and e["metric"] == of and e["reading"] > high),
            Formula(f"machine == '{on}' && metric == '{of}' "
                    f"&& (reading < {low} || reading > {high})",
                    lambda e: e["machine"] == on and e["metric"] == of
                    and not low <= e["reading"] <= high),
            Formula(f"machine in ['{on}', '{other}'] && fault == {code}",
                    lambda e: e["machine"] in (on, other) and e["fault"] == code),
            Formula(f"machine == '{on}' && reading - previous > {low + 10}",
                    lambda e: e["machine"] == on and e["reading"] - e["previous"] > low + 10),
            Formula(f"startswith(machine, '{line}') && fault == {code} && reading >= {low}",
                    lambda e: e["machine"].startswith(line) and e["fault"] == code
                    and e["reading"] >= low),
        ], [8, 4, 3, 3, 2])[0]

    def sample() -> Record:
        reading = rng.gauss(55, 18)
        return {"machine": rng.choice(machines), "metric": metric(), "reading": round(reading, 2),
                "previous": round(rng.gauss(reading, 10), 2),
                "fault": maybe(rng, 0.1, rng.randrange(40))}

    return Filter({"machine": "string", "metric": "string", "reading": "double",
                   "previous": "double", "fault": "int?"}, [alarm() for _ in range(size)], sample)
