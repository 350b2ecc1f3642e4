"""Frames of events in Polars, pandas and PyArrow."""

import threading
import time
from datetime import date, datetime, timezone
from decimal import Decimal

import numpy
import pandas
import polars
import pyarrow
import pytest
from rowmatch import EventError, FrameError, Model, ModelWarning

BANDS = [{"low": 0, "name": "any", "code": 2**53 + 1}, {"low": 10, "name": "big", "code": 2}]


@pytest.fixture(scope="module")
def bands():
    return Model(input={"n": "int"}, match={"table": BANDS, "when": "#n >= #ROW.low"})


@pytest.fixture(
    params=[polars.DataFrame, pandas.DataFrame, pyarrow.table, pyarrow.record_batch],
    ids=["polars", "pandas", "table", "batch"],
)
def make(request):
    return request.param


def columns(frame):
    if isinstance(frame, pandas.DataFrame):
        frame = frame.reset_index(drop=True)
    return pyarrow.table(frame).to_pydict()


def test_a_line_for_each_result(bands, make):
    frame = make({"name": ["a", "b", "c"], "n": [10, -1, 5]})
    joined = bands.apply(frame, id_column="row")
    assert type(joined) is type(frame)
    assert list(columns(joined).items()) == [
        ("name", ["a", "a", "b", "c"]),
        ("n", [10, 10, -1, 5]),
        ("low", [0, 10, None, 0]),
        ("ROW.name", ["any", "big", None, "any"]),
        ("code", [2**53 + 1, 2, None, 2**53 + 1]),
        ("row", [1, 2, None, 1]),
    ]


def test_only_and_select(bands, make):
    frame = make({"n": [10, -1, 5]})
    matched = columns(bands.apply(frame, only="matched", select=["name", "n"]))
    assert list(matched.items()) == [("name", ["any", "big", "any"]), ("n", [10, 10, 5])]
    assert columns(bands.apply(frame, only="unmatched", select=["n"])) == {"n": [-1]}
    assert columns(bands.apply(frame, select=[], id_column="row")) == {"row": [1, 2, None, 1]}
    # As many lines as events, but not one for each.
    assert columns(bands.apply(frame, only="matched", select="n")) == {"n": [10, 10, 5]}


def test_an_empty_frame_keeps_its_types(bands, make):
    frame = make({"n": [1]})
    full, empty = bands.apply(frame), bands.apply(frame[:0])
    assert len(empty) == 0
    assert pyarrow.table(empty).schema.types == pyarrow.table(full).schema.types


def test_a_failed_event_raises_or_says_why(bands, make):
    frame = make({"n": [1, None, 2**40]})
    with pytest.raises(EventError, match="event 1: field `n` is required") as raised:
        bands.apply(frame)
    assert raised.value.position == 1
    for only in "matched", None:
        errors = columns(bands.apply(frame, only=only, error_column="why"))["why"]
        assert [error and error[:9] for error in errors] == [None, "field `n`", "field `n`"]


def test_the_first_failure_is_raised_whichever_thread_meets_one(bands):
    values = [None if at in (30_000, 40_000) else 1 for at in range(70_000)]
    with pytest.raises(EventError, match="event 30000:"):
        bands.apply(polars.DataFrame({"n": values}), threads=4)


def test_mistakes_in_the_call(bands, make):
    frame = make({"n": [1]})
    with pytest.raises(FrameError, match="there is no column `n`"):
        bands.apply(make({"other": [1]}))
    with pytest.raises(FrameError, match="no column `nam`; there are `n`, `low`"):
        bands.apply(frame, select=["nam"])
    with pytest.raises(FrameError, match="the column `n` twice"):
        bands.apply(frame, id_column="n")
    with pytest.raises(ValueError, match="'matched' or 'unmatched'"):
        bands.apply(frame, only="all")
    with pytest.raises(FrameError, match="the column `n`"):
        bands.apply(make({"n": [b"1"]}))


def test_what_is_no_frame(bands):
    with pytest.raises(TypeError, match="RecordBatchReader.from_stream"):
        bands.apply(polars.Series([1]))
    with pytest.raises(TypeError, match="`match` takes one event"):
        bands.apply({"n": 1})


def test_columns_bind_as_in_files(credit, make):
    with pytest.warns(ModelWarning, match="no column `income`"):
        joined = credit.apply(make({"Age": [16], "SCORE": [700]}), id_column="rule")
    assert columns(joined)["rule"] == [10]


