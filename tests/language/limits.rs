//! Large and deep expressions work or are refused, on the 2 MB stack of a test thread.

use rowmatch::check::{self, Scope};
use serde_json::{Value as Json, json};

use crate::case::{Case, Variable};

fn evaluate(expr: &str) -> Result<Json, String> {
    let _ = check::infer(expr, &Scope::new(&[]));
    let variables =
        [("n", "int", json!(1)), ("s", "string", json!("a")), ("l", "list<int>", json!([1]))];
    let vars = variables.map(|(name, ty, value)| (name.into(), Variable { ty: ty.into(), value }));
    Case { expr: expr.into(), vars: vars.into(), ..Case::default() }
        .outcome()
        .map(|(value, _)| value)
}

#[test]
fn nesting_up_to_the_limit_works_and_beyond_it_is_refused() {
    // Each wraps its middle in this many levels.
    for (levels, before, middle, after) in [
        (1, "(", "#n", ")"),
        (1, "- ", "#n", ""),
        (1, "", "#n", " + #n"),
        (1, "#s ?: ", "#s", ""),
        (1, "#n > 1 ? 0 : ", "#n", ""),
        (1, "", "#s", "?.trim"),
        (1, "#s.concat(", "#s", ")"),
        (1, "#NUMERIC.abs(", "#n", ")"),
        (1, "{", "#n", "}"),
        (1, "", "#l", ".![#this + 1]"),
        (1, "#l.![", "#this", "]"),
        (2, "(#n > 0 and ", "true", ")"),
        (2, "(", "true", " between {false, #n > 0})"),
    ] {
        let nested =
            |count: usize| format!("{}{middle}{}", before.repeat(count), after.repeat(count));
        evaluate(&nested(254 / levels)).unwrap();
        assert!(evaluate(&nested(20_000)).unwrap_err().contains("limit of 256"));
    }
}

#[test]
fn long_flat_expressions_are_ordinary() {
    let tests: Vec<String> = (0..10_000).rev().map(|n| format!("#n == {n}")).collect();
    assert_eq!(evaluate(&tests.join(" OR ")), Ok(json!(true)));
    assert_eq!(evaluate(&format!("'{}'.length", "''".repeat(100_000))), Ok(json!(100_000)));
    assert!(evaluate(&"1 ".repeat(600_000)).unwrap_err().contains("limit of 1 MB"));
}

#[test]
fn what_doubles_at_each_step_is_stopped() {
    let types = format!("#l{}", ".![{a: #this, b: #this}]".repeat(60));
    assert!(evaluate(&types).unwrap_err().contains("parts"));
    let text = format!("{{#s}}{}.size", ".![#this + #this]".repeat(60));
    assert!(evaluate(&text).unwrap_err().contains("256 MB"));
    assert!(evaluate("#s matches '((a{999}){999}){999}'").unwrap_err().contains("too large"));
    assert!(
        evaluate(&format!("#s matches '{}'", "(".repeat(9_999)))
            .unwrap_err()
            .contains("nests deeper")
    );
}

#[test]
fn deep_types() {
    let nested = |count| format!("{}int{}", "list<".repeat(count), ">".repeat(count));
    assert_eq!(check::parse_type(&nested(256)).unwrap().to_string(), nested(256));
    assert!(check::parse_type(&nested(100_000)).unwrap_err().message.contains("limit of 256"));
}

#[test]
fn shared_lists_and_nested_searches_count_towards_the_limit() {
    let doubled = format!("{{#s + '{}'}}{}", "a".repeat(50_000), ".![{#this, #this}]".repeat(60));
    assert!(evaluate(&format!("{doubled} == {doubled}")).unwrap_err().contains("256 MB"));
    let list = format!("{{{}1}}", "1,".repeat(4000));
    let nested = format!("{list}.^[{list}.^[#this >= #n] == null]");
    assert!(evaluate(&nested).unwrap_err().contains("256 MB"));
    assert!(evaluate("T(String).format('%2000000000d', #n)").unwrap_err().contains("256 MB"));
}

#[test]
fn patterns_that_are_costly_to_read_are_refused() {
    for (piece, count) in [(r"\pL", 1100), (".", 20_000), ("(?U)\\w", 1100)] {
        let refusal = evaluate(&format!("#s matches '{}'", piece.repeat(count))).unwrap_err();
        assert!(refusal.contains("too large"), "{piece}");
    }
    assert_eq!(
        evaluate(&format!("#s.replaceAll('a', '${}')", "0".repeat(200_000))),
        Ok(json!("a"))
    );
}

#[test]
fn long_lists_are_searched_like_short_ones() {
    for size in [10, 70] {
        let numbers = |step: usize| {
            let items: String = (0..size).rev().map(|n| format!("{n} * {step}.0, ")).collect();
            format!("{{{items}#n * -0.0, 0.0 / 0, null}}")
        };
        let (all, even) = (numbers(1), numbers(2));
        assert_eq!(evaluate(&format!("#COLLECTION.diff({all}, {even}).size")), Ok(json!(size / 2)));
        let common = format!("#COLLECTION.intersect({all}, {even})");
        assert_eq!(evaluate(&format!("{common}.size")), Ok(json!(size / 2 + 2)));
        let contained = format!("{{{all}.containsAll({common}), {all}.containsAll({even})}}");
        assert_eq!(evaluate(&contained), Ok(json!([true, false])));
    }
}
