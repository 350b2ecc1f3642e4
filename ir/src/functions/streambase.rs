//! The functions of the StreamBase dialect: other names for shared ones, and those that only it has.

use std::collections::BTreeMap;

use super::native::{List, Number};
use super::{Definition, definitions, number, read_address, text, time};
use crate::decimal::short_text;
use crate::lazy::Lazy;
use crate::{Decimal, Fault, FaultKind, Ip, Op, Rounding, Value};

/// The name in StreamBase, and in SpEL.
const SHARED: [(&str, &str); 27] = [
    ("+", "concat"),
    ("[]", "get"),
    ("abs", "#NUMERIC.abs"),
    ("ceil", "#NUMERIC.ceil"),
    ("concat", "#COLLECTION.concat"),
    ("contains", "contains"),
    ("endswith", "endsWith"),
    ("floor", "#NUMERIC.floor"),
    ("indexof", "indexOf"),
    ("innetwork", "inNetwork"),
    ("isnan", "isNaN"),
    ("join", "#COLLECTION.join"),
    ("lastindexof", "lastIndexOf"),
    ("length", "length"),
    ("lower", "toLowerCase"),
    ("max", "java.lang.Math.max"),
    ("min", "java.lang.Math.min"),
    ("pow", "#NUMERIC.pow"),
    ("regexmatch", "matches"),
    ("regexreplace", "replaceAll"),
    ("regexsplit", "split"),
    ("replace", "replace"),
    ("sqrt", "java.lang.Math.sqrt"),
    ("startswith", "startsWith"),
    ("strlen", "length"),
    ("trim", "trim"),
    ("upper", "toUpperCase"),
];

pub(super) static OWN: Lazy<Vec<Definition>> = Lazy::new(|| {
    let mut all = define! { cx;
        fails "int"(n: Number) -> i32 = whole(n.0, "int")?;
        fails "int"(text: &str) -> i32 = number::parse(text.trim(), "an int")?;
        "int"(value: bool) -> i32 = value.into();
        fails "long"(n: Number) -> i64 = whole(n.0, "long")?;
        fails "long"(text: &str) -> i64 = number::parse(text.trim(), "a long")?;
        "long"(value: bool) -> i64 = value.into();
        "double"(n: Decimal) -> f64 = n.to_double();
        fails "double"(text: &str) -> f64 = number::parse(text.trim(), "a double")?;
        "double"(value: bool) -> f64 = value.into();
        fails "decimal"(text: &str) -> Decimal = text.trim().parse()?;
        "bool"(n: i64) -> bool = n != 0;
        fails "ip"(text: &str) -> Ip = read_address(text)?;
        fails "bool"(text: &str) -> bool = match text.trim() {
            word if word.eq_ignore_ascii_case("true") => true,
            word if word.eq_ignore_ascii_case("false") => false,
            _ => return Err(Fault::argument(format!("`{text}` is not true or false"))),
        };

        "round"(n: i64) -> i64 = n;
        fails "round"(n: f64) -> i64 = whole(n.round().into(), "long")?;
        fails "round"(n: Decimal) -> i64 = whole(n.rounded(0, Rounding::HalfUp)?.into(), "long")?;
        "round"(n: f64, digits: i32) -> f64 = round_to(n, digits);
        "exp"(n: f64) -> f64 = n.exp();
        "ln"(n: f64) -> f64 = n.ln();
        "log10"(n: f64) -> f64 = n.log10();
        "sin"(n: f64) -> f64 = n.sin();
        "cos"(n: f64) -> f64 = n.cos();
        "tan"(n: f64) -> f64 = n.tan();
        "asin"(n: f64) -> f64 = n.asin();
        "acos"(n: f64) -> f64 = n.acos();
        "atan"(n: f64) -> f64 = n.atan();
        "atan2"(y: f64, x: f64) -> f64 = y.atan2(x);

        fails "substr"(text: &str, start: i32) -> &str = substr(text, start, i32::MAX)?;
        fails "substr"(text: &str, start: i32, length: i32) -> &str = substr(text, start, length)?;
        "append"(list: List, item: Value) -> List = List::collect(cx, list.iter().chain([item]))?;
        "prepend"(list: List, item: Value) -> List = List::collect(cx, [item].into_iter().chain(list.iter()))?;
    };
    all.push(Definition::operator::<Decimal, i32, Decimal>("round", Op::Round(Rounding::HalfUp)));
    all.extend(time::timestamps::definitions());
    all
});

static BY_NAME: Lazy<BTreeMap<&str, Vec<&Definition>>> = Lazy::new(|| {
    let shared = SHARED.iter().flat_map(|&(name, spel)| {
        definitions().iter().filter(move |known| known.spel == spel).map(move |known| (name, known))
    });
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for (name, definition) in shared.chain(OWN.iter().map(|own| (&*own.spel, own))) {
        by_name.entry(name).or_default().push(definition);
    }
    by_name
});

/// The overloads of a StreamBase function, or of an operator on anything but numbers.
pub fn streambase_overloads(name: &str) -> &'static [&'static Definition] {
    BY_NAME.get(name).map_or(&[], Vec::as_slice)
}

/// The names of the StreamBase functions.
pub fn streambase_names() -> impl Iterator<Item = &'static str> {
    BY_NAME.keys().copied().filter(|name| name.starts_with(char::is_alphabetic))
}

/// A number cut towards zero.
fn whole<T: TryFrom<i128>>(n: Value<'_>, name: &str) -> Result<T, Fault> {
    match n {
        Value::Double(n) if n.is_nan() => Err(Fault::argument(format!("NaN is no {name}"))),
        _ => number::narrow(n, name),
    }
}

/// Rounds the digits that the number is written with, so that 1.005 becomes 1.01.
fn round_to(n: f64, digits: i32) -> f64 {
    let written = short_text(format_args!("{n:e}"));
    let parts = written.split_once('e').and_then(|(mantissa, exponent)| {
        Some((mantissa.parse::<Decimal>().ok()?, exponent.parse::<i32>().ok()?))
    });
    let rounded = parts.and_then(|(mantissa, exponent)| {
        let places = digits.saturating_add(exponent).clamp(-2, 20);
        let mantissa = mantissa.rounded(places, Rounding::HalfUp).ok()?;
        short_text(format_args!("{mantissa}e{exponent}")).parse().ok()
    });
    rounded.unwrap_or(n)
}

/// What lies past the end of the text is left out.
fn substr(text: &str, start: i32, length: i32) -> Result<&str, Fault> {
    if start < 0 || length < 0 {
        let (what, value) = if start < 0 { ("start", start) } else { ("length", length) };
        return Err(Fault::new(FaultKind::Index, format!("the {what} is negative: {value}")));
    }
    let end = text::length(text);
    text::substring(text, start.min(end), start.saturating_add(length).min(end))
}
