//! Sums of a result's numbers.

use std::fmt;
use std::ops::{Add, AddAssign, Sub};

use rowmatch_ir::{Decimal, Value};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// A number of a result, or a sum of them. It is exact unless that takes over 38 digits.
#[derive(Clone, Copy, Debug)]
pub struct Amount(Form);

#[derive(Clone, Copy, Debug)]
enum Form {
    /// Digits, and how many of them are after the point.
    Exact(i128, i32),
    Rough(f64),
}

impl Amount {
    /// That of a value, if it is a number. A double counts as the decimal that it is written as.
    #[inline]
    pub(super) fn of(value: Value<'_>) -> Option<Amount> {
        let exact = |number: Decimal| Form::Exact(number.mantissa(), number.scale());
        Some(Amount(match value {
            Value::Int(number) => Form::Exact(number.into(), 0),
            Value::Long(number) => Form::Exact(number.into(), 0),
            Value::Decimal(number) => exact(number),
            Value::Double(number) => {
                Decimal::from_double(number).map_or(Form::Rough(number), exact)
            }
            _ => return None,
        }))
    }

    /// Its exact value, if it has one.
    pub fn to_decimal(self) -> Option<Decimal> {
        if let Form::Exact(digits, scale) = self.0 {
            Decimal::new(digits, scale).ok()
        } else {
            None
        }
    }

    /// About the same as a double.
    #[inline]
    pub fn to_double(self) -> f64 {
        match self.0 {
            // Converting 64 bits is far quicker.
            Form::Exact(digits, scale) => {
                i64::try_from(digits).map_or_else(|_| digits as f64, |it| it as f64)
                    / 10f64.powi(scale)
            }
            Form::Rough(number) => number,
        }
    }

    #[inline]
    fn exact_sum(self, other: Amount) -> Option<Form> {
        let (Form::Exact(a, a_scale), Form::Exact(b, b_scale)) = (self.0, other.0) else {
            return None;
        };
        let scale = a_scale.max(b_scale);
        let aligned = |digits: i128, own: i32| match scale - own {
            0 => Some(digits),
            shift => digits.checked_mul(10i128.checked_pow(shift as u32)?),
        };
        Some(Form::Exact(aligned(a, a_scale)?.checked_add(aligned(b, b_scale)?)?, scale))
    }
}

impl Default for Amount {
    fn default() -> Amount {
        Amount(Form::Exact(0, 0))
    }
}

impl Add for Amount {
    type Output = Amount;

    #[inline]
    fn add(self, other: Amount) -> Amount {
        let rough = || Form::Rough(self.to_double() + other.to_double());
        Amount(self.exact_sum(other).unwrap_or_else(rough))
    }
}

impl AddAssign for Amount {
    #[inline]
    fn add_assign(&mut self, other: Amount) {
        *self = *self + other;
    }
}

impl Sub for Amount {
    type Output = Amount;

    #[inline]
    fn sub(self, other: Amount) -> Amount {
        self + Amount(match other.0 {
            Form::Exact(digits, scale) => Form::Exact(digits.saturating_neg(), scale),
            Form::Rough(number) => Form::Rough(-number),
        })
    }
}

/// `{:+}` writes a plus sign before an amount above zero.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if f.sign_plus() && self.to_double() > 0.0 { "+" } else { "" };
        match self.to_decimal() {
            Some(exact) => write!(f, "{sign}{}", crate::why::trimmed(&exact.to_string())),
            None => write!(f, "{sign}{:?}", self.to_double()),
        }
    }
}

/// A number with all its digits, or null if it is infinite or NaN.
impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.to_string()).ok().serialize(serializer)
    }
}
