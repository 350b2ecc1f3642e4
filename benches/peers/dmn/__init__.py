"""Imports DMN files, and runs them on Drools, Camunda 7 and jDMN. It needs a JDK and Maven."""

import json
import re
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from .events import Generator, Time, parse_type

HERE = Path(__file__).parent
NOW = re.compile(f"{datetime.now(UTC).date()}T.*")


@dataclass
class Job:
    """What the Java programs here are asked. After answering, they time passes for `seconds`."""

    engine: str
    files: list[str]
    namespace: str
    checks_types: bool
    results: list[str]
    events: list[Any]
    scratch: str
    seconds: float = 0


class Refused(Exception):
    pass


class Imported:
    """A DMN file as a model in `folder`, with events for it. `others` has its imports."""

    def __init__(self, program: Path, file: Path, others: Sequence[Path], folder: Path,
                 results: Sequence[str] = ()) -> None:
        options = [word for name in results for word in ("--result", name)]
        command = [program, "import", file, "--out", folder, *options]
        run = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if run.returncode:
            raise Refused(next(it for it in run.stderr.splitlines() if it.startswith("error")))
        self.program, self.model = program, folder / "model.toml"
        self.keys = tomllib.loads(self.model.read_text())
        self.files = {file: ElementTree.parse(file).getroot()}
        self.root = self.files[file]
        decisions = self.root.iterfind("{*}decision")
        self.decisions = {it.get("name", "").strip(): it for it in decisions}
        self.results = list(self.keys.get("result", self.decisions))
        self.events: list[dict[str, Any]] = []
        pending = self.root.findall("{*}import")
        roots = {it: ElementTree.parse(it).getroot() for it in others} if pending else {}
        while pending:
            namespace = pending.pop().get("namespace")
            for path, root in roots.items():
                if root.get("namespace") == namespace and path not in self.files:
                    self.files[path] = root
                    pending += root.findall("{*}import")

    def generate(self, count: int, seed: int, nulls: float) -> None:
        declared = self.keys["input"].items()
        fields = {k: parse_type(v if isinstance(v, str) else v["type"]) for k, v in declared}
        generator = Generator(list(self.files.values()), seed, nulls)
        self.events = [generator.event(fields) for _ in range(count)]

    def write_events(self) -> Path:
        lines = [json.dumps(event, default=lambda time: time.text) + "\n" for event in self.events]
        (path := self.model.with_name("events.jsonl")).write_text("".join(lines))
        return path

    def maker(self) -> str:
        maker = self.root.get("namespace", "") + self.root.get("exporter", "")
        return next((it for it in ("camunda", "flowable", "trisotech") if it in maker.lower()), "")

    def job(self, engine: str, seconds: float = 0) -> Job:
        is_from_drools = "drools.org/kie" in (text := next(iter(self.files)).read_text())
        checks = self.maker() == "trisotech" or not (is_from_drools or "kie.org/dmn" in text)
        ids = [self.decisions[name].get("id", "") for name in self.results]
        # Drools insists on every input, even one that no rule reads.
        unread = {it.get("name"): None for it in self.root.iterfind("{*}inputData")}
        events = [event if engine == "camunda" else unread | event for event in self.events]
        return Job(engine, list(map(str, self.files)), self.root.get("namespace", ""), checks,
                   ids if engine == "camunda" else self.results, events,
                   str(self.model.parent), seconds)

    def answers(self) -> list[dict[str, Any] | None]:
        """The value of each result for each event, or None where the event fails."""
        command = [self.program, "run", self.model, self.write_events()]
        run = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        lines = [json.loads(line, parse_float=Decimal) for line in run.stdout.splitlines()]
        lines = [line if isinstance(line, list) else None for line in lines]
        assert len(lines) == len(self.events), run.stderr
        if "rules" in self.keys:
            (name,) = self.results
            return [None if it is None else {name: self.value(name, it)} for it in lines]
        return [None if it is None else it[0] for it in lines]

    def value(self, decision: str, rows: list[dict[str, Any]]) -> Any:
        """The value that DMN makes of the rows of a decision's result."""
        table = self.decisions[decision].find("{*}decisionTable")
        keys = {} if table is None else table.attrib
        is_single = table is None or len(table.findall("{*}output")) == 1
        values = [next(iter(row.values()), None) if is_single else row for row in rows]
        is_list = keys.get("hitPolicy") in ("COLLECT", "RULE ORDER", "OUTPUT ORDER")
        return values if is_list and "aggregation" not in keys else next(iter(values), None)


def plain(value: Any) -> Any:
    """One form for a null entry and none, for any two spellings of a number, and for `now()`."""
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items() if part is not None} or None
    if isinstance(value, list):
        return list(map(plain, value))
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return float(f"{Decimal(value):.14g}")
    return NOW.sub("now", value) if isinstance(value, str) else value


def verdict(model: Imported, engine: str, ours: dict[str, Any] | None, theirs: Any) -> str:
    if ours is None:
        return "error" if theirs["errors"] else "failed"
    values = theirs["values"]
    if engine == "camunda":
        rows = {name: values.get(model.decisions[name].get("id"), []) for name in model.results}
        values = {name: model.value(name, it) for name, it in rows.items()}
    if "rules" in model.keys:  # A rule table gives no rows where DMN gives null.
        ours, values = ({k: None if v == [] else v for k, v in it.items()} for it in (ours, values))
    is_stopped = engine == "camunda" and theirs["errors"]
    if plain(ours) == plain(values) and not is_stopped:
        return "same"
    return "answered" if theirs["errors"] else "WRONG"


def class_path(pom: Path) -> str:
    with tempfile.NamedTemporaryFile("r") as jars:
        subprocess.run(["mvn", "--quiet", "--file", str(pom), "dependency:build-classpath",
                        f"-Dmdep.outputFile={jars.name}"], check=True, capture_output=True)
        return jars.read()


def run_jobs(jobs: Sequence[Job]) -> Iterator[dict[str, Any]]:
    """The outcome of each job, from one JVM. jDMN's jobs cannot be mixed with others."""
    is_jdmn = jobs[0].engine == "jdmn"
    main = HERE / ("jdmn/Generated.java" if is_jdmn else "Engines.java")

    def tagged(time: Time) -> dict[str, str] | str:
        return time.text if is_jdmn else {f"@{time.kind}": time.text}

    lines = [json.dumps(vars(job), default=tagged) + "\n" for job in jobs]
    command = ["java", "-cp", class_path(main.with_name("pom.xml")), str(main)]
    run = subprocess.run(command, input="".join(lines),
                         capture_output=True, text=True, check=False)
    if run.returncode:
        raise Refused(run.stderr)
    return (json.loads(line, parse_float=Decimal) for line in run.stdout.splitlines())
