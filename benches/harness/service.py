"""A program that serves HTTP on the loopback address."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from .case import Failure


@dataclass(frozen=True)
class Service:
    url: str
    pid: int

    def connect(self) -> HTTPConnection:
        return HTTPConnection(self.url.removeprefix("http://"), timeout=60)

    def processor_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def resident_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024


@contextmanager
def started(*command: str | Path, core: int | None = None) -> Iterator[Service]:
    """Runs a command that prints its URL, perhaps on one core alone."""
    pinned = [] if core is None else ["taskset", "-c", str(core)]
    with subprocess.Popen([*pinned, *command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          encoding="utf-8") as process:
        try:
            if not (url := process.stdout and process.stdout.readline().strip()):
                raise Failure(f"{' '.join(map(str, command))} does not start")
            yield Service(url, process.pid)
        finally:
            process.terminate()


def ask(connection: HTTPConnection, path: str, event: str | None = None) -> bytes:
    """The body of a reply of 200."""
    connection.request("GET" if event is None else "POST", path, event and event.encode(),
                       {"Content-Type": "application/json"})
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200:
        raise Failure(f"{path} gives {reply.status}: {body!r}")
    return body
