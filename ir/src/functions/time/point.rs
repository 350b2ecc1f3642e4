//! What the five kinds of point in time have in common, so that each method is written once.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime};

use super::zone::Zoned;
use super::{DAY, Instant, Period, Unit, out_of_range};
use crate::functions::native::Native;
use crate::{Fault, Moment, Time};

/// A date, time, datetime, instant or zoned datetime.
pub(super) trait Point: for<'a> Native<'a> + Copy + 'static {
    const HAS_DATE: bool = true;
    const HAS_TIME: bool = true;

    /// Its date and time: midnight for a date, 1970-01-01 for a time, and UTC for an instant.
    fn local(self) -> NaiveDateTime;

    /// The point like this one with another date and time.
    fn with_local(self, local: NaiveDateTime) -> Result<Self, Fault>;

    /// Its place on its own time line.
    fn nanos(self) -> i128 {
        Moment::from(self.local()).total_nanos()
    }

    fn plus_nanos(self, nanos: i128) -> Result<Self, Fault> {
        self.with_local(instant(self.nanos() + nanos)?.naive_utc())
    }

    /// The date and time of `other` as they are seen from here.
    fn local_of(self, other: Self) -> Result<NaiveDateTime, Fault> {
        Ok(other.local())
    }

    /// How many times `size` nanoseconds pass from here to `end`.
    fn elapsed(self, end: Self, size: i128) -> i128 {
        (end.nanos() - self.nanos()) / size
    }

    /// Whether it can count in `unit`.
    fn supports(unit: Unit) -> bool {
        if let Unit::Nanos(_) = unit { Self::HAS_TIME } else { Self::HAS_DATE }
    }

    fn with_date(self, date: Option<NaiveDate>) -> Result<Self, Fault> {
        let date = date.ok_or_else(|| Fault::argument("there is no such date"))?;
        self.with_local(date.and_time(self.local().time()))
    }

    fn with_time(self, time: Option<NaiveTime>) -> Result<Self, Fault> {
        let time = time.ok_or_else(|| Fault::argument("there is no such time of day"))?;
        self.with_local(self.local().date().and_time(time))
    }

    /// Days and months move the calendar and keep the time of day. A month ends at its last day.
    fn plus(self, amount: i128, unit: Unit) -> Result<Self, Fault> {
        let date = self.local().date();
        let date = match Self::supported(unit)? {
            Unit::Nanos(size) => return self.plus_nanos(amount * size),
            Unit::Days(size) => {
                let days = i128::from(date.to_epoch_days()) + amount * i128::from(size);
                days.try_into().ok().and_then(NaiveDate::from_epoch_days)
            }
            Unit::Months(size) => {
                let months = i128::from(month_number(date)) + amount * i128::from(size);
                let (year, month) =
                    (months.div_euclid(12).try_into().ok(), months.rem_euclid(12) as u32 + 1);
                year.and_then(|year| clamped(year, month, date.day()))
            }
        };
        self.with_date(Some(date.ok_or_else(out_of_range)?))
    }

    fn plus_period(self, period: Period, sign: i128) -> Result<Self, Fault> {
        let months = i128::from(period.years) * 12 + i128::from(period.months);
        let local = self.local().plus(sign * months, Unit::Months(1))?;
        self.with_local(local.plus(sign * i128::from(period.days), Unit::Days(1))?)
    }

    /// How many whole units pass from here to `end`.
    fn until(self, end: Self, unit: Unit) -> Result<i64, Fault> {
        let (from, to) = (self.local(), self.local_of(end)?);
        let count = match Self::supported(unit)? {
            Unit::Nanos(size) => self.elapsed(end, size),
            Unit::Days(size) => (to.nanos() - from.nanos()) / (DAY * i128::from(size)),
            Unit::Months(size) => {
                // The last day does not count unless it is complete.
                let last = match (to.date().cmp(&from.date()), to.time().cmp(&from.time())) {
                    (day, time) if day == time.reverse() => {
                        to.date().plus(time as i128, Unit::Days(1))?
                    }
                    _ => to.date(),
                };
                let packed = |date: NaiveDate| month_number(date) * 32 + i64::from(date.day());
                ((packed(last) - packed(from.date())) / 32 / size).into()
            }
        };
        count.try_into().map_err(|_| out_of_range())
    }

    fn truncated(self, unit: Unit) -> Result<Self, Fault> {
        let size = match unit {
            Unit::Nanos(size) => size,
            Unit::Days(1) => DAY,
            _ => return Err(Fault::argument("a time can be truncated to at most a day")),
        };
        let nanos = i128::from(Time::from(self.local().time()).nanos());
        self.with_time(Some(Time::wrapping_from_nanos(nanos - nanos % size).to_chrono()))
    }

    fn supported(unit: Unit) -> Result<Unit, Fault> {
        let unsupported = || Fault::argument("this kind of time cannot count in that unit");
        Self::supports(unit).then_some(unit).ok_or_else(unsupported)
    }
}

