//! `String.format`, as Java does it in the root locale.

mod digits;
mod specifier;

use digits::Digits;
use specifier::{Argument, Specifier};

use super::{Definition, display, text};
use crate::context::Text;
use crate::{Context, Decimal, Fault, Kind, Value};

/// The digits after the point, unless a placeholder says otherwise.
const USUAL_PRECISION: usize = 6;

pub(super) fn definitions() -> Vec<Definition> {
    define! { cx;
        // The arguments are the fields of a record. Each is a scalar, except that a float is a
        // record of its text and its value, since it prints with fewer digits than a double.
        fails "fill format"(format: &str, arguments: Value) -> &str = match arguments {
            Value::Record(arguments) => cx.text(|out| fill(cx, out, format, arguments))?,
            _ => unreachable!("ill-typed IR: {arguments:?} is no record"),
        };
    }
}

fn fill<'a>(
    context: &'a Context,
    out: &mut Text<'a>,
    mut format: &str,
    arguments: &[Value<'a>],
) -> Result<(), Fault> {
    let (mut unnumbered, mut last) = (0.., None);
    while let Some(start) = format.find('%') {
        out.push(&format[..start])?;
        let specifier = Specifier::read(&format[start..])?;
        format = &format[start + specifier.text.len()..];
        last = match (specifier.letter, specifier.argument) {
            (letter @ ('%' | 'n'), _) => {
                out.push(if letter == '%' { "%" } else { "\n" })?;
                continue;
            }
            (_, Argument::Next) => unnumbered.next(),
            (_, Argument::At(position)) => Some(position),
            (_, Argument::Same) => last,
        };
        let argument = last.and_then(|at| arguments.get(at));
        let argument = *argument
            .ok_or_else(|| specifier.fault("has no argument; pass one for each placeholder"))?;
        context.has_room(specifier.width + specifier.precision.unwrap_or(0))?;
        let mut piece = piece(context, &specifier, argument)?;
        if specifier.letter.is_ascii_uppercase() {
            piece = text::upper_case(context, piece)?;
        }
        let padding = specifier.width.saturating_sub(text::length(piece) as usize);
        let before = if specifier.has('-') { 0 } else { padding };
        out.repeat(' ', before)?;
        out.push(piece)?;
        out.repeat(' ', padding - before)?;
    }
    out.push(format)
}

/// What a placeholder stands for, in lower case and without the spaces around it.
fn piece<'a>(
    context: &'a Context,
    specifier: &Specifier<'_>,
    argument: Value<'a>,
) -> Result<&'a str, Fault> {
    let (shown, number) = match argument {
        Value::Record(&[text, number]) => (text, number),
        _ => (argument, argument),
    };
    let kind = |value: Value<'_>| value.scalar_kind().unwrap_or(Kind::Nothing);
    let whole = match (specifier.letter.to_ascii_lowercase(), number) {
        ('b', Value::Null | Value::Bool(false)) => "false",
        ('b', _) => "true",
        ('s', _) | (_, Value::Null) => {
            context.text(|out| display::write(out, shown, &kind(shown)))?
        }
        ('d' | 'x' | 'o', Value::Int(n)) => {
            return integer(context, specifier, n.into(), n.cast_unsigned().into());
        }
        ('d' | 'x' | 'o', Value::Long(n)) => return integer(context, specifier, n, n as u64),
        ('f' | 'e', Value::Double(n)) if n.is_nan() => return Ok("NaN"),
        ('f' | 'e', Value::Double(n)) if n.is_infinite() => {
            return signed(context, specifier, n < 0.0, "Infinity", 0);
        }
        ('f' | 'e', Value::Double(n)) => {
            return real(context, specifier, n.is_sign_negative(), Digits::of_double(n));
        }
        ('f' | 'e', Value::Decimal(n)) => {
            return real(context, specifier, n.mantissa() < 0, n.into());
        }
        (letter, _) => {
            let advice = match (letter, kind(number).is_number()) {
                ('f' | 'e', true) => "write `%d`, or add `.doubleValue`",
                (_, true) => "write `%.0f`, or add `.longValue`",
                _ => "`%s` takes any value",
            };
            let problem = format!("cannot take a value of type {}; {advice}", kind(number));
            return Err(specifier.fault(&problem));
        }
    };
    match specifier.precision {
        Some(most) if most < text::length(whole) as usize => text::substring(whole, 0, most as i32),
        _ => Ok(whole),
    }
}

/// `bits` is the number in two's complement, as wide as its type.
fn integer<'a>(
    context: &'a Context,
    specifier: &Specifier<'_>,
    number: i64,
    bits: u64,
) -> Result<&'a str, Fault> {
    let magnitude = context.text(|out| match specifier.letter {
        'd' => Digits::from(Decimal::from(number)).write(out, 0, specifier.has(',')),
        'o' => write!(out, "{bits:o}"),
        _ => write!(out, "{bits:x}"),
    })?;
    signed(context, specifier, specifier.letter == 'd' && number < 0, magnitude, specifier.width)
}

fn real<'a>(
    context: &'a Context,
    specifier: &Specifier<'_>,
    is_negative: bool,
    digits: Digits,
) -> Result<&'a str, Fault> {
    let places = specifier.precision.unwrap_or(USUAL_PRECISION);
    let magnitude = context.text(|out| {
        if specifier.letter == 'f' {
            return digits.write(out, places, specifier.has(','));
        }
        let (leading, exponent) = digits.scientific(places);
        leading.write(out, places, false)?;
        write!(out, "e{exponent:+03}")
    })?;
    signed(context, specifier, is_negative, magnitude, specifier.width)
}

/// A magnitude with its sign, and with zeros between them to fill `width` if the flag says so.
fn signed<'a>(
    context: &'a Context,
    specifier: &Specifier<'_>,
    is_negative: bool,
    magnitude: &str,
    width: usize,
) -> Result<&'a str, Fault> {
    let (before, after) = match is_negative {
        true if specifier.has('(') => ("(", ")"),
        true => ("-", ""),
        false if specifier.has('+') => ("+", ""),
        false if specifier.has(' ') => (" ", ""),
        false => ("", ""),
    };
    let missing = width.saturating_sub(before.len() + magnitude.len() + after.len());
    context.text(|out| {
        out.push(before)?;
        out.repeat('0', if specifier.has('0') { missing } else { 0 })?;
        write!(out, "{magnitude}{after}")
    })
}
