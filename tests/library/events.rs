//! Each form of an event gets the same answer.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray};
use chrono::{NaiveDate, TimeZone, Utc};
use rowmatch::stream::{Input, Options, Output, Run};
use rowmatch::{
    BindError, Decimal, Decision, Engine, ErrorKind, Event, EventError, Kind, Model, Scratch, Value,
};
use serde::Serialize;
use serde_json::json;

use crate::{assert_fails, bundle, compiled, example, ids};

#[derive(Event, Serialize)]
struct Customer<'a> {
    visits: u64,
    is_big_spender: bool,
    #[rowmatch(rename = "gender")]
    #[serde(rename = "gender")]
    sex: &'a str,
    age: Option<i64>,
}

const MAN: Customer = Customer { visits: 3, is_big_spender: true, sex: "Male", age: Some(45) };

#[test]
fn every_form_gives_one_answer() {
    let (matcher, scratch) = (example("offers"), &mut Scratch::default());
    let values = [Value::Int(45), "Male".into(), true.into()];
    let expected = ids(matcher.decide(&values, scratch));
    assert_eq!(expected.as_ref().unwrap().len(), 1);
    assert_eq!(ids(matcher.decide(&MAN, scratch)), expected);
    assert_eq!(ids(matcher.decide_serialized(&MAN, scratch)), expected);
    let object = json!({"age": 45, "gender": "Male", "isBigSpender": true, "other": [{}]});
    assert_eq!(ids(matcher.decide_serialized(&object, scratch)), expected);
    assert_eq!(ids(matcher.decide_json(&object.to_string(), scratch)), expected);

    let columns: [(&str, ArrayRef); 3] = [
        ("gender", Arc::new(StringArray::from(vec!["Male", "Male"]))),
        ("is_big_spender", Arc::new(BooleanArray::from(vec![true, true]))),
        ("age", Arc::new(Int64Array::from(vec![None, Some(45)]))),
    ];
    let (batch, mut outcomes) = (RecordBatch::try_from_iter(columns).unwrap(), Vec::new());
    matcher.decide_arrow(&batch, scratch, |_, outcome| outcomes.push(ids(outcome))).unwrap();
    assert_eq!(outcomes, [Err("field `age` is required, but is null".into()), expected]);
}

#[test]
fn the_shared_cases_get_what_the_command_gives() {
    let cases = std::fs::read_dir("tests/cases").unwrap().map(|entry| entry.unwrap().path());
    for case in cases.filter(|path| path.is_dir()) {
        let (model, events) = (case.join("model.toml"), case.join("events.jsonl"));
        let run = |emit: &str| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_rowmatch"));
            command.args(["run", "--engine=interpreter", emit]).args([&model, &events]);
            String::from_utf8(command.output().unwrap().stdout).unwrap()
        };
        let (expected_ids, expected_rows) = (run("--emit=ids"), run("--emit=rows"));
        let model = Model::load(&model).unwrap();
        let (matcher, scratch) = (model.compile().unwrap(), &mut Scratch::default());
        let events = std::fs::read_to_string(&events).unwrap();
        assert_eq!(events.lines().count(), expected_ids.lines().count());
        for ((event, listed), rows) in
            events.lines().zip(expected_ids.lines()).zip(expected_rows.lines())
        {
            let listed: serde_json::Value = serde_json::from_str(listed).unwrap();
            match matcher.decide_json(event, scratch) {
                Ok(decision) if decision.is_default() => assert_eq!(listed, json!(["default"])),
                Ok(decision) => {
                    assert_eq!(json!(Vec::from_iter(decision.ids())), listed, "{event}");
                    assert!(!model.ports().is_empty() || decision.to_json() == rows, "{event}");
                }
                Err(error) => {
                    assert!(listed["error"].as_str().unwrap().ends_with(&error.to_string()))
                }
            }
            let object: serde_json::Value = serde_json::from_str(event).unwrap();
            assert_eq!(
                ids(matcher.decide_serialized(&object, scratch)),
                ids(matcher.decide_json(&object.to_string(), scratch)),
                "{event}"
            );
        }
    }
}

