//! Values as Java's `toString` writes them.

use super::{Recipe, Special, entry_fields, number, selected_entries, text, time};
use crate::context::Text;
use crate::decimal::real_text;
use crate::{Decimal, Fault, FaultKind, Function, Kind, Op, Type, Value};

/// The operation that joins the texts of values of these types. Null is written as `null`, but
/// as in SpEL it is a fault if there are several values and none is a string.
pub fn concatenation(types: &[Type]) -> Op {
    let has_string = types.iter().any(|ty| *ty == Type::from(Kind::String));
    let can_fail = (types.len() > 1 && !has_string) || types.iter().any(|ty| has_char(&ty.kind));
    let kinds: Vec<Kind> = types.iter().map(|ty| ty.kind.clone()).collect();
    let function = Function::new("text", move |context, values| {
        if values.len() > 1 && !values.iter().any(|value| matches!(value, Value::String(_))) {
            return Err(Fault::new(FaultKind::Null, "a string is needed, but this is null"));
        }
        let mut parts = values.iter().zip(&kinds);
        context
            .text(|out| parts.try_for_each(|(&value, kind)| write(out, value, kind)))
            .map(Value::String)
    });
    let function = function.made_by(Recipe::Concatenation(types.to_vec()));
    if can_fail { function.into() } else { function.infallible().into() }
}

/// Half of a surrogate pair has no text.
fn has_char(kind: &Kind) -> bool {
    match kind.plain() {
        Kind::List(element) => has_char(&element.kind),
        Kind::Record(fields) => fields.iter().any(|field| has_char(&field.ty.kind)),
        _ => Special::of(kind) == Some(Special::Char),
    }
}

pub(super) fn write(out: &mut Text<'_>, value: Value<'_>, kind: &Kind) -> Result<(), Fault> {
    match (value, kind, Special::of(kind)) {
        (Value::String(text), ..) => out.push(text),
        (Value::Double(value), _, Some(Special::Float)) => out.push(&real_text(value as f32)),
        (Value::Double(value), ..) => out.push(&real_text(value)),
        (Value::Decimal(value), ..) => write_decimal(out, value),
        (Value::Int(unit), _, Some(Special::Char)) => {
            write!(out, "{}", char::from_u32(unit as u32).ok_or_else(text::cut_in_half)?)
        }
        (Value::Int(mode), _, Some(Special::Rounding)) => out.push(number::rounding_name(mode)),
        (Value::Null, ..) | (Value::Bool(_) | Value::Int(_) | Value::Long(_), _, None) => {
            write!(out, "{value}")
        }
        (Value::List(items), Kind::List(element), _) => write_all(out, ["[", "]"], items, element),
        (Value::Record(items), Kind::Record(fields), _) => {
            out.push("{")?;
            for (at, (&item, field)) in items.iter().zip(&**fields).enumerate() {
                write!(out, "{}{}=", if at > 0 { ", " } else { "" }, field.name)?;
                write(out, item, &field.ty.kind)?;
            }
            out.push("}")
        }
        (Value::Record(&[Value::List(entries)]), _, None)
            if let Some(Kind::List(entry)) = selected_entries(kind) =>
        {
            write_all(out, ["{", "}"], entries, entry)
        }
        (Value::Record(&[Value::String(key), value]), _, None)
            if let Some(fields) = entry_fields(kind) =>
        {
            write!(out, "{key}=")?;
            write(out, value, &fields[1].ty.kind)
        }
        (_, _, special) => time::write(out, value, special),
    }
}

fn write_all(
    out: &mut Text<'_>,
    [open, close]: [&str; 2],
    items: &[Value<'_>],
    element: &Type,
) -> Result<(), Fault> {
    out.push(open)?;
    for (at, &item) in items.iter().enumerate() {
        out.push(if at > 0 { ", " } else { "" })?;
        write(out, item, &element.kind)?;
    }
    out.push(close)
}

fn write_decimal(out: &mut Text<'_>, value: Decimal) -> Result<(), Fault> {
    let exponent = value.precision() - 1 - value.scale();
    if value.scale() >= 0 && exponent >= -6 {
        return write!(out, "{value}");
    }
    write!(out, "{}E{exponent:+}", Decimal::new(value.mantissa(), value.precision() - 1)?)
}
