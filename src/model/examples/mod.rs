//! `[[examples]]`: events with their expected results, in the model or in a table beside it.

mod example;
mod inline;
mod lines;
mod sheet;
mod terms;

use std::path::Path;
use std::sync::Arc;

use rowmatch_ir::{Field, Kind};
use serde_json::Value as Json;
use toml::de::DeValue;

pub(crate) use example::{Example, Expected, ExpectedValue, Member};
pub(crate) use lines::holds_json_lines;
use terms::Terms;

use super::document::{Document, Section};
use super::{Bundle, Model, ModelError};
use crate::diagnostic::{Diagnostic, Place, Report, Severity, did_you_mean};
use crate::formats::Notation;
use crate::formats::text::quoted;

const WANTED: &str = "sections headed [[examples]], or the name of a file of examples";

/// The examples, or their mistakes. Those do not stop the rules from running.
pub fn read(
    root: &Section<'_>,
    model: &Model,
    document: &mut Document<'_>,
) -> Result<Vec<Example>, Report> {
    let Some(written) = root.table.get("examples") else { return Ok(Vec::new()) };
    let of_rules = std::mem::take(&mut document.report);
    let (terms, place) = (Terms::of(model), document.places());
    let entries =
        written.get_ref().as_array().map_or(std::slice::from_ref(written), |all| &all[..]);
    let mut examples = Vec::new();
    for entry in entries {
        match entry.get_ref() {
            DeValue::String(file)
                if model.inputs().len() > 1 && !holds_json_lines(Path::new(&**file)) =>
            {
                let message = "the flow has several inputs, so these examples need a section";
                let help = "write [[examples]] with the file as `table`, and its input as `stream`";
                document.error(Diagnostic::new(entry.span(), message).with_help(help.to_owned()));
            }
            DeValue::String(file) => {
                let input = (model.inputs().len() == 1).then_some(0);
                examples.extend(read_file(file, input, &terms.notation, &terms, document));
            }
            DeValue::Table(table) => {
                let section = root.within("examples", table, entry.span());
                if table.contains_key("table") {
                    examples.extend(read_section(&section, &terms, document));
                } else {
                    let place = place(entry.span().start);
                    examples.extend(inline::read(&section, place, &terms, document));
                }
            }
            _ => document
                .error(Diagnostic::new(entry.span(), format!("`examples` must be {WANTED}"))),
        }
    }
    let problems = std::mem::replace(&mut document.report, of_rules);
    if problems.count(Severity::Error) == 0 { Ok(examples) } else { Err(problems) }
}

impl Model {
    /// The same model with the examples of a file in place of its own: a table, or JSON Lines if
    /// its name ends in `.jsonl`.
    pub fn with_examples(&self, path: impl AsRef<Path>) -> Result<Model, ModelError> {
        let (terms, mut bundle) = (Terms::of(self), Bundle::new("", "").with_disk());
        let mut document = bundle.document(&|_| chrono::Utc::now());
        let (file, input) = (path.as_ref().to_string_lossy(), self.chosen_input().ok());
        let examples = read_file(&file, input, &terms.notation, &terms, &mut document);
        if document.report.count(Severity::Error) > 0 {
            return Err(document.report);
        }
        let files = [&self.files[..], &[path.as_ref().to_owned()]].concat();
        Ok(Model { examples: Arc::new(Ok(examples)), files, ..self.clone() })
    }
}

/// The examples of a section that names a file, and says how it is written.
fn read_section(
    section: &Section<'_>,
    terms: &Terms<'_>,
    document: &mut Document<'_>,
) -> Vec<Example> {
    let keys = ["table"].into_iter().chain(Notation::SETTINGS).chain(terms.stream_key());
    section.allow(&Vec::from_iter(keys), document);
    let notation = section.notation(terms.notation.timezone, document);
    let found = section.text("table", document).zip(terms.input(section, document));
    found
        .map(|(file, input)| read_file(file.value, Some(input), &notation, terms, document))
        .unwrap_or_default()
}

/// The examples of a file, which arrive on the input at this position if that is known.
fn read_file(
    file: &str,
    input: Option<usize>,
    notation: &Notation,
    terms: &Terms<'_>,
    document: &mut Document<'_>,
) -> Vec<Example> {
    if holds_json_lines(Path::new(file)) {
        return lines::read(file, input, notation, terms, document);
    }
    let input = terms.input_named(None, input).map_err(|why| document.report.error(file, why));
    input.map(|input| sheet::read(file, input, notation, terms, document)).unwrap_or_default()
}

/// The examples of the file `origin` that have no mistake. The others are reported.
fn gather(
    outcomes: impl Iterator<Item = Result<Example, (Place, String)>>,
    origin: &str,
    report: &mut Report,
) -> Vec<Example> {
    let (mut examples, mut mistakes, most_listed) = (Vec::new(), 0, report.most_listed());
    for outcome in outcomes {
        match outcome {
            Ok(example) => examples.push(example),
            Err((place, why)) => {
                mistakes += 1;
                if mistakes <= most_listed {
                    report.error(place, why);
                }
            }
        }
    }
    if mistakes > most_listed {
        report.error(origin, format!("and {} more rows with mistakes", mistakes - most_listed));
    } else if mistakes == 0 && examples.is_empty() {
        report.error(origin, "the table has no examples");
    }
    examples
}

/// Fails on a member of `json`, at any depth, that `kind` has no field for. Reading ignores those.
fn check_members(json: &str, kind: &Kind) -> Result<(), String> {
    fn check(json: &Json, kind: &Kind) -> Result<(), String> {
        match (json, kind) {
            (Json::Array(items), Kind::List(element)) => {
                items.iter().try_for_each(|item| check(item, &element.kind))
            }
            (Json::Object(members), Kind::Record(fields)) => {
                members.iter().try_for_each(|(key, value)| {
                    check(value, &fields[position_of(key, fields, "field")?].ty.kind)
                })
            }
            _ => Ok(()),
        }
    }
    match kind {
        Kind::List(_) | Kind::Record(_) => json.parse().map_or(Ok(()), |json| check(&json, kind)),
        _ => Ok(()),
    }
}

/// `role` is what the fields are called in a message.
fn position_of(name: &str, fields: &[Field], role: &str) -> Result<usize, String> {
    fields.iter().position(|field| field.name == name).ok_or_else(|| {
        let names: Vec<&str> = fields.iter().map(|field| &*field.name).collect();
        format!("there is no {role} {}; {}", quoted(name), suggestion(name, &names))
    })
}

fn suggestion(name: &str, known: &[&str]) -> String {
    did_you_mean(name, known.iter().copied())
        .unwrap_or_else(|| format!("the choices are `{}`", known.join("`, `")))
}
