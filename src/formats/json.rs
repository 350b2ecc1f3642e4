//! Values as JSON. Numbers are read from their text, so longs and decimals stay exact.

use std::ops::Range;

use bumpalo::Bump;
use rowmatch_ir::functions::selected_entries;
use rowmatch_ir::{EventError, Field, Kind, Type, Value};
use serde_json::value::RawValue;
use smallvec::SmallVec;

use super::builder::{Built, RecordBuilder, ValueBuilder, misfit};
pub use super::members::members;
use super::members::{flat_list, invalid, plain_string, try_members};
use super::text::{self, not_a, quoted};
use super::word::Word;
use super::{Notation, number, time};

/// Reads a JSON text as a value of `ty`.
///
/// Nothing is coerced: text is not a number, nor a number text. Times are strings, as are the
/// doubles `NaN` and `Infinity`. A decimal may be a string too, since JSON tools round numbers.
pub fn parse<'a>(
    json: &'a str,
    ty: &Type,
    notation: &Notation,
    arena: &'a Bump,
) -> Result<Value<'a>, String> {
    checked(json, ty, notation, arena).map_err(|error| error.to_string())
}

/// [`parse`] with an error that says which field is to blame.
pub(super) fn checked<'a>(
    json: &'a str,
    ty: &Type,
    notation: &Notation,
    arena: &'a Bump,
) -> Result<Value<'a>, EventError> {
    let json = match ty.kind {
        // An object is checked while its members are read.
        Kind::Record(_) if json.starts_with('{') => json,
        _ => deserialized::<&RawValue>(json)?.get(),
    };
    let mut value = Value::Null;
    build(json, ValueBuilder { ty, notation, arena, out: &mut value }).map(|()| value)
}

fn deserialized<'a, T: serde::Deserialize<'a>>(json: &'a str) -> Result<T, EventError> {
    serde_json::from_str(json).map_err(|error| misfit(invalid(json, &error)))
}

/// [`parse`] for text that is known to be one JSON value without space around it, or is empty.
#[inline]
pub fn read<'a>(
    json: &'a str,
    ty: &Type,
    notation: &Notation,
    arena: &'a Bump,
) -> Result<Value<'a>, String> {
    read_usual(json, &ty.kind).map(Ok).unwrap_or_else(|| {
        let mut value = Value::Null;
        let built = build_any(json, ValueBuilder { ty, notation, arena, out: &mut value });
        built.map(|()| value).map_err(|error| error.to_string())
    })
}

/// Builds the value that is known to lie at `place` in `json`.
#[inline(always)]
pub(crate) fn build_part<'a>(
    json: &'a str,
    place: Range<usize>,
    value: ValueBuilder<'_, 'a>,
) -> Built {
    let word = || Word::at(json.as_bytes(), place.clone());
    *value.out = match value.ty.kind {
        Kind::Bool if let Some(it) = word().and_then(Word::bool) => Value::Bool(it),
        Kind::Int if let Some(it) = word().and_then(Word::digits) => Value::Int(it),
        Kind::Long if let Some(it) = word().and_then(Word::digits) => Value::Long(it.into()),
        Kind::Double if let Some(it) = word().and_then(Word::fraction) => Value::Double(it),
        Kind::String if let Some(it) = unescaped_part(json, place.clone()) => Value::String(it),
        Kind::Date
            if let Some(it) = unescaped_part(json, place.clone()).and_then(time::iso_date) =>
        {
            it.into()
        }
        _ => return build(&json[place], value),
    };
    Ok(())
}

#[inline(always)]
fn build<'a>(json: &'a str, value: ValueBuilder<'_, 'a>) -> Built {
    match read_usual(json, &value.ty.kind) {
        Some(usual) => *value.out = usual,
        None => return build_any(json, value),
    }
    Ok(())
}

