"""Lazy frames, record batch readers and DuckDB."""

import gc
import itertools
from datetime import timedelta
from decimal import Decimal

import duckdb
import polars
import pyarrow
import pytest
import rowmatch.duckdb
from rowmatch import EventError, FrameError, Model, ModelWarning

BANDS = [{"low": 0, "name": "any"}, {"low": 10, "name": "big"}]
ENGINE_ERRORS = EventError, FrameError, duckdb.InvalidInputException


@pytest.fixture(scope="module")
def bands():
    return Model(input={"n": "int"}, match={"table": BANDS, "when": "#n >= #ROW.low"})


@pytest.fixture
def db():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture(params=["lazy", "reader", "relation"])
def make(request, db):
    makers = {
        "lazy": lambda table: polars.concat(polars.LazyFrame(it) for it in table.to_batches(5000)),
        "reader": lambda table: table.to_reader(5000),
        "relation": db.from_arrow,
    }
    return lambda columns: makers[request.param](pyarrow.table(columns))


def read(stream):
    if isinstance(stream, polars.LazyFrame):
        return stream.collect(engine="streaming").to_dict(as_series=False)
    if isinstance(stream, pyarrow.RecordBatchReader):
        return stream.read_all().to_pydict()
    return stream.to_arrow_table().to_pydict()


def formula(value, **fields):
    return Model(input=fields, result={"y": value})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"only": "matched", "id_column": "row", "event_column": "event"},
        {"only": "unmatched", "select": ["position"]},
        {"select": ["ROW.name", "*", "n"]},
        {"select": [], "event_column": "id"},
    ],
)
def test_the_lines_are_those_of_a_frame(bands, make, options):
    n = [None if at % 1001 == 0 else at % 23 - 5 for at in range(20_000)]
    columns = {"position": range(len(n)), "*": n, 'a "b".c': n, "name": n, "n": n}
    for errors in "error", None:
        options = {**options, "error_column": errors}
        stream = make(columns)
        joined = bands.apply(stream, **options)
        assert isinstance(joined, type(stream))
        whole = bands.apply(pyarrow.table(columns), **options).to_pydict()
        assert list(read(joined).items()) == list(whole.items())
        columns["n"] = [it or 0 for it in n]


def test_columns_are_checked_at_once_and_events_when_read(bands, make):
    with pytest.raises(FrameError, match="no column `n`"):
        bands.apply(make({"m": [1]}))
    stream = make({"n": [1] * 12_345 + [None]})
    joined = bands.apply(stream)
    with pytest.raises(ENGINE_ERRORS, match="field `n` is required") as raised:
        read(joined)
    if isinstance(stream, duckdb.DuckDBPyRelation):
        assert "the event {'n': None}" in str(raised.value)
    else:
        assert raised.value.position == 12_345


def test_a_missing_column_gives_one_warning(credit, make):
    with pytest.warns(ModelWarning, match="no column `income`") as warned:
        read(credit.apply(make({"age": [30] * 11_000, "score": [700] * 11_000})))
    assert len(warned) == 1


def test_no_events(bands, make):
    stream = make({"n": [1]})
    if isinstance(stream, pyarrow.RecordBatchReader):
        stream.read_all()
    else:
        stream = stream.limit(0)
    assert read(bands.apply(stream)) == {"n": [], "low": [], "name": []}


def test_decimals_have_one_scale_and_are_never_rounded(make):
    model, n = formula("1 / n", n="int"), [1] * 6000 + [8]
    assert read(model.apply(make({"n": n})))["y"][-2:] == [1, Decimal("0.125")]
    assert str(read(model.apply(make({"n": n}), decimal_scale=4))["y"][0]) == "1.0000"
    with pytest.raises(ENGINE_ERRORS, match="0.125 exactly.*another `decimal_scale`"):
        read(model.apply(make({"n": n}), decimal_scale=2))
    with pytest.raises(ValueError, match="from 0 to 38"):
        model.apply(make({"n": n}), decimal_scale=39)


def test_reports_read_a_stream(bands, make):
    assert bands.record(make({"n": [1, 11]})) == bands.record([{"n": 1}, {"n": 11}])
    assert str(bands.replay(bands, make({"n": [1]}))) == str(bands.replay(bands, [{"n": 1}]))


