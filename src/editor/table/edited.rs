//! A table with a page's edits. Whatever they do not touch is written as it was.

use std::ops::Range;
use std::sync::Arc;

use bumpalo::Bump;
use serde::Deserialize;

use super::lines::{Cell, Line, Lines};
use super::source::{Access, Source};
use crate::diagnostic::Place;
use crate::editor::Refusal;
use crate::editor::settings::TableFile;
use crate::formats::csv::Span;
use crate::formats::names::same_name;

/// A table as the page sends it.
#[derive(Deserialize)]
pub struct Edits {
    /// The id of the file that was opened.
    pub source: String,
    /// That file, or the copy of a sealed one.
    file: String,
    columns: Vec<Column>,
    rows: Vec<Rows>,
}

#[derive(Deserialize)]
pub struct Column {
    /// Its position in the source, or a greater number if it is new.
    pub key: usize,
    pub name: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Rows {
    /// Rows of the source that have no edits.
    Kept(Range<usize>),
    /// The row at this position of the source, or a new one, with its cells by their keys.
    Written { id: usize, cells: Vec<Option<String>> },
}

/// A cell that the file's encoding cannot hold, and why.
pub type Misfit = (Place, String);

pub struct Edited<'e> {
    pub source: Arc<Source>,
    pub file: &'e str,
    pub columns: &'e [Column],
    rows: &'e [Rows],
}

