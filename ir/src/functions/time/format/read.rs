//! Reading a time by a pattern, as Java's default ("smart") resolver does.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};

use super::Formatter;
use super::pattern::{Item, PARTS, Part, items, spelled};
use super::write::number;
use crate::Fault;
use crate::functions::time::iso::Reader;
use crate::functions::time::point::{clamped, time_of};
use crate::functions::time::zone::{Offset, Zone, Zoned};

/// What a text said.
#[derive(Default)]
pub(super) struct Parts {
    numbers: [Option<i32>; PARTS],
    nanos: Option<u32>,
    pub offset: Option<Offset>,
    zone: Option<Zone>,
}

impl Formatter<'_> {
    /// What `take` makes of the parts of `text`.
    pub(super) fn read<T>(self, text: &str, take: fn(&Parts) -> Option<T>) -> Result<T, Fault> {
        self.parts(text).filter(Parts::is_valid).as_ref().and_then(take).ok_or_else(|| {
            Fault::argument(format!(
                "`{text}` is not such a time in the pattern `{}`",
                self.pattern
            ))
        })
    }

    fn parts(self, text: &str) -> Option<Parts> {
        let (mut reader, mut parts) = (Reader(text), Parts::default());
        let mut items = items(self.pattern).flatten();
        let mut follows_number = false;
        while let Some(item) = items.next() {
            // In `yyyyMMdd`, the first number leaves the digits that the others need.
            let reserved: usize = items.clone().map_while(fixed_width).sum();
            let available =
                reader.0.bytes().take_while(u8::is_ascii_digit).count().saturating_sub(reserved);
            let is_free = self.lenient && !follows_number;
            let mut digits = |least, most: usize| {
                let (least, most) = if is_free { (1, 9) } else { (least, most) };
                reader
                    .digits(least, most.min(available))
                    .and_then(|digits| Some((digits.parse::<i32>().ok()?, digits.len())))
            };
            match item {
                Item::Literal(text) => reader.0 = self.after(text, reader.0)?,
                Item::Number(part, width) => parts.set(
                    part,
                    digits(width, fixed_width(item).unwrap_or(if width == 4 { 4 } else { 9 }))?.0,
                )?,
                Item::ShortYear => {
                    let (year, width) = digits(2, 2)?;
                    parts.set(Part::Year, if width == 2 { 2000 + year } else { year })?;
                }
                Item::Name { part, names, full } => {
                    let styles = if self.lenient { [true, false] } else { [full; 2] };
                    let spellings = styles.into_iter().flat_map(|full| {
                        (1..).zip(names).map(move |(at, name)| (at, spelled(name, full)))
                    });
                    let at;
                    (at, reader.0) = { spellings }
                        .find_map(|(at, name)| Some((at, self.after(&name, reader.0)?)))?;
                    parts.set(part, at)?;
                }
                Item::Fraction(_) if is_free => parts.nanos = Some(reader.fraction(0, 9)?),
                Item::Fraction(digits) => parts.nanos = Some(reader.fraction(digits, digits)?),
                Item::Offset { style, z } => {
                    let before = reader.0;
                    parts.offset = Some(match self.after("Z", before) {
                        Some(rest) => {
                            reader.0 = rest;
                            Offset(0)
                        }
                        None => reader.offset()?,
                    });
                    let length = before.len() - reader.0.len();
                    matches!(
                        (style, length, z),
                        (_, 1, true) | (1, 3, _) | (1 | 2, 5, _) | (3, 6, _)
                    )
                    .then_some(())?;
                }
                Item::Zone => {
                    let is_of_id = |c: char| c.is_ascii_alphanumeric() || "/_+-:".contains(c);
                    let id;
                    (id, reader.0) = reader
                        .0
                        .split_at(reader.0.len() - reader.0.trim_start_matches(is_of_id).len());
                    parts.zone = Some(id.parse().ok().or_else(|| self.zone_in_any_case(id))?);
                }
            }
            follows_number = matches!(item, Item::Number(..) | Item::ShortYear);
        }
        reader.0.is_empty().then_some(parts)
    }

    /// What follows `start` in `text`, if that starts with it.
    fn after<'t>(self, start: &str, text: &'t str) -> Option<&'t str> {
        let mut rest = text.chars();
        let is_same =
            |a: char, b: char| a == b || (self.lenient && a.to_lowercase().eq(b.to_lowercase()));
        start.chars().all(|a| rest.next().is_some_and(|b| is_same(a, b))).then_some(rest.as_str())
    }

    fn zone_in_any_case(self, id: &str) -> Option<Zone> {
        let mut names = chrono_tz::TZ_VARIANTS.iter().map(|zone| zone.name());
        names.find(|name| self.after(name, id) == Some(""))?.parse().ok()
    }
}

