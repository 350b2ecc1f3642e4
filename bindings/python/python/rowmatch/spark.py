"""Applies a model to a Spark DataFrame. The workers need rowmatch and PyArrow, but no files."""

from __future__ import annotations

import functools
import pickle
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

import pyarrow
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StructField, StructType

from ._frames import Layout
from ._join import DECIMAL_SCALE, naming_the_event
from ._model import Model, ModelWarning
from ._native import EventError

__all__ = ["apply"]


def apply(
    model: Model,
    frame: DataFrame,
    /,
    *,
    select: Sequence[str] | None = None,
    only: Literal["matched", "unmatched"] | None = None,
    id_column: str | None = None,
    error_column: str | None = None,
    trail_column: str | None = None,
    row_columns: Mapping[str, str] | None = None,
    as_of: datetime | None = None,
    decimal_scale: int = DECIMAL_SCALE,
) -> DataFrame:
    """What `Model.apply` does, through `mapInArrow`.

    The model travels with the job, table included, and each Python worker compiles it once. A
    missing column is reported at once. Without an `error_column`, a failed event fails the job.

    Spark needs every type beforehand, so a decimal that the rules compute gets `decimal_scale`
    digits after the point. One that needs more fails the job rather than be rounded.
    """
    extras = id_column, error_column, trail_column, *(row_columns or {}).values()
    layout = Layout(
        frame.columns, list(model.output), select, *extras, new_results=model._new_results
    )
    # Spark cannot tell which columns a function reads, so the others are dropped here. Those that
    # may decide what a result is called stay.
    needed = {*layout.events, *model._bind(frame.columns)}
    sent = {
        f"_{at}": name
        for at, name in enumerate(frame.columns)
        if at in needed or name in model.output or name.startswith("ROW.")
    }
    names = list(sent.values())
    options: dict[str, Any] = {
        "select": select,
        "only": only,
        "id_column": id_column,
        "error_column": error_column,
        "trail_column": trail_column,
        "row_columns": dict(row_columns or {}),
        "as_of": as_of,
        "decimal_scale": decimal_scale,
    }
    empty = model.apply(pyarrow.table({name: [] for name in names}), **options)
    types = {
        field.name: _for_spark(field.type)
        for field in empty.schema
        if field.name not in frame.columns or field.name in extras
    }
    schema = StructType(
        [
            StructField(name, from_arrow_type(types[name], prefer_timestamp_ntz=True))
            if name in types
            else frame.schema[name]
            for name in empty.schema.names
        ]
    )
    job = functools.partial(_apply_to_batches, pickle.dumps(model), names, options, types)
    # `mapInArrow` would take a name with a dot for a nested field.
    numbered = frame.toDF(*(f"_{at}" for at in range(len(frame.columns))))
    return numbered.select(*sent).mapInArrow(job, schema)


def _for_spark(arrow_type: Any) -> Any:
    """The type with text for each time of day."""
    if pyarrow.types.is_time(arrow_type):
        return pyarrow.string()
    if pyarrow.types.is_list(arrow_type):
        return pyarrow.list_(_for_spark(arrow_type.value_type))
    if pyarrow.types.is_struct(arrow_type):
        return pyarrow.struct([(it.name, _for_spark(it.type)) for it in arrow_type])
    return arrow_type


@functools.lru_cache(maxsize=8)
def _compiled(pickled: bytes) -> Model:
    """Spark hands each task its function anew, but keeps the worker and so this cache."""
    model: Model = pickle.loads(pickled)
    return model


def _apply_to_batches(
    pickled: bytes,
    names: list[str],
    options: dict[str, Any],
    types: dict[str, Any],
    batches: Iterable[Any],
) -> Iterator[Any]:
    model = _compiled(pickled)
    for batch in (batch.rename_columns(names) for batch in batches):
        try:
            # The driver has given the warnings, and Spark runs a task on each core.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ModelWarning)
                joined = model.apply(batch, threads=1, **options)
        except EventError as error:
            raise naming_the_event(error, model, batch) from None
        columns = zip(joined.schema.names, joined.columns)
        cast = {name: column.cast(types.get(name, column.type)) for name, column in columns}
        yield pyarrow.record_batch(cast)
