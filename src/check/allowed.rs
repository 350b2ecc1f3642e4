//! Tests that wait for a value which their field is not allowed to have.

use rowmatch_ir::{Allowed, Comparison, Expr, Node, Op, Program, Relation, Value};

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
    let mut found = Vec::new();
    program.walk([condition], |expr| {
        if let Node::Apply(op, sides) = program.node(expr)
            && let Op::Compare(Comparison::Equal | Comparison::NotEqual)
            | Op::Relate(Relation::HasElement) = op
        {
            for (term, other) in [(sides[0], sides[1]), (sides[1], sides[0])] {
                found.extend(limit_on(program, term, all).map(|allowed| (allowed, other)));
            }
        }
        !all.is_empty()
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

/// The problems with the constants that `condition`, written as `source`, compares fields with.
pub fn strangers(
    source: &str,
    program: &Program,
    condition: Expr,
    all: &[Allowed],
) -> Vec<Diagnostic> {
    let problems =
        equalities(program, condition, all).into_iter().filter_map(|(allowed, other)| {
            let problem = stranger(allowed, program.value(other)?, &|_| false)?;
            let written =
                program.source(other).and_then(|text| Some((source.find(text)?, text.len())));
            let (start, length) = written.unwrap_or((0, source.len()));
            Some(Diagnostic { span: start..start + length, ..problem })
        });
    problems.collect()
}
