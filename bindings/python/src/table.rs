//! Columns of Python objects as the cells of a table.

use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rowmatch::Kind;

use crate::error::{Misfit, invalid_model};
use crate::frame::{Frame, Types};
use crate::spelling::{Spelling, elements, unsuitable};

/// How deeply a value may be nested, which also stops one that contains itself.
pub const MOST_LEVELS: usize = 64;

/// Columns of Python objects as the text of cells, and the types that the objects had.
#[pyfunction]
pub fn spell_columns(columns: Vec<(String, Vec<Bound<'_, PyAny>>)>) -> PyResult<(Frame, Types)> {
    let rows = columns.first().map_or(0, |(_, cells)| cells.len());
    let (mut arrays, mut types) = (Vec::new(), Vec::new());
    for (name, cells) in columns {
        let mut kind = Some(Kind::Nothing);
        let texts = cells.iter().zip(1..).map(|(cell, row)| {
            let place = |why: &str| format!("row {row}, column `{name}`: {why}");
            spell(cell, &mut kind).map_err(|misfit| misfit.within(place).raise(invalid_model))
        });
        let texts: ArrayRef = Arc::new(texts.collect::<PyResult<StringArray>>()?);
        let kind = kind.map(|kind| if kind == Kind::Nothing { Kind::String } else { kind });
        types.push((name.clone(), kind.map(|kind| kind.to_string())));
        arrays.push((name, texts));
    }
    Ok((Frame::of_columns(rows, arrays)?, types))
}

/// The text of a cell. Widens the `kind` of its column, or clears it if the cells have none.
fn spell(cell: &Bound<'_, PyAny>, kind: &mut Option<Kind>) -> Result<Option<String>, Misfit> {
    let Some(scalar) = Spelling::of(cell)? else {
        *kind = None;
        return nested(cell, 0).map(Some);
    };
    if scalar.is_missing() {
        return Ok(None);
    }
    *kind = match (kind.take(), scalar.kind) {
        (Some(Kind::Nothing), next) => Some(next),
        (Some(so_far), next) if so_far == next => Some(next),
        (Some(Kind::Long), wider) | (Some(wider), Kind::Long) if wider.is_number() => Some(wider),
        _ => None,
    };
    Ok(Some(scalar.text))
}

/// A value in JSON, as cells hold lists and records.
fn nested(value: &Bound<'_, PyAny>, level: usize) -> Result<String, Misfit> {
    if level > MOST_LEVELS {
        return Err(format!("the value has more than {MOST_LEVELS} levels").into());
    }
    if let Some(scalar) = Spelling::of(value)? {
        Ok(scalar.into_json())
    } else if let Ok(dict) = value.cast::<PyDict>() {
        let members = dict.copy()?.into_iter().map(|(key, value)| {
            let key = serde_json::Value::from(key.str()?.to_string());
            Ok(format!("{key}:{}", nested(&value, level + 1)?))
        });
        Ok(format!("{{{}}}", members.collect::<Result<Vec<_>, Misfit>>()?.join(",")))
    } else if let Some(items) = elements(value)? {
        let items = items.iter().map(|item| nested(item, level + 1));
        Ok(format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(",")))
    } else {
        Err(unsuitable(value, "a scalar, a list or a dict"))
    }
}
