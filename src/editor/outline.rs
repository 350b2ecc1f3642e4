//! What the page needs to know of a model to draw it: its sections, columns, fields and steps.

use std::collections::BTreeMap;

use rowmatch_ir::Program;
use serde::Serialize;

use super::event::{self, FormField};
use super::settings::{Declared, Key, Setting, Settings};
use super::table::Edited;
use crate::check::{Dialect, Scope, cell, field_path};
use crate::formats::{names, text};
use crate::model::{Survey, columns};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outline<'t> {
    is_flow: bool,
    settings: Setting<'t>,
    sections: Vec<Section<'t>>,
    inputs: Vec<Input<'t>>,
    nodes: Vec<Node<'t>>,
}

/// One table or filter.
#[derive(Serialize)]
struct Section<'t> {
    path: Vec<Key>,
    kind: &'t str,
    file: Option<&'t str>,
    sheet: Option<&'t str>,
    /// By the key of the column.
    uses: BTreeMap<usize, Use<'t>>,
    /// Every field that a condition can name.
    fields: Vec<FormField>,
    form: Vec<FormField>,
    completions: Vec<Completion>,
}

/// What a section makes of a column.
#[derive(Serialize)]
struct Use<'t> {
    role: &'static str,
    name: &'t str,
    path: Vec<Key>,
    r#type: String,
}

#[derive(Serialize)]
struct Completion {
    text: String,
    r#type: String,
}

#[derive(Serialize)]
struct Input<'t> {
    name: &'t str,
    path: Vec<Key>,
    form: Vec<FormField>,
}

/// An input, step or output of a flow.
#[derive(Serialize)]
struct Node<'t> {
    name: &'t str,
    kind: &'t str,
    sources: Vec<&'t str>,
    path: Vec<Key>,
    /// Where it is in the text, in UTF-16 units.
    offset: usize,
}

impl<'t> Outline<'t> {
    pub fn new(
        settings: &'t Settings<'t>,
        text: &str,
        survey: &'t Survey,
        tables: &[Edited<'_>],
    ) -> Outline<'t> {
        let root = settings.root();
        let inputs: Vec<Setting<'t>> =
            root.get("input").into_iter().chain(root.members_of("inputs")).collect();
        let node = |kind, sources, setting: &Setting<'t>| Node {
            name: setting.name,
            kind,
            sources,
            path: setting.path.clone(),
            offset: super::problems::utf16_offset(text, setting.key_span.start),
        };
        let mut nodes: Vec<Node<'t>> =
            inputs.iter().map(|input| node("input", Vec::new(), input)).collect();
        for step in root.members_of("steps") {
            nodes.push(node(
                step.text_of("type").unwrap_or("step"),
                survey.sources(step.name),
                &step,
            ));
        }
        for output in root.members_of("outputs") {
            nodes.push(node(
                "output",
                output.as_text().or(output.text_of("from")).into_iter().collect(),
                &output,
            ));
        }
        let input = |Setting { name, path, .. }| Input {
            name,
            path,
            form: event::form(&survey.scope(name)),
        };
        let section = |(kind, section)| Section::new(kind, section, survey, tables);
        Outline {
            is_flow: survey.is_flow,
            sections: settings.sections().into_iter().map(section).collect(),
            inputs: inputs.into_iter().map(input).collect(),
            settings: root,
            nodes,
        }
    }
}

impl<'t> Section<'t> {
    fn new(
        kind: &'t str,
        section: Setting<'t>,
        survey: &Survey,
        tables: &[Edited<'_>],
    ) -> Section<'t> {
        let usual = if kind == "match" { Dialect::Spel } else { Dialect::StreamBase };
        let dialect = section.text_of("dialect").and_then(Dialect::named).unwrap_or(usual);
        let scope =
            Scope { dialect, ..survey.scope(if survey.is_flow { section.name } else { "input" }) };
        let table =
            section.table_file(kind).and_then(|file| tables.iter().find(|table| table.is(&file)));
        let declared = section.columns();
        Section {
            kind,
            file: section.text_of("table"),
            sheet: section.text_of("sheet"),
            uses: table
                .map(|table| uses(kind, &section, &declared, table, &scope))
                .unwrap_or_default(),
            fields: event::all_fields(&scope),
            form: event::form(&scope),
            completions: completions(&declared, &scope),
            path: section.path,
        }
    }
}