fn build_any<'a>(json: &'a str, value: ValueBuilder<'_, 'a>) -> Built {
    let ValueBuilder { ty, notation, arena, out } = value;
    match (json.bytes().next(), ty.kind.plain()) {
        (Some(b'['), Kind::List(_)) => {
            let list = ValueBuilder { ty, notation, arena, out };
            let mut places = SmallVec::<[_; 16]>::new();
            if flat_list(json, 0, &mut |place| places.push(place)).is_some() {
                return list
                    .items(places.len(), |at, item| build_part(json, places[at].clone(), item));
            }
            let items: Vec<&RawValue> = deserialized(json)?;
            list.items(items.len(), |at, item| build(items[at].get(), item))
        }
        (Some(b'{'), Kind::Record(fields)) => {
            build_record(json, RecordBuilder::new(fields, notation, arena, out))
        }
        _ => read_scalar(json, ty, notation, arena).map(|scalar| *out = scalar).map_err(misfit),
    }
}

#[inline(always)]
fn build_record<'a>(json: &'a str, mut record: RecordBuilder<'_, 'a>) -> Built {
    try_members(json, |key, json| record.member(key, |value| build(json, value)), misfit)?;
    record.finish()
}

#[inline(always)]
fn read_usual<'a>(json: &'a str, kind: &Kind) -> Option<Value<'a>> {
    match kind {
        Kind::String | Kind::Date | Kind::Ip => text::read_usual(unescaped(json)?, kind),
        _ => text::read_usual(json, kind),
    }
}

fn read_scalar<'a>(
    json: &'a str,
    ty: &Type,
    notation: &Notation,
    arena: &'a Bump,
) -> Result<Value<'a>, String> {
    let kind = ty.kind.plain();
    match (json.bytes().next(), kind) {
        (None | Some(b'n'), _) => text::null(ty),
        (Some(b'"'), _) => {
            let text = string(json, arena)?;
            match kind {
                Kind::String => Ok(Value::String(text)),
                Kind::Decimal => number::exact(text, kind),
                Kind::Double if let Some(value) = number::not_finite(text) => Ok(value.into()),
                Kind::Date | Kind::Time | Kind::DateTime | Kind::Instant | Kind::Duration => {
                    time::read(text.trim(), kind, notation)
                }
                Kind::Ip => text::read_usual(text.trim(), kind).ok_or_else(|| not_a(text, kind)),
                _ => Err(format!("the text {}", not_a(json, kind))),
            }
        }
        (Some(b'-' | b'0'..=b'9'), _) if kind.is_number() => number::exact(json, kind),
        (Some(first @ (b't' | b'f')), Kind::Bool) => Ok(Value::Bool(first == b't')),
        _ => Err(not_a(json, kind)),
    }
}

/// Reads a JSON object as the values of `fields`, by the rule of an
/// [`EventBuilder`](crate::EventBuilder).
pub fn event<'a>(
    json: &'a str,
    fields: &[Field],
    notation: &Notation,
    arena: &'a Bump,
) -> Result<&'a [Value<'a>], EventError> {
    let mut event = Value::Null;
    build_record(json, RecordBuilder::new(fields, notation, arena, &mut event))?;
    let Value::Record(values) = event else { unreachable!("the record is finished") };
    Ok(values)
}

/// Says which field a problem is in.
pub fn in_field(field: &Field, why: &str) -> String {
    format!("field `{}`: {why}", field.name)
}

/// Says that a member is nearly called like two fields.
pub(super) fn ambiguous(key: &str, a: &str, b: &str) -> String {
    format!("the field {} could be `{a}` or `{b}`", quoted(key))
}

/// Says that an object has two members of one name.
pub fn repeated(key: &str) -> String {
    format!("the field {} is there twice", quoted(key))
}

/// The inside of a JSON string that has no escapes.
#[inline]
fn unescaped(json: &str) -> Option<&str> {
    let inside = json.strip_prefix('"')?.strip_suffix('"')?;
    (!inside.bytes().any(|byte| byte == b'\\')).then_some(inside)
}

/// The [`unescaped`] inside of the value that is known to lie at `place` in `json`.
#[inline(always)]
pub(super) fn unescaped_part(json: &str, place: Range<usize>) -> Option<&str> {
    let is_string = json.as_bytes().get(place.start) == Some(&b'"') && !place.is_empty();
    let is_plain = is_string && plain_string(json.as_bytes(), place.start).is_some();
    is_plain.then(|| &json[place.start + 1..place.end - 1])
}

