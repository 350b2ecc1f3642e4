"""Every way in gives the interpreter's answers on the shared cases."""

import pickle

import pandas
import polars
import pytest
import rowmatch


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


def test_threads_keep_the_order(case):
    times, count = 50_000 // len(case.events), len(case.events)
    frame = polars.concat([polars.DataFrame(case.table())] * times, rechunk=True)
    frame = polars.concat([frame.head(count + 1), frame.slice(count + 1)])
    joined = case.model.apply(frame, select=case.select(), error_column="error", threads=3)
    assert joined.rows() == case.joined() * times
