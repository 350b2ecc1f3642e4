//! Matching events against a ruleset, with any engine.

mod actions;
mod batch;
mod decide;
mod decision;
mod error;
mod evaluator;
mod formulas;
mod inspect;
mod ports;

use std::fmt;
use std::sync::Arc;

use rowmatch_ir::{Context, EventFailure, Field, Hit, Kind, Ruleset, Table, Type, Value};
use rowmatch_jit::{Native, Outcome, Workspace};

pub use batch::Matches;
pub use decision::{Decision, Record};
pub use error::{CellError, CompileError, EventError};
pub use evaluator::Evaluator;
pub use inspect::{Show, explain};
pub use ports::Ports;

use crate::Model;
use crate::event::{Arena, Bindings};
use crate::formats::Notation;
use crate::plan::{Indexing, plan};
use crate::rules::RuleTable;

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

impl Engine {
    /// How its plan is made, if it has one.
    pub(crate) fn indexing(self) -> Option<Indexing> {
        match self {
            Engine::Interpreter => None,
            Engine::Scan => Some(Indexing::None),
            Engine::Compiled => Some(Indexing::Fastest),
            Engine::Random(seed) => Some(Indexing::Random(seed)),
        }
    }
}

/// One thread's working memory. Reuse it, and matching allocates nothing. It suits any matcher.
#[derive(Default)]
pub struct Scratch {
    pub(crate) work: Work,
    /// The values of an event that came in another form.
    copies: Arena,
    matches: Matches,
    ports: Ports,
}

#[derive(Default)]
pub(crate) struct Work {
    event: EventScratch,
    /// For a rule table's actions, which run while its rows are still in use.
    actions: Option<Box<Scratch>>,
}

#[derive(Default)]
struct EventScratch {
    workspace: Workspace,
    interpreted: Vec<u32>,
}

impl Scratch {
    /// Fixes the time that rules see as "now", or returns to the system clock.
    pub fn set_as_of(&mut self, as_of: Option<chrono::DateTime<chrono::Utc>>) {
        self.work.event.workspace.context.set_as_of(as_of.map(Into::into));
    }
}

/// Compiled rules: immutable, and safe to share between threads. Dropping it frees its code.
pub struct Matcher {
    ruleset: Arc<Ruleset>,
    native: Option<Native>,
    /// The most rows that an event may match.
    most_rows: usize,
    results: Table,
    rules: Option<actions::Rules>,
    /// The rows of an event that matches none: that of a rule table's defaults, if it has any.
    otherwise: Vec<u32>,
    /// Whether the results are just the constants of the rows that are found.
    is_plain: bool,
    /// The input, as the type of a record.
    event_type: Type,
    bindings: Bindings,
    notation: Notation,
    version: u64,
}

impl fmt::Debug for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut matcher = f.debug_struct("Matcher");
        matcher.field("input", &self.input()).field("output", &self.output());
        matcher.field("version", &self.version).finish_non_exhaustive()
    }
}

impl Matcher {
    pub(crate) fn of_model(model: &Model, engine: Engine) -> Result<Matcher, CompileError> {
        let mut matcher = match model.rule_table() {
            Some(table) => Matcher::of_rules(table.clone(), engine)?,
            None => Matcher::new(model.ruleset().clone(), engine)?,
        };
        matcher.results = model.results();
        matcher.notation.timezone = model.timezone();
        Ok(matcher)
    }

    /// Compiles a bare `ruleset` for `engine`, as a match table.
    #[doc(hidden)]
    pub fn new(ruleset: Arc<Ruleset>, engine: Engine) -> Result<Matcher, CompileError> {
        let compile = |indexing| {
            let (unit, plan) = plan(&ruleset, indexing)?;
            Ok::<_, CompileError>(Native::new(unit, plan, None)?)
        };
        let most_rows = if ruleset.hit == Hit::Unique { 1 } else { usize::MAX };
        Ok(Matcher {
            native: engine.indexing().map(compile).transpose()?,
            results: ruleset.table.clone(),
            event_type: Kind::Record(ruleset.input.as_slice().into()).into(),
            bindings: Bindings::default(),
            ruleset,
            most_rows,
            rules: None,
            otherwise: Vec::new(),
            is_plain: true,
            notation: Notation::default(),
            version: 1,
        })
    }

    /// The fields of an event, in the order of their values.
    #[inline]
    pub fn input(&self) -> &[Field] {
        &self.ruleset.input
    }

    /// The fields of a result: a match table's columns, a rule table's actions, or `port`.
    pub fn output(&self) -> &[Field] {
        &self.results.fields
    }

    /// The results that do not depend on the event, as a row for each row, enabled rule or port.
    /// A rule table's are in the order of priority, and are followed by its defaults.
    #[inline]
    pub fn table(&self) -> &Table {
        &self.results
    }

    /// The positions of the [output](Self::output) fields that are worked out for each event, and
    /// so are not in the [table](Self::table).
    #[inline]
    pub fn computed(&self) -> &[usize] {
        self.rule_table().map_or(&[], |table| &table.computed)
    }

    /// Which version of the rules this is: 1, unless a [`LiveMatcher`](crate::LiveMatcher) says otherwise.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub(crate) fn with_version(self, version: u64) -> Matcher {
        Matcher { version, ..self }
    }

    /// The zone of times that have no offset.
    pub fn timezone(&self) -> chrono_tz::Tz {
        self.notation.timezone
    }

    #[inline]
    pub(crate) fn rule_table(&self) -> Option<&RuleTable> {
        self.rules.as_ref().map(|rules| &*rules.table)
    }

    /// What users call the row of this number.
    #[inline]
    fn id(&self, row: u32) -> Option<i64> {
        self.rule_table().map_or(Some(row.into()), |table| table.id(row))
    }

    /// The memory that the indexes take, in bytes.
    pub fn index_bytes(&self) -> usize {
        self.native.as_ref().map_or(0, |native| native.unit().index_bytes())
    }

    /// The numbers of the rows of the [table](Self::table) that `event` matches, from 1.
    ///
    /// For a rule table this tests the conditions alone. Its ids, defaults, totals and period take
    /// [`decide`](Self::decide).
    #[inline]
    pub fn find<'s>(
        &self,
        event: &[Value<'_>],
        scratch: &'s mut Scratch,
    ) -> Result<&'s [u32], EventError> {
        self.find_in(event, &mut scratch.work.event)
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
    #[inline(always)]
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
                self.ruleset.validate(event)?;
                let matched = self.ruleset.test_row(event, row, &mut workspace.context)?;
                // Only a host function can fail once and then succeed.
                debug_assert!(
                    self.ruleset.program.calls_host(),
                    "row {row} should fail, but gives {matched}"
                );
            }
            Outcome::Unsure => workspace.context.next_event(),
        }
        interpreted.clear();
        self.ruleset.interpret(event, &mut workspace.context, interpreted)
    }
}
