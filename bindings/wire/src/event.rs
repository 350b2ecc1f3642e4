//! From bytes to the values of an event. Strings are read where they lie.

use rowmatch::{Date, Decimal, EventError, Kind, Moment, Time, Value, ValueBuilder};

use crate::format::{Reader, tag};

type Built = Result<(), EventError>;

/// Reads one value. It is inlined, so that only a list or a record costs a call.
#[inline(always)]
pub fn value<'a>(from: &mut Reader<'a>, out: ValueBuilder<'_, 'a>) -> Built {
    match from.byte() {
        tag::NULL => out.set(Value::Null),
        flag @ (tag::FALSE | tag::TRUE) => out.set(Value::Bool(flag == tag::TRUE)),
        tag::INT => match (from.int(), &out.ty().kind) {
            (number, Kind::Decimal) => out.set(Value::Decimal(i64::from(number).into())),
            (number, _) => out.set(Value::Int(number)),
        },
        tag::LONG => out.set(Value::Long(from.long())),
        tag::DOUBLE => match (f64::from_le_bytes(from.array()), &out.ty().kind) {
            (number, Kind::Decimal) if let Some(exact) = Decimal::from_short_double(number) => {
                out.set(Value::Decimal(exact))
            }
            (number, _) => out.set(Value::Double(number)),
        },
        tag::STRING => out.set(Value::String(from.text())),
        tag::DATE => {
            let day = i32::try_from(from.long()).ok().and_then(Date::from_epoch_days);
            out.set(Value::Date(day.ok_or_else(|| refusal("the date is out of range"))?))
        }
        tag::RECORD => record(from, out),
        other => rarer_value(other, from, out),
    }
}

fn record<'a>(from: &mut Reader<'a>, out: ValueBuilder<'_, 'a>) -> Built {
    let count = field_count(&out);
    out.items(count, |_, field| value(from, field))
}

fn rarer_value<'a>(tag: u8, from: &mut Reader<'a>, out: ValueBuilder<'_, 'a>) -> Built {
    match tag {
        tag::DECIMAL => {
            let scale = from.int();
            out.set(Value::Decimal(Decimal::new(from.long().into(), scale).map_err(refusal)?))
        }
        // By way of its digits, so that a single-precision 0.1 equals the cell `0.1`.
        tag::FLOAT => {
            let number = f32::from_le_bytes(from.array());
            out.set(Value::Double(number.to_string().parse().unwrap_or(number.into())))
        }
        tag::TIME => out.set(Value::Time(Time::wrapping_from_nanos(from.long().into()))),
        tag::DATETIME => out.set(Value::DateTime(in_calendar(moment(from))?)),
        tag::INSTANT => out.set(Value::Instant(in_calendar(moment(from))?)),
        tag::DURATION => out.set(Value::Duration(moment(from))),
        tag::LIST => out.items(from.count(), |_, element| value(from, element)),
        tag::PARTIAL => partial(from, out),
        tag::JSON => out.json(from.text()),
        tag::REFUSED => Err(refusal(from.text())),
        _ => unreachable!("an event has the tag {tag}"),
    }
}

fn partial<'a>(from: &mut Reader<'a>, out: ValueBuilder<'_, 'a>) -> Built {
    let count = field_count(&out);
    let mut record = out.record()?;
    for at in 0..count {
        if !from.skip(tag::ABSENT) {
            record.field(at, |field| value(from, field))?;
        }
    }
    for _ in 0..from.count() {
        let (key, mut member) = (from.text(), Reader(from.blob()));
        record.member(key, |field| value(&mut member, field))?;
    }
    record.finish()
}

#[inline(always)]
fn field_count(out: &ValueBuilder<'_, '_>) -> usize {
    let Kind::Record(fields) = &out.ty().kind else { unreachable!("hosts know the types") };
    fields.len()
}

fn moment(from: &mut Reader<'_>) -> Moment {
    let nanos = i128::from(from.long()) * 1_000_000_000 + i128::from(from.int());
    Moment::from_nanos(nanos).expect("its seconds fit 64 bits")
}

fn in_calendar(moment: Moment) -> Result<Moment, EventError> {
    moment.to_utc().map(|_| moment).ok_or_else(|| refusal("the time is out of range"))
}

#[cold]
fn refusal(why: impl ToString) -> EventError {
    EventError::input(None, why.to_string())
}
