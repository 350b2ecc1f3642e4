//! A matrix: a test beside each row, a test above each column, and an action where they meet.

use rowmatch_ir::rules::cell_text;

use crate::diagnostic::{Place, Report};
use crate::formats::names::same_name;
use crate::table::{ColumnBuilder, Sheet, keep_rows};

/// The sheet with a row for each cell of the body that is not blank. Its columns are those that
/// are `named`, then the first other one if the tests of rows have no heading of their own and so
/// go by the name `down`, then the heading above the cell, and then the cell.
pub fn unfold(
    mut sheet: Sheet,
    named: &[usize],
    down: Option<&str>,
    ignored: &[&str],
    report: &mut Report,
) -> Option<Sheet> {
    let is_blank = |row: usize, column: usize| cell_text(sheet.columns[column].get(row)).is_empty();
    let is_used = |&column: &usize| {
        !named.contains(&column)
            && !ignored.iter().any(|name| same_name(name, &sheet.header[column]))
            && (0..sheet.rows()).any(|row| !is_blank(row, column))
    };
    // A column of tests that is all blank must not pass its place on to the body.
    let is_first = |column: &usize| {
        is_used(column)
            || !sheet.header[*column].is_empty()
                && !named.contains(column)
                && !ignored.iter().any(|name| same_name(name, &sheet.header[*column]))
    };
    let first = down.and_then(|_| (0..sheet.header.len()).find(is_first));
    let body =
        Vec::from_iter((0..sheet.header.len()).filter(is_used).filter(|&it| Some(it) != first));
    if body.is_empty() {
        report.error(&sheet.origin, "the matrix has no values beside its first column");
        return None;
    }
    let (mut rows, mut headings, mut cells) =
        (Vec::new(), ColumnBuilder::default(), ColumnBuilder::default());
    for row in 0..sheet.rows() {
        for &column in body.iter().filter(|&&column| !is_blank(row, column)) {
            rows.push(row as u32);
            headings.push_text(&sheet.header[column]);
            cells.push(sheet.columns[column].get(row));
        }
        Sheet::check_size(rows.len(), 0).map_err(|why| report.error(&sheet.origin, why)).ok()?;
    }

    // Without a test, a note or a row of totals would pass for rules that fit every event.
    let untested = |what| {
        format!(
            "this {what} of the matrix has values but no test; write `*` if it is for any value"
        )
    };
    for &column in body.iter().filter(|&&column| sheet.header[column].is_empty()) {
        let place = Place { rows: vec![sheet.header_number], ..Place::from(&sheet.origin) };
        report.error(place, untested(format!("column (number {})", column + 1)));
    }
    let has_no_test = |row: &&u32| first.is_some_and(|first| is_blank(**row as usize, first));
    if let Some(&row) = rows.iter().find(has_no_test) {
        report.error(sheet.row_place(row as usize), untested("row".to_owned()));
    }

    if let Some((first, name)) = first.zip(down).filter(|&(at, _)| sheet.header[at].is_empty()) {
        sheet.header[first] = name.to_owned();
    }
    let kept = Vec::from_iter(named.iter().copied().chain(first));
    let header = kept.iter().map(|&at| &*sheet.header[at]).chain(["header", "body"]);
    let columns = kept.iter().map(|&at| keep_rows(&sheet.columns[at], &rows));
    Some(Sheet {
        header: header.map(str::to_owned).collect(),
        columns: columns.chain([headings.finish(), cells.finish()]).collect(),
        stored: vec![None; kept.len() + 2],
        row_numbers: rows.iter().map(|&row| sheet.row_numbers[row as usize]).collect(),
        across: Some(kept.len()),
        ..sheet
    })
}
