//! Records from text, whose JSON may have members that the model does not declare. In typed output
//! those follow the declared ones, as text.

use bumpalo::Bump;
use rowmatch_ir::{Field, Kind, Value};
use serde_json::value::RawValue;

use crate::formats::events::{Block, Chunk, Decoder, Events, Raw, Request, Syntax};
use crate::formats::json;
use crate::formats::text::quoted;

/// The most members that a record may gain.
const MOST_MEMBERS: usize = 1024;

pub fn has_record(kind: &Kind) -> bool {
    match kind.plain() {
        Kind::List(element) => has_record(&element.kind),
        kind => matches!(kind, Kind::Record(_)),
    }
}

/// Notes in the schema which members the records of `input` have: in all of a file, or in the
/// start of a pipe.
pub fn survey(events: &mut Events, request: Request<'_>, input: &[Field]) -> Result<(), String> {
    let is_typed = matches!(events.schema.syntax, Syntax::Arrow(_));
    if is_typed || !input.iter().any(|field| has_record(&field.ty.kind)) {
        return Ok(());
    }
    let decoder = Decoder::new(&events.schema, input, request.notation)?;
    let columns = input.iter().zip(&decoder.positions).filter(|it| has_record(&it.0.ty.kind));
    let mut columns: Vec<(usize, Kind)> =
        columns.filter_map(|(field, &at)| Some((at?, field.ty.kind.clone()))).collect();
    let mut add = |chunk: &Chunk| {
        decoder.decode(chunk, |block| {
            for event in (0..block.len).filter(|event| !block.failures.contains_key(event)) {
                for (at, kind) in &mut columns {
                    if let Some(wider) = widened(kind, json_of(&block, event, *at)) {
                        *kind = wider;
                    }
                }
            }
            Ok::<(), String>(())
        })
    };
    if events.progress().total.is_some() {
        let mut again = Events::open(request)?;
        while let Some(chunk) = again.next_chunk()? {
            add(&chunk)?;
        }
    } else {
        events.sample(1)?.try_for_each(add)?;
    }
    columns.into_iter().for_each(|(at, kind)| events.schema.stored[at] = Some(kind));
    Ok(())
}

/// The text of a cell that holds JSON.
pub fn json_of<'a>(block: &Block<'a>, event: usize, column: usize) -> &'a str {
    let Raw::Text(rows) = &block.raw else { return "" };
    let cell = rows.cell(event, column);
    rows.dialect.map_or(cell, |dialect| dialect.content(cell, block.arena).trim())
}

fn elements(list: &str) -> impl Iterator<Item = &str> {
    serde_json::from_str::<Vec<&RawValue>>(list).unwrap_or_default().into_iter().map(RawValue::get)
}

/// `kind` with the members that only `text` has, if there are any.
fn widened(kind: &Kind, text: &str) -> Option<Kind> {
    match kind.plain() {
        Kind::List(element) if has_record(kind) => {
            let wider = elements(text).fold(None, |wider: Option<Kind>, item| {
                widened(wider.as_ref().unwrap_or(&element.kind), item).or(wider)
            });
            wider.map(|kind| Kind::list(kind.or_null()))
        }
        Kind::Record(fields) if text.starts_with('{') => {
            let mut wider = std::borrow::Cow::Borrowed(&fields[..]);
            let _ = json::members(text, |key, member| {
                match wider.iter().position(|field| field.name == key) {
                    Some(at) => {
                        if let Some(kind) = widened(&wider[at].ty.kind, member) {
                            wider.to_mut()[at].ty.kind = kind;
                        }
                    }
                    None if wider.len() < MOST_MEMBERS => {
                        wider.to_mut().push(Field::new(key, Kind::String.or_null()));
                    }
                    None => {}
                }
                Ok(())
            });
            match wider {
                std::borrow::Cow::Borrowed(_) => None,
                std::borrow::Cow::Owned(fields) => Some(Kind::Record(fields.into())),
            }
        }
        _ => None,
    }
}

/// `value`, which was read from `text`, with the further members that `kind` has.
pub fn completed<'a>(
    value: Value<'a>,
    text: &'a str,
    kind: &Kind,
    arena: &'a Bump,
) -> Result<Value<'a>, String> {
    match (value, kind.plain()) {
        (Value::List(items), Kind::List(element)) if has_record(kind) => {
            let items = arena.alloc_slice_copy(items);
            for (item, text) in items.iter_mut().zip(elements(text)) {
                *item = completed(*item, text, &element.kind, arena)?;
            }
            Ok(Value::List(items))
        }
        (Value::Record(declared), Kind::Record(fields)) => {
            let all = arena.alloc_slice_fill_copy(fields.len(), Value::Null);
            json::members(text, |key, member| {
                let at = fields.iter().position(|field| field.name == key).ok_or_else(|| {
                    format!(
                        "the output has no place for the member {}; declare it in the model, \
                         or leave the column out with --select",
                        quoted(key)
                    )
                })?;
                all[at] = match declared.get(at) {
                    Some(&value) => completed(value, member, &fields[at].ty.kind, arena)?,
                    None => json::as_text(member, arena).into(),
                };
                Ok(())
            })?;
            Ok(Value::Record(all))
        }
        _ => Ok(value),
    }
}
