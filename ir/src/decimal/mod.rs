//! Exact decimals: an integer of up to 38 digits and a scale.

mod rounding;
mod serde;
mod significant;

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use arrayvec::ArrayString;
use ethnum::I256;
pub use rounding::Rounding;

use crate::{Fault, FaultKind};

pub(crate) const MAX_DIGITS: i32 = 38;
/// How far after the point the last digit may be, which is further than that of any double.
pub(crate) const MAX_SCALE: i32 = 400;
/// Fraction digits that a quotient keeps.
const QUOTIENT_SCALE: i32 = 18;

/// The number `mantissa / 10^scale`. `==` also compares the scale; [`Decimal::compare`] does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// Packed so that it fits a `Value` beside the tag.
#[repr(C, packed(2))]
pub struct Decimal {
    scale: i16,
    mantissa: i128,
}

impl Decimal {
    /// `mantissa / 10^scale`, or an overflow if it needs over 38 digits or a scale outside -38..=400.
    pub fn new(mantissa: i128, scale: i32) -> Result<Decimal, Fault> {
        Decimal::fit(mantissa.into(), scale)
    }

    /// The digits, without the decimal point.
    #[inline]
    pub fn mantissa(self) -> i128 {
        self.mantissa
    }

    /// How many digits follow the decimal point.
    #[inline]
    pub fn scale(self) -> i32 {
        self.scale.into()
    }

    /// The decimal that a double prints as, so that `0.1` is exactly one tenth.
    pub fn from_double(value: f64) -> Result<Decimal, Fault> {
        if !value.is_finite() {
            return Err(Fault::new(FaultKind::Arithmetic, format!("{value} is not a decimal")));
        }
        real_text(value).parse()
    }

    /// The same far more quickly, for a double below a billion with up to six places.
    #[inline]
    #[doc(hidden)]
    pub fn from_short_double(value: f64) -> Option<Decimal> {
        // No two numbers of 15 digits have the same double, so the first that fits is the shortest.
        let fitting = |(scale, power): (i16, f64)| {
            let mantissa = (value * power + 0.5f64.copysign(value)) as i64;
            (mantissa as f64 / power == value)
                .then_some(Decimal { scale, mantissa: mantissa.into() })
        };
        (value.abs() < 1e9).then(|| (1..).zip([1e1, 1e2, 1e3, 1e4, 1e5, 1e6]).find_map(fitting))?
    }

    /// Reads just a minus sign, up to 18 digits and a point, far more quickly than `parse` can.
    #[inline]
    #[doc(hidden)]
    pub fn from_short(text: &str) -> Option<Decimal> {
        let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
        let point = unsigned.iter().position(|&byte| byte == b'.');
        let (whole, fraction) =
            point.map_or((unsigned, &[][..]), |at| (&unsigned[..at], &unsigned[at + 1..]));
        (1..=18).contains(&(whole.len() + fraction.len())).then_some(())?;
        let append =
            |sum: i64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0'));
        let magnitude = whole.iter().chain(fraction).try_fold(0, append)?;
        let mantissa = if text.starts_with('-') { -magnitude } else { magnitude };
        Some(Decimal { scale: fraction.len() as i16, mantissa: mantissa.into() })
    }

    /// The nearest double.
    pub fn to_double(self) -> f64 {
        // One division is correctly rounded if a double holds both of its operands exactly.
        if let (0..=0x1F_FFFF_FFFF_FFFF, 0..=18) = (self.mantissa().unsigned_abs(), self.scale()) {
            return self.mantissa() as i64 as f64 / 10i64.pow(self.scale() as u32) as f64;
        }
        let text = short_text(format_args!("{}e{}", self.mantissa(), -self.scale()));
        text.parse().expect("digits and an exponent are a double")
    }

    /// Orders by value alone.
    pub fn compare(self, other: Decimal) -> Ordering {
        if self.scale() == other.scale() {
            return self.mantissa().cmp(&other.mantissa());
        }
        let (a, b, _) = self.aligned(other);
        a.cmp(&b)
    }

