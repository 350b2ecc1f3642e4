//! Walking the members of a JSON object without building anything.
//!
//! Plain strings, numbers, literals and lists of those are checked here. All else, and the wording of every
//! error, is left to `serde_json`.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::text::quoted;
use super::word::{ONES, eight};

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
        match plain_string(self.json.as_bytes(), start) {
            Some(end) => {
                self.position = end;
                Some(Cow::Borrowed(&self.json[start + 1..self.position - 1]))
            }
            None => serde_json::from_str(self.value()?).ok().map(Cow::Owned),
        }
    }

    #[inline(always)]
    fn value(&mut self) -> Option<&'a str> {
        self.peek()?;
        let start = self.position;
        self.position = value_end(self.json, start)?;
        Some(&self.json[start..self.position])
    }
}

/// Where the value ends that starts at `start`, if one does.
#[inline(always)]
pub(super) fn value_end(json: &str, start: usize) -> Option<usize> {
    let bytes = json.as_bytes();
    match bytes.get(start)? {
        b'"' => plain_string(bytes, start),
        b'-' | b'0'..=b'9' => short_number(bytes, start).or_else(|| plain_number(bytes, start)),
        b'[' => flat_list(json, start, &mut |_| ()),
        b'{' => None,
        _ => return literal(bytes, start),
    }
    .or_else(|| any_value(json, start))
}

/// Where a list ends, if it has no list or object in it. `item` gets the place of each value.
pub(super) fn flat_list(
    json: &str,
    start: usize,
    item: &mut dyn FnMut(Range<usize>),
) -> Option<usize> {
    let mut scanner = Scanner { json, position: start + 1 };
    let mut more = scanner.peek()? != b']';
    while more {
        scanner.peek().filter(|first| !b"[{".contains(first))?;
        let start = scanner.position;
        scanner.value()?;
        item(start..scanner.position);
        more = scanner.expect(b',').is_some();
    }
    scanner.expect(b']').map(|()| scanner.position)
}

fn any_value(json: &str, start: usize) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(&json[start..]).into_iter::<&RawValue>();
    Some(start + values.next()?.ok()?.get().len())
}

#[inline(always)]
fn literal(bytes: &[u8], start: usize) -> Option<usize> {
    let word = eight(bytes, start);
    let is = |four: &[u8; 4]| word as u32 == u32::from_le_bytes(*four);
    let is_false = word << 24 == u64::from_le_bytes(*b"\0\0\0false");
    // Without the hint, the compiler branches on which of them it is.
    std::hint::black_box(is(b"true") | is(b"null") | is_false)
        .then_some(start + 4 + usize::from(is_false))
}

/// Where a string ends, if it has no escapes.
#[inline(always)]
pub(super) fn plain_string(bytes: &[u8], start: usize) -> Option<usize> {
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let mut end = start + 1;
    loop {
        let word = eight(bytes, end);
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let stops = (equal(b'"') | equal(b'\\') | below(word, b' ')) & (ONES * 0x80);
        end += stops.trailing_zeros() as usize / 8;
        if stops != 0 {
            return (*bytes.get(end)? == b'"').then_some(end + 1);
        }
    }
}

/// [`plain_number`] for one of less than eight digits, without a branch on how many there are.
#[inline(always)]
fn short_number(bytes: &[u8], start: usize) -> Option<usize> {
    let start = start + usize::from(bytes[start] == b'-');
    let word = eight(bytes, start);
    let digits = word ^ (ONES * 0x30);
    let stops = (((digits & (ONES * 0x7f)) + ONES * 0x76) | digits) & (ONES * 0x80);
    let byte = |at: u32| word.unbounded_shr(8 * at) as u8;
    let [whole, second] = [stops, stops & stops.wrapping_sub(1)].map(|it| it.trailing_zeros() / 8);
    let end = std::hint::select_unpredictable(byte(whole) == b'.', second, whole);
    let has_digits = (whole > 0) & (end != whole + 1) & ((byte(0) != b'0') | (whole == 1));
    (has_digits & (end < 8) & (byte(end) | 0x20 != b'e')).then_some(start + end as usize)
}

/// Where a number ends, if it has no exponent.
fn plain_number(bytes: &[u8], start: usize) -> Option<usize> {
    let digits_end = |start: usize| {
        let count = bytes[start..].iter().position(|byte| !byte.is_ascii_digit())?;
        (count > 0).then_some(start + count)
    };
    let start = start + usize::from(bytes[start] == b'-');
    let whole = digits_end(start).filter(|&end| bytes[start] != b'0' || end == start + 1)?;
    let end = if bytes[whole] == b'.' { digits_end(whole + 1)? } else { whole };
    (bytes[end] | 0x20 != b'e').then_some(end)
}
