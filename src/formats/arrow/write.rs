//! From values to arrays.

use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{Field, Schema};
use rowmatch_ir::{Decimal, Kind, Value};

use crate::formats::text;

/// The digits of a decimal column, which is the most that other programs read.
const PRECISION: u8 = 38;

/// How many digits the decimals of a column have after the point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// As many as the value that has most.
    Largest,
    /// This many, for a column whose type is needed before its values are known.
    Fixed(u8),
}

/// [`array_with`] the largest scale, for values that are a whole column.
pub fn array(values: &[Value<'_>], kind: &Kind) -> Result<ArrayRef, String> {
    array_with(values, kind, Scale::Largest)
}

/// An array of values of `kind`, with times in microseconds. Fails rather than change a value.
pub fn array_with(values: &[Value<'_>], kind: &Kind, scale: Scale) -> Result<ArrayRef, String> {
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
        Kind::Ip => {
            let text = |value: &Value<'_>| (!value.is_null()).then(|| value.to_string());
            let texts = Vec::from_iter(values.iter().map(text));
            check_offsets(texts.iter().flatten().map(String::len), "bytes of text")?;
            Arc::new(StringArray::from(texts))
        }
        Kind::Decimal => {
            let scale = match scale {
                Scale::Fixed(scale) => scale.into(),
                Scale::Largest => values.iter().fold(0, |scale, value| match value {
                    Value::Decimal(number) => scale.max(number.scale().min(PRECISION.into())),
                    _ => scale,
                }),
            };
            let array = of!(Decimal128Array, Value::Decimal(number) => digits(number, scale).ok_or_else(|| {
                format!("a column of decimal({PRECISION}, {scale}) cannot hold {number} exactly")
            })?);
            let array = array.with_precision_and_scale(PRECISION, scale as i8);
            Arc::new(array.map_err(|error| error.to_string())?)
        }
        Kind::List(element) => {
            check_offsets(values.iter().map(|value| members(value).len()), "elements")?;
            let items: Vec<Value<'_>> = values.iter().flat_map(members).copied().collect();
            let items = array_with(&items, &element.kind, scale)?;
            let offsets = OffsetBuffer::from_lengths(values.iter().map(|v| members(v).len()));
            let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
            Arc::new(ListArray::new(field, offsets, items, nulls()))
        }
        Kind::Record(fields) => {
            let (mut names, mut columns) = (Vec::new(), Vec::new());
            for (position, field) in fields.iter().enumerate() {
                let member = |value| members(value).get(position).copied().unwrap_or(Value::Null);
                let members: Vec<_> = values.iter().map(member).collect();
                let column = array_with(&members, &field.ty.kind, scale)?;
                names.push(Field::new(&field.name, column.data_type().clone(), true));
                columns.push(column);
            }
            let array =
                StructArray::try_new_with_length(names.into(), columns, nulls(), values.len());
            Arc::new(array.map_err(|error| error.to_string())?)
        }
        _ => {
            let bytes =
                |value: &Value<'_>| if let Value::String(text) = value { text.len() } else { 0 };
            check_offsets(values.iter().map(bytes), "bytes of text")?;
            Arc::new(of!(StringArray, Value::String(text) => text))
        }
    })
}

/// A batch of so many rows, whose columns have these names and may all have nulls.
pub fn batch<N: Into<String>>(
    rows: usize,
    columns: impl IntoIterator<Item = (N, ArrayRef)>,
) -> Result<RecordBatch, String> {
    let field =
        |(name, array): (N, ArrayRef)| (Field::new(name, array.data_type().clone(), true), array);
    let (fields, arrays): (Vec<_>, _) = columns.into_iter().map(field).unzip();
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    RecordBatch::try_new_with_options(Schema::new(fields).into(), arrays, &options)
        .map_err(|error| error.to_string())
}

/// The digits of `number` with `scale` of them after the point, unless one would be lost.
fn digits(number: Decimal, scale: i32) -> Option<i128> {
    const POWERS: [i128; PRECISION as usize + 1] = {
        let (mut powers, mut at) = ([1; _], 1);
        while at < powers.len() {
            powers[at] = powers[at - 1] * 10;
            at += 1;
        }
        powers
    };
    let (mantissa, shift) = (number.mantissa(), scale - number.scale());
    let Some(&unit) = POWERS.get(shift.unsigned_abs() as usize) else {
        return (mantissa == 0).then_some(0);
    };
    match usize::try_from(shift) {
        Ok(shift) => (mantissa.abs() < POWERS[PRECISION as usize - shift]).then(|| mantissa * unit),
        Err(_) => (mantissa % unit == 0).then(|| mantissa / unit),
    }
}

/// Fails if offsets of 32 bits cannot span these lengths.
fn check_offsets(lengths: impl Iterator<Item = usize>, of: &str) -> Result<(), String> {
    let too_many = |_| format!("an Arrow column holds at most {} {of}", i32::MAX);
    i32::try_from(lengths.sum::<usize>()).map(drop).map_err(too_many)
}

fn members<'a>(value: &Value<'a>) -> &'a [Value<'a>] {
    match value {
        Value::List(members) | Value::Record(members) => members,
        _ => &[],
    }
}
