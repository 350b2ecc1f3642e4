//! Writing a time by a pattern.

use chrono::{Datelike, NaiveDateTime, Timelike};

use super::Formatter;
use super::pattern::{Item, Part, items, spelled};
use crate::context::Text;
use crate::functions::time::point::Point;
use crate::functions::time::zone::Zoned;
use crate::{Context, Fault};

impl Formatter<'_> {
    /// `zoned` is the point itself, if it has a zone.
    pub(super) fn write<T: Point>(
        self,
        context: &Context,
        point: T,
        zoned: Option<Zoned>,
    ) -> Result<&str, Fault> {
        let lacks = |what: &str| {
            Fault::argument(format!("the date pattern `{}` needs {what}", self.pattern))
        };
        let value = |part: Part| match part.is_of_date() {
            true if !T::HAS_DATE => Err(lacks("a date")),
            false if !T::HAS_TIME => Err(lacks("a time of day")),
            _ => Ok(number(point.local(), part)),
        };
        let zoned = || zoned.ok_or_else(|| lacks("a zone"));
        let write = |out: &mut Text<'_>, item| match item {
            Item::Literal(text) => out.push(text),
            Item::Number(Part::Year, _) | Item::ShortYear
                if !(1..=9999).contains(&value(Part::Year)?) =>
            {
                Err(lacks("a year from 1 to 9999"))
            }
            Item::Number(part, width) => write!(out, "{:0width$}", value(part)?),
            Item::ShortYear => write!(out, "{:02}", value(Part::Year)? % 100),
            Item::Name { part, names, full } => {
                out.push(&spelled(names[value(part)? as usize - 1], full))
            }
            Item::Fraction(digits) => {
                value(Part::Second)?;
                write!(
                    out,
                    "{:0digits$}",
                    point.local().nanosecond() / 10u32.pow(9 - digits as u32)
                )
            }
            Item::Offset { style, z } => match zoned()?.offset().0 / 60 {
                0 if z => out.push("Z"),
                minutes if style == 1 && minutes % 60 == 0 => write!(out, "{:+03}", minutes / 60),
                minutes => {
                    let (sign, colon) =
                        (if minutes < 0 { '-' } else { '+' }, if style == 3 { ":" } else { "" });
                    write!(out, "{sign}{:02}{colon}{:02}", minutes.abs() / 60, minutes.abs() % 60)
                }
            },
            Item::Zone => write!(out, "{}", zoned()?.zone),
        };
        context.text(|out| items(self.pattern).try_for_each(|item| write(out, item?)))
    }
}

pub(super) fn number(local: NaiveDateTime, part: Part) -> i32 {
    (match part {
        Part::Year => return local.year(),
        Part::Month => local.month(),
        Part::Day => local.day(),
        Part::DayOfYear => local.ordinal(),
        Part::Weekday => local.weekday().number_from_monday(),
        Part::Hour => local.hour(),
        Part::ClockHour => local.hour12().1,
        Part::HalfDay => local.hour() / 12 + 1,
        Part::Minute => local.minute(),
        Part::Second => local.second(),
    }) as i32
}
