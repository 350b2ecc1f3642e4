//! FEEL's times and date-times, which may or may not have a zone, and its months.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime};
use chrono_tz::Tz;

use super::iso::{self, Reader};
use super::point::{Point, time_of};
use super::zone::{ModelZone, Offset, Zone, Zoned};
use super::{DAY, Duration, HOUR, Instant, MINUTE, MONTHS, SECOND, Unit, WEEKDAYS, out_of_range};
use crate::context::Text;
use crate::functions::native::{Native, native};
use crate::functions::{Definition, Special};
use crate::{Arithmetic, Decimal, Fault, Moment, Rounding, Value};

/// A date and time as a clock shows it, and the clock's zone and offset if it has any.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    local: NaiveDateTime,
    zone: Option<(Zone, Offset)>,
}

/// A time of day, perhaps in a zone. Without a date, a named zone has no offset.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    time: NaiveTime,
    zone: Option<Zone>,
}

#[derive(Clone, Copy)]
pub(super) struct Months(i64);

native! {
    Months: Special::Months, Value::Long(count) => Months(count), |this, _| this.0.into();
    Clock: Special::Clock,
        Value::Record(&[time, zone]) =>
            Clock { time: Native::from_value(time), zone: Native::from_value(zone) },
        |this, context|
            Value::Record(context.copy(&[this.time.into(), this.zone.into_value(context)?])?);
    Stamp: Special::Stamp,
        Value::Record(&[local, zone, Value::Int(offset)]) => Stamp {
            local: Native::from_value(local),
            zone: Option::from_value(zone).map(|zone| (zone, Offset(offset))),
        },
        |this, context| {
            let (zone, offset) = this.zone.unzip();
            let offset = offset.map_or(0, |offset| offset.0).into();
            Value::Record(context.copy(&[this.local.into(), zone.into_value(context)?, offset])?)
        };
}

