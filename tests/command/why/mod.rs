//! `rowmatch why`.

mod properties;

use rowmatch::why::Outcome;
use rowmatch::{Kind, Model, Value};
use serde_json::{Value as Json, json};

use crate::support::{Folder, Ran};

/// A rule table over `x`, `weight` and `region`, whose last column is the action `out`.
fn rules(settings: &str, table: &str) -> Folder {
    let header = table.lines().next().unwrap().split(',');
    let conditions: Vec<&str> =
        header.filter(|it| ["x", "weight", "region"].contains(it)).collect();
    let action = if settings.contains("actions.out") { "" } else { "actions.out = 'int'" };
    let folder = Folder::new();
    folder.write("t.csv", table).write(
        "model.toml",
        format!(
            "input = {{ x = 'int?', weight = 'decimal?', region = 'string?' }}\n\
             [rules]\ntable = 't.csv'\nconditions = {conditions:?}\n{action}\n{settings}"
        ),
    );
    folder
}

fn why(folder: &Folder, event: &str) -> Ran {
    folder.run_with(&["why", "model.toml", event], "")
}

fn why_json(folder: &Folder, event: &str) -> Json {
    folder.run_with(&["why", "model.toml", event, "--json"], "").stdout.parse().unwrap()
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in:\n{text}"));
}