#[test]
fn a_struct_that_does_not_fit_is_a_typed_error() {
    #[derive(Event)]
    struct Misspelt {
        age: i32,
        gendre: String,
    }
    #[derive(Event)]
    struct Generic<T> {
        age: T,
        gender: String,
        is_big_spender: bool,
    }
    #[derive(Event)]
    struct Twice {
        #[rowmatch(rename = "AGE")]
        a: i32,
        #[rowmatch(rename = "Age")]
        b: i32,
    }
    #[derive(Event)]
    struct Empty {}

    let (matcher, scratch) = (example("offers"), &mut Scratch::default());
    assert_fails(matcher.bind::<Misspelt>(), "no field `gender`; did you mean `gendre`?");
    assert_eq!(matcher.bind::<Twice>(), Err(BindError::Ambiguous { field: "age".into() }));
    assert_eq!(matcher.decide(&Empty {}, scratch).unwrap_err().kind(), ErrorKind::Input);
    let wrong = BindError::Type { field: "age".into(), expected: Kind::Int, found: Kind::Double };
    let event = Generic { age: 45.0, gender: "Male".into(), is_big_spender: true };
    assert_eq!(matcher.decide(&event, scratch).unwrap_err().to_string(), wrong.to_string());
    assert_eq!(matcher.bind::<Generic<u8>>(), Ok(()));
    assert_fails(matcher.bind::<Generic<&str>>(), "of type int in the model, but string");
}

