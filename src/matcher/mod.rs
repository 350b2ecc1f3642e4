//! Answering events with a compiled model, on any engine.

mod batch;
mod decide;
mod decision;
mod decisions;
mod deserialize;
mod evaluator;
mod event;
mod fallback;
mod forbidden;
mod json_writer;
mod ports;
mod trail;

use std::fmt;
use std::sync::Arc;

use rowmatch_ir::graph::{Answer, Graph, Lookup, ModelKind, Output, Results, TableKind};
use rowmatch_ir::lazy::OnceBox;
use rowmatch_ir::{EventError, Fault, Field, Ruleset, Table, Value};
use rowmatch_jit::{CodegenError, Native, Workspace};

pub use batch::Matches;
pub use decision::{Decision, Record};
pub use decisions::Decisions;
pub use deserialize::DeserializeError;
pub use evaluator::Evaluator;
pub use event::Event;
use fallback::Fallback;
pub use fallback::Fallbacks;
use json_writer::JsonWriter;
pub use ports::Ports;
pub use trail::Trail;

use crate::event::{Arena, Bindings, EventBuilder, JsonReader};
#[cfg(feature = "arrow")]
use crate::formats::arrow::Lookups;
use crate::model::Model;
use crate::plan::{Index, Indexing, plan};

/// How a [`Matcher`] finds rows. All engines give the same answers and the same errors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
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
    /// Does without one kind of index, to measure what that is worth.
    #[doc(hidden)]
    Without(Index),
}

impl Engine {
    /// How its plan is made, if it has one.
    pub(crate) fn indexing(self) -> Option<Indexing> {
        match self {
            Engine::Interpreter => None,
            Engine::Scan => Some(Indexing::None),
            Engine::Compiled => Some(Indexing::Fastest),
            Engine::Random(seed) => Some(Indexing::Random(seed)),
            Engine::Without(index) => Some(Indexing::Without(index)),
        }
    }
}

/// Why a valid model could not be turned into native code.
#[derive(Debug, thiserror::Error)]
#[error("cannot compile the rules: {0}")]
pub struct CompileError(String);

impl From<Fault> for CompileError {
    fn from(fault: Fault) -> Self {
        CompileError(fault.to_string())
    }
}

impl From<CodegenError> for CompileError {
    fn from(error: CodegenError) -> Self {
        CompileError(match error {
            CodegenError::Forbidden(_) => format!("{error}\n{}", forbidden::ADVICE),
            CodegenError::Other(cause) => cause,
        })
    }
}

/// One thread's working memory. Reuse it, and matching allocates nothing. It suits any matcher.
#[derive(Default)]
pub struct Scratch {
    pub(crate) work: Work,
    /// The values of an event that came in another form.
    copies: Arena,
    json: JsonReader,
    /// The rows that the interpreter has found for [`Matcher::find`].
    found: Vec<u32>,
    matches: Matches,
    ports: Ports,
}

/// The part of a scratch that an answer borrows from.
#[derive(Default)]
pub(crate) struct Work {
    workspace: Workspace,
    fallback: Fallback,
}

impl Scratch {
    /// Fixes the time that rules see as "now", or returns to the system clock.
    pub fn set_as_of(&mut self, as_of: Option<chrono::DateTime<chrono::Utc>>) {
        self.work.workspace.context.set_as_of(as_of.map(Into::into));
    }

    /// How many events have taken a slower way than usual with this scratch.
    pub fn fallbacks(&self) -> Fallbacks {
        self.work.fallback.counts
    }
}

/// A compiled model: immutable, and safe to share between threads. Dropping it frees its code.
pub struct Matcher {
    graph: Arc<Graph>,
    /// The position of the graph's input on which events arrive.
    input: usize,
    native: Option<Native>,
    /// Whether an event may read the clock or create values.
    uses_context: bool,
    /// Those of the graph, which are read for every event.
    results: Results,
    /// The constant results, as Arrow arrays.
    #[cfg(feature = "arrow")]
    pub(crate) constants: Lookups,
    json: OnceBox<JsonWriter>,
    events: EventBuilder,
    bindings: Bindings,
    version: u64,
    hash: Box<str>,
    keeps_trail: bool,
    /// Whether the trail follows the values of an answer. That of one table is just its rows.
    has_trail_value: bool,
}

