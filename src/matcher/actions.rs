//! What a rule table does once its rules are found: the hit policy makes results of their actions.

use std::sync::Arc;

use rowmatch_ir::{Column, Context, Fault, Interpreter, Value};

use super::formulas::Formulas;
use super::{CellError, CompileError, Decision, Engine, EventError, Matcher, Scratch};
use crate::rules::{Aggregate, Period, Policy, RuleTable, cell_text};

/// The part of a matcher that only a rule table has.
pub struct Rules {
    pub table: Arc<RuleTable>,
    /// For each action, its native code if it has any.
    formulas: Vec<Option<Formulas>>,
    /// The row that a total is said to come from.
    default_row: [u32; 1],
}

impl Matcher {
    /// Compiles a rule table for `engine`.
    pub(crate) fn of_rules(table: Arc<RuleTable>, engine: Engine) -> Result<Matcher, CompileError> {
        let formulas = table.actions.iter().map(|action| Formulas::new(&table, action, engine));
        let formulas = formulas.collect::<Result<_, _>>()?;
        let (matcher, default_row) =
            (Matcher::new(table.ruleset.clone(), engine)?, table.default_row());
        Ok(Matcher {
            results: table.results.clone(),
            otherwise: table.has_default.then_some(default_row).into_iter().collect(),
            is_plain: table.computed.is_empty()
                && table.policy != Policy::Any
                && table.period == Period::default(),
            rules: Some(Rules { table, formulas, default_row: [default_row] }),
            ..matcher
        })
    }

    /// The decision on an event that failed, or whose results are more than the rows `found`.
    pub(super) fn conclude<'a>(
        &'a self,
        event: &'a [Value<'a>],
        found: Result<&'a [u32], EventError>,
        context: &'a Context,
        scratch: &mut Option<Box<Scratch>>,
    ) -> Result<Decision<'a>, EventError> {
        let Some(Rules { table, formulas, default_row }) = &self.rules else {
            return found.map(|rows| self.plainly(rows));
        };
        let scratch = scratch.get_or_insert_default();
        if table.period != Period::default()
            && let Some(why) = table.period.objection(context.now())
        {
            return Err(EventError::Period(why));
        }
        let mut actions = Actions { table, formulas, event, arguments: &mut [], context, scratch };
        let mut decision = self.plainly(found.map_err(|error| self.blame(error, event, context))?);
        let fired = decision.fired;
        if let Policy::Aggregate(aggregate) = table.policy
            && !decision.is_default()
        {
            let computed = actions.totals(aggregate, fired)?;
            return Ok(Decision { rows: default_row, computed, ..decision });
        }
        if table.policy == Policy::Any && fired.len() > 1 {
            actions.agree(fired)?;
            (decision.fired, decision.rows) = (&fired[..1], &fired[..1]);
        }
        Ok(Decision { computed: actions.computed(decision.rows)?, ..decision })
    }

    /// Why no rows were found, in terms of rules and columns if this is a rule table.
    #[cold]
    pub(super) fn blame(
        &self,
        error: EventError,
        event: &[Value<'_>],
        context: &Context,
    ) -> EventError {
        match (self.rule_table(), &error) {
            (Some(table), EventError::NotUnique(rows)) => conflict(table, rows),
            (Some(table), &EventError::Row { row, ref fault, .. }) => {
                let interpreter = Interpreter::new(&self.ruleset.program, context, event);
                let mut interpreter =
                    interpreter.at_row(&self.ruleset.table.columns, row as usize - 1);
                match table.conditions.iter().find(|at| interpreter.evaluate(at.test).is_err()) {
                    Some(column) => in_cell(table, row, &column.name, &column.cells, fault.clone()),
                    None => error,
                }
            }
            _ => error,
        }
    }
}

