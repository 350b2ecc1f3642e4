//! Events that have been decoded.

use std::collections::BTreeMap;

use arrow_array::RecordBatch;
use bumpalo::Bump;
use rowmatch_ir::batch::BatchColumn;

use super::object::UnknownMembers;
use crate::formats::csv::{Dialect, Span};

/// A run of events, both as they came and as the values that the rules take.
pub struct Block<'a> {
    pub len: usize,
    /// How many events of the stream came before, if whoever decodes it has counted them.
    pub events_before: u64,
    pub raw: Raw<'a>,
    /// For each input field, its value in each event. That of a failed event means nothing.
    pub columns: Vec<BatchColumn<'a>>,
    /// The events that do not fit the input fields, and why.
    pub failures: BTreeMap<usize, String>,
    /// Memory that lasts as long as the block.
    pub arena: &'a Bump,
}

pub enum Raw<'a> {
    Text(TextRows<'a>),
    /// A batch, and the number of its first row.
    Arrow(&'a RecordBatch, u64),
}

/// Events in CSV or JSON, with the place of each cell.
pub struct TextRows<'a> {
    /// The dialect of CSV. Without one, the cells are JSON values.
    pub dialect: Option<Dialect>,
    /// The chunk as it came.
    pub(super) bytes: &'a [u8],
    /// The same, with whatever is not UTF-8 blotted out.
    pub text: &'a str,
    pub(super) events: &'a [Span],
    /// `width` cells per event.
    pub(super) cells: &'a [Span],
    pub(super) width: usize,
    /// Whether the text between any two cells of an event is what would be written there in the
    /// same format. JSON may have spaces, or its keys in another order.
    pub is_compact: bool,
    pub(super) unknown: &'a UnknownMembers,
    pub(super) newline: u8,
    /// The number of the line on which the first event starts.
    pub(super) line: u64,
}

impl Block<'_> {
    /// The number of an event in its stream, from 1.
    pub fn number(&self, event: usize) -> u64 {
        self.events_before + event as u64 + 1
    }

    /// The members of a JSON event that have no column, each after a comma, if the decoder
    /// [keeps](super::Decoder::keep_unknown_members) them.
    #[inline]
    pub fn unknown_members(&self, event: usize) -> &[u8] {
        if let Raw::Text(rows) = &self.raw { rows.unknown.of(event) } else { &[] }
    }

    /// Where an event is, as messages say it.
    pub fn place(&self, event: usize) -> String {
        match &self.raw {
            Raw::Text(rows) => {
                let before = Span { start: rows.events[0].start, end: rows.events[event].start };
                let lines = memchr::memchr_iter(rows.newline, &rows.bytes[before.range()]).count();
                format!("line {}", rows.line + lines as u64)
            }
            Raw::Arrow(_, first) => format!("row {}", first + event as u64),
        }
    }
}

impl<'a> TextRows<'a> {
    /// Where the cells of an event are in `text`. A cell that the event lacks is at `0..0`.
    #[inline]
    pub fn cells(&self, event: usize) -> &'a [Span] {
        &self.cells[event * self.width..][..self.width]
    }

    /// One cell as it came, with its quotes.
    #[inline]
    pub fn cell(&self, event: usize, column: usize) -> &'a str {
        &self.text[self.cells[event * self.width + column].range()]
    }

    /// Appends an event as it came, with the end of its line.
    #[inline]
    pub fn copy(&self, event: usize, out: &mut Vec<u8>) {
        let range = self.events[event].range();
        match self.bytes[range.end..] {
            [b'\r', b'\n', ..] => out.extend(&self.bytes[range.start..range.end + 2]),
            [b'\r', b'\r', b'\n', ..] => out.extend(&self.bytes[range.start..range.end + 3]),
            [next, ..] if next == self.newline => out.extend(&self.bytes[range.start..=range.end]),
            _ => out.extend(self.bytes[range].iter().chain([&self.newline])),
        }
    }
}
