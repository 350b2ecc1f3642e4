//! A column of decimals, which in Arrow all have one scale.

use arrow_array::Decimal128Array;
use arrow_buffer::NullBuffer;
use rowmatch_ir::Decimal;

/// The digits of a decimal column, which is the most that other programs read.
const PRECISION: u8 = 38;

/// How many digits the decimals of a column have after the point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// As many as the value that has most.
    Largest,
    /// This many, for a column whose type is needed before its values are known.
    Fixed(u8),
}

/// The digits of the decimals so far.
pub(super) struct Decimals {
    digits: Vec<i128>,
    scale: i32,
    /// What `scale` may grow to.
    largest_scale: i32,
    /// The first number that would lose a digit.
    inexact: Option<Decimal>,
}

impl Decimals {
    pub fn new(scale: Scale, capacity: usize) -> Decimals {
        let (scale, largest_scale) = match scale {
            Scale::Largest => (0, PRECISION.into()),
            Scale::Fixed(scale) => (scale.into(), scale.into()),
        };
        Decimals { digits: Vec::with_capacity(capacity), scale, largest_scale, inexact: None }
    }

    #[inline]
    pub fn push(&mut self, number: Decimal) {
        if number.scale() > self.scale {
            self.widen(number.scale());
        }
        let digits = shifted(number.mantissa(), self.scale - number.scale());
        self.digits.push(digits.unwrap_or_else(|| {
            self.inexact.get_or_insert(number);
            0
        }));
    }

    pub fn push_zero(&mut self) {
        self.digits.push(0);
    }

    pub fn append(&mut self, mut later: Decimals) {
        self.widen(later.scale);
        later.widen(self.scale);
        self.digits.extend(later.digits);
        self.inexact = self.inexact.or(later.inexact);
    }

    /// Gives all the numbers `scale` digits after the point, if they have fewer and may have more.
    #[cold]
    fn widen(&mut self, scale: i32) {
        let shift = scale.min(self.largest_scale) - self.scale;
        if shift <= 0 {
            return;
        }
        for digits in &mut self.digits {
            *digits = shifted(*digits, shift).unwrap_or_else(|| {
                self.inexact = self.inexact.or(Decimal::new(*digits, self.scale).ok());
                0
            });
        }
        self.scale += shift;
    }

    pub fn finish(self, nulls: Option<NullBuffer>) -> Result<Decimal128Array, String> {
        let Decimals { digits, scale, inexact, .. } = self;
        if let Some(number) = inexact {
            let ty = format!("decimal({PRECISION}, {scale})");
            return Err(format!("a column of {ty} cannot hold {number} exactly"));
        }
        let array = Decimal128Array::new(digits.into(), nulls);
        array.with_precision_and_scale(PRECISION, scale as i8).map_err(|error| error.to_string())
    }
}

/// `digits` times ten to the power of `shift`, unless a digit would be lost.
#[inline]
fn shifted(digits: i128, shift: i32) -> Option<i128> {
    const POWERS: [i128; PRECISION as usize + 1] = {
        let (mut powers, mut at) = ([1; _], 1);
        while at < powers.len() {
            powers[at] = powers[at - 1] * 10;
            at += 1;
        }
        powers
    };
    let Some(&unit) = POWERS.get(shift.unsigned_abs() as usize) else {
        return (digits == 0).then_some(0);
    };
    match usize::try_from(shift) {
        Ok(shift) => (digits.abs() < POWERS[PRECISION as usize - shift]).then(|| digits * unit),
        Err(_) => (digits % unit == 0).then(|| digits / unit),
    }
}
