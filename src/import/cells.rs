//! Spelling another product's cells so that they mean the same in a rule table.

use rowmatch_grammar::cell::{self, Operand, Test};
use rowmatch_ir::Kind;

use crate::check::cell::looks_like_a_test;
use crate::formats::text::is_separator;
use crate::formats::{Notation, day_alone};

/// `text` as an action cell. A spreadsheet would turn `007` or `1-5` into something else.
pub fn action_cell(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphabetic) && text.trim() == text && text != "null";
    if is_plain { text.into() } else { cell::quote(text) }
}

/// `text` as a condition cell that means just this text: bare if it can be, or else quoted.
pub fn condition_cell(text: &str, names: &[String]) -> String {
    const RESERVED: [&str; 5] = ["null", "not", "or", "and", "in"];
    let is_word = |word: &str| {
        word.starts_with(char::is_alphanumeric)
            && word.chars().all(|c| c.is_alphanumeric() || "_-/".contains(c))
            && !RESERVED.iter().any(|reserved| word.eq_ignore_ascii_case(reserved))
    };
    let is_plain = text.starts_with(char::is_alphabetic)
        && text.split(' ').all(is_word)
        && !looks_like_a_test(text);
    let is_name = |name: &String| name == text || text.split(' ').next() == Some(name);
    if is_plain && !names.iter().any(is_name) { text.into() } else { cell::quote(text) }
}

/// A condition that spells out what its source takes for granted: that a date alone is midnight,
/// and that a semicolon or a line break is part of the text.
pub fn unambiguous(source: &str, kind: &Kind) -> Option<String> {
    let spelt = |Operand { text, .. }| {
        let content = cell::unquote(text).unwrap_or(text.into());
        Ok(match kind {
            Kind::Instant | Kind::DateTime
                if let Some(day) = day_alone(&content, &Notation::default()) =>
            {
                format!("{day}T00:00")
            }
            Kind::String
                if text.contains(is_separator) && !text.contains(['"', '\'', '(', ',']) =>
            {
                cell::quote(text)
            }
            _ => text.into(),
        })
    };
    rewrite(source, &cell::parse(source).ok()?, spelt).ok()
}

/// `source`, which was parsed as `test`, with each operand replaced.
pub fn rewrite<'s>(
    source: &'s str,
    test: &Test<'s>,
    mut replace: impl FnMut(Operand<'s>) -> Result<String, String>,
) -> Result<String, String> {
    let (mut operands, mut rewritten, mut end) = (Vec::new(), String::new(), 0);
    test.each_operand(&mut |operand| operands.push(operand));
    for operand in operands {
        rewritten += &source[end..operand.start];
        rewritten += &replace(operand)?;
        end = operand.span().end;
    }
    Ok(rewritten + &source[end..])
}