impl Point for NaiveDate {
    const HAS_TIME: bool = false;

    fn local(self) -> NaiveDateTime {
        self.into()
    }

    fn with_local(self, local: NaiveDateTime) -> Result<Self, Fault> {
        Ok(local.date())
    }
}

impl Point for NaiveTime {
    const HAS_DATE: bool = false;

    fn local(self) -> NaiveDateTime {
        NaiveDate::default().and_time(self)
    }

    fn with_local(self, local: NaiveDateTime) -> Result<Self, Fault> {
        Ok(local.time())
    }

    fn plus_nanos(self, nanos: i128) -> Result<Self, Fault> {
        Ok(Time::wrapping_from_nanos(self.nanos() + nanos).to_chrono())
    }
}

impl Point for NaiveDateTime {
    fn local(self) -> NaiveDateTime {
        self
    }

    fn with_local(self, local: NaiveDateTime) -> Result<Self, Fault> {
        Ok(local)
    }
}

impl Point for Instant {
    fn local(self) -> NaiveDateTime {
        self.naive_utc()
    }

    fn with_local(self, local: NaiveDateTime) -> Result<Self, Fault> {
        Ok(local.and_utc())
    }

    /// Java 11 and 17 count the milliseconds that begin, not those that are complete.
    fn elapsed(self, end: Self, size: i128) -> i128 {
        match size {
            1_000_000 => (end.timestamp_millis() - self.timestamp_millis()).into(),
            _ => (end.nanos() - self.nanos()) / size,
        }
    }

    fn supports(unit: Unit) -> bool {
        matches!(unit, Unit::Nanos(_) | Unit::Days(1))
    }
}

impl Point for Zoned {
    fn local(self) -> NaiveDateTime {
        self.local
    }

    fn with_local(self, local: NaiveDateTime) -> Result<Self, Fault> {
        self.zone.resolve(local, Some(self.offset()))
    }

    fn nanos(self) -> i128 {
        self.instant.nanos()
    }

    fn plus_nanos(self, nanos: i128) -> Result<Self, Fault> {
        self.zone.at(self.instant.plus_nanos(nanos)?)
    }

    fn local_of(self, other: Self) -> Result<NaiveDateTime, Fault> {
        Ok(self.zone.at(other.instant)?.local)
    }
}

/// The instant that is `nanos` after 1970 began.
pub(super) fn instant(nanos: i128) -> Result<Instant, Fault> {
    Moment::from_nanos(nanos).and_then(Moment::to_utc).ok_or_else(out_of_range)
}

/// Months since the year 0 began.
pub(super) fn month_number(date: NaiveDate) -> i64 {
    i64::from(date.year()) * 12 + i64::from(date.month0())
}

/// That day, or the last of the month if it is shorter.
pub(super) fn clamped(year: i32, month: u32, day: u32) -> Option<NaiveDate> {
    (day.min(28)..=day).rev().find_map(|day| NaiveDate::from_ymd_opt(year, month, day))
}

/// A time of day from numbers that may be out of range. chrono would take some for a leap second.
pub(super) fn time_of(hour: i32, minute: i32, second: i32, nano: i32) -> Option<NaiveTime> {
    let nano = u32::try_from(nano).ok().filter(|&nano| nano < 1_000_000_000)?;
    NaiveTime::from_hms_nano_opt(hour as u32, minute as u32, second as u32, nano)
}
