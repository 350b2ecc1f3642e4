//! Values as C has them. Whatever comes from C is checked before it is a `Value`.

use std::ffi::c_char;

use rowmatch::{Date, Decimal, EventError, Ip, Moment, Time, Value, ValueBuilder};

use crate::call::slice;
use crate::schema::tag;

/// One of the `ROWMATCH_NULL` to `ROWMATCH_IP` below.
pub type rowmatch_kind = u32;

pub const ROWMATCH_NULL: rowmatch_kind = 0;
pub const ROWMATCH_BOOL: rowmatch_kind = 1;
pub const ROWMATCH_INT: rowmatch_kind = 2;
pub const ROWMATCH_LONG: rowmatch_kind = 3;
pub const ROWMATCH_DOUBLE: rowmatch_kind = 4;
pub const ROWMATCH_DECIMAL: rowmatch_kind = 5;
pub const ROWMATCH_STRING: rowmatch_kind = 6;
pub const ROWMATCH_DATE: rowmatch_kind = 7;
pub const ROWMATCH_TIME: rowmatch_kind = 8;
pub const ROWMATCH_DATETIME: rowmatch_kind = 9;
pub const ROWMATCH_INSTANT: rowmatch_kind = 10;
pub const ROWMATCH_DURATION: rowmatch_kind = 11;
pub const ROWMATCH_LIST: rowmatch_kind = 12;
pub const ROWMATCH_RECORD: rowmatch_kind = 13;
pub const ROWMATCH_IP: rowmatch_kind = 14;

// These four are shared with the headers of object files, so src/aot/prelude.h declares them.

