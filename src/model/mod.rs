//! The model: typed input, and the rules that judge it. Each kind of rule has its own file.

mod blank;
mod builder;
mod constants;
mod document;
mod filter;
mod match_table;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono_tz::Tz;
use rowmatch_ir::{Constant, Field, Kind, Ruleset};

pub use builder::ModelBuilder;
use document::{Document, Section};

use crate::check::Scope;
use crate::diagnostic::{Diagnostic, Report, Severity, did_you_mean};
use crate::{CompileError, Engine, Matcher};

/// Why a model is invalid: every error that it has.
pub type ModelError = Report;

/// Rules that have been read and typechecked.
#[derive(Clone, Debug)]
pub struct Model {
    ruleset: Arc<Ruleset>,
    ports: Vec<String>,
    timezone: Tz,
    warnings: Report,
    files: Vec<PathBuf>,
}

/// What a model declares for every kind of rule.
#[derive(Default)]
struct Declarations {
    input: Vec<Field>,
    constants: Vec<(String, Kind, Constant)>,
    timezone: Tz,
}

impl Declarations {
    fn scope<'a>(&'a self, columns: Option<&'a [Field]>) -> Scope<'a> {
        let mut scope = Scope::new(&self.input);
        (scope.columns, scope.constants, scope.timezone) =
            (columns, &self.constants, self.timezone);
        scope
    }
}

impl Model {
    /// Reads a model file and its table.
    pub fn load(path: impl AsRef<Path>) -> Result<Model, ModelError> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(|error| {
            let mut report = Report::default();
            report.error(&path.display().to_string(), format!("cannot read the model: {error}"));
            report
        })?;
        Model::parse(&text, path)
    }

    /// Reads a model from `text`, as if that were the content of the file at `path`.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Model, ModelError> {
        let mut document = Document::new(path.as_ref(), text);
        let root = document.parse();
        let loaded = root.as_ref().and_then(|root| read(&Section::root(root), &mut document));
        match loaded {
            Some((ruleset, ports, timezone)) if document.report.count(Severity::Error) == 0 => {
                Ok(Model {
                    ruleset: Arc::new(ruleset),
                    ports,
                    timezone,
                    warnings: document.report,
                    files: document.files,
                })
            }
            _ => Err(document.report),
        }
    }

    /// Starts a match table from rows in memory, which match where the SpEL `condition` is true.
    pub fn builder(condition: impl Into<String>) -> ModelBuilder {
        ModelBuilder::new(condition.into())
    }

    /// Compiles the rules to native code.
    pub fn compile(&self) -> Result<Matcher, CompileError> {
        Matcher::new(self.ruleset.clone(), Engine::Compiled)
    }

    /// The typed rules.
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

    /// The files that the model was read from.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }
}

fn read(root: &Section<'_>, document: &mut Document<'_>) -> Option<(Ruleset, Vec<String>, Tz)> {
    root.allow(&["timezone", "input", "constants", "match", "filter"], document);
    let timezone = root.text("timezone", document).and_then(|name| {
        let zone = parse_timezone(name.value);
        zone.map_err(|problem| document.error_inside(&name, problem)).ok()
    });
    let timezone = timezone.unwrap_or_default();
    let input = root.section("input", document).map(|input| input.fields(document));
    let constants = root.section("constants", document);
    let constants = constants.map(|section| constants::read(&section, timezone, document));
    root.require("input", "[input]\nage = \"int\"", document);
    let declared =
        Declarations { input: input?, constants: constants.unwrap_or_default(), timezone };
    if root.table.contains_key("filter") && !root.table.contains_key("match") {
        let (ruleset, ports) =
            filter::read(&root.section("filter", document)?, declared, document)?;
        return Some((ruleset, ports, timezone));
    }
    root.require("match", "[match]\ntable = \"offers.csv\"\nwhen = \"...\"", document);
    let ruleset = match_table::read(&root.section("match", document)?, declared, document)?;
    Some((ruleset, Vec::new(), timezone))
}

/// Reads the IANA name of a time zone.
pub(crate) fn parse_timezone(name: &str) -> Result<Tz, Diagnostic> {
    name.parse().map_err(|_| {
        let help = did_you_mean(name, chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name()));
        Diagnostic::new(0..name.len(), format!("there is no time zone `{name}`"))
            .with_help(help.unwrap_or_else(|| "name one such as `Europe/Warsaw`".into()))
    })
}
