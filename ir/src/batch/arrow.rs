//! Borrows Arrow arrays as columns. Arrow's own types promise that offsets, views and keys are in
//! range and that strings are UTF-8.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, TimeUnit};

use super::{BatchColumn, Bits, Integers, Meaning, Storage};
use crate::Kind;

impl<'a> BatchColumn<'a> {
    /// `array` as values of `kind`, if it can be read as those where it lies.
    pub fn borrowing(array: &'a dyn Array, kind: &Kind) -> Option<BatchColumn<'a>> {
        let storage = match (array.data_type(), kind) {
            (DataType::Boolean, Kind::Bool) => Storage::Bits(bits(array.as_boolean().values())),
            (DataType::Float64, Kind::Double) => {
                Storage::Doubles(array.as_primitive::<Float64Type>().values())
            }
            (&DataType::Decimal128(_, scale @ -38..=38), Kind::Decimal) => {
                Storage::Decimals(array.as_primitive::<Decimal128Type>().values(), scale)
            }
            (DataType::Utf8, Kind::String) => {
                let strings = array.as_string::<i32>();
                Storage::Joined(Integers::of(strings.value_offsets(), false), strings.value_data())
            }
            (DataType::LargeUtf8, Kind::String) => {
                let strings = array.as_string::<i64>();
                Storage::Joined(Integers::of(strings.value_offsets(), true), strings.value_data())
            }
            (DataType::Utf8View, Kind::String) => {
                let strings = array.as_string_view();
                let buffers = strings.data_buffers().iter().map(|buffer| buffer.as_slice());
                Storage::Views(strings.views(), buffers.collect())
            }
            (DataType::Dictionary(..), _) => {
                let dictionary = array.as_any_dictionary();
                let values = BatchColumn::borrowing(dictionary.values(), kind)?;
                // Generated code reads the first value in place of a null.
                (values.len > 0).then_some(())?;
                Storage::Dictionary(integers(dictionary.keys())?, Box::new(values))
            }
            (data_type, _) => Storage::Integers(integers(array)?, meaning(data_type, kind)?),
        };
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        Some(BatchColumn {
            len: array.len(),
            storage,
            validity: nulls.map(|nulls| bits(nulls.inner())),
        })
    }
}

fn bits(buffer: &BooleanBuffer) -> Bits<'_> {
    Bits { bytes: buffer.values(), offset: buffer.offset() }
}

fn integers(array: &dyn Array) -> Option<Integers<'_>> {
    macro_rules! first_of {
        ($signed:literal: $($ty:ty),*) => {
            None$(.or_else(|| Some(Integers::of(array.as_primitive_opt::<$ty>()?.values(), $signed))))*
        };
    }
    first_of!(false: UInt8Type, UInt16Type, UInt32Type).or(first_of!(
        true: Int8Type, Int16Type, Int32Type, Int64Type, Date32Type,
        Time32SecondType, Time32MillisecondType, Time64MicrosecondType, Time64NanosecondType,
        TimestampSecondType, TimestampMillisecondType, TimestampMicrosecondType, TimestampNanosecondType,
        DurationSecondType, DurationMillisecondType, DurationMicrosecondType, DurationNanosecondType
    ))
}

fn meaning(data_type: &DataType, kind: &Kind) -> Option<Meaning> {
    let per_second = |unit: &TimeUnit| match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    };
    Some(match (data_type, kind) {
        (_, Kind::Int) if data_type.is_integer() => Meaning::Int,
        (_, Kind::Long) if data_type.is_integer() => Meaning::Long,
        (_, Kind::Double) if data_type.is_integer() => Meaning::Double,
        (DataType::Date32, Kind::Date) => Meaning::Date,
        (DataType::Time32(unit) | DataType::Time64(unit), Kind::Time) => {
            Meaning::Time(per_second(unit))
        }
        (DataType::Timestamp(unit, None), Kind::DateTime) => Meaning::DateTime(per_second(unit)),
        (DataType::Timestamp(unit, Some(_)), Kind::Instant) => Meaning::Instant(per_second(unit)),
        (DataType::Duration(unit), Kind::Duration) => Meaning::Duration(per_second(unit)),
        _ => return None,
    })
}
