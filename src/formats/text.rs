//! Values as the text of a cell.

use std::io::Write;

use bumpalo::Bump;
use rowmatch_ir::{Decimal, Kind, Type, Value};

use super::{Notation, json, number, time};

/// Reads a cell. An empty one is null, and a list or record is written in JSON.
#[inline]
pub fn read<'a>(
    text: &'a str,
    ty: &Type,
    notation: &Notation,
    arena: &'a Bump,
) -> Result<Value<'a>, String> {
    let usual = match ty.kind {
        Kind::Double | Kind::Decimal if !notation.has_plain_point(text) => None,
        _ => read_usual(text, &ty.kind),
    };
    usual.map_or_else(|| read_any(text, ty, notation, arena), Ok)
}

/// Reads the spellings that programs write, which are nearly all that a large file holds.
#[inline(always)]
pub(super) fn read_usual<'a>(text: &'a str, kind: &Kind) -> Option<Value<'a>> {
    match kind {
        Kind::String if !text.is_empty() => Some(Value::String(text)),
        Kind::Int => text.parse().ok().map(Value::Int),
        Kind::Long => text.parse().ok().map(Value::Long),
        Kind::Double => {
            text.parse().ok().filter(|value: &f64| value.is_normal()).map(Value::Double)
        }
        Kind::Decimal => Decimal::from_short(text).map(Value::Decimal),
        Kind::Bool => text.parse().ok().map(Value::Bool),
        Kind::Date => time::iso_date(text).map(Value::from),
        Kind::Ip => text.parse().ok().map(Value::Ip),
        _ => None,
    }
}

fn read_any<'a>(
    text: &'a str,
    ty: &Type,
    notation: &Notation,
    arena: &'a Bump,
) -> Result<Value<'a>, String> {
    let kind = ty.kind.plain();
    match (kind, text.trim()) {
        (Kind::String, _) if !text.is_empty() => Ok(Value::String(text)),
        (_, "") => null(ty),
        (Kind::Bool, word) => match word.to_ascii_lowercase().as_str() {
            "true" | "yes" | "1" => Ok(Value::Bool(true)),
            "false" | "no" | "0" => Ok(Value::Bool(false)),
            _ => Err(not_a(text, kind)),
        },
        (Kind::List(element), text) if Kind::SCALARS.contains(&element.kind) => {
            json::parse(text, ty, notation, arena).map_err(|why| {
                let is_array = serde_json::from_str::<Vec<serde::de::IgnoredAny>>(text).is_ok();
                if is_array { why } else { not_a_list(text, &element.kind) }
            })
        }
        (Kind::List(_) | Kind::Record(_) | Kind::Nothing, text) => {
            json::parse(text, ty, notation, arena)
        }
        (Kind::Ip, text) => read_usual(text, kind).ok_or_else(|| not_a(text, kind)),
        (_, text) if kind.is_number() => number::read(text, kind, notation),
        (_, text) => time::read(text, kind, notation),
    }
}

/// Whether people put this character between the items of a list.
pub(crate) fn is_separator(character: char) -> bool {
    ",;|\n\r\t，；、".contains(character)
}

/// The items that `text` has if it is meant as a list.
pub(crate) fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_separator).map(str::trim).filter(|item| !item.is_empty())
}

/// Says how to write the items of `text` in JSON.
fn not_a_list(text: &str, element: &Kind) -> String {
    let is_bare = element.is_number() || *element == Kind::Bool;
    let spelt = items(text.trim_matches(['[', ']', '{', '}'])).map(|item| {
        let item = item.trim_matches(['"', '\'']);
        if is_bare { item.to_owned() } else { serde_json::Value::from(item).to_string() }
    });
    let list = format!("[{}]", spelt.collect::<Vec<_>>().join(","));
    format!("{} is not a list; write it in JSON, as {}", quoted(text), quoted(&list))
}

/// Null, if the type allows it.
pub(super) fn null(ty: &Type) -> Result<Value<'static>, String> {
    match ty.nullable {
        true => Ok(Value::Null),
        false => Err(format!("a value is required (the type `{}?` would allow none)", ty.kind)),
    }
}

/// Appends a value as [`read`] reads it: nothing for null, and a string as it is.
pub fn write(out: &mut Vec<u8>, value: Value<'_>, kind: &Kind) {
    let text = match value {
        Value::Null => "",
        Value::String(text) => text,
        Value::Bool(value) => ["false", "true"][usize::from(value)],
        Value::Int(value) => return out.extend(itoa::Buffer::new().format(value).as_bytes()),
        Value::Long(value) => return out.extend(itoa::Buffer::new().format(value).as_bytes()),
        Value::Decimal(value) if value.scale() >= 0 => return write_decimal(out, value),
        Value::Double(f64::INFINITY) => "Infinity",
        Value::Double(f64::NEG_INFINITY) => "-Infinity",
        Value::Double(value) => return out.extend(zmij::Buffer::new().format(value).as_bytes()),
        Value::List(_) | Value::Record(_) => return json::write(out, value, kind),
        _ => return write!(out, "{value}").expect("writing to memory cannot fail"),
    };
    out.extend(text.as_bytes());
}

/// The text that [`write`](write()) appends.
pub fn show(value: Value<'_>, kind: &Kind) -> String {
    let mut out = Vec::new();
    write(&mut out, value, kind);
    String::from_utf8(out).expect("values are written in UTF-8")
}

/// What `Display` writes for a scale that is not negative, several times as quickly.
fn write_decimal(out: &mut Vec<u8>, value: Decimal) {
    let (mut buffer, places) = (itoa::Buffer::new(), value.scale() as usize);
    let magnitude = value.mantissa().unsigned_abs();
    let digits = match u64::try_from(magnitude) {
        Ok(short) => buffer.format(short),
        Err(_) => buffer.format(magnitude),
    };
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(places));
    out.extend((value.mantissa() < 0).then_some(b'-'));
    out.extend(if whole.is_empty() { b"0" } else { whole });
    out.extend((places > 0).then_some(b'.'));
    out.extend(std::iter::repeat_n(b'0', places - fraction.len()));
    out.extend(fraction);
}

/// A user's text as a message quotes it: short, and on one line.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let more = if text.chars().nth(LONGEST).is_some() { "..." } else { "" };
    format!("`{}{more}`", printable(text.chars().take(LONGEST)))
}

/// Text with its control characters spelt out, so that they cannot act on a terminal.
pub fn printable(text: impl Iterator<Item = char>) -> String {
    text.fold(String::new(), |mut shown, c| {
        if c.is_control() {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
        shown
    })
}

/// Says that `text` is no value of `kind`, and what one looks like.
pub(super) fn not_a(text: &str, kind: &Kind) -> String {
    let example = match kind {
        Kind::Bool => " (true or false)",
        Kind::Date => " (such as 2025-04-30)",
        Kind::Time => " (such as 14:30:00)",
        Kind::DateTime => " (such as 2025-04-30T14:30:00)",
        Kind::Instant => " (such as 2025-04-30T14:30:00Z)",
        Kind::Duration => " (such as PT1H30M)",
        Kind::Ip => " (such as 10.0.0.1 or 2001:db8::1)",
        _ => "",
    };
    let article = if matches!(kind, Kind::Int | Kind::Instant | Kind::Ip) { "an" } else { "a" };
    format!("{} is not {article} {kind}{example}", quoted(text))
}
