//! What a rule table decides for one event.

use rowmatch_ir::{Field, Value};

use crate::rules::RuleTable;

/// The results of one event, and the rules behind them.
#[derive(Clone, Copy, Debug)]
pub struct Decision<'a> {
    pub(super) table: &'a RuleTable,
    /// The numbers of the rules that count, or that of the defaults.
    pub(crate) fired: &'a [u32],
    /// The number of each result's row of constants.
    pub(crate) rows: &'a [u32],
    /// Result after result, the values of the table's computed fields.
    pub(crate) computed: &'a [Value<'a>],
}

/// One result: a value for each of the table's [output](RuleTable::output) fields.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    table: &'a RuleTable,
    row: u32,
    computed: &'a [Value<'a>],
}

impl<'a> Decision<'a> {
    /// The results, in order. There are none if no rule fired, unless defaults or a total apply.
    #[inline]
    pub fn records(self) -> impl ExactSizeIterator<Item = Record<'a>> + DoubleEndedIterator {
        let (table, width) = (self.table, self.table.computed.len());
        self.rows.iter().enumerate().map(move |(at, &row)| Record {
            table,
            row,
            computed: &self.computed[at * width..][..width],
        })
    }

    /// The first result, if there is one.
    #[inline]
    pub fn first(self) -> Option<Record<'a>> {
        self.records().next()
    }

    /// The ids of the rules that the results come from, in order.
    #[inline]
    pub fn rule_ids(self) -> impl Iterator<Item = i64> {
        self.fired.iter().filter_map(|&row| self.table.id(row))
    }

    /// Whether no rule fired, and the result holds the default actions.
    #[inline]
    pub fn is_default(self) -> bool {
        self.fired == [self.table.default_row()]
    }
}

impl<'a> Record<'a> {
    /// The names and types of the values.
    pub fn fields(self) -> &'a [Field] {
        self.table.output()
    }

    /// The value of the field at `position`.
    ///
    /// # Panics
    ///
    /// If there is no such field.
    #[inline]
    pub fn value(self, position: usize) -> Value<'a> {
        match self.table.computed.binary_search(&position) {
            Ok(at) => self.computed[at],
            Err(_) => self.table.results.columns[position].get(self.row as usize - 1),
        }
    }

    /// The value of the field of this name, if there is one.
    pub fn get(self, name: &str) -> Option<Value<'a>> {
        self.fields().iter().position(|field| field.name == name).map(|at| self.value(at))
    }

    /// The values, in the order of the fields.
    pub fn values(self) -> impl ExactSizeIterator<Item = Value<'a>> {
        (0..self.fields().len()).map(move |position| self.value(position))
    }

    /// The id of its rule. Defaults and totals have none.
    pub fn rule_id(self) -> Option<i64> {
        self.table.id(self.row)
    }
}
