//! From arrays to values.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, TimeUnit};
use arrow_select::take::take;
use bumpalo::Bump;
use rowmatch_ir::{Date, Decimal, Field, Kind, Moment, Time, Type, Value};

use crate::formats::Notation;
use crate::formats::convert::{convert, single, unsigned};

/// The same as [`kind_of`] its type, except that a field can say that 16 bytes are a UUID.
pub fn kind_of_field(field: &arrow_schema::Field) -> Option<Kind> {
    match (field.data_type(), field.extension_type_name()) {
        (DataType::FixedSizeBinary(16), Some("arrow.uuid")) => Some(Kind::String),
        (data_type, _) => kind_of(data_type),
    }
}

/// The kind of the [`values`] of an array of this type, if they can be read.
pub fn kind_of(data_type: &DataType) -> Option<Kind> {
    use DataType::*;
    Some(match data_type {
        Null | Utf8 | LargeUtf8 | Utf8View => Kind::String,
        Boolean => Kind::Bool,
        Int8 | Int16 | Int32 | UInt8 | UInt16 => Kind::Int,
        Int64 | UInt32 => Kind::Long,
        Float32 | Float64 => Kind::Double,
        UInt64 | Decimal32(..) | Decimal64(..) | Decimal128(..) => Kind::Decimal,
        Date32 | Date64 => Kind::Date,
        Time32(_) | Time64(_) => Kind::Time,
        Timestamp(_, None) => Kind::DateTime,
        Timestamp(_, Some(_)) => Kind::Instant,
        Duration(_) => Kind::Duration,
        Dictionary(_, values) => kind_of(values)?,
        List(item) | LargeList(item) | FixedSizeList(item, _) => {
            Kind::list(kind_of_field(item)?.or_null())
        }
        Struct(fields) => {
            let fields = fields
                .iter()
                .map(|field| Some(Field::new(field.name(), kind_of_field(field)?.or_null())));
            Kind::Record(fields.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// Whether an array of this [kind](kind_of) can hold what a value cannot.
pub fn has_range(kind: &Kind) -> bool {
    match kind {
        Kind::Bool | Kind::Int | Kind::Long | Kind::Double | Kind::String => false,
        Kind::List(element) => has_range(&element.kind),
        Kind::Record(fields) => fields.iter().any(|field| has_range(&field.ty.kind)),
        _ => true,
    }
}

/// Fails if one of the [`values`] of an array of `kind` is out of range, or has a part that is.
pub fn check_range(value: Value<'_>, kind: &Kind) -> Result<(), String> {
    match (value, kind) {
        (Value::List(items), Kind::List(element)) => {
            items.iter().try_for_each(|&item| check_range(item, &element.kind))
        }
        (Value::Record(items), Kind::Record(fields)) => (items.iter().zip(fields.iter()))
            .try_for_each(|(&item, field)| check_range(item, &field.ty.kind)),
        (Value::Long(_), Kind::Date) => {
            Err(format!("the date that is stored as {value} is out of range, or has a time of day"))
        }
        (Value::Long(_) | Value::Double(_), _) if has_range(kind) => {
            Err(format!("the {kind} that is stored as {value} is out of range"))
        }
        _ => Ok(()),
    }
}

type Values<'a> = Result<&'a mut [Value<'a>], String>;

/// The elements of an array. One that is out of the range of its [kind](kind_of) is given as the
/// number that is stored, which [`check_range`] refuses.
pub fn values<'a>(array: &'a dyn Array, arena: &'a Bump) -> Values<'a> {
    use DataType::*;
    let decimal = |digits: i128, scale: i8| {
        Decimal::new(digits, scale.into()).map_or(Value::Double(digits as f64), Value::from)
    };
    let date = |stored: i64, per_day: i64| {
        let days = (stored / per_day).try_into().ok().filter(|_| stored % per_day == 0);
        days.and_then(Date::from_epoch_days).map_or(Value::Long(stored), Value::Date)
    };
    macro_rules! all {
        ($array:expr) => {
            Ok(arena.alloc_slice_fill_iter($array.iter().map(Value::from)))
        };
    }
    match *array.data_type() {
        Null => Ok(arena.alloc_slice_fill_copy(array.len(), Value::Null)),
        Utf8 => all!(array.as_string::<i32>()),
        LargeUtf8 => all!(array.as_string::<i64>()),
        Utf8View => all!(array.as_string_view()),
        Boolean => all!(array.as_boolean()),
        FixedSizeBinary(16) => {
            unless_null(array, arena, |at| uuid(array.as_fixed_size_binary().value(at), arena))
        }
        Int8 => each::<Int8Type>(array, arena, |n| Value::Int(n.into())),
        Int16 => each::<Int16Type>(array, arena, |n| Value::Int(n.into())),
        Int32 => each::<Int32Type>(array, arena, Value::Int),
        Int64 => each::<Int64Type>(array, arena, Value::Long),
        UInt8 => each::<UInt8Type>(array, arena, |n| Value::Int(n.into())),
        UInt16 => each::<UInt16Type>(array, arena, |n| Value::Int(n.into())),
        UInt32 => each::<UInt32Type>(array, arena, |n| Value::Long(n.into())),
        UInt64 => each::<UInt64Type>(array, arena, unsigned),
        Float32 => each::<Float32Type>(array, arena, single),
        Float64 => each::<Float64Type>(array, arena, Value::Double),
        Decimal32(_, scale) => each::<Decimal32Type>(array, arena, |n| decimal(n.into(), scale)),
        Decimal64(_, scale) => each::<Decimal64Type>(array, arena, |n| decimal(n.into(), scale)),
        Decimal128(_, scale) => each::<Decimal128Type>(array, arena, |n| decimal(n, scale)),
        Date32 => each::<Date32Type>(array, arena, |days| date(days.into(), 1)),
        Date64 => each::<Date64Type>(array, arena, |millis| date(millis, 86_400_000)),
        Time32(unit) | Time64(unit) => ticks(array, unit, arena, |nanos| {
            let time = Time::wrapping_from_nanos(nanos);
            (i128::from(time.nanos()) == nanos).then_some(time.into())
        }),
        Timestamp(unit, ref zone) => ticks(array, unit, arena, |nanos| {
            let moment = Moment::from_nanos(nanos).filter(|moment| moment.to_utc().is_some());
            moment.map(if zone.is_some() { Value::Instant } else { Value::DateTime })
        }),
        Duration(unit) => {
            ticks(array, unit, arena, |nanos| Moment::from_nanos(nanos).map(Value::Duration))
        }
        // A slice has the whole dictionary, which may be far longer.
        Dictionary(..) if array.as_any_dictionary().values().len() > array.len() => {
            let array = array.as_any_dictionary();
            let plain = take(array.values(), array.keys(), None).map_err(|e| e.to_string())?;
            copied_values(&plain, arena)
        }
        Dictionary(..) => {
            let array = array.as_any_dictionary();
            let dictionary = values(array.values(), arena)?;
            let keys = if dictionary.is_empty() { Vec::new() } else { array.normalized_keys() };
            unless_null(array.keys(), arena, |at| dictionary[keys[at]])
        }
        List(_) => {
            lists(array, array.as_list::<i32>().values(), array.as_list::<i32>().offsets(), arena)
        }
        LargeList(_) => {
            lists(array, array.as_list::<i64>().values(), array.as_list::<i64>().offsets(), arena)
        }
        FixedSizeList(_, size) => {
            let offsets: Vec<i64> = (0..=array.len() as i64).map(|n| n * i64::from(size)).collect();
            lists(array, array.as_fixed_size_list().values(), &offsets, arena)
        }
        Struct(_) => {
            let columns = array.as_struct().columns().iter().map(|column| values(column, arena));
            let columns = columns.collect::<Result<Vec<_>, _>>()?;
            unless_null(array, arena, |at| {
                Value::Record(arena.alloc_slice_fill_iter(columns.iter().map(|column| column[at])))
            })
        }
        ref other => Err(format!("values of the type {other} cannot be read")),
    }
}

/// 16 bytes as `123e4567-e89b-12d3-a456-426614174000`.
fn uuid<'a>(bytes: &[u8], arena: &'a Bump) -> Value<'a> {
    let mut text = bumpalo::collections::String::with_capacity_in(36, arena);
    for (at, &byte) in bytes.iter().enumerate() {
        text.extend(matches!(at, 4 | 6 | 8 | 10).then_some('-'));
        text.extend([byte >> 4, byte & 15].iter().filter_map(|&n| char::from_digit(n.into(), 16)));
    }
    Value::String(text.into_bump_str())
}

fn each<'a, T: ArrowPrimitiveType>(
    array: &dyn Array,
    arena: &'a Bump,
    value: impl Fn(T::Native) -> Value<'a>,
) -> Values<'a> {
    // Values are written in place, which is several times faster than moving them there.
    let values = arena.alloc_slice_fill_copy(array.len(), Value::Null);
    for (slot, element) in values.iter_mut().zip(array.as_primitive::<T>()) {
        if let Some(element) = element {
            *slot = value(element);
        }
    }
    Ok(values)
}

/// The elements of an array that counts in a unit of time, each made from its nanoseconds.
fn ticks<'a>(
    array: &dyn Array,
    unit: TimeUnit,
    arena: &'a Bump,
    value: impl Fn(i128) -> Option<Value<'a>>,
) -> Values<'a> {
    let nanos: i128 = match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    };
    let is_narrow = matches!(array.data_type(), DataType::Time32(_));
    let plain = if is_narrow { DataType::Int32 } else { DataType::Int64 };
    let counts = array.to_data().into_builder().data_type(plain).build();
    let counts = arrow_array::make_array(counts.map_err(|error| error.to_string())?);
    let value = |count: i64| value(i128::from(count) * nanos).unwrap_or(Value::Long(count));
    match is_narrow {
        true => each::<Int32Type>(&counts, arena, |count| value(count.into())),
        false => each::<Int64Type>(&counts, arena, value),
    }
}

