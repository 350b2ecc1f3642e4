//! The hash functions of a [`PerfectHash`](super::PerfectHash). The planner places keys with
//! these, and generated code repeats the same steps to find them.

use std::ops::RangeInclusive;

/// An odd number with well-mixed bits.
pub const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// Tiny, short, wide and long strings. Each class is read in its own way.
pub const LENGTH_CLASSES: [RangeInclusive<usize>; 4] = [1..=3, 4..=7, 8..=16, 17..=usize::MAX];

/// Both halves of a 128-bit product, combined.
pub fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

/// The hash of a 64-bit key.
pub fn of_key(key: u64, seed: u64) -> u64 {
    fold(key ^ seed, MULTIPLIER)
}

/// Two words that, with its length, identify a string that is not long, and hash one that is.
pub fn words(text: &[u8], seed: u64) -> [u64; 2] {
    let read = |at: usize, bytes: usize| {
        let mut word = [0; 8];
        word[..bytes].copy_from_slice(&text[at..at + bytes]);
        u64::from_le_bytes(word)
    };
    match text.len() {
        0 => [0, 0],
        len @ 1..=3 => [read(0, 1) | read(len / 2, 1) << 8 | read(len - 1, 1) << 16, 0],
        len @ 4..=7 => [read(0, 4) | read(len - 4, 4) << 32, 0],
        len @ 8..=16 => [read(0, 8), read(len - 8, 8)],
        len => {
            let mix = |hash, at| fold(hash ^ read(at, 8), MULTIPLIER);
            [(0..len - 8).step_by(8).fold(seed, mix), read(len - 8, 8)]
        }
    }
}

/// The hash of a string of `len` bytes, from its [`words`].
pub fn of_words([first, second]: [u64; 2], len: usize, seed: u64) -> u64 {
    let other_seed = seed.rotate_left(32).wrapping_add(len as u64 * LENGTH_WEIGHT);
    fold(first ^ seed, second ^ other_seed)
}

/// Spreads a length over enough bits that it seldom cancels against a word.
pub const LENGTH_WEIGHT: u64 = 0x2545_F491;

/// What a hash is multiplied by before its leading bits choose a slot.
pub fn displacement(pilot: u16) -> u64 {
    (2 * u64::from(pilot) + 1).wrapping_mul(MULTIPLIER)
}

/// The slot, of `count`, for a hash and its pilot.
pub fn slot(hash: u64, pilot: u16, count: u32) -> usize {
    (((hash.wrapping_mul(displacement(pilot)) >> 32) * u64::from(count)) >> 32) as usize
}
