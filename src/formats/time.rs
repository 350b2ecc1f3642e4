//! Dates, times and durations in ISO 8601, and in other spellings that have one meaning.

use chrono::{
    Datelike, FixedOffset, MappedLocalTime, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeZone,
};
use chrono_tz::Tz;
use rowmatch_ir::functions::in_listed_year;
use rowmatch_ir::{Decimal, Kind, Moment, Value};

use super::Notation;
use super::text::{not_a, quoted};

const DATES: [&str; 11] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%d/%B/%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
];
/// Spellings that look alike, so that a date is read only if they agree or one does not fit.
const RIVALS: [[&str; 2]; 2] = [["%d/%m/%Y", "%m/%d/%Y"], ["%d-%m-%Y", "%m-%d-%Y"]];
const TIMES: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// Reads exactly `YYYY-MM-DD`, quickly.
#[inline]
pub fn iso_date(text: &str) -> Option<NaiveDate> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = text.as_bytes() else { return None };
    let (year, month, day) = (digits([y0, y1, y2, y3])?, digits([m0, m1])?, digits([d0, d1])?);
    NaiveDate::from_ymd_opt(year as i32, month, day)
}

#[inline]
fn digits<const N: usize>(bytes: [u8; N]) -> Option<u32> {
    let number = bytes.iter().fold(0, |sum, &byte| sum * 10 + u32::from(byte & 15));
    bytes.iter().all(u8::is_ascii_digit).then_some(number)
}

/// Reads a date, time, datetime, instant or duration.
pub fn read(text: &str, kind: &Kind, notation: &Notation) -> Result<Value<'static>, String> {
    let invalid = || not_a(text, kind);
    match kind {
        Kind::Duration => return duration(text).map(Value::Duration).ok_or_else(invalid),
        Kind::Time => {
            let time = time(text).filter(|(_, rest)| rest.is_empty());
            return time.map(|(time, _)| time.into()).ok_or_else(invalid);
        }
        _ => {}
    }
    let (date, rest) = date(text, notation)?.ok_or_else(invalid)?;
    let (time, offset) = match rest.strip_prefix(['T', 't', ' ']) {
        Some(rest) => time(rest.trim_start()).ok_or_else(invalid)?,
        None if rest.is_empty() => (NaiveTime::MIN, ""),
        None => return Err(invalid()),
    };
    let local = date.and_time(time);
    match (kind, offset.trim_start()) {
        (Kind::Date, "") if time == NaiveTime::MIN => Ok(date.into()),
        (Kind::Date, _) => Err(format!("{} has a time of day, and a date has none", quoted(text))),
        (Kind::DateTime, "") => Ok(local.into()),
        (Kind::DateTime, _) => Err(format!("{}; one with an offset is an instant", invalid())),
        (_, "") => in_zone(local, notation.timezone),
        (_, place) => match split_zone(place) {
            ("", zone) => in_zone(local, zone.parse().map_err(|_| invalid())?),
            // An offset tells the instant, whatever the rules of its zone are by now.
            (offset, _) => {
                let at = utc_offset(offset).and_then(|at| at.from_local_datetime(&local).single());
                at.map(|moment| moment.to_utc().into()).ok_or_else(invalid)
            }
        },
    }
}

/// The date that `text` is, if it has no time of day.
pub(crate) fn day_alone(text: &str, notation: &Notation) -> Option<NaiveDate> {
    date(text.trim(), notation).ok()?.filter(|(_, rest)| rest.is_empty()).map(|(day, _)| day)
}

/// The offset and the zone in `+02:00[Europe/Berlin]`. Either may be empty.
fn split_zone(text: &str) -> (&str, &str) {
    text.strip_suffix(']').and_then(|text| text.split_once('[')).unwrap_or((text, ""))
}

/// The instant at which the clocks of `zone` show `local`.
fn in_zone(local: NaiveDateTime, zone: Tz) -> Result<Value<'static>, String> {
    match zone.offset_from_local_datetime(&in_listed_year(local)) {
        MappedLocalTime::Single(offset) => (local.checked_sub_offset(offset.fix()))
            .map(|utc| utc.and_utc().into())
            .ok_or_else(|| format!("{local} in {zone} is out of range")),
        MappedLocalTime::None => Err(format!("a clock change skips {local} in {zone}")),
        MappedLocalTime::Ambiguous(..) => {
            Err(format!("a clock change repeats {local} in {zone}; give it an offset"))
        }
    }
}

