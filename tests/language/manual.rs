//! The examples in the manual are true, and every function is in it.

use rowmatch_ir::functions::definitions;

use crate::case::{Case, Variable};

const REFERENCE: &str = include_str!("../../docs/language.md");
const DIFFERENCES: &str = include_str!("../../docs/differences.md");

/// The lines of the code blocks in this language.
pub fn lines<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let blocks =
        page.split("```").filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'));
    blocks.flat_map(str::lines)
}

#[test]
fn examples() {
    let variable = |line: &str| {
        let (name, rest) = line.split_once(": ").unwrap();
        let (ty, value) = rest.split_once(" = ").unwrap();
        (name.to_owned(), Variable { ty: ty.into(), value: value.parse().unwrap() })
    };
    let mut case =
        Case { vars: lines(REFERENCE, "variables").map(variable).collect(), ..Case::default() };
    let examples: Vec<&str> = lines(REFERENCE, "spel").chain(lines(DIFFERENCES, "spel")).collect();
    assert!(examples.len() > 50);
    for example in examples {
        let (expr, expected) = example.split_once(" → ").unwrap();
        case.expr = expr.into();
        match (case.outcome(), expected.strip_prefix("error: ")) {
            (Ok((value, _)), None) => {
                assert_eq!(value, expected.parse::<serde_json::Value>().unwrap(), "{expr}")
            }
            (Err(error), Some(part)) => assert!(error.contains(part), "{expr}: {error}"),
            (outcome, _) => panic!("{example}, but it is {outcome:?}"),
        }
    }
}

#[test]
fn every_method_and_helper_is_listed() {
    let words: Vec<&str> = REFERENCE.split(|c: char| !c.is_alphanumeric()).collect();
    for name in definitions().iter().map(|definition| &definition.spel) {
        let last = name.rsplit('.').next().unwrap();
        let is_covered_in_general = name.contains(' ')
            || ["java.", "plus", "minus"].iter().any(|start| name.starts_with(start))
            || last.chars().all(char::is_uppercase);
        assert!(is_covered_in_general || words.contains(&last), "{name} is not in the manual");
    }
}
