"""The model, as users see it."""

from __future__ import annotations

import functools
import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from . import _frames, _join, _native, _tables, reports

if TYPE_CHECKING:
    from typing_extensions import Self

FrameT = TypeVar("FrameT")


class ModelWarning(UserWarning):
    """Something is probably a mistake, although it is valid."""


@dataclass(slots=True)
class Decision:
    """The results of one event and where they come from. It is true if something matched."""

    results: list[dict[str, Any]]
    """What `Model.match` gives."""
    ids: list[int]
    """The row numbers, rule ids, port number or output numbers. Defaults have none."""
    is_default: bool
    """Whether no rule fired, and the result holds the default actions."""
    version: int = 1
    """The version of the model that decided."""
    table_rows: list[dict[str, int | None]] = field(default_factory=list, compare=False)
    """For each result of a flow, the row number or rule id of each table on the way to it."""
    trail: dict[str, list[int]] | None = field(default=None, compare=False)
    """The rows that counted in each table that was looked up, if the model has `trail=True`."""
    model_hash: str = field(default="", compare=False, repr=False)
    """The hash of the model that decided."""

    def __bool__(self) -> bool:
        return bool(self.ids)


class Model(_native.Model):
    """A compiled table, filter, decision or flow. It is immutable, and threads may share it.

    The arguments are the sections and keys of a model file. A `table` is a path, a frame or a list
    of dicts, and the last two need no `columns`:

        Model(input={"age": "int"},
              match={"table": [{"MinAge": 18, "Plan": "Adult"}], "when": "#age >= #ROW.MinAge"})

    `as_of` fixes the time that the rules see as now. `stream` names the input that the events
    arrive on, if the model is a flow with several. With `trail`, each answer has the rows of every
    table behind it.
    """

    __slots__ = ("__weakref__",)

    def __new__(
        cls,
        *,
        input: Mapping[str, Any] | None = None,
        match: Mapping[str, Any] | None = None,
        rules: Mapping[str, Any] | None = None,
        filter: Mapping[str, Any] | None = None,
        constants: Mapping[str, Any] | None = None,
        as_of: datetime | None = None,
        stream: str | None = None,
        trail: bool = False,
        **keys: Any,
    ) -> Self:
        definition = {**keys, "input": None if input is None else dict(input)}
        if constants:
            definition["constants"] = {name: _typed(value) for name, value in constants.items()}
        tables: dict[str, bytes] = {}
        for kind, section in ("match", match), ("rules", rules), ("filter", filter):
            if section is not None:
                definition[kind] = _tables.detach(kind, section, tables)
        for group in {"tables", "steps"} & keys.keys():
            definition[group] = {
                name: _tables.detach("match" if "when" in it else "rules", it, tables, f"<{name}>")
                for name, it in keys[group].items()
            }
        text = _native.to_toml(definition)
        return cls._read("<model>", text, tables, True, as_of, stream, trail)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        tables: Mapping[str, _tables.Table] | None = None,
        as_of: datetime | None = None,
        stream: str | None = None,
        trail: bool = False,
    ) -> Self:
        """Reads a model file and its table. `tables` stand in for the files of those names."""
        return cls._read(path, None, tables, True, as_of, stream, trail)

    @classmethod
    def from_text(
        cls,
        text: str,
        *,
        tables: Mapping[str, _tables.Table] | None = None,
        as_of: datetime | None = None,
        stream: str | None = None,
        trail: bool = False,
    ) -> Self:
        """Reads the text of a model file. `tables` has each file that it names; no disk is read."""
        return cls._read("<model>", text, tables, False, as_of, stream, trail)

    @classmethod
    def _read(
        cls,
        path: str | os.PathLike[str],
        text: str | None,
        tables: Mapping[str, _tables.Table] | None,
        disk: bool,
        as_of: datetime | None,
        stream: str | None,
        trail: bool,
    ) -> Self:
        files = [(name, _tables.content(table)) for name, table in (tables or {}).items()]
        compiled = _native.Compiled(path, text, files, disk, as_of, stream, trail)
        if compiled.warnings:
            warnings.warn(compiled.warnings, ModelWarning, stacklevel=3)
        return cls._of(compiled, 1)

    @classmethod
    def _of(cls, compiled: _native.Compiled, version: int) -> Self:
        return super().__new__(cls, compiled, version)

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        return self._of, (self._compiled, self.version)

    def __repr__(self) -> str:
        return f"<rowmatch.Model ({', '.join(self.input)}) -> ({', '.join(self.output)})>"

    def decide(self, event: object, /, *, as_of: datetime | None = None) -> Decision:
        """Like `match`, but also says which rows, rules, port or outputs the results come from."""
        results, ids, is_default, table_rows, trail = self._decide(event, as_of)
        return Decision(results, ids, is_default, self.version, table_rows, trail, self.hash)

    def apply(
        self,
        frame: FrameT,
        /,
        *,
        select: Sequence[str] | None = None,
        only: Literal["matched", "unmatched"] | None = None,
        id_column: str | None = None,
        error_column: str | None = None,
        event_column: str | None = None,
        trail_column: str | None = None,
        row_columns: Mapping[str, str] | None = None,
        as_of: datetime | None = None,
        threads: int | None = None,
        decimal_scale: int | None = None,
    ) -> FrameT:
        """Joins a Polars, pandas or PyArrow frame of events to their results, in order.

        A lazy Polars frame, a record batch reader or a DuckDB relation gives another of its kind,
        which decides the events batch by batch when it is read.

        There is a line for each result, with the event's columns and then the result's. An event
        without a result has one line, with nulls. A result is called `ROW.name` if the frame has a
        column of its name.

        Args:
            select: The columns to give, of the event or the result.
            only: Keeps only the events that matched, or only the others.
            id_column: Adds a column of this name with the row number, rule id or port number.
            error_column: Adds a column of this name that says why an event failed. Without it, the
                first event that fails raises `EventError`.
            event_column: Adds a column of this name with the position of each line's event.
            trail_column: Adds a column of this name with the trail of each line's event, as JSON
                text. The model needs `trail=True`.
            row_columns: For steps of a flow that have a table, the names of columns to add with
                the row number or rule id.
            as_of: The time that the rules see as now.
            threads: The most threads to use. By default a large frame gets all cores.
            decimal_scale: The digits after the point of each computed decimal. One that needs more
                raises `FrameError`. By default a frame gets as many as it needs, and a stream 18.
        """
        names = _frames.names_in_stream(frame)
        if names is None:
            names = _frames.library_of(frame).names(frame)
        elif decimal_scale is None:
            decimal_scale = _join.DECIMAL_SCALE
        if threads is None and _frames.is_lazy_frame(frame):
            threads = 1  # Polars has a part of the frame on each core.
        rows, is_relation = dict(row_columns or {}), _frames.is_relation(frame)
        extras = id_column, error_column, event_column, trail_column
        layout = _frames.Layout(
            names,
            list(self.output),
            select,
            *extras,
            *rows.values(),
            new_results=self._new_results,
            ignore_case=is_relation,
        )
        request = _frames.Request(
            layout.results,
            *extras,
            row_columns=list(rows.items()),
            matched=_frames.wanted(only),
            threads=threads,
            as_of=as_of,
            decimal_scale=decimal_scale,
        )
        joined: FrameT = _join.Join(self, self._columns(names), layout, request).of(frame)
        return joined

    def why(self, event: object, /, *, as_of: datetime | None = None) -> reports.Explanation:
        """Why an event gets its results, gets none or fails. A failure raises nothing here."""
        return reports.Explanation._read(_native.why(self._compiled, event, as_of), self._compiled)

    def test(
        self, examples: str | os.PathLike[str] | None = None, /, *, as_of: datetime | None = None
    ) -> reports.TestReport:
        """Runs the model's examples, or those of a file.

        Raises `ModelError` if there are none, or one has a mistake.
        """
        report, junit = _native.test(self._compiled, examples, as_of)
        return reports.TestReport._read(report, junit, self._compiled)

    def record(
        self, events: _frames.ArrowStream | Iterable[object], /, *, as_of: datetime | None = None
    ) -> str:
        """An example of each event and its present answer, as the text of a `.jsonl` file."""
        return _native.record(self._compiled, *self._many(events), as_of)

    def analyze(
        self,
        *,
        kinds: str | Iterable[str] = (),
        events: _frames.ArrowStream | Iterable[object] | None = None,
    ) -> reports.Analysis:
        """Finds gaps, overlaps, and rows that are constant, repeated or unreachable.

        `kinds` keeps it to those kinds of finding. With `events`, it also counts how often each
        row is reached.
        """
        many = (None, False) if events is None else self._many(events)
        return reports.Analysis._read(_native.analyze(self._compiled, _kinds(kinds), *many))

    def _many(self, events: _frames.ArrowStream | Iterable[object]) -> tuple[object, bool]:
        """Events as the native functions take them, and whether they are a frame."""
        events = _frames.in_memory(events)
        if _frames.find_library(events) is None and isinstance(events, Iterable):
            if isinstance(events, Mapping | str | bytes):
                raise TypeError("the events are a frame, or an iterable of events")
            return events, False
        library = _frames.library_of(events)
        return library.events(events, self._columns(library.names(events))), True

    def diff(self, new: Model, /) -> reports.Analysis:
        """Finds the regions of input in which `new` gives other results than this model."""
        pair = self._compiled, new._compiled
        return reports.Analysis._read(_native.diff(*pair), pair)

    def replay(
        self,
        new: Model,
        events: _frames.ArrowStream | Iterable[object],
        /,
        *,
        by: str | None = None,
    ) -> reports.Tally:
        """What `new` changes for the events of a frame or any iterable, and by which edit.

        `by` divides the events by a field, a column, a result, or a name of a decision.
        """
        events = _frames.in_memory(events)
        pair, library = (self._compiled, new._compiled), _frames.find_library(events)
        if library is None and isinstance(events, Iterable):
            if isinstance(events, Mapping | str | bytes):
                raise TypeError("`replay` takes a frame, or an iterable of events")
            segment = functools.partial(_member_as_json, by or "")
            return reports.Tally._read(_native.replay_events(*pair, events, by, segment), pair)
        library = _frames.library_of(events)
        names = library.names(events)
        columns = {at: "" for at, name in enumerate(names) if name == by}
        frame = library.events(events, columns | self._columns(names) | new._columns(names))
        return reports.Tally._read(_native.replay_frame(*pair, frame, by), pair)

    def _columns(self, names: list[str]) -> dict[int, str]:
        """The position among `names` and the type of each input field that is there."""
        bound, types = dict(zip(self.input, self._bind(names))), self.input
        columns = {at: types[name] for name, at in bound.items() if at is not None}
        if not columns:
            raise _native.FrameError(f"there is none of the columns {_frames.listed(bound)}")
        for name in (name for name, at in bound.items() if at is None):
            message = f"there is no column `{name}`, so that field is null in every event"
            warnings.warn(message, ModelWarning, stacklevel=3)
        return columns


def analyze(
    path: str | os.PathLike[str], /, *, kinds: str | Iterable[str] = ()
) -> reports.Analysis:
    """`Model.analyze` for a model file, even one whose table has invalid cells or has expired."""
    return reports.Analysis._read(_native.analyze_file(path, _kinds(kinds)))


def _kinds(kinds: str | Iterable[str]) -> list[str]:
    return [kinds] if isinstance(kinds, str) else list(kinds)


def _member_as_json(name: str, event: object) -> str | None:
    """The member `name` of an event, unless it has none."""
    event = json.loads(event) if isinstance(event, str) else event
    if isinstance(event, Mapping):
        return json.dumps(event[name], default=str) if name in event else None
    return json.dumps(getattr(event, name), default=str) if hasattr(event, name) else None


def _typed(constant: object) -> object:
    """A constant as a model file gives it, where TOML has no such type."""
    if isinstance(constant, Decimal | timedelta):
        return {
            "type": "decimal" if isinstance(constant, Decimal) else "duration",
            "value": constant,
        }
    return constant
