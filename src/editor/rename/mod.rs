//! What else has to change when something gets another name, or is removed.
//!
//! The uses of a name are found by the parsers of the expressions and cells that it stands in.

mod examples;
mod flow;
mod tables;

use hashbrown::HashSet;
use serde::Serialize;

use super::Refusal;
use super::amend::Change;
use super::draft::Draft;
use super::names::{Names, ROW};
use super::settings::{Key, Purpose, Setting, Settings};
use super::table::Edited;
use crate::check::{Namespace, Reference};
use crate::formats::text::quoted;
use crate::model::Survey;

/// The edits that the page has to make, all in one step.
#[derive(Default, Serialize)]
pub struct Edits {
    changes: Vec<Change>,
    headings: Vec<Heading>,
    cells: Vec<Cell>,
    /// Where the rules use what is to be removed.
    users: Vec<String>,
}

#[derive(Serialize)]
struct Heading {
    source: String,
    key: usize,
    /// Without one, the column is to be removed.
    name: Option<String>,
}

#[derive(Serialize)]
struct Cell {
    source: String,
    /// Its position.
    row: usize,
    key: usize,
    text: String,
}

struct Follower<'f> {
    draft: &'f Draft<'f>,
    settings: &'f Settings<'f>,
    survey: &'f Survey,
    /// What expressions can name, before and after.
    names: [Names; 2],
    /// What they call it, before and after.
    paths: [Vec<String>; 2],
    /// Its new name, unless it is to be removed.
    to: Option<&'f str>,
    edits: Edits,
}

/// The edits that give what is declared at `path` the name `to`, or else remove it.
pub fn follow(draft: &Draft<'_>, path: &[Key], to: Option<&str>) -> Result<Edits, Refusal> {
    let settings = &Settings::parse(&draft.text)
        .ok_or("the model's source has a syntax error; fix that first")?;
    let declared = settings.find(path).ok_or("it is no longer in the model")?;
    let (survey, keys) = (&draft.survey(), Vec::from_iter(path.iter().map(Key::to_string)));
    let (names, paths, edits) = (Names::of(settings, survey), Default::default(), Edits::default());
    let mut it =
        Follower { draft, settings, survey, names: [names.clone(), names], paths, to, edits };
    match &Vec::from_iter(keys.iter().map(String::as_str))[..] {
        ["input", field @ ..] => it.input_field("input", field)?,
        ["inputs", stream] => it.stream(stream),
        ["inputs", stream, field @ ..] => it.input_field(stream, field)?,
        ["outputs", name] => it.output(name),
        ["result", name] => it.in_examples("output", &[name]),
        ["steps", name] => it.step(name, &declared)?,
        ["constants", name] => it.in_rules(&[name], &|_| true)?,
        [.., "actions" | "columns", name] => it.column(&path[..path.len() - 2], name)?,
        [.., name] => it.definition(&path[..path.len().saturating_sub(2)], &[name])?,
        [] => return Err("the model itself has no name".into()),
    }
    let (path, mut edits) = (path.to_vec(), it.edits);
    edits.changes.push(match to {
        Some(to)
            if settings.find(&path[..path.len() - 1]).and_then(|owner| owner.get(to)).is_some() =>
        {
            return Err(format!("there is already a {}", quoted(to)).into());
        }
        Some(to) => Change::Rename { path, to: to.to_owned() },
        None => Change::Clear { path },
    });
    edits.users.dedup();
    Ok(edits)
}

