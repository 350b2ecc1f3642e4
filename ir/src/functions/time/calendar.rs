//! The methods of dates, times, instants, weekdays and months.

use chrono::{Datelike, Month, NaiveDate, NaiveDateTime, NaiveTime, Timelike, Weekday};

use super::point::{Point, clamped, time_of};
use super::zone::{Offset, Zone, Zoned};
use super::{Duration, Instant, Period, UNITS, Unit};
use crate::functions::Definition;
use crate::functions::native::Native;
use crate::{Comparison, Fault, Function, Op};

pub(super) fn definitions() -> Vec<Definition> {
    let families = [
        of_points::<NaiveDate>(&["Days", "Weeks", "Months", "Years"]),
        of_points::<NaiveTime>(&["Nanos", "Seconds", "Minutes", "Hours"]),
        of_points::<NaiveDateTime>(&LOCAL_UNITS),
        of_points::<Zoned>(&LOCAL_UNITS),
        of_points::<Instant>(&["Nanos", "Millis", "Seconds"]),
        of_dates::<NaiveDate>(),
        of_dates::<NaiveDateTime>(),
        of_dates::<Zoned>(),
        of_clocks::<NaiveTime>(),
        of_clocks::<NaiveDateTime>(),
        of_clocks::<Zoned>(),
        comparisons::<NaiveDate>(3),
        comparisons::<NaiveDateTime>(3),
        comparisons::<NaiveTime>(2),
        comparisons::<Instant>(2),
        particular(),
    ];
    families.into_iter().flatten().collect()
}

const LOCAL_UNITS: [&str; 8] =
    ["Nanos", "Seconds", "Minutes", "Hours", "Days", "Weeks", "Months", "Years"];

/// The first `count` of `isBefore`, `isAfter` and `isEqual`.
fn comparisons<T: Point>(count: usize) -> Vec<Definition> {
    let all = [
        ("isBefore", Comparison::Less),
        ("isAfter", Comparison::Greater),
        ("isEqual", Comparison::Equal),
    ];
    let define =
        |&(name, comparison)| Definition::operator::<T, T, bool>(name, Op::Compare(comparison));
    all[..count].iter().map(define).collect()
}

/// What every point can do, with `plusDays` and its like for each of `units`.
fn of_points<T: Point>(units: &[&str]) -> Vec<Definition> {
    let mut all = define! { cx;
        fails "plus"(point: T, amount: i64, unit: Unit) -> T = point.plus(amount.into(), unit)?;
        fails "minus"(point: T, amount: i64, unit: Unit) -> T =
            point.plus(-i128::from(amount), unit)?;
        fails "until"(point: T, end: T, unit: Unit) -> i64 = point.until(end, unit)?;
        fails "between"(unit: Unit, point: T, end: T) -> i64 = point.until(end, unit)?;
    };
    if T::HAS_TIME {
        all.extend(define! { cx;
            "getNano"(point: T) -> i32 = point.local().nanosecond() as i32;
            fails "truncatedTo"(point: T, unit: Unit) -> T = point.truncated(unit)?;
            fails "plus"(point: T, length: Duration) -> T =
                point.plus_nanos(length.nanos())?;
            fails "minus"(point: T, length: Duration) -> T =
                point.plus_nanos(-length.nanos())?;
            "java.time.Duration.between"(from: T, to: T) -> Duration =
                Duration::of(to.nanos() - from.nanos())?;
            "#DATE.durationBetween"(from: T, to: T) -> Duration =
                Duration::of(to.nanos() - from.nanos())?;
        });
    }
    for (name, unit) in UNITS.into_iter().filter(|(name, _)| units.contains(name)) {
        all.extend(shifts(name, move |point: T, amount| point.plus(amount, unit)));
    }
    all
}

/// `plusDays` and `minusDays`, or the same for another `unit`.
pub(super) fn shifts<T: for<'a> Native<'a>>(
    unit: &str,
    plus: impl Fn(T, i128) -> Result<T, Fault> + Copy + Send + Sync + 'static,
) -> [Definition; 2] {
    [("plus", 1), ("minus", -1)].map(|(verb, sign)| {
        let name = format!("{verb}{unit}");
        let function = Function::new(&name, move |context, arguments| {
            let amount = sign * i128::from(i64::from_value(arguments[1]));
            plus(T::from_value(arguments[0]), amount)?.into_value(context)
        });
        Definition::operator::<T, i64, T>(&name, function.into())
    })
}

