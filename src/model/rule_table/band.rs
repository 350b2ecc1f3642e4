//! A band: a range whose ends stand in two columns.

use rowmatch_grammar::cell::{self, Test};
use rowmatch_ir::Column;
use rowmatch_ir::rules::cell_text;

use super::Cells;
use crate::diagnostic::{Diagnostic, Report};
use crate::table::ColumnBuilder;

/// The keys for its start and for its end. The first of each includes that value, and the second does not.
pub const KEYS: [[&str; 2]; 2] = [["from", "above"], ["to", "below"]];

/// The keys of a band that `includes` its start and its end, or not.
pub fn keys(includes: [bool; 2]) -> [&'static str; 2] {
    [0, 1].map(|end| KEYS[end][usize::from(!includes[end])])
}

/// For each row, the cell that would say the same as its two ends. An end in error is open.
pub(super) fn join(ends: [Cells<'_>; 2], includes: [bool; 2], report: &mut Report) -> Column {
    let [lows, highs] = ends.map(|cells| cells.read(report, end));
    let (above, opening) = if includes[0] { (">=", '[') } else { (">", '(') };
    let (below, closing) = if includes[1] { ("<=", ']') } else { ("<", ')') };
    let mut column = ColumnBuilder::default();
    for (&low, &high) in ends[0].raw().entries.iter().zip(&*ends[1].raw().entries) {
        column.push_text(&match (lows[low as usize].flatten(), highs[high as usize].flatten()) {
            (Some(low), Some(high)) => format!("{opening}{low}..{high}{closing}"),
            (Some(low), None) => format!("{above} {low}"),
            (None, Some(high)) => format!("{below} {high}"),
            (None, None) => String::new(),
        });
    }
    column.finish()
}

/// The value in a cell, unless that end is open.
fn end(text: &str) -> Result<Option<&str>, Diagnostic> {
    match cell::parse(text) {
        _ if cell::is_any(text) => Ok(None),
        Ok(Test::Value(operand)) if operand.text == text => Ok(Some(text)),
        _ => {
            Err(Diagnostic::new(0..0, "the end of a band is one value, or is empty if it is open"))
        }
    }
}

/// Which of the `ends` in a row is to blame for a `problem` in the cell that joins them.
pub(super) fn blamed(ends: [Cells<'_>; 2], row: usize, problem: &Diagnostic) -> usize {
    let [low, high] = ends.map(|cells| cell_text(cells.raw().get(row)));
    usize::from(cell::is_any(low) || !cell::is_any(high) && problem.span.start > low.len())
}
