//! A Map operator, whose entries apply one after another, as the keys of a map step.

use rowmatch_grammar::streambase::is_plain_name;
use toml::{Table, Value};

use super::operators::Settings;
use crate::import::xml::Element;

/// Fills in the parameters of an expression.
type Expression<'a> = &'a mut dyn FnMut(&str) -> Result<String, String>;

#[derive(Default)]
struct Edits {
    /// The input fields that pass, unless all do.
    keep: Option<Vec<String>>,
    drop: Vec<String>,
    locals: Table,
    /// By their dotted paths.
    replace: Table,
    add: Table,
}

pub fn translate(
    map: &Element,
    settings: &mut Settings<'_>,
    expression: Expression<'_>,
) -> Result<Table, String> {
    let mut edits = Edits { keep: Some(Vec::new()), ..Edits::default() };
    match map.child("target-list") {
        Some(list) => {
            for part in &list.children {
                match part.name.as_str() {
                    "item" => edits.item(part, expression)?,
                    "expressions" => {
                        part.children.iter().try_for_each(|entry| edits.entry(entry, expression))?
                    }
                    other => return Err(format!("<{other}> is not supported")),
                }
            }
        }
        // The older form.
        None => {
            edits.keep = (!settings.flag("delta-mode")?).then(Vec::new);
            let (names, sources) =
                (settings.numbered("expression-name"), settings.numbered("expression"));
            if names.len() != sources.len() {
                return Err(format!(
                    "it has {} names for {} expressions",
                    names.len(),
                    sources.len()
                ));
            }
            for (name, source) in names.into_iter().zip(sources) {
                insert(&mut edits.add, name, expression(source)?)?;
            }
        }
    }
    edits.keys()
}

impl Edits {
    /// Which input fields pass, and under what names.
    fn item(&mut self, item: &Element, expression: Expression<'_>) -> Result<(), String> {
        let [prefix, suffix] =
            ["prefix", "suffix"].map(|key| item.attribute(key).unwrap_or_default());
        let is_renamed = !prefix.is_empty() || !suffix.is_empty();
        match (item.attribute("name"), item.attribute("selection")) {
            (Some("input" | "input1"), Some("all")) if is_renamed => {
                insert(&mut self.add, &format!("{prefix}*{suffix}"), "input.*".into())?;
            }
            (Some("input" | "input1"), Some("all")) => self.keep = None,
            (Some("input" | "input1"), Some("none")) => {}
            _ => return Err("an <item> is not all or none of `input`".into()),
        }
        for entry in &item.children {
            let field = entry.attribute("field").unwrap_or_default();
            match &mut self.keep {
                _ if entry.name != "include" || !entry.text.trim().is_empty() => match is_renamed {
                    true => {
                        return Err(format!(
                            "<{}> together with a prefix or suffix is not supported",
                            entry.name
                        ));
                    }
                    false => self.entry(entry, expression)?,
                },
                None if !self.drop.iter().any(|dropped| dropped == field) => {}
                Some(kept) if !is_renamed && !field.contains(['.', '*']) => kept.push(field.into()),
                _ => {
                    insert(&mut self.add, &format!("{prefix}{field}{suffix}"), input_field(field))?
                }
            }
        }
        Ok(())
    }

    fn entry(&mut self, entry: &Element, expression: Expression<'_>) -> Result<(), String> {
        let field =
            entry.attribute("field").ok_or_else(|| format!("<{}> names no field", entry.name))?;
        match entry.name.as_str() {
            "include" => insert(&mut self.add, field, expression(&entry.text)?)?,
            "declare" => insert(&mut self.locals, field, expression(&entry.text)?)?,
            "replace" => {
                let edits =
                    if self.add.contains_key(field) { &mut self.add } else { &mut self.replace };
                edits.insert(field.into(), expression(&entry.text)?.into());
            }
            "remove" if field == "*" => {
                *self = Edits {
                    keep: Some(Vec::new()),
                    locals: std::mem::take(&mut self.locals),
                    ..Edits::default()
                };
            }
            "remove" => {
                self.replace.remove(field);
                if self.add.remove(field).is_none() {
                    self.drop.push(field.into());
                }
            }
            other => return Err(format!("<{other}> is not supported")),
        }
        Ok(())
    }

    fn keys(self) -> Result<Table, String> {
        let mut keys = Table::new();
        keys.extend(self.keep.map(|kept| ("keep".to_owned(), kept.into())));
        keys.extend((!self.drop.is_empty()).then(|| ("drop".to_owned(), self.drop.into())));
        for (key, entries) in [("let", self.locals), ("replace", self.replace), ("add", self.add)] {
            if !entries.is_empty() {
                keys.insert(key.into(), nested(entries)?.into());
            }
        }
        Ok(keys)
    }
}

fn insert(entries: &mut Table, field: &str, source: String) -> Result<(), String> {
    match entries.insert(field.into(), source.into()) {
        Some(_) => Err(format!("it gives `{field}` twice")),
        None => Ok(()),
    }
}

/// The expression that reads the input field at a dotted path.
pub fn input_field(path: &str) -> String {
    let step = |name: &str| {
        if is_plain_name(name) || name == "*" { format!(".{name}") } else { format!(".#{name:?}") }
    };
    format!("input{}", path.split('.').map(step).collect::<String>())
}

/// Entries with a table for each step of their dotted paths.
fn nested(entries: Table) -> Result<Table, String> {
    let mut root = Table::new();
    for (path, source) in entries {
        let clash = || format!("it gives both `{path}` and a tuple that holds it or a field of it");
        let mut names: Vec<&str> = path.splitn(rowmatch_grammar::MAX_NESTING, '.').collect();
        let (last, mut table) = (names.pop().unwrap_or_default(), &mut root);
        for name in names {
            table = table
                .entry(name)
                .or_insert_with(|| Value::Table(Table::new()))
                .as_table_mut()
                .ok_or_else(clash)?;
        }
        if table.insert(last.into(), source).is_some() {
            return Err(clash());
        }
    }
    Ok(root)
}
