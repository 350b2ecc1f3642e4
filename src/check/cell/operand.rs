//! Reads an operand: as a value of the column's type if it is one, and otherwise as an expression.

use std::borrow::Cow;

use rowmatch_grammar::MAX_NESTING;
use rowmatch_grammar::cell::{Operand, unquote};
use rowmatch_ir::{Expr, Field, Kind, Program, Value};

use super::resolve::Resolver;
use super::{doubts, first, lookalike, value};
use crate::check::Scope;
use crate::check::builder::Builder;
use crate::check::dialect::Goal;
use crate::check::kinds::described;
use crate::diagnostic::Diagnostic;
use crate::formats::text::{self, quoted};

pub enum Meaning<'v> {
    /// A value of the kind that it is compared with, or null.
    Value(Value<'v>),
    Expression(Expr),
}

impl<'v> Resolver<'_, 'v> {
    /// What `operand` means beside `term`. It is `bare` if no operator comes before it.
    pub fn meaning(
        &mut self,
        operand: Operand<'v>,
        term: Expr,
        bare: bool,
    ) -> Result<Meaning<'v>, Diagnostic> {
        if operand.text.eq_ignore_ascii_case("null") {
            return Ok(Meaning::Value(Value::Null));
        }
        let kind = self.builder.kind(term);
        if bare && self.list(operand.text).is_some_and(|list| list != term) {
            return Err(doubts::text_or_test(operand, &quoted(&format!("in {}", operand.text))));
        }
        let content = literal(operand.text, &kind).map(|content| match content {
            Cow::Borrowed(content) => content,
            Cow::Owned(content) => self.arena.alloc_str(&content),
        });
        let why = match (&kind, content) {
            (Kind::String, Some(content)) => return Ok(Meaning::Value(content.into())),
            (Kind::String, None) => return self.unquoted_text(operand, term, bare),
            (Kind::List(_) | Kind::Record(_) | Kind::Nothing, _) => {
                format!("{} cannot be compared with a value", described(&kind))
            }
            _ => {
                if content.is_none() && self.notation.decimal.is_none() && kind.is_number() {
                    doubts::comma_in_number(operand)?;
                }
                let text = content.unwrap_or(operand.text);
                match text::read(text, &kind.clone().into(), self.notation, self.arena) {
                    Ok(value) => return Ok(Meaning::Value(value)),
                    Err(why) => why,
                }
            }
        };
        if content.is_none() && self.is_term(operand) {
            return self.expression(operand, &kind).map(Meaning::Expression);
        }
        Err(Diagnostic::new(operand.span(), why).with_help(doubts::fix(
            operand.text,
            &kind,
            self.notation,
            self.scope,
        )))
    }

    /// In a column of text, any words are a value. Only a name or a calculation is not.
    fn unquoted_text(
        &mut self,
        operand: Operand<'v>,
        term: Expr,
        bare: bool,
    ) -> Result<Meaning<'v>, Diagnostic> {
        let text = operand.text;
        let other = named(text, self.scope, self.builder.program);
        match other.filter(|&other| other != term) {
            Some(other) if !bare => return Ok(Meaning::Expression(other)),
            Some(other) if self.builder.kind(other) == Kind::String => {
                return Err(doubts::name_or_text(operand));
            }
            _ => {}
        }
        let is_variable = |name: &str| self.scope.dialect.language().variable(name) == text;
        let calculates = text.contains(['(', '[', '+', '"'])
            || self.starts_with_record(text)
            || text.strip_prefix('#').is_some_and(is_variable);
        if !bare && calculates && self.is_term(operand) {
            return self.expression(operand, &Kind::String).map(Meaning::Expression);
        }
        if let Some(meant) = self.name_meant(text, term) {
            return Err(doubts::text_or_test(operand, &meant));
        }
        doubts::unquoted_text(operand, calls(text), self.scope.dialect)?;
        Ok(Meaning::Value(text.into()))
    }

    /// Whether `text` starts with the name of a record, and so may be a path into it.
    pub fn starts_with_record(&self, text: &str) -> bool {
        let name = leading_name(text, &|name| self.scope.knows(name));
        let kind = name.and_then(|name| self.scope.kind_of(name, self.builder.program));
        text.starts_with("input.") || matches!(kind, Some(Kind::Record(_)))
    }

    /// What to write if `text` uses a name as another language would: `#RISKY`, `code is null`.
    fn name_meant(&mut self, text: &str, term: Expr) -> Option<String> {
        if let Some((field, test)) = text.split_once(' ')
            && let Some(meant) = lookalike::in_words(test, true, self.scope.dialect)
            && self.is_subject(field)
        {
            return Some(meant);
        }
        let marks = ["#input.", "input.", "#{", "${", "#", "$"];
        let name = marks.iter().find_map(|mark| text.strip_prefix(mark))?.trim_end_matches('}');
        let value = named(name, self.scope, self.builder.program).filter(|&value| value != term)?;
        let operator = if matches!(self.builder.kind(value), Kind::List(_)) { "in" } else { "=" };
        Some(quoted(&format!("{operator} {name}")))
    }

    /// The values in an operand such as `1,2,3`, whose commas stand between digits.
    pub fn parts(&self, operand: Operand<'v>) -> Result<Vec<Operand<'v>>, Diagnostic> {
        let Operand { text, mut start } = operand;
        if !text.contains(',') || text.contains(['(', '[', '"']) || text.starts_with('\'') {
            return Ok(vec![operand]);
        }
        let kind = self.builder.kind(self.subject);
        if kind.is_number() {
            let is_one =
                || text::read(text, &Kind::Decimal.into(), self.notation, self.arena).is_ok();
            if self.notation.decimal.is_some() && is_one() {
                return Ok(vec![operand]);
            }
            if doubts::may_be_one_number(text, &kind) {
                doubts::comma_in_number(operand)?;
            }
        }
        let parts = text.split(',').map(|text| {
            start += text.len() + 1;
            Operand { text, start: start - text.len() - 1 }
        });
        Ok(parts.collect())
    }

    /// Whether `operand` mentions a name or calls a function.
    pub fn is_term(&self, Operand { text, .. }: Operand<'_>) -> bool {
        // A name that is no word is the whole operand, a few words of it, or stands in quotes.
        let mut names = [text].into_iter().chain(phrases(text)).chain(text.split('"'));
        unquote(text).is_none()
            && (text == "?" || calls(text) || names.any(|name| self.scope.knows(name)))
    }

    /// `operand` as an expression to compare with a `kind`. `?` is the column's own value.
    pub fn expression(&mut self, operand: Operand<'_>, kind: &Kind) -> Result<Expr, Diagnostic> {
        if operand.text == "?" {
            return Ok(self.subject);
        }
        let program = &mut *self.builder.program;
        value(operand.text, Goal { kind, ..Goal::ANY }, self.scope, program).map_err(|problems| {
            let problem = first(problems);
            let span = operand.start + problem.span.start..operand.start + problem.span.end;
            Diagnostic { span, ..problem }
        })
    }
}

