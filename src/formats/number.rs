//! Numbers as people and spreadsheets write them. Nothing is rounded or guessed.

use rowmatch_ir::{Decimal, Kind, Value};

use super::Notation;
use super::text::{not_a, quoted};

/// Reads a number of `kind` in any spelling that has one meaning under `notation`.
pub fn read(text: &str, kind: &Kind, notation: &Notation) -> Result<Value<'static>, String> {
    if *kind == Kind::Double
        && let Some(value) = not_finite(text)
    {
        return Ok(Value::Double(value));
    }
    let text = notation.codes.get(text).map_or(text, String::as_str);
    let (digits, percent) = match text.strip_suffix('%') {
        Some(digits) => (digits.trim_end(), true),
        None => (text, false),
    };
    let digits = digits.replace('\u{2212}', "-");
    let plain = ungrouped(&digits, notation.decimal.unwrap_or('.'));
    if notation.decimal.is_none() && has_other_reading(&digits, plain.as_deref(), kind, notation) {
        let (point, comma) = (notation.spell("decimal", "."), notation.spell("decimal", ","));
        return Err(format!("{} needs its decimal mark named: {comma} or {point}", quoted(text)));
    }
    let plain = plain.filter(|plain| is_plain(plain) && !(percent && kind.is_integer()));
    let plain = plain.ok_or_else(|| not_a(text, kind))?;
    exact(&if percent { plain + "e-2" } else { plain }, kind)
}

/// The double that has this name, if it is not finite.
pub fn not_finite(name: &str) -> Option<f64> {
    let is_word = name.bytes().all(|byte| !byte.is_ascii_digit());
    name.parse().ok().filter(|_| is_word)
}

/// Reads a number as JSON spells it, if `kind` can hold it.
pub fn exact(plain: &str, kind: &Kind) -> Result<Value<'static>, String> {
    let out_of_range = || format!("{} is out of the range of {kind}", quoted(plain));
    if *kind == Kind::Double {
        let value: f64 = plain.parse().map_err(|_| not_a(plain, kind))?;
        let mut mantissa = plain.bytes().take_while(|byte| !matches!(byte, b'e' | b'E'));
        let vanished = value == 0.0 && mantissa.any(|byte| matches!(byte, b'1'..=b'9'));
        return if value.is_finite() && !vanished { Ok(value.into()) } else { Err(out_of_range()) };
    }
    let decimal: Decimal = plain.parse().map_err(|_| match is_plain(plain) {
        true => out_of_range(),
        false => not_a(plain, kind),
    })?;
    if *kind == Kind::Decimal {
        return Ok(decimal.into());
    }
    let unit = 10i128.saturating_pow(decimal.scale().unsigned_abs());
    let whole = match decimal.scale() {
        ..=0 => decimal.mantissa().saturating_mul(unit),
        _ if decimal.mantissa() % unit == 0 => decimal.mantissa() / unit,
        _ => return Err(format!("{} is not a whole number", quoted(plain))),
    };
    match kind {
        Kind::Int => whole.try_into().map(Value::Int),
        _ => whole.try_into().map(Value::Long),
    }
    .map_err(|_| out_of_range())
}

/// The long that a double without a fraction is, unless it could stand for several.
///
/// Data frames turn a column of longs into doubles as soon as one is missing.
pub fn exact_long(whole: f64) -> Result<i64, String> {
    match whole.abs() < (1u64 << f64::MANTISSA_DIGITS) as f64 {
        true => Ok(whole as i64),
        false => Err(format!("the double {whole} is too large to stand for one long")),
    }
}

/// Whether text with a sign, digits, a point and an exponent is a number.
fn is_plain(text: &str) -> bool {
    text.parse::<f64>().is_ok() && not_finite(text).is_none()
}

/// Whether a reader who takes the comma for the decimal mark would see another number.
fn has_other_reading(
    text: &str,
    with_point: Option<&str>,
    kind: &Kind,
    notation: &Notation,
) -> bool {
    let with_comma = ungrouped(text, ',').filter(|plain| is_plain(plain));
    // `1.250` is an everyday double, but in a column of whole numbers `1.000` may be a thousand.
    let is_doubtful = text.contains(',') || kind.is_integer() || notation.point_may_group;
    is_doubtful && with_comma.is_some_and(|plain| Some(plain.as_str()) != with_point)
}

/// The text with a point for `mark` and no marks between thousands, if those are well placed.
fn ungrouped(text: &str, mark: char) -> Option<String> {
    let is_grouping = |c: char| c != mark && ".,' \u{a0}\u{202f}".contains(c);
    let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
    let mut groups = whole.split(is_grouping);
    let first = groups.next()?.trim_start_matches(['+', '-']);
    let well_placed = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit()));
    (well_placed || !whole.contains(is_grouping))
        .then(|| whole.replace(is_grouping, "") + &fraction.replacen(mark, ".", 1))
}