def test_a_reader_takes_one_batch_at_a_time_and_keeps_none(bands):
    taken, schema = itertools.count(), pyarrow.schema({"n": pyarrow.int32()})
    endless = (pyarrow.record_batch({"n": [1] * 10_000}, schema) for _ in taken)
    joined = bands.apply(pyarrow.RecordBatchReader.from_batches(schema, endless))
    gc.collect()
    before = pyarrow.total_allocated_bytes()
    assert sum(map(len, itertools.islice(joined, 100))) == 1_000_000
    assert pyarrow.total_allocated_bytes() - before < 200_000
    assert next(taken) == 100


def test_a_lazy_frame_streams(bands):
    def endless(*_):
        return (polars.DataFrame({"n": range(1000)}) for _ in range(10**5) if not asked.append(1))

    asked = []
    events = polars.io.plugins.register_io_source(endless, schema={"n": polars.Int64})
    joined = bands.apply(events)
    assert not asked
    assert joined.head(3).collect(engine="streaming")["n"].to_list() == [0, 1, 2]
    assert len(asked) < 10**5


def test_later_steps_of_a_lazy_frame_see_the_lines(bands):
    joined = bands.apply(polars.LazyFrame({"n": [10, -1, 5]}), event_column="event")
    assert joined.slice(1, 2).select("name").collect()["name"].to_list() == ["big", None]
    assert joined.filter(n=5).collect()["event"].to_list() == [2]
    assert joined.select(polars.len()).collect().item() == 4


def test_a_relation_stays_in_its_database(bands, db):
    db.sql("create table t as select 10 n, uuid() id, 'a'::enum('a') NAME, 2::uhugeint ** 0 big")
    events = db.table("t")
    joined = bands.apply(events)
    assert joined.columns == [*events.columns, "low", "ROW.name"]
    assert joined.types[:4] == events.types
    db.sql("insert into t (n) values (1)")
    assert db.sql("select count(*) from joined left join t using (id)").fetchall() == [(3,)]
    bands.apply(db.cursor().table("t")).create("copy")
    assert len(db.table("copy")) == 3
    made = "select count(*) from duckdb_functions() where function_name like 'rowmatch%'"
    assert db.sql(made).fetchall() == [(1,)]


def test_a_relation_streams(bands, db):
    endless = db.sql("select (range % 5)::int n from range(1_000_000_000_000)")
    assert bands.apply(endless, select=["n"], event_column="at").limit(2).fetchall() == [
        (0, 0),
        (1, 1),
    ]


def test_a_relation_in_a_transaction(bands, db):
    for end in db.rollback, db.commit:
        db.begin()
        bands.apply(db.sql("select 10 n")).create("t")
        end()
    assert len(db.table("t")) == 2


def test_a_column_that_is_there_twice(bands):
    twice = pyarrow.table([[1], [2], [3]], names=["id", "id", "n"])
    for select in None, ["id"]:
        with pytest.raises(FrameError, match="the column `id` twice"):
            bands.apply(twice, select=select)


def test_the_ways_to_call_a_function(bands, db):
    rowmatch.duckdb.register(db, "band", bands, id_column="row")
    db.sql("create table t as select unnest([10, -1]) N, 'x' other")
    both = [{"low": 0, "name": "any", "row": 1}, {"low": 10, "name": "big", "row": 2}]
    for call in "band(t)", "band({'n': n})", "band(n)", "band(n::decimal(9, 2))":
        assert db.sql(f"select {call} from t").fetchall() == [(both,), ([],)]
    for call, why in [
        ("band(1, 2)", r"takes a row, a struct, or the values \(n\)"),
        ("band({'m': 1})", "no column `n`"),
        ("band(9.5)", "9.5"),
        ("band(null)", "field `n` is required"),
    ]:
        with pytest.raises(duckdb.InvalidInputException, match=why):
            db.sql(f"select {call}").fetchall()


def test_a_function_is_replaced(bands, db):
    rowmatch.duckdb.register(db, "f", bands)
    db.remove_function("f")
    rowmatch.duckdb.register(db, "f", formula("n + 1", n="int"))
    assert db.sql("select f(1)[1].y").fetchall() == [(2,)]


def test_intervals(db):
    rowmatch.duckdb.register(db, "f", formula("wait", wait="duration"))
    assert db.sql("select f(interval '1 day 2 hours')[1].y").fetchall() == [(timedelta(hours=26),)]
    with pytest.raises(duckdb.InvalidInputException, match="months"):
        db.sql("select f(interval 1 month)").fetchall()
