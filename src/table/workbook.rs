//! Reading a sheet from an Excel workbook.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use rowmatch_ir::{Kind, Moment, Value};

use super::{ColumnBuilder, Sheet};
use crate::diagnostic::{Report, did_you_mean};
use crate::formats::Notation;
use crate::formats::csv::Header;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;
/// The cells that are not empty, by row and then column, both counted from 0.
type Grid = BTreeMap<u32, Vec<Cell>>;

#[derive(Clone, Default)]
enum Cell {
    #[default]
    Empty,
    Text(String),
    /// A number, bool or time, spelt as text.
    Stored(String),
    /// A cell that has no value to read, and why.
    Unreadable(String),
}

impl Cell {
    fn text(&self) -> &str {
        match self {
            Cell::Text(text) | Cell::Stored(text) => text,
            Cell::Empty | Cell::Unreadable(_) => "",
        }
    }
}

pub fn read(
    sheet: &mut Sheet,
    bytes: &[u8],
    wanted: &[&str],
    notation: &Notation,
    report: &mut Report,
) -> Result<(), String> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let name = choose_worksheet(&mut workbook, wanted, notation)?;
    let mut grid = cells(&mut workbook, &name, notation, usize::MAX)?;
    let (header_row, _) = find_header(&grid, wanted).ok_or("the worksheet is empty")?;
    pad_codes(&mut workbook, &name, &mut grid)?;
    fill_merged(&mut workbook, &name, &mut grid, header_row)?;
    let body = grid.split_off(&(header_row + 1));
    sheet.origin += &format!(", sheet `{name}`");
    sheet.header = grid[&header_row].iter().map(|cell| cell.text().trim().to_owned()).collect();

    let mut columns: Vec<_> = sheet.header.iter().map(|_| ColumnBuilder::default()).collect();
    let mut all_text = vec![true; columns.len()];
    let mut unreadable = 0;
    let last_row = body.keys().next_back().map_or(0, |&last| last + 1);
    for row in header_row + 1..last_row {
        sheet.row_numbers.push(row + 1);
        let cells = body.get(&row).map_or(&[][..], Vec::as_slice);
        for (position, column) in columns.iter_mut().enumerate() {
            let cell = cells.get(position).unwrap_or(&Cell::Empty);
            column.push_text(cell.text());
            all_text[position] &= !matches!(cell, Cell::Stored(_));
            if let Cell::Unreadable(why) = cell
                && !sheet.header[position].is_empty()
                && unreadable < report.most_listed()
            {
                report.error(sheet.cell_place(sheet.rows() - 1, position), why);
                unreadable += 1;
            }
        }
    }
    sheet.columns = columns.into_iter().map(ColumnBuilder::finish).collect();
    sheet.stored = all_text.into_iter().map(|text| text.then_some(Kind::String)).collect();
    Ok(())
}

/// The worksheet that is named, or else the only visible one that has most of the wanted columns.
fn choose_worksheet(
    workbook: &mut Workbook<'_>,
    wanted: &[&str],
    notation: &Notation,
) -> Result<String, String> {
    let mut sheets = workbook.sheets_metadata().to_vec();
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
        let top = cells(workbook, &sheet.name, notation, Header::SEARCHED_ROWS)?;
        candidates.extend(find_header(&top, wanted).map(|(_, named)| (named, sheet.name)));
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

/// The header's row, and how many of the wanted names it has.
fn find_header(grid: &Grid, wanted: &[&str]) -> Option<(u32, usize)> {
    let texts = |cells: &Vec<Cell>| cells.iter().map(|cell| cell.text().to_owned()).collect();
    let top: Vec<Vec<String>> = grid.values().take(Header::SEARCHED_ROWS).map(texts).collect();
    let (position, named) = Header::choose(top.iter().map(Vec::as_slice), wanted)?;
    Some((*grid.keys().nth(position)?, named))
}

fn cells(
    workbook: &mut Workbook<'_>,
    name: &str,
    notation: &Notation,
    most_rows: usize,
) -> Result<Grid, String> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let mut grid = Grid::new();
    while let Some(found) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
        let cell = match found.value {
            DataRef::Empty if found.formula.is_some() => Cell::Unreadable(
                "the formula has no stored value; open and save the workbook to compute it".into(),
            ),
            DataRef::Empty => continue,
            DataRef::Error(error) => Cell::Unreadable(format!("the cell holds the error {error}")),
            DataRef::String(text) => Cell::Text(text),
            DataRef::SharedString(text) => Cell::Text(text.to_owned()),
            DataRef::Bool(value) => Cell::Stored(value.to_string()),
            DataRef::Int(value) => Cell::Stored(value.to_string()),
            DataRef::Float(value) => Cell::Stored(notation.with_mark(number(value))),
            DataRef::DateTime(value) => Cell::Stored(time(value)),
            DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => Cell::Stored(text),
        };
        put(&mut grid, found.pos, cell)?;
        if grid.len() > most_rows {
            break;
        }
    }
    Ok(grid)
}

