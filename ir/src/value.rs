//! Run-time values, shared by the interpreter, run-time functions and generated code.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use crate::{Date, Decimal, Ip, Kind, Moment, Time};

/// One value. Text, lists and records are borrowed, so a value is cheap to make and to copy.
///
/// `==` and `Hash` tell apart whatever could be told apart: `0.0` from `-0.0`, and decimal `1.0`
/// from `1.00`. Rules compare with [`Value::compare`].
#[derive(Clone, Copy, Debug)]
// Generated code reads and writes values in place, so the layout is fixed.
#[repr(u8)]
pub enum Value<'a> {
    /// No value.
    Null,
    /// A `bool`.
    Bool(bool),
    /// An `int`.
    Int(i32),
    /// A `long`.
    Long(i64),
    /// A `double`.
    Double(f64),
    /// A `decimal`.
    Decimal(Decimal),
    /// A `string`.
    String(&'a str),
    /// A `date`.
    Date(Date),
    /// A `time`.
    Time(Time),
    /// A `datetime`, as the moment at which a clock in UTC shows it.
    DateTime(Moment),
    /// An `instant`.
    Instant(Moment),
    /// A `duration`.
    Duration(Moment),
    /// The elements of a list.
    List(&'a [Value<'a>]),
    /// The fields of a record, in the order of its type.
    Record(&'a [Value<'a>]),
    /// An `ip`.
    Ip(Ip),
}

impl<'a> Value<'a> {
    /// Whether this is null.
    pub fn is_null(self) -> bool {
        matches!(self, Value::Null)
    }

    /// Whether this is `true`.
    pub fn is_true(self) -> bool {
        matches!(self, Value::Bool(true))
    }

    /// The kind of a value that is not null, a list or a record.
    pub fn scalar_kind(self) -> Option<Kind> {
        Some(match self {
            Value::Null | Value::List(_) | Value::Record(_) => return None,
            Value::Bool(_) => Kind::Bool,
            Value::Int(_) => Kind::Int,
            Value::Long(_) => Kind::Long,
            Value::Double(_) => Kind::Double,
            Value::Decimal(_) => Kind::Decimal,
            Value::String(_) => Kind::String,
            Value::Date(_) => Kind::Date,
            Value::Time(_) => Kind::Time,
            Value::DateTime(_) => Kind::DateTime,
            Value::Instant(_) => Kind::Instant,
            Value::Duration(_) => Kind::Duration,
            Value::Ip(_) => Kind::Ip,
        })
    }

    /// The bytes that a deep copy points to, unless they are over `limit`. Lists can share their
    /// parts, so this may be far more than the value takes; finding out stops at the limit.
    pub fn size_within(self, limit: usize) -> Option<usize> {
        let size = match self {
            Value::String(text) => text.len(),
            Value::List(items) | Value::Record(items) => {
                items.iter().try_fold(size_of_val(items), |size, item| {
                    Some(size + item.size_within(limit.checked_sub(size)?)?)
                })?
            }
            _ => 0,
        };
        (size <= limit).then_some(size)
    }

    /// Orders two values of one kind. Null sorts below everything, text by UTF-16 code units.
    /// NaN is unordered, and so are lists and records that are not [alike](Value::is_like).
    pub fn compare(self, other: Value<'_>) -> Option<Ordering> {
        match (self, other) {
            (Value::Null, _) | (_, Value::Null) => Some(other.is_null().cmp(&self.is_null())),
            (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(&b)),
            (Value::Int(a), Value::Int(b)) => Some(a.cmp(&b)),
            (Value::Long(a), Value::Long(b)) => Some(a.cmp(&b)),
            (Value::Double(a), Value::Double(b)) => a.partial_cmp(&b),
            (Value::Decimal(a), Value::Decimal(b)) => Some(a.compare(b)),
            (Value::String(a), Value::String(b)) => Some(compare_utf16(a, b)),
            (Value::Date(a), Value::Date(b)) => Some(a.cmp(&b)),
            (Value::Time(a), Value::Time(b)) => Some(a.cmp(&b)),
            (Value::Ip(a), Value::Ip(b)) => Some(a.cmp(&b)),
            (Value::DateTime(a), Value::DateTime(b))
            | (Value::Instant(a), Value::Instant(b))
            | (Value::Duration(a), Value::Duration(b)) => Some(a.cmp(&b)),
            (Value::List(a), Value::List(b)) | (Value::Record(a), Value::Record(b)) => {
                let alike = a.len() == b.len() && a.iter().zip(b).all(|(a, &b)| a.is_like(b));
                alike.then_some(Ordering::Equal)
            }
            _ => None,
        }
    }

