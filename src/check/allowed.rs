//! Tests that wait for a value which their field is not allowed to have.

use rowmatch_ir::{Allowed, Comparison, Expr, Node, Op, Program, Relation, Value};

use super::Scope;
use super::image::outside_image;
use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::formats::text::{self, quoted};

/// The limit on the field that `term` reads, if it is one that has a limit.
pub fn limit_on<'a>(program: &Program, term: Expr, all: &'a [Allowed]) -> Option<&'a Allowed> {
    let path = match program.node(term) {
        _ if all.is_empty() => None,
        Node::Let(items) => return limit_on(program, items[items.len() - 1], all),
        // A field of a record that may be null.
        Node::If([_, null, field]) if program.value(*null) == Some(Value::Null) => {
            program.path(*field)
        }
        _ => program.path(term),
    }?;
    all.iter().find(|allowed| allowed.path == path)
}

/// Each limited field that `condition` tests for equality, and the value or list that it is to equal.
pub fn equalities<'a>(
    program: &Program,
    condition: Expr,
    all: &'a [Allowed],
) -> Vec<(&'a Allowed, Expr)> {
    let sides = if all.is_empty() { Vec::new() } else { equated(program, condition) };
    let limited = |(term, other)| Some((limit_on(program, term, all)?, other));
    sides.into_iter().filter_map(limited).collect()
}

/// The sides of each test for equality or membership in `condition`, both ways round.
fn equated(program: &Program, condition: Expr) -> Vec<(Expr, Expr)> {
    let mut found = Vec::new();
    program.walk([condition], |expr| {
        if let Node::Apply(op, sides) = program.node(expr)
            && let Op::Compare(Comparison::Equal | Comparison::NotEqual)
            | Op::Relate(Relation::HasElement) = op
        {
            found.extend([(sides[0], sides[1]), (sides[1], sides[0])]);
        }
        true
    });
    found
}

/// The problem with `value`, or an element of it, if it is neither allowed nor `exempt`.
pub fn stranger(
    allowed: &Allowed,
    value: Value<'_>,
    exempt: &dyn Fn(Value<'_>) -> bool,
) -> Option<Diagnostic> {
    if let Value::List(items) = value {
        return items.iter().find_map(|&item| stranger(allowed, item, exempt));
    }
    let kind = value.scalar_kind().filter(|_| !allowed.admits(value) && !exempt(value))?;
    let shown = text::show(value, &kind);
    let words = allowed.values().iter().filter_map(|value| match *value {
        Value::String(word) => Some(word),
        _ => None,
    });
    let help = did_you_mean(&shown, words);
    let message = format!("{} is not an allowed value of `{}`", quoted(&shown), allowed.name);
    let help = help.unwrap_or_else(|| format!("it must be {}", allowed.wording));
    Some(Diagnostic::new(0..0, message).with_help(help))
}

/// The problems with the constants that `condition`, written as `source`, waits for in vain.
pub fn strangers(
    source: &str,
    program: &Program,
    condition: Expr,
    scope: &Scope<'_>,
) -> Vec<Diagnostic> {
    let problems = equated(program, condition).into_iter().filter_map(|(term, other)| {
        let value = program.value(other)?;
        let problem = match limit_on(program, term, scope.allowed) {
            Some(allowed) => stranger(allowed, value, &|_| false),
            None if !scope.dialect.language().refuses_vain_tests() => None,
            None => outside_image(program, term, value),
        }?;
        let written = program.source(other).and_then(|text| Some((source.find(text)?, text.len())));
        let (start, length) = written.unwrap_or((0, source.len()));
        Some(Diagnostic { span: start..start + length, ..problem })
    });
    problems.collect()
}
