//! Reading short numbers and bools from one machine word, without a branch on their length, which
//! a processor could not predict.

use std::ops::Range;

/// A one in each byte.
pub const ONES: u64 = u64::MAX / 255;

/// The eight bytes from `start` on, the first as the lowest. Those beyond the end are 0.
#[inline(always)]
pub fn eight(bytes: &[u8], start: usize) -> u64 {
    let Some(last) = bytes.len().checked_sub(8) else {
        return bytes.iter().skip(start).rfold(0, |word, &byte| word << 8 | u64::from(byte));
    };
    let from = start.min(last);
    let word = bytes[from..].first_chunk().map_or(0, |&it| u64::from_le_bytes(it));
    word.unbounded_shr(8 * (start - from).min(8) as u32)
}

/// A text of one to eight bytes. Its last byte is the highest, and bytes before its first are 0.
#[derive(Clone, Copy)]
pub struct Word {
    bits: u64,
    length: u32,
}

impl Word {
    #[inline]
    pub fn at(bytes: &[u8], text: Range<usize>) -> Option<Word> {
        let length = u32::try_from(text.len()).ok().filter(|length| (1..=8).contains(length))?;
        Some(Word { bits: eight(bytes, text.start) << (64 - 8 * length), length })
    }

    #[inline]
    pub fn bool(self) -> Option<bool> {
        let is = |word: &[u8; 8], length| {
            (self.bits == u64::from_le_bytes(*word)) & (self.length == length)
        };
        let (is_true, is_false) = (is(b"\0\0\0\0true", 4), is(b"\0\0\0false", 5));
        // Without the hint, the compiler branches on which of the two it is.
        std::hint::black_box(is_true | is_false).then_some(is_true)
    }

    /// The number that the text is, if it is all digits.
    #[inline]
    pub fn digits(self) -> Option<i32> {
        let digits = self.bits ^ (ONES * 0x30) << (64 - 8 * self.length);
        if (digits | digits.wrapping_add(ONES * 6)) & (ONES * 0xf0) != 0 {
            return None;
        }
        let twos = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (twos.wrapping_mul(100) + (twos >> 16)) & 0x0000_ffff_0000_ffff;
        Some(fours.wrapping_mul(10_000).wrapping_add(fours >> 32) as i32)
    }

    /// The number that the text is, if it is digits with at most one point among them.
    #[inline]
    pub fn fraction(self) -> Option<f64> {
        const TENS: [f64; 8] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
        let others = self.bits ^ (ONES * u64::from(b'.'));
        let points = others.wrapping_sub(ONES) & !others & (ONES * 0x80);
        if points == 0 || self.length == 1 {
            return self.digits().map(f64::from);
        }
        let point = points.trailing_zeros() / 8;
        let (before, after) = ((1 << (8 * point)) - 1, !0 << 8 << (8 * point));
        let bits = (self.bits & before) << 8 | self.bits & after;
        // Both numbers are exact, so their quotient is the nearest double.
        Some(f64::from(Word { bits, length: self.length - 1 }.digits()?) / TENS[7 - point as usize])
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_agree_with_the_standard_parsers() {
        let (mut random, mut read) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..200_000 {
            let text: String = (0..8)
                .map(|_| char::from(random.choice("01234567890123456789../:-e\0".bytes()).unwrap()))
                .collect();
            let cell = &text[..random.usize(1..=8)];
            let word = super::Word::at(text.as_bytes(), 0..cell.len()).unwrap();
            let is_plain = !cell.contains(['-', 'e']);
            assert_eq!(word.digits(), cell.parse().ok().filter(|_| is_plain), "{cell}");
            assert_eq!(word.fraction(), cell.parse().ok().filter(|_| is_plain), "{cell}");
            read += usize::from(word.fraction().is_some());
        }
        assert!(read > 50_000);
    }
}
