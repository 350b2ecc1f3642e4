//! From values to arrays.

use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::Field;
use rowmatch_ir::{Kind, Value};

use crate::formats::text;

/// An array of values of `kind`. Fails rather than change one.
///
/// Times are stored in microseconds. Decimals get the largest scale among them.
pub fn array(values: &[Value<'_>], kind: &Kind) -> Result<ArrayRef, String> {
    macro_rules! of {
        ($array:ty, $pattern:pat => $element:expr) => {{
            let mut elements = Vec::with_capacity(values.len());
            for &value in values {
                elements.push(if let $pattern = value { Some($element) } else { None });
            }
            <$array>::from(elements)
        }};
    }
    let nulls = || Some(values.iter().map(|value| !value.is_null()).collect::<NullBuffer>());
    let inexact = |value: &Value<'_>| {
        let value = text::show(*value, kind);
        format!("an Arrow or Parquet column of {kind} cannot hold {value} exactly")
    };
    let micros = |nanos: i128, value: Value<'_>| {
        i64::try_from(nanos / 1000)
            .ok()
            .filter(|_| nanos % 1000 == 0)
            .ok_or_else(|| inexact(&value))
    };
    Ok(match kind.plain() {
        Kind::Bool => Arc::new(of!(BooleanArray, Value::Bool(value) => value)),
        Kind::Int => Arc::new(of!(Int32Array, Value::Int(value) => value)),
        Kind::Long => Arc::new(of!(Int64Array, Value::Long(value) => value)),
        Kind::Double => Arc::new(of!(Float64Array, Value::Double(value) => value)),
        Kind::Date => Arc::new(of!(Date32Array, Value::Date(date) => date.epoch_days())),
        Kind::Time => Arc::new(of!(Time64NanosecondArray, Value::Time(time) => time.nanos())),
        Kind::DateTime | Kind::Instant => {
            let array = of!(
                TimestampMicrosecondArray,
                value @ (Value::DateTime(at) | Value::Instant(at)) => micros(at.total_nanos(), value)?
            );
            Arc::new(array.with_timezone_opt((*kind.plain() == Kind::Instant).then_some("UTC")))
        }
        Kind::Duration => Arc::new(of!(
            DurationMicrosecondArray,
            value @ Value::Duration(length) => micros(length.total_nanos(), value)?
        )),
        Kind::Decimal => {
            let scale = values.iter().fold(0, |scale, value| match value {
                Value::Decimal(number) => scale.max(number.scale().min(38)),
                _ => scale,
            });
            let array = of!(Decimal128Array, value @ Value::Decimal(number) => {
                let unit = 10i128.checked_pow((scale - number.scale()) as u32);
                let digits = unit.and_then(|unit| number.mantissa().checked_mul(unit));
                digits.filter(|digits| digits.abs() < 10i128.pow(38)).ok_or_else(|| inexact(&value))?
            });
            Arc::new(array.with_precision_and_scale(38, scale as i8).map_err(|e| e.to_string())?)
        }
        Kind::List(element) => {
            let items: Vec<Value<'_>> = values.iter().flat_map(members).copied().collect();
            let items = array(&items, &element.kind)?;
            let offsets = OffsetBuffer::from_lengths(values.iter().map(|v| members(v).len()));
            let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
            Arc::new(ListArray::new(field, offsets, items, nulls()))
        }
        Kind::Record(fields) => {
            let (mut names, mut columns) = (Vec::new(), Vec::new());
            for (position, field) in fields.iter().enumerate() {
                let member = |value| members(value).get(position).copied().unwrap_or(Value::Null);
                let column = array(&values.iter().map(member).collect::<Vec<_>>(), &field.ty.kind)?;
                names.push(Field::new(&field.name, column.data_type().clone(), true));
                columns.push(column);
            }
            let array =
                StructArray::try_new_with_length(names.into(), columns, nulls(), values.len());
            Arc::new(array.map_err(|error| error.to_string())?)
        }
        _ => Arc::new(of!(StringArray, Value::String(text) => text)),
    })
}

fn members<'a>(value: &Value<'a>) -> &'a [Value<'a>] {
    match value {
        Value::List(members) | Value::Record(members) => members,
        _ => &[],
    }
}
