//! Changes values in the text of a model, and leaves its comments and layout as they are.

mod comments;
mod list;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use toml::Value as Given;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::settings::{Key, RAW};
use crate::model::parse_toml;

/// The keys whose members are each written as a section.
const GROUPS: [&str; 4] = ["inputs", "tables", "functions", "steps"];

#[derive(Debug, Deserialize, Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Change {
    /// Changes only the parts that differ, and makes the tables on the way. The position after a
    /// list's last item adds one.
    Set {
        path: Vec<Key>,
        value: Given,
    },
    /// Takes a member away together with its comments. No other change loses a comment.
    Remove {
        path: Vec<Key>,
    },
    /// Takes a member away, and leaves its comments.
    Clear {
        path: Vec<Key>,
    },
    Rename {
        path: Vec<Key>,
        to: String,
    },
    /// Two members of one table or list change places.
    Swap {
        path: Vec<Key>,
        with: Key,
    },
}

pub fn amend(text: &str, changes: &[Change]) -> Result<String, String> {
    changes.iter().try_fold(text.to_owned(), |text, change| {
        let (preamble, body) = split_preamble(&text);
        // The empty line parts a first key of the file from the section below it.
        let document = parse_toml(body).ok().and_then(|_| format!("\n{body}").parse().ok());
        let mut document: DocumentMut =
            document.ok_or("the model's source has a syntax error; fix that first")?;
        apply(&mut document, change)?;
        let new = preamble.to_owned() + document.to_string().trim_start_matches('\n');
        Ok(if let Change::Remove { .. } = change { new } else { comments::restore(&text, &new) })
    })
}

/// The comment that is about the whole file, which no key is to go above or take away, and the rest.
fn split_preamble(text: &str) -> (&str, &str) {
    let is_remark = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with('#');
    let remarks: Vec<&str> = text.split_inclusive('\n').take_while(is_remark).collect();
    let count = remarks.iter().rposition(|line| line.trim().is_empty()).map_or(0, |last| last + 1);
    text.split_at(remarks[..count].concat().len())
}

fn apply(document: &mut DocumentMut, change: &Change) -> Result<(), String> {
    let (Change::Set { path, .. }
    | Change::Remove { path }
    | Change::Clear { path }
    | Change::Rename { path, .. }
    | Change::Swap { path, .. }) = change;
    let misfit = || {
        let keys = Vec::from_iter(path.iter().map(Key::to_string)).join(".");
        format!("`{keys}` is written in a way that can only be changed in the source")
    };
    let (last, way) = path.split_last().ok_or_else(misfit)?;
    let mut owner = document.as_item_mut();
    for (depth, key) in way.iter().enumerate() {
        if let (Change::Set { .. }, Key::Name(name)) = (change, key) {
            make_way(owner, depth, name, &path[depth + 1]);
        }
        owner = match (member(owner, key), change) {
            (None, Change::Remove { .. } | Change::Clear { .. }) => return Ok(()),
            (next, _) => next.ok_or_else(misfit)?,
        };
    }
    match (last, owner) {
        (&Key::Position(at), Item::ArrayOfTables(sections)) => {
            in_sections(sections, at, change).ok_or_else(misfit)
        }
        (&Key::Position(at), owner) => list::apply(owner, at, change).ok_or_else(misfit),
        (Key::Name(name), owner) if owner.is_table_like() => {
            let is_group = matches!(way, [Key::Name(key)] if GROUPS.contains(&&**key));
            if let (Change::Set { .. }, true) = (change, is_group) {
                make_way(owner, 1, name, last);
            }
            in_table(owner, |table| by_name(table, name, change))
        }
        _ => Err(misfit()),
    }
}

fn member<'i>(owner: &'i mut Item, key: &Key) -> Option<&'i mut Item> {
    match key {
        Key::Position(at) => owner.get_mut(at),
        Key::Name(name) => owner.as_table_like_mut()?.get_mut(name),
    }
}

/// Gives `owner` a table or list of this `name`, in which `next` can be looked up, unless it has one.
fn make_way(owner: &mut Item, depth: usize, name: &str, next: &Key) {
    let mut section = Table::new();
    section.set_dotted(depth >= 2);
    section.set_implicit(depth == 0 && GROUPS.contains(&name));
    let ending =
        ["result", "outputs"].iter().find_map(|key| owner.get(key)?.as_table()?.position());
    section.set_position(ending.filter(|_| depth == 0).map(|position| position - 1));
    let missing = match next {
        Key::Position(_) if depth == 0 => Item::ArrayOfTables(ArrayOfTables::new()),
        Key::Position(_) => Item::Value(Array::new().into()),
        Key::Name(_) if owner.is_inline_table() => Item::Value(InlineTable::new().into()),
        Key::Name(_) => Item::Table(section),
    };
    if let Some(table) = owner.as_table_like_mut() {
        table.entry(name).or_insert(missing);
    }
}

