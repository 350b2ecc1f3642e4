//! The reference meaning of a lookup: from the rows that match to its results, or to its error.

use std::cell::Cell;

use super::{Answer, Lookup, TableKind};
use crate::rules::{Aggregate, Period, Policy, RuleTable, cell_text};
use crate::{
    Column, Context, ErrorKind, EventError, Expr, Failure, Fault, Field, Interpreter, RowFailure,
    Value,
};

/// The most rows, or fields, that a message lists.
const MOST_LISTED: usize = 10;
/// The most characters of a value that it shows.
const MOST_SHOWN: usize = 60;

/// One event at one table.
pub(super) struct Consultation<'a, 'e> {
    table: &'a Lookup,
    event: &'e [Value<'a>],
    context: &'a Context,
    /// The expression that has failed, if one has.
    pub failed: Cell<Option<Expr>>,
}

impl<'a, 'e> Consultation<'a, 'e> {
    pub fn new(table: &'a Lookup, event: &'e [Value<'a>], context: &'a Context) -> Self {
        Consultation { table, event, context, failed: Cell::new(None) }
    }

    /// The table's answer, given what a search of its rows has `found`.
    pub fn answer(&self, found: Result<&[u32], RowFailure>) -> Result<Answer<'a>, EventError> {
        self.unnamed_answer(found).map_err(|error| self.named(error))
    }

    /// The error of an event that has no result, and nowhere else to go.
    pub fn miss(&self, advice: &str) -> EventError {
        let show = |(field, value): (Field, Value<'_>)| {
            let text = value.to_string();
            let (shown, rest) = text.split_at(text.floor_char_boundary(MOST_SHOWN));
            format!("{} = {shown}{}", field.name, if rest.is_empty() { "" } else { "…" })
        };
        let terms = self.table.ruleset.terms(self.event);
        let shown = Vec::from_iter(terms.into_iter().take(MOST_LISTED).map(show));
        let what = if shown.is_empty() { "the event".to_owned() } else { shown.join(", ") };
        let message = format!("no {} matches {what}; {advice}", self.table.noun());
        self.named(EventError::new(ErrorKind::Unmatched, message))
    }

    fn named(&self, error: EventError) -> EventError {
        error.with(|it| it.table = Some(self.table.name.clone()).filter(|name| !name.is_empty()))
    }

