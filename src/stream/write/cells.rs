//! One cell in a text format: from a value, or straight from the text of an event.

use rowmatch_ir::{Kind, Value};
use smallvec::SmallVec;

use super::Style;
use crate::formats::events::{Block, Raw, TextRows, write_on_one_line};
use crate::formats::{arrow, csv, json, text};
use crate::matcher::Trail;

impl Style {
    pub(super) fn write_value(self, out: &mut Vec<u8>, value: Value<'_>, kind: &Kind) {
        match (self, value) {
            (Style::Delimited(delimiter), Value::String(text)) => write_text(out, text, delimiter),
            (Style::Delimited(delimiter), Value::List(_) | Value::Record(_)) => {
                write_text(out, &text::show(value, kind), delimiter);
            }
            (Style::Delimited(_), _) => text::write(out, value, kind),
            _ => json::write(out, value, kind),
        }
    }

    pub(super) fn write_trail(self, out: &mut Vec<u8>, trail: Trail<'_>) {
        let start = out.len();
        trail.write_json(out);
        if let Style::Delimited(delimiter) = self {
            let json = SmallVec::<[u8; 256]>::from_slice(&out[start..]);
            out.truncate(start);
            csv::write_cell(out, &json, delimiter);
        }
    }
}

/// Appends a string, in quotes if it is empty so that it differs from null.
fn write_text(out: &mut Vec<u8>, text: &str, delimiter: u8) {
    match text {
        "" => out.extend(b"\"\""),
        _ => csv::write_cell(out, text.as_bytes(), delimiter),
    }
}

/// A column of the events in the output.
pub struct EventColumn {
    /// What comes before the cell: a delimiter, or a key.
    pub lead: Vec<u8>,
    pub position: usize,
    /// The input field that is read from it.
    pub input: Option<usize>,
    /// The type of that field, or in Arrow that of the column.
    pub kind: Kind,
}

impl EventColumn {
    /// The values that [`write`](EventColumn::write) needs for the events of `block`.
    pub fn values<'a>(&self, block: &Block<'a>) -> Result<&'a [Value<'a>], String> {
        match block.raw {
            Raw::Arrow(batch, _) => Ok(arrow::values(batch.column(self.position), block.arena)?),
            Raw::Text(_) => Ok(&[]),
        }
    }

    #[inline]
    pub fn write(
        &self,
        out: &mut Vec<u8>,
        style: Style,
        block: &Block<'_>,
        values: &[Value<'_>],
        event: usize,
    ) {
        out.extend(&self.lead);
        match &block.raw {
            Raw::Arrow(..) => style.write_value(out, values[event], &self.kind),
            Raw::Text(rows) => self.transcribe(out, style, block, rows, event),
        }
    }

    fn transcribe(
        &self,
        out: &mut Vec<u8>,
        style: Style,
        block: &Block<'_>,
        rows: &TextRows<'_>,
        event: usize,
    ) {
        let cell = rows.cell(event, self.position);
        match (rows.dialect, style) {
            (Some(dialect), Style::Delimited(delimiter)) => {
                csv::write_cell(out, dialect.content(cell, block.arena).as_bytes(), delimiter);
            }
            (Some(dialect), _) => match (self.input, dialect.content(cell, block.arena)) {
                (Some(input), _) => json::write(out, block.columns[input].get(event), &self.kind),
                (None, "") => out.extend(b"null"),
                (None, text) => json::write_string(out, text),
            },
            (None, Style::Delimited(delimiter)) => {
                if let Some(text) = json::as_text(cell, block.arena) {
                    write_text(out, text, delimiter);
                }
            }
            (None, _) if cell.is_empty() => out.extend(b"null"),
            (None, _) => write_on_one_line(out, cell),
        }
    }
}