fn of_dates<T: Point>() -> Vec<Definition> {
    define! { cx;
        "getYear"(point: T) -> i32 = point.local().year();
        "getMonth"(point: T) -> Month = Month::January.plus(point.local().month0().into());
        "getMonthValue"(point: T) -> i32 = point.local().month() as i32;
        "getDayOfMonth"(point: T) -> i32 = point.local().day() as i32;
        "getDayOfYear"(point: T) -> i32 = point.local().ordinal() as i32;
        "getDayOfWeek"(point: T) -> Weekday = point.local().weekday();
        fails "withYear"(point: T, year: i32) -> T =
            point.with_date(clamped(year, point.local().month(), point.local().day()))?;
        fails "withMonth"(point: T, month: i32) -> T =
            point.with_date(clamped(point.local().year(), month as u32, point.local().day()))?;
        fails "withDayOfMonth"(point: T, day: i32) -> T =
            point.with_date(point.local().date().with_day(day as u32))?;
        fails "withDayOfYear"(point: T, day: i32) -> T =
            point.with_date(point.local().date().with_ordinal(day as u32))?;
        fails "plus"(point: T, period: Period) -> T = point.plus_period(period, 1)?;
        fails "minus"(point: T, period: Period) -> T = point.plus_period(period, -1)?;
        "#DATE.periodBetween"(from: T, to: T) -> Period =
            Period::between(from.local().date(), to.local().date());
    }
}

fn of_clocks<T: Point>() -> Vec<Definition> {
    /// The point with its hour, minute, second or nanosecond, in that order, replaced.
    fn with<T: Point>(point: T, part: usize, value: i32) -> Result<T, Fault> {
        let time = point.local().time();
        let mut parts =
            [time.hour(), time.minute(), time.second(), time.nanosecond()].map(|part| part as i32);
        parts[part] = value;
        point.with_time(time_of(parts[0], parts[1], parts[2], parts[3]))
    }
    let mut all = define! { cx;
        "getHour"(point: T) -> i32 = point.local().hour() as i32;
        "getMinute"(point: T) -> i32 = point.local().minute() as i32;
        "getSecond"(point: T) -> i32 = point.local().second() as i32;
        fails "withHour"(point: T, hour: i32) -> T = with(point, 0, hour)?;
        fails "withMinute"(point: T, minute: i32) -> T = with(point, 1, minute)?;
        fails "withSecond"(point: T, second: i32) -> T = with(point, 2, second)?;
        fails "withNano"(point: T, nano: i32) -> T = with(point, 3, nano)?;
    };
    if T::HAS_DATE {
        all.extend(define! { cx;
            "toLocalDate"(point: T) -> NaiveDate = point.local().date();
            "toLocalTime"(point: T) -> NaiveTime = point.local().time();
        });
    }
    all
}

