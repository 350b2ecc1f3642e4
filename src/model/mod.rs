//! Reads a model file into a typed graph. Each kind of table, and the flow, has its own file.

mod allowed;
mod blank;
mod builder;
mod bundle;
mod constants;
mod decision;
mod declarations;
mod document;
#[cfg(feature = "cli")]
mod draft;
mod empty_cells;
mod examples;
mod filter;
mod flow;
mod hash;
mod match_table;
mod reach;
mod review;
mod rule_table;
mod sources;
#[cfg(feature = "cli")]
mod survey;
mod table;
mod version;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use rowmatch_ir::graph::{Graph, ModelKind, Output};
use rowmatch_ir::rules::RuleTable;
use rowmatch_ir::{Field, Moment, Ruleset};
use toml::Spanned;

pub use builder::ModelBuilder;
pub use bundle::Bundle;
use declarations::Declarations;
#[cfg(feature = "serve")]
pub(crate) use document::parse_toml;
use document::{Document, Section};
#[cfg(feature = "cli")]
pub(crate) use examples::holds_json_lines;
pub(crate) use examples::{Example, Expected, ExpectedValue};
#[cfg(feature = "cli")]
pub(crate) use rule_table::band;
pub(crate) use sources::Sources;
#[cfg(feature = "cli")]
pub(crate) use survey::Survey;
pub(crate) use table::{InvalidCell, ModelTable};
pub(crate) use version::heading;
#[cfg(feature = "cli")]
pub(crate) use {
    blank::BlankRows, declarations::parse_timezone, draft::Draft, draft::FilterDraft,
    draft::RulesDraft, draft::RulesSource, match_table::HITS,
};

use crate::diagnostic::{Diagnostic, Report, Severity};

/// Why a model is invalid: every error that it has.
pub type ModelError = Report;

/// A table, a filter, a decision or a flow that has been read and typechecked.
#[derive(Clone, Debug)]
pub struct Model {
    graph: Arc<Graph>,
    /// The position of the input on which events arrive, unless there are several to choose from.
    input: Option<usize>,
    /// One for each of the graph's tables.
    tables: Vec<Arc<ModelTable>>,
    timezone: Tz,
    warnings: Report,
    files: Vec<PathBuf>,
    examples: Arc<Result<Vec<Example>, Report>>,
    /// What the formulas of a decision may refer to, beside its own names.
    sources: Option<Arc<Sources>>,
    hash: Arc<str>,
    keeps_trail: bool,
}

impl Model {
    /// Reads a model file and its tables.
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

    /// Starts a match table from rows in memory, which match where the SpEL `condition` is true.
    pub fn builder(condition: impl Into<String>) -> ModelBuilder {
        ModelBuilder::new(condition.into())
    }

    fn new(graph: Graph, tables: Vec<Arc<ModelTable>>, timezone: Tz) -> Model {
        let (input, examples) = ((graph.inputs.len() == 1).then_some(0), Arc::new(Ok(Vec::new())));
        let (graph, (warnings, files, sources, hash, keeps_trail)) =
            (Arc::new(graph), Default::default());
        Model {
            graph,
            input,
            tables,
            timezone,
            warnings,
            files,
            examples,
            sources,
            hash,
            keeps_trail,
        }
    }

    /// The model that is just `table`.
    pub(crate) fn of_table(table: Arc<ModelTable>) -> Model {
        let (graph, timezone) =
            (Graph::of_table(table.lookup.clone()), table.sources.declared.timezone);
        Model::new(graph, vec![table], timezone)
    }

    /// The same for a table that no model file describes.
    fn without_file(table: ModelTable, warnings: Report) -> Model {
        Model { hash: hash::of_table(&table), warnings, ..Model::of_table(table.into()) }
    }

    fn read(document: Document<'_>) -> Result<Model, ModelError> {
        let model = Model::read_with_invalid_cells(document)?;
        if model.warnings.count(Severity::Error) == 0 { Ok(model) } else { Err(model.warnings) }
    }

