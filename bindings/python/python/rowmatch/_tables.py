"""Tables that are given in memory, as the content of a table file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from . import _native
from ._frames import ArrowStream, Pandas, Polars, is_a

Table: TypeAlias = bytes | str | os.PathLike[str] | ArrowStream | Iterable[Mapping[str, Any]]
"""The bytes of a table file, CSV text, a `Path`, a frame, or a dict for each row."""

Types: TypeAlias = list[tuple[str, str | None]]


def content(table: Table) -> bytes:
    if isinstance(table, bytes | bytearray | memoryview):
        return bytes(table)
    if isinstance(table, str):
        return table.encode()
    if isinstance(table, os.PathLike):
        return Path(table).read_bytes()
    return _columns(table)[0].to_parquet()


def detach(
    kind: str, section: Mapping[str, Any], files: dict[str, bytes], name: str = "<table>"
) -> dict[str, Any]:
    """A section of this kind as a model file has it. A table in memory goes to `files`."""
    table = section.get("table")
    if table is None or isinstance(table, str | os.PathLike):
        return {**section, "table": table and os.fspath(table)}
    if isinstance(table, bytes):
        files[name] = table
        return {**section, "table": name}
    frame, types = _columns(table, section.get("columns", ()))
    files[name] = frame.to_parquet()
    if kind != "match" or "columns" in section:
        return {**section, "table": name}
    for column in (column for column, found in types if found is None):
        raise _native.ModelError(f"the type of the column `{column}` is unclear; give `columns`")
    return {**section, "table": name, "columns": dict(types)}


def _columns(table: Any, declared: Iterable[str] = ()) -> tuple[_native.Frame, Types]:
    """The table in Arrow, and the type that each column has by itself."""
    if is_a(table, "pandas", "DataFrame"):
        return _of_pandas(table)
    if is_a(table, "polars", "DataFrame"):
        table = Polars().export(table)
    if hasattr(table, "__arrow_c_stream__"):
        frame = _native.Frame(table)
        return frame, frame.types
    if isinstance(table, Mapping):
        raise TypeError("a table is a frame or a list of dicts, one for each row, not one dict")
    rows = list(table)
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError("each row of a table is a dict of its cells")
    names = dict.fromkeys(name for row in rows for name in row) or list(declared)
    if not names:
        raise _native.ModelError("the table has no columns; give an empty one as a frame")
    return _native.spell_columns([(str(name), [row.get(name) for row in rows]) for name in names])


def _of_pandas(table: Any) -> tuple[_native.Frame, Types]:
    """A column of objects may mix types, as one with the conditions `5` and `"> 5"` does."""
    import pyarrow

    arrays, types = [], []
    for name, column in table.items():
        if column.dtype == object:
            frame, found = _native.spell_columns([(str(name), column.tolist())])
        else:
            frame = _native.Frame(pyarrow.table({str(name): Pandas().array(column, "")}))
            found = frame.types
        arrays.append(pyarrow.table(frame).column(0))
        types += found
    return _native.Frame(pyarrow.table(arrays, names=[name for name, _ in types])), types
