//! The cells of a rule table's condition columns.

mod case;
mod day;
mod doubts;
mod elements;
mod form;
mod length;
mod lookalike;
mod membership;
mod mentions;
mod network;
mod operand;
mod ranges;
#[cfg(feature = "cli")]
mod references;
mod resolve;

use std::cell::OnceCell;

use bumpalo::Bump;
use hashbrown::HashMap;
use rowmatch_grammar::cell;
use rowmatch_ir::rules::Manner;
use rowmatch_ir::{Expr, Kind, Program, Tabulation, Template, Type};

use super::builder::Builder;
use super::dialect::Goal;
use super::{Scope, condition};
use crate::diagnostic::Diagnostic;
use crate::formats::Notation;
use form::Form;
pub use form::element_of;
pub use length::{Length, Measured, by_length};
pub use lookalike::looks_like_a_test;
pub use mentions::{mentions, mentions_in_value};
#[cfg(feature = "cli")]
pub use references::{references_in_test, references_in_value};
use resolve::Resolver;

/// What a column tests: a field of any name, a path to a nested one, or an expression.
pub fn subject(
    text: &str,
    scope: &Scope<'_>,
    program: &mut Program,
) -> Result<Expr, Vec<Diagnostic>> {
    value(text, Goal::ANY, scope, program)
}

/// A name, which may have any characters in it, or else an expression.
fn value(
    text: &str,
    goal: Goal<'_>,
    scope: &Scope<'_>,
    program: &mut Program,
) -> Result<Expr, Vec<Diagnostic>> {
    match operand::named(text, scope, program) {
        Some(expr) => Ok(expr),
        None => scope.dialect.language().value(text, goal, scope, program),
    }
}

/// An expression as a value of `ty`, which fails on a null that `ty` does not allow.
pub fn action(
    text: &str,
    ty: &Type,
    scope: &Scope<'_>,
    program: &mut Program,
) -> Result<Expr, Diagnostic> {
    let goal = Goal { kind: &ty.kind, is_action: true };
    let expr = value(text, goal, scope, program).map_err(first)?;
    Builder { program, timezone: scope.timezone }.store(expr, ty).map_err(|found| {
        Diagnostic::new(0..text.len(), format!("the column is of type {ty}, but this is {found}"))
    })
}

/// A cell is reported once, by its first problem.
fn first(mut problems: Vec<Diagnostic>) -> Diagnostic {
    problems.swap_remove(0)
}

fn has_scalar_constant(program: &Program, expr: Expr) -> bool {
    let is_scalar = |part| program.value(part).is_some_and(|it| it.scalar_kind().is_some());
    program.in_order([expr]).into_iter().any(is_scalar)
}

/// Checks the cells of one column, and makes each a case of a [`Tabulation`].
pub struct ColumnChecker<'c> {
    /// What the cells test, unless each is a whole predicate.
    subject: Option<Expr>,
    manner: Manner,
    scope: &'c Scope<'c>,
    notation: &'c Notation,
    program: &'c mut Program,
    tabulation: &'c mut Tabulation,
    list_names: OnceCell<Vec<String>>,
    recased_terms: HashMap<Expr, Expr>,
    templates: HashMap<Form, Template>,
    arena: Bump,
}

impl<'c> ColumnChecker<'c> {
    pub fn new(
        subject: Option<Expr>,
        manner: Manner,
        scope: &'c Scope<'c>,
        notation: &'c Notation,
        program: &'c mut Program,
        tabulation: &'c mut Tabulation,
    ) -> Self {
        let (list_names, recased_terms, templates, arena) = Default::default();
        ColumnChecker {
            subject,
            manner,
            recased_terms,
            scope,
            notation,
            program,
            tabulation,
            list_names,
            templates,
            arena,
        }
    }

    /// Adds a cell as the next case, unless it is invalid. Gives a warning if it deserves one.
    pub fn push(&mut self, text: &str) -> Result<Option<&'static str>, Diagnostic> {
        let ColumnChecker { scope, notation, program, tabulation, list_names, arena, .. } = self;
        let subject = match self.subject {
            Some(subject) if !cell::is_any(text) => subject,
            _ => {
                let case = match cell::is_any(text) {
                    true => program.bool(true),
                    false => condition(text, scope, program).map_err(first)?,
                };
                tabulation.push_expr(case);
                return Ok(None);
            }
        };
        let is_plain = self.manner == Manner::default();
        if is_plain && let Some(case) = scope.dialect.language().test(text, subject, scope, program)
        {
            tabulation.push_expr(case.map_err(first)?);
            return Ok(None);
        }
        let test = cell::parse(text)?;
        if program.ty(subject).kind == Kind::String {
            doubts::parenthesised_text(text, &test)?;
            doubts::bounds_of_text(&test)?;
        }
        arena.reset();
        let element = element_of(program.ty(subject)).cloned();
        let builder = Builder { program, timezone: scope.timezone };
        let mut resolver = Resolver {
            subject,
            manner: self.manner,
            recased_terms: &mut self.recased_terms,
            scope,
            list_names,
            notation,
            builder,
            arena,
            constants: Vec::new(),
        };
        let form = match element {
            Some(element) => resolver.of_list(&test, &element, true)?,
            None => resolver.form(&test, true)?,
        };
        let (subject, mut constants) = (resolver.recased_term(subject), resolver.constants);
        let verdict = form.verdict(subject, &constants);
        if verdict == Some(true) {
            doubts::comma_in_range(text, &test)?;
        }
        let (mut form, is_known) = (form, |form: &Form| self.templates.contains_key(form));
        if tabulation.is_crowded() && !is_known(&form) {
            form = ranges::gathered(form, subject, &mut constants, arena);
        }
        // Other cells may have the same expression with other numbers in it.
        let may_vary = |expr| tabulation.is_crowded() || has_scalar_constant(program, expr);
        let is_one_of_many = !is_known(&form) && form.has_expression(subject, &may_vary);
        if is_one_of_many || constants.len() > Tabulation::MOST_PARAMETERS {
            let mut constants = constants.iter();
            let case = form.build(program, &mut |program, kind| {
                program.constant(*constants.next().expect("each test has its constant"), kind)
            });
            tabulation.push_expr(case);
        } else {
            let template = self.templates.entry(form).or_insert_with_key(|form| {
                let expr = form.build(program, &mut |p, kind| tabulation.parameter(p, kind.into()));
                tabulation.template(expr)
            });
            tabulation.push(template, &constants);
        }
        Ok(verdict.map(|always| match always {
            true => "is true for every value; tests that must all hold are joined by `&&`",
            false => "is never true, so its rule never fires",
        }))
    }
}