    /// The exact sum.
    pub fn plus(self, other: Decimal) -> Result<Decimal, Fault> {
        let (a, b, scale) = self.aligned(other);
        Decimal::fit(a.saturating_add(b), scale)
    }

    /// The exact difference.
    pub fn minus(self, other: Decimal) -> Result<Decimal, Fault> {
        self.plus(other.negated())
    }

    /// The exact product.
    pub fn times(self, other: Decimal) -> Result<Decimal, Fault> {
        let product = I256::from(self.mantissa()) * I256::from(other.mantissa());
        Decimal::fit(product, self.scale() + other.scale())
    }

    /// The quotient, rounded half to even to 18 fraction digits, or to as many as fit.
    pub fn divided_by(self, other: Decimal) -> Result<Decimal, Fault> {
        let (quotient, scale) = self.longest_quotient(other, QUOTIENT_SCALE, Rounding::HalfEven)?;
        Decimal::trimmed(quotient, scale, self.scale().max(other.scale()).max(0))
    }

    /// The quotient, or a fault if its digits do not end.
    pub fn divided_exactly(self, other: Decimal) -> Result<Decimal, Fault> {
        let (quotient, scale) = self.longest_quotient(other, MAX_DIGITS, Rounding::Unnecessary)?;
        Decimal::trimmed(quotient, scale, self.scale() - other.scale())
    }

    /// The quotient with exactly `scale` fraction digits.
    pub fn divided_to(self, other: Decimal, scale: i32, how: Rounding) -> Result<Decimal, Fault> {
        if scale.unsigned_abs() > MAX_DIGITS as u32 {
            return Err(overflow());
        }
        let result = Decimal::fit(self.quotient(other, scale, how)?, scale)?;
        if result.scale() == scale { Ok(result) } else { Err(overflow()) }
    }

    /// This value with exactly `scale` fraction digits.
    pub fn rounded(self, scale: i32, how: Rounding) -> Result<Decimal, Fault> {
        self.divided_to(1.into(), scale, how)
    }

    /// This value with as few digits as it can have.
    pub fn without_trailing_zeros(self) -> Decimal {
        if i64::try_from(self.mantissa()).is_ok_and(|digits| digits % 10 != 0) {
            return self;
        }
        let least_scale = if self.mantissa() == 0 { 0 } else { -MAX_DIGITS };
        let trimmed =
            Decimal::trimmed(self.mantissa().into(), self.scale().max(least_scale), least_scale);
        trimmed.expect("fewer digits fit")
    }

    /// How many digits the mantissa has.
    pub fn precision(self) -> i32 {
        self.mantissa().unsigned_abs().checked_ilog10().map_or(1, |log| log as i32 + 1)
    }

    /// The exact remainder, with the sign of `self`.
    pub fn remainder(self, other: Decimal) -> Result<Decimal, Fault> {
        if other.mantissa() == 0 {
            return Err(Fault::division_by_zero());
        }
        let (a, b, scale) = self.aligned(other);
        if a.abs() == I256::MAX {
            return Err(overflow());
        }
        // As in Java, each zero that ends the whole quotient spares the result a fraction digit.
        let ends_in_zeros = |zeros: &i32| a / b % scaled(1, *zeros) == 0;
        let spared = (1..=scale - self.scale()).take_while(ends_in_zeros).count() as i32;
        Decimal::trimmed(a % b, scale, scale - spared)
    }

    /// The same digits with the other sign.
    pub fn negated(self) -> Decimal {
        Decimal { scale: self.scale, mantissa: -self.mantissa() }
    }

    /// `self * 10^scale` rounded down and clamped to an `i128`, and whether nothing was cut off.
    pub(crate) fn floor_at_scale(self, scale: i32) -> (i128, bool) {
        let shift = scale - self.scale();
        if shift < 0 {
            let (mantissa, unit) = (I256::from(self.mantissa()), scaled(1, -shift));
            return (mantissa.div_euclid(unit).as_i128(), mantissa % unit == 0);
        }
        let unit = 10i128.checked_pow(shift as u32).unwrap_or(i128::MAX);
        (self.mantissa().saturating_mul(unit), true)
    }

