//! `[constants]`: named values, typed by how TOML writes them or as `{ type = ..., value = ... }`.

use bumpalo::Bump;
use chrono_tz::Tz;
use rowmatch_ir::{Constant, Field, Kind, Type};
use toml::Spanned;
use toml::de::{DeInteger, DeValue};

use super::document::{Document, Section};
use crate::check::{self, Constants};
use crate::diagnostic::Diagnostic;
use crate::formats::{Notation, json};

pub fn read(section: &Section<'_>, timezone: Tz, document: &mut Document<'_>) -> Constants {
    let notation = Notation { timezone, ..Notation::default() };
    let mut constants = Constants::new();
    for (name, value) in section.table {
        let name = name.get_ref().to_string();
        match constant(value.get_ref(), &notation) {
            Ok(typed) => _ = constants.insert(name, typed),
            Err(why) => {
                document.error(Diagnostic::new(value.span(), why));
                document.undeclared.push(name);
            }
        }
    }
    constants
}

/// `value` as a value of `ty`, unless it is reported as none.
pub fn typed(
    value: &Spanned<DeValue<'_>>,
    ty: &Type,
    timezone: Tz,
    document: &mut Document<'_>,
) -> Option<Constant> {
    let read = convert(value.get_ref(), ty, &Notation { timezone, ..Notation::default() });
    read.map_err(|why| document.error(Diagnostic::new(value.span(), why))).ok()
}

fn convert(value: &DeValue<'_>, ty: &Type, notation: &Notation) -> Result<Constant, String> {
    Ok(Constant::new(json::parse(&to_json(value), ty, notation, &Bump::new())?))
}

fn constant(value: &DeValue<'_>, notation: &Notation) -> Result<(Kind, Constant), String> {
    let declared = value.get("type").and_then(|ty| ty.get_ref().as_str()).zip(value.get("value"));
    let (ty, value): (Type, _) = match declared {
        Some((ty, value)) => (check::parse_type(ty).map_err(|e| e.message)?, value.get_ref()),
        None => (kind(value)?.into(), value),
    };
    let constant = convert(value, &ty, notation)?;
    Ok((ty.kind, constant))
}

fn kind(value: &DeValue<'_>) -> Result<Kind, String> {
    Ok(match value {
        DeValue::String(_) => Kind::String,
        DeValue::Integer(number) if i32::try_from(integer(number)).is_ok() => Kind::Int,
        DeValue::Integer(_) => Kind::Long,
        DeValue::Float(_) => Kind::Double,
        DeValue::Boolean(_) => Kind::Bool,
        DeValue::Datetime(moment) => match (moment.date, moment.time, moment.offset) {
            (_, None, _) => Kind::Date,
            (None, ..) => Kind::Time,
            (_, _, None) => Kind::DateTime,
            _ => Kind::Instant,
        },
        DeValue::Array(items) => {
            let mut element = Kind::Nothing;
            for item in items.iter() {
                element = match (element, kind(item.get_ref())?) {
                    (Kind::Nothing, next) => next,
                    (so_far, next) if so_far == next => next,
                    (Kind::Int, wider @ (Kind::Long | Kind::Double))
                    | (wider @ (Kind::Long | Kind::Double), Kind::Int) => wider,
                    (a, b) => return Err(format!("a list cannot hold both {a} and {b}")),
                };
            }
            Kind::list(element)
        }
        DeValue::Table(table) => {
            let fields = table.iter().map(|(name, value)| {
                kind(value.get_ref()).map(|kind| Field::new(name.get_ref().as_ref(), kind))
            });
            Kind::Record(fields.collect::<Result<_, _>>()?)
        }
    })
}

/// An integer too large for any type is still too large when it is clamped.
fn integer(number: &DeInteger<'_>) -> i128 {
    i128::from_str_radix(number.as_str(), number.radix()).unwrap_or(i128::MAX)
}

/// The same value in JSON, with every digit of its numbers.
pub fn to_json(value: &DeValue<'_>) -> String {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    match value {
        DeValue::String(text) => string(text),
        DeValue::Integer(number) => integer(number).to_string(),
        DeValue::Float(number) if number.as_str().contains('n') => string(number.as_str()),
        DeValue::Float(number) => number.as_str().trim_start_matches('+').to_owned(),
        DeValue::Boolean(value) => value.to_string(),
        DeValue::Datetime(moment) => string(&moment.to_string()),
        DeValue::Array(items) => {
            let items: Vec<String> = items.iter().map(|item| to_json(item.get_ref())).collect();
            format!("[{}]", items.join(","))
        }
        DeValue::Table(table) => {
            let members = table.iter().map(|(name, value)| {
                format!("{}:{}", string(name.get_ref()), to_json(value.get_ref()))
            });
            format!("{{{}}}", members.collect::<Vec<_>>().join(","))
        }
    }
}