fn lists<'a>(
    array: &dyn Array,
    items: &'a dyn Array,
    offsets: &[impl ArrowNativeType],
    arena: &'a Bump,
) -> Values<'a> {
    // A slice of a list array still holds every item of the whole.
    let (first, last) = (offsets[0].as_usize(), offsets[array.len()].as_usize());
    let items = match last - first == items.len() {
        true => &*values(items, arena)?,
        false => &*copied_values(&items.slice(first, last - first), arena)?,
    };
    let item = |at: usize| offsets[at].as_usize() - first;
    unless_null(array, arena, |at| Value::List(&items[item(at)..item(at + 1)]))
}

/// The [`values`] of an array that does not last as long as they must.
fn copied_values<'a>(array: &dyn Array, arena: &'a Bump) -> Values<'a> {
    let values = values(array, arena)?;
    Ok(arena.alloc_slice_fill_iter(values.iter().map(|value| value.copy_into(arena))))
}

fn unless_null<'a>(
    array: &dyn Array,
    arena: &'a Bump,
    value: impl Fn(usize) -> Value<'a>,
) -> Values<'a> {
    let value = |at| if array.is_null(at) { Value::Null } else { value(at) };
    Ok(arena.alloc_slice_fill_with(array.len(), value))
}

/// Whether the [`values`] of an array of `kind` are all of `ty` as they are.
fn has_type(array: &dyn Array, kind: &Kind, ty: &Type) -> bool {
    let has_kind = match (kind, &ty.kind) {
        (Kind::List(stored), Kind::List(element))
            if let Some(items) = (array.as_list_opt::<i32>().map(|it| it.values()))
                .or(array.as_list_opt::<i64>().map(|it| it.values())) =>
        {
            has_type(items, &stored.kind, element)
        }
        (Kind::Record(stored), Kind::Record(fields))
            if let Some(records) = array.as_struct_opt() =>
        {
            let mut members = records.columns().iter().zip(stored.iter()).zip(fields.iter());
            stored.len() == fields.len()
                && members.all(|((column, stored), field)| {
                    stored.name == field.name && has_type(column, &stored.ty.kind, &field.ty)
                })
        }
        _ => *kind == ty.kind,
    };
    has_kind && (ty.nullable || array.logical_null_count() == 0)
}

/// The elements of an array, whose field has the [kind](kind_of_field) `stored`, as values of `ty`.
/// `misfit` gets the position of each that is none, its value, which it may replace, and the reason.
pub fn converted<'a>(
    array: &'a dyn Array,
    stored: Option<&Kind>,
    ty: &Type,
    notation: &Notation,
    arena: &'a Bump,
    mut misfit: impl FnMut(usize, &mut Value<'a>, String),
) -> Result<&'a [Value<'a>], String> {
    let kind = stored.ok_or_else(|| format!("{} cannot be read", array.data_type()))?;
    let values = values(array, arena)?;
    let (differs, has_range) = (!has_type(array, kind, ty), has_range(kind));
    for (at, value) in values.iter_mut().enumerate().filter(|_| differs || has_range) {
        let mut read = if has_range { check_range(*value, kind) } else { Ok(()) };
        if differs && read.is_ok() {
            read = convert(value, kind, ty, notation, arena);
        }
        read.unwrap_or_else(|why| misfit(at, value, why));
    }
    Ok(values)
}
