"""Measurements by other programs: the drivers in C and Python, and the peers."""

import importlib.util
import sys
from functools import cache
from pathlib import Path

from .case import BENCHES, TARGET, Case, Figures, NotApplicable, Setup, output
from .files import FileRun

PEERS = TARGET / "peers"
MOST_MASKS = 2_000


def need(*modules: str) -> None:
    for module in modules:
        if not importlib.util.find_spec(module):
            raise NotApplicable("not installed")


def reader(name: str, kind: str) -> str:
    """How a C driver reads a field. A string that is null needs no flag."""
    if kind.startswith("list<"):
        return f"LIST({name}, {kind[5:-1]})"
    is_flagged = kind.endswith("?") and kind != "string?"
    return f"{'OPTIONAL' if is_flagged else 'REQUIRED'}({name}, {kind.rstrip('?')})"


def c_driver(case: Case, setup: Setup, name: str, inputs: list[str | Path],
             *arguments: Path) -> Figures:
    program = setup.scratch / name
    fields = " ".join(reader(*field) for field in case.facts["fields"].items())
    output("cc", "-O2", f"-DFIELDS={fields}", "-o", program, f"drivers/{name}.c", *inputs,
           f"-L{setup.build}", "-lrowmatch", f"-Wl,-rpath,{setup.build}")
    return setup.figures(program, case.folder / "events.jsonl", case.folder / "answers.jsonl",
                         setup.seconds, *arguments)


def object_file(case: Case, setup: Setup) -> Figures:
    output(setup.program, "compile", case.model, "--out", setup.scratch, timeout=setup.timeout)
    return c_driver(case, setup, "object", [f"-I{setup.scratch}", setup.scratch / "model.o"])


def c_library(case: Case, setup: Setup) -> Figures:
    return c_driver(case, setup, "library", [f"-I{BENCHES.parent}/bindings/c/include"], case.model)


def python(case: Case, setup: Setup) -> Figures:
    need("rowmatch", "polars")
    return setup.figures(sys.executable, "-m", "drivers.package", case.folder, setup.seconds)


@cache
def hand_written(name: str) -> Path:
    """The program that is built from this file of peers/."""
    PEERS.mkdir(parents=True, exist_ok=True)
    output("rustc", "-O", "--edition", "2024", "-C", "target-cpu=native", "-o", PEERS / name,
           f"peers/{name}.rs")
    return PEERS / name


@cache
def filter_peers() -> Path:
    output("cargo", "build", "--release", "--manifest-path", "peers/filters/Cargo.toml",
           "--target-dir", PEERS, "--config", "build.rustflags=['-C', 'target-cpu=native']")
    return PEERS / "release" / "filter-peers"


def by_hand(case: Case, setup: Setup) -> Figures:
    """Rust that is written for one workload at its usual size."""
    is_written = case.group in ("basic", "filters") and case.name != "trades-arithmetic"
    if not is_written or not case.has_usual_size:
        raise NotApplicable("")
    program = hand_written("limit") if case.group == "basic" else filter_peers()
    return setup.figures(program, case.name, case.folder)


def in_frames(engine: str, case: Case, setup: Setup) -> Figures:
    if case.facts["kind"] == "flow":
        raise NotApplicable("no query")
    if len(case.facts.get("predicates", [])) > MOST_MASKS:
        raise NotApplicable("too long")
    return setup.figures(sys.executable, "-m", "peers.frames", engine, case.folder, setup.seconds)


def polars(case: Case, setup: Setup) -> Figures:
    need("polars")
    return in_frames("Polars", case, setup)


def duckdb(case: Case, setup: Setup) -> Figures:
    need("polars", "duckdb", "pyarrow")
    return in_frames("DuckDB", case, setup)


def files(case: Case, setup: Setup) -> Figures:
    """The command beside Polars, in each format, and on two threads."""
    if case.group not in ("basic", "filters"):
        raise NotApplicable("")
    need("polars")
    figures: Figures = {}
    for form in "csv", "jsonl", "parquet":
        run = FileRun(case, setup, form)
        figures |= {f"{form} rowmatch": run.time, f"{form} speed-up": run.speed_up()}
        figures |= setup.figures(sys.executable, "-m", "peers.files", case.folder, run.events,
                                 run.result)
    return figures
