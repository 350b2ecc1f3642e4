//! `[constants]`: named values, typed by how TOML writes them or as `{ type = ..., value = ... }`,
//! and lists that are kept in a sheet.

use bumpalo::Bump;
use chrono_tz::Tz;
use rowmatch_ir::{Constant, Field, Kind, Type, Value};
use toml::Spanned;
use toml::de::{DeInteger, DeValue};

use super::document::{Document, Section};
use crate::check::{self, Constants};
use crate::diagnostic::{Diagnostic, Severity};
use crate::formats::{Notation, json};
use crate::table::read_column;

pub fn read(section: &Section<'_>, timezone: Tz, document: &mut Document<'_>) -> Constants {
    let notation = Notation { timezone, ..Notation::default() };
    let mut constants = Constants::new();
    for (name, value) in section.table {
        let name = name.get_ref().to_string();
        let read = match kept_element(value.get_ref()).zip(value.get_ref().as_table()) {
            Some((element, table)) => {
                kept_list(&section.within(&name, table, value.span()), element, timezone, document)
            }
            None => constant(value.get_ref(), &notation),
        };
        match read {
            Ok(typed) => _ = constants.insert(name, typed),
            Err(why) => {
                document.error(Diagnostic::new(value.span(), why));
                document.undeclared.push(name);
            }
        }
    }
    constants
}

/// The type of the elements, if `value` is `{ type = "list<...>", table = ... }`.
fn kept_element(value: &DeValue<'_>) -> Option<Type> {
    value.get("table").filter(|_| value.get("value").is_none())?;
    match check::parse_type(value.get("type")?.get_ref().as_str()?).ok()?.kind {
        Kind::List(element) => Some(Type::clone(&element)),
        _ => None,
    }
}

/// The cells of one column that are not blank.
fn kept_list(
    section: &Section<'_>,
    element: Type,
    timezone: Tz,
    document: &mut Document<'_>,
) -> Result<(Kind, Constant), String> {
    let errors = document.report.count(Severity::Error);
    section.allow(&[&["type", "table", "column"], &Notation::SETTINGS[..]].concat(), document);
    section.require("column", "column = \"Code\"", document);
    let notation = section.notation(timezone, document);
    let mut read = || {
        let [file, heading] = ["table", "column"].map(|key| section.text(key, document));
        let heading = [heading?.value];
        let sheet = document.sheet(file?.value, &heading, &notation)?;
        let position = sheet.find_columns(&heading, &mut document.report)?[0];
        Some(read_column(&sheet, position, &element.kind, None, &mut document.report))
    };
    let column = read().filter(|_| document.report.count(Severity::Error) == errors);
    let column = column.ok_or("this list cannot be read from its table")?;
    let cells = (0..column.entries.len()).filter_map(|row| match column.get(row) {
        Value::Null => None,
        Value::String(text) => Some(text.trim()).filter(|it| !it.is_empty()).map(Value::String),
        value => Some(value),
    });
    Ok((Kind::list(element), Constant::new(Value::List(&Vec::from_iter(cells)))))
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
