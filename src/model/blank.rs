//! Rows without any value. Where an empty cell means "any", a stray one would match every event.

use crate::diagnostic::{Report, Severity};
use crate::table::Sheet;

/// What the model says to do with blank rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlankRows {
    Keep,
    Skip,
}

impl BlankRows {
    pub const CHOICES: [(&str, BlankRows); 2] =
        [("keep", BlankRows::Keep), ("skip", BlankRows::Skip)];
}

/// Keeps or drops the rows that are blank in all these columns.
///
/// If the model does not say which, they are dropped, and refused too if they `matter`.
pub fn settle(
    sheet: &mut Sheet,
    columns: &[usize],
    choice: Option<BlankRows>,
    matter: impl FnOnce() -> bool,
    report: &mut Report,
) {
    if choice == Some(BlankRows::Keep) || columns.is_empty() {
        return;
    }
    let rows = sheet.blank_rows(columns);
    if let (None, [first, more @ ..]) = (choice, &rows[..])
        && matter()
    {
        let message = match more.len() {
            0 => "this row is blank, and would match events".into(),
            more => format!("this row and {more} more are blank, and would match events"),
        };
        let keep = sheet.notation.spell("blank_rows", "keep");
        let skip = sheet.notation.spell("blank_rows", "skip");
        let help = format!("set {keep} if it is a catch-all, or {skip} if it is a stray");
        report.at(Severity::Error, sheet.row_place(*first), message, Some(help));
    }
    sheet.remove_rows(&rows);
}