/// The text of a JSON string.
fn string<'a>(json: &'a str, arena: &'a Bump) -> Result<&'a str, String> {
    if let Some(text) = unescaped(json) {
        return Ok(text);
    }
    let text: String = serde_json::from_str(json).map_err(|error| invalid(json, &error))?;
    Ok(arena.alloc_str(&text))
}

/// Any JSON value as the text of a cell: a string without its quotes, and nothing for null.
#[inline]
pub fn as_text<'a>(json: &'a str, arena: &'a Bump) -> Option<&'a str> {
    match json.bytes().next()? {
        b'n' => None,
        // Half of a surrogate pair is no text, so it keeps its escape.
        b'"' => Some(string(json, arena).unwrap_or(&json[1..json.len() - 1])),
        _ => Some(json),
    }
}

/// Appends a value as JSON.
pub fn write(out: &mut Vec<u8>, value: Value<'_>, kind: &Kind) {
    match (value, kind.plain()) {
        (Value::Null, _) => out.extend(b"null"),
        (Value::String(text), _) => write_string(out, text),
        (Value::List(items), Kind::List(element)) => {
            out.push(b'[');
            for (position, &item) in items.iter().enumerate() {
                out.extend((position > 0).then_some(b','));
                write(out, item, &element.kind);
            }
            out.push(b']');
        }
        (Value::Record(&[Value::List(entries)]), _)
            if let Some(Kind::List(entry)) = selected_entries(kind) =>
        {
            write_selection(out, entries, &entry.kind)
        }
        (Value::Record(items), Kind::Record(fields)) => {
            write_object(out, fields, items.iter().copied())
        }
        (Value::List(_) | Value::Record(_), _) => unreachable!("{value} is not a {kind}"),
        (Value::Bool(_) | Value::Int(_) | Value::Long(_) | Value::Decimal(_), _) => {
            text::write(out, value, kind);
        }
        (Value::Double(number), _) if number.is_finite() => text::write(out, value, kind),
        _ => {
            out.push(b'"');
            text::write(out, value, kind);
            out.push(b'"');
        }
    }
}

/// Appends the object whose members are `entries`, each a record of a key and a value.
fn write_selection(out: &mut Vec<u8>, entries: &[Value<'_>], entry: &Kind) {
    let Kind::Record(parts) = entry.plain() else { unreachable!("{entry} is not an entry") };
    let member = |entry: &_| match *entry {
        Value::Record(&[Value::String(key), value]) => {
            (Field::new(key, parts[1].ty.clone()), value)
        }
        _ => unreachable!("{entry} is not an entry"),
    };
    let (fields, values): (Vec<_>, Vec<_>) = entries.iter().map(member).unzip();
    write_object(out, &fields, values.into_iter());
}

/// Appends a JSON object with a value for each field.
pub fn write_object<'a>(
    out: &mut Vec<u8>,
    fields: &[Field],
    values: impl Iterator<Item = Value<'a>>,
) {
    write_members(out, fields.iter().zip(values));
}

/// Appends a JSON object with these members.
pub fn write_members<'f, 'v>(
    out: &mut Vec<u8>,
    members: impl Iterator<Item = (&'f Field, Value<'v>)>,
) {
    out.push(b'{');
    for (position, (field, value)) in members.enumerate() {
        write_key(out, position == 0, &field.name);
        write(out, value, &field.ty.kind);
    }
    out.push(b'}');
}

/// Appends what comes before the value of a member.
#[inline]
pub(crate) fn write_key(out: &mut Vec<u8>, is_first: bool, name: &str) {
    out.extend((!is_first).then_some(b','));
    write_string(out, name);
    out.push(b':');
}

/// Appends text as a JSON string.
pub fn write_string(out: &mut Vec<u8>, text: &str) {
    if text.bytes().fold(false, |found, it| found | matches!(it, b'"' | b'\\' | ..b' ')) {
        return serde_json::to_writer(out, text).expect("writing to memory cannot fail");
    }
    out.reserve(text.len() + 2);
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}
