//! The items of a `DateTimeFormatter` pattern.

use crate::Fault;
use crate::functions::time::{MONTHS, WEEKDAYS};

/// A part of a date or time that is written as a number or a name.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Year,
    Month,
    Day,
    DayOfYear,
    Weekday,
    Hour,
    /// From 1 to 12.
    ClockHour,
    /// 1 before noon, and 2 after.
    HalfDay,
    Minute,
    Second,
}

pub(super) const PARTS: usize = Part::Second as usize + 1;

#[derive(Clone, Copy)]
pub(super) enum Item<'a> {
    Literal(&'a str),
    /// Padded with zeros to a width.
    Number(Part, usize),
    /// The last two digits of a year from 2000 to 2099.
    ShortYear,
    /// In English, and cut to three letters unless it is `full`.
    Name {
        part: Part,
        names: &'static [&'static str],
        full: bool,
    },
    /// This many digits of the second's fraction.
    Fraction(usize),
    /// `+01`, `+0100` or `+01:00` for a style from 1 to 3, and perhaps `Z` for zero.
    Offset {
        style: usize,
        z: bool,
    },
    Zone,
}

impl Part {
    pub(super) fn is_of_date(self) -> bool {
        (self as usize) < Part::Hour as usize
    }
}

pub(super) fn items(pattern: &str) -> impl Iterator<Item = Result<Item<'_>, Fault>> + Clone {
    let (mut rest, mut is_quoted) = (pattern, false);
    std::iter::from_fn(move || {
        if rest.starts_with('\'') && !rest.starts_with("''") {
            (rest, is_quoted) = (&rest[1..], !is_quoted);
        }
        let Some(first) = rest.chars().next() else {
            return std::mem::take(&mut is_quoted)
                .then(|| Err(unsupported(pattern, "a quote that is never closed")));
        };
        let is_special = !is_quoted && (first.is_ascii_alphabetic() || "[]{}#".contains(first));
        let length = match first {
            '\'' => 2,
            _ if is_special => rest.len() - rest.trim_start_matches(first).len(),
            _ => first.len_utf8(),
        };
        let text;
        (text, rest) = rest.split_at(length);
        Some(match is_special {
            true => field(first, length).ok_or_else(|| unsupported(pattern, &format!("`{text}`"))),
            false => Ok(Item::Literal(&text[..first.len_utf8()])),
        })
    })
}

fn field(letter: char, count: usize) -> Option<Item<'static>> {
    let name = |part, names| Item::Name { part, names, full: count == 4 };
    Some(match (letter, count) {
        ('y' | 'u', 2) => Item::ShortYear,
        ('y' | 'u', 1 | 3 | 4) => Item::Number(Part::Year, count),
        ('M' | 'L', 1 | 2) => Item::Number(Part::Month, count),
        ('M' | 'L', 3 | 4) => name(Part::Month, &MONTHS),
        ('d', 1 | 2) => Item::Number(Part::Day, count),
        ('D', 1..=3) => Item::Number(Part::DayOfYear, count),
        ('E', 1..=4) => name(Part::Weekday, &WEEKDAYS),
        ('H', 1 | 2) => Item::Number(Part::Hour, count),
        ('h', 1 | 2) => Item::Number(Part::ClockHour, count),
        ('a', 1) => name(Part::HalfDay, &["AM", "PM"]),
        ('m', 1 | 2) => Item::Number(Part::Minute, count),
        ('s', 1 | 2) => Item::Number(Part::Second, count),
        ('S', 1..=9) => Item::Fraction(count),
        ('X' | 'x', 1..=3) => Item::Offset { style: count, z: letter == 'X' },
        ('Z', 1..=3) => Item::Offset { style: 2, z: false },
        ('V', 2) => Item::Zone,
        _ => return None,
    })
}

/// `MONDAY` as `Monday` or `Mon`. `AM` and `PM` stay as they are.
pub(super) fn spelled(name: &str, full: bool) -> arrayvec::ArrayString<9> {
    let mut text = arrayvec::ArrayString::from(name).expect("no name is longer than September");
    if name.len() > 2 {
        text[1..].make_ascii_lowercase();
    }
    text.truncate(if full { name.len() } else { 3 });
    text
}

fn unsupported(pattern: &str, what: &str) -> Fault {
    Fault::argument(format!(
        "the date pattern `{pattern}` has {what}, which is not supported; \
         it may use the letters y u M L d D E H h a m s S X x Z VV, and other text in quotes"
    ))
}
