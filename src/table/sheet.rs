//! The cells of a table file, before they have types.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use rowmatch_ir::rules::cell_text;
use rowmatch_ir::{Column, Kind, Value};

use super::{delimited, keep_rows, totals};
use crate::diagnostic::{Place, Report, Severity};
use crate::formats::source::{Content, Format};
use crate::formats::{Notation, names};

/// The most rows that a table may have.
const MAX_ROWS: usize = 10_000_000;
/// The most columns that a table may have.
const MAX_COLUMNS: usize = 1_000;

/// The header and the rows below it. Every cell is a string, or null if it is empty.
///
/// Numbers and dates that the file stores as such are spelt so that its [`Notation`] reads them.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    /// The file, as messages name it.
    pub origin: String,
    /// How its cells are spelt.
    pub notation: Notation,
    /// The name of each column, which may be empty.
    pub header: Vec<String>,
    /// The header's row as a spreadsheet shows it, or 0 if it has none.
    pub header_number: u32,
    /// The cells of each column.
    pub columns: Vec<Column>,
    /// For each column, the type that the file itself gives all its cells, if it gives one.
    pub stored: Vec<Option<Kind>>,
    /// For each row, its number as a spreadsheet shows it.
    pub row_numbers: Vec<u32>,
    /// For each column that was not wanted, the first cell that has no value to read, and why.
    #[cfg_attr(not(feature = "xlsx"), allow(dead_code))]
    pub unreadable: BTreeMap<usize, (Place, String)>,
    /// Whether every column is wanted, as those of a matrix are, whose headings no model names.
    #[cfg_attr(not(feature = "xlsx"), allow(dead_code))]
    pub is_all_wanted: bool,
    /// If each row stands for one cell of a matrix, the column that has the heading above that
    /// cell. The next column has the cell itself.
    pub across: Option<usize>,
}

impl Sheet {
    /// Reads the `content` of a CSV, TSV, xlsx or Parquet file, which messages call `path`.
    ///
    /// The `wanted` names tell the header from a title.
    pub fn read(
        path: &Path,
        content: io::Result<Content>,
        wanted: &[&str],
        notation: &Notation,
        report: &mut Report,
    ) -> Option<Sheet> {
        Sheet::default().read_from(path, content, wanted, notation, report)
    }

    /// The same for a file in which every column is wanted, besides those that are `named`.
    pub fn read_all(
        path: &Path,
        content: io::Result<Content>,
        named: &[&str],
        notation: &Notation,
        report: &mut Report,
    ) -> Option<Sheet> {
        Sheet { is_all_wanted: true, ..Sheet::default() }
            .read_from(path, content, named, notation, report)
    }

    fn read_from(
        self,
        path: &Path,
        content: io::Result<Content>,
        wanted: &[&str],
        notation: &Notation,
        report: &mut Report,
    ) -> Option<Sheet> {
        let origin = path.display().to_string();
        let mut sheet = Sheet { origin, notation: notation.clone(), ..self };
        let outcome = sheet.fill(content, wanted, notation, report);
        outcome.map_err(|why| report.error(&sheet.origin, why)).ok()?;
        totals::check(&sheet, wanted, report);
        Some(sheet)
    }

    fn fill(
        &mut self,
        content: io::Result<Content>,
        wanted: &[&str],
        notation: &Notation,
        report: &mut Report,
    ) -> Result<(), String> {
        let unpacked = content.and_then(|content| content.unpack(notation));
        let (binary, bytes) =
            unpacked.map_err(|error| format!("cannot read the table: {error}"))?;
        match binary {
            None => delimited::read(self, &bytes, wanted, notation, report),
            #[cfg(feature = "xlsx")]
            Some(Format::Xlsx) => super::workbook::read(self, &bytes, wanted, notation, report),
            #[cfg(feature = "parquet")]
            Some(Format::Parquet) => super::parquet::read(self, bytes, notation),
            Some(Format::Arrow) => Err("a table is a CSV, TSV, xlsx or Parquet file".into()),
            Some(format) => Err(format!("this build of rowmatch cannot read {format:?} files")),
        }
    }

    /// Fails if a table of this size passes a limit.
    pub fn check_size(rows: usize, columns: usize) -> Result<(), String> {
        match (rows > MAX_ROWS, columns > MAX_COLUMNS) {
            (true, _) => Err(format!("the table has more than the limit of {MAX_ROWS} rows")),
            (_, true) => Err(format!("the table has more than the limit of {MAX_COLUMNS} columns")),
            _ => Ok(()),
        }
    }