def test_defaults_have_no_id(credit, make):
    frame = make({"age": [41, 41], "score": [790, 700], "income": [Decimal(84000), Decimal(1)]})
    joined = columns(credit.apply(frame, id_column="rule"))
    assert (joined["rule"], joined["limit"][0]) == ([60, None], Decimal(21000))
    assert columns(credit.apply(frame, only="unmatched"))["status"] == ["review"]


def test_a_column_of_nothing_but_nulls(credit, make):
    frame = make({"age": [16, 17], "score": [1, 2], "income": [None, None]})
    assert columns(credit.apply(frame))["status"] == ["declined"] * 2


def test_lists_and_records_of_nothing_but_nulls(make):
    model = Model(
        input={"tags": "list<int>", "to": "{zip: int?}"},
        filter={"predicates": ["length(tags) == 0 and isnull(to.zip)"]},
    )
    assert len(model.apply(make({"tags": [[]], "to": [{"zip": None}]}), only="matched")) == 1


def test_a_result_may_be_the_time(make):
    rules = {
        "table": [{"n": "*", "at": "now()"}],
        "conditions": ["n"],
        "actions": {"at": {"type": "instant", "expressions": True}},
    }
    model, then = Model(input={"n": "int"}, rules=rules), datetime(2020, 1, 1, tzinfo=timezone.utc)
    assert columns(model.apply(make({"n": [1]})))["at"][0] > then
    assert columns(model.apply(make({"n": [1]}), as_of=then))["at"] == [then]


def ports(kind, column, *predicates):
    model = Model(input={"x": kind}, filter={"predicates": ["isnull(x)", *predicates]})
    frame = column.to_frame("x")
    joined = columns(model.apply(frame, select=["port"], error_column="why"))
    return ["failed" if why else port for port, why in zip(joined["port"], joined["why"])]


def test_nan_is_null_in_pandas_alone():
    assert ports("double?", pandas.Series([1.0, numpy.nan]), "isnan(x)") == [None, "1"]
    assert ports("double?", polars.Series([None, numpy.nan]), "isnan(x)") == ["1", "2"]
    assert ports("int?", pandas.Series([1, None, 1.5]), "x == 1") == ["2", "1", "failed"]
    assert ports("string?", pandas.Series(["a", numpy.nan, pandas.NA], dtype=object)) == [
        None,
        "1",
        "1",
    ]
    assert ports("bool?", pandas.Series([True, None], dtype="boolean"), "x") == ["2", "1"]


def test_a_long_that_pandas_has_rounded_fails():
    column = pandas.Series([2**53 + 1, None, 7])
    assert ports("long?", column, "x > 0") == ["failed", "1", "2"]


def test_each_object_of_a_pandas_column_is_judged_on_its_own():
    days = pandas.Series([date(2025, 1, 1), datetime(2025, 1, 1, 12), pandas.NaT], dtype=object)
    assert ports("date?", days, "x == '2025-01-01'") == ["2", "failed", "1"]
    amounts = pandas.Series([Decimal("0.1"), 0.1, numpy.nan, 3], dtype=object)
    assert ports("decimal?", amounts, "x == 0.1") == ["2", "2", "1", None]
    with pytest.raises(FrameError, match="the column `x`"):
        ports("int?", pandas.Series([1, "one"], dtype=object))


def test_categories():
    values = ["a", None, "b"]
    for column in (
        pandas.Series(values, dtype="category"),
        polars.Series(values, dtype=polars.Categorical),
        polars.Series(values, dtype=polars.Enum(["b", "a"])),
    ):
        assert ports("string?", column, "x == 'b'") == [None, "1", "2"]


def test_pandas_keeps_its_index_and_its_objects(bands):
    things = [object(), {"a": 1}]
    frame = pandas.DataFrame({"n": [10, 1], 7: things}, index=pandas.Index(["x", "x"], name="key"))
    joined = bands.apply(frame)
    assert joined.index.equals(pandas.Index(["x"] * 3)) and joined.index.name == "key"
    assert joined[7].tolist() == [things[0], things[0], things[1]]
    assert joined["name"].tolist() == ["any", "big", "any"]
    assert list(frame.columns) == ["n", 7]


