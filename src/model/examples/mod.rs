//! `[[examples]]`: events with their expected results, in the model or in a table beside it.

mod inline;
mod sheet;

use hashbrown::HashSet;
use rowmatch_ir::{Field, Kind};
use serde_json::Value as Json;
use toml::de::DeValue;

use super::Model;
use super::document::{Document, Section};
use crate::diagnostic::{Diagnostic, Report, Severity, did_you_mean};
use crate::examples::Example;
use crate::formats::Notation;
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
            DeValue::String(file) => {
                examples.extend(sheet::read(file, &terms.notation, &terms, document));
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

/// What an example of one model can name.
struct Terms<'m> {
    model: &'m Model,
    input: &'m [Field],
    output: &'m [Field],
    /// `rows`, `rules` or `port`.
    ids_key: &'static str,
    ids: HashSet<i64>,
    notation: Notation,
}

impl<'m> Terms<'m> {
    fn of(model: &'m Model) -> Terms<'m> {
        let ruleset = model.ruleset();
        let (ids_key, output) = match (model.rule_table(), model.ports()) {
            (Some(table), _) => ("rules", table.output()),
            (None, []) => ("rows", &ruleset.table.fields[..]),
            (None, _) => ("port", &[][..]),
        };
        let ids = model.rule_table().into_iter().flat_map(|table| table.rules()).map(|it| it.id);
        let notation = Notation { timezone: model.timezone(), ..Notation::default() };
        Terms { model, input: &ruleset.input, output, ids_key, ids: ids.collect(), notation }
    }

    /// The rows, rules or port that `words` name.
    fn ids(&self, words: &[&str]) -> Result<Vec<i64>, String> {
        let (ports, rules) = (self.model.ports(), self.model.rule_table());
        let port = |word: &str| ports.iter().position(|name| name.eq_ignore_ascii_case(word));
        match words {
            [word] if port(word).is_some() => {}
            [word] if word.eq_ignore_ascii_case("none") => return Ok(Vec::new()),
            [word] if word.eq_ignore_ascii_case("default") => {
                let has_default = rules.is_some_and(|table| table.has_default());
                return has_default
                    .then(Vec::new)
                    .ok_or("the model has no default; write `none`".into());
            }
            _ => {}
        }
        let exists = |id: &i64| match rules {
            Some(_) => self.ids.contains(id),
            None => (1..=self.model.ruleset().table.rows as i64).contains(id),
        };
        let id = |&word: &&str| {
            // A spreadsheet may write a whole number with a point.
            let number = word.strip_suffix(".0").unwrap_or(word).parse().ok().filter(exists);
            port(word).map(|at| at as i64 + 1).or(number).ok_or_else(|| self.unknown_id(word))
        };
        words.iter().map(id).collect()
    }

    fn unknown_id(&self, word: &str) -> String {
        let (model, rows) = (self.model, self.model.ruleset().table.rows);
        let help = match (model.rule_table(), model.ports()) {
            (Some(_), _) => "write the id of an enabled rule, or `none`".into(),
            (None, []) => {
                format!("write a number from 1, the row below the header, to {rows}, or `none`")
            }
            (None, ports) => did_you_mean(word, ports.iter().map(String::as_str))
                .unwrap_or_else(|| "write a port's name or number, or `none`".into()),
        };
        format!("there is no {} {}; {help}", model.noun(), quoted(word))
    }

    /// Refuses what could pass whatever the rules do, or could never pass.
    fn validate(&self, example: Example) -> Result<Example, String> {
        let Example { event, expected, .. } = &example;
        let has_answer = expected.ids.is_some() || expected.results.is_some();
        let output = if self.output.is_empty() { "" } else { ", output values" };
        match &expected.error {
            None if !has_answer => Err(format!(
                "the example expects nothing; give its {}{output} or error",
                self.ids_key
            )),
            None if let Err(why) = event => Err(why.clone()),
            Some(_) if has_answer => Err("the example expects both an error and a result".into()),
            Some(text) if text.trim().is_empty() => {
                Err("the expected error is empty; give a part of its message".into())
            }
            _ => Ok(example),
        }
    }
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
