//! A table file as it was opened.

use std::collections::BTreeMap;
use std::io::{self, Cursor, Read};
use std::path::Path;

use bumpalo::Bump;
use rowmatch_ir::Value;
use serde::{Serialize, Serializer};

use super::encoding::Spelling;
use super::lines::Lines;
use crate::diagnostic::Report;
use crate::editor::replace::stamp;
use crate::editor::settings::{Purpose, TableFile};
use crate::formats::csv;
use crate::formats::names::same_name;
use crate::formats::source::{self, Format};
use crate::table::Sheet;

/// What stands for the empty string in CSV, where an empty cell is null.
const EMPTY_STRING: &str = "<empty>";

pub struct Source {
    pub id: String,
    pub table: TableFile,
    /// That of the file's content, unless there was no file.
    pub stamp: Option<String>,
    /// The worksheet that the table was found on.
    pub sheet: Option<String>,
    /// The table as text. For a sealed file, it is that of the copy.
    pub(super) lines: Lines,
    pub(super) spelling: Spelling,
    pub(super) access: Access,
}

pub(super) enum Access {
    /// Its text gives back its very bytes, so it can be rewritten.
    Open,
    /// Rewriting it could lose something, so edits go to a copy.
    Sealed(Seal, Vec<u8>),
    /// Why it cannot be shown.
    Unreadable(String, Vec<u8>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Seal {
    what: &'static str,
    pub copy: String,
    /// The marker that the copy has for the empty string, if the model does not name one yet.
    pub empty_string: Option<String>,
    /// The header's row in the sealed file.
    header_number: u32,
}

impl Source {
    /// A file that has no `content` yet gets the declared columns. `free_name` makes that of a
    /// copy from its stem.
    pub fn new(
        id: String,
        table: TableFile,
        content: io::Result<Option<Vec<u8>>>,
        free_name: impl FnOnce(&str) -> String,
    ) -> Source {
        let (notation, mut sheet) = (table.notation(), None);
        let stamp = content.as_ref().ok().and_then(|content| content.as_ref().map(stamp));
        let wanted: Vec<&str> = table.wanted.iter().map(String::as_str).collect();
        let format = Format::of_path(table.file.as_ref());
        let usual = if format == Some(Format::Tsv) { b'\t' } else { b',' };
        let delimiter = notation.delimiter;
        let split = |text| Lines::new(text, &wanted, delimiter, usual);
        let mut spelling = Spelling::of(&[], &notation);
        let (lines, access) = match content {
            Err(error) => (split(String::new()), Access::Unreadable(error.to_string(), Vec::new())),
            Ok(None) if !matches!(format, None | Some(Format::Csv | Format::Tsv)) => (
                split(String::new()),
                Access::Unreadable("the file does not exist".into(), Vec::new()),
            ),
            Ok(None) => {
                let has_ids = table.purpose == Purpose::Rules && !table.is_matrix;
                let id = (has_ids && !wanted.contains(&"id")).then_some("id");
                let header: Vec<&str> = id.into_iter().chain(wanted.iter().copied()).collect();
                (split(csv::line(header.into_iter(), delimiter.unwrap_or(usual))), Access::Open)
            }
            Ok(Some(bytes)) => {
                spelling = Spelling::of(&bytes, &notation);
                match as_text(&bytes, &table, &wanted, &mut sheet) {
                    Ok((text, _)) if spelling.encode(&text) == bytes => (split(text), Access::Open),
                    Ok((text, mut seal)) => {
                        let lines = split(text);
                        spelling = Spelling::MARKED;
                        seal.copy = free_name(&stem_of_copy(&table, sheet.as_deref()));
                        seal.header_number += lines.header.lines_before();
                        (lines, Access::Sealed(seal, bytes))
                    }
                    Err(why) => (split(String::new()), Access::Unreadable(why, bytes)),
                }
            }
        };
        Source { id, table, stamp, sheet, lines, spelling, access }
    }

    /// The name of the copy that edits go to, if the file is never rewritten.
    pub fn copy(&self) -> Option<&str> {
        if let Access::Sealed(seal, _) = &self.access { Some(&seal.copy) } else { None }
    }

    /// Whether reading the file as `named` says would give the same cells, if on the same sheet.
    pub fn is_read_as(&self, named: &TableFile) -> bool {
        let keys: &[&str] = match self.access {
            Access::Unreadable(..) => return self.table == *named,
            Access::Sealed(..) if self.sheet.is_some() => {
                &["hidden_rows", "struck_rows", "delimiter", "decimal", "date_format"]
            }
            _ => &["delimiter", "encoding"],
        };
        keys.iter().all(|&key| self.table.settings.get(key) == named.settings.get(key))
    }

    /// The lines above the header.
    pub fn title(&self) -> &str {
        self.lines.lead(&self.lines.header)
    }
}

/// The copies of several sheets of one workbook are told apart by the names of those.
fn stem_of_copy(table: &TableFile, sheet: Option<&str>) -> String {
    let path = Path::new(&table.file).with_extension("");
    let is_like_file =
        |sheet: &str| path.file_name().is_some_and(|it| same_name(&it.to_string_lossy(), sheet));
    let sheet = sheet.filter(|it| {
        (table.is_shared || table.settings.contains_key("sheet")) && !is_like_file(it)
    });
    let ending = sheet.map(|sheet| format!("-{}", sheet.replace(['/', '\\'], "-")));
    format!("{}{}", path.to_string_lossy().trim_end_matches(".csv"), ending.unwrap_or_default())
}

/// The table in `bytes` as delimited text, and what to say if that cannot be written back. Notes
/// the `worksheet` that it is on.
fn as_text(
    bytes: &[u8],
    table: &TableFile,
    wanted: &[&str],
    worksheet: &mut Option<String>,
) -> Result<(String, Seal), String> {
    let notation = &table.notation();
    let stream = Box::new(Cursor::new(bytes.to_vec()));
    let mut file = source::Unpacked::open(stream, notation).map_err(|error| error.to_string())?;
    let what = match file.binary {
        Some(Format::Xlsx) => "an Excel workbook",
        Some(_) => "a Parquet file",
        None if file.compressed => "compressed",
        None => "not all in its encoding",
    };
    let mut seal = Seal { what, copy: String::new(), empty_string: None, header_number: 1 };
    if file.binary.is_none() {
        let mut text = Vec::new();
        file.bytes.read_to_end(&mut text).map_err(|error| error.to_string())?;
        return Ok((String::from_utf8(text).map_err(|_| notation.not_utf8())?, seal));
    }
    let mut report = Report::default();
    let read = if table.is_matrix { Sheet::read_all } else { Sheet::read };
    let sheet =
        read(Path::new(&table.file), Ok(bytes.to_vec().into()), wanted, notation, &mut report);
    // A cell that cannot be read would be an empty one in the copy, which may mean "any".
    if let Some(problem) = report.problems().first() {
        return Err(format!("{}: {}", problem.place, problem.diagnostic.message));
    }
    let sheet = sheet.unwrap_or_default();
    let named = sheet.origin.get(table.file.len()..).and_then(|it| it.strip_prefix(", sheet `"));
    *worksheet = named.and_then(|name| name.strip_suffix('`')).map(str::to_owned);
    let has =
        |text: &str| sheet.columns.iter().any(|it| it.dictionary.values().contains(&text.into()));
    if table.purpose == Purpose::Match && table.empty_string.is_none() && has("") {
        seal.empty_string =
            (1..).map(|count| EMPTY_STRING.repeat(count)).find(|marker| !has(marker));
    }
    seal.header_number = sheet.header_number;
    let marker = table.empty_string.as_ref().or(seal.empty_string.as_ref());
    Ok((to_csv(&sheet, marker.map_or("", String::as_str)), seal))
}

/// The cells of a sheet as CSV, with `empty_string` for each empty string.
pub fn to_csv(sheet: &Sheet, empty_string: &str) -> String {
    let delimiter = sheet.notation.delimiter.unwrap_or(b',');
    let rows = (0..sheet.rows()).map(|row| {
        let cells = sheet.columns.iter().map(|column| match column.get(row) {
            Value::String("") => empty_string,
            Value::String(text) => text,
            _ => "",
        });
        // An empty line stands for each row that was left out, so that the others keep their numbers.
        let before = row.checked_sub(1).map_or(sheet.header_number, |row| sheet.row_numbers[row]);
        "\n".repeat((sheet.row_numbers[row] - before - 1) as usize) + &csv::line(cells, delimiter)
    });
    [csv::line(sheet.header.iter().map(String::as_str), delimiter)]
        .into_iter()
        .chain(rows)
        .collect()
}

/// What the page gets.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Shown<'s> {
    id: &'s str,
    file: &'s str,
    sheet: Option<&'s str>,
    stamp: Option<&'s str>,
    named: &'s TableFile,
    header: Vec<&'s str>,
    rows: Vec<Vec<&'s str>>,
    header_number: u32,
    gaps: BTreeMap<usize, u32>,
    sealed: Option<&'s Seal>,
    unreadable: Option<&'s str>,
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (lines, arena) = (&self.lines, Bump::new());
        let (mut spans, mut cells) = (Vec::new(), Vec::new());
        let rows = lines.rows.iter().map(|line| {
            lines.split(line, &arena, &mut spans, &mut cells);
            cells.iter().take(lines.width).map(|cell| cell.text).collect()
        });
        let gaps = lines.rows.iter().map(|line| line.lines_before()).enumerate();
        let shown = Shown {
            id: &self.id,
            file: &self.table.file,
            sheet: self.sheet.as_deref(),
            stamp: self.stamp.as_deref(),
            named: &self.table,
            header: (0..lines.width)
                .map(|at| lines.names.get(at).map_or("", String::as_str))
                .collect(),
            rows: rows.collect(),
            header_number: lines.header.lines_before() + 1,
            gaps: gaps.filter(|&(_, gap)| gap > 0).collect(),
            sealed: if let Access::Sealed(seal, _) = &self.access { Some(seal) } else { None },
            unreadable: if let Access::Unreadable(why, _) = &self.access {
                Some(why)
            } else {
                None
            },
        };
        shown.serialize(serializer)
    }
}
