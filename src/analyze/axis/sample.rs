//! Finds a value between two edges, if there is one, and prefers one that a person would pick.

use bumpalo::Bump;
use chrono::NaiveDate;
use rowmatch_ir::{Date, Decimal, Ip, Kind, Moment, Time, Value, past_prefix};

use super::edge::{Edge, Side};
use crate::formats::{Notation, text};

const SECOND: i128 = 1_000_000_000;
/// The steps that are tried from a time, down to the least that there is.
const TIME_STEPS: [i128; 5] = [60 * SECOND, SECOND, SECOND / 1000, 1000, 1];

/// A value of `kind` from `from` up to `to`. An end that is absent is open.
pub fn between<'a>(
    kind: &Kind,
    [from, to]: [Option<Edge<'a>>; 2],
    arena: &'a Bump,
) -> Option<Value<'a>> {
    let is_inside = |&value: &Value<'a>| {
        from.is_none_or(|from| from <= Edge::before(value))
            && to.is_none_or(|to| Edge::after(value) <= to)
            && can_be_written(value, kind, arena)
    };
    let ends = from.into_iter().chain(to).map(|edge| edge.value);
    let unsigned = |value| if value == Value::Double(-0.0) { Value::Double(0.0) } else { value };
    let on_an_end = ends.clone().map(unsigned).chain(ends).find(is_inside);
    let to = to.filter(|edge| !edge.is_nan());
    on_an_end
        .or_else(|| match from? {
            Edge { value: Value::String(prefix), side: Side::AfterPrefix } => {
                Some(Value::String(arena.alloc_str(&past_prefix(prefix)?))).filter(is_inside)
            }
            from => (0..)
                .map_while(|step| beside(from.value, true, step, arena))
                .flatten()
                .find(is_inside),
        })
        .or_else(|| {
            let to = to?.value;
            (0..).map_while(|step| beside(to, false, step, arena)).flatten().find(is_inside)
        })
        .or_else(|| Some(ordinary(kind)).filter(is_inside))
}

/// The value for a field that nothing constrains.
pub fn ordinary(kind: &Kind) -> Value<'static> {
    let noon = NaiveDate::from_ymd_opt(2025, 1, 1).and_then(|day| day.and_hms_opt(12, 0, 0));
    let noon = noon.expect("the calendar has this day");
    match kind.plain() {
        Kind::Bool => false.into(),
        Kind::Int => 1.into(),
        Kind::Long => 1i64.into(),
        Kind::Double => 1.0.into(),
        Kind::Decimal => Decimal::from(1).into(),
        Kind::String => "other".into(),
        Kind::Date => noon.date().into(),
        Kind::Time => noon.time().into(),
        Kind::DateTime => noon.into(),
        Kind::Instant => noon.and_utc().into(),
        Kind::Duration => chrono::TimeDelta::hours(1).into(),
        Kind::Ip => std::net::Ipv4Addr::new(192, 0, 2, 1).into(),
        Kind::List(_) => Value::List(&[]),
        Kind::Record(_) => Value::Record(&[]),
        Kind::Nothing | Kind::Nominal(_) => Value::Null,
    }
}

/// A value above or below `value`, and nearer with each `step` until the last gives the nearest.
/// The outer `None` ends the steps, and the inner one leaves out a step that has no value.
pub fn beside<'a>(
    value: Value<'a>,
    above: bool,
    step: usize,
    arena: &'a Bump,
) -> Option<Option<Value<'a>>> {
    let sign: i32 = if above { 1 } else { -1 };
    let later = |nanos: i128| Some(nanos + i128::from(sign) * TIME_STEPS.get(step)?);
    let moved = |moment: Moment| Some(Moment::from_nanos(later(moment.total_nanos())?));
    Some(match (value, step) {
        (Value::Bool(_), 0) => Some(above.into()),
        (Value::Int(number), 0) => number.checked_add(sign).map(Value::Int),
        (Value::Long(number), 0) => number.checked_add(sign.into()).map(Value::Long),
        (Value::Date(day), 0) => Date::from_epoch_days(day.epoch_days() + sign).map(Value::Date),
        (Value::Ip(address), 0) => {
            address.position().checked_add_signed(sign.into()).map(Ip::from_position).map(Value::Ip)
        }
        (Value::Decimal(number), ..DECIMAL_STEPS) => nearby(number, sign, step).map(Value::Decimal),
        (Value::Double(number), ..DOUBLE_STEPS) => (Decimal::from_double(number).ok())
            .and_then(|number| nearby(number, sign, step))
            .map(|near| near.to_double().into()),
        (Value::Double(number), DOUBLE_STEPS) => {
            Some(if above { number.next_up() } else { number.next_down() }.into())
        }
        (Value::Time(time), _) => {
            Some(Time::wrapping_from_nanos(later(time.nanos().into())?).into())
        }
        (Value::DateTime(moment), _) => moved(moment)?.map(Value::DateTime),
        (Value::Instant(moment), _) => moved(moment)?.map(Value::Instant),
        (Value::Duration(moment), _) => moved(moment)?.map(Value::Duration),
        (Value::String(text), _) if above => {
            let longer = [text, ["a", "0", " ", "\0"].get(step)?].concat();
            Some(Value::String(arena.alloc_str(&longer)))
        }
        (Value::String(_), _) => Some(Value::String(["other", "A", "0", ""].get(step)?)),
        _ => return None,
    })
}

const DECIMAL_STEPS: usize = 2 * 38 + 1;
const DOUBLE_STEPS: usize = 2 * 9 + 1;

/// `number` moved by 1, 0.5, 0.1, 0.05 and so on.
fn nearby(number: Decimal, sign: i32, step: usize) -> Option<Decimal> {
    let digit = if step.is_multiple_of(2) { sign } else { 5 * sign };
    number.plus(Decimal::new(digit.into(), step.div_ceil(2) as i32).ok()?).ok()
}

/// Whether an event can have `value`. The far ends of time have no spelling that is read back.
fn can_be_written(value: Value<'_>, kind: &Kind, arena: &Bump) -> bool {
    const YEAR: i64 = 365 * 86_400;
    let seconds = match value {
        Value::Date(day) => i64::from(day.epoch_days()) * 86_400,
        Value::DateTime(moment) | Value::Instant(moment) | Value::Duration(moment) => {
            moment.seconds()
        }
        _ => return true,
    };
    seconds.abs() < 900 * YEAR || {
        let (written, ty) = (text::show(value, kind), kind.clone().into());
        text::read(&written, &ty, &Notation::default(), arena) == Ok(value)
    }
}
