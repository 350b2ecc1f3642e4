//! The model: typed input, and the rules that judge it. Each kind of rule has its own file.

mod allowed;
mod blank;
mod builder;
mod bundle;
mod constants;
mod declarations;
mod document;
#[cfg(feature = "cli")]
mod draft;
mod examples;
mod filter;
mod flow;
mod match_table;
mod prospect;
mod review;
mod rows;
mod rule_table;
mod sources;
#[cfg(feature = "editor")]
mod survey;
mod version;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use rowmatch_ir::{Field, Ruleset, Table};
use toml::Spanned;

pub use builder::ModelBuilder;
pub use bundle::Bundle;
use declarations::Declarations;
use document::{Document, Section};
pub(crate) use review::{PlacedTable, review};
#[cfg(feature = "cli")]
pub(crate) use {
    blank::BlankRows, declarations::parse_timezone, draft::Draft, draft::FilterDraft,
    match_table::HITS,
};
#[cfg(feature = "editor")]
pub(crate) use {rule_table::columns, survey::Survey};

use sources::Sources;
pub(crate) use version::heading;

use crate::diagnostic::{Diagnostic, Report, Severity};
use crate::examples::Example;
use crate::rules::RuleTable;
use crate::{CompileError, Engine, Matcher};

/// The sections that hold rules, of which a model has one.
const KINDS: [&str; 3] = ["match", "rules", "filter"];

/// Why a model is invalid: every error that it has.
pub type ModelError = Report;

/// Rules that have been read and typechecked.
#[derive(Clone, Debug)]
pub struct Model {
    ruleset: Arc<Ruleset>,
    ports: Vec<String>,
    rules: Option<Arc<RuleTable>>,
    timezone: Tz,
    warnings: Report,
    files: Vec<PathBuf>,
    tables: Vec<PlacedTable>,
    sources: Arc<Sources>,
    examples: Arc<Result<Vec<Example>, Report>>,
}

impl Model {
    /// Reads a model file and its table.
    pub fn load(path: impl AsRef<Path>) -> Result<Model, ModelError> {
        Bundle::open(path)?.load()
    }

    /// [`load`](Model::load), for a table that may have expired since `time`. To decide events as
    /// of that time, also call [`Scratch::set_as_of`](crate::Scratch::set_as_of).
    pub fn load_as_of(path: impl AsRef<Path>, time: DateTime<Utc>) -> Result<Model, ModelError> {
        Bundle::open(path)?.load_as_of(time)
    }

    /// Reads a model from `text`, as if that were the content of the file at `path`.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Model, ModelError> {
        Bundle::new(path.as_ref(), text).with_disk().load()
    }

    /// A match table that comes from no file.
    fn new(ruleset: Arc<Ruleset>, sources: Sources) -> Model {
        let (ports, rules, warnings, files, tables) = Default::default();
        let (timezone, examples) = (sources.declared.timezone, Arc::new(Ok(Vec::new())));
        let sources = Arc::new(sources);
        Model { ruleset, ports, rules, timezone, warnings, files, tables, sources, examples }
    }

    fn read(document: Document<'_>) -> Result<Model, ModelError> {
        let model = Model::read_with_invalid_cells(document)?;
        if model.warnings.count(Severity::Error) == 0 { Ok(model) } else { Err(model.warnings) }
    }

    /// A model whose table may have invalid cells, which are then among its `warnings`.
    fn read_with_invalid_cells(mut document: Document<'_>) -> Result<Model, ModelError> {
        let root = document.parse();
        let loaded = root.as_ref().and_then(|root| read(&Section::root(root), &mut document));
        match loaded {
            Some(model) if document.report.errors_outside_cells() == 0 => Ok(Model {
                warnings: document.report,
                files: document.files,
                tables: document.tables,
                ..model
            }),
            _ => Err(document.report),
        }
    }

    /// Starts a match table from rows in memory, which match where the SpEL `condition` is true.
    pub fn builder(condition: impl Into<String>) -> ModelBuilder {
        ModelBuilder::new(condition.into())
    }

    /// Compiles the rules to native code.
    pub fn compile(&self) -> Result<Matcher, CompileError> {
        self.compile_with(Engine::Compiled)
    }

    /// Compiles the rules for a chosen engine, such as the interpreter.
    pub fn compile_with(&self, engine: Engine) -> Result<Matcher, CompileError> {
        Matcher::of_model(self, engine)
    }

    /// A reader of Arrow record batches that hold this model's input.
    #[cfg(feature = "arrow")]
    pub fn arrow_reader(&self) -> crate::ArrowReader {
        crate::ArrowReader::new(self.ruleset.input.clone(), self.timezone)
    }

    /// The fields of an event, in the order of their values.
    pub fn input(&self) -> &[Field] {
        &self.ruleset.input
    }

    /// The fields of a result, as [`Matcher::output`] gives them.
    pub fn output(&self) -> Vec<Field> {
        self.results().fields
    }

    /// What [`Matcher::table`] gives.
    pub(crate) fn results(&self) -> Table {
        match &self.rules {
            Some(rules) => rules.results.clone(),
            None if self.ports.is_empty() => self.ruleset.table.clone(),
            None => filter::port_table(&self.ports),
        }
    }

    /// The rule table, if the model is one.
    pub fn rule_table(&self) -> Option<&Arc<RuleTable>> {
        self.rules.as_ref()
    }

    /// The typed rules.
    #[doc(hidden)]
    pub fn ruleset(&self) -> &Arc<Ruleset> {
        &self.ruleset
    }

    /// The names of a filter's ports, which by default are their numbers. A table has none.
    pub fn ports(&self) -> &[String] {
        &self.ports
    }

    /// The zone of times that have no offset.
    pub fn timezone(&self) -> Tz {
        self.timezone
    }

    /// What is probably a mistake, although the model is valid.
    pub fn warnings(&self) -> &Report {
        &self.warnings
    }

    /// Looks for rows of a match table that make events fail (errors) or cannot match any
    /// (warnings), which takes a pass over the table.
    pub fn review(&self) -> Report {
        review(&self.tables)
    }

    /// The files that the model was read from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The examples, unless one of them has a mistake.
    pub(crate) fn examples(&self) -> Result<&[Example], Report> {
        self.examples.as_deref().map_err(Report::clone)
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.sources
    }

    /// The number that a spreadsheet shows for a row, counted from 0. A port has none.
    pub(crate) fn sheet_row(&self, row: usize) -> Option<u32> {
        let of_rule = self.rules.as_ref().map(|table| table.rules[row].sheet_row);
        of_rule.or_else(|| Some(self.tables.first()?.row_numbers[row]))
    }
}

