//! Every model as one typed graph: steps joined by streams, from inputs to outputs.
//!
//! A value lives in a [`Slot`], which one step fills and later steps read. A [`Stream`] is a list
//! of slots, so a field that passes through a step is not copied. A model of one table is a graph
//! with the one step [`Action::Answer`]. A decision is one with the one step [`Action::Emit`],
//! whose formulas look up tables and read names as they come to need them.

mod consult;
mod demand;
mod guard;
mod interpret;
mod lookup;
mod results;
mod trail;

use std::sync::Arc;

use hashbrown::HashMap;

pub(crate) use demand::{Definitions, NoResult};
pub use interpret::{Scan, Searcher};
pub use lookup::{Lookup, TableKind};
pub use results::{Answer, Output, Results};
pub use trail::TrailEntry;

use crate::{Allowed, Constant, Expr, Field, Program, Type};

/// The most steps that one event and its copies may pass. Splits and tables can multiply it.
pub const MOST_VISITS: usize = 1 << 24;

/// A position in [`Graph::slots`]. In the graph's program, `Node::Input(slot)` reads it.
pub type Slot = u32;

/// What a model file holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelKind {
    /// One table or filter. An event gets its rows, its actions or its port.
    #[default]
    Table,
    /// Tables and formulas that give an event exactly one record.
    Decision,
    /// Steps that give an event records, each on a named output.
    Flow,
}

/// A typechecked model.
#[derive(Debug, Default)]
pub struct Graph {
    /// What the model is.
    pub kind: ModelKind,
    /// The ways in, of which an event takes one.
    pub inputs: Vec<Input>,
    /// The name and type of each value that steps pass on.
    pub slots: Vec<Field>,
    /// The expressions of the steps. Each table has a program of its own.
    pub program: Program,
    /// Each comes after all those that can lead to it.
    pub streams: Vec<Stream>,
    /// The steps, in no order that matters.
    pub steps: Vec<Step>,
    /// The tables and filters that steps look events up in.
    pub tables: Vec<Arc<Lookup>>,
    /// What the `Node::Named` of each number stands for.
    pub definitions: Vec<Definition>,
    /// The ways out of a flow. A decision has one. One table has none, as its own results are the answer.
    pub outputs: Vec<Output>,
    /// What the rows and values of an [`Answer`] mean.
    pub results: Results,
}

/// A table, value, function or result of a decision.
#[derive(Clone, Debug)]
pub struct Definition {
    /// Which of those it is.
    pub role: &'static str,
    /// What the model calls it. One inside a function has the function's name and a dot before it.
    pub name: String,
    /// Its formula as it is written. A table has none.
    pub formula: Option<String>,
    /// The type of its value.
    pub ty: Type,
    /// Its value, if that is the same for every event. Formulas then have the value in place of the name.
    pub constant: Option<Constant>,
    /// Whether it is a function or a part of one, and so stands for something else in each call.
    pub is_local: bool,
}

/// A way into a graph.
#[derive(Clone, Debug)]
pub struct Input {
    /// The fields of an event, in the order of their values.
    pub fields: Vec<Field>,
    /// The limits on those values.
    pub allowed: Vec<Allowed>,
    /// The stream that its events arrive on, which has its name.
    pub stream: usize,
}

/// The events that pass one point of a graph.
#[derive(Clone, Debug)]
pub struct Stream {
    /// An input's or a step's name, and for one of several ports the port's after a dot.
    pub name: String,
    /// Its fields, in order.
    pub slots: Arc<[Slot]>,
    /// The steps that get each event. One is followed to the end before the next begins.
    pub readers: Vec<usize>,
}

/// What is done with each event of one stream.
#[derive(Debug)]
pub struct Step {
    /// What the model calls it. A union has a step for each source, and a split one for each port.
    pub name: String,
    /// What the model calls its type, such as `map` or `output`.
    pub role: &'static str,
    /// The stream that it reads.
    pub source: usize,
    /// What it does.
    pub action: Action,
}

/// What a step does. A table is given by its position in [`Graph::tables`], and its input is the
/// step's source.
#[derive(Debug)]
pub enum Action {
    /// Makes the results of a table the answer.
    Answer(usize),
    /// Passes the event to the port that a filter picks, if it picks one.
    Route {
        /// The filter.
        table: usize,
        /// The stream of each port.
        ports: Vec<usize>,
    },
    /// Passes the event on once for each result of a table.
    Join(Join),
    /// Fills slots, and passes the event on.
    Assign {
        /// What goes into them.
        formulas: Formulas,
        /// The slot of each of its values.
        slots: Vec<Slot>,
        /// The stream that the event goes to.
        next: usize,
    },
    /// Adds a result to the answer.
    Emit {
        /// The position of its output in [`Graph::outputs`].
        output: usize,
        /// A value for each of the output's [`places`](Output::places).
        formulas: Formulas,
    },
}

/// A lookup whose results are records that later steps read.
#[derive(Debug)]
pub struct Join {
    /// The table.
    pub table: usize,
    /// The slot for the result.
    pub record: Slot,
    /// The slot for the number of its row in the table's results, an int.
    pub row: Slot,
    /// The stream that gets the event once for each result.
    pub matched: usize,
    /// The stream that gets an event without a result.
    pub unmatched: usize,
    /// Whether such an event fails instead.
    pub must_match: bool,
}

