//! `[[examples]]`: events with their expected results, in the model or in a table beside it.

mod example;
mod inline;
mod sheet;
mod terms;

use rowmatch_ir::{Field, Kind};
use serde_json::Value as Json;
use toml::de::DeValue;

pub(crate) use example::{Example, Expected, ExpectedValue, Member};
use terms::Terms;

use super::Model;
use super::document::{Document, Section};
use crate::diagnostic::{Diagnostic, Report, Severity, did_you_mean};
use crate::formats::text::quoted;

const WANTED: &str = "sections headed [[examples]], or the name of a CSV file";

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
            DeValue::String(_) if model.inputs().len() > 1 => {
                let message = "the flow has several inputs, so these examples need a section";
                let help = "write [[examples]] with the file as `table`, and its input as `stream`";
                document.error(Diagnostic::new(entry.span(), message).with_help(help.to_owned()));
            }
            DeValue::String(file) => {
                examples.extend(sheet::read(file, 0, &terms.notation, &terms, document));
            }
            DeValue::Table(table) => {
                let section = root.within("examples", table, entry.span());
                if table.contains_key("table") {
                    examples.extend(sheet::read_section(&section, &terms, document));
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
