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
    assert_eq!(changes(tariff("<", "A;0;9;1"), tariff("<", "A;0;4;1\nA;4;9;1")), NONE);
    assert_eq!(
        changes(tariff("<", "A;0;9;1"), tariff("<", "A;0;12;1")),
        ["changed [1] zone: A kg: [9..12)"]
    );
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

#[test]
fn a_column_is_a_result_unless_the_event_is_tested_against_it() {
    let priced = |rows: &str| {
        let when = "#ROW.Out != null and #ROW.Out > 0 and (#ROW.Max == null or #kg < #ROW.Max)";
        matching("kg = 'int'", "Max = 'int'", when, "", &format!("Max;Out\n9;\n{rows}"))
    };
    let analysis = load(priced("5;10")).diff(&load(priced("5;12")));
    assert_eq!(brief(&analysis), ["changed [2] kg: < 5"]);
    assert!(analysis.to_string().ends_with("tests them: `Max`.\n"), "{analysis}");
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
        let when = "#ROW.From < #DATE.nowAtZone('UTC').toLocalDate";
        load(matching("x = 'int'", "From = 'date'", when, "", &format!("From;Out\n{day};1")))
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
         2  out = 2  ->  out = 3  (first at event 3)\n  1  out = 2  ->  no match  (first at event 2)\n"
    );
}