    /// A model whose tables may have invalid cells, which are then among its `warnings`.
    fn read_with_invalid_cells(mut document: Document<'_>) -> Result<Model, ModelError> {
        let root = document.parse();
        let loaded = root.as_ref().and_then(|root| read(&Section::root(root), &mut document));
        // Any other error has cost the model a part, such as a matrix or a list.
        let in_tables = |model: &Model| -> usize {
            model.tables().iter().map(|table| table.invalid_cells.len()).sum()
        };
        match loaded {
            Some(model) if document.report.count(Severity::Error) == in_tables(&model) => {
                Ok(Model { warnings: document.report, files: document.files, ..model })
            }
            _ => Err(document.report),
        }
    }

    /// A reader of Arrow record batches that hold this model's input.
    #[cfg(feature = "arrow")]
    pub fn arrow_reader(&self) -> crate::formats::arrow::ArrowReader {
        crate::formats::arrow::ArrowReader::new(self.input().to_vec(), self.timezone)
    }

    /// Whether it is one table, a decision or a flow.
    pub fn kind(&self) -> ModelKind {
        self.graph.kind
    }

    /// The fields of an event, in the order of their values. For a flow with several inputs, they
    /// are those of the [chosen](Bundle::on_input) one, or else of the first.
    pub fn input(&self) -> &[Field] {
        &self.graph.inputs[self.input.unwrap_or(0)].fields
    }

    /// The names of its inputs. Only a flow can have several, or another name than `input`.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &str> {
        self.graph.inputs.iter().map(|input| &*self.graph.streams[input.stream].name)
    }

    /// The same model for events on the input of this name, if it has one.
    pub fn on_input(&self, name: &str) -> Option<Model> {
        Some(Model { input: Some(self.inputs().position(|known| known == name)?), ..self.clone() })
    }

    /// The position of the input on which events arrive, or why that is not known.
    pub(crate) fn chosen_input(&self) -> Result<usize, String> {
        self.input.ok_or_else(|| format!("the flow has several inputs; {}", self.how_to_choose()))
    }

    fn how_to_choose(&self) -> String {
        let names = Vec::from_iter(self.inputs()).join(", ");
        format!(
            "--stream, or `stream` in a library, must name the input that the events arrive on: {names}"
        )
    }

    /// The fields of a result, as [`Matcher::output`](crate::Matcher::output) gives them.
    pub fn output(&self) -> Vec<Field> {
        self.graph.results.table.fields.clone()
    }

    /// The outputs of a flow, in the order of their numbers. Any other model has none.
    pub fn outputs(&self) -> &[Output] {
        &self.graph.outputs
    }

    /// The table or filter of a decision or a flow that has this name, as a model of its own.
    pub fn step(&self, name: &str) -> Option<Model> {
        let table = self.tables.iter().find(|table| table.lookup.name == name);
        let table = table.filter(|_| self.only_table().is_none())?.clone();
        Some(Model { hash: self.hash.clone(), ..Model::of_table(table) })
    }

    /// The rule table, if the model is one.
    #[doc(hidden)]
    pub fn rule_table(&self) -> Option<&Arc<RuleTable>> {
        self.graph.only_table()?.rules()
    }

    /// The names of a filter's ports, which by default are their numbers. Any other model has none.
    pub fn ports(&self) -> &[String] {
        self.graph.only_table().map_or(&[], |table| table.ports())
    }

    /// The typed rows and condition, if the model is one table or filter.
    #[doc(hidden)]
    pub fn ruleset(&self) -> Option<&Arc<Ruleset>> {
        self.only_table().map(|table| table.ruleset())
    }

    /// The typed graph.
    pub(crate) fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    /// Its tables and filters, in the order of the graph's.
    pub(crate) fn tables(&self) -> &[Arc<ModelTable>] {
        &self.tables
    }

    /// The dialect and the declarations of a decision's formulas.
    pub(crate) fn sources(&self) -> Option<&Sources> {
        self.sources.as_deref()
    }

    /// The table or filter, if the model is just one.
    pub(crate) fn only_table(&self) -> Option<&Arc<ModelTable>> {
        self.graph.only_table().and(self.tables.first())
    }

    /// The time nearest to `time` at which its tables apply.
    pub(crate) fn nearest_time(&self, time: DateTime<Utc>) -> Moment {
        self.tables.iter().fold(time.into(), |time, table| table.lookup.period().nearest(time))
    }

    /// The zone of times that have no offset.
    pub fn timezone(&self) -> Tz {
        self.timezone
    }

    /// What is probably a mistake, although the model is valid.
    pub fn warnings(&self) -> &Report {
        &self.warnings
    }

    /// Looks for rows of match tables that make events fail (errors) or cannot match any
    /// (warnings), which takes a pass over each table.
    pub fn review(&self) -> Report {
        review::review(self.tables())
    }

    /// A SHA-256 of the content of the model file and of its tables, as 64 hexadecimal digits. It is
    /// the same on any machine and in any folder.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// The same model, whose answers then have a [trail](crate::Decision::trail).
    #[must_use]
    pub fn with_trail(self) -> Model {
        Model { keeps_trail: true, ..self }
    }

    pub(crate) fn keeps_trail(&self) -> bool {
        self.keeps_trail
    }

    /// The files that the model was read from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The examples, unless one of them has a mistake.
    pub(crate) fn examples(&self) -> Result<&[Example], Report> {
        self.examples.as_deref().map_err(Report::clone)
    }
}