#[test]
fn a_value_that_does_not_fit_fails_only_its_event() {
    let (matcher, scratch) = (example("offers"), &mut Scratch::default());
    for (age, why) in [(None, "required"), (Some(1 << 40), "out of the range of int")] {
        assert_fails(matcher.decide(&Customer { age, ..MAN }, scratch), why);
        assert_fails(matcher.decide_serialized(&Customer { age, ..MAN }, scratch), why);
        assert!(matcher.decide(&MAN, scratch).unwrap().is_match());
    }
    assert_fails(matcher.decide(&[Value::Int(45)], scratch), "1 values for the fields");
    assert_fails(
        matcher.decide_serialized(&json!({"age": "45"}), scratch),
        "field `age`: the text",
    );
    assert_fails(matcher.decide_serialized(&json!({"age": 4.5}), scratch), "not a whole number");
    assert_fails(matcher.decide_serialized(&json!({"age": [1]}), scratch), "a sequence does not");
    assert_fails(matcher.decide_serialized(&json!({"AGE": 1, "Age": 2}), scratch), "there twice");
    assert_fails(matcher.decide_serialized(&BTreeMap::from([(1, 2)]), scratch), "keys of a map");
    assert_fails(matcher.decide_serialized(&(), scratch), "not an object");
    assert_fails(matcher.decide_json(r#"{"age": 45"#, scratch), "is not JSON");
}

#[test]
fn json_and_maps_bind_names_and_blame_fields_alike() {
    let text = r##"
        input = { max_age = "int?", lines = "list<{unitPrice: int}>?", a_b = "int?", aB = "int?" }
        match = { table = "t.csv", when = "#max_age == #ROW.Age", columns.Age = "int" }
    "##;
    let (matcher, scratch) = (compiled(text, "Age\n5\n"), &mut Scratch::default());
    let run = |event: &str| {
        let (matcher, mut lines) = (compiled(text, "Age\n5\n"), Vec::new());
        let input = Input::reader("events", std::io::Cursor::new(event.to_owned()));
        let run = Run::new(matcher, input, Output::writer(&mut lines), Options::default());
        let failed = run.unwrap().finish(|_| ()).unwrap().failed;
        (failed == 0).then(|| lines != b"[]\n")
    };
    for (event, expected) in [
        (json!({"maxAge": 5}), Ok(true)),
        (json!({"MAX-AGE": 5, "other": "x"}), Ok(true)),
        (json!({"Max Age": "x", "maxAge": 1, "max_age": 5}), Ok(true)),
        (json!({"max_age": null, "maxage": 5}), Ok(false)),
        (json!({"MaxAge": 5, "maxAge": 5}), Err("max_age")),
        (json!({"maxAge": "5"}), Err("max_age")),
        (json!({"AB": 1, "a_b": 2}), Err("aB")),
        (json!({"lines": [{"unit_price": 1}, {"unit_price": 1.5}]}), Err("lines[1].unitPrice")),
        (json!({"lines": [{}]}), Err("lines[0].unitPrice")),
    ] {
        let seen = |outcome: Result<Decision<'_>, EventError>| outcome.map(Decision::is_match);
        let of_text = seen(matcher.decide_json(&event.to_string(), scratch));
        assert_eq!(of_text, seen(matcher.decide_serialized(&event, scratch)), "{event}");
        assert_eq!(run(&event.to_string()), of_text.as_ref().ok().copied(), "{event}");
        let blamed = of_text.as_ref().copied().map_err(|error| error.field().unwrap());
        assert_eq!(blamed, expected, "{event}");
    }
}

#[test]
fn nested_structs_lists_and_times_are_converted() {
    #[derive(Event, Serialize)]
    struct Line {
        note: &'static str,
        unit_price: f32,
        count: usize,
    }
    #[derive(Event)]
    struct Order {
        lines: Vec<Line>,
        gift: Option<Box<Line>>,
        day: &'static str,
        at: chrono::NaiveDateTime,
    }
    let text = r#"
        timezone = "Europe/Warsaw"
        [input]
        lines = "list<{count: int, unitPrice: decimal}>"
        gift = "{unitPrice: double}?"
        day = "date"
        at = "instant"
        [rules]
        table = "t.csv"
        conditions = ["day"]
        [rules.actions]
        total = { type = "decimal", expressions = true }
        free = { type = "double?", expressions = true }
        when = { type = "instant", expressions = true }
    "#;
    let table = "day,total,free,when\n>= 2025-01-01,lines[1].count * lines[1].unitPrice,gift.unitPrice,at\n";
    let line = |unit_price| Line { note: "", unit_price, count: 3 };
    let at = NaiveDate::from_ymd_opt(2025, 6, 1).unwrap().and_hms_opt(12, 0, 0).unwrap();
    let mut order =
        Order { lines: vec![line(1.0), line(19.99)], gift: None, day: "2025-06-01", at };
    for engine in [Engine::Interpreter, Engine::Compiled] {
        let matcher = bundle(text, table).load().unwrap().compile_with(engine).unwrap();
        let scratch = &mut Scratch::default();
        order.gift = Some(line(0.1).into());
        let values: Vec<_> =
            matcher.decide(&order, scratch).unwrap().first().unwrap().values().collect();
        let instant = Utc.with_ymd_and_hms(2025, 6, 1, 10, 0, 0).unwrap();
        assert_eq!(
            values,
            ["59.97".parse::<Decimal>().unwrap().into(), 0.1.into(), instant.into()]
        );

        order.gift = None;
        let object = json!({"lines": [{"count": 1, "unit_price": 1}, {"unit_price": "19.99", "count": 3}],
            "day": order.day, "at": "2025-06-01T12:00:00"});
        let expected = matcher.decide(&order, scratch).unwrap().to_json();
        assert_eq!(matcher.decide_serialized(&object, scratch).unwrap().to_json(), expected);
    }
}

#[test]
fn one_struct_serves_matchers_whose_fields_are_in_another_order() {
    #[derive(Event)]
    struct Pair {
        a: i32,
        b: i32,
    }
    let scratch = &mut Scratch::default();
    for input in ["a = 'int', b = 'long'", "b = 'int', a = 'int'", "b = 'double', a = 'decimal?'"] {
        let matcher =
            compiled(&format!("input = {{ {input} }}\nfilter.predicates = ['a < 2', 'b < 2']"), "");
        assert_eq!(ids(matcher.decide(&Pair { a: 5, b: 1 }, scratch)), Ok(vec![2]));
    }
}
