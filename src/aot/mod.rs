//! Compiles a model ahead of time: an object file, and a C header or a Rust module that calls it.
//!
#![doc = include_str!("../../docs/ahead-of-time.md")]

mod actions;
mod build;
mod header;
mod module;
mod names;

use rowmatch_ir::{Field, Table};
pub use rowmatch_jit::Target;
use rowmatch_jit::{Export, Object};

pub use build::Build;
#[cfg(feature = "cli")]
pub(crate) use header::FIRST_LINE;

use crate::plan::{Indexing, plan};
use crate::rules::Period;
use crate::{CompileError, Engine, Model};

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
    /// For a rule table, the members that a result has after those of its row.
    computed: Option<Vec<Field>>,
    ports: Vec<String>,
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
        let (ruleset, rules) = (model.ruleset(), model.rule_table());
        let (unit, plan) = plan(ruleset, engine.indexing().unwrap_or(Indexing::None))?;
        let actions = rules.map(|rules| actions::plan(rules)).transpose()?;
        let rows: Option<Table> = match rules {
            Some(rules) => Some(actions::rows(rules)),
            None => model.ports().is_empty().then(|| ruleset.table.clone()),
        };
        let has_period = rules.is_some_and(|rules| rules.period != Period::default());
        let interface = Interface {
            prefix: names::c_prefix(name),
            input: ruleset.input.clone(),
            row: rows.as_ref().map(|rows| rows.fields.clone()),
            computed: actions.as_ref().map(|actions| actions.computed.clone()),
            ports: model.ports().to_vec(),
            reads_clock: has_period || ruleset.program.reads_clock(),
        };
        let (header, signature) = header::write(&interface);
        let export = Export {
            name: &interface.prefix,
            signature: &signature,
            unit: &unit,
            plan: &plan,
            rows: rows.as_ref(),
            actions: actions.as_ref(),
            reads_clock: interface.reads_clock,
        };
        let Object { bytes, needs_runtime } = Object::new(&export, target)?;
        Ok(Precompiled { object: bytes, header, needs_runtime, interface })
    }
}
