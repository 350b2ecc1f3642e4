#!/usr/bin/env python3
"""Time imported DMN files beside Drools, Camunda 7 and the Java that jDMN generates.

    dmn.py FILE.dmn... [--seconds 10] [--program ROWMATCH]

It runs after `cargo build --release`, and needs a JDK and Maven. Each file gets 1,000 events
without nulls. If a TCK test file lies beside it, they vary the numbers of its first case, and
otherwise they aim at the rules. Events that rowmatch fails are left out.

All figures are nanoseconds per event on one thread, from events that are already decoded.
rowmatch's is `answer` of `rowmatch bench`. An engine's is its best pass in SECONDS, in the
processor time of its own thread. An engine counts if it loads the file and gives rowmatch's answers
to nine events in ten.
"""

import argparse
import json
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from peers.dmn import Imported, run_jobs, verdict

EVENTS = 1000
ENGINES = [("drools", "camunda"), ("jdmn",)]


def varied(node: ElementTree.Element, chance: random.Random) -> Any:
    """The value of a node of a TCK case, with each number up to half as large again or smaller."""
    if parts := node.findall("{*}component"):
        return {part.get("name"): varied(part, chance) for part in parts}
    value = node.find("{*}value")
    assert value is not None and value.text is not None
    kind, factor = next(iter(value.attrib.values())), chance.uniform(0.5, 1.5)
    if kind.endswith("decimal"):
        return round(float(value.text) * factor, 4 if "." in value.text else None)
    return value.text == "true" if kind.endswith("boolean") else value.text


def prepare(program: Path, file: Path, folder: Path) -> Imported:
    model = Imported(program, file, [], folder)
    model.generate(4 * EVENTS, seed=1, nulls=0)
    for tests in file.parent.glob(f"{file.stem}-test-01.xml"):
        nodes = ElementTree.parse(tests).findall("{*}testCase[1]/{*}inputNode")
        chance = random.Random(1)
        model.events = [{it.get("name", ""): varied(it, chance) for it in nodes}
                        for _ in model.events]
    model.events = [it for it, answer in zip(model.events, model.answers()) if answer][:EVENTS]
    return model


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--program", type=Path,
                        default=Path(__file__).parents[1] / "target/release/rowmatch")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        models = {file: prepare(options.program, file, Path(scratch) / str(number))
                  for number, file in enumerate(options.files)}
        times: dict[Path, dict[str, float]] = {file: {} for file in models}
        for engines in ENGINES:
            pairs = [(file, engine) for file in models for engine in engines
                     if (engine == "camunda") == (models[file].maker() == "camunda")]
            jobs = [models[file].job(engine, options.seconds) for file, engine in pairs]
            for (file, engine), outcome in zip(pairs, run_jobs(jobs) if jobs else []):
                model, answers = models[file], outcome.get("answers", [])
                verdicts = [verdict(model, engine, *it) for it in zip(model.answers(), answers)]
                if verdicts.count("same") >= 0.9 * len(model.events):
                    times[file][engine] = float(outcome["nanoseconds"])
                else:
                    why = outcome.get("refusal", f"{verdicts.count('same')} answers are the same")
                    print(f"{file.name}: {engine} does not count: {why[:200]}")
        for file, model in models.items():
            command = [options.program, "bench", model.model, model.write_events(), "--json"]
            report = json.loads(subprocess.check_output(list(map(str, command))))
            ours = report["ns_per_event"]["answer"]
            others = "".join(f", {engine} {time:,.0f}" for engine, time in times[file].items())
            ratio = f": {min(times[file].values()) / ours:,.1f}x" if others else ""
            print(f"{file.name}: rowmatch {ours:,.0f}{others}{ratio}")


if __name__ == "__main__":
    main()
