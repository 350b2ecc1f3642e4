//! Reading a column of cells at once, in a loop for its type.
//!
//! Only the plainest spellings are read here. Short numbers and bools are read from one machine
//! word, without a branch on their length, which a processor could not predict.

use bumpalo::Bump;
use rowmatch_ir::batch::BatchColumn;
use rowmatch_ir::{Date, Kind, Value};

use super::TextRows;
use crate::formats::{Notation, json, time};

const ONES: u64 = u64::MAX / 255;

/// Reads a column. `other` gives the value of each event whose cell is not read here.
pub fn read<'a>(
    rows: &TextRows<'a>,
    column: usize,
    kind: &Kind,
    notation: &Notation,
    arena: &'a Bump,
    mut other: impl FnMut(usize) -> Value<'a>,
) -> BatchColumn<'a> {
    let (len, mut left) = (rows.events.len(), Vec::new());
    let cells = rows.cells.chunks_exact(rows.width).map(|cells| cells[column].range());
    macro_rules! fill {
        ($blank:expr, |$cell:ident| $read:expr) => {{
            let plain = arena.alloc_slice_fill_copy(len, $blank);
            for (event, (value, $cell)) in plain.iter_mut().zip(cells).enumerate() {
                match $read {
                    Some(read) => *value = read,
                    None => left.push(event),
                }
            }
            if left.is_empty() {
                return (&*plain).into();
            }
            arena.alloc_slice_fill_iter(plain.iter().map(|&value| Value::from(value)))
        }};
    }
    let (text, bytes) = (rows.text, rows.text.as_bytes());
    let short = |cell: &std::ops::Range<usize>| Word::at(bytes, cell.start, cell.len());
    let is_json = rows.dialect.is_none();
    let has_point = is_json || notation.decimal != Some(',');
    let may_group = notation.point_may_group;
    let values = match kind {
        Kind::Bool => fill!(false, |cell| short(&cell).and_then(Word::bool)),
        Kind::Int => fill!(0_i32, |cell| {
            short(&cell).and_then(Word::digits).or_else(|| text[cell].parse().ok())
        }),
        Kind::Long => fill!(0_i64, |cell| {
            short(&cell).and_then(Word::digits).map(i64::from).or_else(|| text[cell].parse().ok())
        }),
        Kind::Double if has_point => fill!(0.0_f64, |cell| {
            let long = || text[cell.clone()].parse().ok().filter(|value: &f64| value.is_normal());
            let is_plain = |_: &f64| !may_group || notation.has_plain_point(&text[cell.clone()]);
            short(&cell).and_then(Word::fraction).or_else(long).filter(is_plain)
        }),
        Kind::String if is_json => fill!("", |cell| json::unescaped(&text[cell])),
        Kind::Date if is_json => fill!(Date::from(chrono::NaiveDate::MIN), |cell| {
            json::unescaped(&text[cell]).and_then(time::iso_date).map(Into::into)
        }),
        Kind::String if rows.dialect.is_some_and(|dialect| !dialect.padded) => {
            fill!("", |cell| {
                Some(&text[cell])
                    .filter(|cell| cell.bytes().next().is_some_and(|first| first != b'"'))
            })
        }
        Kind::Date => fill!(Date::from(chrono::NaiveDate::MIN), |cell| time::iso_date(&text[cell])
            .map(Into::into)),
        _ => return (&*arena.alloc_slice_fill_with(len, other)).into(),
    };
    left.into_iter().for_each(|event| values[event] = other(event));
    (&*values).into()
}

/// A text of one to eight bytes. Its last byte is the highest, and bytes before its first are 0.
#[derive(Clone, Copy)]
struct Word {
    bits: u64,
    length: u32,
}

impl Word {
    #[inline]
    fn at(bytes: &[u8], start: usize, length: usize) -> Option<Word> {
        let eight = bytes.get(start..)?.first_chunk().filter(|_| (1..=8).contains(&length))?;
        Some(Word { bits: u64::from_le_bytes(*eight) << (64 - 8 * length), length: length as u32 })
    }

    #[inline]
    fn bool(self) -> Option<bool> {
        let is = |word: &[u8; 8], length| {
            (self.bits == u64::from_le_bytes(*word)) & (self.length == length)
        };
        let (is_true, is_false) = (is(b"\0\0\0\0true", 4), is(b"\0\0\0false", 5));
        // Without the hint, the compiler branches on which of the two it is.
        std::hint::black_box(is_true | is_false).then_some(is_true)
    }

    /// The number that the text is, if it is all digits.
    #[inline]
    fn digits(self) -> Option<i32> {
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
    fn fraction(self) -> Option<f64> {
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
    use super::Word;

    #[test]
    fn words_agree_with_the_standard_parsers() {
        let (mut random, mut read) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..200_000 {
            let text: String = (0..8)
                .map(|_| char::from(random.choice("01234567890123456789../:-e\0".bytes()).unwrap()))
                .collect();
            let cell = &text[..random.usize(1..=8)];
            let word = Word::at(text.as_bytes(), 0, cell.len()).unwrap();
            let is_plain = !cell.contains(['-', 'e']);
            assert_eq!(word.digits(), cell.parse().ok().filter(|_| is_plain), "{cell}");
            assert_eq!(word.fraction(), cell.parse().ok().filter(|_| is_plain), "{cell}");
            read += usize::from(word.fraction().is_some());
        }
        assert!(read > 50_000);
    }
}
