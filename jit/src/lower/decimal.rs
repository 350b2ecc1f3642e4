//! Orders decimals inline, and calculates with those of usual size.
//!
//! A decimal is usual if its mantissa fits a word and its scale is near those of its partners.
//! What the [`Extent`]s do not prove of that is tested by a guard.

use cranelift_codegen::ir::InstBuilder;
use rowmatch_ir::plan::Extent;
use rowmatch_ir::{Arithmetic, Rounding};

use crate::abi::Held;
use crate::emit::Reg;

/// The greatest power of ten that a word holds twice over.
const MOST_WORD_DIGITS: i32 = 18;

pub const MOST_DIGITS: i64 = 38;

/// A signed integer of two words.
#[derive(Clone, Copy)]
struct Wide<'e> {
    low: Reg<'e>,
    high: Reg<'e>,
}

/// The scale and the mantissa of a decimal.
fn parts<'e>(decimal: &Held<'e>) -> (Reg<'e>, Wide<'e>) {
    (decimal.words[0], Wide { low: decimal.words[1], high: decimal.words[2] })
}

/// A decimal, with what its extent says of it made plain to the optimiser.
#[derive(Clone, Copy)]
pub struct Number<'e> {
    scale: Reg<'e>,
    mantissa: Wide<'e>,
    extent: Extent,
}

/// A result, and the guard that says whether it is right. Without one it always is.
pub struct Guarded<'e> {
    pub value: Number<'e>,
    pub guard: Option<Reg<'e>>,
}

impl<'e> Number<'e> {
    pub fn of(decimal: &Held<'e>, extent: Extent) -> Self {
        let (scale, mantissa) = parts(decimal);
        Number::new(scale, mantissa, extent)
    }

    fn new(scale: Reg<'e>, Wide { low, high }: Wide<'e>, extent: Extent) -> Self {
        let is_fixed = extent.least_scale == extent.most_scale;
        let scale = if is_fixed { scale.emitter().int(extent.most_scale.into()) } else { scale };
        let high = if extent.is_narrow() { low.shr_signed(63) } else { high };
        Number { scale, mantissa: Wide { low, high }, extent }
    }

    pub fn held(self) -> Held<'e> {
        Held::of([self.scale, self.mantissa.low, self.mantissa.high])
    }

    pub fn magnitude(self) -> Self {
        let Wide { low, high } = self.mantissa;
        let opposite = [low * -1, high * -1 - low.differs(0).widened()];
        let [low, high] = [0, 1].map(|at| high.less(0).select(opposite[at], [low, high][at]));
        Number::new(self.scale, Wide { low, high }, self.extent)
    }

    fn word_guard(self) -> Option<Reg<'e>> {
        (!self.extent.is_narrow()).then(|| self.mantissa.fits_word())
    }
}

impl<'e> Guarded<'e> {
    fn new(value: Number<'e>, guards: impl IntoIterator<Item = Option<Reg<'e>>>) -> Self {
        Guarded { value, guard: guards.into_iter().flatten().reduce(|a, b| a & b) }
    }

    /// The same, but right only if it has at most 34 digits, as any mantissa below 2^112 has.
    pub fn within_decimal128(self) -> Self {
        let Number { mantissa, extent, .. } = self.value;
        let fits =
            (extent.most >= 1 << 112).then(|| mantissa.high.is_within(-1 << 48..=(1 << 48) - 1));
        Guarded::new(self.value, [self.guard, fits])
    }
}

/// A number with the sign of `a - b`.
pub fn order<'e>(a: Number<'e>, b: Number<'e>) -> Reg<'e> {
    let Guarded { value, guard } = sum(Arithmetic::Subtract, a, b);
    let (e, Wide { low, high }) = (a.scale.emitter(), value.mantissa);
    let order = e.var(high | low.differs(0).widened());
    guard.inspect(|&guard| {
        e.unless_usual(guard, || _ = order.set(wide_order(&a.held(), &b.held())))
    });
    order.get()
}

