//! Building dictionary-encoded columns.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashTable};
use rowmatch_ir::{Column, Pool, Value};

/// With this many values, a column whose cells mostly differ is no longer searched for repeats.
const MANY_VALUES: usize = 1 << 14;

/// Collects the cells of a column, and stores a repeated value once.
#[derive(Default)]
pub struct ColumnBuilder {
    dictionary: Pool,
    entries: Vec<u32>,
    /// Each known value's hash and entry.
    known: HashTable<(u64, u32)>,
    hasher: DefaultHashBuilder,
    mostly_distinct: bool,
}

impl ColumnBuilder {
    /// Appends a copy of a cell.
    #[inline]
    pub fn push(&mut self, value: Value<'_>) {
        let entry =
            if self.mostly_distinct { self.dictionary.push(value) } else { self.find(value) };
        self.entries.push(entry);
    }

    /// Appends a cell of raw text, which is null if it is empty.
    #[inline]
    pub fn push_text(&mut self, text: &str) {
        self.push(if text.is_empty() { Value::Null } else { Value::String(text) });
    }

    #[inline]
    fn find(&mut self, value: Value<'_>) -> u32 {
        let hash = match value {
            Value::String(text) => self.hasher.hash_one(text),
            _ => self.hasher.hash_one(value),
        };
        let values = self.dictionary.values();
        let is_same = |&(_, entry): &(u64, u32)| match (values[entry as usize], value) {
            (Value::String(known), Value::String(text)) => known == text,
            (known, _) => known == value,
        };
        if let Some(&(_, entry)) = self.known.find(hash, is_same) {
            return entry;
        }
        let entry = self.dictionary.push(value);
        self.known.insert_unique(hash, (hash, entry), |&(hash, _)| hash);
        self.mostly_distinct =
            self.known.len() >= MANY_VALUES && self.known.len() * 4 > self.entries.len() * 3;
        entry
    }

    /// The finished column.
    pub fn finish(self) -> Column {
        Column { dictionary: Arc::new(self.dictionary), entries: self.entries.into() }
    }
}

/// The cells of these rows, counted from 0, with a dictionary of only their values.
pub fn keep_rows(column: &Column, rows: &[u32]) -> Column {
    let values = column.dictionary.values();
    let (mut dictionary, mut moved) = (Pool::default(), vec![None; values.len()]);
    let entries = rows.iter().map(|&row| {
        let entry = column.entries[row as usize] as usize;
        *moved[entry].get_or_insert_with(|| dictionary.push(values[entry]))
    });
    Column { entries: entries.collect(), dictionary: Arc::new(dictionary) }
}
