//! The types that a column of raw cells could have.

use bumpalo::Bump;
use rowmatch_ir::{Kind, Value};

use super::uses::Use;
use crate::formats::guess::Tally;
use crate::formats::text;
use crate::table::Sheet;

/// The kinds to try for a column, from the likeliest.
pub fn of(sheet: &Sheet, column: usize, usage: Option<&Use>) -> Vec<Kind> {
    let cells = sheet.columns[column].dictionary.values().iter();
    let cells =
        cells.filter_map(|cell| if let Value::String(text) = *cell { Some(text) } else { None });
    let stored = sheet.stored[column].clone().filter(|_| cells.clone().next().is_some());
    if let Some(kind) = stored.clone().filter(|kind| *kind != Kind::String || usage.is_none()) {
        return vec![kind];
    }
    let mut tally = Tally::default();
    cells.clone().for_each(|cell| tally.add_text(cell, &sheet.notation));
    let unanimous = tally.unanimous().filter(|_| !tally.has_codes);
    let Some(usage) = usage else {
        // A column that is only passed on keeps its digits, so that a price stays 12.50.
        return vec![match unanimous.filter(|_| !tally.needs_setting) {
            Some(Kind::Double) if !cells.clone().any(|cell| cell.ends_with('%')) => Kind::Decimal,
            kind => kind.unwrap_or(Kind::String),
        }];
    };
    let is_one_width =
        cells.clone().all(|cell| Some(cell.len()) == cells.clone().next().map(str::len));
    let is_code = tally.has_codes
        && is_one_width
        && cells.clone().all(|cell| cell.bytes().all(|b| b.is_ascii_digit()));
    // One misspelt bound must be an error, and not turn `>` into a comparison of text.
    if let Some(kind) = tally.commonest_typed().filter(|_| usage.is_measure && !is_code) {
        return vec![kind];
    }
    let mut kinds = match (cells.clone().next(), unanimous, stored) {
        (None, ..) if usage.is_measure => {
            vec![Kind::Double, Kind::Date, Kind::Instant, Kind::String]
        }
        (None, ..) => vec![Kind::String, Kind::Long, Kind::Double, Kind::Date],
        (_, Some(kind), None) => vec![kind, Kind::String],
        (_, kind, _) => [Kind::String].into_iter().chain(kind).collect(),
    };
    let are_all = |kind: &Kind| {
        let ty = kind.clone().or_null();
        cells.clone().all(|cell| text::read(cell, &ty, &sheet.notation, &Bump::new()).is_ok())
    };
    let lists = [Kind::String, Kind::Long, Kind::Double].map(Kind::list);
    kinds.extend([Kind::Bool].into_iter().chain(lists).filter(are_all));
    kinds
}
