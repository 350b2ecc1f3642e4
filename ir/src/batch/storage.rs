//! The ways in which a column's values can lie in memory, and the reference way to read each.

use std::ops::{Range, RangeInclusive};

use bytemuck::NoUninit;
use chrono::{DateTime, NaiveDate, Utc};

use super::BatchColumn;
use crate::{Date, Decimal, Kind, Moment, Time, Value};

/// How a column's values lie in memory.
#[derive(Clone, Debug)]
pub enum Storage<'a> {
    /// Values of any type.
    Values(&'a [Value<'a>]),
    /// Bools, a byte each.
    Bools(&'a [bool]),
    /// Bools, a bit each.
    Bits(Bits<'a>),
    /// Integers that stand for something.
    Integers(Integers<'a>, Meaning),
    /// Doubles.
    Doubles(&'a [f64]),
    /// The 128-bit digits of decimals of one scale.
    Decimals(&'a [i128], i8),
    /// Strings that lie anywhere.
    Strings(&'a [&'a str]),
    /// Strings that lie end to end in UTF-8 text, with one more offset than strings.
    Joined(Integers<'a>, &'a [u8]),
    /// Arrow's string views, and the buffers that those over 12 bytes point into.
    Views(&'a [u128], Vec<&'a [u8]>),
    /// Positions in another column. That of a null may be anything.
    Dictionary(Integers<'a>, Box<BatchColumn<'a>>),
}

/// A run of bits, least significant first.
#[derive(Clone, Copy, Debug)]
pub struct Bits<'a> {
    /// The bytes that hold the bits.
    pub bytes: &'a [u8],
    /// The position of the first.
    pub offset: usize,
}

/// An array of integers.
#[derive(Clone, Copy, Debug)]
pub struct Integers<'a> {
    /// The array.
    pub bytes: &'a [u8],
    /// The type of an element.
    pub element: Integer,
}

/// An integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    /// Its size: 1, 2, 4 or 8.
    pub bytes: u32,
    /// Whether it has a sign. Without one, eight bytes must stay below 2^63.
    pub signed: bool,
}

/// What an integer stands for. One outside its [range](Meaning::range) is read as a long, so that
/// its event fails with a message that shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// An int.
    Int,
    /// A long.
    Long,
    /// The nearest double.
    Double,
    /// Days since 1970.
    Date,
    /// Ticks since midnight, with this many in a second.
    Time(i64),
    /// Ticks since 1970 on a clock in UTC, with this many in a second.
    DateTime(i64),
    /// Ticks since 1970, with this many in a second.
    Instant(i64),
    /// Ticks, with this many in a second.
    Duration(i64),
}

impl Bits<'_> {
    pub(super) fn skip(self, count: usize) -> Self {
        Bits { offset: self.offset + count, ..self }
    }

    pub(super) fn get(self, position: usize) -> bool {
        let bit = self.offset + position;
        self.bytes[bit / 8] >> (bit % 8) & 1 != 0
    }
}

impl<'a> Integers<'a> {
    pub(super) fn of<T: NoUninit>(values: &'a [T], signed: bool) -> Self {
        let element = Integer { bytes: size_of::<T>() as u32, signed };
        Integers { bytes: bytemuck::cast_slice(values), element }
    }

    fn slice(self, positions: Range<usize>) -> Self {
        let size = self.element.bytes as usize;
        Integers { bytes: &self.bytes[positions.start * size..positions.end * size], ..self }
    }

    fn get(self, at: usize) -> i64 {
        let size = self.element.bytes as usize;
        let mut word = [0; 8];
        word[8 - size..].copy_from_slice(&self.bytes[at * size..][..size]);
        match self.element.signed {
            true => i64::from_le_bytes(word) >> (64 - 8 * size),
            false => (u64::from_le_bytes(word) >> (64 - 8 * size)) as i64,
        }
    }
}

impl Meaning {
    /// The kind of the values.
    pub fn kind(self) -> Kind {
        match self {
            Meaning::Int => Kind::Int,
            Meaning::Long => Kind::Long,
            Meaning::Double => Kind::Double,
            Meaning::Date => Kind::Date,
            Meaning::Time(_) => Kind::Time,
            Meaning::DateTime(_) => Kind::DateTime,
            Meaning::Instant(_) => Kind::Instant,
            Meaning::Duration(_) => Kind::Duration,
        }
    }

