//! Walking the members of a JSON object without building anything.
//!
//! Plain strings, numbers and literals are checked here. All else, and the wording of every
//! error, is left to `serde_json`.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::text::quoted;

/// Checks that `json` is one object, and hands each key and the JSON of its value to `member`.
#[inline]
pub fn members<'a>(
    json: &'a str,
    member: impl FnMut(&str, &'a str) -> Result<(), String>,
) -> Result<(), String> {
    try_members(json, member, |why| why)
}

/// [`members`] with another type of error, which `malformed` makes of a message.
#[inline]
pub(super) fn try_members<'a, E>(
    json: &'a str,
    member: impl FnMut(&str, &'a str) -> Result<(), E>,
    malformed: fn(String) -> E,
) -> Result<(), E> {
    Scanner { json, position: 0 }.object(member).unwrap_or_else(|| {
        Err(malformed(match serde_json::from_str::<IgnoredAny>(json) {
            Ok(_) => format!("{} is not a JSON object", quoted(json)),
            Err(error) => invalid(json, &error),
        }))
    })
}

pub fn invalid(json: &str, error: &serde_json::Error) -> String {
    let why = error.to_string().replace(" at line 1 column", " at column");
    format!("{} is not JSON: {why}", quoted(json))
}

/// Each method gives `None` at a syntax error.
struct Scanner<'a> {
    json: &'a str,
    position: usize,
}

impl<'a> Scanner<'a> {
    #[inline]
    fn object<E>(
        mut self,
        mut member: impl FnMut(&str, &'a str) -> Result<(), E>,
    ) -> Option<Result<(), E>> {
        self.expect(b'{')?;
        let mut more = self.peek()? != b'}';
        while more {
            let key = self.key()?;
            self.expect(b':')?;
            if let Err(why) = member(&key, self.value()?) {
                return Some(Err(why));
            }
            more = self.expect(b',').is_some();
        }
        self.expect(b'}')?;
        self.peek().is_none().then_some(Ok(()))
    }

    /// The next byte that is not space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.json.as_bytes().get(self.position)? {
                byte if byte > b' ' => return Some(byte),
                b' ' | b'\t' | b'\r' | b'\n' => self.position += 1,
                control => return Some(control),
            }
        }
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.position += 1)
    }

    #[inline(always)]
    fn key(&mut self) -> Option<Cow<'a, str>> {
        (self.peek()? == b'"').then_some(())?;
        let start = self.position;
        match plain_string(&self.json.as_bytes()[start..]) {
            Some(length) => {
                self.position += length;
                Some(Cow::Borrowed(&self.json[start + 1..self.position - 1]))
            }
            None => serde_json::from_str(self.value()?).ok().map(Cow::Owned),
        }
    }

    #[inline(always)]
    fn value(&mut self) -> Option<&'a str> {
        let (first, start) = (self.peek()?, self.position);
        let rest = &self.json.as_bytes()[start..];
        let length = match first {
            b'"' => plain_string(rest),
            b'-' | b'0'..=b'9' => plain_number(rest),
            _ if rest.starts_with(b"true") || rest.starts_with(b"null") => Some(4),
            _ => rest.starts_with(b"false").then_some(5),
        };
        self.position += length.or_else(|| any_value(&self.json[start..]))?;
        Some(&self.json[start..self.position])
    }
}

/// The length of the value that `json` starts with.
fn any_value(json: &str) -> Option<usize> {
    let value: &RawValue = serde_json::Deserializer::from_str(json).into_iter().next()?.ok()?;
    Some(value.get().len())
}

/// The length of the string that `bytes` start with, if it has no escapes.
#[inline(always)]
fn plain_string(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let mut end = 1;
    while let Some(&eight) = bytes[end..].first_chunk() {
        let word = u64::from_le_bytes(eight);
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let stops = (equal(b'"') | equal(b'\\') | below(word, b' ')) & (ONES * 0x80);
        end += stops.trailing_zeros() as usize / 8;
        if stops != 0 {
            return (bytes[end] == b'"').then_some(end + 1);
        }
    }
    end += bytes[end..].iter().position(|&byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
    (bytes[end] == b'"').then_some(end + 1)
}

/// The length of the number that `bytes` start with, if it has no exponent.
#[inline(always)]
fn plain_number(bytes: &[u8]) -> Option<usize> {
    let digits_end = |start: usize| {
        let count = bytes[start..].iter().position(|byte| !byte.is_ascii_digit())?;
        (count > 0).then_some(start + count)
    };
    let start = usize::from(bytes[0] == b'-');
    let whole = digits_end(start).filter(|&end| bytes[start] != b'0' || end == start + 1)?;
    let end = if bytes[whole] == b'.' { digits_end(whole + 1)? } else { whole };
    (bytes[end] | 0x20 != b'e').then_some(end)
}
