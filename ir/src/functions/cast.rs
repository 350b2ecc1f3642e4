//! Nussknacker's conversion methods: `toLong`, `toLongOrNull`, `canBeLong` and their like,
//! and `toNumber`.

use super::native::Number;
use super::number::{narrow, to_double};
use super::{Definition, Shape, Special};
use crate::decimal::real_text;
use crate::{Decimal, Fault, Function, Kind, Value};

/// What a value can be converted to, by its name in the methods.
pub const CAST_TARGETS: [(&str, Kind); 5] = [
    ("Integer", Kind::Int),
    ("Long", Kind::Long),
    ("Double", Kind::Double),
    ("BigDecimal", Kind::Decimal),
    ("Boolean", Kind::Bool),
];

/// The fraction digits that `toBigDecimal` gives at least.
const LEAST_SCALE: i32 = 18;

type Converted = Result<Value<'static>, Fault>;

pub(super) fn definitions() -> Vec<Definition> {
    let mut all = define! { cx;
        fails "#NUMERIC.toNumber"(text: &str) -> Decimal = to_decimal(to_number(text)?)?;
        "#NUMERIC.toNumber"(n: Number) -> Number = n;
        fails "#CONV.toNumber"(text: &str) -> Decimal = to_decimal(to_number(text)?)?;
        "#CONV.toNumber"(n: Number) -> Number = n;
    };
    for (name, target) in CAST_TARGETS {
        let mut define =
            |name: String, result: Shape, can_fail, finish: fn(Converted) -> Converted| {
                let sources =
                    [Kind::String.into(), Special::Float.into(), Shape::Number, Kind::Bool.into()];
                for source in sources {
                    let (target, is_float) = (target.clone(), source == Special::Float.into());
                    let function = Function::new(&name, move |_, arguments| match arguments[0] {
                        Value::Double(float) if is_float && target == Kind::Decimal => {
                            finish(cast(real_text(float as f32).as_str().into(), &target))
                        }
                        value => finish(cast(value, &target)),
                    });
                    let function = if can_fail { function } else { function.infallible() };
                    all.push(Definition::new(&name, vec![source], result.clone(), function.into()));
                }
            };
        let result = Shape::from(target.clone());
        define(format!("to{name}"), result.clone(), true, |outcome| outcome);
        define(format!("to{name}OrNull"), Shape::Optional(result.into()), false, |outcome| {
            outcome.or(Ok(Value::Null))
        });
        define(format!("canBe{name}"), Kind::Bool.into(), false, |outcome| {
            Ok(outcome.is_ok().into())
        });
    }
    all
}

fn cast(value: Value<'_>, target: &Kind) -> Converted {
    let impossible = || Fault::argument(format!("{value} cannot be converted to {target}"));
    let value = match value {
        Value::String(text) => read(text, target).ok_or_else(impossible)?,
        _ => value,
    };
    Ok(match (value, target) {
        (Value::Bool(truth), Kind::Bool) => truth.into(),
        (Value::Bool(_), _) | (_, Kind::Bool) => return Err(impossible()),
        (_, Kind::Int) => Value::Int(narrow(value, "int")?),
        (_, Kind::Long) => Value::Long(narrow(value, "long")?),
        (_, Kind::Double) => to_double(value).into(),
        _ => to_decimal(value)?.plus(Decimal::new(0, LEAST_SCALE)?)?.into(),
    })
}

fn to_decimal(number: Value<'_>) -> Result<Decimal, Fault> {
    match number {
        Value::Decimal(number) => Ok(number),
        Value::Double(number) => Decimal::from_double(number),
        _ => narrow::<i64>(number, "long").map(Decimal::from),
    }
}

/// The int that `text` spells, or else the long, or else the double.
pub fn to_number(text: &str) -> Result<Value<'static>, Fault> {
    let whole = text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::Long));
    whole.or_else(|_| cast(text.into(), &Kind::Double))
}

/// The bool or the number that `text` spells.
fn read(text: &str, target: &Kind) -> Option<Value<'static>> {
    let number = text.trim_matches(|c| c <= ' ');
    match target {
        Kind::Bool if text.eq_ignore_ascii_case("true") => Some(true.into()),
        Kind::Bool => text.eq_ignore_ascii_case("false").then_some(false.into()),
        Kind::Double => {
            // Rust also reads `inf` and `nan`, in any letter case.
            let is_java = matches!(number.trim_start_matches(['+', '-']), "NaN" | "Infinity")
                || !number.contains(['n', 'N']);
            number.parse().ok().filter(|_| is_java).map(Value::Double)
        }
        _ => number.parse().ok().map(Value::Decimal),
    }
}