    /// Equality inside a list or record: by value, except that NaN is like NaN.
    pub fn is_like(self, other: Value<'_>) -> bool {
        matches!((self, other), (Value::Double(a), Value::Double(b)) if a.is_nan() && b.is_nan())
            || self.compare(other) == Some(Ordering::Equal)
    }
}

/// UTF-8 and UTF-16 order differ only where U+E000..=U+FFFF meets a character above it.
fn compare_utf16(a: &str, b: &str) -> Ordering {
    let rank = |byte: u8| if matches!(byte, 0xEE | 0xEF) { byte + 0x10 } else { byte };
    match a.bytes().zip(b.bytes()).find(|(a, b)| a != b) {
        Some((a, b)) => rank(a).cmp(&rank(b)),
        None => a.len().cmp(&b.len()),
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Value::Double(a), Value::Double(b)) => {
                a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
            }
            (Value::Decimal(a), Value::Decimal(b)) => a == b,
            (Value::String(a), Value::String(b)) => a == b,
            (Value::List(a), Value::List(b)) | (Value::Record(a), Value::Record(b)) => a == b,
            (a, b) => a.compare(b) == Some(Ordering::Equal),
        }
    }
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match *self {
            Value::Null => state.write_u8(0),
            Value::Bool(value) => value.hash(state),
            Value::Int(value) => value.hash(state),
            Value::Long(value) => value.hash(state),
            Value::Double(value) => (!value.is_nan()).then_some(value.to_bits()).hash(state),
            Value::Decimal(value) => value.hash(state),
            Value::String(value) => value.hash(state),
            Value::Date(value) => value.hash(state),
            Value::Time(value) => value.hash(state),
            Value::Ip(value) => value.hash(state),
            Value::DateTime(value) | Value::Instant(value) | Value::Duration(value) => {
                value.hash(state);
            }
            Value::List(items) | Value::Record(items) => items.hash(state),
        }
    }
}

/// Writes a value as messages and plans show it.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Value::Null => f.write_str("null"),
            Value::Bool(value) => value.fmt(f),
            Value::Int(value) => value.fmt(f),
            Value::Long(value) => value.fmt(f),
            Value::Double(value) => write!(f, "{value:?}"),
            Value::Decimal(value) => value.fmt(f),
            Value::String(value) => write!(f, "'{}'", value.replace('\'', "''")),
            Value::Date(value) => value.to_chrono().fmt(f),
            Value::Time(value) => value.to_chrono().fmt(f),
            Value::DateTime(value) | Value::Instant(value) => match value.to_utc() {
                Some(utc) if matches!(self, Value::Instant(_)) => write!(f, "{utc:?}"),
                Some(utc) => write!(f, "{:?}", utc.naive_utc()),
                None => write!(f, "{value} after 1970"),
            },
            Value::Duration(value) => value.fmt(f),
            Value::Ip(value) => value.fmt(f),
            Value::List(items) | Value::Record(items) => {
                let items: Vec<String> = items.iter().map(Value::to_string).collect();
                write!(f, "{{{}}}", items.join(", "))
            }
        }
    }
}

macro_rules! value_from {
    ($($rust:ty => $variant:ident),* $(,)?) => {$(
        impl<'a> From<$rust> for Value<'a> {
            // A value that a call returns in memory stalls the processor when it is copied.
            #[inline]
            fn from(value: $rust) -> Self {
                Value::$variant(value.into())
            }
        }
    )*};
}

value_from! {
    bool => Bool,
    i32 => Int,
    i64 => Long,
    f64 => Double,
    Decimal => Decimal,
    &'a str => String,
    Date => Date,
    Time => Time,
    chrono::NaiveDate => Date,
    chrono::NaiveTime => Time,
    chrono::NaiveDateTime => DateTime,
    chrono::DateTime<chrono::Utc> => Instant,
    chrono::TimeDelta => Duration,
    Ip => Ip,
    std::net::IpAddr => Ip,
    std::net::Ipv4Addr => Ip,
    std::net::Ipv6Addr => Ip,
    &'a [Value<'a>] => List,
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, Into::into)
    }
}
