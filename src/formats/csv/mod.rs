//! Delimited text. Records are split in place, so cells that nobody reads cost almost nothing.

mod header;
mod split;

use bumpalo::Bump;

pub use header::{Header, is_blank};
pub use split::{Record, Span, Splitter, whole_records};

/// How one file separates its cells and records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// The byte between cells.
    pub delimiter: u8,
    /// The byte that ends a line: `\n`, with or without `\r` before it, or `\r` alone.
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
