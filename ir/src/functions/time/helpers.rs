//! `#DATE`, and the functions and constants of the `java.time` classes.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};

use super::point::{Point, instant, time_of};
use super::zone::{ModelZone, Offset, Zone, Zoned};
use super::{DAY, Instant, MONTHS, SECOND, UNITS, WEEKDAYS, utc};
use crate::functions::{Definition, Special};
use crate::{Context, Fault};

pub(super) fn definitions() -> Vec<Definition> {
    let mut all = define! { cx;
        clock "#DATE.now"() -> Instant = utc(cx.now());
        clock "#DATE.nowAtDefaultTimeZone"(model: ModelZone) -> Zoned = now(cx, model.0);
        clock "#DATE.nowAtZone"(zone: Zone) -> Zoned = now(cx, zone);
        clock "#DATE.nowAtOffset"(offset: Offset) -> Zoned = now(cx, offset.into());
        "#DATE.defaultTimeZone"(model: ModelZone) -> Zone = model.0;
        "#DATE.zone"(zone: Zone) -> Zone = zone;
        "#DATE.zoneOffset"(offset: Offset) -> Offset = offset;
        "#DATE.UTCOffset"() -> Offset = Offset(0);
        "#DATE.localDateTime"(date: NaiveDate, time: NaiveTime) -> NaiveDateTime =
            date.and_time(time);
        "#DATE.toEpochMilli"(zoned: Zoned) -> i64 = zoned.instant.timestamp_millis();
        fails "#DATE.toEpochMilli"(local: NaiveDateTime, zone: Zone) -> i64 =
            zone.resolve(local, None)?.instant.timestamp_millis();
        fails "#DATE.toInstant"(millis: i64) -> Instant = instant(i128::from(millis) * 1_000_000)?;
        fails "#DATE.toInstantAtDefaultTimeZone"(local: NaiveDateTime, model: ModelZone)
            -> Instant =
            model.0.resolve(local, None)?.instant;

        clock "java.time.Instant.now"() -> Instant = utc(cx.now());
        clock "java.time.LocalDate.now"(model: ModelZone) -> NaiveDate =
            now(cx, model.0).local.date();
        clock "java.time.LocalTime.now"(model: ModelZone) -> NaiveTime =
            now(cx, model.0).local.time();
        clock "java.time.LocalDateTime.now"(model: ModelZone) -> NaiveDateTime =
            now(cx, model.0).local;
        clock "java.time.ZonedDateTime.now"(model: ModelZone) -> Zoned = now(cx, model.0);
        "java.time.Instant.EPOCH"() -> Instant = Instant::UNIX_EPOCH;
        fails "java.time.Instant.ofEpochMilli"(millis: i64) -> Instant =
            instant(i128::from(millis) * 1_000_000)?;
        fails "java.time.Instant.ofEpochSecond"(seconds: i64) -> Instant =
            instant(i128::from(seconds) * SECOND)?;
        fails "java.time.LocalDate.ofEpochDay"(days: i64) -> NaiveDate =
            instant(i128::from(days) * DAY)?.date_naive();
        fails "java.time.LocalDate.of"(year: i32, month: i32, day: i32) -> NaiveDate =
            date(year, month, day)?;
        fails "java.time.LocalTime.of"(hour: i32, minute: i32) -> NaiveTime =
            time(hour, minute, 0)?;
        fails "java.time.LocalTime.of"(hour: i32, minute: i32, second: i32) -> NaiveTime =
            time(hour, minute, second)?;
        "java.time.LocalTime.MIDNIGHT"() -> NaiveTime = NaiveTime::MIN;
        "java.time.LocalTime.NOON"() -> NaiveTime = time(12, 0, 0)?;
        "java.time.LocalDateTime.of"(date: NaiveDate, time: NaiveTime) -> NaiveDateTime =
            date.and_time(time);
        fails "java.time.LocalDateTime.of"(year: i32, month: i32, day: i32, hour: i32, minute: i32)
            -> NaiveDateTime =
            date(year, month, day)?.and_time(time(hour, minute, 0)?);
        fails "java.time.LocalDateTime.ofInstant"(instant: Instant, zone: Zone) -> NaiveDateTime =
            zone.at(instant)?.local;
        fails "java.time.ZoneId.of"(id: &str) -> Zone = id.parse()?;
        "java.time.ZoneId.systemDefault"(model: ModelZone) -> Zone = model.0;
        fails "java.time.ZoneOffset.of"(id: &str) -> Offset = id.parse()?;
        "java.time.ZoneOffset.UTC"() -> Offset = Offset(0);
    };
    let enums = [
        (Special::Weekday, "java.time.DayOfWeek", &WEEKDAYS[..]),
        (Special::Month, "java.time.Month", &MONTHS),
    ];
    for (special, class, names) in enums {
        for (number, name) in (1..).zip(names) {
            all.extend(
                [class, "#DATE"]
                    .map(|owner| Definition::constant(&format!("{owner}.{name}"), special, number)),
            );
        }
    }
    all.extend((0..).zip(UNITS).map(|(at, (name, _))| {
        Definition::constant(
            &format!("java.time.temporal.ChronoUnit.{}", name.to_uppercase()),
            Special::Unit,
            at,
        )
    }));
    all
}

fn now(context: &Context, zone: Zone) -> Zoned {
    let instant = utc(context.now());
    // Only a clock that is set to the very end of the calendar has no time in some zone.
    zone.at(instant).unwrap_or(Zoned {
        instant,
        zone: Offset(0).into(),
        local: instant.naive_utc(),
    })
}

fn date(year: i32, month: i32, day: i32) -> Result<NaiveDate, Fault> {
    NaiveDate::default().with_date(NaiveDate::from_ymd_opt(year, month as u32, day as u32))
}

fn time(hour: i32, minute: i32, second: i32) -> Result<NaiveTime, Fault> {
    NaiveTime::MIN.with_time(time_of(hour, minute, second, 0))
}
