//! Holds a value to its declared type, as far as the file's engine does.

use rowmatch_ir::Kind;

use super::engine::Engine;
use super::formula::{self, operand};
use super::shape::{Form, Shape};
use super::translator::{Outcome, Translator};

impl Translator<'_> {
    /// `value` as one of `shape`, if it is among those that the shape allows.
    pub fn conformed(&mut self, value: String, shape: &Shape) -> Outcome {
        let value = self.converted(value, shape)?;
        Ok(self.restricted(value, shape))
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
    pub fn restricted(&mut self, value: String, shape: &Shape) -> String {
        if shape.allows("value").is_none() {
            return value;
        } else if !self.engine().checks_types() {
            self.note("the values that types allow are not checked, as the file's engine does not by default".into());
            return value;
        }
        let why = format!("{} has a value that its type does not allow", self.whereabouts());
        formula::asserted(&value, &why, |value| shape.allows(value).unwrap_or_default())
    }
}
