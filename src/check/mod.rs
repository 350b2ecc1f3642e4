//! Type checking: rule text in, typed IR out.
//!
//! A dialect walks its own syntax tree and says what each construct means with a `Builder`, which
//! holds what all dialects share: widening, arithmetic, comparison and calls.

pub(crate) mod allowed;
mod builder;
pub(crate) mod cell;
mod evidence;
mod image;
mod inline;
mod kinds;
mod mapping;
mod mismatch;
mod notation;
mod overload;
mod places;
mod spel;
mod streambase;

use std::collections::BTreeMap;

use chrono_tz::Tz;
pub use evidence::Inference;
pub(crate) use mapping::{Edit, Mapped, MappedField, Mapping, united};
pub use notation::parse_type;
use rowmatch_grammar::SyntaxError;
use rowmatch_ir::functions::{Definition, Host};
use rowmatch_ir::{Allowed, Constant, Expr, Field, Kind, Node, Program};
pub(crate) use spel::field_path;

use crate::diagnostic::Diagnostic;

/// Checking stops after this many errors.
const MAX_DIAGNOSTICS: usize = 100;

/// Whether `text` is one of the ways in which people write "any value".
pub(crate) fn means_any(text: &str) -> bool {
    ["*", "-", "any", "all"].iter().any(|mark| text.trim().eq_ignore_ascii_case(mark))
}

/// A language that rules are written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// The Spring Expression Language.
    #[default]
    Spel,
    /// The StreamBase expression language.
    StreamBase,
}

impl Dialect {
    /// Each dialect, by the name that models and commands have for it.
    pub const CHOICES: [(&str, Dialect); 2] =
        [("spel", Dialect::Spel), ("streambase", Dialect::StreamBase)];
}

/// Checks an expression whose value is to be a field, and so has a type that can be declared.
pub fn expression(
    source: &str,
    scope: &Scope<'_>,
    program: &mut Program,
) -> Result<Expr, Vec<Diagnostic>> {
    let expr = shown(source, scope, program)?;
    if kinds::has_selection(&program.ty(expr).kind) {
        let message = "a selection from a record has no fixed fields, so it cannot be a field";
        let help = "add `.![#this]` for a list of its keys and values, or `.toString` for its text";
        return Err(vec![Diagnostic::new(0..source.len(), message).with_help(help.to_owned())]);
    }
    Ok(expr)
}

/// Checks an expression of any type, whose value is only written out.
pub fn shown(
    source: &str,
    scope: &Scope<'_>,
    program: &mut Program,
) -> Result<Expr, Vec<Diagnostic>> {
    match scope.dialect {
        Dialect::Spel => spel::expression(source, scope, program),
        Dialect::StreamBase => streambase::expression(source, scope, program),
    }
}

/// Checks a condition. The result is a bool that is false where the condition is null.
pub fn condition(
    source: &str,
    scope: &Scope<'_>,
    program: &mut Program,
) -> Result<Expr, Vec<Diagnostic>> {
    let condition = match scope.dialect {
        Dialect::Spel => spel::condition(source, scope, program),
        Dialect::StreamBase => streambase::condition(source, scope, program),
    }?;
    let problems = allowed::strangers(source, program, condition, scope);
    if problems.is_empty() { Ok(condition) } else { Err(problems) }
}

/// The input that a condition needs, given the columns and constants in `scope`.
///
/// `scope.input` holds what a sample of events showed, if anything, with [`Kind::Nothing`] for
/// what it left open. Only a syntax error is reported here; checking the result finds the rest.
pub fn infer(source: &str, scope: &Scope<'_>) -> Result<Inference, Diagnostic> {
    match scope.dialect {
        Dialect::Spel => spel::infer(source, scope),
        Dialect::StreamBase => streambase::infer(source, scope),
    }
}

/// Values by their names.
pub type Constants = BTreeMap<String, (Kind, Constant)>;

/// What the names in an expression can refer to.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    /// The language of the expression.
    pub dialect: Dialect,
    /// The fields of an event.
    pub input: &'a [Field],
    /// The limits on their values.
    pub allowed: &'a [Allowed],
    /// The columns of the table, if there is one.
    pub columns: Option<&'a [Field]>,
    /// Named values.
    pub constants: &'a Constants,
    /// Named expressions of the same program, which hide fields and constants.
    pub locals: &'a [(String, Expr)],
    /// Named kinds of record, which StreamBase calls like functions.
    pub schemas: &'a [(String, Vec<Field>)],
    /// The functions of the program that loads the model. The last of a name counts.
    pub functions: &'a [Host],
    /// The zone of times that have no offset.
    pub timezone: Tz,
}

impl<'a> Scope<'a> {
    /// The fields of an event, with no table and no other names, in SpEL and UTC.
    pub fn new(input: &'a [Field]) -> Scope<'a> {
        static NO_CONSTANTS: Constants = Constants::new();
        Scope {
            dialect: Dialect::Spel,
            input,
            allowed: &[],
            columns: None,
            constants: &NO_CONSTANTS,
            locals: &[],
            schemas: &[],
            functions: &[],
            timezone: Tz::UTC,
        }
    }

    /// The host's function of this name.
    fn function(&self, name: &str) -> Option<&'a Definition> {
        self.functions.iter().rfind(|function| function.name() == name).map(Host::definition)
    }

    /// The local, or else the field, or else the constant that is called `name`.
    fn named(&self, name: &str, program: &mut Program) -> Option<Expr> {
        if let Some(&(_, local)) = self.locals.iter().find(|(known, _)| known == name) {
            return Some(local);
        }
        if let Some(at) = self.input.iter().position(|field| field.name == name) {
            return Some(program.add(Node::Input(at as u32), self.input[at].ty.clone()));
        }
        let (kind, value) = self.constants.get(name)?;
        Some(program.constant(value.get(), kind.clone()))
    }
}

impl From<SyntaxError> for Diagnostic {
    fn from(SyntaxError { message, span, help }: SyntaxError) -> Diagnostic {
        Diagnostic { message, span, help }
    }
}
