//! Values of any type, from so few that cells, constants and events often meet.

use bumpalo::Bump;
use fastrand::Rng;
use rowmatch::formats::{Notation, json};
use rowmatch::{Field, Kind, Type, Value};

/// A value for each field.
pub fn record<'a>(fields: &[Field], rng: &mut Rng, arena: &'a Bump) -> &'a [Value<'a>] {
    arena.alloc_slice_fill_iter(fields.iter().map(|field| value(&field.ty, rng, arena)))
}

fn value<'a>(ty: &Type, rng: &mut Rng, arena: &'a Bump) -> Value<'a> {
    let choices = match &ty.kind {
        _ if ty.nullable && rng.u8(..5) == 0 => "null",
        Kind::List(element) => {
            let elements = (0..rng.u8(..3)).map(|_| value(element, rng, arena));
            return Value::List(arena.alloc_slice_fill_iter(elements));
        }
        Kind::Record(fields) => return Value::Record(record(fields, rng, arena)),
        Kind::Bool => "true false",
        Kind::Int => "0 1 2 5 -1 18 100 2147483647 -2147483648",
        Kind::Long => "0 1 2 5 -1 100 9007199254740993 9223372036854775807 -9223372036854775808",
        Kind::Double => r#"0 -0.0 1 2.5 5 -1 1e308 9007199254740992 "NaN" "Infinity""#,
        Kind::Decimal => "0 1 1.00 2.5 5 -0.001 99999999999999999999999999999999999999 1e-30",
        Kind::String => r#""" "a" "ab" "b" "A" "5" "é😀" "a.*" "(" "abababababababababab""#,
        Kind::Date => r#""2024-02-29" "2024-03-31" "1970-01-01" "0001-01-01" "9999-12-31""#,
        Kind::Time => r#""00:00:00" "02:30:00" "23:59:59.999999999""#,
        Kind::DateTime => r#""2024-03-31T02:30:00" "0001-01-01T00:00:00" "9999-12-31T23:59:59""#,
        Kind::Instant => {
            r#""2024-10-27T00:30:00Z" "1969-12-31T23:59:59.5Z" "9999-12-31T23:59:59Z""#
        }
        Kind::Duration => r#""PT0S" "PT1H" "-PT0.5S" "PT87600000H""#,
        Kind::Ip => r#""0.0.0.0" "10.0.0.1" "255.255.255.255" "::" "2001:db8::1""#,
        _ => "null",
    };
    let text = rng.choice(Vec::from_iter(choices.split(' '))).unwrap_or_default();
    json::parse(text, ty, &Notation::default(), arena).unwrap_or(Value::Null)
}