#[test]
fn a_weight_in_a_gap() {
    let table =
        "region,weight,out\nSE,[1..20),1\nNO,[20..50),2\nNO,[1..5),3\nNO,[6..20),4\nDK,> 50,5\n";
    let (folder, event) = (rules("", table), r#"{"region": "NO", "weight": 5.5}"#);
    let expected = "\
No rule fires.

Nearest:
  rule 3 (sheet row 4): out `3`
    fails `[1..5)` in the column weight: weight is 5.5
  rule 4 (sheet row 5): out `4`
    fails `[6..20)` in the column weight: weight is 5.5
  rule 2 (sheet row 3): out `2`
    fails `[20..50)` in the column weight: weight is 5.5
";
    assert_eq!(why(&folder, event).ok(), expected);
    assert_eq!(folder.pipe("why model.toml -", event).ok(), expected);
    let (report, ran) = (why_json(&folder, event), folder.pipe("run model.toml", event).ok());
    assert_eq!(
        [&report["outcome"], &report["results"]],
        [&json!("no_match"), &ran.parse().unwrap()]
    );
    let test = json!({
        "test": "[1..5)", "verdict": "failed", "error": null,
        "cells": [{"column": "weight", "text": "[1..5)"}],
        "values": [{"name": "weight", "value": 5.5}],
    });
    assert_eq!(report["nearest"][0]["tests"][1], test);
    assert_eq!(report["nearest"][0]["sheet_row"], 4);
}

#[test]
fn why_the_winner_wins() {
    let table = "id,priority,x,out\n7,,> 1,10\n8,2,> 2,20\n9,,> 0,30\n";
    let says = |settings: &str, x: i32, phrases: &[&str]| {
        assert_says(&why(&rules(settings, table), &format!("{{\"x\": {x}}}")).ok(), phrases);
    };
    let by_priority =
        "Rule 8 (sheet row 3) comes before rule 7 (sheet row 2) because its priority is 2";
    says("hit = 'first'", 5, &["Rule 8 (sheet row 3) fires.", by_priority, "row 4), outranked"]);
    says("hit = 'first'", 2, &["Rule 7", "higher up in the table", "fails `> 2`"]);
    says("hit = 'first'\nties = 'descending-id'", 2, &["Rule 9 (sheet row 4) fires", "higher id"]);
    let ranked = "hit = 'first'\nactions.out = { type = 'int', rank = [30, 20, 10] }";
    says(ranked, 5, &["Rule 9 (sheet row 4) fires", "`30` ranks above `20` in the column `out`"]);
    says("", 5, &["3 rules fire.", "each gives a result", by_priority]);
    says("hit = 'sum'", 5, &["the sum of each action", "{\"out\":60}"]);
    says("hit = 'count'", 0, &["No rule fires.", "how many rules fire", "{\"out\":0}"]);
    says(
        "default.out = 99",
        0,
        &["the default actions apply", "{\"out\":99}", "Nearest:\n  rule 9"],
    );
    says("effective = 2020-01-01", 1, &["applies from 2020-01-01T00:00:00Z, and the time is"]);
}

#[test]
fn an_event_that_fails() {
    let fails = |settings: &str, table: &str, event: &str, phrases: &[&str]| {
        assert_says(&why(&rules(settings, table), event).fails(1, &[]), phrases);
    };
    let (overlapping, event) = ("x,out\n> 1,1\n> 2,2\n", r#"{"x": 5, "weight": 0}"#);
    fails("hit = 'unique'", overlapping, event, &["rules 1 and 2 fire", "row 3), in conflict"]);
    fails("hit = 'any'", overlapping, event, &["different actions", "row 2), in conflict"]);
    fails("effective = 2999-01-01", overlapping, event, &["not effective until", "applies from"]);
    fails("", overlapping, r#"{"x": "5"}"#, &["The event fails: field `x`"]);
    let cell =
        "cannot evaluate `> 10 / weight` in the column x (division by zero): x is 5, weight is 0";
    fails("", "x,out\n> 9,1\n> 10 / weight,2\n", event, &["Failing:\n  rule 2", cell]);
    let calculates = "hit = 'first'\nactions.out = { type = 'int', expressions = true }";
    let action = "cannot evaluate `7 % (x - 5)` in the column out (division by zero): x is 5";
    fails(
        calculates,
        "x,out\n5,7 % (x - 5)\n> 1 / weight,2\n",
        event,
        &["Failing:\n  rule 1", action],
    );
}

#[test]
fn what_is_no_event() {
    let folder = rules("", "x,out\n1,1\n");
    why(&folder, "events.json").fails(2, &["is not JSON", "in quotes"]);
    why(&folder, "[1]").fails(2, &["is not a JSON object"]);
    assert_says(&why(&folder, r#"{"wieght": 1}"#).ok(), &["`wieght`; did you mean `weight`?"]);
}

#[test]
fn conditions_as_people_write_them() {
    let when = "(#ROW.Max == null or #age <= #ROW.Max)
        and (#ROW.City != null ? #input.home.city == #ROW.City : true)
        and (#vip or #spend * 12 >= #ROW.Spend and #tags.contains('sms'))
        and #nick != null and #nick.length > #LEAST
        and (#vip ? true : #age > #ROW.Min)";
    let folder = Folder::new();
    folder.write("t.csv", "Offers\n\nMin,Max,City,Spend,Plan\n18,,Oslo,1200,A\n80,65,,0,B\n").write(
        "model.toml",
        format!(
            "constants.LEAST = 2\n[input]\nage = 'int'\nvip = 'bool'\nspend = 'int'\nnick = 'string?'\n\
             tags = 'list<string>'\nhome = '{{city: string, zip: int}}'\n\
             [match]\ntable = 't.csv'\nwhen = \"\"\"{when}\"\"\"\n\
             columns = {{ Min = 'int', Max = 'int', City = 'string', Spend = 'int', Plan = 'string' }}"
        ),
    );
    let event =
        r#"{"age": 70, "vip": false, "spend": 50, "tags": [], "home": {"city": "oslo", "zip": 1}}"#;
    insta::assert_snapshot!(why(&folder, event).ok());
}

#[test]
fn filters() {
    let folder = Folder::new();
    let model = |non_matching: bool| {
        format!(
            "input = {{ q = 'int', price = 'double?' }}\n[filter]\nnon_matching = {non_matching}\n\
             predicates = ['q >= 100 and not (price < 5.0)', 'q in [1, 2] or price > 500.0', '10 % q == 0']"
        )
    };
    folder.write("model.toml", model(false));
    insta::assert_snapshot!(why(&folder, r#"{"q": 120}"#).ok());
    assert_says(&why(&folder, r#"{"q": 2}"#).ok(), &["by port 2.", "first picks", "3, outranked"]);
    assert_says(&why(&folder, r#"{"q": 0}"#).fails(1, &[]), &["cannot evaluate `10 % q == 0`"]);
    folder.write("model.toml", model(true));
    assert_says(&why(&folder, r#"{"q": 7}"#).ok(), &["by port 4.", "takes the rest", "q is 7"]);
}

#[test]
fn nearness_of_text_and_times() {
    let nearest = |kind: Kind, cells: &[Value<'_>], value: Value<'_>| {
        let builder = Model::builder("#x == #ROW.X").input("x", kind.clone()).column("X", kind);
        let why = builder.rows(cells.iter().map(|&it| [it])).build().unwrap().why(&[value], None);
        why.nearest.iter().map(|row| row.name.id).collect::<Vec<_>>()
    };
    let words = ["silver", "bold", "basic", "Gold "].map(Value::from);
    assert_eq!(nearest(Kind::String, &words, "gold".into())[..2], [4, 2]);
    let day = |text: &str| Value::from(text.parse::<chrono::NaiveDate>().unwrap());
    let days = ["2020-01-01", "2025-03-05", "2025-02-27"].map(day);
    assert_eq!(nearest(Kind::Date, &days, day("2025-03-01")), [3, 2, 1]);
    assert_eq!(nearest(Kind::Int, &[17, 4, -10].map(Value::from), 10.into()), [2, 1, 3]);
}

#[test]
fn patterns_in_a_long_table() {
    let builder = Model::builder("#n == #ROW.N and #s matches #ROW.P").input("n", Kind::Int);
    let builder = builder.input("s", Kind::String).column("N", Kind::Int).column("P", Kind::String);
    let rows = (1..=3000).map(|n| [n.into(), if n == 2500 { "a+" } else { "b+" }.into()]);
    let why = builder.rows(rows).build().unwrap().why(&[2600.into(), "aa".into()], None);
    assert_eq!(Vec::from_iter(why.nearest.iter().map(|row| row.name.id)), [2500, 2600, 2599]);
}

#[test]
fn long_and_deep_conditions() {
    let explain = |condition: String| {
        let builder = Model::builder(condition).input("x", Kind::Int).column("N", Kind::Int);
        builder.row([Value::Int(1)]).build().unwrap().why(&[Value::Int(20_000)], None)
    };
    let flat = explain((0..10_000).map(|n| format!("#x == {n}")).collect::<Vec<_>>().join(" or "));
    assert_eq!(flat.nearest[0].tests[0].alternatives[4][0].test, "#x == 9999");
    assert!(flat.to_string().len() < 1000);
    let deep = format!("{}#x == 1{}", "(#x < 0 or (#x > 0 and ".repeat(60), "))".repeat(60));
    let choices = format!("{}#x == 1", "#x < 0 ? true : ".repeat(250));
    for why in [deep, choices].map(explain) {
        assert_eq!(why.outcome, Outcome::NoMatch);
        assert_says(&why.to_string(), &["fails `#x == 1`"]);
    }
}
