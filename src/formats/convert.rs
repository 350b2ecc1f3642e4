//! Giving a value from a program the type of its field. Whatever its JSON would be read as, it is.

use bumpalo::Bump;
use rowmatch_ir::{Decimal, Kind, Type, Value};

use super::{Notation, json, number, time};

/// By way of its digits, so that a single-precision 0.1 equals the cell `0.1`.
#[inline]
pub fn single<'a>(number: f32) -> Value<'a> {
    Value::Double(zmij::Buffer::new().format(number).parse().unwrap_or(number.into()))
}

/// As a decimal, since a long may be too small.
#[inline]
pub fn unsigned<'a>(number: u64) -> Value<'a> {
    Decimal::new(number.into(), 0).expect("20 digits fit a decimal").into()
}

/// Turns a value of `kind` into one of `ty`.
#[inline]
pub fn convert<'a>(
    value: &mut Value<'a>,
    kind: &Kind,
    ty: &Type,
    notation: &Notation,
    arena: &'a Bump,
) -> Result<(), String> {
    let whole = |n: Decimal| i64::try_from(n.mantissa()).ok().filter(|_| n.scale() == 0);
    *value = match (&*value, &ty.kind) {
        (&Value::Int(n), Kind::Long) => Value::Long(n.into()),
        (&Value::Int(n), Kind::Double) => Value::Double(n.into()),
        (&Value::Int(n), Kind::Decimal) => Value::Decimal(i64::from(n).into()),
        (&Value::Long(n), Kind::Int) if let Ok(n) = n.try_into() => Value::Int(n),
        (&Value::Long(n), Kind::Double) => Value::Double(n as f64),
        (&Value::Long(n), Kind::Decimal) => Value::Decimal(n.into()),
        (&Value::Decimal(n), Kind::Long) if let Some(n) = whole(n) => Value::Long(n),
        (&Value::Decimal(n), Kind::Int) if let Some(Ok(n)) = whole(n).map(i32::try_from) => {
            n.into()
        }
        (&Value::Double(n), Kind::Int) if f64::from(n as i32) == n => Value::Int(n as i32),
        (&Value::Double(n), Kind::Long) if n.fract() == 0.0 => Value::Long(number::exact_long(n)?),
        (&Value::Double(n), Kind::Decimal) if let Some(n) = short_decimal(n) => n.into(),
        // Records of one shape may still differ in the names of their fields.
        _ if !has_record(kind) && ty.admits(*value) => return Ok(()),
        (Value::Null, _) if ty.nullable => return Ok(()),
        _ if let Some(whole) = part_by_part(*value, kind, &ty.kind, notation, arena) => whole,
        _ => through_text(*value, kind, ty, notation, arena)?,
    };
    Ok(())
}

/// A list or record of converted parts. If a part is missing or does not fit, the way through text says which.
fn part_by_part<'a>(
    value: Value<'a>,
    kind: &Kind,
    target: &Kind,
    notation: &Notation,
    arena: &'a Bump,
) -> Option<Value<'a>> {
    match (value, kind, target) {
        (Value::List(items), Kind::List(from), Kind::List(to)) => {
            let items = arena.alloc_slice_copy(items);
            for item in &mut *items {
                convert(item, &from.kind, to, notation, arena).ok()?;
            }
            Some(Value::List(items))
        }
        (Value::Record(members), Kind::Record(from), Kind::Record(to))
            if from.len() == to.len() =>
        {
            let converted = arena.alloc_slice_copy(members);
            for (place, (member, field)) in converted.iter_mut().zip(to.iter()).enumerate() {
                let mut places = (place..from.len()).chain(0..place);
                let at = places.find(|&at| from[at].name == field.name)?;
                *member = members[at];
                convert(member, &from[at].ty.kind, &field.ty, notation, arena).ok()?;
            }
            Some(Value::Record(converted))
        }
        _ => None,
    }
}

/// The decimal that a double is written as, if that has at most 15 digits and 4 after the point.
/// No two such decimals have the same double, so one that gives this double is its shortest.
fn short_decimal(double: f64) -> Option<Decimal> {
    let (mut digits, mut scale) = ((double * 1e4 + 0.5f64.copysign(double)) as i64, 4);
    (digits.unsigned_abs() < 10u64.pow(15) && digits as f64 / 1e4 == double).then_some(())?;
    for _ in 1..4 {
        (digits, scale) = if digits % 10 == 0 { (digits / 10, scale - 1) } else { (digits, scale) };
    }
    Decimal::new(digits.into(), scale).ok()
}

pub(super) fn has_record(kind: &Kind) -> bool {
    match kind {
        Kind::List(element) => has_record(&element.kind),
        _ => matches!(kind, Kind::Record(_)),
    }
}

fn through_text<'a>(
    value: Value<'_>,
    kind: &Kind,
    ty: &Type,
    notation: &Notation,
    arena: &'a Bump,
) -> Result<Value<'a>, String> {
    match (value, &ty.kind) {
        (Value::String(text), Kind::Date) if let Some(day) = time::iso_date(text) => Ok(day.into()),
        (Value::String(text), Kind::Ip) if let Ok(address) = text.parse() => Ok(Value::Ip(address)),
        (Value::String(text), Kind::Decimal) => number::exact(text, &ty.kind),
        (Value::Double(n), Kind::Decimal) if n.is_finite() => {
            number::exact(zmij::Buffer::new().format(n), &ty.kind)
        }
        _ => {
            let mut written = Vec::new();
            json::write(&mut written, value, kind);
            json::read(arena.alloc_str(&String::from_utf8_lossy(&written)), ty, notation, arena)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_decimal_is_what_its_double_is_written_as() {
        let digits = (-3000i64..3000).flat_map(|n| [n, n * 7919, n * 333_333_333_331]);
        for double in digits.flat_map(|n| [1.0, 1e2, 1e4, 1e5].map(|unit| n as f64 / unit)) {
            let written: Decimal = zmij::Buffer::new().format(double).parse().unwrap();
            match short_decimal(double) {
                Some(short) => assert_eq!(short.to_string(), written.to_string()),
                None => assert!(written.scale() > 4 || double.abs() >= 1e11, "{double}"),
            }
        }
    }
}
