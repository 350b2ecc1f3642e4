from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from os import PathLike
from typing import Any, TypeAlias, final

from typing_extensions import Self, disjoint_base

from ._frames import ArrowStream, Request

__all__ = [
    "VERSION",
    "Compiled",
    "Error",
    "EventError",
    "Frame",
    "FrameError",
    "Model",
    "ModelError",
    "Watch",
    "analyze",
    "analyze_file",
    "diff",
    "record",
    "replay_events",
    "replay_frame",
    "run_command",
    "spell_columns",
    "test",
    "to_toml",
    "type_result",
    "why",
]

VERSION: str

class Error(ValueError): ...
class ModelError(Error): ...

class EventError(Error):
    position: int | None
    """That of the event in its frame, from 0."""
    kind: str | None
    """`input`, `failed`, `conflict`, `period`, `limit` or `unmatched`."""
    field: str | None
    """The field that is to blame, such as `lines[2].price`."""
    table: str | None
    row: int | None
    """The row number, rule id or port number."""
    step: str | None
    """The step of a flow, or the table, value, function or result of a decision."""

class FrameError(Error): ...

@final
class Frame:
    def __new__(cls, frame: ArrowStream) -> Self: ...
    @property
    def types(self) -> list[tuple[str, str | None]]: ...
    def take(self, positions: Frame) -> Frame: ...
    def to_parquet(self) -> bytes: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

@final
class Watch: ...

@final
class Compiled:
    def __new__(
        cls,
        path: str | PathLike[str],
        text: str | None,
        files: Sequence[tuple[str, bytes]],
        disk: bool,
        as_of: datetime | None,
        stream: str | None = None,
        trail: bool = False,
    ) -> Self: ...
    def __reduce__(self) -> tuple[Any, ...]: ...
    @property
    def warnings(self) -> str: ...
    def check_replaces(self, old: Compiled) -> None: ...
    def watch(self, install: Callable[[Compiled | ModelError], bool]) -> Watch: ...

@disjoint_base
class Model:
    def __new__(cls, compiled: Compiled, version: int) -> Self: ...
    def match(self, event: object, /, *, as_of: datetime | None = None) -> list[dict[str, Any]]:
        """The results of one event: the rows that it matches, the actions of the rules that it
        fires, the port that it leaves by, a decision's result, or what leaves a flow. An empty list
        is no match."""

    @property
    def _new_results(self) -> list[str]: ...
    @property
    def input(self) -> dict[str, str]:
        """The type of each field of an event."""

    @property
    def output(self) -> dict[str, str]:
        """The type of each field of a result."""

    @property
    def outputs(self) -> dict[str, dict[str, str]]:
        """For each output of a flow, the type of each of its fields. Any other model has none."""

    @property
    def text(self) -> str:
        """The text of the model file."""

    @property
    def hash(self) -> str:
        """The SHA-256 of the model and its tables, as 64 hexadecimal digits."""

    @property
    def version(self) -> int:
        """Which version of a `LiveModel` this is, from 1."""

    @property
    def _compiled(self) -> Compiled: ...
    def _decide(
        self, event: object, as_of: datetime | None
    ) -> tuple[
        list[dict[str, Any]],
        list[int],
        bool,
        list[dict[str, int | None]],
        dict[str, list[int]] | None,
    ]: ...
    def _bind(self, columns: Sequence[str]) -> list[int | None]: ...
    def _join(
        self, frame: ArrowStream, request: Request, string_views: bool, start: int
    ) -> tuple[Frame, Frame | None]: ...
    def _join_in_groups(
        self, frame: ArrowStream, request: Request, keeps_misses: bool
    ) -> tuple[Frame, Frame]: ...

# A report is its JSON, its text, and its text with every list whole.
_Report: TypeAlias = tuple[str, str, str]

def why(model: Compiled, event: object, as_of: datetime | None) -> _Report: ...
def test(
    model: Compiled, examples: str | PathLike[str] | None, as_of: datetime | None
) -> tuple[_Report, str]: ...
def record(model: Compiled, events: object, is_frame: bool, as_of: datetime | None) -> str: ...
def analyze(
    model: Compiled, kinds: Sequence[str], events: object | None, is_frame: bool
) -> _Report: ...
def analyze_file(path: str | PathLike[str], kinds: Sequence[str]) -> _Report: ...
def diff(old: Compiled, new: Compiled) -> _Report: ...
def replay_events(
    old: Compiled,
    new: Compiled,
    events: Iterable[object],
    by: str | None,
    segment: Callable[[Any], str | None],
) -> _Report: ...
def replay_frame(old: Compiled, new: Compiled, frame: ArrowStream, by: str | None) -> _Report: ...
def type_result(model: Compiled, result: dict[str, Any]) -> dict[str, Any]: ...
def spell_columns(
    columns: Sequence[tuple[str, Sequence[object]]],
) -> tuple[Frame, list[tuple[str, str | None]]]: ...
def run_command(line: Sequence[str]) -> int: ...
def to_toml(definition: dict[str, Any]) -> str: ...
