//! What the row numbers of answers refer to.

use std::sync::Arc;

use rowmatch_ir::{Column, Kind, Pool, Table, Value};

use rowmatch_ir::rules::RuleTable;

/// The rows of a match table, or the actions of a rule table.
#[derive(Clone, Copy)]
pub struct Results<'m> {
    pub table: &'m Table,
    pub rules: Option<&'m Arc<RuleTable>>,
    /// Which version of the model they are from, counted from 1.
    pub version: u64,
}

impl<'m> Results<'m> {
    /// The name by which the version is selected.
    pub const VERSION: &'static str = "model_version";

    /// The columns whose values come with each answer, and not from the table.
    pub fn computed(self) -> &'m [usize] {
        self.rules.map_or(&[], |rules| &rules.computed)
    }

    /// The name and kind of what identifies a row.
    pub fn identifier(self) -> (&'static str, Kind) {
        if self.rules.is_some() { ("rule", Kind::Long) } else { ("row", Kind::Int) }
    }

    /// What identifies the row of this number. Defaults and totals have nothing.
    pub fn identify(self, number: u32) -> Value<'static> {
        self.rules.map_or(Value::Int(number as i32), |rules| rules.id(number).into())
    }
}

/// A row for each port of a filter, with a column `port` if it is `shown`.
pub fn port_table(ports: &[String], shown: bool) -> Table {
    let is_numbered = (1..).zip(ports).all(|(number, name)| name.parse::<i32>() == Ok(number));
    let mut names = Pool::default();
    for (number, name) in (1..).zip(ports) {
        names.push(if is_numbered { Value::Int(number) } else { Value::String(name) });
    }
    let column = Column { dictionary: names.into(), entries: (0..ports.len() as u32).collect() };
    let kind = if is_numbered { Kind::Int } else { Kind::String };
    Table::new(ports.len(), shown.then(|| ("port".to_owned(), kind, column)))
}
