//! A table of a report, which is written as text or into a page.

use std::fmt::{self, Formatter};

use crate::formats::text::printable;

/// The most characters of a last cell that holds text, in a short report.
const LONGEST: usize = 160;

/// A title, a line of headings and rows. The first column holds labels, and the others numbers.
pub(crate) struct Grid {
    pub title: String,
    pub headings: Vec<String>,
    /// A row may have fewer cells than there are headings.
    pub rows: Vec<Vec<String>>,
    /// Whether the last column holds text after all.
    pub ends_in_text: bool,
}

impl Grid {
    pub fn new(title: impl Into<String>, headings: impl IntoIterator<Item: Into<String>>) -> Grid {
        let headings = headings.into_iter().map(Into::into).collect();
        Grid { title: title.into(), headings, rows: Vec::new(), ends_in_text: false }
    }

    pub fn ending_in_text(self) -> Grid {
        Grid { ends_in_text: true, ..self }
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn is_text(&self, column: usize) -> bool {
        column == 0 || self.ends_in_text && column + 1 == self.headings.len()
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let most = if f.alternate() { usize::MAX } else { LONGEST };
        let cell = |text: &String| match text.chars().nth(most) {
            Some(_) => printable(text.chars().take(most)) + "...",
            None => printable(text.chars()),
        };
        let lines = [&self.headings].into_iter().chain(&self.rows);
        let lines = Vec::from_iter(lines.map(|cells| Vec::from_iter(cells.iter().map(cell))));
        let width =
            |at: usize| lines.iter().filter_map(|it| Some(it.get(at)?.chars().count())).max();
        let widths = Vec::from_iter((0..).map_while(width));
        writeln!(f, "{}:", printable(self.title.chars()))?;
        for cells in &lines {
            let padded = cells.iter().zip(&widths).enumerate().map(|(at, (cell, width))| {
                let padding = " ".repeat(width - cell.chars().count());
                if self.is_text(at) {
                    format!("  {cell}{padding}")
                } else {
                    format!("  {padding}{cell}")
                }
            });
            writeln!(f, "{}", String::from_iter(padded).trim_end())?;
        }
        Ok(())
    }
}
