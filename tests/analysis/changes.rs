//! What `diff` says of small changes.

use rowmatch::Bundle;
use rowmatch::analyze::Replay;

use crate::support::{brief, bundle, changes, example, filter, ids, load, matching, rules};

const NONE: [&str; 0] = [];

fn bands(keys: &str, rows: &str) -> Bundle {
    rules("zone = 'string', kg = 'double'", keys, &format!("zone;kg;out\n{rows}"))
}

fn tariff(when: &str, rows: &str) -> Bundle {
    let columns = "Zone = 'string', Low = 'double', High = 'double'";
    let when = format!("#zone == #ROW.Zone and #kg >= #ROW.Low and #kg {when} #ROW.High");
    matching(
        "zone = 'string', kg = 'double'",
        columns,
        &when,
        "",
        &format!("Zone;Low;High;Out\n{rows}"),
    )
}

#[test]
fn one_price_is_one_region() {
    let old = load(bands("", "A;[0..5);10\nA;[5..9);20\nB;[0..3);30\nB;[3..9);40"));
    let analysis = old.diff(&load(bands("", "A;[0..5);10\nA;[5..9);25\nB;[0..3);30\nB;[3..9);40")));
    assert_eq!(
        serde_json::to_string(&analysis.findings).unwrap(),
        r#"[{"kind":"changed","rows":[2],"example":{"zone":"A","kg":5.0},"severity":"warning","message":"`out` goes from 20 to 25 (rule 2)","sheet_rows":[3],"region":{"zone":"A","kg":"[5..9)"},"old_rows":[2],"before":[{"out":20}],"after":[{"out":25}]}]"#
    );
}

#[test]
fn order_counts_only_where_rows_overlap() {
    for keys in ["hit = 'all'", "hit = 'first'"] {
        assert_eq!(changes(bands(keys, "A;*;1\nB;*;2"), bands(keys, "B;*;2\nA;*;1")), NONE);
        let swapped = changes(bands(keys, "A;*;1\n*;> 5;2"), bands(keys, "*;> 5;2\nA;*;1"));
        assert!(matches!(&swapped[..], [only] if only.ends_with("zone: A kg: > 5")), "{swapped:?}");
    }
    let sum = "hit = 'sum'";
    assert_eq!(changes(bands(sum, "A;*;1\n*;> 5;2"), bands(sum, "*;> 5;2\nA;*;1")), NONE);
}

#[test]
fn results_count_and_not_the_rows_behind_them() {
    assert_eq!(changes(bands("", "A;[0..9);1"), bands("", "A;[0..4);1\nA;[4..9);1")), NONE);
    assert_eq!(
        changes(tariff("<", "A;0;9;1"), tariff("<=", "A;0;9;1")),
        ["changed [1] zone: A kg: 9"]
    );
    assert_eq!(changes(bands("hit = 'sum'", "A;*;1\nA;*;2"), bands("hit = 'sum'", "A;*;3")), NONE);
    assert_eq!(
        changes(bands("hit = 'first'", "A;*;1\n*;*;2"), bands("default.out = 2", "A;*;1")),
        NONE
    );
}