    fn unnamed_answer(&self, found: Result<&[u32], RowFailure>) -> Result<Answer<'a>, EventError> {
        let (period, policy) = (self.table.period(), self.table.policy());
        if period != Period::default()
            && let Some(why) = period.objection(self.context.now())
        {
            return Err(EventError::new(ErrorKind::Period, why));
        }
        let mut rows = found.map_err(|failure| self.failed_row(failure))?;
        if rows.len() > 1 && policy == Policy::Unique {
            return Err(self.conflict(rows));
        }
        let values = match (self.table.rules(), policy) {
            (None, _) => &[],
            (Some(rules), Policy::Aggregate(how)) if !rows.is_empty() || !rules.has_default => {
                self.totals(rules, how, rows)?
            }
            (Some(rules), _) => {
                if rows.len() > 1 && policy == Policy::Any {
                    self.agree(rules, rows)?;
                    rows = &rows[..1];
                }
                if rows.len() > 1 && policy == Policy::Longest {
                    let is_tie = |&row: &u32| rules.is_tie(rows[0] as usize - 1, row as usize - 1);
                    rows = &rows[..rows.partition_point(is_tie)];
                    if rows.len() > 1 {
                        return Err(self.conflict(rows));
                    }
                }
                self.computed(rules, self.table.results.rows(rows))?
            }
        };
        Ok(Answer { rows: self.context.rows(rows).map_err(out_of_room)?, values })
    }

    /// The value of one action of the rule in the row of this number.
    fn action(&self, rules: &'a RuleTable, row: u32, at: usize) -> Result<Value<'a>, EventError> {
        let action = &rules.actions[at];
        let Some(expr) = action.expression(row as usize - 1) else {
            return Ok(rules.results.columns[at].get(row as usize - 1));
        };
        let value =
            Interpreter::new(&rules.ruleset.program, self.context, self.event).evaluate(expr);
        value.map_err(|Failure { expr, fault }| {
            self.failed.set(Some(expr));
            self.failed_cell(row, &action.name, &action.cells, fault)
        })
    }

    fn computed(&self, rules: &'a RuleTable, rows: &[u32]) -> Result<&'a [Value<'a>], EventError> {
        let columns = &rules.computed;
        let values = self.context.values(rows.len() * columns.len()).map_err(out_of_room)?;
        for (values, &row) in values.chunks_mut(columns.len().max(1)).zip(rows) {
            for (value, &column) in values.iter_mut().zip(columns) {
                *value = self.action(rules, row, column)?;
            }
        }
        Ok(values)
    }

    fn totals(
        &self,
        rules: &'a RuleTable,
        aggregate: Aggregate,
        rows: &[u32],
    ) -> Result<&'a [Value<'a>], EventError> {
        let totals = self.context.values(rules.computed.len()).map_err(out_of_room)?;
        if aggregate == Aggregate::Count {
            totals[0] = Value::Int(rows.len() as i32);
            return Ok(totals);
        }
        for (column, (total, field)) in totals.iter_mut().zip(rules.output()).enumerate() {
            for &row in rows {
                *total =
                    aggregate.add(*total, self.action(rules, row, column)?).map_err(|fault| {
                        EventError::of_fault(format_args!("the sum of `{}`: ", field.name), fault)
                            .with(|it| it.field = Some(field.name.clone()))
                    })?;
            }
        }
        Ok(totals)
    }

    /// Fails unless all these rules have the same actions.
    fn agree(&self, rules: &'a RuleTable, rows: &[u32]) -> Result<(), EventError> {
        for column in 0..rules.actions.len() {
            let first = self.action(rules, rows[0], column)?;
            for &row in &rows[1..] {
                if !self.action(rules, row, column)?.is_like(first) {
                    return Err(self.conflict(rows));
                }
            }
        }
        Ok(())
    }

    fn conflict(&self, rows: &[u32]) -> EventError {
        let ids = Vec::from_iter(rows.iter().filter_map(|&row| self.table.results.id(row)));
        let mut shown = Vec::from_iter(ids.iter().take(MOST_LISTED).map(i64::to_string));
        let last = match ids.len() - shown.len() {
            0 => shown.pop().unwrap_or_default(),
            more => format!("{more} more"),
        };
        let (noun, policy) = (self.table.noun(), self.table.policy());
        let verb = match policy {
            Policy::Any => "fire with different actions",
            Policy::Longest => "fire and are equally long",
            _ if self.table.rules().is_some() => "fire",
            _ => "match",
        };
        let shown = shown.join(", ");
        let message =
            format!("{noun}s {shown} and {last} {verb}, but the hit policy is `{policy}`");
        EventError::new(ErrorKind::Conflict, message).with(|it| it.rows = ids)
    }

    /// The error of a condition, in terms of its cell if this is a rule table.
    fn failed_row(&self, RowFailure { row, failure }: RowFailure) -> EventError {
        let ruleset = &self.table.ruleset;
        self.failed.set(Some(failure.expr));
        let mut interpreter = Interpreter::new(&ruleset.program, self.context, self.event)
            .at_row(&ruleset.table.columns, row as usize - 1);
        let mut conditions = self.table.rules().into_iter().flat_map(|rules| &rules.conditions);
        if let Some(column) = conditions.find(|it| interpreter.evaluate(it.test).is_err()) {
            return self.failed_cell(row, &column.name, &column.cells, failure.fault);
        }
        let noun = if let TableKind::Filter(_) = self.table.kind { "predicate" } else { "row" };
        let expression = ruleset.program.quote(failure.expr, ruleset.names());
        EventError::of_fault(format_args!("{noun} {row}: `{expression}`: "), failure.fault).with(
            |it| {
                it.rows.extend(self.table.results.id(row));
                it.expression = Some(expression.clone());
            },
        )
    }

    fn failed_cell(&self, row: u32, column: &str, cells: &Column, fault: Fault) -> EventError {
        let (id, cell) = (self.table.results.id(row), cell_text(cells.get(row as usize - 1)));
        let rule = id.map_or("the default".into(), |id| format!("rule {id}"));
        EventError::of_fault(format_args!("{rule}, column `{column}`: `{cell}`: "), fault).with(
            |it| {
                it.rows.extend(id);
                (it.column, it.expression) = (Some(column.into()), Some(cell.into()));
            },
        )
    }
}

pub(super) fn out_of_room(fault: Fault) -> EventError {
    EventError::of_fault("", fault)
}
