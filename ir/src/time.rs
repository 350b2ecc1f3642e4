//! Dates and times as plain integers, which generated code can compare.

use std::fmt;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike, Utc};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// A calendar day, counted from 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::NoUninit)]
#[repr(transparent)]
pub struct Date(i32);

impl Date {
    /// The day that is `days` after 1970-01-01, if the calendar reaches it.
    #[inline]
    pub fn from_epoch_days(days: i32) -> Option<Date> {
        let calendar = const { NaiveDate::MIN.to_epoch_days()..=NaiveDate::MAX.to_epoch_days() };
        calendar.contains(&days).then_some(Date(days))
    }

    /// Days since 1970-01-01.
    pub fn epoch_days(self) -> i32 {
        self.0
    }

    /// The same day in chrono's terms.
    pub fn to_chrono(self) -> NaiveDate {
        NaiveDate::from_epoch_days(self.0).expect("a date is checked when it is made")
    }
}

impl From<NaiveDate> for Date {
    #[inline]
    fn from(date: NaiveDate) -> Date {
        Date(date.to_epoch_days())
    }
}

/// A time of day, counted in nanoseconds from midnight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Time(i64);

impl Time {
    /// The time that is `nanos` after some midnight.
    pub fn wrapping_from_nanos(nanos: i128) -> Time {
        Time(nanos.rem_euclid(i128::from(86_400 * NANOS_PER_SECOND)) as i64)
    }

    /// Nanoseconds since midnight.
    pub fn nanos(self) -> i64 {
        self.0
    }

    /// The same time in chrono's terms.
    pub fn to_chrono(self) -> NaiveTime {
        NaiveTime::MIN + TimeDelta::nanoseconds(self.0)
    }
}

impl From<NaiveTime> for Time {
    #[inline]
    fn from(time: NaiveTime) -> Time {
        let seconds = i64::from(time.num_seconds_from_midnight());
        Time(seconds * NANOS_PER_SECOND + i64::from(without_leap(time.nanosecond())))
    }
}

/// A signed count of nanoseconds: a duration, or a moment counted from 1970-01-01T00:00Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C)]
pub struct Moment {
    seconds: i64,
    nanos: u32,
}

impl Moment {
    /// A count of nanoseconds, if its seconds fit 64 bits.
    pub fn from_nanos(nanos: i128) -> Option<Moment> {
        let seconds = nanos.div_euclid(NANOS_PER_SECOND.into()).try_into().ok()?;
        Some(Moment { seconds, nanos: nanos.rem_euclid(NANOS_PER_SECOND.into()) as u32 })
    }

    /// The whole count in nanoseconds.
    pub fn total_nanos(self) -> i128 {
        i128::from(self.seconds) * i128::from(NANOS_PER_SECOND) + i128::from(self.nanos)
    }

    /// Whole seconds, rounded down.
    pub fn seconds(self) -> i64 {
        self.seconds
    }

    /// Nanoseconds past [`seconds`](Moment::seconds).
    pub fn subsecond_nanos(self) -> u32 {
        self.nanos
    }

    /// The same moment in chrono's terms, if the calendar reaches it.
    pub fn to_utc(self) -> Option<DateTime<Utc>> {
        DateTime::from_timestamp(self.seconds, self.nanos)
    }
}

impl From<DateTime<Utc>> for Moment {
    #[inline]
    fn from(utc: DateTime<Utc>) -> Moment {
        Moment { seconds: utc.timestamp(), nanos: without_leap(utc.timestamp_subsec_nanos()) }
    }
}

impl From<NaiveDateTime> for Moment {
    #[inline]
    fn from(local: NaiveDateTime) -> Moment {
        local.and_utc().into()
    }
}

impl From<TimeDelta> for Moment {
    #[inline]
    fn from(delta: TimeDelta) -> Moment {
        let nanos = i64::from(delta.subsec_nanos());
        Moment {
            seconds: delta.num_seconds() + nanos.div_euclid(NANOS_PER_SECOND),
            nanos: nanos.rem_euclid(NANOS_PER_SECOND) as u32,
        }
    }
}

/// Writes an ISO 8601 duration in hours, minutes and seconds, such as `PT1H30M`.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.seconds < 0 { "-" } else { "" };
        let nanos = self.total_nanos().abs();
        let (seconds, fraction) = (nanos / 1_000_000_000, nanos % 1_000_000_000);
        f.write_str("PT")?;
        for (count, unit) in [(seconds / 3600, 'H'), (seconds / 60 % 60, 'M')] {
            if count != 0 {
                write!(f, "{sign}{count}{unit}")?;
            }
        }
        if seconds % 60 != 0 || fraction != 0 || nanos == 0 {
            let digits = format!("{}.{fraction:09}", seconds % 60);
            write!(f, "{sign}{}S", digits.trim_end_matches('0').trim_end_matches('.'))?;
        }
        Ok(())
    }
}

/// The unit in which [`Op::OrderKey`](crate::Op::OrderKey) counts moments.
#[derive(Clone, Copy, Debug)]
pub struct MomentUnit {
    /// Units in a second.
    pub per_second: i64,
    /// Nanoseconds in a unit.
    pub nanos: i64,
    /// Keys saturate beyond this many seconds from zero.
    pub most_seconds: i64,
}

impl MomentUnit {
    /// The unit of `10^-scale` seconds, between a second and a nanosecond.
    pub fn new(scale: i8) -> MomentUnit {
        let per_second = 10i64.pow(scale.clamp(0, 9) as u32);
        let most_seconds = i64::MAX / (2 * per_second) - 1;
        MomentUnit { per_second, nanos: NANOS_PER_SECOND / per_second, most_seconds }
    }
}

/// chrono counts a leap second as extra nanoseconds; here it is the end of the second before.
fn without_leap(nanos: u32) -> u32 {
    nanos.min(999_999_999)
}
