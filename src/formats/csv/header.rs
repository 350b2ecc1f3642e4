//! Finding the header, which also tells the dialect.

use bumpalo::Bump;

use super::{Dialect, Span, Splitter, habits};
use crate::formats::limits::{MAX_EVENT_COLUMNS, MAX_RECORD_BYTES};
use crate::formats::names::folded;

/// The row that names the columns of a delimited file.
#[derive(Clone, Debug)]
pub struct Header {
    /// The names, without spaces around them.
    pub names: Vec<String>,
    /// Where the row is. What comes before it is a title.
    pub span: Span,
    /// Where the first record starts.
    pub body: usize,
    /// How the file is written.
    pub dialect: Dialect,
    /// Whether `1.000` may be a thousand in it.
    pub point_may_group: bool,
}

/// A row that has the header's names, as where files were joined or each page has a heading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    /// It is no row.
    Same,
    /// The rows below it would be misread.
    Reordered,
    /// There is one name, which may as well be a value.
    Single,
}

impl Repeat {
    /// What to say of [`Repeat::Reordered`].
    pub const REORDERED: &str = "the header comes again with its columns in another order";

    /// How a row of these `cells` repeats a header of these `names`, if it does.
    pub fn of<'c>(names: &[String], cells: impl Iterator<Item = &'c str>) -> Option<Repeat> {
        let mut cells = cells.map(|cell| cell.trim_start_matches('\u{feff}').trim()).peekable();
        // Nearly every row differs at once.
        cells.peek().filter(|&first| names.iter().any(|name| name == first))?;
        let mut found: Vec<&str> = cells.collect();
        let mut names: Vec<&str> = names.iter().map(String::as_str).collect();
        found.resize(found.len().max(names.len()), "");
        names.resize(found.len(), "");
        let is_same = found == names;
        found.sort_unstable();
        names.sort_unstable();
        match names.iter().filter(|name| !name.is_empty()).count() {
            _ if found != names => None,
            ..=1 => is_same.then_some(Repeat::Single),
            _ => Some(if is_same { Repeat::Same } else { Repeat::Reordered }),
        }
    }
}

impl Header {
    /// How many rows are searched for the header.
    pub const SEARCHED_ROWS: usize = 30;

    /// Finds the header in the first lines of a file, under the delimiter that suits it best.
    pub fn find(bytes: &[u8], wanted: &[&str], delimiter: Option<u8>) -> Option<Header> {
        let bytes = &bytes[..bytes.len().min(2 * MAX_RECORD_BYTES)];
        let newline = super::newline(bytes);
        let delimiters = delimiter.map_or(b"|\t;,".to_vec(), |delimiter| vec![delimiter]);
        let candidates = delimiters.into_iter().filter_map(|delimiter| {
            let mut rows = Header::first_rows(bytes, Dialect { delimiter, newline, padded: false });
            let (position, named) = Header::choose(rows.iter().map(|row| &row.names[..]), wanted)?;
            Some((named, rows.swap_remove(position)))
        });
        let best = candidates.max_by_key(|(named, header)| (*named, header.names.len()));
        let (_, mut header) = best?;
        let (dialect, body, mut headings) = (header.dialect, header.body, Vec::new());
        Splitter::new(bytes, header.span.range().start, dialect).next(&mut headings);
        header.dialect.padded = habits::is_padded(bytes, &headings, dialect, body);
        header.point_may_group = habits::point_may_group(bytes, dialect, body, headings.len());
        Some(header)
    }

    /// Each of the rows that are searched, as if it were the header.
    pub fn first_rows(bytes: &[u8], dialect: Dialect) -> Vec<Header> {
        let (mut splitter, arena) = (Splitter::new(bytes, 0, dialect), Bump::new());
        let rows = std::iter::from_fn(|| {
            let mut cells = Vec::new();
            let span = splitter.next(&mut cells)?.span;
            // One name too many shows that the row is too wide for any use.
            cells.truncate(MAX_EVENT_COLUMNS + 1);
            let texts = cells.iter().map(|cell| String::from_utf8_lossy(&bytes[cell.range()]));
            let names =
                texts.map(|text| dialect.content(&text, &arena).trim().to_owned()).collect();
            Some(Header { names, span, body: splitter.position(), dialect, point_may_group: false })
        });
        rows.take(Header::SEARCHED_ROWS).collect()
    }

    /// Which of `rows` is the header, and how many of the `wanted` names it has.
    ///
    /// It is the first with the most of them. Failing any, it is the first that is mostly filled.
    pub fn choose<'a>(
        rows: impl Iterator<Item = &'a [String]>,
        wanted: &[&str],
    ) -> Option<(usize, usize)> {
        let wanted: Vec<String> = wanted.iter().map(|name| folded(name)).collect();
        let scores: Vec<(usize, usize)> = rows
            .map(|row| {
                let names: hashbrown::HashSet<String> = row.iter().map(|n| folded(n)).collect();
                let named = wanted.iter().filter(|&name| names.contains(name)).count();
                // The corner of a matrix may be empty, which is half of the narrowest header.
                let is_narrowest =
                    matches!(row, [corner, name] if corner.is_empty() && !name.is_empty());
                (
                    named,
                    row.iter().filter(|name| !name.is_empty()).count() + usize::from(is_narrowest),
                )
            })
            .collect();
        let most_named = scores.iter().map(|&(named, _)| named).max()?;
        let widest = scores.iter().map(|&(_, filled)| filled).max()?;
        let is_header = |&(named, filled): &(usize, usize)| match most_named {
            0 => filled * 2 > widest,
            _ => named == most_named,
        };
        Some((scores.iter().position(is_header)?, most_named))
    }

    /// How a record of `text` repeats this header, if it does.
    #[inline]
    pub fn repeat(&self, text: &str, record: Span, cells: &[Span]) -> Option<Repeat> {
        const MARK: char = '\u{feff}';
        // It is written as the header is, perhaps after the byte-order mark of its own file.
        let extra = record.range().len().wrapping_sub(self.span.range().len());
        if extra != 0 && extra != MARK.len_utf8() {
            return None;
        }
        let cells = cells.iter().map(|cell| text[cell.range()].trim_start_matches(MARK));
        let arena = Bump::new();
        Repeat::of(&self.names, cells.map(|cell| self.dialect.content(cell, &arena)))
    }

    /// Makes the cells from `first` on one per column, or says why that would misread the record.
    ///
    /// Only empty cells are dropped, and only those of unnamed columns or a blank row are made up.
    #[cold]
    pub fn fit(&self, bytes: &[u8], cells: &mut Vec<Span>, first: usize) -> Result<(), String> {
        let (found, width) = (cells.len() - first, self.names.len());
        let named = self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |at| at + 1);
        let spills = cells[first..].iter().skip(width).any(|&cell| !is_blank(bytes, cell));
        let is_short = found < named && cells[first..].iter().any(|&cell| !is_blank(bytes, cell));
        cells.resize(first + width, Span::default());
        if spills || is_short {
            let plural = if found == 1 { "" } else { "s" };
            return Err(format!("the row has {found} cell{plural}, but the header has {named}"));
        }
        Ok(())
    }
}

/// Whether a cell has nothing but spaces or an empty pair of quotes.
#[inline]
pub fn is_blank(bytes: &[u8], cell: Span) -> bool {
    matches!(bytes[cell.range()].trim_ascii(), b"" | b"\"\"")
}