    /// The integers that stand for a value.
    pub fn range(self) -> RangeInclusive<i64> {
        match self {
            Meaning::Int => i32::MIN.into()..=i32::MAX.into(),
            Meaning::Long | Meaning::Double | Meaning::Duration(_) => i64::MIN..=i64::MAX,
            Meaning::Date => {
                NaiveDate::MIN.to_epoch_days().into()..=NaiveDate::MAX.to_epoch_days().into()
            }
            Meaning::Time(per_second) => 0..=86_400 * per_second - 1,
            Meaning::DateTime(per_second) | Meaning::Instant(per_second) => {
                let ticks = |end: DateTime<Utc>| end.timestamp().saturating_mul(per_second);
                ticks(DateTime::<Utc>::MIN_UTC)..=ticks(DateTime::<Utc>::MAX_UTC)
            }
        }
    }

    fn value(self, number: i64) -> Option<Value<'static>> {
        let nanos = |per_second: i64| i128::from(number) * i128::from(1_000_000_000 / per_second);
        self.range().contains(&number).then_some(())?;
        Some(match self {
            Meaning::Int => Value::Int(number as i32),
            Meaning::Long => Value::Long(number),
            Meaning::Double => Value::Double(number as f64),
            Meaning::Date => Date::from_epoch_days(number as i32)?.into(),
            Meaning::Time(unit) => Time::wrapping_from_nanos(nanos(unit)).into(),
            Meaning::DateTime(unit) => Value::DateTime(Moment::from_nanos(nanos(unit))?),
            Meaning::Instant(unit) => Value::Instant(Moment::from_nanos(nanos(unit))?),
            Meaning::Duration(unit) => Value::Duration(Moment::from_nanos(nanos(unit))?),
        })
    }
}

impl<'a> Storage<'a> {
    pub(super) fn slice(&self, at: Range<usize>) -> Storage<'a> {
        match *self {
            Storage::Values(values) => Storage::Values(&values[at]),
            Storage::Bools(values) => Storage::Bools(&values[at]),
            Storage::Bits(bits) => Storage::Bits(bits.skip(at.start)),
            Storage::Integers(values, meaning) => Storage::Integers(values.slice(at), meaning),
            Storage::Doubles(values) => Storage::Doubles(&values[at]),
            Storage::Decimals(values, scale) => Storage::Decimals(&values[at], scale),
            Storage::Strings(values) => Storage::Strings(&values[at]),
            Storage::Joined(offsets, bytes) => {
                Storage::Joined(offsets.slice(at.start..at.end + 1), bytes)
            }
            Storage::Views(views, ref buffers) => Storage::Views(&views[at], buffers.clone()),
            Storage::Dictionary(keys, ref values) => {
                Storage::Dictionary(keys.slice(at), values.clone())
            }
        }
    }

    pub(super) fn get(&self, at: usize) -> Value<'a> {
        let text = |bytes| Value::String(str::from_utf8(bytes).expect("a column holds UTF-8"));
        match *self {
            Storage::Values(values) => values[at],
            Storage::Bools(values) => values[at].into(),
            Storage::Bits(bits) => bits.get(at).into(),
            Storage::Integers(values, meaning) => {
                meaning.value(values.get(at)).unwrap_or(Value::Long(values.get(at)))
            }
            Storage::Doubles(values) => values[at].into(),
            Storage::Decimals(values, scale) => match Decimal::new(values[at], scale.into()) {
                Ok(decimal) => decimal.into(),
                Err(_) => Value::Double(values[at] as f64),
            },
            Storage::Strings(values) => values[at].into(),
            Storage::Joined(offsets, bytes) => {
                text(&bytes[offsets.get(at) as usize..offsets.get(at + 1) as usize])
            }
            Storage::Views(views, ref buffers) => {
                let [len, _, buffer, offset] =
                    bytemuck::cast::<_, [u32; 4]>(views[at]).map(|n| n as usize);
                let inline = &bytemuck::bytes_of(&views[at])[4..];
                text(if len <= inline.len() {
                    &inline[..len]
                } else {
                    &buffers[buffer][offset..][..len]
                })
            }
            Storage::Dictionary(keys, ref values) => values.get(keys.get(at) as usize),
        }
    }
}
