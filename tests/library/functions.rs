//! Functions of the host, on every engine.

use std::sync::atomic::{AtomicU32, Ordering};

use chrono::{Datelike, NaiveDate};
use rowmatch::{Batch, Bundle, Engine, EventError, FaultKind, Kind, Model, Scratch, Value};

use crate::{assert_fails, bundle, ids};

fn with_functions(bundle: Bundle) -> Bundle {
    let risks = [("NO", 1), ("PL", 2)];
    bundle
        .function("risk", move |code: &str| {
            assert!(code != "boom", "cannot rate {code}");
            let found = risks.iter().find(|(known, _)| *known == code);
            found.map(|(_, risk)| *risk).ok_or(format!("no country {code}"))
        })
        .function("label", |code: Option<&str>, risk: i64| {
            format!("{}-{risk}", code.unwrap_or("none"))
        })
        .function("words", |text: String| Vec::from_iter(text.split(' ').map(String::from)))
        .function("longest", |words: Vec<&str>| words.iter().map(|word| word.len() as i32).max())
        .function("month", |day: NaiveDate| day.month() as i32)
        .function("twice", |n: i32| n * 2)
}

/// The results of each code, which every engine gives alike, singly and in a batch.
fn outcomes(model: &Model, codes: &[Option<&str>]) -> Vec<String> {
    let codes: Vec<Value<'_>> = codes.iter().map(|&code| code.into()).collect();
    let show = |outcome: Result<rowmatch::Decision<'_>, EventError>| {
        outcome.map_or_else(|error| error.to_string(), |decision| decision.to_json())
    };
    let (scratch, mut all) = (&mut Scratch::default(), Vec::<Vec<String>>::new());
    for engine in [Engine::Interpreter, Engine::Scan, Engine::Compiled] {
        let (matcher, mut batched) = (model.compile_with(engine).unwrap(), Vec::new());
        all.push(codes.iter().map(|&code| show(matcher.decide(&[code], scratch))).collect());
        let batch = Batch::new(codes.len(), vec![codes[..].into()]).unwrap();
        matcher.decide_batch(&batch, scratch, |_, outcome| batched.push(show(outcome)));
        all.push(batched);
    }
    all.dedup();
    assert_eq!(all.len(), 1, "{all:#?}");
    all.remove(0)
}

fn match_table(when: &str) -> Result<Model, rowmatch::ModelError> {
    let text = format!(
        "input.code = 'string?'\nmatch = {{ table = 't.csv', when = \"{when}\", columns.N = 'int' }}"
    );
    with_functions(bundle(&text, "N\n1\n2\n")).load()
}

#[test]
fn an_error_or_a_panic_fails_only_its_event() {
    let model = match_table("#HOST.risk(#code) == #ROW.N").unwrap();
    let found = outcomes(&model, &[Some("PL"), Some("XX"), Some("boom"), None, Some("NO")]);
    assert_eq!([&found[0], &found[4]], [r#"[{"N":2}]"#, r#"[{"N":1}]"#]);
    assert!(found[1].ends_with("`#HOST.risk(#code)`: no country XX"), "{found:#?}");
    assert!(
        found[2].ends_with("the function panicked: cannot rate boom") && found[3].contains("null")
    );
    let error = model.compile().unwrap().find(&["XX".into()], &mut Scratch::default()).unwrap_err();
    assert!(error.fault().unwrap().kind() == FaultKind::Host);
}

#[test]
fn functions_take_cells_lists_nulls_and_times() {
    for (when, code) in [
        ("#HOST.label(#code, #ROW.N) == 'none-2'", None),
        ("#HOST.longest(#HOST.words(#code)) == #HOST.twice(#ROW.N)", Some("a four b")),
        ("#HOST.month('2025-02-03') == #ROW.N", None),
    ] {
        assert_eq!(outcomes(&match_table(when).unwrap(), &[code]), [r#"[{"N":2}]"#], "{when}");
    }
}

#[test]
fn rule_tables_and_filters_call_them_by_name() {
    let text = r#"
        input.code = "string?"
        rules = { table = "t.csv", conditions = ["risk(code)"], actions.tag = { type = "string", expressions = true } }
    "#;
    let rules = with_functions(bundle(
        text,
        "risk(code),tag\n>= twice(1),\"label(code, 7)\"\nnull,\"label(code, 0)\"\n",
    ))
    .load()
    .unwrap();
    let found = outcomes(&rules, &[Some("PL"), Some("NO"), None, Some("boom")]);
    assert_eq!(found[..3], [r#"[{"tag":"PL-7"}]"#, "[]", r#"[{"tag":"none-0"}]"#]);
    assert!(found[3].contains("panicked"));

    let text = "input.code = 'string?'\nfilter.predicates = ['risk(code) > 1', 'true']";
    let found = outcomes(
        &with_functions(bundle(text, "")).load().unwrap(),
        &[Some("PL"), None, Some("XX")],
    );
    assert_eq!(
        found,
        [r#"[{"port":"1"}]"#, r#"[{"port":"2"}]"#, "predicate 1: `risk(code)`: no country XX"]
    );
}

#[test]
fn a_wrong_call_is_refused_when_the_model_loads() {
    assert_fails(match_table("#HOST.risc(#code) == 1"), "did you mean `risk`?");
    assert_fails(match_table("#HOST.risk(#ROW.N) == 1"), "string");
    assert_fails(match_table("#HOST.risk('XX') == 1"), "no country XX");
    assert_fails(match_table("#HOST.twice(T(java.math.BigDecimal).valueOf(2.5)) == 1"), "decimal");
    assert_fails(Model::builder("#HOST.risk('NO') == 1").build(), "a program that registers it");
}

#[test]
fn a_function_that_fails_now_and_then_gives_an_answer_or_an_error() {
    let calls = AtomicU32::new(0);
    let model = Model::builder("#HOST.same(#x) == #ROW.N")
        .function("same", move |x: i32| match calls.fetch_add(1, Ordering::Relaxed) % 5 {
            0 => Err("busy"),
            _ => Ok(x),
        })
        .input("x", Kind::Int)
        .column("N", Kind::Int)
        .rows([[Value::Int(7)], [Value::Int(8)]]);
    let (matcher, scratch) = (model.build().unwrap().compile().unwrap(), &mut Scratch::default());
    let is_right = |outcome: &Result<Vec<i64>, String>| match outcome {
        Ok(rows) => rows == &[2],
        Err(why) => why.ends_with("busy"),
    };
    let events = [8; 200];
    let batch = Batch::new(events.len(), vec![events[..].into()]).unwrap();
    assert!(events.iter().all(|&x| is_right(&ids(matcher.decide(&[Value::Int(x)], scratch)))));
    matcher.decide_batch(&batch, scratch, |_, outcome| assert!(is_right(&ids(outcome))));
    let ports = matcher.route(&batch, scratch);
    let routed: u32 = ports.bitmap(2).iter().map(|word| word.count_ones()).sum();
    assert_eq!(routed as usize + ports.errors().len(), events.len());
}
