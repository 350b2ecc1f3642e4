"""The benchmark workloads, by name."""

from dataclasses import dataclass, replace
from pathlib import Path

from . import basic, finance, formulas, online, shapes
from .rules import Builder, Rng, Spelling, Table
from .write import write

# Each with its number of events, which is lower where an event or its answer is large.
INDUSTRIES: list[tuple[Builder, int]] = [
    (finance.motor, 40_000), (finance.payroll, 40_000), (finance.claims, 40_000),
    (finance.mortgages, 10_000), (finance.customs, 40_000), (online.ads, 10_000),
    (online.roaming, 40_000), (online.logs, 20_000), (online.gateway, 40_000),
    (online.searches, 5_000), (online.firewall, 40_000), (online.sensors, 40_000),
]
SPELLINGS: list[Spelling] = ["reversed", "rules", "decision"]


@dataclass(frozen=True)
class Workload:
    group: str
    build: Builder
    # The rows at which it is timed. The last is its usual size.
    sizes: tuple[int, ...]
    events: int

    def write(self, folder: Path, rows: int, events: int, seed: int = 1) -> None:
        write(self.build(Rng(seed), rows), folder, events)


def spelt(build: Builder, spelling: Spelling) -> Builder:
    def table(rng: Rng, size: int) -> Table:
        twin = build(rng, size)
        assert isinstance(twin, Table)
        return replace(twin, spelling=spelling)

    return table


WORKLOADS: dict[str, Workload] = {
    **{build.__name__: Workload("basic", build, (rows,), 200_000) for build, rows in [
        (basic.offers, 16), (basic.tariff, 100_000), (basic.risk, 2_000), (basic.prefix, 50_000),
        (basic.quote, 1_000)]},
    **{f"trades-{name}{suffix}": Workload("filters", build(*tests), (len(tests),), 200_000)
       for suffix, build in [("", basic.trades), ("-nulls", basic.trades_with_nulls)]
       for name, tests in basic.TRADE_FILTERS.items()},
    "trades-arithmetic": Workload("filters", basic.trades(basic.ARITHMETIC), (1,), 200_000),
    **{build.__name__: Workload("industries", build, (10, 1_000, 100_000), events)
       for build, events in INDUSTRIES},
    **{build.__name__: Workload("shapes", build, (10, 100_000), 100_000) for build in [
        shapes.addresses, shapes.campaigns, shapes.zones, shapes.scorecard, shapes.catalogue,
        shapes.discounts, shapes.hosts, shapes.keywords, shapes.postcodes, shapes.sanctions,
        shapes.freight]},
    "contracts": Workload("shapes", shapes.contracts, (10, 60_000), 100_000),
    **{build.__name__: Workload("formulas", build, (10, 20_000), 20_000) for build in [
        formulas.depots, formulas.spectra, formulas.topics, formulas.loans]},
}
WORKLOADS |= {
    f"{name}-{spelling}": Workload("spellings", spelt(twin.build, spelling), twin.sizes[-1:],
                                   twin.events)
    for name, twin in WORKLOADS.items() if twin.group in ("basic", "shapes", "formulas")
    for spelling in SPELLINGS
}
