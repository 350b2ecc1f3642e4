"""Results as Markdown."""

import importlib.metadata
import os
import platform
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from .case import BENCHES, output
from .programs import hand_written
from .rust import INDEXES
from .targets import TARGETS, Result, Target, verdicts, with_yardsticks

Cell = float | str | None
Columns = dict[str, Callable[[Result], Cell]]

MISS = "Nanoseconds for a cache miss"
TIMES = ["scan", "event", "batch", "answer", "JSON", "Arrow", "object", "C", "dict", "frame",
         "command", "by hand", "fused", "arrow-rs", "Polars", "DuckDB"]


def installed(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "not installed"


def environment(program: Path) -> dict[str, str]:
    facts = Path("/proc/cpuinfo").read_text() + Path("/proc/meminfo").read_text()
    cpu = dict(re.findall(r"^(.+?)\s*: +(.*)$", facts, re.MULTILINE))
    vectors = [name for name in ("avx512f", "avx2") if name in cpu.get("flags", "").split()]
    memory = int(cpu["MemTotal"].split()[0]) / 2**20
    manifest = tomllib.loads((BENCHES / "peers" / "filters" / "Cargo.toml").read_text())
    return {
        "CPU": ", ".join([cpu.get("model name", platform.machine()),
                          f"family {cpu.get('cpu family', 'unknown')}", *vectors[:1],
                          f"{os.cpu_count()} cores", f"{memory:.0f} GB"]),
        MISS: output(hand_written("miss")).strip(),
        "Load before the run": f"{os.getloadavg()[0]:.1f}",
        "rowmatch": output(program, "--version").split()[1],
        "Rust": output("rustc", "--version").split()[1],
        "C": output("cc", "--version").splitlines()[0],
        "Python": platform.python_version(),
        "Polars": installed("polars"),
        "DuckDB": installed("duckdb"),
        "arrow-rs": manifest["dependencies"]["arrow-array"].lstrip("="),
    }


def text(cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell:,.{(cell < 100) + (cell < 10) + (cell < 0.1)}f}"


def table(heading: str, results: list[Result], columns: Columns) -> Iterator[str]:
    """Leaves out the columns and rows that have nothing in them."""
    cells = [(name, [text(cell(result)) for result in results]) for name, cell in columns.items()]
    if not (cells := [(name, values) for name, values in cells if any(values)]):
        return
    rows = [["workload", "rows", *(name for name, _ in cells)],
            ["---", *["--:"] * (len(cells) + 1)]]
    rows += [[result.name, f"{result.rows:,}", *row]
             for result, *row in zip(results, *(values for _, values in cells)) if any(row)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    yield f"\n## {heading}\n"
    for name, *row in rows:
        yield f"| {' | '.join([name.ljust(widths[0]), *map(str.rjust, row, widths[1:])])} |"


def figure(name: str, result: Result) -> Cell:
    return result.figures.get(name)


def figures(*names: str) -> Columns:
    return {name: partial(figure, name) for name in names}


def judged(targets: list[Target]) -> Columns:
    def verdict(target: Target, result: Result) -> Cell:
        if (is_met := target.is_met(result)) is None:
            return None
        return f"{text(target.ratio(result))} {'met' if is_met else 'MISSED'}".lstrip()

    return {str(target): partial(verdict, target) for target in targets}


def details(results: list[Result]) -> Columns:
    def relative(name: str, result: Result, others: list[Result]) -> Cell:
        ours, theirs = result.number(name), others[0].number(name) if others else None
        return ours / theirs if ours and theirs else None

    def growth(result: Result) -> Cell:
        smaller = [it for it in results if it.name == result.name and it.rows < result.rows]
        return relative("event", result, sorted(smaller, key=lambda it: -it.rows))

    def bytes_a_row(result: Result) -> Cell:
        size = result.number("index bytes")
        return None if size is None else f"{size / result.rows:,.0f}"

    return {**figures("interpreter", "results"), "event / next smaller": growth,
            **figures("first", "last", "miss", "load ms", "compile ms", "peak MB"),
            "index bytes a row": bytes_a_row}


def file_columns(form: str) -> Columns:
    return {**figures(f"{form} rowmatch", f"{form} Polars"),
            f"{form} ratio": lambda it: it.ratio(f"{form} Polars", f"{form} rowmatch"),
            f"{form} speed-up on 2 threads": partial(figure, f"{form} speed-up")}


def report(setting: dict[str, str], measured: list[Result]) -> Iterator[str]:
    results = list(with_yardsticks(measured, float(setting[MISS])))
    yield "# Figures\n"
    yield ("`benches/compare.py` has written this file. [Performance](performance.md) explains the "
           "columns. Times are nanoseconds per event on one thread.\n")
    yield from (f"- {name}: {value}" for name, value in setting.items())
    yield "\n## Targets\n"
    yield from verdicts(results, TARGETS)
    yield from table("Times", results, figures(*TIMES))
    yield from table("Ratios", results, judged(TARGETS))
    yield from table("Sizes and compiling", results, details(results))
    steps = {name: None for it in results for name in it.figures if name.startswith("step")}
    yield from table("The tables of flows", results, figures(*sorted(steps)))
    yield from table("From file to file", results,
                     file_columns("csv") | file_columns("jsonl") | file_columns("parquet"))
    yield from table("How many times as long without an index", results,
                     figures(*(f"without {index}" for index in INDEXES)))