fn uses<'t>(
    kind: &str,
    section: &Setting<'t>,
    declared: &[Declared<'t>],
    table: &Edited<'_>,
    scope: &Scope<'_>,
) -> BTreeMap<usize, Use<'t>> {
    let header: Vec<String> = table.columns.iter().map(|column| column.name.clone()).collect();
    let wanted: Vec<&str> = declared.iter().map(|column| column.heading).collect();
    // While a heading is there twice, the first has the role.
    let first = |name: &&str| header.iter().position(|heading| names::same_name(heading, name));
    let positions = names::bind(&header, &wanted, |_| false)
        .unwrap_or_else(|_| wanted.iter().map(first).collect());
    let mut uses = BTreeMap::new();
    for (column, at) in declared.iter().zip(&positions) {
        let (name, path) = (column.heading, column.setting.path.clone());
        let used = Use {
            role: column.role,
            name,
            path,
            r#type: type_of(column, scope).unwrap_or_default(),
        };
        uses.extend(at.map(|at| (table.columns[at].key, used)));
    }
    if let Some(Setting { path, .. }) = section.get("matrix") {
        let ignored =
            Vec::from_iter(section.members_of("ignore").into_iter().chain(section.get("ignore")));
        let is_ignored = |name: &str| {
            ignored.iter().filter_map(Setting::as_text).any(|it| names::same_name(it, name))
        };
        for column in table.columns.iter().filter(|column| !is_ignored(&column.name)) {
            let used = Use { role: "matrix", name: "", path: path.clone(), r#type: String::new() };
            uses.entry(column.key).or_insert(used);
        }
    } else if kind == "rules" {
        let taken: Vec<usize> = positions.into_iter().flatten().collect();
        for (role, at) in columns::OPTIONAL.into_iter().zip(columns::optional(&header, &taken)) {
            let ty = if role == "enabled" { "bool" } else { "" };
            let used = Use { role, name: role, path: Vec::new(), r#type: ty.to_owned() };
            uses.extend(at.map(|at| (table.columns[at].key, used)));
        }
    }
    uses
}

fn type_of(
    Declared { role, heading, setting }: &Declared<'_>,
    scope: &Scope<'_>,
) -> Option<String> {
    if *role != "condition" {
        return setting.as_text().or(setting.text_of("type")).map(str::to_owned);
    }
    let mut program = Program::default();
    let subject = setting.text_of("expression").unwrap_or(heading);
    let subject = cell::subject(subject, scope, &mut program).ok();
    subject.filter(|_| setting.get("predicates").is_none()).map(|expr| program.ty(expr).to_string())
}

fn completions(declared: &[Declared<'_>], scope: &Scope<'_>) -> Vec<Completion> {
    let language = scope.dialect.language();
    let fields = event::all_fields(scope).into_iter().map(|FormField { name, ty, .. }| {
        Completion { text: language.field(&name, scope), r#type: ty.to_string() }
    });
    let columns = declared.iter().filter(|column| column.role == "data").map(|column| Completion {
        text: field_path("#ROW", column.heading),
        r#type: type_of(column, scope).unwrap_or_default(),
    });
    let constants = scope.constants.iter().map(|(name, (kind, value))| Completion {
        text: language.variable(name),
        r#type: if kind.is_number() { text::show(value.get(), kind) } else { kind.to_string() },
    });
    fields.chain(columns).chain(constants).collect()
}
