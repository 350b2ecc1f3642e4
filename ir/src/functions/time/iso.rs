//! ISO 8601, read and written as `java.time` does.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use chrono_tz::Tz;

use super::stamp::{Clock, Months, Stamp};
use super::zone::{Offset, Zone, Zoned};
use super::{DAY, Duration, HOUR, Instant, MINUTE, MONTHS, Period, SECOND, UNITS, WEEKDAYS};
use crate::context::Text;
use crate::functions::Special;
use crate::functions::native::Native;
use crate::{Fault, Kind, Value};

/// Reads `text` as a value of one of the five kinds of time. An instant without an offset is in
/// `zone`.
pub fn read_time(text: &str, kind: &Kind, zone: Tz) -> Result<Value<'static>, Fault> {
    Ok(match kind {
        Kind::Date => date(text)?.into(),
        Kind::Time => time(text)?.into(),
        Kind::DateTime => datetime(text)?.into(),
        Kind::Duration => Value::Duration(duration(text)?.0),
        _ => match datetime(text) {
            Err(_) => zoned(text)?.instant.into(),
            Ok(local) => Zone::Named(zone).only_instant(local)?.into(),
        },
    })
}

pub(super) fn date(text: &str) -> Result<NaiveDate, Fault> {
    whole(text, "a date; write it like 2024-01-31", Reader::date)
}

pub(super) fn time(text: &str) -> Result<NaiveTime, Fault> {
    whole(text, "a time; write it like 09:30 or 09:30:15", Reader::time)
}

pub(super) fn datetime(text: &str) -> Result<NaiveDateTime, Fault> {
    whole(text, "a datetime; write it like 2024-01-31T09:30", Reader::datetime)
}

pub(super) fn zoned(text: &str) -> Result<Zoned, Fault> {
    whole(text, "a datetime with an offset; write it like 2024-01-31T09:30:00Z", Reader::zoned)
}

pub(super) fn duration(text: &str) -> Result<Duration, Fault> {
    whole(text, "a duration; write it like PT1H30M or P2D", Reader::duration)
}

pub(super) fn period(text: &str) -> Result<Period, Fault> {
    whole(text, "a period; write it like P1Y2M3D", Reader::period)
}

pub(super) fn whole<'a, T>(
    text: &'a str,
    what: &str,
    read: fn(&mut Reader<'a>) -> Option<T>,
) -> Result<T, Fault> {
    let mut reader = Reader(text);
    let value = read(&mut reader).filter(|_| reader.0.is_empty());
    value.ok_or_else(|| Fault::argument(format!("`{text}` is not {what}")))
}

/// The text that is still to be read.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub &'a str);

impl<'a> Reader<'a> {
    /// Reads `mark`, in either case.
    pub(super) fn eat(&mut self, mark: &str) -> Option<()> {
        let (start, rest) = self.0.split_at_checked(mark.len())?;
        start.eq_ignore_ascii_case(mark).then(|| self.0 = rest)
    }

