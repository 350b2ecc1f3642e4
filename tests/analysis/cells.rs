//! Reads the cells of a region back, apart from the code that writes them.

use std::cmp::Ordering;

use rowmatch::analyze::Finding;
use serde_json::Value;

/// Whether `event` is in the region of `finding`. Cells about calculations take any event.
pub fn is_inside(finding: &Finding, event: &Value) -> bool {
    finding
        .region
        .iter()
        .all(|cell| event.get(&cell.field).is_none_or(|it| accepts(&cell.text, it)))
}

fn accepts(cell: &str, value: &Value) -> bool {
    let (mut depth, mut start) = (0, 0);
    let mut items = Vec::new();
    for (at, character) in cell.char_indices() {
        depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
        if character == ',' && depth == 0 {
            items.push(&cell[std::mem::replace(&mut start, at + 2)..at]);
        }
    }
    items.into_iter().chain([&cell[start..]]).any(|item| passes(item, value))
}

fn passes(item: &str, value: &Value) -> bool {
    let order = |bound: &str| compare(value, bound);
    let text = value.as_str().unwrap_or_default();
    match item.split_once(' ') {
        _ if item == "null" => value.is_null(),
        _ if value.is_null() => false,
        _ if item == "NaN" => text == "NaN",
        _ if item == "any number" => text != "NaN",
        _ if item == "!= null" => true,
        _ if let Some(inner) = item.strip_prefix("not(") => {
            !accepts(&inner[..inner.len() - 1], value)
        }
        _ if let Some((a, b)) = item.split_once(" && ") => passes(a, value) && passes(b, value),
        _ if let Some(start) = item.strip_prefix("starts with ") => {
            text.starts_with(start.trim_matches('"'))
        }
        _ if let Some(end) = item.strip_prefix("ends with ") => {
            text.ends_with(end.trim_matches('"'))
        }
        _ if let Some((low, high)) = item.split_once("..") => {
            let (above, below) = (order(&low[1..]), order(&high[..high.len() - 1]));
            above.is_some_and(|it| it.is_gt() || (it.is_eq() && low.starts_with('[')))
                && below.is_some_and(|it| it.is_lt() || (it.is_eq() && high.ends_with(']')))
        }
        Some(("!=", bound)) => order(bound).is_none_or(Ordering::is_ne),
        Some(("<", bound)) => order(bound).is_some_and(Ordering::is_lt),
        Some(("<=", bound)) => order(bound).is_some_and(Ordering::is_le),
        Some((">", bound)) => order(bound).is_some_and(Ordering::is_gt),
        Some((">=", bound)) => order(bound).is_some_and(Ordering::is_ge),
        _ => order(item).is_some_and(Ordering::is_eq),
    }
}

fn compare(value: &Value, bound: &str) -> Option<Ordering> {
    match value {
        Value::Number(number) => number.as_f64()?.partial_cmp(&bound.parse().unwrap()),
        Value::Bool(flag) => Some(flag.cmp(&bound.parse().unwrap())),
        Value::String(text) if text == "NaN" => None,
        _ => Some(value.as_str()?.cmp(&bound.trim_matches('"').replace('…', "\u{FFFF}"))),
    }
}