impl Follower<'_> {
    fn input_field(&mut self, stream: &str, field: &[&str]) -> Result<(), Refusal> {
        let reached = self.downstream(stream);
        self.in_rules(field, &|path| flow::is_among(path, &reached))?;
        self.in_examples("input", field);
        if self.settings.is_flow() {
            self.in_examples("output", field);
        }
        Ok(())
    }

    /// A table, value, function or parameter of the block at `owner`, or a field of one.
    fn definition(&mut self, owner: &[Key], name: &[&str]) -> Result<(), Refusal> {
        self.in_rules(name, &|path| path.starts_with(owner))?;
        match owner {
            [] => self.in_examples("values", name),
            [Key::Name(group), Key::Name(step)] if group == "steps" => {
                self.in_examples("values", &[&[&**step], name].concat());
            }
            _ => {}
        }
        Ok(())
    }

    /// An action or a typed column of the section at `path`.
    fn column(&mut self, path: &[Key], name: &str) -> Result<(), Refusal> {
        let section = self.settings.find(path).expect("the column is in it");
        self.in_rules(&[ROW, name], &|other| other == path)?;
        self.rename_key(section.get("default").and_then(|defaults| defaults.get(name)));
        let action = section.get("actions").and_then(|actions| actions.get(name));
        if section.get("matrix").is_none() && action.is_none_or(|it| it.get("column").is_none()) {
            self.rename_heading(self.draft.table_at(path), name, self.to.map(str::to_owned));
        }
        match path {
            [_] => self.in_examples("output", &[name]),
            [Key::Name(group), _] if group == "steps" => {
                self.result_of_step(
                    section.name,
                    &[section.text_of("into").unwrap_or(section.name), name],
                )?;
            }
            _ => self.definition(&path[..path.len() - 2], &[section.name, name])?,
        }
        Ok(())
    }

    /// Follows `name` through the sections and formulas whose paths are `within` its reach.
    fn in_rules(&mut self, name: &[&str], within: &dyn Fn(&[Key]) -> bool) -> Result<(), Refusal> {
        let (settings, old) = (self.settings, Vec::from_iter(name.iter().map(|&it| it.to_owned())));
        let mut new = old.clone();
        new.splice(old.len().saturating_sub(1).., self.to.map(str::to_owned));
        if let (Some(to), true) = (self.to, !settings.is_flow() && self.names[0].has(&new)) {
            return Err(format!("there is already a {}", quoted(to)).into());
        }
        self.names[0].insert(old.clone());
        (self.names[1], self.paths) = (self.names[0].with_alias(&old, &new), [old, new]);

        // A block that has the name for something of its own hides the one around it.
        let defines = |block: &Setting<'_>| {
            let has = |key| {
                block.get(key).is_some_and(|all| name.first().and_then(|it| all.get(it)).is_some())
            };
            ["parameters", "tables", "values"].into_iter().any(has)
        };
        let hides = |it: &Setting<'_>| {
            it.path.len() >= 2 && within(&it.path[..it.path.len() - 2]) && defines(it)
        };
        let hiding = Vec::from_iter(settings.blocks().into_iter().filter(hides));
        let sees = |it: &Setting<'_>| {
            within(&it.path) && !hiding.iter().any(|by| it.path.starts_with(&by.path))
        };

        for block in settings.blocks().into_iter().filter(sees) {
            let dialect = settings.dialect_at(&block.path);
            let entries = block.members_of("values").into_iter().chain(block.members_of("result"));
            for formula in entries.map(|it| it.get("value").unwrap_or(it)).chain(block.get("value"))
            {
                self.in_string(&formula, &|text, names| {
                    dialect.language().references(text, names)
                })?;
            }
        }
        let mut followed = HashSet::new();
        for (purpose, section) in settings.sections().into_iter().filter(|it| sees(&it.1)) {
            let dialect = settings.dialect_at(&section.path);
            let predicates =
                section.get("predicates").map(Setting::one_or_many).unwrap_or_default();
            for condition in predicates.into_iter().chain(section.get("when")) {
                self.in_string(&condition, &|text, names| {
                    dialect.language().references(text, names)
                })?;
            }
            if purpose == Purpose::Rules {
                let table = self.draft.table_at(&section.path);
                self.in_rule_table(&section, table.filter(|it| followed.insert(&it.source.id)))?;
            }
        }
        let steps = settings.root().members_of("steps").into_iter().filter(sees);
        steps.filter(|it| it.text_of("type") == Some("map")).try_for_each(|map| self.in_map(&map))
    }

    /// Follows the name through a string of the model file.
    fn in_string(&mut self, string: &Setting<'_>, find: Find<'_>) -> Result<(), Refusal> {
        let place = Vec::from_iter(string.path.iter().take(2).map(Key::to_string)).join(".");
        if let Some(text) = self.respelt(string.as_text().unwrap_or_default(), find, &place)? {
            self.set(string.path.clone(), text);
        }
        Ok(())
    }

    /// `text` with the new name, if it has the old one. It is refused if it would then mean
    /// something else, as where a loop or a cell already has the new name for its own.
    fn respelt(
        &mut self,
        text: &str,
        find: Find<'_>,
        place: &str,
    ) -> Result<Option<String>, Refusal> {
        let uses = |text: &str, side: usize| {
            let mut found = find(text, &self.names[side]);
            found.retain(|reference| reference.path == self.paths[side]);
            found.sort_by_key(|reference| reference.span.start);
            found
        };
        let found = uses(text, 0);
        let Some(to) = self.to else {
            self.edits.users.extend(found.first().map(|_| place.to_owned()));
            return Ok(None);
        };
        let mut new = text.to_owned();
        found.iter().rev().for_each(|it| new.replace_range(it.span.clone(), &(it.spell)(to)));
        if uses(&new, 1).len() != found.len() {
            let (to, text) = (quoted(to), quoted(text));
            return Err(format!(
                "the name {to} would change the meaning of {text} in `{place}`; choose another"
            )
            .into());
        }
        Ok((!found.is_empty()).then_some(new))
    }

    fn set(&mut self, path: Vec<Key>, value: impl Into<toml::Value>) {
        self.edits.changes.push(Change::Set { path, value: value.into() });
    }

    /// Has a key that is called after it follow.
    fn rename_key(&mut self, member: Option<Setting<'_>>) {
        self.edits.changes.extend(member.map(|Setting { path, .. }| match self.to {
            Some(to) => Change::Rename { path, to: to.to_owned() },
            None => Change::Clear { path },
        }));
    }

    fn rename_heading(&mut self, table: Option<&Edited>, heading: &str, name: Option<String>) {
        let found = table.and_then(|table| Some((table.source.id.clone(), table.key_of(heading)?)));
        self.edits.headings.extend(found.map(|(source, key)| Heading { source, key, name }));
    }
}

/// Finds the references in one kind of text.
type Find<'f> = &'f dyn Fn(&str, &dyn Namespace) -> Vec<Reference>;
