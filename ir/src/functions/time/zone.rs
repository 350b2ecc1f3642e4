//! Time zones, and date-times in them.

use std::fmt;
use std::str::FromStr;

use chrono::{Datelike, NaiveDate, NaiveDateTime, Offset as _, TimeDelta, TimeZone};
use chrono_tz::Tz;

use super::{Instant, out_of_range};
use crate::functions::native::native;
use crate::functions::{Shape, Special};
use crate::{Fault, Value};

/// The last year for which the zone database lists the changes of the clocks.
const LAST_LISTED_YEAR: i32 = 2099;

/// Seconds ahead of UTC.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::functions) struct Offset(pub(super) i32);

#[derive(Clone, Copy)]
pub(in crate::functions) enum Zone {
    Named(Tz),
    /// An offset, after `UTC`, `GMT`, `UT` or nothing.
    Fixed(&'static str, Offset),
}

/// The zone of the model.
#[derive(Clone, Copy)]
pub(super) struct ModelZone(pub Zone);

#[derive(Clone, Copy)]
pub(super) struct Zoned {
    pub instant: Instant,
    pub zone: Zone,
    /// What a clock in the zone shows.
    pub local: NaiveDateTime,
}

native! {
    Offset: Special::Offset,
        Value::String(id) => id.parse().expect("an offset is checked when it is made"),
        |this, context| context.text(|out| write!(out, "{this}"))?.into();
    Zone: Special::Zone,
        Value::String(id) => id.parse().expect("a zone is checked when it is made"),
        |this, context| match this {
            Zone::Named(zone) => zone.name().into(),
            Zone::Fixed(..) => context.text(|out| write!(out, "{this}"))?.into(),
        };
    ModelZone: Shape::ModelZone,
        id => ModelZone(Zone::from_value(id)), |this, context| this.0.into_value(context)?;
    Zoned: Special::Zoned,
        Value::Record(&[instant, zone]) => Zone::from_value(zone).at(Instant::from_value(instant))
            .expect("a zoned date-time is checked when it is made"),
        |this, context|
            Value::Record(context.copy(&[this.instant.into(), this.zone.into_value(context)?])?);
}

impl From<Offset> for Zone {
    fn from(offset: Offset) -> Zone {
        Zone::Fixed("", offset)
    }
}

impl Zone {
    /// The date-time in this zone at `instant`.
    pub(super) fn at(self, instant: Instant) -> Result<Zoned, Fault> {
        let local = shifted(instant.naive_utc(), self.offset_at(instant.naive_utc()).0)?;
        Ok(Zoned { instant, zone: self, local })
    }

    /// The date-time at which clocks show `local`. If they do so twice, it is the one with the
    /// `preferred` offset or else the first; if they skip it, it is later by the length of the gap.
    pub(super) fn resolve(
        self,
        local: NaiveDateTime,
        preferred: Option<Offset>,
    ) -> Result<Zoned, Fault> {
        let (before, after) = (shifted(local, -86_400)?, shifted(local, 86_400)?);
        let [before, after] = [before, after].map(|utc| self.offset_at(utc));
        let holds = |offset: &Offset| {
            shifted(local, -offset.0).is_ok_and(|utc| self.offset_at(utc) == *offset)
        };
        let offset = preferred.into_iter().chain([before, after]).find(holds).unwrap_or(before);
        self.at(shifted(local, -offset.0)?.and_utc())
    }

    /// The instant at which clocks show `local`, unless they skip it or show it twice.
    pub(super) fn only_instant(self, local: NaiveDateTime) -> Result<Instant, Fault> {
        let first = self.resolve(local, None)?;
        let last = self.resolve(local, Some(self.offset_at(shifted(local, 86_400)?)))?;
        let verb = match (first.local == local, first.instant == last.instant) {
            (true, true) => return Ok(first.instant),
            (true, false) => "repeat",
            (false, _) => "skip",
        };
        Err(Fault::argument(format!("the clocks in {self} {verb} {local}; give it an offset")))
    }

