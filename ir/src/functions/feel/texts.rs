//! Parts of strings.

use super::{length, place_in};
use crate::functions::Definition;
use crate::functions::native::List;
use crate::{Decimal, Fault};

pub(super) fn definitions() -> Vec<Definition> {
    define! { cx;
        "string length"(text: &str) -> i32 = text.chars().count() as i32;
        fails "feel substring"(text: &str, start: i32) -> &str = substring(text, start, i32::MAX)?;
        fails "feel substring"(text: &str, start: i32, count: i32) -> &str =
            substring(text, start, count)?;
        "substring before"(text: &str, part: &str) -> &str =
            text.split_once(part).map_or("", |(before, _)| before);
        "substring after"(text: &str, part: &str) -> &str =
            text.split_once(part).map_or("", |(_, after)| after);
        "string join"(parts: List<Option<&str>>, delimiter: Option<&str>) -> &str = cx.text(|out| {
            parts.iter().flatten().enumerate().try_for_each(|(at, part)| {
                out.push(delimiter.filter(|_| at > 0).unwrap_or_default())?;
                out.push(part)
            })
        })?;
        "feel string"(n: Decimal) -> &str =
            cx.text(|out| write!(out, "{}", n.without_trailing_zeros()))?;
    }
}

/// It has to start inside the text, but may end past it.
fn substring(text: &str, start: i32, count: i32) -> Result<&str, Fault> {
    let (skipped, count) = (place_in("string", start, text.chars().count())?, length(count)?);
    let after = |text: &str, count| text.char_indices().nth(count).map_or(text.len(), |(at, _)| at);
    let rest = &text[after(text, skipped)..];
    Ok(&rest[..after(rest, count)])
}