/// Expressions that are evaluated in order.
#[derive(Clone, Debug, Default)]
pub struct Formulas {
    /// These come first. Where a later expression mentions one, it reuses the value.
    pub shared: Vec<Expr>,
    /// The values.
    pub values: Vec<Expr>,
}

impl Graph {
    /// The graph of a model that is one table or filter.
    pub fn of_table(table: Arc<Lookup>) -> Graph {
        let (fields, allowed) = (&table.ruleset.input, table.ruleset.allowed.clone());
        let mut graph = Graph { results: table.results.clone(), ..Graph::default() };
        let source = graph.add_input("input", fields.clone(), allowed);
        graph.tables.push(table);
        graph.add_step(Step { name: String::new(), role: "", source, action: Action::Answer(0) });
        graph
    }

    /// Makes this the graph of a decision, whose one record has these `fields`. Each has an
    /// expression over the slots of the only input.
    pub fn decide(&mut self, fields: Vec<Field>, values: Vec<Expr>) {
        self.outputs.push(Output::new("result".to_owned(), fields, Vec::new()));
        let action = Action::Emit { output: 0, formulas: Formulas { shared: Vec::new(), values } };
        self.add_step(Step { name: String::new(), role: "result", source: 0, action });
        self.lay_out_results(ModelKind::Decision);
    }

    /// Adds an input, and gives its stream.
    pub fn add_input(&mut self, name: &str, fields: Vec<Field>, allowed: Vec<Allowed>) -> usize {
        let slots = fields.iter().map(|field| self.add_slot(field.clone())).collect();
        let stream = self.add_stream(name.to_owned(), slots);
        self.inputs.push(Input { fields, allowed, stream });
        stream
    }

    /// Adds a slot.
    pub fn add_slot(&mut self, field: Field) -> Slot {
        self.slots.push(field);
        self.slots.len() as Slot - 1
    }

    /// Adds a stream, and gives its position.
    pub fn add_stream(&mut self, name: String, slots: Arc<[Slot]>) -> usize {
        self.streams.push(Stream { name, slots, readers: Vec::new() });
        self.streams.len() - 1
    }

    /// Adds a step, as the last reader of its source.
    pub fn add_step(&mut self, step: Step) {
        self.streams[step.source].readers.push(self.steps.len());
        self.steps.push(step);
    }

    /// The table, if the graph is just one.
    pub fn only_table(&self) -> Option<&Arc<Lookup>> {
        (self.kind == ModelKind::Table).then(|| &self.tables[0])
    }

    /// The steps that errors name: those of a flow. Object files number them from 1, and the
    /// definitions after them.
    pub fn numbered_steps(&self) -> &[Step] {
        if self.kind == ModelKind::Flow { &self.steps } else { &[] }
    }

    /// The fields of a stream's events.
    pub fn fields(&self, stream: usize) -> impl ExactSizeIterator<Item = &Field> {
        self.streams[stream].slots.iter().map(|&slot| &self.slots[slot as usize])
    }

    /// Each join, by the slot of its record.
    pub fn joins(&self) -> HashMap<Slot, &Join> {
        let joins = self.steps.iter().filter_map(|step| match &step.action {
            Action::Join(join) => Some((join.record, join)),
            _ => None,
        });
        joins.collect()
    }

    /// Whether an answer may depend on the time.
    pub fn reads_clock(&self) -> bool {
        self.program.reads_clock() || self.tables.iter().any(|table| table.reads_clock())
    }

    /// For each stream, whether an event on the input at this position can get there.
    pub fn reachable(&self, input: usize) -> Vec<bool> {
        let mut is_reached = vec![false; self.streams.len()];
        is_reached[self.inputs[input].stream] = true;
        for (at, stream) in self.streams.iter().enumerate() {
            let steps = stream.readers.iter().map(|&reader| &self.steps[reader]);
            for port in steps.flat_map(|step| step.action.ports()) {
                is_reached[port] |= is_reached[at];
            }
        }
        is_reached
    }
}

impl Action {
    /// The streams that it leads to.
    pub fn ports(&self) -> Vec<usize> {
        match self {
            Action::Answer(_) | Action::Emit { .. } => Vec::new(),
            Action::Route { ports, .. } => ports.clone(),
            Action::Join(join) => vec![join.matched, join.unmatched],
            Action::Assign { next, .. } => vec![*next],
        }
    }

    /// The table that it looks the event up in.
    pub fn table(&self) -> Option<usize> {
        match *self {
            Action::Answer(table) | Action::Route { table, .. } => Some(table),
            Action::Join(Join { table, .. }) => Some(table),
            Action::Assign { .. } | Action::Emit { .. } => None,
        }
    }

    /// The expressions that it evaluates.
    pub fn formulas(&self) -> Option<&Formulas> {
        match self {
            Action::Assign { formulas, .. } | Action::Emit { formulas, .. } => Some(formulas),
            _ => None,
        }
    }
}

impl Formulas {
    /// All the expressions, in the order of their evaluation.
    pub fn all(&self) -> impl Iterator<Item = Expr> {
        self.shared.iter().chain(&self.values).copied()
    }
}
