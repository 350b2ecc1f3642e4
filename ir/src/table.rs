//! A typed table, stored by column.

use std::sync::Arc;

use crate::{Field, Kind, Pool, Type, Value};

/// Rows of typed cells.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The name and type of each column.
    pub fields: Vec<Field>,
    /// The cells of each column, all of one length.
    #[doc(hidden)]
    pub columns: Vec<Column>,
    /// How many rows there are.
    pub rows: usize,
}

/// A column as a dictionary of values and an entry number per row. Work that depends on a cell
/// alone is done once per entry. Entries need not be distinct, but each is used by some row.
#[derive(Clone, Debug)]
pub struct Column {
    /// The values that occur.
    pub dictionary: Arc<Pool>,
    /// For each row, the position of its value in the dictionary.
    pub entries: Arc<[u32]>,
}

impl Column {
    /// A column of these cells, each with an entry of its own.
    pub fn of<'a>(cells: impl IntoIterator<Item = Value<'a>>) -> Column {
        let mut dictionary = Pool::default();
        let entries = cells.into_iter().map(|cell| dictionary.push(cell)).collect();
        Column { dictionary: Arc::new(dictionary), entries }
    }

    /// A column with the same cell in each of so many rows.
    pub fn repeating(cell: Value<'_>, rows: usize) -> Column {
        Column { entries: vec![0; rows].into(), ..Column::of([cell]) }
    }

    /// The cell of a row, counted from 0.
    pub fn get(&self, row: usize) -> Value<'_> {
        self.dictionary.values()[self.entries[row] as usize]
    }
}

impl Table {
    /// A table of named columns. A column's type is nullable exactly if it has a null cell.
    ///
    /// # Panics
    ///
    /// If a column does not have `rows` cells of its kind.
    #[doc(hidden)]
    pub fn new(rows: usize, columns: impl IntoIterator<Item = (String, Kind, Column)>) -> Table {
        let mut table = Table { rows, ..Table::default() };
        for (name, kind, column) in columns {
            let values = column.dictionary.values();
            let ty = Type { kind, nullable: values.iter().any(|value| value.is_null()) };
            assert!(column.entries.len() == rows && values.iter().all(|&value| ty.admits(value)));
            table.fields.push(Field { name, ty });
            table.columns.push(column);
        }
        table
    }

    /// The cells of a row, counted from 0.
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = Value<'_>> {
        self.columns.iter().map(move |column| column.get(row))
    }
}
