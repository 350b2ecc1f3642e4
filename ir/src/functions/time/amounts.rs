//! The methods of durations and periods.

use chrono::{Datelike, NaiveDate};

use super::calendar::shifts;
use super::point::{clamped, month_number};
use super::{DAY, Duration, HOUR, MINUTE, Period, SECOND, iso, out_of_range};
use crate::functions::Definition;
use crate::functions::native::Native;
use crate::{Fault, Function};

pub(super) fn definitions() -> Vec<Definition> {
    let mut all = define! { cx;
        "compareTo"(a: Duration, b: Duration) -> i32 = a.compare(b);
        "getSeconds"(length: Duration) -> i64 = length.0.seconds();
        "getNano"(length: Duration) -> i32 = length.0.subsecond_nanos() as i32;
        "toSeconds"(length: Duration) -> i64 = length.0.seconds();
        "toMinutes"(length: Duration) -> i64 = length.0.seconds() / 60;
        "toHours"(length: Duration) -> i64 = length.0.seconds() / 3600;
        "toDays"(length: Duration) -> i64 = length.0.seconds() / 86_400;
        "toSecondsPart"(length: Duration) -> i32 = (length.0.seconds() % 60) as i32;
        "toMinutesPart"(length: Duration) -> i32 = (length.0.seconds() / 60 % 60) as i32;
        "toHoursPart"(length: Duration) -> i32 = (length.0.seconds() / 3600 % 24) as i32;
        fails "toMillis"(length: Duration) -> i64 = fit(length.nanos() / 1_000_000)?;
        fails "toNanos"(length: Duration) -> i64 = fit(length.nanos())?;
        "isZero"(length: Duration) -> bool = length.nanos() == 0;
        "isNegative"(length: Duration) -> bool = length.nanos() < 0;
        fails "negated"(length: Duration) -> Duration = Duration::of(-length.nanos())?;
        fails "abs"(length: Duration) -> Duration = Duration::of(length.nanos().abs())?;
        fails "plus"(a: Duration, b: Duration) -> Duration = Duration::of(a.nanos() + b.nanos())?;
        fails "minus"(a: Duration, b: Duration) -> Duration = Duration::of(a.nanos() - b.nanos())?;
        fails "multipliedBy"(length: Duration, factor: i64) -> Duration =
            Duration::of(length.nanos().saturating_mul(factor.into()))?;
        fails "dividedBy"(length: Duration, divisor: i64) -> Duration = match divisor {
            0 => return Err(Fault::division_by_zero()),
            _ => Duration::of(length.nanos() / i128::from(divisor))?,
        };
        fails "java.time.Duration.parse"(text: &str) -> Duration = iso::duration(text)?;
        "java.time.Duration.ZERO"() -> Duration = Duration::of(0)?;

        "getYears"(period: Period) -> i32 = period.years;
        "getMonths"(period: Period) -> i32 = period.months;
        "getDays"(period: Period) -> i32 = period.days;
        "toTotalMonths"(period: Period) -> i64 =
            i64::from(period.years) * 12 + i64::from(period.months);
        "isZero"(period: Period) -> bool = period.parts() == [0; 3];
        "isNegative"(period: Period) -> bool = period.parts().iter().any(|&part| part < 0);
        "java.time.Period.between"(from: NaiveDate, to: NaiveDate) -> Period =
            Period::between(from, to);
        "java.time.Period.of"(years: i32, months: i32, days: i32) -> Period =
            Period { years, months, days };
        "java.time.Period.ofYears"(years: i32) -> Period = Period { years, months: 0, days: 0 };
        "java.time.Period.ofMonths"(months: i32) -> Period = Period { years: 0, months, days: 0 };
        "java.time.Period.ofDays"(days: i32) -> Period = Period { years: 0, months: 0, days };
        fails "java.time.Period.ofWeeks"(weeks: i32) -> Period =
            Period { years: 0, months: 0, days: fit(i128::from(weeks) * 7)? };
        fails "java.time.Period.parse"(text: &str) -> Period = iso::period(text)?;
    };
    let units = [
        ("Nanos", 1),
        ("Millis", 1_000_000),
        ("Seconds", SECOND),
        ("Minutes", MINUTE),
        ("Hours", HOUR),
        ("Days", DAY),
    ];
    for (unit, size) in units {
        all.extend(shifts(unit, move |length: Duration, amount| {
            Duration::of(length.nanos() + amount * size)
        }));
        let name = format!("java.time.Duration.of{unit}");
        let function = Function::new(&name, move |context, arguments| {
            Duration::of(i128::from(i64::from_value(arguments[0])) * size)?.into_value(context)
        });
        all.push(Definition::new(&name, vec![i64::shape()], Duration::shape(), function.into()));
    }
    all
}

fn fit<T: TryFrom<i128>>(count: i128) -> Result<T, Fault> {
    count.try_into().map_err(|_| out_of_range())
}

impl Duration {
    pub(super) fn nanos(self) -> i128 {
        self.0.total_nanos()
    }

    /// The order of the seconds, or else the difference in nanoseconds.
    pub(super) fn compare(self, other: Duration) -> i32 {
        match self.0.seconds().cmp(&other.0.seconds()) as i32 {
            0 => self.0.subsecond_nanos() as i32 - other.0.subsecond_nanos() as i32,
            order => order,
        }
    }
}

impl Period {
    pub(super) fn parts(self) -> [i32; 3] {
        [self.years, self.months, self.days]
    }

    /// Whole months, and then the days that are left.
    pub(super) fn between(from: NaiveDate, to: NaiveDate) -> Period {
        let mut months = (month_number(to) - month_number(from)) as i32;
        let mut days = to.day() as i32 - from.day() as i32;
        if months > 0 && days < 0 {
            months -= 1;
            let month = month_number(to) - 1;
            let start =
                clamped(month.div_euclid(12) as i32, month.rem_euclid(12) as u32 + 1, from.day());
            days = (to - start.expect("the month lies between two dates")).num_days() as i32;
        } else if months < 0 && days > 0 {
            months += 1;
            days -= i32::from(to.num_days_in_month());
        }
        Period { years: months / 12, months: months % 12, days }
    }
}