#[test]
fn a_hit_policy_changes_the_events_that_match_twice() {
    let rows = "A;<= 5;1\nA;>= 5;2";
    let analysis = load(bands("hit = 'first'", rows)).diff(&load(bands("hit = 'unique'", rows)));
    let [finding] = &analysis.findings[..] else { panic!("{analysis}") };
    assert_eq!(example(finding), r#"{"zone":"A","kg":5.0}"#);
    assert!(finding.message.starts_with("events now fail"), "{finding}");
}

#[test]
fn inputs_may_differ() {
    let old = || rules("x = 'int'", "", "x;out\n> 0;1");
    let with_field = rules("vip = 'bool', x = 'int'", "", "x;vip;out\n> 0;false;1");
    assert_eq!(changes(old(), with_field), ["changed vip: null", "changed [1] x: >= 1 vip: true"]);
    assert_eq!(changes(old(), rules("x = 'int?'", "", "x;out\n> 0;1")), ["changed x: null"]);
    let limited = rules("x = { type = 'int', range = '<= 9' }", "", "x;out\n> 0;1");
    assert_eq!(changes(old(), limited), ["changed [1] x: >= 10"]);
    assert_eq!(
        changes(old(), rules("x = 'double'", "", "x;out\n> 1.5;1")),
        ["changed [1] x: 1", "unknown"]
    );
}

#[test]
fn a_required_field_fails_the_events_without_it() {
    let with = |more: &str| load(rules(&format!("x = 'int'{more}"), "", "x;out\n> 0;1"));
    let (plain, strict) = (with(""), with(", to = '{city: string}'"));
    let [finding] = &plain.diff(&strict).findings[..] else { panic!() };
    assert_eq!(finding.message, "`to` is now required, so events without it now fail");
    assert_eq!(ids(&plain, example(finding)), Ok(vec![1]));
    assert!(ids(&strict, example(finding)).is_err());
    assert_eq!(brief(&strict.diff(&plain)), ["changed to: null"]);
    let longer = with(", to = '{city: string, zip: int}'");
    assert_eq!(brief(&strict.diff(&longer)), ["changed to.zip: null"]);
    assert_eq!(brief(&plain.diff(&with(", vip = 'bool?'"))), NONE);
}

#[test]
fn another_time_zone_is_not_no_change() {
    let table = || rules("at = 'instant'", "", "at;out\n< 2025-01-01T00:00Z;1");
    let mut moved = table();
    moved.set_text(format!("timezone = 'Asia/Tokyo'\n{}", moved.text()));
    assert_eq!(changes(table(), moved), ["unknown"]);
}

fn messages(old: Bundle, new: Bundle) -> Vec<String> {
    load(old).diff(&load(new)).findings.into_iter().map(|finding| finding.message).collect()
}

#[test]
fn a_column_that_the_condition_tests_is_a_result_too() {
    let offer = |price| {
        let input = "budget = { type = 'int', range = '>= 50' }";
        matching(
            input,
            "Price = 'int'",
            "#ROW.Price <= #budget",
            "",
            &format!("Price;Out\n{price};1"),
        )
    };
    assert_eq!(messages(offer(10), offer(15)), ["`Price` goes from 10 to 15 (row 1)"]);
    assert_eq!(
        messages(tariff("<", "A;0;9;1"), tariff("<", "A;0;12;1")),
        ["`High` goes from 9.0 to 12.0 (row 1)", "events now match (new row 1)"]
    );
    let mut replay = Replay::new(&load(offer(10)), &load(offer(15)));
    assert!(replay.add_json(r#"{"budget": 60}"#));
}

#[test]
fn another_period_is_a_change() {
    assert_eq!(
        messages(bands("", "A;*;1"), bands("expires = 2999-01-01", "A;*;1")),
        ["the table applied at any time, and now applies until 2999-01-01T00:00:00Z"]
    );
    let since = || bands("effective = 2020-01-01", "A;*;1");
    assert_eq!(changes(since(), bands("effective = 2021-01-01", "A;*;1")), ["changed"]);
    assert_eq!(changes(since(), since()), NONE);
}

/// `bundle` with one piece of its model's text replaced.
fn edited(mut bundle: Bundle, old: &str, new: &str) -> Bundle {
    assert!(bundle.text().contains(old));
    bundle.set_text(bundle.text().replace(old, new));
    bundle
}

#[test]
fn another_type_of_result_is_a_change() {
    let table = || bands("", "A;*;1");
    assert_eq!(
        messages(table(), edited(table(), "out = 'int'", "out = 'double'")),
        ["the type of the result `out` goes from int to double"]
    );
}

#[test]
fn a_renamed_total_changes_the_events_that_match_nothing_too() {
    let table = || rules("x = 'int'", "hit = 'sum'", "x;out\n> 0;1");
    let renamed = edited(table(), "out = 'int'", "total = { type = 'int', column = 'out' }");
    assert_eq!(changes(table(), renamed), ["changed x: <= 0", "changed [1] x: >= 1"]);
}

#[test]
fn ids_count_where_the_table_gives_them() {
    let table = |rows| rules("x = 'int'", "", &format!("id;x;out\n{rows}"));
    let old = || table("10;1;1\n20;2;2");
    assert_eq!(messages(old(), table("10;1;1\n21;2;2")), ["rule 20 is now rule 21"]);
    assert_eq!(changes(old(), table("20;2;2\n10;1;1")), NONE);
    let report = |old, new| load(bands("", old)).diff(&load(bands("", new))).to_string();
    assert!(report("A;*;1\nB;*;2", "B;*;2\nA;*;1").ends_with("`--emit ids` can differ.\n"));
    assert_eq!(report("A;*;1", "A;*;1"), "No change: every event gets the same results.\n");
}

#[test]
fn defaults_and_constants_count() {
    let with_default = |out| rules("x = 'int'", &format!("default.out = {out}"), "x;out\n> 0;1");
    assert_eq!(changes(with_default(5), with_default(6)), ["changed x: <= 0"]);
    let limited = |top| rules("x = 'int'", &format!("[constants]\ntop = {top}"), "x;out\n> top;1");
    assert_eq!(changes(limited(5), limited(7)), ["changed [1] x: [6..7]"]);
}

#[test]
fn a_time_zone_counts_for_instants_at_any_depth() {
    let table = || rules("x = 'int', stops = 'list<{at: instant}>'", "", "x;out\n*;1");
    let moved = edited(table(), "input =", "timezone = 'Asia/Tokyo'\ninput =");
    assert_eq!(changes(table(), moved), ["unknown"]);
}

#[test]
fn a_total_is_stated_only_for_the_events_that_have_it() {
    let points = |others: &str, gold| {
        let table = format!("age;tier;out\n{others}*;gold;{gold}");
        rules("age = 'int', tier = 'string'", "hit = 'sum'", &table)
    };
    assert_eq!(
        messages(points("< 18;*;100\n", 10), points("< 18;*;100\n", 11)),
        ["`out` goes from 110 to 111 (rule 2)", "`out` goes from 10 to 11 (rule 2)"]
    );
    let many: String = (0..20).map(|age| format!("< {age};*;100\n")).collect();
    let analysis = load(points(&many, 10)).diff(&load(points(&many, 11)));
    let [finding] = &analysis.findings[..] else { panic!("{analysis}") };
    assert!(finding.is_partial && finding.message.starts_with("the totals of all"), "{finding}");
}

#[test]
fn a_new_row_among_others_is_not_said_to_be_the_first_match() {
    let table = |more| rules("x = 'int'", "", &format!("x;out\n> 5;1{more}"));
    assert_eq!(messages(table(""), table("\n> 0;2")), ["the results gain out = 2 (new rule 2)"]);
}

#[test]
fn the_order_of_a_sum_of_doubles_counts() {
    let sum = |rows| edited(bands("hit = 'sum'", rows), "out = 'int'", "out = 'double'");
    assert_eq!(
        messages(sum("*;*;0.1\n*;*;0.2\nA;*;0.3"), sum("A;*;0.3\n*;*;0.2\n*;*;0.1")).len(),
        1
    );
    assert_eq!(changes(sum("*;*;0.1\nA;*;0.2"), sum("A;*;0.2\n*;*;0.1")), NONE);
}

#[test]
fn a_calculation_that_may_fail_elsewhere_is_not_no_change() {
    let shifted = |by: i32| filter("x = 'int'", &[&format!("x + {by} > {by}")], "");
    assert!(!load(shifted(1)).diff(&load(shifted(1000))).is_success());
}

#[test]
fn results_are_compared_field_by_field_and_by_value() {
    let giving = |actions: &str, table: &str| {
        let rules = "table = 't.csv', conditions = ['x']";
        let model = format!("input.x = 'int'\nrules = {{ {rules}, actions = {{ {actions} }} }}");
        load(bundle(&model, table))
    };
    let old = giving("a = 'list<decimal>'", "x,a\n*,[1.0]");
    assert!(old.diff(&giving("a = 'list<decimal>'", "x,a\n*,[1.00]")).findings.is_empty());
    let wider = old.diff(&giving("a = 'list<decimal>', b = 'int'", "x,a,b\n*,[1.0],3"));
    assert_eq!(wider.findings[0].message, "`b` is added, with 3 (rule 1)");
}

#[test]
fn a_change_names_no_row_that_is_hidden_there() {
    let ladder =
        |top| rules("x = 'int'", "hit = 'first'", &format!("x;out\n> 9;{top}\n> 5;2\n*;1"));
    let [finding] = &load(ladder(1)).diff(&load(ladder(2))).findings[..] else { panic!() };
    assert_eq!(finding.message, "`out` goes from 1 to 2 (rule 1)");
}

#[test]
fn events_are_replayed_as_of_a_time() {
    let from = |day: &str| {
        let when = format!("#ROW.Out > 0 and #DATE.nowAtZone('UTC').toLocalDate > '{day}'");
        load(matching("x = 'int'", "Name = 'string'", &when, "", "Name;Out\na;1"))
    };
    let mut replay = Replay::new(&from("2001-01-01"), &from("2003-01-01"));
    assert!(!replay.add_json(r#"{"x": 1}"#));
    replay.set_as_of(["2002-01-01T00:00:00Z".parse().ok(); 2]);
    assert!(replay.add_json(r#"{"x": 1}"#));
}

#[test]
fn formulas_are_compared_as_written_or_by_example() {
    let fee = |cell: &str| {
        let model = "input.x = 'double'\n[rules]\ntable = 't.csv'\nconditions = ['x']\n\
                     actions.fee = { type = 'double', expressions = true }";
        bundle(model, &format!("x,fee\n< 0,0\n>= 0,{cell}"))
    };
    assert_eq!(changes(fee("x * 2"), fee("x  *  2")), NONE);
    assert_eq!(changes(fee("x * 2"), fee("x * 3")), ["changed [2] x: >= 0"]);
    assert_eq!(changes(fee("x * 2"), fee("x + x")), ["unknown [2] x: >= 0"]);
}

#[test]
fn a_row_that_cannot_be_analysed_matters_only_if_it_is_edited() {
    let words = |rows: &str| {
        matching(
            "text = 'string'",
            "Word = 'string'",
            "#text.contains(#ROW.Word)",
            "",
            &format!("Word;Out\n{rows}"),
        )
    };
    assert_eq!(changes(words("loan;1\ncasino;2"), words("loan;1\ncasino;2")), NONE);
    let analysis = load(words("loan;1\ncasino;2")).diff(&load(words("loan;1\ncasino;3")));
    let [finding] = &analysis.findings[..] else { panic!("{analysis}") };
    assert!(
        finding.is_partial && finding.rows == [2] && example(finding).contains("casino"),
        "{finding}"
    );
}

#[test]
fn filters_are_compared_by_the_names_of_their_ports() {
    let old = || filter("q = 'int'", &["q < 10", "q > 100"], "ports = ['small', 'big']");
    assert_eq!(
        changes(old(), filter("q = 'int'", &["q > 100", "q <= 9"], "ports = ['big', 'small']")),
        NONE
    );
    let lowered = filter("q = 'int'", &["q < 10", "q > 50"], "ports = ['small', 'big']");
    assert_eq!(changes(old(), lowered), ["changed [2] q: [51..100]"]);
}

#[test]
fn real_events_are_counted_by_how_they_change() {
    let mut replay =
        Replay::new(&load(bands("", "A;*;1\nB;*;2")), &load(bands("", "A;*;1\nB;< 5;3")));
    for (zone, kg) in [("A", 1), ("B", 9), ("B", 1), ("B", 2), ("C", 1)] {
        replay.add_json(&format!(r#"{{"zone": "{zone}", "kg": {kg}}}"#));
    }
    assert!(!replay.add_json("{}"));
    assert_eq!(
        replay.finish().to_string(),
        "Events that change: 3 of 6 (50.00%); 1 more fail in both models, first at event 6: \
         field `zone`: a value is required (the type `string?` would allow none)\n  \
         2  out = 2  ->  out = 3  (first at event 3)\n  1  out = 2  ->  no match  (first at event 2)

Totals, over the events that both models decide:
                   before  after  change           up  down  gained  lost
  out                   7      7       0   +0.00%   2     0       0     1
    like for like       5      7      +2  +40.00%   2     0       0     0

The largest moves of out:
           before  after  change  event
  event 3       2      3      +1  {\"zone\":\"B\",\"kg\":1.0}
  event 4       2      3      +1  {\"zone\":\"B\",\"kg\":2.0}
"
    );
}

#[test]
fn events_beyond_the_listed_kinds_of_change_are_accounted_for() {
    let fee = |formula: &str| {
        let table = rules("x = 'int'", "", &format!("x;out\n*;{formula}"));
        load(edited(table, "out = 'int'", "out = { type = 'int', expressions = true }"))
    };
    let mut replay = Replay::new(&fee("x"), &fee("x + 1"));
    (0..10_003).for_each(|x| _ = replay.add_json(&format!(r#"{{"x": {x}}}"#)));
    assert!(replay.finish().to_string().contains(" 3  change in further ways, too many to list\n"));
}
