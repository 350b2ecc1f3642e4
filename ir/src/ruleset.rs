//! A table with its condition, and the reference way to match an event: test every row.

use crate::{
    Allowed, Context, EventError, Expr, Failure, Field, Interpreter, Kind, Names, Program, Table,
    Value, validate,
};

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
    pub predicates: Vec<Expr>,
}

/// The first row on which a condition fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowFailure {
    /// Its number, from 1.
    pub row: u32,
    /// What failed there.
    pub failure: Failure,
}

impl Ruleset {
    /// What the condition reads of `event`: each field or part of one, named by its path.
    pub fn terms<'a>(&self, event: &[Value<'a>]) -> Vec<(Field, Value<'a>)> {
        let mut paths = std::collections::BTreeSet::new();
        self.program.walk([self.condition], |expr| {
            let path = self.program.path(expr);
            let is_field = path.is_some();
            paths.extend(path);
            !is_field
        });
        let term = |path: Vec<usize>| {
            let (mut field, mut value) = (self.input[path[0]].clone(), event[path[0]]);
            for &at in &path[1..] {
                let Kind::Record(fields) = field.ty.kind.plain() else { break };
                field = Field::new(
                    format!("{}.{}", field.name, fields[at].name),
                    fields[at].ty.clone(),
                );
                value = if let Value::Record(values) = value { values[at] } else { Value::Null };
            }
            (field, value)
        };
        // An argument without a name only says whether another has a value.
        paths.into_iter().map(term).filter(|(field, _)| !field.name.is_empty()).collect()
    }

    /// Appends the numbers of the rows that a valid `event` matches, counted from 1, to `rows`.
    pub fn scan(
        &self,
        event: &[Value<'_>],
        context: &mut Context,
        rows: &mut Vec<u32>,
    ) -> Result<(), RowFailure> {
        for number in 1..=self.table.rows as u32 {
            if self.test_row(event, number, context)? {
                rows.push(number);
                if self.hit == Hit::First {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Checks that each value of `event` has its field's type, and is allowed.
    pub fn validate(&self, event: &[Value<'_>]) -> Result<(), EventError> {
        validate(&self.input, &self.allowed, event)
    }

    /// Whether a valid event matches the row of this number, counted from 1.
    pub fn test_row(
        &self,
        event: &[Value<'_>],
        number: u32,
        context: &mut Context,
    ) -> Result<bool, RowFailure> {
        context.release();
        // A port's own predicate has the user's wording, where the condition has only a template.
        let condition = self.predicates.get(number as usize - 1).unwrap_or(&self.condition);
        Interpreter::new(&self.program, context, event)
            .at_row(&self.table.columns, number as usize - 1)
            .evaluate(*condition)
            .map(Value::is_true)
            .map_err(|failure| RowFailure { row: number, failure })
    }

    /// The names with which to print the condition.
    pub fn names(&self) -> Names<'_> {
        Names { input: &self.input, columns: &self.table.fields }
    }
}
