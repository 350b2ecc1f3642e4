//! SpEL, as Nussknacker runs it.

mod advice;
mod collections;
mod helpers;
mod infer;
mod language;
mod members;
mod names;
mod operators;
mod records;

use std::sync::Arc;

use hashbrown::HashSet;
use rowmatch_grammar::Span;
use rowmatch_grammar::spel::{self, Id, Literal, Syntax, Tree};
use rowmatch_ir::functions::Special;
use rowmatch_ir::{Expr, Kind, Program, Value};

pub(crate) use advice::field_path;
pub use language::Spel;

use super::builder::Builder;
use super::kinds::{self, described};
use super::mismatch::Mismatch;
use super::places::Places;
use super::{MAX_DIAGNOSTICS, Scope};
use crate::diagnostic::Diagnostic;

fn run(
    source: &str,
    scope: &Scope<'_>,
    program: &mut Program,
    task: fn(&mut Checker<'_>, Id) -> Option<Expr>,
) -> Result<Expr, Vec<Diagnostic>> {
    let tree = spel::parse(source).map_err(|error| vec![error.into()])?;
    program.allow_for(source);
    let mut checker = Checker {
        source: source.into(),
        tree: &tree,
        scope,
        build: Builder { program, timezone: scope.timezone },
        elements: Vec::new(),
        is_in_index: false,
        places: Places::new(source),
        diagnostics: Vec::new(),
    };
    let Some(result) = task(&mut checker, tree.root()) else {
        checker.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        return Err(checker.diagnostics);
    };
    checker.places.locate(checker.build.program, result, &tree.span(tree.root()));
    Ok(result)
}

/// What matters of a number in the place where it stands.
#[derive(Clone, Copy)]
enum Role {
    /// Also its type, as in `/` or in text.
    Typed,
    /// Only how large it is, as in a comparison.
    ValueAlone,
}

/// Its methods give `None` for what has an error, once that is reported. Nothing more is said
/// about what depends on it, but everything else is still checked.
struct Checker<'a> {
    source: Arc<str>,
    tree: &'a Tree<'a>,
    scope: &'a Scope<'a>,
    build: Builder<'a>,
    /// The element of each enclosing selection or projection.
    elements: Vec<Option<Expr>>,
    /// Whether an index lies between here and the innermost of those.
    is_in_index: bool,
    places: Places,
    diagnostics: Vec<Diagnostic>,
}

impl Checker<'_> {
    fn check(&mut self, id: Id) -> Option<Expr> {
        self.check_as(id, Role::Typed)
    }

    fn check_as(&mut self, id: Id, role: Role) -> Option<Expr> {
        if self.diagnostics.len() >= MAX_DIAGNOSTICS {
            return None;
        }
        let expr = match self.tree.syntax(id) {
            Syntax::Literal(literal) => Some(self.literal(literal)),
            Syntax::Variable(name) => self.variable(id, name.text),
            Syntax::Implied => self.element(id),
            Syntax::Member(member) => self.member(id, member, role),
            Syntax::Index(operands) => self.index(id, *operands),
            &Syntax::Each { action, safe, operands } => self.each(action, safe, operands),
            Syntax::List(items) => self.list(id, items),
            Syntax::Map(entries) => self.map(id, entries),
            &Syntax::Unary(operator, operand) => self.unary(id, operator, operand),
            &Syntax::Binary(operator, operands) => self.binary(id, operator, operands),
            Syntax::And(items) => self.junction(true, items),
            Syntax::Or(items) => self.junction(false, items),
            Syntax::Ternary(operands) => self.ternary(id, *operands),
        }?;
        self.places.locate(self.build.program, expr, &self.tree.span(id));
        Some(expr)
    }

    /// Checks every one of `ids`, even after an error.
    fn check_all(&mut self, ids: &[Id]) -> Option<Vec<Expr>> {
        let mut exprs = Vec::with_capacity(ids.len());
        for &id in ids {
            exprs.extend(self.check(id));
        }
        (exprs.len() == ids.len()).then_some(exprs)
    }

    fn literal(&mut self, literal: &Literal) -> Expr {
        let (value, kind) = match literal {
            Literal::Null => (Value::Null, Kind::Nothing),
            Literal::Bool(value) => (Value::Bool(*value), Kind::Bool),
            Literal::Int(value) => (Value::Int(*value), Kind::Int),
            Literal::Long(value) => (Value::Long(*value), Kind::Long),
            Literal::Float(value) => (Value::Double((*value).into()), Special::Float.kind()),
            Literal::Double(value) => (Value::Double(*value), Kind::Double),
            Literal::String(text) => (Value::String(text), Kind::String),
        };
        self.build.program.constant(value, kind)
    }

    fn list(&mut self, id: Id, items: &[Id]) -> Option<Expr> {
        let items = self.check_all(items)?;
        let list = self.build.list(&items);
        self.placed(id, list)
    }

    fn map(&mut self, id: Id, entries: &[Id]) -> Option<Expr> {
        let (mut members, mut seen) = (Vec::new(), HashSet::new());
        for &[key, value] in entries.as_chunks().0 {
            let name = match names::literal_key(self.tree, key) {
                Some(name) if seen.insert(name) => Ok(name),
                Some(name) => Err(kinds::repeated_field(name)),
                None => Err(advice::computed_key()),
            };
            members.extend(self.placed(key, name).zip(self.check(value)));
        }
        let record = (2 * members.len() == entries.len()).then(|| self.build.record(&members))?;
        self.placed(id, record)
    }

    /// A bool that fails if it is null. `role` says what needs it.
    fn bool(&mut self, id: Id, role: &str) -> Option<Expr> {
        let value = self.bool_or_null(id, role)?;
        Some(self.build.program.require(value))
    }

    fn bool_or_null(&mut self, id: Id, role: &str) -> Option<Expr> {
        let value = self.check(id)?;
        match self.build.kind(value) {
            Kind::Bool | Kind::Nothing => Some(self.build.coerce(value, &Kind::Bool)),
            kind => self.not_bool(id, role, &kind),
        }
    }

    fn not_bool(&mut self, id: Id, role: &str, kind: &Kind) -> Option<Expr> {
        let message = format!("{role} must be true or false, but this is {}", described(kind));
        self.placed(id, Err(Mismatch::new(message).with_help(advice::to_bool(role, kind))))
    }

    /// Reports a mismatch at the node `id`.
    fn placed<T>(&mut self, id: Id, outcome: Result<T, Mismatch>) -> Option<T> {
        self.placed_at(self.tree.span(id), outcome)
    }

    fn placed_at<T>(&mut self, span: Span, outcome: Result<T, Mismatch>) -> Option<T> {
        outcome.map_err(|mismatch| self.diagnostics.push(mismatch.at(span))).ok()
    }
}