impl<'e> Edited<'e> {
    pub fn new(
        source: Arc<Source>,
        Edits { file, columns, rows, .. }: &'e Edits,
    ) -> Result<Edited<'e>, Refusal> {
        let is_copy = matches!(&source.access, Access::Sealed(seal, _) if seal.copy == *file);
        if !is_copy && *file != source.table.file {
            return Err(format!("`{file}` is not one of the model's files").into());
        }
        let is_beyond = |rows: &Rows| matches!(rows, Rows::Kept(it) if source.lines.rows.get(it.clone()).is_none());
        if rows.iter().any(is_beyond) {
            return Err(format!("`{file}` has no such rows").into());
        }
        Ok(Edited { source, file, columns, rows })
    }

    /// The bytes of a file that is not to be rewritten.
    fn untouchable(&self) -> Option<&[u8]> {
        match &self.source.access {
            Access::Sealed(seal, bytes) if seal.copy != self.file => Some(bytes),
            Access::Unreadable(_, bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn is_writable(&self) -> bool {
        self.untouchable().is_none()
    }

    /// Why the table cannot be shown, if it cannot.
    pub fn unreadable(&self) -> Option<&str> {
        if let Access::Unreadable(why, _) = &self.source.access { Some(why) } else { None }
    }

    /// The marker that [`each_row`](Self::each_row) has for the empty string, if the model lacks it.
    pub fn new_empty_string(&self) -> Option<&str> {
        if let Access::Sealed(seal, _) = &self.source.access {
            seal.empty_string.as_deref()
        } else {
            None
        }
    }

    /// Whether it is what a section names as its table.
    pub fn is(&self, named: &TableFile) -> bool {
        self.file == named.file
            && (self.file != self.source.table.file || self.source.table.is_same_as(named))
    }

    /// Whether messages mean it by `origin`.
    pub fn is_origin(&self, origin: &str) -> bool {
        let Some(rest) = origin.strip_prefix(self.file) else { return false };
        let is_its_sheet = |name: &str| {
            let own = self.source.table.notation.sheet.as_ref();
            own.is_none_or(|own| name.to_lowercase() == format!("{}`", own.to_lowercase()))
        };
        rest.is_empty() || rest.strip_prefix(", sheet `").is_some_and(is_its_sheet)
    }

    /// The key of the column that messages call `name`.
    pub fn key_of(&self, name: &str) -> Option<usize> {
        let exact = self.columns.iter().find(|column| column.name == name);
        Some(
            exact.or_else(|| self.columns.iter().find(|column| same_name(&column.name, name)))?.key,
        )
    }

    /// Each row's line in the source, if it has one, and its cells, if they were edited.
    fn rows(&self) -> impl Iterator<Item = (Option<&Line>, Option<&[Option<String>]>)> {
        let lines = &self.source.lines.rows;
        self.rows.iter().flat_map(move |rows| {
            let (kept, written) = match rows {
                Rows::Kept(range) => (&lines[range.clone()], None),
                Rows::Written { id, cells } => (&[][..], Some((lines.get(*id), Some(&cells[..])))),
            };
            kept.iter().map(|line| (Some(line), None)).chain(written)
        })
    }

    /// Calls `visit` with the texts of each row.
    pub fn each_row<E>(&self, mut visit: impl FnMut(&[&str]) -> Result<(), E>) -> Result<(), E> {
        let (arena, mut spans, mut old) = (Bump::new(), Vec::new(), Vec::new());
        self.rows().try_for_each(|(line, cells)| {
            self.source.lines.split(line.unwrap_or(&Line::default()), &arena, &mut spans, &mut old);
            let text = |column: &Column| text_of(column, &old, cells);
            visit(&self.columns.iter().map(text).collect::<Vec<_>>())
        })
    }

    /// The file, unless something in it cannot be written.
    pub fn content(&self) -> Result<Vec<u8>, Refusal> {
        let (content, misfits) = self.encoded();
        misfits.first().map_or(Ok(content), |(place, why)| Err(format!("{place}: {why}").into()))
    }

    /// The file, and the cells that it does not hold as they were typed.
    pub fn encoded(&self) -> (Vec<u8>, Vec<Misfit>) {
        if let Some(bytes) = self.untouchable() {
            return (bytes.to_vec(), Vec::new());
        }
        let (lines, arena) = (&self.source.lines, Bump::new());
        let mut writer = Writer::new(self, &arena);
        writer.header();
        self.rows().for_each(|(line, cells)| writer.row(line, cells));
        let Writer { mut out, ending, misfits, .. } = writer;
        let ending = if out.is_empty() { "" } else { ending };
        out.extend(lines.tail().into_iter().flat_map(|tail| [ending, tail]));
        (self.source.spelling.encode(&out), misfits)
    }
}

fn text_of<'c>(column: &Column, old: &[Cell<'c>], edited: Option<&'c [Option<String>]>) -> &'c str {
    match edited {
        Some(cells) => cells.get(column.key).and_then(Option::as_deref).unwrap_or(""),
        None => old.get(column.key).map_or("", |cell| cell.text),
    }
}

struct Writer<'w> {
    table: &'w Edited<'w>,
    lines: &'w Lines,
    /// Whether the columns are those of the source, in their order.
    has_same_columns: bool,
    /// How many columns every line has. Those that a row spilt into are left out where empty.
    width: usize,
    /// The first line below the header, or else the header. New rows are written in its style.
    model: Vec<Cell<'w>>,
    out: String,
    /// What ends the last line, if another follows.
    ending: &'w str,
    /// That line's number.
    number: u32,
    misfits: Vec<Misfit>,
    arena: &'w Bump,
    spans: Vec<Span>,
    old: Vec<Cell<'w>>,
}