fn in_sections(sections: &mut ArrayOfTables, at: usize, change: &Change) -> Option<()> {
    match change {
        Change::Set { value: Given::Table(members), .. } if at == sections.len() => {
            sections.push(members.iter().map(|(key, value)| (key, to_toml(value))).collect());
        }
        Change::Remove { .. } if at < sections.len() => _ = sections.remove(at),
        _ => return None,
    }
    Some(())
}

/// Has `change` work on a table, whose spacing is then put right if it stands on one line.
fn in_table<T>(owner: &mut Item, change: impl FnOnce(&mut dyn TableLike) -> T) -> T {
    let is_on_one_line = owner.is_inline_table() && !owner.to_string().trim().contains('\n');
    let table = owner.as_table_like_mut().expect("the caller has a table");
    let keys = |table: &dyn TableLike| Vec::from_iter(table.iter().map(|it| it.0.to_owned()));
    let (before, outcome) = (keys(table), change(table));
    if is_on_one_line && keys(table) != before {
        table.fmt();
    }
    outcome
}

fn by_name(table: &mut dyn TableLike, name: &str, change: &Change) -> Result<(), String> {
    match change {
        Change::Set { value, .. } => set(table, name, value),
        Change::Remove { .. } | Change::Clear { .. } => _ = table.remove(name),
        Change::Rename { to, .. } if table.contains_key(to) => {
            return Err(format!("there is already a `{to}`"));
        }
        Change::Rename { to, .. } => rearrange(table, |entries| {
            for (key, _) in entries.iter_mut().filter(|(key, _)| key.get() == name) {
                *key = toml_edit::Key::new(to).with_leaf_decor(key.leaf_decor().clone());
            }
        }),
        Change::Swap { with, .. } => rearrange(table, |entries| {
            let find = |name: &str| entries.iter().position(|(key, _)| key.get() == name);
            if let (Some(a), Some(b)) = (find(name), find(&with.to_string())) {
                entries.swap(a, b);
            }
        }),
    }
    Ok(())
}

/// Takes the entries out with their comments, and puts them back as `change` leaves them.
fn rearrange(table: &mut dyn TableLike, change: impl FnOnce(&mut [(toml_edit::Key, Item)])) {
    let entries =
        table.iter().filter_map(|(name, item)| Some((table.key(name)?.clone(), item.clone())));
    let mut entries: Vec<_> = entries.collect();
    change(&mut entries);
    table.clear();
    for (key, item) in entries {
        table.entry_format(&key).or_insert(item);
    }
}

fn set(table: &mut dyn TableLike, name: &str, new: &Given) {
    match table.get_mut(name) {
        Some(old) if old.is_value() || members(new).is_some() => assign(old, new),
        _ => _ = table.insert(name, Item::Value(to_toml(new))),
    }
}

/// Makes `old` say what `new` does. What already says that keeps its spelling.
fn assign(old: &mut Item, new: &Given) {
    match (new, members(new)) {
        (Given::Array(items), _) if old.is_array() => list::assign(old, items),
        (_, Some(members)) if old.is_table_like() => in_table(old, |table| {
            let gone =
                table.iter().map(|it| it.0.to_owned()).filter(|it| !members.contains_key(it));
            Vec::from_iter(gone).iter().for_each(|name| _ = table.remove(name));
            members.iter().for_each(|(name, value)| set(table, name, value));
        }),
        _ => match (old.as_value(), to_toml(new)) {
            (Some(written), new) if is_same(written, &new) => {}
            (written, mut new) => {
                *new.decor_mut() = written.map(|it| it.decor().clone()).unwrap_or_default();
                *old = Item::Value(new);
            }
        },
    }
}

fn is_same(a: &Value, b: &Value) -> bool {
    let bare = |value: &Value| value.clone().decorated("", "").to_string();
    a.as_str().map_or_else(|| bare(a) == bare(b), |text| Some(text) == b.as_str())
}

fn members(given: &Given) -> Option<&toml::Table> {
    given.as_table().filter(|table| !table.contains_key(RAW))
}

fn to_toml(given: &Given) -> Value {
    match given {
        Given::Table(members) => match members.get(RAW).and_then(Given::as_str) {
            // What is no value of TOML is text, of which the engine then says what it lacks.
            Some(raw) => raw.trim().parse().unwrap_or_else(|_| raw.into()),
            None => members.iter().map(|(key, value)| (key, to_toml(value))).collect(),
        },
        Given::Array(items) => items.iter().map(to_toml).collect(),
        Given::String(text) => text.into(),
        other => other.to_string().parse().expect("it is written as TOML"),
    }
}