/// The actions of a table, for one event. Rows are given by their numbers.
struct Actions<'a, 's> {
    table: &'a RuleTable,
    formulas: &'a [Option<Formulas>],
    event: &'a [Value<'a>],
    /// A copy of the event with room for one more value, once a formula has needed it.
    arguments: &'a mut [Value<'a>],
    context: &'a Context,
    scratch: &'s mut Scratch,
}

impl<'a> Actions<'a, '_> {
    #[inline]
    fn value(&mut self, number: u32, column: usize) -> Result<Value<'a>, EventError> {
        let row = number as usize - 1;
        let action = self.table.actions.get(column);
        let Some((action, expressions)) = action.and_then(|a| Some((a, a.expressions.as_ref()?)))
        else {
            return Ok(self.table.results.columns[column].get(row));
        };
        let cell = action.cells.entries[row];
        if let Some(value) = self.calculate(column, cell) {
            return Ok(value);
        }
        Interpreter::new(&self.table.ruleset.program, self.context, self.event)
            .evaluate(expressions[cell as usize])
            .map_err(|failure| {
                in_cell(self.table, number, &action.name, &action.cells, failure.fault)
            })
    }

    /// The value of a cell by native code, if there is any. The interpreter explains a failure.
    #[inline]
    fn calculate(&mut self, column: usize, cell: u32) -> Option<Value<'a>> {
        let (formulas, fields) = (self.formulas[column].as_ref()?, self.event.len());
        if self.arguments.is_empty() {
            self.arguments = self.context.values(fields + 1).ok()?;
            self.arguments[..fields].copy_from_slice(self.event);
        }
        self.arguments[fields] = Value::Int(cell as i32);
        formulas.evaluate(self.arguments, self.scratch)
    }

    fn room(&self, len: usize) -> Result<&'a mut [Value<'a>], EventError> {
        self.context.values(len).map_err(EventError::Results)
    }

    fn computed(&mut self, rows: &[u32]) -> Result<&'a [Value<'a>], EventError> {
        let columns = &self.table.computed;
        let values = self.room(rows.len() * columns.len())?;
        for (values, &row) in values.chunks_mut(columns.len().max(1)).zip(rows) {
            for (value, &column) in values.iter_mut().zip(columns) {
                *value = self.value(row, column)?;
            }
        }
        Ok(values)
    }

    fn totals(
        &mut self,
        aggregate: Aggregate,
        rows: &[u32],
    ) -> Result<&'a [Value<'a>], EventError> {
        let totals = self.room(self.table.computed.len())?;
        if aggregate == Aggregate::Count {
            totals[0] = Value::Int(rows.len() as i32);
            return Ok(totals);
        }
        for (column, (total, field)) in totals.iter_mut().zip(self.table.output()).enumerate() {
            for &row in rows {
                let added = aggregate.add(*total, self.value(row, column)?);
                *total = added.map_err(|fault| EventError::Total {
                    field: field.name.as_str().into(),
                    fault,
                })?;
            }
        }
        Ok(totals)
    }

    /// Fails unless all these rules have the same actions.
    fn agree(&mut self, rows: &[u32]) -> Result<(), EventError> {
        for column in 0..self.table.actions.len() {
            let first = self.value(rows[0], column)?;
            for &row in &rows[1..] {
                if !self.value(row, column)?.is_like(first) {
                    return Err(conflict(self.table, rows));
                }
            }
        }
        Ok(())
    }
}

#[cold]
fn conflict(table: &RuleTable, rows: &[u32]) -> EventError {
    let rules = rows.iter().filter_map(|&row| table.id(row)).collect();
    EventError::Conflict { rules, policy: table.policy }
}

#[cold]
fn in_cell(table: &RuleTable, number: u32, name: &str, cells: &Column, fault: Fault) -> EventError {
    let (rule, cell) = (table.id(number), cell_text(cells.get(number as usize - 1)));
    EventError::Cell(Box::new(CellError { rule, column: name.into(), cell: cell.into(), fault }))
}
