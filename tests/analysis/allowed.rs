//! Allowed values in `[input]`.

use rowmatch::{Batch, Bundle, Engine, Model, Scratch, Value};

use crate::support::{bundle, filter, ids, load, matching, rules};

const INPUT: &str = "tier = { type = 'string?', values = ['basic', 'silver', 'gold'] }, \
                     load = { type = 'double', range = '(0..70]' }";

#[track_caller]
fn refused(mut bundle: Bundle, phrases: &[&str]) {
    let report = bundle.load().unwrap_err().to_string();
    phrases
        .iter()
        .for_each(|phrase| assert!(report.contains(phrase), "no `{phrase}` in:\n{report}"));
}

#[test]
fn a_test_for_a_value_that_is_not_allowed_is_refused() {
    let hint = "did you mean `basic`?";
    for cell in ["basci", "gold, basci", "!= basci", "not(basci)"] {
        refused(
            rules(INPUT, "", &format!("tier;out\ngold;1\n{cell};2")),
            &["row 3, column `tier`", hint],
        );
    }
    refused(rules(INPUT, "", "load;out\n80;1"), &["must be in (0..70]"]);
    refused(filter(INPUT, &["tier == 'basci'"], ""), &[hint]);
    refused(filter(INPUT, &["tier in ['gold', 'basci']"], ""), &[hint]);
    let when = "#ROW.Tier == '*' or #tier == #ROW.Tier";
    let table = |cell: &str| {
        matching(INPUT, "Tier = 'string'", when, "", &format!("Tier;Out\n*;1\n{cell};2"))
    };
    refused(table("basci"), &["row 3, column `Tier`", hint]);
    load(table("basic"));
    load(rules(INPUT, "", "load;out\n< 100;1"));
}

#[test]
fn a_limit_must_make_sense() {
    let of = |field: &str| filter(&format!("x = {{ {field} }}"), &["true"], "");
    refused(of("type = 'int', range = '1 to 5'"), &["is not a range"]);
    refused(of("type = 'int', range = '[5..1]'"), &["has no values"]);
    refused(of("type = 'int', range = '[1..x]'"), &["`x` is not an int"]);
    refused(of("type = 'int', values = []"), &["is empty"]);
    refused(of("type = 'int', values = ['a']"), &["is not an int"]);
    refused(of("type = 'int', min = 0"), &["unknown key `min`", "`range`"]);
    refused(of("type = 'list<int>', values = [1]"), &["no allowed values of its own"]);
    let record = load(of("type = 'string', range = 'int', values = 'list<int>'"));
    assert_eq!(record.input()[0].ty.to_string(), "{type: string, range: int, values: list<int>}");
}

#[test]
fn an_event_outside_them_fails_in_every_engine_and_batch() {
    let models = [
        rules(INPUT, "hit = 'first'", "tier;out\n*;1"),
        matching(INPUT, "Low = 'double'", "#load > #ROW.Low", "", "Low;Out\n5;1\n9;2"),
        matching(INPUT, "Low = 'double'", "#load > #ROW.Low", "", "Low;Out\n"),
        filter(INPUT, &["load > 5.0", "load > 1.0"], "non_matching = true"),
    ];
    let tiers =
        ["gold".into(), Value::Null, "Gold".into(), "basic".into(), "basic".into()].repeat(40);
    let loads = [70.0, 0.5, 6.0, 0.0, f64::NAN].map(Value::Double).repeat(40);
    let batch = Batch::new(200, vec![tiers[..].into(), loads[..].into()]).unwrap();
    let expected = [
        None,
        None,
        Some("field `tier` is 'Gold', but must be one of `basic`, `silver`, `gold`".to_owned()),
        Some("field `load` is 0.0, but must be in (0..70]".to_owned()),
        Some("field `load` is NaN, but must be in (0..70]".to_owned()),
    ];
    for model in models.map(load) {
        for engine in [Engine::Interpreter, Engine::Scan, Engine::Compiled, Engine::Random(1)] {
            let (matcher, scratch) = (model.compile_with(engine).unwrap(), &mut Scratch::default());
            for at in 0..5 {
                let error = matcher.decide(&[tiers[at], loads[at]], scratch).err();
                assert_eq!(error.map(|error| error.to_string()), expected[at]);
            }
            matcher.decide_batch(&batch, scratch, |at, outcome| {
                assert_eq!(outcome.err().map(|error| error.to_string()), expected[at % 5]);
            });
            assert_eq!(matcher.route(&batch, scratch).errors().len(), 120);
        }
    }
}

#[test]
fn nested_fields_and_flows_have_them_too() {
    let input = "[input.to]\ncountry = { type = 'string', values = ['NO'] }\n";
    let model = load(bundle(&format!("{input}[filter]\npredicates = ['true']"), ""));
    assert_eq!(ids(&model, r#"{"to": {"country": "NO"}}"#), Ok(vec![1]));
    assert_eq!(
        ids(&model, r#"{"to": {"country": "SE"}}"#).unwrap_err(),
        "field `to.country` is 'SE', but must be `NO`"
    );
    let flow = Model::parse(&format!("{input}[outputs]\nAll = 'input'"), "flow.toml").unwrap();
    let (matcher, scratch) = (flow.compile().unwrap(), &mut Scratch::default());
    assert!(matcher.decide(&[Value::Record(&["NO".into()])], scratch).is_ok());
    assert!(matcher.decide(&[Value::Record(&["SE".into()])], scratch).is_err());
}
