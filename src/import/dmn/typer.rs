//! Finds the types of formulas while the model is written, with the checker that will load it.

use std::cell::Cell;

use hashbrown::HashMap;
use rowmatch_ir::{Expr, Field, Kind, Program, Type};

use super::formula;
use super::kinds::keeps_its_fields;
use super::shape::Shape;
use crate::check::{self, Dialect, Locals, OwnFunctions, Scope};
use crate::diagnostic::Diagnostic;
use crate::formats::text::quoted;

/// The names that the model has so far.
#[derive(Default)]
pub struct Typer {
    program: Program,
    locals: Locals,
    functions: Signatures,
}

pub struct Signature {
    pub parameters: Vec<Field>,
    /// The types that the arguments must have, if the engine insists on them.
    pub shapes: Vec<Shape>,
    pub result: Type,
}

#[derive(Default)]
struct Signatures {
    by_name: HashMap<String, Signature>,
    /// How many unknown values have been made. No two are taken for the same.
    unknowns: Cell<u32>,
}

impl Typer {
    /// Adds a name whose value depends on the event.
    pub fn declare(&mut self, name: &str, ty: Type) {
        self.locals.insert(name.into(), self.functions.unknown(ty, &mut self.program));
    }

    /// Adds a name for a value that has been checked. A constant stays one, as it does in a model.
    pub fn define(&mut self, name: &str, value: Expr) {
        match self.program.value(value) {
            Some(_) => _ = self.locals.insert(name.into(), value),
            None => self.declare(name, self.ty(value)),
        }
    }

    pub fn declare_function(&mut self, name: &str, signature: Signature) {
        self.functions.by_name.insert(name.into(), signature);
    }

    /// Whether a formula calls one of the model's functions.
    pub fn calls_function(&self, formula: &str) -> bool {
        !self.functions.by_name.is_empty()
            && formula::names(formula).iter().any(|name| self.functions.by_name.contains_key(name))
    }

    pub fn ty(&self, value: Expr) -> Type {
        self.program.ty(value).clone()
    }

    /// The type that `value` has as a field of the result.
    pub fn field_type(&mut self, value: Expr) -> Type {
        let field = check::as_field(value, &mut self.program);
        self.ty(field)
    }

    pub fn is_true(&self, value: Expr) -> bool {
        self.program.value(value).is_some_and(|value| value.is_true())
    }

    /// The value of a formula that may also read `parameters`.
    pub fn value(&mut self, formula: &str, parameters: &[Field]) -> Result<Expr, String> {
        let hidden = Vec::from_iter(parameters.iter().map(|Field { name, ty }| {
            let unknown = self.functions.unknown(ty.clone(), &mut self.program);
            (name, self.locals.insert(name.clone(), unknown))
        }));
        let (locals, own_functions) = (&self.locals, &self.functions);
        let scope = Scope { dialect: Dialect::Feel, locals, own_functions, ..Scope::new(&[]) };
        let checked = check::local(formula, &scope, &mut self.program);
        for (name, before) in hidden.into_iter().rev() {
            match before {
                Some(before) => self.locals.insert(name.clone(), before),
                None => self.locals.remove(name),
            };
        }
        checked.map_err(|problems| {
            let Diagnostic { message, span, help } = &problems[0];
            let part = formula.get(span.clone()).filter(|part| !part.is_empty());
            let help = help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
            format!("{}: {message}{help}", quoted(part.unwrap_or(formula)))
        })
    }

    /// The same, or `None` for what only a formula can hold: a function, a range or a mixed list.
    pub fn item(&mut self, formula: &str, parameters: &[Field]) -> Result<Option<Expr>, String> {
        self.value(formula, parameters).map(Some).or_else(|why| {
            let unused = formula::applied(&[("unused".into(), formula.into())], "true");
            self.value(&unused, parameters).map(|_| None).map_err(|_| why)
        })
    }
}

impl Signatures {
    fn unknown(&self, ty: Type, program: &mut Program) -> Expr {
        program.placeholder(self.unknowns.replace(self.unknowns.get() + 1), ty, true)
    }
}

impl OwnFunctions for Signatures {
    fn parameters(&self, name: &str) -> Option<&[Field]> {
        Some(&self.by_name.get(name)?.parameters)
    }

    /// A model's function converts its arguments more freely than DMN does.
    fn admits(&self, name: &str, at: usize, given: &Kind) -> Result<(), String> {
        let Signature { parameters, shapes, result } = &self.by_name[name];
        let Field { name: parameter, ty } = &parameters[at];
        let fits = |shape: &Shape| {
            shape.holds(given)
                || shape.element().holds(given)
                || matches!(given, Kind::List(only) if shape.holds(&only.kind))
        };
        match shapes.get(at) {
            Some(shape) if !fits(shape) => Err(format!(
                "`{parameter}` of `{name}` is declared as `{}`, but is given {given}",
                shape.feel()
            )),
            _ if !keeps_its_fields(given, &ty.kind, &result.kind) => Err(format!(
                "`{name}` is given more entries than the type of `{parameter}` has, and may return them"
            )),
            _ => Ok(()),
        }
    }

    fn call(&self, name: &str, _: &[Expr], _: u8, program: &mut Program) -> Result<Expr, String> {
        Ok(self.unknown(self.by_name[name].result.clone(), program))
    }

    fn names(&self) -> Vec<&str> {
        self.by_name.keys().map(String::as_str).collect()
    }
}
