//! The cells of one worksheet.

use std::collections::{BTreeMap, HashMap};

use hashbrown::HashSet;

use super::cell::Cell;
use super::format::Format;
use super::marks::{Marks, Position};
use super::package::{Workbook, damaged};
use crate::formats::Notation;
use crate::formats::csv::Header;

#[derive(Default)]
pub struct Grid {
    /// The rows that are not empty. Rows and columns count from 0.
    pub rows: BTreeMap<u32, Vec<Cell>>,
    pub marks: Marks,
    /// The number behind each code that a cell shows, unless it reads as that number anyway.
    pub codes: HashMap<String, String>,
    /// The cells that are merged with others above or below.
    shared: HashSet<Position>,
    /// How many more bytes it may take. A small file can name any number of cells.
    room: u64,
}

impl Grid {
    /// The cells of a worksheet, down to the last of `most_rows` that are not empty.
    pub fn read(
        workbook: &mut Workbook<'_>,
        name: &str,
        notation: &Notation,
        most_rows: usize,
    ) -> Result<Grid, String> {
        let mut grid = Grid { room: workbook.room, ..Grid::default() };
        let is_1904 = workbook.parts.has_1904_epoch();
        let mut reader = workbook.parts.worksheet_cells_reader(name).map_err(damaged)?;
        while let Some(found) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
            if grid.rows.len() == most_rows && !grid.rows.contains_key(&found.pos.0) {
                break;
            }
            let uncomputed =
                found.formula.and_then(|_| Cell::uncomputed(&found.value, workbook.is_uncomputed));
            match uncomputed.unwrap_or_else(|| Cell::new(found.value, is_1904, notation)) {
                Cell::Empty => {}
                cell => grid.put(found.pos, cell)?,
            }
        }
        Ok(grid)
    }

    /// The header's row, and how many of the wanted names it has.
    pub fn find_header(&self, wanted: &[&str]) -> Option<(u32, usize)> {
        let texts = |cells: &Vec<Cell>| cells.iter().map(|cell| cell.text().to_owned()).collect();
        let top: Vec<Vec<String>> =
            self.rows.values().take(Header::SEARCHED_ROWS).map(texts).collect();
        let (position, named) = Header::choose(top.iter().map(Vec::as_slice), wanted)?;
        Some((*self.rows.keys().nth(position)?, named))
    }

    /// Gives each cell the value that its number format shows it with, and reads the marks.
    pub fn apply_styles(&mut self, workbook: &mut Workbook<'_>, name: &str) -> Result<(), String> {
        let is_1904 = workbook.parts.has_1904_epoch();
        let reader = workbook.parts.worksheet_cells_reader(name).map_err(damaged)?;
        let styles = reader.styles().iter().map(|style| {
            let pattern = style.number_format.as_ref().map(|format| &format.format_code);
            let is_struck = style.font.as_ref().is_some_and(|font| font.strikethrough);
            (pattern.and_then(|pattern| Format::of(pattern, is_1904)), is_struck)
        });
        let styles: Vec<(Option<Format>, bool)> = styles.collect();
        self.marks = Marks::read(&mut workbook.package, name, |position, style| {
            let Some((format, is_struck)) = styles.get(style) else { return Ok(false) };
            if let (Some(format), Cell::Stored(text)) = (format, self.get(position))
                && let Some(shown) = format.apply(text)
            {
                if matches!(format, Format::Code(_)) && shown.parse::<i64>().is_err() {
                    self.codes.insert(shown.clone(), text.clone());
                }
                self.put(position, Cell::Stored(shown))?;
            }
            Ok(*is_struck)
        })?;
        Ok(())
    }

    /// Gives every cell of a merged range the value that the range shows, as far as the header goes.
    pub fn fill_merged(&mut self, header_row: u32) -> Result<(), String> {
        let last_column = self.rows[&header_row].len() as u32 - 1;
        let last_row = self.rows.keys().next_back().copied().unwrap_or(header_row);
        let ranges = std::mem::take(&mut self.marks.merged).into_iter();
        for [start, end] in ranges.filter(|[start, _]| start.1 <= last_column) {
            let ((top, left), shown) = (start, self.get(start).clone());
            let (bottom, right) = match (&shown, end) {
                (Cell::Empty, _) if top <= header_row => continue,
                // A name above several columns belongs to the first, and is no cell of the rows below.
                (_, (bottom, _)) if top <= header_row => (bottom.min(header_row), left),
                (Cell::Empty, (bottom, right)) => (bottom.min(last_row), right),
                (_, end) => end,
            };
            let strike = self.marks.struck.get(&start).copied();
            for row in top..=bottom {
                for column in left..=right.min(last_column) {
                    self.put((row, column), shown.clone())?;
                    self.marks.struck.remove(&(row, column));
                    match strike {
                        Some(is_whole) => drop(self.marks.struck.insert((row, column), is_whole)),
                        None => self.shared.extend((top < bottom).then_some((row, column))),
                    }
                }
            }
        }
        Ok(())
    }

    /// Counts `bytes` that the cell at `position` is the cause of.
    pub fn reserve(&mut self, bytes: u64, (row, column): Position) -> Result<(), String> {
        self.room = self.room.checked_sub(bytes).ok_or_else(|| {
            format!(
                "by row {}, column {} the worksheet spans far more than the file holds; \
                 delete stray cells and merged ranges, or save it as CSV",
                row + 1,
                column + 1
            )
        })?;
        Ok(())
    }

    /// Whether a cell is merged with others above or below, and is not struck through.
    pub fn is_shared(&self, position: Position) -> bool {
        self.shared.contains(&position)
    }

    pub fn get(&self, (row, column): Position) -> &Cell {
        self.rows.get(&row).and_then(|cells| cells.get(column as usize)).unwrap_or(&Cell::Empty)
    }

    fn put(&mut self, position @ (row, column): Position, cell: Cell) -> Result<(), String> {
        let (before, column) = (self.rows.get(&row).map_or(0, Vec::len), column as usize);
        let added = column.saturating_sub(before) + 1;
        self.reserve((added * size_of::<Cell>() + cell.text().len()) as u64, position)?;
        let cells = self.rows.entry(row).or_default();
        cells.resize(before.max(column + 1), Cell::Empty);
        cells[column] = cell;
        Ok(())
    }
}
