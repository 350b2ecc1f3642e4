"""Every way in gives the interpreter's answers on the shared cases."""

import pickle

import duckdb
import pandas
import polars
import pyarrow
import pytest
import rowmatch
import rowmatch.duckdb
from conftest import in_arrow


def check_events(model, events, case):
    for event, expected in zip(events, case.expected, strict=True):
        if expected.error:
            with pytest.raises(rowmatch.EventError) as raised:
                model.match(event)
            assert str(raised.value) == expected.error
        else:
            assert model.match(event) == expected.results
            decision = rowmatch.Decision(expected.results, expected.ids, expected.is_default)
            assert model.decide(event) == decision


def test_dicts(case):
    check_events(case.model, case.events, case)


def test_json(case):
    check_events(case.model, case.lines, case)


def test_why(case):
    for event, expected in zip(case.events, case.expected, strict=True):
        why = case.model.why(event)
        assert (why.results, why.error) == (expected.results, expected.error)


def test_a_pickled_model(case):
    check_events(pickle.loads(pickle.dumps(case.model)), case.events, case)


def test_rows_of_pandas(case):
    frame = case.table().to_pandas(integer_object_nulls=True)
    doubles = [name for name, kind in case.model.input.items() if kind == "double?"]
    frame[doubles] = frame[doubles].astype("Float64")
    check_events(case.model, (row for _, row in frame.iterrows()), case)


def test_pyarrow(case):
    table = case.table()
    for frame in table, table.to_batches()[0], table.from_batches(table.to_batches(3)):
        joined = case.model.apply(frame, select=case.select(), error_column="error")
        assert type(joined) is type(frame)
        assert [tuple(line.values()) for line in joined.to_pylist()] == case.joined()


def test_polars(case):
    frame = polars.DataFrame(case.table())
    assert (
        case.model.apply(frame, select=case.select(), error_column="error").rows() == case.joined()
    )


def test_pandas(case):
    def plain(value):
        return None if pandas.isna(value) is True else value

    table = case.table()
    for frame in table.to_pandas(), table.to_pandas(types_mapper=pandas.ArrowDtype):
        joined = case.model.apply(frame, select=case.select(), error_column="error")
        lines = joined.itertuples(index=False, name=None)
        assert [tuple(map(plain, line)) for line in lines] == case.joined()


def stream_options(case):
    """The least scale that holds each decimal of the case."""
    whole = case.model.apply(case.table(), select=case.select(), error_column="error")
    scale = max(getattr(field.type, "scale", 2) for field in whole.schema)
    return {"select": case.select(), "error_column": "error", "decimal_scale": scale}


def lines_of(table):
    return [tuple(line.values()) for line in table.to_pylist()]


def test_a_lazy_frame(case):
    lazy = case.model.apply(polars.DataFrame(case.table()).lazy(), **stream_options(case))
    for engine in "streaming", "in-memory":
        joined = lazy.collect(engine=engine)
        assert (joined.rows(), joined.schema) == (case.joined(), lazy.collect_schema())


def test_a_reader(case):
    reader = case.model.apply(case.table().to_reader(3), **stream_options(case))
    assert lines_of(reader.read_all()) == case.joined()


def from_duckdb(table):
    """The lines, with durations for intervals."""
    for at, (field, column) in enumerate(zip(table.schema, table.columns)):
        if pyarrow.types.is_interval(field.type):
            nanos = [it and it.days * 86_400 * 10**9 + it.nanoseconds for it in column.to_pylist()]
            lengths = pyarrow.array(nanos, pyarrow.duration("ns")).cast(pyarrow.duration("us"))
            table = table.set_column(at, field.name, lengths)
    return lines_of(table)


def test_a_relation(case):
    options, taken = stream_options(case), {name.lower() for name in case.model.input}
    results = (f"ROW.{it}" if it.lower() in taken else it for it in case.model.output)
    options["select"] = ["position", *results]
    joined = case.model.apply(duckdb.connect().from_arrow(case.table()), **options)
    assert from_duckdb(joined.to_arrow_table()) == case.joined()


def test_a_sql_function(case):
    connection, scale = duckdb.connect(), stream_options(case)["decimal_scale"]
    connection.register("events", case.table())
    rowmatch.duckdb.register(connection, "f", case.model, error_column="error", decimal_scale=scale)
    query = "select position, unnest(line) from (select position, unnest(f(e)) line from events e)"
    assert from_duckdb(connection.sql(query).to_arrow_table()) == [
        (position, *(in_arrow(result.get(name)) for name in case.model.output), expected.error)
        for position, expected in enumerate(case.expected)
        for result in ([{}] if expected.error else expected.results)
    ]


def test_threads_keep_the_order(case):
    times, count = 50_000 // len(case.events), len(case.events)
    frame = polars.concat([polars.DataFrame(case.table())] * times, rechunk=True)
    frame = polars.concat([frame.head(count + 1), frame.slice(count + 1)])
    joined = case.model.apply(frame, select=case.select(), error_column="error", threads=3)
    assert joined.rows() == case.joined() * times
