//! Calculations on dates, each of which is a date and time in UTC.

use rowmatch_ir::Comparison::{self, Equal, Greater, GreaterOrEqual, Less, LessOrEqual};

use super::numbers::whole;
use crate::formats::text::quoted;
use crate::import::zen::code::{Code, Rank, Test};
use crate::import::zen::ledger::{Halt, Ledger, Outcome};
use crate::import::zen::shape::Kind;
use crate::import::zen::value::{Field, Object, Term, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Seconds(u32),
    Months(u32),
}

pub const DAY: Unit = Unit::Seconds(86_400);
pub const WEEK: Unit = Unit::Seconds(7 * 86_400);
pub const YEAR: Unit = Unit::Months(12);

const UNITS: [(&str, Unit); 8] = [
    ("s second seconds sec secs", Unit::Seconds(1)),
    ("m minute minutes min mins", Unit::Seconds(60)),
    ("h hour hours hr hrs", Unit::Seconds(3600)),
    ("d day days", DAY),
    ("w week weeks", WEEK),
    ("M month months mo", Unit::Months(1)),
    ("q quarter quarters qtr", Unit::Months(3)),
    ("y year years", YEAR),
];

impl Unit {
    pub fn named(name: &str) -> Outcome<Unit> {
        let found = UNITS.iter().find(|(names, _)| names.split(' ').any(|it| it == name));
        found.map_or_else(
            || Halt::refused(format!("{} is no unit of time", quoted(name))),
            |it| Ok(it.1),
        )
    }

    pub fn of(value: &Value) -> Outcome<Unit> {
        Unit::named(constant(value)?)
    }

    pub fn duration(self) -> Code {
        match self {
            DAY => time("P1D"),
            Unit::Seconds(seconds) => time(&format!("PT{seconds}S")),
            Unit::Months(months) => time(&format!("P{months}M")),
        }
    }

    /// The start of the unit that a date lies in.
    pub fn start(self, date: &Code) -> Code {
        let part = |name| date.member(name);
        let midnight = |day: &Code| Code::call("date and time", [day, &time("00:00:00")]);
        match self {
            DAY => midnight(&Code::call("date", [date])),
            WEEK => {
                let days = part("weekday").arithmetic('-', &Code::literal(1));
                DAY.start(date).arithmetic('-', &days.arithmetic('*', &DAY.duration()))
            }
            Unit::Seconds(_) => {
                after_epoch(&floor(&since_epoch(date, &self.duration())), &self.duration())
            }
            Unit::Months(months) => {
                let (month, one) = (part("month"), Code::literal(1));
                let into =
                    Code::call("modulo", [&month.arithmetic('-', &one), &Code::literal(months)]);
                let month = if months == 1 { month } else { month.arithmetic('-', &into) };
                midnight(&Code::call("date", [&part("year"), &month, &one]))
            }
        }
    }

    pub fn next(self, date: &Code) -> Code {
        self.start(date).arithmetic('+', &self.duration())
    }
}

