"""The shared cases, and what the command's interpreter makes of them."""

import functools
import ipaddress
import json
import os
import subprocess
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import pandas
import pyarrow
import pytest
import rowmatch

ROOT = Path(__file__).resolve().parents[3]
COMMAND = os.environ.get("ROWMATCH", ROOT / "target" / "debug" / "rowmatch")

SCALARS = {
    "bool": (bool, pyarrow.bool_()),
    "int": (int, pyarrow.int32()),
    "long": (int, pyarrow.int64()),
    "double": (float, pyarrow.float64()),
    "decimal": (Decimal, pyarrow.decimal128(38, 6)),
    "string": (str, pyarrow.string()),
    "ip": (ipaddress.ip_address, pyarrow.string()),
    "date": (date.fromisoformat, pyarrow.date32()),
    "time": (time.fromisoformat, pyarrow.time64("us")),
    "datetime": (datetime.fromisoformat, pyarrow.timestamp("us")),
    "instant": (datetime.fromisoformat, pyarrow.timestamp("us", "UTC")),
    "duration": (
        lambda text: timedelta(seconds=pandas.Timedelta(text).total_seconds()),
        pyarrow.duration("us"),
    ),
}


def typed(record, types):
    """A record of JSON values as Python objects. The nested values of the cases need no change."""

    def value(name, item):
        scalar = SCALARS.get(types[name].rstrip("?"))
        return scalar[0](item) if scalar and item is not None else item

    return {name: value(name, item) for name, item in record.items()}


def in_arrow(value):
    return str(value) if isinstance(value, ipaddress.IPv4Address | ipaddress.IPv6Address) else value


@dataclass
class Expected:
    results: list
    ids: list
    is_default: bool = False
    error: str | None = None


class Case:
    def __init__(self, folder):
        self.folder = folder
        self.model = rowmatch.Model.load(folder / "model.toml")
        self.lines = (folder / "events.jsonl").read_text(encoding="utf-8").splitlines()
        self.events = [
            typed(json.loads(line, parse_float=Decimal), self.model.input) for line in self.lines
        ]
        self.expected = list(map(self.expect, self.interpret("rows"), self.interpret("ids")))
        assert len(self.expected) == len(self.events)

    def interpret(self, emit):
        files = self.folder / "model.toml", self.folder / "events.jsonl"
        ran = subprocess.run(
            [COMMAND, "run", *files, "--engine", "interpreter", "--emit", emit],
            capture_output=True,
            check=False,
            encoding="utf-8",
        )
        assert ran.returncode < 2, ran.stderr
        return [json.loads(line, parse_float=Decimal) for line in ran.stdout.splitlines()]

    def expect(self, rows, ids):
        if isinstance(ids, dict):
            return Expected([], [], error=ids["error"].split(": ", 1)[1])
        results = [typed(row, self.model.output) for row in rows]
        return Expected(results, [it for it in ids if it != "default"], ids == ["default"])

    def table(self):
        """The events in Arrow, after a column with their positions."""
        columns = {"position": pyarrow.array(range(len(self.events)), pyarrow.int64())}
        for name, kind in self.model.input.items():
            _, arrow_type = SCALARS.get(kind.rstrip("?"), (None, None))
            cells = [in_arrow(event.get(name)) for event in self.events]
            columns[name] = pyarrow.array(cells, arrow_type)
        return pyarrow.table(columns)

    def joined(self):
        """The lines of a join: the event's position, the results and the error."""
        return [
            (position, *(in_arrow(result.get(name)) for name in self.model.output), expected.error)
            for position, expected in enumerate(self.expected)
            for result in expected.results or [{}]
        ]

    def select(self):
        results = (f"ROW.{it}" if it in self.model.input else it for it in self.model.output)
        return ["position", *results]


FOLDERS = sorted(path.parent for path in (ROOT / "tests" / "cases").glob("*/model.toml"))
assert FOLDERS
read_case = functools.cache(Case)


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def case(request):
    return read_case(request.param)


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def offers(examples):
    return rowmatch.Model.load(examples / "offers" / "model.toml")


@pytest.fixture(scope="session")
def credit(examples):
    return rowmatch.Model.load(examples / "credit" / "model.toml")
