//! A table with its condition, and the reference way to match an event: test every row.

use crate::{Allowed, Context, Expr, Failure, Field, Interpreter, Names, Program, Table, Value};

/// Which of the matching rows an event gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Hit {
    /// All of them, in table order.
    #[default]
    All,
    /// The first. Later rows are not evaluated, so their errors do not count.
    First,
    /// The only one. An event that matches several fails.
    Unique,
}

/// What every kind of rule is reduced to, and what every engine runs.
#[derive(Clone, Debug)]
pub struct Ruleset {
    /// The fields of an event, in the order in which their values are given.
    pub input: Vec<Field>,
    /// The limits on their values. An event outside them fails.
    pub allowed: Vec<Allowed>,
    /// The rows.
    pub table: Table,
    /// The program that holds the condition.
    pub program: Program,
    /// A bool, never null, that says whether a row matches.
    pub condition: Expr,
    /// Which matches count.
    pub hit: Hit,
    /// If this is a filter, the condition of each row on its own, which reads only the event.
    pub ports: Vec<Expr>,
}

/// Why an event has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EventFailure {
    /// The event has this many values, which is not one per field.
    Arity(usize),
    /// The value of the field at this position does not have the field's type.
    Input(usize),
    /// A field has a value that is not allowed, as this says.
    NotAllowed(String),
    /// The condition failed on the row of this number, and on none before it.
    Row(u32, Failure),
    /// An expression that reads no row failed.
    Expression(Failure),
    /// [`Hit::Unique`] found all these rows.
    NotUnique(Vec<u32>),
}

impl Ruleset {
    /// Appends the numbers of the matching rows, counted from 1, to `rows`.
    pub fn interpret(
        &self,
        event: &[Value<'_>],
        context: &mut Context,
        rows: &mut Vec<u32>,
    ) -> Result<(), EventFailure> {
        self.validate(event)?;
        let start = rows.len();
        for number in 1..=self.table.rows as u32 {
            if self.test_row(event, number, context)? {
                rows.push(number);
                if self.hit == Hit::First {
                    break;
                }
            }
        }
        if self.hit == Hit::Unique && rows.len() > start + 1 {
            return Err(EventFailure::NotUnique(rows.split_off(start)));
        }
        Ok(())
    }

    /// Checks that each value of `event` has its field's type, and is allowed.
    pub fn validate(&self, event: &[Value<'_>]) -> Result<(), EventFailure> {
        validate(&self.input, event)?;
        let objection = self.allowed.iter().find_map(|allowed| allowed.objection(event));
        objection.map_or(Ok(()), |why| Err(EventFailure::NotAllowed(why)))
    }

    /// Whether a valid event matches the row of this number, counted from 1.
    pub fn test_row(
        &self,
        event: &[Value<'_>],
        number: u32,
        context: &mut Context,
    ) -> Result<bool, EventFailure> {
        context.release();
        // A port's own predicate has the user's wording, where the condition has only a template.
        let condition = self.ports.get(number as usize - 1).unwrap_or(&self.condition);
        Interpreter::new(&self.program, context, event)
            .at_row(&self.table.columns, number as usize - 1)
            .evaluate(*condition)
            .map(Value::is_true)
            .map_err(|failure| EventFailure::Row(number, failure))
    }

    /// The names with which to print the condition.
    pub fn names(&self) -> Names<'_> {
        Names { input: &self.input, columns: &self.table.fields }
    }
}

/// Checks that `event` has a value of the right type for each field of `input`.
pub fn validate(input: &[Field], event: &[Value<'_>]) -> Result<(), EventFailure> {
    if event.len() != input.len() {
        return Err(EventFailure::Arity(event.len()));
    }
    let wrong = input.iter().zip(event).position(|(field, &value)| !field.ty.admits(value));
    wrong.map_or(Ok(()), |position| Err(EventFailure::Input(position)))
}
