#!/usr/bin/env python3
"""Time `rowmatch serve` with wrk, beside an axum handler that only echoes and the least HTTP
service around zen-engine.

    serve.py                                 the `rating` decision
    serve.py --graph GRAPH.json EVENTS       a ZEN graph, which rowmatch imports

It runs after `cargo build --release`, on Linux with two cores or more, and needs wrk. Each service
has one core, and wrk another. The services take turns, and the best round of each counts. The
answers of both engines are checked first.
"""

import argparse
import json
import os
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from harness.case import TARGET, Failure, output
from harness.programs import PEERS
from harness.report import environment
from harness.service import Service, ask, started
from peers.rating_graph import graph

EVENTS = 2000
CONNECTIONS = 32
TARGETS = {"echo": 0.8, "ZEN": 5}


@dataclass(frozen=True)
class Round:
    per_second: float
    microseconds: float
    p99: float


def prepare(program: Path, given: list[Path] | None, folder: Path) -> tuple[Path, Path]:
    """Writes the model into `folder`, and gives its graph and its events."""
    if given:
        output(program, "import", given[0].resolve(), "--out", folder, "--sample",
               given[1].resolve())
        return given[0].resolve(), given[1].resolve()
    output(sys.executable, "-m", "workloads.decisions", "rating", folder, "--events", EVENTS)
    (folder / "graph.json").write_text(json.dumps(graph(folder)), encoding="utf-8")
    return folder / "graph.json", folder / "events.jsonl"


def answers(service: Service, path: str, events: Path) -> list[Any]:
    """ZEN leaves out a member that is null."""
    def given(members: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in members.items() if value is not None}

    connection = service.connect()
    return [json.loads(ask(connection, path, event), parse_float=Decimal, object_hook=given)
            for event in events.read_text(encoding="utf-8").splitlines()]


def measure(service: Service, path: str, events: Path, core: int, seconds: int) -> Round:
    before = service.processor_seconds()
    report = output("taskset", "-c", core, "wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s",
                    "--timeout", "10s", "-s", "drivers/events.lua", service.url + path, events)
    counted = json.loads(report.splitlines()[-1])
    if counted["errors"]:
        raise Failure(f"{counted['errors']} requests to {path} have failed")
    spent = service.processor_seconds() - before
    return Round(counted["requests"] / counted["seconds"], spent * 1e6 / counted["requests"],
                 counted["p99"] / 1000)


def compare(args: argparse.Namespace, folder: Path) -> dict[str, list[Round]]:
    program, peer = args.build.resolve() / "rowmatch", args.peers / "release" / "http-peer"
    print("; ".join(f"{name}: {value}" for name, value in environment(program).items()))
    output("cargo", "build", "--release", "--manifest-path", "peers/zen/Cargo.toml", "--target-dir",
           args.peers)
    zen, events = prepare(program, args.graph, folder)
    ours, decide = [program, "serve", folder, "--port", "0"], f"/models/{folder.name}/decide"
    commands = {
        "echo": ([peer], "/decide"),
        "rowmatch": (ours, decide),
        "rowmatch --audit": ([*ours, "--audit", folder.parent / "audit.jsonl"], decide),
        "ZEN": ([peer, zen], "/decide"),
    }
    *_, client, server = sorted(os.sched_getaffinity(0))
    with ExitStack() as stack:
        services = {name: (stack.enter_context(started(*command, core=server)), path)
                    for name, (command, path) in commands.items()}
        results = [it["results"][0] for it in answers(*services["rowmatch"], events)]
        if results != answers(*services["ZEN"], events):
            raise Failure("the engines disagree")
        rounds = [{name: measure(*it, events, client, args.seconds)
                   for name, it in services.items()} for _ in range(args.rounds)]
    return {name: [it[name] for it in rounds] for name in commands}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--graph", nargs=2, type=Path, metavar=("GRAPH", "EVENTS"))
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=int, default=2, help="for each service in each round")
    parser.add_argument("--build", type=Path, default=TARGET / "release",
                        help="the folder with rowmatch")
    parser.add_argument("--peers", type=Path, default=PEERS, help="where the peers are built")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            rounds = compare(args, Path(scratch) / "timed")
        except Failure as failure:
            sys.exit(str(failure))
    best = {name: Round(max(it.per_second for it in own), min(it.microseconds for it in own),
                        min(it.p99 for it in own)) for name, own in rounds.items()}
    print("\n| Service | Requests a second | Processor µs each | 99% within ms |")
    print("|---|--:|--:|--:|")
    for name, it in best.items():
        print(f"| {name} | {it.per_second:,.0f} | {it.microseconds:.1f} | {it.p99:.2f} |")
    print()
    for name, target in TARGETS.items():
        ratio = best["rowmatch"].per_second / best[name].per_second
        by_time = best[name].microseconds / best["rowmatch"].microseconds
        print(f"rowmatch / {name}: {ratio:.2f}, or {by_time:.2f} by processor time; "
              f"the target of {target} is {'met' if ratio >= target else 'missed'}")


if __name__ == "__main__":
    main()
