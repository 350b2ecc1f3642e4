"""Making models, and moving them between processes."""

import copy
import multiprocessing
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import pandas
import polars
import pyarrow
import pytest
from rowmatch import EventError, Model, ModelError, ModelWarning

CLIENT = {"age": 45, "gender": "Male", "isBigSpender": True}
RATES = [
    {"From": date(2025, 1, 1), "Region": "PL", "Min": 0, "Rate": Decimal("0.10"), "Open": True},
    {"From": date(2026, 1, 1), "Region": None, "Min": 5, "Rate": Decimal("1.25"), "Open": False},
    {"From": date(2024, 1, 1), "Region": "", "Min": None, "Rate": None, "Open": True},
]
MAKERS = pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        polars.DataFrame,
        pandas.DataFrame,
        pyarrow.Table.from_pylist,
        lambda rows: pyarrow.Table.from_pylist(rows).to_reader(),
    ],
)


def plans(model):
    return [row["RecommendedPlan"] for row in model.match(CLIENT)]


def test_a_model_describes_itself(offers):
    assert offers.input == {"age": "int", "gender": "string", "isBigSpender": "bool"}
    assert offers.output["RecommendedPlan"] == "string"
    assert repr(offers).startswith("<rowmatch.Model (age, gender, isBigSpender) -> (MinAge")


@MAKERS
def test_a_match_table_in_memory(make):
    when = "#day >= #ROW.From and (#ROW.Region == null or #region == #ROW.Region)"
    model = Model(
        input={"day": "date", "region": "string"}, match={"table": make(RATES), "when": when}
    )
    assert model.match({"day": date(2026, 1, 1), "region": "PL"}) == RATES[:2]
    assert model.match({"day": date(2025, 1, 1), "region": ""}) == RATES[2:]


@pytest.mark.parametrize("make", [list, pandas.DataFrame])
def test_a_rule_table_may_mix_numbers_and_tests(make):
    rows = [{"id": 7, "n": 5, "tags": ["five"]}, {"id": 8, "n": "> 5"}, {"id": 9, "tags": []}]
    model = Model(
        input={"n": "int"},
        rules={
            "table": make(rows),
            "conditions": ["n"],
            "actions": {"tags": "list<string>"},
            "hit": "first",
        },
    )
    decisions = [model.decide({"n": n}) for n in (5, 6, 4)]
    assert [(it.ids, it.results[0]["tags"]) for it in decisions] == [
        ([7], ["five"]),
        ([8], None),
        ([9], []),
    ]


def test_a_table_without_rows():
    model = Model(
        input={"n": "int"}, match={"table": [], "when": "#n > #ROW.a", "columns": {"a": "int"}}
    )
    assert model.match({"n": 1}) == []
    assert model.apply(polars.DataFrame({"n": [1]})).rows() == [(1, None)]


def test_constants_keep_their_types():
    constants = {"fee": Decimal("0.10"), "wait": timedelta(hours=1), "lands": ("DE", 'P"L')}
    model = Model(
        input={"a": "decimal", "d": "duration", "c": "string"},
        constants=constants,
        filter={"predicates": ["a == fee * 3 and d < wait and contains(lands, c)"]},
    )
    assert model.decide({"a": Decimal("0.3"), "d": timedelta(0), "c": 'P"L'})


def test_text_reads_no_disk(offers, examples, monkeypatch):
    monkeypatch.chdir(examples / "offers")
    with pytest.raises(ModelError, match="offers.csv"):
        Model.from_text(offers.text)
    with open("offers.csv", "rb") as file:
        content = file.read()
    for table in content, content.decode(), Path("offers.csv"), polars.read_csv("offers.csv"):
        assert plans(Model.from_text(offers.text, tables={"offers.csv": table})) == ["Premium"]


def test_a_table_stands_in_for_a_file(examples):
    path = examples / "offers" / "model.toml"
    table = polars.read_csv(path.with_name("offers.csv")).with_columns(
        RecommendedPlan=polars.lit("X")
    )
    assert plans(Model.load(path, tables={"offers.csv": table})) == ["X"]
    with pytest.raises(ModelError, match="names no table `offer.csv`"):
        Model.load(path, tables={"offer.csv": table})


def test_invalid_models_say_where_and_why(tmp_path):
    def match(table, **keys):
        return Model(input={"n": "int"}, match={"table": table, "when": "#n > #ROW.a", **keys})

    with pytest.raises(ModelError, match="cannot read the model"):
        Model.load(tmp_path / "none.toml")
    with pytest.raises(ModelError, match="did you mean `quantity`"):
        Model(input={"quantity": "int"}, filter={"predicates": ["quantty > 1"]})
    with pytest.raises(ModelError, match="`x` is not an int\n.*row 2, column `a`"):
        match([{"a": 1}, {"a": "x"}], columns={"a": "int"})
    with pytest.raises(ModelError, match="the column `a` is unclear; give `columns`"):
        match([{"a": 1}, {"a": "x"}])
    with pytest.raises(ModelError, match="row 1, column `a`: expected a scalar"):
        match([{"a": object()}])
    with pytest.raises(ModelError, match="too large to stand for one long"):
        match(pandas.DataFrame({"a": [2**53 + 1, None], "b": 1}), columns={"a": "long", "b": "int"})
    endless = []
    endless.append(endless)
    for table, keys in ([{"a": endless}], {}), ([{"a": 1}], {"hit": endless}):
        with pytest.raises(ModelError, match="levels"):
            match(table, **keys)


def test_warnings_point_at_the_caller():
    with pytest.warns(ModelWarning, match="space at its start or end") as caught:
        Model(input={"c": "string"}, match={"table": [{"c": "DE "}], "when": "#c == #ROW.c"})
    assert caught[0].filename == __file__


def test_as_of():
    rules = {
        "table": [{"n": "*", "ok": True}],
        "conditions": ["n"],
        "actions": {"ok": "bool"},
        "expires": datetime(2020, 1, 1, tzinfo=timezone.utc),
    }
    with pytest.raises(ModelError, match="expired"):
        Model(input={"n": "int"}, rules=rules)
    tokyo = ZoneInfo("Asia/Tokyo")
    model = Model(input={"n": "int"}, rules=rules, as_of=datetime(2020, 1, 1, 8, tzinfo=tokyo))
    assert pickle.loads(pickle.dumps(model)).match({"n": 1}) == [{"ok": True}]
    with pytest.raises(EventError, match="expired"):
        model.match({"n": 1}, as_of=datetime(2020, 1, 1, 9, tzinfo=tokyo))
    with pytest.raises(TypeError, match="with a time zone"):
        model.match({"n": 1}, as_of=datetime(2019, 1, 1))


def test_a_pickle_needs_no_files(examples, tmp_path):
    folder = shutil.copytree(examples / "offers", tmp_path / "offers")
    model = Model.load(folder / "model.toml")
    shutil.rmtree(folder)
    assert plans(copy.deepcopy(model)) == ["Premium"]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(model.decide, CLIENT).result() == model.decide(CLIENT)
        with pytest.raises(EventError, match="field `age`"):
            pool.submit(model.match, {}).result()


def test_threads_share_a_model(offers):
    events = [{**CLIENT, "age": age % 100} for age in range(2000)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(offers.match, events)) == list(map(offers.match, events))


def test_no_frame_library_is_imported():
    check = "import sys, rowmatch; assert not {'pandas', 'polars', 'pyarrow'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", check], check=True)
