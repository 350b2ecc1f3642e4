//! Draws cells and event fields from one small set of values, so that they often meet.

use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use fastrand::Rng;
use rowmatch::{Decimal, Field, Kind, Type, Value};

pub const KINDS: [Kind; 9] = [
    Kind::Int,
    Kind::Long,
    Kind::Double,
    Kind::Decimal,
    Kind::String,
    Kind::Bool,
    Kind::Date,
    Kind::Time,
    Kind::Instant,
];

/// For each kind, some values together with their neighbours on both sides.
pub struct Palette(Vec<Vec<Value<'static>>>);

impl Palette {
    pub fn new(rng: &mut Rng, spread: usize) -> Palette {
        let of_kind = |kind: &Kind| {
            let has_extremes = rng.u8(..3) == 0;
            let reach = [3, 40, 40_000, 1 << 30][rng.usize(..4)];
            (0..spread).flat_map(|_| neighbours(kind, has_extremes, reach, rng)).collect()
        };
        Palette(KINDS.iter().map(of_kind).collect())
    }

    pub fn value(&self, ty: &Type, rng: &mut Rng) -> Value<'static> {
        match &ty.kind {
            _ if ty.nullable && rng.u8(..4) == 0 => Value::Null,
            Kind::List(element) => {
                Value::List(Vec::leak((0..rng.u8(..5)).map(|_| self.value(element, rng)).collect()))
            }
            kind => {
                let values = &self.0[KINDS.iter().position(|known| known == kind).unwrap()];
                values[rng.usize(..values.len())]
            }
        }
    }

    pub fn record(&self, fields: &[Field], rng: &mut Rng) -> Vec<Value<'static>> {
        fields.iter().map(|field| self.value(&field.ty, rng)).collect()
    }
}

fn neighbours(kind: &Kind, has_extremes: bool, reach: i64, rng: &mut Rng) -> [Value<'static>; 3] {
    let is_extreme = has_extremes && rng.u8(..3) == 0;
    let usual = rng.i64(-reach..=reach);
    let mut pick =
        |extremes: &[i64]| if is_extreme { extremes[rng.usize(..extremes.len())] } else { usual };
    let around = |middle: i64| [middle.saturating_sub(1), middle, middle.saturating_add(1)];
    match kind {
        Kind::Bool => [false, true, usual > 0].map(Value::Bool),
        Kind::Int => around(pick(&[i32::MIN.into(), i32::MAX.into(), 0, 46_341]))
            .map(|value| Value::Int(value.clamp(i32::MIN.into(), i32::MAX.into()) as i32)),
        Kind::Long => around(pick(&[i64::MIN, i64::MAX, 0, 1 << 31, 1 << 53])).map(Value::Long),
        Kind::Double => {
            let extremes =
                [f64::NAN, -f64::NAN, f64::INFINITY, f64::MIN, 0.0, -0.0, 9007199254740992.0];
            let middle =
                if is_extreme { rng.choice(extremes).unwrap() } else { usual as f64 / 2.0 };
            [middle.next_down(), middle, middle.next_up()].map(Value::Double)
        }
        Kind::Decimal => {
            let huge = i128::from(pick(&[i64::MAX, i64::MIN, 1]))
                * if is_extreme { 1 << rng.u8(..60) } else { 1 };
            let scale = if is_extreme { rng.i32(-5..38) } else { rng.i32(0..3) };
            [(huge * 10 - 1, scale + 1), (huge, scale), (huge * 10, scale + 1)]
                .map(|(digits, scale)| Decimal::new(digits, scale).unwrap_or(0.into()).into())
        }
        Kind::Date => around(pick(&[-719_162, 2_932_895]).clamp(-719_162, 2_932_895))
            .map(|days| NaiveDate::from_epoch_days(days as i32).unwrap().into()),
        Kind::Time => around(usual * 1000)
            .map(|nanos| (NaiveTime::MIN + chrono::TimeDelta::nanoseconds(nanos)).into()),
        Kind::Instant => {
            let seconds = pick(&[253_402_300_799, -62_135_596_800]);
            let step = [0, 1, 1000, 500_000_000][rng.usize(..4)];
            [(seconds - 1, (1_000_000_000 - step) % 1_000_000_000), (seconds, 0), (seconds, step)]
                .map(|(seconds, nanos)| {
                    DateTime::<Utc>::from_timestamp(seconds, nanos).unwrap().into()
                })
        }
        _ => {
            let rare = ["a", "b", "\0", "é", "\u{FF5E}", "😀", "*", "abcdefg"];
            let pieces: &[&str] = if has_extremes { &rare } else { &["a", "b", "ab", "aaaaaaa"] };
            let most = [2, 4, 9][rng.usize(..3)];
            let mut text =
                |count| (0..count).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>();
            let middle = text(usual.unsigned_abs() % most);
            [text(1) + &middle, middle.clone(), middle + &text(1)]
                .map(|text| Value::String(text.leak()))
        }
    }
}
