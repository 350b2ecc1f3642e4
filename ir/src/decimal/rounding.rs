//! Rounding modes.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::{Fault, FaultKind};

/// Where a value goes that has more digits than are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rounding {
    /// Away from zero.
    Up,
    /// Towards zero.
    Down,
    /// Towards positive infinity.
    Ceiling,
    /// Towards negative infinity.
    Floor,
    /// To the nearest, and a tie away from zero.
    HalfUp,
    /// To the nearest, and a tie towards zero.
    HalfDown,
    /// To the nearest, and a tie to the even neighbour.
    HalfEven,
    /// Nowhere: it is a fault.
    Unnecessary,
}

impl Rounding {
    /// `to_half` says how the part that is cut off, which is not zero, compares with one half.
    pub(super) fn moves_away_from_zero(
        self,
        negative: bool,
        odd: bool,
        to_half: Ordering,
    ) -> Result<bool, Fault> {
        Ok(match self {
            Rounding::Up => true,
            Rounding::Down => false,
            Rounding::Ceiling => !negative,
            Rounding::Floor => negative,
            Rounding::HalfUp => to_half.is_ge(),
            Rounding::HalfDown => to_half.is_gt(),
            Rounding::HalfEven => to_half.is_gt() || (to_half.is_eq() && odd),
            Rounding::Unnecessary => {
                let message = "the result needs rounding; pass a rounding mode, such as \
                               `T(java.math.RoundingMode).HALF_UP`";
                return Err(Fault::new(FaultKind::Arithmetic, message));
            }
        })
    }
}