fn wide_order<'e>(a: &Held<'e>, b: &Held<'e>) -> Reg<'e> {
    let is_swapped = a.word().less(b.word());
    let [(fine_scale, fine), (scale, coarse)] = [(b, a), (a, b)]
        .map(|(yes, no)| parts(&yes.clone().zip(no.clone(), |yes, no| is_swapped.select(yes, no))));
    let (fine, is_cut) = fine.without_digits(fine_scale - scale);
    let sign = |above: Reg<'e>, below: Reg<'e>| above.widened() - below.widened();
    let order = sign(fine.high.greater(coarse.high), fine.high.less(coarse.high)) * 4
        + sign(coarse.low.below(fine.low), fine.low.below(coarse.low)) * 2
        + is_cut.widened();
    is_swapped.select(order * -1, order)
}

/// See [`Value::order_key`](rowmatch_ir::Value::order_key).
pub fn order_key<'e>(decimal: &Held<'e>, unit_scale: i8) -> Reg<'e> {
    let (scale, mantissa) = parts(decimal);
    let (e, excess) = (scale.emitter(), scale - i64::from(unit_scale));
    let (whole, is_cut) = mantissa.without_digits(excess.max(0));
    let missing = (excess * -1).max(0);
    let factor = power_of_ten(missing.min(MOST_WORD_DIGITS), MOST_WORD_DIGITS) * 2;
    let (key, overflows) = e.with(|f| f.ins().smul_overflow(whole.low.value, factor.value));
    let is_far = missing.greater(MOST_WORD_DIGITS) & whole.low.differs(0);
    let saturates = e.reg(overflows) | is_far | whole.fits_word().negated();
    saturates.select(whole.high.shr_signed(63) ^ i64::MAX, e.reg(key) + is_cut.widened())
}

/// A sum, difference or product. That of usual decimals has fewer than 38 digits.
pub fn calculate<'e>(op: Arithmetic, a: Number<'e>, b: Number<'e>) -> Option<Guarded<'e>> {
    match op {
        Arithmetic::Add | Arithmetic::Subtract => Some(sum(op, a, b)),
        Arithmetic::Multiply => {
            let (scale, extent) = (a.scale + b.scale, a.extent.calculated(op, b.extent));
            let is_usual =
                (extent == Extent::ANY).then(|| scale.is_within(-MOST_DIGITS..=MOST_DIGITS));
            let product = Number::new(scale, Wide::product(a.mantissa.low, b.mantissa.low), extent);
            Some(Guarded::new(product, [a.word_guard(), b.word_guard(), is_usual]))
        }
        Arithmetic::Divide | Arithmetic::Remainder => None,
    }
}

fn sum<'e>(op: Arithmetic, a: Number<'e>, b: Number<'e>) -> Guarded<'e> {
    let (scale, sign) = (a.scale.max(b.scale), if op == Arithmetic::Add { 1 } else { -1 });
    let [a_shift, b_shift] = [scale - a.scale, scale - b.scale];
    let most_shift = (a.extent.most_scale - b.extent.least_scale)
        .max(b.extent.most_scale - a.extent.least_scale);
    let is_near =
        (most_shift > MOST_WORD_DIGITS).then(|| (a_shift + b_shift).at_most(MOST_WORD_DIGITS));
    let factor = power_of_ten(a_shift + b_shift, most_shift);
    let left = Wide::product(a.mantissa.low, a_shift.select(factor, 1));
    let right = Wide::product(b.mantissa.low, b_shift.select(factor, 1) * sign);
    let low = left.low + right.low;
    let high = left.high + right.high + low.below(left.low).widened();
    let sum = Number::new(scale, Wide { low, high }, a.extent.calculated(op, b.extent));
    Guarded::new(sum, [a.word_guard(), b.word_guard(), is_near])
}

