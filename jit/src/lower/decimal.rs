//! Orders decimals inline, and calculates with those of usual size.

use cranelift_codegen::ir::InstBuilder;
use rowmatch_ir::Arithmetic;

use crate::abi::Held;
use crate::emit::Reg;

/// The greatest power of ten that a word holds twice over.
const MOST_WORD_DIGITS: u32 = 18;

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

/// A number with the sign of `a - b`.
pub fn order<'e>(a: &Held<'e>, b: &Held<'e>) -> Reg<'e> {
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
    let factor = power_of_ten(missing.min(MOST_WORD_DIGITS)) * 2;
    let (key, overflows) = e.with(|f| f.ins().smul_overflow(whole.low.value, factor.value));
    let is_far = missing.greater(MOST_WORD_DIGITS) & whole.low.differs(0);
    let saturates = e.reg(overflows) | is_far | whole.fits_word().negated();
    saturates.select(whole.high.shr_signed(63) ^ i64::MAX, e.reg(key) + is_cut.widened())
}

/// A sum, difference or product, and whether it is right. It is if both mantissas fit a word and
/// the scales are usual, since the result then has fewer than 38 digits.
pub fn calculate<'e>(op: Arithmetic, a: &Held<'e>, b: &Held<'e>) -> Option<(Held<'e>, Reg<'e>)> {
    let [(a_scale, a), (b_scale, b)] = [a, b].map(parts);
    let (scale, mantissa, is_usual) = match op {
        Arithmetic::Multiply => {
            let scale = a_scale + b_scale;
            (scale, Wide::product(a.low, b.low), scale.is_within(-MOST_DIGITS..=MOST_DIGITS))
        }
        Arithmetic::Add | Arithmetic::Subtract => {
            let (scale, sign) = (a_scale.max(b_scale), if op == Arithmetic::Add { 1 } else { -1 });
            let [a_shift, b_shift] = [scale - a_scale, scale - b_scale];
            let factor = power_of_ten(a_shift + b_shift);
            let a = Wide::product(a.low, a_shift.select(factor, 1));
            let b = Wide::product(b.low, b_shift.select(factor, 1) * sign);
            let low = a.low + b.low;
            let high = a.high + b.high + low.below(a.low).widened();
            (scale, Wide { low, high }, (a_shift + b_shift).at_most(MOST_WORD_DIGITS))
        }
        Arithmetic::Divide | Arithmetic::Remainder => return None,
    };
    Some((Held::of([scale, mantissa.low, mantissa.high]), is_usual & a.fits_word() & b.fits_word()))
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
            let (quotient, rest) = divide(low.get(), power_of_ten(left.get()));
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

fn power_of_ten(exponent: Reg<'_>) -> Reg<'_> {
    let e = exponent.emitter();
    let factors = [1, 2, 4, 8, 16].map(|bit| (exponent & bit).select(e.int(10i64.pow(bit)), 1));
    factors.into_iter().reduce(|a, b| a * b).expect("there are factors")
}
