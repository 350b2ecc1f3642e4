//! FEEL: its meaning on every engine, its limits and its messages.

mod engines;
pub mod generate;
mod limits;
mod meaning;
mod messages;

use serde_json::Value as Json;

use crate::case::{Case, Variable};

/// The value of `expr` on every engine. Each variable is a name, a type and its value in JSON.
fn evaluate(expr: &str, variables: &[(&str, &str, &str)]) -> Result<Json, String> {
    let variable = |&(name, ty, value): &(&str, &str, &str)| {
        (name.to_owned(), Variable { ty: ty.into(), value: value.parse().unwrap() })
    };
    let vars = variables.iter().map(variable).collect();
    Case { is_feel: true, expr: expr.into(), vars, ..Case::default() }.outcome().map(|it| it.0)
}
