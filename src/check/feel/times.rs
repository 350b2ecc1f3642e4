//! Dates, times and durations: their literals, arithmetic and properties.
//!
//! A time that is known to have no zone keeps the IR's plain kind, which is compared inline. Any
//! other is a [`Special::Clock`] or a [`Special::Stamp`], and an instant is in the model's zone.

use chrono_tz::Tz;
use rowmatch_ir::Arithmetic::{self, Add, Divide, Multiply, Remainder, Subtract};
use rowmatch_ir::functions::Special;
use rowmatch_ir::{Expr, Kind, Value};

use super::{Checked, Checker};

/// Whether FEEL calls it a date and time.
pub fn is_stamp(kind: &Kind) -> bool {
    matches!(kind, Kind::DateTime | Kind::Instant) || Special::of(kind) == Some(Special::Stamp)
}

/// Whether FEEL calls it a time.
pub fn is_clock(kind: &Kind) -> bool {
    *kind == Kind::Time || Special::of(kind) == Some(Special::Clock)
}

pub fn is_months(kind: &Kind) -> bool {
    Special::of(kind) == Some(Special::Months)
}

/// Whether two values of `kind` can be equal although they are stored differently.
pub fn is_zoned(kind: &Kind) -> bool {
    match kind {
        Kind::List(element) => is_zoned(&element.kind),
        Kind::Record(fields) => fields.iter().any(|field| is_zoned(&field.ty.kind)),
        _ => matches!(Special::of(kind), Some(Special::Stamp | Special::Clock)),
    }
}

fn has_date(kind: &Kind) -> bool {
    *kind == Kind::Date || is_stamp(kind)
}

/// The names of the properties that values of `kind` have.
pub fn properties(kind: &Kind) -> &'static [&'static str] {
    const OF_STAMPS: [&str; 9] =
        ["year", "month", "day", "weekday", "hour", "minute", "second", "time offset", "timezone"];
    match kind {
        Kind::Date => &OF_STAMPS[..4],
        Kind::Duration => &["days", "hours", "minutes", "seconds"],
        _ if is_stamp(kind) => &OF_STAMPS,
        _ if is_clock(kind) => &OF_STAMPS[4..],
        _ if is_months(kind) => &["years", "months"],
        _ => &[],
    }
}