fn fixed_width(item: Item<'_>) -> Option<usize> {
    match item {
        Item::Number(Part::DayOfYear, width) => (width == 3).then_some(3),
        Item::Number(_, 2) | Item::ShortYear => Some(2),
        Item::Fraction(digits) => Some(digits),
        _ => None,
    }
}

impl Parts {
    fn get(&self, part: Part) -> Option<i32> {
        self.numbers[part as usize]
    }

    /// A part may be given twice, but not with two values.
    fn set(&mut self, part: Part, value: i32) -> Option<()> {
        (*self.numbers[part as usize].get_or_insert(value) == value).then_some(())
    }

    /// Whether what is there makes sense, even if it is not asked for.
    fn is_valid(&self) -> bool {
        let has_date =
            [Part::Year, Part::Month, Part::Day].iter().all(|&part| self.get(part).is_some());
        (!has_date || self.date().is_some()) && (self.hour().is_none() || self.time().is_some())
    }

    fn hour(&self) -> Option<i32> {
        let on_clock = self.get(Part::ClockHour).filter(|hour| *hour <= 12);
        self.get(Part::Hour).or_else(|| Some(on_clock? % 12 + 12 * (self.get(Part::HalfDay)? - 1)))
    }

    /// Whether each of `parts` that was given is as `local` has it.
    fn agree(&self, local: NaiveDateTime, parts: &[Part]) -> bool {
        parts.iter().all(|&part| self.get(part).is_none_or(|value| value == number(local, part)))
    }

    /// A day from 29 to 31 that the month lacks is its last. 24:00 is the start of the next day.
    pub(super) fn date(&self) -> Option<NaiveDate> {
        let year = self.get(Part::Year).filter(|year| *year > 0)?;
        let date = match (self.get(Part::Month), self.get(Part::Day)) {
            (Some(month), Some(day @ 1..=31)) => clamped(year, month as u32, day as u32),
            (_, None) => NaiveDate::from_yo_opt(year, self.get(Part::DayOfYear)? as u32),
            _ => None,
        };
        let date = date.filter(|&date| {
            self.agree(date.into(), &[Part::Month, Part::DayOfYear, Part::Weekday])
        })?;
        if self.hour() == Some(24) { date.succ_opt() } else { Some(date) }
    }

    pub(super) fn time(&self) -> Option<NaiveTime> {
        let rest =
            [self.get(Part::Minute), self.get(Part::Second), self.nanos.map(|nanos| nanos as i32)];
        if rest.array_windows().any(|[larger, smaller]| larger.is_none() && smaller.is_some()) {
            return None;
        }
        let time = match (self.hour()?, rest.map(Option::unwrap_or_default)) {
            (24, [0, 0, 0]) => NaiveTime::MIN,
            (hour, [minute, second, nano]) => time_of(hour, minute, second, nano)?,
        };
        self.agree(NaiveDate::default().and_time(time), &[Part::HalfDay]).then_some(time)
    }

    pub(super) fn datetime(&self) -> Option<NaiveDateTime> {
        Some(self.date()?.and_time(self.time()?))
    }

    pub(super) fn zoned(&self) -> Option<Zoned> {
        let written =
            self.offset.map(Zone::from).or(self.zone)?.resolve(self.datetime()?, None).ok()?;
        self.zone.unwrap_or(written.zone).at(written.instant).ok()
    }
}
