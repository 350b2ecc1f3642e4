"""The command from file to file."""

import sys
import time
from pathlib import Path

from .case import Case, Figures, Setup, children_time, output

# Events are repeated until about so much is written.
FILE_BYTES = 20_000_000


def write_events(case: Case, path: Path, count: int) -> None:
    if path.suffix == ".parquet":
        output(sys.executable, "-m", "drivers.parquet", case.folder, path, count)
        return
    lines = (case.folder / f"events{path.suffix}").read_bytes().splitlines(keepends=True)
    header = [lines.pop(0)] if path.suffix == ".csv" else []
    path.write_bytes(b"".join(header + (lines * -(-count // len(lines)))[:count]))


class FileRun:
    """Writes each match with the event's fields and the row's number, or each event with its port
    or stream. The time of a run on one event, which is that of compiling, is left out."""

    def __init__(self, case: Case, setup: Setup, form: str) -> None:
        self.case, self.setup = case, setup
        self.events, self.result = setup.scratch / f"events.{form}", setup.scratch / f"ours.{form}"
        write_events(case, self.events, 1)
        self.start, self.start_wall = self.spent(threads=1)

        matches = 1 + (case.folder / "answers.jsonl").read_bytes().count(b",") / case.events
        size = (case.folder / "events.csv").stat().st_size / case.events * matches
        usual = min(int(FILE_BYTES / size) + 1, 20 * case.events)
        # More events follow for as long as compiling takes most of the time.
        for self.count in usual, 4 * usual, 16 * usual:
            write_events(case, self.events, self.count)
            self.cpu, self.wall = self.spent(threads=1)
            if self.cpu > 2 * self.start:
                break

    def spent(self, threads: int) -> tuple[float, float]:
        """The least processor time and wall time of up to three runs."""
        case, setup, options = self.case, self.setup, []
        if case.facts["kind"] == "table":
            number = "rule" if (case.folder / "rules.csv").exists() else "row"
            options = ["--emit", "flat", "--only", "matched", "--select",
                       ",".join([*case.facts["fields"], number])]
        times: list[tuple[float, float]] = []
        while len(times) < 3 and sum(cpu for cpu, _ in times) < setup.seconds:
            self.result.unlink(missing_ok=True)
            before, start = children_time(), time.perf_counter()
            output(setup.program, "run", case.model, self.events, "-o", self.result, *options,
                   "--threads", threads, timeout=setup.timeout)
            times.append((children_time() - before, time.perf_counter() - start))
        return min(cpu for cpu, _ in times), min(wall for _, wall in times)

    @property
    def time(self) -> float | str:
        if self.cpu < 1.25 * self.start:
            return "all compiling"
        return (self.cpu - self.start) * 1e9 / self.count

    def speed_up(self) -> float:
        return (self.wall - self.start_wall) / (self.spent(threads=2)[1] - self.start_wall)


def command(case: Case, setup: Setup) -> Figures:
    return {"command": FileRun(case, setup, "csv").time}
