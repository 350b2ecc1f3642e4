//! Large, deep and runaway expressions work or are refused, on the 2 MB stack of a test thread.

use rowmatch::check::{self, Dialect, Scope};
use serde_json::{Value as Json, json};

fn evaluate(expr: &str) -> Result<Json, String> {
    let _ = check::infer(expr, &Scope { dialect: Dialect::Feel, ..Scope::new(&[]) });
    let _ = check::mentions(expr, Dialect::Feel, &|_| false);
    super::evaluate(expr, &[("n", "int", "1"), ("s", "string", "\"a\""), ("l", "list<int>", "[1]")])
}

#[test]
fn nesting_up_to_the_limit_works_and_beyond_it_is_refused() {
    // Each wraps its middle in this many levels.
    for (levels, before, middle, after) in [
        (1, "(", "n", ")"),
        (1, "- ", "n", ""),
        (1, "", "n", " + n"),
        (2, "if n > 1 then 0 else ", "n", ""),
        (1, "abs(", "n", ")"),
        (1, "max(n, ", "n", ")"),
        (1, "get or else(", "n", ", n)"),
        (1, "upper case(", "s", ")"),
        (1, "[", "n", "]"),
        (2, "", "l", "[item > 0]"),
        (2, "{a: ", "n", "}.a"),
        (2, "some v in l satisfies ", "v > 0", ""),
        (4, "(some v in l satisfies ", "v > 0", ") = true"),
        (3, "sum(for v in l return ", "v", ")"),
        (3, "mean(for v in l return ", "v", ")"),
        (2, "(n > 0 and ", "true", ")"),
        (3, "n in (? > 0 and ", "true", ")"),
        (1, "list<", "number", ">"),
    ] {
        let start = if middle == "number" { "l instance of " } else { "" };
        let nested = |count: usize| {
            format!("{start}{}{middle}{}", before.repeat(count), after.repeat(count))
        };
        let outcome = evaluate(&nested(250 / levels));
        assert!(
            outcome.as_ref().err().is_none_or(|it| it.contains("the limit")),
            "{before}: {outcome:?}"
        );
        assert!(evaluate(&nested(4)).is_ok(), "{before}");
        assert!(evaluate(&nested(5_000)).unwrap_err().contains("limit of 256"), "{before}");
    }
}

#[test]
fn long_flat_expressions_are_ordinary() {
    let tests = Vec::from_iter((0..3_000).rev().map(|n| format!("n = {n}")));
    assert_eq!(evaluate(&tests.join(" or ")), Ok(json!(true)));
    let entries = String::from_iter((0..3_000).map(|n| format!("key {n}: {n}, ")));
    assert_eq!(evaluate(&format!("{{{entries}r: key 2999 + n}}.r")), Ok(json!(3000)));
    let doubling = String::from_iter((0..60).map(|n| format!("a{}: a{n} + a{n} - a{n}, ", n + 1)));
    assert_eq!(evaluate(&format!("{{a0: n, {doubling}r: a60 = 1}}.r")), Ok(json!(true)));
}

#[test]
fn what_runs_away_is_stopped() {
    let doubling = |step: &str| {
        let steps =
            (0..40).map(|n| format!("a{}: {}, ", n + 1, step.replace('@', &format!("a{n}"))));
        String::from_iter(steps)
    };
    for (expr, limit) in [
        ("count(for i in 1..1e9 return i)".into(), "256 MB"),
        ("some a in 1..6e6, b in 1..6e6 satisfies a * b < 0".into(), "256 MB"),
        ("{f: function(k) if k = 0 then 1 else k * f(k - 1), r: f(n)}.r".into(), "limit of 256"),
        ("(function(f) f(f))(function(f) f(f))".into(), "limit of 256"),
        (
            format!("{{a0: function(k) k, {}r: a40(n)}}.r", doubling("function(k) @(k) + @(k)")),
            "limit of 100000",
        ),
        (format!("{{a0: n, {}r: a40}}.r", doubling("[@, @]")), "limit of 100000"),
        (format!("{{a0: s, {}r: a40}}.r", doubling("@ + @")), "256 MB"),
        ("10 ** 1e9".into(), "overflow"),
        ("exp(1e30)".into(), "overflow"),
    ] {
        let why = evaluate(&expr).unwrap_err();
        assert!(why.contains(limit), "{expr}: {why}");
    }
}
