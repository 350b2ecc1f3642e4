//! `#DATE_FORMAT`: times read and written in ISO 8601, or by a `DateTimeFormatter` pattern.

mod pattern;
mod read;
mod write;

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};

use super::point::Point;
use super::zone::{Zone, Zoned};
use super::{Instant, iso};
use crate::functions::native::native;
use crate::functions::{Definition, Special};
use crate::{Fault, Value};

/// Reading looks ahead over the rest of the pattern at each of its items.
const LONGEST_PATTERN: usize = 1000;

#[derive(Clone, Copy)]
struct Formatter<'a> {
    pattern: &'a str,
    /// Whether a number may have more or fewer digits than the pattern has letters, and text any
    /// letter case.
    lenient: bool,
}

native! {
    Formatter<'a>: Special::Formatter,
        Value::Record(&[Value::String(pattern), Value::Bool(lenient)]) =>
            Formatter { pattern, lenient },
        |this, context| Value::Record(context.copy(&[this.pattern.into(), this.lenient.into()])?);
}

impl<'a> Formatter<'a> {
    fn new(pattern: &'a str, lenient: bool) -> Result<Formatter<'a>, Fault> {
        if pattern.len() > LONGEST_PATTERN {
            let message = format!("the date pattern is longer than {LONGEST_PATTERN} bytes");
            return Err(Fault::argument(message));
        }
        pattern::items(pattern).try_for_each(|item| item.map(drop))?;
        Ok(Formatter { pattern, lenient })
    }
}

/// Defines the ways to read one kind of time: in ISO 8601, by a pattern and by a formatter.
macro_rules! readers {
    ($helper:literal, $class:literal, $ty:ty, $iso:expr, $take:expr) => {
        define! { cx;
            fails $helper(text: &str) -> $ty = $iso(text)?;
            fails $class(text: &str) -> $ty = $iso(text)?;
            fails $helper(text: &str, pattern: &str) -> $ty =
                Formatter::new(pattern, false)?.read(text, $take)?;
            fails $helper(text: &str, formatter: Formatter) -> $ty = formatter.read(text, $take)?;
            fails $class(text: &str, formatter: Formatter) -> $ty = formatter.read(text, $take)?;
        }
    };
}

pub(super) fn definitions() -> Vec<Definition> {
    use read::Parts;
    let others = define! { cx;
        fails "#DATE_FORMAT.formatter"(pattern: &str) -> Formatter =
            Formatter::new(pattern, false)?;
        fails "#DATE_FORMAT.lenientFormatter"(pattern: &str) -> Formatter =
            Formatter::new(pattern, true)?;
        fails "java.time.format.DateTimeFormatter.ofPattern"(pattern: &str) -> Formatter =
            Formatter::new(pattern, false)?;
        "#DATE_FORMAT.format"(date: NaiveDate) -> &str = cx.text(|out| write!(out, "{date}"))?;
        "#DATE_FORMAT.format"(time: NaiveTime) -> &str =
            cx.text(|out| iso::write_time(out, time, true))?;
        "#DATE_FORMAT.format"(local: NaiveDateTime) -> &str =
            cx.text(|out| iso::write_datetime(out, local, true))?;
        "#DATE_FORMAT.format"(zoned: Zoned) -> &str =
            cx.text(|out| iso::write_zoned(out, zoned, true))?;
        "#DATE_FORMAT.format"(instant: Instant) -> &str =
            cx.text(|out| write!(out, "{instant:?}"))?;
        fails "format"(zoned: Zoned, formatter: Formatter) -> &str =
            formatter.write(cx, zoned, Some(zoned))?;
        fails "format"(formatter: Formatter, zoned: Zoned) -> &str =
            formatter.write(cx, zoned, Some(zoned))?;
    };
    let families = [
        readers!(
            "#DATE_FORMAT.parseLocalDate",
            "java.time.LocalDate.parse",
            NaiveDate,
            iso::date,
            Parts::date
        ),
        readers!(
            "#DATE_FORMAT.parseLocalTime",
            "java.time.LocalTime.parse",
            NaiveTime,
            iso::time,
            Parts::time
        ),
        readers!(
            "#DATE_FORMAT.parseLocalDateTime",
            "java.time.LocalDateTime.parse",
            NaiveDateTime,
            iso::datetime,
            Parts::datetime
        ),
        readers!(
            "#DATE_FORMAT.parseZonedDateTime",
            "java.time.ZonedDateTime.parse",
            Zoned,
            iso::zoned,
            Parts::zoned
        ),
        readers!(
            "#DATE_FORMAT.parseOffsetDateTime",
            "java.time.OffsetDateTime.parse",
            Zoned,
            iso_offset,
            with_offset
        ),
        readers!(
            "#DATE_FORMAT.parseInstant",
            "java.time.Instant.parse",
            Instant,
            iso_instant,
            instant
        ),
        writers::<NaiveDate>(),
        writers::<NaiveTime>(),
        writers::<NaiveDateTime>(),
        others,
    ];
    // Java reads an instant by a formatter only through the helper.
    let exists = |definition: &Definition| {
        definition.spel != "java.time.Instant.parse" || definition.parameters.len() == 1
    };
    families.into_iter().flatten().filter(exists).collect()
}

fn writers<T: Point>() -> Vec<Definition> {
    define! { cx;
        fails "format"(point: T, formatter: Formatter) -> &str = formatter.write(cx, point, None)?;
        fails "format"(formatter: Formatter, point: T) -> &str = formatter.write(cx, point, None)?;
    }
}

fn iso_offset(text: &str) -> Result<Zoned, Fault> {
    let zoned = iso::zoned(text)?;
    Zone::from(zoned.offset()).at(zoned.instant)
}

fn iso_instant(text: &str) -> Result<Instant, Fault> {
    Ok(iso::zoned(text)?.instant)
}

fn with_offset(parts: &read::Parts) -> Option<Zoned> {
    Zone::from(parts.offset?).resolve(parts.datetime()?, None).ok()
}

fn instant(parts: &read::Parts) -> Option<Instant> {
    Some(parts.zoned()?.instant)
}
