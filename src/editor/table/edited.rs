//! A table with a page's edits. Whatever they do not touch is written as it was.

use std::ops::Range;
use std::sync::Arc;

use bumpalo::Bump;
use serde::Deserialize;

use super::lines::{Cell, Line, Lines};
use super::source::{Access, Source};
use crate::diagnostic::Place;
use crate::editor::Refusal;
use crate::formats::csv::Span;
use crate::formats::names::same_name;

/// A table as the page sends it.
#[derive(Deserialize)]
pub struct Edits {
    /// The id of the file that was opened.
    pub source: String,
    /// That file, or the copy of a sealed one.
    file: String,
    /// That of what the page last saw in `file`.
    #[serde(default)]
    stamp: Option<String>,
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
    /// The empty lines above a row of the source that has been removed.
    Gap { above: usize },
}

/// A cell that the file's encoding cannot hold, and why.
pub type Misfit = (Place, String);

pub struct Edited {
    pub source: Arc<Source>,
    pub file: String,
    /// That of what the page last saw in the file.
    pub stamp: Option<String>,
    pub columns: Vec<Column>,
    rows: Vec<Rows>,
}

/// What comes next in a table.
enum Part<'p> {
    /// A row's line in the source, if it has one, and its cells, if they were edited.
    Row(Option<&'p Line>, Option<&'p [Option<String>]>),
    /// The empty lines above this one.
    Gap(&'p Line),
}

impl Edited {
    pub fn new(source: Arc<Source>, edits: Edits) -> Result<Edited, Refusal> {
        let Edits { file, stamp, columns, rows, .. } = edits;
        let is_copy = matches!(&source.access, Access::Sealed(seal, _) if seal.copy == file);
        if !is_copy && file != source.table.file {
            return Err(format!("`{file}` is not one of the model's files").into());
        }
        let is_beyond = |rows: &Rows| matches!(rows, Rows::Kept(it) if source.lines.rows.get(it.clone()).is_none());
        if rows.iter().any(is_beyond) {
            return Err(format!("`{file}` has no such rows").into());
        }
        Ok(Edited { source, file, stamp, columns, rows })
    }

    /// A table as it was opened, or just its header.
    pub fn unedited(source: Arc<Source>, has_rows: bool) -> Edited {
        let Lines { names, width, rows, .. } = &source.lines;
        let column = |key| Column { key, name: names.get(key).cloned().unwrap_or_default() };
        let (columns, count) =
            ((0..*width).map(column).collect(), if has_rows { rows.len() } else { 0 });
        let (file, stamp) = (source.table.file.clone(), source.stamp.clone());
        Edited { source, file, stamp, columns, rows: vec![Rows::Kept(0..count)] }
    }

    /// Whether its edits go to another file than the one that it was read from.
    pub fn is_copy(&self) -> bool {
        self.file != self.source.table.file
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

    /// Whether messages mean it by `origin`.
    pub fn is_origin(&self, origin: &str) -> bool {
        match self.source.sheet.as_ref().filter(|_| !self.is_copy()) {
            Some(sheet) => origin == format!("{}, sheet `{sheet}`", self.file),
            None => origin == self.file,
        }
    }

    /// The key of the column that messages call `name`.
    pub fn key_of(&self, name: &str) -> Option<usize> {
        let exact = self.columns.iter().find(|column| column.name == name);
        Some(
            exact.or_else(|| self.columns.iter().find(|column| same_name(&column.name, name)))?.key,
        )
    }

    fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let lines = &self.source.lines.rows;
        self.rows.iter().flat_map(move |rows| {
            let (kept, other) = match rows {
                Rows::Kept(range) => (&lines[range.clone()], None),
                Rows::Written { id, cells } => {
                    (&[][..], Some(Part::Row(lines.get(*id), Some(cells))))
                }
                Rows::Gap { above } => (&[][..], lines.get(*above).map(Part::Gap)),
            };
            kept.iter().map(|line| Part::Row(Some(line), None)).chain(other)
        })
    }

