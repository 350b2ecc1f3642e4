"""Explaining, testing, analysing and comparing models."""

import pickle
import random
import signal
from datetime import date, datetime, timezone
from decimal import Decimal

import pandas
import polars
import pyarrow
import pytest
import rowmatch
from rowmatch import EventError, FrameError, Model, ModelError


def prices(*rows, **keys):
    table = [{"weight": weight, "price": price, "until": "2030-01-01"} for weight, price in rows]
    actions = {"price": "double", "until": "date"}
    return Model(
        input={"weight": {"type": "double", "range": "(0..20]"}},
        rules={"table": table, "conditions": ["weight"], "actions": actions, "hit": "unique"},
        **keys,
    )


def priced(price):
    return [{"price": price, "until": date(2030, 1, 1)}]


def test_why_agrees_with_the_interpreter(case):
    for event, line, expected in zip(case.events, case.lines, case.expected):
        why = case.model.why(event)
        assert (why.results, why.ids, why.error) == (expected.results, expected.ids, expected.error)
        assert (why.outcome == "default") == expected.is_default
        assert case.model.why(line).results == why.results


def test_why_nothing_matches(credit):
    why = credit.why({"age": 58, "score": 610, "income": Decimal(52000)})
    [failed] = [test for test in why.nearest[0].tests if test.verdict == "failed"]
    assert (why.nearest[0].id, why.nearest[0].sheet_row) == (50, 6)
    assert (failed.cells, failed.values) == ({"score": "[650..750)"}, {"score": 610})
    assert "fails `[650..750)` in the column score: score is 610" in str(why)
    assert pickle.loads(pickle.dumps(why)) == why


def test_why_an_event_does_not_fit(credit):
    why = credit.why({"age": "old", "score": 610, "incme": 1})
    assert why.outcome == "failed" and "field `age`" in why.error
    assert "did you mean `income`" in why.reasons[-1]


def test_examples(credit):
    assert credit.test().is_success and pickle.loads(pickle.dumps(credit)).test().passed > 1
    examples = [
        {"input": {"weight": 1}, "output": {"price": 0.1}},
        {"name": "heavy", "input": {"weight": 5.5}, "rules": [2]},
    ]
    report = prices(("< 5", 0.1), (">= 6", 2), examples=examples).test()
    [failure] = report.failures
    assert (report.is_success, report.passed, failure.name) == (False, 1, "heavy")
    assert failure.why.nearest[0].id == report.unreached[0].id == 2
    assert "1 of 2 examples passed" in str(report)
    with pytest.raises(TypeError, match="is_success"):
        bool(report)
    with pytest.raises(ModelError, match="no examples"):
        prices(("*", 1)).test()


def test_analyze():
    model = prices(("< 5", 1), ("[6..10]", 2), (">= 10", 3))
    analysis = model.analyze()
    overlap, gap = analysis.findings
    assert not analysis.is_success
    assert (overlap.kind, overlap.severity, overlap.rows) == ("overlap", "error", [2, 3])
    assert (gap.kind, gap.region) == ("gap", {"weight": "[5..6)"})
    assert model.match(gap.example) == []
    with pytest.raises(EventError, match="rules 2 and 3"):
        model.match(overlap.example)
    assert prices(("< 5", 1), (">= 5", 2)).analyze().is_success


def test_the_example_of_each_gap_shows_it(case):
    for finding in case.model.analyze().findings:
        if finding.kind == "gap" and finding.step is None:
            assert not case.model.decide(finding.example)


def test_a_file_with_invalid_cells_is_analysed(tmp_path):
    (tmp_path / "model.toml").write_text(
        'input.n = "int"\nrules = { table = "t.csv", conditions = ["n"], actions.a = "int" }'
    )
    (tmp_path / "t.csv").write_text("n,a\n>= 1O,1\n< 0,2\n")
    finding = rowmatch.analyze(tmp_path / "model.toml").findings[0]
    assert (finding.kind, finding.sheet_rows, finding.column) == ("invalid", [2], "n")


def test_diff():
    old = prices(("< 5", 0.1), (">= 5", 2))
    assert old.diff(prices((">= 5", 2), ("< 5", 0.1))).findings == []
    new = prices(("< 5", 0.3), (">= 5", 2))
    [change] = old.diff(new).findings
    assert (change.kind, change.before, change.after) == ("changed", priced(0.1), priced(0.3))
    assert new.match(change.example) == change.after
    [change] = old.diff(prices(("<= 5", 0.1), (">= 5", 2))).findings
    assert isinstance(change.after, EventError) and change.example == {"weight": 5}


@pytest.mark.parametrize(
    "make", [list, iter, polars.DataFrame, pandas.DataFrame, pyarrow.Table.from_pylist]
)
def test_replay(make):
    old, new = prices(("< 5", 0.1), (">= 5", 2)), prices(("< 7", 0.1), (">= 7", 2))
    tally = old.replay(new, make([{"weight": it} for it in (1.0, 5.0, None, 6.5, 9.0)]))
    [shift] = tally.shifts
    assert (tally.events, tally.changed, tally.failed) == (5, 2, 1)
    assert (shift.first, shift.before, shift.after) == ("event 1", priced(2), priced(0.1))
    assert "2 of 5" in str(tally)