pub(super) fn definitions() -> Vec<Definition> {
    define! { cx;
        fails "read date"(text: &str) -> NaiveDate =
            iso::whole(text, "a date; write it like 2024-01-31", read_date)?;
        fails "read time"(text: &str) -> Clock =
            iso::whole(text, "a time; write it like 09:30:00 or 09:30:00+01:00", read_clock)?;
        fails "read date and time"(text: &str) -> Stamp =
            iso::whole(text, "a date and time; write it like 2024-01-31T09:30:00", read_stamp)?;
        fails "read duration"(text: &str) -> Duration = match read_months(text) {
            Ok(_) => return Err(Fault::argument(format!(
                "`{text}` is in years and months; read it with `years and months duration(text)`"
            ))),
            Err(_) => iso::duration(text)?,
        };
        fails "read months"(text: &str) -> Months = read_months(text)?;

        fails "date of"(year: i32, month: i32, day: i32) -> NaiveDate =
            NaiveDate::from_ymd_opt(year, month as u32, day as u32)
                .ok_or_else(|| Fault::argument(format!("there is no date {year}-{month}-{day}")))?;
        fails "time of"(hour: i32, minute: i32, second: Decimal) -> NaiveTime =
            time_with_fraction(hour, minute, second)?;
        fails "at offset"(time: NaiveTime, offset: Option<Duration>) -> Clock =
            Clock { time, zone: offset.map(offset_of).transpose()?.map(Zone::from) };
        "as clock"(time: NaiveTime) -> Clock = Clock { time, zone: None };
        "as clock"(date: NaiveDate) -> Clock = Stamp::utc(date.into()).clock();
        "as clock"(stamp: Stamp) -> Clock = stamp.clock();
        "as stamp"(local: NaiveDateTime) -> Stamp = Stamp { local, zone: None };
        "as stamp"(date: NaiveDate) -> Stamp = Stamp::utc(date.into());
        "as stamp"(instant: Instant, model: ModelZone) -> Stamp = Stamp::at(instant, model);
        fails "as stamp"(date: NaiveDate, clock: Clock) -> Stamp =
            Stamp::new(date.and_time(clock.time), clock.zone)?;
        "as local"(instant: Instant, model: ModelZone) -> NaiveDateTime =
            Stamp::at(instant, model).local;
        fails "as instant"(stamp: Stamp, model: ModelZone) -> Instant = match stamp.zone {
            Some(_) => super::point::instant(stamp.nanos())?,
            None => model.0.only_instant(stamp.local)?,
        };
        fails "without zone"(stamp: Stamp) -> NaiveDateTime =
            stamp.zone.map_or(Ok(stamp.local), |_| Err(has_zone("datetime")))?;
        fails "without zone"(clock: Clock) -> NaiveTime =
            clock.zone.map_or(Ok(clock.time), |_| Err(has_zone("time")))?;

        "time offset"(stamp: Stamp) -> Option<Duration> = stamp.zone.map(|it| length_of(it.1));
        "time offset"(clock: Clock) -> Option<Duration> = clock.offset().map(length_of);
        "zone name"(clock: Clock) -> Option<&str> = match clock.zone {
            Some(zone) => Some(Native::from_value(zone.into_value(cx)?)),
            None => None,
        };
        "day of week"(date: NaiveDate) -> &str =
            capitalised(cx, WEEKDAYS[date.weekday().num_days_from_monday() as usize])?;
        "month of year"(date: NaiveDate) -> &str = capitalised(cx, MONTHS[date.month0() as usize])?;
        "week of year"(date: NaiveDate) -> i32 = date.iso_week().week() as i32;
        "last day of month"(date: NaiveDate) -> NaiveDate =
            date.with_day(date.num_days_in_month().into()).expect("a month has its last day");

        fails "time since"(end: Stamp, start: Stamp) -> Duration = end.since(start)?;
        fails "time since"(end: Clock, start: Clock) -> Duration = end.since(start)?;
        fails "later by"(stamp: Stamp, length: Duration) -> Stamp =
            stamp.plus_nanos(length.nanos())?;
        fails "later by"(clock: Clock, length: Duration) -> Clock =
            Clock { time: clock.time.plus_nanos(length.nanos())?, ..clock };
        fails "later by"(stamp: Stamp, months: Months) -> Stamp =
            stamp.plus(months.0.into(), Unit::Months(1))?;
        fails "months between"(from: NaiveDate, to: NaiveDate) -> Months =
            Months(from.until(to, Unit::Months(1))?);
        "in seconds"(length: Duration) -> Decimal = Decimal::new(length.nanos(), 9)?;
        fails "of seconds"(seconds: Decimal) -> Duration =
            Duration::of(seconds.rounded(9, Rounding::HalfEven)?.mantissa())?;
        "whole seconds"(length: Duration) -> i64 = (length.nanos() / SECOND) as i64;

        "feel string"(stamp: Stamp) -> &str = cx.text(|out| stamp.write(out))?;
        "feel string"(clock: Clock) -> &str = cx.text(|out| clock.write(out))?;
        "feel string"(date: NaiveDate) -> &str = cx.text(|out| write_date(out, date))?;
        "feel string"(months: Months) -> &str = cx.text(|out| months.write(out))?;
        "feel string"(length: Duration) -> &str = cx.text(|out| write_duration(out, length))?;
    }
}

impl From<Zoned> for Stamp {
    fn from(zoned: Zoned) -> Stamp {
        Stamp { local: zoned.local, zone: Some((zoned.zone, zoned.offset())) }
    }
}

impl Stamp {
    fn new(local: NaiveDateTime, zone: Option<Zone>) -> Result<Stamp, Fault> {
        zone.map_or(Ok(Stamp { local, zone: None }), |zone| Ok(zone.resolve(local, None)?.into()))
    }

    fn utc(local: NaiveDateTime) -> Stamp {
        Stamp { local, zone: Some((Offset(0).into(), Offset(0))) }
    }

