//! An array that grows value by value.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{ArrayRef, BooleanArray, ListArray, PrimitiveArray, StringArray, StructArray};
use arrow_buffer::{Buffer, NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::Field;
use rowmatch_ir::{Kind, Value};

use super::decimals::{Decimals, Scale};
use crate::formats::text;

/// Makes an array of values of one kind, with times in microseconds. It never changes a value:
/// after one that does not fit, [`finish`](Self::finish) fails.
pub(crate) struct ArrayBuilder {
    kind: Kind,
    nulls: NullBufferBuilder,
    elements: Elements,
    /// The first time that is not a whole number of microseconds, as text.
    inexact: Option<String>,
}

/// A null has a zero or an empty element.
enum Elements {
    Bools(Vec<bool>),
    Narrow(Vec<i32>),
    /// Doubles are kept as their bits.
    Wide(Vec<i64>),
    Decimals(Decimals),
    Text(Ends, Vec<u8>),
    Lists(Ends, Box<ArrayBuilder>),
    Records(Vec<ArrayBuilder>),
}

/// A zero, and then where each element ends. They wrap, and are checked when they are all there.
struct Ends(Vec<i32>);

impl ArrayBuilder {
    /// An empty array with room for `capacity` values.
    pub fn new(kind: &Kind, scale: Scale, capacity: usize) -> ArrayBuilder {
        let inner = |kind| ArrayBuilder::new(kind, scale, capacity);
        let elements = match kind.plain() {
            Kind::Bool => Elements::Bools(Vec::with_capacity(capacity)),
            Kind::Int | Kind::Date => Elements::Narrow(Vec::with_capacity(capacity)),
            Kind::Long
            | Kind::Double
            | Kind::Time
            | Kind::DateTime
            | Kind::Instant
            | Kind::Duration => Elements::Wide(Vec::with_capacity(capacity)),
            Kind::Decimal => Elements::Decimals(Decimals::new(scale, capacity)),
            Kind::List(element) => {
                Elements::Lists(Ends::new(capacity), inner(&element.kind).into())
            }
            Kind::Record(fields) => {
                Elements::Records(fields.iter().map(|field| inner(&field.ty.kind)).collect())
            }
            _ => Elements::Text(Ends::new(capacity), Vec::new()),
        };
        let nulls = NullBufferBuilder::new(capacity);
        ArrayBuilder { kind: kind.clone(), nulls, elements, inexact: None }
    }

    /// Adds a value of the array's kind, or a null.
    #[inline]
    pub fn push(&mut self, value: &Value<'_>) {
        match (&mut self.elements, value) {
            (Elements::Bools(all), &Value::Bool(value)) => all.push(value),
            (Elements::Narrow(all), &Value::Int(value)) => all.push(value),
            (Elements::Narrow(all), Value::Date(date)) => all.push(date.epoch_days()),
            (Elements::Wide(all), &Value::Long(value)) => all.push(value),
            (Elements::Wide(all), Value::Double(value)) => all.push(value.to_bits() as i64),
            (Elements::Wide(all), Value::Time(time)) => all.push(time.nanos()),
            (
                Elements::Wide(all),
                Value::DateTime(at) | Value::Instant(at) | Value::Duration(at),
            ) => {
                let nanos = at.total_nanos();
                let micros = i64::try_from(nanos / 1000).ok().filter(|_| nanos % 1000 == 0);
                all.push(micros.unwrap_or_else(|| {
                    self.inexact.get_or_insert_with(|| text::show(*value, &self.kind));
                    0
                }));
            }
            (Elements::Decimals(all), &Value::Decimal(number)) => all.push(number),
            (Elements::Text(ends, bytes), Value::String(text)) => {
                bytes.extend_from_slice(text.as_bytes());
                ends.push(bytes.len());
            }
            (Elements::Text(ends, bytes), Value::Ip(_)) => {
                text::write(bytes, *value, &self.kind);
                ends.push(bytes.len());
            }
            (Elements::Lists(ends, all), Value::List(items)) => {
                items.iter().for_each(|item| all.push(item));
                ends.push(all.nulls.len());
            }
            (Elements::Records(columns), Value::Record(members)) => {
                columns.iter_mut().zip(*members).for_each(|(column, member)| column.push(member));
            }
            _ => return self.push_null(),
        }
        self.nulls.append_non_null();
    }

    /// Adds a null.
    pub fn push_null(&mut self) {
        match &mut self.elements {
            Elements::Bools(all) => all.push(false),
            Elements::Narrow(all) => all.push(0),
            Elements::Wide(all) => all.push(0),
            Elements::Decimals(all) => all.push_zero(),
            Elements::Text(ends, bytes) => ends.push(bytes.len()),
            Elements::Lists(ends, all) => ends.push(all.nulls.len()),
            Elements::Records(columns) => columns.iter_mut().for_each(ArrayBuilder::push_null),
        }
        self.nulls.append_null();
    }

    /// Adds the values of another builder of the same kind.
    pub fn append(&mut self, mut later: ArrayBuilder) {
        match (&mut self.elements, later.elements) {
            (Elements::Bools(all), Elements::Bools(more)) => all.extend(more),
            (Elements::Narrow(all), Elements::Narrow(more)) => all.extend(more),
            (Elements::Wide(all), Elements::Wide(more)) => all.extend(more),
            (Elements::Decimals(all), Elements::Decimals(more)) => all.append(more),
            (Elements::Text(ends, all), Elements::Text(more_ends, more)) => {
                ends.append(more_ends);
                all.extend(more);
            }
            (Elements::Lists(ends, all), Elements::Lists(more_ends, more)) => {
                ends.append(more_ends);
                all.append(*more);
            }
            (Elements::Records(columns), Elements::Records(more)) => {
                columns.iter_mut().zip(more).for_each(|(column, more)| column.append(more));
            }
            _ => unreachable!("both are of one kind"),
        }
        let count = later.nulls.len();
        match later.nulls.finish() {
            Some(nulls) => self.nulls.append_buffer(&nulls),
            None => self.nulls.append_n_non_nulls(count),
        }
        self.inexact = self.inexact.take().or(later.inexact);
    }

    /// The array, or what it cannot hold.
    pub fn finish(self) -> Result<ArrayRef, String> {
        let ArrayBuilder { kind, mut nulls, elements, inexact } = self;
        if let Some(value) = inexact {
            return Err(format!(
                "an Arrow or Parquet column of {kind} cannot hold {value} exactly"
            ));
        }
        let (count, nulls) = (nulls.len(), nulls.finish());
        Ok(match (elements, kind.plain()) {
            (Elements::Bools(all), _) => Arc::new(BooleanArray::new(all.into(), nulls)),
            (Elements::Narrow(all), Kind::Date) => Arc::new(of::<Date32Type>(all, nulls)),
            (Elements::Narrow(all), _) => Arc::new(of::<Int32Type>(all, nulls)),
            (Elements::Wide(all), Kind::Long) => Arc::new(of::<Int64Type>(all, nulls)),
            (Elements::Wide(all), Kind::Double) => Arc::new(of::<Float64Type>(all, nulls)),
            (Elements::Wide(all), Kind::Time) => Arc::new(of::<Time64NanosecondType>(all, nulls)),
            (Elements::Wide(all), Kind::Duration) => {
                Arc::new(of::<DurationMicrosecondType>(all, nulls))
            }
            (Elements::Wide(all), kind) => {
                let zone = (*kind == Kind::Instant).then_some("UTC");
                Arc::new(of::<TimestampMicrosecondType>(all, nulls).with_timezone_opt(zone))
            }
            (Elements::Decimals(all), _) => Arc::new(all.finish(nulls)?),
            (Elements::Text(ends, bytes), _) => {
                let offsets = ends.finish(bytes.len(), "bytes of text")?;
                Arc::new(StringArray::new(offsets, Buffer::from_vec(bytes), nulls))
            }
            (Elements::Lists(ends, items), _) => {
                let (offsets, items) =
                    (ends.finish(items.nulls.len(), "elements")?, items.finish()?);
                let field = Field::new_list_field(items.data_type().clone(), true);
                Arc::new(ListArray::new(field.into(), offsets, items, nulls))
            }
            (Elements::Records(columns), Kind::Record(fields)) => {
                let columns = columns.into_iter().map(ArrayBuilder::finish);
                let columns: Vec<_> = columns.collect::<Result<_, _>>()?;
                let names = (fields.iter().zip(&columns))
                    .map(|(field, it)| Field::new(&field.name, it.data_type().clone(), true));
                let array =
                    StructArray::try_new_with_length(names.collect(), columns, nulls, count);
                Arc::new(array.map_err(|error| error.to_string())?)
            }
            (Elements::Records(_), _) => unreachable!("{kind} is not a record"),
        })
    }
}

/// An array of `T` with the bits of `elements`.
fn of<T: ArrowPrimitiveType>(
    elements: impl Into<Buffer>,
    nulls: Option<NullBuffer>,
) -> PrimitiveArray<T> {
    PrimitiveArray::new(elements.into().into(), nulls)
}

impl Ends {
    fn new(capacity: usize) -> Ends {
        let mut ends = Vec::with_capacity(capacity + 1);
        ends.push(0);
        Ends(ends)
    }

    #[inline]
    fn push(&mut self, end: usize) {
        self.0.push(end as i32);
    }

    fn append(&mut self, later: Ends) {
        let start = self.0[self.0.len() - 1];
        self.0.extend(later.0[1..].iter().map(|end| end.wrapping_add(start)));
    }

    /// Fails if offsets of 32 bits cannot span `total` things.
    fn finish(self, total: usize, things: &str) -> Result<OffsetBuffer<i32>, String> {
        match i32::try_from(total) {
            Ok(_) => Ok(OffsetBuffer::new(self.0.into())),
            Err(_) => Err(format!("an Arrow column holds at most {} {things}", i32::MAX)),
        }
    }
}
