#!/usr/bin/env python3
"""Import each ZEN graph of a folder, check every answer, and time it beside zen-engine.

    graphs.py FOLDER

The events of NAME.json are those of NAME.jsonl, or else the inputs of the graph's own `tests`. It
runs after `cargo build --release`, and needs a release wheel of rowmatch and zen-engine. All
figures are nanoseconds per event on one thread, and the best of several passes.

  Rust         a call for each event that reads every field: `answer` of `rowmatch bench`
  ZEN Rust     a compiled graph, on events that are converted beforehand
  Python       a dict in, and dicts out
  ZEN Python   the quickest way to call a graph of a static loader, on dicts or on JSON
"""

import argparse
import json
import math
import sys
import tempfile
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from time import process_time
from typing import Any

import rowmatch
import zen

from harness.case import TARGET, Failure, Setup, output
from harness.programs import PEERS
from harness.rust import bench

RATIOS = {"Rust": 50, "Python": 10}


def plain(value: Any) -> Any:
    """A result without the fields that are null, or that have nothing but nulls in them."""
    if isinstance(value, dict):
        fields = {key: plain(part) for key, part in value.items()}
        return {key: part for key, part in fields.items() if part is not None} or None
    return [plain(item) for item in value] if isinstance(value, list) else value


def is_close(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(is_close(ours[it], theirs[it]) for it in ours)
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(is_close, ours, theirs))
    if isinstance(ours, Decimal) and isinstance(theirs, int | float):
        return math.isclose(ours, theirs, rel_tol=1e-12, abs_tol=1e-12)
    return bool(ours == theirs)


def each(call: Callable[[Any], Any], events: list[Any]) -> float:
    def once() -> float:
        start = process_time()
        for event in events:
            call(event)
        return process_time() - start

    return min(once() for _ in range(5)) * 1e9 / len(events)


def measure(path: Path, setup: Setup, peer: Path) -> dict[str, float]:
    graph, own = json.loads(path.read_text()), path.with_suffix(".jsonl")
    if own.exists():
        events = [json.loads(line) for line in own.read_text().splitlines()]
    else:
        events = [test["input"] for test in graph["tests"]]
    events *= math.ceil(500 / len(events))
    lines, folder = setup.scratch / "events.jsonl", setup.scratch / path.stem
    lines.write_text("".join(json.dumps(event) + "\n" for event in events))
    output(setup.program, "import", path, "--out", folder, "--sample", lines)

    model = rowmatch.Model.load(folder / "model.toml")
    engine = zen.ZenEngine({"loader": {"type": "static", "content": {"graph": graph}}})
    for event in events:
        ours, theirs = model.match(event), engine.evaluate("graph", event)["result"]
        if not is_close(plain(ours if isinstance(theirs, list) else ours[0]), plain(theirs)):
            raise Failure(f"a wrong answer for {event}")
    calls: list[Callable[[Any], Any]] = [partial(engine.evaluate, "graph"),
                                         engine.get_decision("graph").evaluate]
    forms: list[list[Any]] = [events, [json.dumps(event).encode() for event in events]]
    return {
        "Rust": bench(setup, folder / "model.toml", lines)["answer"],
        "ZEN Rust": float(setup.figures(peer, path, lines)["ZEN"]),
        "Python": each(model.match, events),
        "ZEN Python": min(each(call, form) for call in calls for form in forms),
    }


def zen_peer() -> Path:
    output("cargo", "build", "--release", "--manifest-path", "peers/zen/Cargo.toml",
           "--target-dir", PEERS)
    return PEERS / "release" / "zen-peer"


def show(name: str, times: dict[str, float]) -> None:
    sides = ((times[side], times[f"ZEN {side}"]) for side in RATIOS)
    print(f"{name:44}", *(f"{a:10.0f}{b:11.0f}{b / a:7.1f}x" for a, b in sides), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--build", type=Path, default=TARGET / "release",
                        help="the folder with rowmatch")
    parser.add_argument("--peer", type=Path, help="a build of peers/zen, which takes long to make")
    args, results = parser.parse_args(), []
    peer = args.peer.resolve() if args.peer else zen_peer()
    print(f"{'graph':44}", *(f"{side:>10}{'ZEN ' + side:>11}{'ratio':>8}" for side in RATIOS))
    with tempfile.TemporaryDirectory() as scratch:
        setup = Setup(args.build.resolve(), Path(scratch), 0.2, 300)
        for path in sorted(args.folder.resolve().glob("*.json")):
            try:
                results.append(measure(path, setup, peer))
            except (Failure, rowmatch.EventError) as failure:
                print(f"{path.stem:44} left out: {' '.join(str(failure).split())[:200]}")
                continue
            show(path.stem, results[-1])
    if not results:
        sys.exit("no graph could be timed")
    show(f"geometric mean of {len(results)}",
         {name: geometric_mean(it[name] for it in results) for name in results[0]})
    print("The targets are", " and ".join(f"{ratio}x in {side}" for side, ratio in RATIOS.items()))


if __name__ == "__main__":
    main()
