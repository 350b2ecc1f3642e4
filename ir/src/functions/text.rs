//! The methods of strings. Positions count UTF-16 code units, as in Java.

use super::native::{List, Number, native};
use super::{Definition, Special, display};
use crate::{Context, Fault, FaultKind, Kind, Op, Relation, Value};

#[derive(Clone, Copy)]
struct Char(i32);

native! { Char: Special::Char, Value::Int(unit) => Char(unit), |this, _| this.0.into(); }

pub(super) fn definitions() -> Vec<Definition> {
    let mut all = define! { cx;
        "length"(text: &str) -> i32 = length(text);
        "isEmpty"(text: &str) -> bool = text.is_empty();
        "isBlank"(text: &str) -> bool = text.chars().all(is_whitespace);
        "startsWith"(text: &str, part: &str, at: i32) -> bool = match place(text, at) {
            Place::At(start) => text[start..].starts_with(part),
            Place::Inside(_) => part.is_empty(),
            Place::Outside => false,
        };
        "indexOf"(text: &str, part: &str) -> i32 = position(text, text.find(part));
        "indexOf"(text: &str, part: &str, from: i32) -> i32 = index_from(text, part, from);
        "lastIndexOf"(text: &str, part: &str) -> i32 = position(text, text.rfind(part));
        "lastIndexOf"(text: &str, part: &str, from: i32) -> i32 = last_index_from(text, part, from);
        fails "substring"(text: &str, start: i32) -> &str = &text[offset(text, start)?..];
        fails "substring"(text: &str, start: i32, end: i32) -> &str = substring(text, start, end)?;
        fails "charAt"(text: &str, at: i32) -> Char = {
            let unit = usize::try_from(at).ok().and_then(|at| text.encode_utf16().nth(at));
            Char(unit.ok_or_else(|| outside(text, at))?.into())
        };
        "concat"(a: &str, b: &str) -> &str = cx.text(|out| out.push(a).and_then(|()| out.push(b)))?;
        "compareTo"(a: &str, b: &str) -> i32 = {
            let units = a.encode_utf16().map(i32::from).zip(b.encode_utf16().map(i32::from));
            first_difference(units, a, b)
        };
        "compareToIgnoreCase"(a: &str, b: &str) -> i32 = {
            // Java looks at whole characters only if neither string is Latin-1.
            let by_unit = [a, b].iter().any(|text| text.chars().all(|c| c <= '\u{FF}'));
            let folded = |c: char| match by_unit {
                true => fold_case(c).encode_utf16(&mut [0; 2])[0].into(),
                false => fold_case(c) as i32,
            };
            first_difference(a.chars().map(folded).zip(b.chars().map(folded)), a, b)
        };
        "fold case"(text: Option<&str>) -> Option<&str> =
            text.map(|text| recase(cx, text, u8::to_ascii_lowercase, fold_all)).transpose()?;
        "toLowerCase"(text: &str) -> &str =
            recase(cx, text, u8::to_ascii_lowercase, str::to_lowercase)?;
        "toUpperCase"(text: &str) -> &str = upper_case(cx, text)?;
        "trim"(text: &str) -> &str = text.trim_matches(|c| c <= ' ');
        "strip"(text: &str) -> &str = text.trim_matches(is_whitespace);
        "stripLeading"(text: &str) -> &str = text.trim_start_matches(is_whitespace);
        "stripTrailing"(text: &str) -> &str = text.trim_end_matches(is_whitespace);
        fails "replace"(text: &str, old: &str, new: &str) -> &str = replace(cx, text, old, new)?;
        "java.lang.String.join"(separator: &str, parts: List<Option<&str>>) -> &str =
            join(cx, parts.0, separator)?;
        "#COLLECTION.join"(parts: List<Option<&str>>, separator: &str) -> &str =
            join(cx, parts.0, separator)?;
        "#COLLECTION.join"(parts: List<Option<Number>>, separator: &str) -> &str =
            join(cx, parts.0, separator)?;
    };
    all.extend([Relation::StartsWith, Relation::EndsWith, Relation::Contains].map(|relation| {
        Definition::operator::<&str, &str, bool>(relation.name(), Op::Relate(relation))
    }));
    all
}

pub(super) fn length(text: &str) -> i32 {
    if text.is_ascii() {
        text.len() as i32
    } else {
        text.chars().map(|c| c.len_utf16() as i32).sum()
    }
}

/// Where a UTF-16 position lies in UTF-8 text.
enum Place {
    /// At this byte.
    At(usize),
    /// In the middle of the four-byte character that starts at this byte.
    Inside(usize),
    Outside,
}

fn place(text: &str, position: i32) -> Place {
    let Ok(mut left) = usize::try_from(position) else { return Place::Outside };
    if text.as_bytes().get(..left).is_some_and(<[u8]>::is_ascii) {
        return Place::At(left);
    }
    for (byte, c) in text.char_indices() {
        match left.checked_sub(c.len_utf16()) {
            Some(rest) => left = rest,
            None if left == 0 => return Place::At(byte),
            None => return Place::Inside(byte),
        }
    }
    if left == 0 { Place::At(text.len()) } else { Place::Outside }
}

