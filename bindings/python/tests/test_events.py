"""The Python objects that an event may hold, and those that it may not."""

import collections
import dataclasses
import enum
import itertools
import json
import types
from datetime import date, datetime, time, timedelta, timezone
from decimal import Context, Decimal, localcontext
from zoneinfo import ZoneInfo

import numpy
import pandas
import pyarrow
import pytest
from rowmatch import EventError, Model

NOON = datetime(2025, 6, 1, 12)
UTC_NOON = NOON.replace(tzinfo=timezone.utc)
BEFORE_1970 = datetime(1969, 12, 31, 23, 59, 59, 999_999, tzinfo=timezone.utc)
SECOND_TIME = datetime(2025, 10, 26, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Warsaw"))


def echo(kind):
    """A model whose one result is the field `x`."""
    action = {"type": kind.rstrip("?") + "?", "expressions": True}
    rules = {
        "table": [{"on": "*", "y": "x"}],
        "actions": {"y": action},
        "conditions": [{"column": "on", "predicates": True}],
    }
    return Model(timezone="Europe/Warsaw", input={"x": kind}, rules=rules)


class Tier(str, enum.Enum):
    GOLD = "gold"


class Level(enum.IntEnum):
    HIGH = 3


@pytest.mark.parametrize(
    "kind, given, read",
    [
        ("bool", numpy.True_, True),
        ("int", numpy.int8(-5), -5),
        ("int", 5.0, 5),
        ("int", Decimal("5.00"), 5),
        ("int", Level.HIGH, 3),
        ("long", numpy.uint64(2**63 - 1), 2**63 - 1),
        ("double", 3, 3.0),
        ("double", 10**30, 1e30),
        ("double", numpy.float32(0.1), 0.1),
        ("double", numpy.float64(0.1), 0.1),
        ("double", numpy.float32("-inf"), float("-inf")),
        ("double", Decimal("0.5"), 0.5),
        ("decimal", 0.1, Decimal("0.1")),
        ("decimal", Decimal("1E+3"), Decimal(1000)),
        ("decimal", "19.99", Decimal("19.99")),
        ("decimal", 10**37, Decimal(10**37)),
        ("string", numpy.str_("żółć"), "żółć"),
        ("string", Tier.GOLD, "gold"),
        ("date", date(1, 1, 1), date(1, 1, 1)),
        ("date", "2025-06-01", NOON.date()),
        ("date", pandas.Timestamp("2025-06-01"), NOON.date()),
        ("date", numpy.datetime64("2025-06-01"), NOON.date()),
        ("time", time(1, 2, 3, 4), time(1, 2, 3, 4)),
        ("datetime", numpy.datetime64("2025-06-01T12:00:00", "ns"), NOON),
        ("instant", NOON, UTC_NOON - timedelta(hours=2)),
        ("instant", NOON.replace(tzinfo=ZoneInfo("Asia/Tokyo")), UTC_NOON - timedelta(hours=9)),
        ("instant", pandas.Timestamp(UTC_NOON), UTC_NOON),
        ("instant", BEFORE_1970, BEFORE_1970),
        ("instant", SECOND_TIME, datetime(2025, 10, 26, 1, 30, tzinfo=timezone.utc)),
        ("datetime", NOON, NOON),
        ("duration", timedelta(microseconds=-1), timedelta(microseconds=-1)),
        ("duration", pandas.Timedelta(days=-2, seconds=5), timedelta(days=-2, seconds=5)),
        ("duration", numpy.timedelta64(3, "h"), timedelta(hours=3)),
        ("duration", numpy.timedelta64(3000, "ns"), timedelta(microseconds=3)),
        ("list<int>", numpy.array([1, 2]), [1, 2]),
        ("list<int?>", (1, None), [1, None]),
        ("list<{a: date}>", [{"a": NOON.date(), "b": 1}], [{"a": NOON.date()}]),
    ],
)
def test_values_that_are_read(kind, given, read):
    [result] = echo(kind).match({"x": given})
    assert result["y"] == read and type(result["y"]) is type(read)


@pytest.mark.parametrize(
    "kind, given, why",
    [
        ("int", True, "not an int"),
        ("int", "20", "not an int"),
        ("int", 2**31, "out of the range"),
        ("int", 5.5, "not a whole number"),
        ("long", 10**5000, "too large"),
        ("long", float(2**53), "too large to stand for one long"),
        ("bool", 1, "not a bool"),
        ("double", float("nan"), "pass None for that, or else 'NaN'"),
        ("double?", numpy.float32("nan"), "pass None for that"),
        ("decimal", Decimal("Infinity"), "not a decimal"),
        ("string", 5, "expected string, but got an object of the type `int`"),
        ("string", NOON.date(), "expected string"),
        ("string", b"gold", "`bytes`"),
        ("string", "\ud800", "surrogate"),
        ("date", NOON, "has a time of day"),
        ("datetime", UTC_NOON, "one with an offset is an instant"),
        ("instant", datetime(2025, 3, 30, 2, 30), "a clock change skips"),
        ("time", time(12, tzinfo=timezone.utc), "not a time"),
        ("duration", numpy.timedelta64(1, "M"), "expected duration"),
        ("list<string>", "abc", "not a list"),
        ("list<int>", {1, 2}, "`set`"),
        ("list<int>", [1, "2"], "element 2"),
        ("{a: int}", {"a": None}, "field `a`: a value is required"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() else "",
)
def test_values_that_fail(kind, given, why):
    with pytest.raises(EventError, match="field `x`") as raised:
        echo(kind).match({"x": given})
    assert why in str(raised.value)


@pytest.mark.parametrize(
    "missing", [None, pandas.NA, pandas.NaT, numpy.nan, numpy.datetime64("NaT")]
)
@pytest.mark.parametrize("kind", ["int", "string", "date", "decimal", "list<int>", "{a: int?}"])
def test_what_pandas_takes_for_missing_is_null(kind, missing):
    assert echo(kind + "?").match({"x": missing}) == [{"y": None}]
    with pytest.raises(EventError, match="required"):
        echo(kind).match({"x": missing})


def test_nan_can_be_named():
    assert numpy.isnan(echo("double").match({"x": "NaN"})[0]["y"])


def test_nanoseconds_count():
    late = Model(
        input={"at": "instant"}, constants={"noon": UTC_NOON}, filter={"predicates": ["at > noon"]}
    )
    assert not late.match({"at": pandas.Timestamp(UTC_NOON)})
    assert late.match({"at": pandas.Timestamp(UTC_NOON) + pandas.Timedelta(1, "ns")})


def test_absent_fields():
    assert echo("int?").match({"other": 1}) == [{"y": None}]
    with pytest.raises(EventError, match="field `x`: a value is required"):
        echo("int").match({})


@pytest.mark.parametrize("form", [dict, json.dumps])
def test_keys_may_differ_in_case_and_dashes(form):
    model = echo("list<{unit_price: int}>?")
    assert model.match(form({"X": [{"unitPrice": 1}]})) == [{"y": [{"unit_price": 1}]}]
    assert model.match(form({"X": "other", "x": None})) == [{"y": None}]
    with pytest.raises(EventError, match="there twice"):
        model.match(form({"X": [], "_x": []}))
    with pytest.raises(EventError) as raised:
        model.match(form({"x": [{"unit-price": 1}, {"unit-price": "2"}]}))
    assert (raised.value.kind, raised.value.field) == ("input", "x[1].unit_price")


def test_kinds_of_event():
    model = echo("int?")
    for event in [
        collections.OrderedDict(x=7),
        types.MappingProxyType({"x": 7}),
        '{"x": 7}',
        dataclasses.make_dataclass("Event", ["x"])(7),
        pandas.Series({"x": 7}),
        collections.namedtuple("Event", "x")(7),
    ]:
        assert model.match(event) == [{"y": 7}]
    for event in [None, 7, [{"x": 7}], "x"]:
        with pytest.raises(EventError):
            model.match(event)


def test_an_event_may_run_code_that_matches_or_raises():
    model = echo("string")

    class Lazy:
        def __init__(self, compute):
            self.compute = compute

        x = property(lambda self: self.compute())

    assert model.match(Lazy(lambda: model.match({"x": "a"})[0]["y"] + "b")) == [{"y": "ab"}]
    with pytest.raises(ZeroDivisionError):
        model.match(Lazy(lambda: 1 / 0))


def test_results_share_only_equal_values():
    texts = ["a" * n for n in range(20)] + ["\0" * n for n in range(20)] + ["é" * 200]
    texts += ["a" * n + "b" + "a" * m for n in range(18) for m in range(18)]
    numbers = ["0", "0.0", "1000", "1000.0", "100.00", "-1000", "1E-18", "0E-7", "1E-19"]
    numbers += [str(2**63 - 1), str(2**63), str(2**64 + 1000), f"-0.{'9' * 18}"]
    for kind, values in [
        ("string?", texts),
        ("decimal?", list(map(Decimal, numbers))),
        ("double?", [0.0, -0.0, 1.0, float("inf")]),
        ("date?", [date(1970, 1, 1) + timedelta(days) for days in range(-50, 50)]),
    ]:
        model = echo(kind)
        for value in [*values, None] * 2:
            assert repr(model.match({"x": value})) == repr([{"y": value}])


def test_each_row_of_a_large_table():
    edges = [0, -1, 2**30 - 1, 2**30, -(2**30), -(2**30) - 1, 2**62, None]
    rows = [
        {"id": n, "name": f"n{n % 3000}", "big": edges[n % 8], "tags": [str(n)]}
        for n in range(9000)
    ]
    table = pyarrow.Table.from_pylist(rows)
    model = Model(input={"x": "int"}, match={"table": table, "when": "#x == #ROW.id"})
    rules = Model(
        input={"x": "int", "y": "int"},
        rules={
            "table": [{"x": n, "a": n % 2, "b": "y + 1"} for n in range(9000)],
            "conditions": ["x"],
            "actions": {"a": "int", "b": {"type": "int", "expressions": True}},
            "default": {"a": 7},
        },
    )
    for y in range(2):
        assert [model.match({"x": n}) for n in range(9000)] == [[row] for row in rows]
        assert all(rules.match({"x": n, "y": y}) == [{"a": n % 2, "b": y + 1}] for n in range(9000))
        assert rules.match({"x": -1, "y": y}) == [{"a": 7, "b": None}]


def test_keys_in_any_order():
    model = Model(input={"a": "int", "b": "int?", "c": "int"}, result={"y": "[a, b, c]"})
    for keys in itertools.permutations(["a", "b", "c", 1, "\ud800"]):
        event = {key: "abc".find(str(key)) for key in keys}
        assert model.match(event) == [{"y": [0, 1, 2]}]
        del event["b"]
        assert model.match(event) == [{"y": [0, None, 2]}]


def test_the_context_of_decimals_rounds_no_result():
    with localcontext(Context(prec=2)):
        assert str(echo("decimal").match({"x": "123456.789"})[0]["y"]) == "123456.789"


def test_changing_a_result_changes_no_other():
    rows = [{"n": 1, "tags": ["a"]}]
    model = Model(
        input={"x": "int"},
        match={
            "table": rows,
            "when": "#x == #ROW.n",
            "columns": {"n": "int", "tags": "list<string>"},
        },
    )
    for _ in range(3):
        [result] = model.match({"x": 1})
        assert [result] == rows
        result["n"] = 2
        result["tags"].append("b")
