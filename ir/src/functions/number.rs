//! The methods of numbers and decimals, `^`, and `#NUMERIC`.

use std::cmp::Ordering;

use super::native::{List, Native, Number, native};
use super::{Definition, Special};
use crate::{Arithmetic, Decimal, Fault, FaultKind, Kind, Op, Rounding, Value};

/// The constants of `java.math.RoundingMode`, in the order of [`Rounding`].
const ROUNDINGS: [(&str, Rounding); 8] = [
    ("UP", Rounding::Up),
    ("DOWN", Rounding::Down),
    ("CEILING", Rounding::Ceiling),
    ("FLOOR", Rounding::Floor),
    ("HALF_UP", Rounding::HalfUp),
    ("HALF_DOWN", Rounding::HalfDown),
    ("HALF_EVEN", Rounding::HalfEven),
    ("UNNECESSARY", Rounding::Unnecessary),
];

native! {
    Rounding: Special::Rounding,
        Value::Int(at) => ROUNDINGS[at as usize].1, |this, _| Value::Int(this as i32);
}

/// The mode that a value of [`Special::Rounding`] stands for.
pub fn rounding_mode(mode: Value<'_>) -> Rounding {
    Rounding::from_value(mode)
}

pub(super) fn rounding_name(mode: i32) -> &'static str {
    ROUNDINGS[mode as usize].0
}

