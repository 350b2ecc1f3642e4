//! Compares strings inline. No byte outside a string is ever read.

use rowmatch_ir::{Comparison, Expr, Value};

use super::Lowering;
use super::op::integer_condition;
use crate::abi::Held;
use crate::emit::{Reg, U8, WORD, Width};

/// A constant up to this long is compared in a straight line.
const LONGEST_UNROLLED: usize = 32;

/// A string in registers.
#[derive(Clone, Copy)]
pub struct Text<'e> {
    pub start: Reg<'e>,
    pub len: Reg<'e>,
}

impl<'e> Text<'e> {
    pub fn of(value: &Held<'e>) -> Self {
        Text { start: value.words[0], len: value.words[1] }
    }
}

impl<'e> Lowering<'e> {
    pub(super) fn compare_texts(
        &self,
        comparison: Comparison,
        operands: &[Expr],
        [a, b]: [Text<'e>; 2],
    ) -> Reg<'e> {
        let equal = || match [0, 1].map(|side| self.short_constant(operands[side])) {
            [Some(constant), _] => self.has_constant(b.len.equals(a.len), b.start, constant),
            [_, Some(constant)] => self.has_constant(a.len.equals(b.len), a.start, constant),
            _ => self.has_bytes(a.len.equals(b.len), a.start, b),
        };
        match comparison {
            Comparison::Equal => equal(),
            Comparison::NotEqual => equal().negated(),
            _ => self.order(a, b).compare(integer_condition(comparison), 0),
        }
    }

    /// Whether `text` starts with `part`, the value of `expr`, or if `at_end` ends with it.
    pub(super) fn has_affix(
        &self,
        text: Text<'e>,
        expr: Expr,
        part: Text<'e>,
        at_end: bool,
    ) -> Reg<'e> {
        let fits = part.len.at_most(text.len);
        let start = if at_end { text.start + text.len - part.len } else { text.start };
        match self.short_constant(expr) {
            Some(constant) => self.has_constant(fits, start, constant),
            None => self.has_bytes(fits, start, part),
        }
    }

    pub(super) fn short_constant(&self, expr: Expr) -> Option<&'e [u8]> {
        match self.program.value(expr) {
            Some(Value::String(text)) if text.len() <= LONGEST_UNROLLED => Some(text.as_bytes()),
            _ => None,
        }
    }

    /// Whether `fits`, and `constant` lies at `start`.
    fn has_constant(&self, fits: Reg<'e>, start: Reg<'e>, constant: &[u8]) -> Reg<'e> {
        let Some(size) = [8, 4, 2, 1].into_iter().find(|&size| size <= constant.len()) else {
            return fits;
        };
        let start = fits.select(start, self.zeros());
        // The last piece overlaps the one before it.
        let pieces = (0..constant.len()).step_by(size).map(|at| at.min(constant.len() - size));
        pieces.fold(fits, |same, at| {
            let word =
                constant[at..at + size].iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            same & (start + at).load(Width::Unsigned(size as u32)).equals(word)
        })
    }

    /// Whether `fits`, and the bytes of `part` lie at `start`.
    pub(super) fn has_bytes(&self, fits: Reg<'e>, start: Reg<'e>, part: Text<'e>) -> Reg<'e> {
        let e = self.e;
        let (same, decided, short) = (e.var(e.bool(false)), e.label(), e.label());
        let differs =
            |at: Reg<'e>, width| (start + at).load(width).differs((part.start + at).load(width));
        e.jump_unless(fits, decided);
        e.jump_if(part.len.below(8), short);
        e.each(e.int(0), part.len - 8, 8, |at| e.jump_if(differs(at, WORD), decided));
        same.set(differs(part.len - 8, WORD).negated());
        e.jump(decided);
        e.place(short);
        e.each(e.int(0), part.len, 1, |at| e.jump_if(differs(at, U8), decided));
        same.set(e.bool(true));
        e.place(decided);
        same.get()
    }

    /// A number with the sign of `a - b` in UTF-16 order; see [`Value::compare`].
    fn order(&self, a: Text<'e>, b: Text<'e>) -> Reg<'e> {
        let e = self.e;
        let (difference, decided) = (e.var(a.len - b.len), e.label());
        e.each(e.int(0), a.len.min_unsigned(b.len), 1, |at| {
            let [a, b] = [a, b].map(|text| text.start.element(at, U8));
            e.when(a.differs(b), || {
                let [a, b] = [a, b].map(|byte| (byte | 1).equals(0xEF).select(byte + 0x10, byte));
                difference.set(a - b);
                e.jump(decided);
            });
        });
        e.place(decided);
        difference.get()
    }

    /// `text` if its length lies in `low..=high`, and otherwise `low` zero bytes. Code for one
    /// class of lengths can so run on any string, without a branch.
    pub(super) fn if_length(&self, text: Text<'e>, low: usize, high: usize) -> Text<'e> {
        let fits = (text.len - low).at_most(high - low);
        Text { start: fits.select(text.start, self.zeros()), len: fits.select(text.len, low) }
    }
}
