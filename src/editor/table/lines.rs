//! The lines of a delimited file, each with the very text that it was written in.

use std::ops::Range;

use bumpalo::Bump;

use crate::formats::csv::{self, Dialect, Header, Span, Splitter};

pub struct Lines {
    text: String,
    pub dialect: Dialect,
    /// The header has the title above it as its lead.
    pub header: Line,
    pub names: Vec<String>,
    pub rows: Vec<Line>,
    /// The most cells of any line, which is more than the header has if a row spills over.
    pub width: usize,
}

/// One record.
#[derive(Default)]
pub struct Line {
    /// Where the lines before it start that are not rows, and how many those are.
    lead: (usize, u32),
    span: Range<usize>,
    /// Where the next line starts.
    end: usize,
}

/// A cell as it is written, and as it is read.
pub struct Cell<'t> {
    /// All that is between its delimiters, unless a quote is left open in its line.
    pub written: Option<&'t str>,
    pub text: &'t str,
}

impl Line {
    /// How many lines before it are not rows.
    pub fn lines_before(&self) -> u32 {
        self.lead.1
    }
}

impl Lines {
    /// Splits `text` as the engine does. `usual` is the delimiter of a file that shows none.
    pub fn new(text: String, wanted: &[&str], delimiter: Option<u8>, usual: u8) -> Lines {
        let bytes = text.as_bytes();
        let Header { names, span: header_span, mut dialect, .. } =
            Header::find(bytes, wanted, delimiter).unwrap_or_else(|| Header {
                names: Vec::new(),
                span: Span::new(bytes.len(), bytes.len()),
                body: bytes.len(),
                dialect: Dialect { delimiter: usual, newline: b'\n', padded: false },
                point_may_group: false,
            });
        let (mut header, mut rows, mut width) = (Line::default(), Vec::new(), names.len());
        let (mut splitter, mut cells, mut lead) =
            (Splitter::new(bytes, 0, dialect), Vec::new(), (0, 0));
        while let Some(record) = splitter.next(&mut cells) {
            let line = Line { lead, span: record.span.range(), end: splitter.position() };
            let is_empty = cells.len() == 1 && text[record.span.range()].trim().is_empty();
            if record.span.start < header_span.start || is_empty {
                lead.1 += 1;
            } else {
                lead = (line.end, 0);
                let filled = cells.iter().rposition(|&cell| !csv::is_blank(bytes, cell));
                width = width.max(filled.map_or(0, |last| last + 1));
                if record.span == header_span { header = line } else { rows.push(line) }
            }
            cells.clear();
        }
        if width <= 1 && !text.contains(usual as char) {
            dialect.delimiter = delimiter.unwrap_or(usual);
        }
        Lines { text, dialect, header, names, rows, width }
    }

    /// Replaces the content of `cells` with those of a line.
    pub fn split<'a>(
        &'a self,
        line: &Line,
        arena: &'a Bump,
        spans: &mut Vec<Span>,
        cells: &mut Vec<Cell<'a>>,
    ) {
        let text = &self.text[line.span.clone()];
        spans.clear();
        cells.clear();
        let Some(record) = Splitter::new(text.as_bytes(), 0, self.dialect).next(spans) else {
            return;
        };
        let mut start = 0;
        for span in spans.iter().map(|span| span.range()) {
            // The span of a quoted cell leaves out the spaces around it.
            let after =
                text.as_bytes()[span.end..].iter().position(|&it| it == self.dialect.delimiter);
            let end = after.map_or(text.len(), |after| span.end + after);
            let written = (!record.broken).then(|| &text[start..end]);
            cells.push(Cell { written, text: self.dialect.content(&text[span], arena) });
            start = end + 1;
        }
    }

    pub fn lead(&self, line: &Line) -> &str {
        &self.text[line.lead.0..line.span.start]
    }

    pub fn record(&self, line: &Line) -> &str {
        &self.text[line.span.clone()]
    }

    /// What ends a line. The file's last may have nothing, and a new line has nothing yet.
    pub fn ending(&self, line: Option<&Line>) -> &str {
        let own =
            |line: &Line| Some(&self.text[line.span.end..line.end]).filter(|it| !it.is_empty());
        line.and_then(own).or(own(&self.header)).unwrap_or("\n")
    }

    /// The empty lines after the last row, or `None` if that row does not end with a line break.
    pub fn tail(&self) -> Option<&str> {
        let last = self.rows.last().unwrap_or(&self.header);
        (last.end > last.span.end || self.names.is_empty()).then(|| &self.text[last.end..])
    }
}