/// The keys that every kind of model may have.
const COMMON_KEYS: [&str; 5] = ["format", "timezone", "input", "constants", "schemas"];

fn read(root: &Section<'_>, document: &mut Document<'_>) -> Option<Model> {
    let read_kind = match (flow::is_flow(root), decision::is_decision(root)) {
        (true, _) => flow::read,
        (false, true) => decision::read,
        (false, false) => read_one_table,
    };
    let mut model = read_kind(root, document)?;
    if let Some(name) = document.input {
        let problem = || format!("the model has no input `{name}`; {}", model.how_to_choose());
        let chosen = model.on_input(name).ok_or_else(problem);
        model = chosen.map_err(|why| document.error(Diagnostic::new(0..0, why))).ok()?;
    }
    // A file of examples is no part of the rules, so the hash comes before it is read.
    let (hash, keeps_trail) = (document.hash(), document.keeps_trail);
    let examples = Arc::new(examples::read(root, &model, document));
    Some(Model { examples, hash, keeps_trail, ..model })
}

fn read_one_table(root: &Section<'_>, document: &mut Document<'_>) -> Option<Model> {
    root.allow(&[&COMMON_KEYS[..], &["examples"], &table::KINDS].concat(), document);
    let declared = Declarations::read(root, document);
    root.require("input", "[input]\nage = \"int\"", document);
    let input = root.section("input", document)?;
    let (input, allowed) = allowed::input(&input, declared.timezone, document);
    let declared = Declarations { input, allowed, ..declared };
    document.trace(|trace| trace.inputs.push(("input".to_owned(), declared.clone())));
    let kinds =
        Vec::from_iter(table::KINDS.into_iter().filter(|&kind| root.table.contains_key(kind)));
    let [kind] = kinds[..] else {
        let span = kinds.last().and_then(|&kind| root.table.get(kind)).map(Spanned::span);
        let message = format!(
            "the model needs exactly one of [{}], or else [result] or [outputs]",
            table::KINDS.join("], [")
        );
        document.error(Diagnostic::new(span.unwrap_or_default(), message));
        return None;
    };
    let table = ModelTable::read(kind, None, &root.section(kind, document)?, declared, document)?;
    Some(Model::of_table(table.into()))
}