    /// Calls `visit` with the texts of each row.
    pub fn each_row<E>(&self, mut visit: impl FnMut(&[&str]) -> Result<(), E>) -> Result<(), E> {
        let (arena, mut spans, mut old) = (Bump::new(), Vec::new(), Vec::new());
        self.parts().try_for_each(|part| {
            let Part::Row(line, cells) = part else { return Ok(()) };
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
        self.parts().for_each(|part| match part {
            Part::Row(line, cells) => writer.row(line, cells),
            Part::Gap(line) => writer.gap(line),
        });
        let Writer { mut out, ending, gap, misfits, .. } = writer;
        let ending = if out.is_empty() { "" } else { ending };
        out.extend(lines.tail().into_iter().flat_map(|tail| [ending, &gap, tail]));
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
    table: &'w Edited,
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
    /// The empty lines that are to follow it, of rows that have been removed.
    gap: String,
    /// The number of the last of all those lines.
    number: u32,
    misfits: Vec<Misfit>,
    arena: &'w Bump,
    spans: Vec<Span>,
    old: Vec<Cell<'w>>,
}

impl<'w> Writer<'w> {
    fn new(table: &'w Edited, arena: &'w Bump) -> Writer<'w> {
        let lines = &table.source.lines;
        let is_spill = |column: &Column| column.name.is_empty() && column.key >= lines.names.len();
        let (mut spans, mut model) = (Vec::new(), Vec::new());
        lines.split(lines.rows.first().unwrap_or(&lines.header), arena, &mut spans, &mut model);
        let width =
            table.columns.iter().rposition(|column| !is_spill(column)).map_or(0, |last| last + 1);
        let has_same_columns =
            width == lines.names.len() && table.columns.iter().map(|it| it.key).eq(0..lines.width);
        let (out, ending, gap, number, misfits, old) = Default::default();
        Writer {
            table,
            lines,
            has_same_columns,
            width,
            model,
            out,
            ending,
            gap,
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

    fn gap(&mut self, line: &Line) {
        self.gap.push_str(self.lines.lead(line));
        self.number += line.lines_before();
    }

    /// Ends the line before, and tells where the cells of this one start.
    fn start(&mut self, line: Option<&Line>) -> usize {
        self.out.push_str(std::mem::replace(&mut self.ending, self.lines.ending(line)));
        self.out.extend(self.gap.drain(..));
        self.out.push_str(line.map_or("", |line| self.lines.lead(line)));
        self.number += 1 + line.map_or(0, Line::lines_before);
        self.out.len()
    }

    fn cells(&mut self, text: impl Fn(&'w Column, &[Cell<'w>]) -> &'w str) {
        let (columns, start) = (&self.table.columns, self.out.len());
        let spilt =
            columns[self.width..].iter().rposition(|column| !text(column, &self.old).is_empty());
        let mut count = self.width + spilt.map_or(0, |last| last + 1);
        // A row need not have cells under a header's final delimiters.
        while (1..count).contains(&self.old.len())
            && self.has_same_columns
            && columns[count - 1].name.is_empty()
            && text(&columns[count - 1], &self.old).is_empty()
        {
            count -= 1;
        }
        for (at, column) in columns[..count].iter().enumerate() {
            self.out.extend((at > 0).then_some(self.lines.dialect.delimiter as char));
            match (text(column, &self.old), self.old.get(column.key)) {
                (text, Some(&Cell { written: Some(written), text: old }))
                    if text == old
                        && (written.trim_start().starts_with('"') || !self.seems_divided(text)) =>
                {
                    self.out.push_str(written)
                }
                (text, _) => self.fresh_cell(column, text),
            }
        }
        let surplus = self.old.get(count.max(self.lines.names.len())..).unwrap_or_default();
        if count > 1 && surplus.iter().all(|cell| cell.text.trim().is_empty()) {
            for written in surplus.iter().filter_map(|cell| cell.written) {
                self.out.push(self.lines.dialect.delimiter as char);
                self.out.push_str(written);
            }
        }
        // An empty line would not be a row.
        if count == 1 && self.out[start..].trim().is_empty() {
            self.out.truncate(start);
            self.out.extend(["\"", text(&columns[0], &self.old), "\""]);
        }
    }

    /// Whether a reader could take `text` for several cells. One column shows it no delimiter.
    fn seems_divided(&self, text: &str) -> bool {
        self.width == 1 && text.contains([',', ';', '|', '\t'])
    }

    /// Writes a cell with the padding of the one it replaces, and in quotes if that had no need of its own.
    fn fresh_cell(&mut self, column: &Column, text: &str) {
        if let Some(why) = self.table.source.spelling.objection(text) {
            let (rows, columns) = (vec![self.number], vec![column.name.clone()]);
            self.misfits.push((Place { origin: self.table.file.clone(), rows, columns }, why));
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
        let is_padded = dialect.padded && (filled.is_some() || !text.is_empty());
        if is_padded {
            self.out.push_str(&written[..written.len() - bare.len()]);
        }
        if needs_quotes(text)
            || self.seems_divided(text)
            || (bare.starts_with('"') && !needs_quotes(old) && !old.is_empty() && !text.is_empty())
        {
            self.out.extend(["\"", &text.replace('"', "\"\""), "\""]);
        } else {
            self.out.push_str(text);
        }
        if is_padded {
            self.out.push_str(&bare[bare.trim_end_matches(' ').len()..]);
        }
    }
}
