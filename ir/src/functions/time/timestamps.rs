//! StreamBase's timestamps, which are instants or intervals.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use super::point::{Point, instant};
use super::zone::{ModelZone, Zone};
use super::{DAY, Duration, HOUR, Instant, MINUTE, SECOND, iso, out_of_range};
use crate::functions::Definition;
use crate::{Fault, Moment};

const MILLISECOND: i128 = SECOND / 1000;

pub(in crate::functions) fn definitions() -> Vec<Definition> {
    define! { cx;
        clock "now"() -> Instant = super::utc(cx.now());
        fails "timestamp"(text: &str, zone: ModelZone) -> Instant = parse(text, zone.0)?;
        fails "timestamp"(local: NaiveDateTime, zone: ModelZone) -> Instant = zone.0.only_instant(local)?;
        fails "timestamp"(day: NaiveDate, zone: ModelZone) -> Instant = midnight(day, zone.0)?;
        fails "date"(text: &str) -> NaiveDate = iso::date(text.trim())?;
        fails "time"(text: &str) -> NaiveTime = iso::time(text.trim())?;
        fails "from_unixtime"(seconds: f64) -> Instant = instant(scaled(SECOND, seconds)?.nanos())?;

        fails "milliseconds"(count: f64) -> Duration = scaled(MILLISECOND, count)?;
        fails "seconds"(count: f64) -> Duration = scaled(SECOND, count)?;
        fails "minutes"(count: f64) -> Duration = scaled(MINUTE, count)?;
        fails "hours"(count: f64) -> Duration = scaled(HOUR, count)?;
        fails "days"(count: f64) -> Duration = scaled(DAY, count)?;
        fails "weeks"(count: f64) -> Duration = scaled(7 * DAY, count)?;
        "to_seconds"(at: Instant) -> f64 = seconds(at.into());
        "to_seconds"(length: Duration) -> f64 = seconds(length.0);
        "to_milliseconds"(at: Instant) -> i64 = at.timestamp_millis();
        fails "to_milliseconds"(length: Duration) -> i64 =
            (length.nanos() / MILLISECOND).try_into().map_err(|_| out_of_range())?;

        fails "+"(at: Instant, length: Duration) -> Instant = at.plus_nanos(length.nanos())?;
        fails "+"(length: Duration, at: Instant) -> Instant = at.plus_nanos(length.nanos())?;
        fails "+"(a: Duration, b: Duration) -> Duration = Duration::of(a.nanos() + b.nanos())?;
        fails "-"(at: Instant, length: Duration) -> Instant = at.plus_nanos(-length.nanos())?;
        "-"(a: Instant, b: Instant) -> Duration = Duration((a - b).into());
        fails "-"(a: Duration, b: Duration) -> Duration = Duration::of(a.nanos() - b.nanos())?;
        fails "*"(length: Duration, factor: f64) -> Duration = scaled(length.nanos(), factor)?;
        fails "*"(factor: f64, length: Duration) -> Duration = scaled(length.nanos(), factor)?;
        fails "/"(length: Duration, parts: f64) -> Duration = match parts {
            0.0 => return Err(Fault::division_by_zero()),
            _ => scaled(1, length.nanos() as f64 / parts)?,
        };
        "/"(a: Duration, b: Duration) -> f64 = a.nanos() as f64 / b.nanos() as f64;

        fails "get_year"(at: Instant, zone: ModelZone) -> i32 = clock(at, zone)?.year();
        fails "get_day_of_month"(at: Instant, zone: ModelZone) -> i32 = clock(at, zone)?.day() as i32;
        fails "get_hour"(at: Instant, zone: ModelZone) -> i32 = clock(at, zone)?.hour() as i32;
        fails "get_minute"(at: Instant, zone: ModelZone) -> i32 = clock(at, zone)?.minute() as i32;
        fails "set_hour"(at: Instant, hour: i32, zone: ModelZone) -> Instant = set(at, zone, hour, Timelike::with_hour)?;
        fails "set_minute"(at: Instant, minute: i32, zone: ModelZone) -> Instant = set(at, zone, minute, Timelike::with_minute)?;
        fails "set_second"(at: Instant, second: i32, zone: ModelZone) -> Instant =
            set(at, zone, second, |local, second| local.with_second(second)?.with_nanosecond(0))?;
    }
}

fn seconds(moment: Moment) -> f64 {
    (moment.total_nanos() / SECOND) as f64 + (moment.total_nanos() % SECOND) as f64 / SECOND as f64
}

/// `nanos` times `factor`, which is exact if that is a whole number.
fn scaled(nanos: i128, factor: f64) -> Result<Duration, Fault> {
    if factor.is_nan() {
        return Err(Fault::argument("NaN is no length of time"));
    }
    let whole = nanos.checked_mul(factor.trunc() as i128);
    let rest = (nanos as f64 * factor.fract()).round() as i128;
    Duration::of(whole.and_then(|whole| whole.checked_add(rest)).ok_or_else(out_of_range)?)
}

fn clock(at: Instant, zone: ModelZone) -> Result<NaiveDateTime, Fault> {
    Ok(zone.0.at(at)?.local)
}

/// `at` with one part of its time of day changed. Where clocks go back, it keeps its offset.
fn set(
    at: Instant,
    ModelZone(zone): ModelZone,
    value: i32,
    change: fn(&NaiveDateTime, u32) -> Option<NaiveDateTime>,
) -> Result<Instant, Fault> {
    let old = zone.at(at)?;
    let local = u32::try_from(value).ok().and_then(|value| change(&old.local, value));
    let local =
        local.ok_or_else(|| Fault::argument(format!("a clock never shows {value} there")))?;
    Ok(zone.resolve(local, Some(old.offset()))?.instant)
}

fn midnight(day: NaiveDate, zone: Zone) -> Result<Instant, Fault> {
    Ok(zone.resolve(day.and_time(NaiveTime::MIN), None)?.instant)
}

/// Reads ISO 8601, or StreamBase's `2024-01-31 09:30:00.000+0100`. Only the date is needed.
fn parse(text: &str, zone: Zone) -> Result<Instant, Fault> {
    let invalid =
        || Fault::argument(format!("`{text}` is not a timestamp such as 2024-01-31 09:30:00"));
    let Some((day, rest)) = text.trim().split_once([' ', 'T']) else {
        return midnight(iso::date(text.trim()).map_err(|_| invalid())?, zone);
    };
    let (time, offset) = rest.split_at(rest.find(['+', '-', 'Z']).unwrap_or(rest.len()));
    let local = iso::date(day).and_then(|day| Ok(day.and_time(iso::time(time.trim())?)));
    let zone = if offset.is_empty() { zone } else { offset.parse().map_err(|_| invalid())? };
    zone.only_instant(local.map_err(|_| invalid())?)
}
