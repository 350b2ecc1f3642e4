//! TOML, nested no deeper than the code that walks it can follow.

use std::ops::Range;

use rowmatch_grammar::MAX_NESTING;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::diagnostic::Diagnostic;

/// The parser lets dotted keys in inline tables reach some 6,500 levels, and drops them by recursion.
const STACK_BYTES: usize = 6 << 20;

pub fn parse_toml(text: &str) -> Result<Spanned<DeTable<'_>>, Diagnostic> {
    stacker::maybe_grow(STACK_BYTES, 2 * STACK_BYTES, || {
        let root = DeTable::parse(text)
            .map_err(|error| Diagnostic::new(error.span().unwrap_or_default(), error.message()))?;
        let Some(span) = too_deep(root.get_ref()) else { return Ok(root) };
        let message = format!("the nesting here is deeper than the limit of {MAX_NESTING} levels");
        Err(Diagnostic::new(span, message))
    })
}

/// A value that lies too deep. `toml` limits brackets and dotted keys, but not the two together.
fn too_deep(root: &DeTable<'_>) -> Option<Range<usize>> {
    let mut pending: Vec<_> = root.values().map(|value| (value, 1)).collect();
    while let Some((value, depth)) = pending.pop() {
        match value.get_ref() {
            _ if depth > MAX_NESTING => return Some(value.span()),
            DeValue::Table(table) => pending.extend(table.values().map(|it| (it, depth + 1))),
            DeValue::Array(items) => pending.extend(items.iter().map(|it| (it, depth + 1))),
            _ => {}
        }
    }
    None
}
