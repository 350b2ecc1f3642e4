//! The types that a column of raw cells could have.

use bumpalo::Bump;
use rowmatch_ir::{Kind, Value};

use super::uses::Use;
use crate::formats::guess::Tally;
use crate::formats::text;
use crate::table::Sheet;

/// The kinds to try for a column, from the likeliest.
pub fn of(sheet: &Sheet, column: usize, usage: Option<&Use>) -> Vec<Kind> {
    let cells = texts(sheet, column);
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
    let width = digit_width(sheet, column);
    let is_code = tally.has_codes && width.is_some();
    // One misspelt bound must be an error, and not turn `>` into a comparison of text.
    if let Some(kind) = tally.commonest_typed().filter(|_| usage.is_measure && !is_code) {
        // The upper ends of ranges of codes may happen to have no leading zero.
        let has_codes = |other| {
            digit_width(sheet, other) == width
                && texts(sheet, other).any(|cell| cell.starts_with('0'))
        };
        let is_beside_codes = width > Some(1) && (0..sheet.columns.len()).any(has_codes);
        return [kind].into_iter().chain(is_beside_codes.then_some(Kind::String)).collect();
    }
    let mut kinds = match (cells.clone().next(), unanimous, stored) {
        (None, ..) if usage.is_measure => {
            vec![Kind::Double, Kind::Date, Kind::Instant, Kind::String]
        }
        (None, ..) => vec![Kind::String, Kind::Long, Kind::Double, Kind::Date],
        (_, Some(kind), None) => vec![kind, Kind::String],
        // Among numbers, `5+` is a mistake to be named, unless events are spelt so too.
        (_, None, _) if tally.has_bands => {
            tally.commonest_typed().into_iter().chain([Kind::String]).collect()
        }
        // Nor may any other odd cell make text of a field that events give as a number.
        _ => [Kind::String].into_iter().chain(tally.commonest_typed()).collect(),
    };
    let are_all = |kind: &Kind| {
        let ty = kind.clone().or_null();
        cells.clone().all(|cell| text::read(cell, &ty, &sheet.notation, &Bump::new()).is_ok())
    };
    let lists = [Kind::String, Kind::Long, Kind::Double].map(Kind::list);
    kinds.extend([Kind::Bool].into_iter().chain(lists).filter(are_all));
    kinds
}

fn texts(sheet: &Sheet, column: usize) -> impl Iterator<Item = &str> + Clone {
    let cells = sheet.columns[column].dictionary.values().iter();
    cells.filter_map(|cell| if let Value::String(text) = *cell { Some(text) } else { None })
}

/// The length of a column's cells, if all are digits of one length, and so sort alike as text.
fn digit_width(sheet: &Sheet, column: usize) -> Option<usize> {
    let width = texts(sheet, column).next()?.len();
    let fits = |cell: &str| cell.len() == width && cell.bytes().all(|byte| byte.is_ascii_digit());
    texts(sheet, column).all(fits).then_some(width)
}
