//! The number formats that give a cell another value than its number alone does.

use std::io;

use ssfmt::ast::{DigitPlaceholder, FormatPart};
use ssfmt::{FormatOptions, NumberFormat, Section};

use crate::formats::panics::caught;

/// Excel takes no longer pattern.
const LONGEST: usize = 255;

pub enum Format {
    /// It lays digits out as a code, such as `00-000`.
    Code(NumberFormat),
    /// A date that counts from 1904, where day 0 is a real day and not a time alone.
    Date1904,
}

impl Format {
    pub fn of(pattern: &str, is_1904: bool) -> Option<Format> {
        let parse = || NumberFormat::parse(pattern).map_err(io::Error::other);
        let parsed = (pattern.chars().count() <= LONGEST).then(|| caught(parse).ok()).flatten();
        match parsed {
            Some(format) if format.sections().iter().any(is_code) => Some(Format::Code(format)),
            _ => (is_1904 && pattern.contains(['y', 'Y'])).then_some(Format::Date1904),
        }
    }

    /// What it makes of a cell that is otherwise read as `text`, if it changes that.
    pub fn apply(&self, text: &str) -> Option<String> {
        match self {
            Format::Code(format) => {
                let number = text.parse::<i64>().ok()?;
                let options = FormatOptions::default();
                let show = || format.try_format(number as f64, &options).map_err(io::Error::other);
                let shown = caught(show).ok()?.trim().to_owned();
                // Shown as another whole number, it would be read as that.
                let is_faithful = shown.parse().ok().is_none_or(|it: i64| it == number);
                (is_faithful && shown.contains(|c: char| c.is_ascii_digit())).then_some(shown)
            }
            Format::Date1904 => (text.find(':') == Some(2)).then(|| format!("1904-01-01T{text}")),
        }
    }
}

/// Whether it pads a whole number with zeros or parts its digits, and not as thousands are parted.
fn is_code(section: &Section) -> bool {
    use DigitPlaceholder::{Hash, Zero};
    use FormatPart::*;
    let (mut digits, mut is_parted) = (Vec::new(), false);
    let mut after_literal = false;
    for part in &section.parts {
        match part {
            Digit(digit) => {
                is_parted |= after_literal;
                digits.push(*digit);
            }
            Literal(_) | EscapedLiteral(_) => after_literal = !digits.is_empty(),
            Fill(_) | Skip(_) | Locale(_) => {}
            _ => return false,
        }
    }
    let is_padded = digits.iter().filter(|&&digit| digit == Zero).count() > 1;
    is_padded || is_parted && !digits.ends_with(&[Hash, Hash, Zero])
}