/// The amounts in text such as `1d 5h`.
pub fn amounts(text: &str) -> Outcome<Vec<(u32, Unit)>> {
    let (mut all, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() || all.is_empty() {
        let (digits, after) =
            rest.split_at(rest.find(|it: char| !it.is_ascii_digit()).unwrap_or(rest.len()));
        let after = after.trim_start();
        let (unit, after) =
            after.split_at(after.find(|it: char| !it.is_alphabetic()).unwrap_or(after.len()));
        let amount = digits
            .parse()
            .map_err(|_| Halt::Refused(format!("{} is no duration", quoted(text))))?;
        all.push((amount, Unit::named(unit)?));
        rest = after.trim_start();
    }
    Ok(all)
}

pub fn constant(value: &Value) -> Outcome<&str> {
    value
        .as_text()
        .ok_or_else(|| Halt::Refused("a unit, duration or format must be constant text".into()))
}

pub fn time(text: &str) -> Code {
    Code::new(format!("@{}", Code::text(text)), Rank::Call)
}

pub fn floor(number: &Code) -> Code {
    Code::call("floor", [number])
}

pub fn since_epoch(date: &Code, unit: &Code) -> Code {
    date.arithmetic('-', &time("1970-01-01T00:00:00")).arithmetic('/', unit)
}

pub fn milliseconds(date: &Code) -> Code {
    floor(&since_epoch(date, &time("PT0.001S")))
}

pub fn after_epoch(count: &Code, unit: &Code) -> Code {
    time("1970-01-01T00:00:00").arithmetic('+', &count.arithmetic('*', unit))
}

pub fn now() -> Code {
    let elapsed = Code::call("now", []).arithmetic('-', &time("1970-01-01T00:00:00Z"));
    time("1970-01-01T00:00:00").arithmetic('+', &elapsed)
}

/// Some letters of a date as ISO 8601 writes it, counted from 1.
fn letters(date: &Code, start: usize, length: usize) -> Code {
    let text = Code::call("string", [date]);
    let is_usual = super::texts::matches(&text, "^[0-9]{4}-");
    let text = text.asserting(&is_usual, "the year does not have four digits");
    Code::call("substring", [&text, &Code::literal(start), &Code::literal(length)])
}

pub fn text_of(date: &Code) -> Code {
    letters(date, 1, 19).arithmetic('+', &Code::text("Z"))
}

/// A date in a format of `strftime`.
pub fn formatted(date: &Code, format: &str) -> Outcome {
    let short = |name| {
        Code::call("substring", [&Code::call(name, [date]), &Code::literal(1), &Code::literal(3)])
    };
    let (mut parts, mut rest) = (Vec::new(), format);
    while let Some((plain, after)) = rest.split_once('%') {
        parts.push(Code::text(plain));
        parts.push(match after.chars().next() {
            Some('Y') => letters(date, 1, 4),
            Some('y') => letters(date, 3, 2),
            Some('m') => letters(date, 6, 2),
            Some('d') => letters(date, 9, 2),
            Some('H') => letters(date, 12, 2),
            Some('M') => letters(date, 15, 2),
            Some('S') => letters(date, 18, 2),
            Some('F') => letters(date, 1, 10),
            Some('T') => letters(date, 12, 8),
            Some('A') => Code::call("day of week", [date]),
            Some('B') => Code::call("month of year", [date]),
            Some('a') => short("day of week"),
            Some('b') => short("month of year"),
            Some('%') => Code::text("%"),
            _ => return Halt::refused(format!("the format {} has no translation", quoted(format))),
        });
        rest = &after[1..];
    }
    let parts = parts.into_iter().chain([Code::text(rest)]).filter(|it| it.as_text() != Some(""));
    let text = parts.reduce(|a, b| a.arithmetic('+', &b)).unwrap_or(Code::text(""));
    Ok(Term::new(text, Kind::Text).into())
}

/// A value with its dates as the text that ZEN answers with.
pub fn exported(value: &Value, ledger: &Ledger, depth: usize) -> Outcome {
    let each = |value: &Value| exported(value, ledger, depth);
    let converted: Value = match (&value.present(), value.kind()) {
        (Value::Term(term), Kind::Date) => Term::new(text_of(&term.code), Kind::Text).into(),
        (Value::Term(term), Kind::List(element)) => {
            let variable = ledger.variable(depth);
            let element = Value::of(Code::name(&variable), &element);
            let new = exported(&element, ledger, depth + 1)?;
            if new == element {
                return Ok(value.clone());
            }
            Term::new(Code::each(&variable, &term.code, &new.code()), Kind::list(new.shape()?))
                .into()
        }
        (Value::Object(object), _) => {
            let field = |it: &Field| Ok(Field { value: each(&it.value)?, ..it.clone() });
            let fields: Vec<Field> = object.fields.iter().map(field).collect::<Outcome<_>>()?;
            if fields == object.fields {
                return Ok(value.clone());
            }
            Object::new(fields).into()
        }
        (Value::Items(items), _) => Value::Items(
            items.iter().map(|it| Ok((it.0.clone(), each(&it.1)?))).collect::<Outcome<_>>()?,
        ),
        _ => return Ok(value.clone()),
    };
    ledger.choose(&value.is_null(), &Value::null(), &converted)
}

pub fn in_zone(date: Code, zone: &Value) -> Outcome {
    match zone.as_text() {
        Some("UTC") => Ok(Term::new(date, Kind::Date).into()),
        _ => Halt::refused("dates can only be imported in UTC"),
    }
}

pub fn in_whole_seconds(date: &Code) -> Code {
    let is_whole = Test::compare(date, Equal, &Unit::Seconds(1).start(date));
    date.asserting(&is_whole, "ZEN writes a fraction of a second here")
}

pub fn with_part(date: &Code, unit: Unit, value: &Code) -> Code {
    let (name, limit) = match unit {
        Unit::Seconds(1) => ("second", 60),
        Unit::Seconds(60) => ("minute", 60),
        Unit::Seconds(3600) => ("hour", 24),
        _ => {
            let part = |name, own| if unit == own { value.clone() } else { date.member(name) };
            let parts = [part("year", YEAR), part("month", Unit::Months(1)), part("day", DAY)];
            let clock = Code::call("time", [date]);
            return Code::call("date and time", &[Code::call("date", &parts), clock]);
        }
    };
    let change = value.arithmetic('-', &floor(&date.member(name)));
    let is_valid = Test::compare(value, Less, &Code::literal(limit));
    date.arithmetic('+', &change.arithmetic('*', &unit.duration()))
        .asserting(&is_valid, "there is no such time")
}

/// How many whole units lie from `b` to `a`, or else how many milliseconds.
pub fn difference(a: &Code, b: &Code, unit: Option<Unit>) -> Value {
    let count = match unit {
        None => milliseconds(a).arithmetic('-', &milliseconds(b)),
        Some(unit @ Unit::Seconds(_)) => a.arithmetic('-', b).arithmetic('/', &unit.duration()),
        Some(Unit::Months(each)) => {
            // ZEN counts from the date that has the later day of the month.
            let number = |it: &Code| {
                it.member("year")
                    .arithmetic('*', &Code::literal(12))
                    .arithmetic('+', &it.member("month"))
            };
            let months = |from: &Code, to: &Code| {
                let count = number(to).arithmetic('-', &number(from));
                let anchor = from.arithmetic('+', &count.arithmetic('*', &time("P1M")));
                let nudge = |comparison, by| {
                    Test::compare(to, comparison, &anchor)
                        .pick(&Code::literal(by), &Code::literal(0))
                };
                count.arithmetic('+', &nudge(Greater, 0.5)).arithmetic('-', &nudge(Less, 0.5))
            };
            let backwards = Code::literal(0).arithmetic('-', &months(a, b));
            let months = Test::compare(&a.member("day"), Less, &b.member("day"))
                .pick(&months(b, a), &backwards);
            months.arithmetic('/', &Code::literal(each))
        }
    };
    whole(Code::call("round down", [&count]))
}

pub fn compared(method: &str, dates: [Code; 2], unit: Option<Unit>) -> Value {
    let comparison: Comparison = match method {
        "isBefore" => Less,
        "isAfter" => Greater,
        "isSameOrBefore" => LessOrEqual,
        "isSameOrAfter" => GreaterOrEqual,
        _ => Equal,
    };
    let [a, b] = dates.map(|date| unit.map_or(date.clone(), |unit| unit.start(&date)));
    Test::compare(&a, comparison, &b).into()
}