impl fmt::Debug for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut matcher = f.debug_struct("Matcher");
        matcher.field("input", &self.input()).field("output", &self.output());
        matcher.field("version", &self.version).finish_non_exhaustive()
    }
}

impl Model {
    /// Compiles the model to native code.
    pub fn compile(&self) -> Result<Matcher, CompileError> {
        self.compile_with(Engine::Compiled)
    }

    /// Compiles the model for a chosen engine, such as the interpreter.
    pub fn compile_with(&self, engine: Engine) -> Result<Matcher, CompileError> {
        let (graph, input) = (self.graph().clone(), self.compiled_input()?);
        let mut matcher = Matcher::of_graph(graph, input, engine, self.keeps_trail())?;
        matcher.hash = self.hash().into();
        matcher.events.notation.timezone = self.timezone();
        Ok(matcher)
    }

    /// The position of the input that code is generated for.
    pub(crate) fn compiled_input(&self) -> Result<usize, CompileError> {
        self.chosen_input().map_err(CompileError)
    }
}

impl Matcher {
    /// Compiles a bare `ruleset` for `engine`, as a match table.
    #[doc(hidden)]
    pub fn new(ruleset: Arc<Ruleset>, engine: Engine) -> Result<Matcher, CompileError> {
        let table = Lookup::new("", ruleset, TableKind::Match);
        Matcher::of_graph(Graph::of_table(table.into()).into(), 0, engine, false)
    }

    /// Compiles `graph` for `engine`, and for events on its input at this position.
    pub(crate) fn of_graph(
        graph: Arc<Graph>,
        input: usize,
        engine: Engine,
        keeps_trail: bool,
    ) -> Result<Matcher, CompileError> {
        let has_trail_value = keeps_trail && graph.only_table().is_none();
        let compile = |indexing| {
            let mut plan = plan(&graph, input, indexing)?;
            plan.keeps_trail = has_trail_value;
            match Native::new(plan, None) {
                Err(CodegenError::Forbidden(_)) if forbidden::may_interpret() => Ok(None),
                native => Ok::<_, CompileError>(Some(native?)),
            }
        };
        let native = engine.indexing().map_or(Ok(None), compile)?;
        Ok(Matcher {
            uses_context: native.as_ref().is_some_and(Native::uses_context) || graph.reads_clock(),
            results: graph.results.clone(),
            #[cfg(feature = "arrow")]
            constants: Lookups::new(&graph.results.table),
            events: EventBuilder::new(&graph.inputs[input].fields, chrono_tz::UTC),
            json: OnceBox::new(),
            bindings: Bindings::default(),
            version: 1,
            hash: Box::default(),
            keeps_trail,
            has_trail_value,
            graph,
            input,
            native,
        })
    }

    /// Whether it has native code.
    #[cfg(feature = "cli")]
    pub(crate) fn is_native(&self) -> bool {
        self.native.is_some()
    }

    /// The fields of an event, in the order of their values.
    #[inline]
    pub fn input(&self) -> &[Field] {
        self.events.fields()
    }

    /// What makes its events of objects that it has no call for.
    #[inline]
    pub fn event_builder(&self) -> &EventBuilder {
        &self.events
    }

    /// The fields of a result: a match table's columns, a rule table's actions, or a filter's
    /// `port`. A flow has the fields of all its [outputs](Self::outputs) and, if there are several,
    /// first a field `stream` with the name of the one that the result leaves by.
    #[inline]
    pub fn output(&self) -> &[Field] {
        &self.results.table.fields
    }

    /// The outputs of a flow, in the order of their numbers. Any other model has none.
    pub fn outputs(&self) -> &[Output] {
        &self.graph.outputs
    }

