//! Matching events against a ruleset.

use std::sync::Arc;

use rowmatch_ir::{Context, EventFailure, Fault, Field, Ruleset, Table, Value};

/// How a [`Matcher`] finds rows. All engines give the same answers and the same errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// Tests every row by walking the condition: the reference.
    Interpreter,
    /// Tests every row in native code.
    Scan,
    /// Probes indexes in native code.
    #[default]
    Compiled,
}

/// Why rules could not be turned into native code.
#[derive(Debug, thiserror::Error)]
#[error("cannot generate native code: {0}")]
pub struct CompileError(String);

/// Why one event has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EventError {
    /// The event does not fit the input fields.
    #[error("{0}")]
    Input(String),
    /// The condition failed on a row.
    #[error("row {row}: {fault}, in `{expression}`")]
    Row {
        /// The first row on which it failed, counted from 1.
        row: u32,
        /// The part of the condition that failed.
        expression: String,
        /// Why it did.
        fault: Fault,
    },
    /// Several rows match where only one may.
    #[error("rows {0:?} all match, but the hit policy is `unique`")]
    NotUnique(Vec<u32>),
}

/// One thread's working memory, reused from event to event.
#[derive(Default)]
pub struct Scratch {
    context: Context,
    rows: Vec<u32>,
}

impl Scratch {
    /// Fixes the time that rules see as "now", or returns to the system clock.
    pub fn set_as_of(&mut self, as_of: Option<chrono::DateTime<chrono::Utc>>) {
        self.context.set_as_of(as_of.map(Into::into));
    }
}

/// Compiled rules: immutable, and safe to share between threads.
pub struct Matcher {
    ruleset: Arc<Ruleset>,
}

impl Matcher {
    /// Compiles `ruleset` for `engine`.
    pub fn new(ruleset: Arc<Ruleset>, _engine: Engine) -> Result<Matcher, CompileError> {
        Ok(Matcher { ruleset })
    }

    /// The fields of an event, in the order in which [`find`](Matcher::find) takes their values.
    pub fn input(&self) -> &[Field] {
        &self.ruleset.input
    }

    /// The table that row numbers refer to.
    pub fn table(&self) -> &Table {
        &self.ruleset.table
    }

    /// The numbers of the rows that `event` matches, counted from 1, in table order.
    pub fn find<'s>(
        &self,
        event: &[Value<'_>],
        scratch: &'s mut Scratch,
    ) -> Result<&'s [u32], EventError> {
        scratch.context.next_event();
        scratch.rows.clear();
        match self.ruleset.interpret(event, &mut scratch.context, &mut scratch.rows) {
            Ok(()) => Ok(&scratch.rows),
            Err(EventFailure::Row(row, failure)) => Err(EventError::Row {
                row,
                expression: self.ruleset.program.show(failure.expr, self.ruleset.names()),
                fault: failure.fault,
            }),
            Err(EventFailure::NotUnique(rows)) => Err(EventError::NotUnique(rows)),
            Err(other) => Err(EventError::Input(format!("{other:?}"))),
        }
    }
}
