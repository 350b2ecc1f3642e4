//! The output text of the table's cells, rendered once so that a match only copies it.

use std::sync::Arc;

/// The most text that is laid out row by row. A larger table is written cell by cell.
const JOINED_BYTES: usize = 32 << 20;

/// So many texts stay in the cache by themselves.
const CACHED: usize = 4096;

/// A text for each row number, where row 0 stands for no match.
pub struct RowText {
    bytes: Vec<u8>,
    /// Where each text starts, and where the last ends. The first is that of no match.
    offsets: Vec<usize>,
    /// Each row's position among the other texts, unless there is one per row.
    entries: Option<Arc<[u32]>>,
}

impl RowText {
    /// Has `write` append the text of no match, and then that of each of `count` entries.
    pub fn new(
        count: usize,
        entries: Option<Arc<[u32]>>,
        mut write: impl FnMut(&mut Vec<u8>, Option<usize>),
    ) -> RowText {
        let (mut bytes, mut offsets) = (Vec::new(), Vec::with_capacity(count + 2));
        offsets.push(0);
        for entry in [None].into_iter().chain((0..count).map(Some)) {
            write(&mut bytes, entry);
            offsets.push(bytes.len());
        }
        RowText { bytes, offsets, entries }
    }

    /// Neighbouring columns as one text per row, if that fits the budget.
    pub fn joined(columns: Vec<RowText>, rows: usize) -> Vec<RowText> {
        let width: usize =
            columns.iter().map(|text| text.bytes.len().div_ceil(text.offsets.len() - 1)).sum();
        if columns.len() < 2 || (width + size_of::<usize>()) * rows > JOINED_BYTES {
            return columns;
        }
        vec![RowText::new(rows, None, |out, row| {
            let number = row.map_or(0, |row| row as u32 + 1);
            columns.iter().for_each(|column| out.extend(column.get(number)));
        })]
    }

    /// Brings the texts of these rows into the cache. In a loop that does nothing else, the
    /// processor waits for many of them at once.
    pub fn fetch<'r>(&self, numbers: impl Iterator<Item = &'r u32>) {
        if self.offsets.len().max(self.entries.as_ref().map_or(0, |entries| entries.len())) > CACHED
        {
            let ends = |text: &[u8]| text.first().unwrap_or(&0) ^ text.last().unwrap_or(&0);
            std::hint::black_box(numbers.fold(0, |all, &number| all ^ ends(self.get(number))));
        }
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[u8] {
        let at = match (&self.entries, number as usize) {
            (Some(entries), number @ 1..) => entries[number - 1] as usize + 1,
            (_, number) => number,
        };
        &self.bytes[self.offsets[at]..self.offsets[at + 1]]
    }
}