/// The date that `text` starts with, and the rest.
fn date<'t>(text: &'t str, notation: &Notation) -> Result<Option<(NaiveDate, &'t str)>, String> {
    let spelt = |format: &str| {
        let (date, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
        // `%Y` also takes the `25` of `3/4/25`, as a year of the first century.
        (date.year() >= 1000 || text.starts_with(&date.to_string())).then_some((date, rest))
    };
    if let Some(declared) = &notation.date_format {
        return Ok(spelt(declared).or_else(|| spelt(DATES[0])));
    }
    if let Some(date) = text.get(..10).and_then(iso_date) {
        return Ok(Some((date, &text[10..])));
    }
    if let Some(found) = DATES.into_iter().find_map(spelt) {
        return Ok(Some(found));
    }
    for formats in RIVALS {
        let short_year = formats.map(|format| format.replace('Y', "y"));
        let rivals = match formats.map(spelt) {
            [Some(a), Some(b)] if a != b => formats.map(String::from),
            [Some(found), _] | [_, Some(found)] => return Ok(Some(found)),
            _ if short_year.iter().any(|f| NaiveDate::parse_from_str(text, f).is_ok()) => {
                short_year
            }
            _ => continue,
        };
        let [a, b] = rivals.map(|format| notation.spell("date_format", &format));
        return Err(format!("{} needs its date format named: {a} or {b}", quoted(text)));
    }
    Ok(None)
}

/// The time of day that `text` starts with, and the rest.
fn time(text: &str) -> Option<(NaiveTime, &str)> {
    if let [h0, h1, b':', m0, m1, b':', s0, s1, ref rest @ ..] = *text.as_bytes()
        && matches!(rest, [] | [b'Z' | b'+' | b'-', ..])
        && let (Some(h), Some(m), Some(s)) = (digits([h0, h1]), digits([m0, m1]), digits([s0, s1]))
        && let Some(time) = NaiveTime::from_hms_opt(h, m, s)
    {
        return Some((time, &text[8..]));
    }
    let formats = if text.contains(['M', 'm']) { &TIMES[..] } else { &TIMES[2..] };
    formats.iter().find_map(|format| NaiveTime::parse_and_remainder(text, format).ok())
}

fn utc_offset(text: &str) -> Option<FixedOffset> {
    let (sign, hours, minutes) = match *text.as_bytes() {
        _ if matches!(text, "Z" | "z" | "UTC" | "GMT") => (b'+', 0, 0),
        [sign, h0, h1] => (sign, digits([h0, h1])?, 0),
        [sign, h0, h1, m0, m1] | [sign, h0, h1, b':', m0, m1] => {
            (sign, digits([h0, h1])?, digits([m0, m1]).filter(|&minutes| minutes < 60)?)
        }
        _ => return None,
    };
    let seconds = (hours * 3600 + minutes * 60) as i32;
    match sign {
        b'+' => FixedOffset::east_opt(seconds),
        b'-' => FixedOffset::west_opt(seconds),
        _ => None,
    }
}

/// Reads `P1DT2H30M0.5S` with any of its parts, or a spreadsheet's `26:30:00`.
fn duration(text: &str) -> Option<Moment> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let mut parts = Vec::new();
    if let [hours, minutes, seconds] = text.split(':').collect::<Vec<_>>()[..] {
        parts.extend([(hours, 3600), (minutes, 60), (seconds, 1)]);
    } else {
        let text = text.strip_prefix('P')?;
        let (days, clock) = text.split_once('T').unwrap_or((text, ""));
        let sections = [
            (days, &[('W', 604_800), ('D', 86_400)][..]),
            (clock, &[('H', 3600), ('M', 60), ('S', 1)]),
        ];
        for (mut rest, units) in sections {
            for &(letter, seconds) in units {
                if let Some((count, after)) = rest.split_once(letter) {
                    parts.push((count, seconds));
                    rest = after;
                }
            }
            rest.is_empty().then_some(())?;
        }
    }
    let nanos = parts.iter().try_fold(0i128, |sum, &(count, seconds)| {
        let count: Decimal = count.parse().ok()?;
        let unit = seconds * 10i128.pow(9u32.checked_sub(count.scale().try_into().ok()?)?);
        sum.checked_add(count.mantissa().checked_mul(unit)?)
    })?;
    Moment::from_nanos(nanos.checked_mul(sign)?).filter(|_| !parts.is_empty())
}