fn particular() -> Vec<Definition> {
    define! { cx;
        "compareTo"(a: NaiveDate, b: NaiveDate) -> i32 = compare(a.into(), b.into());
        "isLeapYear"(date: NaiveDate) -> bool = date.leap_year();
        "lengthOfMonth"(date: NaiveDate) -> i32 = date.num_days_in_month().into();
        "lengthOfYear"(date: NaiveDate) -> i32 = 365 + i32::from(date.leap_year());
        "toEpochDay"(date: NaiveDate) -> i64 = date.to_epoch_days().into();
        "until"(from: NaiveDate, to: NaiveDate) -> Period = Period::between(from, to);
        "atStartOfDay"(date: NaiveDate) -> NaiveDateTime = date.into();
        fails "atStartOfDay"(date: NaiveDate, zone: Zone) -> Zoned =
            zone.resolve(date.into(), None)?;
        "atTime"(date: NaiveDate, time: NaiveTime) -> NaiveDateTime = date.and_time(time);
        fails "atTime"(date: NaiveDate, hour: i32, minute: i32) -> NaiveDateTime =
            date.local().with_time(time_of(hour, minute, 0, 0))?;
        fails "atTime"(date: NaiveDate, hour: i32, minute: i32, second: i32) -> NaiveDateTime =
            date.local().with_time(time_of(hour, minute, second, 0))?;

        "compareTo"(a: NaiveTime, b: NaiveTime) -> i32 = a.cmp(&b) as i32;
        "atDate"(time: NaiveTime, date: NaiveDate) -> NaiveDateTime = date.and_time(time);
        "toSecondOfDay"(time: NaiveTime) -> i32 = time.num_seconds_from_midnight() as i32;
        "toNanoOfDay"(time: NaiveTime) -> i64 = time.nanos() as i64;

        "compareTo"(a: NaiveDateTime, b: NaiveDateTime) -> i32 = compare(a, b);
        fails "atZone"(local: NaiveDateTime, zone: Zone) -> Zoned = zone.resolve(local, None)?;
        fails "atOffset"(local: NaiveDateTime, offset: Offset) -> Zoned =
            Zone::from(offset).resolve(local, None)?;
        fails "toInstant"(local: NaiveDateTime, offset: Offset) -> Instant =
            Zone::from(offset).resolve(local, None)?.instant;
        "toEpochSecond"(local: NaiveDateTime, offset: Offset) -> i64 =
            local.and_utc().timestamp() - i64::from(offset.0);

        "compareTo"(a: Instant, b: Instant) -> i32 = Duration(a.into()).compare(Duration(b.into()));
        "getEpochSecond"(instant: Instant) -> i64 = instant.timestamp();
        "toEpochMilli"(instant: Instant) -> i64 = instant.timestamp_millis();
        fails "atZone"(instant: Instant, zone: Zone) -> Zoned = zone.at(instant)?;
        fails "atOffset"(instant: Instant, offset: Offset) -> Zoned =
            Zone::from(offset).at(instant)?;

        "isBefore"(a: Zoned, b: Zoned) -> bool = a.instant < b.instant;
        "isAfter"(a: Zoned, b: Zoned) -> bool = a.instant > b.instant;
        "isEqual"(a: Zoned, b: Zoned) -> bool = a.instant == b.instant;
        "getZone"(zoned: Zoned) -> Zone = zoned.zone;
        "getOffset"(zoned: Zoned) -> Offset = zoned.offset();
        "toInstant"(zoned: Zoned) -> Instant = zoned.instant;
        "toEpochSecond"(zoned: Zoned) -> i64 = zoned.instant.timestamp();
        "toLocalDateTime"(zoned: Zoned) -> NaiveDateTime = zoned.local;
        fails "toOffsetDateTime"(zoned: Zoned) -> Zoned =
            Zone::from(zoned.offset()).at(zoned.instant)?;
        fails "withZoneSameInstant"(zoned: Zoned, zone: Zone) -> Zoned = zone.at(zoned.instant)?;
        fails "withZoneSameLocal"(zoned: Zoned, zone: Zone) -> Zoned =
            zone.resolve(zoned.local, Some(zoned.offset()))?;
        "getId"(zone: Zone) -> &str = Native::from_value(zone.into_value(cx)?);
        "getId"(offset: Offset) -> &str = Native::from_value(offset.into_value(cx)?);
        "getTotalSeconds"(offset: Offset) -> i32 = offset.0;

        "getValue"(day: Weekday) -> i32 = day.index() + 1;
        "getValue"(month: Month) -> i32 = month.index() + 1;
        "ordinal"(day: Weekday) -> i32 = day.index();
        "ordinal"(month: Month) -> i32 = month.index();
        "name"(day: Weekday) -> &str = super::WEEKDAYS[day.index() as usize];
        "name"(month: Month) -> &str = super::MONTHS[month.index() as usize];
        "compareTo"(a: Weekday, b: Weekday) -> i32 = a.index() - b.index();
        "compareTo"(a: Month, b: Month) -> i32 = a.index() - b.index();
        "plus"(day: Weekday, days: i64) -> Weekday = day.plus(days.into());
        "plus"(month: Month, months: i64) -> Month = month.plus(months.into());
        "minus"(day: Weekday, days: i64) -> Weekday = day.plus(-i128::from(days));
        "minus"(month: Month, months: i64) -> Month = month.plus(-i128::from(months));
    }
}

/// The difference in the year, or else the month, or else the day; or else the order of the times.
fn compare(a: NaiveDateTime, b: NaiveDateTime) -> i32 {
    let parts = |point: NaiveDateTime| [point.year(), point.month() as i32, point.day() as i32];
    let mut differences = parts(a).into_iter().zip(parts(b)).map(|(a, b)| a - b);
    differences.find(|&difference| difference != 0).unwrap_or(a.cmp(&b) as i32)
}

/// A weekday or a month.
trait Cyclic: Copy + TryFrom<u8> {
    /// The number of the first, and how many there are.
    const RANGE: (u8, i128);

    /// Its place, counted from 0.
    fn index(self) -> i32;

    fn plus(self, steps: i128) -> Self {
        let (first, count) = Self::RANGE;
        let number = first + (i128::from(self.index()) + steps).rem_euclid(count) as u8;
        number.try_into().ok().expect("the number is in range")
    }
}

impl Cyclic for Weekday {
    const RANGE: (u8, i128) = (0, 7);

    fn index(self) -> i32 {
        self.num_days_from_monday() as i32
    }
}

impl Cyclic for Month {
    const RANGE: (u8, i128) = (1, 12);

    fn index(self) -> i32 {
        self as i32
    }
}