fn read(root: &Section<'_>, document: &mut Document<'_>) -> Option<Model> {
    if flow::is_flow(root) {
        let problem =
            Diagnostic::new(0..0, "this is a flow, but one table or filter is needed here");
        document.error(
            problem.with_help("a flow is for `run`, `check`, `plan` and `Flow::load`".to_owned()),
        );
        return None;
    }
    root.allow(
        &[&["format", "timezone", "input", "constants", "schemas", "examples"][..], &KINDS]
            .concat(),
        document,
    );
    let declared = Declarations::read(root, document);
    root.require("input", "[input]\nage = \"int\"", document);
    let input = root.section("input", document)?;
    let (input, allowed) = allowed::input(&input, declared.timezone, document);
    let declared = Declarations { input, allowed, ..declared };
    document.trace(|trace| trace.inputs.push(("input".to_owned(), declared.clone())));
    let kinds: Vec<&str> =
        KINDS.into_iter().filter(|&kind| root.table.contains_key(kind)).collect();
    let [kind] = kinds[..] else {
        let span = kinds.last().and_then(|&kind| root.table.get(kind)).map(Spanned::span);
        let message = format!("the model needs exactly one of [{}]", KINDS.join("], ["));
        document.error(Diagnostic::new(span.unwrap_or_default(), message));
        return None;
    };
    let (section, mut ports, mut rules) = (root.section(kind, document)?, Vec::new(), None);
    let sources = Sources::read(kind, &section, declared.clone());
    let ruleset = match kind {
        "match" => match_table::read(&section, declared, document)?,
        "rules" => {
            let table = rule_table::read(&section, &declared, document)?;
            rules.insert(Arc::new(table)).ruleset.clone()
        }
        _ => {
            let ruleset;
            (ruleset, ports) = filter::read(&section, declared, document)?;
            Arc::new(ruleset)
        }
    };
    let model = Model { ports, rules, ..Model::new(ruleset, sources) };
    Some(Model { examples: Arc::new(examples::read(root, &model, document)), ..model })
}

/// Either kind of model file.
#[cfg(feature = "editor")]
pub(crate) enum Loaded {
    Rules(Model),
    Flow(crate::Flow),
}

#[cfg(feature = "cli")]
impl Loaded {
    pub(crate) fn load(bundle: &mut Bundle, now: document::Now<'_>) -> Result<Loaded, ModelError> {
        let root = bundle.document(now).parse();
        match root.is_some_and(|root| flow::is_flow(&Section::root(&root))) {
            true => crate::Flow::read(bundle.document(now)).map(Loaded::Flow),
            false => Model::read(bundle.document(now)).map(Loaded::Rules),
        }
    }

    pub(crate) fn timezone(&self) -> Tz {
        match self {
            Loaded::Rules(model) => model.timezone(),
            Loaded::Flow(flow) => flow.timezone(),
        }
    }
}