    /// How many rows there are.
    pub fn rows(&self) -> usize {
        self.row_numbers.len()
    }

    /// The position of each named column. Reports those that are missing or ambiguous.
    pub fn find_columns(&self, names: &[&str], report: &mut Report) -> Option<Vec<usize>> {
        match names::bind(&self.header, names, |_| true) {
            Ok(positions) => positions.into_iter().collect(),
            Err(problems) => {
                problems.into_iter().for_each(|problem| report.error(&self.origin, problem));
                None
            }
        }
    }

    /// The rows, counted from 0, that have nothing but spaces in all these columns.
    pub fn blank_rows(&self, columns: &[usize]) -> Vec<usize> {
        let is_blank = |cell| !matches!(cell, Value::String(text) if !text.trim().is_empty());
        let may_be = |&column: &usize| {
            self.columns[column].dictionary.values().iter().any(|&cell| is_blank(cell))
        };
        let rows = if columns.iter().all(may_be) { 0..self.rows() } else { 0..0 };
        rows.filter(|&row| columns.iter().all(|&c| is_blank(self.columns[c].get(row)))).collect()
    }

    /// Drops these rows, which are counted from 0 and in order.
    pub fn remove_rows(&mut self, rows: &[usize]) {
        if rows.is_empty() {
            return;
        }
        let kept = (0..self.rows()).filter(|row| rows.binary_search(row).is_err());
        let kept: Vec<u32> = kept.map(|row| row as u32).collect();
        self.columns.iter_mut().for_each(|column| *column = keep_rows(column, &kept));
        self.row_numbers = kept.iter().map(|&row| self.row_numbers[row as usize]).collect();
    }

    /// Drops so many rows under the header, as a spreadsheet counts them.
    pub fn skip_rows(&mut self, count: u32) {
        let last = self.header_number.saturating_add(count);
        self.remove_rows(&Vec::from_iter(0..self.row_numbers.partition_point(|&it| it <= last)));
    }

    /// Names a row, counted from 0, as a user finds it.
    pub fn row_place(&self, row: usize) -> Place {
        Place { rows: vec![self.row_numbers[row]], ..Place::from(&self.origin) }
    }

    /// Names a cell as a user finds it.
    pub fn cell_place(&self, row: usize, column: usize) -> Place {
        let heading = |across: usize| vec![cell_text(self.columns[across].get(row)).to_owned()];
        match self.across {
            Some(across) if column == across => Place {
                rows: vec![self.header_number],
                columns: heading(across),
                ..self.row_place(row)
            },
            Some(across) if column > across => {
                Place { columns: heading(across), ..self.row_place(row) }
            }
            _ => Place { columns: vec![self.header[column].clone()], ..self.row_place(row) },
        }
    }

    /// Reports the cells of a column whose dictionary entry has a problem, in the order of rows.
    pub fn report_cells(
        &self,
        severity: Severity,
        column: usize,
        problem: impl Fn(u32) -> Option<String>,
        report: &mut Report,
    ) {
        let entries = &self.columns[column].entries;
        self.report_rows(severity, column, |row| problem(entries[row]), report);
    }

    /// The same for the cells whose row, counted from 0, has a problem.
    pub fn report_rows(
        &self,
        severity: Severity,
        column: usize,
        problem: impl Fn(usize) -> Option<String>,
        report: &mut Report,
    ) {
        // A cell on the edge of a matrix is in many rows.
        let mut seen = hashbrown::HashSet::new();
        let mut is_new = |row| {
            let Place { rows, columns, .. } = self.cell_place(row, column);
            seen.insert((rows, columns))
        };
        let problems = (0..self.rows()).filter_map(|row| Some((row, problem(row)?)));
        let mut problems = problems.filter(|&(row, _)| self.across.is_none() || is_new(row));
        for (row, message) in problems.by_ref().take(report.most_listed()) {
            report.at(severity, self.cell_place(row, column), message, None);
        }
        if let more @ 1.. = problems.count() {
            let message = format!("and {more} more in the column `{}`", self.header[column]);
            report.at(severity, &self.origin, message, None);
        }
    }
}
