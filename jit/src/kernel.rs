//! Tests a column against constants or another column in the processor's widest vectors, which Cranelift lacks.

use std::slice;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

/// Fills `words` words at `bits` with a bit for each value at `values`, by two constants or by the
/// value beside it at `others`.
///
/// # Safety
///
/// Both arrays have 64 values for each word, aligned to their size or to 8 bytes.
pub type Kernel = unsafe extern "C" fn(
    values: usize,
    others: usize,
    a: u64,
    b: u64,
    bits: *mut u64,
    words: usize,
) -> usize;

/// Defines kernels by how they test `$per` times a vector's worth of elements.
macro_rules! kernels {
    ($(
        $(#[$doc:meta])*
        $name:ident([$element:ty; $per:literal] in $vector:ident, $a:tt, $b:tt) = |$load:ident $(, $other:ident)?| $test:expr;
    )*) => {$(
        $(#[$doc])*
        pub unsafe extern "C" fn $name(values: usize, others: usize, a: u64, b: u64, bits: *mut u64, words: usize) -> usize {
            #[inline(always)]
            fn fill<S: Simd>(simd: S, arrays: [&[$element]; 2], [$a, $b]: [u64; 2], bits: &mut [[u8; 8]]) {
                let lanes = S::$vector::LEN;
                // Storing a mask as it is takes fewer instructions than shifting it into a word.
                let stored = lanes.max(8);
                let [values, others] = arrays.map(|array| array.as_chunks::<{ 64 * $per }>().0);
                for ((word, values), _others) in bits.iter_mut().zip(values).zip(others) {
                    for start in (0..64).step_by(stored) {
                        let mut passed = 0;
                        for first in (start..start + stored).step_by(lanes) {
                            let $load = |nth: usize| {
                                S::$vector::from_slice(simd, &values[first * $per + nth * lanes..][..lanes])
                            };
                            $(let $other = S::$vector::from_slice(simd, &_others[first..][..lanes]);)?
                            passed |= $test.to_bitmask() << (first - start);
                        }
                        word[start / 8..][..stored / 8].copy_from_slice(&passed.to_le_bytes()[..stored / 8]);
                    }
                }
            }
            // SAFETY: the promise of a `Kernel`'s caller. The words are plain memory on its stack.
            let (arrays, bits) = unsafe {
                let array = |at| slice::from_raw_parts(std::ptr::with_exposed_provenance(at), words * 64 * $per);
                ([values, others].map(array), slice::from_raw_parts_mut(bits.cast(), words))
            };
            dispatch!(Level::new(), simd => fill(simd, arrays, [a, b], bits));
            0
        }
    )*};
}

kernels! {
    /// Whether a 32-bit integer lies from `least` to `span` above it.
    ints([u32; 1] in u32s, least, span) = |load| (load(0) - least as u32).simd_le(span as u32);
    /// The same for 64 bits.
    longs([u64; 1] in u64s, least, span) = |load| (load(0) - least).simd_le(span);
    /// Whether a double lies between two, or is one of them.
    doubles([f64; 1] in f64s, least, most) =
        |load| load(0).simd_ge(f64::from_bits(least)) & load(0).simd_le(f64::from_bits(most));
    /// Whether a string view has this first half, which holds a string of up to four bytes.
    short_views([u64; 2] in u64s, first, _) = |load| load(0).unzip_low(load(1)).simd_eq(first);
    /// Whether it has these halves.
    views([u64; 2] in u64s, first, second) = |load| {
        load(0).unzip_low(load(1)).simd_eq(first) & load(0).unzip_high(load(1)).simd_eq(second)
    };
    /// Whether a 32-bit integer is less than the other.
    lesser_ints([i32; 1] in i32s, _, _) = |load, other| load(0).simd_lt(other);
    /// Whether it equals the other.
    equal_ints([i32; 1] in i32s, _, _) = |load, other| load(0).simd_eq(other);
    /// Whether a 64-bit integer is less than the other.
    lesser_longs([i64; 1] in i64s, _, _) = |load, other| load(0).simd_lt(other);
    /// Whether it equals the other.
    equal_longs([i64; 1] in i64s, _, _) = |load, other| load(0).simd_eq(other);
    /// Whether a double is less than the other.
    lesser_doubles([f64; 1] in f64s, _, _) = |load, other| load(0).simd_lt(other);
    /// Whether it is at most the other.
    no_greater_doubles([f64; 1] in f64s, _, _) = |load, other| load(0).simd_le(other);
    /// Whether it equals the other.
    equal_doubles([f64; 1] in f64s, _, _) = |load, other| load(0).simd_eq(other);
}

/// The size of the vectors that kernels use on this processor.
pub fn vector_bytes() -> usize {
    fn of<S: Simd>(_: S) -> usize {
        S::u8s::LEN
    }
    dispatch!(Level::new(), simd => of(simd))
}