pub(super) fn definitions() -> Vec<Definition> {
    let mut all = define! { cx;
        fails "intValue"(n: Number) -> i32 = narrow(n.0, "int")?;
        fails "longValue"(n: Number) -> i64 = narrow(n.0, "long")?;
        "floatValue"(n: Number) -> f32 = to_float(n.0);
        "doubleValue"(n: Number) -> f64 = to_double(n.0);
        "isNaN"(n: f64) -> bool = n.is_nan();
        "isInfinite"(n: f64) -> bool = n.is_infinite();
        "compareTo"(a: bool, b: bool) -> i32 = a.cmp(&b) as i32;
        "compareTo"(a: i32, b: i32) -> i32 = a.cmp(&b) as i32;
        "compareTo"(a: i64, b: i64) -> i32 = a.cmp(&b) as i32;
        "compareTo"(a: f64, b: f64) -> i32 = total_order(a.into(), b.into()) as i32;
        "compareTo"(a: Decimal, b: Decimal) -> i32 = a.compare(b) as i32;
        "booleanValue"(value: bool) -> bool = value;

        fails "to the power"(base: i32, exponent: i32) -> i64 = int_power(base, exponent)?;
        fails "to the power"(base: i64, exponent: i64) -> i64 = integer_power(base, exponent)?;
        fails "to the power"(base: i64, exponent: Decimal) -> i64 =
            match exponent.rounded(0, Rounding::Unnecessary) {
                Ok(whole) => integer_power(base, narrow(whole.into(), "long")?)?,
                Err(_) => narrow(power(base as f64, exponent.to_double()).into(), "long")?,
            };
        "to the power"(base: f64, exponent: f64) -> f64 = power(base, exponent);
        fails "to the power"(base: Decimal, exponent: i32) -> Decimal =
            decimal_power(base, exponent)?;

        "scale"(n: Decimal) -> i32 = n.scale();
        "precision"(n: Decimal) -> i32 = n.precision();
        "signum"(n: Decimal) -> i32 = n.mantissa().signum() as i32;
        "negate"(n: Decimal) -> Decimal = n.negated();
        "min"(a: Decimal, b: Decimal) -> Decimal = if a.compare(b).is_le() { a } else { b };
        "max"(a: Decimal, b: Decimal) -> Decimal = if a.compare(b).is_ge() { a } else { b };
        "stripTrailingZeros"(n: Decimal) -> Decimal = n.without_trailing_zeros();
        "toPlainString"(n: Decimal) -> &str = cx.text(|out| write!(out, "{n}"))?;
        fails "pow"(base: Decimal, exponent: i32) -> Decimal = decimal_power(base, exponent)?;
        fails "divide"(a: Decimal, b: Decimal) -> Decimal = a.divided_exactly(b)?;
        fails "divide"(a: Decimal, b: Decimal, how: Rounding) -> Decimal =
            a.divided_to(b, a.scale(), how)?;
        fails "divide"(a: Decimal, b: Decimal, scale: i32, how: Rounding) -> Decimal =
            a.divided_to(b, scale, how)?;
        fails "setScale"(n: Decimal, scale: i32) -> Decimal =
            n.rounded(scale, Rounding::Unnecessary)?;
        fails "setScale"(n: Decimal, scale: i32, how: Rounding) -> Decimal = n.rounded(scale, how)?;
        fails "movePointLeft"(n: Decimal, places: i32) -> Decimal = move_point_left(n, places)?;
        fails "movePointRight"(n: Decimal, places: i32) -> Decimal =
            move_point_left(n, places.saturating_neg())?;
        fails "intValueExact"(n: Decimal) -> i32 =
            narrow(n.rounded(0, Rounding::Unnecessary)?.into(), "int")?;
        fails "longValueExact"(n: Decimal) -> i64 =
            narrow(n.rounded(0, Rounding::Unnecessary)?.into(), "long")?;

        "#NUMERIC.min"(a: Option<Number>, b: Option<Number>) -> Option<Number> =
            extreme(a, b, Ordering::Less);
        "#NUMERIC.max"(a: Option<Number>, b: Option<Number>) -> Option<Number> =
            extreme(a, b, Ordering::Greater);
        fails "#NUMERIC.negate"(n: Number) -> Number = negate(n)?;
        "#NUMERIC.pow"(base: f64, exponent: f64) -> f64 = power(base, exponent);
        "#NUMERIC.floor"(n: f64) -> f64 = n.floor();
        "#NUMERIC.ceil"(n: f64) -> f64 = n.ceil();
        fails "#NUMERIC.round"(n: f64) -> f64 = round(n)? as f64;
        fails "#COLLECTION.sum"(list: List<i32>) -> i64 = sum(list.0, 0i64)?;
        fails "#COLLECTION.sum"(list: List<i64>) -> i64 = sum(list.0, 0i64)?;
        "#COLLECTION.sum"(list: List<f64>) -> f64 = sum(list.0, 0.0)?;
        fails "#COLLECTION.sum"(list: List<Decimal>) -> Decimal = sum(list.0, Decimal::from(0))?;

        "java.lang.Integer.MIN_VALUE"() -> i32 = i32::MIN;
        "java.lang.Integer.MAX_VALUE"() -> i32 = i32::MAX;
        "java.lang.Long.MIN_VALUE"() -> i64 = i64::MIN;
        "java.lang.Long.MAX_VALUE"() -> i64 = i64::MAX;
        "java.lang.Double.MAX_VALUE"() -> f64 = f64::MAX;
        "java.lang.Double.NaN"() -> f64 = f64::NAN;
        "java.lang.Double.POSITIVE_INFINITY"() -> f64 = f64::INFINITY;
        "java.lang.Double.NEGATIVE_INFINITY"() -> f64 = f64::NEG_INFINITY;
        fails "java.lang.Integer.parseInt"(text: &str) -> i32 = parse(text, "an int")?;
        fails "java.lang.Long.parseLong"(text: &str) -> i64 = parse(text, "a long")?;
        "java.math.BigDecimal.ZERO"() -> Decimal = 0.into();
        "java.math.BigDecimal.ONE"() -> Decimal = 1.into();
        "java.math.BigDecimal.TEN"() -> Decimal = 10.into();
        "java.math.BigDecimal.valueOf"(n: i64) -> Decimal = n.into();
        fails "java.math.BigDecimal.valueOf"(n: f64) -> Decimal = Decimal::from_double(n)?;
        "java.lang.Math.min"(a: Number, b: Number) -> Number =
            extreme(Some(a), Some(b), Ordering::Less).unwrap_or(a);
        "java.lang.Math.max"(a: Number, b: Number) -> Number =
            extreme(Some(a), Some(b), Ordering::Greater).unwrap_or(a);
        "java.lang.Math.floor"(n: f64) -> f64 = n.floor();
        "java.lang.Math.ceil"(n: f64) -> f64 = n.ceil();
        "java.lang.Math.sqrt"(n: f64) -> f64 = n.sqrt();
        "java.lang.Math.pow"(base: f64, exponent: f64) -> f64 = power(base, exponent);
        fails "java.lang.Math.round"(n: f64) -> i64 = round(n)?;
    };
    let (number, decimal) = (Number::shape, Decimal::shape);
    let magnitudes =
        [("abs", decimal()), ("#NUMERIC.abs", number()), ("java.lang.Math.abs", number())];
    all.extend(magnitudes.map(|(name, it)| Definition::new(name, vec![it.clone()], it, Op::Abs)));
    let operators = [
        (Arithmetic::Add, Some("add"), &["#NUMERIC.plus", "#NUMERIC.sum"][..]),
        (Arithmetic::Subtract, Some("subtract"), &["#NUMERIC.minus"]),
        (Arithmetic::Multiply, Some("multiply"), &["#NUMERIC.multiply"]),
        (Arithmetic::Divide, None, &["#NUMERIC.divide"]),
        (Arithmetic::Remainder, Some("remainder"), &["#NUMERIC.remainder"]),
    ];
    for (operator, method, helpers) in operators {
        let op = || Op::Arithmetic(operator);
        all.extend(
            method.map(|name| Definition::operator::<Decimal, Decimal, Decimal>(name, op())),
        );
        all.extend(
            helpers.iter().map(|name| Definition::operator::<Number, Number, Number>(name, op())),
        );
    }
    all.extend([Kind::Long, Kind::Double, Kind::Decimal].map(|kind| {
        let (operands, add) = (vec![kind.clone().into(); 2], Op::Arithmetic(Arithmetic::Add));
        Definition::new("#NUMERIC.largeSum", operands, kind.into(), add)
    }));
    all.extend(ROUNDINGS.map(|(name, mode)| {
        Definition::constant(
            &format!("java.math.RoundingMode.{name}"),
            Special::Rounding,
            mode as i32,
        )
    }));
    all
}