fn put(grid: &mut Grid, (row, column): (u32, u32), cell: Cell) -> Result<(), String> {
    Sheet::check_size(row as usize, column as usize + 1)?;
    let cells = grid.entry(row).or_default();
    cells.resize(cells.len().max(column as usize + 1), Cell::Empty);
    cells[column as usize] = cell;
    Ok(())
}

/// Gives a number the leading zeros that a format such as `00000` shows it with.
fn pad_codes(workbook: &mut Workbook<'_>, name: &str, grid: &mut Grid) -> Result<(), String> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let widths = reader.styles().iter().map(|style| {
        let pattern = &style.number_format.as_ref()?.format_code;
        (pattern.len() > 1 && pattern.bytes().all(|byte| byte == b'0')).then_some(pattern.len())
    });
    let widths: Vec<Option<usize>> = widths.collect();
    if widths.iter().all(Option::is_none) {
        return Ok(());
    }
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
        if let (&DataRef::Float(code), Some(&Some(width))) = (cell.get_value(), widths.get(style))
            && code.fract() == 0.0
        {
            put(grid, cell.get_position(), Cell::Stored(format!("{code:0width$}")))?;
        }
    }
    Ok(())
}

/// Gives every cell of a merged range the value that the range shows.
fn fill_merged(
    workbook: &mut Workbook<'_>,
    name: &str,
    grid: &mut Grid,
    header_row: u32,
) -> Result<(), String> {
    for range in workbook.merge_cells_by_sheet_name(name).map_err(damaged)? {
        let ((top, left), (bottom, right)) = (range.start, range.end);
        let Some(shown) = grid.get(&top).and_then(|cells| cells.get(left as usize)).cloned() else {
            continue;
        };
        // A name above several columns belongs to the first, and is no cell of the rows below.
        let (bottom, right) =
            if top <= header_row { (bottom.min(header_row), left) } else { (bottom, right) };
        for row in top..=bottom {
            (left..=right).try_for_each(|column| put(grid, (row, column), shown.clone()))?;
        }
    }
    Ok(())
}

/// A number to the 15 digits that a spreadsheet shows, so that a computed 0.3 is 0.3.
fn number(value: f64) -> String {
    let rounded = format!("{value:.14e}").parse().unwrap_or(value);
    if value.fract() == 0.0 { value } else { rounded }.to_string()
}

fn time(value: ExcelDateTime) -> String {
    let millis = (value.as_f64() * 86_400_000.0).round() as i128;
    if value.is_duration()
        && let Some(duration) = Moment::from_nanos(millis.saturating_mul(1_000_000))
    {
        return Value::Duration(duration).to_string();
    }
    let (year, month, day, hour, minute, second, milli) = value.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let time = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
    let time = time.strip_suffix(".000").unwrap_or(&time);
    match millis {
        // A number that is no date shows as `####` in the spreadsheet.
        _ if millis < 0 || value.as_f64() >= 2_958_466.0 => value.as_f64().to_string(),
        ..86_400_000 => time.to_owned(),
        _ if millis % 86_400_000 == 0 => date,
        _ => format!("{date}T{time}"),
    }
}

fn damaged(error: XlsxError) -> String {
    format!("cannot read the workbook: {error}")
}
