//! The condition cells of a rule table, such as `>= 18 && < 65`, `[1..5)` or `gold, silver`.
//!
//! An operand stays text. Only the column's type can tell a date from a subtraction.

mod token;

use std::borrow::Cow;

use lalrpop_util::lalrpop_mod;

use crate::{Comparison, Span, SyntaxError};

lalrpop_mod!(grammar, "/cell/grammar.rs");

/// A test of the column's value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test<'a> {
    /// An operand alone, which the value must equal.
    Value(Operand<'a>),
    /// `< 5`. A range is two of these.
    Compare(Comparison, Operand<'a>),
    /// `age < 5` or `1 < age <= 5`, which name both sides.
    Chain(Operand<'a>, Vec<(Comparison, Operand<'a>)>),
    /// `not(...)`
    Not(Box<Test<'a>>),
    /// Tests joined by `&&`.
    All(Vec<Test<'a>>),
    /// Tests joined by `||`.
    Any(Vec<Test<'a>>),
    /// Tests joined by commas, of which any may pass.
    List(Vec<Test<'a>>),
}

/// A value or an expression, as it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand<'a> {
    /// The text, with its quotes if it has any.
    pub text: &'a str,
    /// Where it starts in the cell.
    pub start: usize,
}

impl<'a> Test<'a> {
    /// Calls `visit` for each operand, from left to right.
    pub fn each_operand(&self, visit: &mut impl FnMut(Operand<'a>)) {
        match self {
            Test::Value(operand) | Test::Compare(_, operand) => visit(*operand),
            Test::Chain(first, rest) => {
                visit(*first);
                rest.iter().for_each(|&(_, operand)| visit(operand));
            }
            Test::Not(inner) => inner.each_operand(visit),
            Test::All(items) | Test::Any(items) | Test::List(items) => {
                items.iter().for_each(|item| item.each_operand(visit));
            }
        }
    }
}

impl Operand<'_> {
    /// Where it is in the cell.
    pub fn span(self) -> Span {
        self.start..self.start + self.text.len()
    }
}

/// Whether a cell asks for nothing: it is empty, `*` or `-`.
pub fn is_any(cell: &str) -> bool {
    // Spreadsheets turn a typed hyphen into a dash.
    matches!(cell.trim(), "" | "*" | "-" | "\u{2013}" | "\u{2014}")
}

/// The content of `text`, if it is one quoted string. A backslash escapes a quote or a backslash.
pub fn unquote(text: &str) -> Option<Cow<'_, str>> {
    if !token::is_quoted(text) {
        return None;
    }
    let inner = &text[1..text.len() - 1];
    if !inner.contains('\\') {
        return Some(inner.into());
    }
    let (mut content, mut characters) = (String::new(), inner.chars().peekable());
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|&next| character == '\\' && "\\\"'".contains(next));
        content.push(escaped.unwrap_or(character));
    }
    Some(content.into())
}

/// The quoted string whose content is `text`.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Parses a cell that [asks for something](is_any).
pub fn parse(cell: &str) -> Result<Test<'_>, SyntaxError> {
    SyntaxError::check_length(cell)?;
    let early_end =
        |cell: &str| mistake(cell, cell.len()..cell.len(), "the test ends too early".into());
    let unexpected = |cell: &str, (start, _, end)| {
        mistake(cell, start..end, format!("`{}` is not expected here", &cell[start..end]))
    };
    let parsed = grammar::CellParser::new().parse(token::tokens(cell)?);
    parsed.map_err(|stop| SyntaxError::of(stop, cell, early_end, unexpected))
}

fn mistake(cell: &str, span: Span, message: String) -> SyntaxError {
    let help = match () {
        () if cell.contains("=>") => "write `>=`",
        () if cell.contains("=<") => "write `<=`",
        () if cell.contains("..") => "a range has both ends and both brackets: `[1..5]`, `[1..5)`",
        () if cell.contains('[') => "a range is written `[1..5]`, and a list `1, 5`",
        () if cell.matches(['<', '>']).count() > 1 => "join comparisons with `&&` or `||`",
        () => "tests look like `>= 5`, `[1..5)` and `a, b`; put text with such marks in quotes",
    };
    SyntaxError::new(span, message, help)
}
