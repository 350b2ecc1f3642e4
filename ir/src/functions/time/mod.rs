//! `java.time`, `#DATE` and `#DATE_FORMAT`.

mod amounts;
mod calendar;
mod format;
mod helpers;
mod iso;
mod point;
mod stamp;
pub(super) mod timestamps;
mod zone;

use chrono::{DateTime, Month, NaiveDate, NaiveDateTime, NaiveTime, Utc, Weekday};
pub use iso::read_time;
pub(super) use iso::write;
pub use zone::listed as in_listed_year;
pub(super) use zone::{Offset, Zone};

use super::native::native;
use super::{Definition, Special};
use crate::{Fault, FaultKind, Kind, Moment, Value};

const SECOND: i128 = 1_000_000_000;
const MINUTE: i128 = 60 * SECOND;
const HOUR: i128 = 60 * MINUTE;
const DAY: i128 = 24 * HOUR;

pub(super) fn definitions() -> Vec<Definition> {
    let families = [
        calendar::definitions,
        amounts::definitions,
        helpers::definitions,
        format::definitions,
        stamp::definitions,
    ];
    families.iter().flat_map(|family| family()).collect()
}

type Instant = DateTime<Utc>;

#[derive(Clone, Copy)]
struct Duration(Moment);

#[derive(Clone, Copy)]
struct Period {
    years: i32,
    months: i32,
    days: i32,
}

native! {
    NaiveDate: Kind::Date, Value::Date(date) => date.to_chrono(), |this, _| this.into();
    NaiveTime: Kind::Time, Value::Time(time) => time.to_chrono(), |this, _| this.into();
    Unit: Special::Unit, Value::Int(at) => UNITS[at as usize].1,
        |this, _| Value::Int(UNITS.iter().take_while(|(_, unit)| *unit != this).count() as i32);
    NaiveDateTime: Kind::DateTime,
        Value::DateTime(moment) => utc(moment).naive_utc(), |this, _| this.into();
    Instant: Kind::Instant, Value::Instant(moment) => utc(moment), |this, _| this.into();
    Duration: Kind::Duration,
        Value::Duration(length) => Duration(length), |this, _| Value::Duration(this.0);
    Weekday: Special::Weekday,
        Value::Int(day) => Weekday::try_from(day as u8 - 1).expect("a weekday is from 1 to 7"),
        |this, _| Value::Int(this.number_from_monday() as i32);
    Month: Special::Month,
        Value::Int(month) => Month::try_from(month as u8).expect("a month is from 1 to 12"),
        |this, _| Value::Int(this.number_from_month() as i32);
    Period: Special::Period,
        Value::Record(&[Value::Int(years), Value::Int(months), Value::Int(days)]) =>
            Period { years, months, days },
        |this, context|
            Value::Record(context.copy(&[this.years, this.months, this.days].map(Value::Int))?);
}

impl Duration {
    fn of(nanos: i128) -> Result<Duration, Fault> {
        Moment::from_nanos(nanos).map(Duration).ok_or_else(out_of_range)
    }
}

/// A moment outside the calendar, which no reader or function makes, counts as its nearest end.
fn utc(moment: Moment) -> Instant {
    moment.to_utc().unwrap_or(if moment.seconds() < 0 {
        Instant::MIN_UTC
    } else {
        Instant::MAX_UTC
    })
}

fn out_of_range() -> Fault {
    Fault::new(FaultKind::Overflow, "time overflow: the result is outside the calendar")
}

/// The constants of `java.time.DayOfWeek` and `java.time.Month`.
const WEEKDAYS: [&str; 7] =
    ["MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY"];
const MONTHS: [&str; 12] = [
    "JANUARY",
    "FEBRUARY",
    "MARCH",
    "APRIL",
    "MAY",
    "JUNE",
    "JULY",
    "AUGUST",
    "SEPTEMBER",
    "OCTOBER",
    "NOVEMBER",
    "DECEMBER",
];

/// A unit of `java.time.temporal.ChronoUnit`.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    /// Part of a day, in nanoseconds.
    Nanos(i128),
    Days(i64),
    Months(i64),
}

const UNITS: [(&str, Unit); 10] = [
    ("Nanos", Unit::Nanos(1)),
    ("Micros", Unit::Nanos(1_000)),
    ("Millis", Unit::Nanos(1_000_000)),
    ("Seconds", Unit::Nanos(SECOND)),
    ("Minutes", Unit::Nanos(MINUTE)),
    ("Hours", Unit::Nanos(HOUR)),
    ("Days", Unit::Days(1)),
    ("Weeks", Unit::Days(7)),
    ("Months", Unit::Months(1)),
    ("Years", Unit::Months(12)),
];
