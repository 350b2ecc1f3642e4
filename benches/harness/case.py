"""A workload at one size, and the programs that measure it."""

import hashlib
import json
import os
import re
import resource
import subprocess
import sys
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from workloads import WORKLOADS

BENCHES = Path(__file__).resolve().parent.parent
TARGET = BENCHES.parent / "target"

# A number, or why there is none.
Figures = dict[str, float | str]


class Failure(Exception):
    """A program gave wrong answers, or none."""


class TooSlow(Failure):
    """A program was stopped."""


class NotApplicable(Exception):
    """There is nothing to measure, for the reason given."""


@dataclass(frozen=True)
class Setup:
    # The folder with the command and the C library.
    build: Path
    scratch: Path
    # How long one figure is timed for, and how long a program may run.
    seconds: float
    timeout: float

    @property
    def program(self) -> Path:
        return self.build / "rowmatch"

    def figures(self, *command: str | Path | float) -> Figures:
        """What a program prints as lines of JSON."""
        lines = output(*command, timeout=self.timeout).splitlines()
        return {name: value for line in lines for name, value in json.loads(line).items()}


def output(*command: str | Path | float, timeout: float | None = None) -> str:
    try:
        done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8",
                              cwd=BENCHES, env=os.environ | {"POLARS_MAX_THREADS": "1"},
                              timeout=timeout, check=False)
    except subprocess.TimeoutExpired:
        raise TooSlow(f"{command[0]} took more than {timeout} s") from None
    if done.returncode:
        raise Failure(f"{command[0]} ended with {done.returncode}: {done.stderr[-2000:].strip()}")
    return done.stdout


def children_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def decision_folder(name: str, events: int, seed: int) -> Path:
    """The model, events and answers of a decision workload, which are made if need be."""
    folder = workloads_folder() / f"{name}-{seed}-{events}"
    # This file is written last.
    if not (folder / "expected.jsonl").exists():
        output(sys.executable, "-m", "workloads.decisions", name, folder, "--events", events,
               "--seed", seed)
    return folder


@cache
def workloads_folder() -> Path:
    """Named after the code of the workloads, so that a change to it makes them anew."""
    code = b"".join(path.read_bytes() for path in sorted((BENCHES / "workloads").glob("*.py")))
    return TARGET / "workloads" / hashlib.sha256(code).hexdigest()[:8]


@dataclass(frozen=True)
class Case:
    name: str
    rows: int
    events: int

    @property
    def group(self) -> str:
        return WORKLOADS[self.name].group

    @property
    def has_usual_size(self) -> bool:
        return self.rows == WORKLOADS[self.name].sizes[-1]

    @property
    def folder(self) -> Path:
        return workloads_folder() / f"{self.name}-{self.rows}-{self.events}"

    def make(self) -> None:
        # This file is written last.
        if not (self.folder / "workload.json").exists():
            output(sys.executable, "generate.py", self.name, self.folder, "--rows", self.rows,
                   "--events", self.events)

    @property
    def model(self) -> Path:
        return self.folder / "model.toml"

    @cached_property
    def facts(self) -> dict[str, Any]:
        return dict(json.loads((self.folder / "workload.json").read_bytes()))

    @property
    def results(self) -> float:
        """How many an event has on average, once the case has been checked."""
        ids = re.findall(rb"\d+", (self.folder / "answers.jsonl").read_bytes())
        return len(ids) / self.events

    def check(self, setup: Setup) -> None:
        """Holds the command to the answers worked out in Python, which cover the first events.

        Its answers to all events are kept, and every other interface and peer is held to those.
        """
        is_decision = self.name.endswith("-decision")
        answers = output(setup.program, "run", self.model, self.folder / "events.jsonl", "--emit",
                         "rows" if is_decision else "ids", timeout=setup.timeout)
        if is_decision:
            ids = (re.findall(r'"Id":(\d+)', line) for line in answers.splitlines())
            answers = "".join(f"[{','.join(found)}]\n" for found in ids)
        if not answers.startswith((self.folder / "expected.jsonl").read_text(encoding="utf-8")):
            raise Failure("wrong answers")
        (self.folder / "answers.jsonl").write_text(answers, encoding="utf-8")
