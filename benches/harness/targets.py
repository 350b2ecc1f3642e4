"""The ratios that rowmatch is held to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from .case import Figures

FAILED, TOO_SLOW = "FAILED", "timed out"
# Less than this hides in the peak that compiling any model has, so a ratio over it means nothing.
LEAST_MB = 8


@dataclass(frozen=True)
class Result:
    """What was measured of a workload at one size."""

    name: str
    group: str
    kind: str
    rows: int
    figures: Figures

    def number(self, figure: str) -> float | None:
        value = self.figures.get(figure)
        return None if isinstance(value, str) else value

    def ratio(self, over: str, under: str) -> float | None:
        a, b = self.number(over), self.number(under)
        return a / b if a is not None and b is not None and b > 0 else None


@dataclass(frozen=True)
class Target:
    """The least of the figures `over`, divided by `under`, is to be at least or at most `bound`."""

    heading: str
    over: tuple[str, ...]
    under: str
    at_least: bool
    bound: float
    applies: Callable[[Result], bool] = lambda _: True

    def __str__(self) -> str:
        return f"{self.heading} {'≥' if self.at_least else '≤'} {self.bound:g}"

    def ratio(self, result: Result) -> float | None:
        ratios = (result.ratio(over, self.under) for over in self.over)
        return min((ratio for ratio in ratios if ratio is not None), default=None)

    def is_met(self, result: Result) -> bool | None:
        """None where the target does not apply, or its figures were not taken."""
        if not self.applies(result):
            return None
        if (ratio := self.ratio(result)) is None:
            ours = self.under if self.at_least else self.over[0]
            return False if result.figures.get(ours) in (FAILED, TOO_SLOW) else None
        return ratio >= self.bound if self.at_least else ratio <= self.bound


def named(*names: str) -> Callable[[Result], bool]:
    return lambda result: result.name in names


TARGETS = [
    Target("event / by hand", ("event",), "by hand", False, 1.25, lambda it: it.group == "basic"),
    Target("best peer / batch", ("Polars", "DuckDB"), "batch", True, 2,
           lambda it: it.kind == "table"),
    Target("batch / by hand", ("batch",), "by hand", False, 1, named("tariff", "prefix")),
    Target("arrow-rs / batch", ("arrow-rs",), "batch", True, 2,
           named("trades-compound", "trades-ports")),
    Target("batch / fused", ("batch",), "fused", False, 1.2, named("trades-simple")),
    Target("answer / allowed", ("answer",), "allowed answer", False, 1),
    Target("JSON / tariff by hand", ("JSON",), "tariff by hand", False, 6,
           lambda it: (it.number("results") or 0) <= 2),
    Target("C / allowed", ("C",), "allowed C", False, 1),
    Target("spelling / match table", ("event",), "twin event", False, 2),
    Target("JSON Lines: Polars / ours", ("jsonl Polars",), "jsonl rowmatch", True, 2),
    Target("Parquet: Polars / ours", ("parquet Polars",), "parquet rowmatch", True, 1.5),
    Target("event / scan", ("event",), "scan", False, 1.2),
    Target("event / its tables", ("event",), "steps event", False, 1.3),
    Target("batch / its tables", ("batch",), "steps batch", False, 1.3),
    Target("10x rows: time", ("added ms",), "tenth ms", False, 12),
    Target("10x rows: memory", ("added MB",), "tenth MB", False, 12,
           lambda it: (it.number("tenth MB") or 0) >= LEAST_MB),
]


def with_yardsticks(results: list[Result], miss: float) -> Iterator[Result]:
    """Adds the figures that targets take from other workloads, or from the time of a cache miss."""
    by_name = {it.name: it for it in results}
    tariff = by_name["tariff"].number("by hand") if "tariff" in by_name else None
    for result in results:
        event = result.number("event")
        twin = by_name.get(result.name.rpartition("-")[0]) if result.group == "spellings" else None
        more = {"allowed answer": event and 1.5 * event + miss, "allowed C": event and event + 15,
                "tariff by hand": tariff, "twin event": twin and twin.number("event")}
        known = {name: value for name, value in more.items() if value}
        yield replace(result, figures=result.figures | known)


def verdicts(results: list[Result], targets: list[Target]) -> Iterator[str]:
    for target in targets:
        judged = [result for result in results if target.is_met(result) is not None]
        missed = [f"{it.name} at {it.rows:,}" for it in judged if not target.is_met(it)]
        if judged:
            yield (f"- {target}: met in {len(judged) - len(missed)} of {len(judged)}"
                   + (f"; missed by {', '.join(missed)}" if missed else ""))
