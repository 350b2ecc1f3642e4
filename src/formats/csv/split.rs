//! Finding records and cells.
//!
//! A quote opens a cell only at its start. If it is not closed at the end of a cell, the record is
//! broken and ends with that line, so a stray quote costs one record and not those after it.

use memchr::{memchr, memrchr};
use wide::u8x16;

use super::{Dialect, without_returns};

/// A range of bytes in a text of under 4 GB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

impl Span {
    /// The bytes from `start` up to `end`.
    #[inline]
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    /// The same bytes as a range to index with.
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether there are no bytes.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// One record that a [`Splitter`] found.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// Its text, without the line ending.
    pub span: Span,
    /// Whether a quote is left open in it.
    pub broken: bool,
}

impl Record {
    /// What to say of a broken record.
    pub const BROKEN: &str = "a cell opens with a quote and does not end with one";
}

/// Walks the records of a text by the positions of its delimiters, line ends and quotes.
pub struct Splitter<'a> {
    bytes: &'a [u8],
    dialect: Dialect,
    /// Where the next record starts.
    position: usize,
    /// Where the 64 bytes start that `marks` describes.
    window: usize,
    /// A bit for each of those bytes that is special and not yet visited.
    marks: u64,
}

impl<'a> Splitter<'a> {
    /// Starts at `position`, where a record starts.
    pub fn new(bytes: &'a [u8], position: usize, dialect: Dialect) -> Splitter<'a> {
        let mut splitter = Splitter { bytes, dialect, position, window: 0, marks: 0 };
        splitter.look_at(position);
        splitter
    }

    /// Where the next record starts.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Finds the next record, and appends its cells, quotes included, to `cells`.
    #[inline]
    pub fn next(&mut self, cells: &mut Vec<Span>) -> Option<Record> {
        let (bytes, start) = (self.bytes, self.position);
        if start >= bytes.len() {
            return None;
        }
        let (mut cell, mut broken) = (start, false);
        let end = loop {
            let Some(mark) = self.next_mark() else {
                break self.last_cell(cell, bytes.len(), cells);
            };
            if bytes[mark] == self.dialect.delimiter {
                cells.push(Span::new(cell, mark));
                cell = mark + 1;
            } else if bytes[mark] == self.dialect.newline {
                break self.last_cell(cell, mark, cells);
            } else if opens_cell(bytes, mark, self.dialect) {
                let Quote::Closed { end, separator } = close(bytes, mark, self.dialect) else {
                    let end = line_end(bytes, mark, self.dialect);
                    broken = true;
                    self.look_at(end + 1);
                    break self.last_cell(cell, end, cells);
                };
                cells.push(Span::new(mark, end));
                cell = separator + 1;
                self.skip_to(cell);
                if bytes.get(separator) != Some(&self.dialect.delimiter) {
                    self.position = cell.min(bytes.len());
                    break end;
                }
            }
        };
        Some(Record { span: Span::new(start, end), broken })
    }

    /// Ends the record at `newline`, and returns where its text ends.
    #[inline]
    fn last_cell(&mut self, start: usize, newline: usize, cells: &mut Vec<Span>) -> usize {
        let end = start + without_returns(&self.bytes[start..newline]).len();
        cells.push(Span::new(start, end));
        self.position = (newline + 1).min(self.bytes.len());
        end
    }

    #[inline]
    fn next_mark(&mut self) -> Option<usize> {
        while self.marks == 0 {
            if self.window + 64 >= self.bytes.len() {
                return None;
            }
            self.look_at(self.window + 64);
        }
        let mark = self.window + self.marks.trailing_zeros() as usize;
        self.marks &= self.marks - 1;
        Some(mark)
    }

    fn skip_to(&mut self, position: usize) {
        match u64::MAX.checked_shl((position - self.window).min(64) as u32) {
            Some(later) => self.marks &= later,
            None => self.look_at(position),
        }
    }

    fn look_at(&mut self, window: usize) {
        let rest = self.bytes.get(window..).unwrap_or_default();
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0x80; 64];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        let special = [self.dialect.delimiter, self.dialect.newline, b'"'].map(u8x16::splat);
        self.window = window;
        self.marks = bytes.as_chunks().0.iter().rev().fold(0, |marks, &lanes| {
            let [a, b, c] = special.map(|byte| u8x16::from_array(lanes).simd_eq(byte));
            marks << 16 | u64::from((a | b | c).to_bitmask())
        });
    }
}

/// How many bytes at the start of an unfinished text are whole records.
pub fn whole_records(bytes: &[u8], dialect: Dialect) -> usize {
    let lines = &bytes[..memrchr(dialect.newline, bytes).map_or(0, |last| last + 1)];
    let (mut position, mut record) = (0, 0);
    while let Some(found) = memchr(b'"', &lines[position..]) {
        let quote = position + found;
        if let Some(newline) = memrchr(dialect.newline, &lines[position..quote]) {
            record = position + newline + 1;
        }
        position = match opens_cell(lines, quote, dialect).then(|| close(lines, quote, dialect)) {
            None => quote + 1,
            Some(Quote::Closed { end, .. }) => end,
            Some(Quote::Misplaced) => line_end(lines, quote, dialect),
            Some(Quote::Open) => return record,
        };
    }
    lines.len()
}

enum Quote {
    /// The cell ends before `end`, and `separator` is the delimiter or line end after it.
    Closed { end: usize, separator: usize },
    /// The next quote is in the middle of a cell.
    Misplaced,
    /// There is no other quote.
    Open,
}

fn opens_cell(bytes: &[u8], quote: usize, dialect: Dialect) -> bool {
    let before = bytes[..quote].iter().rfind(|&&byte| byte != b' ' || byte == dialect.delimiter);
    before.is_none_or(|&byte| byte == dialect.delimiter || byte == dialect.newline)
}

fn close(bytes: &[u8], quote: usize, dialect: Dialect) -> Quote {
    let mut end = quote + 1;
    loop {
        let Some(found) = memchr(b'"', &bytes[end..]) else { return Quote::Open };
        end += found + 1;
        if bytes.get(end) != Some(&b'"') {
            break;
        }
        end += 1;
    }
    for (separator, &byte) in (end..).zip(&bytes[end..]) {
        match byte {
            _ if byte == dialect.delimiter || byte == dialect.newline => {
                return Quote::Closed { end, separator };
            }
            b' ' | b'\r' => {}
            _ => return Quote::Misplaced,
        }
    }
    Quote::Closed { end, separator: bytes.len() }
}

fn line_end(bytes: &[u8], position: usize, dialect: Dialect) -> usize {
    memchr(dialect.newline, &bytes[position..]).map_or(bytes.len(), |found| position + found)
}