def test_pyarrow_keeps_its_types(bands):
    table = pyarrow.table(
        {
            "n": [10, -1, 1, 10],
            "view": pyarrow.array(
                ["a", "b", "more than twelve bytes", None], pyarrow.string_view()
            ),
            "tier": pyarrow.array(["b", "a", "b", "a"]).dictionary_encode(),
            "key": pyarrow.array([bytes(16)] * 4, pyarrow.uuid()),
        }
    )
    joined = bands.apply(table.from_batches(table.to_batches(2)), only="matched")
    assert joined.schema.types[:4] == table.schema.types
    assert joined["view"].to_pylist() == ["a", "a", "more than twelve bytes", None, None]


def test_polars_keeps_its_types(bands):
    frame = polars.DataFrame(
        {
            "n": [10, 1],
            "^.*$": polars.Series([1, 2], dtype=polars.Int128),
            "tier": polars.Series(["a", "b"], dtype=polars.Enum(["a", "b"])),
        }
    )
    joined = bands.apply(frame)
    assert joined.dtypes[:3] == frame.dtypes
    assert joined.row(2)[:3] == (1, 2, "b")


def test_other_threads_run_during_a_batch():
    rows = [{"n": n} for n in range(1, 300)]
    slow = Model(
        input={"x": "string"},
        match={"table": rows, "when": "(#x + #ROW.n).toUpperCase.length == 0"},
    )
    frame = pyarrow.table({"x": ["text"] * 2000})
    span, ticks = [], []

    def work():
        span.append(time.monotonic())
        slow.apply(frame)
        span.append(time.monotonic())

    thread = threading.Thread(target=work)
    thread.start()
    while thread.is_alive():
        ticks.append(time.monotonic())
    third = (span[1] - span[0]) / 3
    assert any(span[0] + third < tick < span[1] - third for tick in ticks)


def unchecked(kind, length, *buffers):
    """An array of these bytes, which are changed after PyArrow has checked them."""
    held = [bytearray(len(buffer)) for buffer in buffers]
    array = pyarrow.Array.from_buffers(kind, length, [None, *map(pyarrow.py_buffer, held)])
    for memory, buffer in zip(held, buffers):
        memory[:] = buffer
    return array


def words(*numbers):
    return numpy.array(numbers, "<i4").tobytes()


LATIN = pyarrow.array([b"M\xfcller a", b"abc\xf0"]).view(pyarrow.string())


@pytest.mark.parametrize(
    "make",
    [
        lambda: LATIN,
        lambda: pyarrow.DictionaryArray.from_arrays([0, 1], LATIN),
        lambda: pyarrow.DictionaryArray.from_arrays([0, 99], ["a"], safe=False),
        lambda: unchecked(pyarrow.string(), 2, words(0, 1 << 30, 2), b"ab"),
        lambda: unchecked(pyarrow.string(), 2, words(0, 1, 2), "é".encode()),
        lambda: unchecked(pyarrow.string_view(), 1, words(1, 0xF0, 0, 0)),
        lambda: unchecked(pyarrow.string_view(), 1, words(20, 0, 7, 0), bytes(20)),
        lambda: unchecked(pyarrow.string_view(), 1, words(20, 0, 0, 1 << 30), bytes(20)),
    ],
)
def test_invalid_arrow_is_refused(make):
    when = "#s.toUpperCase.startsWith(#ROW.P)"
    model = Model(input={"s": "string"}, match={"table": [{"P": "A"}], "when": when})
    for call in (model.apply, lambda frame: model.replay(model, frame)):
        with pytest.raises(FrameError, match="`s` is not valid Arrow"):
            call(pyarrow.Table.from_batches([pyarrow.record_batch({"s": make()})]))


def test_an_old_result_is_never_selected_for_the_new_one():
    model = Model(input={"kg": "int"}, result={"price": "kg * 2"})
    priced = polars.DataFrame({"kg": [3], "price": [1]})
    with pytest.raises(FrameError, match="select `ROW.price`"):
        model.apply(priced, select=["kg", "price"])
    assert model.apply(priced, select=["price", "ROW.price"]).rows() == [(1, 6)]


def test_a_misspelt_member_of_a_struct_is_named():
    model = Model(input={"to": "{country: string}"}, result={"c": "to.country"})
    with pytest.raises(EventError, match="field `country`: a value is required"):
        model.apply(polars.DataFrame({"to": [{"contry": "DE"}]}))
