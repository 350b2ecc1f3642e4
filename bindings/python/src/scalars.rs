//! From scalar values to Python objects. Those are immutable, so results may share them.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::IntoPyDict;
use rowmatch::{Decimal, Kind, Value};

use crate::spelling::decimal;

/// Longer strings are not shared, so that a model holds little of what has passed through it.
const LONGEST_SHARED: usize = 256;

/// What tells a scalar from the others of its type, as Python sees them: `1.0` is not `1.00`.
#[derive(Clone, Copy)]
pub struct Content<Text> {
    /// A number, or both ends of a string.
    bits: [u64; 2],
    /// The scale of a decimal, or the length of a string.
    size: i32,
    /// A string that `bits` do not cover.
    long: Option<Text>,
}

impl<'a> Content<&'a str> {
    pub const NULL: Self = Content { bits: [0; 2], size: i32::MIN, long: None };

    /// That of `value`, if its object is worth sharing.
    #[inline(always)]
    pub fn of(value: &Value<'a>) -> Option<Self> {
        let number = |bits: i128, size| {
            Some(Content { bits: [bits as u64, (bits >> 64) as u64], size, long: None })
        };
        match *value {
            Value::Null => Some(Content::NULL),
            Value::Bool(flag) => number(flag.into(), 0),
            Value::Int(whole) => number(whole.into(), 0),
            Value::Long(whole) => number(whole.into(), 0),
            Value::Double(real) => number(real.to_bits().into(), 0),
            Value::Decimal(exact) => number(exact.mantissa(), exact.scale()),
            Value::Date(day) => number(day.epoch_days().into(), 0),
            Value::String(text) if text.len() <= LONGEST_SHARED => Some(Content {
                bits: ends(text.as_bytes()),
                size: text.len() as i32,
                long: (text.len() > 16).then_some(text),
            }),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn is(self, other: &Content<Box<str>>) -> bool {
        (self.bits == other.bits) & (self.size == other.size)
            && self.long.is_none_or(|text| other.long.as_deref() == Some(text))
    }

    pub fn owned(self) -> Content<Box<str>> {
        Content { bits: self.bits, size: self.size, long: self.long.map(Box::from) }
    }

    #[inline]
    fn hash(self) -> usize {
        let mixed = self.bits[0] ^ self.bits[1].rotate_left(23) ^ self.size as u64;
        let product = u128::from(mixed) * 0x9E37_79B9_7F4A_7C15;
        ((product >> 64) as u64 ^ (product as u64 >> 32)) as usize
    }
}

/// The first and the last bytes. With the length, they determine up to 16 bytes.
#[inline(always)]
fn ends(bytes: &[u8]) -> [u64; 2] {
    if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        [first, last].map(u64::from_le_bytes)
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        [first, last].map(|end| u32::from_le_bytes(end).into())
    } else {
        [bytes.iter().fold(0, |all, &byte| all << 8 | u64::from(byte)), 0]
    }
}

type Shared = Box<(Content<Box<str>>, Py<PyAny>)>;

/// Makes the objects of one field, and hands out those of its first values again. Most fields have
/// only a few. Nothing is ever evicted, so no lock is needed, and other fields lose little time.
pub struct Scalars {
    kind: Kind,
    /// A hash table in which a value may take either slot of a pair.
    shared: Box<[PyOnceLock<Shared>]>,
}

impl Scalars {
    /// `shared` is a power of two, from 2.
    pub fn new(kind: &Kind, shared: usize) -> Scalars {
        Scalars { kind: kind.clone(), shared: (0..shared).map(|_| PyOnceLock::new()).collect() }
    }

    #[inline]
    pub fn get<'py>(&self, py: Python<'py>, value: &Value<'_>) -> PyResult<Bound<'py, PyAny>> {
        match *value {
            // Python has these ready, or makes them as quickly as they would be found.
            Value::Null | Value::Bool(_) | Value::Int(_) | Value::Long(_) => self.make(py, value),
            Value::Decimal(number) if let Some(slot) = short_decimal(number) => {
                Ok(made_once(py, slot, || exact(py, number).map(Bound::unbind))?.bind(py).clone())
            }
            _ if let Some(slot) = self.slot_of(py, value)? => Ok(self.shared(py, slot).clone()),
            _ => self.make(py, value),
        }
    }

    /// The slot in which the object of `value` is shared, unless there is no room for it.
    #[inline(always)]
    pub fn slot_of(&self, py: Python<'_>, value: &Value<'_>) -> PyResult<Option<usize>> {
        let Some(content) = Content::of(value) else { return Ok(None) };
        let first = content.hash() & (self.shared.len() - 1);
        for slot in [first, first ^ 1] {
            match self.shared[slot].get(py) {
                Some(shared) if content.is(&shared.0) => return Ok(Some(slot)),
                Some(_) => {}
                None => return self.share(py, value, content, slot),
            }
        }
        Ok(None)
    }

