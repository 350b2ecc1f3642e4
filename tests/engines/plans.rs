//! What the planner promises beyond right answers.

use rowmatch::{Engine, Field, Hit, Kind, Matcher, Scratch, Show, Value, explain};

use crate::agree;

fn input() -> Vec<Field> {
    let fields = [("x", Kind::Int), ("y", Kind::Int), ("s", Kind::String)];
    fields.map(|(name, kind)| Field::new(name, kind)).into()
}

/// Bands of `x` in 50 groups, and a text that is empty on every seventh row.
fn bands(rows: i32, when: &str) -> std::sync::Arc<rowmatch_ir::Ruleset> {
    let columns =
        [("Low", Kind::Int), ("High", Kind::Int), ("Group", Kind::Int), ("Text", Kind::String)];
    let row = |n: i32| {
        let text = (n % 7 != 0).then(|| &*format!("t{}", n % 90).leak());
        vec![(n / 50 * 10).into(), (n / 50 * 10 + 9).into(), (n % 50).into(), text.into()]
    };
    let table: Vec<_> = (0..rows).map(row).collect();
    agree::model(
        &input(),
        &columns.map(|(name, kind)| Field::new(name, kind)),
        &table,
        when,
        Hit::All,
    )
}

fn plan(when: &str) -> String {
    explain(&bands(5000, when), Show::Plan).unwrap()
}

fn assert_same_indexed_plan(spellings: &[&str]) {
    let first = plan(spellings[0]);
    assert!(!first.contains("one by one"), "{first}");
    for spelling in spellings {
        assert_eq!(plan(spelling), first, "{spelling}");
    }
}

#[test]
fn ranges_get_one_plan_however_they_are_spelled() {
    assert_same_indexed_plan(&[
        "#x >= #ROW.Low and #x <= #ROW.High and #y == #ROW.Group",
        "#ROW.Low <= #x && #ROW.High >= #x && #ROW.Group == #y",
        "#y == #ROW.Group and #x <= #ROW.High and #x >= #ROW.Low",
        "#x between {#ROW.Low, #ROW.High} and #y eq #ROW.Group",
        "!(#x < #ROW.Low or #x > #ROW.High or #y != #ROW.Group)",
        "#x < #ROW.Low ? false : #x < #ROW.High + 1 and {#ROW.Group}.contains(#y)",
    ]);
}

#[test]
fn wildcards_get_one_plan_however_they_are_spelled() {
    assert_same_indexed_plan(&[
        "#y == #ROW.Group and (#ROW.Text == null or #s == #ROW.Text)",
        "#y == #ROW.Group and (#s == #ROW.Text or #ROW.Text == null)",
        "#y == #ROW.Group and (#ROW.Text != null ? #s == #ROW.Text : true)",
        "#y == #ROW.Group and !(#ROW.Text != null and #s != #ROW.Text)",
        "#y == #ROW.Group and #s == (#ROW.Text ?: #s)",
        "#y == #ROW.Group and ((#ROW.Text ?: '*') == '*' or #s == #ROW.Text)",
    ]);
}

#[test]
fn a_test_that_can_fail_keeps_the_index_and_its_error() {
    let ruleset = bands(5000, "#x * #ROW.High > 0 and #y == #ROW.Group");
    assert!(explain(&ruleset, Show::Plan).unwrap().contains("grid on y"));
    let matcher = Matcher::new(ruleset, Engine::Compiled).unwrap();
    let event = [Value::Int(3_000_000), Value::Int(99), "".into()];
    let error = matcher.find(&event, &mut Scratch::default()).unwrap_err().to_string();
    assert!(
        error.starts_with("row 3551: `#x * #ROW.High`") && error.contains("overflow"),
        "{error}"
    );
}

#[test]
fn an_event_of_the_wrong_types_fails_alone() {
    let ruleset = bands(100, "#x == #ROW.Low");
    let events = [
        vec![Value::Null, 1.into(), "a".into()],
        vec![0.into(), 1.5.into(), "a".into()],
        vec![10.into(), 1.into(), "a".into()],
    ];
    let (matcher, mut scratch) =
        (Matcher::new(ruleset, Engine::Compiled).unwrap(), Scratch::default());
    let mut message = |event: &[Value]| matcher.find(event, &mut scratch).unwrap_err().to_string();
    assert_eq!(message(&events[0]), "field `x` is required, but is null");
    assert_eq!(message(&events[1]), "field `y` is of type int, but has the double 1.5");
    assert_eq!(message(&[]), "the event has 0 values for the fields x, y, s");
    assert_eq!(matcher.find(&events[2], &mut scratch).unwrap().len(), 50);
}

fn assert_compiles(when: &str) {
    let events: Vec<_> =
        [0, 7, 19_998, i32::MAX].map(|x| vec![x.into(), 3.into(), "t3".into()]).into();
    agree::with_interpreter(&bands(60, when), &[Engine::Compiled], &events, &when[..40]);
}

#[test]
fn flat_chains_of_thousands_are_ordinary() {
    let chain = |count, joint, item: fn(i32) -> String| {
        (0..count).map(item).collect::<Vec<_>>().join(joint)
    };
    assert_compiles(&chain(10_000, " or ", |n| format!("#x == {}", 2 * n)));
    assert_compiles(&chain(1000, " or ", |n| format!("#x == #ROW.Low + {}", 2 * n)));
    assert_compiles(&chain(1000, " and ", |n| format!("#x != #ROW.Low * {n}")));
    assert_compiles(&chain(1000, " or ", |n| format!("#x + {n} == #ROW.Low")));
    assert_compiles(&chain(1000, " or ", |n| format!("#x * #ROW.Low == {n}")));
}

#[test]
fn deep_nesting_takes_neither_exponential_time_nor_the_stack() {
    let nest = |depth, core: &str, wrap: fn(&str) -> String| {
        (0..depth).fold(core.to_owned(), |inner, _| wrap(&inner))
    };
    assert_compiles(&nest(120, "#x > #ROW.Low", |inner| {
        format!("({inner} ? #y > #ROW.Group : #x < #ROW.High)")
    }));
    assert_compiles(
        &(nest(60, "#ROW.Text", |inner| format!("(({inner} + #s) ?: #ROW.Text)")) + " == #s"),
    );
    assert_compiles(&(nest(60, "#x", |inner| format!("({inner} * #ROW.Group + #y)")) + " > 5"));
    assert_compiles(&nest(45, "#x > 3", |inner| {
        format!("(#x + #ROW.Low > 9 and !({inner} or #y == #ROW.Group))")
    }));
}

#[test]
fn nearness_may_come_before_the_key() {
    let (near, key) = ("#NUMERIC.abs(#x - #ROW.Low) < 10", "#y == #ROW.Group");
    let plan = plan(&format!("{near} and {key}"));
    assert!(plan.contains("grid on x") && plan.contains("might overflow"), "{plan}");
}
