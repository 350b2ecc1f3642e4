//! A model's events and results as JSON Schema, and an event to try it with.

mod sample;

use rowmatch_ir::functions::selected_entries;
use rowmatch_ir::{Allowed, Comparison, Field, Kind, Limit, Type, Value};
use serde_json::{Value as Json, json};

use crate::formats::json;
use crate::matcher::Matcher;
use crate::model::Model;

/// What tells the JSON that is read from that which is written.
#[derive(Clone, Copy)]
enum Side<'a> {
    /// A part of an event, at this path, and the limits on all of that.
    Event(&'a [usize], &'a [Allowed]),
    Result,
}

impl Model {
    /// The JSON Schema (2020-12) of an event, with the values that its fields allow.
    pub fn event_schema(&self) -> Json {
        object(self.input().iter(), Side::Event(&[], self.allowed()))
    }

    fn allowed(&self) -> &[Allowed] {
        &self.graph().inputs[self.chosen_input().unwrap_or(0)].allowed
    }
}

impl Matcher {
    /// The JSON Schema (2020-12) of one result.
    pub fn result_schema(&self) -> Json {
        let leaving = |output| object(self.members(output).map(|(field, _)| field), Side::Result);
        match self.outputs() {
            [] | [_] => leaving(self.outputs().first()),
            outputs => {
                let named = outputs.iter().map(|output| {
                    let mut schema = leaving(Some(output));
                    schema["properties"][&self.output()[0].name] = json!({ "const": output.name });
                    schema
                });
                json!({ "oneOf": Vec::from_iter(named) })
            }
        }
    }
}

fn object<'f>(fields: impl Iterator<Item = &'f Field>, side: Side<'_>) -> Json {
    let (mut properties, mut required) = (serde_json::Map::new(), Vec::new());
    for (position, Field { name, ty }) in fields.enumerate() {
        let schema = match side {
            Side::Event(path, allowed) => {
                value(ty, Side::Event(&[path, &[position]].concat(), allowed))
            }
            Side::Result => value(ty, side),
        };
        properties.insert(name.clone(), schema);
        required.extend((!ty.nullable || matches!(side, Side::Result)).then_some(name));
    }
    json!({ "type": "object", "properties": properties, "required": required })
}

fn value(ty: &Type, side: Side<'_>) -> Json {
    let is_read = matches!(side, Side::Event(..));
    let text = |format: &str| json!({ "type": "string", "format": format });
    let shaped = |pattern: String| json!({ "type": "string", "pattern": pattern });
    let integer = |format: &str, [least, most]: [i64; 2]| {
        json!({
            "type": "integer", "format": format, "minimum": least, "maximum": most,
        })
    };
    let mut schema = match ty.kind.plain() {
        Kind::Nothing => return json!({ "type": "null" }),
        _ if selected_entries(&ty.kind).is_some() => json!({ "type": "object" }),
        Kind::Bool => json!({ "type": "boolean" }),
        Kind::Int => integer("int32", [i32::MIN.into(), i32::MAX.into()]),
        Kind::Long => integer("int64", [i64::MIN, i64::MAX]),
        Kind::Double => json!({ "type": ["number", "string"], "pattern": NOT_FINITE }),
        Kind::Decimal if is_read => json!({ "type": ["number", "string"], "pattern": DIGITS }),
        Kind::Decimal => json!({ "type": "number", "format": "decimal" }),
        Kind::Date => text("date"),
        Kind::Time => shaped(format!("^{CLOCK}$")),
        Kind::DateTime => shaped(format!("^{DAY}T{CLOCK}$")),
        Kind::Instant => text("date-time"),
        // JSON Schema's own `duration` has months, and neither fractions nor a sign.
        Kind::Duration => shaped(DURATION.into()),
        Kind::Ip => {
            json!({ "type": "string", "anyOf": [{ "format": "ipv4" }, { "format": "ipv6" }] })
        }
        Kind::List(element) => {
            let side = if is_read { Side::Event(&[], &[]) } else { side };
            json!({ "type": "array", "items": value(element, side) })
        }
        Kind::Record(fields) => object(fields.iter(), side),
        Kind::String | Kind::Nominal(_) => json!({ "type": "string" }),
    };
    if let Side::Event(path, allowed) = side
        && let Some(allowed) = allowed.iter().find(|allowed| allowed.path == path)
    {
        limit(&mut schema, ty, allowed);
    }
    if ty.nullable { json!({ "anyOf": [schema, { "type": "null" }] }) } else { schema }
}

/// The text that may stand for a double, and for a decimal.
const NOT_FINITE: &str = "^(NaN|-?Infinity)$";
const DIGITS: &str = "^[+-]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][+-]?[0-9]{1,2})?$";
/// The forms of times that JSON Schema has no format for.
const DAY: &str = "[+-]?[0-9]{4,6}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])";
const CLOCK: &str = "([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\\.[0-9]{1,9})?)?";
const DURATION: &str =
    "^-?P([0-9]+W)?([0-9]+D)?(T([0-9]+H)?([0-9]+M)?([0-9]+(\\.[0-9]{1,9})?S)?)?$";

/// Narrows a schema to the allowed values. A range of anything but numbers can only be described.
fn limit(schema: &mut Json, ty: &Type, allowed: &Allowed) {
    let literal = |value| serde_json::from_str(&written(value, &ty.kind)).unwrap_or(Json::Null);
    schema["description"] = format!("It must be {}.", allowed.wording).into();
    match &allowed.limit {
        Limit::Values(_) => {
            schema["enum"] = allowed.values().iter().copied().map(literal).collect()
        }
        Limit::Range(bounds) => {
            if ty.kind == Kind::Double {
                *schema = json!({ "type": "number", "description": schema["description"] });
            }
            for (comparison, bound) in bounds {
                let key = match comparison {
                    Comparison::Less => "exclusiveMaximum",
                    Comparison::LessOrEqual => "maximum",
                    Comparison::Greater => "exclusiveMinimum",
                    Comparison::GreaterOrEqual => "minimum",
                    Comparison::Equal | Comparison::NotEqual => continue,
                };
                if let bound @ Json::Number(_) = literal(bound.get()) {
                    schema[key] = bound;
                }
            }
        }
    }
}

/// A value as JSON.
fn written(value: Value<'_>, kind: &Kind) -> String {
    let mut out = Vec::new();
    json::write(&mut out, value, kind);
    String::from_utf8(out).expect("JSON is text")
}
