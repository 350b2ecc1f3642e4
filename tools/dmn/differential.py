#!/usr/bin/env python3
"""Hold the imports of DMN files to the engines that they were written for.

    tools/dmn/differential.py FOLDER [--events 200] [--seed 1] [--program ROWMATCH]

Each DMN file under FOLDER is imported, and gets events that aim at its rules, with nulls and with
the values at and beside each bound. Camunda's files are run on Camunda 7, Flowable's are only
imported, and all others are run on Drools. It needs a JDK and Maven.
An event is counted as one of these:

  same      both give the same answer
  error     the engine reports an error, and rowmatch fails the event
  failed    rowmatch fails the event, and the engine answers
  answered  the engine stops at an error, and rowmatch answers
  WRONG     they give different answers, which makes the exit status 1
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "benches"))

from peers.dmn import Imported, Refused, run_jobs, verdict  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--events", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--program", type=Path, default=ROOT / "target/debug/rowmatch")
    options = parser.parse_args()
    files = sorted(it for it in options.folder.rglob("*.dmn*") if it.is_file())
    models, total = {}, Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        for number, file in enumerate(files):
            try:
                models[file] = Imported(options.program, file, files, Path(scratch) / str(number))
                models[file].generate(options.events, options.seed, nulls=0.06)
            except Refused as why:
                print(f"{file.name}: not imported: {why}")
        imported = len(models)
        models = {file: it for file, it in models.items() if it.maker() != "flowable"}
        engines = ["camunda" if it.maker() == "camunda" else "drools" for it in models.values()]
        outcomes = run_jobs([it.job(engine) for it, engine in zip(models.values(), engines)])
        agreeing = 0
        for (file, model), engine, outcome in zip(models.items(), engines, outcomes):
            if "refusal" in outcome:
                print(f"{file.name}: {engine} refuses it: {outcome['refusal'][:300]}")
                continue
            counts = Counter[str]()
            for event, ours, theirs in zip(model.events, model.answers(), outcome["answers"]):
                counts[kind := verdict(model, engine, ours, theirs)] += 1
                if kind in ("failed", "answered", "WRONG") and counts[kind] == 1:
                    print(f"  {kind}: {event}\n    rowmatch: {ours}\n    {engine}: {theirs}")
            print(f"{file.name}: {engine}: {dict(counts)}")
            agreeing += counts.keys() <= {"same", "error"}
            total += counts
    print(f"{imported} of {len(files)} files imported, {len(models)} run, {agreeing} agree "
          f"on every event; events: {dict(total)}")
    return 1 if total["WRONG"] else 0


if __name__ == "__main__":
    sys.exit(main())
