"""What differs between the data frame libraries.

Only the columns that the rules read go through Arrow. The others are gathered by their own library,
so they keep their types, whatever those are. No library is imported until its frame is seen.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Protocol

from . import _native


class ArrowStream(Protocol):
    """An object that gives record batches through the Arrow PyCapsule interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


@dataclass(slots=True)
class Request:
    """What the native join is to give."""

    results: list[tuple[str, int]]
    id_column: str | None = None
    error_column: str | None = None
    event_column: str | None = None
    trail_column: str | None = None
    row_columns: Sequence[tuple[str, str]] = ()
    matched: bool | None = None
    threads: int | None = 1
    as_of: datetime | None = None
    decimal_scale: int | None = None

    def __post_init__(self) -> None:
        if self.decimal_scale is not None and not 0 <= self.decimal_scale <= 38:
            raise ValueError(f"`decimal_scale` is from 0 to 38, not {self.decimal_scale}")


class Layout:
    """The columns of a joined frame."""

    def __init__(
        self,
        events: list[str],
        results: list[str],
        select: Sequence[str] | None,
        *extras: str | None,
        new_results: Sequence[str] = (),
        ignore_case: bool = False,
    ) -> None:
        key = str.lower if ignore_case else str
        of_event = {name: at for at, name in enumerate(events)}
        of_result: dict[str, int] = {}
        taken = set(map(key, events))
        for at, name in enumerate(results):
            while key(name) in taken:
                name = f"ROW.{name}"
            of_result[name] = at
            taken.add(key(name))
        known = [*events, *of_result]
        chosen = known if select is None else [select] if isinstance(select, str) else list(select)
        for name in chosen:
            if name not in of_event and name not in of_result:
                raise _native.FrameError(f"there is no column `{name}`; there are {listed(known)}")
            if len(of_event) < len(events) and events.count(name) > 1:
                raise _native.FrameError(f"the frame has the column `{name}` twice")
        # A frame that was decided before has its old result under the same name.
        for name, at in of_result.items():
            is_hidden = name not in chosen and key(results[at]) in map(key, chosen)
            if is_hidden and results[at] in new_results:
                raise _native.FrameError(
                    f"the frame and the result both have `{results[at]}`; select `{name}` for the "
                    "result's, or both"
                )
        added = [name for name in extras if name is not None]
        wanted = chosen + added
        keys = list(map(key, wanted))
        if len(set(keys)) < len(keys):
            repeated = next(name for name in wanted if keys.count(key(name)) > 1)
            raise _native.FrameError(f"the result would have the column `{repeated}` twice")

        self.names = wanted
        """The names of all the columns."""
        self.events = [of_event[name] for name in chosen if name in of_event]
        """The positions of the frame's columns that are kept."""
        self.results = [(name, of_result[name]) for name in chosen if name in of_result]
        """The name and the position of each field of the results that follows those."""
        made = [events[at] for at in self.events] + [name for name, _ in self.results] + added
        self.order = None if made == wanted else [made.index(name) for name in wanted]
        """The positions of all these columns in their final order, if that is another."""


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def wanted(only: str | None) -> bool | None:
    """Whether the events that are kept are those that match, unless all are kept."""
    if only not in (None, "matched", "unmatched"):
        raise ValueError(f"`only` is 'matched' or 'unmatched', not {only!r}")
    return None if only is None else only == "matched"


class Library(Protocol):
    string_views: bool

    def names(self, frame: Any) -> list[str]:
        """The names of the columns."""

    def events(self, frame: Any, columns: dict[int, str]) -> ArrowStream:
        """The columns at these positions, for fields of these types."""

    def join(
        self, frame: Any, layout: Layout, positions: _native.Frame | None, results: ArrowStream
    ) -> Any:
        """The frame's lines at `positions`, or else all of them, beside `results`."""


class Polars:
    string_views = True

    def names(self, frame: Any) -> list[str]:
        return list(frame.columns)

    def events(self, frame: Any, columns: dict[int, str]) -> ArrowStream:
        return self.export(self._pick(frame, columns))

    def join(
        self, frame: Any, layout: Layout, positions: _native.Frame | None, results: ArrowStream
    ) -> Any:
        import polars

        added, kept = polars.DataFrame(results), self._pick(frame, layout.events)
        if positions is not None and layout.events:
            kept = kept[polars.DataFrame(positions).to_series()]
        joined = kept.hstack(added.get_columns()) if layout.events else added
        return joined if layout.order is None else self._pick(joined, layout.order)

    def export(self, frame: Any) -> ArrowStream:
        """The frame with text for the type Null, whose export Arrow's reader refuses."""
        import polars

        def typed(dtype: Any) -> Any:
            if isinstance(dtype, polars.List | polars.Array):
                return polars.List(typed(dtype.inner))
            if isinstance(dtype, polars.Struct):
                return polars.Struct({field.name: typed(field.dtype) for field in dtype.fields})
            return polars.String if isinstance(dtype, polars.Null) else dtype

        doubtful = polars.Null, polars.List, polars.Array, polars.Struct
        if any(type(dtype) in doubtful for dtype in frame.dtypes):
            frame = polars.DataFrame([column.cast(typed(column.dtype)) for column in frame])
        stream: ArrowStream = frame
        return stream

    def _pick(self, frame: Any, positions: Iterable[int]) -> Any:
        """Unlike `select`, this plans no query and takes no name for a pattern."""
        import polars

        positions = list(positions)
        if positions == list(range(frame.width)):
            return frame
        return polars.DataFrame([frame.to_series(at) for at in positions])


