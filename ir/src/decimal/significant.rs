//! Calculations that keep 34 significant digits, as IEEE 754's decimal128 does.
//!
//! Powers, roots and logarithms work with four digits more, and round at the end.

use ethnum::I256;

use super::{Decimal, MAX_DIGITS, Rounding, length, overflow, scaled};
use crate::{Arithmetic, Fault, FaultKind};

/// The significant digits of a decimal128.
const DIGITS: i32 = 34;

impl Decimal {
    /// The result of `op`, rounded half to even if it has more than 34 significant digits.
    #[doc(hidden)]
    pub fn calculate(self, op: Arithmetic, other: Decimal) -> Result<Decimal, Fault> {
        match op {
            Arithmetic::Add => self.sum(other, DIGITS),
            Arithmetic::Subtract => self.sum(other.negated(), DIGITS),
            Arithmetic::Multiply => self.product(other, DIGITS),
            Arithmetic::Divide => self.ratio(other, DIGITS),
            Arithmetic::Remainder => self.remainder(other),
        }
    }

    pub(crate) fn power(self, exponent: Decimal) -> Result<Decimal, Fault> {
        let whole = exponent.rounded(0, Rounding::Unnecessary).map(Decimal::mantissa);
        match whole.ok().and_then(|whole| i32::try_from(whole).ok()) {
            Some(whole) => self.whole_power(whole)?.shortened(),
            None if self.mantissa() == 0 && exponent.mantissa() > 0 => Ok(self),
            None if self.mantissa() <= 0 => Err(undefined(format!("{self} ** {exponent}"))),
            None => {
                self.logarithm()?.product(exponent, MAX_DIGITS)?.exponential()?.trimmed_digits()
            }
        }
    }

    pub(crate) fn square_root(self) -> Result<Decimal, Fault> {
        match self.mantissa() {
            ..0 => Err(undefined(format!("the square root of {self}"))),
            0 => Ok(0.into()),
            _ => {
                // Each of Newton's steps doubles the 15 digits that a double gets right.
                let half = self.magnitude() / 2;
                let near_one = Decimal::new(self.mantissa(), self.scale() + 2 * half)?;
                let guess = Decimal::from_double(near_one.to_double().sqrt())?;
                let guess = Decimal::new(guess.mantissa(), guess.scale() - half)?;
                let step = |root: Decimal, _| {
                    root.sum(self.ratio(root, MAX_DIGITS)?, MAX_DIGITS)?.ratio(2.into(), MAX_DIGITS)
                };
                (0..2).try_fold(guess, step)?.trimmed_digits()
            }
        }
    }

    pub(crate) fn exp(self) -> Result<Decimal, Fault> {
        self.exponential()?.trimmed_digits()
    }

    pub(crate) fn ln(self) -> Result<Decimal, Fault> {
        match self.mantissa() {
            ..=0 => Err(undefined(format!("the logarithm of {self}"))),
            _ => self.logarithm()?.trimmed_digits(),
        }
    }

    /// How many digits come before the point, or minus how many zeros come after it.
    fn magnitude(self) -> i32 {
        self.precision() - self.scale()
    }

    fn shortened(self) -> Result<Decimal, Fault> {
        keeping(DIGITS, self.mantissa().into(), self.scale())
    }

    fn trimmed_digits(self) -> Result<Decimal, Fault> {
        let short = self.shortened()?;
        Decimal::trimmed(short.mantissa().into(), short.scale(), 0)
    }

    fn sum(self, other: Decimal, digits: i32) -> Result<Decimal, Fault> {
        // Digits too far below the larger number count only for not being zero.
        let tops = [self, other].into_iter().filter(|it| it.mantissa() != 0);
        let finest = 2 * MAX_DIGITS - 1 - tops.map(Decimal::magnitude).max().unwrap_or(0);
        let scale = self.scale().max(other.scale()).min(finest);
        let at_scale = |value: Decimal| match scale - value.scale() {
            shift @ 0.. => scaled(value.mantissa(), shift),
            shift => with_rest(I256::from(value.mantissa()).div_rem(scaled(1, -shift))),
        };
        keeping(digits, at_scale(self) + at_scale(other), scale)
    }

    fn product(self, other: Decimal, digits: i32) -> Result<Decimal, Fault> {
        let product = I256::from(self.mantissa()) * I256::from(other.mantissa());
        keeping(digits, product, self.scale() + other.scale())
    }