@pytest.mark.parametrize(
    "make", [list, polars.DataFrame, pandas.DataFrame, pyarrow.Table.from_pylist]
)
def test_replay_gives_totals_segments_and_causes(make):
    def fees(formula):
        return Model(input={"kg": "long"}, values={"heavy": "kg > 5"}, result={"fee": formula})

    old, new = fees("if heavy then 2.5 else 1"), fees("if heavy then 2.75 else 1")
    events = [{"kg": kg, "shop": shop} for kg, shop in [(1, "a"), (6, "a"), (7, "<b>")]]
    tally = old.replay(new, make(events), by="shop")
    fee = tally.totals["fee"]
    assert (fee.before, fee.after, fee.up, fee.largest[0].event) == (6, 6.5, 2, {"kg": 6})
    assert [(it.value, it.events, it.totals["fee"].change) for it in tally.segments] == [
        ("<b>", 1, 0.25),
        ("a", 2, 0.25),
    ]
    assert [(it.edit, it.changes) for it in tally.causes] == [("result `fee`", {"fee": 0.5})]
    assert "&lt;b&gt;" in tally.html and "result `fee`" in old.diff(new).html
    assert [it.changed for it in old.replay(new, make(events), by="heavy").segments] == [0, 2]
    with pytest.raises(FrameError, match="`shoop`"):
        old.replay(new, make(events), by="shoop")
    assert new.why({"kg": 6}).steps[-1].working == "if true then 2.75 else 1"


def test_replay_sees_the_time_of_the_models():
    def since(year, **keys):
        when = "#ROW.From < #DATE.nowAtZone('UTC').toLocalDate"
        table = [{"From": date(year, 1, 1)}]
        return Model(input={"n": "int"}, match={"table": table, "when": when}, **keys)

    then = datetime(2002, 1, 1, tzinfo=timezone.utc)
    assert since(2003).replay(since(2003), [{"n": 1}]).changed == 0
    assert since(2003, as_of=then).replay(since(2003), [{"n": 1}]).changed == 1


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer that sends signals")
@pytest.mark.parametrize("call", [Model.analyze, lambda model: model.diff(tangle(2))])
def test_a_signal_is_handled_during_an_analysis(call):
    # Python alone would run the handler only once, after the native call had returned.
    model, frames = tangle(1), []

    def interrupt(number, frame):
        if frame.f_code.co_name in ("analyze", "diff"):
            frames.append(frame)
            if len(frames) == 3:
                raise KeyboardInterrupt

    before = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.005, 0.005)
    try:
        with pytest.raises(KeyboardInterrupt):
            call(model)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def tangle(seed):
    """Rules that overlap in so many ways that analysis uses its whole budget."""
    draw, names = random.Random(seed), [f"f{n}" for n in range(40)]
    cells = ["> 3", "[2..5]", "!= 1", *["*"] * 12]
    table = [{name: draw.choice(cells) for name in names} | {"v": n} for n in range(6000)]
    rules = {"table": table, "conditions": names, "actions": {"v": "int"}, "hit": "first"}
    return Model(input=dict.fromkeys(names, "int"), rules=rules)


def test_reports_on_a_flow_name_its_steps(examples):
    loans = Model.load(examples / "loans" / "model.toml")
    why = loans.why({"score": 780, "debt": 9000, "income": 90000, "amount": 20000})
    assert [(step.name, step.source) for step in why.steps] == [
        ("risk", "input"),
        ("offer", "risk"),
        ("Offers", "offer"),
    ]
    assert why.steps[0].table.results == [{"grade": "A"}]
    assert {finding.step for finding in loans.analyze().findings} == {"risk"}
    assert {row.table for row in loans.test().unreached} == {"risk", "offer"}


def test_rows_are_counted_and_kinds_are_chosen():
    model = prices(("< 5", 1), ("[5..9]", 2), ("[9..15]", 3))
    events = [{"weight": 1}, {"weight": 2}, {"weight": 6}, {"weight": 19}]
    for given in (events, iter(events), pyarrow.Table.from_pylist(events)):
        analysis = model.analyze(kinds=["unused"], events=given)
        (table,) = analysis.usage.tables
        assert ([row.events for row in table.rows], table.unmatched) == ([2, 1, 0], 1)
        assert [(it.kind, it.rows) for it in analysis.findings] == [("unused", [3])]
    assert {it.kind for it in model.analyze(kinds="overlap").findings} == {"overlap"}
    with pytest.raises(ValueError, match="the kinds are"):
        model.analyze(kinds=["gaps"])


def test_recorded_examples_pass_until_an_answer_changes(tmp_path):
    model, golden = prices(("< 5", 1), (">= 5", 2)), tmp_path / "golden.jsonl"
    events = [{"weight": 1}, {"weight": 7}]
    golden.write_text(model.record(events))
    assert model.record(pyarrow.Table.from_pylist(events)) == golden.read_text()
    assert model.test(golden).passed == 2
    report = prices(("< 5", 1), (">= 5", 3)).test(golden)
    assert (report.passed, report.junit.count("<failure ")) == (1, 1)
