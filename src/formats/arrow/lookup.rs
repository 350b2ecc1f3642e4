//! The cells of a table's column, gathered into an array by row number.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::DataType;
use arrow_select::take::take;
use rowmatch_ir::Table;
use rowmatch_ir::lazy::OnceBox;
use rowmatch_ir::rules::RuleTable;

/// A column as an array of its distinct values, and the entry of each row among them.
#[derive(Clone)]
pub(crate) struct Lookup {
    pub values: ArrayRef,
    pub entries: Arc<[u32]>,
}

impl Lookup {
    /// The column at `position`.
    pub fn new(table: &Table, position: usize) -> Result<Lookup, String> {
        let column = &table.columns[position];
        let values = super::array(column.dictionary.values(), &table.fields[position].ty.kind)?;
        Ok(Lookup { values, entries: column.entries.clone() })
    }

    pub fn data_type(&self) -> &DataType {
        self.values.data_type()
    }

    /// The cell of each of these [rows](row_numbers).
    pub fn cells(&self, rows: &UInt32Array) -> Result<ArrayRef, String> {
        if self.entries.is_empty() {
            return Ok(arrow_array::new_null_array(self.data_type(), rows.len()));
        }
        let (_, rows, nulls) = rows.clone().into_parts();
        let entries = rows.iter().map(|&row| self.entries[row.saturating_sub(1) as usize]);
        take(&self.values, &UInt32Array::new(entries.collect(), nulls), None)
            .map_err(|error| error.to_string())
    }
}

/// The lookup of each column of a table, without and with string views, made on first use.
pub(crate) struct Lookups(Vec<[OnceBox<Result<Lookup, String>>; 2]>);

impl Lookups {
    pub fn new(table: &Table) -> Lookups {
        Lookups(table.fields.iter().map(|_| Default::default()).collect())
    }

    /// That of the column at `position` of the same table.
    pub fn get(&self, table: &Table, position: usize, views: bool) -> Result<&Lookup, String> {
        let lookup = self.0[position][usize::from(views)].get_or_init(|| {
            let lookup = Lookup::new(table, position);
            Box::new(lookup.map(|it| Lookup { values: super::with_views(it.values, views), ..it }))
        });
        lookup.as_ref().map_err(String::clone)
    }
}

/// Numbers of rows, which count from 1. A 0 is no row, and becomes null.
pub(crate) fn row_numbers(rows: Vec<u32>) -> UInt32Array {
    let present = || BooleanBuffer::collect_bool(rows.len(), |at| rows[at] != 0);
    let nulls = rows.contains(&0).then(|| NullBuffer::new(present()));
    UInt32Array::new(rows.into(), nulls)
}

/// What users call these [rows](row_numbers): their numbers, or the ids of their rules.
pub(crate) fn ids(rows: &UInt32Array, rules: Option<&RuleTable>) -> Int64Array {
    match rules {
        Some(rules) => rows.iter().map(|row| rules.id(row?)).collect(),
        None => rows.unary(i64::from),
    }
}