    fn offset_at(self, utc: NaiveDateTime) -> Offset {
        match self {
            Zone::Fixed(_, offset) => offset,
            Zone::Named(zone) => {
                Offset(zone.offset_from_utc_datetime(&listed(utc)).fix().local_minus_utc())
            }
        }
    }
}

/// The same day of a year that the database lists and whose calendar is the same.
pub fn listed(utc: NaiveDateTime) -> NaiveDateTime {
    if utc.year() <= LAST_LISTED_YEAR {
        return utc;
    }
    let calendar =
        |year| NaiveDate::from_yo_opt(year, 1).map(|day| (day.weekday(), day.leap_year()));
    let twin = (0..=LAST_LISTED_YEAR).rfind(|&year| calendar(year) == calendar(utc.year()));
    twin.and_then(|year| utc.with_year(year)).unwrap_or(utc)
}

fn shifted(time: NaiveDateTime, seconds: i32) -> Result<NaiveDateTime, Fault> {
    time.checked_add_signed(TimeDelta::seconds(seconds.into())).ok_or_else(out_of_range)
}

impl Zoned {
    pub(super) fn offset(self) -> Offset {
        Offset((self.local - self.instant.naive_utc()).num_seconds() as i32)
    }
}

impl FromStr for Offset {
    type Err = Fault;

    fn from_str(id: &str) -> Result<Offset, Fault> {
        let read = || {
            let (sign, digits) = id.as_bytes().split_first()?;
            let [hours, minutes, seconds] = match *digits {
                [] if *sign == b'Z' => return Some(0),
                _ if !matches!(sign, b'+' | b'-') => return None,
                [h] => [[b'0', h], *b"00", *b"00"],
                [g, h] => [[g, h], *b"00", *b"00"],
                [g, h, l, m] | [g, h, b':', l, m] => [[g, h], [l, m], *b"00"],
                [g, h, l, m, r, s] | [g, h, b':', l, m, b':', r, s] => [[g, h], [l, m], [r, s]],
                _ => return None,
            }
            .map(|[tens, ones]| {
                let is_valid = matches!(tens, b'0'..=b'5') && ones.is_ascii_digit();
                is_valid.then(|| i32::from((tens - b'0') * 10 + ones - b'0'))
            });
            let total = Some(hours? * 3600 + minutes? * 60 + seconds?)
                .filter(|&total| total <= 18 * 3600)?;
            Some(if *sign == b'-' { -total } else { total })
        };
        read().map(Offset).ok_or_else(|| {
            Fault::argument(format!("`{id}` is not an offset; write it like `+02:00` or `Z`"))
        })
    }
}

impl FromStr for Zone {
    type Err = Fault;

    fn from_str(id: &str) -> Result<Zone, Fault> {
        let fixed = || {
            ["", "UTC", "GMT", "UT"].into_iter().find_map(|prefix| {
                let offset = match id.strip_prefix(prefix)? {
                    "" if !prefix.is_empty() => Offset(0),
                    "Z" if !prefix.is_empty() => return None,
                    offset => {
                        Some(offset).filter(|id| id.starts_with(['+', '-', 'Z']))?.parse().ok()?
                    }
                };
                Some(Zone::Fixed(prefix, offset))
            })
        };
        id.parse().ok().map(Zone::Named).or_else(fixed).ok_or_else(|| {
            Fault::argument(format!(
                "`{id}` is not a time zone; name one such as `Europe/Warsaw`, `UTC` or `+02:00`"
            ))
        })
    }
}

impl fmt::Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, seconds) = (if self.0 < 0 { '-' } else { '+' }, self.0.abs());
        if seconds == 0 {
            return f.write_str("Z");
        }
        write!(f, "{sign}{:02}:{:02}", seconds / 3600, seconds / 60 % 60)?;
        if seconds % 60 == 0 { Ok(()) } else { write!(f, ":{:02}", seconds % 60) }
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Zone::Named(zone) => f.write_str(zone.name()),
            Zone::Fixed(prefix, Offset(0)) if !prefix.is_empty() => f.write_str(prefix),
            Zone::Fixed(prefix, offset) => write!(f, "{prefix}{offset}"),
        }
    }
}
