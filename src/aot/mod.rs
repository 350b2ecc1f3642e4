//! Compiles a model ahead of time: an object file, and a C header or a Rust module that calls it.
//!
#![doc = include_str!("../../docs/ahead-of-time.md")]

mod build;
mod header;
mod module;
mod names;

use rowmatch_ir::graph::{Results, TableKind};
use rowmatch_ir::{Column, Field, Kind, Table};
pub use rowmatch_jit::Target;
use rowmatch_jit::{Export, Object};

pub use build::Build;
#[cfg(feature = "cli")]
pub(crate) use header::FIRST_LINE;

use crate::matcher::{CompileError, Engine};
use crate::model::Model;
use crate::plan::{Indexing, plan};

/// A model as an object file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Precompiled {
    /// The object file.
    pub object: Vec<u8>,
    /// The C header that declares its types and functions.
    pub header: String,
    /// Whether the rules use a run-time function, so that a C program must link `librowmatch`.
    pub needs_runtime: bool,
    interface: Interface,
}

/// What a program sees of an object file.
#[derive(Debug)]
struct Interface {
    /// What every symbol begins with.
    prefix: String,
    input: Vec<Field>,
    /// The members of a row. A filter has no rows.
    row: Option<Vec<Field>>,
    /// For a rule table or a flow, the members that a result has after those of its row.
    computed: Option<Vec<Field>>,
    ports: Vec<String>,
    /// The names of a flow's outputs and of its steps, in the order of their numbers.
    outputs: Vec<String>,
    steps: Vec<String>,
    /// The names of the tables, if answers have a trail.
    trail: Option<Vec<String>>,
    reads_clock: bool,
}

impl Precompiled {
    /// Compiles `model` for `target`. Its symbols begin with `name`, spelt as C allows.
    pub fn new(model: &Model, name: &str, target: &Target) -> Result<Precompiled, CompileError> {
        Precompiled::with_engine(model, name, target, Engine::Compiled)
    }

    /// Compiles with the indexes of another engine, to test that they change no answer.
    #[doc(hidden)]
    pub fn with_engine(
        model: &Model,
        name: &str,
        target: &Target,
        engine: Engine,
    ) -> Result<Precompiled, CompileError> {
        let (graph, input) = (model.graph(), model.compiled_input()?);
        let mut plan = plan(graph, input, engine.indexing().unwrap_or(Indexing::None))?;
        plan.keeps_trail = model.keeps_trail() && graph.only_table().is_none();
        let (results, table) = (&graph.results, graph.only_table());
        let (rows, has_results) = match table.map(|table| &table.kind) {
            Some(TableKind::Match) => (Some(results.table.clone()), false),
            Some(TableKind::Filter(_)) => (None, false),
            Some(TableKind::Rules(_)) => (Some(constants(results, Some("rule_id"))), true),
            None => (Some(constants(results, None)), true),
        };
        let computed = results.computed.iter().map(|&at| results.table.fields[at].clone());
        let steps = graph.numbered_steps().iter().map(|it| &it.name);
        let interface = Interface {
            prefix: names::c_prefix(name),
            input: model.input().to_vec(),
            row: rows.as_ref().map(|rows| rows.fields.clone()),
            computed: has_results.then(|| computed.collect()),
            ports: model.ports().to_vec(),
            outputs: model.outputs().iter().map(|output| output.name.clone()).collect(),
            steps: steps.chain(graph.definitions.iter().map(|it| &it.name)).cloned().collect(),
            trail: plan
                .keeps_trail
                .then(|| graph.tables.iter().map(|it| it.name.clone()).collect()),
            reads_clock: graph.reads_clock(),
        };
        let (header, signature) = header::write(&interface);
        let export = Export {
            name: &interface.prefix,
            signature: &signature,
            hash: model.hash(),
            plan: &plan,
            rows: rows.as_ref(),
            computed: interface.computed.as_deref(),
            reads_clock: interface.reads_clock,
        };
        let Object { bytes, needs_runtime } = Object::new(&export, target)?;
        Ok(Precompiled { object: bytes, header, needs_runtime, interface })
    }
}

/// The fields of `results` that are not computed, after one for the id of each row if that is named.
fn constants(results: &Results, id: Option<&str>) -> Table {
    let Table { fields, columns, rows } = &results.table;
    let mut table = Table { rows: *rows, ..Table::default() };
    if let Some(mut name) = id.map(str::to_owned) {
        while fields.iter().any(|field| field.name == name) {
            name.push('_');
        }
        table.fields.push(Field::new(name, Kind::Long.or_null()));
        table.columns.push(Column::of((1..=*rows as u32).map(|row| results.id(row).into())));
    }
    for at in (0..fields.len()).filter(|at| results.computed.binary_search(at).is_err()) {
        table.fields.push(fields[at].clone());
        table.columns.push(columns[at].clone());
    }
    table
}
