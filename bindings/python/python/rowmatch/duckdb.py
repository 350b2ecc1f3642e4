"""A model as a function in DuckDB's SQL. It needs DuckDB 2 and PyArrow."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import threading
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow
from duckdb.func import FunctionNullHandling, PythonUDFType

from . import _native
from ._frames import Layout, Request
from ._join import DECIMAL_SCALE, Join, naming_the_event

if TYPE_CHECKING:
    from ._model import Model

__all__ = ["register"]

_creating = threading.Lock()


def register(
    connection: duckdb.DuckDBPyConnection,
    name: str,
    model: Model,
    /,
    *,
    id_column: str | None = None,
    error_column: str | None = None,
    trail_column: str | None = None,
    row_columns: Mapping[str, str] | None = None,
    as_of: datetime | None = None,
    decimal_scale: int = DECIMAL_SCALE,
) -> None:
    """Makes `name` a SQL function that gives the results of an event as a list of structs.

    Its argument is a row or a struct, whose members bind by name, as in `offers(clients)`. Or else
    it has an argument for each input field, in their order. The options are those of `Model.apply`,
    and add members to the structs. Without an `error_column`, a failed event fails the query.
    """
    rows = dict(row_columns or {})
    extras = id_column, error_column, trail_column, *rows.values()
    layout = Layout([], list(model.output), None, *extras, ignore_case=True)
    request = Request(
        layout.results,
        id_column=id_column,
        error_column=error_column,
        trail_column=trail_column,
        row_columns=list(rows.items()),
        as_of=as_of,
        decimal_scale=decimal_scale,
    )
    fields, columns = list(model.input), functools.cache(lambda names: model._columns(list(names)))

    def results(*arguments: Any) -> Any:
        if len(arguments) == 1 and pyarrow.types.is_struct(row := arguments[0].type):
            events = pyarrow.table(arguments[0].flatten(), names=[member.name for member in row])
        elif len(arguments) == len(fields):
            events = pyarrow.table(list(arguments), names=fields)
        else:
            wanted = f"a row, a struct, or the values ({', '.join(fields)})"
            raise _native.FrameError(f"`{name}` takes {wanted}")
        events = events.select(list(columns(tuple(events.schema.names))))
        return _lists(model, request, events, keeps_misses=False)

    _create(connection, name, results, _lists(model, request, _no_events(fields), False).type)


def of_relation(join: Join, relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """A query that unnests the lines of each event. The other columns never leave DuckDB."""
    names, request, event_column = relation.columns, join.request, join.request.event_column
    read = [names[at] for at in join.columns]
    request = dataclasses.replace(request, event_column=None, threads=1)
    if len(join.layout.names) == len(join.layout.events) + (event_column is not None):
        request.id_column = "id"  # A struct needs a member.

    def lines(*columns: Any) -> Any:
        return _lists(join.model, request, pyarrow.table(list(columns), names=read), True)

    lists = _lists(join.model, request, _no_events(read), True).type
    # A function lasts as long as its database, so equal joins share one. It keeps its model alive.
    identity = repr((id(join.model._compiled), read, request))
    # A relation has no public way to its connection.
    function = _shared_function(relation._con, identity, lines, lists)
    call = f"{function}({', '.join(f'#{at + 1}' for at in join.columns)})"
    kept = [f"#{at + 1} as event_{n}" for n, at in enumerate(join.layout.events)]
    numbered = [] if event_column is None else ["row_number() over () - 1 as position"]
    unnested = relation.project(", ".join([*kept, *numbered, f"unnest({call}) as line"]))
    sources = {field.name: f"line.{_quoted(field.name)}" for field in lists.value_type}
    sources |= {names[at]: f"event_{n}" for n, at in enumerate(join.layout.events)}
    sources |= {} if event_column is None else {event_column: "position"}
    columns = (f"{sources[name]} as {_quoted(name)}" for name in join.layout.names)
    return unnested.project(", ".join(columns))


def _shared_function(
    connection: duckdb.DuckDBPyConnection, identity: str, function: Callable[..., Any], gives: Any
) -> str:
    """The name of the function of this `identity`, which is created unless it is there."""
    name = f"rowmatch_{hashlib.sha256(identity.encode()).hexdigest()[:24]}"
    with _creating:
        while True:
            try:
                connection.sql(f"select {name}(null)")
                return name
            except duckdb.CatalogException:
                # A connection refuses for ever a name that a rollback has taken from the database.
                try:
                    _create(connection, name, function, gives)
                except duckdb.NotImplementedException as error:
                    if name not in str(error):
                        raise
                    name += "_"


def _create(
    connection: duckdb.DuckDBPyConnection, name: str, function: Callable[..., Any], gives: Any
) -> None:
    """The function takes any types, so that DuckDB casts and rounds nothing on the way in."""
    [returns] = connection.from_arrow(pyarrow.table({"it": pyarrow.array([], gives)})).types
    connection.create_function(
        name,
        function,
        None,
        returns,
        type=PythonUDFType.ARROW,
        null_handling=FunctionNullHandling.SPECIAL,
    )


def _lists(model: _native.Model, request: Request, events: Any, keeps_misses: bool) -> Any:
    """A list of lines for each event. One without a result has a line of nulls, or none."""
    names = events.schema.names
    events = pyarrow.table(list(map(_readable, names, events.columns)), names=names)
    try:
        lines, offsets = model._join_in_groups(events, request, keeps_misses)
    except _native.EventError as error:
        raise naming_the_event(error, model, events) from None
    structs = pyarrow.RecordBatchReader.from_stream(lines).read_next_batch().to_struct_array()
    return pyarrow.ListArray.from_arrays(pyarrow.table(offsets).column(0).chunk(0), structs)


def _readable(name: str, column: Any) -> Any:
    """An interval as a duration, in which a day has 24 hours."""
    if not pyarrow.types.is_interval(column.type):
        return column
    intervals = column.to_pylist()
    if any(it.months for it in intervals if it is not None):
        raise _native.FrameError(f"the column `{name}` has months, which have no fixed length")
    lengths = [it and it.days * 86_400_000_000 + it.nanoseconds // 1000 for it in intervals]
    return pyarrow.array(lengths, pyarrow.duration("us"))


def _no_events(names: list[str]) -> Any:
    return pyarrow.table({name: [] for name in names})


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
