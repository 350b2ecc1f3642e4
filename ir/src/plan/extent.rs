//! What is known of a decimal before any event: which scales it can have, and how large it can be.

use crate::decimal::{MAX_DIGITS, MAX_SCALE};
use crate::{Arithmetic, Decimal};

/// Bounds on a decimal. Generated code leaves out the tests and the arithmetic that they settle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The least scale.
    pub least_scale: i32,
    /// The greatest scale.
    pub most_scale: i32,
    /// The greatest magnitude of the mantissa.
    pub most: u128,
}

impl Extent {
    /// That of any decimal.
    pub const ANY: Extent =
        Extent { least_scale: -MAX_DIGITS, most_scale: MAX_SCALE, most: u128::MAX };

    /// That of whole numbers up to this magnitude.
    pub fn whole(most: u128) -> Extent {
        Extent { least_scale: 0, most_scale: 0, most }
    }

    /// That of one value.
    pub fn of(value: Decimal) -> Extent {
        let scale = value.scale();
        Extent { least_scale: scale, most_scale: scale, most: value.mantissa().unsigned_abs() }
    }

    /// That of a value of either.
    pub fn union(self, other: Extent) -> Extent {
        Extent {
            least_scale: self.least_scale.min(other.least_scale),
            most_scale: self.most_scale.max(other.most_scale),
            most: self.most.max(other.most),
        }
    }

    /// Whether every mantissa fits a signed word.
    pub fn is_narrow(self) -> bool {
        self.most <= i64::MAX as u128
    }

    /// That of the result of a calculation.
    pub fn calculated(self, op: Arithmetic, other: Extent) -> Extent {
        match op {
            Arithmetic::Multiply => Extent {
                least_scale: self.least_scale + other.least_scale,
                most_scale: self.most_scale + other.most_scale,
                most: self.most.saturating_mul(other.most),
            },
            Arithmetic::Add | Arithmetic::Subtract => Extent {
                least_scale: self.least_scale.max(other.least_scale),
                most_scale: self.most_scale.max(other.most_scale),
                most: self.most_at(other.most_scale).saturating_add(other.most_at(self.most_scale)),
            },
            Arithmetic::Divide | Arithmetic::Remainder => Extent::ANY,
        }
        .if_exact()
    }

    /// That of the value rounded to `scale`.
    pub fn rounded(self, scale: i32) -> Extent {
        Extent { least_scale: scale, most_scale: scale, most: self.most_at(scale) }.if_exact()
    }

    /// The greatest mantissa once zeros have been added to reach at least `scale`.
    fn most_at(self, scale: i32) -> u128 {
        let zeros = scale.saturating_sub(self.least_scale).max(0);
        self.most.saturating_mul(10u128.saturating_pow(zeros as u32))
    }

    /// A result with many digits may be rounded or have zeros dropped, so nothing is known of it.
    fn if_exact(self) -> Extent {
        let is_usual = -MAX_DIGITS <= self.least_scale && self.most_scale <= MAX_DIGITS;
        if is_usual && self.most < 10u128.pow(30) { self } else { Extent::ANY }
    }
}
