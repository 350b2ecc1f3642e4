//! Giving raw cells their type, once per distinct text.

use std::sync::Arc;

use bumpalo::Bump;
use hashbrown::HashMap;
use rowmatch_ir::{Column, Kind, Pool, Value};

use super::Sheet;
use crate::check::{field_path, means_any};
use crate::diagnostic::{Report, Severity};
use crate::formats::{exact_long, text};

/// Reads a column of `sheet` as values of `kind`, and reports each cell that is not one.
///
/// A cell of text that is exactly `empty_string` stands for the empty string.
pub fn read_column(
    sheet: &Sheet,
    column: usize,
    kind: &Kind,
    empty_string: Option<&str>,
    report: &mut Report,
) -> Column {
    let raw = &sheet.columns[column];
    if *kind == Kind::String && empty_string.is_none() {
        return raw.clone();
    }
    let (ty, arena) = (kind.clone().or_null(), Bump::new());
    let is_rounded = sheet.stored[column] == Some(Kind::Double);
    let read = |text| match text::read(text, &ty, &sheet.notation, &arena)? {
        Value::Long(number) if is_rounded => exact_long(number as f64).map(Value::Long),
        value => Ok(value),
    };
    let (mut dictionary, mut problems) = (Pool::default(), HashMap::new());
    for (entry, &cell) in (0u32..).zip(raw.dictionary.values()) {
        let value = match cell {
            Value::String(text) if *kind == Kind::String => {
                Value::String(if Some(text) == empty_string { "" } else { text })
            }
            Value::String(text) => read(text).unwrap_or_else(|why| {
                problems.insert(entry, why + &wildcard_advice(text, &sheet.header[column]));
                Value::Null
            }),
            _ => Value::Null,
        };
        dictionary.push(value);
    }
    if !problems.is_empty() {
        sheet.report_cells(Severity::Error, column, |entry| problems.get(&entry).cloned(), report);
    }
    Column { dictionary: Arc::new(dictionary), entries: raw.entries.clone() }
}

/// How to say "any value" in a column, if `cell` seems to try that.
fn wildcard_advice(cell: &str, column: &str) -> String {
    if !means_any(cell) {
        return String::new();
    }
    let path = field_path("#ROW", column);
    format!("; for any value, leave the cell empty and test `{path} == null or ...`")
}
