//! Matching events against a ruleset, with any engine.

mod batch;
mod decider;
mod decision;
mod error;
mod evaluator;
mod formulas;
mod inspect;
mod ports;

use std::sync::Arc;

use rowmatch_ir::{Context, EventFailure, Field, Hit, Ruleset, Table, Value};
use rowmatch_jit::{Native, Outcome, Workspace};

pub use batch::Matches;
pub use decider::Decider;
pub use decision::{Decision, Record};
pub use error::{CellError, CompileError, EventError};
pub use evaluator::Evaluator;
pub use inspect::{Show, explain};
pub use ports::Ports;

use crate::plan::{Indexing, plan};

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
    /// Probes indexes chosen at random from a seed, to test that the choice changes no answer.
    #[doc(hidden)]
    Random(u64),
}

/// One thread's working memory. Reuse it, and matching allocates nothing. It suits any matcher.
#[derive(Default)]
pub struct Scratch {
    event: EventScratch,
    matches: Matches,
    /// For a rule table's actions, which run while its rows are still in use.
    actions: Option<Box<Scratch>>,
    ports: Ports,
}

#[derive(Default)]
struct EventScratch {
    workspace: Workspace,
    interpreted: Vec<u32>,
}

impl Scratch {
    /// Fixes the time that rules see as "now", or returns to the system clock.
    pub fn set_as_of(&mut self, as_of: Option<chrono::DateTime<chrono::Utc>>) {
        self.event.workspace.context.set_as_of(as_of.map(Into::into));
    }
}

/// Compiled rules: immutable, and safe to share between threads. Dropping it frees its code.
pub struct Matcher {
    ruleset: Arc<Ruleset>,
    native: Option<Native>,
    /// The most rows that an event may match.
    most_rows: usize,
}

impl Matcher {
    /// Compiles `ruleset` for `engine`.
    pub fn new(ruleset: Arc<Ruleset>, engine: Engine) -> Result<Matcher, CompileError> {
        let indexing = match engine {
            Engine::Interpreter => None,
            Engine::Scan => Some(Indexing::None),
            Engine::Compiled => Some(Indexing::Fastest),
            Engine::Random(seed) => Some(Indexing::Random(seed)),
        };
        let compile = |indexing| {
            let (unit, plan) = plan(&ruleset, indexing)?;
            Ok::<_, CompileError>(Native::new(unit, plan, None)?)
        };
        let most_rows = if ruleset.hit == Hit::Unique { 1 } else { usize::MAX };
        Ok(Matcher { native: indexing.map(compile).transpose()?, ruleset, most_rows })
    }

    /// The fields of an event, in the order in which [`find`](Matcher::find) takes their values.
    pub fn input(&self) -> &[Field] {
        &self.ruleset.input
    }

    /// The table that row numbers refer to.
    pub fn table(&self) -> &Table {
        &self.ruleset.table
    }

    /// The memory that the indexes take, in bytes.
    pub fn index_bytes(&self) -> usize {
        self.native.as_ref().map_or(0, |native| native.unit().index_bytes())
    }

    /// The numbers of the rows that `event` matches, counted from 1, in table order.
    #[inline]
    pub fn find<'s>(
        &self,
        event: &[Value<'_>],
        scratch: &'s mut Scratch,
    ) -> Result<&'s [u32], EventError> {
        self.find_in(event, &mut scratch.event)
    }

    #[inline]
    fn find_in<'s>(
        &self,
        event: &[Value<'_>],
        scratch: &'s mut EventScratch,
    ) -> Result<&'s [u32], EventError> {
        self.find_with_context(event, scratch).0
    }

    /// The rows, and the context in which to evaluate more for the same event.
    #[inline]
    fn find_with_context<'s>(
        &self,
        event: &[Value<'_>],
        scratch: &'s mut EventScratch,
    ) -> (Result<&'s [u32], EventError>, &'s Context) {
        let outcome = match &self.native {
            Some(native) => native.find(event, &mut scratch.workspace),
            None => Outcome::Unsure,
        };
        let found = match outcome {
            Outcome::Rows(count) if count <= self.most_rows => Ok(scratch.workspace.rows(count)),
            outcome => match self.settle(event, outcome, scratch) {
                Ok(()) => Ok(&scratch.interpreted[..]),
                Err(failure) => Err(self.error(failure, event)),
            },
        };
        (found, &scratch.workspace.context)
    }

    #[cold]
    fn error(&self, failure: EventFailure, event: &[Value<'_>]) -> EventError {
        let Ruleset { program, ports, .. } = &*self.ruleset;
        match EventError::new(failure, event, program, self.ruleset.names()) {
            EventError::Row { row, expression, fault } if !ports.is_empty() => {
                EventError::Predicate { port: row, expression, fault }
            }
            error => error,
        }
    }

    /// Generated code only says that an event has no plain answer. The interpreter says why.
    #[cold]
    fn settle(
        &self,
        event: &[Value<'_>],
        outcome: Outcome,
        scratch: &mut EventScratch,
    ) -> Result<(), EventFailure> {
        let EventScratch { workspace, interpreted } = scratch;
        match outcome {
            Outcome::Rows(count) => {
                return Err(EventFailure::NotUnique(workspace.rows(count).to_vec()));
            }
            Outcome::FailsOn(row) => {
                let matched = self.ruleset.test_row(event, row, &mut workspace.context)?;
                debug_assert!(false, "row {row} should fail, but gives {matched}");
            }
            Outcome::Unsure => workspace.context.next_event(),
        }
        interpreted.clear();
        self.ruleset.interpret(event, &mut workspace.context, interpreted)
    }
}
