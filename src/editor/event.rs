//! The form in which an event is typed.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bumpalo::Bump;
use rowmatch_grammar::cell::unquote;
use rowmatch_ir::{Field, Kind, Type, Value};
use serde::{Serialize, Serializer};

use crate::check::Scope;
use crate::formats::{Notation, json, text};

/// Texts by the dotted names of fields.
pub type Entries = BTreeMap<String, String>;

#[derive(Serialize)]
pub struct FormField {
    /// With dots if it is inside a record.
    pub name: String,
    /// The names on the way to it.
    path: Vec<String>,
    #[serde(rename = "type", serialize_with = "as_text")]
    pub ty: Type,
    /// The values that it may have, if they are few.
    choices: Vec<String>,
}

fn as_text<S: Serializer>(ty: &Type, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(ty)
}

/// The fields of the form. A record that may be null is one of them, and is typed in JSON.
pub fn form(scope: &Scope<'_>) -> Vec<FormField> {
    flatten(scope.input, &[], scope, false)
}

/// The fields of the form, and also those inside records that may be null.
pub fn all_fields(scope: &Scope<'_>) -> Vec<FormField> {
    flatten(scope.input, &[], scope, true)
}

fn flatten(
    fields: &[Field],
    owner: &[String],
    scope: &Scope<'_>,
    opens_all: bool,
) -> Vec<FormField> {
    let flat = fields.iter().flat_map(|Field { name, ty }| {
        let path = [owner, std::slice::from_ref(name)].concat();
        let name = path.join(".");
        let values = match &ty.kind {
            Kind::Record(inner) if opens_all || !ty.nullable => {
                return flatten(inner, &path, scope, opens_all);
            }
            Kind::Bool => &[Value::Bool(true), Value::Bool(false)],
            _ => scope.allowed.iter().find(|it| it.name == name).map_or(&[][..], |it| it.values()),
        };
        let choices = values.iter().map(|&value| entry(value, &ty.kind)).collect();
        vec![FormField { name, path, ty: ty.clone(), choices }]
    });
    flat.collect()
}

/// A value as it is typed. Text has quotes if it would otherwise be misread, or not be seen whole.
fn entry(value: Value<'_>, kind: &Kind) -> String {
    match value {
        Value::String(text)
            if matches!(text, "" | "null")
                || text.trim() != text
                || text.starts_with(['"', '\''])
                || text.contains(char::is_control) =>
        {
            serde_json::Value::from(text).to_string()
        }
        _ => text::show(value, kind),
    }
}

/// The event that was typed, or else why each field that is wrong is.
///
/// An entry is read as a cell is. Nothing and `null` are null in any field. Text may be in quotes, as
/// in JSON, so `""` is the empty string.
pub fn read<'a>(
    entries: &'a Entries,
    scope: &Scope<'_>,
    arena: &'a Bump,
) -> Result<&'a [Value<'a>], Entries> {
    let mut reader = FormReader::new(entries, scope, arena);
    let event = reader.record(scope.input, "");
    if reader.misfits.is_empty() { Ok(event) } else { Err(reader.misfits) }
}

/// The entries that are not empty, as a JSON object with dotted names.
pub fn some_in_json(entries: &Entries, scope: &Scope<'_>) -> Result<String, String> {
    let (arena, mut json) = (Bump::new(), Vec::new());
    let mut reader = FormReader::new(entries, scope, &arena);
    let fields = all_fields(scope).into_iter().map(|field| Field::new(field.name, field.ty));
    let is_given = |field: &Field| entries.get(&field.name).is_some_and(|text| !text.is_empty());
    let given: Vec<Field> = fields.filter(is_given).collect();
    let values = reader.record(&given, "");
    if let Some((name, why)) = reader.misfits.first_key_value() {
        return Err(format!("field `{name}`: {why}"));
    }
    json::write_object(&mut json, &given, values.iter().copied());
    Ok(String::from_utf8_lossy(&json).into_owned())
}

struct FormReader<'a> {
    entries: &'a Entries,
    notation: Notation,
    arena: &'a Bump,
    misfits: Entries,
}

impl<'a> FormReader<'a> {
    fn new(entries: &'a Entries, scope: &Scope<'_>, arena: &'a Bump) -> FormReader<'a> {
        let notation = Notation { timezone: scope.timezone, ..Notation::default() };
        FormReader { entries, notation, arena, misfits: Entries::new() }
    }

    fn record(&mut self, fields: &[Field], prefix: &str) -> &'a [Value<'a>] {
        let values: Vec<Value<'a>> = fields.iter().map(|field| self.value(field, prefix)).collect();
        self.arena.alloc_slice_copy(&values)
    }

    fn value(&mut self, Field { name, ty }: &Field, prefix: &str) -> Value<'a> {
        let name = format!("{prefix}{name}");
        let entry = self.entries.get(&name).map_or("", String::as_str);
        let entry = if entry.trim() == "null" { "" } else { entry };
        let content =
            serde_json::from_str::<String>(entry).ok().map(Cow::from).or_else(|| unquote(entry));
        let value = match (&ty.kind, content) {
            (Kind::Record(fields), _) if !ty.nullable => {
                Ok(Value::Record(self.record(fields, &format!("{name}."))))
            }
            (Kind::String, Some(content)) => Ok(Value::String(self.arena.alloc_str(&content))),
            _ if entry.is_empty() && !ty.nullable => Err("a value is required".to_owned()),
            // The table's decimal mark does not hold here, and a comma is too easily misread.
            (kind, _) if kind.is_number() && entry.contains(',') => {
                Err("write the number with a point and no commas, such as `1234.5`".to_owned())
            }
            _ => text::read(entry, ty, &self.notation, self.arena),
        };
        value.map_err(|why| self.misfits.insert(name, why)).unwrap_or(Value::Null)
    }
}
