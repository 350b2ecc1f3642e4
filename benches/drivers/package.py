"""python -m drivers.package FOLDER SECONDS: checks, then times, the Python package.

A dict gets its results as dicts. A Polars frame ends at pairs of event and row numbers, as it does
for the peers.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path

import rowmatch

from peers.data import Data
from peers.frames import best_time


def main(folder: Path, seconds: float) -> None:
    data, model = Data(folder), rowmatch.Model.load(folder / "model.toml")
    frame = data.events.with_row_index("event")
    apply = partial(model.apply, frame, select=["event"], only="matched", id_column="row",
                    threads=1)
    whole, pairs = best_time(apply, seconds)
    data.check(pairs, len(frame))

    # As many dicts as can be checked in the time, which also warms whatever is cached.
    events, end = [], time.process_time() + seconds
    with (folder / "answers.jsonl").open(encoding="utf-8") as answers:
        for event, answer in zip(data.events.iter_rows(named=True), answers):
            if model.decide(event).ids != json.loads(answer):
                sys.exit("wrong answers")
            events.append(event)
            if time.process_time() > end:
                break

    def each() -> None:
        match = model.match
        for event in events:
            match(event)

    print(json.dumps({"dict": best_time(each, seconds)[0] * 1e9 / len(events),
                      "frame": whole * 1e9 / len(frame)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