fn offset(text: &str, position: i32) -> Result<usize, Fault> {
    match place(text, position) {
        Place::At(byte) => Ok(byte),
        Place::Inside(_) => Err(cut_in_half()),
        Place::Outside => Err(outside(text, position)),
    }
}

fn position(text: &str, byte: Option<usize>) -> i32 {
    byte.map_or(-1, |byte| length(&text[..byte]))
}

fn outside(text: &str, position: i32) -> Fault {
    let message = format!("position {position} is outside a string of length {}", length(text));
    Fault::new(FaultKind::Index, message)
}

pub(super) fn cut_in_half() -> Fault {
    Fault::argument(
        "this would cut a character that takes two UTF-16 units, such as an emoji, in half",
    )
}

pub(super) fn substring(text: &str, start: i32, end: i32) -> Result<&str, Fault> {
    text.get(offset(text, start)?..offset(text, end)?).ok_or_else(|| {
        Fault::new(FaultKind::Index, format!("the start, {start}, is after the end, {end}"))
    })
}

fn index_from(text: &str, part: &str, from: i32) -> i32 {
    let start = match place(text, from.max(0)) {
        Place::Inside(_) if part.is_empty() => return from,
        Place::Inside(byte) => byte + 4,
        Place::At(byte) => byte,
        Place::Outside => text.len(),
    };
    position(text, text[start..].find(part).map(|found| start + found))
}

fn last_index_from(text: &str, part: &str, from: i32) -> i32 {
    let last_start = match place(text, from) {
        Place::Outside if from < 0 => return -1,
        Place::Inside(_) if part.is_empty() => return from,
        Place::At(byte) | Place::Inside(byte) => byte,
        Place::Outside => text.len(),
    };
    position(text, text[..text.floor_char_boundary(last_start + part.len())].rfind(part))
}

fn first_difference(pairs: impl Iterator<Item = (i32, i32)>, a: &str, b: &str) -> i32 {
    pairs
        .map(|(a, b)| a - b)
        .find(|&difference| difference != 0)
        .unwrap_or_else(|| length(a) - length(b))
}

/// Java's `Character.isWhitespace`, which leaves out the spaces that do not break.
fn is_whitespace(c: char) -> bool {
    matches!(c, '\u{1C}'..='\u{1F}')
        || (c.is_whitespace() && !matches!(c, '\u{85}' | '\u{A0}' | '\u{2007}' | '\u{202F}'))
}

/// The character that Java compares when it ignores case. It never becomes two.
fn fold_case(c: char) -> char {
    let mut upper = c.to_uppercase();
    let upper = if upper.len() == 1 { upper.next().unwrap_or(c) } else { c };
    upper.to_lowercase().next().unwrap_or(upper)
}

/// `text` in the one form that it shares with all that differs from it only in case.
pub fn fold_all(text: &str) -> String {
    text.chars().map(fold_case).collect()
}

pub(super) fn upper_case<'a>(context: &'a Context, text: &'a str) -> Result<&'a str, Fault> {
    recase(context, text, u8::to_ascii_uppercase, str::to_uppercase)
}

fn recase<'a>(
    context: &'a Context,
    text: &'a str,
    ascii: impl Fn(&u8) -> u8,
    unicode: impl Fn(&str) -> String,
) -> Result<&'a str, Fault> {
    if !text.is_ascii() {
        return context.text(|out| out.push(&unicode(text)));
    }
    if text.bytes().all(|byte| ascii(&byte) == byte) {
        return Ok(text);
    }
    context.text(|out| {
        text.as_bytes().chunks(64).try_for_each(|chunk| {
            let changed: arrayvec::ArrayVec<u8, 64> = chunk.iter().map(&ascii).collect();
            out.push(str::from_utf8(&changed).expect("ASCII is UTF-8"))
        })
    })
}

fn replace<'a>(context: &'a Context, text: &str, old: &str, new: &str) -> Result<&'a str, Fault> {
    if old.is_empty() && !new.is_empty() && text.chars().any(|c| c.len_utf16() > 1) {
        return Err(cut_in_half());
    }
    context.text(|out| {
        text.split(old).enumerate().try_for_each(|(at, part)| {
            out.push(if at > 0 { new } else { "" })?;
            out.push(part)
        })
    })
}

fn join<'a>(context: &'a Context, parts: &[Value<'_>], separator: &str) -> Result<&'a str, Fault> {
    context.text(|out| {
        parts.iter().enumerate().try_for_each(|(at, &part)| {
            out.push(if at > 0 { separator } else { "" })?;
            display::write(out, part, &part.scalar_kind().unwrap_or(Kind::Nothing))
        })
    })
}
