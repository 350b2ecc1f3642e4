//! Values as bytes: a tag, and then what the tag calls for. Numbers are little-endian. A count is
//! a `u32`, and a text or a blob is a count of bytes and then those bytes.

use chrono::{DateTime, Utc};

/// The first byte of a value.
pub mod tag {
    /// Null.
    pub const NULL: u8 = 0;
    /// False.
    pub const FALSE: u8 = 1;
    /// True.
    pub const TRUE: u8 = 2;
    /// An `i32`.
    pub const INT: u8 = 3;
    /// An `i64`.
    pub const LONG: u8 = 4;
    /// An `f64`.
    pub const DOUBLE: u8 = 5;
    /// A scale as an `i32`, and digits as an `i64`.
    pub const DECIMAL: u8 = 6;
    /// A text.
    pub const STRING: u8 = 7;
    /// Days since 1970 as an `i64`.
    pub const DATE: u8 = 8;
    /// Nanoseconds since midnight as an `i64`.
    pub const TIME: u8 = 9;
    /// Seconds since 1970 as an `i64`, and nanoseconds as an `i32`.
    pub const DATETIME: u8 = 10;
    /// As `DATETIME`.
    pub const INSTANT: u8 = 11;
    /// As `DATETIME`.
    pub const DURATION: u8 = 12;
    /// A count, and so many values.
    pub const LIST: u8 = 13;
    /// A value for each field of its type.
    pub const RECORD: u8 = 14;
    /// In events: as `RECORD`, but a value may be `ABSENT`. Then a count of members whose names are
    /// spelt otherwise, each as a text and a blob that holds its value.
    pub const PARTIAL: u8 = 15;
    /// In a `PARTIAL`: no member has exactly this field's name.
    pub const ABSENT: u8 = 16;
    /// In events: a text that holds JSON.
    pub const JSON: u8 = 17;
    /// In events: a text that says why the host's object is no value.
    pub const REFUSED: u8 = 18;
    /// In events: an `f32`.
    pub const FLOAT: u8 = 19;
    /// In replies: as `DECIMAL`, with an `i128`.
    pub const WIDE_DECIMAL: u8 = 20;
    /// In replies: an address as a blob of 4 or 16 bytes.
    pub const IP: u8 = 21;
    /// In replies: a count of members, each as a text and a value.
    pub const OBJECT: u8 = 22;
    /// In replies: a blob.
    pub const BYTES: u8 = 23;
}

/// The first byte of a reply, and of each outcome in that of a batch.
pub mod status {
    /// What was asked for follows.
    pub const OK: u8 = 0;
    /// The event failed. An object with the parts of the error follows.
    pub const EVENT_FAILED: u8 = 1;
    /// The model is invalid or unsuitable. A text follows.
    pub const INVALID: u8 = 2;
    /// rowmatch itself is at fault. A text follows.
    pub const PANICKED: u8 = 3;
}

/// What is left of a request. It panics if the host has broken the format.
pub struct Reader<'a>(pub &'a [u8]);

#[expect(missing_docs, reason = "each reads what it is named after")]
impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        let (first, rest) = self.0.split_first_chunk().expect("a request is whole");
        self.0 = rest;
        *first
    }

    #[inline(always)]
    pub fn byte(&mut self) -> u8 {
        self.array::<1>()[0]
    }

    #[inline(always)]
    pub fn int(&mut self) -> i32 {
        i32::from_le_bytes(self.array())
    }

    #[inline(always)]
    pub fn long(&mut self) -> i64 {
        i64::from_le_bytes(self.array())
    }

    #[inline(always)]
    pub fn count(&mut self) -> usize {
        u32::from_le_bytes(self.array()) as usize
    }

    #[inline(always)]
    pub fn blob(&mut self) -> &'a [u8] {
        let count = self.count();
        self.0.split_off(..count).expect("a request is whole")
    }

    #[inline(always)]
    pub fn text(&mut self) -> &'a str {
        let bytes = self.blob();
        if bytes.iter().fold(0, |all, byte| all | byte).is_ascii() {
            // SAFETY: ASCII is UTF-8. The general check takes several times as long on short text.
            return unsafe { str::from_utf8_unchecked(bytes) };
        }
        str::from_utf8(bytes).expect("hosts write UTF-8")
    }

    /// A count, and so many texts.
    pub fn texts(&mut self) -> Vec<String> {
        (0..self.count()).map(|_| self.text().to_owned()).collect()
    }

    /// A `STRING` or `NULL`.
    pub fn optional_text(&mut self) -> Option<&'a str> {
        (self.byte() != tag::NULL).then(|| self.text())
    }

    /// An `INSTANT` or `NULL`. Hosts refuse those that the calendar does not reach.
    #[inline(always)]
    pub fn optional_instant(&mut self) -> Option<DateTime<Utc>> {
        (self.byte() != tag::NULL).then(|| {
            DateTime::from_timestamp(self.long(), self.int() as u32).expect("it is in the calendar")
        })
    }

    /// Whether the next byte is `tag`, which is then skipped.
    #[inline(always)]
    pub fn skip(&mut self, tag: u8) -> bool {
        self.0.first() == Some(&tag) && self.0.split_off_first().is_some()
    }
}

/// A reply as far as it has been written.
#[derive(Default)]
pub struct Writer(pub Vec<u8>);

#[expect(missing_docs, reason = "each writes what it is named after")]
impl Writer {
    #[inline(always)]
    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.0.push(byte);
        self
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self, bytes: [u8; N]) -> &mut Self {
        self.0.extend_from_slice(&bytes);
        self
    }

    #[inline(always)]
    pub fn count(&mut self, count: usize) -> &mut Self {
        self.array(u32::try_from(count).expect("nothing has 2^32 parts").to_le_bytes())
    }

    #[inline(always)]
    pub fn blob(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.count(bytes.as_ref().len()).0.extend_from_slice(bytes.as_ref());
        self
    }

    /// A value that the host reads without knowing its type.
    pub fn data(&mut self, data: &serde_json::Value) -> &mut Self {
        use serde_json::Value;
        match data {
            Value::Null => self.byte(tag::NULL),
            Value::Bool(flag) => self.byte(if *flag { tag::TRUE } else { tag::FALSE }),
            Value::Number(number) => {
                self.byte(tag::LONG).array(number.as_i64().expect("it is whole").to_le_bytes())
            }
            Value::String(text) => self.byte(tag::STRING).blob(text),
            Value::Array(items) => {
                items.iter().fold(self.byte(tag::LIST).count(items.len()), Writer::data)
            }
            Value::Object(members) => {
                let out = self.byte(tag::OBJECT).count(members.len());
                members.iter().fold(out, |out, (name, member)| out.blob(name).data(member))
            }
        }
    }

    /// A whole reply that says why a model cannot be used.
    pub fn invalid(&mut self, why: impl ToString) {
        self.byte(status::INVALID).blob(why.to_string().trim_end());
    }
}
