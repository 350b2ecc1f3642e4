//! Many events at once, as one borrowed column per input field.

use crate::{Date, Value};

/// Events stored by column.
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    len: usize,
    columns: Vec<BatchColumn<'a>>,
}

/// The values of one field. Make one from a slice with `From`.
#[derive(Clone, Debug)]
pub struct BatchColumn<'a> {
    storage: Storage<'a>,
    validity: Option<Bits<'a>>,
}

/// Why some columns do not form a batch.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BatchError(String);

/// How a column's values lie in memory.
#[derive(Clone, Debug)]
pub enum Storage<'a> {
    /// Values of any type.
    Values(&'a [Value<'a>]),
    /// Bools, a byte each.
    Bools(&'a [bool]),
    /// Ints.
    Ints(&'a [i32]),
    /// Longs.
    Longs(&'a [i64]),
    /// Doubles.
    Doubles(&'a [f64]),
    /// Dates.
    Dates(&'a [Date]),
    /// Strings that lie anywhere.
    Strings(&'a [&'a str]),
    /// Strings that lie end to end, with one more offset than strings.
    Joined(&'a [u32], &'a str),
}

/// A run of bits, least significant first.
#[derive(Clone, Copy, Debug)]
pub struct Bits<'a> {
    /// The bytes that hold the bits.
    pub bytes: &'a [u8],
    /// The position of the first.
    pub offset: usize,
}

impl Bits<'_> {
    fn get(self, position: usize) -> bool {
        let bit = self.offset + position;
        self.bytes[bit / 8] >> (bit % 8) & 1 != 0
    }
}

impl<'a> Batch<'a> {
    /// A batch of `len` events, with a column for each input field, in order.
    pub fn new(len: usize, columns: Vec<BatchColumn<'a>>) -> Result<Batch<'a>, BatchError> {
        match columns.iter().position(|column| column.len() != len) {
            None => Ok(Batch { len, columns }),
            Some(at) => {
                let found = columns[at].len();
                Err(BatchError(format!("column {at} has {found} values for {len} events")))
            }
        }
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
        Ok(BatchColumn { storage: Storage::Joined(offsets, text), validity: None })
    }

    /// Makes null each value whose bit is clear, counting from the least significant.
    pub fn with_validity(self, bytes: &'a [u8]) -> Result<Self, BatchError> {
        if bytes.len() < self.len().div_ceil(8) {
            return Err(BatchError(format!("too few validity bits for {} values", self.len())));
        }
        Ok(BatchColumn { validity: Some(Bits { bytes, offset: 0 }), ..self })
    }

    /// How the values lie in memory.
    pub fn storage(&self) -> &Storage<'a> {
        &self.storage
    }

    /// Which values are not null, unless all are.
    pub fn validity(&self) -> Option<Bits<'a>> {
        self.validity
    }

    fn len(&self) -> usize {
        match self.storage {
            Storage::Values(values) => values.len(),
            Storage::Bools(values) => values.len(),
            Storage::Ints(values) => values.len(),
            Storage::Longs(values) => values.len(),
            Storage::Doubles(values) => values.len(),
            Storage::Dates(values) => values.len(),
            Storage::Strings(values) => values.len(),
            Storage::Joined(offsets, _) => offsets.len() - 1,
        }
    }

    fn get(&self, at: usize) -> Value<'a> {
        match self.storage {
            _ if self.validity.is_some_and(|validity| !validity.get(at)) => Value::Null,
            Storage::Values(values) => values[at],
            Storage::Bools(values) => values[at].into(),
            Storage::Ints(values) => values[at].into(),
            Storage::Longs(values) => values[at].into(),
            Storage::Doubles(values) => values[at].into(),
            Storage::Dates(values) => values[at].into(),
            Storage::Strings(values) => values[at].into(),
            Storage::Joined(offsets, text) => {
                text[offsets[at] as usize..offsets[at + 1] as usize].into()
            }
        }
    }
}

macro_rules! column_from {
    ($($element:ty => $variant:ident),* $(,)?) => {$(
        impl<'a> From<&'a [$element]> for BatchColumn<'a> {
            fn from(values: &'a [$element]) -> Self {
                BatchColumn { storage: Storage::$variant(values), validity: None }
            }
        }
    )*};
}

column_from! {
    Value<'a> => Values,
    bool => Bools,
    i32 => Ints,
    i64 => Longs,
    f64 => Doubles,
    Date => Dates,
    &'a str => Strings,
}