/// A number cut towards zero, if that fits the integer type called `name`. NaN is 0, as in Java.
pub(super) fn narrow<T: TryFrom<i128>>(number: Value<'_>, name: &str) -> Result<T, Fault> {
    let whole = match number {
        Value::Int(value) => value.into(),
        Value::Long(value) => value.into(),
        Value::Decimal(value) => {
            value.rounded(0, Rounding::Down).map_or(i128::MAX, Decimal::mantissa)
        }
        _ => to_double(number) as i128,
    };
    whole.try_into().map_err(|_| overflow(format_args!("{number} is no {name}")))
}

fn overflow(what: std::fmt::Arguments<'_>) -> Fault {
    Fault::new(FaultKind::Overflow, format!("integer overflow: {what}"))
}

pub(super) fn to_double(number: Value<'_>) -> f64 {
    match number {
        Value::Int(value) => value.into(),
        Value::Long(value) => value as f64,
        Value::Decimal(value) => value.to_double(),
        _ => f64::from_value(number),
    }
}

pub(super) fn to_float(number: Value<'_>) -> f32 {
    match number {
        Value::Long(value) => value as f32,
        _ => to_double(number) as f32,
    }
}

/// Orders as Java's `compareTo` does, where `-0.0 < 0.0` and NaN is greatest. Null is least.
pub(super) fn total_order(a: Value<'_>, b: Value<'_>) -> Ordering {
    match (a, b) {
        (Value::Double(_), Value::Double(_)) => a.order_key(0).cmp(&b.order_key(0)),
        _ => a.compare(b).unwrap_or(Ordering::Equal),
    }
}

