//! The decision tables of a Nussknacker scenario export.

mod table;

use std::collections::BTreeMap;

use chrono_tz::Tz;
use rowmatch_grammar::MAX_NESTING;
use rowmatch_ir::Field;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::{Imported, to_check, types};
use crate::check::{self, Inference, Scope};
use crate::diagnostic::Report;
use crate::formats::text::{printable, quoted};
use table::Table;

/// The names of the component's parameters, since version 1.15 and before it.
const TABLE: [&str; 2] = ["Decision Table", "Basic Decision Table"];
const CONDITION: [&str; 2] = ["Match condition", "Expression"];

/// A model for each decision table of a scenario, whose JSON is the content of `origin`.
///
/// `sample` is what sample events showed, and `timezone` that of the
/// Nussknacker installation, if it is known.
pub fn nussknacker(
    origin: &str,
    json: &str,
    sample: &[Field],
    timezone: Option<Tz>,
) -> Result<Vec<Imported>, Report> {
    let mut report = Report::default();
    let mut nodes = Vec::new();
    let scenario = serde_json::from_str::<&RawValue>(json).map_err(|error| error.to_string());
    match scenario.and_then(|scenario| find_tables(scenario.get(), 0, &mut nodes)) {
        Err(why) => {
            report.error(origin, format!("this is not the JSON of a scenario export: {why}"))
        }
        Ok(()) if nodes.is_empty() => {
            report.error(origin, "this scenario has no `decision-table` component")
        }
        Ok(()) => {}
    }
    let mut models = Vec::new();
    for (number, node) in (1..).zip(&nodes) {
        let title = printable(node["id"].as_str().unwrap_or("decision table").chars());
        let place = format!("{origin}, node {}", quoted(&title));
        let table = parameter(node, TABLE, &place, &mut report)
            .and_then(|json| Table::read(json, &place, &mut report));
        let condition = parameter(node, CONDITION, &place, &mut report);
        if let Some((table, condition)) = table.zip(condition) {
            models.push(model(title, number, table, condition.trim(), sample, timezone));
        }
    }
    if report.is_empty() { Ok(models) } else { Err(report) }
}

/// Nodes nest in the branches of filters, switches, splits and fragments, perhaps more deeply than
/// `serde_json` builds values.
fn find_tables(json: &str, depth: usize, found: &mut Vec<Json>) -> Result<(), String> {
    let invalid = |error: serde_json::Error| error.to_string();
    let inner: Vec<&RawValue> = match json.bytes().next() {
        Some(b'[' | b'{') if depth == MAX_NESTING => {
            return Err(format!("it nests deeper than the limit of {MAX_NESTING} levels"));
        }
        Some(b'[') => serde_json::from_str(json).map_err(invalid)?,
        Some(b'{') => {
            let members: BTreeMap<String, &RawValue> =
                serde_json::from_str(json).map_err(invalid)?;
            let service = members.get("service").map(|it| serde_json::from_str::<Json>(it.get()));
            if service.transpose().map_err(invalid)?.is_some_and(|it| it["id"] == "decision-table")
            {
                found.push(serde_json::from_str(json).map_err(invalid)?);
                return Ok(());
            }
            let mut members: Vec<_> = members.into_iter().collect();
            members.sort_by_key(|(key, _)| matches!(&**key, "additionalBranches" | "defaultNext"));
            members.into_iter().map(|(_, member)| member).collect()
        }
        _ => Vec::new(),
    };
    inner.into_iter().try_for_each(|inner| find_tables(inner.get(), depth + 1, found))
}

fn parameter<'a>(
    node: &'a Json,
    names: [&str; 2],
    place: &str,
    report: &mut Report,
) -> Option<&'a str> {
    let mut parameters = node["service"]["parameters"].as_array().into_iter().flatten();
    let parameter =
        parameters.find(|parameter| names.iter().any(|name| parameter["name"] == *name));
    let text = parameter.and_then(|parameter| parameter["expression"]["expression"].as_str());
    let text = text.filter(|text| !text.trim().is_empty());
    if text.is_none() {
        report.error(place, format!("the parameter `{}` is missing or blank", names[0]));
    }
    text
}

fn model(
    title: String,
    number: usize,
    table: Table,
    condition: &str,
    sample: &[Field],
    timezone: Option<Tz>,
) -> Imported {
    let suffix = if number == 1 { String::new() } else { format!("-{number}") };
    let table_name = format!("table{suffix}.csv");
    // A condition that does not parse is carried over all the same, for its author to mend.
    let scope = Scope { columns: Some(&table.columns), ..Scope::new(sample) };
    let Inference { input, guesses: mut notes } =
        check::infer(condition, &scope).unwrap_or_default();
    let advice = (sample.is_empty() && !notes.is_empty()).then(|| {
        "correct the types under [input], or import again with --sample EVENTS".to_owned()
    });
    if timezone.is_none()
        && ["efaultTimeZone", "systemDefault", ").now"].iter().any(|name| condition.contains(name))
    {
        notes.push(
            "the export does not say what the default time zone is, \
            so it is UTC until `timezone` is set"
                .into(),
        );
    }
    notes.extend(table.notes.iter().cloned());

    let (csv, empty_string) = table.to_csv();
    let mut rules = toml::toml! {
        table = (table_name.as_str())
        when = (condition)
        delimiter = ","
        decimal = "."
        blank_rows = "keep"
    };
    rules.extend(empty_string.map(|marker| ("empty_string".to_owned(), marker.into())));
    rules.insert("columns".into(), types(&table.columns).into());
    let mut document = crate::model::heading(timezone);
    document.insert("input".into(), types(&input).into());
    document.insert("match".into(), rules.into());

    let mut text = format!("# Imported from the Nussknacker node \"{title}\".\n");
    text += "# An input field is required unless its type ends in `?`.\n";
    text += &to_check(&notes);
    notes.extend(advice);
    let files =
        vec![(format!("model{suffix}.toml"), format!("{text}\n{document}")), (table_name, csv)];
    Imported { title, files, notes }
}