impl Checker<'_> {
    /// `@"..."`
    pub(super) fn time_literal(&mut self, text: &str) -> Checked<Expr> {
        let written = self.build.string(text);
        match text.trim_start_matches('-') {
            rest if rest.starts_with('P') => self.read_duration(written),
            rest if rest.get(2..3) == Some(":") => self.read("read time", written),
            rest if rest.contains('T') => self.read("read date and time", written),
            _ => self.read("read date", written),
        }
    }

    /// What the definition `reader` makes of `text`. A constant that it cannot read is refused.
    pub(super) fn read(&mut self, reader: &str, text: Expr) -> Checked<Expr> {
        let value = self.runtime(reader, &[text])?;
        self.build.certain_fault(value)?;
        Ok(self.plainest(value))
    }

    /// Only a constant can show that a duration is in years and months.
    pub(super) fn read_duration(&mut self, text: Expr) -> Checked<Expr> {
        let is_in_months = |text: &str| text.ends_with(['Y', 'M']) && !text.contains('T');
        let is_in_months = self.build.text_of(text).is_some_and(is_in_months);
        self.read(if is_in_months { "read months" } else { "read duration" }, text)
    }

    /// A constant without a zone in its plain kind, and any other time as it is.
    pub(super) fn plainest(&mut self, time: Expr) -> Expr {
        match self.build.program.value(time) {
            Some(Value::Record([_, Value::Null, ..])) => self.local(time),
            _ => time,
        }
    }

    /// What a clock shows, without its zone.
    fn local(&mut self, time: Expr) -> Expr {
        match self.build.kind(time).plain() {
            Kind::Record(parts) => self.build.field(time, parts, 0),
            Kind::Instant => self.runtime("as local", &[time]).expect("it takes an instant"),
            _ => time,
        }
    }

    /// The date of a date, or of a date and time.
    pub(super) fn date_of(&mut self, time: Expr) -> Checked<Expr> {
        match self.local(time) {
            date if self.build.kind(date) == Kind::Date => Ok(date),
            local => self.runtime("toLocalDate", &[local]),
        }
    }

    /// The time of a date and time. A date's is midnight in UTC.
    pub(super) fn time_of(&mut self, time: Expr) -> Checked<Expr> {
        match self.build.kind(time) {
            kind if is_clock(&kind) => Ok(time),
            Kind::DateTime => self.runtime("toLocalTime", &[time]),
            _ => self.stamp(time).and_then(|stamp| self.runtime("as clock", &[stamp])),
        }
    }

    pub(super) fn stamp(&mut self, time: Expr) -> Checked<Expr> {
        if is_zoned(&self.build.kind(time)) { Ok(time) } else { self.runtime("as stamp", &[time]) }
    }

    /// A time that is not null as another kind of the same FEEL type, if `to` is one.
    pub(super) fn change_time(&mut self, time: Expr, to: &Kind) -> Option<Checked<Expr>> {
        let from = self.build.kind(time);
        let general = match () {
            () if from == Kind::Date && is_stamp(to) => {
                self.runtime("atStartOfDay", &[time]).and_then(|local| self.stamp(local))
            }
            () if is_stamp(&from) && is_stamp(to) => self.stamp(time),
            () if from == Kind::Time && is_clock(to) => self.runtime("as clock", &[time]),
            () if is_clock(&from) && is_clock(to) => Ok(time),
            () => return None,
        };
        Some(general.and_then(|general| match to {
            Kind::Instant => self.runtime("as instant", &[general]),
            Kind::DateTime if from == Kind::Instant => Ok(self.local(general)),
            Kind::DateTime | Kind::Time => self.runtime("without zone", &[general]),
            _ => Ok(general),
        }))
    }

    /// An infix operator with a time or a duration, if it takes these operands.
    pub(super) fn calculate_times(
        &mut self,
        op: Arithmetic,
        a: Expr,
        b: Expr,
    ) -> Option<Checked<Expr>> {
        let [x, y] = &[a, b].map(|side| self.build.kind(side));
        let is_length = |kind: &Kind| *kind == Kind::Duration || is_months(kind);
        let moves = |point: &Kind, by: &Kind| {
            (has_date(point) && is_length(by)) || (is_clock(point) && *by == Kind::Duration)
        };
        Some(match op {
            Add if moves(x, y) => self.moved(a, b),
            Add if moves(y, x) => self.moved(b, a),
            Subtract if moves(x, y) => self.negate(b).and_then(|back| self.moved(a, back)),
            Subtract if (has_date(x) && has_date(y)) || (is_clock(x) && is_clock(y)) => {
                // A date is in UTC, and so has no distance from a time without a zone.
                let is_mixed = [x, y].contains(&&Kind::Date) && [x, y].contains(&&Kind::DateTime);
                (!is_mixed).then(|| self.since(a, b))?
            }
            Add | Subtract if *x == Kind::Duration && x == y => {
                self.runtime(if op == Add { "plus" } else { "minus" }, &[a, b])
            }
            Add | Subtract if is_months(x) && x == y => self.scaled(op, a, b, x),
            Multiply | Divide if is_length(x) && y.is_number() => self.scaled(op, a, b, x),
            Multiply if x.is_number() && is_length(y) => self.scaled(op, a, b, y),
            Divide if is_length(x) && x == y => self.scaled(op, a, b, &Kind::Decimal),
            _ => return None,
        })
    }

    /// Calculates with durations as their seconds or months, for a `result` of this kind.
    fn scaled(&mut self, op: Arithmetic, a: Expr, b: Expr, result: &Kind) -> Checked<Expr> {
        let mut amount = |value: Expr| match self.build.kind(value) {
            Kind::Duration => self.runtime("in seconds", &[value]),
            kind => Ok(self.build.coerce(value, kind.plain())),
        };
        let (a, b) = (amount(a)?, amount(b)?);
        let amount = self.arithmetic(op, a, b);
        if *result == Kind::Duration {
            return self.runtime("of seconds", &[amount]);
        }
        let amount = self.build.coerce(amount, result.plain());
        Ok(self.build.program.convert(amount, result))
    }

    fn moved(&mut self, point: Expr, length: Expr) -> Checked<Expr> {
        let (kind, is_in_months) = (self.build.kind(point), is_months(&self.build.kind(length)));
        match kind {
            Kind::Nominal(_) => self.runtime("later by", &[point, length]),
            Kind::Instant if is_in_months => {
                let stamp = self.stamp(point)?;
                let moved = self.moved(stamp, length)?;
                self.convert(moved, &kind)
            }
            _ if is_in_months => {
                let months = self.build.coerce(length, &Kind::Long);
                self.runtime("plusMonths", &[point, months])
            }
            Kind::Date => {
                let midnight = self.runtime("atStartOfDay", &[point])?;
                let moved = self.moved(midnight, length)?;
                self.date_of(moved)
            }
            _ => self.runtime("plus", &[point, length]),
        }
    }

    /// The duration from `start` to `end`.
    pub(super) fn since(&mut self, end: Expr, start: Expr) -> Checked<Expr> {
        let kinds = [end, start].map(|side| self.build.kind(side));
        let mut alike = |time: Expr| match &kinds {
            [Kind::Date, Kind::Date] => self.runtime("atStartOfDay", &[time]),
            [a, b] if a == b => Ok(time),
            [a, _] if is_clock(a) => self.convert(time, &Special::Clock.kind()),
            _ if kinds.contains(&Kind::Instant) && !kinds.contains(&Kind::Date) => {
                self.convert(time, &Kind::Instant)
            }
            _ => self.stamp(time),
        };
        let (end, start) = (alike(end)?, alike(start)?);
        match is_zoned(&self.build.kind(end)) {
            true => self.runtime("time since", &[end, start]),
            false => self.runtime("java.time.Duration.between", &[start, end]),
        }
    }

    /// One of the [`properties`] of a value that is not null.
    pub(super) fn property(&mut self, value: Expr, name: &str) -> Checked<Expr> {
        let kind = self.build.kind(value);
        let mut of_date = |method: &str| {
            let local = self.local(value);
            self.runtime(method, &[local])
        };
        match name {
            "year" => of_date("getYear"),
            "month" => of_date("getMonthValue"),
            "day" => of_date("getDayOfMonth"),
            "weekday" => of_date("getDayOfWeek").map(|day| self.build.coerce(day, &Kind::Int)),
            "hour" | "minute" | "second" => {
                let seconds = self.second_of_day(value);
                Ok(self.part(seconds, name))
            }
            "time offset" | "timezone" if matches!(kind, Kind::Time | Kind::DateTime) => {
                let kind = if name == "timezone" { Kind::String } else { Kind::Duration };
                Ok(self.build.program.constant(Value::Null, kind))
            }
            "time offset" => self.stamp(value).and_then(|time| self.runtime(name, &[time])),
            "timezone" => self.time_of(value).and_then(|time| self.runtime("zone name", &[time])),
            "years" | "months" => {
                let months = self.build.coerce(value, &Kind::Long);
                Ok(self.part(months, name))
            }
            _ => self.runtime("whole seconds", &[value]).map(|seconds| self.part(seconds, name)),
        }
    }

    /// The `unit`s in a count of seconds or months, without those that make a larger unit.
    fn part(&mut self, count: Expr, unit: &str) -> Expr {
        let (size, most) = match unit.trim_end_matches('s') {
            "year" => (12, None),
            "month" => (1, Some(12)),
            "day" => (86_400, None),
            "hour" => (3600, Some(24)),
            "minute" => (60, Some(60)),
            _ => (1, Some(60)),
        };
        let whole = if size == 1 { count } else { self.quotient(count, size) };
        let most = most.map(|most| self.integer(most));
        most.map_or(whole, |most| self.arithmetic(Remainder, whole, most))
    }

    /// The whole seconds since midnight, from the integer that a time is stored as.
    fn second_of_day(&mut self, time: Expr) -> Expr {
        const HALF_SECONDS_PER_DAY: i64 = 2 * 86_400;
        let is_utc = self.build.kind(time) == Kind::Instant && self.scope.timezone == Tz::UTC;
        let local = if is_utc { time } else { self.local(time) };
        let key = self.build.program.order_key(local, 0);
        if self.build.kind(local) == Kind::Time {
            return self.quotient(key, 1_000_000_000);
        }
        // A time before 1970 has a negative key.
        let day = self.integer(HALF_SECONDS_PER_DAY);
        let signed = self.arithmetic(Remainder, key, day);
        let positive = self.arithmetic(Add, signed, day);
        let rest = self.arithmetic(Remainder, positive, day);
        self.quotient(rest, 2)
    }
}