    #[cold]
    fn share(
        &self,
        py: Python<'_>,
        value: &Value<'_>,
        content: Content<&str>,
        slot: usize,
    ) -> PyResult<Option<usize>> {
        let shared = Box::new((content.owned(), self.make(py, value)?.unbind()));
        // Another thread may have taken the slot meanwhile.
        Ok(self.shared[slot].set(py, shared).ok().map(|()| slot))
    }

    /// The object in a full `slot`.
    #[inline]
    pub fn shared<'a, 'py: 'a>(&'a self, py: Python<'py>, slot: usize) -> &'a Bound<'py, PyAny> {
        self.shared[slot].get(py).expect("the slot is full").1.bind(py)
    }

    /// A value as Python has it, where times end at microseconds.
    #[inline]
    fn make<'py>(&self, py: Python<'py>, value: &Value<'_>) -> PyResult<Bound<'py, PyAny>> {
        let kind = &self.kind;
        let out_of_range =
            || PyOverflowError::new_err(format!("Python cannot hold the {kind} {value}"));
        match *value {
            Value::Null => Ok(py.None().into_bound(py)),
            Value::Bool(flag) => flag.into_bound_py_any(py),
            Value::Int(number) => number.into_bound_py_any(py),
            Value::Long(number) => number.into_bound_py_any(py),
            Value::Double(number) => number.into_bound_py_any(py),
            Value::Decimal(number) => exact(py, number),
            Value::String(text) => text.into_bound_py_any(py),
            Value::Date(day) => day.to_chrono().into_bound_py_any(py),
            Value::Time(time) => time.to_chrono().into_bound_py_any(py),
            Value::DateTime(at) => {
                at.to_utc().ok_or_else(out_of_range)?.naive_utc().into_bound_py_any(py)
            }
            Value::Instant(at) => at.to_utc().ok_or_else(out_of_range)?.into_bound_py_any(py),
            Value::Duration(length) => {
                let delta = chrono::TimeDelta::new(length.seconds(), length.subsecond_nanos());
                delta.ok_or_else(out_of_range)?.into_bound_py_any(py)
            }
            Value::Ip(address) => std::net::IpAddr::from(address).into_bound_py_any(py),
            Value::List(_) | Value::Record(_) => unreachable!("{value} is not a {kind}"),
        }
    }
}

type Slot = PyOnceLock<Py<PyAny>>;

/// What `slot` holds. It is made without a lock, which a fork could leave held.
#[inline(always)]
pub fn made_once<'a, T>(
    py: Python<'_>,
    slot: &'a PyOnceLock<T>,
    make: impl FnOnce() -> PyResult<T>,
) -> PyResult<&'a T> {
    if let Some(made) = slot.get(py) {
        return Ok(made);
    }
    _ = slot.set(py, make()?);
    Ok(slot.get(py).expect("this thread or another has set it"))
}

/// Python takes long to make a `Decimal`, so all fields share those of up to three digits.
#[inline]
fn short_decimal(number: Decimal) -> Option<&'static Slot> {
    static SHORT: [[Slot; 1000]; 4] = [const { [const { PyOnceLock::new() }; 1000] }; 4];
    SHORT.get(usize::try_from(number.scale()).ok()?)?.get(usize::try_from(number.mantissa()).ok()?)
}

/// A `Decimal`. To multiply its digits by the unit of the last is quicker than to read its text.
fn exact(py: Python<'_>, number: Decimal) -> PyResult<Bound<'_, PyAny>> {
    static UNITS: [Slot; 19] = [const { PyOnceLock::new() }; 19];
    static MULTIPLY: Slot = PyOnceLock::new();
    let unit = usize::try_from(number.scale()).ok().and_then(|scale| UNITS.get(scale));
    if let (Some(unit), Ok(digits)) = (unit, i64::try_from(number.mantissa())) {
        let read = || Ok(decimal(py)?.call1((format!("1e-{}", number.scale()),))?.unbind());
        let multiply =
            made_once(py, &MULTIPLY, || Ok(exact_context(py)?.getattr("multiply")?.unbind()))?;
        return multiply.bind(py).call1((made_once(py, unit, read)?, digits));
    }
    let mut text = Vec::with_capacity(48);
    rowmatch::formats::json::write(&mut text, Value::Decimal(number), &Kind::Decimal);
    decimal(py)?.call1((String::from_utf8_lossy(&text),))
}

/// A context that does not round, whatever the program has made the default.
fn exact_context(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    let limits = [("prec", 40), ("Emin", -99), ("Emax", 99), ("clamp", 0)].into_py_dict(py)?;
    py.import("decimal")?.call_method("Context", (), Some(&limits))
}
