//! A last row of totals that nothing but its content gives away. It could be a catch-all.

use bumpalo::Bump;
use rowmatch_ir::{Column, Decimal, Kind, Value};

use super::Sheet;
use crate::diagnostic::Report;
use crate::formats::names::same_name;
use crate::formats::text;

/// What spreadsheets and people call such a row.
const LABELS: [&str; 16] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "summe",
    "ergebnis",
    "gesamt",
    "somme",
    "totale",
    "totaal",
    "suma",
    "razem",
    "итого",
    "合计",
    "合計",
];

/// Refuses a last row that is labelled as totals, adds a column up, and leaves a wanted one empty.
pub fn check(sheet: &Sheet, wanted: &[&str], report: &mut Report) {
    let Some(last @ 2..) = sheet.rows().checked_sub(1) else { return };
    let is_label = |column: &Column| match column.get(last) {
        Value::String(cell) => LABELS.iter().any(|it| same_name(it, cell.trim_end_matches(':'))),
        _ => false,
    };
    let is_open = |(heading, column): (&String, &Column)| {
        column.get(last).is_null() && wanted.iter().any(|name| same_name(name, heading))
    };
    if sheet.columns.iter().any(is_label)
        && sheet.header.iter().zip(&sheet.columns).any(is_open)
        && sheet.columns.iter().any(|column| adds_up(sheet, column, last))
    {
        let why = "the row adds up those above it, as a row of totals does; \
                   delete it, or if it counts, give it another label";
        report.error(sheet.row_place(last), why);
    }
}

/// Whether the cell in the row `last` is the sum of the numbers above it.
fn adds_up(sheet: &Sheet, column: &Column, last: usize) -> bool {
    let (ty, arena) = (Kind::Decimal.into(), Bump::new());
    let number = |row| match column.get(row) {
        Value::String(cell) => match text::read(cell, &ty, &sheet.notation, &arena) {
            Ok(Value::Decimal(number)) => Some(number),
            _ => None,
        },
        _ => None,
    };
    number(last).is_some_and(|total| {
        let sum = (0..last).filter_map(number).try_fold(Decimal::from(0), Decimal::plus);
        total.mantissa() != 0 && sum.is_ok_and(|sum| sum.compare(total).is_eq())
    })
}
