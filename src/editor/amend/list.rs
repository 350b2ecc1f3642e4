//! Lists, whose items come, go and move with their comments.

use toml::Value as Given;
use toml_edit::{Array, Item, RawString, Value};

use super::{Change, is_same, to_toml};
use crate::editor::settings::Key;

/// An item of a list, with its comments.
#[derive(Clone)]
struct Listed {
    /// From the end of the line before it, unless it shares that.
    above: String,
    value: Value,
    /// From its comma to the end of its line.
    beside: String,
}

/// Changes the item at this position, unless there is none.
pub fn apply(owner: &mut Item, at: usize, change: &Change) -> Option<()> {
    if let (Change::Set { value, .. }, Some(old)) = (change, owner.get_mut(at)) {
        super::assign(old, value);
        return Some(());
    }
    let list = owner.as_array_mut()?;
    match change {
        Change::Set { value, .. } if at == list.len() => {
            rearrange(list, |items| items.push(fresh(items, value)));
        }
        Change::Remove { .. } | Change::Clear { .. } if at < list.len() => {
            rearrange(list, |items| _ = items.remove(at));
        }
        &Change::Swap { with: Key::Position(other), .. } if at.max(other) < list.len() => {
            rearrange(list, |items| items.swap(at, other));
        }
        _ => return None,
    }
    Some(())
}

/// Gives a list these items. One that it does not have yet takes over from any that left its place.
pub fn assign(owner: &mut Item, new: &[Given]) {
    let list = owner.as_array_mut().expect("the caller has a list");
    let mut unclaimed = Vec::from_iter(list.iter().map(Some));
    let origins = new.iter().map(to_toml).map(|value| {
        let at = unclaimed.iter().position(|old| old.is_some_and(|old| is_same(old, &value)))?;
        unclaimed[at].take().and(Some(at))
    });
    let origins = Vec::from_iter(origins).into_iter().enumerate();
    let origins = origins.map(|(at, origin)| origin.or_else(|| unclaimed.get(at)?.and(Some(at))));
    let origins = Vec::from_iter(origins);
    if !origins.iter().copied().eq((0..list.len()).map(Some)) {
        rearrange(list, |items| {
            let item = |(origin, value): (&Option<usize>, _)| {
                origin.map_or_else(|| fresh(items, value), |at| items[at].clone())
            };
            *items = origins.iter().zip(new).map(item).collect();
        });
    }
    for (at, value) in new.iter().enumerate() {
        super::assign(&mut owner[at], value);
    }
}

/// A new item, which is indented like the `others`.
fn fresh(others: &[Listed], value: &Given) -> Listed {
    let indent = others.iter().rev().find_map(|it| Some(&it.above[it.above.rfind('\n')?..]));
    Listed { above: indent.unwrap_or("").to_owned(), value: to_toml(value), beside: String::new() }
}

/// The rest of a line, and all that follows that.
fn split_gap(gap: &str) -> (String, String) {
    let (beside, below) = gap.split_at(gap.find('\n').unwrap_or(0));
    (beside.to_owned(), below.to_owned())
}

/// toml_edit counts a comment beside an item as part of the next, so the list is laid out anew.
fn rearrange(list: &mut Array, change: impl FnOnce(&mut Vec<Listed>)) {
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
    change(&mut items);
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
}
