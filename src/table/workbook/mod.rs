//! Reading a sheet from an Excel workbook.

mod cell;
mod format;
mod grid;
mod marks;
mod package;
mod rows;

use calamine::{Reader, SheetType, SheetVisible};
use rowmatch_ir::Kind;

use super::{ColumnBuilder, Sheet};
use crate::diagnostic::{Report, did_you_mean};
use crate::formats::Notation;
use crate::formats::csv::Header;
use crate::formats::names::same_name;
use cell::Cell;
use grid::Grid;
use package::Workbook;

/// A table ends at its last value, or at this note beside a blank row, which may be a catch-all.
pub const BLANK_ROW: &str = "(blank row)";

pub fn read(
    sheet: &mut Sheet,
    bytes: &[u8],
    wanted: &[&str],
    notation: &Notation,
    report: &mut Report,
) -> Result<(), String> {
    let mut workbook = Workbook::open(bytes)?;
    let name = choose_worksheet(&mut workbook, wanted, notation)?;
    sheet.origin += &format!(", sheet `{name}`");
    let mut grid = Grid::read(&mut workbook, &name, notation, usize::MAX)?;
    let (header_row, _) = grid.find_header(wanted).ok_or("the worksheet is empty")?;
    let width = grid.rows[&header_row].len();
    Sheet::check_size(0, width)?;
    grid.apply_styles(&mut workbook, &name)?;
    grid.fill_merged(header_row)?;
    sheet.header = grid.rows[&header_row].iter().map(|it| it.text().trim().to_owned()).collect();
    sheet.notation.codes = std::mem::take(&mut grid.codes).into();
    let is_wanted = |heading: &String| {
        sheet.is_all_wanted && !heading.is_empty() || wanted.iter().any(|it| same_name(it, heading))
    };
    let mut is_wanted: Vec<bool> = sheet.header.iter().map(is_wanted).collect();
    // The corner of a matrix may be empty.
    if let (true, Some(first @ 1..)) = (sheet.is_all_wanted, is_wanted.iter().position(|&it| it)) {
        is_wanted[first - 1] = true;
    }
    let wanted: Vec<u32> = (0..width as u32).filter(|&at| is_wanted[at as usize]).collect();

    // What stands to the right of the header is a note.
    let last_cell = |(&row, cells): (&u32, &Vec<Cell>)| {
        let column = cells.iter().take(width).rposition(|cell| !matches!(cell, Cell::Empty));
        let column = column.or_else(|| cells.iter().position(|cell| cell.text() == BLANK_ROW))?;
        Some((row, column as u32))
    };
    let last = grid.rows.iter().rev().find_map(last_cell).unwrap_or_default();
    let rows = header_row + 1..last.0 + 1;
    grid.reserve(rows.len() as u64 * (width * size_of::<u32>()) as u64, last)?;

    let mut columns: Vec<_> = sheet.header.iter().map(|_| ColumnBuilder::default()).collect();
    let mut all_text = vec![true; columns.len()];
    let mut unreadable = 0;
    for row in rows::counted(rows, &grid, &wanted, sheet, report) {
        sheet.row_numbers.push(row + 1);
        let cells = grid.rows.get(&row).map_or(&[][..], Vec::as_slice);
        for (position, column) in columns.iter_mut().enumerate() {
            let cell = cells.get(position).unwrap_or(&Cell::Empty);
            column.push_text(cell.text());
            all_text[position] &= !matches!(cell, Cell::Stored(_));
            let Cell::Unreadable(flaw) = cell else { continue };
            let place = sheet.cell_place(sheet.rows() - 1, position);
            if is_wanted[position] && unreadable < report.most_listed() {
                report.error(place, flaw.why());
                unreadable += 1;
            } else if !is_wanted[position] && !sheet.header[position].is_empty() {
                sheet.unreadable.entry(position).or_insert_with(|| (place, flaw.why()));
            }
        }
    }
    sheet.header_number = header_row + 1;
    sheet.columns = columns.into_iter().map(ColumnBuilder::finish).collect();
    sheet.stored = all_text.into_iter().map(|text| text.then_some(Kind::String)).collect();
    Ok(())
}

