//! Reads an operand: as a value of the column's type if it is one, and otherwise as an expression.

use std::borrow::Cow;

use rowmatch_grammar::cell::{Operand, unquote};
use rowmatch_ir::{Expr, Field, Kind, Program, Value};

use super::resolve::Resolver;
use super::{ByZero, doubts, first, value};
use crate::check::Scope;
use crate::check::builder::Builder;
use crate::check::kinds::described;
use crate::diagnostic::Diagnostic;
use crate::formats::text;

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
        let content = unquote(operand.text).map(|content| match content {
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
        let input = self.scope.input;
        let is_path = leading_field(text, input)
            .is_some_and(|(at, _)| matches!(input[at].ty.kind, Kind::Record(_)));
        let calculates =
            text.contains(['(', '[', '+', '"']) || text.starts_with("input.") || is_path;
        if !bare && calculates && self.is_term(operand) {
            return self.expression(operand, &Kind::String).map(Meaning::Expression);
        }
        doubts::unquoted_text(operand, calls(text))?;
        Ok(Meaning::Value(text.into()))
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

    /// Whether `operand` mentions a field or a constant, or calls a function.
    pub fn is_term(&self, operand: Operand<'_>) -> bool {
        let Scope { input, constants, .. } = self.scope;
        let text = operand.text;
        let mentions = |name: &str| {
            text.match_indices(name).any(|(at, _)| {
                !text[..at].ends_with(is_in_word)
                    && !text[at + name.len()..].starts_with(is_in_word)
            })
        };
        // A name that is no word is the whole operand, or stands in the quotes of `#"..."`.
        let mut names = text.split(|c| !is_in_word(c)).chain(text.split('"')).chain([text]);
        unquote(text).is_none()
            && (text == "?"
                || calls(text)
                || names.any(|name| constants.contains_key(name))
                || input.iter().any(|field| mentions(&field.name)))
    }

    /// `operand` as an expression to compare with a `kind`. `?` is the column's own value.
    pub fn expression(&mut self, operand: Operand<'_>, kind: &Kind) -> Result<Expr, Diagnostic> {
        if operand.text == "?" {
            return Ok(self.subject);
        }
        let program = &mut *self.builder.program;
        value(operand.text, kind, ByZero::Infinity, self.scope, program).map_err(|problems| {
            let problem = first(problems);
            let span = operand.start + problem.span.start..operand.start + problem.span.end;
            Diagnostic { span, ..problem }
        })
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether a letter is followed at once by `(`.
fn calls(text: &str) -> bool {
    text.match_indices('(').any(|(at, _)| text[..at].ends_with(char::is_alphabetic))
}

/// The field, path of fields or constant of this name, which may have any characters in it.
pub fn named(name: &str, scope: &Scope<'_>, program: &mut Program) -> Option<Expr> {
    let Some((position, mut rest)) = leading_field(name, scope.input) else {
        return scope.named(name, program);
    };
    let mut expr = scope.named(&scope.input[position].name, program)?;
    let mut builder = Builder { program, timezone: scope.timezone };
    while let Some(path) = rest.strip_prefix('.') {
        let Kind::Record(fields) = builder.kind(expr) else { return None };
        let position;
        (position, rest) = leading_field(path, &fields)?;
        expr = builder.field_or_null(expr, &fields, position);
    }
    Some(expr)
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
