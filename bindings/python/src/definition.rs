//! A model that is given as dicts and lists, as the text of a model file.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rowmatch::Kind;
use toml::Value;

use crate::error::{Misfit, invalid_model};
use crate::spelling::{Spelling, elements, unsuitable};
use crate::table::MOST_LEVELS;

/// The TOML for `definition`. Keys whose value is None are left out.
#[pyfunction]
pub fn to_toml(definition: &Bound<'_, PyDict>) -> PyResult<String> {
    let root = value(definition, 0).map_err(|misfit| misfit.raise(invalid_model))?;
    toml::to_string(&root).map_err(invalid_model)
}

fn value(object: &Bound<'_, PyAny>, level: usize) -> Result<Value, Misfit> {
    if level > MOST_LEVELS {
        return Err(format!("the model has more than {MOST_LEVELS} levels").into());
    }
    if let Ok(dict) = object.cast::<PyDict>() {
        let given = dict.copy()?.into_iter().filter(|(_, item)| !item.is_none());
        let entries = given.map(|(key, item)| {
            let key = key.str()?.to_string();
            let item = value(&item, level + 1);
            Ok((key.clone(), item.map_err(|it| it.within(|why| format!("`{key}`: {why}")))?))
        });
        return entries.collect::<Result<_, _>>().map(Value::Table);
    }
    match Spelling::of(object)? {
        Some(scalar) => Ok(literal(scalar)?),
        None => {
            let items = elements(object)?;
            let items = items.ok_or_else(|| unsuitable(object, "a scalar, a list or a dict"))?;
            items
                .iter()
                .map(|item| value(item, level + 1))
                .collect::<Result<_, _>>()
                .map(Value::Array)
        }
    }
}

fn literal(Spelling { kind, text }: Spelling) -> Result<Value, String> {
    match kind {
        // TOML has no decimals or durations; where their type is declared, text serves.
        Kind::String | Kind::Decimal | Kind::Duration => Some(Value::String(text.clone())),
        Kind::Bool => text.parse().ok().map(Value::Boolean),
        Kind::Long => text.parse().ok().map(Value::Integer),
        Kind::Double => text.parse().ok().map(Value::Float),
        _ => text.parse().ok().map(Value::Datetime),
    }
    .ok_or_else(|| format!("a model cannot hold {text}"))
}
