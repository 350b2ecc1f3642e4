//! What the page needs to know of a model, and only the engine can tell: names, types and needs.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use rowmatch_ir::{Field, Program, Type};
use serde::Serialize;

use super::draft::Draft;
use super::event::{self, FormField};
use super::names::each_path;
use super::settings::{Declared, Key, Purpose, Setting, Settings};
use crate::check::{Dialect, Scope, cell, feel, field_path};
use crate::formats::text;
use crate::model::Survey;

/// The keys whose members are the parts of a model, and the role of each in a decision.
const GROUPS: [(&str, &str); 9] = [
    ("input", ""),
    ("inputs", ""),
    ("constants", ""),
    ("tables", "table"),
    ("values", "value"),
    ("functions", "function"),
    ("result", "result"),
    ("steps", ""),
    ("outputs", ""),
];

#[derive(Serialize)]
pub struct Outline<'t> {
    /// One for each input, section and step. That of a decision's formulas has the empty path.
    scopes: Vec<Described<'t>>,
    parts: Vec<Part<'t>>,
}

#[derive(Default, Serialize)]
struct Described<'t> {
    path: Vec<Key>,
    /// The id of its table's source.
    source: Option<&'t str>,
    /// The fields in which an event is typed.
    form: Vec<FormField>,
    /// Every field that a condition can name. The tables of a decision share those of the whole.
    fields: Option<Vec<FormField>>,
    completions: Option<Vec<Completion>>,
    /// The type of what each condition tests, by the text of that.
    types: BTreeMap<&'t str, String>,
}

#[derive(Serialize)]
struct Completion {
    text: String,
    r#type: String,
}

/// An input, constant, table, formula, step or output.
#[derive(Serialize)]
struct Part<'t> {
    path: Vec<Key>,
    /// Where it is in the text, from 0.
    line: usize,
    r#type: Option<String>,
    /// The names of a decision that it refers to.
    reads: &'t [String],
}

impl<'t> Outline<'t> {
    pub fn new(settings: &'t Settings<'t>, draft: &'t Draft<'_>, survey: &'t Survey) -> Self {
        let (root, input) = (settings.root(), survey.scope("input"));
        let definitions = survey.definitions().iter();
        let named = definitions.filter(|(role, it)| *role != "result" && !it.name.contains('.'));
        let whole = Vec::from_iter(input.input.iter().chain(named.map(|it| &it.1)).cloned());
        let whole = Scope { input: &whole, input_index: None, ..input };

        let inputs = root.get("input").into_iter().chain(root.members_of("inputs"));
        let mut scopes = Vec::from_iter(inputs.map(|Setting { name, path, .. }| Described {
            form: event::form(&survey.scope(name)),
            path,
            ..Described::default()
        }));
        if settings.is_decision() {
            let scope = Scope { dialect: settings.dialect_at(&[]), ..whole };
            let mut offered = completions(&[], &scope);
            offered.extend(functions(&root, scope.dialect));
            let (fields, completions) = (Some(event::all_fields(&scope)), Some(offered));
            scopes.push(Described { fields, completions, ..Described::default() });
        }
        let maps =
            root.members_of("steps").into_iter().filter(|it| it.text_of("type") == Some("map"));
        let sections = settings.sections().into_iter().map(|(purpose, it)| (Some(purpose), it));
        for (purpose, section) in sections.chain(maps.map(|map| (None, map))) {
            let source = draft.table_at(&section.path).map(|table| &*table.source.id);
            let mut described =
                Described { path: section.path.clone(), source, ..Described::default() };
            if !matches!(purpose, Some(Purpose::List | Purpose::Examples)) {
                let own = scope_of(&section, settings, survey);
                let seen = if settings.is_decision() {
                    Scope { dialect: own.dialect, ..whole }
                } else {
                    own
                };
                let columns = section.columns();
                described.form = event::form(&own);
                described.fields = (!settings.is_decision()).then(|| event::all_fields(&own));
                described.completions =
                    (purpose != Some(Purpose::Rules)).then(|| completions(&columns, &seen));
                let typed = |subject| {
                    Some((
                        subject,
                        type_of(subject, &own).or_else(|| type_of(subject, &seen))?.to_string(),
                    ))
                };
                described.types =
                    section.subjects().iter().filter_map(|it| typed(it.as_text()?)).collect();
            }
            scopes.push(described);
        }
        Outline { scopes, parts: parts(&root, &draft.text, survey) }
    }
}