    /// An instant as the model's clocks show it. At the calendar's very ends, they show UTC.
    fn at(instant: Instant, ModelZone(zone): ModelZone) -> Stamp {
        let zoned = zone.at(instant).ok().filter(|_| !matches!(zone, Zone::Named(Tz::UTC)));
        zoned.map_or(Stamp::utc(instant.naive_utc()), Stamp::from)
    }

    fn clock(self) -> Clock {
        Clock { time: self.local.time(), zone: self.zone.map(|(zone, _)| zone) }
    }

    fn since(self, start: Stamp) -> Result<Duration, Fault> {
        match self.zone.is_some() == start.zone.is_some() {
            true => Duration::of(self.nanos() - start.nanos()),
            false => Err(no_distance()),
        }
    }

    pub(super) fn write(self, out: &mut Text<'_>) -> Result<(), Fault> {
        write_date(out, self.local.date())?;
        out.push("T")?;
        self.clock().write(out)
    }
}

impl Point for Stamp {
    fn local(self) -> NaiveDateTime {
        self.local
    }

    fn with_local(self, local: NaiveDateTime) -> Result<Stamp, Fault> {
        let Some((zone, offset)) = self.zone else { return Ok(Stamp { local, ..self }) };
        Ok(zone.resolve(local, Some(offset))?.into())
    }

    fn nanos(self) -> i128 {
        self.local.nanos() - self.zone.map_or(0, |(_, offset)| length_of(offset).nanos())
    }

    fn plus_nanos(self, nanos: i128) -> Result<Stamp, Fault> {
        let instant = super::point::instant(self.nanos() + nanos)?;
        match self.zone {
            Some((zone, _)) => Ok(zone.at(instant)?.into()),
            None => Ok(Stamp { local: instant.naive_utc(), ..self }),
        }
    }
}

impl Clock {
    fn offset(self) -> Option<Offset> {
        match self.zone? {
            Zone::Fixed(_, offset) => Some(offset),
            Zone::Named(Tz::UTC | Tz::Etc__UTC | Tz::GMT | Tz::Etc__GMT) => Some(Offset(0)),
            Zone::Named(_) => None,
        }
    }

    fn since(self, start: Clock) -> Result<Duration, Fault> {
        let ahead = match ([self.zone, start.zone], self.offset().zip(start.offset())) {
            (_, Some((own, other))) => length_of(own).nanos() - length_of(other).nanos(),
            ([None, None], _) => 0,
            ([Some(Zone::Named(own)), Some(Zone::Named(other))], _) if own == other => 0,
            ([Some(_), Some(_)], _) => {
                return Err(Fault::argument("times in different zones need a date to be compared"));
            }
            _ => return Err(no_distance()),
        };
        Duration::of(self.time.nanos() - start.time.nanos() - ahead)
    }

    pub(super) fn write(self, out: &mut Text<'_>) -> Result<(), Fault> {
        iso::write_time(out, self.time, true)?;
        match self.zone {
            None => Ok(()),
            Some(Zone::Fixed(_, offset)) => write!(out, "{offset}"),
            Some(zone) => write!(out, "@{zone}"),
        }
    }
}

impl Months {
    pub(super) fn write(self, out: &mut Text<'_>) -> Result<(), Fault> {
        let (years, months) = (self.0.unsigned_abs() / 12, self.0.unsigned_abs() % 12);
        out.push(if self.0 < 0 { "-P" } else { "P" })?;
        if years > 0 {
            write!(out, "{years}Y")?;
        }
        if months > 0 || years == 0 { write!(out, "{months}M") } else { Ok(()) }
    }
}

fn no_distance() -> Fault {
    Fault::argument("one time has a zone and the other has none; give both a zone, or neither")
}

fn has_zone(kind: &str) -> Fault {
    Fault::argument(format!("this has a zone, but a {kind} has none"))
}

fn length_of(offset: Offset) -> Duration {
    Duration(Moment::from(chrono::TimeDelta::seconds(offset.0.into())))
}