    /// Reads at least `least` digits, and as many as it can up to `most`.
    pub(super) fn digits(&mut self, least: usize, most: usize) -> Option<&'a str> {
        let count = self.0.bytes().take(most).take_while(u8::is_ascii_digit).count();
        let digits;
        (digits, self.0) = self.0.split_at(count);
        (count >= least).then_some(digits)
    }

    /// Reads the digits after a decimal point, as nanoseconds.
    pub(super) fn fraction(&mut self, least: usize, most: usize) -> Option<u32> {
        let digits = self.digits(least, most)?;
        Some(digits.parse().unwrap_or(0) * 10u32.pow(9 - digits.len() as u32))
    }

    pub(super) fn offset(&mut self) -> Option<Offset> {
        if self.eat("Z").is_some() {
            return Some(Offset(0));
        }
        let length = self.0.bytes().skip(1).take_while(|byte| matches!(byte, b'0'..=b':')).count();
        let id;
        (id, self.0) = self.0.split_at_checked(length + 1)?;
        id.parse().ok()
    }

    pub(super) fn two_digits_after(&mut self, mark: &str) -> Option<u32> {
        self.eat(mark)?;
        self.digits(2, 2)?.parse().ok()
    }

    fn sign(&mut self) -> i32 {
        if self.eat("+").is_none() && self.eat("-").is_some() { -1 } else { 1 }
    }

    fn date(&mut self) -> Option<NaiveDate> {
        let (least, most) = match self.0.bytes().next()? {
            b'+' => (5, 9),
            b'-' => (4, 9),
            _ => (4, 4),
        };
        let year = self.sign() * self.digits(least, most)?.parse::<i32>().ok()?;
        NaiveDate::from_ymd_opt(year, self.two_digits_after("-")?, self.two_digits_after("-")?)
    }

    pub(super) fn time(&mut self) -> Option<NaiveTime> {
        let (hour, minute) = (self.two_digits_after("")?, self.two_digits_after(":")?);
        if !self.0.starts_with(':') {
            return NaiveTime::from_hms_opt(hour, minute, 0);
        }
        let second = self.two_digits_after(":")?;
        let nanos = if self.eat(".").is_some() { self.fraction(0, 9)? } else { 0 };
        NaiveTime::from_hms_nano_opt(hour, minute, second, nanos)
    }

    fn datetime(&mut self) -> Option<NaiveDateTime> {
        let date = self.date()?;
        self.eat("T")?;
        Some(date.and_time(self.time()?))
    }

    fn zoned(&mut self) -> Option<Zoned> {
        let local = self.datetime()?;
        let fixed = Zone::from(self.offset()?).resolve(local, None).ok()?;
        if self.eat("[").is_none() {
            return Some(fixed);
        }
        let id;
        (id, self.0) = self.0.split_once(']')?;
        id.parse::<Zone>().ok()?.at(fixed.instant).ok()
    }

    /// Reads a signed number and its unit, or else nothing. Only seconds have a fraction, and
    /// they are given in nanoseconds.
    fn amount(&mut self, unit: &str) -> Option<i128> {
        let mut ahead = *self;
        let sign = i128::from(ahead.sign());
        let mut amount = i128::from(ahead.digits(1, 19)?.parse::<i64>().ok()?);
        if unit == "S" {
            let has_point = ahead.eat(".").or_else(|| ahead.eat(",")).is_some();
            amount =
                amount * SECOND + i128::from(if has_point { ahead.fraction(0, 9)? } else { 0 });
        }
        ahead.eat(unit)?;
        *self = ahead;
        Some(sign * amount)
    }

    /// The total of the amounts that are there, if any is.
    pub(super) fn amounts(&mut self, units: &[(&str, i128)]) -> Option<i128> {
        let amounts = units.iter().filter_map(|&(unit, size)| Some(self.amount(unit)? * size));
        amounts.reduce(|a, b| a + b)
    }

    fn duration(&mut self) -> Option<Duration> {
        let sign = i128::from(self.sign());
        self.eat("P")?;
        let days = self.amounts(&[("D", DAY)]);
        let nanos = match self.eat("T") {
            Some(()) => {
                days.unwrap_or(0) + self.amounts(&[("H", HOUR), ("M", MINUTE), ("S", 1)])?
            }
            None => days?,
        };
        Duration::of(sign * nanos).ok()
    }

    fn period(&mut self) -> Option<Period> {
        let sign = i128::from(self.sign());
        self.eat("P")?;
        let parts = [self.amount("Y"), self.amount("M"), self.amounts(&[("W", 7), ("D", 1)])];
        parts.iter().flatten().next()?;
        let [years, months, days] = parts.map(|part| (sign * part.unwrap_or(0)).try_into().ok());
        Some(Period { years: years?, months: months?, days: days? })
    }
}

/// Writes a time value as its `toString` does.
pub(in crate::functions) fn write(
    out: &mut Text<'_>,
    value: Value<'_>,
    special: Option<Special>,
) -> Result<(), Fault> {
    match (value, special) {
        (Value::Time(time), _) => write_time(out, time.to_chrono(), false),
        (Value::DateTime(_), _) => write_datetime(out, NaiveDateTime::from_value(value), false),
        (Value::Instant(_), _) => write!(out, "{:?}", Instant::from_value(value)),
        (Value::Int(day), Some(Special::Weekday)) => out.push(WEEKDAYS[day as usize - 1]),
        (Value::Int(month), Some(Special::Month)) => out.push(MONTHS[month as usize - 1]),
        (Value::Int(unit), Some(Special::Unit)) => out.push(UNITS[unit as usize].0),
        (_, Some(Special::Months)) => Months::from_value(value).write(out),
        (_, Some(Special::Clock)) => Clock::from_value(value).write(out),
        (_, Some(Special::Stamp)) => Stamp::from_value(value).write(out),
        (_, Some(Special::Zoned)) => write_zoned(out, Zoned::from_value(value), false),
        (_, Some(Special::Period)) => {
            let Period { years, months, days } = Period::from_value(value);
            out.push(if [years, months, days] == [0; 3] { "P0D" } else { "P" })?;
            let mut parts =
                [(years, 'Y'), (months, 'M'), (days, 'D')].into_iter().filter(|part| part.0 != 0);
            parts.try_for_each(|(amount, unit)| write!(out, "{amount}{unit}"))
        }
        _ => write!(out, "{value}"),
    }
}

/// `toString` leaves out zero seconds and writes a fraction in threes. The ISO formatters, which
/// `formal` asks for, always write seconds, and no more of the fraction than there is.
pub(super) fn write_time(out: &mut Text<'_>, time: NaiveTime, formal: bool) -> Result<(), Fault> {
    match (time.second(), time.nanosecond()) {
        (0, 0) if !formal => write!(out, "{:02}:{:02}", time.hour(), time.minute()),
        (_, 1..) if formal => {
            out.push(crate::decimal::short_text(format_args!("{time}")).trim_end_matches('0'))
        }
        _ => write!(out, "{time}"),
    }
}

pub(super) fn write_datetime(
    out: &mut Text<'_>,
    local: NaiveDateTime,
    formal: bool,
) -> Result<(), Fault> {
    write!(out, "{}T", local.date())?;
    write_time(out, local.time(), formal)
}

pub(super) fn write_zoned(out: &mut Text<'_>, zoned: Zoned, formal: bool) -> Result<(), Fault> {
    write_datetime(out, zoned.local, formal)?;
    match zoned.zone {
        Zone::Fixed("", offset) => write!(out, "{offset}"),
        zone => write!(out, "{}[{zone}]", zoned.offset()),
    }
}