impl<'w> Writer<'w> {
    fn new(table: &'w Edited<'w>, arena: &'w Bump) -> Writer<'w> {
        let lines = &table.source.lines;
        let is_spill = |column: &Column| column.name.is_empty() && column.key >= lines.names.len();
        let (mut spans, mut model) = (Vec::new(), Vec::new());
        lines.split(lines.rows.first().unwrap_or(&lines.header), arena, &mut spans, &mut model);
        let width =
            table.columns.iter().rposition(|column| !is_spill(column)).map_or(0, |last| last + 1);
        let has_same_columns =
            width == lines.names.len() && table.columns.iter().map(|it| it.key).eq(0..lines.width);
        let (out, ending, number, misfits, old) = Default::default();
        Writer {
            table,
            lines,
            has_same_columns,
            width,
            model,
            out,
            ending,
            number,
            misfits,
            arena,
            spans,
            old,
        }
    }

    fn header(&mut self) {
        let (lines, start) = (self.lines, self.start(Some(&self.lines.header)));
        lines.split(&lines.header, self.arena, &mut self.spans, &mut self.old);
        self.old.iter_mut().zip(&lines.names).for_each(|(cell, name)| cell.text = name);
        self.cells(|column, _| &column.name);
        // Spaces in the header are what says that those around cells do not count.
        let header =
            Lines::new(self.out[start..].to_owned(), &[], Some(lines.dialect.delimiter), b',');
        if lines.dialect.padded && !header.dialect.padded {
            self.out.insert(start, ' ');
        }
    }

    fn row(&mut self, line: Option<&'w Line>, cells: Option<&'w [Option<String>]>) {
        self.start(line);
        if let (Some(line), None, true) = (line, cells, self.has_same_columns) {
            return self.out.push_str(self.lines.record(line));
        }
        self.lines.split(
            line.unwrap_or(&Line::default()),
            self.arena,
            &mut self.spans,
            &mut self.old,
        );
        self.cells(|column, old| text_of(column, old, cells));
    }

    /// Ends the line before, and tells where the cells of this one start.
    fn start(&mut self, line: Option<&Line>) -> usize {
        self.out.push_str(std::mem::replace(&mut self.ending, self.lines.ending(line)));
        self.out.push_str(line.map_or("", |line| self.lines.lead(line)));
        self.number += 1 + line.map_or(0, Line::lines_before);
        self.out.len()
    }

    fn cells(&mut self, text: impl Fn(&'w Column, &[Cell<'w>]) -> &'w str) {
        let (columns, start) = (self.table.columns, self.out.len());
        let spilt =
            columns[self.width..].iter().rposition(|column| !text(column, &self.old).is_empty());
        let count = self.width + spilt.map_or(0, |last| last + 1);
        for (at, column) in columns[..count].iter().enumerate() {
            self.out.extend((at > 0).then_some(self.lines.dialect.delimiter as char));
            match (text(column, &self.old), self.old.get(column.key)) {
                (text, Some(&Cell { written: Some(written), text: old })) if text == old => {
                    self.out.push_str(written)
                }
                (text, _) => self.fresh_cell(column, text),
            }
        }
        // An empty line would not be a row.
        if count == 1 && self.out[start..].trim().is_empty() {
            self.out.truncate(start);
            self.out.extend(["\"", text(&columns[0], &self.old), "\""]);
        }
    }

    /// Writes a cell with the padding of the one it replaces, and in quotes if that had no need of its own.
    fn fresh_cell(&mut self, column: &Column, text: &str) {
        if let Some(why) = self.table.source.spelling.objection(text) {
            let (rows, columns) = (vec![self.number], vec![column.name.clone()]);
            self.misfits.push((Place { origin: self.table.file.to_owned(), rows, columns }, why));
        }
        let dialect = self.lines.dialect;
        let needs_quotes = |text: &str| {
            text.contains([dialect.delimiter as char, '"', '\n', '\r'])
                || (dialect.padded && text.trim_matches(' ') != text)
        };
        let filled = self.old.get(column.key).filter(|cell| !cell.text.is_empty());
        let like = filled.or(self.model.get(column.key)).or(self.old.last()).or(self.model.last());
        let (written, old) = like.map_or(("", ""), |cell| (cell.written.unwrap_or(""), cell.text));
        let bare = written.trim_start_matches(' ');
        if dialect.padded && !text.is_empty() {
            self.out.push_str(&written[..written.len() - bare.len()]);
        }
        if needs_quotes(text)
            || (bare.starts_with('"') && !needs_quotes(old) && !old.is_empty() && !text.is_empty())
        {
            self.out.extend(["\"", &text.replace('"', "\"\""), "\""]);
        } else {
            self.out.push_str(text);
        }
    }
}
