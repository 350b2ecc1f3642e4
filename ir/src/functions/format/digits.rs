//! Numbers as decimal digits. Java rounds those, half up, and not the binary value.

use crate::context::Text;
use crate::decimal::short_text;
use crate::{Decimal, Fault};

/// The magnitude `mantissa / 10^scale`.
#[derive(Clone, Copy)]
pub(super) struct Digits {
    mantissa: u128,
    scale: i64,
}

impl From<Decimal> for Digits {
    fn from(number: Decimal) -> Digits {
        Digits { mantissa: number.mantissa().unsigned_abs(), scale: number.scale().into() }
    }
}

impl Digits {
    /// The fewest digits that identify a finite double.
    pub(super) fn of_double(number: f64) -> Digits {
        let text = short_text(format_args!("{:e}", number.abs()));
        let (leading, exponent) = text.split_once('e').expect("`{:e}` writes an exponent");
        let leading = Digits::from(leading.parse::<Decimal>().expect("these are digits"));
        let exponent: i64 = exponent.parse().expect("an exponent is an integer");
        Digits { scale: leading.scale - exponent, ..leading }
    }

    /// The same number with one digit before the point, once rounded, and its power of ten.
    pub(super) fn scientific(self, places: usize) -> (Digits, i64) {
        let rounded = self.rounded(places as i64 - self.exponent());
        let exponent = rounded.exponent();
        (Digits { scale: rounded.scale + exponent, ..rounded }, exponent)
    }

    fn exponent(self) -> i64 {
        i64::from(self.mantissa.checked_ilog10().unwrap_or(0)) - self.scale
    }

    fn rounded(self, places: i64) -> Digits {
        let Ok(dropped @ 1..) = u32::try_from(self.scale - places) else { return self };
        let unit = 10u128.checked_pow(dropped);
        Digits { mantissa: unit.map_or(0, |unit| (self.mantissa + unit / 2) / unit), scale: places }
    }

    /// Writes the number with this many digits after the point.
    pub(super) fn write(
        self,
        out: &mut Text<'_>,
        places: usize,
        is_grouped: bool,
    ) -> Result<(), Fault> {
        let number = self.rounded(places as i64);
        let digits = short_text(format_args!("{}", number.mantissa));
        let highest = if number.mantissa == 0 { 0 } else { number.exponent().max(0) };
        let written = number.scale.max(0);
        for power in (-written..=highest).rev() {
            let at = usize::try_from(number.exponent() - power).ok();
            out.push(if power == -1 { "." } else { "" })?;
            out.push(at.and_then(|at| digits.get(at..=at)).unwrap_or("0"))?;
            out.push(if is_grouped && power > 0 && power % 3 == 0 { "," } else { "" })?;
        }
        out.push(if written == 0 && places > 0 { "." } else { "" })?;
        out.repeat('0', places - written as usize)
    }
}