class PyArrow:
    string_views = False

    def names(self, frame: Any) -> list[str]:
        return list(frame.schema.names)

    def events(self, frame: Any, columns: dict[int, str]) -> ArrowStream:
        return frame.select(list(columns))  # type: ignore[no-any-return]

    def join(
        self, frame: Any, layout: Layout, positions: _native.Frame | None, results: ArrowStream
    ) -> Any:
        import pyarrow

        def read(stream: ArrowStream) -> Any:
            reader = pyarrow.RecordBatchReader.from_stream(stream)
            return (
                reader.read_all() if isinstance(frame, pyarrow.Table) else reader.read_next_batch()
            )

        added, kept = read(results), frame.select(layout.events)
        if positions is not None and layout.events:
            kept = read(_native.Frame(kept).take(positions))
        schema = pyarrow.schema([*kept.schema, *added.schema])
        joined = type(frame).from_arrays(kept.columns + added.columns, schema=schema)
        return joined if layout.order is None else joined.select(layout.order)


class Pandas:
    string_views = False

    def names(self, frame: Any) -> list[str]:
        return [str(name) for name in frame.columns]

    def events(self, frame: Any, columns: dict[int, str]) -> ArrowStream:
        import pyarrow

        names = frame.columns
        arrays = {
            str(names[at]): self.array(frame[names[at]], kind.rstrip("?"))
            for at, kind in columns.items()
        }
        return pyarrow.table(arrays)  # type: ignore[no-any-return]

    def array(self, column: Any, kind: str) -> Any:
        """A column in Arrow, where whatever pandas takes for missing is null."""
        import pyarrow

        try:
            if column.dtype == object and kind in ("decimal", "date", "datetime", "instant"):
                # PyArrow would give all objects the type of the first: it would cut a datetime to a
                # date, or take a naive one for UTC. As text, each is judged on its own.
                objects = column.tolist()
                if not set(map(type, objects)) <= {date, type(None)}:
                    texts, _ = _native.spell_columns([(str(column.name), objects)])
                    return pyarrow.table(texts).column(0)
            return pyarrow.array(column, from_pandas=True)
        except (pyarrow.ArrowException, OverflowError, _native.ModelError) as error:
            raise _native.FrameError(f"the column `{column.name}`: {error}") from None

    def join(
        self, frame: Any, layout: Layout, positions: _native.Frame | None, results: ArrowStream
    ) -> Any:
        import pandas
        import pyarrow

        kept = frame
        if layout.events != list(range(frame.shape[1])):
            kept = frame.iloc[:, layout.events]
        if positions is not None:
            kept = kept.take(pyarrow.table(positions).column(0).to_numpy())
        added = self._from_arrow(pyarrow.table(results))
        added.index = kept.index
        joined = pandas.concat([kept, added], axis=1)
        return joined if layout.order is None else joined.iloc[:, layout.order]

    def _from_arrow(self, table: Any) -> Any:
        """By default a null would turn integers into floats, which rounds the large ones."""
        import pandas
        import pyarrow

        nullable = {
            pyarrow.int32(): pandas.Int32Dtype(),
            pyarrow.int64(): pandas.Int64Dtype(),
            pyarrow.bool_(): pandas.BooleanDtype(),
        }
        frame = table.to_pandas(types_mapper=nullable.get, split_blocks=True)
        for field in table.schema:
            if pyarrow.types.is_nested(field.type):
                frame[field.name] = pandas.Series(table[field.name].to_pylist(), dtype=object)
        return frame


def is_a(value: object, module: str, *names: str) -> bool:
    """Whether `value` is of one of these classes, without importing their module."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, n) for n in names))


def library_of(frame: object) -> Library:
    library = find_library(frame)
    if library is None:
        raise TypeError(_not_a_frame(frame))
    return library


def find_library(frame: object) -> Library | None:
    if is_a(frame, "polars", "DataFrame"):
        return Polars()
    if is_a(frame, "pyarrow", "Table", "RecordBatch"):
        return PyArrow()
    if is_a(frame, "pandas", "DataFrame"):
        return Pandas()
    return None


def is_lazy_frame(frame: object) -> bool:
    return is_a(frame, "polars", "LazyFrame")


def is_reader(frame: object) -> bool:
    return is_a(frame, "pyarrow", "RecordBatchReader")


def is_relation(frame: object) -> bool:
    return is_a(frame, "duckdb", "DuckDBPyRelation")


def names_in_stream(frame: Any) -> list[str] | None:
    """The names of the columns, if `frame` gives its events only when it is read."""
    if is_lazy_frame(frame):
        return list(frame.collect_schema().names())
    if is_reader(frame):
        return list(frame.schema.names)
    return list(frame.columns) if is_relation(frame) else None


def in_memory(frame: Any) -> Any:
    """All the events of a lazy frame, a reader or a relation. Anything else stays as it is."""
    if is_lazy_frame(frame):
        return frame.collect()
    if is_reader(frame):
        return frame.read_all()
    return frame.to_arrow_table() if is_relation(frame) else frame


def _not_a_frame(frame: object) -> str:
    kind = type(frame)
    if kind.__module__.startswith("pyspark"):
        advice = "call `rowmatch.spark.apply(model, frame)`"
    elif hasattr(frame, "__arrow_c_stream__"):
        advice = "`pyarrow.RecordBatchReader.from_stream(frame)` makes one"
    else:
        advice = "`match` takes one event"
    return f"expected a Polars, pandas, PyArrow or DuckDB frame, not a {kind.__name__}; {advice}"
