//! The value that a spreadsheet shows in a cell, as text.

use calamine::{DataRef, ExcelDateTime};
use rowmatch_ir::{Moment, Value};

use crate::formats::Notation;

const DAY_MILLIS: i128 = 86_400_000;
/// The number of the day after 9999-12-31, when days count from 1900 and from 1904.
const END_OF_DAYS: [f64; 2] = [2_958_466.0, 2_957_004.0];

#[derive(Clone, Default)]
pub enum Cell {
    #[default]
    Empty,
    Text(String),
    /// A number, bool or time, spelt as text.
    Stored(String),
    /// A cell that has no value to read.
    Unreadable(Flaw),
}

#[derive(Clone)]
pub enum Flaw {
    /// An error such as `#N/A`.
    Error(Box<str>),
    Uncomputed,
    TooManyDigits,
}

impl Flaw {
    pub fn why(&self) -> String {
        match self {
            Flaw::Error(error) => format!("the cell holds the error {error}"),
            Flaw::Uncomputed => {
                "the formula has no stored value; open and save the workbook to compute it".into()
            }
            Flaw::TooManyDigits => {
                "the number has more digits than a workbook keeps; store it as text".into()
            }
        }
    }
}

impl Cell {
    pub fn new(value: DataRef<'_>, is_1904: bool, notation: &Notation) -> Cell {
        match value {
            DataRef::Empty => Cell::Empty,
            DataRef::Error(error) => Cell::Unreadable(Flaw::Error(error.to_string().into())),
            DataRef::String(text) => Cell::Text(text),
            DataRef::SharedString(text) => Cell::Text(text.to_owned()),
            DataRef::Bool(value) => Cell::Stored(value.to_string()),
            DataRef::Int(value) => Cell::Stored(value.to_string()),
            DataRef::Float(value) => number(value, notation),
            DataRef::DateTime(value) => {
                time(value, is_1904).map_or_else(|| number(value.as_f64(), notation), Cell::Stored)
            }
            DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => Cell::Stored(text),
        }
    }

    /// A formula's cell, if `result` is not what it computes.
    ///
    /// Libraries that do not compute store nothing, an empty text or 0.
    pub fn uncomputed(result: &DataRef<'_>, may_be_placeholder: bool) -> Option<Cell> {
        let is_placeholder = match result {
            DataRef::Empty => true,
            DataRef::String(text) => may_be_placeholder && text.is_empty(),
            DataRef::Float(number) => may_be_placeholder && *number == 0.0,
            DataRef::DateTime(time) => may_be_placeholder && time.as_f64() == 0.0,
            _ => false,
        };
        is_placeholder.then_some(Cell::Unreadable(Flaw::Uncomputed))
    }

    /// That of an unreadable cell is not empty, which may mean "any", nor a value of any other type.
    pub fn text(&self) -> &str {
        match self {
            Cell::Text(text) | Cell::Stored(text) => text,
            Cell::Empty => "",
            Cell::Unreadable(Flaw::Error(error)) => error,
            Cell::Unreadable(_) => "####",
        }
    }
}

/// A number to the 15 digits that a spreadsheet shows, so that a computed 0.3 is 0.3.
fn number(value: f64, notation: &Notation) -> Cell {
    const INEXACT_LONGS: std::ops::Range<f64> = (1u64 << 53) as f64..u64::MAX as f64;
    let rounded = format!("{value:.14e}").parse().unwrap_or(value);
    if rounded != value && INEXACT_LONGS.contains(&value.abs()) {
        return Cell::Unreadable(Flaw::TooManyDigits);
    }
    Cell::Stored(notation.with_mark(if value.fract() == 0.0 { value } else { rounded }.to_string()))
}

/// A duration, time, date or datetime, unless the spreadsheet shows `####` for the number.
fn time(value: ExcelDateTime, is_1904: bool) -> Option<String> {
    let millis = (value.as_f64() * DAY_MILLIS as f64).round() as i128;
    if value.is_duration() {
        let duration = Moment::from_nanos(millis.saturating_mul(1_000_000))?;
        return Some(Value::Duration(duration).to_string());
    }
    (0.0..END_OF_DAYS[usize::from(is_1904)]).contains(&value.as_f64()).then_some(())?;
    let (year, month, day, hour, minute, second, milli) = value.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let time = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
    let time = time.strip_suffix(".000").unwrap_or(&time);
    Some(match millis {
        ..DAY_MILLIS => time.to_owned(),
        _ if millis % DAY_MILLIS == 0 => date,
        _ => format!("{date}T{time}"),
    })
}