/// `number` with exactly `scale` fraction digits.
pub fn round<'e>(number: Number<'e>, scale: i32, how: Rounding) -> Option<Guarded<'e>> {
    (scale.unsigned_abs() <= MOST_WORD_DIGITS as u32).then_some(())?;
    let (e, mantissa, excess) = (number.scale.emitter(), number.mantissa.low, number.scale - scale);
    let (most_cut, most_added) =
        (number.extent.most_scale - scale, scale - number.extent.least_scale);
    let unit = power_of_ten(excess.max(0), most_cut);
    let truncated = mantissa.quotient(unit);
    let sign = mantissa.shr_signed(63) | 1;
    let twice_cut = (mantissa - truncated * unit) * sign * 2;
    let moves_away_from_zero = match how {
        Rounding::Up => twice_cut.greater(0),
        Rounding::Down => e.bool(false),
        Rounding::Ceiling => (twice_cut * sign).greater(0),
        Rounding::Floor => (twice_cut * sign).less(0),
        Rounding::HalfUp => twice_cut.less(unit).negated(),
        Rounding::HalfDown => twice_cut.greater(unit),
        // Unless nothing is cut off, a unit is even. So the last bit only breaks a tie.
        Rounding::HalfEven => (twice_cut + (truncated & 1)).greater(unit),
        Rounding::Unnecessary => return None,
    };
    let rounded = truncated + moves_away_from_zero.select(sign, 0);
    let padded = Wide::product(rounded, power_of_ten((excess * -1).max(0), most_added));
    let most = i64::from(MOST_WORD_DIGITS);
    let is_near =
        (most_cut.max(most_added) > MOST_WORD_DIGITS).then(|| excess.is_within(-most..=most));
    let value = Number::new(e.int(scale.into()), padded, number.extent.rounded(scale));
    Some(Guarded::new(value, [number.word_guard(), is_near]))
}

impl<'e> Wide<'e> {
    fn product(a: Reg<'e>, b: Reg<'e>) -> Self {
        Wide { low: a * b, high: a.emitter().op(|ins| ins.smulhi(a.value, b.value)) }
    }

    fn fits_word(self) -> Reg<'e> {
        self.high.equals(self.low.shr_signed(63))
    }

    /// This without its last `digits`, rounded down, and whether that cut anything off.
    fn without_digits(self, digits: Reg<'e>) -> (Self, Reg<'e>) {
        let e = digits.emitter();
        let [low, high, left, cut] = [self.low, self.high, digits, e.int(0)].map(|it| e.var(it));
        let current = || Wide { low: low.get(), high: high.get() };
        e.when(digits, || {
            let is_hard = || current().fits_word().negated() | left.get().greater(MOST_WORD_DIGITS);
            e.when(is_hard(), || {
                e.repeat(|| {
                    // Long division, half a word at a time.
                    let ten = e.int(10);
                    let (top, rest) = divide(high.get(), ten);
                    let (middle, rest) = divide(rest << 32 | low.get() >> 32, ten);
                    let (bottom, rest) = divide(rest << 32 | low.get().low_half(), ten);
                    high.set(top);
                    low.set(middle << 32 | bottom);
                    cut.set(cut.get() | rest);
                    left.add(-1).differs(0) & is_hard()
                });
            });
            // The quotient has the sign of the dividend, so the high word stays as it is.
            let (quotient, rest) = divide(low.get(), power_of_ten(left.get(), MOST_WORD_DIGITS));
            low.set(quotient);
            cut.set(cut.get() | rest);
        });
        (current(), cut.get().differs(0))
    }
}

/// The quotient, rounded down, and the remainder. The divisor is positive.
fn divide<'e>(dividend: Reg<'e>, divisor: Reg<'e>) -> (Reg<'e>, Reg<'e>) {
    let truncated = dividend.quotient(divisor);
    let quotient = truncated + (dividend - truncated * divisor).shr_signed(63);
    (quotient, dividend - quotient * divisor)
}

/// Right for an exponent up to `most`, if a word holds the power. For any other it is still a safe divisor.
fn power_of_ten(exponent: Reg<'_>, most: i32) -> Reg<'_> {
    let e = exponent.emitter();
    let bits = [1, 2, 4, 8, 16].into_iter().filter(|&bit| bit as i32 <= most);
    let factors = bits.map(|bit| (exponent & bit).select(e.int(10i64.pow(bit)), 1));
    factors.reduce(|a, b| a * b).unwrap_or_else(|| e.int(1))
}
