//! ZEN's dates: those of `d()` with their methods, and the older functions that count seconds.

use rowmatch_grammar::Id;
use rowmatch_grammar::zen::Syntax;
use rowmatch_ir::Comparison::{self, Equal, Greater, GreaterOrEqual, Less, LessOrEqual};

use super::numbers::whole;
use super::texts::matches;
use super::{Reader, fails, misfit};
use crate::formats::text::quoted;
use crate::import::zen::code::{Code, Rank, Test};
use crate::import::zen::helpers::{DATE, MOMENT, TIME};
use crate::import::zen::ledger::{Halt, Ledger, Outcome};
use crate::import::zen::shape::Kind;
use crate::import::zen::value::{Field, Object, Term, Value};

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Seconds(u32),
    Months(u32),
}

const DAY: Unit = Unit::Seconds(86_400);
const WEEK: Unit = Unit::Seconds(7 * 86_400);
const YEAR: Unit = Unit::Months(12);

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
    fn named(name: &str) -> Outcome<Unit> {
        let found = UNITS.iter().find(|(names, _)| names.split(' ').any(|it| it == name));
        found.map_or_else(
            || Halt::refused(format!("{} is no unit of time", quoted(name))),
            |it| Ok(it.1),
        )
    }

    fn of(value: &Value) -> Outcome<Unit> {
        Unit::named(constant(value)?)
    }

    fn duration(self) -> Code {
        match self {
            DAY => time("P1D"),
            Unit::Seconds(seconds) => time(&format!("PT{seconds}S")),
            Unit::Months(months) => time(&format!("P{months}M")),
        }
    }

    /// The start of the unit that a date lies in.
    fn start(self, date: &Code) -> Code {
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

    fn next(self, date: &Code) -> Code {
        self.start(date).arithmetic('+', &self.duration())
    }
}

