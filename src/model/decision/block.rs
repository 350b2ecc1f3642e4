//! Checks the definitions of a decision, or of one function, into one program.

use std::sync::Arc;

use hashbrown::HashSet;
use rowmatch_ir::graph::Definition;
use rowmatch_ir::{Constant, Expr, Field, Node, Program, Type};

use super::Parts;
use super::function::Functions;
use super::names::{Body, Entry, Formula, Names};
use crate::check::{self, Dialect, Locals, Scope};
use crate::model::Declarations;
use crate::model::document::{Document, Text};

/// The definitions that have been checked so far.
pub struct Block<'b> {
    /// Its input is the event, or the function's parameters.
    pub declared: &'b Declarations,
    pub dialect: Dialect,
    /// What the names of its definitions begin with, in errors and explanations.
    pub prefix: String,
    /// Whether these are the definitions of a function.
    pub is_function: bool,
    pub parts: Parts<'b>,
    pub program: Program,
    /// The tables and values.
    pub locals: Locals,
    pub functions: Functions,
    /// The names that have no meaning yet. One that stays so has a mistake, or needs one that has.
    pub undefined: HashSet<String>,
}

impl<'b> Block<'b> {
    pub fn new(
        declared: &'b Declarations,
        dialect: Dialect,
        prefix: &str,
        parts: Parts<'b>,
    ) -> Self {
        let (is_function, program, locals, functions, undefined) = Default::default();
        let prefix = prefix.to_owned();
        Block {
            declared,
            dialect,
            prefix,
            is_function,
            parts,
            program,
            locals,
            functions,
            undefined,
        }
    }

    pub fn finish(self) -> Program {
        self.program
    }

    pub fn define_all(&mut self, names: &Names<'_>, document: &mut Document<'_>) {
        self.undefined.extend(names.entries.iter().map(|entry| entry.name.value.to_owned()));
        for entry in &names.entries {
            self.trace_mentions(entry.role(), entry.name.value, &entry.mentions, document);
        }
        for entry in names.in_order(document) {
            let (role, name) = (entry.role(), entry.name.value);
            if self
                .check(role, name, &entry.mentions, document, |it, to| it.define(entry, to))
                .is_some()
            {
                self.undefined.remove(name);
            }
        }
    }

    fn define(&mut self, entry: &Entry<'_>, document: &mut Document<'_>) -> Option<()> {
        let name = entry.name.value;
        let (value, formula) = match &entry.body {
            Body::Unread(_) => return None,
            Body::Function(function) => return self.function(name, function, document),
            Body::Table(section) => (self.table(name, section, &entry.mentions, document)?, None),
            Body::Value(formula) => (self.formula(formula, document)?, Some(formula)),
        };
        // A constant stays one, so that it can stand wherever one is needed.
        let named = self.named(entry.role(), name, formula, value);
        self.trace_type(entry.role(), name, value, document);
        self.locals.insert(
            name.to_owned(),
            if self.program.value(value).is_some() { value } else { named },
        );
        Some(())
    }

    /// A field of the result. Null fails the event, unless its type allows it.
    pub fn result(
        &mut self,
        name: &Text<'_>,
        formula: &Formula<'_>,
        mentions: &[String],
        document: &mut Document<'_>,
    ) -> Option<Expr> {
        self.trace_mentions("result", name.value, mentions, document);
        let mut value =
            self.check("result", name.value, mentions, document, |it, to| it.formula(formula, to))?;
        if formula.ty.is_none() {
            value = check::as_field(value, &mut self.program);
            value = self.program.require(value);
        }
        self.program.locate(value, &Arc::from(formula.text.value), 0..formula.text.value.len());
        self.trace_type("result", name.value, value, document);
        Some(self.named("result", name.value, Some(formula), value))
    }

    fn trace_mentions(
        &self,
        role: &'static str,
        name: &str,
        mentions: &[String],
        document: &mut Document<'_>,
    ) {
        let name = format!("{}{name}", self.prefix);
        document.trace(|trace| trace.mentions.push((role, name, mentions.to_vec())));
    }

    fn trace_type(&self, role: &'static str, name: &str, value: Expr, document: &mut Document<'_>) {
        let field = || Field::new(format!("{}{name}", self.prefix), self.program.ty(value).clone());
        document.trace(|trace| trace.definitions.push((role, field())));
    }

    pub fn type_of_result(&self, formula: &Formula<'_>, value: Expr) -> Type {
        formula.ty.clone().unwrap_or_else(|| self.program.ty(value).clone())
    }

    /// Runs the check of a definition, whose problems then name it. One that needs a name without a
    /// meaning is left unchecked, since that name has been reported.
    pub fn check<T>(
        &mut self,
        role: &str,
        name: &str,
        mentions: &[String],
        document: &mut Document<'_>,
        check: impl FnOnce(&mut Self, &mut Document<'_>) -> Option<T>,
    ) -> Option<T> {
        mentions.iter().all(|name| !self.undefined.contains(name)).then_some(())?;
        document
            .about(format!("{role} `{}{name}`: ", self.prefix), |document| check(self, document))
    }

    pub fn formula(
        &mut self,
        Formula { text, ty }: &Formula<'_>,
        document: &mut Document<'_>,
    ) -> Option<Expr> {
        let Block { declared, dialect, program, locals, functions, .. } = self;
        let scope =
            Scope { dialect: *dialect, locals, own_functions: functions, ..declared.scope(None) };
        let checked = match ty {
            Some(ty) => check::formula(text.value, ty, &scope, program),
            None => check::local(text.value, &scope, program),
        };
        document.checked(text, checked)
    }

    /// `value` as a new definition.
    pub fn named(
        &mut self,
        role: &'static str,
        name: &str,
        formula: Option<&Formula<'_>>,
        value: Expr,
    ) -> Expr {
        let (ty, formula) =
            (self.program.ty(value).clone(), formula.map(|it| it.text.value.to_owned()));
        let definition = Definition {
            role,
            name: format!("{}{name}", self.prefix),
            formula,
            ty: ty.clone(),
            constant: self.program.value(value).map(Constant::new),
            is_local: self.is_function,
        };
        let named = self.program.add(Node::Named(self.parts.define(definition), value), ty);
        self.program.locate(named, &Arc::from(name), 0..name.len());
        named
    }
}