    fn ratio(self, other: Decimal, digits: i32) -> Result<Decimal, Fault> {
        if other.mantissa() == 0 {
            return Err(Fault::division_by_zero());
        }
        let shift = (digits + 2 + other.precision()).min(2 * MAX_DIGITS) - self.precision();
        let (shift, natural) = (shift.max(0), self.scale() - other.scale());
        let (quotient, rest) = scaled(self.mantissa(), shift).div_rem(other.mantissa().into());
        let quotient = keeping(
            digits,
            with_rest((quotient, rest * other.mantissa().signum())),
            natural + shift,
        )?;
        let scale = if quotient.mantissa() == 0 { 0 } else { quotient.scale() };
        Decimal::trimmed(quotient.mantissa().into(), scale, natural.max(0))
    }

    fn whole_power(self, exponent: i32) -> Result<Decimal, Fault> {
        // The reciprocal comes first only if the power would be too large to take it of.
        let count = exponent.unsigned_abs();
        let power_of = |base: Decimal| {
            (0..u32::BITS - count.leading_zeros()).rev().try_fold(
                Decimal::from(1),
                |result, bit| {
                    let square = result.product(result, MAX_DIGITS)?;
                    if count >> bit & 1 == 1 {
                        square.product(base, MAX_DIGITS)
                    } else {
                        Ok(square)
                    }
                },
            )
        };
        let reciprocal = |value| Decimal::from(1).ratio(value, MAX_DIGITS);
        match power_of(self) {
            power if exponent >= 0 => power,
            Ok(power) => reciprocal(power),
            Err(_) => power_of(reciprocal(self)?),
        }
    }

    /// `e^self`, as `e` to the whole part times Taylor's series of the rest.
    fn exponential(self) -> Result<Decimal, Fault> {
        const E: Decimal =
            Decimal { scale: 37, mantissa: 27_182_818_284_590_452_353_602_874_713_526_624_978 };
        let whole = self.rounded(0, Rounding::HalfEven)?;
        let rest = self.sum(whole.negated(), MAX_DIGITS)?;
        let (mut term, mut total) = (Decimal::from(1), Decimal::from(1));
        for n in 1.. {
            if term.mantissa() == 0 || term.magnitude() + rest.magnitude() < -MAX_DIGITS {
                break;
            }
            term = term.product(rest, MAX_DIGITS)?.ratio(n.into(), MAX_DIGITS)?;
            total = total.sum(term, MAX_DIGITS)?;
        }
        let whole = whole.mantissa().try_into().map_err(|_| overflow())?;
        E.whole_power(whole)?.product(total, MAX_DIGITS)
    }

    /// The logarithm of a positive number. One of Halley's steps triples a double's digits.
    fn logarithm(self) -> Result<Decimal, Fault> {
        let rough = (self.mantissa() as f64).ln() - f64::from(self.scale()) * 10f64.ln();
        let guess = Decimal::new((rough * 1e14) as i128, 14)?;
        let power = guess.exponential()?;
        let (gap, both) = (self.sum(power.negated(), MAX_DIGITS)?, self.sum(power, MAX_DIGITS)?);
        guess.sum(gap.ratio(both, MAX_DIGITS)?.product(2.into(), MAX_DIGITS)?, MAX_DIGITS)
    }
}

/// A quotient whose last digit is neither 0 nor 5 if there is a rest, which has the quotient's
/// sign. Rounding it at an earlier digit then gives what rounding the exact value would.
fn with_rest((quotient, rest): (I256, I256)) -> I256 {
    if quotient % 5 == 0 { quotient + rest.signum() } else { quotient }
}

/// `mantissa / 10^scale`, rounded half to even to so many significant `digits`.
fn keeping(digits: i32, mantissa: I256, scale: i32) -> Result<Decimal, Fault> {
    let (size, limit) = (mantissa.abs(), scaled(1, digits));
    if size < limit {
        return Decimal::fit(mantissa, scale);
    }
    let excess = length(size) - digits;
    let unit = scaled(1, excess);
    let (kept, rest) = size.div_rem(unit);
    let to_half = rest.cmp(&(unit - rest));
    let is_up =
        rest != 0 && Rounding::HalfEven.moves_away_from_zero(false, kept & 1 == 1, to_half)?;
    Decimal::fit((kept + i128::from(is_up)) * mantissa.signum(), scale - excess)
}

fn undefined(what: String) -> Fault {
    Fault::new(FaultKind::Arithmetic, format!("{what} is not a number"))
}