/// The amounts in text such as `1d 5h`.
fn amounts(text: &str) -> Outcome<Vec<(u32, Unit)>> {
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

fn constant(value: &Value) -> Outcome<&str> {
    value
        .as_text()
        .ok_or_else(|| Halt::Refused("a unit, duration or format must be constant text".into()))
}

fn time(text: &str) -> Code {
    Code::new(format!("@{}", Code::text(text)), Rank::Call)
}

fn floor(number: &Code) -> Code {
    Code::call("floor", [number])
}

fn since_epoch(date: &Code, unit: &Code) -> Code {
    date.arithmetic('-', &time("1970-01-01T00:00:00")).arithmetic('/', unit)
}

fn milliseconds(date: &Code) -> Code {
    floor(&since_epoch(date, &time("PT0.001S")))
}

fn after_epoch(count: &Code, unit: &Code) -> Code {
    time("1970-01-01T00:00:00").arithmetic('+', &count.arithmetic('*', unit))
}

fn now() -> Code {
    let elapsed = Code::call("now", []).arithmetic('-', &time("1970-01-01T00:00:00Z"));
    time("1970-01-01T00:00:00").arithmetic('+', &elapsed)
}

/// Some letters of a date as ISO 8601 writes it, counted from 1.
fn letters(date: &Code, start: usize, length: usize) -> Code {
    let text = Code::call("string", [date]);
    Code::call("substring", [&text, &Code::literal(start), &Code::literal(length)])
}

pub fn text_of(date: &Code) -> Code {
    letters(date, 1, 19).arithmetic('+', &Code::text("Z"))
}

/// A date in a format of `strftime`.
fn formatted(date: &Code, format: &str) -> Outcome {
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

impl Reader<'_> {
    /// What `d` makes of a value. Where that is an invalid date, the event fails.
    pub(super) fn moment(&self, value: &Value) -> Outcome<Code> {
        self.ledger.uses_time_zone.set(true);
        let value = value.present().asserting(&value.is_null().not(), "null is not a date")?;
        match value.kind() {
            Kind::Date => Ok(value.code()),
            Kind::Number(_) => Ok(after_epoch(
                &self.truncated(&self.need(&value, Kind::NUMBER)?),
                &time("PT0.001S"),
            )),
            Kind::Text | Kind::DatedText | Kind::Open(_) => {
                Ok(self.read_date(&self.need(&value, Kind::Text)?.code))
            }
            kind => {
                let why = format!("a value of type {} is not a date", kind.name());
                self.ledger.note(&format!("{why}, so an event that gets there fails"));
                Ok(time("1970-01-01T00:00:00").asserting(&false.into(), &why))
            }
        }
    }

    fn read_date(&self, text: &Code) -> Code {
        match text.as_text() {
            Some(day) if day.len() == 10 && day.parse::<chrono::NaiveDate>().is_ok() => {
                time(&format!("{day}T00:00:00"))
            }
            _ => MOMENT.call(self.ledger, [text]),
        }
    }

    /// What the older functions make of a value. They count seconds.
    fn older_moment(&self, value: &Value) -> Outcome<Code> {
        match (value, value.kind()) {
            (Value::Term(term), Kind::Date) => Ok(self.sure(term).code),
            (_, Kind::Number(_)) => {
                Ok(after_epoch(&self.truncated(&self.need(value, Kind::NUMBER)?), &time("PT1S")))
            }
            _ if value.as_text() == Some("now") => Ok(now()),
            _ => {
                let text = self.need(value, Kind::Text)?.code;
                if value.kind() == Kind::DatedText {
                    return Ok(self.read_date(&text));
                }
                Ok(self.sure(&Term::nullable(DATE.call(self.ledger, [&text]), Kind::Date)).code)
            }
        }
    }

    pub(super) fn of_dates(&self, name: &str, arguments: &[Value]) -> Outcome {
        let seconds = |date: &Code| whole(floor(&since_epoch(date, &time("PT1S"))));
        let (value, unit) = match (name, arguments) {
            ("d", []) => {
                self.ledger.uses_time_zone.set(true);
                return Ok(Term::new(now(), Kind::Date).into());
            }
            ("d", [value]) => return Ok(Term::new(self.moment(value)?, Kind::Date).into()),
            ("d", [value, zone]) => return in_zone(self.moment(value)?, zone),
            ("time" | "duration", [value]) if matches!(value.kind(), Kind::Number(_)) => {
                return self.offset(value).map(whole);
            }
            ("time", [value]) => return self.time_of_day(value).map(whole),
            ("duration", [value]) => {
                let length = amounts(constant(value)?)?.into_iter().map(|amount| match amount {
                    (count, Unit::Seconds(each)) => Ok(i128::from(count) * i128::from(each)),
                    (count, Unit::Months(1)) => Ok(i128::from(count) * 2_630_016),
                    (count, YEAR) => Ok(i128::from(count) * 31_557_600),
                    _ => fails("`duration` knows no quarters"),
                });
                return Ok(whole(Code::literal(length.sum::<Outcome<i128>>()?)));
            }
            (_, [value, rest @ ..]) => (value, rest.first()),
            (_, []) => return fails("an argument is missing"),
        };
        if name == "date"
            && let Some(Ok(day)) = value.as_text().map(str::parse::<chrono::NaiveDate>)
        {
            return Ok(whole(Code::literal(
                day.and_time(chrono::NaiveTime::MIN).and_utc().timestamp(),
            )));
        }
        let date = self.older_moment(value)?;
        match (name, unit.map(Unit::of).transpose()?) {
            ("startOf", Some(unit)) if unit != Unit::Months(3) => Ok(seconds(&unit.start(&date))),
            // ZEN keeps the length of the date's own month for December.
            ("endOf", Some(YEAR)) => {
                let days = Code::call("last day of month", [&date]).member("day");
                let day = Code::call("date", [&date.member("year"), &Code::literal(12), &days]);
                Ok(seconds(&Code::call("date and time", [&day, &time("23:59:59")])))
            }
            ("endOf", Some(unit)) if unit != Unit::Months(3) => {
                Ok(seconds(&unit.next(&date).arithmetic('-', &time("PT1S"))))
            }
            (_, Some(_)) => fails(format!("`{name}` knows no quarters")),
            ("date", _) => Ok(seconds(&date)),
            ("monthString", _) => formatted(&date, "%b"),
            ("weekdayString", _) => formatted(&date, "%a"),
            ("dateString", _) => formatted(&in_whole_seconds(&date), "%F %T"),
            ("dayOfWeek", _) => self.part("weekday", &date),
            ("dayOfMonth", _) => self.part("day", &date),
            ("weekOfYear", _) => self.part("week", &date),
            ("monthOfYear", _) => self.part("month", &date),
            _ => self.part(name, &date),
        }
    }

    /// The seconds since midnight of a clock time or a date.
    fn time_of_day(&self, value: &Value) -> Outcome<Code> {
        let of = |clock: &Code| {
            let part = |name, seconds| clock.member(name).arithmetic('*', &Code::literal(seconds));
            let sum = part("hour", 3600).arithmetic('+', &part("minute", 60));
            sum.arithmetic('+', &floor(&clock.member("second")))
        };
        if value.kind() == Kind::Date || value.as_text() == Some("now") {
            return Ok(of(&self.older_moment(value)?));
        }
        let text = self.need(value, Kind::Text)?.code;
        if let Some(Ok(clock)) = text.as_text().map(str::parse::<chrono::NaiveTime>) {
            return Ok(Code::literal((clock - chrono::NaiveTime::MIN).num_seconds()));
        }
        Ok(self.sure(&Term::nullable(TIME.call(self.ledger, [&text]), Kind::WHOLE)).code)
    }

    /// A method that takes no arguments.
    fn part(&self, name: &str, date: &Code) -> Outcome {
        let is_on = |days: i32| {
            let day = now().arithmetic('+', &Code::literal(days).arithmetic('*', &DAY.duration()));
            Ok(Test::compare(&DAY.start(date), Equal, &DAY.start(&day)).into())
        };
        Ok(whole(match name {
            "second" => floor(&date.member(name)),
            "dayOfYear" => Code::call("day of year", [date]),
            "week" => Code::call("week of year", [date]),
            "quarter" => {
                Code::call("ceiling", [&date.member("month").arithmetic('/', &Code::literal(3))])
            }
            "timestamp" => milliseconds(date),
            "offsetName" => {
                return Halt::refused("the name of the time zone depends on the machine");
            }
            "format" => return formatted(&in_whole_seconds(date), "%F %T UTC"),
            "isYesterday" => return is_on(-1),
            "isToday" => return is_on(0),
            "isTomorrow" => return is_on(1),
            "isValid" => return Ok(Test::null(date).not().into()),
            "isLeapYear" => {
                let last = Code::call(
                    "date",
                    [&date.member("year"), &Code::literal(12), &Code::literal(31)],
                );
                return Ok(Test::equal(&Code::call("day of year", [&last]), 366).into());
            }
            _ => date.member(name),
        }))
    }

    pub(super) fn method(&self, name: &str, ids: &[Id]) -> Outcome {
        if let ("isValid", Syntax::Call(function, inner, _)) = (name, self.tree.syntax(ids[0]))
            && let ("d", &[inner]) = (&**function, &inner[..])
            && let value = self.value(inner)?
            && value.kind() == Kind::Text
        {
            // The names of time zones are valid, and start with a capital.
            let is_invalid = value.is_null().or(&matches(&value.present().code(), "^$|^[a-z]"));
            return Ok(is_invalid
                .not()
                .and(&Test::null(&self.moment(&value.present())?).not())
                .into());
        }
        let arguments = self.values(ids)?;
        let date = match (&arguments[0], arguments[0].kind()) {
            (Value::Term(term), Kind::Date | Kind::DatedText) => {
                self.moment(&self.sure(term).into())?
            }
            (_, kind) => return misfit("date", &kind),
        };
        let result = match (name, &arguments[1..]) {
            ("add" | "sub", amount) => {
                self.shifted(date, if name == "add" { '+' } else { '-' }, amount)?
            }
            (_, []) => return self.part(name, &date),
            ("format", [format]) => return formatted(&date, constant(format)?),
            ("tz", [zone]) => return in_zone(date, zone),
            ("startOf", [unit]) => Unit::of(unit)?.start(&date),
            ("endOf", [unit]) => Unit::of(unit)?.next(&date).arithmetic('-', &time("PT0.001S")),
            ("set", [unit, value]) => with_part(&date, Unit::of(unit)?, &self.offset(value)?),
            (_, [other, unit @ ..]) => {
                let (other, unit) = (self.moment(other)?, unit.first().map(Unit::of).transpose()?);
                return Ok(if name == "diff" {
                    difference(&date, &other, unit)
                } else {
                    compared(name, [date, other], unit)
                });
            }
        };
        Ok(Term::new(result, Kind::Date).into())
    }

    fn shifted(&self, mut date: Code, sign: char, amount: &[Value]) -> Outcome<Code> {
        let mut steps = match amount {
            [count, unit] if count.as_text().is_none() => {
                let (count, unit) = (self.need(count, Kind::NUMBER)?, Unit::of(unit)?);
                match (unit, self.truncated(&count)) {
                    (Unit::Seconds(each), whole) if whole != count.code => {
                        let seconds = count.code.arithmetic('*', &Code::literal(each));
                        vec![(Code::call("round down", [&seconds]), Unit::Seconds(1))]
                    }
                    (_, whole) => vec![(whole, unit)],
                }
            }
            _ => Vec::from_iter(
                amounts(constant(&amount[0])?)?.into_iter().map(|it| (Code::literal(it.0), it.1)),
            ),
        };
        steps.sort_by_key(|&(_, unit)| (matches!(unit, Unit::Months(_)), unit == YEAR));
        if let [.., (_, Unit::Months(a)), (_, Unit::Months(b))] = steps[..]
            && (a == 12) == (b == 12)
        {
            return Halt::refused("a duration gives months or years twice");
        }
        for (count, unit) in steps {
            let next = date.arithmetic(sign, &count.arithmetic('*', &unit.duration()));
            let keeps_day = Test::compare(&next.member("day"), Equal, &date.member("day"));
            date = next.asserting(
                &Test::from(unit != YEAR).or(&keeps_day),
                "that year has no 29 February",
            );
        }
        Ok(date)
    }
}

fn in_zone(date: Code, zone: &Value) -> Outcome {
    match zone.as_text() {
        Some("UTC") => Ok(Term::new(date, Kind::Date).into()),
        _ => Halt::refused("dates can only be imported in UTC"),
    }
}

fn in_whole_seconds(date: &Code) -> Code {
    let is_whole = Test::compare(date, Equal, &Unit::Seconds(1).start(date));
    date.asserting(&is_whole, "ZEN writes a fraction of a second here")
}

fn with_part(date: &Code, unit: Unit, value: &Code) -> Code {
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
fn difference(a: &Code, b: &Code, unit: Option<Unit>) -> Value {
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

fn compared(method: &str, dates: [Code; 2], unit: Option<Unit>) -> Value {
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