    /// The fields that the [members](Record::members) of a result have if it leaves by `output`,
    /// or by none, each with its position among [those of all results](Self::output).
    pub fn members<'a>(
        &'a self,
        output: Option<&'a Output>,
    ) -> impl Iterator<Item = (&'a Field, usize)> {
        let common = self.output().len() - output.map_or(0, |_| self.computed().len());
        let own =
            output.into_iter().flat_map(|it| it.fields.iter().zip(it.columns.iter().copied()));
        self.output()[..common].iter().zip(0..).chain(own)
    }

    /// What the model is: one table, a decision or a flow.
    pub fn kind(&self) -> ModelKind {
        self.graph.kind
    }

    /// The names of a flow's tables, whose [rows](Record::table_rows) its results carry. Any other
    /// model has none.
    pub fn tables(&self) -> impl ExactSizeIterator<Item = &str> {
        let tables = if self.kind() == ModelKind::Flow { &self.graph.tables[..] } else { &[] };
        tables.iter().map(|table| &*table.name)
    }

    /// The results that do not depend on the event, as a row for each row, enabled rule, port or
    /// output. A rule table's are in the order of priority, and are followed by its defaults.
    #[inline]
    pub fn table(&self) -> &Table {
        &self.results.table
    }

    /// The positions of the [output](Self::output) fields that are worked out for each event, and
    /// so are not in the [table](Self::table).
    #[inline]
    pub fn computed(&self) -> &[usize] {
        &self.results.computed
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    /// Which version of the rules this is: 1, unless a [`LiveMatcher`](crate::LiveMatcher) says otherwise.
    #[inline]
    pub fn version(&self) -> u64 {
        self.version
    }

    /// The [hash](Model::hash) of its model.
    pub fn model_hash(&self) -> &str {
        &self.hash
    }

    /// Whether its answers have a [trail](Decision::trail).
    pub fn keeps_trail(&self) -> bool {
        self.keeps_trail
    }

    pub(crate) fn with_version(self, version: u64) -> Matcher {
        Matcher { version, ..self }
    }

    /// The zone of times that have no offset.
    pub fn timezone(&self) -> chrono_tz::Tz {
        self.events.notation.timezone
    }

    /// The memory that the indexes take, in bytes.
    pub fn index_bytes(&self) -> usize {
        self.native.as_ref().map_or(0, |native| native.plan().index_bytes())
    }

    /// The numbers, from 1, of the rows of the [table](Self::table) that `event` matches. These are
    /// the rows behind the [ids](Decision::ids) that [`decide`](Self::decide) gives, and the same
    /// events fail.
    #[inline]
    pub fn find<'s>(
        &self,
        event: &[Value<'_>],
        Scratch { work: Work { workspace, fallback }, found, .. }: &'s mut Scratch,
    ) -> Result<&'s [u32], EventError> {
        if self.uses_context {
            workspace.next_event();
        }
        if let Some(count) = self.native.as_ref().and_then(|it| it.count_rows(event, workspace)) {
            return Ok(workspace.rows(count));
        }
        self.interpret(event, workspace, fallback)?.rows.clone_into(found);
        Ok(found)
    }

    #[inline(always)]
    fn answer<'a>(
        &'a self,
        event: &[Value<'a>],
        work: &'a mut Work,
    ) -> Result<Answer<'a>, EventError> {
        if self.uses_context {
            work.workspace.next_event();
        }
        self.answer_at_same_time(event, work)
    }

    /// The same without a new reading of the clock.
    #[inline(always)]
    fn answer_at_same_time<'a>(
        &'a self,
        event: &[Value<'a>],
        Work { workspace, fallback }: &'a mut Work,
    ) -> Result<Answer<'a>, EventError> {
        match &self.native {
            Some(native) => native.answer(event, workspace),
            None => Err(workspace),
        }
        .or_else(|workspace| self.interpret(event, workspace, fallback))
    }
}
