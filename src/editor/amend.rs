//! Changes values in the text of a model, and leaves its comments and layout as they are.

use serde::Deserialize;
use serde_json::Value as Json;
use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, Table, TableLike, Value};

use super::settings::{Key, RAW};

#[derive(Debug, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Change {
    /// Also makes the tables on the way. The position after a list's last item adds one.
    Set {
        path: Vec<Key>,
        value: Json,
    },
    Remove {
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
    let (preamble, body) = split_preamble(text);
    // The empty line parts a first key of the file from the section below it.
    let mut document: DocumentMut = format!("\n{body}")
        .parse()
        .map_err(|_| "the model's source has a syntax error; fix that first")?;
    for change in changes {
        let (Change::Set { path, .. }
        | Change::Remove { path }
        | Change::Rename { path, .. }
        | Change::Swap { path, .. }) = change;
        let misfit = || {
            let keys: Vec<String> = path.iter().map(Key::to_string).collect();
            format!(
                "`{}` is written in a way that can only be changed in the source",
                keys.join(".")
            )
        };
        let (last, way) = path.split_last().ok_or_else(misfit)?;
        let creates = matches!(change, Change::Set { .. });
        let owner = match (reach(document.as_item_mut(), way, last, creates), change) {
            (None, Change::Remove { .. }) => continue,
            (owner, _) => owner.ok_or_else(misfit)?,
        };
        let is_inline = owner.is_inline_table();
        match last {
            Key::Position(at) => {
                in_list(owner.as_array_mut().ok_or_else(misfit)?, *at, change).ok_or_else(misfit)?
            }
            Key::Name(name) => {
                let table = owner.as_table_like_mut().ok_or_else(misfit)?;
                let size = table.len();
                in_table(table, name, change)?;
                if is_inline && table.len() != size {
                    table.fmt();
                }
            }
        }
    }
    Ok(preamble.to_owned() + document.to_string().trim_start_matches('\n'))
}

/// The comment that is about the whole file, which no key is to go above or take away, and the rest.
fn split_preamble(text: &str) -> (&str, &str) {
    let is_remark = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with('#');
    let remarks: Vec<&str> = text.split_inclusive('\n').take_while(is_remark).collect();
    let count = remarks.iter().rposition(|line| line.trim().is_empty()).map_or(0, |last| last + 1);
    text.split_at(remarks[..count].concat().len())
}

/// The table or list at the end of `way`, in which `last` is then looked up.
fn reach<'i>(item: &'i mut Item, way: &[Key], last: &Key, creates: bool) -> Option<&'i mut Item> {
    let Some((key, rest)) = way.split_first() else { return Some(item) };
    let next = match key {
        Key::Position(at) => item.get_mut(at)?,
        Key::Name(name) => {
            let missing = match rest.first().unwrap_or(last) {
                Key::Position(_) => Item::Value(Array::new().into()),
                Key::Name(_) if item.is_inline_table() => Item::Value(InlineTable::new().into()),
                Key::Name(_) => Item::Table(Table::new()),
            };
            let table = item.as_table_like_mut()?;
            if creates { table.entry(name).or_insert(missing) } else { table.get_mut(name)? }
        }
    };
    reach(next, rest, last, creates)
}

