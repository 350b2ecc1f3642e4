//! A table as analysis sees it, whichever kind of rule it has.

use std::sync::Arc;

use bumpalo::Bump;
use hashbrown::HashMap;
use rowmatch_ir::{Expr, Node, Ruleset, Value};

use super::finding::{Finding, FindingKind, Level};
use super::report::listed;
use crate::formats::names::same_name;
use crate::formats::{Notation, json};
use crate::matcher::Engine;
use crate::model::ModelTable;
use rowmatch_ir::rules::Policy;

/// Up to this many rows, examples run sooner in the interpreter than they would be compiled.
const MOST_INTERPRETED_ROWS: u32 = 40;

pub struct TableView<'m> {
    pub table: &'m Arc<ModelTable>,
    pub ruleset: &'m Ruleset,
    pub policy: Policy,
    /// Whether `0.1` and `0.10` are different results, as they can be to a later formula.
    pub counts_digits: bool,
    /// The parts of the condition that must all hold.
    pub clauses: Vec<Clause>,
    /// The columns of the invalid cells in each row of the sheet.
    invalid: HashMap<u32, Vec<&'m str>>,
}

/// A condition column of a rule table, or a term of any other condition.
pub struct Clause {
    pub test: Expr,
    /// The names of the columns that it reads.
    pub columns: Vec<String>,
}

impl<'m> TableView<'m> {
    pub fn new(table: &'m Arc<ModelTable>) -> Self {
        let ruleset = &**table.ruleset();
        let policy = table.lookup.policy();
        let term = |&test: &Expr| {
            let read = ruleset.program.columns_read(test).into_iter();
            Clause { test, columns: read.map(|at| ruleset.table.fields[at].name.clone()).collect() }
        };
        let clauses = match (table.rules(), ruleset.program.node(ruleset.condition)) {
            (Some(table), _) => (table.conditions().iter())
                .map(|column| Clause {
                    test: column.test,
                    columns: column.sources.iter().map(|it| it.0.clone()).collect(),
                })
                .collect(),
            (_, Node::All(terms)) => terms.iter().map(term).collect(),
            _ => vec![term(&ruleset.condition)],
        };
        let mut invalid = HashMap::<u32, Vec<&str>>::new();
        for cell in &table.invalid_cells {
            invalid.entry(cell.sheet_row).or_default().push(&cell.column);
        }
        TableView { table, ruleset, policy, counts_digits: false, clauses, invalid }
    }

    /// The columns in which a row has invalid cells.
    fn invalid_columns(&self, row: u32) -> &[&str] {
        let sheet_row = self.table.sheet_row(row as usize);
        sheet_row.and_then(|it| self.invalid.get(&it)).map_or(&[], Vec::as_slice)
    }

    pub fn rows(&self) -> u32 {
        self.ruleset.table.rows as u32
    }

    /// Whether a row has an invalid cell in one of `columns`.
    pub fn is_invalid(&self, row: u32, columns: &[String]) -> bool {
        let invalid = self.invalid_columns(row);
        invalid.iter().any(|name| columns.iter().any(|column| same_name(name, column)))
    }

    /// Whether a row has no invalid cell at all.
    pub fn is_valid(&self, row: u32) -> bool {
        self.invalid_columns(row).is_empty()
    }

    /// Whether it is known which events a row is meant to match.
    pub fn has_valid_conditions(&self, row: u32) -> bool {
        self.is_valid(row) || !self.clauses.iter().any(|it| self.is_invalid(row, &it.columns))
    }

    /// The [tier](rowmatch_ir::rules::Rule::tier) of a row, which is 0 unless lengths decide.
    pub fn tier(&self, row: u32) -> u32 {
        let rules = self.table.rules().map_or(&[][..], |table| table.rules());
        rules.get(row as usize).map_or(0, |rule| rule.tier)
    }

    pub fn has_default(&self) -> bool {
        self.table.rules().is_some_and(|table| table.has_default())
    }

    /// Whether every row that matches counts, so that any number of them may.
    pub fn collects(&self) -> bool {
        matches!(self.policy, Policy::All | Policy::Aggregate(_))
    }

    pub fn is_filter(&self) -> bool {
        !self.table.ports().is_empty()
    }

    pub fn ids(&self, rows: &[u32]) -> Vec<i64> {
        rows.iter().map(|&row| self.table.row_id(row as usize)).collect()
    }

    pub fn sheet_rows(&self, rows: &[u32]) -> Vec<u32> {
        rows.iter().filter_map(|&row| self.table.sheet_row(row as usize)).collect()
    }

    /// Such as `rules 10 and 40`.
    pub fn name(&self, rows: &[u32]) -> String {
        format!(
            "{}{} {}",
            self.table.noun(),
            if rows.len() == 1 { "" } else { "s" },
            listed(&self.ids(rows))
        )
    }

    /// A finding about `rows`.
    pub fn finding(
        &self,
        kind: FindingKind,
        level: Level,
        rows: &[u32],
        message: String,
    ) -> Finding {
        Finding {
            rows: self.ids(rows),
            sheet_rows: self.sheet_rows(rows),
            ..Finding::new(kind, level, message)
        }
    }

    /// The values of an event in JSON, if it fits the input.
    pub fn decode<'a>(&self, event: &'a str, arena: &'a Bump) -> Option<&'a [Value<'a>]> {
        json::event(event, &self.ruleset.input, &Notation::default(), arena).ok()
    }

    /// The steps that an example takes in the interpreter, if that is what runs it.
    pub fn interpreter_steps(&self) -> usize {
        if self.rows() > MOST_INTERPRETED_ROWS { 0 } else { 10 * self.rows() as usize }
    }

    /// The engine that suits the size of the table.
    pub fn engine(&self) -> Engine {
        if self.rows() > MOST_INTERPRETED_ROWS { Engine::Compiled } else { Engine::Interpreter }
    }
}
