"""`Model.apply`, planned once and run on a frame or on each batch of a stream."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from . import _frames, _native

DECIMAL_SCALE = 18
"""The digits after the point of a computed decimal, where types are needed before values."""


@dataclass(slots=True)
class Join:
    """How frames with certain columns are joined to their results."""

    model: _native.Model
    columns: dict[int, str]
    """The position and the type of each column that the rules read."""
    layout: _frames.Layout
    request: _frames.Request

    def of(self, frame: Any) -> Any:
        """The join of a frame or a stream, as another of its kind."""
        if _frames.is_lazy_frame(frame):
            return _of_lazy_frame(self, frame)
        if _frames.is_reader(frame):
            return _of_reader(self, frame)
        if _frames.is_relation(frame):
            from .duckdb import of_relation

            return of_relation(self, frame)
        return self(frame)

    def __call__(self, frame: Any, start: int = 0) -> Any:
        """The joined frame, of which the first event has the position `start`."""
        library = _frames.library_of(frame)
        events = library.events(frame, self.columns)
        results, positions = self.model._join(events, self.request, library.string_views, start)
        return library.join(frame, self.layout, positions, results)

    def narrowed(self) -> tuple[list[int], Join]:
        """The positions of the columns that are read or kept, and the join of just those."""
        needed = sorted({*self.columns, *self.layout.events})
        place, layout = {at: new for new, at in enumerate(needed)}, copy.copy(self.layout)
        layout.events = [place[at] for at in layout.events]
        columns = {place[at]: kind for at, kind in self.columns.items()}
        return needed, Join(self.model, columns, layout, self.request)


def _of_lazy_frame(join: Join, frame: Any) -> Any:
    """A step of the query, which Polars runs on parts of the frame, several at a time."""
    import polars

    # Polars cannot tell which columns a function reads, so the others are dropped here.
    needed, join = join.narrowed()
    frame = frame.select(polars.nth(needed))
    schema, index = frame.collect_schema(), "position"
    while index in schema:
        index += "_"

    def step(part: Any) -> Any:
        position, *events = part.get_columns()
        return join(polars.DataFrame(events), position[0] if len(position) else 0)

    joined = join(polars.DataFrame(schema=schema)).schema
    return frame.with_row_index(index).map_batches(
        step,
        schema=joined,
        streamable=True,
        predicate_pushdown=False,
        projection_pushdown=False,
        slice_pushdown=False,
    )


def _of_reader(join: Join, reader: Any) -> Any:
    """A reader that takes one batch from `reader` for each that is asked of it."""
    import pyarrow

    def batches() -> Iterator[Any]:
        start = 0
        with reader:
            for batch in reader:
                yield join(batch, start)
                start += batch.num_rows

    schema = join(pyarrow.RecordBatch.from_pylist([], reader.schema)).schema
    return pyarrow.RecordBatchReader.from_batches(schema, batches())


def naming_the_event(error: _native.EventError, model: _native.Model, batch: Any) -> Exception:
    """The error with the event's fields, where an engine makes batches that its user never sees."""
    event = batch.slice(error.position or 0, 1).to_pylist()[0]
    names = batch.schema.names
    fields = {names[at]: event[names[at]] for at in model._bind(names) if at is not None}
    reason = str(error).removeprefix(f"event {error.position}: ")
    return _native.EventError(f"the event {fields}: {reason}")