fn in_table(table: &mut dyn TableLike, name: &str, change: &Change) -> Result<(), String> {
    match change {
        Change::Set { value, .. } => match table.get_mut(name) {
            Some(Item::Value(old)) => replace(old, to_toml(value)),
            _ => _ = table.insert(name, Item::Value(to_toml(value))),
        },
        Change::Remove { .. } => _ = table.remove(name),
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

/// An item of a list, with its comments.
struct Listed {
    /// From the end of the line before it, unless it shares that.
    above: String,
    value: Value,
    /// From its comma to the end of its line.
    beside: String,
}

/// The rest of a line, and all that follows that.
fn split_gap(gap: &str) -> (String, String) {
    let (beside, below) = gap.split_at(gap.find('\n').unwrap_or(0));
    (beside.to_owned(), below.to_owned())
}

/// toml_edit counts a comment beside an item as part of the next, so the list is laid out anew.
fn in_list(list: &mut Array, at: usize, change: &Change) -> Option<()> {
    if let (Change::Set { value, .. }, Some(old)) = (change, list.get_mut(at)) {
        replace(old, to_toml(value));
        return Some(());
    }
    let text = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or("").to_owned();
    let (mut gaps, mut after) = (Vec::new(), String::new());
    for item in list.iter() {
        gaps.push(split_gap(&(after + &text(item.decor().prefix()))));
        after = text(item.decor().suffix());
    }
    gaps.push(split_gap(&(after + &text(Some(list.trailing())))));
    let items = list.iter().zip(gaps.windows(2)).map(|(value, around)| Listed {
        above: around[0].1.clone(),
        value: value.clone(),
        beside: around[1].0.clone(),
    });
    let mut items: Vec<Listed> = items.collect();
    match change {
        Change::Set { value, .. } if at == items.len() => {
            let indent = items.iter().rev().find_map(|it| Some(&it.above[it.above.rfind('\n')?..]));
            let above = indent.unwrap_or("").to_owned();
            items.push(Listed { above, value: to_toml(value), beside: String::new() });
        }
        Change::Remove { .. } if at < items.len() => _ = items.remove(at),
        Change::Swap { with: Key::Position(other), .. } if at.max(*other) < items.len() => {
            items.swap(at, *other);
        }
        _ => return None,
    }
    list.clear();
    let mut beside = gaps[0].0.clone();
    let joined = |beside: &str, below: &str| {
        let ends_comment = beside.contains('#') && !below.starts_with('\n');
        format!("{beside}{}{below}", if ends_comment { "\n" } else { "" })
    };
    for item in items {
        list.push_formatted(item.value.decorated(joined(&beside, &item.above), ""));
        beside = item.beside;
    }
    list.set_trailing(joined(&beside, &gaps[gaps.len() - 1].1));
    if gaps.iter().all(|(_, below)| !below.contains('\n')) {
        list.fmt();
    }
    Some(())
}

/// Keeps the comment beside a value, and its spelling if it does not change.
fn replace(old: &mut Value, mut new: Value) {
    if old.as_str().is_none_or(|text| Some(text) != new.as_str()) {
        *new.decor_mut() = old.decor().clone();
        *old = new;
    }
}

fn to_toml(json: &Json) -> Value {
    match json {
        Json::Object(members) => match members.get(RAW).and_then(Json::as_str) {
            // What is no value of TOML is text, of which the engine then says what it lacks.
            Some(raw) => raw.trim().parse().unwrap_or_else(|_| raw.into()),
            None => {
                let mut members: Vec<_> = members.iter().collect();
                members.sort_by_key(|(key, _)| !matches!(key.as_str(), "column" | "type"));
                members.into_iter().map(|(key, value)| (key, to_toml(value))).collect()
            }
        },
        Json::Array(items) => items.iter().map(to_toml).collect(),
        Json::Bool(value) => (*value).into(),
        Json::String(text) => text.into(),
        Json::Null | Json::Number(_) => json.to_string().into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const MODEL: &str = r#"# Credit.

[input]
# In years.
age = "int"   # at the time of asking
score = 'int'

[rules]
conditions = [
  "age",   # first
  "score", # second
]
actions.rate = "decimal"
actions.fee = { type = "decimal" }
"#;

    fn amended(changes: Json) -> String {
        amend(MODEL, &serde_json::from_value::<Vec<Change>>(changes).unwrap()).unwrap()
    }

    #[test]
    fn a_new_value_or_name_keeps_the_comments_and_the_place() {
        let text = amended(json!([
            {"op": "set", "path": ["input", "age"], "value": "long"},
            {"op": "set", "path": ["input", "score"], "value": "int"},
            {"op": "rename", "path": ["input", "age"], "to": "full years"},
        ]));
        assert_eq!(text, MODEL.replace("age = \"int\"", "\"full years\" = \"long\""));
    }

    #[test]
    fn items_come_and_go_with_their_own_lines() {
        let text = amended(json!([
            {"op": "set", "path": ["rules", "conditions", 2], "value": "income"},
            {"op": "remove", "path": ["rules", "conditions", 0]},
        ]));
        let list = "[\n  \"score\", # second\n  \"income\",\n]";
        assert_eq!(text, MODEL.replace("[\n  \"age\",   # first\n  \"score\", # second\n]", list));
    }

    #[test]
    fn items_move_with_their_comments() {
        let text = "a = [\n  # One.\n  1, # first\n  # Two.\n  2 # second\n]\n";
        let path = || vec![Key::Name("a".into()), Key::Position(0)];
        let swapped = amend(text, &[Change::Swap { path: path(), with: Key::Position(1) }]);
        assert_eq!(swapped.unwrap(), "a = [\n  # Two.\n  2, # second\n  # One.\n  1 # first\n]\n");
        let removed = amend(text, &[Change::Remove { path: path() }]);
        assert_eq!(removed.unwrap(), "a = [\n  # Two.\n  2 # second\n]\n");
    }

    #[test]
    fn keys_are_added_in_the_style_of_their_table() {
        let text = amended(json!([
            {"op": "set", "path": ["rules", "actions", "fee", "expressions"], "value": true},
            {"op": "swap", "path": ["rules", "actions", "fee"], "with": "rate"},
            {"op": "set", "path": ["rules", "default", "rate"], "value": {"$raw": "0.10"}},
            {"op": "remove", "path": ["absent", "key"]},
        ]));
        let ending = "actions.fee = { type = \"decimal\", expressions = true }\n\
                      actions.rate = \"decimal\"\n\n[rules.default]\nrate = 0.10\n";
        assert_eq!(text, MODEL[..MODEL.find("actions.").unwrap()].to_owned() + ending);
    }

    #[test]
    fn a_first_key_goes_below_the_opening_comment_and_leaves_no_trace() {
        let set = json!({"op": "set", "path": ["timezone"], "value": "UTC"});
        let text = amended(json!([set]));
        assert_eq!(text, MODEL.replace("[input]", "timezone = \"UTC\"\n\n[input]"));
        let path = vec![Key::Name("timezone".into())];
        assert_eq!(amend(&text, &[Change::Remove { path }]).unwrap(), MODEL);
    }

    #[test]
    fn a_name_that_is_taken_is_refused() {
        let change = json!({"op": "rename", "path": ["input", "age"], "to": "score"});
        let outcome = amend(MODEL, &[serde_json::from_value(change).unwrap()]);
        assert_eq!(outcome.unwrap_err(), "there is already a `score`");
    }
}