/// The content of quoted text, which for a time may be written as in `date('2025-03-01')`
/// or `@"2025-03-01"`.
pub fn literal<'t>(text: &'t str, kind: &Kind) -> Option<Cow<'t, str>> {
    let functions: &[&str] = match kind {
        Kind::Date => &["date"],
        Kind::Time => &["time"],
        Kind::DateTime | Kind::Instant => &["date", "datetime", "date and time"],
        Kind::Duration => &["duration"],
        _ => &[],
    };
    if let Some(text) = text.strip_prefix('@').filter(|_| !functions.is_empty()) {
        return unquote(text);
    }
    let call = text.strip_suffix(')').and_then(|call| call.split_once('('));
    let argument = call.filter(|(function, _)| functions.contains(&function.trim_end()));
    unquote(argument.map_or(text, |(_, argument)| argument.trim()))
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The runs of a few words and marks in `text`.
fn phrases(text: &str) -> impl Iterator<Item = &str> {
    const MOST_PIECES: usize = 32;
    let starts = text.char_indices().filter(|&(at, _)| !text[..at].ends_with(is_in_word));
    starts.flat_map(move |(start, _)| {
        let rest = &text[start..];
        let ends = rest.match_indices(|c| !is_in_word(c)).map(|(end, _)| end).chain([rest.len()]);
        ends.take(MOST_PIECES).map(move |end| &rest[..end])
    })
}

/// Whether a letter is followed at once by `(`.
fn calls(text: &str) -> bool {
    text.match_indices('(').any(|(at, _)| text[..at].ends_with(char::is_alphabetic))
}

/// The value or path of fields of this name, which may have any characters in it.
pub fn named(name: &str, scope: &Scope<'_>, program: &mut Program) -> Option<Expr> {
    let first = leading_name(name, &|name| scope.knows(name))?;
    let mut rest = &name[first.len()..];
    let mut expr = scope.named(first, program)?;
    let mut builder = Builder { program, timezone: scope.timezone };
    while let Some(path) = rest.strip_prefix('.') {
        let Kind::Record(fields) = builder.kind(expr) else { return None };
        let position;
        (position, rest) = leading_field(path, &fields)?;
        expr = builder.field_or_null(expr, &fields, position);
    }
    Some(expr)
}

/// The longest known name that is `path`, or stands before one of its dots.
pub fn leading_name<'p>(path: &'p str, is_known: &dyn Fn(&str) -> bool) -> Option<&'p str> {
    let ends = path.match_indices('.').take(MAX_NESTING).map(|(end, _)| end).chain([path.len()]);
    ends.map(|end| &path[..end]).filter(|name| is_known(name)).last()
}

/// The field with the longest name that `path` starts with, and what follows that name.
fn leading_field<'p>(path: &'p str, fields: &[Field]) -> Option<(usize, &'p str)> {
    let rests = fields.iter().enumerate();
    let rests =
        rests.filter_map(|(position, field)| Some((position, path.strip_prefix(&field.name)?)));
    rests
        .filter(|(_, rest)| rest.is_empty() || rest.starts_with('.'))
        .min_by_key(|(_, rest)| rest.len())
}
