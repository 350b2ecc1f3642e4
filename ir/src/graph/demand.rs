//! The reference meaning of a decision's names and tables: each is evaluated when it is first needed.

use hashbrown::HashMap;

use super::consult::{Consultation, out_of_room};
use super::{Answer, Graph, Searcher};
use crate::{Context, EventError, Expr, Failure, Fault, Kind, Names, Type, Value};

/// What an [`Interpreter`](crate::Interpreter) needs for the expressions of a graph.
pub(crate) trait Definitions<'a> {
    /// What has come of a named expression that reads no element, if it has been evaluated.
    fn recall(&self, expr: Expr) -> Option<Result<Value<'a>, Failure>>;

    /// Takes note of what came of the named expression `expr`, and gives that with its name on it.
    fn note(
        &mut self,
        expr: Expr,
        name: u32,
        outcome: Result<Value<'a>, Failure>,
    ) -> Result<Value<'a>, Failure>;

    /// The result of a table, as a value of `ty`.
    fn look_up(
        &mut self,
        table: u32,
        event: &[Value<'a>],
        ty: &Type,
    ) -> Result<Value<'a>, NoResult>;
}

/// Why a lookup has no result.
pub(crate) enum NoResult {
    Failed(EventError),
    /// The table needs the argument at this position, which has no value.
    Needs(usize),
}

/// The names of one event.
pub(super) struct Demand<'a, 's> {
    pub graph: &'a Graph,
    pub context: &'a Context,
    pub searcher: &'s mut dyn Searcher,
    pub evaluated: HashMap<Expr, Result<Value<'a>, Failure>>,
}

impl Graph {
    /// The error of an expression of this graph.
    pub(super) fn error(&self, Failure { expr, fault }: Failure) -> EventError {
        fault.into_error().unwrap_or_else(|fault| {
            let expression = self.program.quote(expr, Names { input: &self.slots, columns: &[] });
            EventError::of_fault(format_args!("`{expression}`: "), fault)
                .with(|it| it.expression = Some(expression.clone()))
        })
    }
}

impl<'a> Definitions<'a> for Demand<'a, '_> {
    fn recall(&self, expr: Expr) -> Option<Result<Value<'a>, Failure>> {
        self.evaluated.get(&expr).cloned()
    }

    fn note(
        &mut self,
        expr: Expr,
        name: u32,
        outcome: Result<Value<'a>, Failure>,
    ) -> Result<Value<'a>, Failure> {
        let definition = &self.graph.definitions[name as usize];
        let named = |failure| self.graph.error(failure).within(definition.role, &definition.name);
        let outcome = outcome.map_err(named);
        self.searcher.evaluated(name as usize, outcome.as_ref().copied());
        let outcome = outcome.map_err(|error| Failure { expr, fault: Fault::of_error(error) });
        if self.graph.program.reads(expr).element.is_none() {
            self.evaluated.insert(expr, outcome.clone());
        }
        outcome
    }

    fn look_up(&mut self, at: u32, event: &[Value<'a>], ty: &Type) -> Result<Value<'a>, NoResult> {
        let (table, context) = (&*self.graph.tables[at as usize], self.context);
        let consultation = Consultation::new(table, event, context);
        let answer = consultation.answer(self.searcher.search(self.graph, at as usize, event));
        let Answer { rows, values } = answer.map_err(|error| {
            let needed = table.guards.iter().find(|it| Some(it.expr) == consultation.failed.get());
            needed.map_or(NoResult::Failed(error), |guard| NoResult::Needs(guard.argument))
        })?;
        self.searcher.counted(at as usize, rows);
        let (rows, width) = (table.results.rows(rows), table.results.width);
        let record = |at: usize| table.record(rows[at], &values[at * width..][..width], context);
        let value = match (&ty.kind, rows) {
            (Kind::List(_), _) => context.values(rows.len()).and_then(|list| {
                (0..).zip(&mut *list).try_for_each(|(at, item)| record(at).map(|it| *item = it))?;
                Ok(Value::List(list))
            }),
            (_, []) if ty.nullable => Ok(Value::Null),
            (_, []) => {
                let advice =
                    "add a row for that, or else give the table a `default` or `optional = true`";
                return Err(NoResult::Failed(consultation.miss(advice)));
            }
            _ => record(0),
        };
        value.map_err(|fault| NoResult::Failed(out_of_room(fault)))
    }
}
