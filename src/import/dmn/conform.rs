//! Holds a value to its declared type, as far as the file's engine does.

use rowmatch_ir::Kind;

use super::engine::Engine;
use super::files::name;
use super::formula::{self, operand};
use super::shape::{Form, Shape};
use super::translator::{Outcome, Translator};

impl Translator<'_> {
    /// `value` as one of `shape`, if it is among those that the shape allows.
    pub fn conformed(&mut self, value: String, shape: &Shape) -> Outcome {
        let value = self.converted(value, shape)?;
        self.restricted(value, shape)
    }

    /// DMN turns a list of one into its element and back, and a date into its midnight.
    pub fn converted(&mut self, value: String, shape: &Shape) -> Outcome {
        let engine = self.engine();
        let typed = |value: &str| {
            formula::applied(&[(format!("value: {}", shape.feel()), value.into())], "value")
        };
        if matches!(shape.form, Form::Any) {
            return Ok(value);
        } else if self.place.is_inline {
            return Ok(if engine.checks_types() { typed(&value) } else { value });
        }
        let checked = self.item(&value).map_err(|why| self.refuse(why))?;
        let kind = checked.map(|checked| self.typer.ty(checked).kind);
        let converted = match (&kind, shape.kind()) {
            (Some(kind), _) if shape.holds(kind) => return Ok(value),
            (Some(Kind::List(_) | Kind::Record(_)), _) => typed(&value),
            (Some(_), Kind::String) if engine == Engine::Camunda7 => {
                return Ok(format!("string({value})"));
            }
            (Some(Kind::String), wanted) if engine == Engine::Camunda7 && wanted.is_number() => {
                return Ok(format!("number({value})"));
            }
            (Some(Kind::Date), Kind::DateTime) => {
                format!("date and time({}, @\"00:00:00Z\")", operand(&value))
            }
            _ => typed(&value),
        };
        match self.item(&converted) {
            Ok(_) if engine.reads_declarations() => {
                Ok(if kind.is_some() { converted } else { value })
            }
            outcome => {
                let found = kind.map_or("of another type".into(), |kind| kind.to_string());
                let misfit = format!("it is declared as `{}`, but is {found}", shape.feel());
                if outcome.is_err() && engine.checks_types() {
                    return Err(self.refuse(misfit));
                }
                self.note(format!("{}: {misfit}, and stays so", self.whereabouts()));
                Ok(value)
            }
        }
    }

    /// `value`, which fails unless `shape` allows it.
    pub fn restricted(&mut self, mut value: String, shape: &Shape) -> Outcome {
        if shape.allows("value").is_none() {
            return Ok(value);
        } else if !self.engine().checks_types() {
            let note = "the values that types allow are not checked, as the file's engine does not by default";
            self.note(note.into());
            return Ok(value);
        }
        let literals = self.literals_of(&value).unwrap_or_else(|| vec![value.clone()]);
        let mut conditions = literals.iter().filter_map(|it| shape.allows(it));
        if !self.place.is_inline && conditions.all(|it| self.always_holds(&it)) {
            return Ok(value);
        }
        if !formula::is_short(&value) {
            let owner = name(self.files.element(self.place.owner));
            value = self.define(&format!("unchecked {owner}"), value)?;
        }
        let why = format!("{} has a value that its type does not allow", self.whereabouts());
        Ok(formula::asserted(&value, &why, |value| shape.allows(value).unwrap_or_default()))
    }

    pub fn always_holds(&mut self, condition: &str) -> bool {
        self.check(condition, None).is_ok_and(|it| self.typer.is_true(it))
    }
}
