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
