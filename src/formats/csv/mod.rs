//! Delimited text. Records are split in place, so cells that nobody reads cost almost nothing.

mod habits;
mod header;
mod split;

use bumpalo::Bump;

pub use header::{Header, Repeat, is_blank};
pub use split::{Record, Span, Splitter, whole_records};

/// How one file separates its cells and records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// The byte between cells.
    pub delimiter: u8,
    /// The byte that ends a line: `\n`, with any number of `\r` before it, or `\r` alone.
    pub newline: u8,
    /// Whether spaces around cells are only there to align them.
    pub padded: bool,
}

impl Dialect {
    /// The text of a cell as [`Splitter`] found it, without its quotes.
    #[inline(always)]
    pub fn content<'a>(&self, cell: &'a str, arena: &'a Bump) -> &'a str {
        match cell.as_bytes() {
            [b'"', .., b'"'] => match &cell[1..cell.len() - 1] {
                inside if inside.contains('"') => arena.alloc_str(&inside.replace("\"\"", "\"")),
                inside => inside,
            },
            _ if self.padded => cell.trim_matches(' '),
            _ => cell,
        }
    }
}

/// The byte that ends the lines of a text, going by the first line.
pub fn newline(bytes: &[u8]) -> u8 {
    let first = memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len());
    match bytes[first..].iter().find(|&&byte| byte != b'\r') {
        Some(b'\n') => b'\n',
        _ => bytes.get(first).copied().unwrap_or(b'\n'),
    }
}

/// A line without the `\r` at its end. Python's `csv` writes two of them on Windows.
#[inline]
pub fn without_returns(mut line: &[u8]) -> &[u8] {
    while let [rest @ .., b'\r'] = line {
        line = rest;
    }
    line
}

/// A line of a table that is read back as exactly these cells.
pub fn line<'c>(cells: impl ExactSizeIterator<Item = &'c str>, delimiter: u8) -> String {
    let (is_alone, delimiter) = (cells.len() == 1, char::from(delimiter));
    let written = cells.map(|cell| {
        // Bare spaces could pass for padding, and an empty line is not a row.
        let is_bare = cell.trim() == cell
            && !(is_alone && cell.is_empty())
            && !cell.contains([delimiter, '"', '\n', '\r']);
        if is_bare { cell.to_owned() } else { format!("\"{}\"", cell.replace('"', "\"\"")) }
    });
    let line = written.collect::<Vec<_>>().join(&delimiter.to_string());
    if line.is_empty() { line } else { line + "\n" }
}

/// Appends one cell, in quotes if it needs them.
pub fn write_cell(out: &mut Vec<u8>, text: &[u8], delimiter: u8) {
    if !text.iter().any(|&byte| byte == delimiter || matches!(byte, b'"' | b'\n' | b'\r')) {
        return out.extend(text);
    }
    out.push(b'"');
    for &byte in text {
        out.extend((byte == b'"').then_some(byte));
        out.push(byte);
    }
    out.push(b'"');
}
