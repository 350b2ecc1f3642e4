"""What flows and decisions add to the calls that every model has."""

import json
import pickle

import polars
import pytest
from conftest import ROOT
from rowmatch import EventError, FrameError, LiveModel, Model, ModelError

FEES = [{"id": 70, "n": ">= 0", "share": "12 % n"}, {"id": 80, "n": "> 4", "share": "n"}]


def flow(fees=FEES, outputs=None, **keys):
    fee = {
        "type": "rules",
        "from": "Orders",
        "table": fees,
        "conditions": ["n"],
        "actions": {"share": {"type": "int", "expressions": True}},
        "hit": "all",
        "unmatched": "drop",
    }
    return Model(
        inputs={"Orders": {"n": "int"}, "Returns": {"back": "int"}},
        steps={"fee": fee},
        outputs=outputs or {"Priced": "fee", "Returned": "Returns"},
        **keys,
    )


def test_an_input_is_chosen_and_survives_pickling():
    with pytest.raises(ModelError, match="several inputs"):
        flow()
    returns = pickle.loads(pickle.dumps(flow(stream="Returns")))
    assert returns.match({"back": 3}) == [{"stream": "Returned", "back": 3}]
    assert returns.outputs["Returned"] == {"back": "int"}


def test_the_row_of_each_table_and_the_event_of_each_line():
    model = flow(stream="Orders")
    assert model.decide({"n": 5}).table_rows == [{"fee": 70}, {"fee": 80}]
    events = polars.DataFrame({"n": [5, -1, 1]})
    joined = model.apply(events, select=[], event_column="event", row_columns={"fee": "rule"})
    assert joined.rows() == [(0, 70), (0, 80), (1, None), (2, 70)]
    with pytest.raises(FrameError, match="`fees`"):
        model.apply(events, row_columns={"fees": "rule"})


def test_an_error_has_its_parts():
    model = flow(stream="Orders")
    with pytest.raises(EventError) as raised:
        model.apply(polars.DataFrame({"n": [1, 0]}))
    it = pickle.loads(pickle.dumps(raised.value))
    assert (it.position, it.kind, it.field) == (1, "failed", None)
    assert (it.step, it.table, it.row) == ("fee", "fee", 70)


def test_a_swap_keeps_the_outputs():
    live = LiveModel(flow(stream="Orders"))
    with pytest.raises(ModelError, match="as output 1"):
        live.replace(flow(outputs={"Returned": "Returns", "Priced": "fee"}, stream="Orders"))
    assert live.replace(flow(FEES[:1], stream="Orders")) == 2


def test_reports_name_the_steps():
    example = {"stream": "Orders", "input": {"n": 1}, "outputs": ["Priced"]}
    model = flow(stream="Orders", examples=[example])
    step = next(step for step in model.why({"n": 5}).steps if step.name == "fee")
    assert (step.source, step.table.ids) == ("Orders", [70, 80])
    report = model.test()
    assert report.is_success
    assert [(row.table, row.id) for row in report.unreached] == [("fee", 80)]
    assert {it.step for it in model.analyze(kinds="overlap").findings} == {"fee"}
    new = flow(FEES[:1], stream="Orders")
    assert ("changed", "fee") in [(it.kind, it.step) for it in model.diff(new).findings]
    assert model.replay(new, [{"n": 1}, {"n": 5}]).changed == 1


def test_a_decision_with_a_table_in_memory():
    bands = {"table": [{"From": 0, "Rate": 2}], "when": "#age >= #ROW.From", "hit": "first"}
    model = Model(
        dialect="spel", input={"age": "int"}, tables={"band": bands}, result={"n": "#band.Rate"}
    )
    assert (model.match({"age": 4}), model.outputs) == ([{"n": 2}], {})
    with pytest.raises(EventError) as raised:
        model.match({"age": -1})
    assert (raised.value.kind, raised.value.table) == ("unmatched", "band")


def test_the_trail_and_the_hash_reach_events_frames_and_pickles():
    path = ROOT / "examples/motor/model.toml"
    model = pickle.loads(pickle.dumps(Model.load(path, trail=True)))
    events = [json.loads(line) for line in path.with_name("events.jsonl").read_text().splitlines()][
        3:
    ]
    declined = model.decide(events[1])
    assert list(declined.trail) == ["decline"] and len(declined.trail["decline"]) == 2
    assert declined.model_hash == model.hash == Model.load(path).hash
    frame = model.apply(polars.DataFrame(events[:2]), trail_column="trail")
    trails = [json.loads(text) for text in frame["trail"].to_list()]
    assert trails == [model.decide(event).trail for event in events[:2]]
    assert Model.load(path).decide(events[1]).trail is None
    with pytest.raises(FrameError, match="trail=True"):
        Model.load(path).apply(polars.DataFrame(events[:2]), trail_column="t")
