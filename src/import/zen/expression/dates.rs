//! ZEN's dates: those of `d()` with their methods, and the older functions that count seconds.

use rowmatch_grammar::Id;
use rowmatch_grammar::zen::Syntax;
use rowmatch_ir::Comparison::Equal;

use super::calendar::{
    DAY, Unit, YEAR, after_epoch, amounts, compared, constant, difference, floor, formatted,
    in_whole_seconds, in_zone, milliseconds, now, since_epoch, time, with_part,
};
use super::numbers::whole;
use super::texts::matches;
use super::{Reader, fails, misfit};
use crate::import::zen::code::{Code, Test};
use crate::import::zen::helpers::{DATE, MOMENT, TIME};
use crate::import::zen::ledger::{Halt, Outcome};
use crate::import::zen::shape::Kind;
use crate::import::zen::value::{Term, Value};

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