#[repr(C)]
#[derive(Clone, Copy)]
pub struct rowmatch_str {
    pub ptr: *const c_char,
    pub len: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct rowmatch_decimal {
    low: u64,
    high: i64,
    scale: i32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct rowmatch_moment {
    seconds: i64,
    nanos: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct rowmatch_ip {
    high: u64,
    low: u64,
}

/// The elements of a list, or the fields of a record in the order of its type.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rowmatch_items {
    pub ptr: *const rowmatch_value,
    pub len: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union rowmatch_payload {
    /// 0 is false, and all else is true.
    pub boolean: u8,
    pub int32: i32,
    pub int64: i64,
    pub real: f64,
    pub decimal: rowmatch_decimal,
    pub string: rowmatch_str,
    /// Days since 1970-01-01.
    pub date: i32,
    /// Nanoseconds since midnight.
    pub time: i64,
    /// An instant, a duration, or the moment at which a clock in UTC shows a datetime.
    pub moment: rowmatch_moment,
    pub ip: rowmatch_ip,
    pub items: rowmatch_items,
}

/// A value, which borrows its text and items. The `rowmatch_of_*` functions make one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rowmatch_value {
    pub kind: rowmatch_kind,
    /// The member that goes with the kind.
    pub r#as: rowmatch_payload,
}

#[cold]
fn flaw(why: &str) -> EventError {
    EventError::input(None, why)
}

impl From<&str> for rowmatch_str {
    fn from(text: &str) -> rowmatch_str {
        // An empty string of Rust has a made-up address, which C may not even pass to `memcmp`.
        let ptr = if text.is_empty() { c"".as_ptr() } else { text.as_ptr().cast() };
        rowmatch_str { ptr, len: text.len() }
    }
}

impl rowmatch_str {
    /// # Safety
    ///
    /// Unless it is null, its bytes are there and stay as they are for `'a`.
    #[inline]
    pub unsafe fn read<'a>(self) -> Result<&'a str, EventError> {
        // SAFETY: the caller's promise.
        let bytes = unsafe { slice(self.ptr.cast::<u8>(), self.len) };
        // An object file takes a null pointer for null, so here it must not pass for "".
        let bytes = bytes
            .filter(|_| !self.ptr.is_null())
            .ok_or_else(|| flaw("the text has a null pointer"))?;
        if is_ascii(bytes) {
            // SAFETY: ASCII is UTF-8, and on short text this test is the quicker one.
            return Ok(unsafe { str::from_utf8_unchecked(bytes) });
        }
        str::from_utf8(bytes).map_err(|_| flaw("the text is not UTF-8"))
    }
}

/// Has no branch on the length of a word or a code, which the processor could not predict.
#[inline(always)]
fn is_ascii(bytes: &[u8]) -> bool {
    let four = |at: usize| {
        bytes[at.min(bytes.len() - 4)..].first_chunk().map_or(0, |&it| u32::from_ne_bytes(it))
    };
    match bytes.len() {
        len @ 1..4 => (bytes[0] | bytes[len / 2] | bytes[len - 1]).is_ascii(),
        4..=16 => (four(0) | four(4) | four(8) | four(12)) & 0x8080_8080 == 0,
        _ => bytes.is_ascii(),
    }
}

impl rowmatch_moment {
    pub fn read(self) -> Option<Moment> {
        let nanos = i128::from(self.seconds) * 1_000_000_000 + i128::from(self.nanos);
        Moment::from_nanos(nanos).filter(|_| self.nanos < 1_000_000_000)
    }
}

impl rowmatch_value {
    /// Gives the value to `out`, whose type also bounds its depth.
    ///
    /// # Safety
    ///
    /// The member of its kind is set, and what that points to stays as it is while the event is used.
    #[inline(always)]
    pub unsafe fn build(&self, out: ValueBuilder<'_, '_>) -> Result<(), EventError> {
        let payload = &self.r#as;
        // SAFETY: the caller's promise.
        unsafe {
            // Each arm stores for itself, which is quicker than moving one result into place.
            match self.kind {
                ROWMATCH_STRING => out.set(Value::String(payload.string.read()?)),
                ROWMATCH_INT => out.set(Value::Int(payload.int32)),
                ROWMATCH_DOUBLE => out.set(Value::Double(payload.real)),
                ROWMATCH_BOOL => out.set(Value::Bool(payload.boolean != 0)),
                ROWMATCH_LONG => out.set(Value::Long(payload.int64)),
                ROWMATCH_NULL => out.set(Value::Null),
                ROWMATCH_DATE if let Some(day) = Date::from_epoch_days(payload.date) => {
                    out.set(day.into())
                }
                _ => self.build_other(out),
            }
        }
    }

    /// # Safety
    ///
    /// As for [`build`](Self::build).
    unsafe fn build_other(&self, out: ValueBuilder<'_, '_>) -> Result<(), EventError> {
        let in_calendar =
            |moment: rowmatch_moment| moment.read().filter(|it| it.to_utc().is_some());
        let payload = &self.r#as;
        // SAFETY: the caller's promise.
        let value = unsafe {
            match self.kind {
                ROWMATCH_DECIMAL => {
                    let rowmatch_decimal { low, high, scale } = payload.decimal;
                    Decimal::new(i128::from(high) << 64 | i128::from(low), scale)
                        .ok()
                        .map(Value::from)
                }
                ROWMATCH_DATE => None,
                ROWMATCH_TIME => Some(Time::wrapping_from_nanos(payload.time.into()))
                    .filter(|time| time.nanos() == payload.time)
                    .map(Value::from),
                ROWMATCH_DATETIME => in_calendar(payload.moment).map(Value::DateTime),
                ROWMATCH_INSTANT => in_calendar(payload.moment).map(Value::Instant),
                ROWMATCH_DURATION => payload.moment.read().map(Value::Duration),
                ROWMATCH_IP => {
                    let rowmatch_ip { high, low } = payload.ip;
                    Some(Ip::from_position(u128::from(high) << 64 | u128::from(low)).into())
                }
                ROWMATCH_LIST | ROWMATCH_RECORD if self.kind == tag(&out.ty().kind) => {
                    let items = slice(payload.items.ptr, payload.items.len);
                    let items = items.ok_or_else(|| flaw("the items have a null pointer"))?;
                    return out.items(items.len(), |at, item| items[at].build(item));
                }
                ROWMATCH_LIST | ROWMATCH_RECORD => {
                    let what = if self.kind == ROWMATCH_LIST { "list" } else { "record" };
                    return Err(flaw(&format!("a {what} does not have the type {}", out.ty())));
                }
                _ => return Err(flaw("the value has an unknown kind")),
            }
        };
        out.set(value.ok_or_else(|| flaw("the value is out of the range of its kind"))?)
    }

    /// A value that borrows from `value`, and from the arrays that are added to `lent`.
    pub fn of(value: Value<'_>, lent: &mut Vec<Vec<rowmatch_value>>) -> rowmatch_value {
        use rowmatch_payload as Payload;
        let moment = |it: Moment| Payload {
            moment: rowmatch_moment { seconds: it.seconds(), nanos: it.subsecond_nanos() },
        };
        let mut items = |values: &[Value<'_>]| {
            let values: Vec<_> = values.iter().map(|&it| rowmatch_value::of(it, lent)).collect();
            let items = rowmatch_items { ptr: values.as_ptr(), len: values.len() };
            lent.push(values);
            Payload { items }
        };
        let (kind, payload) = match value {
            Value::Null => (ROWMATCH_NULL, Payload { string: "".into() }),
            Value::Bool(it) => (ROWMATCH_BOOL, Payload { boolean: it.into() }),
            Value::Int(int32) => (ROWMATCH_INT, Payload { int32 }),
            Value::Long(int64) => (ROWMATCH_LONG, Payload { int64 }),
            Value::Double(real) => (ROWMATCH_DOUBLE, Payload { real }),
            Value::Decimal(it) => {
                let (low, high) = (it.mantissa() as u64, (it.mantissa() >> 64) as i64);
                (
                    ROWMATCH_DECIMAL,
                    Payload { decimal: rowmatch_decimal { low, high, scale: it.scale() } },
                )
            }
            Value::String(it) => (ROWMATCH_STRING, Payload { string: it.into() }),
            Value::Date(it) => (ROWMATCH_DATE, Payload { date: it.epoch_days() }),
            Value::Time(it) => (ROWMATCH_TIME, Payload { time: it.nanos() }),
            Value::DateTime(it) => (ROWMATCH_DATETIME, moment(it)),
            Value::Instant(it) => (ROWMATCH_INSTANT, moment(it)),
            Value::Duration(it) => (ROWMATCH_DURATION, moment(it)),
            Value::Ip(it) => {
                let (high, low) = ((it.position() >> 64) as u64, it.position() as u64);
                (ROWMATCH_IP, Payload { ip: rowmatch_ip { high, low } })
            }
            Value::List(values) => (ROWMATCH_LIST, items(values)),
            Value::Record(values) => (ROWMATCH_RECORD, items(values)),
        };
        rowmatch_value { kind, r#as: payload }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_high_byte_is_seen_wherever_it_is() {
        for len in 0..20 {
            assert!(super::is_ascii(&vec![b'a'; len]));
            for at in 0..len {
                let text = Vec::from_iter((0..len).map(|it| if it == at { 0x80 } else { b'a' }));
                assert!(!super::is_ascii(&text), "{at} of {len}");
            }
        }
    }
}
