//! Where a cell, a column's subject or an action names something.

use rowmatch_grammar::cell::{self, Operand, Test, unquote};

use super::membership::Membership;
use crate::check::feel::SUBJECT;
use crate::check::{Dialect, Namespace, Reference};

/// The references of a subject or an action, either of which may be a name of any characters.
pub fn references_in_value(text: &str, dialect: Dialect, names: &dyn Namespace) -> Vec<Reference> {
    plain_path(text, names).unwrap_or_else(|| dialect.language().references(text, names))
}

fn plain_path(text: &str, names: &dyn Namespace) -> Option<Vec<Reference>> {
    let ways = [vec![text.to_owned()], text.split('.').map(str::to_owned).collect()];
    let (path, mut start) = (ways.into_iter().find(|path| names.has(path))?, 0);
    let references = path.iter().enumerate().map(|(at, name)| {
        let span = start..start + name.len();
        start = span.end + 1;
        Reference { path: path[..=at].to_vec(), span, spell: str::to_owned }
    });
    Some(references.collect())
}

/// The references of a test. Where it tests text, most words are values and name nothing.
pub fn references_in_test(
    text: &str,
    tests_text: bool,
    dialect: Dialect,
    names: &dyn Namespace,
) -> Vec<Reference> {
    if dialect == Dialect::Feel
        && text.contains(SUBJECT)
        && let found @ [_, ..] = &mut dialect.language().references(text, names)[..]
    {
        return found.to_vec();
    }
    let (Ok(test), mut found) = (cell::parse(text), Vec::new()) else { return Vec::new() };
    let mut add = |start: usize, references: Option<Vec<Reference>>| {
        let placed =
            |it: Reference| Reference { span: start + it.span.start..start + it.span.end, ..it };
        found.extend(references.into_iter().flatten().map(placed));
    };
    let mut bare = Vec::new();
    bare_operands(&test, &mut bare);
    test.each_operand(&mut |operand @ Operand { text, start }| {
        let value = |text| Some(references_in_value(text, dialect, names));
        let listed = Membership::of(text).and_then(|it| Some((plain_path(it.list, names)?, it)));
        match listed {
            _ if unquote(text).is_some() => {}
            Some((list, written)) => {
                add(start, value(written.sought));
                add(start + text.len() - written.list.len(), Some(list));
            }
            None if tests_text && bare.contains(&operand) => {}
            None if tests_text && !text.contains(['(', '[', '+', '"', '#', '.']) => {
                add(start, plain_path(text, names));
            }
            None => add(start, value(text)),
        }
    });
    found
}

/// Adds the operands that no operator comes before.
fn bare_operands<'t>(test: &Test<'t>, bare: &mut Vec<Operand<'t>>) {
    match test {
        Test::Value(operand) => bare.push(*operand),
        Test::Not(inner) => bare_operands(inner, bare),
        Test::All(items) | Test::Any(items) | Test::List(items) => {
            items.iter().for_each(|item| bare_operands(item, bare));
        }
        Test::Compare(..) | Test::Chain(..) => {}
    }
}