/// The text in the first `most` rows of the worksheet of this name, if it has any.
#[cfg(feature = "cli")]
pub fn read_lines(bytes: &[u8], name: &str, most: u32) -> Result<Option<String>, String> {
    let mut workbook = Workbook::open(bytes)?;
    if workbook.parts.sheets_metadata().iter().all(|sheet| sheet.name != name) {
        return Ok(None);
    }
    // A row past the last tells whether empty ones before it count.
    let most_rows = (most as usize).saturating_add(1);
    let rows = Grid::read(&mut workbook, name, &Notation::default(), most_rows)?.rows;
    let end = rows.keys().next_back().map(|last| most.min(last + 1));
    let line = |row| rows.get(&row).into_iter().flatten().map(Cell::text).chain(["\n"]);
    Ok(end.map(|end| (0..end).flat_map(line).collect()))
}

/// See [`Preview::all`](super::Preview::all).
#[cfg(feature = "cli")]
pub fn previews(bytes: &[u8], notation: &Notation) -> Result<Vec<super::Preview>, String> {
    let mut workbook = Workbook::open(bytes)?;
    let sheets = workbook.parts.sheets_metadata().iter();
    let shown =
        sheets.filter(|it| it.typ == SheetType::WorkSheet && it.visible == SheetVisible::Visible);
    let mut names = Vec::from_iter(shown.map(|sheet| sheet.name.clone()));
    if notation.sheet.is_some() {
        names = vec![choose_worksheet(&mut workbook, &[], notation)?];
    }
    let mut previews = Vec::new();
    for name in names {
        let top = Grid::read(&mut workbook, &name, notation, Header::SEARCHED_ROWS)?;
        let texts =
            |cells: &Vec<Cell>| cells.iter().map(|it| it.text().trim().to_owned()).collect();
        let rows = Vec::from_iter(top.rows.iter().map(|(row, cells)| (row + 1, texts(cells))));
        previews.extend((!rows.is_empty()).then_some(super::Preview { name: Some(name), rows }));
    }
    Ok(previews)
}

/// The worksheet that is named, or else the only visible one that has most of the wanted columns.
fn choose_worksheet(
    workbook: &mut Workbook<'_>,
    wanted: &[&str],
    notation: &Notation,
) -> Result<String, String> {
    let mut sheets = workbook.parts.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    if let Some(name) = &notation.sheet {
        let names: Vec<&str> = sheets.iter().map(|sheet| sheet.name.as_str()).collect();
        let found = names.iter().find(|other| other.to_lowercase() == name.to_lowercase());
        return found.map(|&name| name.to_owned()).ok_or_else(|| {
            let help = did_you_mean(name, names.iter().copied());
            let help = help.unwrap_or_else(|| format!("there are `{}`", names.join("`, `")));
            format!("there is no sheet `{name}`; {help}")
        });
    }
    let mut candidates = Vec::new();
    for sheet in sheets.into_iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let top = Grid::read(workbook, &sheet.name, notation, Header::SEARCHED_ROWS)?;
        candidates.extend(top.find_header(wanted).map(|(_, named)| (named, sheet.name)));
    }
    let most = candidates.iter().map(|&(named, _)| named).max().ok_or("the workbook is empty")?;
    let best = candidates.into_iter().filter(|&(named, _)| named == most);
    match &best.map(|(_, name)| name).collect::<Vec<_>>()[..] {
        [only] => Ok(only.clone()),
        names => Err(format!(
            "the table could be on any of the sheets `{}`; choose one, as in {}",
            names.join("`, `"),
            notation.spell("sheet", &names[0])
        )),
    }
}