    /// The digits and scale of the quotient: `most` fraction digits, or as many as fit.
    fn longest_quotient(
        self,
        other: Decimal,
        most: i32,
        how: Rounding,
    ) -> Result<(I256, i32), Fault> {
        let whole = self.quotient(other, 0, Rounding::Down)?.unsigned_abs();
        let digits = u128::try_from(whole)
            .map(|whole| whole.checked_ilog10().map_or(0, |log| log as i32 + 1));
        let scale = (MAX_DIGITS - digits.unwrap_or(MAX_DIGITS)).clamp(0, most);
        Ok((self.quotient(other, scale, how)?, scale))
    }

    /// `self / other * 10^scale`, rounded to a whole number.
    fn quotient(self, other: Decimal, scale: i32, how: Rounding) -> Result<I256, Fault> {
        if other.mantissa() == 0 {
            return Err(Fault::division_by_zero());
        }
        let mut shift = scale + other.scale() - self.scale();
        let divisor = scaled(other.mantissa().abs(), (-shift).max(0));
        let (mut quotient, mut rest) = I256::from(self.mantissa().abs()).div_rem(divisor);
        // Long division, so that only a result that is too large overflows.
        while shift > 0 {
            let unit = scaled(1, shift.min(MAX_DIGITS));
            let digits;
            (digits, rest) = (rest * unit).div_rem(divisor);
            quotient = quotient
                .checked_mul(unit)
                .and_then(|q| q.checked_add(digits))
                .ok_or_else(overflow)?;
            shift -= MAX_DIGITS;
        }
        let negative = (self.mantissa() < 0) != (other.mantissa() < 0);
        if rest != 0
            && how.moves_away_from_zero(negative, quotient & 1 == 1, rest.cmp(&(divisor - rest)))?
        {
            quotient = quotient.saturating_add(I256::ONE);
        }
        Ok(if negative { -quotient } else { quotient })
    }

    /// Drops trailing zeros until the scale is `least_scale`.
    fn trimmed(mut mantissa: I256, mut scale: i32, least_scale: i32) -> Result<Decimal, Fault> {
        for digits in [16, 4, 1] {
            let unit = scaled(1, digits);
            while scale - digits >= least_scale && mantissa % unit == 0 {
                (mantissa, scale) = (mantissa / unit, scale - digits);
            }
        }
        Decimal::fit(mantissa, scale)
    }

    fn aligned(self, other: Decimal) -> (I256, I256, i32) {
        let scale = self.scale().max(other.scale());
        let at_scale = |value: Decimal| scaled(value.mantissa(), scale - value.scale());
        (at_scale(self), at_scale(other), scale)
    }

    /// Keeps the scale if it can, and otherwise moves zeros into or out of the mantissa.
    fn fit(mut mantissa: I256, mut scale: i32) -> Result<Decimal, Fault> {
        let limit = I256::from(10i128.pow(MAX_DIGITS as u32)).as_u256();
        if mantissa == 0 {
            scale = scale.clamp(-MAX_DIGITS, MAX_DIGITS);
        }
        while (mantissa.unsigned_abs() >= limit || scale > MAX_DIGITS) && mantissa % 10 == 0 {
            (mantissa, scale) = (mantissa / 10, scale - 1);
        }
        while scale < -MAX_DIGITS && mantissa.unsigned_abs() < limit {
            (mantissa, scale) = (mantissa * 10, scale + 1);
        }
        if mantissa.unsigned_abs() >= limit || !(-MAX_DIGITS..=MAX_SCALE).contains(&scale) {
            return Err(overflow());
        }
        Ok(Decimal { scale: scale as i16, mantissa: mantissa.as_i128() })
    }
}

/// Every power of ten that an `I256` holds.
static POWERS_OF_TEN: [I256; 77] = {
    let (mut powers, mut at) = ([I256::ONE; 77], 1);
    while at < powers.len() {
        let (high, low) = powers[at - 1].into_words();
        let low = low as u128;
        let carry = ((low >> 64) * 10 + ((low as u64 as u128 * 10) >> 64)) >> 64;
        powers[at] = I256::from_words(high * 10 + carry as i128, low.wrapping_mul(10) as i128);
        at += 1;
    }
    powers
};