/// What the expressions of a table, a filter or a step can name.
pub fn scope_of<'s>(
    section: &Setting<'_>,
    settings: &Settings<'_>,
    survey: &'s Survey,
) -> Scope<'s> {
    let name = if section.path.len() > 1 { section.label() } else { "input".to_owned() };
    Scope { dialect: settings.dialect_at(&section.path), ..survey.scope(&name) }
}

/// The type of what a condition tests.
pub fn type_of(subject: &str, scope: &Scope<'_>) -> Option<Type> {
    let mut program = Program::default();
    let expr = cell::subject(subject, scope, &mut program).ok()?;
    Some(program.ty(expr).clone())
}

fn parts<'t>(root: &Setting<'t>, text: &str, survey: &'t Survey) -> Vec<Part<'t>> {
    let ends = Vec::from_iter(memchr::memchr_iter(b'\n', text.as_bytes()));
    let reads = survey.mentions().iter().map(|(role, name, names)| ((*role, &**name), &names[..]));
    let inputs = survey.scope("input").input.iter().map(|field| ("", field));
    let typed = survey.definitions().iter().map(|(role, field)| (*role, field)).chain(inputs);
    let types = typed.map(|(role, Field { name, ty })| ((role, &**name), ty));
    let (reads, types) = (HashMap::<_, _>::from_iter(reads), HashMap::<_, _>::from_iter(types));
    let members = GROUPS
        .iter()
        .flat_map(|&(key, role)| root.members_of(key).into_iter().map(move |it| (role, it)));
    let parts = members.map(|(role, member)| Part {
        line: ends.partition_point(|&end| end < member.key_span.start),
        r#type: types.get(&(role, member.name)).map(|ty| ty.to_string()),
        reads: reads.get(&(role, member.name)).copied().unwrap_or_default(),
        path: member.path,
    });
    parts.collect()
}

fn completions(declared: &[Declared<'_>], scope: &Scope<'_>) -> Vec<Completion> {
    let (language, mut offered) = (scope.dialect.language(), Vec::new());
    each_path(scope.input, &[], &mut |path, ty| {
        offered.push(Completion {
            text: language.field(&path.join("."), scope),
            r#type: ty.to_string(),
        });
    });
    let columns = declared.iter().filter(|column| column.role == "data").map(|column| Completion {
        text: field_path("#ROW", column.heading),
        r#type: column.setting.as_text().unwrap_or_default().to_owned(),
    });
    let constants = scope.constants.iter().map(|(name, (kind, value))| Completion {
        text: language.variable(name),
        r#type: if kind.is_number() { text::show(value.get(), kind) } else { kind.to_string() },
    });
    offered.into_iter().chain(columns).chain(constants).collect()
}

/// A decision's own functions, and then those of FEEL.
fn functions<'t>(
    root: &Setting<'t>,
    dialect: Dialect,
) -> impl Iterator<Item = Completion> + use<'t> {
    let mut built_in = Vec::from_iter(feel::built_in_names().filter(|_| dialect == Dialect::Feel));
    built_in.sort_unstable();
    let own = root.members_of("functions").into_iter().map(|function| function.name);
    let owner = if dialect == Dialect::Spel { "#MODEL." } else { "" };
    own.chain(built_in)
        .map(move |name| Completion { text: format!("{owner}{name}("), r#type: "function".into() })
}