/// The one that lies further towards `side`. A null is skipped, and NaN wins.
fn extreme<'a>(a: Option<Number<'a>>, b: Option<Number<'a>>, side: Ordering) -> Option<Number<'a>> {
    let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
    let is_nan = |n: Number<'_>| matches!(n.0, Value::Double(value) if value.is_nan());
    Some(if is_nan(b) || (!is_nan(a) && total_order(b.0, a.0) == side) { b } else { a })
}

fn negate(n: Number<'_>) -> Result<Number<'_>, Fault> {
    Ok(Number(match n.0 {
        Value::Int(_) => Arithmetic::Subtract.apply(Value::Int(0), n.0)?,
        Value::Long(_) => Arithmetic::Subtract.apply(Value::Long(0), n.0)?,
        Value::Decimal(value) => value.negated().into(),
        _ => (-to_double(n.0)).into(),
    }))
}

/// The nearest whole number, and the greater one in a tie.
fn round(n: f64) -> Result<i64, Fault> {
    narrow((n.floor() + f64::from(n - n.floor() >= 0.5)).into(), "long")
}

fn sum<'a, T: Native<'a> + Into<Value<'a>>>(items: &[Value<'a>], zero: T) -> Result<T, Fault> {
    let widened = |item| if let Value::Int(int) = item { Value::Long(int.into()) } else { item };
    items
        .iter()
        .try_fold(zero.into(), |sum, &item| Arithmetic::Add.apply(sum, widened(item)))
        .map(T::from_value)
}

pub(super) fn parse<T: std::str::FromStr>(text: &str, name: &str) -> Result<T, Fault> {
    text.parse().map_err(|_| Fault::argument(format!("`{text}` is not {name}")))
}

/// Java's `Math.pow`, which unlike C's has no answer for 1 to an infinite or undefined power.
fn power(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { base.powf(exponent) }
}

/// The exact power, cut towards zero.
fn integer_power(base: i64, exponent: i64) -> Result<i64, Fault> {
    match (base, exponent) {
        (-1 | 1, _) => Some(if exponent % 2 == 0 { 1 } else { base }),
        (0, ..=-1) => None,
        (_, ..=-1) | (0, 1..) => Some(0),
        _ => u32::try_from(exponent).ok().and_then(|exponent| base.checked_pow(exponent)),
    }
    .ok_or_else(|| overflow(format_args!("{base} ^ {exponent} is no long")))
}

/// SpEL widens a power that is too large for an int, but not one that is too small.
fn int_power(base: i32, exponent: i32) -> Result<i64, Fault> {
    let exact = Some(integer_power(base.into(), exponent.into())?);
    exact
        .filter(|&exact| exact >= i32::MIN.into())
        .ok_or_else(|| overflow(format_args!("{base} ^ {exponent} is no int")))
}

fn decimal_power(base: Decimal, exponent: i32) -> Result<Decimal, Fault> {
    if !(0..=999_999_999).contains(&exponent) {
        let message = format!("a decimal cannot be raised to the power {exponent}");
        return Err(Fault::new(FaultKind::Arithmetic, message));
    }
    (0..i32::BITS - exponent.leading_zeros()).rev().try_fold(Decimal::from(1), |result, bit| {
        let square = result.times(result)?;
        if exponent >> bit & 1 == 1 { square.times(base) } else { Ok(square) }
    })
}

fn move_point_left(n: Decimal, places: i32) -> Result<Decimal, Fault> {
    let moved = Decimal::new(n.mantissa(), n.scale() + places.clamp(-1000, 1000))?;
    if moved.scale() < 0 && places != 0 {
        moved.rounded(0, Rounding::Unnecessary)
    } else {
        Ok(moved)
    }
}