fn offset_of(length: Duration) -> Result<Offset, Fault> {
    match length.nanos().abs() <= 18 * HOUR && length.nanos() % SECOND == 0 {
        true => Ok(Offset(length.0.seconds() as i32)),
        false => Err(Fault::argument("an offset is whole seconds, and at most 18 hours")),
    }
}

fn time_with_fraction(hour: i32, minute: i32, second: Decimal) -> Result<NaiveTime, Fault> {
    let nanos = second.calculate(Arithmetic::Multiply, (SECOND as i64).into())?;
    let nanos = Some(nanos.rounded(0, Rounding::Down)?.mantissa());
    let nanos = nanos.filter(|nanos| (0..MINUTE).contains(nanos));
    let time =
        nanos.and_then(|it| time_of(hour, minute, (it / SECOND) as i32, (it % SECOND) as i32));
    time.ok_or_else(|| Fault::argument(format!("there is no time {hour}:{minute}:{second}")))
}

fn capitalised<'a>(context: &'a crate::Context, name: &str) -> Result<&'a str, Fault> {
    context.text(|out| {
        out.push(&name[..1])?;
        name[1..].chars().try_for_each(|letter| out.repeat(letter.to_ascii_lowercase(), 1))
    })
}

/// As in XML Schema, a year has no plus sign, and leading zeros only up to four digits.
fn read_date(reader: &mut Reader<'_>) -> Option<NaiveDate> {
    let sign = if reader.eat("-").is_some() { -1 } else { 1 };
    let year = reader.digits(4, 9).filter(|year| year.len() == 4 || !year.starts_with('0'))?;
    let (month, day) = (reader.two_digits_after("-")?, reader.two_digits_after("-")?);
    NaiveDate::from_ymd_opt(sign * year.parse::<i32>().ok()?, month, day)
}

fn read_clock(reader: &mut Reader<'_>) -> Option<Clock> {
    let time = match reader.eat("24:00:00") {
        Some(()) => NaiveTime::MIN,
        None => reader.time()?,
    };
    let zone = match std::mem::take(&mut reader.0) {
        "" => None,
        "Z" | "z" => Some(Offset(0).into()),
        rest if let Some(name) = rest.strip_prefix('@') => Some(Zone::Named(name.parse().ok()?)),
        rest if rest.get(3..4) == Some(":") => Some(rest.parse::<Offset>().ok()?.into()),
        _ => return None,
    };
    Some(Clock { time, zone })
}

fn read_stamp(reader: &mut Reader<'_>) -> Option<Stamp> {
    let date = read_date(reader)?;
    if reader.eat("T").is_none() {
        return Some(Stamp { local: date.into(), zone: None });
    }
    let date = if reader.0.starts_with("24") { date.succ_opt()? } else { date };
    let Clock { time, zone } = read_clock(reader)?;
    Stamp::new(date.and_time(time), zone).ok()
}

fn read_months(text: &str) -> Result<Months, Fault> {
    let months = iso::whole(text, "in years and months; write it like P1Y6M", |reader| {
        let sign = if reader.eat("-").is_some() { -1 } else { 1 };
        reader.eat("P")?;
        Some(sign * reader.amounts(&[("Y", 12), ("M", 1)])?)
    })?;
    months.try_into().map(Months).map_err(|_| out_of_range())
}

fn write_date(out: &mut Text<'_>, date: NaiveDate) -> Result<(), Fault> {
    let sign = if date.year() < 0 { "-" } else { "" };
    write!(out, "{sign}{:04}-{:02}-{:02}", date.year().abs(), date.month(), date.day())
}

fn write_duration(out: &mut Text<'_>, length: Duration) -> Result<(), Fault> {
    let (days, rest) = (length.nanos().abs() / DAY, length.nanos().abs() % DAY);
    out.push(if length.nanos() < 0 { "-P" } else { "P" })?;
    if days > 0 {
        write!(out, "{days}D")?;
    }
    let time = crate::decimal::short_text(format_args!("{}", Duration::of(rest)?.0));
    if rest > 0 || days == 0 { out.push(&time[1..]) } else { Ok(()) }
}
