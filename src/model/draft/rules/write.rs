//! A draft as the text of a model file, with its guesses as comments.

use std::fmt::Write;

use rowmatch_ir::rules::{Aggregate, Policy};

use super::names::Taken;
use super::shape::{Condition, Place};
use super::wiring::{Wired, Wiring};
use super::{RulesSource, Table};
use crate::formats::names::same_name;
use crate::formats::text::printable;
use crate::model::heading;
use crate::model::rule_table::band;

/// A rule table if there is one table, and otherwise a decision. `path` is that of their file.
pub fn model(wiring: &Wiring<'_>, source: &RulesSource<'_>, path: &str) -> String {
    let timezone = Some(source.notation.timezone).filter(|&zone| zone != chrono_tz::UTC);
    let mut text = heading(timezone).to_string() + "\n[input]\n";
    for field in &wiring.input {
        _ = writeln!(text, "{} = {}", key(&field.name), string(&field.ty.to_string()));
    }
    let file_keys = |table: &Table| {
        let settings = source.settings.iter().copied().filter(|&(key, _)| key != "sheet");
        let sheet = table.worksheet.as_deref().map(|name| ("sheet", name));
        let all = [("table", path)].into_iter().chain(sheet).chain(settings);
        Vec::from_iter(all.map(|(key, value)| format!("{key} = {}", string(value))))
    };
    text.extend((!wiring.lists.is_empty()).then_some("\n[constants]\n"));
    for list in &wiring.lists {
        let (file, column) =
            (file_keys(list.table).join(", "), string(&list.table.shape.actions[0].heading));
        _ = writeln!(
            text,
            "{} = {{ type = \"list<{}>\", {file}, column = {column} }}",
            key(&list.name),
            list.kind()
        );
    }
    let is_decision = wiring.tables.len() > 1;
    for wired in &wiring.tables {
        text.push('\n');
        wired.guesses.iter().for_each(|guess| _ = writeln!(text, "# {}", printable(guess.chars())));
        let name =
            if is_decision { format!("tables.{}", key(&wired.name)) } else { "rules".into() };
        _ = writeln!(
            text,
            "[{name}]\n{}",
            [file_keys(wired.table), table_keys(wired)].concat().join("\n")
        );
    }
    if is_decision {
        text +=
            "\n# These are the actions that no other table reads. Formulas can take their place.\n";
        _ = writeln!(text, "[result]\n{}", result(&wiring.tables).join("\n"));
    }
    text
}

fn table_keys(
    Wired { table: Table { shape, .. }, subjects, actions, .. }: &Wired<'_>,
) -> Vec<String> {
    let conditions = Vec::from_iter(
        shape.conditions.iter().zip(subjects).map(|(it, subject)| condition(it, subject)),
    );
    let is_matrix = shape.conditions.iter().any(|it| matches!(it.place, Place::Across(_)));
    let mut keys = vec![match &conditions[..] {
        [rows, columns] if is_matrix => {
            format!("matrix = {{ rows = {rows}, columns = {columns} }}")
        }
        _ if conditions.concat().len() < 70 => format!("conditions = [{}]", conditions.join(", ")),
        _ => format!("conditions = [\n  {},\n]", conditions.join(",\n  ")),
    }];
    for ((name, _), action) in actions.iter().zip(&shape.actions) {
        let ty = string(&action.ty.kind.to_string());
        let mut options = String::new();
        if !is_matrix && !same_name(name, &action.heading) {
            options += &format!(", column = {}", string(&action.heading));
        }
        options.extend(action.holds_expressions.then_some(", expressions = true"));
        keys.push(match options.is_empty() {
            true => format!("actions.{} = {ty}", key(name)),
            false => format!("actions.{} = {{ type = {ty}{options} }}", key(name)),
        });
    }
    keys.push(format!("hit = \"{}\"", shape.policy.unwrap_or(Policy::Unique)));
    let ignored = Vec::from_iter(shape.ignored.iter().map(|heading| string(heading)));
    keys.extend((!ignored.is_empty()).then(|| format!("ignore = [{}]", ignored.join(", "))));
    keys.extend((shape.skipped_rows > 0).then(|| format!("skip_rows = {}", shape.skipped_rows)));
    keys
}

fn condition(Condition { place, is_prefix, .. }: &Condition, subject: &str) -> String {
    let (expression, prefix) = (string(subject), if *is_prefix { ", prefix = true" } else { "" });
    match place {
        Place::Column(heading) if *is_prefix || !same_name(heading, subject) => {
            format!("{{ column = {}, expression = {expression}{prefix} }}", string(heading))
        }
        Place::Band(headings, includes) => {
            let [start, end] = band::keys(*includes);
            let [low, high] = headings.each_ref().map(|heading| string(heading));
            format!("{{ {start} = {low}, {end} = {high}, expression = {expression} }}")
        }
        _ if *is_prefix => format!("{{ expression = {expression}{prefix} }}"),
        _ => expression,
    }
}

/// A field for each action that no table reads, and for each table that gives a list or a count.
fn result(tables: &[Wired<'_>]) -> Vec<String> {
    let (mut fields, mut taken) = (Vec::new(), Taken::default());
    let all_actions =
        || tables.iter().flat_map(|wired| &wired.actions).filter(|(_, is_read)| !is_read);
    for Wired { name: table, table: Table { shape, .. }, actions, .. } in tables {
        if let Some(Policy::All | Policy::Aggregate(Aggregate::Count)) = shape.policy {
            fields.push(format!("{} = {}", key(&taken.take(table, "result")), string(table)));
            continue;
        }
        for ((name, _), action) in
            actions.iter().zip(&shape.actions).filter(|((_, is_read), _)| !is_read)
        {
            let is_shared = all_actions().filter(|(other, _)| other == name).count() > 1;
            let field = taken
                .take(&if is_shared { format!("{table}_{name}") } else { name.clone() }, "result");
            let value = string(&format!("{table}.{name}"));
            fields.push(
                match action.ty.nullable || matches!(shape.policy, Some(Policy::Aggregate(_))) {
                    true => format!(
                        "{} = {{ type = \"{}?\", value = {value} }}",
                        key(&field),
                        action.ty.kind
                    ),
                    false => format!("{} = {value}", key(&field)),
                },
            );
        }
    }
    fields
}

fn string(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    // JSON's escapes are TOML's too, and unlike a value a key has to stay on one line.
    if is_bare { name.to_owned() } else { serde_json::Value::from(name).to_string() }
}
