//! Type checking: rule text in, typed IR out.
//!
//! A dialect walks its own syntax tree and says what each construct means with a `Builder`, which
//! holds what all dialects share: widening, arithmetic, comparison and calls.

pub(crate) mod allowed;
mod builder;
pub(crate) mod cell;
mod dialect;
mod evidence;
pub(crate) mod feel;
mod image;
mod inline;
mod kinds;
mod mapping;
mod mismatch;
mod notation;
mod overload;
mod own;
mod places;
#[cfg(feature = "cli")]
mod references;
mod scope;
mod spel;
mod streambase;
mod term;

use builder::Builder;
pub use cell::{mentions as mentions_in_test, mentions_in_value};
pub use dialect::Dialect;
use dialect::Goal;
pub(crate) use dialect::{Clause, Construct, Place};
pub use evidence::Inference;
pub(crate) use mapping::{Edit, Mapped, MappedField, Mapping, united};
pub use notation::parse_type;
#[cfg(feature = "cli")]
pub(crate) use references::{Namespace, Reference};
use rowmatch_grammar::SyntaxError;
use rowmatch_ir::{Expr, Program, Type};
pub use scope::{Constants, FieldIndex, Locals, OwnFunctions, Scope};
pub(crate) use spel::field_path;

use crate::diagnostic::Diagnostic;

/// Checking stops after this many errors.
const MAX_DIAGNOSTICS: usize = 100;

/// Whether `text` is one of the ways in which people write "any value".
pub(crate) fn means_any(text: &str) -> bool {
    ["*", "-", "any", "all"].iter().any(|mark| text.trim().eq_ignore_ascii_case(mark))
}

/// Checks an expression whose value is to be a field, and so has a type that can be declared.
pub fn expression(
    source: &str,
    scope: &Scope<'_>,
    program: &mut Program,
) -> Result<Expr, Vec<Diagnostic>> {
    local(source, scope, program).map(|value| as_field(value, program))
}

/// Checks an expression whose value is for other expressions to use, as one of [`Scope::locals`].
///
/// It may have a type that no field has, such as FEEL's duration in months.
pub fn local(
    source: &str,
    scope: &Scope<'_>,
    program: &mut Program,
) -> Result<Expr, Vec<Diagnostic>> {
    let expr = scope.dialect.language().value(source, Goal::ANY, scope, program)?;
    if kinds::has_selection(&program.ty(expr).kind) {
        let message = "a selection from a record has no fixed fields, so it cannot be a field";
        let help = "add `.![#this]` for a list of its keys and values, or `.toString` for its text";
        return Err(vec![Diagnostic::new(0..source.len(), message).with_help(help.to_owned())]);
    }
    Ok(expr)
}

/// Checks a formula as a value of `ty`, which fails on a null that `ty` does not allow.
pub fn formula(
    source: &str,
    ty: &Type,
    scope: &Scope<'_>,
    program: &mut Program,
) -> Result<Expr, Vec<Diagnostic>> {
    let goal = Goal { kind: &ty.kind, is_action: true };
    let value = scope.dialect.language().value(source, goal, scope, program)?;
    let stored =
        Builder { program, timezone: scope.timezone }.store(value, ty).map_err(|found| {
            vec![Diagnostic::new(0..source.len(), format!("the type is {ty}, but this is {found}"))]
        })?;
    program.locate(stored, &source.into(), 0..source.len());
    Ok(stored)
}

/// Checks an expression of any type, whose value is only written out.
pub fn shown(
    source: &str,
    scope: &Scope<'_>,
    program: &mut Program,
) -> Result<Expr, Vec<Diagnostic>> {
    let value = scope.dialect.language().value(source, Goal::ANY, scope, program)?;
    Ok(as_field(value, program))
}

/// A [`local`] with text in place of whatever no field can hold.
pub fn as_field(value: Expr, program: &mut Program) -> Expr {
    let mut builder = Builder { program, timezone: Default::default() };
    kinds::printable(&builder.kind(value)).map_or(value, |kind| builder.coerce(value, &kind))
}

/// Checks a condition. The result is a bool that is false where the condition is null.
pub fn condition(
    source: &str,
    scope: &Scope<'_>,
    program: &mut Program,
) -> Result<Expr, Vec<Diagnostic>> {
    let condition = scope.dialect.language().condition(source, scope, program)?;
    let problems = allowed::strangers(source, program, condition, scope);
    if problems.is_empty() { Ok(condition) } else { Err(problems) }
}

/// The input that a condition needs, given the columns and constants in `scope`.
///
/// `scope.input` holds what a sample of events showed, if anything, with the kind `Nothing` for
/// what it left open. Only a syntax error is reported here; checking the result finds the rest.
pub fn infer(source: &str, scope: &Scope<'_>) -> Result<Inference, Diagnostic> {
    scope.dialect.language().infer(source, scope)
}

/// Those of the known names that an expression refers to, as values or as functions.
///
/// It is not typechecked, and one that does not parse refers to none.
pub fn mentions(source: &str, dialect: Dialect, is_known: &dyn Fn(&str) -> bool) -> Vec<String> {
    let mut names = dialect.language().names(source, is_known);
    names.retain(|name| is_known(name));
    names.sort_unstable();
    names.dedup();
    names
}

/// Those of an expression's [`mentions`] that may turn out to be fields of a list's elements.
pub fn possible_fields(
    source: &str,
    dialect: Dialect,
    is_known: &dyn Fn(&str) -> bool,
) -> Vec<String> {
    dialect.language().possible_fields(source, is_known)
}

impl From<SyntaxError> for Diagnostic {
    fn from(SyntaxError { message, span, help }: SyntaxError) -> Diagnostic {
        Diagnostic { message, span, help }
    }
}