/// `mantissa * 10^digits`, or ±`I256::MAX` if that is larger.
#[inline]
fn scaled(mantissa: i128, digits: i32) -> I256 {
    let unit = POWERS_OF_TEN.get(digits as usize).copied().unwrap_or(I256::MAX);
    match mantissa {
        1 => unit,
        // This product always fits, and a checked one would take a division.
        _ if unit.leading_zeros() + mantissa.unsigned_abs().leading_zeros() > 128 => {
            unit * mantissa
        }
        _ => unit.saturating_mul(mantissa.into()).max(-I256::MAX),
    }
}

/// How many digits a positive number has.
fn length(number: I256) -> i32 {
    // 1233 / 4096 is just below the logarithm of 2.
    let least = ((I256::BITS - number.leading_zeros()) * 1233) >> 12;
    least as i32 + i32::from(number >= POWERS_OF_TEN[least as usize])
}

/// The text of a number, on the stack.
pub(crate) fn short_text(number: fmt::Arguments<'_>) -> ArrayString<80> {
    number.try_into().expect("no number has 80 characters")
}

/// A float or double as Java writes it, which also decides the scale of its decimal.
pub(crate) fn real_text(
    real: impl Copy + Into<f64> + fmt::LowerExp + fmt::Debug,
) -> ArrayString<80> {
    let value: f64 = real.into();
    if value.is_infinite() {
        return short_text(format_args!("{}Infinity", if value < 0.0 { "-" } else { "" }));
    }
    if value == 0.0 || value.is_nan() || (1e-3..1e7).contains(&value.abs()) {
        return short_text(format_args!("{real:?}"));
    }
    let mut text = short_text(format_args!("{real:e}"));
    if !text.contains('.') {
        text = short_text(format_args!("{real:.1e}"));
    }
    text.make_ascii_uppercase();
    text
}

fn overflow() -> Fault {
    Fault::new(FaultKind::Overflow, "decimal overflow: the exact value needs more than 38 digits")
}

impl From<i64> for Decimal {
    fn from(value: i64) -> Decimal {
        Decimal { scale: 0, mantissa: value.into() }
    }
}

/// Reads a sign, digits, a fraction and an exponent, and never rounds.
impl FromStr for Decimal {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Decimal, Fault> {
        if let Some(short) = Decimal::from_short(text) {
            return Ok(short);
        }
        let invalid = || Fault::new(FaultKind::Argument, format!("`{text}` is not a decimal"));
        let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let exponent: i16 = exponent.parse().map_err(|_| invalid())?;
        let unsigned = number.strip_prefix(['+', '-']).unwrap_or(number);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let mut digits = whole.bytes().chain(fraction.bytes());
        if whole.len() + fraction.len() == 0 || !digits.clone().all(|byte| byte.is_ascii_digit()) {
            return Err(invalid());
        }
        let append = |sum: I256, digit: u8| {
            sum.checked_mul(I256::new(10))?.checked_add(I256::from(digit - b'0'))
        };
        let magnitude = digits.try_fold(I256::ZERO, append).ok_or_else(overflow)?;
        let places = i16::try_from(fraction.len()).map_err(|_| overflow())?;
        let mantissa = if number.starts_with('-') { -magnitude } else { magnitude };
        Decimal::fit(mantissa, i32::from(places) - i32::from(exponent))
    }
}

/// Writes plain digits, without an exponent.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.mantissa() < 0 { "-" } else { "" };
        let places = self.scale().max(0) as usize;
        let zeros = if self.mantissa() == 0 { 0 } else { (-self.scale()).max(0) as usize };
        let digits = short_text(format_args!("{}{:0<zeros$}", self.mantissa().unsigned_abs(), ""));
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
        write!(f, "{sign}{whole:0>1}{}{fraction:0>places$}", if places > 0 { "." } else { "" })
    }
}

#[cfg(test)]
mod tests;
