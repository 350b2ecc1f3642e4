#!/usr/bin/env python3
"""Reload the models of `rowmatch serve` a thousand times, while clients ask without a pause.

It runs after `cargo build --release`, on Linux. Ten models change together, as Kubernetes changes
a ConfigMap, and each version has a table of its own. The exit status is 1 if a request fails, an
answer is not that of the version whose hash it has, or the server's memory grows.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from harness.case import TARGET, Failure, output
from harness.service import Service, ask, started

MODELS, ROWS, CLIENTS = 10, 2000, 3
# What the allocator may gain between the second and the last quarter of the run.
SLACK = 1.1
MODEL = """\
input.key = "int"
result.price = "rates.price + {version}"

[tables.rates]
table = "{name}.csv"
conditions = ["key"]
actions.price = "int"
hit = "unique"
"""


def price(version: int, key: int) -> int:
    return version * ROWS + key


def publish(program: Path, folder: Path, turn: int, versions: dict[str, int]) -> set[str]:
    """Puts a new version of each model in place, and gives their hashes."""
    data, hashes = folder / f"..{turn}", set()
    data.mkdir()
    for model in range(MODELS):
        name, version = f"m{model}", turn * MODELS + model
        # A version that took its model file from one turn and its table from another would show.
        rows = "".join(f"{key},{price(version, key) - version}\n" for key in range(ROWS))
        (data / f"{name}.csv").write_text(f"key,price\n{rows}")
        (data / f"{name}.toml").write_text(MODEL.format(name=name, version=version))
        (event := folder / ".event.jsonl").write_text('{"key": 0}\n')
        line = output(program, "run", data / f"{name}.toml", event, "--select", "model_hash",
                      "--engine", "interpreter")
        hashes.add(hash := json.loads(line)[0]["model_hash"])
        versions[hash] = version
    (folder / "..next").symlink_to(data.name)
    (folder / "..next").replace(folder / "..data")
    if turn == 0:
        for file in data.iterdir():
            (folder / file.name).symlink_to(f"..data/{file.name}")
    else:
        shutil.rmtree(folder / f"..{turn - 1}")
    return hashes


def client(service: Service, seed: int, versions: dict[str, int], over: threading.Event) -> int:
    connection, draw, count = service.connect(), random.Random(seed), 0
    while not over.is_set():
        model, key = draw.randrange(MODELS), draw.randrange(ROWS)
        answer = json.loads(ask(connection, f"/models/m{model}/decide", f'{{"key": {key}}}'))
        version = versions[answer["hash"]]
        if version % MODELS != model or answer["results"] != [{"price": price(version, key)}]:
            raise Failure(f"m{model} answers {key} with {answer}")
        count += 1
    return count


def wait_for(service: Service, hashes: set[str]) -> None:
    connection, deadline = service.connect(), time.monotonic() + 60
    while {it["hash"] for it in json.loads(ask(connection, "/models"))["models"]} != hashes:
        if time.monotonic() > deadline:
            raise Failure("a change is not taken up")
        time.sleep(0.02)


def run(program: Path, folder: Path, turns: int) -> None:
    versions: dict[str, int] = {}
    publish(program, folder, 0, versions)
    over, memory = threading.Event(), []
    with started(program, "serve", folder, "--port", "0") as service, ThreadPoolExecutor() as pool:
        clients = [pool.submit(client, service, seed, versions, over) for seed in range(CLIENTS)]
        try:
            for turn in range(1, turns + 1):
                wait_for(service, publish(program, folder, turn, versions))
                memory.append(service.resident_megabytes())
        finally:
            over.set()
        requests = sum(it.result() for it in clients)
    quarters = [median(memory[turns * at // 4:turns * (at + 1) // 4]) for at in range(4)]
    print(f"{turns * MODELS:,} reloads and {requests:,} requests, all with the right answer")
    print("Resident MB in each quarter of the run:", *(f"{it:.1f}" for it in quarters))
    if quarters[3] > quarters[1] * SLACK:
        raise Failure("the memory grows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--reloads", type=int, default=1000)
    parser.add_argument("--build", type=Path, default=TARGET / "release",
                        help="the folder with rowmatch")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            run(args.build.resolve() / "rowmatch", Path(scratch), max(4, args.reloads // MODELS))
        except Failure as failure:
            sys.exit(str(failure))


if __name__ == "__main__":
    main()
