//! Many events at once, as one borrowed column per input field.

#[cfg(feature = "arrow")]
mod arrow;
mod storage;

use std::collections::BTreeMap;
use std::ops::Range;

pub use storage::{Bits, Integer, Integers, Meaning, Storage};

use crate::{Date, EventError, Value};

/// Events stored by column.
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    len: usize,
    columns: Vec<BatchColumn<'a>>,
    reasons: BTreeMap<usize, EventError>,
}

/// The values of one field. Make one from a slice with `From`.
// Generated code trusts the offsets and keys in `storage`, so only this module builds one.
#[derive(Clone, Debug)]
pub struct BatchColumn<'a> {
    len: usize,
    storage: Storage<'a>,
    validity: Option<Bits<'a>>,
}

/// Why some columns do not form a batch.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BatchError(pub String);

impl<'a> Batch<'a> {
    /// A batch of `len` events, with a column for each input field, in order.
    pub fn new(len: usize, columns: Vec<BatchColumn<'a>>) -> Result<Batch<'a>, BatchError> {
        match columns.iter().position(|column| column.len != len) {
            None => Ok(Batch { len, columns, reasons: BTreeMap::new() }),
            Some(at) => {
                let found = columns[at].len;
                Err(BatchError(format!("column {at} has {found} values for {len} events")))
            }
        }
    }

    /// Notes why the events at some positions do not fit the input, where their values do not show it.
    #[doc(hidden)]
    pub fn with_reasons(self, reasons: BTreeMap<usize, EventError>) -> Batch<'a> {
        Batch { reasons, ..self }
    }

    /// The best wording of the `error` of the event at `position`.
    #[doc(hidden)]
    pub fn explain(&self, position: usize, error: EventError) -> EventError {
        self.reasons.get(&position).cloned().unwrap_or(error)
    }

    /// How many events there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no events.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The columns.
    pub fn columns(&self) -> &[BatchColumn<'a>] {
        &self.columns
    }

    /// The values of the event at `position`.
    pub fn event(&self, position: usize) -> impl Iterator<Item = Value<'a>> {
        self.columns.iter().map(move |column| column.get(position))
    }
}

impl<'a> BatchColumn<'a> {
    /// The strings `text[offsets[0]..offsets[1]]`, `text[offsets[1]..offsets[2]]`, and so on.
    pub fn joined(offsets: &'a [u32], text: &'a str) -> Result<Self, BatchError> {
        let on_boundaries = offsets.iter().all(|&offset| text.is_char_boundary(offset as usize));
        if offsets.is_empty() || !offsets.is_sorted() || !on_boundaries {
            return Err(BatchError("the offsets do not divide the text into strings".into()));
        }
        let storage = Storage::Joined(Integers::of(offsets, false), text.as_bytes());
        Ok(BatchColumn { len: offsets.len() - 1, storage, validity: None })
    }

    /// Makes null each value whose bit is clear, counting from the least significant.
    pub fn with_validity(self, bytes: &'a [u8]) -> Result<Self, BatchError> {
        if bytes.len() < self.len.div_ceil(8) {
            return Err(BatchError(format!("too few validity bits for {} values", self.len)));
        }
        if self.validity.is_some() {
            return Err(BatchError("the column has validity bits already".into()));
        }
        Ok(BatchColumn { validity: Some(Bits { bytes, offset: 0 }), ..self })
    }

    /// How the values lie in memory.
    #[doc(hidden)]
    pub fn storage(&self) -> &Storage<'a> {
        &self.storage
    }

    /// Which values are not null, unless all are.
    #[doc(hidden)]
    pub fn validity(&self) -> Option<Bits<'a>> {
        self.validity
    }

    /// The values at `positions`. Panics if there are not so many.
    pub fn slice(&self, positions: Range<usize>) -> BatchColumn<'a> {
        assert!(positions.start <= positions.end && positions.end <= self.len);
        let validity = self.validity.map(|validity| validity.skip(positions.start));
        BatchColumn { len: positions.len(), storage: self.storage.slice(positions), validity }
    }

    /// The value at a position. Panics if there is none.
    #[inline]
    pub fn get(&self, at: usize) -> Value<'a> {
        assert!(at < self.len);
        if self.validity.is_some_and(|validity| !validity.get(at)) {
            return Value::Null;
        }
        self.storage.get(at)
    }
}

macro_rules! column_from {
    ($($element:ty => |$values:ident| $storage:expr),* $(,)?) => {$(
        impl<'a> From<&'a [$element]> for BatchColumn<'a> {
            fn from($values: &'a [$element]) -> Self {
                BatchColumn { len: $values.len(), storage: $storage, validity: None }
            }
        }
    )*};
}

column_from! {
    Value<'a> => |values| Storage::Values(values),
    bool => |values| Storage::Bools(values),
    i32 => |values| Storage::Integers(Integers::of(values, true), Meaning::Int),
    i64 => |values| Storage::Integers(Integers::of(values, true), Meaning::Long),
    Date => |values| Storage::Integers(Integers::of(values, true), Meaning::Date),
    f64 => |values| Storage::Doubles(values),
    &'a str => |values| Storage::Strings(values),
}
