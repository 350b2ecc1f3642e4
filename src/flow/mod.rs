//! Flows: filters, maps and tables joined by streams, from named inputs to named outputs.

mod diagram;
mod mapper;
mod memory;
mod router;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use chrono_tz::Tz;
pub use router::{Emitted, FlowError, FlowScratch, Router};
use rowmatch_ir::{Allowed, Field, Kind, Ruleset};

use crate::check::Mapped;
use crate::diagnostic::Report;
use crate::model::{PlacedTable, review};
use crate::rules::RuleTable;
use crate::{CompileError, Engine};

/// A flow that has been read and typechecked.
///
/// ```
/// use rowmatch::{Flow, FlowScratch, Value};
///
/// let model = r#"
///     input = { price = "double", quantity = "int" }
///     steps.value = { type = "map", add.value = "price * quantity" }
///     steps.large = { type = "filter", predicates = ["value > 1000"] }
///     outputs = { Large = "large" }
/// "#;
/// let router = Flow::parse(model, "flow.toml")?.compile()?;
/// let (event, mut scratch) = ([Value::Double(2.5), Value::Int(500)], FlowScratch::default());
/// let emitted = router.route(0, &event, &mut scratch)?;
/// assert_eq!(emitted[0].values[2], Value::Double(1250.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// The inputs come first.
    pub(crate) streams: Vec<Stream>,
    pub(crate) input_count: usize,
    /// For each input, the limits on the values of its fields.
    pub(crate) allowed: Vec<Vec<Allowed>>,
    /// In the order in which the readers of one stream get an event.
    pub(crate) nodes: Vec<Node>,
    pub(crate) outputs: Vec<Stream>,
    pub(crate) timezone: Tz,
    pub(crate) warnings: Report,
    pub(crate) files: Vec<PathBuf>,
    pub(crate) tables: Vec<PlacedTable>,
}

/// Events of one schema.
#[derive(Clone, Debug)]
pub struct Stream {
    /// What the model calls it.
    pub name: String,
    /// The fields of its events, in the order of their values.
    pub fields: Vec<Field>,
}

/// Writes the name and the schema.
impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, Kind::Record(self.fields.as_slice().into()))
    }
}

/// What a step or an output does with the events of one stream. A union is a node per source.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    /// The name of the step or output.
    pub name: String,
    /// The `type` of the step, or `output`.
    pub kind: &'static str,
    /// The stream that it reads.
    pub source: usize,
    pub action: Action,
    /// The stream of each port.
    pub ports: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    /// Passes the event to the port of the row that it matches.
    Filter(Arc<Ruleset>),
    /// Passes it to the first port once per match, with the row as a last field, or to the second.
    Match(Arc<Ruleset>),
    /// Does the same with each result of a rule table.
    Rules(Arc<RuleTable>),
    /// Passes on a new event.
    Map(Arc<Mapped>),
    /// Passes the event to every port in turn.
    Split,
    /// Emits a new event on the output of this number.
    Output(Arc<Mapped>, usize),
}

impl Flow {
    /// Compiles every step to native code.
    pub fn compile(&self) -> Result<Router, CompileError> {
        Router::new(self, Engine::Compiled)
    }

    /// The input streams, in the order in which [`Router::route`] numbers them.
    pub fn inputs(&self) -> &[Stream] {
        &self.streams[..self.input_count]
    }

    /// The output streams with their inferred schemas, as [`Emitted::output`] numbers them.
    pub fn outputs(&self) -> &[Stream] {
        &self.outputs
    }

    /// The zone of times that have no offset.
    pub fn timezone(&self) -> Tz {
        self.timezone
    }

    /// What is probably a mistake, although the flow is valid.
    pub fn warnings(&self) -> &Report {
        &self.warnings
    }

    /// What [`Model::review`](crate::Model::review) finds in each match table.
    pub fn review(&self) -> Report {
        review(&self.tables)
    }

    /// The files that the flow was read from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }
}
